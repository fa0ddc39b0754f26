//! ACP agents that can do less or ask less: the real `omp acp`, with some of what it advertises taken out on the way.

use crate::support::{
    bot::Bot,
    llm::Part,
    sandbox::{Agent, pinned},
};

/// It also prints a banner, and sends a notification and an update that nobody knows.
fn without(edits: &str) -> Bot {
    let noise = r#"{"jsonrpc":"2.0","method":"_news","params":{"sessionId":"s"}}"#;
    let script = r#"printf 'Welcome\n%s\n' "$2"; "$0" acp | sed -uE "$1; s/session_info_update/unheard_of/""#;
    let args = serde_json::json!(["-c", script, pinned("omp"), edits, noise]);
    Bot::with(Agent::Acp).config(&format!("[agents]\ndefault = 'acp'\nacp = {{ bin = 'sh', args = {args} }}"))
}

#[test]
fn one_that_only_loads_has_its_replay_kept_out_of_the_chat() {
    let bot = without(r#"s/"resume":\{\},//; s/,"cost":\{[^}]*\}//"#).log_in();
    bot.exchange("apples", "合计 160 token · $0.000144 ≈ ¥0.0010（估算）");
    bot.exchange("/restart", "agent 已重启");
    assert_eq!(bot.context_at("pears"), ["apples"]);
    assert_eq!(bot.times_told("apples"), 1);
}

#[test]
fn one_that_advertises_nothing_is_said_to_lack_it() {
    let edits = [
        r#"s/"agentCapabilities"/"a"/"#,
        r#"s/"configOptions"/"b"/"#,
        r#"s/"name":"compact"/"name":"c"/"#,
        r#"s/"usage"/"d"/"#,
        "/usage_update/d",
    ];
    let bot = without(&edits.join("; ")).log_in();
    bot.exchange("apples", "echo: apples");
    bot.exchange(
        "/status",
        "不支持：重启后接着之前的对话 · 看图片 · 换模型 · 调思考强度 · 压缩上下文 · 复制对话 · 报告用量",
    );
    for (command, what) in
        [("/model x", "换模型"), ("/effort low", "调思考强度"), ("/compact", "压缩上下文"), ("/fork copy", "复制对话")]
    {
        bot.exchange(command, &format!("这个 agent 不支持：{what}"));
    }
    bot.exchange("/resume", "没有找到可以接着聊的对话");

    bot.exchange("/kill", "agent 进程已结束");
    bot.exchange("pears", "已经不记得前面的内容");
    bot.phone.expect("echo: pears");
    assert_eq!(bot.llm.expect("pears").user_texts, ["pears"]);
}

#[test]
fn the_owner_is_told_once_that_approvals_may_not_hold_and_of_each_turn_in_which_they_did_not() {
    let mut bot = Bot::with(Agent::Acp).config("agents.default = 'acp'").log_in();
    bot.llm.take_orders();
    bot.exchange("hello", "审批管不全 acp：它按自己的设置");
    bot.phone.expect("echo: hello");
    bot.restart();
    bot.exchange("write notes.txt harmless", "got: ");
    assert_eq!((bot.times_told("审批管不全"), bot.times_told("没有请求批准")), (1, 0));

    let outside = bot.sandbox.home.join(".bashrc");
    let told = bot.exchange(&format!("write {} x", outside.display()), "acp 没有请求批准就执行了");
    assert!(told.contains(".bashrc"), "{told}");
    bot.exchange("/status", "审批管不全 acp");
}

#[test]
fn an_error_that_comes_as_text_after_a_tool_call_is_an_error_and_an_answer_about_one_is_not() {
    let bot = Bot::with(Agent::Acp).config("agents.default = 'acp'").log_in();
    bot.llm.script(|request| match request.tool_results.is_empty() {
        true => vec![request.run("ls")],
        false => vec![Part::HttpError(401, "the key was revoked".into())],
    });
    bot.exchange("do the job", "acp 还没有登录，或者密钥无效");
    bot.llm.take_orders();
    bot.exchange("say 401 Unauthorized 表示没有登录", "401 Unauthorized 表示没有登录\n\n— ");
    assert_eq!(bot.query::<String>("SELECT state FROM turns ORDER BY id"), ["failed", "done"]);
}
