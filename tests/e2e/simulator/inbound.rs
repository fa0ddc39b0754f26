use std::{thread, time::Duration};

use serde_json::json;

use super::client::{Client, bound};
use crate::support::ilink::{Endpoint, Quote, Repeat, cdn::md5_hex, text_item};

#[test]
fn a_poll_is_held_until_someone_writes() {
    let (ilink, phone, mut client) = bound();
    ilink.behave(|server| server.poll_hold = Duration::from_secs(30));
    let polling = thread::spawn(move || client.poll_items());
    ilink.wait_for_calls(Endpoint::GetUpdates, 1);
    phone.say("在吗");
    assert_eq!(polling.join().unwrap(), [text_item("在吗")]);
}

#[test]
fn an_old_cursor_replays_unless_the_server_never_does() {
    for (replays, again) in [(true, 2), (false, 0)] {
        let (ilink, phone, mut client) = bound();
        ilink.behave(|server| server.replays = replays);
        client.poll();
        phone.send_batch(["一", "二"].map(|text| phone.compose(text_item(text))));
        assert_eq!(client.peek()["msgs"].as_array().unwrap().len(), 2);
        assert_eq!(client.poll().len(), again);
        assert_eq!(client.poll().len(), 0);
        phone.wait_until_fetched();
    }
}

#[test]
fn bindings_are_kept_apart() {
    let (ilink, phone, mut client) = bound();
    let guest = ilink.bind("guest");
    let mut guests_client = Client::of(&guest);
    phone.say("mine");
    guest.say("theirs");
    assert_eq!(client.poll_items(), [text_item("mine")]);
    assert_eq!(guests_client.poll_items(), [text_item("theirs")]);
    guests_client.say("for the guest");
    assert_eq!((phone.texts().len(), guest.texts().len()), (0, 1));
}

#[test]
fn a_message_repeats_with_the_same_id_another_or_none() {
    let (_ilink, phone, mut client) = bound();
    let id = phone.say("好");
    for repeat in [Repeat::Same, Repeat::NewId, Repeat::WithoutId] {
        phone.repeat_last(repeat);
    }
    let [first, same, new, none] = client.poll().try_into().unwrap();
    assert_eq!((&first["message_id"], &first), (&json!(id), &same));
    assert_ne!(new["message_id"], id);
    assert_ne!(new["context_token"], first["context_token"]);
    assert_eq!((none.get("message_id"), &none["item_list"]), (None, &first["item_list"]));
    assert_ne!(id as f64 as u64, id, "ids must not survive being read as floats");
}

#[test]
fn quotes_come_in_every_reported_shape() {
    let (_ilink, phone, mut client) = bound();
    let span = Quote::Span { id: 7, of: "甲乙，甲丙乙。", span: "甲丙乙" };
    for quote in [Quote::Inline("原话"), Quote::Id(7), Quote::TypeZero(7), Quote::TypeEight(7), Quote::Untyped(7), span]
    {
        phone.quote(quote, "为什么");
    }
    phone.voice_quoting(Quote::Id(8), "继续");
    let md5 = md5_hex("甲丙乙".as_bytes());
    let partial = json!({"start": "甲", "end": "乙", "startindex": 1, "endindex": 1, "quotemd5": md5});
    assert_eq!(
        client.poll_items().iter().map(|item| item["ref_msg"].clone()).collect::<Vec<_>>(),
        [
            json!({"message_item": text_item("原话")}),
            json!({"svr_id": 7}),
            json!({"message_item": {"type": 0, "msg_id": "7"}}),
            json!({"message_item": {"type": 8, "msg_id": "7"}}),
            json!({"message_item": {"msg_id": 7}}),
            json!({"svr_id": 7, "partial_text": partial}),
            json!({"svr_id": 8}),
        ]
    );
}
