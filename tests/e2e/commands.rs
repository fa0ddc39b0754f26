//! The local commands that need no running turn. None of these bots has an agent, so none can have spent a token.

use std::{fs, path::PathBuf, time::SystemTime};

use crate::support::{bot::Bot, sandbox::Agent};

/// Each message gets exactly one reply, which has these words and says that it was free.
#[track_caller]
fn check(bot: &Bot, transcript: &[(&str, &str)]) {
    for (said, words) in transcript {
        let reply = bot.phone.ask(said);
        assert!(reply.contains(words) && reply.ends_with("0 token"), "{said} got {reply}");
    }
}

fn repository(bot: &Bot, path: &str, worked_on: SystemTime) -> PathBuf {
    let folder = bot.sandbox.home.join(path);
    fs::create_dir_all(&folder).unwrap();
    assert!(bot.sandbox.command("git").args(["init", "-q"]).current_dir(&folder).output().unwrap().status.success());
    fs::File::open(folder.join(".git/HEAD")).unwrap().set_modified(worked_on).unwrap();
    folder
}

#[test]
fn commands_are_understood_however_a_phone_types_them() {
    check(
        &Bot::start_without_agent(),
        &[
            ("/PING", "pong"),
            ("／ｐｉｎｇ", "pong"),
            ("　/ping。", "pong"),
            ("/ping？", "pong"),
            ("/help", "【常用】\n/status"),
            ("/help 会话", "/session switch 名字"),
            ("/deploy", "没有 /deploy 这个命令。/help"),
            ("/H", "/pending"),
            ("/？", "/pending"),
            ("／help　cd", "/cd 路径或项目名"),
            ("/hepl", "是不是想用 /help"),
            ("/sesion new x", "是不是想用 /session？"),
            ("/cd", "用法：\n/cd"),
            ("/id", "id：owner@im.wechat"),
            ("/outbox", "发件箱是空的"),
            ("/pending", "没有暂存"),
            ("/more", "没有暂存"),
            ("/stop", "现在没有任务在运行"),
            ("/new", "小提示："),
            ("/clear", "开始新对话"),
        ],
    );
}

#[test]
fn sessions_are_made_described_switched_and_removed_by_their_chinese_names() {
    let mut bot = Bot::start_without_agent();
    check(
        &bot,
        &[
            ("／session　new　周报　每周 汇总", "已新建并切换到会话 周报"),
            ("/session new 周报", "已经存在"),
            ("/session new ../x", "会话名最多"),
            ("/session new Blog", "已新建"),
            ("/session desc 周报 给老板看", "会话 周报 的描述：给老板看"),
            ("/session switch 没有的", "没有叫 没有的 的会话"),
            ("/Session Switch 周报", "已切换到会话 周报"),
        ],
    );
    bot.expect_status("/chats/0/held", 0);
    bot.restart();
    check(
        &bot,
        &[
            ("/sessions", "▶ 周报（当前） · 给老板看 · 0 条消息"),
            ("/sessions blog", "切换：/session switch Blog"),
            ("/session rm default", "不能删除"),
            ("/session rm 周报", "已切换到会话 default"),
            ("/sessions", "共 2 个会话"),
        ],
    );
}

#[test]
fn a_folder_is_entered_by_its_path_its_name_or_its_number() {
    let bot = Bot::start_without_agent();
    check(&bot, &[("/pwd", bot.workspace.to_str().unwrap()), ("/projects", "没找到 git 仓库")]);
    let old = repository(&bot, "code/old shop", SystemTime::UNIX_EPOCH);
    let new = repository(&bot, "code/网站", SystemTime::now());
    let (old, new) = (format!("{}\n", old.display()), format!("{}\n", new.display()));
    check(
        &bot,
        &[
            ("/projects", "【1】~/code/网站\n【2】~/code/old shop"),
            ("２", &old),
            ("/pwd", &old),
            ("/cd 网站", &new),
            ("/cd ../old shop", &old),
            ("／cd　～／code／网站", &new),
            ("/cd 不存在", "找不到目录或项目 不存在"),
            ("/pwd", &new),
            ("/session switch default", "default"),
        ],
    );
    repository(&bot, "fork/网站", SystemTime::UNIX_EPOCH);
    check(&bot, &[("/cd 网站", "【2】~/fork/网站"), ("2", "fork/网站\n")]);
}

#[test]
fn without_an_agent_it_says_how_to_get_one_and_keeps_the_message() {
    let bot = Bot::start_without_agent();
    bot.expect_output("npm install -g");
    for said in ["你好", "/etc/hosts 里有什么", "/login 接口报 500"] {
        let reply = bot.phone.ask(said);
        assert!(
            reply.contains("没有找到 omp") && reply.contains("npm install -g") && reply.contains("已保留"),
            "{reply}"
        );
    }
    for command in ["/status", "/model", "/compact", "/restart"] {
        assert!(bot.phone.ask(command).contains("npm install -g"), "{command}");
    }
    check(&bot, &[("/pending", "/etc/hosts 里有什么"), ("/pending clear", "已清除 3 条")]);
}

#[test]
fn an_agent_without_a_key_gets_the_same_help() {
    let bot = Bot::with(Agent::OmpWithoutKey).log_in();
    bot.phone.say("你好");
    bot.phone.expect("omp 还没有登录");
    bot.phone.expect("/login");
    check(&bot, &[("/ping", "pong")]);
    let doctor = bot.cli(&["doctor"], "");
    assert!(doctor.code == Some(1) && doctor.stdout.contains("✗ omp 还没有登录"), "{doctor:?}");
}

#[test]
fn in_english_nothing_is_chinese() {
    let bot = Bot::with(Agent::None).config("language = 'en'").log_in();
    assert_eq!(bot.phone.ask("/ping"), "pong\n\n— local · 0 tokens");
    for said in ["/help", "/hepl", "/sessions", "/new", "/status", "hello", "/pending", "/projects", "/outbox"] {
        bot.phone.ask(said);
    }
    let terminal = bot.stdout() + &bot.output_of(&["status"]) + &bot.cli(&["doctor"], "").stdout;
    let all = terminal + &bot.phone.texts().concat();
    assert!(all.contains("write to the bot first") && all.contains("WeChat · owner@im.wechat · connected"), "{all}");
    assert!(!all.contains(|letter| ('\u{4e00}'..='\u{9fff}').contains(&letter)), "{all}");
}
