//! Reads Rich Text Format. Tracked changes are read as accepted, and hidden text is left out.

mod letters;
mod numbering;
mod objects;
mod state;
mod syntax;

use std::mem::take;

use self::letters::{Fonts, Letters};
use self::state::{Row, State};
use self::syntax::{Group, Token};
use super::embedded::Object;
use super::findings::Findings;
use super::lists::Lists;
use super::writer::Writer;
use super::{comment, distinct, joined};
use crate::library::extract::symbols::is_symbol;
use crate::library::extract::{ExtractError, Parsed};

/// The groups that hold no text of the page, although they are not marked as optional.
const SKIPPED: [&str; 16] = [
    "colortbl",
    "filetbl",
    "fonttbl",
    "info",
    "listoverridetable",
    "listtable",
    "nonesttables",
    "nonshppict",
    "pn",
    "pntxta",
    "pntxtb",
    "revtbl",
    "shprslt",
    "stylesheet",
    "tc",
    "xe",
];
/// The optional groups that do hold some.
const ENTERED: [&str; 5] = ["do", "fldinst", "shpinst", "shppict", "ud"];
/// The control words that stand for a character.
const SIGNS: [(&str, &str); 17] = [
    ("tab", "\t"),
    ("line", "\n"),
    ("page", "\n"),
    ("column", "\n"),
    ("emdash", "—"),
    ("endash", "–"),
    ("emspace", " "),
    ("enspace", " "),
    ("qmspace", " "),
    ("bullet", "•"),
    ("lquote", "‘"),
    ("rquote", "’"),
    ("ldblquote", "“"),
    ("rdblquote", "”"),
    ("~", "\u{a0}"),
    ("_", "-"),
    ("zwj", "\u{200d}"),
];

pub fn read(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    let (document, is_whole) = syntax::parse(bytes);
    let fonts = Fonts::read(&document);
    let mut walk = Walk { lists: numbering::read(&document, &fonts), fonts, ..Walk::default() };
    walk.findings.incomplete = !is_whole;
    let body = walk.story(&document, State::default());
    let texts = distinct(walk.headers).chain([body]).chain(distinct(walk.footers)).chain(walk.notes);
    walk.findings.into_document(joined(texts, "\n"))
}

#[derive(Default)]
struct Walk {
    fonts: Fonts,
    lists: Lists,
    findings: Findings,
    headers: Vec<String>,
    footers: Vec<String>,
    notes: Vec<String>,
    /// Who wrote the next comment.
    author: Option<String>,
}

/// A text that stands by itself: the body, a header, a note or a text box.
#[derive(Default)]
struct Story {
    writer: Writer,
    row: Row,
    /// The paragraph's label as the program that wrote the file drew it.
    drawn_label: String,
}

impl Walk {
    fn story(&mut self, group: &Group, state: State) -> String {
        let mut story = Story::default();
        let state = self.tokens(group, state.unformatted(), &mut story);
        if !story.writer.is_line_empty() {
            self.end_paragraph(state, 0, &mut story);
        }
        story.writer.finish()
    }

    /// Walks through a group, and returns the state at its end.
    fn tokens(&mut self, group: &Group, mut state: State, story: &mut Story) -> State {
        let mut letters = Letters::default();
        for token in group.0.iter().map(Some).chain([None]) {
            let decode = |bytes: &[u8]| self.fonts.decode(bytes, state.face(&self.fonts));
            match token {
                Some(token) if letters.push(token, state.fallback_length, decode) => continue,
                // `\uc` does not end the text, as it can stand between the halves of a surrogate pair.
                Some(Token::Word("uc", _)) => {}
                _ => story.writer.text(&letters.take(decode), state.style(&self.fonts)),
            }
            match token {
                Some(Token::Group(inner)) => self.group(inner, state, story),
                Some(Token::Word(word, number)) => {
                    state.apply(word, *number);
                    story.row.apply(word, *number);
                    self.word(word, state, story);
                }
                _ => {}
            }
        }
        state
    }

