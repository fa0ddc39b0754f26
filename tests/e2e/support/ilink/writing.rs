//! What a person sends from their phone. Each call that sends gives the message's id, for quoting.

use serde_json::{Value, json};

use super::{
    Phone,
    cdn::{self, Blob, Key, encrypt, md5_hex},
};

const SILK: &[u8] = b"\x02#!SILK_V3\x00\x00";

/// The shapes in which phones quote a message.
#[derive(Clone, Copy)]
pub enum Quote<'a> {
    Inline(&'a str),
    Id(u64),
    TypeZero(u64),
    TypeEight(u64),
    Untyped(u64),
    /// The first place where `span` occurs in the message `id`, whose text is `of`.
    Span {
        id: u64,
        of: &'a str,
        span: &'a str,
    },
}

/// How a second copy of a message differs from the first.
#[derive(Clone, Copy)]
pub enum Repeat {
    Same,
    /// With a new context token too.
    NewId,
    WithoutId,
}

pub fn text_item(text: &str) -> Value {
    json!({"type": 1, "text_item": {"text": text}})
}

impl Phone {
    pub fn say(&self, text: &str) -> u64 {
        self.send(text_item(text))
    }

    pub fn quote(&self, quote: Quote, text: &str) -> u64 {
        self.send(quote.attach_to(text_item(text)))
    }

    pub fn voice(&self, transcript: Option<&str>) -> u64 {
        self.send(self.voice_item(transcript))
    }

    pub fn voice_quoting(&self, quote: Quote, transcript: &str) -> u64 {
        self.send(quote.attach_to(self.voice_item(Some(transcript))))
    }

    pub fn photo(&self, bytes: &[u8]) -> u64 {
        let key = new_key();
        let mut media = self.publish(Blob::Bytes(encrypt(key, bytes).into()), key);
        media.as_object_mut().unwrap().remove("aes_key");
        self.send(json!({"type": 2, "image_item": {"aeskey": hex::encode(key), "media": media}}))
    }

    pub fn video(&self, bytes: &[u8]) -> u64 {
        let size = bytes.len() / 16 * 16 + 16;
        self.send(json!({"type": 5, "video_item": {"media": self.media(bytes), "video_size": size}}))
    }

    pub fn file(&self, name: &str, bytes: &[u8]) -> u64 {
        self.send(file_item(name, bytes, self.media(bytes)))
    }

    /// As when a file is sent a second time: the old ciphertext comes with a new key.
    pub fn file_with_stale_ciphertext(&self, name: &str, bytes: &[u8]) -> u64 {
        // Fixed keys, so that no run is the one in 256 where a wrong key happens to leave valid padding.
        let media = self.publish(Blob::Bytes(encrypt([1; 16], bytes).into()), [2; 16]);
        self.send(file_item(name, bytes, media))
    }

    /// A file whose download runs to `mebibytes`, whatever length its message declares.
    pub fn huge_file(&self, name: &str, mebibytes: usize, declared_len: Option<u64>) -> u64 {
        let media = self.publish(Blob::Mebibytes(mebibytes), new_key());
        let mut item = json!({"type": 4, "file_item": {"media": media, "file_name": name}});
        if let Some(len) = declared_len {
            item["file_item"]["len"] = len.to_string().into();
        }
        self.send(item)
    }

    /// Sends a message of one item, given as it is on the wire.
    pub fn send(&self, item: Value) -> u64 {
        let message = self.compose(item);
        let id = message["message_id"].as_u64().unwrap();
        self.send_batch([message]);
        id
    }

    /// A whole message as it is on the wire, to be altered and given to [`Phone::send_batch`].
    pub fn compose(&self, item: Value) -> Value {
        let bot_id = self.credentials().bot_id;
        let id = self.shared.change(|world| world.new_id());
        json!({
            "seq": id % 1_000_000,
            "message_id": id,
            "from_user_id": self.user_id,
            "to_user_id": bot_id,
            "client_id": format!("phone-{id}"),
            "create_time_ms": jiff::Timestamp::now().as_millisecond(),
            "message_type": 1,
            "message_state": 2,
            "context_token": format!("context-token-{id}"),
            "item_list": [item],
        })
    }

