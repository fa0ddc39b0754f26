//! A turn from its message to its answer: the queue, steering, stopping, failures and questions.

use std::{fs, time::Duration};

use serde_json::json;

use crate::support::{
    bot::Bot,
    ilink::text_item,
    llm::{Part, Usage, echo},
    sandbox::Agent,
};

const ASK: &str =
    r#"call ask {"questions":[{"id":"q","question":"Which colour?","options":[{"label":"red"},{"label":"blue"}]}]}"#;

#[test]
fn an_answer_ends_with_its_cost_and_goes_into_the_ledger() {
    let mut bot = Bot::with(Agent::Omp).config("footer.cny_rate = 7.0").log_in();
    assert_eq!(
        bot.phone.ask("你好"),
        "echo: 你好\n\n— mock/mock-1 · 输入 100 · 输出 20 · 缓存 40 · 合计 160 token · $0.000144 ≈ ¥0.0010"
    );

    bot.terminate();
    bot = bot.config("footer.cny_rate = 0.0");
    bot.resume();
    bot.llm.script(|request| match request.tool_results.first() {
        None => vec![Part::text("Let me look."), Part::bash("true")],
        Some(_) => vec![Part::text("All is well."), Part::Usage(Usage { input: 900, output: 80, cached: 60 })],
    });
    assert_eq!(
        bot.phone.ask("look"),
        "All is well.\n\n— mock/mock-1 · 输入 1000 · 输出 100 · 缓存 100 · 合计 1200 token · $0.0012"
    );
    assert_eq!(
        bot.query::<String>(
            "SELECT format('%d %s %d %d %d %.6f', turn, model, input, output, cache_read, cost_usd) FROM ledger"
        ),
        ["1 mock/mock-1 100 20 40 0.000144", "2 mock/mock-1 1000 100 100 0.001210"]
    );
}

#[test]
fn a_short_answer_before_a_tool_call_reaches_the_chat_with_every_agent() {
    let bot = Bot::with(Agent::All).log_in();
    bot.llm.script(|request| match request.tool_results.first() {
        None => vec![Part::text("端口被 nginx 占用了。"), request.run("true")],
        Some(_) => vec![Part::text("已记下。")],
    });
    for agent in ["omp", "claude", "codex", "acp"] {
        bot.phone.ask(&format!("/new {agent}"));
        let reply = bot.exchange("为什么起不来", "已记下");
        assert!(reply.starts_with("端口被 nginx 占用了。\n\n已记下。"), "{agent}: {reply}");
    }
}

#[test]
fn messages_queue_in_order_unless_they_are_hurried() {
    let bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.phone.say("hold first");
    gates.wait_at("first");
    bot.exchange("second", "已排队，前面还有 1 条");
    bot.exchange("third", "已排队，前面还有 2 条");
    let status = bot.exchange("/status", "忙碌");
    assert!(status.contains("（hold first）") && status.contains("排队：2 条"), "{status}");
    gates.open("first");
    for answer in ["first begun and finished", "echo: second", "echo: third"] {
        bot.phone.expect(answer);
    }

    bot.phone.say("hold fourth");
    gates.wait_at("fourth");
    bot.exchange("/now", "没有排队的消息");
    bot.exchange("queued at first", "已排队");
    bot.exchange("/now", "已插进当前任务");
    bot.exchange("left in the queue", "已排队，前面还有 1 条");
    bot.exchange("/now at once", "已插进当前任务");
    gates.open("fourth");
    for words in ["fourth begun and finished", "at once", "echo: left in the queue"] {
        bot.phone.expect(words);
    }
    let heard = bot.llm.expect("left in the queue").user_texts.join("\n");
    assert_eq!(["queued at first", "at once"].map(|text| heard.matches(text).count()), [1, 1], "{heard}");
    assert_eq!(
        bot.query::<String>("SELECT state FROM turns WHERE id > 3 ORDER BY id"),
        ["done", "merged", "done", "merged"]
    );
    bot.exchange("/now", "现在没有任务在运行");
    bot.exchange("/now nothing runs", "echo: nothing runs");
}

#[test]
fn with_busy_set_to_steer_a_message_goes_into_the_running_turn() {
    let bot = Bot::with(Agent::Omp).config("agents.busy = 'steer'").log_in();
    let gates = bot.llm.take_orders();
    // These come together, so there is no running turn yet for the second to go into.
    let compose = |text| bot.phone.compose(text_item(text));
    bot.phone.send_batch(["hello", "hold work"].map(compose));
    bot.phone.expect("已排队，前面还有 1 条");
    gates.wait_at("work");
    bot.exchange("one more thing", "已插进当前任务");
    gates.open("work");
    let answer = bot.phone.expect("work begun and finished").text;
    assert!(answer.contains("one more thing"), "{answer}");
    assert_eq!(bot.query::<String>("SELECT state FROM turns ORDER BY id"), ["done", "done", "merged"]);
}

#[test]
fn stop_ends_the_tools_and_holds_the_queue() {
    let bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.exchange("/stop", "现在没有任务在运行");
    let tools = bot.start_endless_tool();
    bot.exchange("second", "已排队");
    bot.exchange("third", "已排队");
    bot.exchange("/stop", "已停止。\n2 条消息已暂停，还没有执行：\n· second\n· third\n【1】执行\n【2】丢弃");
    assert_eq!(tools.map(|tool| bot.runs(tool)), [false, false]);
    bot.exchange("1", "开始执行 2 条");
    bot.phone.expect("echo: second");
    bot.phone.expect("echo: third");
    assert!(bot.llm.expect("second").user_texts[0].starts_with("run /bin/sh"), "the conversation goes on");

    bot.phone.say("hold essay");
    gates.wait_at("essay");
    bot.exchange("unwanted", "已排队");
    bot.exchange("/stop", "essay begun\n\n（以上是中断前写出的部分）");
    bot.phone.expect("· unwanted");
    bot.exchange("2", "已丢弃 1 条消息");
    assert!(!bot.context_at("afterwards").contains(&"unwanted".to_owned()));
}

