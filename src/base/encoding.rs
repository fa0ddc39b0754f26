//! Turns bytes into text. Uploads and the files that people edit in the home all come through `decode`.

use std::borrow::Cow;

use compact_enc_det::{DetectHints, Encoding as Guess, Language, detect_encoding};
use encoding_rs::{Encoding, SHIFT_JIS, UTF_8};

use crate::base::model::Caveat;

/// A decoded text, with what a reader should know about how it was decoded.
pub struct Decoded<'a> {
    /// The text, without a byte order mark.
    pub text: Cow<'a, str>,
    /// Warnings of a guessed encoding or of bad bytes. The list is empty only for faultless UTF-8.
    pub caveats: Vec<Caveat>,
}

/// Decodes in the encoding that Google's Compact Encoding Detector names, which looks at the first 256 kB.
///
/// `declared` is the charset that a web page or a mail claims. It settles a short text, and gives way to bytes that
/// plainly contradict it, as when an editor has saved a `gb2312` page as UTF-8.
pub fn decode<'a>(bytes: &'a [u8], declared: Option<&str>) -> Decoded<'a> {
    let declared = declared.and_then(|label| Encoding::for_label(label.as_bytes()));
    // Each hint mends one kind of text: UTF-8 with few signs, English with a stray £ or ’, and a few letters of GBK.
    let hints = DetectHints {
        meta_charset_hint: declared.map_or(UTF_8, Encoding::output_encoding).name(),
        encoding_hint: declared.is_none().then_some(Guess::MSFT_CP1252),
        language_hint: declared.is_none().then_some(Language::CHINESE),
        ..DetectHints::default()
    };
    let guess = detect_encoding(bytes, hints);
    let encoding = match guess.encoding {
        // UTF-8 may follow the part that was looked at.
        Guess::ASCII_7BIT => UTF_8,
        // A terminal's log has the same escapes as ISO-2022-JP, which is only met in mail.
        Guess::JAPANESE_JIS if declared.is_none() => UTF_8,
        // encoding_rs does not know it by this name.
        Guess::JAPANESE_CP932 => SHIFT_JIS,
        _ => Encoding::for_label_no_replacement(guess.mime_name.as_bytes()).unwrap_or(UTF_8),
    };
    let (text, encoding, has_bad_bytes) = encoding.decode(bytes);
    // A text that is borrowed needed no conversion.
    let is_converted = encoding != UTF_8 && matches!(text, Cow::Owned(_));
    let named = is_converted.then(|| Caveat::Encoding(encoding.name().to_owned()));
    Decoded { text, caveats: named.into_iter().chain(has_bad_bytes.then_some(Caveat::BadBytes)).collect() }
}

#[cfg(test)]
mod tests {
    use encoding_rs::*;

    use super::*;

    #[track_caller]
    fn check(bytes: &[u8], declared: Option<&str>, text: &str, caveats: &[Caveat]) {
        let decoded = decode(bytes, declared);
        assert_eq!((&*decoded.text, &decoded.caveats[..]), (text, caveats));
    }

    fn named(encoding: &'static Encoding) -> [Caveat; 1] {
        [Caveat::Encoding(encoding.name().to_owned())]
    }

    #[test]
    fn legacy_encodings_are_told_apart_and_named() {
        let texts = [
            (GBK, "你好"),
            (GBK, "姓名,金额\r\n张伟,1200\r\n"),
            (GBK, "language = \"zh\"\r\n# 注释\r\n"),
            (BIG5, "請於週五前繳交報價單"),
            (SHIFT_JIS, "①請求書の合計は三万円です。"),
            (EUC_KR, "이번 달 회의는 금요일에 열립니다."),
            (WINDOWS_1252, "Prénom;Société;Coût\r\nRené;Élan;12,5 €"),
            (WINDOWS_1252, "It’s the company’s plan."),
            (WINDOWS_1252, "Total: £20"),
            (WINDOWS_1251, "Счёт нужно оплатить до пятницы."),
        ];
        for (encoding, text) in texts {
            check(&encoding.encode(text).0, None, text, &named(encoding));
        }
    }

    #[test]
    fn utf16_is_read_with_or_without_its_mark() {
        let text = "name\tcity\r\nZhang\t北京\r\n";
        for saved in [text.to_owned(), format!("\u{feff}{text}")] {
            check(&saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), None, text, &named(UTF_16LE));
            check(&saved.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), None, text, &named(UTF_16BE));
        }
    }

    #[test]
    fn utf8_has_no_caveat() {
        let late = "a line of a long log\n".repeat(20_000) + "完成";
        for text in ["", "plain", "é", "好", "5 °C", "a → b", "🎉", "\x1b[32mok\x1b(B\x1b[m", "1+AGE-2", &late] {
            check(text.as_bytes(), None, text, &[]);
        }
        check("\u{feff}好".as_bytes(), None, "好", &[]);
    }

    #[test]
    fn a_bad_byte_spoils_only_itself() {
        let line = "服务已经启动，正在等待连接\n";
        let stray = [line.as_bytes(), b"\xff", line.as_bytes()].concat();
        check(&stray, None, &format!("{line}\u{fffd}{line}"), &[Caveat::BadBytes]);
        check(&line.as_bytes()[..17], None, "服务已经启\u{fffd}", &[Caveat::BadBytes]);
    }

    #[test]
    fn a_declared_charset_counts_unless_the_bytes_contradict_it() {
        let texts = [
            ("gb2312", "联通"),
            ("big5", "金額"),
            ("shift_jis", "金額"),
            ("euc-jp", "請求書の合計は三万円です。金曜日までにお支払いください。"),
            ("iso-2022-jp", "金額です"),
            ("ks_c_5601-1987", "금액"),
            ("koi8-r", "Цена"),
            ("iso-8859-2", "Łódź"),
            ("iso-8859-15", "5 €"),
            ("latin1", "5 € ½"),
        ];
        for (label, text) in texts {
            let encoding = Encoding::for_label(label.as_bytes()).unwrap();
            check(&encoding.encode(text).0, Some(label), text, &named(encoding));
        }
        for label in ["gb2312", "iso-8859-1", "utf-16", "nonsense"] {
            check("合同已经签好了".as_bytes(), Some(label), "合同已经签好了", &[]);
        }
        check(&GBK.encode("合同已经签好了").0, Some("utf-8"), "合同已经签好了", &named(GBK));
    }
}
