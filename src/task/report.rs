//! Reads the marks in what a worker says. Pure.

/// The text from the last line that begins with `MARK:` on, less the mark.
pub fn after<'a>(said: &'a str, mark: &str) -> Option<&'a str> {
    find(said, mark).map(|(_, end)| said[end..].trim())
}

/// It asks, unless it goes on to give a result.
pub fn need(said: &str) -> Option<&str> {
    const NOTHING: [&str; 6] = ["", "none", "nothing", "n/a", "无", "没有"];
    let is_real = |question: &&str| !NOTHING.contains(&question.trim_end_matches(['.', '。']).to_lowercase().as_str());
    after(said, "NEED").filter(is_real).filter(|question| find(question, "RESULT").is_none())
}

/// For a person, who has no use for the marks.
pub fn unmarked(said: &str) -> String {
    let without = |said: String, mark| match find(&said, mark) {
        Some((start, end)) => format!("{}{}", &said[..start], said[end..].trim_start()),
        None => said,
    };
    ["RESULT", "NEED"].into_iter().fold(said.to_owned(), without)
}

/// Where the line begins and where its mark ends. Models dress marks in Markdown, and code blocks only quote them.
fn find(said: &str, mark: &str) -> Option<(usize, usize)> {
    let (mut start, mut in_code, mut found) = (0, false, None);
    for line in said.split_inclusive('\n') {
        in_code ^= line.trim_start().starts_with("```");
        let rest = line.trim_start_matches([' ', '#', '*', '-', '_']).strip_prefix(mark);
        let rest = rest.and_then(|rest| rest.trim_start_matches(['*', '_', ' ']).strip_prefix([':', '：']));
        if let Some(rest) = rest.filter(|_| !in_code) {
            found = Some((start, start + line.len() - rest.strip_prefix("**").unwrap_or(rest).len()));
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
        for said in ["RESULT: 好了", "看过了\n**RESULT:** 好了", "## RESULT：\n好了", "- **RESULT**: 好了\n"]
        {
            assert_eq!(after(said, "RESULT"), Some("好了"), "{said}");
        }
        for said in ["I will give a RESULT: later", "RESULTS: none", "```\nRESULT: 4\n```", "result: 4", ""] {
            assert_eq!(after(said, "RESULT"), None, "{said}");
        }
        assert_eq!(unmarked("看过了\n**RESULT:** 好了"), "看过了\n好了");
    }

    #[test]
    fn only_a_real_question_is_a_need() {
        assert_eq!(need("看了一半\nNEED：用哪个端口？"), Some("用哪个端口？"));
        assert_eq!([need("NEED: a port\nRESULT: took 80"), need("RESULT: done\nNEED: None.")], [None, None]);
    }
}
