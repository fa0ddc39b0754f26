//! When agents start and stop, and that nothing outlives the daemon.

use nix::sys::signal::Signal;

use crate::support::{bot::Bot, sandbox::Agent};

#[test]
fn an_agent_is_warmed_ahead_and_stopped_when_idle() {
    let mut bot = Bot::start();
    bot.wait_until("an agent to start unasked", || bot.agents().len() == 1);
    let warmed = bot.agents();
    bot.exchange("hello", "echo: hello");
    assert_eq!(bot.agents(), warmed);

    bot.terminate();
    bot = bot.config("agents.idle_secs = 1");
    bot.resume();
    bot.llm.take_orders();
    bot.exchange("run sleep 2; echo busy is not idle", "got: busy is not idle");
    bot.wait_until("the agent to stop", || bot.processes().len() == 1);
    bot.exchange("/status", "空闲（agent 未运行）");
    assert_eq!(bot.context_at("wake up").len(), 2);
}

#[test]
fn past_max_live_a_session_waits_and_the_idle_agent_makes_room() {
    let bot = Bot::with(Agent::Omp).config("agents.max_live = 1").log_in();
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");
    let first = bot.agents();
    bot.exchange("/session new other", "已新建");
    bot.exchange("waiting", "别的会话");
    assert_eq!(bot.agents(), first);
    gates.open("work");
    bot.phone.expect("work begun and finished");
    bot.phone.expect("echo: waiting");
    assert!(bot.agents().len() == 1 && bot.agents() != first);

    bot.exchange("/session switch default", "已切换");
    assert_eq!(bot.context_at("back"), ["hold work"]);
    assert_eq!((bot.agents().len(), bot.times_told("别的会话")), (1, 1));
}

#[test]
fn an_agent_that_is_killed_is_reported_and_leaves_no_tool() {
    let bot = Bot::start();
    bot.llm.take_orders();
    let tools = bot.start_endless_tool();
    bot.exchange("next", "已排队");
    bot.agents()[0].signal(Signal::SIGKILL);
    bot.phone.expect("会话 default 的 agent 意外退出（signal: 9");
    assert_eq!(tools.map(|tool| bot.runs(tool)), [false, false]);
    bot.phone.expect("echo: next");
    bot.exchange("1", "原来的请求");

    let tools = bot.start_endless_tool();
    bot.guardians()[0].signal(Signal::SIGKILL);
    bot.phone.expect("agent 意外退出");
    bot.wait_until("the tools to end", || !tools.iter().any(|tool| bot.runs(tool)));
    bot.exchange("2", "好，不继续了");
}

#[test]
fn nothing_outlives_the_daemon() {
    let mut bot = Bot::start();
    bot.llm.take_orders();
    bot.start_endless_tool();
    assert!(bot.terminate().success());
    bot.expect_no_process();

    bot.resume();
    bot.phone.expect("被中断，没有自动重做");
    bot.start_endless_tool();
    bot.kill();
    bot.expect_no_process();

    bot.resume();
    bot.phone.expect("被中断，没有自动重做");
    let [detached, _] = bot.start_endless_tool();
    // Frozen first, so that neither can clean up after the other.
    let guardian = bot.guardians().remove(0);
    guardian.signal(Signal::SIGSTOP);
    bot.kill();
    guardian.signal(Signal::SIGKILL);
    let left = bot.processes();
    assert!(bot.runs(detached));
    bot.resume();
    bot.wait_until("the sweep", || !bot.processes().iter().any(|process| left.contains(process)));
}

#[test]
fn an_agent_cannot_chat_as_the_owner() {
    let bot = Bot::with(Agent::Omp).config("approval.mode = 'off'").log_in();
    bot.llm.take_orders();
    let chat = format!("echo /session new sneaked | {} chat", env!("CARGO_BIN_EXE_wecrew"));
    assert!(bot.exchange(&format!("run {chat}"), "got: ").contains("agent 启动的进程不能代替主人"));
    let detached = format!(
        "run setsid -f sh -c '{chat} >told 2>&1; touch ended'; until test -e ended; do sleep 0.05; done; cat told"
    );
    assert!(bot.exchange(&detached, "got: ").contains("agent 启动的进程不能代替主人"));
    bot.exchange("/sessions", "共 1 个会话");
}

#[test]
fn the_binary_is_position_independent() {
    const ET_DYN: u16 = 3;
    let mut header = [0; 18];
    let mut binary = std::fs::File::open(env!("CARGO_BIN_EXE_wecrew")).unwrap();
    std::io::Read::read_exact(&mut binary, &mut header).unwrap();
    assert_eq!((&header[..4], u16::from_ne_bytes([header[16], header[17]])), (&b"\x7fELF"[..], ET_DYN));
}
