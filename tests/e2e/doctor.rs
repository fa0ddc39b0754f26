//! `wecrew doctor`, on a home in which one part after another is broken.

use std::{
    fs,
    net::TcpListener,
    os::unix::fs::{FileExt, PermissionsExt},
};

use crate::support::{bot::Bot, sandbox::Agent};

impl Bot {
    #[track_caller]
    fn doctor_says(&self, findings: &[&str]) {
        let said = self.cli(&["doctor"], "").stdout;
        findings.iter().for_each(|words| assert!(said.contains(words), "{words} is not in:\n{said}"));
    }
}

#[test]
fn every_part_is_checked_and_a_fault_comes_with_its_remedy() {
    let mut bot = Bot::start_without_agent();
    let (schedules, home) = (bot.home.join("schedules"), bot.home.clone());
    fs::create_dir_all(&schedules).unwrap();
    fs::write(schedules.join("good.toml"), "when = '每天9点'\nremind = '开会'").unwrap();
    fs::write(schedules.join("lost.toml"), "when = '每天9点'\nremind = '开会'\nchat = 'nowhere'").unwrap();
    let read = "SELECT name FROM schedules WHERE fault LIKE '%nowhere%'";
    bot.wait_until("the files to be read", || bot.query::<String>(read) == ["lost"]);
    let sound = ["✓ 数据库完好", "（剩余 ", "✓ 本地技能", "✓ 有效的定时任务 1 个", "✓ 网页和 HTTP 接口在 127.0.0.1:"];
    bot.doctor_says(&[&sound[..], &["lost.toml 有误", "· 没有接企业微信", "隔离访客"]].concat());
    bot.terminate();

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = "tmux.always = true\nhub.wake = ['open -a App']\nwecom = {bot_id = 'b', url = 'ws://127.0.0.1:1'}";
    let bot = bot.config(settings).config(&format!("http.listen = '{}'", taken.local_addr().unwrap())).env("PATH", "");
    fs::write(schedules.join("new.toml"), "when = '每天9点'\npromt = '开会'").unwrap();
    fs::write(schedules.join("idle.toml"), "when = '每天9点'").unwrap();
    fs::write(schedules.join("notepad.toml.txt"), "").unwrap();
    fs::write(home.join("secrets.toml"), "wecom.secret = 's3cret'").unwrap();
    for path in [home.join("secrets.toml"), home.clone()] {
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    bot.doctor_says(&[
        "✗ 电脑上没有 tmux",
        "✗ 找不到 hub.wake 的程序",
        "✗ 网页和 HTTP 接口没有启动",
        "`chmod 700 ",
        "`wecrew pair`",
        "idle.toml 有误",
        "notepad.toml.txt 不会被读取",
        "new.toml 有误，改好之前不会运行。\n第 2 行",
    ]);

    // A table that nothing else reads at the start.
    let page = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'task_events'";
    let offset = bot.query::<i64>(page)[0] as u64;
    bot.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    fs::File::options().write(true).open(home.join("wecrew.db")).unwrap().write_all_at(&[0xff; 64], offset).unwrap();
    bot.doctor_says(&["✗ 打不开", "请从备份恢复"]);
}

#[test]
fn entries_in_an_agents_settings_are_found_to_be_out_of_date() {
    let bot = Bot::with(Agent::None);
    fs::create_dir_all(bot.sandbox.home.join(".claude")).unwrap();
    bot.output_of(&["sync"]);
    bot.doctor_says(&["✓ claude 的设置里"]);
    bot.config("approval.wait_secs = 5").doctor_says(&["· claude 的设置里 wecrew 的条目已过时"]);
}
