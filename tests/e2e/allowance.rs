//! What goes out to WeChat: its shape, the few sends that each message allows, and sends that go wrong.

use std::time::{Duration, Instant};

use crate::support::{
    bot::Bot,
    ilink::{Acceptance, AfterWindow, Endpoint, Fault, Kind, TextLimit, Throttle, text_item},
    llm::Part,
    sandbox::Agent,
    wait::Gate,
};

const MORE: &str = "还有更多内容";

/// The server and our settings agree on the limits, and a piece has 200 characters.
fn limited(agent: Agent, sends: u32, window_secs: u64) -> Bot {
    let bot = Bot::with(agent);
    bot.ilink.behave(|server| (server.send_cap, server.window) = (sends, Duration::from_secs(window_secs)));
    bot.config(&format!("[weixin]\nsend_cap = {sends}\nwindow_secs = {window_secs}\npiece_chars = 200"))
}

/// Two of them do not fit in one piece.
fn paragraph(number: usize) -> String {
    format!("第{number}段。{}完{number}。", "这是一句话。".repeat(18))
}

fn essay(paragraphs: usize) -> String {
    (1..=paragraphs).map(paragraph).collect::<Vec<_>>().join("\n\n")
}

fn push_paragraphs(bot: &Bot, count: usize) {
    (1..=count).for_each(|number| drop(bot.push(&paragraph(number))));
}

#[track_caller]
fn assert_whole_and_in_order(text: &str, paragraphs: usize) {
    let places: Vec<Vec<_>> =
        (1..=paragraphs).map(|number| text.match_indices(&paragraph(number)).map(|(at, _)| at).collect()).collect();
    assert!(places.iter().all(|places| places.len() == 1) && places.is_sorted(), "{places:?} in {text}");
}

#[test]
fn an_answer_is_made_fit_split_at_its_paragraphs_or_sent_as_a_word_file() {
    let bot = limited(Agent::Omp, 10, 86_400).log_in();
    let (phone, gate) = (&bot.phone, Gate::default());
    let held = gate.clone();
    bot.llm.script(move |request| match request.last_user_text.parse() {
        Ok(paragraphs) => vec![Part::text(essay(paragraphs))],
        Err(_) => vec![Part::Wait(held.clone()), Part::text("##### 结论\n这是*重点*，见 ![图](a.png) 和 `*代码*`")],
    });
    phone.say("格式");
    phone.expect_typing(true);
    gate.open();
    assert!(phone.receive().text.starts_with("结论\n这是重点，见 图 (a.png) 和 `*代码*`\n\n— mock/mock-1"));
    phone.expect_typing(false);

    phone.say("10");
    assert_eq!([(); 9].map(|()| phone.receive().text).to_vec(), (1..=9).map(paragraph).collect::<Vec<_>>());
    assert!(phone.receive().text.starts_with(&format!("{}\n\n— mock/mock-1", paragraph(10))));

    let opening = phone.ask("300");
    assert!(opening.starts_with("第1段") && opening.contains("Word 文件") && opening.contains("mock-1"), "{opening}");
    let file = phone.receive();
    assert!(file.kind == Kind::File && file.text.ends_with(".docx"), "{file}");
    assert_whole_and_in_order(&docx_rs::read_docx(&file.bytes).unwrap().json(), 300);
    assert!(phone.ask("/pending").starts_with("没有暂存"));
    assert_eq!(phone.refused(), 0);
}

#[test]
fn a_long_paragraph_is_split_at_the_ends_of_sentences() {
    let bot = limited(Agent::None, 10, 86_400).log_in();
    bot.phone.ask("/ping");
    let text = "这一句话里有表情😀，也有逗号。".repeat(40) + "结束。";
    bot.push(&text);
    bot.phone.expect("结束。");
    let pieces = &bot.phone.texts()[1..];
    assert!(pieces.iter().all(|piece| piece.ends_with('。') && piece.chars().count() <= 200), "{pieces:#?}");
    assert_eq!(pieces.concat(), text);
}

