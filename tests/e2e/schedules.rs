//! Schedules: from words, by the agent's tool and from files, across crashes, and within their person's rights.

use std::fs;

use crate::{
    login::bind_as,
    support::{bot::Bot, sandbox::Agent, wecom::Office},
};

const ALL_SENT: &str = "NOT EXISTS (SELECT 1 FROM deliveries WHERE state = 'waiting')";
const SILENT_FOR_DAYS: &str = "UPDATE chats SET opened_at = 1 WHERE channel = 'weixin'";

/// As if the daemon had been away since so many minutes ago, when the schedule was due. It must be stopped.
fn overdue(bot: &Bot, name: &str, minutes: i64) {
    let sql = "UPDATE schedules SET next_at = (unixepoch() - ? * 60) * 1000 WHERE name = ?";
    assert_eq!(bot.database().execute(sql, rusqlite::params![minutes, name]).unwrap(), 1);
}

#[track_caller]
fn wait_for_row(bot: &Bot, condition: &str) {
    bot.wait_until(condition, || !bot.query::<i64>(&format!("SELECT id FROM schedules WHERE {condition}")).is_empty());
}

#[test]
fn a_phrase_can_be_tried_without_a_daemon() {
    let bot = Bot::with(Agent::None);
    let parse = |text| bot.cli(&["schedule", "parse", "--now", "2027-03-10T14:20:00-05:00", text], "");
    let expected = r#"{"next":["2027-03-12T17:30:00-05:00","2027-03-19T17:30:00-05:00","2027-03-26T17:30:00-05:00"]}"#;
    assert_eq!(parse("每週五下午５點半").stdout.trim(), expected);
    let vague = parse("明天3点");
    assert!(vague.code == Some(1) && vague.stdout.is_empty() && vague.stderr.contains("上午还是下午"), "{vague:?}");
    assert_eq!(bot.cli(&["schedule", "parse", "--now", "noon", "每小时"], "").code, Some(2));
}

#[test]
fn reminders_need_no_agent_and_follow_their_files() {
    let mut bot = Bot::start_without_agent();
    let made = bot.exchange("1秒后提醒我喝水", "已安排 [1]");
    assert!(made.contains("提醒：喝水") && made.contains("下次") && !made.contains("留着"), "{made}");
    bot.phone.expect("⏰ 喝水");
    wait_for_row(&bot, ALL_SENT);
    bot.exchange("有哪些提醒", "已送达");
    bot.exchange("/cron 明天3点 看看 CI", "上午还是下午");
    bot.exchange("/cron 每天9点", "到时候做什么");

    assert!(bot.exchange("每72小时提醒我浇花", "已安排 [2]").contains("先留着"));
    bot.exchange("把浇花的提醒停掉", "已暂停");
    let flowers = bot.home.join("schedules/2.toml");
    bot.wait_until("the file to say so", || {
        fs::read_to_string(&flowers).is_ok_and(|text| text.contains("paused = true"))
    });
    bot.exchange("恢复提醒 2", "下次");
    wait_for_row(&bot, ALL_SENT);

    // A kill on either side of a run that was missed.
    bot.kill();
    overdue(&bot, "2", 300);
    bot.database().execute(SILENT_FOR_DAYS, []).unwrap();
    bot.resume();
    wait_for_row(&bot, "name = '2' AND progress LIKE '%reminded%'");
    assert!(bot.cli(&["chat"], "/cron").stdout.contains("结果还没发出去"));
    bot.exchange("/more", "⏰ 浇花（原定");
    wait_for_row(&bot, ALL_SENT);
    bot.kill();
    bot.resume();

    let own = bot.home.join("schedules/stretch.toml");
    fs::write(own.with_extension("new"), "when = '1秒后'\nremnd = '伸懒腰'\n").unwrap();
    fs::rename(own.with_extension("new"), &own).unwrap();
    assert!(bot.phone.expect("stretch.toml").text.contains("第 2 行"));
    fs::write(bot.home.join("schedules/nobodys.toml"), "when = '1秒后'\nremind = 'x'\nperson = 99").unwrap();
    bot.phone.expect("已不在这个聊天里");
    fs::remove_file(&flowers).unwrap();
    wait_for_row(&bot, "NOT EXISTS (SELECT 1 FROM schedules WHERE name = '2')");
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM deliveries WHERE content LIKE '%stretch.toml%'"), [1]);
    fs::write(&own, "\u{feff}when = '1秒后'\r\nremind = '伸懒腰'\r\n").unwrap();
    bot.phone.expect("⏰ 伸懒腰");
    bot.exchange("取消提醒 stretch", "已取消");
    bot.wait_until("the file to go", || !own.exists());
    let long_ago = "UPDATE schedules SET progress = json_set(progress, '$.counted_at', 0) WHERE name = '1'";
    bot.database().execute(long_ago, []).unwrap();
    bot.exchange("/cron rm nobodys", "已取消");
    bot.wait_until("the finished one to go", || !bot.home.join("schedules/1.toml").exists());
    assert_eq!(["⏰ 喝水", "⏰ 浇花"].map(|words| bot.times_told(words)), [1, 1]);
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM turns"), [0]);
}

