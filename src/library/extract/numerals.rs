//! The ways in which a list writes its numbers.

use chinese_number::{ChineseCase, ChineseCountMethod, ChineseVariant, NumberToChinese};

/// A numbering style for list items, such as 1, a, iv or 一.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Numerals {
    #[default]
    Decimal,
    /// Decimal, with zeros in front up to this many digits.
    Padded(usize),
    /// Each decimal digit is replaced by the character at its position.
    Digits(&'static str),
    /// The characters in turn, and decimal once they run out.
    Series(&'static str),
    /// Twenty numbers from this character on, as in ① to ⑳.
    Enclosed(char),
    /// The alphabet from this letter on, then doubled, and so on.
    Letters(char),
    UpperRoman,
    LowerRoman,
    Chinese(ChineseVariant, ChineseCase),
    /// 1st, 2nd.
    Ordinal,
    /// One, Two.
    Words,
    /// First, Second.
    OrdinalWords,
    Bullet,
    None,
}

impl Numerals {
    pub const COUNTING: Numerals = Numerals::Chinese(ChineseVariant::Simple, ChineseCase::Lower);
    pub const LEGAL: Numerals = Numerals::Chinese(ChineseVariant::Simple, ChineseCase::Upper);
    pub const TRADITIONAL_LEGAL: Numerals = Numerals::Chinese(ChineseVariant::Traditional, ChineseCase::Upper);
    pub const STEMS: Numerals = Numerals::Series("甲乙丙丁戊己庚辛壬癸");
    pub const BRANCHES: Numerals = Numerals::Series("子丑寅卯辰巳午未申酉戌亥");
    pub const CIRCLED_CHINESE: Numerals = Numerals::Series("㊀㊁㊂㊃㊄㊅㊆㊇㊈㊉");
    pub const FULL_WIDTH: Numerals = Numerals::Digits("０１２３４５６７８９");
    const CHINESE_DIGITS: Numerals = Numerals::Digits("〇一二三四五六七八九");

    /// Word's formats, each with its code in doc and RTF and its name in docx. Any other is written in decimal.
    const OF_WORD: [(u8, &str, Numerals); 29] = [
        (1, "upperRoman", Numerals::UpperRoman),
        (2, "lowerRoman", Numerals::LowerRoman),
        (3, "upperLetter", Numerals::Letters('A')),
        (4, "lowerLetter", Numerals::Letters('a')),
        (5, "ordinal", Numerals::Ordinal),
        (6, "cardinalText", Numerals::Words),
        (7, "ordinalText", Numerals::OrdinalWords),
        (10, "ideographDigital", Numerals::CHINESE_DIGITS),
        (11, "japaneseCounting", Numerals::COUNTING),
        (14, "decimalFullWidth", Numerals::FULL_WIDTH),
        (16, "japaneseLegal", Numerals::TRADITIONAL_LEGAL),
        (17, "japaneseDigitalTenThousand", Numerals::CHINESE_DIGITS),
        (18, "decimalEnclosedCircle", Numerals::Enclosed('①')),
        (19, "decimalFullWidth2", Numerals::FULL_WIDTH),
        (22, "decimalZero", Numerals::Padded(2)),
        (23, "bullet", Numerals::Bullet),
        (26, "decimalEnclosedFullstop", Numerals::Enclosed('⒈')),
        (27, "decimalEnclosedParen", Numerals::Enclosed('⑴')),
        (28, "decimalEnclosedCircleChinese", Numerals::Enclosed('①')),
        (29, "ideographEnclosedCircle", Numerals::Series("㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩")),
        (30, "ideographTraditional", Numerals::STEMS),
        (31, "ideographZodiac", Numerals::BRANCHES),
        (33, "taiwaneseCounting", Numerals::COUNTING),
        (34, "ideographLegalTraditional", Numerals::TRADITIONAL_LEGAL),
        (35, "taiwaneseCountingThousand", Numerals::COUNTING),
        (36, "taiwaneseDigital", Numerals::CHINESE_DIGITS),
        (37, "chineseCounting", Numerals::COUNTING),
        (38, "chineseLegalSimplified", Numerals::LEGAL),
        (39, "chineseCountingThousand", Numerals::COUNTING),
    ];

    pub fn of_word_code(code: u8) -> Numerals {
        let known = Numerals::OF_WORD.iter().find(|format| format.0 == code);
        known.map_or(if code == 255 { Numerals::None } else { Numerals::Decimal }, |format| format.2)
    }

    pub fn of_word_name(name: &str) -> Numerals {
        let known = Numerals::OF_WORD.iter().find(|format| format.1 == name);
        known.map_or(if name == "none" { Numerals::None } else { Numerals::Decimal }, |format| format.2)
    }

    /// Reads a format that is given by its first numbers, such as `a` or `一, 二, 三, ...`.
    pub fn of_sample(sample: &str) -> Numerals {
        match sample.chars().next() {
            None => Numerals::None,
            Some('0') => Numerals::Padded(sample.bytes().take_while(u8::is_ascii_digit).count().min(9)),
            Some('1') if sample.starts_with("1st") => Numerals::Ordinal,
            Some(letter @ ('a' | 'A')) => Numerals::Letters(letter),
            Some('i') => Numerals::LowerRoman,
            Some('I') => Numerals::UpperRoman,
            Some('O') => Numerals::Words,
            Some('F') => Numerals::OrdinalWords,
            Some('１') => Numerals::FULL_WIDTH,
            Some('①') => Numerals::Enclosed('①'),
            Some('一') => Numerals::COUNTING,
            Some('壹') if sample.contains('貳') => Numerals::TRADITIONAL_LEGAL,
            Some('壹') => Numerals::LEGAL,
            Some('壱') => Numerals::TRADITIONAL_LEGAL,
            Some('甲') => Numerals::STEMS,
            Some('子') => Numerals::BRANCHES,
            Some('㊀') => Numerals::CIRCLED_CHINESE,
            Some(_) => Numerals::Decimal,
        }
    }

    pub fn write(self, number: u32) -> String {
        self.write_in_range(number).unwrap_or_else(|| number.to_string())
    }

    fn write_in_range(self, number: u32) -> Option<String> {
        let index = number.checked_sub(1);
        match self {
            Numerals::Decimal => None,
            Numerals::Padded(width) => Some(format!("{number:0width$}")),
            Numerals::Digits(digits) => {
                number.to_string().bytes().map(|digit| digits.chars().nth(usize::from(digit - b'0'))).collect()
            }
            Numerals::Series(series) => series.chars().nth(index? as usize).map(String::from),
            Numerals::Enclosed(first) => (first..).take(20).nth(index? as usize).map(String::from),
            Numerals::Letters(first) => {
                let index = index.filter(|index| *index < 26 * 30)? as usize;
                Some((first..).nth(index % 26)?.to_string().repeat(index / 26 + 1))
            }
            Numerals::UpperRoman => roman(number),
            Numerals::LowerRoman => Some(roman(number)?.to_lowercase()),
            Numerals::Chinese(variant, case) => {
                let written = number.to_chinese(variant, case, ChineseCountMethod::TenThousand).ok()?;
                // Word follows cheques in writing 壹拾 for ten, and 叁 for three.
                let written = written.replace('参', "叁");
                Some(if written.starts_with('拾') { format!("壹{written}") } else { written })
            }
            Numerals::Ordinal => {
                let last = if number % 100 / 10 == 1 { 0 } else { number as usize % 10 };
                Some(format!("{number}{}", ["th", "st", "nd", "rd"].get(last).unwrap_or(&"th")))
            }
            Numerals::Words => words(number),
            Numerals::OrdinalWords => ordinal_words(number),
            Numerals::Bullet | Numerals::None => Some(String::new()),
        }
    }
}

fn roman(mut number: u32) -> Option<String> {
    const VALUES: [u32; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let signs = VALUES.iter().zip("M CM D CD C XC L XL X IX V IV I".split(' '));
    (1..4000).contains(&number).then(|| {
        let parts = signs.map(|(value, sign)| {
            let times = number / value;
            number %= value;
            sign.repeat(times as usize)
        });
        parts.collect()
    })
}

fn words(number: u32) -> Option<String> {
    const SMALL: &str = "Zero One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen \
        Fifteen Sixteen Seventeen Eighteen Nineteen";
    if number < 20 {
        return SMALL.split(' ').nth(number as usize).map(String::from);
    }
    let tens = "Twenty Thirty Forty Fifty Sixty Seventy Eighty Ninety".split(' ').nth(number as usize / 10 - 2)?;
    match number % 10 {
        0 => Some(tens.to_owned()),
        units => Some(format!("{tens}-{}", words(units)?.to_lowercase())),
    }
}

fn ordinal_words(number: u32) -> Option<String> {
    const ENDINGS: [(&str, &str); 8] = [
        ("one", "first"),
        ("two", "second"),
        ("three", "third"),
        ("ve", "fth"),
        ("eight", "eighth"),
        ("nine", "ninth"),
        ("y", "ieth"),
        ("", "th"),
    ];
    let words = words(number)?.to_lowercase();
    let ordinal = ENDINGS.iter().find_map(|(old, new)| Some(format!("{}{new}", words.strip_suffix(old)?)))?;
    Some(ordinal[..1].to_uppercase() + &ordinal[1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_word_writes_them() {
        let cases = [
            ("chineseCountingThousand", "三 十 十二 二十一 一百一十"),
            ("japaneseCounting", "三 十 十二 二十一 一百一十"),
            ("chineseLegalSimplified", "叁 壹拾 壹拾贰 贰拾壹 壹佰壹拾"),
            ("ideographDigital", "三 一〇 一二 二一 一一〇"),
            ("ideographTraditional", "丙 癸 12 21 110"),
            ("decimalEnclosedCircleChinese", "③ ⑩ ⑫ 21 110"),
            ("lowerLetter", "c j l u fffff"),
            ("upperRoman", "III X XII XXI CX"),
            ("decimalZero", "03 10 12 21 110"),
            ("ordinal", "3rd 10th 12th 21st 110th"),
            ("cardinalText", "Three Ten Twelve Twenty-one 110"),
            ("ordinalText", "Third Tenth Twelfth Twenty-first 110"),
        ];
        for (name, expected) in cases {
            let numerals = Numerals::of_word_name(name);
            assert_eq!([3, 10, 12, 21, 110].map(|number| numerals.write(number)).join(" "), expected);
        }
    }

    #[test]
    fn any_number_is_written_briefly() {
        for (_, name, numerals) in Numerals::OF_WORD {
            assert!([0, u32::MAX].iter().all(|number| numerals.write(*number).len() < 100), "{name}");
        }
    }
}