    fn word(&mut self, word: &str, state: State, story: &mut Story) {
        let depth = state.paragraph.depth;
        match word {
            "par" => self.end_paragraph(state, depth, story),
            "sect" if !story.writer.is_line_empty() => self.end_paragraph(state, depth, story),
            "cell" | "nestcell" => {
                let depth = if word == "cell" { 1 } else { depth.max(2) };
                self.end_paragraph(state, depth, story);
                story.writer.end_cell(depth);
            }
            "row" => story.writer.end_row(1, &story.row.slots),
            "nestrow" => story.writer.end_row(depth.max(2), &story.row.slots),
            _ => {
                if let Some((_, sign)) = SIGNS.iter().find(|sign| sign.0 == word) {
                    story.writer.sign(sign, state.style(&self.fonts));
                }
            }
        }
    }

    fn end_paragraph(&mut self, state: State, depth: usize, story: &mut Story) {
        let has_mark = !state.style(&self.fonts).hides();
        let drawn = take(&mut story.drawn_label);
        if has_mark || !story.writer.is_line_empty() {
            story.writer.label(|| {
                let counted = state.paragraph.list.map(|list| self.lists.next(list, state.paragraph.list_depth));
                // LibreOffice loses Chinese from its patterns, and the font from the bullets that it draws.
                let is_usable = !drawn.is_empty() && !drawn.contains(is_symbol);
                counted.filter(|_| !is_usable).unwrap_or(drawn)
            });
        }
        if has_mark {
            story.writer.end_paragraph(depth);
        }
    }

    fn group(&mut self, group: &Group, state: State, story: &mut Story) {
        let style = state.style(&self.fonts);
        match group.name() {
            "listtext" | "pntext" => story.drawn_label = self.story(group, state),
            "header" | "headerl" | "headerr" | "headerf" => {
                let text = self.story(group, state);
                self.headers.push(text);
            }
            "footer" | "footerl" | "footerr" | "footerf" => {
                let text = self.story(group, state);
                self.footers.push(text);
            }
            "footnote" | "annotation" | "shptxt" | "dptxbxtext" | "object" | "pict" if style.hides() => {}
            "footnote" => {
                let text = self.story(group, state);
                self.notes.push(text);
            }
            "atnauthor" => self.author = Some(self.story(group, state)),
            "annotation" => {
                let text = self.story(group, state);
                self.notes.push(comment(self.author.take().as_deref(), &text));
            }
            "shptxt" | "dptxbxtext" => story.writer.aside(&self.story(group, state)),
            "pict" => story.writer.aside(&self.findings.mark(objects::picture(group))),
            // A floating picture is one of a shape's properties.
            "sp" => group.find("pict").into_iter().for_each(|picture| self.group(picture, state, story)),
            "field" => {
                story.writer.begin_field();
                self.tokens(group, state, story);
                story.writer.end_field(style);
            }
            "fldrslt" => {
                story.writer.begin_result();
                self.tokens(group, state, story);
            }
            "formfield" => {
                if let Some(value) = objects::form_value(group, state, &self.fonts) {
                    story.writer.form_value(value);
                }
            }
            "mmath" | "moMath" | "moMathPara" => {
                story.writer.equation(&objects::equation(group, state, &self.fonts), style)
            }
            "object" => match objects::object(group, &mut self.findings) {
                Object::Other => group.all("result").for_each(|result| self.group(result, state, story)),
                object => object.write(&mut story.writer, style),
            },
            "nesttableprops" => {
                let outer = take(&mut story.row);
                self.tokens(group, state, story);
                story.row = outer;
            }
            // This group has the same text twice, the second time in Unicode.
            "upr" => group.all("ud").for_each(|unicode| self.group(unicode, state, story)),
            name if SKIPPED.contains(&name) || group.is_optional() && !ENTERED.contains(&name) => {}
            _ => _ = self.tokens(group, state, story),
        }
    }
}
