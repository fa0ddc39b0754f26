//! What comes in from WeChat: who is heard, what counts as a duplicate, voice and quotes.

use serde_json::json;

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault, Quote, Repeat, text_item},
};

/// Messages are answered in order, so once this one is, all before it have had their say.
fn pongs_so_far(bot: &Bot) -> usize {
    bot.phone.say("/id");
    bot.phone.expect("聊天名");
    bot.phone.texts().concat().matches("pong").count()
}

#[test]
fn only_the_person_who_scanned_is_heard() {
    let bot = Bot::start_without_agent();
    let altered = |field: &str, value| {
        let mut message = bot.phone.compose(text_item("/ping"));
        message[field] = value;
        message
    };
    bot.phone.send_batch([
        altered("from_user_id", json!("stranger@im.wechat")),
        altered("from_user_id", json!(null)),
        altered("group_id", json!("group-1")),
        altered("message_type", json!(2)),
    ]);
    assert_eq!(pongs_so_far(&bot), 0);
    assert_eq!(bot.phone.bubbles().len(), 1);
}

#[test]
fn duplicates_are_dropped_by_id_and_never_by_text() {
    let mut bot = Bot::start_without_agent();
    bot.phone.say("/ping");
    bot.phone.repeat_last(Repeat::Same);
    assert_eq!(pongs_so_far(&bot), 1);

    bot.phone.say("/ping");
    bot.phone.say("/ping");
    bot.phone.repeat_last(Repeat::NewId);
    assert_eq!(pongs_so_far(&bot), 4);

    let mut nameless = bot.phone.compose(text_item("/ping"));
    nameless.as_object_mut().unwrap().remove("message_id");
    bot.phone.send_batch([nameless]);
    bot.phone.repeat_last(Repeat::WithoutId);
    bot.phone.wait_until_fetched();
    bot.phone.expect("pong");
    bot.expect_status("/chats/0/held", 0);
    bot.restart();
    bot.phone.repeat_last(Repeat::Same);
    assert_eq!(pongs_so_far(&bot), 5);
}

#[test]
fn what_cannot_be_read_is_said_so_and_harms_nothing_beside_it() {
    let bot = Bot::start_without_agent();
    let phone = &bot.phone;
    phone.send_batch([
        json!(17),
        phone.compose(json!({"type": 99, "card_item": {"title": "名片"}})),
        phone.compose(json!({"type": "one", "text_item": [], "ref_msg": 3})),
        phone.compose(text_item("/ping")),
    ]);
    phone.expect("这种消息我还读不了");
    phone.expect("这种消息我还读不了");
    phone.expect("pong");
    phone.voice(None);
    phone.expect("没有带微信的转写文字");
}

#[test]
fn a_failed_poll_is_made_again_and_shows_in_status_meanwhile() {
    let bot = Bot::start_without_agent();
    bot.phone.wait_until_fetched();
    bot.ilink.fail(Endpoint::GetUpdates, [Fault::Ret(-1)]);
    bot.phone.ask("/ping");
    bot.expect_status("/channels/0/state", "retrying");
    assert!(bot.phone.ask("/ping").starts_with("pong"));
    bot.expect_status("/channels/0/state", "connected");
}

#[test]
fn after_a_long_absence_it_says_when_it_was_away() {
    let mut bot = Bot::start_without_agent();
    bot.phone.ask("/ping");
    bot.restart();
    bot.phone.ask("/ping");
    bot.terminate();
    assert!(!bot.phone.texts().concat().contains("不在线"));

    // 2026-01-02 03:04 in Shanghai.
    let database = rusqlite::Connection::open(bot.home.join("wecrew.db")).unwrap();
    database.execute("UPDATE bindings SET last_poll_at = 1767294240000", []).unwrap();
    bot.phone.say("/id");
    bot.resume();
    bot.phone.wait_until("the notice and the answer", |bubbles| {
        ["我在 01-02 03:04 到", "聊天名"].iter().all(|words| bubbles.iter().any(|bubble| bubble.text.contains(words)))
    });
}

#[test]
fn text_voice_and_every_form_of_quote_reach_the_agent() {
    let bot = Bot::start();
    let (phone, llm) = (&bot.phone, &bot.llm);
    let prompt_for = |words: &str| {
        phone.expect("mock/mock-1");
        llm.expect(words).last_user_text
    };
    let first = phone.say("三个测试失败，两个通过");
    let answer = phone.expect("echo: 三个测试失败，两个通过");
    assert_eq!(prompt_for("三个测试"), "三个测试失败，两个通过");
    phone.voice(Some("跑一下测试"));
    assert_eq!(prompt_for("跑一下"), "跑一下测试");
    phone.say("/etc/hosts 里有什么");
    assert!(prompt_for("hosts").ends_with("/etc/hosts 里有什么"));

    let whole = "三个测试失败，两个通过";
    let quotes = [
        (Quote::Inline("别处的话"), "别处的话"),
        (Quote::Id(first), whole),
        (Quote::TypeZero(first), whole),
        (Quote::TypeEight(first), whole),
        (Quote::Untyped(first), whole),
        (Quote::Span { id: first, of: whole, span: "两个通过" }, "两个通过"),
    ];
    for (number, (quote, quoted)) in quotes.into_iter().enumerate() {
        let question = format!("为什么{number}");
        phone.quote(quote, &question);
        assert_eq!(prompt_for(&question), format!("[用户引用了这条消息]\n> {quoted}\n\n{question}"));
    }
    phone.voice_quoting(Quote::Id(answer.id), "你这句是什么意思");
    assert!(prompt_for("什么意思").starts_with("[用户引用了这条消息]\n> echo: 三个测试失败，两个通过\n"));
    phone.quote(Quote::Id(5), "那这条呢");
    assert!(prompt_for("那这条呢").contains("内容已无法取得"));
}

#[test]
fn what_was_fetched_is_answered_after_a_crash_though_the_server_replays_nothing() {
    let mut bot = Bot::start_without_agent();
    bot.ilink.behave(|server| server.replays = false);
    bot.ilink.fail(Endpoint::SendMessage, [Fault::Held(Default::default())]);
    bot.phone
        .send_batch(["/session new 甲", "/session new 乙", "/sessions"].map(|text| bot.phone.compose(text_item(text))));
    bot.phone.wait_until_fetched();
    bot.ilink.wait_for_calls(Endpoint::SendMessage, 1);
    bot.kill();
    bot.resume();
    for words in ["已新建并切换到会话 甲", "已新建并切换到会话 乙", "共 3 个会话"] {
        assert!(bot.phone.receive().text.starts_with(words));
    }
}
