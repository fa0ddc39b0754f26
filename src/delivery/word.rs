//! Turns an answer's Markdown into a Word file, which WeChat opens in place.

use std::collections::HashSet;
use std::io::Cursor;
use std::mem::take;
use std::ops::Range;

use docx_rs::{
    BreakType, Docx, LineSpacing, PageMargin, Paragraph, Run, RunFonts, Shading, SpecialIndentType, Style, StyleType,
    Table, TableCell, TableRow, WidthType,
};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// A5 in twentieths of a point: a viewer that fits the page to a phone's width still shows readable type.
const PAGE: (u32, u32) = (8391, 11906);
const MARGIN: i32 = 480;
const TEXT_WIDTH: usize = PAGE.0 as usize - 2 * MARGIN as usize;
const INDENT: i32 = 360;
/// Deeper nesting would leave no room for the words.
const DEEPEST: usize = 8;
/// In half points.
const HEADING_SIZES: [usize; 6] = [36, 32, 28, 26, 24, 24];
const GREY: &str = "595959";
const SHADE: &str = "F2F2F2";
const ADDED: &str = "E6FFEC";
const REMOVED: &str = "FFEBE9";

pub fn document(markdown: &str) -> anyhow::Result<Vec<u8>> {
    let markdown = markdown.replace("\r\n", "\n").replace('\r', "\n");
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut events = Parser::new_ext(&markdown, options).into_offset_iter();
    let mut writer = Writer { source: &markdown, ..Writer::default() };
    for (event, range) in events.by_ref() {
        writer.take(event, range);
    }

    // A definition that no link uses yields no event, and is often a list of sources.
    let definitions = events.reference_definitions().iter().map(|(_, definition)| definition);
    let mut unused: Vec<_> = definitions.filter(|definition| !writer.linked.contains(&*definition.dest)).collect();
    unused.sort_by_key(|definition| definition.span.start);
    for definition in unused {
        writer.write(&markdown[definition.span.clone()]);
        writer.end_paragraph();
    }

    let mut file = Cursor::new(Vec::new());
    let docx = writer.blocks.into_iter().fold(blank_document(), |docx, block| match block {
        Block::Paragraph(paragraph) => docx.add_paragraph(*paragraph),
        // Word joins tables that have no paragraph between them.
        Block::Table(table) => docx.add_table(*table).add_paragraph(Paragraph::new()),
    });
    docx.build().pack(&mut file)?;
    Ok(file.into_inner())
}

/// Markdown that shows `text` as it is.
pub fn literal(text: &str) -> String {
    text.chars().flat_map(|c| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c])).collect()
}

fn blank_document() -> Docx {
    let margin =
        PageMargin { top: MARGIN, left: MARGIN, bottom: MARGIN, right: MARGIN, header: 0, footer: 0, gutter: 0 };
    let docx =
        Docx::new().page_size(PAGE.0, PAGE.1).page_margin(margin).default_size(24).default_fonts(fonts("Calibri"));
    HEADING_SIZES.iter().enumerate().fold(docx, |docx, (depth, &size)| {
        let style = Style::new(format!("Heading{}", depth + 1), StyleType::Paragraph);
        docx.add_style(style.name(format!("heading {}", depth + 1)).size(size).bold().outline_lvl(depth))
    })
}

fn fonts(western: &str) -> RunFonts {
    RunFonts::new().ascii(western).hi_ansi(western).east_asia("Microsoft YaHei")
}

