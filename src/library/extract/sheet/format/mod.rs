//! Excel's number formats, which turn a stored value into what its cell shows (ECMA-376, 18.8.30 and 18.8.31).
//!
//! ssfmt and office_oxide both have such a formatter. Beside LibreOffice they round halves down, lose minus signs,
//! and know nothing of the Chinese formats.

mod code;
mod date;
mod decimal;
mod number;
mod numerals;
#[cfg(test)]
mod tests;

use self::code::{Condition, Section, Token};
pub use self::date::Epoch;
pub use self::number::general;

/// A parsed format code. The default one, which also stands in for a code that is not understood, gives the value.
#[derive(Debug, Default)]
pub struct NumberFormat {
    numbers: Vec<Section>,
    text: Option<Section>,
}

/// A number as its cell shows it.
#[derive(Debug, PartialEq)]
pub enum Shown {
    Figure(String),
    /// A date or a time of day, which nobody adds up.
    Moment(String),
}

impl NumberFormat {
    /// Returns the format of this id. `code` is the workbook's own definition of it, if it has one.
    pub fn new(id: u32, code: Option<&str>) -> NumberFormat {
        let code = match code {
            // These ask for the system's own long date and time, whatever follows them.
            Some(code) if code.starts_with("[$-F800]") || code.starts_with("[$-x-sysdate]") => built_in(31),
            Some(code) if code.starts_with("[$-F400]") || code.starts_with("[$-x-systime]") => built_in(21),
            Some(code) => code,
            None => built_in(id),
        };
        let mut numbers = code::parse(code).unwrap_or_default();
        let has_text = numbers.len() == 4 || numbers.last().is_some_and(|last| last.tokens.contains(&Token::Text));
        let text = numbers.pop_if(|_| has_text);
        NumberFormat { numbers, text }
    }

    pub fn number(&self, value: f64, epoch: Epoch) -> Shown {
        let shown = self.section_for(value).filter(|_| value.is_finite()).and_then(|index| {
            let section = &self.numbers[index];
            let needs_minus = value < 0.0 && !self.shows_sign_itself(index);
            if date::is_date(section) {
                date::write(section, value, needs_minus, epoch)
            } else {
                number::write(section, value.abs(), needs_minus).map(Shown::Figure)
            }
        });
        shown.unwrap_or_else(|| Shown::Figure(general(value)))
    }

    pub fn text(&self, text: String) -> String {
        let Some(section) = &self.text else { return text };
        let pieces = section.tokens.iter().map(|token| match token {
            Token::Text | Token::General => &text,
            other => other.literal(),
        });
        pieces.collect()
    }

    fn section_for(&self, value: f64) -> Option<usize> {
        let has_conditions = self.numbers.iter().any(|section| section.condition.is_some());
        let is_chosen = |(index, section): (usize, &Section)| match (section.condition, index, self.numbers.len()) {
            (Some(condition), ..) => condition.holds(value),
            (None, 0, 2) if !has_conditions => value >= 0.0,
            (None, 0, 2..) => value > 0.0,
            (None, 1, 3) => value < 0.0,
            _ => true,
        };
        self.numbers.iter().enumerate().position(is_chosen)
    }

    /// Returns whether a section is for negative numbers and marks them, as with brackets. Red is no mark in a text.
    fn shows_sign_itself(&self, index: usize) -> bool {
        let section = &self.numbers[index];
        let is_for_negatives = match section.condition {
            Some(condition) => condition.is_only_for_negatives(),
            None => {
                index == 1 && (self.numbers.len() == 3 || self.numbers[0].condition.is_none_or(Condition::is_at_zero))
            }
        };
        let marks = section.literals();
        let alike = self.numbers.iter().filter(|other| other.literals() == marks).count();
        is_for_negatives && (marks.contains(['-', '−', '(', '（']) || alike == 1 && !marks.is_empty())
    }
}

/// Returns the code of a format that a file names only by its id.
///
/// Several depend on the reader's system. The East Asian ones are given as in China, the short dates as ISO 8601, and
/// the currencies without a sign.
fn built_in(id: u32) -> &'static str {
    match id {
        1 => "0",
        2 => "0.00",
        3 => "#,##0",
        4 => "#,##0.00",
        5 | 6 | 37 | 38 => "#,##0;(#,##0)",
        7 | 8 | 39 | 40 => "#,##0.00;(#,##0.00)",
        9 => "0%",
        10 => "0.00%",
        11 => "0.00E+00",
        12 => "# ?/?",
        13 => "# ??/??",
        14 | 30 => "yyyy-mm-dd",
        15 => "d-mmm-yy",
        16 => "d-mmm",
        17 => "mmm-yy",
        18 => "h:mm AM/PM",
        19 => "h:mm:ss AM/PM",
        20 => "h:mm",
        21 => "h:mm:ss",
        22 => "yyyy-mm-dd h:mm",
        27 | 36 | 50 | 52 | 57 => "yyyy年m月",
        28 | 29 | 51 | 53 | 54 | 58 => "m月d日",
        31 => "yyyy年m月d日",
        32 => "h时mm分",
        33 => "h时mm分ss秒",
        34 | 55 => "上午/下午h时mm分",
        35 | 56 => "上午/下午h时mm分ss秒",
        41 | 42 => "#,##0;(#,##0);-",
        43 | 44 => "#,##0.00;(#,##0.00);-",
        45 => "mm:ss",
        46 => "[h]:mm:ss",
        47 => "mm:ss.0",
        48 => "##0.0E+0",
        _ => "General",
    }
}
