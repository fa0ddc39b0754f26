//! Tells a mail from a text that only has lines like a mail's.

/// The headers end within this many bytes.
const HEADER_BYTES: usize = 256 << 10;
/// `git format-patch` gives its first line this date, so that a patch can be told from a mailbox.
const PATCH_DATE: &[u8] = b"Mon Sep 17 00:00:00 2001";

/// Returns the bytes from the first header on. A script that writes MHTML may put a mark or blank lines before it.
pub fn from_first_header(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start()
}

pub fn is_mail(ending: &str, bytes: &[u8]) -> bool {
    let bytes = from_first_header(bytes);
    let lines = bytes[..bytes.len().min(HEADER_BYTES)].split(|byte| *byte == b'\n');
    let unfolded = lines.take_while(|line| !line.trim_ascii().is_empty()).filter(|line| !line[0].is_ascii_whitespace());
    let names: Vec<Option<&[u8]>> = unfolded.map(header_name).collect();
    let has = |wanted: &str| names.iter().flatten().any(|name| name.eq_ignore_ascii_case(wanted.as_bytes()));
    // People write From, To and Subject in their notes too, but only a program writes these.
    let is_by_program = (has("Content-Type") && (has("MIME-Version") || has("Content-Transfer-Encoding")))
        || (has("From") && (has("Received") || has("Message-ID") || has("Content-Transfer-Encoding")));
    match (ending, names.first()) {
        (_, None | Some(None)) => false,
        ("eml" | "mht" | "mhtml" | "mbox", _) => has("From") || has("Subject") || has("Content-Type"),
        ("doc" | "xls", _) => is_by_program || has("Content-Type"),
        _ => is_by_program && names.iter().all(Option::is_some),
    }
}

pub fn is_mailbox(ending: &str, bytes: &[u8]) -> bool {
    let mut lines = bytes.splitn(2, |byte| *byte == b'\n');
    let (first, rest) = (lines.next().unwrap_or_default().trim_ascii_end(), lines.next().unwrap_or_default());
    first.starts_with(b"From ") && !first.ends_with(PATCH_DATE) && is_mail(ending, rest)
}

fn header_name(line: &[u8]) -> Option<&[u8]> {
    let name = &line[..line.iter().position(|byte| *byte == b':')?];
    (!name.is_empty() && name.iter().all(u8::is_ascii_graphic)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_logs_and_patches_are_no_mail() {
        let texts = [
            "From: 张三\nTo: 李四\nSubject: 纪要\nDate: 周五\n\n正文",
            "HTTP/1.1 200 OK\nMIME-Version: 1.0\nContent-Type: text/html\n\n<p>",
            "Content-Type: text/html\nServer: nginx\n\n<p>",
            "Note: a mail needs\nthese two lines\nMIME-Version: 1.0\nContent-Type: text/plain\n",
            "From 3f2a Mon Sep 17 00:00:00 2001\nFrom: a@b\nMIME-Version: 1.0\nContent-Type: text/plain\n\ndiff",
            "From here on\nit is prose",
            "",
        ];
        for text in texts {
            assert!(!is_mail("txt", text.as_bytes()) && !is_mailbox("txt", text.as_bytes()), "{text}");
        }
        assert!(is_mail("eml", texts[0].as_bytes()));
        assert!(is_mail("txt", b"\r\nMIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\tboundary=a\r\n\r\n"));
        assert!(is_mailbox("", b"From a@b Fri Jan  1 09:00:00 2027\nFrom: a@b\nMessage-Id: <1@b>\n\nHello"));
    }
}
