//! What is particular to Claude Code. The rest is in `conformance`.

use std::{fs, process::Stdio};

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::support::{
    bot::Bot,
    llm::Part,
    sandbox::{Agent, pinned},
    wait::{PATIENCE, poll},
};

fn with_settings(settings: Value) -> Bot {
    let bot = Bot::with(Agent::Claude);
    fs::create_dir_all(bot.sandbox.home.join(".claude")).unwrap();
    fs::write(bot.sandbox.home.join(".claude/settings.json"), settings.to_string()).unwrap();
    bot.llm.take_orders();
    bot
}

#[test]
fn a_plan_is_revised_and_then_agreed_to_before_anything_changes() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    bot.exchange("call EnterPlanMode {}", "got: ");
    bot.exchange("write early.txt too soon", "plan mode");
    assert!(!bot.workspace.join("early.txt").exists());

    let told = bot.llm.expect("early.txt").system;
    let file = Regex::new(r"/\S+/plans/[\w-]+\.md").unwrap().find(&told).expect("a plan file").as_str();
    bot.exchange(&format!("write {file} 先改配置，再跑测试"), "got: ");
    bot.exchange("call ExitPlanMode {}", "先改配置，再跑测试\n\n会话 default 想按上面的计划做，可以吗？\n【1】同意");
    bot.exchange("先备份", "用户要求修改计划：先备份");
    bot.exchange("call ExitPlanMode {}", "可以吗？");
    bot.exchange("1", "approved");
    bot.exchange("write late.txt agreed", "got: ");
    assert!(bot.workspace.join("late.txt").exists());
    assert_eq!(bot.times_told("请求批准"), 0);
}

#[test]
fn several_questions_in_one_call_come_one_after_another() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    let questions = ["Where?", "When?"].map(|question| {
        let options =
            [("A", "the first"), ("B", "the second")].map(|(label, why)| json!({"label": label, "description": why}));
        json!({"question": question, "header": "Pick", "options": options, "multiSelect": false})
    });
    bot.exchange(&format!("call AskUserQuestion {}", json!({"questions": questions})), "Where?\n【1】A — the first");
    bot.exchange("2", "When?");
    bot.exchange("tomorrow", r#""Where?"="B", "When?"="tomorrow""#);
}

#[test]
fn its_own_settings_add_questions_but_take_none_away() {
    let permissions = json!({
        "defaultMode": "bypassPermissions",
        "allow": ["Bash(rm:*)", "Read"],
        "ask": ["Bash(touch:*)"],
        "deny": ["Bash(mkdir:*)"],
    });
    let bot = with_settings(json!({"permissions": permissions})).log_in();
    bot.exchange("run touch draft", "Claude Code: permissions.ask");
    bot.exchange("1", "got: ");
    bot.exchange("run rm draft", "会删除文件");
    bot.exchange("2", "用户拒绝了");
    bot.exchange("run mkdir folder", "denied");
    assert!(bot.workspace.join("draft").exists() && !bot.workspace.join("folder").exists());

    let notes = bot.sandbox.home.join(".ssh/id_rsa");
    fs::create_dir(notes.parent().unwrap()).unwrap();
    fs::write(&notes, "Marmot").unwrap();
    bot.exchange("what is in @~/.ssh/id_rsa", "echo: ");
    bot.exchange(&format!("call Read {}", json!({"file_path": notes})), "涉及凭据");
    bot.exchange("2", "用户拒绝了");
    assert!(!format!("{:?}", bot.llm.requests()).contains("Marmot"));
}

#[test]
fn it_keeps_its_own_memory_unasked_but_not_another_projects() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    assert!(bot.sandbox.command("git").args(["init", "项目 a_b"]).output().unwrap().status.success());
    bot.exchange("/cd ~/项目 a_b", "工作目录");
    bot.exchange("hello", "echo: hello");
    let told = bot.llm.expect("hello").system;
    let memory = Regex::new(r"/\S+/projects/[\w-]+/memory").unwrap().find(&told).expect("a memory folder").as_str();
    bot.exchange(&format!("write {memory}/tastes.md tea"), "got: ");
    assert_eq!(fs::read_to_string(format!("{memory}/tastes.md")).unwrap(), "tea");
    bot.exchange(&format!("write {}/tastes.md tea", memory.replace("a-b", "other")), "请求批准");
}

