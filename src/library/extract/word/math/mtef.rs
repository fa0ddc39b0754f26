//! Reads MTEF, the binary form of equations from Equation Editor 3 (version 3) and MathType (version 5).
//!
//! Whatever is not understood makes the whole equation unread, since half an equation is a wrong one.

use super::{GAP, accented, fraction, matrix, root, scripts, series};
use crate::library::extract::word::bytes::Bytes;

const MAX_DEPTH: usize = 60;

/// Reads an `Equation Native` stream.
pub fn read(stream: &[u8]) -> Option<String> {
    let mut bytes = Bytes(stream).at(Bytes(stream).u16()?.into());
    let version = bytes.take(5)?.u8().filter(|version| matches!(version, 3 | 5))?;
    let mut parser = Parser { bytes, is_old: version == 3, depth: 0 };
    if !parser.is_old {
        parser.skip_name()?;
        parser.bytes.u8()?;
    }
    Some(parser.list()?.lines.concat()).filter(|equation| !equation.trim().is_empty())
}

struct Parser<'a> {
    bytes: Bytes<'a>,
    /// It is version 3.
    is_old: bool,
    depth: usize,
}

/// The records up to an end mark.
#[derive(Default)]
struct List {
    /// The lines, which are a template's slots.
    lines: Vec<String>,
    /// All the rest, which in a template are its brackets or its operator.
    text: String,
}

impl Parser<'_> {
    fn list(&mut self) -> Option<List> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth < MAX_DEPTH)?;
        let mut list = List::default();
        loop {
            let (kind, options) = self.tag()?;
            match kind {
                0 => break,
                1 => list.lines.push(self.line(options)?),
                2 => list.text += &self.character(options)?,
                3 => list.text += &self.template()?,
                4 => {
                    self.bytes.take(2)?;
                    self.skip_ruler(options)?;
                    list.lines.push(self.list()?.lines.join("; "));
                }
                5 => list.text += &self.matrix()?,
                6 => list.text += embellishment(self.bytes.u8()?)?,
                _ => self.skip(kind)?,
            }
        }
        self.depth -= 1;
        Some(list)
    }

    /// Returns a record's kind and options.
    fn tag(&mut self) -> Option<(u8, u8)> {
        let (kind, options) = match self.bytes.u8()? {
            tag if self.is_old => (tag & 15, tag >> 4),
            kind @ 1..=6 => (kind, self.bytes.u8()?),
            kind => (kind, 0),
        };
        let is_nudged = options & 8 != 0;
        if is_nudged && self.bytes.take(2)?.0 == [128, 128] {
            self.bytes.take(4)?;
        }
        Some((kind, options))
    }

    fn line(&mut self, options: u8) -> Option<String> {
        if options & 4 != 0 {
            self.bytes.u16()?;
        }
        self.skip_ruler(options)?;
        if options & 1 != 0 {
            return Some(String::new());
        }
        self.list().map(|list| list.text + &list.lines.concat())
    }

    fn character(&mut self, options: u8) -> Option<String> {
        let typeface = self.bytes.u8()?;
        let code = self.bytes.u16().filter(|_| options & 0x20 == 0)?;
        if !self.is_old {
            self.bytes.take(usize::from(options & 4 != 0) + 2 * usize::from(options & 0x10 != 0))?;
        }
        let letter = match code {
            // These are spaces of various widths, and marks for alignment.
            0xeb00..=0xeb08 | 0xef00..=0xef08 => String::from(GAP),
            0xec07 | 0xec08 => "|".to_owned(),
            0xec09 | 0xec0a => "‖".to_owned(),
            // The typeface for stretched brackets and braces has pieces of its own.
            0xe000..=0xf8ff if typeface == 128 + 22 => String::new(),
            0xe000..=0xf8ff => return None,
            _ => char::from_u32(code.into())?.to_string(),
        };
        let is_embellished = options & if self.is_old { 2 } else { 1 } != 0;
        Some(if is_embellished { letter + &self.list()?.text } else { letter })
    }

    fn template(&mut self) -> Option<String> {
        let (selector, variation) = (self.bytes.u8()?, self.bytes.u8()?);
        self.bytes.take(if !self.is_old && variation & 0x80 != 0 { 2 } else { 1 })?;
        let List { lines, text: signs } = self.list()?;
        let slot = |index: usize| lines.get(index).map_or("", String::as_str);
        Some(match (self.is_old, selector) {
            (true, 0..=12) | (false, 0..=9) => {
                let mut signs = signs.chars().map(String::from);
                let is_only_right =
                    if self.is_old { selector < 8 && variation == 2 } else { selector < 9 && variation & 1 == 0 };
                let open = if is_only_right { None } else { signs.next() };
                format!("{}{}{}", open.unwrap_or_default(), slot(0), signs.next().unwrap_or_default())
            }
            (true, 13) | (false, 10) => root(slot(1), slot(0)),
            (true, 14 | 41) | (false, 11) => fraction(slot(0), slot(1)),
            (true, 15) => scripts("", slot(0), slot(1)),
            (false, 27..=29) if variation & 1 == 0 => scripts("", slot(0), slot(1)),
            (true, 44) | (false, 27..=29) => format!("{GAP}{}", scripts("", slot(0), slot(1))),
            (true, 16) | (false, 12) => accented(slot(0), "\u{332}"),
            (true, 17) | (false, 13) => accented(slot(0), "\u{305}"),
            (false, 31) => accented(slot(0), "\u{20d7}"),
            (false, 32) => accented(slot(0), "\u{303}"),
            (false, 33) => accented(slot(0), "\u{302}"),
            (false, 34) => accented(slot(0), "\u{311}"),
            (true, 21..=26 | 29..=38 | 42 | 43) | (false, 15..=22) => {
                let sign = Some(signs + slot(3)).filter(|sign| !sign.is_empty())?;
                series(&sign, slot(1), slot(2), slot(0))
            }
            (true, 39) | (false, 23) => scripts(slot(0), slot(1), slot(2)),
            (false, 37) => slot(0).to_owned(),
            _ => return None,
        })
    }

    fn matrix(&mut self) -> Option<String> {
        let mut size = self.bytes.take(5)?.at(3);
        let (rows, columns) = (usize::from(size.u8()?), usize::from(size.u8()?));
        // Each line between or around the cells takes two bits.
        self.bytes.take((rows + 1).div_ceil(4) + (columns + 1).div_ceil(4))?;
        Some(matrix(self.list()?.lines.chunks(columns.max(1)).map(<[String]>::to_vec)))
    }

    /// Skips a record about fonts, sizes or colours.
    fn skip(&mut self, kind: u8) -> Option<()> {
        let length = match kind {
            8 if self.is_old => return self.bytes.take(2).and_then(|_| self.skip_name()),
            8 => self.number().map(|_| 1)?,
            9 => match self.bytes.u8()? {
                100 => 3,
                101 => 2,
                _ => 1,
            },
            10..=14 => 0,
            15 if !self.is_old => self.number().map(|_| 0)?,
            16 => {
                let options = self.bytes.u8()?;
                self.bytes.take(if options & 1 != 0 { 8 } else { 6 })?;
                return if options & 4 != 0 { self.skip_name() } else { Some(()) };
            }
            17 => return self.number().and_then(|_| self.skip_name()),
            18 => return self.skip_preferences(),
            19 => return self.skip_name(),
            100.. => self.number()?,
            _ => return None,
        };
        self.bytes.take(length).map(drop)
    }

    fn skip_preferences(&mut self) -> Option<()> {
        self.bytes.u8()?;
        // The sizes and the spaces are written in half bytes, each ending with 15.
        for _ in 0..2 {
            let mut left = self.bytes.u8()?;
            while left > 0 {
                let byte = self.bytes.u8()?;
                left = left.saturating_sub(u8::from(byte >> 4 == 15) + u8::from(byte & 15 == 15));
            }
        }
        for _ in 0..self.bytes.u8()? {
            if self.number()? != 0 {
                self.bytes.u8()?;
            }
        }
        Some(())
    }

    fn skip_ruler(&mut self, options: u8) -> Option<()> {
        if options & 2 != 0 {
            // The ruler's own tag is written by Equation Editor only.
            let stops = self.bytes.take(1 + usize::from(self.is_old))?.0.last().copied()?;
            self.bytes.take(3 * usize::from(stops))?;
        }
        Some(())
    }

    fn skip_name(&mut self) -> Option<()> {
        self.bytes.take(self.bytes.0.iter().position(|byte| *byte == 0)? + 1).map(drop)
    }

    fn number(&mut self) -> Option<usize> {
        match self.bytes.u8()? {
            255 => self.bytes.u16().map(usize::from),
            small => Some(small.into()),
        }
    }
}