#[test]
fn when_uploads_are_refused_a_long_text_goes_in_pieces_with_nothing_missing() {
    let bot = limited(Agent::None, 3, 120).log_in();
    bot.ilink.behave(|server| server.refuses_uploads = true);
    bot.push(&essay(8));
    for _ in 0..2 {
        bot.phone.say("/more");
        bot.phone.expect(MORE);
    }
    bot.phone.say("/more");
    bot.phone.expect("完8。");
    assert_whole_and_in_order(&bot.phone.texts().concat(), 8);
    assert_eq!((bot.phone.refused(), bot.ilink.calls(Endpoint::GetUploadUrl)), (0, 1));
}

#[test]
fn what_is_past_the_cap_waits_in_order_for_more() {
    for (sends, window_secs) in [(10, 86_400), (3, 120)] {
        let mut bot = limited(Agent::None, sends, window_secs).log_in();
        let count = sends as usize + 2;
        assert!(bot.push("先存着").contains("对方下次说话时会送达"));
        assert!(bot.phone.ask("/more").starts_with("先存着"));
        bot.phone.ask("/ping");
        push_paragraphs(&bot, sends as usize - 1);
        bot.phone.expect(&paragraph(sends as usize - 1));
        bot.expect_status("/chats/0/held", 0);
        (sends as usize..=count).for_each(|number| drop(bot.push(&paragraph(number))));
        bot.restart();
        bot.expect_status("/chats/0/held", 3);
        bot.expect_status("/chats/0/sends_left", 0);

        bot.phone.say("/more");
        bot.phone.expect(&paragraph(count));
        assert_whole_and_in_order(&bot.phone.texts().concat(), count);
        assert_eq!(bot.phone.refused(), 0);
    }
}

#[test]
fn the_replies_to_a_large_batch_share_one_allowance() {
    let bot = Bot::start_without_agent();
    let batch: Vec<_> = (0..600).map(|_| bot.phone.compose(text_item("/ping"))).collect();
    bot.phone.send_batch(batch);
    bot.wait_until("every reply", || bot.times_told("pong") == 600);
}

#[test]
fn the_last_send_says_that_more_is_waiting_and_pending_lists_it() {
    let bot = limited(Agent::None, 2, 120).config("weixin.piece_chars = 300").log_in();
    push_paragraphs(&bot, 4);
    assert!(bot.phone.ask("/pending").starts_with("暂存待发 4 条"), "the list goes ahead of what it lists");
    assert!(bot.phone.expect(MORE).text.starts_with("第1段"));
    bot.phone.say("/more");
    bot.phone.expect(&paragraph(4));
    assert_whole_and_in_order(&bot.phone.texts().concat(), 4);
    assert_eq!(bot.phone.refused(), 0);
}

#[test]
fn nothing_is_sent_into_a_closed_window() {
    let bot = limited(Agent::None, 3, 3).log_in();
    bot.ilink.behave(|server| server.after_window = AfterWindow::LoseSilently);
    bot.phone.ask("/ping");
    bot.expect_status("/chats/0/sends_left", 0);
    assert!(bot.push("迟到的消息").contains("已保存"));
    assert_eq!(bot.phone.ask("/ping"), "迟到的消息");
    assert_eq!(bot.phone.lost(), 0);
}

#[test]
fn a_refusal_holds_the_queue_without_a_retry_and_teaches_the_cap() {
    let mut bot = limited(Agent::None, 10, 86_400).log_in();
    bot.ilink.behave(|server| server.send_cap = 3);
    bot.phone.ask("/ping");
    push_paragraphs(&bot, 8);
    bot.phone.expect_refused(1);
    bot.expect_status("/chats/0/sends_left", 0);
    bot.restart();
    bot.phone.say("/more");
    assert!(bot.phone.expect(MORE).text.starts_with("第5段"));
    bot.phone.say("/more");
    bot.phone.expect(&paragraph(8));
    assert_whole_and_in_order(&bot.phone.texts().concat(), 8);
    assert_eq!(bot.phone.refused(), 1);
}

#[test]
fn what_is_refused_by_a_window_that_closed_early_goes_first_next_time() {
    let bot = Bot::start_without_agent();
    bot.phone.ask("/ping");
    bot.ilink.skip_time(Duration::from_secs(90_000));
    bot.push("第二天的消息");
    bot.phone.expect_refused(1);
    bot.phone.say("/ping");
    bot.phone.expect("第二天的消息");
    bot.phone.expect("pong");
    assert_eq!(bot.phone.refused(), 1);
}

