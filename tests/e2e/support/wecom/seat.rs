//! One person in one chat: what they do there, and what they see.

use serde_json::{Value, json};

use super::{
    BOT_ID, web,
    world::{Bubble, Callback, Room, Shared, World, wait},
};

#[derive(Clone)]
pub struct Seat {
    shared: Shared,
    pub user: String,
    group: Option<String>,
}

impl Seat {
    pub(super) fn new(shared: Shared, user: &str, group: Option<&str>) -> Seat {
        let seat = Seat { shared, user: user.to_owned(), group: group.map(str::to_owned) };
        let room = Room { is_group: group.is_some(), ..Room::default() };
        seat.shared.lock().rooms.entry(seat.address().to_owned()).or_insert(room);
        seat
    }

    /// In a group the bot is mentioned first.
    pub fn say(&self, text: &str) {
        self.send(self.text(text));
    }

    /// Says something, and gives the first text that is finished from then on.
    #[track_caller]
    pub fn ask(&self, text: &str) -> String {
        let before = self.bubbles().len();
        self.say(text);
        self.read(&format!("a reply to {text:?}"), |at, bubble| at >= before && is_text(bubble)).text
    }

    /// A message's body, or a part of a mixed one.
    pub fn text(&self, text: &str) -> Value {
        let mention = if self.group.is_some() { "@小助手 " } else { "" };
        json!({"msgtype": "text", "text": {"content": format!("{mention}{text}")}})
    }

    /// Likewise, for an `image`, `video` or `file`.
    pub fn media(&self, kind: &str, name: Option<&str>, bytes: &[u8]) -> Value {
        json!({"msgtype": kind, kind: web::publish(&mut self.shared.lock(), name, bytes)})
    }

    /// Control characters go as they are, which JSON does not allow and the server does.
    pub fn send(&self, body: Value) {
        let mut world = self.shared.lock();
        let frame = self.callback(&mut world, "aibot_msg_callback", body, None).replace("\\u0001", "\u{1}");
        let room = self.room(&mut world);
        (room.has_written, room.last_message) = (true, frame.clone());
        world.deliver(frame);
    }

    /// The server hands over the chat's last message again.
    pub fn repeat_last(&self) {
        let mut world = self.shared.lock();
        let frame = self.room(&mut world).last_message.clone();
        world.deliver(frame);
    }

    /// Presses a button, or ticks options and submits. They count from zero.
    pub fn click(&self, card: &Value, picks: &[usize]) {
        let mut event = json!({"card_type": card["card_type"], "task_id": card["task_id"]});
        if let Some(options) = card["checkbox"]["option_list"].as_array() {
            let ids = Vec::from_iter(picks.iter().map(|at| &options[*at]["id"]));
            let item = json!({"question_key": card["checkbox"]["question_key"], "option_ids": {"option_id": ids}});
            event["selected_items"] = json!({"selected_item": [item]});
            event["event_key"] = card["submit_button"]["key"].clone();
        } else {
            event["event_key"] = card["button_list"][picks[0]]["key"].clone();
        }
        let body =
            json!({"msgtype": "event", "event": {"eventtype": "template_card_event", "template_card_event": event}});
        let mut world = self.shared.lock();
        let frame = self.callback(&mut world, "aibot_event_callback", body, card["task_id"].as_str());
        world.deliver(frame);
    }

    /// Takes the bot out of the chat, or puts it back.
    pub fn set_closed(&self, closed: bool) {
        self.room(&mut self.shared.lock()).is_closed = closed;
    }

    /// Reads the first finished text with these words that nobody in the chat has read.
    #[track_caller]
    pub fn expect(&self, words: &str) -> Bubble {
        self.read(&format!("a text with {words:?}"), |_, bubble| is_text(bubble) && bubble.text.contains(words))
    }

    /// Reads the first unread one of this `msgtype`. The prompt for the documents' permission is a `grant`.
    #[track_caller]
    pub fn expect_kind(&self, kind: &str) -> Bubble {
        self.read(&format!("a message of the type {kind}"), |_, bubble| bubble.kind == kind)
    }

    /// Waits until a bubble that is still being written shows these words. Gives its place in the chat.
    #[track_caller]
    pub fn expect_draft(&self, words: &str) -> usize {
        wait(&self.shared, &format!("a draft with {words:?}"), |world| {
            self.room(world).bubbles.iter().rposition(|bubble| bubble.is_open && bubble.text.contains(words))
        })
    }

    /// Waits until this person sees these words in that card's title.
    #[track_caller]
    pub fn expect_title(&self, card: &Value, words: &str) {
        wait(&self.shared, &format!("a card's title to have {words:?}"), |world| {
            let bubble = self.room(world).bubbles.iter().find(|bubble| bubble.card["task_id"] == card["task_id"])?;
            let seen = bubble.cards_for.get(&self.user).unwrap_or(&bubble.card);
            seen["main_title"]["title"].as_str()?.contains(words).then_some(())
        });
    }

    pub fn bubbles(&self) -> Vec<Bubble> {
        self.room(&mut self.shared.lock()).bubbles.clone()
    }

    /// How often these words stand in the chat now.
    pub fn times_shown(&self, words: &str) -> usize {
        self.bubbles().iter().map(|bubble| bubble.text.matches(words).count()).sum()
    }

    #[track_caller]
    fn read(&self, what: &str, wanted: impl Fn(usize, &Bubble) -> bool) -> Bubble {
        wait(&self.shared, what, |world| {
            let mut bubbles = self.room(world).bubbles.iter_mut().enumerate();
            let (_, bubble) = bubbles.find(|(at, bubble)| !bubble.is_read && wanted(*at, bubble))?;
            bubble.is_read = true;
            Some(bubble.clone())
        })
    }

    fn callback(&self, world: &mut World, cmd: &str, mut body: Value, clicked: Option<&str>) -> String {
        (body["msgid"], body["aibotid"]) = (world.new_id("m").into(), BOT_ID.into());
        body["from"] = json!({"userid": self.user});
        body["chattype"] = if self.group.is_some() { "group" } else { "single" }.into();
        if let Some(group) = &self.group {
            body["chatid"] = group.as_str().into();
        }
        let req_id = world.new_id("r");
        let callback = Callback { room: self.address().into(), clicked: clicked.map(str::to_owned), at: world.now() };
        world.callbacks.insert(req_id.clone(), callback);
        json!({"cmd": cmd, "headers": {"req_id": req_id}, "body": body}).to_string()
    }

    fn address(&self) -> &str {
        self.group.as_ref().unwrap_or(&self.user)
    }

    fn room<'a>(&self, world: &'a mut World) -> &'a mut Room {
        world.rooms.get_mut(self.address()).unwrap()
    }
}

fn is_text(bubble: &Bubble) -> bool {
    !bubble.is_open && matches!(bubble.kind.as_str(), "stream" | "markdown")
}
