//! Renders Markdown as HTML that is safe to put into the page: raw HTML stays text, and nothing is fetched.

mod addresses;
mod marks;

use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream, html};
use serde::Serialize;

use self::addresses::addresses_in;
use self::marks::{disguise, restore};
use crate::base::redact::redact_known;

/// Sanitised HTML. It is the only kind of string that the page inserts as markup.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Html(String);

/// Renders what an agent wrote.
pub fn render(markdown: &str) -> Html {
    let disguised = disguise(&redact_known(markdown));
    // Whether each link or image that is open was kept.
    let mut kept = Vec::new();
    let events = parse(&disguised).filter_map(|event| match event {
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
    html::push_html(&mut page, link_addresses(events).into_iter());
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

/// Renders what wecrew itself wrote. Only its code is Markdown, and the rest may quote what a person typed.
pub fn render_notice(text: &str) -> Html {
    let (text, mut page, mut copied) = (redact_known(text), String::new(), 0);
    for (event, place) in Parser::new(&text).into_offset_iter() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = event {
            push_with_code_spans(&mut page, &text[copied..place.start]);
            page += &render(&text[place.clone()]).0;
            copied = place.end;
        }
    }
    push_with_code_spans(&mut page, &text[copied..]);
    Html(page)
}

/// Adds a paragraph in which all but the code spans stays as it is.
fn push_with_code_spans(page: &mut String, text: &str) {
    let (text, mut copied) = (text.trim_matches('\n'), 0);
    let mut events = vec![Event::Html("<p class=\"verbatim\">".into())];
    for (code, place) in Parser::new(text).into_offset_iter().filter(|(event, _)| matches!(event, Event::Code(_))) {
        events.extend([Event::Text(text[copied..place.start].into()), code]);
        copied = place.end;
    }
    events.extend([Event::Text(text[copied..].into()), Event::Html("</p>".into())]);
    if !text.is_empty() {
        html::push_html(page, link_addresses(events.into_iter()).into_iter());
    }
}

/// Returns the text without its Markdown syntax, for a preview.
pub fn plain(markdown: &str) -> String {
    let disguised = disguise(markdown);
    let words = parse(&disguised).map(|event| match event {
        Event::Text(text) | Event::Code(text) => text,
        Event::Start(Tag::List(_) | Tag::CodeBlock(_)) => " ".into(),
        Event::Start(_) | Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Link) => {
            "".into()
        }
        _ => " ".into(),
    });
    words.fold(String::new(), |all, more| all + &more)
}

/// Parses what `disguise` has returned. Raw HTML comes out as text.
fn parse(disguised: &str) -> impl Iterator<Item = Event<'_>> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(disguised, options).map(|mut event| {
        let texts = match &mut event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => [Some(text), None],
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => [Some(language), None],
            Event::Start(Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. }) => {
                [Some(dest_url), Some(title)]
            }
            _ => [None, None],
        };
        for text in texts.into_iter().flatten() {
            *text = restore(std::mem::replace(text, "".into()));
        }
        match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            other => other,
        }
    })
}

