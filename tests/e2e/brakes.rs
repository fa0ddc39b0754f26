//! Turns and schedules that would spend without end.

use serde_json::json;

use crate::{
    login::bind_as,
    support::{
        bot::Bot,
        llm::{Part, Usage},
        sandbox::Agent,
    },
};

/// Has the model run a command after every result, each call using so many input tokens.
fn go_round(bot: &Bot, command: &'static str, input: u64) {
    bot.llm.script(move |request| match request.tools.is_empty() {
        true => vec![Part::text("a title")],
        false => vec![request.run(command), Part::Usage(Usage { input, output: 0, cached: 0 })],
    });
}

fn model_calls(bot: &Bot) -> usize {
    bot.llm.requests().iter().filter(|request| !request.tools.is_empty()).count()
}

#[test]
fn a_guests_one_message_stops_at_the_budget_and_the_notice_names_its_key() {
    let bot = Bot::start();
    let guest = bind_as(&bot, &["客人"], "guest");
    go_round(&bot, "sleep 0.2", 120_000);
    guest.say("go on for ever");
    let notice = guest.expect("今天的预算已用完").text;
    assert!(notice.contains("guests.daily_usd") && notice.contains("任务已停止"), "{notice}");
    // The ninth call passes $1, and the tenth may be on its way by then.
    assert!((9..=10).contains(&model_calls(&bot)), "{}", model_calls(&bot));
    bot.exchange("/wx", "$1.");
}

#[test]
fn a_turn_that_the_budget_stopped_goes_on_ahead_of_what_was_written_since() {
    let bot = Bot::with(Agent::Omp).config("budget.daily_usd = 0.2").log_in();
    go_round(&bot, "sleep 0.2", 120_000);
    bot.exchange("the big task", "任务已停止");
    bot.exchange("why did it stop", "预算已用完");
    assert!(bot.phone.ask("/continue").contains("预算已用完"));
    bot.llm.take_orders();
    bot.exchange("/config set budget.daily_usd 100", "【1】");
    bot.phone.ask("1");
    bot.exchange("/continue", "the big task");
    bot.wait_until("the held message", || bot.times_told("echo: why did it stop") == 1);
}

#[test]
fn after_a_restart_a_paused_turn_is_offered_again_and_a_bare_number_answers() {
    let mut bot = Bot::with(Agent::Omp).config("budget.turn_usd = 0.1").log_in();
    go_round(&bot, "sleep 0.2", 120_000);
    bot.exchange("the big task", "先暂停了");
    bot.llm.script(|_| vec![Part::text("all done")]);
    bot.restart();
    bot.phone.expect("被中断");
    bot.exchange("1", "all done");
}

#[test]
fn with_every_agent_a_costly_turn_pauses_and_goes_on_only_when_told_to() {
    // Codex's model has no price, so its tokens count.
    for (agent, name, limit) in [(Agent::Omp, "omp", 0.2), (Agent::Claude, "claude", 1.0), (Agent::Codex, "codex", 0.4)]
    {
        let bot = Bot::with(agent).config(&format!("agents.default = {name:?}\nbudget.turn_usd = {limit}")).log_in();
        go_round(&bot, "sleep 0.3", 50_000);
        let question = bot.exchange("go on for ever", "先暂停了。要继续吗？");
        assert_eq!(question.contains("折算"), name == "codex", "{question}");
        assert!((4..=6).contains(&model_calls(&bot)), "{name}: {}", model_calls(&bot));
        assert!(bot.query::<i64>("SELECT sum(input) FROM ledger")[0] >= 200_000, "{name}: counted as it accrues");

        bot.exchange("1", "先暂停了。要继续吗？");
        bot.llm.script(|_| vec![Part::text("all done")]);
        bot.exchange("1", "all done");

        go_round(&bot, "sleep 0.3", 50_000);
        bot.exchange("once more", "先暂停了。要继续吗？");
        bot.exchange("2", "已停止");
        bot.llm.take_orders();
        bot.exchange("say over", "over");
    }
}

#[test]
fn a_subagents_spending_counts_while_it_works() {
    let bot = Bot::with(Agent::Omp).config("budget.turn_usd = 0.2").log_in();
    bot.llm.script(|request| match (request.tools.contains(&"yield".into()), request.answered) {
        (true, _) => vec![request.run("sleep 0.2"), Part::Usage(Usage { input: 50_000, output: 0, cached: 0 })],
        (false, false) if !request.tools.is_empty() => vec![request.delegate("go on for ever")],
        (false, _) => vec![Part::text("handed over")],
    });
    bot.exchange("delegate it", "先暂停了");
    assert!(model_calls(&bot) <= 8, "{}", model_calls(&bot));
    bot.wait_until("the agent to end", || bot.agents().is_empty());
}

