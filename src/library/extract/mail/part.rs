//! Reads one part of a mail from the bytes that its sender wrote.
//!
//! mail-parser would hand over a text part already decoded, and lossily where its charset is missing or wrong.

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::{quoted_printable_decode, quoted_printable_decode_char};
use mail_parser::{MessageParser, MessagePart, MimeHeaders};

use crate::base::encoding::decode;

/// A MIME part, such as a body or an attachment, with access to its raw bytes.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The whole mail, into which the part's offsets point.
    pub mail: &'a [u8],
    pub parsed: &'a MessagePart<'a>,
}

impl<'a> Part<'a> {
    pub(in crate::library::extract) fn charset(self) -> Option<&'a str> {
        self.parsed.content_type()?.attribute("charset")
    }

    pub fn is(self, kind: &str) -> bool {
        self.parsed.content_type().is_some_and(|found| found.ctype() == kind)
    }

    pub(super) fn is_html(self) -> bool {
        self.parsed.is_content_type("text", "html")
    }

    /// Returns the headers as text. Older programs put GBK in them without encoding it.
    pub fn headers(self) -> String {
        decode(self.between(self.parsed.offset_header, self.parsed.offset_body), self.charset()).text.into_owned()
    }

    /// Returns the file's name, or else one made of its number and type.
    pub fn name(self, number: u32) -> String {
        let headers = self.headers();
        let parsed = MessageParser::new().parse_headers(&headers);
        let given = parsed.as_ref().and_then(|parsed| parsed.attachment_name());
        let given = given.or(self.parsed.content_location().map(file_name)).filter(|name| !name.is_empty());
        let ending = match self.parsed.content_type().and_then(|kind| kind.subtype()) {
            _ if self.parsed.is_message() => "eml",
            Some("plain") | None => "txt",
            Some(subtype) => subtype,
        };
        given.map_or_else(|| format!("part-{number}.{ending}"), str::to_owned)
    }

    /// Returns the content without its transfer encoding. Of a damaged part it returns what is there.
    pub fn content(self) -> Vec<u8> {
        let raw = self.between(self.parsed.offset_body, self.parsed.offset_end);
        match self.parsed.content_transfer_encoding().unwrap_or_default().to_ascii_lowercase().as_str() {
            "base64" => {
                let is_digit = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/= \t\r\n".contains(byte);
                base64_decode(&raw[..raw.iter().take_while(is_digit).count()]).unwrap_or_default()
            }
            "quoted-printable" => quoted_printable_decode(&with_stray_signs_escaped(raw)).unwrap_or_else(|| raw.into()),
            _ => raw.to_vec(),
        }
    }

    /// Whether some of the content is lost.
    pub(super) fn is_damaged(self) -> bool {
        let is_sloppy = || {
            let encoding = self.parsed.content_transfer_encoding().unwrap_or_default();
            encoding.eq_ignore_ascii_case("quoted-printable") && (self.parsed.offset_end as usize) < self.mail.len()
        };
        self.parsed.is_encoding_problem && !is_sloppy()
    }

    fn between(self, start: u32, end: u32) -> &'a [u8] {
        self.mail.get(start as usize..end as usize).unwrap_or_default()
    }
}

/// Returns the last part of an address.
pub fn file_name(address: &str) -> &str {
    address.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// Escapes each `=` that begins no quoted-printable code. Scripts that export to "Word" often leave it bare, as in
/// `border="1"`.
fn with_stray_signs_escaped(quoted: &[u8]) -> Vec<u8> {
    let mut pieces = quoted.split(|byte| *byte == b'=');
    let mut escaped = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let is_code = matches!(piece, [high, low, ..] if quoted_printable_decode_char(*high, *low).is_some());
        let is_soft_break = piece.iter().find(|byte| !b" \t\r".contains(byte)) == Some(&b'\n');
        escaped.extend(if is_code || is_soft_break { &b"="[..] } else { b"=3D" });
        escaped.extend(piece);
    }
    escaped
}
