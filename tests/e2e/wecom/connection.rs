//! The connection, and sends that meet its faults.

use crate::support::{
    llm::Part,
    sandbox::Agent,
    wait::Gate,
    wecom::{Fault, Office},
};

const PUSH: &str = "aibot_send_msg";
const REPLY: &str = "aibot_respond_msg";

#[test]
fn it_comes_back_from_anything_but_being_kicked() {
    let Office { owner, bot, wecom } = &Office::start(Agent::None, "[wecom]\nheartbeat_secs = 1\ntimeout_secs = 2");
    owner.ask("/ping");

    wecom.hang_handshakes(1);
    wecom.cut();
    bot.expect_status("/channels/0/attempts", 1);
    let status = bot.output_of(&["status"]);
    assert!(status.contains("正在重试 · 已失败 1 次 · 上次出错：the handshake timed out"), "{status}");
    bot.output_of(&["send", "wecom", "sent while away"]);
    owner.expect("sent while away");

    let before = wecom.subscriptions();
    wecom.fail("ping", [Fault::NoAck, Fault::NoAck]);
    wecom.wait_for_subscriptions(before + 1);

    wecom.forget_subscription();
    bot.output_of(&["send", "wecom", "sent unsubscribed"]);
    owner.expect("sent unsubscribed");

    wecom.kick();
    bot.expect_status("/channels/0/state", "kicked");
    bot.output_of(&["send", "wecom", "sent when kicked"]);
    assert!(bot.output_of(&["status"]).contains("wecrew reconnect"));
    assert_eq!(bot.status_json()["chats"][0]["held"], 1);
    bot.output_of(&["reconnect"]);
    owner.expect("sent when kicked");
    assert_eq!(owner.times_shown("sent "), 3);
    assert!(owner.ask("/ping").starts_with("pong"));
}

#[test]
fn a_send_arrives_once_whatever_becomes_of_its_ack() {
    let Office { owner, bot, wecom } = &Office::start(Agent::None, "wecom.timeout_secs = 2");
    owner.ask("/ping");
    for (fault, text) in [(Fault::NoAck, "unacked"), (Fault::Cut, "cut off"), (Fault::Refuse(846_607), "throttled")] {
        wecom.fail(PUSH, [fault]);
        bot.output_of(&["send", "wecom", text]);
        owner.expect(text);
    }
    assert_eq!(["unacked", "cut off", "throttled"].map(|text| owner.times_shown(text)), [1; 3]);
    assert!(owner.ask("/pending").contains("unacked"));

    wecom.fail(REPLY, [Fault::Refuse(846_604)]);
    owner.say("/id");
    assert_eq!(owner.expect("lin").kind, "markdown", "a reply that is refused goes as a push");
}

#[test]
fn a_reply_or_an_answer_whose_frame_or_ack_is_dropped_shows_once() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "wecom.timeout_secs = 2");
    let gates = bot.llm.take_orders();
    for (fault, name) in [(Fault::Dropped, "first"), (Fault::NoAck, "second")] {
        wecom.fail(REPLY, [fault]);
        assert!(owner.ask("/ping").starts_with("pong"));
        bot.expect_status("/chats/0/held", 0);

        owner.say(&format!("hold {name}"));
        owner.expect_draft(&format!("{name} begun"));
        wecom.fail(REPLY, [fault, fault]);
        gates.open(name);
        owner.expect(&format!("{name} begun and finished"));
        bot.expect_status("/chats/0/held", 0);
        wecom.forget_frames();
    }
    assert_eq!(["pong", "first begun", "second begun"].map(|text| owner.times_shown(text)), [2, 1, 1]);
}

#[test]
fn a_dropped_push_is_mentioned_and_a_dropped_question_is_put_again() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "wecom.timeout_secs = 2");
    owner.ask("/ping");
    wecom.fail(PUSH, [Fault::Dropped]);
    bot.output_of(&["send", "wecom", "dropped"]);
    bot.expect_status("/chats/0/unconfirmed", 1);
    assert!(owner.ask("/ping").contains("有 1 条消息可能没送到"));
    owner.say("/pending retry");
    owner.expect("dropped");
    owner.expect("已安排重发");

    // Both the menu and its card are lost. The model waits for the bubble, before which the menu would go as a reply.
    let gate = Gate::default();
    let held = gate.clone();
    bot.llm.script(move |request| match request.tool_results.first() {
        None => vec![Part::text("about to"), Part::Wait(held.clone()), request.run("rm -rf a")],
        Some(_) => vec![Part::text("removed")],
    });
    std::fs::write(bot.workspace.join("a"), "").unwrap();
    owner.say("remove it");
    owner.expect_draft("about to");
    wecom.fail(PUSH, [Fault::Dropped, Fault::Dropped]);
    gate.open();
    owner.expect("【1】允许一次");
    owner.click(&owner.expect_kind("template_card").card, &[0]);
    owner.expect("removed");
    assert!(!bot.workspace.join("a").exists());
}

#[test]
fn a_group_that_refuses_the_bot_keeps_its_messages_until_someone_writes() {
    let Office { bot, wecom, .. } = &Office::start(Agent::None, "");
    let group = wecom.group("wrAbC", "lin");
    group.ask("/ping");
    group.set_closed(true);
    bot.output_of(&["send", "wrAbC", "overnight"]);
    bot.wait_until("the sender to give up", || bot.query::<bool>("SELECT refused FROM chats WHERE is_group") == [true]);
    group.set_closed(false);
    group.say("/ping");
    group.expect("overnight");
    group.expect("pong");
}

#[test]
fn the_owner_hears_of_a_long_absence() {
    let mut office = Office::start(Agent::None, "");
    office.owner.ask("/ping");
    office.bot.terminate();
    office.bot.database().execute("UPDATE channels SET heard_at = heard_at - 3600000", []).unwrap();
    office.resume();
    office.owner.expect("之间不在线");
}
