//! Rewrites the little Markdown that WeChat does not show. Everything else keeps its exact bytes.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

pub fn render(markdown: &str) -> String {
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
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
            Event::Start(Tag::Image { dest_url, .. }) => {
                let alt = alt_text(events.by_ref().map(|(event, _)| event));
                edits
                    .push((range, if alt.is_empty() { dest_url.into_string() } else { format!("{alt} ({dest_url})") }));
            }
            _ => {}
        }
    }

    edits.sort_by_key(|(range, _)| range.start);
    let mut rendered = String::with_capacity(markdown.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        rendered.push_str(markdown.get(copied..range.start).unwrap_or_default());
        rendered.push_str(&replacement);
        copied = range.end;
    }
    rendered + &markdown[copied..]
}

/// Stars that touch a path or a number, as in `src/*.rs和lib/*.md` or `2*长*3`, were not meant as italics.
fn is_italic_cjk(markdown: &str, range: &Range<usize>) -> bool {
    let is_cjk = |letter| matches!(letter, '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}');
    let is_literal = |letter: char| letter.is_ascii_alphanumeric() || letter == '/';
    let words = &markdown[range.clone()];
    words.contains(is_cjk)
        && !words[1..].starts_with(['.', '/'])
        && !markdown[..range.start].ends_with(is_literal)
        && !markdown[range.end..].starts_with(is_literal)
}

/// Takes the events up to the end of the image that has just begun.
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
    fn leaves_the_rest_byte_for_byte() {
        for markdown in [
            "pong\r\n\n  1 < 2 & a_b_c \\* 【1】",
            "#### 标题\n**粗体** *italic* ~~删~~ [链接](https://a.test)\n\n| a | b |\n|---|---|\n| 1 | 2 |",
            "`*中文*`\n```md\n##### 标题\n![a](b) *中文*\n```\n\n    ##### 缩进",
            "src/*.rs和lib/*.md，2*长*3",
        ] {
            assert_eq!(render(markdown), markdown);
        }
    }
}
