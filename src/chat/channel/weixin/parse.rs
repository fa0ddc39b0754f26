//! Parses a stored batch of iLink updates into messages, taking whatever can be read.

use super::crypto;
use super::download::Locator;
use super::json::Object;
use crate::base::model::{FileKind, Inbound, Login, Quote, RemoteFile, Secret, Time, Unreadable};

const FROM_USER: i64 = 1;

/// Parses one binding's batches. It keeps only the direct messages of the person who scanned the code.
pub struct Reader<'a> {
    pub login: &'a Login,
    pub now: Time,
    /// The messages waited on the server, so only its clock knows when they were written.
    pub is_backlog: bool,
    /// Looks up the stored text of an earlier message by its id, for quotes.
    pub earlier_text: &'a dyn Fn(&str) -> Option<String>,
}

impl Reader<'_> {
    pub fn messages(&self, batch: &[u8]) -> Vec<Inbound> {
        let batch = String::from_utf8_lossy(batch);
        let messages = Object::parse(&batch).unwrap_or_default().objects("msgs");
        messages.iter().filter(|message| self.is_from_scanner(message)).map(|message| self.message(message)).collect()
    }

    fn is_from_scanner(&self, message: &Object) -> bool {
        message.text("from_user_id").as_ref() == Some(&self.login.user_id)
            && message.number("message_type").unwrap_or(FROM_USER) == FROM_USER
            && message.id("group_id").is_none()
    }

    fn message(&self, message: &Object) -> Inbound {
        let items = message.objects("item_list");
        let created = message.number("create_time_ms").map(Time).filter(|time| time.0 > 0);
        let text = items.iter().filter_map(words).collect::<Vec<_>>().join("\n");
        let attachments: Vec<_> = items.iter().filter_map(file).collect();
        let is_voice = |item: &Object| item.number("type") == Some(3) || item.object("voice_item").is_some();
        let unreadable = if items.iter().any(|item| is_voice(item) && words(item).is_none() && file(item).is_none()) {
            Some(Unreadable::VoiceWithoutTranscript)
        } else {
            (text.is_empty() && attachments.is_empty()).then_some(Unreadable::UnknownKind)
        };
        Inbound {
            screen: None,
            external_id: message
                .id("message_id")
                .or_else(|| items.first()?.id("msg_id"))
                .or_else(|| self.made_up_id(message)),
            written_at: created.filter(|_| self.is_backlog).map_or(self.now, |created| created.min(self.now)),
            speaker: None,
            reply_token: message.text("context_token").map(Secret::new),
            quote: items.iter().find_map(|item| self.quote(&item.object("ref_msg")?)),
            text,
            attachments,
            unreadable,
        }
    }

    /// Builds an id for a message that has none. It joins several fields, as neither `client_id` nor `seq` is known to
    /// be unique alone, and a false match would drop a real message.
    fn made_up_id(&self, message: &Object) -> Option<String> {
        let [client, seq, created] =
            ["client_id", "seq", "create_time_ms"].map(|key| message.id(key).unwrap_or_default());
        (!client.is_empty() || !seq.is_empty()).then(|| format!("{}/{client}/{seq}/{created}", self.login.bot_id))
    }

    fn quote(&self, reference: &Object) -> Option<Quote> {
        let item = reference.object("message_item").unwrap_or_default();
        let external_id = reference.id("svr_id").or_else(|| item.id("msg_id"));
        let whole = words(&item).or_else(|| (self.earlier_text)(external_id.as_ref()?).filter(|text| !text.is_empty()));
        let span = reference.object("partial_text").and_then(|partial| selection(whole.as_ref()?, &partial));
        let quote = Quote { text: span.or(whole).or_else(|| reference.text("title")), file: file(&item), external_id };
        (quote != Quote::default()).then_some(quote)
    }
}

