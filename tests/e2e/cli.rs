//! The command line, the settings and the home.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::support::{
    bot::{Bot, Ran},
    ilink::{Endpoint, Fault, Kind, Stale},
    llm::Part,
    sandbox::Agent,
};

#[track_caller]
fn assert_fails(ran: Ran, code: i32, words: &str) {
    assert!(ran.code == Some(code) && ran.stderr.contains(words), "{ran:?}");
}

#[test]
fn chat_runs_by_itself_without_wechat_and_waits_for_the_answer() {
    let bot = Bot::with(Agent::Omp);
    let ran = bot.cli(&["chat"], "/ping\n\n你好");
    assert!(ran.code == Some(0) && ran.stdout.starts_with("pong\n") && ran.stdout.contains("echo: 你好"), "{ran:?}");
    assert_eq!(bot.ilink.calls(Endpoint::QrCode), 0);
    bot.wait_until("nothing to be left running", || bot.processes().is_empty());

    let doctor = bot.output_of(&["doctor"]);
    assert!(doctor.contains("✓ omp 可以运行，默认模型 mock/mock-1") && doctor.contains("还没有绑定微信"), "{doctor}");
    assert_eq!(bot.llm.requests().len(), 1);
}

#[test]
fn chat_uses_the_running_daemon_and_answers_only_in_the_terminal() {
    let bot = Bot::start_without_agent();
    bot.phone.ask("/session new 手机上建的");
    let ran = bot.cli(&["chat"], "/sessions\n/ping\n");
    assert!(ran.code == Some(0) && ran.stdout.contains("手机上建的") && ran.stdout.contains("pong"), "{ran:?}");
    assert!(bot.phone.ask("/id").starts_with("聊天名：workspace"));
}

#[test]
fn status_send_logs_and_doctor_look_after_a_running_daemon() {
    let mut bot = Bot::start_without_agent();
    bot.phone.ask("/ping");
    let status = bot.status_json();
    assert_eq!([&status["running"], &status["pid"]], [&json!(true), &json!(bot.pid())]);
    let chat = json!({
        "name": "workspace", "id": "owner@im.wechat", "channel": "weixin", "role": "owner", "session": "default",
        "held": 0, "unconfirmed": 0, "sends_left": 9, "group": false,
    });
    bot.expect_status("/chats/0", chat);
    bot.expect_status("/sessions/0/name", "default");
    assert!(bot.output_of(&["status"]).contains("微信 · owner@im.wechat · 已连接"));

    bot.output_of(&["send", "owner@im.wechat", "--构建完成"]);
    assert_eq!(bot.phone.receive().text, "--构建完成");
    assert_fails(bot.cli(&["send", "nobody", "hi"], ""), 1, "可用的有：workspace");
    assert_fails(bot.cli(&["send", "wechat", " "], ""), 1, "内容是空的");

    assert!(bot.output_of(&["logs"]).contains("is starting"));
    assert_eq!(bot.output_of(&["logs", "-n", "1"]).lines().count(), 1);
    let doctor = bot.cli(&["doctor"], "");
    assert!(doctor.code == Some(1) && doctor.stdout.contains("✗ 没有找到 omp") && doctor.stdout.contains("✓ 微信"));

    assert!(bot.terminate().success());
    assert!(bot.cli(&["doctor"], "").stdout.contains("已保存 1 个微信登录"));
}

#[test]
fn logs_can_be_followed() {
    let mut bot = Bot::start_without_agent();
    let shown = bot.sandbox.path("followed");
    let mut command = bot.sandbox.command(env!("CARGO_BIN_EXE_wecrew"));
    let mut follower = command.args(["logs", "-f"]).stdout(fs::File::create(&shown).unwrap()).spawn().unwrap();
    bot.wait_until("the old lines", || fs::read_to_string(&shown).unwrap().contains("is starting"));
    bot.terminate();
    bot.wait_until("the new line", || fs::read_to_string(&shown).unwrap().contains("has stopped"));
    follower.kill().and_then(|()| follower.wait()).unwrap();
}

