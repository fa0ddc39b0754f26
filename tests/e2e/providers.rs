//! Named providers, and what happens when a provider fails. A second scripted LLM plays the other provider.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use serde_json::json;

use crate::support::{
    bot::Bot,
    llm::{Llm, Part, Request, echo},
    sandbox::{Agent, DUMMY_KEY},
    wecom::Office,
};

const KEY: &str = "key-of-the-other-provider";
const OWN_PLANTED: &str = "planted-own-key";

/// Adds a provider of that name for an agent, whose model is `mock-glm` at the other LLM.
fn with_provider(bot: Bot, other: &Llm, name: &str, agent: &str) -> Bot {
    let (address, url, key) = match agent {
        "claude" => ("ANTHROPIC_BASE_URL", other.url(), "ANTHROPIC_API_KEY"),
        _ => ("OPENAI_BASE_URL", other.url() + "/v1", "OPENAI_API_KEY"),
    };
    let file = bot.home.join("secrets.toml");
    let secrets = fs::read_to_string(&file).unwrap_or_default();
    fs::write(file, format!("{secrets}[providers.{name}.env]\n{key} = {KEY:?}\n")).unwrap();
    bot.config(&format!("[providers.{name}]\nagent = {agent:?}\nmodel = 'mock-glm'\nenv.{address} = {url:?}"))
}