fn embellishment(kind: u8) -> Option<&'static str> {
    Some(match kind {
        2 => "\u{307}",
        3 => "\u{308}",
        5 => "′",
        6 => "″",
        8 => "\u{303}",
        9 => "\u{302}",
        10 => "\u{338}",
        11 => "\u{20d7}",
        17 => "\u{305}",
        18 => "‴",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::super::settle;

    fn line(records: &[&[u8]]) -> Vec<u8> {
        [&[1, 0][..], &records.concat(), &[0]].concat()
    }

    fn template(selector: u8, slots: &[&[u8]]) -> Vec<u8> {
        [&[3, 0, selector, 0, 0][..], &slots.concat(), &[0]].concat()
    }

    fn letter(letter: u8) -> [u8; 5] {
        [2, 0, 136, letter, 0]
    }

    fn read(records: &[&[u8]]) -> Option<String> {
        let header = b"\x02\0\x05\x01\0\x06\x09DSMT6\0\x01\x11\x03Symbol\0\x12\0\x01\x21\x2f\0\x01\x01\0\x0a";
        super::read(&[header, &line(records)[..], &[0]].concat()).map(|text| settle(&text))
    }

    #[test]
    fn a_mathtype_equation_is_read_whole_or_not_at_all() {
        let third = template(11, &[&line(&[&letter(b'1')]), &line(&[&letter(b'3')])]);
        let squared = template(28, &[&[11, 1, 1], &line(&[&letter(b'2')])]);
        assert_eq!(read(&[&letter(b'2'), &third, &letter(b'x'), &squared]).as_deref(), Some("2 1/3 x²"));
        let long_division = template(26, &[&line(&[&letter(b'8')])]);
        assert_eq!(read(&[&letter(b'2'), &long_division]), None);
        assert_eq!(read(&[&third[..third.len() - 4]]), None);
    }
}
