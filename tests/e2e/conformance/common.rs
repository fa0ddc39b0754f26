//! What every agent does, or is said to lack.

use std::{fs, process::Stdio};

use super::profiles::*;
use crate::support::{
    bot::Bot,
    ilink::Kind,
    llm::{Part, Request, Usage, echo},
    picture::png,
    sandbox::Agent,
};

pub fn converses(profile: &Profile) {
    let bot = profile.bot();
    let skill = bot.sandbox.home.join(profile.skills).join("demo");
    fs::create_dir_all(&skill).unwrap();
    fs::write(skill.join("SKILL.md"), "---\nname: demo\ndescription: A demo\n---\nThe body of the skill.").unwrap();
    let bot = bot.log_in();
    bot.llm.take_orders();
    for text in ["你好", "second"] {
        assert_eq!(bot.exchange(text, "echo: "), format!("echo: {text}\n\n{}", profile.footer()));
    }
    assert_eq!(bot.times_told("审批管不全"), usize::from(profile.has_gap));
    assert!(bot.llm.expect("你好").system.contains("from a chat app on a phone"));
    bot.exchange(
        "/usage",
        &if profile.has(USAGE) { format!("1. {} · 320 token", profile.model) } else { "未知".into() },
    );
    let status = bot.exchange("/status", &format!("agent：{}\n模型：{}\n", profile.name, profile.model));
    let lacks = status.lines().find_map(|line| line.strip_prefix("不支持："));
    assert_eq!(lacks.into_iter().flat_map(|line| line.split(" · ")).collect::<Vec<_>>(), profile.lacks);
    profile.try_out(&bot, PUBLISHING, "/share public", "/share/");
    bot.exchange("/skills", "】demo A demo");

    let commands = [profile.own_commands, &["!touch ran"]].concat();
    for text in &commands {
        bot.exchange(&format!("/agent {text}"), "echo: ");
    }
    let heard: Vec<_> = bot.context_at("the end").iter().map(|text| text.replace('\u{200b}', "")).collect();
    assert_eq!(heard, [&["你好", "second"], &commands[..]].concat());
    assert!(!bot.workspace.join("ran").exists());

    bot.exchange(&format!("write {} 第一行", bot.workspace.join("note.txt").display()), "got: ");
    bot.phone.say(r#"call send_file {"path": "note.txt"}"#);
    assert_eq!(bot.phone.expect_media(Kind::File).bytes.trim_ascii_end(), "第一行".as_bytes());
    bot.phone.expect("已交给");

    bot.phone.photo(&png());
    bot.exchange("这是什么", "echo: ");
    assert_eq!(bot.llm.expect("这是什么").images, usize::from(profile.has(IMAGES)));
}

pub fn is_steered_and_stopped(profile: &Profile) {
    let bot = profile.bot().log_in();
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");
    bot.exchange("/now one more thing", if profile.has(STEERING) { "已插进当前任务" } else { STEERING });
    gates.open("work");
    bot.phone.expect("echo: ");
    assert_eq!(bot.context_at("next").concat().matches("one more thing").count(), 1);
    if profile.has(STEERING) {
        assert_eq!(bot.query::<String>("SELECT state FROM turns ORDER BY id"), ["done", "merged", "done"]);
    }

    bot.phone.say("hold essay");
    gates.wait_at("essay");
    bot.exchange("/stop", "已停止");
    bot.exchange("and another thing", "echo: and another thing");

    let tools = bot.start_endless_tool();
    bot.exchange("/stop", "已停止");
    assert_eq!(tools.map(|tool| bot.runs(tool)), [false, false]);
    assert_eq!(bot.context_at("afterwards")[0], "hold work");
}

pub fn is_set_up(profile: &Profile) {
    let bot = profile.bot().log_in();
    let setting_at = |text: &str| {
        bot.exchange(text, &format!("echo: {text}"));
        let request = bot.llm.expect(text);
        (request.model, request.effort)
    };
    let has_model = profile.try_out(&bot, MODELS, &format!("/model {}", profile.other_model), "已切换到模型");
    let has_effort = profile.try_out(&bot, EFFORT, "/effort low", "思考强度：low");
    let chosen = setting_at("first");
    assert_eq!((chosen.0 == profile.other_model, chosen.1.as_deref() == Some("low")), (has_model, has_effort));
    bot.exchange("/restart", "agent 已重启");
    assert_eq!(setting_at("second"), chosen);
    assert_eq!(bot.exchange("/status", "模型：").contains("思考强度：low"), has_effort);

    bot.exchange("/model hard", "档位 hard");
    let (model, effort) = setting_at("third");
    assert_eq!((model.as_str(), effort.as_deref()), profile.hard);
}

pub fn keeps_its_history(profile: &Profile) {
    let mut bot = profile.bot().log_in();
    let long = format!("apples {:?}", (1..60).map(|number| number * number).collect::<Vec<_>>());
    bot.exchange(&long, "echo: apples");
    bot.restart();
    assert_eq!(bot.context_at("pears"), [long.as_str()]);
    bot.phone.expect(&profile.footer());

    if profile.try_out(&bot, FORK, "/fork copy", "已把这段对话复制到新会话 copy") {
        assert_eq!(bot.context_at("plums"), [&long, "pears"]);
        bot.phone.expect(&profile.footer());
        bot.exchange("/restart", "agent 已重启");
        assert_eq!(bot.context_at("dates"), [&long, "pears", "plums"]);
        bot.exchange("/session switch default", "已切换");
    }
    // Qwen Code keeps a summary only if it is smaller than what the provider has counted.
    let large = Usage { input: 30_000, output: 20, cached: 0 };
    bot.llm.script(move |request| [echo(request), vec![Part::Usage(large)]].concat());
    assert_eq!(bot.context_at("figs"), [&long, "pears"]);

    bot.llm.script(|request| match request.last_user_text.contains("<state_snapshot>") {
        // Qwen Code takes a summary only in the tags that it asks for.
        true => vec![Part::text("<state_snapshot>We spoke of fruit.</state_snapshot>")],
        false => vec![Part::text("We spoke of fruit.")],
    });
    let compacted = profile.try_out(&bot, COMPACTION, "/compact", "已压缩上下文");
    bot.exchange("go on", "We spoke of fruit.");
    let context = bot.llm.expect("go on");
    // CodeBuddy shortens so small a history by rule, without the model.
    let has_summary = compacted && profile.agent != Agent::CodeBuddy;
    assert_eq!(context.body.contains("We spoke of fruit."), has_summary, "{:?}", context.user_texts);

    let has_our_tools = || bot.exchange(r#"call send_file {"path": "missing.txt"}"#, "got: ").contains("missing.txt");
    bot.llm.take_orders();
    assert!(has_our_tools(), "once resumed");
    if profile.has(FORK) {
        bot.exchange("/session switch copy", "已切换");
        assert!(has_our_tools(), "in a fork");
    }
}

pub fn takes_over_from_the_desk(profile: &Profile) {
    let bot = profile.bot().log_in();
    bot.llm.take_orders();
    bot.exchange("/resume", "没有找到可以接着聊的对话");
    let desk = bot.sandbox.home.join("我的 desk");
    fs::create_dir(&desk).unwrap();
    let (program, args) = profile.by_hand.split_first().unwrap();
    let mut command = bot.sandbox.command(program);
    let by_hand = command.args(args).arg("暗号是菠萝").current_dir(&desk).stdin(Stdio::null()).output().unwrap();
    assert!(by_hand.status.success(), "{by_hand:?}");

    // CodeBuddy lists no sessions, and Kimi Code none from its terminal.
    if matches!(profile.agent, Agent::CodeBuddy | Agent::Kimi) {
        return drop(bot.exchange("/resume", "没有找到可以接着聊的对话"));
    }
    bot.exchange("/resume", &format!("【1】{} · ", profile.name));
    bot.phone.expect("~/我的 desk · ");
    bot.exchange("1", "已接上");
    assert_eq!(bot.context_at("回到手机"), ["暗号是菠萝"]);
    // OpenCode tells only the sum so far, of which the desk's part is not known.
    let cost = if profile.agent == Agent::OpenCode { "费用未知" } else { profile.cost };
    bot.phone.expect(&profile.footer().replace(profile.cost, cost));
    bot.exchange("run pwd", desk.to_str().unwrap());
    bot.exchange("/resume", "没有找到可以接着聊的对话");
}

pub fn waits_for_approval(profile: &Profile) {
    let mut bot = profile.bot().log_in();
    bot.llm.take_orders();
    let [first, second] = ["first", "second"].map(|name| bot.workspace.join(name));
    [&first, &second].into_iter().for_each(|file| fs::write(file, "").unwrap());
    bot.exchange("run ls", "second");

    bot.exchange(
        "run rm first",
        "$ rm first\n原因：会删除文件\n· 删除 ~/workspace/first\n/undo 可以找回\n```\n【1】允许一次\n【2】拒绝",
    );
    assert!(first.exists());
    bot.exchange("1", "got: ");
    assert!(!first.exists());

    bot.exchange("run rm second", "请求批准");
    bot.exchange("2 还有用", &format!("— {}", profile.model));
    bot.exchange("why not?", "echo: why not?");
    let told = |request: Request| [request.tool_results, request.user_texts].concat();
    assert!(
        bot.llm.requests().into_iter().flat_map(told).any(|text| text.contains("还有用")),
        "the model hears the reason"
    );

    bot.exchange("run rm -f second", "请求批准");
    bot.exchange("/stop", "已停止");
    bot.exchange("run rm -r second", "请求批准");
    assert_eq!(bot.times_told("请求批准"), 4, "each call asks once");
    bot.kill();
    bot.expect_no_process();
    assert!(second.exists());
}

pub fn explains_failures(profile: &Profile) {
    let missing = format!("agents.{}.bin = '/nowhere/agent'", profile.name);
    let bot = profile.bot().config(&missing).log_in();
    bot.exchange("hello", "没有找到 /nowhere/agent");
    bot.phone.expect("你的消息已保留");

    let bot = profile.bot().log_in();
    bot.llm.take_orders();
    // The words are providers' own, since some agents pass on no status.
    for (order, words) in [
        ("fail 401 (Incorrect API key provided)", format!("{} 还没有登录，或者密钥无效", profile.name)),
        ("fail 403 (Request not allowed)", format!("模型服务拒绝了 {} 的请求", profile.name)),
        ("fail 429 (Rate limit reached)", "模型服务限流了".into()),
        ("fail 400 (scripted failure)", "模型调用失败".into()),
    ] {
        let told = bot.exchange(order, &words);
        assert_eq!(told.contains("HTTPS_PROXY"), order.starts_with("fail 403"), "{told}");
        let others = ["omp", "claude", "codex"].into_iter().filter(|other| *other != profile.name);
        assert!(others.into_iter().all(|other| !told.contains(&format!(" {other}"))), "{told}");
        bot.phone.expect("发 /continue 重试");
        bot.exchange("and another thing", "echo: ");
    }
    survives_a_crash(&bot);
}

pub fn marks_a_cut_answer(profile: &Profile) {
    let bot = profile.bot().log_in();
    bot.llm.script(|_| vec![Part::text("The first half of"), Part::OutputLimit]);
    // Qwen Code has the model write on by itself, and neither it nor OpenCode tells of a cut.
    if matches!(profile.agent, Agent::Qwen | Agent::OpenCode) {
        return drop(bot.exchange("write an essay", "The first half of"));
    }
    let told = bot.exchange("write an essay", "回答到了模型的输出上限，被截断了");
    assert!(told.contains("The first half of") && told.contains("/continue"), "{told}");
    bot.llm.take_orders();
    bot.exchange("/continue", "echo: ");
    assert!(bot.llm.requests().iter().any(|request| request.notes.contains("Write on from where it stopped")));
}

fn survives_a_crash(bot: &Bot) {
    let gates = bot.llm.take_orders();
    bot.phone.say("hold essay");
    gates.wait_at("essay");
    bot.kill_agents();
    bot.phone.expect("意外退出");
    bot.exchange("2", "不继续了");
    bot.llm.script(echo);
    bot.exchange("back again", "back again");
    assert!(bot.llm.expect("back again").user_texts.concat().contains("and another thing"));
}

pub fn runs_its_own_skills(profile: &Profile) {
    let bot = profile.bot();
    let skill = bot.sandbox.home.join(profile.skills).join("deploy");
    fs::create_dir_all(&skill).unwrap();
    fs::write(skill.join("SKILL.md"), "---\nname: deploy\ndescription: Ship\n---\nThe body of the skill.").unwrap();
    let bot = bot.log_in();
    // CodeBuddy gives the model a skill's path to read.
    let sign = if profile.agent == Agent::CodeBuddy { "<command-name>/deploy" } else { "The body of the skill" };
    bot.llm.script(move |request| vec![Part::text(format!("loaded {}", request.body.matches(sign).count()))]);
    assert!(bot.exchange("/brainstorm", "没有 /brainstorm 这个命令").contains("/skills"));
    bot.exchange("/login 接口报 500", "loaded 0");
    bot.exchange("/deploy", "loaded 1");
    bot.exchange("//Deploy 到预发", "loaded 2");
    assert!(bot.llm.requests().iter().any(|request| request.body.contains("到预发")));
    bot.exchange("/agent /deploy", "loaded 2");
}
