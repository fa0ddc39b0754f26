//! The formatting in force at a point of an RTF file, as control words change it.

use super::letters::{Face, Fonts};
use crate::library::extract::script::Script;
use crate::library::extract::table::Slot;
use crate::library::extract::word::writer::Style;

/// The formatting in force. A group inherits it from the one around it, and its changes end with the group.
#[derive(Clone, Copy)]
pub struct State {
    run: Run,
    pub paragraph: Paragraph,
    /// How many bytes follow a `\u` for old readers.
    pub fallback_length: usize,
}

#[derive(Clone, Copy, Default)]
struct Run {
    style: Style,
    is_deleted: bool,
    /// The fonts for ASCII, for other single bytes and for pairs of bytes.
    fonts: [Option<i32>; 3],
    /// Which of those the text is said to be in.
    range: Option<usize>,
}

/// The present paragraph's place in tables and lists.
#[derive(Clone, Copy, Default)]
pub struct Paragraph {
    /// How many tables lie around it.
    pub depth: usize,
    pub list: Option<i32>,
    pub list_depth: usize,
}

impl Default for State {
    fn default() -> State {
        State { run: Run::default(), paragraph: Paragraph::default(), fallback_length: 1 }
    }
}

impl State {
    pub fn apply(&mut self, word: &str, number: Option<i32>) {
        let (run, paragraph) = (&mut self.run, &mut self.paragraph);
        let is_on = number != Some(0);
        let count = number.unwrap_or(0).max(0) as usize;
        match word {
            "plain" => *run = Run::default(),
            "super" if is_on => run.style.script = Some(Script::Super),
            "sub" if is_on => run.style.script = Some(Script::Sub),
            "super" | "sub" | "nosupersub" => run.style.script = None,
            "up" => run.style.rise = number.or(Some(6)),
            "dn" => run.style.rise = Some(number.unwrap_or(6).saturating_neg()),
            "strike" | "striked" => run.style.is_struck = Some(is_on),
            "v" => run.style.is_hidden = Some(is_on),
            "deleted" | "mvf" => run.is_deleted = is_on,
            "loch" => run.range = Some(0),
            "hich" => run.range = Some(1),
            "dbch" => run.range = Some(2),
            "ltrch" | "rtlch" => run.range = None,
            "f" | "af" => match run.range {
                Some(range) => run.fonts[range] = number,
                None if word == "f" => run.fonts = [number; 3],
                None => {}
            },
            "pard" => *paragraph = Paragraph::default(),
            "intbl" => paragraph.depth = paragraph.depth.max(1),
            "itap" => paragraph.depth = count.max(paragraph.depth.min(1)),
            "ls" => paragraph.list = number,
            "ilvl" => paragraph.list_depth = count,
            "uc" => self.fallback_length = count,
            _ => {}
        }
    }

    /// Returns the state for a note or a text box, which does not look like its anchor.
    pub(super) fn unformatted(self) -> State {
        State { run: Run { style: Style::default(), ..self.run }, paragraph: Paragraph::default(), ..self }
    }

    pub(super) fn face(&self, fonts: &Fonts) -> Face {
        fonts.face(self.run.fonts[self.run.range.unwrap_or(0)].or(self.run.fonts[0]))
    }

    pub fn style(&self, fonts: &Fonts) -> Style {
        let is_hidden = Some(self.run.is_deleted || self.run.style.hides());
        let (font, high_font) = (Some(fonts.face(self.run.fonts[0]).font), Some(self.face(fonts).font));
        Style { is_hidden, font, high_font, ..self.run.style }
    }
}

/// The definition of a table's row. It holds until the next one, whatever groups end.
#[derive(Default)]
pub struct Row {
    pub slots: Vec<Slot>,
    left: i64,
    continues: bool,
}

impl Row {
    pub fn apply(&mut self, word: &str, number: Option<i32>) {
        let edge = number.unwrap_or(0).into();
        match word {
            "trowd" => *self = Row::default(),
            "trleft" => self.left = edge,
            "clvmrg" => self.continues = true,
            "cellx" => {
                self.slots.push(Slot::at_twips(self.left, self.continues));
                (self.left, self.continues) = (edge, false);
            }
            _ => {}
        }
    }
}