/// Returns an item's text or voice transcript. It goes by the content, as quotes leave the type out or get it wrong.
fn words(item: &Object) -> Option<String> {
    ["text_item", "voice_item"]
        .iter()
        .find_map(|key| item.object(key)?.text("text").filter(|text| !text.trim().is_empty()))
}

fn file(item: &Object) -> Option<RemoteFile> {
    let kinds = [("image_item", FileKind::Image), ("file_item", FileKind::File), ("video_item", FileKind::Video)];
    kinds.into_iter().find_map(|(key, kind)| {
        let body = item.object(key)?;
        let media = body.object("media")?;
        let keys = [body.text("aeskey"), media.text("aes_key")].into_iter().flatten();
        let locator = Locator {
            url: media.text("full_url"),
            param: media.text("encrypt_query_param"),
            key: keys.min_by_key(|key| crypto::parse_key(key).is_none()),
            md5: body.text("md5").filter(|md5| hex::decode(md5).is_ok_and(|bytes| bytes.len() == 16)),
        };
        locator.url.as_ref().or(locator.param.as_ref())?;
        Some(RemoteFile {
            kind,
            name: body.text("file_name"),
            size: body.number("len").or_else(|| body.number("video_size")),
            locator: Secret::new(serde_json::to_string(&locator).ok()?),
        })
    })
}