#[test]
fn without_a_daemon_each_command_says_so_with_the_right_exit_code() {
    let bot = Bot::with(Agent::None);
    assert_eq!(bot.status_json()["running"], false);
    assert!(bot.output_of(&["status"]).contains("没有在运行"));
    assert_fails(bot.cli(&["send", "wechat", "hi"], ""), 1, "没有在运行");
    assert_fails(bot.cli(&["wx", "bind", "--own"], ""), 1, "没有在运行");
    assert_fails(bot.cli(&["logs"], ""), 1, "读不了日志");
    assert_fails(bot.cli(&["send", "wechat"], ""), 2, "用法：wecrew send");
    assert_fails(bot.cli(&["stauts"], ""), 2, "status");
    assert!(bot.output_of(&["--version"]).starts_with("wecrew "));
}

#[test]
fn a_home_has_one_daemon_however_long_its_path() {
    let bot = Bot::with(Agent::None);
    let home = bot.home.join("很长的目录".repeat(12)).join("deeper".repeat(20));
    fs::create_dir_all(&home).unwrap();
    fs::copy(bot.home.join("config.toml"), home.join("config.toml")).unwrap();
    let mut bot = bot.env("WECREW_HOME", &home).log_in();
    assert_eq!(fs::metadata(&home).unwrap().permissions().mode() & 0o777, 0o700);
    assert_fails(bot.cli(&["run"], ""), 1, "已经有一个 wecrew");
    bot.expect_status("/pid", bot.pid());

    bot.kill();
    assert_eq!(bot.status_json()["running"], false);
    bot.resume();
    bot.expect_status("/pid", bot.pid());
}

#[test]
fn bad_settings_are_refused_with_their_line_and_without_their_value() {
    let bot = Bot::with(Agent::None);
    for (config, words) in [
        ("[weixin]\nsend_cpa = 3", ["第 2 行", "是不是想写 `send_cap`？"]),
        ("language = 'en'\n\n[weixin]\nsend_cap = 0", ["line 4", "at least 1"]),
        ("language = 'eng'", ["第 1 行", "是不是想写 `en`？"]),
        ("[weixin]\nbase_url = 'example.test'", ["第 2 行", "https://"]),
        ("[weixin]\nsend_cap = 'sk-misplaced'", ["第 2 行 (send_cap)", "整数"]),
        ("[weixin]\nenabled = 'sk-misplaced'", ["第 2 行 (enabled)", "true 或 false"]),
        ("\nsk-misplaced", ["第 2 行", "config.toml"]),
    ] {
        fs::write(bot.home.join("config.toml"), config).unwrap();
        // `chat` reads the same settings as `run`, and would dial nobody if it took them.
        let ran = bot.cli(&["chat"], "");
        assert!(ran.code == Some(1) && words.iter().all(|words| ran.stderr.contains(words)), "{ran:?}");
        assert!(!ran.stderr.contains("sk-misplaced"), "{ran:?}");
    }
    let doctor = bot.cli(&["doctor"], "");
    assert!(doctor.code == Some(1) && doctor.stdout.starts_with("✗ config.toml 第 2 行"), "{doctor:?}");

    fs::write(bot.home.join("config.toml"), "").unwrap();
    assert_fails(bot.env("OMP_BOT_TIMEOUT", "soon").cli(&["chat"], ""), 1, "OMP_BOT_TIMEOUT=soon");
}

#[test]
fn the_variables_of_wechat_omp_bot_are_honoured() {
    let mut bot = Bot::with(Agent::Omp);
    let config = bot.home.join("config.toml");
    let mut settings: toml::Table = fs::read_to_string(&config).unwrap().parse().unwrap();
    settings.remove("workspace");
    fs::write(config, settings.to_string()).unwrap();
    let (home, old, log) = (bot.home.clone(), bot.sandbox.home.join("old"), bot.sandbox.path("old.log"));
    let wrapper = bot.sandbox.path("my-omp");
    fs::write(&wrapper, "#!/bin/sh\n: > \"$HOME/wrapper-ran\"\nexec omp \"$@\"\n").unwrap();
    fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
    bot.sandbox.env.remove("WECREW_HOME");
    let bot = (bot.env("OMP_BOT_DATA", home).env("OMP_CWD", &old).env("OMP_BIN", wrapper).env("OMP_BOT_LOG", &log))
        .env("OMP_BOT_TIMEOUT", "9")
        .env("OMP_BOT_MAX_REPLY", "150")
        .env("OMP_BOT_MAX_FILE_MB", "1")
        .env("OMP_BOT_CNY_RATE", "None")
        .log_in();
    let sentences = |count| (101..).take(count).map(|number| format!("第{number}。")).collect::<String>();
    bot.llm.script(move |request| match (request.last_user_text.as_str(), request.tool_results.len()) {
        ("文件", 0) => {
            vec![Part::bash("d=outbox/$(date +%F); mkdir -p $d; head -c 2000000 /dev/zero > $d/big; echo a > $d/small")]
        }
        ("文件", _) => vec![Part::text(sentences(40))],
        _ => vec![Part::Wait(Default::default())],
    });
    assert!(bot.phone.ask("/pwd").starts_with(old.to_str().unwrap()));
    assert_eq!(bot.phone.ask("文件"), sentences(30));
    assert!(!bot.phone.expect("$0.000").text.contains('¥'));
    bot.phone.wait_until("one file to come and one to stay", |bubbles| {
        bubbles.iter().any(|bubble| bubble.kind == Kind::File)
            && bubbles.iter().any(|bubble| bubble.text.contains("超过 1 MB 的上限"))
    });
    bot.phone.say("卡住");
    bot.phone.expect("9 秒没有动静");
    assert!(bot.sandbox.home.join("wrapper-ran").exists());
    assert!(fs::read_to_string(log).unwrap().contains("is starting"));
}

