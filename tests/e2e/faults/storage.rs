//! A full disk and a locked database. `crashes` has a lock that meets each stage of a turn.

use super::{on_both_channels, wait_until_all_is_sent};
use crate::support::{
    bot::Bot,
    sandbox::{Agent, find_program},
    wecom::Office,
};

const RECOVERED: &str = "存储已恢复";

/// Every write to a file then fails in the kernel, the log's too. Unlike a small file system, it needs no privilege.
pub fn limit_files(bot: &Bot, bytes: &str) {
    let ran = bot.run(find_program("prlimit"), &[&format!("--pid={}", bot.pid()), &format!("--fsize={bytes}:")], "");
    assert_eq!(ran.code, Some(0), "{ran:?}");
}

#[test]
fn a_full_disk_is_told_once_and_loses_no_answer_message_or_reminder() {
    let Office { owner, bot, .. } = &on_both_channels(Bot::with(Agent::Codex));
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");
    bot.exchange("/cron 2秒后 --remind stretch", "已安排");

    limit_files(bot, "0");
    gates.open("work");
    bot.phone.expect("磁盘满了");
    bot.phone.say("meanwhile");
    owner.say("/id");
    owner.expect("磁盘满了");
    assert!(bot.output_of(&["status"]).contains("腾出一些空间"));
    assert_eq!(bot.times_told("and finished"), 0);

    limit_files(bot, "unlimited");
    owner.expect("聊天名");
    owner.expect(RECOVERED);
    let once = ["磁盘满了", "work begun and finished", "echo: meanwhile", "⏰ stretch", RECOVERED];
    bot.wait_until("all that waited", || once.iter().all(|words| bot.times_told(words) > 0));
    wait_until_all_is_sent(bot);
    assert_eq!((once.map(|words| bot.times_told(words)), owner.times_shown("磁盘满了")), ([1; 5], 1));
    assert_eq!(bot.query::<String>("PRAGMA integrity_check"), ["ok"]);
}

#[test]
fn whoever_writes_during_a_lock_is_told_and_then_answered() {
    let Office { owner, bot, wecom } = &on_both_channels(Bot::with(Agent::None));
    let group = wecom.group("wrAbC", "lin");
    group.ask("/ping");
    wait_until_all_is_sent(bot);
    bot.database().execute("UPDATE chats SET opened_at = 1, reply_token = NULL WHERE channel = 'weixin'", []).unwrap();

    let lock = bot.database();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    let stranger = wecom.private("nobody");
    owner.say("/id");
    stranger.say("hello");
    group.say("/id");
    bot.phone.say("/id");
    owner.expect("被别的程序锁住");
    bot.phone.expect("被别的程序锁住");
    assert!(!group.expect("暂时无法保存").text.contains("wecrew.db"));
    assert!(bot.status_json()["storage_error"].is_string());
    assert!(bot.cli(&["chat"], "/ping").stderr.contains("被别的程序锁住"));

    drop(lock);
    for seat in [owner, &group] {
        seat.expect("聊天名");
        seat.expect(RECOVERED);
        assert_eq!(seat.times_shown("自动继续"), 1);
    }
    let once = ["自动继续", "聊天名", RECOVERED];
    bot.wait_until("all that waited", || once.map(|words| bot.times_told(words)) == [1; 3]);
    bot.expect_status("/storage_error", ());
    assert_eq!(stranger.times_shown("自动继续"), 0);
    let used = bot.query::<i64>("SELECT used FROM chats WHERE channel = 'weixin'");
    assert_eq!(used, [3], "the send that was not stored is counted");
}

#[test]
fn a_kill_during_a_lock_loses_no_message_and_no_answer() {
    let mut office = on_both_channels(Bot::with(Agent::Omp));
    let Office { owner, bot, .. } = &office;
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");

    let lock = bot.database();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    gates.open("work");
    bot.phone.say("from WeChat");
    owner.say("from WeCom");
    assert!(!bot.phone.expect("被别的程序锁住").text.contains("再发一次"));
    let kept = bot.home.join("wecrew.db.unstored");
    let count_kept = || std::fs::read_dir(&kept).map_or(0, Iterator::count);
    bot.wait_until("the answer and both messages to be kept", || count_kept() == 3);
    office.bot.kill();
    drop(lock);

    office.resume();
    let Office { owner, bot, .. } = &office;
    owner.expect("echo: from WeCom");
    let once = ["work begun and finished", "echo: from WeChat"];
    bot.wait_until("all that waited", || once.map(|words| bot.times_told(words)) == [1; 2] && count_kept() == 0);
    assert_eq!(bot.query::<String>("SELECT state FROM turns"), ["done"; 3]);
}

#[test]
fn a_stop_on_a_full_disk_names_what_to_send_again_and_hands_over_the_answer() {
    let mut office = on_both_channels(Bot::with(Agent::Omp));
    let Office { owner, bot, .. } = &office;
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");

    limit_files(bot, "0");
    bot.phone.say("from WeChat");
    owner.say("from WeCom");
    bot.phone.expect("请再发一次：\n· from WeChat");
    owner.expect("请再发一次：\n· from WeCom");
    office.bot.terminate();
    let last_words = office.bot.phone.expect("正在停止").text;
    assert!(last_words.contains("· from WeChat"), "{last_words}");
    assert!(office.owner.expect("正在停止").text.contains("· from WeCom"));
    assert_eq!(office.bot.times_told("work begun"), 1);
}