#[test]
fn an_agent_runs_on_time_behind_a_check_that_the_owner_confirmed() {
    let mut bot = Bot::with(Agent::Omp).config("approval.mode = 'off'").log_in();
    let gates = bot.llm.take_orders();
    let call = r#"call schedule {"when": "每72小时", "prompt": "say QUIET", "check": "cat ok", "only_if_wrong": true}"#;
    assert!(bot.exchange(call, "需要你确认").contains("cat ok"));
    bot.phone.expect("got: 已安排 [1]");
    fs::write(bot.workspace.join("ok"), "").unwrap();
    bot.exchange("/cron run 1", "下次");
    wait_for_row(&bot, &format!("progress LIKE '%unconfirmed%' AND {ALL_SENT}"));
    bot.exchange("允许", "已确认");
    bot.exchange("/cron run 1", "进行中");
    wait_for_row(&bot, "progress LIKE '%check_passed%'");

    // A run waits for its session for half an hour, and no longer.
    bot.phone.say("hold busy");
    gates.wait_at("busy");
    bot.exchange("/cron 1秒后 .default 排在后面", "已安排 [2]");
    wait_for_row(&bot, "name = '2' AND progress LIKE '%turn%'");
    let long_ago = "UPDATE schedules SET progress = json_set(progress, '$.last[0]', 0) WHERE name = '2'";
    bot.database().execute(long_ago, []).unwrap();
    bot.exchange("/cron run 1", "忙了 30 分钟");
    bot.exchange("/cron run 2", "进行中");
    gates.open("busy");
    bot.phone.expect("echo: 排在后面");
    assert!(bot.llm.expect("排在后面").user_texts.iter().any(|text| text == "hold busy"));

    // It remembers its workspace, and when the check fails a fresh session looks into it.
    wait_for_row(&bot, "name = '1' AND progress LIKE '%check_passed%'");
    fs::rename(bot.workspace.join("ok"), bot.sandbox.home.join("ok")).unwrap();
    bot.phone.ask(&format!("/cd {}", bot.sandbox.home.display()));
    bot.exchange("/cron run 1", "进行中");
    wait_for_row(&bot, "EXISTS (SELECT 1 FROM sessions WHERE name = 'cron-1' AND removed_at NOT NULL)");
    let request = bot.llm.requests().into_iter().find(|request| request.last_user_text == "say QUIET").unwrap();
    assert!(request.notes.contains("No such file") && request.user_texts.len() == 1, "{}", request.notes);
    bot.exchange("/cron", "一切正常");
    assert_eq!(bot.times_told(".cron-1"), 0);

    // An edited check is a new one.
    let file = bot.home.join("schedules/1.toml");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("cat ok", "touch edited")).unwrap();
    bot.phone.expect("touch edited");
    wait_for_row(&bot, ALL_SENT);
    bot.exchange("2", "已暂停");
    bot.exchange("/cron run 1", "主人确认之前不会运行");
    bot.exchange("/cron rm 1", "已取消");
    assert!(!bot.workspace.join("edited").exists());

    bot.exchange("/cron 每72小时 say 磁盘满了，有问题才告诉我", "已安排 [3]");
    wait_for_row(&bot, ALL_SENT);
    bot.kill();
    overdue(&bot, "3", 300);
    bot.resume();
    bot.phone.expect("现在补上吗");
    wait_for_row(&bot, ALL_SENT);
    bot.exchange("1", ".cron-3:\n磁盘满了");
}

