//! Turns an answer's Markdown into a Word file, which WeChat opens in place.

mod body;
mod package;

use std::collections::HashSet;
use std::io::Result;
use std::mem::take;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use self::body::{Body, Layout, Look, SHADE};

/// The most steps of indentation. Deeper nesting would leave no room for the words.
const DEEPEST: usize = 8;
const GREY: &str = "595959";
const BLUE: &str = "0563C1";
const ADDED: &str = "E6FFEC";
const REMOVED: &str = "FFEBE9";

pub fn document(markdown: &str) -> anyhow::Result<Vec<u8>> {
    let markdown = markdown.replace("\r\n", "\n").replace('\r', "\n");
    package::pack(|out| Writer { source: &markdown, body: Body::new(out), at: Position::default() }.write_all())
}

struct Writer<'a> {
    source: &'a str,
    body: Body<'a>,
    at: Position,
}

/// The constructs of the Markdown that are open at the point that has been reached.
#[derive(Default)]
struct Position {
    bold: usize,
    italic: usize,
    struck: usize,
    quotes: usize,
    heading: Option<usize>,
    /// The next number of each open list; none for bullets.
    lists: Vec<Option<u64>>,
    /// The bullet or number that the next paragraph opens with.
    marker: Option<String>,
    /// The text so far of a code or HTML block.
    verbatim: Option<String>,
    in_diff: bool,
    /// What follows the words of each open link or image.
    addresses: Vec<String>,
    linked: HashSet<String>,
    in_header: bool,
    columns: usize,
    /// Where in the source the row's latest cell ends. That cell stays open until the next begins or the row ends.
    cell_end: Option<usize>,
}

