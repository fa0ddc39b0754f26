//! Turns two versions of a file into texts whose lines can be compared, whatever their encodings and line endings.

use encoding_rs::{Encoding, UTF_8};

use crate::base::encoding::decode;
use crate::base::model::Caveat;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The two versions as text.
pub struct Texts {
    pub old: String,
    pub new: String,
    /// A difference between the files that is no longer one between the texts, such as `GBK → UTF-8`.
    pub conversion: Option<String>,
}

impl Texts {
    pub fn of(old: &[u8], new: &[u8]) -> Texts {
        let [(old_text, from), (new_text, to)] = decoded([old, new]);
        // Plain ASCII is in every encoding, so its first Chinese word converts nothing.
        let has_mark = old.starts_with(BYTE_ORDER_MARK) || new.starts_with(BYTE_ORDER_MARK);
        let is_comparable = |bytes: &[u8]| !bytes.is_empty() && (has_mark || !bytes.is_ascii());
        let is_recoded = from != to && is_comparable(old) && is_comparable(new);
        let mut conversions = Vec::from_iter(is_recoded.then(|| format!("{from} → {to}")));

        let (mut old, mut new) = (old_text, new_text);
        let (from, to) = (usual_ending(&old), usual_ending(&new));
        if from != to {
            // git may keep other line endings than the working copy has. So beside an edit they prove nothing.
            [old, new] = [old, new].map(|text| text.replace("\r\n", "\n"));
            conversions.extend((old == new).then(|| format!("{from} → {to}")));
        }
        Texts { old, new, conversion: (!conversions.is_empty()).then(|| conversions.join(", ")) }
    }
}

/// Returns each version's text and the name of its encoding. One guess is made for both, since two guesses that
/// differed would make every line differ.
fn decoded(versions: [&[u8]; 2]) -> [(String, &'static str); 2] {
    let is_utf8 = |bytes: &[u8]| str::from_utf8(bytes).is_ok();
    let unknown = versions.into_iter().filter(|bytes| !is_utf8(bytes)).collect::<Vec<_>>().join(&b'\n');
    let named = |caveat: &Caveat| match caveat {
        Caveat::Encoding(name) => Encoding::for_label(name.as_bytes()),
        _ => None,
    };
    let guess = if unknown.is_empty() { None } else { decode(&unknown, None).caveats.iter().find_map(named) };
    versions.map(|bytes| {
        let (text, encoding, _) = guess.filter(|_| !is_utf8(bytes)).unwrap_or(UTF_8).decode(bytes);
        (text.into_owned(), if bytes.starts_with(BYTE_ORDER_MARK) { "UTF-8 BOM" } else { encoding.name() })
    })
}

/// Returns the name of the ending that most of the text's lines have.
fn usual_ending(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "CRLF" } else { "LF" }
}
