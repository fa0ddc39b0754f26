//! A cursor over little-endian binary data. Reading past the end gives `None`.

/// The bytes that are still unread. Each read takes from the front.
#[derive(Clone, Copy, Default)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    /// Returns a cursor this many bytes further on. Past the end it is empty.
    pub fn at(self, offset: usize) -> Bytes<'a> {
        Bytes(self.0.get(offset..).unwrap_or_default())
    }

    pub fn take(&mut self, count: usize) -> Option<Bytes<'a>> {
        self.0.split_off(..count).map(Bytes)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// Reads an offset or a length of four bytes.
    pub fn size(&mut self) -> Option<usize> {
        self.u32().map(|size| size as usize)
    }

    /// Reads a block that begins with its length in one byte.
    pub(super) fn short_block(&mut self) -> Option<Bytes<'a>> {
        let length = self.u8()?;
        self.take(length.into())
    }

    /// Reads a block that begins with its length in two bytes.
    pub fn block(&mut self) -> Option<Bytes<'a>> {
        let length = self.u16()?;
        self.take(length.into())
    }

    /// Reads UTF-16 that begins with its number of units.
    pub fn string(&mut self) -> Option<String> {
        let units = usize::from(self.u16()?);
        Some(self.take(2 * units)?.utf16())
    }

    pub(super) fn utf16(self) -> String {
        encoding_rs::UTF_16LE.decode_without_bom_handling(self.0).0.into_owned()
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.0.try_into().ok()
    }
}
