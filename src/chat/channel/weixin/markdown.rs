//! Rewrites the little Markdown that WeChat does not show, and what it would hide. Code keeps its exact bytes.
//!
//! Phones are reported to hide the rest of a line after a `<`, and to take underscores within a word for emphasis. They
//! decode neither `&lt;` nor `\_`. So outside code, `<` becomes its full-width twin, and such a word becomes code.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag};

pub fn render(markdown: &str) -> String {
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    // These are the places of stars that were read as italics but belong to a path or a formula.
    let mut stars = HashSet::new();
    let mut events =
        Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::Heading { level: HeadingLevel::H5 | HeadingLevel::H6, .. }) => {
                let words = markdown[range.clone()].trim_start_matches([' ', '\t']).trim_start_matches('#');
                edits.push((range.start..range.end - words.trim_start_matches([' ', '\t']).len(), String::new()));
            }
            Event::Start(Tag::Emphasis) if is_italic_cjk(markdown, &range) => {
                edits.push((range.start..range.start + 1, String::new()));
                edits.push((range.end - 1..range.end, String::new()));
            }
            Event::Start(Tag::Emphasis) if is_literal(markdown, &range) && !has_cjk(&markdown[range.clone()]) => {
                stars.extend([range.start, range.end - 1]);
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                let alt = alt_text(events.by_ref().map(|(event, _)| event));
                let shown = if alt.is_empty() { dest_url.into_string() } else { format!("{alt} ({dest_url})") };
                edits.push((range, shown.replace('<', "＜")));
            }
            Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, dest_url, .. }) => {
                edits.push((range, dest_url.into_string()));
            }
            Event::InlineHtml(tag) if ["<br>", "<br/>", "<br />"].contains(&&*tag) => edits.push((range, " ".into())),
            Event::Code(_) | Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                edits.push((range.clone(), markdown[range].to_owned()));
            }
            _ => {}
        }
    }

    edits.sort_by_key(|(range, _)| range.start);
    let mut rendered = String::with_capacity(markdown.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        push_prose(&mut rendered, markdown, copied..range.start, &stars);
        rendered.push_str(&replacement);
        copied = range.end;
    }
    push_prose(&mut rendered, markdown, copied..markdown.len(), &stars);
    rendered
}

/// Copies a stretch that is not code, rewriting what a phone would hide.
fn push_prose(rendered: &mut String, markdown: &str, stretch: Range<usize>, stars: &HashSet<usize>) {
    let mut start = stretch.start;
    let is_gap = |letter: char| letter.is_whitespace() || !letter.is_ascii();
    for run in markdown.get(stretch).unwrap_or_default().split_inclusive(is_gap) {
        let (is_address, end) = (run.contains("://") || run.contains("]("), start + run.len());
        let is_in_word = |at: usize| {
            let byte = markdown.as_bytes()[at];
            byte.is_ascii_alphanumeric() || b"_./-".contains(&byte) || stars.contains(&at)
        };
        while let Some(letter) = markdown[start..end].chars().next() {
            let word = &markdown[start..(start..end).find(|at| !is_in_word(*at)).unwrap_or(end)];
            let is_beside_code = rendered.ends_with(['`', '\\']) || markdown[start + word.len()..].starts_with('`');
            match word.trim_end_matches('.') {
                _ if word.is_empty() => rendered.push(if letter == '<' { '＜' } else { letter }),
                name if reads_as_emphasis(name) && !is_address && !is_beside_code => {
                    rendered.extend(["`", name, "`", &word[name.len()..]]);
                }
                _ => rendered.push_str(word),
            }
            start += word.len().max(letter.len_utf8());
        }
    }
}

/// Whether a phone would drop marks from a name such as `__init__`, `a_b_c` or `2*a*3`. `_word_` is meant as italics.
fn reads_as_emphasis(word: &str) -> bool {
    let underscores = word.matches('_').count();
    let is_italic = underscores == 2 && word.starts_with('_') && word.ends_with('_');
    word.contains(|letter: char| letter.is_ascii_alphanumeric())
        && (word.contains('*') || underscores > 1 && !is_italic)
}

fn is_italic_cjk(markdown: &str, range: &Range<usize>) -> bool {
    has_cjk(&markdown[range.clone()]) && !is_literal(markdown, range)
}

fn has_cjk(text: &str) -> bool {
    text.contains(|letter| matches!(letter, '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}'))
}

/// Whether the stars touch a path or a number, as in `src/*.rs和lib/*.md` or `2*长*3`, and so were not meant as italics.
fn is_literal(markdown: &str, range: &Range<usize>) -> bool {
    let is_of_a_path = |letter: char| letter.is_ascii_alphanumeric() || letter == '/';
    markdown[range.start + 1..].starts_with(['.', '/'])
        || markdown[..range.start].ends_with(is_of_a_path)
        || markdown[range.end..].starts_with(is_of_a_path)
}

/// Returns the alt text of the image that has just begun, consuming the events up to its end.
fn alt_text<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let (mut alt, mut depth) = (String::new(), 0);
    for event in events {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) if depth == 0 => break,
            Event::End(_) => depth -= 1,
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => alt.push_str(&text),
            _ => alt.push(' '),
        }
    }
    alt
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewrites_what_wechat_does_not_show() {
        for (markdown, shown) in [
            ("##### 小标题\n> ###### *注意*\n正文", "小标题\n> 注意\n正文"),
            ("这是*重点*和 _斜体_ 和 ***都要***", "这是重点和 斜体 和 **都要**"),
            ("看 ![*结果*图](https://a.test/p.png) 和 ![](b.png)", "看 结果图 (https://a.test/p.png) 和 b.png"),
        ] {
            assert_eq!(render(markdown), shown);
        }
    }

    #[test]
    fn keeps_in_sight_what_a_phone_would_hide() {
        for (markdown, shown) in [
            ("a < b，CPU<80%时**正常**，Vec<String>", "a ＜ b，CPU＜80%时**正常**，Vec＜String>"),
            ("<div>\nx\n</div>\n\n    a<b", "＜div>\nx\n＜/div>\n\n    a＜b"),
            ("见 <https://a.test/x> 一<br>二", "见 https://a.test/x 一 二"),
            ("改了pkg/__init__.py和 **a_b_c**, __old__.", "改了`pkg/__init__.py`和 **`a_b_c`**, `__old__`."),
            ("2*a*3, src/*.rs and lib/*.md", "`2*a*3`, `src/*.rs` and `lib/*.md`"),
        ] {
            assert_eq!(render(markdown), shown);
        }
    }

    #[test]
    fn leaves_the_rest_byte_for_byte() {
        for markdown in [
            "pong\r\n\n  1 > 2 & a_b _c_ \\* ___ 【1】 https://a.test/a_b_c [d](e_f_g)",
            "`a < b` `__init__` `*a*`\n```\nVec<String> __old__ 2*a*3\n```",
            "#### 标题\n**粗体** *italic* ~~删~~ [链接](https://a.test)\n\n| a | b |\n|---|---|\n| 1 | 2 |",
            "`*中文*`\n```md\n##### 标题\n![a](b) *中文*\n```\n\n    ##### 缩进",
            "src/*.rs和lib/*.md，2*长*3",
        ] {
            assert_eq!(render(markdown), markdown);
        }
    }
}
