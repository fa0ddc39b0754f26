//! Parses the `RESULT:`, `NEED:` and `STOP:` marks in what a worker says. It does no I/O.

/// Returns all the text after the mark on the last line that begins with `MARK:`.
pub fn after<'a>(said: &'a str, mark: &str) -> Option<&'a str> {
    let (start, end) = find(said, mark)?;
    let text = said[end..].trim();
    Some(text.strip_suffix('`').filter(|_| said[start..end].matches('`').count() == 1).unwrap_or(text))
}

/// Returns the question after `NEED:`, unless it only says "none" or the like, or a `RESULT:` follows it.
pub fn need(said: &str) -> Option<&str> {
    const NOTHING: [&str; 13] = [
        "",
        "no",
        "none",
        "nothing",
        "nothing else",
        "n/a",
        "无",
        "暂无",
        "没有",
        "没有了",
        "不需要",
        "无需",
        "无需其他信息",
    ];
    let is_real = |question: &&str| {
        !NOTHING.contains(&question.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase().as_str())
    };
    after(said, "NEED").filter(is_real).filter(|question| find(question, "RESULT").is_none())
}

/// Whether a pipeline's condition is said to hold.
pub fn stops(said: &str) -> bool {
    let answer =
        after(said, "STOP").unwrap_or_default().trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    answer.starts_with("yes") || (answer.starts_with('是') && !answer.starts_with("是否"))
}

/// Returns the document that follows `RESULT:`. Returns `None` if more text precedes the mark than follows it, as a
/// mark at the end only announces the document.
pub fn document(said: &str) -> Option<&str> {
    after(said, "RESULT").filter(|text| find(said, "RESULT").is_some_and(|(start, _)| start < text.len()))
}

/// Returns the report without its `RESULT:` and `NEED:` prefixes, for showing in a chat.
pub fn unmarked(said: &str) -> String {
    let without = |said: String, mark| match find(&said, mark) {
        Some((start, end)) => format!("{}{}", &said[..start], said[end..].trim_start()),
        None => said,
    };
    ["RESULT", "NEED"].into_iter().fold(said.to_owned(), without)
}

/// Finds the last line that begins with the mark, and returns where the line begins and where its mark ends. Models
/// wrap marks in Markdown, which is allowed for. A mark in a code block is only a quotation, and is ignored.
fn find(said: &str, mark: &str) -> Option<(usize, usize)> {
    let (mut start, mut in_code, mut found) = (0, false, None);
    for line in said.split_inclusive('\n') {
        in_code ^= line.trim_start().starts_with("```");
        let rest = line.trim_start_matches([' ', '#', '*', '-', '_', '`']).strip_prefix(mark);
        let rest = rest.and_then(|rest| rest.trim_start_matches(['*', '_', ' ']).strip_prefix([':', '：']));
        if let Some(rest) = rest.filter(|_| !in_code) {
            found = Some((
                start,
                start + line.len() - rest.strip_prefix("**").or(rest.strip_prefix('`')).unwrap_or(rest).len(),
            ));
        }
        start += line.len();
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_begins_a_line_however_it_is_dressed() {
        for said in [
            "RESULT: 好了",
            "`RESULT: 好了`",
            "`RESULT:` 好了",
            "看过了\n**RESULT:** 好了",
            "## RESULT：\n好了",
            "- **RESULT**: 好了\n",
        ] {
            assert_eq!(after(said, "RESULT"), Some("好了"), "{said}");
        }
        for said in ["I will give a RESULT: later", "RESULTS: none", "```\nRESULT: 4\n```", "result: 4", ""] {
            assert_eq!(after(said, "RESULT"), None, "{said}");
        }
        assert_eq!(unmarked("看过了\n**RESULT:** 好了"), "看过了\n好了");
    }

    #[test]
    fn only_a_yes_stops_a_pipeline_and_only_what_follows_the_mark_is_a_document() {
        let said = ["STOP: **Yes**, it does", "STOP：是", "STOP: no, not yet", "STOP: 否", "yes"];
        assert_eq!(said.map(stops), [true, true, false, false, false]);
        assert_eq!(document("好的\nRESULT:\n- 用 pnpm"), Some("- 用 pnpm"));
        assert_eq!(document("- 周五不发布\n- 用 pnpm\nRESULT: merged 1"), None);
    }

    #[test]
    fn only_a_real_question_is_a_need() {
        assert_eq!(need("看了一半\nNEED：用哪个端口？"), Some("用哪个端口？"));
        assert_eq!([need("NEED: a port\nRESULT: took 80"), need("RESULT: done\nNEED: （暂无）")], [None, None]);
    }
}
