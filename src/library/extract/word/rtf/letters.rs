//! Turns RTF's bytes and `\u` numbers into characters, by the code page of their font or of the document.

use std::collections::HashMap;

use encoding_rs::{Encoding, GBK, WINDOWS_1252};

use super::syntax::{Group, Token};
use crate::library::extract::symbols::Font;

/// The Windows character sets that a font can name, with their code pages.
const CHARACTER_SETS: [(i32, u16); 15] = [
    (0, 1252),
    (77, 10000),
    (80, 936),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (163, 1258),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (238, 1250),
];

/// An RTF file's font table, which says how each font's bytes are decoded.
#[derive(Default)]
pub struct Fonts {
    faces: HashMap<i32, Face>,
    default: i32,
    /// The document's code page, if it states one.
    encoding: Option<&'static Encoding>,
}

/// One entry of the font table: which symbol font it is, if any, and its code page.
#[derive(Clone, Copy, Default)]
pub struct Face {
    pub font: Font,
    encoding: Option<&'static Encoding>,
}

impl Fonts {
    pub fn read(document: &Group) -> Fonts {
        let mut faces = HashMap::new();
        for table in document.all("fonttbl") {
            // The fonts may have a group each, or only end with semicolons.
            for tokens in table.groups().chain([table]).map(|group| &group.0) {
                let (mut id, mut name) = (None, String::new());
                for token in tokens {
                    match (token, id.map(|id| faces.entry(id).or_insert_with(Face::default))) {
                        (Token::Word("f", number), _) => (id, name) = (*number, String::new()),
                        (Token::Word("fcharset", set), Some(face)) => {
                            let page = CHARACTER_SETS.iter().find(|known| Some(known.0) == *set);
                            face.encoding = page.and_then(|known| codepage::to_encoding(known.1));
                        }
                        (Token::Word("cpg", page), Some(face)) => face.encoding = code_page(*page).or(face.encoding),
                        (Token::Bytes(bytes), Some(face)) if name.len() < 100 => {
                            name += &String::from_utf8_lossy(bytes);
                            face.font = Font::named(&name);
                        }
                        _ => {}
                    }
                }
            }
        }
        Fonts { faces, default: document.number("deff").unwrap_or(0), encoding: code_page(document.number("ansicpg")) }
    }

    pub(super) fn face(&self, id: Option<i32>) -> Face {
        self.faces.get(&id.unwrap_or(self.default)).copied().unwrap_or_default()
    }

    /// Returns a group's own text, for groups that hold no formatting.
    pub fn plain_text(&self, group: &Group, face: Face, fallback_length: usize) -> String {
        let mut letters = Letters::default();
        for token in &group.0 {
            letters.push(token, fallback_length, |bytes| self.decode(bytes, face));
        }
        letters.take(|bytes| self.decode(bytes, face))
    }

    pub fn decode(&self, bytes: &[u8], face: Face) -> String {
        if face.font != Font::Text {
            return bytes.iter().copied().map(char::from).collect();
        }
        let mut encoding = face.encoding.or(self.encoding).unwrap_or(WINDOWS_1252);
        // Scripts write Chinese in a Western font, and leave it to a Chinese system to read the bytes in pairs.
        let high = || bytes.split(u8::is_ascii).filter(|run| !run.is_empty());
        if encoding == WINDOWS_1252 && high().all(|run| run.len() % 2 == 0) {
            encoding = self.encoding.unwrap_or(if high().any(|run| run.len() >= 4) { GBK } else { encoding });
        }
        encoding.decode_without_bom_handling(bytes).0.into_owned()
    }
}

fn code_page(number: Option<i32>) -> Option<&'static Encoding> {
    codepage::to_encoding(number?.try_into().ok()?)
}

/// Characters that are being gathered. One character can be spread over several tokens.
#[derive(Default)]
pub struct Letters {
    units: Vec<u16>,
    bytes: Vec<u8>,
    /// How many more bytes only stand in for the last `\u`, for old readers.
    fallback_left: usize,
}

impl Letters {
    /// Takes a token if it is text, and tells whether it was.
    pub fn push(&mut self, token: &Token, fallback_length: usize, decode: impl Fn(&[u8]) -> String) -> bool {
        let bytes = match token {
            Token::Bytes(bytes) => bytes,
            Token::Byte(byte) => std::slice::from_ref(byte),
            Token::Word("u", Some(unit)) => {
                self.decode(decode);
                match char::from_u32(*unit as u32) {
                    Some(letter) => self.units.extend_from_slice(letter.encode_utf16(&mut [0; 2])),
                    None => self.units.push(*unit as u16),
                }
                self.fallback_left = fallback_length;
                return true;
            }
            _ => return false,
        };
        let skipped = self.fallback_left.min(bytes.len());
        self.fallback_left -= skipped;
        self.bytes.extend(&bytes[skipped..]);
        true
    }

    pub fn take(&mut self, decode: impl Fn(&[u8]) -> String) -> String {
        self.decode(decode);
        String::from_utf16_lossy(&std::mem::take(self).units)
    }

    fn decode(&mut self, decode: impl Fn(&[u8]) -> String) {
        if !self.bytes.is_empty() {
            self.units.extend(decode(&std::mem::take(&mut self.bytes)).encode_utf16());
        }
    }
}
