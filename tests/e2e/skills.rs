//! Plain words in chat: local skills, the user's own, and work that belongs in another session.

use std::fs;

use crate::support::{bot::Bot, sandbox::Agent};

fn write_skill(bot: &Bot, name: &str, text: &str) {
    fs::create_dir_all(bot.home.join("skills")).unwrap();
    fs::write(bot.home.join(format!("skills/{name}.toml")), text).unwrap();
}

/// What the model has been told in the conversation that got these words.
fn heard_with(bot: &Bot, words: &str) -> Vec<String> {
    bot.llm.expect(words).user_texts
}

#[test]
fn a_skill_answers_for_free_and_one_reply_sends_the_words_to_the_agent() {
    let bot = Bot::start();
    let reply = bot.phone.ask("看看今天的用量");
    assert!(
        reply.contains("没有用量") && reply.ends_with("— 理解为 /usage today · 0 token · 不对就发 /agent"),
        "{reply}"
    );
    assert!(bot.llm.requests().is_empty());

    bot.phone.say("/agent");
    bot.phone.expect("echo: 看看今天的用量");
    assert!(bot.phone.ask("/agent").contains("没有可以转交的消息"));
    bot.phone.say("帮我写个统计 token 用量的脚本");
    bot.phone.expect("echo: 帮我写个统计 token 用量的脚本\n");
    assert!(bot.phone.ask("麻煩看一下昨天的用量，謝謝").starts_with("昨天"));
}

#[test]
fn a_users_skill_runs_its_fixed_command_and_a_broken_file_leaves_the_old_set() {
    let bot = Bot::start_without_agent();
    write_skill(
        &bot,
        "weather",
        "aliases = ['机房温度']\nextras = ['看']\nrun = ['sh', '-c', 'echo 21 度; echo 注意 >&2; exit 3']",
    );
    assert!(bot.phone.ask("/reload").contains("已重新读取"));
    let reply = bot.phone.ask("看一下机房温度");
    assert!(reply.starts_with("21 度\n注意\n（命令失败：exit status: 3）") && reply.contains("weather"), "{reply}");

    write_skill(&bot, "broken", "aliases = ['x'\n");
    let reply = bot.phone.ask("/reload");
    assert!(reply.contains("broken.toml") && reply.contains("保持原样"), "{reply}");
    assert!(bot.phone.ask("机房温度").starts_with("21 度"));
    assert!(bot.phone.ask("/help 技能").contains("· weather"));
}

#[test]
fn reload_takes_up_the_agents_skills_and_keeps_the_conversation() {
    let bot = Bot::start();
    bot.phone.say("记住暗号是菠萝");
    bot.phone.expect("echo: ");
    assert!(bot.phone.ask("/skills").contains("agent 还没有技能"));
    let folder = bot.sandbox.home.join(".omp/agent/skills/slides");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("SKILL.md"), "---\nname: slides\ndescription: 做幻灯片\n---\n做幻灯片。\n").unwrap();

    bot.phone.ask("/reload");
    assert!(bot.exchange("/skills", "slides 做幻灯片").contains("· usage"));
    bot.phone.say("/skillhub 画流程图");
    bot.phone.expect("会消耗 token");
    assert_eq!(heard_with(&bot, "画流程图")[0], "记住暗号是菠萝");
}

#[test]
fn what_cannot_be_undone_asks_first_unless_it_is_said_plainly() {
    let bot = Bot::start_without_agent();
    assert!(bot.phone.ask("清空对话").contains("开始新对话"));
    for (answer, outcome) in [("不用", "没有执行"), ("确认", "开始新对话"), ("3", "交给 agent")] {
        let question = bot.phone.ask("我们换个话题吧");
        assert!(question.contains("是要执行 /new 吗") && question.contains("【1】确认"), "{question}");
        assert!(bot.phone.ask(answer).contains(outcome), "{answer}");
    }
}