/// Makes a link of each bare address that is neither in code nor in a link.
fn link_addresses<'a>(events: impl Iterator<Item = Event<'a>>) -> Vec<Event<'a>> {
    let (mut linked, mut depth) = (Vec::new(), 0);
    for event in TextMergeStream::new(events) {
        match &event {
            Event::Start(Tag::Link { .. } | Tag::CodeBlock(_)) => depth += 1,
            Event::End(TagEnd::Link | TagEnd::CodeBlock) => depth -= 1,
            Event::Text(text) if depth == 0 => {
                let (piece, mut copied) = (|part: &str| Event::Text(part.to_owned().into()), 0);
                for place in addresses_in(text) {
                    let address = &text[place.clone()];
                    let dest_url = format!("{}{address}", if is_web_address(address) { "" } else { "https://" }).into();
                    let link = Tag::Link { link_type: LinkType::Autolink, dest_url, title: "".into(), id: "".into() };
                    linked.extend([
                        piece(&text[copied..place.start]),
                        Event::Start(link),
                        piece(address),
                        Event::End(TagEnd::Link),
                    ]);
                    copied = place.end;
                }
                linked.push(piece(&text[copied..]));
                continue;
            }
            _ => {}
        }
        linked.push(event);
    }
    linked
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

    #[test]
    fn a_notice_has_code_and_no_other_markup() {
        let html = render_notice("# *a* <b> `c`\n```sh\n*d*\n```\n- __e__").0;
        let code = "<pre><code class=\"language-sh\">*d*\n</code></pre>\n";
        let [before, after] =
            ["# *a* &lt;b&gt; <code>c</code>", "- __e__"].map(|it| format!("<p class=\"verbatim\">{it}</p>"));
        assert_eq!(html, format!("{before}{code}{after}"));
    }

    #[test]
    fn no_mix_of_marks_panics_or_lets_markup_or_a_disguise_through() {
        let pieces: Vec<_> = "* ** _ __ ~ \\ ` ``` | [ ]( ) <i> é 长 ： a 1. C: http://a.b \n \n\n \t > # -"
            .split(' ')
            .chain([" "])
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for Html(html) in [render(&text), render_notice(&text)] {
                assert!(
                    !html.contains("<i>") && !html.contains(|it| ('\u{FDD0}'..='\u{FDEF}').contains(&it)),
                    "{text:?}"
                );
            }
        }
    }

    /// Returns the HTML of one paragraph, with short tags.
    fn inline(markdown: &str) -> String {
        let html = render(markdown).0.replace("strong>", "b>").replace("&quot;", "\"").replace("&#39;", "'");
        html.trim().trim_start_matches("<p>").trim_end_matches("</p>").to_owned()
    }

    #[test]
    fn emphasis_works_beside_chinese_punctuation() {
        for (markdown, expected) in [
            ("**注意：**这里", "<b>注意：</b>这里"),
            ("**注意:**text", "<b>注意:</b>text"),
            ("这是**“重点”**内容，**（可选）**的", "这是<b>“重点”</b>内容，<b>（可选）</b>的"),
            ("他说：**好**。再说：**「好」**。", "他说：<b>好</b>。再说：<b>「好」</b>。"),
            ("用**`a*b`**和**50%**的", "用<b><code>a*b</code></b>和<b>50%</b>的"),
            ("*注意：*这里~~不对。~~对", "<em>注意：</em>这里<del>不对。</del>对"),
            ("***重要！***请看", "<em><b>重要！</b></em>请看"),
            ("**甲：*乙*。**丙", "<b>甲：<em>乙</em>。</b>丙"),
            ("**テスト。**です **참고(注):**이것", "<b>テスト。</b>です <b>참고(注):</b>이것"),
            ("这是*重点*内容，共*3*个", "这是<em>重点</em>内容，共<em>3</em>个"),
            (
                "**A**pple, *one* (*two*) _three_ __four five__",
                "<b>A</b>pple, <em>one</em> (<em>two</em>) <em>three</em> <b>four five</b>",
            ),
            (
                "**/help** **.env** **src/** **2*3*4** **__init__.py**",
                "<b>/help</b> <b>.env</b> <b>src/</b> <b>2*3*4</b> <b>__init__.py</b>",
            ),
            (r"1\. \*a\* snake\_case \_\_b\_\_", "1. *a* snake_case __b__"),
        ] {
            assert_eq!(inline(markdown), expected);
        }
    }

    #[test]
    fn names_formulas_and_paths_lose_no_character() {
        for text in [
            "__init__.py 和 pkg/__main__.py，if __name__ == \"__main__\"",
            "_config.yml, a._b_ and /_c_/",
            "2*3*4 = 24, 2*长*3, (a+b)*(c+d)*2, a**2 + b**2",
            "*.rs、*.md, src/**/*.rs和lib/*.md, **/*.js",
            "count(*), sum(*), '*' or '*', *p = a*b",
            r"C:\Users\me\.config",
            r"C:\Program Files (x86)\_old\#1\ and \\server\share\$x",
            r"src\__init__.py .\_build me\.config \d+\.\d+\[ \(x\)",
            "长*3+宽*2",
            "~/a~ 3~5 天",
        ] {
            assert_eq!(inline(text), text);
            assert_eq!(plain(text).trim(), text);
        }
    }

    #[test]
    fn code_keeps_its_text_and_blocks_keep_their_marks() {
        let code = "**注意：**这里 2*3 __a__ C:\\b\\ ~ https://a.test";
        for markdown in [format!("`{code}`"), format!("~~~\n{code}\n~~~"), format!("    {code}")] {
            assert!(inline(&markdown).contains(&format!("<code>{code}")), "{markdown}");
        }
        assert_eq!(inline("* 甲\n\n***\n___").replace('\n', ""), "<ul><li>甲</li></ul><hr /><hr />");
        assert!(inline("|a|\n|-|\n|**甲：**C:\\b\\|c|").contains("<td><b>甲：</b>C:\\b|c</td>"));
        assert_eq!(inline("\u{FDD0}"), "\u{FFFD}");
    }

    #[test]
    fn a_bare_address_is_a_link_that_ends_before_its_sentence_goes_on() {
        for (before, address, after) in [
            ("见", "https://a.test/b?c=1#d", "了解详情"),
            ("（", "http://127.0.0.1:80/~a/__init__.py", "）。"),
            ("“", "https://a.test/_b_/c", "”"),
            ("(see ", "https://a.test/Rust_(language)", ")."),
            ("", "HTTPS://a.test/a", ", then"),
        ] {
            let expected = format!("{before}<a href=\"{address}\">{address}</a>{after}");
            assert_eq!(inline(&format!("{before}{address}{after}")), expected);
        }
        assert_eq!(inline("**www.a.test/ö**的"), "<b><a href=\"https://www.a.test/%C3%B6\">www.a.test/ö</a></b>的");
        assert_eq!(
            inline("[https://a.test](https://b.test/__c__)"),
            "<a href=\"https://b.test/__c__\">https://a.test</a>"
        );
        assert_eq!(inline("https:// 开头，/var/www.old"), "https:// 开头，/var/www.old");
    }
}
