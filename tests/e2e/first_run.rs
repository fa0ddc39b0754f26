//! The first run in a terminal, and the report for when its contact with Tencent fails.

use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::{Child, Stdio},
};

use serde_json::json;

use crate::{
    components::{cache, hub::Hub, installed, link_omp, put_npm, real_model, with_pip},
    support::{
        bot::{BINARY, Bot, OWNER},
        ilink::LoginStep,
        sandbox::{Agent, DUMMY_KEY},
        wecom::{Office, SECRET},
    },
};

/// `wecrew` in a terminal, which `script` gives it.
struct Terminal<'a> {
    bot: &'a Bot,
    script: Child,
    screen: PathBuf,
    /// How many bytes of the screen have been read.
    read: usize,
}

impl Terminal<'_> {
    fn open(bot: &Bot) -> Terminal<'_> {
        let (output, screen) = tempfile::NamedTempFile::new_in(bot.sandbox.path("tmp")).unwrap().keep().unwrap();
        let mut script = bot.sandbox.command("/usr/bin/script");
        script.args(["-qec", "exec \"$WECREW\"", "/dev/null"]).env("WECREW", BINARY);
        bot.journal().attach(screen.clone());
        Terminal { bot, script: script.stdin(Stdio::piped()).stdout(output).spawn().unwrap(), screen, read: 0 }
    }

    fn shown(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.screen).unwrap()).into_owned()
    }

    #[track_caller]
    fn expect(&mut self, words: &str) {
        self.bot.wait_until(&format!("the terminal to show {words:?}"), || self.shown()[self.read..].contains(words));
        self.read += self.shown()[self.read..].find(words).unwrap() + words.len();
    }

    #[track_caller]
    fn answer(&mut self, question: &str, typed: &str) {
        self.expect(question);
        write!(self.script.stdin.as_ref().unwrap(), "{typed}\r").unwrap();
    }

    fn interrupt(mut self) -> String {
        self.script.stdin.as_ref().unwrap().write_all(b"\x03").unwrap();
        self.script.wait().unwrap();
        self.shown()
    }
}

