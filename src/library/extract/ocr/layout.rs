//! Puts the phrases that OCR found into the order in which a person reads them.

use std::mem::take;

use crate::library::extract::columns::{self, Cell, Row};

/// A line of a column is at least this many times as wide as it is high. Most cells of a table are not.
const PROSE_SHAPE: f32 = 8.0;

/// A piece of recognised text with its box on the upright page, in pixels.
#[derive(Clone)]
pub struct Phrase {
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub top: f32,
    pub bottom: f32,
}

impl Phrase {
    fn middle(&self) -> f32 {
        (self.top + self.bottom) / 2.0
    }

    fn centre(&self) -> f32 {
        (self.left + self.right) / 2.0
    }

    fn height(&self) -> f32 {
        self.bottom - self.top
    }

    fn is_prose(&self) -> bool {
        self.right - self.left >= PROSE_SHAPE * self.height()
    }
}

/// Joins phrases into text. Columns of prose are read one after the other; all else row by row, with tabs between the
/// phrases of a row.
pub fn in_reading_order(phrases: Vec<Phrase>) -> String {
    let rows = rows(phrases);
    let Some(gutter) = gutter(&rows) else { return lines(rows) };
    let (mut text, mut left, mut right) = (String::new(), Vec::new(), Vec::new());
    for row in rows {
        // A heading across the columns ends them, and new ones begin below it.
        if row.iter().any(|phrase| phrase.left + phrase.height() < gutter && gutter < phrase.right - phrase.height()) {
            text.extend([in_reading_order(take(&mut left)), in_reading_order(take(&mut right)), lines(vec![row])]);
            continue;
        }
        for phrase in row {
            if phrase.centre() < gutter { &mut left } else { &mut right }.push(phrase);
        }
    }
    text + &in_reading_order(left) + &in_reading_order(right)
}

fn rows(mut phrases: Vec<Phrase>) -> Vec<Vec<Phrase>> {
    phrases.sort_by(|a, b| a.middle().total_cmp(&b.middle()));
    let mut rows: Vec<Vec<Phrase>> = Vec::new();
    for phrase in phrases {
        match rows.last_mut() {
            Some(row) if phrase.middle() - row[0].middle() < phrase.height().min(row[0].height()) * 0.6 => {
                row.push(phrase);
            }
            _ => rows.push(vec![phrase]),
        }
    }
    for row in &mut rows {
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
    }
    rows
}

/// Where the first column ends, if enough rows are nothing but lines of prose side by side.
fn gutter(rows: &[Vec<Phrase>]) -> Option<f32> {
    let mut gaps: Vec<f32> = rows
        .iter()
        .filter(|row| row.len() > 1 && row.iter().all(Phrase::is_prose) && row[0].right < row[1].left)
        .map(|row| (row[0].right + row[1].left) / 2.0)
        .collect();
    gaps.sort_by(f32::total_cmp);
    (gaps.len() >= (rows.len() / 5).max(3)).then(|| gaps[gaps.len() / 2])
}

fn lines(rows: Vec<Vec<Phrase>>) -> String {
    let cell = |Phrase { text, left, right, .. }| Cell { text, left, right };
    let rows: Vec<Row> = rows.into_iter().map(|row| row.into_iter().map(cell).collect()).collect();
    columns::write(&rows).into_iter().map(|line| line + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lays out phrases, each given as a text, its left and right edges, and its top. They are handed over backwards.
    fn read(phrases: &[(&str, u16, u16, u16)]) -> String {
        let phrase = |&(text, left, right, top): &(&str, u16, u16, u16)| Phrase {
            text: text.to_owned(),
            left: left.into(),
            right: right.into(),
            top: top.into(),
            bottom: (top + 20).into(),
        };
        in_reading_order(phrases.iter().rev().map(phrase).collect()).replace('\n', " ")
    }

    #[test]
    fn reads_columns_one_after_the_other() {
        let mut page = vec![("title", 200, 800, 0), ("footer", 0, 1000, 300)];
        for (top, [a, b, c]) in [(50, ["a1", "b1", "c1"]), (80, ["a2", "b2", "c2"]), (110, ["a3", "b3", "c3"])] {
            page.extend([(a, 0, 300, top), (b, 350, 650, top + 4), (c, 700, 1000, top)]);
        }
        assert_eq!(read(&page), "title a1 a2 a3 b1 b2 b3 c1 c2 c3 footer ");
    }

    #[test]
    fn reads_tables_by_row_and_chats_from_the_top() {
        let table = [0, 30, 60].map(|top| [("name", 0, 80, top + 3), ("remark", 200, 600, top)]).concat();
        assert_eq!(read(&table), "name\tremark ".repeat(3));
        let chat = [0, 100, 200].map(|top| [("you", 0, 400, top), ("me", 600, 1000, top + 50)]).concat();
        assert_eq!(read(&chat), "you me ".repeat(3));
    }
}
