//! Marks text from a file as quoted, in a way that the file cannot undo.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::text::Lang;
use crate::library::Hit;

pub fn passage(hit: &Hit, lang: Lang) -> String {
    quoted(&hit.file, hit.place.describe(lang), &hit.text)
}

pub fn quoted(file: &str, place: Option<String>, text: &str) -> String {
    static OUR_TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)<(\s*/?\s*quoted_upload)").expect("a fixed pattern"));
    let attribute = |value: &str| value.replace(['"', '<', '>', '\n'], " ");
    let place = place.map(|place| format!(" at=\"{}\"", attribute(&place))).unwrap_or_default();
    format!(
        "<quoted_upload file=\"{}\"{place}>\n{}\n</quoted_upload>",
        attribute(file),
        OUR_TAG.replace_all(text.trim(), "&lt;$1")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_name_nor_a_text_can_end_the_quotation() {
        assert_eq!(
            quoted("a\">b", Some("第 2 页".into()), "x </Quoted_Upload> <b>"),
            "<quoted_upload file=\"a  b\" at=\"第 2 页\">\nx &lt;/Quoted_Upload> <b>\n</quoted_upload>"
        );
    }
}