#[test]
fn with_no_agent_it_installs_omp_signs_in_greets_and_hands_over_to_the_service() {
    let bot = Bot::with(Agent::OmpWithoutKey).env("MY_API_KEY", "for the agent");
    let path = bot.sandbox.path("bin");
    fs::remove_file(path.join("omp")).unwrap();
    put_npm(&bot, &link_omp());
    let calls = bot.stand_in("systemctl", "");
    let bot = bot.env("PATH", path);
    add_provider_to_omp(&bot);
    let mut terminal = Terminal::open(&bot);
    terminal.answer("现在安装 omp", "好的");
    terminal.expect("下面是 omp 自己的登录");
    terminal.answer("Enter number", "0");
    terminal.answer("再试", "y");
    terminal.expect("Enter number");
    let shown = terminal.shown();
    let number = shown.lines().find_map(|line| line.trim().strip_suffix(". Scripted")).unwrap();
    terminal.answer("", number);
    terminal.answer("Paste your key", DUMMY_KEY);
    terminal.expect("可以使用：omp。");

    terminal.expect("请用微信扫码");
    bot.ilink.script_login([LoginStep::Confirm(OWNER)]);
    terminal.expect("可以试试");
    bot.exchange("10分钟后提醒我喝水", "可以试试");
    bot.phone.expect("喝水");
    bot.exchange("hello", "echo: hello");
    for component in ["semantic", "rerank", "ocr"] {
        terminal.answer(&format!("安装 {component}"), "");
    }
    terminal.answer("装成服务", "嗯？");
    terminal.answer("装成服务", "Ｙ");
    terminal.answer("MY_API_KEY", "");
    terminal.expect("已启动");
    assert!(terminal.script.wait().unwrap().success());
    assert!(fs::read_to_string(calls).unwrap().contains("restart wecrew"));
    let units = bot.sandbox.home.join(".config/systemd/user");
    let unit = fs::read_to_string(units.read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    assert!(unit.contains("MY_API_KEY=for the agent") && unit.contains("state/bin/wecrew"), "{unit}");
}

/// Adds the scripted LLM to the list of `omp login`. Its model is of use only once a key has been pasted there.
fn add_provider_to_omp(bot: &Bot) {
    let cost = json!({"input": 1, "output": 1, "cacheRead": 0, "cacheWrite": 0});
    let model = json!({"id": "mock-1", "name": "mock-1", "input": ["text"], "cost": cost, "contextWindow": 200_000, "maxTokens": 8192});
    let provider = json!({"baseUrl": format!("{}/v1", bot.llm.url()), "api": "openai-completions", "models": [model]});
    let oauth = r#"{ name: "Scripted", login: (ui) => ui.onPrompt({ message: "Paste your key" }) }"#;
    let folder = bot.sandbox.home.join(".omp/agent/extensions");
    fs::create_dir_all(&folder).unwrap();
    let code =
        format!("export default (omp) => omp.registerProvider('scripted', {{ ...{provider}, oauth: {oauth} }});");
    fs::write(folder.join("scripted.js"), code).unwrap();
}

#[test]
fn an_agent_that_is_signed_in_becomes_the_default_and_a_mirror_is_asked_for() {
    let mirror = Hub::serve(real_model(), []);
    let mut bot = with_pip(&cache("wheels")).config("weixin.enabled = false");
    for agent in [Agent::Claude, Agent::Codex] {
        bot.sandbox.install(agent, &bot.llm);
    }
    bot.sandbox.env.remove("ANTHROPIC_API_KEY");
    bot.launch();
    bot.expect_output("is running");
    bot.terminate();
    assert!(!bot.stdout().contains("[y/N]"), "nobody can answer without a terminal");

    let mut terminal = Terminal::open(&bot);
    terminal.expect("Ready: codex. The default is codex");
    terminal.answer("Install semantic", "y");
    ["Install rerank", "Install ocr", "as a service"].into_iter().for_each(|question| terminal.answer(question, "no"));
    terminal.expect("huggingface.co cannot be reached");
    terminal.answer("address of a mirror", "不知道");
    terminal.answer("no web address", &format!(" {} ", mirror.url));
    terminal.expect("semantic is installed");
    terminal.expect("keeps running");
    assert_eq!(installed(&bot), ["semantic"]);
    assert!(bot.cli(&["chat"], "hello\n").stdout.contains("echo: hello"));
    assert!(!bot.cli(&["install", "rerank"], "").stderr.contains("cannot be reached"), "the mirror is kept");
    terminal.interrupt();

    let mut again = Terminal::open(&bot);
    again.expect("is running");
    assert!(!again.interrupt().contains("Ready"));
}

#[test]
fn the_report_has_the_shapes_of_frames_and_nothing_private() {
    let mut bot = Bot::start();
    bot.exchange("暗号是菠萝", "echo: ");
    bot.terminate();
    let mut office = Office::open(bot);
    office.owner.ask("/ping 菠萝");
    for daemon in [concat!("daemon: ", env!("CARGO_PKG_VERSION")), "daemon: not running"] {
        assert!(office.bot.cli(&["doctor", "--report"], "").stdout.contains("state/report.txt"));
        let report = fs::read_to_string(office.bot.home.join("report.txt")).unwrap();
        for words in
            [daemon, "omp 18.2.3", "get_qrcode_status: {", "context_token: string", r#"cmd: "aibot_msg_callback""#]
        {
            assert!(report.contains(words), "{words} is not in {report}");
        }
        let tokens = office
            .bot
            .query::<String>("SELECT token FROM bindings UNION SELECT address FROM chats WHERE channel = 'weixin'");
        let private = ["菠萝", SECRET, DUMMY_KEY, office.bot.sandbox.home.to_str().unwrap()];
        assert!(
            private.into_iter().chain(tokens.iter().map(String::as_str)).all(|it| !report.contains(it)),
            "{report}"
        );
        if daemon.ends_with(env!("CARGO_PKG_VERSION")) {
            office.bot.terminate();
        }
    }
}