#[test]
fn a_background_job_brings_a_second_answer_unless_it_is_stopped() {
    let bot = Bot::start();
    bot.llm.take_orders();
    let job = json!({"command": "until test -e go; do sleep 0.05; done; echo job-$((6 * 7))", "async": true});
    bot.exchange(&format!("call bash {job}"), "got: ");
    bot.exchange("meanwhile", "echo: meanwhile");
    bot.llm.script(|_| vec![Part::text("The job is done.")]);
    fs::write(bot.workspace.join("go"), "").unwrap();
    assert!(bot.phone.expect("The job is done.").text.contains("mock/mock-1"));

    bot.llm.take_orders();
    bot.exchange(r#"call bash {"command": "sh -c 'sleep 7003'", "async": true}"#, "got: ");
    bot.wait_until("the job to run", || bot.runs("sleep 7003"));
    bot.exchange("meanwhile again", "echo: meanwhile again");
    assert!(bot.exchange("/stop", "已停止").contains("它启动的 后台任务 也结束了"));
    assert!(!bot.runs("sleep 7003"));

    bot.exchange(r#"call bash {"command": "sleep 7003", "async": true}"#, "got: ");
    bot.exchange("/new", "后台任务没做完就一起结束了");
    assert_eq!(bot.times_told("后台任务没做完"), 1);
}

#[test]
fn a_silent_model_is_stopped_but_a_silent_tool_is_not() {
    let bot = Bot::with(Agent::Omp).config("agents.stall_secs = 4").log_in();
    bot.llm.take_orders();
    bot.exchange("run sleep 6; echo slept", "got: slept");
    bot.exchange("hold essay", "essay begun\n\nagent 已经 4 秒没有动静");
    bot.llm.script(|_| {
        let word = [Part::Delay(Duration::from_secs(1)), Part::text("slow ")];
        word.into_iter().cycle().take(10).chain([Part::text("but alive")]).collect()
    });
    bot.exchange("/continue", "slow but alive");
}

#[test]
fn failures_of_the_model_are_told_in_plain_words() {
    let bot = Bot::start();
    bot.llm.take_orders();
    for (order, words) in [
        ("fail 401", "omp 还没有登录，或者密钥无效（401 scripted failure"),
        ("fail 429", "模型服务限流了，或额度已用完（"),
        ("fail 500", "模型调用失败："),
        ("fail 400", "模型调用失败：400 scripted failure"),
        ("cut", "half a sentence\n\n模型调用失败："),
    ] {
        let told = bot.exchange(order, words);
        assert!(told.contains("发 /continue 重试") && !told.contains(".omp"), "{told}");
    }
    bot.exchange("/continue", "好，接着做");
    bot.phone.expect("原来的请求：]\n\ncut");
    bot.exchange("/continue", "没有被中断或暂停的任务");
    assert_eq!(bot.query::<i64>("SELECT count(DISTINCT turn) FROM ledger"), [6]);

    bot.llm.script(|request| if request.tool_results.is_empty() { vec![Part::bash("true")] } else { echo(request) });
    bot.exchange("one more", "echo: one more");
}

#[test]
fn chat_text_is_never_one_of_the_agents_own_commands() {
    let bot = Bot::with(Agent::Omp);
    let skill = bot.sandbox.home.join(".omp/agent/skills/demo");
    fs::create_dir_all(&skill).unwrap();
    fs::write(skill.join("SKILL.md"), "---\nname: demo\ndescription: A demo\n---\nThe body of the skill.").unwrap();
    let bot = bot.log_in();
    let said =
        ["/now /share now please", "/now /skill:demo go", "try /skill:demo", "/now !touch ran", "/etc/hosts 里有什么"];
    for text in said {
        bot.exchange(text, "echo: ");
    }
    // Whether the router passes these on or turns them down, the agent must not act on them.
    for text in ["/share now please", "/skill:demo"] {
        bot.exchange(text, " token");
    }
    let heard: Vec<_> = bot.context_at("the end").iter().map(|text| text.replace('\u{200b}', "")).collect();
    assert_eq!(heard[..said.len()], said.map(|text| text.trim_start_matches("/now ")));
    assert!(!heard.concat().contains("The body of the skill") && !bot.workspace.join("ran").exists());
}

#[test]
fn the_agent_asks_and_the_person_answers() {
    let bot = Bot::start();
    bot.llm.take_orders();
    bot.exchange(ASK, "会话 default 想问你：Which colour?\n【1】red\n【2】blue\n");
    bot.exchange("/status", "等你回答");
    assert!(bot.exchange("2", "got: ").contains("blue"));

    bot.exchange(ASK, "Which colour?");
    assert!(bot.exchange("绿色吧", "got: ").contains("绿色吧"));

    bot.exchange(ASK, "Which colour?");
    bot.exchange("/stop", "已停止");
    bot.exchange("1", "已经过期");
    bot.exchange("never mind", "echo: never mind");
}

#[test]
fn a_question_that_nobody_answers_ends_its_turn() {
    let bot = Bot::with(Agent::Omp).config("approval.wait_secs = 1").log_in();
    bot.llm.take_orders();
    bot.exchange(ASK, "Which colour?");
    bot.phone.expect("一直没有得到回答，任务已停止");
    bot.exchange("1", "已经过期");
    bot.exchange("/continue", "原来的请求");
}