/// Returns the selected part of a quoted text, from one occurrence of `start` to one of `end`. Phones count the latter
/// in different ways; the hash decides.
fn selection(whole: &str, partial: &Object) -> Option<String> {
    let (start, end) = (partial.text("start")?, partial.text("end")?);
    let nth = |from: usize, boundary: &str, key: &str| {
        whole[from..].match_indices(boundary).nth(partial.number(key).unwrap_or(0)).map(|(at, _)| from + at)
    };
    let first = nth(0, &start, "startindex")?;
    let hash = partial.text("quotemd5");
    [0, first + start.len(), first]
        .into_iter()
        .filter_map(|from| nth(from, &end, "endindex").filter(|&last| last >= first))
        .map(|last| &whole[first..last + end.len()])
        .find(|span| hash.as_ref().is_none_or(|hash| hash.eq_ignore_ascii_case(&crypto::md5_hex(span.as_bytes()))))
        .map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Time = Time(5000);
    const HELLO: &str = r#""item_list":[{"type":1,"text_item":{"text":"你好"}}]"#;

    fn read_batch(messages: &str, is_backlog: bool) -> Vec<Inbound> {
        let login = Login { user_id: "u".into(), bot_id: "b".into(), token: Secret::new("t"), base_url: None };
        let earlier_text = &|id: &str| (id == "9").then(|| "甲。乙。丙。乙。丁。".to_owned());
        Reader { login: &login, now: NOW, is_backlog, earlier_text }
            .messages(format!(r#"{{"msgs":[{messages}]}}"#).as_bytes())
    }

    fn read(fields: &str) -> Inbound {
        read_batch(&format!(r#"{{"from_user_id":"u","message_type":1,{fields}}}"#), false).remove(0)
    }

    fn read_items(items: &str) -> Inbound {
        read(&format!(r#""item_list":[{items}]"#))
    }

    #[test]
    fn hears_only_the_scanner() {
        let senders =
            [r#""from_user_id":"x""#, r#""from_user_id":"u","message_type":2"#, r#""from_user_id":"u","group_id":"g""#];
        let others: String = senders.iter().map(|sender| format!("{{{sender},{HELLO}}},")).collect();
        let batch = format!(r#"{others}7,null,{{"from_user_id":"u","group_id":"","context_token":"c",{HELLO}}}"#);
        let expected =
            Inbound {
                written_at: NOW, reply_token: Some(Secret::new("c")), text: "你好".into(), ..Inbound::default()
            };
        assert_eq!(read_batch(&batch, false), [expected]);
    }

    #[test]
    fn finds_an_id_wherever_there_is_one() {
        for (fields, id) in [
            (r#""message_id":7400000000000000001"#, Some("7400000000000000001")),
            (r#""message_id":"7400000000000000001""#, Some("7400000000000000001")),
            (r#""message_id":0,"item_list":[{"msg_id":"v1:5"}]"#, Some("v1:5")),
            (r#""client_id":"c","seq":7,"create_time_ms":3"#, Some("b/c/7/3")),
            (r#""message_id":null,"create_time_ms":3"#, None),
        ] {
            assert_eq!(read(fields).external_id.as_deref(), id);
        }
    }

    #[test]
    fn trusts_the_servers_clock_only_for_a_backlog() {
        let written = |ms, backlog| {
            read_batch(&format!(r#"{{"from_user_id":"u","create_time_ms":{ms}}}"#), backlog)[0].written_at
        };
        assert_eq!(
            [written(10, true), written(10, false), written(9000, true), written(0, true)],
            [Time(10), NOW, NOW, NOW]
        );
    }

    #[test]
    fn an_odd_part_costs_no_other() {
        let message = read_items(
            r#"[],{"type":99},{"type":"x","text_item":{"text":"a\ud83d"},"ref_msg":3},{"voice_item":{"text":"b"}}"#,
        );
        assert_eq!((message.text.replace('\u{fffd}', ""), message.unreadable), ("a\nb".into(), None));
        assert_eq!(read_items(r#"{"type":99}"#).unreadable, Some(Unreadable::UnknownKind));
        assert_eq!(read_items(r#"{"type":3,"voice_item":{}}"#).unreadable, Some(Unreadable::VoiceWithoutTranscript));
    }

    #[test]
    fn takes_every_attachment() {
        let files = read_items(
            r#"{"type":2,"image_item":{"aeskey":"00112233445566778899aabbccddeeff","media":{"full_url":"u","aes_key":"k"}}},
               {"type":4,"file_item":{"media":{"encrypt_query_param":"p"},"file_name":"问候.txt","len":"14","md5":""}}"#,
        )
        .attachments;
        let seen: Vec<_> =
            files.iter().map(|file| (file.kind, file.name.as_deref(), file.size, file.locator.expose())).collect();
        let image = r#"{"url":"u","param":null,"key":"00112233445566778899aabbccddeeff","md5":null}"#;
        let document = r#"{"url":null,"param":"p","key":null,"md5":null}"#;
        assert_eq!(
            seen,
            [(FileKind::Image, None, None, image), (FileKind::File, Some("问候.txt"), Some(14), document)]
        );
    }

    #[test]
    fn reads_every_form_of_quote() {
        let partial = |end: u32, span: &str| {
            let hash = crypto::md5_hex(span.as_bytes());
            format!(
                r#"{{"svr_id":9,"partial_text":{{"start":"乙","startindex":1,"end":"。","endindex":{end},"quotemd5":"{hash}"}}}}"#
            )
        };
        for (reference, id, text) in [
            (r#"{"message_item":{"type":1,"text_item":{"text":"原话"}},"title":"摘要"}"#, None, Some("原话")),
            (r#"{"svr_id":7400000000000000002}"#, Some("7400000000000000002"), None),
            (r#"{"message_item":{"type":0,"msg_id":"8"},"title":"摘要"}"#, Some("8"), Some("摘要")),
            (&partial(4, "乙。丁。"), Some("9"), Some("乙。丁。")),
            (&partial(1, "乙。丁。"), Some("9"), Some("乙。丁。")),
            (&partial(1, "别的"), Some("9"), Some("甲。乙。丙。乙。丁。")),
        ] {
            let quote = read_items(&format!(r#"{{"text_item":{{"text":"?"}},"ref_msg":{reference}}}"#)).quote.unwrap();
            assert_eq!((quote.external_id.as_deref(), quote.text.as_deref()), (id, text), "{reference}");
        }
    }
}