#[test]
fn a_schedule_has_its_persons_rights_and_ends_with_them() {
    let mut office = Office::start(Agent::None, "");
    let (owner, mei) = (&office.owner, office.wecom.group("wrA", "mei"));
    let (owner_in_group, bot) = (office.wecom.group("wrA", "lin"), &office.bot);
    owner.ask("/cron 每72小时 --remind 发工资");
    owner_in_group.ask("/allow mei approver");
    owner_in_group.ask("/cron 每72小时 --remind 周会");
    assert!(mei.ask("/cron 每72小时 --remind 订饭").contains("已安排 [3]"));
    let listed = mei.ask("/cron");
    assert!(listed.contains("周会") && !listed.contains("发工资"), "{listed}");
    assert!(mei.ask("/cron rm 1").contains("没有定时任务") && mei.ask("/cron run 2").contains("只有建它的人"));
    assert!(mei.ask("/cron move 2 每48小时").contains("只有建它的人"));
    assert!(mei.ask("/cron 每72小时 /tasks").contains("主人"));

    mei.say("/cron 每72小时 看日志 --check true");
    assert!(owner.expect("需要你确认").text.contains("身份：mei"));
    owner_in_group.say("/cron 每72小时 看日志 --check false");
    mei.expect("需要你确认");
    wait_for_row(bot, ALL_SENT);
    assert!(mei.ask("允许").contains("只有"), "not even an approver");

    // Without its person the file would be the owner's.
    wait_for_row(bot, "name = '4' AND file = 'saved'");
    let file = bot.home.join("schedules/4.toml");
    let text = fs::read_to_string(&file).unwrap();
    let kept: Vec<_> = text.lines().filter(|line| !line.starts_with("person") && !line.starts_with("check")).collect();
    fs::write(&file, kept.join("\n")).unwrap();
    owner_in_group.expect("[4] 需要你确认");

    owner_in_group.say("/deny mei");
    wait_for_row(bot, &format!("NOT EXISTS (SELECT 1 FROM members) AND {ALL_SENT}"));
    office.bot.kill();
    ["2", "3"].iter().for_each(|name| overdue(&office.bot, name, 1));
    office.resume();
    owner_in_group.expect("⏰ 周会");
    assert!(owner_in_group.ask("/cron").contains("已不在这个聊天里"));
    assert_eq!(owner_in_group.times_shown("⏰ 订饭"), 0);
}

#[test]
fn what_wechat_would_hold_goes_to_wecom_for_the_owner_alone() {
    // Whoever scans the first QR code after WeCom's pairing would be a guest.
    let mut bot = Bot::start_without_agent();
    bot.terminate();
    let mut office = Office::open(bot);
    office.bot.phone.ask("/ping");
    let guest = bind_as(&office.bot, &["客人"], "guest");
    assert!(guest.ask("/cron 每72小时 看看 --check true").contains("访客"));
    assert!(guest.ask("每72小时提醒我吃药").contains("先留着"));
    assert!(office.bot.exchange("每72小时提醒我浇花", "已安排 [2]").contains("企业微信"));
    wait_for_row(&office.bot, ALL_SENT);
    office.bot.kill();
    office.bot.database().execute(SILENT_FOR_DAYS, []).unwrap();
    ["1", "2"].iter().for_each(|name| overdue(&office.bot, name, 1));
    office.resume();
    office.owner.expect("⏰ 浇花");
    guest.say("/more");
    guest.expect("⏰ 吃药");
    assert!(!guest.ask("/cron").contains("浇花") && office.owner.times_shown("吃药") == 0);

    office.owner.ask("/wx unbind 客人");
    office.bot.kill();
    overdue(&office.bot, "1", 1);
    office.resume();
    wait_for_row(&office.bot, "name = '1' AND progress LIKE '%barred%'");
}

