//! Sessions in tmux panes, with the real tmux and the agents' real terminal interfaces.

mod by_hand;
mod dialogs;

use std::fs;

use crate::{
    login::bind_as,
    support::{bot::Bot, desk::Desk, ilink::Kind, llm::Request, picture::png, sandbox::Agent},
};

const PANE: &str = "=wecrew:default";

/// The request and the output tokens of each turn that was typed at the desk.
fn desk_turns(bot: &Bot) -> Vec<String> {
    bot.query(
        "SELECT (request ->> 'text') || ' ' || sum(output) FROM turns JOIN ledger ON turn = turns.id
         WHERE cause = '\"desk\"' AND request ->> 'text' != '' GROUP BY turns.id",
    )
}

#[track_caller]
fn type_a_turn(bot: &Bot, desk: &Desk, text: &str) {
    desk.say(text);
    bot.wait_until("the turn to be recorded", || desk_turns(bot).iter().any(|turn| turn.starts_with(text)));
}

/// Not that for a title, which terminal interfaces make as well.
#[track_caller]
fn request_at(bot: &Bot, said: &str) -> Request {
    bot.exchange(said, &format!("echo: {said}"));
    bot.llm.requests().into_iter().rfind(|request| !request.tools.is_empty()).unwrap()
}

#[track_caller]
fn context_at(bot: &Bot, said: &str) -> Vec<String> {
    request_at(bot, said).user_texts.into_iter().filter(|text| text != said).collect()
}

#[track_caller]
fn expect_history(bot: &Bot, said: &str, earlier: &[&str]) {
    let context = context_at(bot, said).join("\n");
    assert!(earlier.iter().all(|text| context.contains(text)), "{earlier:?} are not all in {context:?}");
}