impl Writer<'_> {
    fn write_all(mut self) -> Result<()> {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
        let mut events = Parser::new_ext(self.source, options).into_offset_iter();
        events.by_ref().try_for_each(|(event, range)| self.take(event, range))?;

        // A definition that no link uses yields no event, and is often a list of sources.
        let definitions = events.reference_definitions().iter().map(|(_, definition)| definition);
        let mut unused: Vec<_> = definitions.filter(|definition| !self.at.linked.contains(&*definition.dest)).collect();
        unused.sort_by_key(|definition| definition.span.start);
        unused.into_iter().try_for_each(|definition| self.write_alone(&self.source[definition.span.clone()]))
    }

    fn take(&mut self, event: Event, range: Range<usize>) -> Result<()> {
        match event {
            Event::Start(tag) => self.open(tag, range),
            Event::End(tag) => self.close(tag, range),
            Event::Text(text) | Event::Html(text) if self.at.verbatim.is_some() => {
                self.at.verbatim.get_or_insert_default().push_str(&text);
                Ok(())
            }
            Event::Text(text) => self.write(&text, self.look()),
            Event::Code(code) => self.write(&code, Look { is_code: true, shade: Some(SHADE), ..self.look() }),
            Event::SoftBreak | Event::HardBreak => self.write("\n", self.look()),
            Event::Rule => self.write_alone("————————"),
            _ => self.write(&self.source[range], self.look()),
        }
    }

    fn open(&mut self, tag: Tag, range: Range<usize>) -> Result<()> {
        // The words of a tight list item have no paragraph whose end would close them.
        let is_inline =
            matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. });
        let joins_marker = self.at.marker.is_some() && matches!(tag, Tag::Paragraph | Tag::Heading { .. });
        if !is_inline && !joins_marker {
            self.end_paragraph()?;
        }
        match tag {
            Tag::Emphasis => self.at.italic += 1,
            Tag::Strong => self.at.bold += 1,
            Tag::Strikethrough => self.at.struck += 1,
            Tag::BlockQuote(_) => self.at.quotes += 1,
            Tag::Heading { level, .. } => self.at.heading = Some(level as usize),
            Tag::List(first) => self.at.lists.push(first),
            Tag::Item => {
                self.at.marker = Some(match self.at.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".to_owned(),
                })
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) if !info.is_empty() => {
                (self.at.verbatim, self.at.in_diff) = (Some(String::new()), &*info == "diff");
                if !self.at.in_diff {
                    self.body.begin_paragraph(Layout { is_label: true, ..self.layout() })?;
                    self.write(&info, Look { half_points: Some(18), color: Some(GREY), ..self.look() })?;
                    self.end_paragraph()?;
                }
            }
            Tag::CodeBlock(_) | Tag::HtmlBlock => self.at.verbatim = Some(String::new()),
            Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. } => {
                let address = format!("{dest_url} {title}");
                let is_needless = self.source[range].starts_with('<') || address.trim().is_empty();
                self.at.addresses.push(if is_needless { String::new() } else { format!(" ({})", address.trim()) });
                self.at.linked.insert(dest_url.into_string());
            }
            Tag::Table(columns) => {
                self.at.columns = columns.len();
                self.body.begin_table(columns.len())?;
            }
            Tag::TableHead | Tag::TableRow => {
                self.at.in_header = tag == Tag::TableHead;
                self.body.begin_row()?;
            }
            Tag::TableCell => {
                self.end_cell()?;
                if self.at.in_header {
                    self.body.begin_header_cell(self.at.columns)?
                } else {
                    self.body.begin_cell()?
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, tag: TagEnd, range: Range<usize>) -> Result<()> {
        match tag {
            TagEnd::Emphasis => self.at.italic -= 1,
            TagEnd::Strong => self.at.bold -= 1,
            TagEnd::Strikethrough => self.at.struck -= 1,
            TagEnd::Link | TagEnd::Image => {
                let address = self.at.addresses.pop().unwrap_or_default();
                self.write(&address, Look { color: Some(BLUE), ..self.look() })?;
            }
            TagEnd::CodeBlock | TagEnd::HtmlBlock => self.end_verbatim()?,
            TagEnd::BlockQuote(_) => self.at.quotes -= 1,
            TagEnd::List(_) => drop(self.at.lists.pop()),
            TagEnd::TableCell => self.at.cell_end = Some(range.end),
            TagEnd::TableHead | TagEnd::TableRow => self.end_row(range.end)?,
            TagEnd::Table => self.body.end_table()?,
            _ => self.end_paragraph()?,
        }
        Ok(())
    }

    fn end_cell(&mut self) -> Result<()> {
        self.at.cell_end.take().map_or(Ok(()), |_| self.body.end_cell())
    }

    /// Ends a table row, and puts any cells beyond the header's into the last cell. The parser drops those, and one
    /// stray `|` is enough to make them.
    fn end_row(&mut self, end: usize) -> Result<()> {
        let rest = self.at.cell_end.and_then(|cell_end| self.source.get(cell_end..end)).unwrap_or_default();
        let surplus = rest.trim().trim_matches('|').trim();
        if !take(&mut self.at.in_header) && !surplus.is_empty() {
            self.write_alone(&format!("| {surplus}"))?;
        }
        self.end_cell()?;
        self.body.end_row()
    }

    fn end_verbatim(&mut self) -> Result<()> {
        let (text, in_diff) = (self.at.verbatim.take().unwrap_or_default(), take(&mut self.at.in_diff));
        for line in text.trim_end_matches('\n').split_inclusive('\n') {
            let shade = match line.chars().next() {
                Some('+') if in_diff => ADDED,
                Some('-') if in_diff => REMOVED,
                _ => SHADE,
            };
            self.write(line, Look { is_code: true, half_points: Some(20), shade: Some(shade), ..self.look() })?;
        }
        self.end_paragraph()
    }

    fn end_paragraph(&mut self) -> Result<()> {
        if self.at.marker.is_some() {
            self.begin_paragraph()?;
        }
        self.at.heading = None;
        self.body.end_paragraph()
    }

    fn begin_paragraph(&mut self) -> Result<()> {
        self.body.begin_paragraph(self.layout())?;
        let look = Look { color: self.look().color, ..Look::default() };
        self.at.marker.take().map_or(Ok(()), |marker| self.body.text(&marker, look))
    }

    fn write(&mut self, text: &str, look: Look) -> Result<()> {
        if !self.body.is_in_paragraph() {
            self.begin_paragraph()?;
        }
        self.body.text(text, look)
    }

    /// Writes a text as a paragraph of its own.
    fn write_alone(&mut self, text: &str) -> Result<()> {
        self.end_paragraph()?;
        self.write(text, self.look())?;
        self.end_paragraph()
    }

    fn layout(&self) -> Layout {
        let Position { heading, lists, quotes, marker, .. } = &self.at;
        let depth = (lists.len() + quotes).min(DEEPEST);
        Layout { heading: *heading, depth, is_hanging: marker.is_some(), is_label: false }
    }

    fn look(&self) -> Look {
        Look {
            is_bold: self.at.bold > 0 || self.at.in_header,
            is_italic: self.at.italic > 0,
            is_struck: self.at.struck > 0,
            color: (self.at.quotes > 0).then_some(GREY),
            ..Look::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use docx_rs::{DocumentChild, TableCellContent, TableChild, TableRowChild};

    use super::*;

    /// Converts the Markdown and reads the file back: a line for each paragraph, and for each table row.
    fn read_back(markdown: &str) -> Vec<String> {
        let docx = docx_rs::read_docx(&document(markdown).unwrap()).unwrap();
        let cell_text = |TableRowChild::TableCell(cell): &TableRowChild| -> String {
            let text = |content: &TableCellContent| match content {
                TableCellContent::Paragraph(paragraph) => paragraph.raw_text(),
                other => panic!("unexpected {other:?}"),
            };
            format!("[{}]", cell.children.iter().map(text).collect::<String>())
        };
        let lines = |child: &DocumentChild| match child {
            DocumentChild::Paragraph(paragraph) => vec![paragraph.raw_text()],
            DocumentChild::Table(table) => {
                table.rows.iter().map(|TableChild::TableRow(row)| row.cells.iter().map(cell_text).collect()).collect()
            }
            other => panic!("unexpected {other:?}"),
        };
        docx.document.children.iter().flat_map(lines).filter(|line| !line.is_empty()).collect()
    }

    #[test]
    fn keeps_the_words_of_every_construct() {
        let markdown = "# 标题\n\n**粗** *斜* `a<b` Vec<T>\n下一行\u{1b}\u{ffff} & [文档](https://a.test/x) <https://b.test>\n\n\
            3. 三\n   - 内\n4. 四\n\n> 引用\n\n```py\nif a:\n    b()\n\n\tc()\n```\n\n<div>\n块\n</div>\n\n\
            | 名 | 值 |\n|---|---|\n| a | 1 | 多余 |\n| b |\n\n![图](p.png)\n\n[1]: https://c.test\n";
        let expected = [
            "标题",
            "粗 斜 a<b Vec<T>\n下一行 & 文档 (https://a.test/x) https://b.test",
            "3. 三",
            "• 内",
            "4. 四",
            "引用",
            "py",
            "if a:\n    b()\n\n\tc()",
            "<div>\n块\n</div>",
            "[名][值]",
            "[a][1| 多余]",
            "[b][]",
            "图 (p.png)",
            "[1]: https://c.test",
        ];
        assert_eq!(read_back(markdown), expected);
    }

    #[test]
    fn a_loose_item_keeps_its_marker_on_its_first_line() {
        assert_eq!(read_back("- one\n\n  more\n\n- two"), ["• one", "more", "• two"]);
    }

    #[test]
    fn a_long_table_makes_a_file_that_is_smaller_than_its_text() {
        let rows = (0..2000).map(|row| format!("| {row} | 名称{row} | `x` | 完成 |\n")).collect::<String>();
        let markdown = format!("| a | b | c | d |\n|---|---|---|---|\n{rows}");
        assert!(document(&markdown).unwrap().len() < markdown.len() / 2);
        let lines = read_back(&markdown);
        assert_eq!((lines.len(), lines[2000].as_str()), (2001, "[1999][名称1999][x][完成]"));
    }
}
