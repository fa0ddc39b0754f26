//! Parses the bodies of WeCom's callbacks. A field of the wrong type counts as missing, so that the rest is still read.

use serde_json::Value;

use super::media::Locator;
use crate::base::model::{FileKind, Inbound, Quote, RemoteFile, Secret, Time, Unreadable};

/// The user and the chat that a callback comes from.
pub struct Source {
    pub user: String,
    /// The group's id, or else the user's.
    pub address: String,
    pub is_group: bool,
}

/// A button press or a submitted vote on a card, as the callback gives it.
pub struct Click {
    pub task_id: String,
    /// The card is a vote card, and not one with buttons.
    pub is_vote: bool,
    /// A button's key, or the ids of the options that were ticked.
    pub keys: Vec<String>,
}

#[derive(Default)]
struct Content {
    texts: Vec<String>,
    files: Vec<RemoteFile>,
    unreadable: Option<Unreadable>,
}

pub fn id(body: &Value) -> Option<String> {
    text(&body["msgid"]).or_else(|| body["msgid"].as_number().map(ToString::to_string))
}

pub fn source(body: &Value) -> Option<Source> {
    let (user, is_group) = (text(&body["from"]["userid"])?, body["chattype"] == "group");
    Some(Source { address: if is_group { text(&body["chatid"])? } else { user.clone() }, user, is_group })
}

pub fn click(body: &Value) -> Option<Click> {
    let event = Some(&body["event"]).filter(|event| event["eventtype"] == "template_card_event")?;
    // Tencent's own types have the fields straight under `event`.
    let event = event.get("template_card_event").unwrap_or(event);
    let keys = match event["selected_items"]["selected_item"][0]["option_ids"]["option_id"].as_array() {
        Some(ticked) => ticked.iter().filter_map(text).collect(),
        None => vec![text(&event["event_key"])?],
    };
    let is_vote = event["card_type"] == "vote_interaction" || event["selected_items"]["selected_item"][0].is_object();
    Some(Click { task_id: text(&event["task_id"])?, is_vote, keys })
}

/// Parses a message. In a group, `mentioned` is the bot's name, which is empty if it is not known.
///
/// `now` is taken as the time of writing: callbacks come at once or not at all, and carry only whole seconds.
pub fn message(body: &Value, mentioned: Option<&str>, now: Time) -> Inbound {
    let Content { texts, mut files, unreadable } = Content::of(body);
    let quote = body.get("quote").filter(|quote| quote.is_object()).map(|quote| {
        let quoted = Content::of(quote);
        let mut quoted_files = quoted.files.into_iter();
        let file = quoted_files.next();
        files.extend(quoted_files);
        Quote { external_id: None, text: Some(quoted.texts.join("\n")).filter(|text| !text.is_empty()), file }
    });
    let text = texts.join("\n");
    let text = mentioned.map(|name| without_mention(&text, name)).unwrap_or(text);
    Inbound {
        external_id: id(body),
        written_at: now,
        text,
        attachments: files,
        quote,
        unreadable,
        ..Inbound::default()
    }
}

impl Content {
    fn of(item: &Value) -> Content {
        let mut content = Content::default();
        match item["mixed"]["msg_item"].as_array() {
            Some(parts) => parts.iter().for_each(|part| content.add(part)),
            None => content.add(item),
        }
        content
    }

    fn add(&mut self, part: &Value) {
        let kind = part["msgtype"].as_str().unwrap_or_default();
        let payload = &part[kind];
        let file = |kind| {
            let locator = Locator { url: text(&payload["url"])?, key: text(&payload["aeskey"]) };
            let locator = Secret::new(serde_json::to_string(&locator).ok()?);
            Some(RemoteFile { kind, name: None, size: None, locator })
        };
        match (kind, text(&payload["content"])) {
            ("text", words) => self.texts.extend(words),
            ("voice" | "markdown", Some(words)) => self.texts.push(words),
            ("voice", None) => self.unreadable = Some(Unreadable::VoiceWithoutTranscript),
            ("image", _) if let Some(file) = file(FileKind::Image) => self.files.push(file),
            ("video", _) if let Some(file) = file(FileKind::Video) => self.files.push(file),
            ("file", _) if let Some(file) = file(FileKind::File) => self.files.push(file),
            _ => self.unreadable = Some(Unreadable::UnknownKind),
        }
    }
}

/// Removes the mention of the bot. If its name is unknown or not found, the mention is taken to be the one that opens
/// the text, else the one that ends it, else the first.
fn without_mention(text: &str, name: &str) -> String {
    /// What the apps put after a name that was picked from the list, which may itself hold plain spaces.
    const AFTER_NAME: char = '\u{2005}';
    let text = text.trim();
    let is_mention = |at: &usize| !text[..*at].ends_with(|letter: char| letter.is_ascii_alphanumeric());
    let span = |at: usize| {
        let name = text[at + 1..].split(['\n', '@']).next().unwrap_or_default();
        (at, at + 1 + name.find(AFTER_NAME).or_else(|| name.find(char::is_whitespace)).unwrap_or(name.len()))
    };
    let mentions: Vec<_> = text.match_indices('@').map(|(at, _)| at).filter(is_mention).map(span).collect();
    let named = text.find(&format!("@{name}")).filter(|_| !name.is_empty()).map(|at| (at, at + 1 + name.len()));
    let outermost = mentions.iter().find(|(start, end)| *start == 0 || *end == text.len());
    match named.as_ref().or(outermost).or(mentions.first()) {
        Some(&(start, end)) => format!("{}{}", &text[..start], text[end..].trim_start()).trim().to_owned(),
        None => text.to_owned(),
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_bots_mention_is_removed() {
        for (typed, meant) in [
            ("@小助手 为什么", "为什么"),
            ("@Build Bot\u{2005}/status", "/status"),
            ("@小助手 问问 @lin 的 a@b.cn", "问问 @lin 的 a@b.cn"),
            ("升级 @types/node @小助手 ", "升级 @types/node"),
            ("请@小助手\u{2005}看看", "请看看"),
            ("@小助手\n第一行\n第二行", "第一行\n第二行"),
            ("@小助手", ""),
            ("写给 a@b.cn", "写给 a@b.cn"),
        ] {
            assert_eq!(without_mention(typed, ""), meant, "{typed}");
        }
        assert_eq!(without_mention("@lin @Build Bot 看看", "Build Bot"), "@lin 看看");
    }

    #[test]
    fn odd_bodies_are_reported_and_cost_no_words() {
        let read = |body| message(&body, None, Time(0));
        for odd in [json!({"msgtype": "location"}), json!({"msgtype": "file", "file": 3}), json!([]), json!(null)] {
            assert_eq!(read(odd).unreadable, Some(Unreadable::UnknownKind));
        }
        let parts = json!([{"msgtype": "text", "text": {"content": "看"}}, {"msgtype": "sticker"}]);
        let mixed = read(json!({"msgid": 7, "mixed": {"msg_item": parts}, "quote": null}));
        assert_eq!((mixed.external_id.as_deref(), mixed.text.as_str(), mixed.quote), (Some("7"), "看", None));
    }
}
