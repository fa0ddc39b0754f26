//! The records that an xls file's stream is made of ([MS-XLS] 2.1.4).

const CONTINUE: u16 = 0x3c;

/// A record, which is read from its start onwards. A long one goes on in further pieces.
pub struct Record<'a> {
    pub kind: u16,
    /// Where in the stream it begins.
    pub offset: usize,
    rest: &'a [u8],
    pieces: std::vec::IntoIter<&'a [u8]>,
}

/// Returns the records up to the end of the stream, or to one that is cut short.
pub fn records(stream: &[u8]) -> impl Iterator<Item = Record<'_>> {
    let piece_at = |offset: usize| {
        let [a, b, c, d] = *stream.get(offset..)?.first_chunk()?;
        Some((u16::from_le_bytes([a, b]), stream[offset + 4..].get(..usize::from(u16::from_le_bytes([c, d])))?))
    };
    let mut next = 0;
    std::iter::from_fn(move || {
        let (offset, (kind, rest)) = (next, piece_at(next)?);
        next += 4 + rest.len();
        let mut pieces = Vec::new();
        while let Some((CONTINUE, piece)) = piece_at(next) {
            next += 4 + piece.len();
            pieces.push(piece);
        }
        Some(Record { kind, offset, rest, pieces: pieces.into_iter() })
    })
}

impl<'a> Record<'a> {
    /// Returns a reader of bytes that are laid out as in a record.
    pub fn of(bytes: &'a [u8]) -> Record<'a> {
        Record { kind: 0, offset: 0, rest: bytes, pieces: Vec::new().into_iter() }
    }

    pub fn byte(&mut self) -> Option<u8> {
        while self.rest.is_empty() {
            self.next_piece()?;
        }
        self.rest.split_off_first().copied()
    }

    pub fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        for byte in &mut bytes {
            *byte = self.byte()?;
        }
        Some(bytes)
    }

    pub fn word(&mut self) -> Option<u16> {
        self.bytes().map(u16::from_le_bytes)
    }

    pub fn long(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    pub fn skip(&mut self, count: usize) -> Option<&mut Self> {
        (0..count).try_for_each(|_| self.byte().map(drop))?;
        Some(self)
    }

    /// Returns what is left of the present piece.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub(in crate::library::extract) fn next_piece(&mut self) -> Option<()> {
        self.rest = self.pieces.next()?;
        Some(())
    }

    /// Reads UTF-16 units, which have one byte each unless `flags` says two. Each further piece says it anew.
    pub fn units(&mut self, count: usize, mut flags: u8) -> Option<Vec<u16>> {
        let mut units = Vec::new();
        while units.len() < count {
            if self.rest.is_empty() {
                flags = self.byte()?;
            }
            units.push(if flags & 1 == 0 { self.byte()?.into() } else { self.word()? });
        }
        Some(units)
    }

    /// Reads the flags and the characters of a string whose length has been read.
    pub fn string(&mut self, length: usize) -> Option<String> {
        let flags = self.byte()?;
        self.units(length, flags).map(|units| String::from_utf16_lossy(&units))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_may_change_its_width_between_pieces() {
        let stream = b"\xfc\0\x03\0\0ab\x3c\0\x03\0\x01\x07\x4e\x0a\0\x09\0";
        let strings: Vec<_> = records(stream).map(|mut record| record.string(3)).collect();
        assert_eq!(strings, [Some("ab万".to_owned())]);
    }
}