#[test]
fn a_text_refused_on_a_fresh_allowance_is_parked_and_blocks_nothing() {
    let bot = Bot::start_without_agent();
    bot.ilink.behave(|server| server.text_limit = TextLimit::Refuse(600));
    bot.phone.ask("/ping");
    bot.push(&essay(8));
    bot.phone.expect_refused(1);
    bot.expect_status("/chats/0/sends_left", 0);
    bot.phone.say("/more");
    bot.phone.expect("没能发出（微信拒收），已搁置");
    bot.expect_status("/chats/0/sends_left", 9);
    assert!(bot.phone.ask("/pending").contains("被拒收 1 条"));

    bot.phone.say("/pending retry");
    assert_whole_and_in_order(&docx_rs::read_docx(&bot.phone.expect_media(Kind::File).bytes).unwrap().json(), 8);
    bot.phone.expect("已安排重发 1 条");
    assert!(bot.phone.ask("/pending").starts_with("没有暂存"));
}

#[test]
fn when_every_send_is_refused_nothing_is_parked() {
    let bot = Bot::start_without_agent();
    bot.ilink.behave(|server| server.send_cap = 0);
    bot.phone.say("/id");
    bot.phone.expect_refused(2);
    bot.expect_status("/chats/0/sends_left", 0);
    bot.ilink.behave(|server| server.send_cap = 10);
    assert!(bot.phone.ask("/ping").starts_with("聊天名"));
    assert!(bot.phone.receive().text.starts_with("pong"));
    assert_eq!(bot.phone.refused(), 2);
}

#[test]
fn an_unconfirmed_send_is_repeated_only_on_request() {
    let bot = Bot::start_without_agent();
    let lose = |text| {
        bot.ilink.behave(|server| server.acceptance = Acceptance::DroppedWithoutId);
        bot.push(text);
        bot.expect_status("/chats/0/unconfirmed", 1);
        bot.ilink.behave(|server| server.acceptance = Acceptance::WithId);
    };
    bot.phone.ask("/ping");
    lose("要紧的事");
    let pending = bot.phone.ask("/pending");
    assert!(pending.starts_with("未确认 1 条") && pending.contains("要紧的事"), "{pending}");
    assert_eq!(bot.phone.ask("/pending retry"), "要紧的事");
    bot.phone.expect("已安排重发 1 条");

    lose("不要紧的事");
    assert!(bot.phone.ask("/pending clear").starts_with("已清除 1 条"));
    assert!(bot.phone.ask("/pending").starts_with("没有暂存"));
}

#[test]
fn sends_are_spaced_so_that_no_throttle_trips() {
    let bot = limited(Agent::None, 10, 86_400).config("weixin.send_gap_ms = 700").log_in();
    // Any two sends within half a second would trip it, however long the first took to arrive.
    let per = Duration::from_millis(500);
    bot.ilink.behave(|server| server.throttle = Some(Throttle { sends: 1, per, ..Throttle::BURST }));
    bot.ilink.fail(Endpoint::SendMessage, [Fault::Slow(Duration::from_millis(700))]);
    push_paragraphs(&bot, 3);
    let began = Instant::now();
    bot.phone.say("/more");
    bot.phone.expect(&paragraph(3));
    assert!(began.elapsed() >= Duration::from_millis(1400));
    assert_eq!(bot.phone.refused(), 0);
}

#[test]
fn the_first_reply_to_a_message_waits_for_no_spacing() {
    let bot = Bot::with(Agent::None).config("weixin.send_gap_ms = 3600000").log_in();
    assert!(bot.phone.ask("/ping").starts_with("pong"));
    assert!(bot.phone.ask("/id").starts_with("聊天名"));
}

#[test]
fn a_sign_of_life_leaves_the_answer_its_sends() {
    let bot = limited(Agent::Omp, 3, 120).config("agents.progress_secs = 1").log_in();
    let gate = Gate::default();
    let held = gate.clone();
    // The second sign of life falls due three seconds after the first.
    let past_the_second = Part::Delay(Duration::from_millis(3500));
    bot.llm.script(move |_| vec![Part::Wait(held.clone()), past_the_second.clone(), Part::text(essay(20))]);
    let sign = bot.phone.ask("慢慢做");
    assert!(sign.starts_with("会话 default 还在处理") && sign.contains("/more"), "{sign}");
    gate.open();
    assert!(bot.phone.receive().text.starts_with("第1段"));
    assert_whole_and_in_order(&docx_rs::read_docx(&bot.phone.receive().bytes).unwrap().json(), 20);
    assert_eq!(bot.phone.refused(), 0);
}

