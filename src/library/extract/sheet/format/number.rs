//! Writes a number by a section of digit placeholders: fixed, scientific or as a fraction.

use super::code::{Section, Token};
use super::decimal::{Decimal, EXACT};

/// The search for a fraction tries each denominator, so it stops at this many digits.
const DENOMINATOR_DIGITS: usize = 3;

/// Returns a number as it reads with no format, in a column that is wide enough.
pub fn general(value: f64) -> String {
    if !value.is_finite() {
        return "#NUM!".to_owned();
    }
    let sign = if value < 0.0 { "-" } else { "" };
    let number = without_noise(Decimal::new(value));
    let plain = |number: Decimal| match number.fraction().as_str() {
        "" => format!("{sign}{:0>1}", number.whole()),
        fraction => format!("{sign}{:0>1}.{fraction}", number.whole()),
    };
    match number.exponent() {
        // Written out, the digits that a float has lost would look like those of a real id.
        exponent if exponent < -9 || value.abs() >= EXACT => {
            format!("{}E{exponent:+03}", plain(number.times_ten_to(-exponent)))
        }
        _ => plain(number),
    }
}

/// Drops the tail that binary arithmetic leaves, as in 0.0999999999999943 for 100.1 - 100.
fn without_noise(number: Decimal) -> Decimal {
    let short = number.clone().rounded((9 - number.exponent()).max(6));
    let was_tail = number.significant_digits() >= 14 && short.significant_digits() + 6 <= number.significant_digits();
    if was_tail { short } else { number }
}

/// Writes `size`, a number's absolute value, in a section's format. Returns `None` if the section is not understood.
pub fn write(section: &Section, size: f64, needs_minus: bool) -> Option<String> {
    let tokens = &section.tokens[..];
    let position = |is_it: fn(&Token) -> bool| tokens.iter().position(is_it);
    let (text, is_zero) = if tokens.contains(&Token::General) {
        let number = section.numerals.spelled(general(size));
        (tokens.iter().map(|token| if *token == Token::General { &number } else { token.literal() }).collect(), false)
    } else if position(is_digit).is_none() {
        return Some(tokens.iter().map(Token::literal).collect());
    } else if let Some(at) = position(|token| matches!(token, Token::Exponent { .. })) {
        (scientific(&tokens[..at], &tokens[at], &tokens[at + 1..], size)?, false)
    } else if let Some(at) = position(|token| *token == Token::Slash).filter(|at| is_fraction(tokens, *at)) {
        fraction(&tokens[..at], &tokens[at + 1..], size)?
    } else {
        let number = Decimal::new(size).times_ten_to(scale(tokens)).rounded(places(tokens));
        (section.numerals.digits(fixed(tokens, &number)), number.is_zero())
    };
    Some(if needs_minus && !is_zero { format!("-{}", text.trim_start()) } else { text })
}

fn is_digit(token: &Token) -> bool {
    matches!(token, Token::Digit(_))
}

fn count_digits(tokens: &[Token]) -> usize {
    tokens.iter().filter(|token| is_digit(token)).count()
}

fn split_at_point(tokens: &[Token]) -> (&[Token], &[Token]) {
    tokens.split_at(tokens.iter().position(|token| *token == Token::Point).unwrap_or(tokens.len()))
}

fn places(tokens: &[Token]) -> i32 {
    count_digits(split_at_point(tokens).1) as i32
}

/// Returns the power of ten that is applied: 2 for each `%`, and -3 for each comma that ends a run of digits.
fn scale(tokens: &[Token]) -> i32 {
    let runs = tokens.split(|token| !matches!(token, Token::Digit(_) | Token::Comma | Token::Point));
    let pieces = runs.filter(|run| count_digits(run) > 0).flat_map(|run| run.split(|token| *token == Token::Point));
    let commas: usize = pieces.map(|piece| piece.iter().rev().take_while(|token| !is_digit(token)).count()).sum();
    2 * tokens.iter().filter(|token| **token == Token::Percent).count() as i32 - 3 * commas as i32
}

/// Lays out a number that has been rounded already.
fn fixed(tokens: &[Token], number: &Decimal) -> String {
    let (before, after) = split_at_point(tokens);
    let mut text = integer(before, &number.whole());
    let fraction = number.fraction();
    let mut digits = fraction.chars();
    for (index, token) in after.iter().enumerate() {
        match token {
            Token::Digit(placeholder) => text.extend(digits.next().or((*placeholder == '0').then_some('0'))),
            Token::Point if index == 0 && fraction.is_empty() && !after.contains(&Token::Digit('0')) => {}
            Token::Comma => {}
            other => text += other.literal(),
        }
    }
    text
}