    /// Hands these to the bot in one poll response. Those that are from this person renew the allowance.
    pub fn send_batch(&self, messages: impl IntoIterator<Item = Value>) {
        let messages: Vec<Value> = messages.into_iter().collect();
        self.credentials();
        self.shared.change(|world| {
            let now = world.now();
            world.user(&self.user_id).read_within = None;
            for message in messages {
                let items = &message["item_list"];
                let plain = items[0]["text_item"]["text"].as_str().filter(|_| items[0]["ref_msg"].is_null());
                world.journal.note(format!("{} > {}", self.user_id, plain.map_or(items.to_string(), str::to_owned)));
                let binding = world.binding_of(&self.user_id).unwrap();
                if message["from_user_id"] == self.user_id {
                    binding.last_heard = Some(now);
                    binding.sends_since_heard = 0;
                    binding.context_tokens.extend(message["context_token"].as_str().map(str::to_owned));
                }
                binding.inbound.push(message);
            }
        });
    }

    /// The server hands out the last message again. The person wrote nothing, so the allowance is not renewed.
    pub fn repeat_last(&self, repeat: Repeat) {
        self.shared.change(|world| {
            world.journal.note(format!("{} > (the last message again)", self.user_id));
            let id = world.new_id();
            let binding = world.binding_of(&self.user_id).expect("this person has scanned");
            let mut message = binding.inbound.last().expect("this person has written").clone();
            match repeat {
                Repeat::Same => {}
                Repeat::NewId => {
                    let token = format!("context-token-{id}");
                    binding.context_tokens.insert(token.clone());
                    message["message_id"] = id.into();
                    message["context_token"] = token.into();
                }
                Repeat::WithoutId => drop(message.as_object_mut().unwrap().remove("message_id")),
            }
            binding.inbound.push(message);
        });
    }

    fn voice_item(&self, transcript: Option<&str>) -> Value {
        // Real phones label their SILK as Speex.
        let mut voice = json!({"media": self.media(SILK), "encode_type": 4, "sample_rate": 16_000, "playtime": 1800});
        if let Some(text) = transcript {
            voice["text"] = text.into();
        }
        json!({"type": 3, "voice_item": voice})
    }

    fn media(&self, bytes: &[u8]) -> Value {
        let key = new_key();
        self.publish(Blob::Bytes(encrypt(key, bytes).into()), key)
    }

    fn publish(&self, blob: Blob, key: Key) -> Value {
        self.shared.change(|world| cdn::publish(world, blob, key))
    }
}

impl Quote<'_> {
    fn attach_to(self, mut item: Value) -> Value {
        item["ref_msg"] = match self {
            Quote::Inline(text) => json!({"message_item": text_item(text)}),
            Quote::Id(id) => json!({"svr_id": id}),
            Quote::TypeZero(id) => json!({"message_item": {"type": 0, "msg_id": id.to_string()}}),
            Quote::TypeEight(id) => json!({"message_item": {"type": 8, "msg_id": id.to_string()}}),
            Quote::Untyped(id) => json!({"message_item": {"msg_id": id}}),
            Quote::Span { id, of, span } => {
                let at = of.find(span).expect("the span is part of the text");
                let (start, end) = (span.chars().next().unwrap(), span.chars().next_back().unwrap());
                json!({"svr_id": id, "partial_text": {
                    "start": start,
                    "end": end,
                    "startindex": of[..at].matches(start).count(),
                    "endindex": of[..at + span.len()].matches(end).count() - 1,
                    "quotemd5": md5_hex(span.as_bytes()),
                }})
            }
        };
        item
    }
}

fn file_item(name: &str, bytes: &[u8], media: Value) -> Value {
    let len = bytes.len().to_string();
    json!({"type": 4, "file_item": {"media": media, "file_name": name, "md5": md5_hex(bytes), "len": len}})
}

fn new_key() -> Key {
    fastrand::u128(..).to_be_bytes()
}