/// Gives the owner's agents every kind of key and address of their own that could win over a provider's.
fn with_own_logins(bot: Bot) -> Bot {
    let env = json!({
        "ANTHROPIC_BASE_URL": bot.llm.url(),
        "ANTHROPIC_AUTH_TOKEN": OWN_PLANTED,
        "ANTHROPIC_CUSTOM_HEADERS": format!("x-own: {OWN_PLANTED}"),
        "ANTHROPIC_MODEL": "mock-own",
    });
    let login =
        json!({"accessToken": format!("sk-ant-oat-{OWN_PLANTED}"), "expiresAt": 4e12, "scopes": ["user:inference"]});
    for (name, text) in [
        (".claude/settings.json", json!({"env": env, "apiKeyHelper": format!("echo {OWN_PLANTED}")}).to_string()),
        (".claude/.credentials.json", json!({"claudeAiOauth": login}).to_string()),
        (".codex/auth.json", json!({"OPENAI_API_KEY": OWN_PLANTED}).to_string()),
        (".codex/.env", format!("OPENAI_API_KEY={OWN_PLANTED}")),
    ] {
        let file = bot.sandbox.home.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    bot.env("CLAUDE_CODE_MAX_RETRIES", "20")
}

/// Has an LLM refuse calls with 429 and this `retry-after`, for as long as the switch is on.
fn limit(llm: &Llm, seconds: u32) -> Arc<AtomicBool> {
    let is_on = Arc::new(AtomicBool::new(true));
    let switch = is_on.clone();
    llm.script(move |request| if is_on.load(Ordering::SeqCst) { refusal(seconds) } else { echo(request) });
    switch
}

fn refusal(seconds: u32) -> Vec<Part> {
    vec![Part::Header("retry-after".into(), seconds.to_string()), Part::HttpError(429, "slow down".into())]
}

/// Returns the last call that was not for a title.
fn last_call(llm: &Llm) -> Request {
    llm.requests().into_iter().rfind(|request| !request.tools.is_empty()).unwrap()
}

#[track_caller]
fn assert_keys_stay_apart(bot: &Bot, other: &Llm) {
    let (own, others) = (bot.llm.all_headers(), other.all_headers());
    assert!(others.contains(KEY) && !others.contains(DUMMY_KEY) && !others.contains(OWN_PLANTED), "{others}");
    assert!(!own.contains(KEY), "{own}");
}

fn open_questions(bot: &Bot) -> Vec<String> {
    bot.query("SELECT title FROM questions WHERE closed_at IS NULL")
}

fn switches_in_the_middle_of_a_turn(agent: Agent, name: &str, in_pane: bool) {
    let bot = with_own_logins(Bot::with(agent)).config(&format!("tmux.always = {in_pane}"));
    let other = Llm::start(bot.journal());
    let bot = with_provider(with_provider(bot, &other, "aaa", name), &other, "glm", name);
    let mut bot = bot.config(&format!("agents.{name}.fallback = ['glm', 'aaa']")).log_in();
    bot.exchange("first words", "echo: first words");
    let own_model = last_call(&bot.llm).model;

    let is_limited = limit(&bot.llm, 40);
    let offer = bot.exchange("the task", "正在重试");
    // On its screen, Claude Code gives the reason only from its third try on.
    assert!(offer.contains(if in_pane && name == "claude" { "没说原因" } else { "被限流" }), "{offer}");
    for words in ["【1】换到 glm", "【2】换到 aaa", "【3】等", "【4】停止"] {
        assert!(offer.contains(words), "{offer}");
    }
    bot.exchange("咋样了", "正在重试，已失败");
    bot.exchange("1", "之前的对话还在");
    bot.phone.expect("echo: the task");
    let call = last_call(&other);
    assert!(call.model == "mock-glm" && call.body.contains("echo: first words"), "{call:?}");
    assert_eq!(bot.times_told("正在重试。"), 1);
    assert_eq!(other.last_header("x-api-key") == KEY, name == "claude");

    bot.restart();
    bot.exchange("over there", "echo: over there");
    assert_eq!(last_call(&other).last_user_text, "over there");

    is_limited.store(false, Ordering::SeqCst);
    let list = bot.exchange("/provider", "【1】");
    assert!(list.contains(&format!("【3】glm（{name} · mock-glm） ← 当前")), "{list}");
    bot.exchange("1", &format!("已换到 {name} 自己的账号"));
    bot.exchange("back home", "echo: back home");
    let call = last_call(&bot.llm);
    assert!(call.model == own_model && call.body.contains("echo: over there"), "{own_model}: {call:?}");
    assert_keys_stay_apart(&bot, &other);
    assert_eq!(bot.guardians().is_empty(), in_pane);
}

#[test]
fn the_newer_omp_switches_in_the_middle_of_a_turn() {
    switches_in_the_middle_of_a_turn(Agent::NewerOmp, "omp", false);
}

#[test]
fn omp_switches_in_the_middle_of_a_turn() {
    switches_in_the_middle_of_a_turn(Agent::Omp, "omp", false);
}

#[test]
fn claude_switches_in_the_middle_of_a_turn() {
    switches_in_the_middle_of_a_turn(Agent::Claude, "claude", false);
}

#[test]
fn codex_switches_in_the_middle_of_a_turn() {
    switches_in_the_middle_of_a_turn(Agent::Codex, "codex", false);
}

#[test]
fn omp_switches_in_a_pane() {
    switches_in_the_middle_of_a_turn(Agent::Omp, "omp", true);
}

#[test]
fn claude_switches_in_a_pane() {
    switches_in_the_middle_of_a_turn(Agent::Claude, "claude", true);
}

#[test]
fn codex_switches_in_a_pane() {
    switches_in_the_middle_of_a_turn(Agent::Codex, "codex", true);
}

#[test]
fn a_blip_passes_in_silence_and_an_offer_lapses_when_the_retry_succeeds() {
    let bot = Bot::with(Agent::NewerOmp).log_in();
    let mut has_failed = false;
    bot.llm.script(move |request| if std::mem::replace(&mut has_failed, true) { echo(request) } else { refusal(1) });
    bot.exchange("a blip", "echo: a blip");
    assert_eq!(bot.times_told("正在重试"), 0);

    let is_limited = limit(&bot.llm, 3);
    bot.exchange("for longer", "正在重试");
    is_limited.store(false, Ordering::SeqCst);
    bot.phone.expect("echo: for longer");
    assert_eq!((open_questions(&bot), bot.times_told("正在重试")), (vec![], 1));
}

#[test]
fn a_wait_outlasts_a_restart_and_keeps_the_order_of_messages() {
    let mut bot = Bot::start();
    let is_limited = limit(&bot.llm, 40);
    bot.phone.say("the task");
    bot.phone.say("the next");
    assert!(bot.phone.expect("正在重试").text.contains("提供方说"));
    bot.exchange("等一等", "自动继续。/stop 可以取消");
    bot.wait_until("the turn to end", || {
        bot.query::<String>("SELECT state FROM turns ORDER BY id") == ["stopped", "held"]
    });
    assert!(bot.exchange("咋样了", "在等提供方恢复").contains("任务中断了"));
    bot.exchange("one more", "自动继续时一起执行");
    bot.kill();
    is_limited.store(false, Ordering::SeqCst);
    bot.resume();
    bot.phone.expect("原来的请求：]\n\nthe task");
    bot.phone.expect("echo: the next");
    bot.phone.expect("echo: one more");
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM interruptions"), [0]);
}

#[test]
fn tries_without_a_known_reset_are_bounded_and_can_be_cancelled() {
    let mut bot = Bot::with(Agent::Claude).log_in();
    let is_limited = limit(&bot.llm, 0);
    let make_due = |bot: &mut Bot, ms_ago: u64, tries: u32| {
        bot.terminate();
        let sql = format!("UPDATE interruptions SET due_at = unixepoch() * 1000 - {ms_ago}, tries = {tries}");
        assert_eq!(bot.database().execute(&sql, []), Ok(1));
        bot.resume();
    };
    bot.exchange("the task", "模型服务限流了");
    bot.phone.expect("【1】等一等");
    bot.exchange("1", "最多试 8 小时");
    make_due(&mut bot, 0, 0);
    bot.phone.expect("还是调不通模型");
    make_due(&mut bot, 0, 6);
    bot.phone.expect("已自动试了 7 次");
    assert_eq!(bot.times_told("模型服务限流了"), 1);

    bot.exchange("1", "自动继续");
    bot.exchange("/stop", "已取消自动继续");
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM interruptions"), [0]);

    bot.exchange("/continue", "【1】等一等");
    bot.exchange("1", "自动继续");
    is_limited.store(false, Ordering::SeqCst);
    make_due(&mut bot, 7_200_000, 0);
    bot.phone.expect("现在继续吗");
    bot.exchange("1", "原来的请求：]\n\nthe task");
}

#[test]
fn the_offer_comes_again_when_the_turn_fails_and_a_bare_number_answers_it() {
    let bot = Bot::with(Agent::Codex);
    let other = Llm::start(bot.journal());
    let bot = with_provider(bot, &other, "glm", "codex").log_in();
    limit(&bot.llm, 25);
    bot.phone.say("the task");
    bot.phone.say("the next");
    bot.phone.expect("正在重试。");
    bot.phone.expect("后面排队的 1 条消息先暂停");
    bot.exchange("1", "中断的任务接着做");
    bot.phone.expect("原来的请求：]\n\nthe task");
    bot.phone.expect("echo: the next");
    assert_eq!(last_call(&other).last_user_text, "the next");
}

#[test]
fn a_subscriptions_reset_is_told() {
    let mut bot = Bot::with(Agent::Claude).env("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat-dummy");
    bot.sandbox.env.remove("ANTHROPIC_API_KEY");
    let bot = bot.log_in();
    let at = jiff::Timestamp::now().as_second() + 3 * 3600;
    let header = |name, value: String| Part::Header(format!("anthropic-ratelimit-unified-{name}"), value);
    bot.llm.script(move |_| {
        let claim = header("representative-claim", "five_hour".into());
        vec![
            header("status", "rejected".into()),
            header("reset", at.to_string()),
            claim,
            Part::HttpError(429, "no".into()),
        ]
    });
    bot.exchange("the task", "提供方说");
    bot.exchange("1", "自动继续");
    assert_eq!(bot.query::<i64>("SELECT due_at / 1000 FROM interruptions"), [at + 5]);
}

#[test]
fn another_agent_gets_a_brief_and_each_conversation_can_be_resumed() {
    let bot = Bot::with(Agent::All).log_in();
    bot.llm.take_orders();
    bot.exchange("write notes.txt hello", "got: ");
    bot.llm.script(|request| if request.model == "mock-1" { refusal(40) } else { echo(request) });
    assert!(bot.exchange("the task", "正在重试").contains("【1】换到 claude 自己的账号"));
    bot.exchange("1", "交接一份摘要");
    bot.phone.expect("原来的请求：]\n\nthe task");
    let notes = last_call(&bot.llm).notes;
    for words in ["You were asked: write notes.txt", "the task\nThat turn did not finish", "changed: notes.txt"] {
        assert!(notes.contains(words), "{notes}");
    }

    bot.llm.script(echo);
    assert!(bot.exchange("/resume notes", "write notes.txt").contains("【1】omp"));
    bot.exchange("1", "已接上 omp");
    assert!(bot.context_at("back again").contains(&"write notes.txt hello".to_owned()));
    for agent in ["omp", "claude", "codex", "acp"] {
        let said = format!("left-in-{agent}");
        bot.exchange(&format!("/new {agent}"), "新");
        bot.exchange(&said, &format!("echo: {said}"));
        bot.exchange("/new", "新");
        assert!(!bot.exchange(&format!("/resume {said}"), &format!("【1】{agent}")).contains("【2】"));
        bot.exchange("1", "已接上");
        assert!(bot.context_at(&format!("again in {agent}")).concat().contains(&said), "{agent}");
    }
}

#[test]
fn a_confined_session_reaches_a_provider_through_the_relay_at_the_owners_word() {
    let mut bot = with_own_logins(Bot::with(Agent::All)).env("CLAUDE_CODE_MAX_RETRIES", "1");
    let other = Llm::start(bot.journal());
    bot.llm.take_orders();
    other.take_orders();
    for agent in ["omp", "codex", "claude"] {
        bot = with_provider(bot, &other, &format!("for-{agent}"), agent);
    }
    let office = Office::open(
        bot.config("weixin.enabled = false\n[providers.bare]\nagent = 'omp'\nenv.ZAI_API_KEY = 'a-bare-key'"),
    );
    let [owner, mei] = ["lin", "mei"].map(|user| office.wecom.group("wrAbC", user));
    owner.ask("/allow mei");
    owner.ask("/session new work");
    assert!(mei.ask("/provider for-claude").contains("只有"));
    assert!(owner.ask("/provider bare").contains("要写明地址"));
    let workspace = std::path::PathBuf::from(owner.ask("/pwd").lines().next().unwrap());
    fs::create_dir_all(&workspace).unwrap();
    fs::write(workspace.join("look.sh"), "env | grep -c key-of-the; echo looked").unwrap();
    for agent in ["omp", "codex", "claude"] {
        owner.ask(&format!("/provider for-{agent}"));
        owner.say("run sh look.sh");
        assert!(owner.expect("got: ").text.contains("0\nlooked"), "{agent}");
        assert_eq!(other.last_header("authorization"), format!("Bearer {KEY}"), "{agent}");
    }
    assert_eq!(other.last_header("x-api-key"), KEY);
    assert_keys_stay_apart(&office.bot, &other);

    mei.say("fail 429");
    assert!(!mei.expect("任务中断了").text.contains("换到"));
    owner.say("fail 429");
    owner.expect("换到 claude 自己的账号");
    assert!(mei.ask("1").contains("只有"));
}

#[test]
fn what_is_missing_is_named_and_keys_stay_out_of_the_chat() {
    let bot = Bot::with(Agent::Claude);
    let other = Llm::start(bot.journal());
    let config = format!("[providers.glm]\nagent = 'claude'\nenv.ANTHROPIC_BASE_URL = {:?}", other.url());
    let bot = bot.config(&config).log_in();
    assert!(bot.exchange("/provider kimi", "没有这个提供方").contains("[providers.kimi.env]\nANTHROPIC_AUTH_TOKEN"));
    assert!(bot.cli(&["doctor"], "").stdout.contains("提供方 glm 还没有密钥"));
    assert!(bot.exchange("/provider GLM", "还没有密钥").contains("secrets.toml"));
    bot.exchange("/config set providers.glm.env.ANTHROPIC_AUTH_TOKEN hunter2", "不能在聊天里读写");

    let secrets = format!("[providers.glm.env]\nANTHROPIC_AUTH_TOKEN = {KEY:?}\nODD_NAME = 'an-oddly-named-one'");
    fs::write(bot.home.join("secrets.toml"), secrets).unwrap();
    bot.exchange("/provider glm", "已换到 glm");
    other.script(|_| vec![Part::text(format!("they are {KEY} and an-oddly-named-one"))]);
    bot.exchange("hello", "they are *** and ***");
    assert!(!bot.exchange("/config providers", "ANTHROPIC_BASE_URL").contains(KEY));
    assert_keys_stay_apart(&bot, &other);
    other.take_orders();
    bot.exchange("fail 401", "[providers.glm.env]");
    bot.exchange("fail 402", "【1】换到 claude 自己的账号");
    bot.exchange("3", "已停止");

    bot.exchange("/config reset providers.glm", "允许");
    bot.exchange("1", "设置已更新");
    bot.phone.ask("/kill");
    bot.exchange("hello again", "已经没有给这个 agent 的 [providers.glm]");
    bot.exchange("/provider default", "已换到 claude 自己的账号");
    bot.exchange("/continue", "echo: hello again");
    assert!(!bot.log().contains(KEY));
}
