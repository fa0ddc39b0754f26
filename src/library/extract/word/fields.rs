//! Gives the text of the fields that Word draws from their instructions, and for which a file holds no result.

use super::math::{GAP, eq_field};
use crate::library::extract::symbols::Font;

/// The longest instruction that is read. None that is drawn is longer, and the bound keeps fields within fields cheap.
const MAX_INSTRUCTION_BYTES: usize = 10_000;

pub fn shown(instruction: &str) -> Option<String> {
    let instruction = Some(instruction.trim().trim_matches('~')).filter(|text| text.len() <= MAX_INSTRUCTION_BYTES)?;
    let (name, rest) = instruction.split_at(instruction.find([' ', '\\'])?);
    match &*name.to_ascii_uppercase() {
        "EQ" => Some(format!("{GAP}{}{GAP}", eq_field::read(rest))),
        "SYMBOL" => symbol(rest).map(String::from),
        "MACROBUTTON" | "GOTOBUTTON" => Some(rest.trim_start().split_once(' ')?.1.trim().to_owned()),
        _ => None,
    }
}

/// Reads the likes of `163 \f "Wingdings 2" \s 12`.
fn symbol(arguments: &str) -> Option<char> {
    let mut parts = arguments.split('\\').map(str::trim);
    let code = parts.next()?;
    let code = code.strip_prefix("0x").map_or(code.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?;
    let font = parts.find_map(|switch| switch.strip_prefix('f')).map_or(Font::Text, Font::named);
    Some(font.read(char::from_u32(code)?))
}

#[cfg(test)]
mod tests {
    use super::super::math::settle;

    #[test]
    fn fields_without_a_result_read_as_they_are_drawn() {
        let cases = [
            (r" EQ \f(1,3) ", "1/3"),
            (r"eq 2\F(a+(b,c),\r(3,x))", "2 (a+(b,c))/(∛x)"),
            (r"EQ 10\s\up8(5)+x\s\do4(2)", "10⁵+x₂"),
            (r"EQ \i\su(i=1,n,i)", "∑_(i=1)ⁿ i"),
            (r"EQ \b\lc\{(\a\al\co1(x=1,y=2))", "{x=1; y=2"),
            (r"eq \o\ac(○,12)", "⑫"),
            (r"eq \o\ac(□,√)", "☑"),
            (r#"EQ \* jc2 \* "Font:宋体" \* hps10 \o\ad(\s\up 9(hàn),汉)"#, "汉"),
            (r#"SYMBOL 82 \f "Wingdings 2" \s 12"#, "☑"),
            ("MACROBUTTON CheckIt ☐ 同意", "☐ 同意"),
            (r#"XE "index entry""#, ""),
        ];
        for (instruction, expected) in cases {
            assert_eq!(settle(&super::shown(instruction).unwrap_or_default()), expected);
        }
    }
}
