//! Writes out a formula of an xls file, which is stored as tokens in postfix order ([MS-XLS] 2.5.198).

use office_oxide::xlsx::CellRef;

use super::format::general;
use super::record::Record;

/// The tokens from 0x03 on.
const OPERATORS: [&str; 12] = ["+", "-", "*", "/", "^", "&", "<", "<=", "=", ">=", ">", "<>"];

/// Writes a formula's tokens as text. Returns `None` if it reaches into another sheet or calls a rare function.
pub fn text(tokens: &[u8]) -> Option<String> {
    let (mut tokens, mut stack) = (Record::of(tokens), Vec::<String>::new());
    while let Some(token) = tokens.byte() {
        // An operand comes in three classes, which read alike.
        let written = match if token < 0x20 { token } else { token & 0x1f | 0x20 } {
            0x03..=0x0e => {
                let right = stack.pop()?;
                stack.pop()? + OPERATORS[usize::from(token) - 3] + &right
            }
            0x12 => format!("+{}", stack.pop()?),
            0x13 => format!("-{}", stack.pop()?),
            0x14 => stack.pop()? + "%",
            0x15 => format!("({})", stack.pop()?),
            0x16 => String::new(),
            0x17 => {
                let length = tokens.byte()?;
                format!("\"{}\"", tokens.string(length.into())?)
            }
            // The other attributes are spaces, and jumps that speed the calculation up.
            0x19 => match tokens.bytes()? {
                [0x10, _, _] => format!("SUM({})", stack.pop()?),
                [0x04, _, _] => return None,
                _ => continue,
            },
            0x1d => if tokens.byte()? == 0 { "FALSE" } else { "TRUE" }.to_owned(),
            0x1e => tokens.word()?.to_string(),
            0x1f => general(f64::from_le_bytes(tokens.bytes()?)),
            kind @ (0x21 | 0x22) => {
                let given = if kind == 0x22 { Some(tokens.byte()?) } else { None };
                let (name, usual) = function(tokens.word()?)?;
                let arguments = stack.split_off(stack.len().checked_sub(given.unwrap_or(usual).into())?);
                format!("{name}({})", arguments.join(","))
            }
            0x24 => cell(tokens.word()?, tokens.word()?),
            0x25 => {
                let (top, bottom) = (tokens.word()?, tokens.word()?);
                format!("{}:{}", cell(top, tokens.word()?), cell(bottom, tokens.word()?))
            }
            _ => return None,
        };
        stack.push(written);
    }
    stack.pop().filter(|_| stack.is_empty())
}

fn cell(row: u16, column: u16) -> String {
    format!("{}{}", CellRef::col_name((column & 0xff).into()), u32::from(row) + 1)
}

/// Returns a function's name, and the number of its arguments if that is fixed.
fn function(id: u16) -> Option<(&'static str, u8)> {
    Some(match id {
        0 => ("COUNT", 0),
        1 => ("IF", 0),
        4 => ("SUM", 0),
        5 => ("AVERAGE", 0),
        6 => ("MIN", 0),
        7 => ("MAX", 0),
        24 => ("ABS", 1),
        25 => ("INT", 1),
        27 => ("ROUND", 2),
        36 => ("AND", 0),
        37 => ("OR", 0),
        102 => ("VLOOKUP", 0),
        169 => ("COUNTA", 0),
        228 => ("SUMPRODUCT", 0),
        336 => ("CONCATENATE", 0),
        344 => ("SUBTOTAL", 0),
        345 => ("SUMIF", 0),
        346 => ("COUNTIF", 2),
        359 => ("HYPERLINK", 0),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_put_in_their_written_order() {
        let tokens = b"\x25\0\0\x02\0\x01\xc0\x01\xc0\x19\x10\0\0\x44\0\0\0\xc0\x04\x15\x1e\x02\0\x41\x1b\0";
        assert_eq!(text(tokens).as_deref(), Some("ROUND((SUM(B1:B3)-A1),2)"));
        assert_eq!(text(&tokens[..12]), None);
        assert_eq!(text(b"\x03"), None);
    }
}