/// Fills the placeholders from the right. The first takes the digits that are left over.
fn integer(tokens: &[Token], digits: &str) -> String {
    let is_grouped = tokens.windows(3).any(|three| matches!(three, [Token::Digit(_), Token::Comma, Token::Digit(_)]));
    let required =
        tokens.iter().position(|token| *token == Token::Digit('0')).map_or(0, |at| count_digits(&tokens[at..]));
    let digits = format!("{digits:0>required$}");
    let (mut text, mut written, mut places_left) = (String::new(), 0, count_digits(tokens));
    for token in tokens {
        match token {
            Token::Digit(_) => places_left -= 1,
            Token::Comma => continue,
            other => {
                text += other.literal();
                continue;
            }
        }
        while digits.len() - written > places_left {
            text += &digits[written..=written];
            written += 1;
            if is_grouped && written < digits.len() && (digits.len() - written).is_multiple_of(3) {
                text.push(',');
            }
        }
    }
    text + &digits[written..]
}

fn scientific(mantissa: &[Token], mark: &Token, power: &[Token], size: f64) -> Option<String> {
    let Token::Exponent { letter, has_plus } = mark else { return None };
    // With several places before the point, the exponent is a multiple of their number.
    let step = count_digits(split_at_point(mantissa).0).max(1) as i32;
    let exponent_of = |number: &Decimal| number.exponent().div_euclid(step) * step;
    let number = Decimal::new(size);
    let number = number.clone().rounded(places(mantissa) - exponent_of(&number));
    let exponent = exponent_of(&number);
    let sign = match exponent {
        ..0 => "-",
        _ if *has_plus => "+",
        _ => "",
    };
    let power = integer(power, &exponent.abs().to_string());
    Some(format!("{}{letter}{sign}{power}", fixed(mantissa, &number.times_ten_to(-exponent))))
}

fn is_fraction(tokens: &[Token], slash: usize) -> bool {
    let is_figure = |token: &Token| is_digit(token) || token.literal().parse::<u32>().is_ok();
    tokens[..slash].last().is_some_and(is_digit) && tokens.get(slash + 1).is_some_and(is_figure)
}

/// Returns a fraction such as `1 3/4`, and whether it is zero.
fn fraction(before: &[Token], after: &[Token], size: f64) -> Option<(String, bool)> {
    let whole_tokens = &before[..before.iter().rposition(|token| !is_digit(token)).map_or(0, |at| at + 1)];
    let is_figure = |token: &&Token| is_digit(token) || token.literal().parse::<u32>().is_ok();
    let (under, suffix) = after.split_at(after.iter().take_while(is_figure).count());
    if size >= 1e12
        || before.contains(&Token::Point)
        || before.iter().chain(after).any(|token| *token == Token::Percent)
    {
        return None;
    }
    let denominator = match under.iter().map(Token::literal).collect::<String>().parse::<u32>() {
        Ok(given @ 1..) => f64::from(given),
        _ if under.len() > DENOMINATOR_DIGITS => return None,
        _ => {
            let error = |tried: &f64| ((size.fract() * tried).round() / tried - size.fract()).abs();
            (1..10u32.pow(under.len() as u32))
                .map(f64::from)
                .min_by(|one, other| error(one).total_cmp(&error(other)))?
        }
    };
    let parts = (size * denominator).round();
    let (whole, numerator) = match count_digits(whole_tokens) {
        0 => (0.0, parts),
        _ => ((parts / denominator).floor(), parts % denominator),
    };
    let mut text = integer(whole_tokens, &Decimal::new(whole).whole());
    if numerator > 0.0 {
        // Without a gap, 1 1/2 would read as 11/2.
        let gap = if text.ends_with(|last: char| last.is_ascii_digit()) { " " } else { "" };
        text += &format!("{gap}{numerator}/{denominator}");
    } else if !text.contains(|letter: char| letter.is_ascii_digit()) {
        text += "0";
    }
    Some((text.trim_end().to_owned() + &suffix.iter().map(Token::literal).collect::<String>(), parts == 0.0))
}