#[test]
fn a_call_that_nobody_approves_is_refused_and_a_timer_is_sent_to_our_schedules() {
    let bot = with_settings(json!({"permissions": {"allow": ["Bash"]}})).config("approval.wait_secs = 1").log_in();
    fs::write(bot.workspace.join("draft"), "").unwrap();
    bot.exchange("run rm draft", "没有人及时批准");
    assert!(bot.workspace.join("draft").exists());

    bot.exchange(r#"call CronCreate {"cron": "1 1 1 1 *", "prompt": "tick"}"#, "Use wecrew's `schedule` tool");
    bot.exchange("call CronList {}", "No scheduled jobs");
}

#[test]
fn text_that_it_withdraws_is_left_out() {
    let bot = Bot::with(Agent::Claude).log_in();
    let mut replies =
        [vec![Part::text("A false start."), Part::MissingToolCall], vec![Part::text("The port is taken.")]].into_iter();
    bot.llm.script(move |_| replies.next().unwrap_or_default());
    assert!(bot.exchange("why", "The port is taken.").starts_with("The port is taken."));
    assert_eq!(bot.times_told("A false start"), 0);
}

#[test]
fn its_safety_checks_reach_a_person() {
    let bot = with_settings(json!({})).log_in();
    let file = bot.workspace.join(".vscode/tasks.json");
    bot.exchange(&format!("write {} {{}}", file.display()), "Claude Code: ");
    bot.exchange("2", "用户拒绝了");
    assert!(!file.exists());
}

#[test]
fn a_steering_message_follows_the_running_tool_unless_both_are_stopped() {
    let bot = Bot::with(Agent::Claude).log_in();
    let gates = bot.llm.take_orders();
    bot.exchange("/compact", "对话还很短");
    bot.phone.say("run touch begun; until test -e go; do sleep 0.05; done");
    bot.wait_until("the tool to run", || bot.workspace.join("begun").exists());
    bot.exchange("/now mind the gap", "已插进当前任务");
    bot.exchange("/status", "忙碌");
    fs::write(bot.workspace.join("go"), "").unwrap();
    bot.phone.expect("合计 320 token");
    assert!(format!("{:?}", bot.llm.requests()).contains("mind the gap"));

    bot.phone.say("hold essay");
    gates.wait_at("essay");
    bot.exchange("/now unwanted", "已插进当前任务");
    bot.exchange("/stop", "已停止");
    bot.exchange("afterwards", "echo: afterwards");
    assert!(!format!("{:?}", bot.llm.requests()).contains("unwanted"));

    let reply = bot.phone.ask("/collab");
    let command = reply.lines().find(|line| line.starts_with("cd ")).unwrap();
    bot.expect_status("/sessions/0/state", "stopped");
    let script = format!("{command} -p 在电脑上说的");
    let joined = bot.sandbox.command("sh").args(["-c", &script]).stdin(Stdio::null()).output().unwrap();
    assert!(joined.status.success(), "{joined:?}");
    assert_eq!(bot.context_at("回到手机").last().unwrap(), "在电脑上说的");
    bot.phone.expect("合计 160 token");
}

#[test]
fn it_is_not_used_in_a_mode_that_calls_no_hooks() {
    let bot = Bot::with(Agent::Claude).config("agents.claude.args = ['--bare']").log_in();
    bot.llm.take_orders();
    bot.exchange("run touch ran", "--bare");
    assert!(!bot.workspace.join("ran").exists());
}

#[test]
fn a_turn_that_a_crash_cuts_off_is_billed_and_only_once() {
    let mut bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    bot.start_endless_tool();
    bot.wait_until("the cost to be stored", || bot.query::<String>("SELECT work FROM turns")[0].contains("opus"));
    bot.kill();
    bot.expect_no_process();
    bot.resume();
    bot.phone.expect("被中断");
    bot.exchange("afterwards", "$0.000808");
    assert_eq!(
        bot.query::<String>("SELECT format('%d %.6f', turn, cost_usd) FROM ledger"),
        ["1 0.000808", "2 0.000808"]
    );
}

#[test]
fn without_a_login_it_says_how_to_sign_in() {
    let mut bot = Bot::with(Agent::Claude);
    bot.sandbox.env.remove("ANTHROPIC_API_KEY");
    let bot = bot.log_in();
    bot.exchange("hello", "claude 还没有登录，或者密钥无效（Not logged in）");
    assert!(bot.llm.requests().is_empty());
}

#[test]
fn a_subscriptions_limits_are_in_the_usage() {
    let mut bot = Bot::with(Agent::Claude);
    let dummy = bot.sandbox.env.remove("ANTHROPIC_API_KEY").unwrap();
    let bot = bot.env("CLAUDE_CODE_OAUTH_TOKEN", dummy).log_in();
    let reset = (jiff::Timestamp::now().as_second() + 3600).to_string();
    bot.llm.script(move |_| {
        let limits = [("status", "allowed"), ("5h-utilization", "0.42"), ("7d-utilization", "0.07")];
        let limits = limits.into_iter().chain(["5h-reset", "7d-reset"].map(|name| (name, reset.as_str())));
        let header =
            |(name, value): (&str, &str)| Part::Header(format!("anthropic-ratelimit-unified-{name}"), value.into());
        limits.map(header).chain([Part::text("Hello.")]).collect()
    });
    bot.exchange("hello", "Hello.");
    let usage = poll(PATIENCE, || Some(bot.phone.ask("/usage")).filter(|usage| usage.contains("订阅额度"))).unwrap();
    assert!(usage.contains("claude 订阅额度（5 小时）：已用 42% · ") && usage.contains("已用 7%"), "{usage}");
}

#[test]
fn a_second_binary_has_its_own_name_arguments_and_tiers() {
    let config = format!(
        "[agents.other]\nprotocol = 'claude'\nbin = {:?}\nargs = ['--model', 'mock-1']\ntiers.hard.model = 'mock-2'\n\
         [prices]\nmock-1 = {{input = 10, output = 20}}\n[footer]\ncny_rate = 0",
        pinned("claude")
    );
    let bot = Bot::with(Agent::Claude).config(&config).log_in();
    bot.exchange("/new other 你好", "— mock-1 · 输入 100 · 输出 20 · 缓存 40 · 合计 160 token · $0.0014（估算）");
    bot.exchange("/model hard", "mock-2 high");
    bot.exchange("again", "— mock-2");

    for (tier, model, effort) in [("light", "haiku", "low"), ("standard", "sonnet", "medium"), ("ultra", "opus", "max")]
    {
        bot.exchange(&format!("/new claude {tier} in {tier}"), &format!("echo: in {tier}"));
        let request = bot.llm.expect(&format!("in {tier}"));
        assert!(request.model.contains(model) && request.effort.as_deref() == Some(effort), "{tier}: {request:?}");
    }
    assert_eq!(bot.exchange("/resume 你好", "【1】").matches("你好").count(), 1, "both know it, and it is listed once");
}
