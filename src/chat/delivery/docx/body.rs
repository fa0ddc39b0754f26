//! Writes the XML of a Word file's paragraphs and tables, one piece after another.
//!
//! docx-rs would hold them as a tree, which takes several kilobytes for each cell of a table. Here nothing is held.

use std::io::{Result, Write};

use super::package::TEXT_WIDTH;

pub const SHADE: &str = "F2F2F2";
/// One step of indentation, in twentieths of a point.
const INDENT: usize = 360;

/// How a stretch of text looks. Colours are in hexadecimal.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Look {
    pub is_code: bool,
    pub is_bold: bool,
    pub is_italic: bool,
    pub is_struck: bool,
    pub color: Option<&'static str>,
    pub half_points: Option<u8>,
    pub shade: Option<&'static str>,
}

/// A paragraph's formatting.
#[derive(Default)]
pub struct Layout {
    pub heading: Option<usize>,
    /// The number of steps by which it is indented.
    pub depth: usize,
    /// It opens with a bullet or a number, which stands out to the left.
    pub is_hanging: bool,
    /// It names what follows, and stays close to that.
    pub is_label: bool,
}

/// A streaming writer of the document's XML, which tracks the open paragraph and text run.
pub struct Body<'a> {
    out: &'a mut dyn Write,
    in_paragraph: bool,
    /// The look of the run that is open. Text of the same look goes into it.
    run: Option<Look>,
}

impl<'a> Body<'a> {
    pub fn new(out: &'a mut dyn Write) -> Body<'a> {
        Body { out, in_paragraph: false, run: None }
    }

    pub(super) fn is_in_paragraph(&self) -> bool {
        self.in_paragraph
    }

    pub(super) fn begin_paragraph(&mut self, Layout { heading, depth, is_hanging, is_label }: Layout) -> Result<()> {
        self.in_paragraph = true;
        self.put("<w:p><w:pPr>")?;
        if let Some(level) = heading {
            write!(self.out, r#"<w:pStyle w:val="Heading{level}"/>"#)?;
        }
        self.put_if(is_label || heading.is_some(), "<w:keepNext/>")?;
        self.put_if(!is_label, r#"<w:spacing w:after="120"/>"#)?;
        if depth > 0 {
            let hanging = if is_hanging { format!(r#" w:hanging="{INDENT}""#) } else { String::new() };
            write!(self.out, r#"<w:ind w:left="{}"{hanging}/>"#, depth * INDENT)?;
        }
        self.put("</w:pPr>")
    }

    /// Ends the open paragraph, if there is one.
    pub fn end_paragraph(&mut self) -> Result<()> {
        self.end_run()?;
        let was_open = std::mem::take(&mut self.in_paragraph);
        self.put_if(was_open, "</w:p>")
    }

    /// Adds text to the open paragraph, less the characters that XML cannot hold.
    pub fn text(&mut self, text: &str, look: Look) -> Result<()> {
        if self.run != Some(look) {
            self.end_run()?;
            self.begin_run(look)?;
        }
        let mut written = 0;
        for (at, letter) in text.char_indices() {
            let markup = match letter {
                '&' => "&amp;",
                '<' => "&lt;",
                '>' => "&gt;",
                '\n' => r#"</w:t><w:br w:type="textWrapping"/><w:t xml:space="preserve">"#,
                '\t' => r#"</w:t><w:tab/><w:t xml:space="preserve">"#,
                ' '..='\u{FFFD}' | '\u{10000}'.. => continue,
                _ => "",
            };
            self.put(&text[written..at])?;
            self.put(markup)?;
            written = at + letter.len_utf8();
        }
        self.put(&text[written..])
    }

    pub(super) fn begin_table(&mut self, columns: usize) -> Result<()> {
        write!(self.out, r#"<w:tbl><w:tblPr><w:tblW w:w="{TEXT_WIDTH}" w:type="dxa"/><w:tblBorders>"#)?;
        for side in ["top", "left", "bottom", "right", "insideH", "insideV"] {
            write!(self.out, r#"<w:{side} w:val="single" w:sz="2" w:space="0" w:color="000000"/>"#)?;
        }
        self.put("</w:tblBorders></w:tblPr><w:tblGrid>")?;
        (0..columns).try_for_each(|_| write!(self.out, r#"<w:gridCol w:w="{}"/>"#, TEXT_WIDTH / columns))?;
        self.put("</w:tblGrid>")
    }

    /// An empty paragraph follows the table, as Word joins tables that have none between them.
    pub fn end_table(&mut self) -> Result<()> {
        self.put("</w:tbl><w:p></w:p>")
    }

    pub(super) fn begin_row(&mut self) -> Result<()> {
        self.put("<w:tr>")
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.put("</w:tr>")
    }

    /// Begins a shaded cell and its paragraph. The cells below it take its width.
    pub(super) fn begin_header_cell(&mut self, columns: usize) -> Result<()> {
        self.in_paragraph = true;
        write!(self.out, r#"<w:tc><w:tcPr><w:tcW w:w="{}" w:type="dxa"/>"#, TEXT_WIDTH / columns.max(1))?;
        self.shade(SHADE)?;
        self.put("</w:tcPr><w:p>")
    }

    /// Begins a cell and its paragraph.
    pub(super) fn begin_cell(&mut self) -> Result<()> {
        self.in_paragraph = true;
        self.put("<w:tc><w:p>")
    }

    pub fn end_cell(&mut self) -> Result<()> {
        self.end_paragraph()?;
        self.put("</w:tc>")
    }

    /// Begins a text run. Its properties are in the order that Word's schema demands.
    fn begin_run(&mut self, look: Look) -> Result<()> {
        self.run = Some(look);
        self.put("<w:r>")?;
        if look != Look::default() {
            self.put("<w:rPr>")?;
            self.put_if(look.is_code, r#"<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/>"#)?;
            self.put_if(look.is_bold, "<w:b/>")?;
            self.put_if(look.is_italic, "<w:i/>")?;
            self.put_if(look.is_struck, "<w:strike/>")?;
            look.color.map_or(Ok(()), |color| write!(self.out, r#"<w:color w:val="{color}"/>"#))?;
            look.half_points.map_or(Ok(()), |size| write!(self.out, r#"<w:sz w:val="{size}"/>"#))?;
            look.shade.map_or(Ok(()), |fill| self.shade(fill))?;
            self.put("</w:rPr>")?;
        }
        self.put(r#"<w:t xml:space="preserve">"#)
    }

    fn end_run(&mut self) -> Result<()> {
        let was_open = self.run.take().is_some();
        self.put_if(was_open, "</w:t></w:r>")
    }

    fn shade(&mut self, fill: &str) -> Result<()> {
        write!(self.out, r#"<w:shd w:val="clear" w:color="auto" w:fill="{fill}"/>"#)
    }

    fn put(&mut self, xml: &str) -> Result<()> {
        self.out.write_all(xml.as_bytes())
    }

    fn put_if(&mut self, is_wanted: bool, xml: &str) -> Result<()> {
        if is_wanted { self.put(xml) } else { Ok(()) }
    }
}
