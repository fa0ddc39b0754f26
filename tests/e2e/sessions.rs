//! Named sessions and their conversations, and the commands that act on their agents.

use std::fs;

use crate::support::{bot::Bot, llm::Part};

const NOTHING: [&str; 0] = [];

#[test]
fn each_session_keeps_its_own_context_through_a_restart() {
    let mut bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.phone.say("hold apples");
    gates.wait_at("apples");
    bot.exchange("/session new 周报 每周的总结", "已新建并切换到会话 周报");
    assert_eq!(bot.context_at("pears"), NOTHING);
    bot.exchange("/sessions", "▶ 周报（当前） · 每周的总结 · 2 条消息\n【2】default · 1 条消息 · 忙碌");
    gates.open("apples");
    bot.phone.expect(".default:\napples begun and finished");
    assert_eq!(bot.agents().len(), 2);

    bot.restart();
    assert_eq!(bot.context_at("plums"), ["pears"]);
    bot.exchange("/session switch default", "已切换到会话 default");
    assert_eq!(bot.context_at("figs"), ["hold apples"]);
}

#[test]
fn new_starts_afresh_but_lets_earlier_work_finish() {
    let bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.exchange("old", "echo: old");
    let reply = bot.exchange("/new", "已在会话 default 开始新对话。\n");
    assert!(reply.lines().nth(1).is_some_and(|tip| tip.contains("提示")), "{reply}");
    assert_eq!(bot.context_at("fresh"), NOTHING);

    bot.phone.say("hold work");
    gates.wait_at("work");
    bot.exchange("before", "已排队");
    bot.exchange("/clear", "之前发的任务会先在原对话里做完");
    bot.exchange("after", "已排队，前面还有 2 条");
    gates.open("work");
    for answer in ["work begun and finished", "echo: before", "echo: after"] {
        bot.phone.expect(answer);
    }
    assert_eq!(bot.llm.expect("before").user_texts, ["fresh", "hold work", "before"]);
    assert_eq!(bot.llm.expect("after").user_texts, ["after"]);
}

#[test]
fn the_model_is_chosen_and_outlasts_a_restart_of_the_agent() {
    let bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.exchange("/model", "当前模型：mock/mock-1\nmock（已登录，2 个模型）\n【1】mock/mock-1\n【2】mock/mock-2");
    bot.exchange("/model mock/nope", "找不到模型 mock/nope");
    // Without a pause: the message must not overtake the command.
    bot.phone.say("/model mock/mock-2");
    bot.exchange("hello", "— mock/mock-2");
    let status = bot.exchange("/status", "会话 default：空闲\n");
    for line in ["模型：mock/mock-2", "消息：2 条", "/ 200000 token", "自动压缩：开"] {
        assert!(status.contains(line), "{status}");
    }

    let before = bot.agents();
    bot.phone.say("hold work");
    gates.wait_at("work");
    bot.exchange("/restart", "agent 已重启，对话还在。当时的任务已停止");
    assert!(bot.agents().len() == 1 && bot.agents() != before);
    assert_eq!(bot.context_at("again"), ["hello", "hold work"]);
    bot.exchange("/new", "开始新对话");
    bot.exchange("and now", "— mock/mock-2");
}

#[test]
fn compact_replaces_the_history_with_a_summary() {
    let bot = Bot::start();
    bot.exchange("/compact", "对话还很短");
    for topic in ["apples", "pears", "plums"] {
        bot.exchange(&format!("{topic} ").repeat(40), "echo: ");
    }
    bot.llm.script(|_| vec![Part::text("We spoke of fruit.")]);
    assert!(!bot.exchange("/compact", "已压缩上下文").contains("本地回复"));
    bot.exchange("go on", "We spoke of fruit.");
    let context = bot.llm.requests().pop().unwrap().user_texts;
    assert!(!context.iter().any(|text| text.starts_with("apples")), "{context:?}");
}

#[test]
fn removing_a_busy_session_ends_its_work_and_names_what_never_ran() {
    let bot = Bot::start();
    bot.llm.take_orders();
    bot.exchange("/session new scratch", "已新建");
    let tools = bot.start_endless_tool();
    bot.exchange("later", "已排队");
    bot.exchange("/session rm scratch", "已删除会话 scratch。\n· 未执行：later\n已切换到会话 default。");
    bot.wait_until("its agent and tools to end", || bot.agents().len() < 2 && !tools.iter().any(|tool| bot.runs(tool)));
    bot.exchange("/session new scratch", "已新建");
    assert_eq!(bot.context_at("hello"), NOTHING);
    assert_eq!(bot.query::<String>("SELECT state FROM turns ORDER BY id"), ["stopped", "dropped", "done"]);
}

#[test]
fn a_removed_session_comes_back_with_its_conversation_for_a_week() {
    let mut bot = Bot::start();
    bot.exchange("/session restore", "最近 7 天没有删除过会话");
    bot.exchange("/session new 周报 每周的总结", "已新建");
    bot.exchange("apples", "echo: apples");
    bot.exchange("/new", "开始新对话");
    bot.exchange("pears", "echo: pears");
    bot.exchange("/session rm 周报", "7 天内可以找回：/session restore 周报");
    bot.exchange("/session restore 月报", "可以找回的有：\n【1】周报");
    bot.exchange("/session restore", "已找回会话 周报，对话还在。\n已切换到会话 周报。");
    assert_eq!(bot.context_at("plums"), ["pears"]);

    bot.exchange("/session rm 周报", "已删除");
    bot.exchange("/session new 周报", "已新建");
    bot.restart();
    bot.exchange("/session restore .周报", "现在叫 周报-2");
    assert_eq!(bot.context_at("figs"), ["pears", "plums"]);
    bot.exchange("/sessions", "周报-2（当前） · 每周的总结");

    bot.exchange("/session rm 周报-2", "已删除");
    let guest = crate::login::bind_as(&bot, &["客人"], "guest");
    assert!(guest.ask("/session restore 周报-2").contains("没有删除过会话"));
    bot.database().execute("UPDATE sessions SET removed_at = removed_at - 8 * 86400000", []).unwrap();
    bot.exchange("/session restore 周报-2", "没有删除过会话");
}

#[test]
fn each_folder_has_its_own_conversation() {
    let bot = Bot::start();
    let gates = bot.llm.take_orders();
    let project = bot.sandbox.home.join("项目 one");
    fs::create_dir(&project).unwrap();
    bot.phone.say("hold work");
    gates.wait_at("work");
    bot.exchange("/cd ~/项目 one", "这里从新对话开始");
    bot.exchange("run pwd", "已排队");
    gates.open("work");
    bot.phone.expect(&format!("got: {}", project.display()));
    assert_eq!(bot.llm.expect("run pwd").user_texts, ["run pwd"]);

    bot.exchange("/cd ~/workspace", "已接上在这里的对话");
    assert_eq!(bot.context_at("back"), ["hold work"]);

    bot.exchange("/cd ~/项目 one", "已接上在这里的对话");
    bot.exchange("here", "echo: here");
    fs::remove_dir_all(&project).unwrap();
    bot.exchange("/restart", "does not exist");
    bot.exchange("go on", "你的消息已保留");
    fs::create_dir(&project).unwrap();
    bot.exchange("/continue", "echo: go on");
}