fn one_conversation_at_the_desk_and_on_the_phone(agent: Agent, (choice, chosen): (&str, &str)) {
    let mut bot = Bot::with(agent).log_in();
    let (gates, desk) = (bot.llm.take_orders(), bot.desk(PANE));
    bot.exchange("before the pane", "echo: before the pane");
    bot.exchange("/reveal", "已在 tmux 窗格里");
    desk.expect("echo: before the pane");
    assert!(bot.guardians().is_empty(), "two agents have one history");

    // Only the chat's turns are echoed, and both kinds are counted.
    expect_history(&bot, "from the phone", &["before the pane"]);
    desk.expect("echo: from the phone");
    type_a_turn(&bot, &desk, "from the desk");
    assert_eq!(desk_turns(&bot), ["from the desk 20"]);
    bot.exchange("第一行\n第二行\n\n第三行 @a \\", "第三行");
    assert_eq!(bot.times_told("from the desk"), 0);

    // Text stays text.
    bot.exchange("/agent !touch ran", "!touch ran");
    bot.exchange("/agent /quit", "/quit");
    bot.exchange("exit", "exit");
    assert!(!bot.workspace.join("ran").exists());
    bot.phone.photo(&png());
    bot.exchange("what is this", "what is this");
    assert_eq!(bot.llm.requests().iter().map(|request| request.images).max(), Some(1));

    // Approvals reach the chat, whoever began the turn.
    let victim = bot.workspace.join("victim");
    fs::write(&victim, "kept").unwrap();
    bot.exchange("run rm victim", "请求批准");
    bot.exchange("2 not yet", "not yet");
    bot.phone.say(r#"call send_file {"path":"victim"}"#);
    bot.phone.expect_media(Kind::File);
    bot.phone.expect("got:");
    desk.say("run rm victim");
    bot.phone.expect("请求批准");
    bot.phone.say("1");
    bot.wait_until("the desk's turn", || desk_turns(&bot).contains(&"run rm victim 40".to_owned()));
    assert!(!victim.exists());

    bot.exchange("ask one", "Which colour?");
    bot.exchange("2", "green");
    bot.phone.say("hold slow");
    gates.wait_at("slow");
    bot.exchange("/now also this", "已插进");
    gates.open("slow");
    assert!(bot.phone.expect("also this").text.contains("slow begun"));
    bot.exchange("fail 400", "scripted failure");
    let keeper = desk.show("#{pane_pid}");
    bot.phone.say("hold endless");
    gates.wait_at("endless");
    bot.exchange("/stop", "已停止");
    bot.exchange("after the stop", "after the stop");

    // The pane outlives the daemon. Meanwhile its calls are refused, and no answer is lost.
    bot.phone.say("hold crash");
    gates.wait_at("crash");
    bot.kill();
    gates.open("crash");
    desk.expect("crash begun and finished");
    bot.resume();
    bot.phone.expect("crash begun and finished");
    bot.terminate();
    desk.say("run touch unchecked");
    desk.expect("wecrew is not running");
    bot.resume();
    bot.wait_until("the desk's turn", || desk_turns(&bot).len() == 3);
    assert!(!bot.workspace.join("unchecked").exists());
    assert_eq!((desk.show("#{pane_pid}"), bot.times_told("crash begun")), (keeper, 1));

    // As after a reboot.
    desk.tmux(&["kill-server"]);
    expect_history(&bot, "in a new pane", &["before the pane", "from the desk"]);
    desk.expect("echo: in a new pane");

    bot.exchange(&format!("/model {choice}"), chosen);
    let Request { model, effort, .. } = request_at(&bot, "with another setting");
    assert!(format!("{model} {effort:?}").contains(chosen), "{model} {effort:?}");

    bot.exchange("/detach", "已从 tmux 收回");
    expect_history(&bot, "after the pane", &["before the pane", "from the desk", "in a new pane"]);
    bot.exchange("/reveal", "已在 tmux 窗格里");
    bot.exchange("/compact", "已压缩");
    bot.exchange("/kill", "已结束");
    bot.terminate();
    bot.expect_no_process();
}

#[test]
fn claude_is_shared() {
    one_conversation_at_the_desk_and_on_the_phone(Agent::Claude, ("haiku", "haiku"));
}

#[test]
fn codex_is_shared() {
    one_conversation_at_the_desk_and_on_the_phone(Agent::Codex, ("hard", "high"));
}

#[test]
fn the_newer_omp_is_shared() {
    one_conversation_at_the_desk_and_on_the_phone(Agent::NewerOmp, ("mock-2", "mock-2"));
}

#[test]
fn omp_is_shared() {
    one_conversation_at_the_desk_and_on_the_phone(Agent::Omp, ("mock-2", "mock-2"));
}

fn a_message_waits_until_the_input_is_free(agent: Agent, dialog: &str) {
    let bot = Bot::with(agent).config("tmux.always = true").log_in();
    let (gates, desk) = (bot.llm.take_orders(), bot.desk(PANE));
    bot.exchange("hello", "echo: hello");

    desk.say("/model");
    desk.expect(dialog);
    bot.exchange("patient", "开着对话框");
    assert!(!desk.screen().contains("patient"));
    desk.press("Escape");
    bot.phone.expect("echo: patient");

    // Neither a draft nor a lone `!` becomes part of a message, and neither does scrolling back disturb one.
    desk.press("!");
    desk.write("touch ran");
    desk.tmux(&["copy-mode", "-t", PANE]);
    bot.exchange("touch ran too", "echo: touch ran too");
    assert_eq!(fs::read_dir(&bot.workspace).unwrap().flatten().filter(|file| file.file_name() == "ran").count(), 0);
    bot.exchange("/restart", "已重启");

    bot.exchange("ready", "echo: ready");
    desk.say("hold mine");
    gates.wait_at("mine");
    bot.exchange("next", "正在做电脑上交代的事");
    gates.open("mine");
    bot.phone.expect("echo: next");
    assert_eq!(bot.times_told("mine begun"), 0);

    // A message that waits for a dialog can also run without the pane.
    let project = bot.sandbox.home.join("project");
    assert!(bot.sandbox.command("git").args(["init", "-q"]).arg(&project).status().unwrap().success());
    bot.exchange("/cd ~/project", "project");
    bot.exchange("/agent stuck", "开着对话框");
    desk.expect("rust");
    bot.exchange("/detach", "已从 tmux 收回");
    bot.phone.expect("echo: stuck");
}

#[test]
fn claudes_input_is_respected() {
    a_message_waits_until_the_input_is_free(Agent::Claude, "Select model");
}

#[test]
fn codexs_input_is_respected() {
    a_message_waits_until_the_input_is_free(Agent::Codex, "esc back");
}

#[test]
fn the_chats_commands_work_in_a_pane_and_its_agent_is_no_owner() {
    let mut bot = Bot::with(Agent::Claude).config("approval.mode = 'off'").log_in();
    let (gates, desk) = (bot.llm.take_orders(), bot.desk(PANE));
    let attached = bot.cli(&["attach"], "");
    assert!(attached.stdout.contains("attach-session -t '%0'"), "{attached:?}");
    assert_eq!(bot.cli(&["attach", "nobody"], "").code, Some(1));

    // In a terminal, here that of another tmux, it attaches. Somebody who writes there is not cut off.
    let terminal =
        ["-L", "outer", "new-session", "-d", "-x", "160", "-y", "48", env!("CARGO_BIN_EXE_wecrew"), "attach"];
    bot.exchange("hello", "echo: hello");
    desk.tmux(&terminal);
    bot.wait_until("a client", || desk.show("#{session_attached}") == "1");
    desk.write("half a thought");
    bot.exchange("after you", "打字");
    desk.press("Enter");
    bot.phone.expect("echo: after you");
    assert_eq!((desk_turns(&bot), bot.times_told("half a thought")), (vec!["half a thought 20".to_owned()], 0));

    // Not even an orphan with an emptied environment.
    let wecrew = format!("env -i WECREW_HOME={} {}", bot.home.display(), env!("CARGO_BIN_EXE_wecrew"));
    let try_to_attach = format!("run setsid -f sh -c 'sleep 0.2; {wecrew} attach' 2>&1 | cat");
    bot.exchange(&try_to_attach, "不能代替主人");
    bot.restart();
    bot.exchange(&try_to_attach, "不能代替主人");

    bot.exchange("start until test -e go; do sleep 0.1; done", "got:");
    fs::write(bot.workspace.join("go"), "").unwrap();
    bot.phone.expect("woken");
    desk.say("hold typed");
    gates.wait_at("typed");
    bot.wait_until("the desk's turn to be stopped", || bot.phone.ask("/stop").contains("已停止"));
    bot.wait_until("it to be recorded", || desk_turns(&bot).len() == 2);

    // The pane stays the same one, so whoever is attached stays too.
    bot.exchange("/new", "新对话");
    assert_eq!(context_at(&bot, "afresh"), [""; 0]);
    assert_eq!(desk.show("#{pane_id} #{session_attached}"), "%0 1");

    // What the desk clears is cleared for the phone too.
    desk.say("/clear");
    bot.wait_until("the screen to clear", || !desk.screen().contains("afresh"));
    bot.exchange("cleared", "echo: cleared");
    bot.exchange("/detach", "收回");
    let context = context_at(&bot, "headless").join("\n");
    assert!(context.contains("cleared") && !context.contains("afresh"), "{context}");
}

#[test]
fn homes_share_a_tmux_session_but_no_pane_and_guests_have_none() {
    let first = Bot::with(Agent::Claude).config("tmux.always = true").log_in();
    first.exchange("first", "echo: first");
    let desk = first.desk(PANE);
    let guest = bind_as(&first, &["客人", "--unconfined"], "guest");
    assert!(guest.ask("/reveal").contains("只有主人"));
    assert!(guest.ask("hello").starts_with("echo: hello"));
    let socket = desk.show("#{socket_path}");
    let mut second = Bot::with(Agent::Claude).config(&format!("[tmux]\nalways = true\nsocket = {socket:?}")).log_in();
    second.exchange("second", "echo: second");
    second.restart();
    assert_eq!(context_at(&second, "again"), ["second"]);
    assert_eq!(desk.tmux(&["list-windows", "-t", "=wecrew", "-F", "#{window_name}"]), "default\ndefault");
    second.exchange("/kill", "已结束");
    assert_eq!(context_at(&first, "still here"), ["first"]);
    assert_eq!(desk.tmux(&["display-message", "-p", "-t", "%0", "#{pane_dead}"]), "0");

    // A subagent has a transcript of its own, and counts too.
    first.llm.take_orders();
    first.exchange("delegate an errand", "got:");
    first.wait_until("every call of the model to be in the ledger", || {
        let calls: Vec<_> = first.llm.requests().into_iter().filter(|request| !request.tools.is_empty()).collect();
        calls.iter().any(|call| call.last_user_text == "an errand")
            && first.query::<i64>("SELECT sum(output) FROM ledger") == [20 * calls.len() as i64]
    });
}

#[test]
fn a_turn_that_was_typed_at_the_desk_is_undone_from_the_phone() {
    let bot = Bot::with(Agent::Claude).log_in();
    let (_gates, desk) = (bot.llm.take_orders(), bot.desk(PANE));
    bot.sh("echo kept >notes");
    bot.exchange("before the pane", "echo: before the pane");
    bot.exchange("/reveal", "已在 tmux 窗格里");
    desk.expect("echo: before the pane");
    type_a_turn(&bot, &desk, "run echo lost >notes");
    assert_eq!(bot.sh("cat notes"), "lost\n");
    bot.exchange("/undo", "run echo lost");
    assert_eq!(bot.sh("cat notes"), "kept\n");
}