fn is_allowed_in_xml(letter: char) -> bool {
    matches!(letter, '\t' | '\n' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

enum Block {
    Paragraph(Box<Paragraph>),
    Table(Box<Table>),
}

#[derive(Default)]
struct Writer<'a> {
    source: &'a str,
    blocks: Vec<Block>,
    /// Of the paragraph or cell being written.
    runs: Vec<Run>,
    bold: usize,
    italic: usize,
    struck: usize,
    quotes: usize,
    heading: Option<usize>,
    /// The next number of each open list; none for bullets.
    lists: Vec<Option<u64>>,
    /// Whether the paragraph opens with a bullet or number.
    marked: bool,
    /// The text so far of a code or HTML block.
    verbatim: String,
    in_verbatim: bool,
    in_diff: bool,
    /// What follows the words of each open link or image.
    addresses: Vec<String>,
    linked: HashSet<String>,
    rows: Vec<TableRow>,
    cells: Vec<TableCell>,
    columns: usize,
    last_cell_end: usize,
}

impl Writer<'_> {
    fn take(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => self.open(tag, range),
            Event::End(tag) => self.close(tag, range),
            Event::Text(text) | Event::Html(text) if self.in_verbatim => self.verbatim.push_str(&text),
            Event::Text(text) => self.write(&text),
            Event::Code(code) => {
                self.runs.push(self.run(&code).fonts(fonts("Consolas")).shading(Shading::new().fill(SHADE)))
            }
            Event::SoftBreak | Event::HardBreak => self.write("\n"),
            Event::Rule => {
                self.end_paragraph();
                self.write("————————");
                self.end_paragraph();
            }
            _ => self.write(&self.source[range]),
        }
    }

    fn open(&mut self, tag: Tag, range: Range<usize>) {
        // The words of a tight list item have no paragraph whose end would flush them.
        let is_inline =
            matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. });
        let joins_marker = self.marked && self.runs.len() == 1 && matches!(tag, Tag::Paragraph | Tag::Heading { .. });
        if !is_inline && !joins_marker {
            self.end_paragraph();
        }
        match tag {
            Tag::Emphasis => self.italic += 1,
            Tag::Strong | Tag::TableHead => self.bold += 1,
            Tag::Strikethrough => self.struck += 1,
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::Heading { level, .. } => self.heading = Some(level as usize),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".to_owned(),
                };
                self.write(&marker);
                self.marked = true;
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) if &*info == "diff" => {
                (self.in_verbatim, self.in_diff) = (true, true)
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) if !info.is_empty() => {
                self.runs.push(self.run(&info).size(18).color(GREY));
                let label = self.paragraph().keep_next(true);
                self.add(label);
                self.in_verbatim = true;
            }
            Tag::CodeBlock(_) | Tag::HtmlBlock => self.in_verbatim = true,
            Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. } => {
                let shows_itself = self.source[range].starts_with('<');
                let address = format!("{dest_url} {title}");
                let address = address.trim();
                self.addresses.push(if shows_itself || address.is_empty() {
                    String::new()
                } else {
                    format!(" ({address})")
                });
                self.linked.insert(dest_url.into_string());
            }
            Tag::Table(columns) => self.columns = columns.len().max(1),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::Emphasis => self.italic -= 1,
            TagEnd::Strong => self.bold -= 1,
            TagEnd::Strikethrough => self.struck -= 1,
            TagEnd::Link | TagEnd::Image => {
                let address = self.addresses.pop().unwrap_or_default();
                self.runs.push(self.run(&address).color("0563C1"));
            }
            TagEnd::CodeBlock | TagEnd::HtmlBlock => self.end_verbatim(),
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::TableCell => {
                let cell = TableCell::new()
                    .add_paragraph(take(&mut self.runs).into_iter().fold(Paragraph::new(), Paragraph::add_run));
                self.cells.push(cell.width(TEXT_WIDTH / self.columns, WidthType::Dxa));
                self.last_cell_end = range.end;
            }
            TagEnd::TableHead => {
                self.bold -= 1;
                let cells = take(&mut self.cells).into_iter().map(|cell| cell.shading(Shading::new().fill(SHADE)));
                self.rows.push(TableRow::new(cells.collect()));
            }
            TagEnd::TableRow => self.end_row(range.end),
            TagEnd::Table => {
                let table = Table::new(take(&mut self.rows)).set_grid(vec![TEXT_WIDTH / self.columns; self.columns]);
                self.blocks.push(Block::Table(Box::new(table.width(TEXT_WIDTH, WidthType::Dxa))));
            }
            _ => self.end_paragraph(),
        }
    }

    /// The parser drops cells beyond the header's, which one stray `|` is enough to make.
    fn end_row(&mut self, end: usize) {
        let surplus = self.source.get(self.last_cell_end..end).unwrap_or_default().trim().trim_matches('|').trim();
        if !surplus.is_empty()
            && let Some(cell) = self.cells.pop()
        {
            self.cells.push(cell.add_paragraph(Paragraph::new().add_run(self.run(&format!("| {surplus}")))));
        }
        self.rows.push(TableRow::new(take(&mut self.cells)));
    }

    fn end_verbatim(&mut self) {
        self.in_verbatim = false;
        let text = take(&mut self.verbatim);
        let text = text.trim_end_matches('\n');
        let in_diff = take(&mut self.in_diff);
        for part in if in_diff { text.split_inclusive('\n').collect() } else { vec![text] } {
            let shade = match part.chars().next() {
                Some('+') if in_diff => ADDED,
                Some('-') if in_diff => REMOVED,
                _ => SHADE,
            };
            self.runs.push(self.run(part).fonts(fonts("Consolas")).size(20).shading(Shading::new().fill(shade)));
        }
        self.end_paragraph();
    }

    fn end_paragraph(&mut self) {
        if !self.runs.is_empty() {
            let paragraph = self.paragraph().line_spacing(LineSpacing::new().after(120));
            self.add(match self.heading {
                Some(level) => paragraph.style(&format!("Heading{level}")).keep_next(true),
                None => paragraph,
            });
        }
        self.heading = None;
    }

    fn paragraph(&mut self) -> Paragraph {
        let depth = (self.lists.len() + self.quotes).min(DEEPEST) as i32;
        let hanging = take(&mut self.marked).then_some(SpecialIndentType::Hanging(INDENT));
        let paragraph = Paragraph::new().indent(Some(depth * INDENT), hanging, None, None);
        take(&mut self.runs).into_iter().fold(paragraph, Paragraph::add_run)
    }

    fn add(&mut self, paragraph: Paragraph) {
        self.blocks.push(Block::Paragraph(Box::new(paragraph)));
    }

    fn write(&mut self, text: &str) {
        self.runs.push(self.run(text));
    }

    fn run(&self, text: &str) -> Run {
        let mut run = Run::new();
        let text: String = text.chars().filter(|&letter| is_allowed_in_xml(letter)).collect();
        for part in text.split_inclusive(['\n', '\t']) {
            run = run.add_text(part.trim_end_matches(['\n', '\t']));
            if part.ends_with('\n') {
                run = run.add_break(BreakType::TextWrapping);
            } else if part.ends_with('\t') {
                run = run.add_tab();
            }
        }
        run = if self.bold > 0 { run.bold() } else { run };
        run = if self.italic > 0 { run.italic() } else { run };
        run = if self.struck > 0 { run.strike() } else { run };
        if self.quotes > 0 { run.color(GREY) } else { run }
    }
}

#[cfg(test)]
mod tests {
    use docx_rs::{DocumentChild, TableCellContent, TableChild, TableRowChild};

    use super::*;

    /// The file read back: a line for each paragraph, and for each table row.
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
}
