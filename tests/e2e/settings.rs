//! Changing the settings by talking and by editing, and reloading.

use std::{fs, io::Write, path::PathBuf};

use crate::support::{bot::Bot, llm::Part, sandbox::Agent, wecom::Office};

const EDITED: &str = "config.toml 被改动了";

impl Bot {
    fn settings_file(&self) -> PathBuf {
        self.home.join("config.toml")
    }

    fn settings_text(&self) -> String {
        fs::read_to_string(self.settings_file()).unwrap()
    }

    fn append_settings(&self, lines: &str) {
        fs::File::options().append(true).open(self.settings_file()).unwrap().write_all(lines.as_bytes()).unwrap();
    }

    /// Reads on until a question with these words, and gives its code.
    #[track_caller]
    fn code_of(&self, words: &str) -> String {
        self.phone.expect(words);
        self.query("SELECT code FROM questions ORDER BY id DESC").remove(0)
    }

    #[track_caller]
    fn expect_mode(&self, mode: &str) {
        let rules = self.exchange("/rules", "模式");
        assert!(rules.contains(mode), "{rules}");
        self.let_sends_land();
    }

    /// One that a stop cuts off is repeated.
    fn let_sends_land(&self) {
        self.wait_until("the sends to land", || {
            self.query::<i64>("SELECT id FROM sends WHERE taken_at IS NULL").is_empty()
        });
    }
}