#[test]
fn a_call_that_keeps_failing_pauses_the_turn() {
    let bot = Bot::start();
    go_round(&bot, "cat missing.txt", 100);
    let question = bot.exchange("read it", "同一个调用已连续失败 10 次");
    assert!(question.contains("$ cat missing.txt") && model_calls(&bot) <= 13, "{question}");
    bot.llm.script(|_| vec![Part::text("there is no such file")]);
    bot.exchange("1", "there is no such file");
}

#[test]
fn the_cost_of_omps_compaction_is_shown_as_unknown() {
    let bot = Bot::start();
    (1..=3).for_each(|number| drop(bot.exchange(&format!("message number {number}"), "echo: ")));
    assert!(!bot.phone.ask("/cost").contains("未知"));
    bot.exchange("/compact", "已压缩");
    bot.exchange("/cost", "未知");
}

#[test]
fn an_agents_schedules_are_announced_and_frequent_ones_wait_for_a_yes() {
    let bot = Bot::start();
    bot.llm.take_orders();
    bot.phone.say(r#"call schedule {"when": "每天9点", "prompt": "看看日志"}"#);
    bot.wait_until("the announcement", || bot.times_told("新增了定时任务：\n[1] 每天9点 · 看看日志") == 1);

    bot.llm.script(|request| {
        let schedule = |number| request.call("schedule", json!({"when": "每分钟", "prompt": format!("tick {number}")}));
        if request.tool_results.is_empty() { (0..20).map(schedule).collect() } else { vec![Part::text("好了")] }
    });
    let question = bot.exchange("盯紧一点", "需要你确认");
    assert_eq!(question.matches("每分钟").count(), 20, "{question}");
    bot.exchange("/cron", "用户确认之前不会运行");
    bot.exchange("2", "这 20 个定时任务不会运行");
    assert!(!bot.phone.ask("/cron").contains("tick"));
}

#[test]
fn a_schedule_that_fails_five_times_in_a_row_pauses_and_says_so() {
    let bot = Bot::with(Agent::Omp).config("weixin.send_cap = 1000").log_in();
    bot.ilink.behave(|server| server.send_cap = 1000);
    bot.llm.take_orders();
    bot.exchange("/cron 每天9点 fail 400", "已安排");
    for run in 1..=5 {
        assert_eq!(bot.times_told("连续失败"), 0);
        bot.phone.say("/cron run 1");
        let failed = || bot.query::<i64>("SELECT id FROM turns WHERE state = 'failed'").len();
        bot.wait_until("the run to fail", || failed() == run);
    }
    bot.phone.expect("连续失败 5 次，已暂停");
    bot.exchange("/cron", "已暂停");
}

#[test]
fn a_huge_schedule_is_refused() {
    let bot = Bot::start_without_agent();
    bot.exchange(&format!("/cron 每天9点 {}", "很长的任务 ".repeat(70_000)), "/cron 后面最多");
    assert!(bot.query::<i64>("SELECT id FROM schedules").is_empty());
}

#[test]
fn in_a_pane_a_subagent_is_counted_or_shown_as_unknown() {
    for agent in [Agent::Omp, Agent::Claude, Agent::ScriptingCodex] {
        let bot = Bot::with(agent).log_in();
        bot.llm.script(|request| match request.last_user_text.lines().last() {
            Some("hand it over") if !request.answered && !request.tools.is_empty() => {
                vec![request.delegate("the errand")]
            }
            Some("the errand") if !request.answered => {
                vec![request.run("true"), Part::Usage(Usage { input: 70_000, output: 0, cached: 0 })]
            }
            _ => vec![Part::text("over")],
        });
        bot.exchange("hello", "over");
        bot.exchange("/reveal", "已在 tmux 窗格里");
        let answer = bot.exchange("hand it over", "over");
        match agent {
            Agent::ScriptingCodex => assert!(answer.contains("未知"), "{answer}"),
            _ => bot.wait_until("its tokens", || bot.query::<i64>("SELECT sum(input) FROM ledger")[0] > 70_000),
        }
    }
}