#[test]
fn words_can_switch_session_and_a_mere_likeness_asks_first() {
    let bot = Bot::start();
    let back_to_default = || assert!(bot.phone.ask("/session switch default").contains("已切换"));
    bot.phone.ask("/session new ppt 做幻灯片");
    back_to_default();
    bot.phone.say("切到 ppt 会话帮我做个封面");
    bot.phone.expect("已切换到会话 ppt");
    bot.phone.expect("echo: 帮我做个封面\n");
    assert!(bot.phone.ask("这个 PPT 再加一页目录").starts_with("echo: "), "no asking when already there");

    for (work, yes) in [("给 PPT 加一页致谢", "确认"), ("把 PPT 的字体调大", "在ppt做")] {
        back_to_default();
        assert!(bot.phone.ask(work).contains("【1】在ppt做"));
        bot.phone.say(yes);
        bot.phone.expect(&format!("echo: {work}"));
        assert_eq!(heard_with(&bot, work)[0], "帮我做个封面");
    }

    back_to_default();
    assert!(bot.phone.ask("做一份 PPT 介绍缓存").contains("【2】不用"));
    bot.phone.say("不用");
    bot.phone.expect("就在当前会话 default 做");
    bot.phone.expect("echo: 做一份 PPT 介绍缓存");
    assert!(bot.phone.ask("PPT 里再加一张图").starts_with("echo: "), "no asking right after a no");
    assert_eq!(heard_with(&bot, "再加一张图"), ["做一份 PPT 介绍缓存", "PPT 里再加一张图"]);
}

#[test]
fn another_reply_or_silence_runs_the_message_where_it_was_sent() {
    let mut bot = Bot::with(Agent::Omp).config("routing.ask_secs = 5").log_in();
    for command in ["/session new ppt", "/session new 爬虫", "/session switch default"] {
        bot.phone.ask(command);
    }
    assert!(bot.phone.ask("帮我做一份 PPT 封面").contains("在ppt做"));
    bot.phone.say("顺便跑一下测试");
    bot.phone.expect("「帮我做一份 PPT 封面」就在当前会话 default 做");
    bot.phone.expect("echo: 顺便跑一下测试");
    assert_eq!(heard_with(&bot, "顺便"), ["帮我做一份 PPT 封面", "顺便跑一下测试"]);

    assert!(bot.phone.ask("给爬虫加上重试").contains("在爬虫做"));
    bot.expect_status("/chats/0/held", 0);
    bot.restart();
    bot.phone.expect("「给爬虫加上重试」就在当前会话 default 做");
    assert_eq!(heard_with(&bot, "加上重试").len(), 3);
}

#[test]
fn a_path_is_no_mention_of_a_session() {
    let bot = Bot::start();
    bot.phone.ask("/session new docs");
    bot.phone.ask("回default");
    assert!(bot.phone.ask("./docs 下有什么").starts_with("echo: ./docs 下有什么"));
    assert!(bot.phone.ask("docs 再补一节").contains("在docs做"));
}

#[test]
fn words_open_a_session_with_the_agent_that_they_name() {
    let bot = Bot::with(Agent::All).log_in();
    for name in ["claude", "claude-2"] {
        let reply = bot.phone.ask("开个claude的会话");
        assert!(reply.starts_with(&format!("已新建并切换到会话 {name}。\nagent：claude")), "{reply}");
    }
    bot.exchange("第一句", "echo: 第一句");
    assert!(bot.llm.expect("第一句").model.contains("claude"));

    assert!(bot.phone.ask("用 dsh 开个会话叫试验").contains("没有找到 dsh"));
    assert!(!bot.phone.ask("/sessions").contains("试验"), "a missing agent leaves no session");
    assert!(bot.phone.ask("/session new 审查 —agent codex 看代码").contains("agent：codex"));
}

#[test]
fn words_move_a_schedule_and_change_the_folder() {
    let bot = Bot::start_without_agent();
    bot.phone.ask("/cron 每天早上9:30 提醒我站会");
    bot.phone.ask("/cron 每天下午3点 提醒我喝水");
    let moved = bot.phone.ask("站会那个提醒改到10点");
    assert!(moved.contains("已改时间") && moved.contains("10:00") && moved.contains("站会"), "{moved}");

    fs::create_dir_all(bot.sandbox.home.join("code/Shop")).unwrap();
    bot.phone.ask("切到 ~/code/Shop");
    assert!(bot.phone.ask("在哪个目录").contains("code/Shop"));
}

#[test]
fn the_model_joins_in_once_it_has_loaded_and_nothing_waits_for_it() {
    let bot = Bot::with(Agent::None).env("WECREW_COMPONENTS", crate::components::cache("components")).log_in();
    write_skill(&bot, "heat", "run = ['sh', '-c', 'echo 21 度']\nexamples = ['机房现在多少度']");
    bot.phone.ask("/reload");
    let ask = || bot.phone.ask("机房现在是几度");
    assert!(ask().contains("没有找到 omp"), "the first one goes to the agent");
    // On a busy machine the model may miss its 40 ms, and then the words go to the agent too.
    bot.wait_until("a match by meaning", || {
        std::thread::sleep(std::time::Duration::from_millis(250));
        ask().starts_with("21 度")
    });
}
