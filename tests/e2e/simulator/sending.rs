use std::{collections::HashSet, thread, time::Duration};

use serde_json::json;

use super::client::{Client, bound, chatting};
use crate::support::ilink::{Acceptance, AfterWindow, Endpoint, Fault, TextLimit, Throttle, text_item};

fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

#[test]
fn nothing_goes_out_before_the_user_writes() {
    let (_ilink, phone, client) = bound();
    assert_eq!(client.rets(1), [-2]);
    assert_eq!(client.call("getconfig", json!({"ilink_user_id": phone.user_id})), json!({"ret": -4}));
}

#[test]
fn the_cap_refuses_in_varying_words_until_the_user_writes() {
    let (_ilink, phone, client) = chatting();
    assert_eq!(client.rets(10), [0; 10]);
    let refusals: HashSet<_> = (0..4).map(|_| client.say("more")).collect();
    assert!(refusals.len() == 4 && refusals.iter().all(|refusal| refusal["ret"] == -2));
    phone.expect_refused(4);
    phone.say("继续");
    assert_eq!(client.rets(1), [0]);
    assert_eq!((phone.texts().len(), phone.refused()), (11, 4));
}

#[test]
fn a_closed_window_refuses_loses_or_passes_what_has_no_token() {
    for (after, ret, lost, shown) in [
        (AfterWindow::Refuse, -2, 0, 1),
        (AfterWindow::LoseSilently, 0, 2, 1),
        (AfterWindow::PassWithoutToken, -2, 0, 2),
    ] {
        let (ilink, phone, mut client) = chatting();
        ilink.behave(|server| (server.window, server.after_window) = (minutes(2), after));
        client.say("in time");
        ilink.skip_time(minutes(3));
        assert_eq!(client.rets(1), [ret]);
        client.context_token.take();
        client.say("no token");
        assert_eq!((phone.lost(), phone.texts().len()), (lost, shown));
    }
}

#[test]
fn the_context_token_may_go_unchecked() {
    let (ilink, _phone, mut client) = chatting();
    client.context_token = "invented".into();
    assert_eq!(client.rets(1), [-2]);
    ilink.behave(|server| server.checks_context_token = false);
    assert_eq!(client.rets(1), [0]);
}

#[test]
fn a_burst_brings_a_block_that_retries_prolong() {
    let (ilink, _phone, client) = chatting();
    // A minute, not a second, so that a slow machine still makes a burst.
    ilink.behave(|server| server.throttle = Some(Throttle { per: minutes(1), ..Throttle::BURST }));
    assert_eq!(client.rets(3), [0, 0, -2]);
    for (wait, ret) in [(50, -2), (50, -2), (61, 0)] {
        ilink.skip_time(minutes(wait));
        assert_eq!(client.rets(1), [ret]);
    }
}

#[test]
fn the_daily_limit_hits_pushes_and_spares_replies() {
    let (ilink, phone, client) = chatting();
    ilink.behave(|server| server.throttle = Some(Throttle::DAILY_PUSHES));
    ilink.skip_time(minutes(60));
    assert_eq!(client.rets(6), [0, 0, 0, 0, 0, -2]);
    phone.say("在吗");
    assert_eq!(client.rets(6), [0; 6]);
}

#[test]
fn accepted_is_not_delivered() {
    let (ilink, phone, client) = chatting();
    assert_eq!(client.say("shown")["message_id"], phone.receive().id);
    assert_eq!(client.send(json!({"type": 3, "voice_item": {}}))["ret"], 0);

    ilink.behave(|server| server.acceptance = Acceptance::EmptyBody);
    assert!(
        client.http.run(client.request("sendmessage", client.envelope(&[text_item("quiet")]))).unwrap().body.is_empty()
    );
    assert_eq!(phone.receive().text, "quiet");

    ilink.behave(|server| server.acceptance = Acceptance::Late);
    let id = client.say("late")["message_id"].clone();
    assert_eq!(phone.unread(), []);
    phone.catch_up();
    assert_eq!(id, phone.receive().id);

    ilink.behave(|server| server.acceptance = Acceptance::DroppedWithoutId);
    assert_eq!(client.say("dropped"), json!({"ret": 0}));
    let mut rebound = Client::of(&ilink.bind("owner"));
    phone.say("还在吗");
    rebound.poll();
    assert_eq!(rebound.say("dropped too"), json!({"ret": 0}));
    assert_eq!((phone.unread().len(), phone.lost()), (0, 3));
}

#[test]
fn long_text_is_cut_lost_or_refused() {
    for (limit, ret, shown) in [
        (TextLimit::Cut(3), 0, &["一二三", "一二三"][..]),
        (TextLimit::Lose(3), 0, &["一二三"]),
        (TextLimit::Refuse(3), -2, &["一二三"]),
    ] {
        let (ilink, phone, client) = chatting();
        ilink.behave(|server| server.text_limit = limit);
        client.say("一二三");
        assert_eq!(client.say("一二三四")["ret"], ret);
        assert_eq!(phone.texts(), shown);
    }
}

#[test]
fn a_lost_clear_leaves_typing_on() {
    let (ilink, phone, client) = chatting();
    let ticket = client.call("getconfig", json!({"ilink_user_id": phone.user_id}))["typing_ticket"].clone();
    let set = |status| {
        client.call("sendtyping", json!({"ilink_user_id": phone.user_id, "typing_ticket": ticket, "status": status}))
    };
    set(1);
    phone.expect_typing(true);
    ilink.behave(|server| server.loses_clear_typing = true);
    set(2);
    assert!(phone.is_typing_shown());
    ilink.behave(|server| server.loses_clear_typing = false);
    set(2);
    assert!(!phone.is_typing_shown());
}

#[test]
fn a_failed_send_may_or_may_not_have_been_taken() {
    let (ilink, phone, client) = chatting();
    let send = |text| client.http.run(client.request("sendmessage", client.envelope(&[text_item(text)])));
    ilink.fail(
        Endpoint::SendMessage,
        [Fault::Http(500), Fault::Ret(-1), Fault::TakenThenDropped, Fault::TakenThenHangs],
    );
    assert_eq!(send("500").unwrap().status, 500);
    assert_eq!(client.rets(1), [-1]);
    assert!(send("dropped").is_err());
    thread::scope(|scope| {
        let hanging = scope.spawn(|| send("hangs"));
        phone.wait_until("two sends", |bubbles| bubbles.len() == 2);
        assert!(!hanging.is_finished());
        ilink.begin_outage();
        assert!(hanging.join().unwrap().is_err());
    });
    assert!(send("outage").is_err_and(|error| error.is_connect()));
    ilink.end_outage();
    client.say("back");
    assert_eq!(phone.texts(), ["dropped", "hangs", "back"]);
    assert_eq!(ilink.calls(Endpoint::SendMessage), 5);
}

#[test]
fn a_transcript_reads_through_merged_replies_in_order() {
    let (_ilink, phone, client) = chatting();
    let ids =
        ["skipped", "一 二 三", "一 四", "三 四", "last"].map(|text| client.say(text)["message_id"].as_u64().unwrap());
    assert_eq!(["一", "二", "一"].map(|words| phone.expect(words).id), [ids[1], ids[1], ids[2]]);
    phone.say("writing ends the bubble that was being read");
    assert_eq!(phone.expect("四").id, ids[3]);
    assert_eq!(phone.ask("next"), "last");
}