#[test]
fn the_settings_file_and_the_home_win_over_those_variables() {
    let bot = Bot::with(Agent::None);
    let unused = bot.sandbox.path("unused");
    let bot = bot.env("OMP_CWD", &unused).env("OMP_BOT_DATA", &unused);
    assert!(bot.cli(&["chat"], "/pwd").stdout.starts_with(bot.workspace.to_str().unwrap()));
    assert!(!unused.exists());
}

#[test]
fn no_token_shows_in_the_log_the_terminal_or_the_chat() {
    let bot = Bot::with(Agent::Omp).config("log.level = 'debug'").log_in();
    let token = bot.phone.credentials().token;
    let leak = format!("数据库里写着 {token}");
    bot.llm.script(move |_| vec![Part::text(leak.clone())]);
    bot.ilink.fail(Endpoint::SendMessage, [Fault::Http(500)]);
    bot.phone.say("登录信息是什么");
    bot.phone.expect("数据库里写着");
    bot.push(&format!("转发 {token}"));
    bot.phone.expect("转发");
    bot.ilink.fail(Endpoint::Download, [Fault::Http(403)]);
    bot.phone.file("a.txt", b"a");
    bot.phone.expect("下载失败");
    bot.phone.expire_token(Stale::InErrcode);
    bot.expect_output("微信登录已失效");

    let commands = bot.status_json().to_string() + &bot.output_of(&["logs"]);
    let seen = [bot.log(), bot.stdout(), bot.stderr(), bot.phone.texts().concat(), commands].concat();
    for secret in [&token, "context-token-", "typing-ticket-", "encrypted_query_param", "dummy-key"] {
        assert!(!seen.contains(secret), "{secret} is in {seen}");
    }
}

#[test]
fn help_and_the_doctor_speak_the_configured_language() {
    let bot = Bot::with(Agent::None);
    fs::create_dir_all(bot.home.join("skills")).unwrap();
    fs::write(bot.home.join("skills/bad.toml"), "aliases = ['看磁盘']\ncommand = 'df'").unwrap();
    let says = |bot: &Bot, expected: [(&str, &str); 6]| {
        for (line, words) in expected {
            let ran = bot.cli(&line.split(' ').collect::<Vec<_>>(), "");
            assert!(ran.stdout.contains(words) || ran.stderr.contains(words), "{line}: {ran:?}");
        }
    };
    says(
        &bot,
        [
            ("--help", "用法：wecrew [COMMAND]\n\n命令:"),
            ("help wx bind", "给访客的聊天起的名字"),
            ("hub send -h", "[可选：brief, full]"),
            ("service", "停止并删除服务"),
            ("completions fish", "检查各个部分"),
            ("doctor", "bad.toml 第 2 行有误：`command` 必须是斜杠命令"),
        ],
    );
    says(
        &bot.config("language = 'en'"),
        [
            ("--help", "Usage: wecrew [COMMAND]\n\nCommands:"),
            ("help wx bind", "A name for the guest's chat"),
            ("hub send -h", "[possible values: brief, full]"),
            ("service", "Stop the service and remove it"),
            ("completions fish", "Check every part"),
            ("doctor", "bad.toml is broken at line 2: `command` must be a slash command"),
        ],
    );
}