#[test]
fn an_agent_changes_settings_but_only_the_owner_widens_rights() {
    let bot = Bot::with(Agent::Omp).config("approval.mode = 'off'\nagents.codex.args = ['--api-key', 'hunter2']");
    bot.append_settings("[footer]\n# mine\ncny_rate = 7.0 # today\n");
    let bot = bot.log_in();
    let (gates, before) = (bot.llm.take_orders(), bot.settings_text());

    let listed = bot.exchange(r#"call settings {"find": "agents"}"#, "got: ");
    assert!(listed.contains("agents.max_live = 8（整数，默认 8）最多同时运行"), "{listed}");
    assert!(listed.contains(r#"agents.codex.args = ["--api-key","***"]"#), "{listed}");
    let diff = "- footer.cny_rate = 7.0\n+ footer.cny_rate = 0";
    assert!(bot.exchange(r#"call settings {"set": {"footer.cny_rate": 0}}"#, diff).contains('¥'));
    bot.exchange(r#"call settings {"set": {"footer.cny_rate": 0, "agents.busy": "ster"}, "write": true}"#, "`steer`？");
    assert_eq!(bot.settings_text(), before);
    let saved = bot.exchange(r#"call settings {"set": {"footer.cny_rate": 0}, "write": true}"#, "7.0 → 0");
    assert!(!saved.contains('¥') && !saved.contains("reload"), "it counts for this very turn: {saved}");
    assert_eq!(bot.settings_text(), before.replace("7.0 # today", "0 # today"));

    bot.exchange(r#"call settings {"set": {"guests.env": ["MINE"]}, "write": true}"#, r#"guests.env: [] → ["MINE"]"#);
    bot.phone.expect("尚未写入");
    bot.exchange("好，先等等", "echo: 好");
    assert!(!bot.settings_text().contains("MINE"));
    bot.exchange("1", "设置已更新");
    assert!(bot.settings_text().contains("MINE"));

    let wecrew = env!("CARGO_BIN_EXE_wecrew");
    bot.exchange(&format!("run {wecrew} init --approval all; {wecrew} reload"), "不能代替主人");
    assert!(bot.settings_text().contains("\"off\""));

    // A reload lets the running turn end, and the next waits for the new daemon.
    bot.phone.say("hold work");
    gates.wait_at("work");
    bot.exchange("/config reload", "等 1 个任务结束");
    bot.exchange("next", "排队");
    assert!(bot.cli(&["reload"], "").stderr.contains("已经在重启了"));
    gates.open("work");
    ["work begun and finished", "wecrew 已重启", "echo: next"]
        .into_iter()
        .for_each(|words| drop(bot.phone.expect(words)));
    assert_eq!((bot.times_told("and finished"), bot.times_told("中断"), bot.times_told("hunter2")), (1, 0, 0));
    assert_eq!((bot.status_json()["pid"].clone(), bot.log().matches("is starting").count()), (bot.pid().into(), 2));

    // One that is called off lets the queue go on.
    let mended = bot.settings_text().len() as u64;
    bot.phone.say("hold more");
    gates.wait_at("more");
    bot.exchange("/config reload", "等 1 个任务结束");
    bot.exchange("behind", "排队");
    bot.append_settings("broken\n");
    bot.phone.expect("改好之前");
    gates.open("more");
    ["没有重启", "echo: behind"].into_iter().for_each(|words| drop(bot.phone.expect(words)));
    fs::File::options().write(true).open(bot.settings_file()).unwrap().set_len(mended).unwrap();

    bot.phone.say("hold forever");
    gates.wait_at("forever");
    assert!(bot.output_of(&["reload", "--wait", "0"]).contains("已重启"));
    bot.phone.expect("被中断");
}

#[test]
fn no_kind_of_restart_gets_an_edit_past_the_owner() {
    let mut bot = Bot::start_without_agent();
    let original = bot.settings_text();
    bot.exchange("/ping", "pong");
    bot.append_settings("[approval]\nmode = 'off'\n[files]\nmax_send_mb = 3\n");
    bot.phone.expect(r#"approval.mode: "danger" → "off""#);
    bot.phone.expect("files.max_send_mb: 20 → 3");
    bot.expect_mode("danger");

    assert!(bot.output_of(&["reload"]).contains("approval.mode 的改动还没有得到主人确认"));
    bot.expect_mode("danger");
    bot.restart();
    bot.expect_output("approval.mode 的改动还没有得到主人确认");
    bot.expect_mode("danger");
    assert!(bot.cli(&["doctor"], "").stdout.contains("approval.mode 的改动"));
    assert_eq!(bot.times_told(EDITED), 1);
    bot.exchange("2", "改了回去");
    assert_eq!(bot.settings_text(), format!("{original}[approval]\n[files]\nmax_send_mb = 3\n"));

    // The daemon is killed before it has seen the edit.
    bot.let_sends_land();
    bot.kill();
    bot = bot.config("approval.mode = 'off'");
    bot.resume();
    let first = bot.code_of(EDITED);
    bot.expect_mode("danger");
    bot = bot.config("agents.omp.bin = '/bin/sh'");
    let second = bot.code_of("/bin/sh");
    assert!(!bot.phone.ask(&format!("{first} 1")).contains("已更新"));
    bot.exchange(&format!("{second} 1"), "agents.omp.bin 要重启后才生效");
    bot.expect_mode("off");

    // What the owner does at the computer needs no question.
    let asked = bot.times_told(EDITED);
    bot.output_of(&["init", "--approval", "all"]);
    bot.output_of(&["init", "--approval", "danger"]);
    bot.expect_mode("danger");
    bot.kill();
    bot.output_of(&["init", "--approval", "off"]);
    bot.resume();
    bot.expect_mode("off");
    bot.terminate();
    bot = bot.config("guests.daily_usd = 50");
    bot.resume();
    bot.exchange("/config guests.daily", "= 50");
    assert_eq!(bot.times_told(EDITED), asked);
}

#[test]
fn slips_and_secrets_change_nothing_and_a_broken_file_is_named_once() {
    let bot = Bot::with(Agent::None).config("agents.codex.args = ['--token=hunter2']");
    // As among dotfiles.
    let target = bot.sandbox.home.join("mine.toml");
    fs::rename(bot.settings_file(), &target).unwrap();
    std::os::unix::fs::symlink(&target, bot.settings_file()).unwrap();
    let bot = bot.log_in();
    let original = bot.settings_text();
    for (said, reply) in [
        ("/config", "--token=***"),
        ("/config 人民币", "footer.cny_rate = 7.0"),
        ("/config set aproval.mode all", "是不是 approval.mode"),
        ("/config set agents.max_live 0", "不能小于 1"),
        ("/config set prices.x.input 1", "还缺少 `output`"),
        ("/config set wecom.secret abc", "涉及密钥"),
        ("/config set agents.omp.args [“--api-key”, “abc”]", "涉及密钥"),
        ("/config reset agents.codex", "涉及密钥"),
        ("/config preview approval.mode = off", "要主人确认"),
        ("/config set prices.'m-5.5' {input = 1, output = 2}", r#"prices."m-5.5".output: 未设置 → 2"#),
        ("拒绝", "保持原样"),
    ] {
        bot.exchange(said, reply);
    }
    assert_eq!(bot.settings_text(), original);
    bot.exchange("/config set weixin.send_cap 4", "10 → 4");
    bot.expect_status("/chats/0/sends_left", 3);
    bot.exchange("/config reset weixin.send_cap", "4 → 10");

    bot.append_settings("[agents]\nmax_lives = 2\n");
    bot.phone.expect("是不是想写 `max_live`？\n改好之前继续使用原来的设置");
    let refused = bot.cli(&["reload"], "");
    assert!(refused.code == Some(1) && refused.stderr.contains("没有重启：config.toml 第"), "{refused:?}");
    bot.append_settings("# still broken\n");
    bot.exchange("/config set log.level debug", "没有修改");
    fs::write(target.with_extension("new"), format!("language = 'en'\n{original}")).unwrap();
    fs::rename(target.with_extension("new"), &target).unwrap();
    bot.phone.expect("language 要重启后才生效");
    assert_eq!((bot.times_told("改好之前"), bot.times_told("hunter2")), (1, 0));
    bot.output_of(&["reload"]);
    bot.exchange("/config language", "The language of chats");
    assert!(bot.settings_file().is_symlink());
}

#[test]
fn settings_are_for_the_owner_in_private() {
    let Office { owner, wecom, bot: _bot } = &Office::start(Agent::None, "");
    owner.ask("/allow mei");
    for command in ["/config", "/config set approval.mode all", "/config reload"] {
        assert!(wecom.private("mei").ask(command).contains("只有主人"), "{command}");
        assert!(wecom.group("wrAbC", "lin").ask(command).contains("私聊"), "{command}");
    }
    assert!(owner.ask("/config set approval.mode off").contains("放宽权限"));
    owner.say("1");
    owner.expect("设置已更新");
}

#[test]
fn the_footer_follows_its_style_and_a_failure_has_none_of_zeros() {
    let bot = Bot::start();
    bot.llm.take_orders();
    let footers =
        || ["say 好", "/ping", "现在什么状态"].map(|text| bot.phone.ask(text).split("\n— ").nth(1).map(str::to_owned));
    let [answer, command, skill] = footers().map(Option::unwrap);
    assert!(
        answer.contains("输入 100") && command.contains("0 token") && skill.contains("/agent"),
        "{answer} {command} {skill}"
    );
    let failed = bot.exchange("fail 400", "模型调用失败");
    assert!(!failed.contains("token"), "{failed}");

    bot.phone.ask("/config set footer.style short");
    let [answer, command, skill] = footers().map(Option::unwrap);
    assert!(answer.starts_with("160 token · $"), "{answer}");
    assert_eq!([command, skill], ["本地", "本地 · 理解错了发 /agent"]);

    bot.phone.ask("/config set footer.style off");
    assert_eq!(footers(), [None, None, None]);
    bot.llm.script(|request| match request.tool_results.is_empty() {
        true => vec![Part::bash("echo new > made.txt")],
        false => vec![Part::text("写好了")],
    });
    let answer = bot.exchange("写个文件", "写好了");
    assert!(answer.contains("made.txt") && !answer.contains("token"), "{answer}");
}