#[test]
fn a_schedule_is_moved_in_its_file_and_stays_so_after_a_crash() {
    let mut bot = Bot::start_without_agent();
    let file = bot.home.join("schedules/standup.toml");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, "when = '每年10月1日早上9:30' # 别迟到\nremind = '站会'\n").unwrap();
    wait_for_row(&bot, "name = 'standup' AND next_at NOT NULL");
    let moved = bot.exchange("/cron move 10点", "已改时间");
    assert!(moved.contains("原来是 每年10月1日早上9:30") && moved.contains("[standup] 每年10月1日 10:00"), "{moved}");
    bot.wait_until("the file to say so", || fs::read_to_string(&file).unwrap().contains("10:00\" # 别迟到"));

    bot.exchange("2099-09-01 15:00 提醒我续费", "已安排 [2]");
    bot.exchange("/cron move 2 4点", "[2] 2099-09-01 16:00");
    bot.exchange("/cron move 2 2099年十月31", "[2] 2099-10-31 16:00");
    bot.exchange("/cron move 2 过几天", "没看懂是什么时间");
    bot.exchange("/cron move 2", "给出新时间");
    bot.exchange("/cron move 5点", "哪一个");
    bot.exchange("/cron move all 5点", "一次改一个");
    wait_for_row(&bot, ALL_SENT);
    bot.kill();
    bot.resume();
    assert!(bot.exchange("/cron", "[2] 2099-10-31 16:00").contains("每年10月1日 10:00"));
    bot.exchange("/cron move standup 1秒后", "不再重复");
    bot.phone.expect("⏰ 站会");
}

#[test]
fn an_agent_that_moves_a_schedule_to_run_often_must_ask() {
    let bot = Bot::start();
    bot.llm.take_orders();
    bot.exchange("/cron 每72小时 --remind 喝水", "已安排 [1]");
    bot.phone.say(r#"call schedule {"action": "move", "id": "1", "when": "每半小时"}"#);
    bot.wait_until("the question", || bot.times_told("需要你确认") == 1);
    wait_for_row(&bot, &format!("progress LIKE '%awaited%' AND {ALL_SENT}"));
    bot.exchange("/cron move 1 每20分钟", "原来是 每半小时");
    wait_for_row(&bot, "progress LIKE '%given%'");

    bot.exchange(r#"call schedule {"when": "每天9点", "prompt": "/undo"}"#, "/undo 不能定时运行");
    bot.phone.say(r#"call schedule {"when": "1秒后", "prompt": "/ping"}"#);
    bot.wait_until("the command's reply", || bot.times_told("⏰ /ping") == 1);
}

#[test]
fn a_slash_command_is_run_without_the_model_or_refused() {
    let mut bot = Bot::start();
    bot.exchange("你好", "echo: 你好");
    bot.exchange("/cron 每72小时 /usage", "已安排 [1]");
    bot.phone.say("/cron run 1");
    let report = bot.phone.expect("⏰ /usage").text;
    assert!(report.contains("160") && report.contains("0 token"), "{report}");
    bot.exchange("/cron 每天9点 /undo", "不能定时运行");
    bot.exchange("/cron 每天9点 /new 看看 CI", "不能带参数");
    bot.exchange("/cron 每天9点 /status --check true", "不能带 --check");
    fs::write(bot.home.join("schedules/reset.toml"), "when = '1秒后'\nprompt = '/discard'").unwrap();
    assert!(bot.phone.expect("reset.toml").text.contains("不能定时运行"));
    fs::write(bot.home.join("schedules/reset.toml"), "when = '1秒后'\nprompt = '/new'\nsession = 'default'").unwrap();
    assert!(bot.phone.expect("⏰ .default /new").text.contains("新对话"));
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM conversations WHERE ended_at NOT NULL"), [1]);

    // One that a crash cut off is not run again.
    wait_for_row(&bot, ALL_SENT);
    bot.kill();
    let begun = "UPDATE schedules SET progress = json_set(progress, '$.last[1]', 'command_begun') WHERE name = '1'";
    bot.database().execute(begun, []).unwrap();
    bot.resume();
    bot.phone.expect("可能没有完成");
    assert_eq!((bot.llm.requests().len(), bot.query::<i64>("SELECT count(*) FROM turns")), (1, vec![1]));
}
