//! Renders Markdown as HTML that is safe to put into the page: raw HTML stays text, and nothing is fetched.

use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag, TagEnd, html};
use serde::Serialize;

use crate::base::redact::redact_known;

/// Sanitised HTML. It is the only kind of string that the page inserts as markup.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Html(String);

pub fn render(markdown: &str) -> Html {
    let markdown = redact_known(markdown);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    // Whether each link or image that is open was kept.
    let mut kept = Vec::new();
    let events = Parser::new_ext(&markdown, options).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Html("<p class=\"verbatim\">".into())),
        Event::End(TagEnd::HtmlBlock) => Some(Event::Html("</p>".into())),
        // People in a chat mean their line breaks.
        Event::SoftBreak => Some(Event::HardBreak),
        // An alignment would be an inline style, which the page's policy forbids.
        Event::Start(Tag::Table(columns)) => Some(Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))),
        Event::Start(Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id }) => {
            let is_safe = link_type == LinkType::Email || is_web_address(&dest_url);
            kept.push(is_safe);
            is_safe.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => kept.pop()?.then_some(Event::End(TagEnd::Link)),
        other => Some(other),
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    Html(page)
}

/// Returns what a person typed, exactly as they typed it.
pub fn verbatim(text: &str) -> Html {
    let mut page = String::new();
    if !text.is_empty() {
        let (open, close) = (Event::Html("<p class=\"verbatim\">".into()), Event::Html("</p>".into()));
        html::push_html(&mut page, [open, Event::Text(redact_known(text).into()), close].into_iter());
    }
    Html(page)
}

/// Returns the text without its Markdown syntax, for a preview.
pub fn plain(markdown: &str) -> String {
    let words = Parser::new_ext(markdown, Options::ENABLE_TABLES).map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => text,
        Event::Start(_) | Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Link) => "".into(),
        _ => " ".into(),
    });
    words.fold(String::new(), |all, more| all + &more)
}

fn is_web_address(address: &str) -> bool {
    ["http://", "https://", "mailto:"].iter().any(|scheme| address.to_lowercase().starts_with(scheme))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text_and_only_web_links_are_links() {
        for (markdown, expected) in [
            ("**好** <b>x</b>\n下", "<p><strong>好</strong> &lt;b&gt;x&lt;/b&gt;<br />\n下</p>"),
            ("<script>\nx\n</script>", "<p class=\"verbatim\">&lt;script&gt;\nx\n&lt;/script&gt;</p>"),
            ("[a](javascript:x) [b](/api/me) [c](https://c.test)", "<p>a b <a href=\"https://c.test\">c</a></p>"),
            ("![图](http://c.test/a.png) ![b](data:x)", "<p><a href=\"http://c.test/a.png\">图</a> b</p>"),
            ("```\"><i>\n<i>\n```", "<pre><code class=\"language-&quot;&gt;&lt;i&gt;\">&lt;i&gt;\n</code></pre>"),
        ] {
            assert_eq!(render(markdown).0.trim(), expected);
        }
        assert!(!render("|a|\n|:-:|\n|b|").0.contains("style"));
    }
}