#[test]
fn an_outage_loses_nothing_either_way() {
    let bot = Bot::start_without_agent();
    bot.phone.ask("/ping");
    bot.ilink.begin_outage();
    bot.push("断网时发的");
    bot.phone.say("/id");
    bot.wait_until("a send to fail", || bot.log().contains("chat 2: "));
    bot.ilink.end_outage();
    bot.phone.expect("断网时发的");
    bot.phone.expect("聊天名");
    assert_eq!(bot.phone.bubbles().len(), 3);
}

#[test]
fn a_send_that_is_cut_off_is_repeated_under_the_same_id() {
    let mut bot = Bot::start_without_agent();
    bot.ilink.fail(Endpoint::SendMessage, [Fault::Http(503), Fault::TakenThenDropped]);
    bot.phone.say("/ping");
    assert_eq!(bot.phone.receive().client_id, bot.phone.receive().client_id);
    bot.expect_status("/chats/0/held", 0);

    bot.ilink.fail(Endpoint::SendMessage, [Fault::TakenThenHangs]);
    bot.phone.say("/id");
    let first = bot.phone.receive();
    bot.kill();
    bot.resume();
    let second = bot.phone.receive();
    assert!(first.text.starts_with("聊天名"));
    assert_eq!((first.client_id, first.text), (second.client_id, second.text));
}

#[test]
fn a_cut_off_send_that_was_the_last_allowed_is_repeated_when_the_user_writes() {
    let bot = limited(Agent::None, 1, 120).log_in();
    bot.ilink.fail(Endpoint::SendMessage, [Fault::TakenThenDropped]);
    bot.phone.say("/id");
    let first = bot.phone.receive();
    bot.wait_until("the send to be doubted", || bot.log().contains("cut off"));
    bot.phone.say("/more");
    assert_eq!(bot.phone.receive().client_id, first.client_id);
    assert_eq!(bot.phone.refused(), 0);
}

#[test]
fn a_word_file_outlasts_a_failing_file_server_and_a_restart() {
    let mut bot = limited(Agent::None, 3, 120).log_in();
    let gate = Gate::default();
    bot.ilink.behave(|server| server.gives_full_urls = false);
    bot.ilink.fail(Endpoint::Upload, [Fault::Http(503), Fault::Held(gate.clone())]);
    bot.push(&essay(8));
    assert!(bot.phone.ask("/more").contains("Word 文件"));
    bot.wait_until("the second upload", || gate.is_reached());
    bot.kill();
    bot.resume();
    assert_whole_and_in_order(&docx_rs::read_docx(&bot.phone.receive().bytes).unwrap().json(), 8);
}

#[test]
fn a_file_server_that_stays_down_holds_up_no_text() {
    let bot = limited(Agent::None, 10, 86_400).log_in();
    bot.ilink.fail(Endpoint::GetUploadUrl, vec![Fault::Http(503); 100]);
    bot.push(&essay(11));
    assert!(bot.phone.ask("/more").contains("Word 文件"));
    bot.ilink.wait_for_calls(Endpoint::GetUploadUrl, 2);
    bot.phone.say("/more");
    bot.phone.expect(&paragraph(11));
    assert_whole_and_in_order(&bot.phone.texts().concat(), 11);
}

#[test]
fn sends_that_show_late_or_are_answered_with_no_body_are_not_repeated() {
    let bot = Bot::start_without_agent();
    bot.ilink.behave(|server| server.acceptance = Acceptance::EmptyBody);
    bot.phone.ask("/ping");
    bot.expect_status("/chats/0/unconfirmed", 1);
    bot.ilink.behave(|server| server.acceptance = Acceptance::Late);
    bot.push("晚到的");
    bot.expect_status("/chats/0/held", 0);
    bot.phone.catch_up();
    assert_eq!(bot.phone.receive().text, "晚到的");
    assert_eq!(bot.ilink.calls(Endpoint::SendMessage), 2);
}
