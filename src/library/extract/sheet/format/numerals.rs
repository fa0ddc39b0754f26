//! The Chinese numerals of the `[DBNum]` formats.

use chinese_number::{ChineseCase, ChineseCountMethod, ChineseVariant, NumberToChinese};

/// The digits in which a format writes its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Numerals {
    #[default]
    Arabic,
    /// 一二三
    Chinese,
    /// 壹贰叁
    Financial,
}

impl Numerals {
    /// Replaces each digit by itself, as in a year.
    pub fn digits(self, text: String) -> String {
        let numerals = match self {
            Numerals::Arabic => return text,
            Numerals::Chinese => "〇一二三四五六七八九",
            Numerals::Financial => "零壹贰叁肆伍陆柒捌玖",
        };
        let numeral = |letter: char| numerals.chars().nth(letter.to_digit(10)? as usize);
        text.chars().map(|letter| numeral(letter).unwrap_or(letter)).collect()
    }

    /// Spells a number out with 十, 百 and 万. One that has an exponent stays as it is.
    pub(super) fn spelled(self, number: String) -> String {
        let case = match self {
            Numerals::Arabic => return number,
            Numerals::Chinese => ChineseCase::Lower,
            Numerals::Financial => ChineseCase::Upper,
        };
        let (whole, fraction) = number.split_at(number.find('.').unwrap_or(number.len()));
        let spell = |whole: u64| whole.to_chinese(ChineseVariant::Simple, case, ChineseCountMethod::TenThousand).ok();
        match whole.parse().ok().and_then(spell) {
            Some(whole) if !fraction.contains('E') => {
                let one = if whole.starts_with('拾') { "壹" } else { "" };
                format!("{one}{whole}{}", self.digits(fraction.to_owned()))
            }
            _ => number,
        }
    }
}
