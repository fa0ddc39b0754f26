//! Whole turns through wecrew, beside the same agent driven directly over the same protocol.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::measure::report;
use crate::support::bot::Bot;
use crate::support::llm::{Part, Request};
use crate::support::sandbox::Agent;

/// How long the model takes for each call, and how many turns are timed with that.
const MODELS: [(Duration, usize); 2] = [(Duration::ZERO, 30), (Duration::from_millis(500), 7)];
const COLD_STARTS: usize = 7;
/// Long enough for what follows an answer to die down.
const PAUSE: Duration = Duration::from_millis(300);

pub fn run() {
    for (name, agent) in [("omp", Agent::NewerOmp), ("claude", Agent::Claude), ("codex", Agent::Codex)] {
        let bot = Bot::with(agent).config("weixin.send_cap = 1000");
        bot.sh("seq 100 >notes; for n in $(seq 200); do echo $n >file$n; done; commit; cp -a . ../direct");
        let bot = bot.log_in();
        let through_wecrew = |text: &str| timed(|| drop(bot.exchange(&format!("/agent {text}"), "finished")));
        let mut direct = Direct::start(&bot, name);
        for (delay, turns) in MODELS {
            bot.llm.script(move |request| vec![Part::Delay(delay), next_step(request)]);
            let pairs = (0..=turns).map(|_| (through_wecrew("work"), timed(|| direct.turn("work")))).skip(1);
            compare(&format!("{name}: a warm turn with three tool calls, {delay:?} a model call"), pairs.collect());
        }
        bot.llm.script(|_| vec![Part::text("finished")]);
        drop(direct);

        let cold = |_| {
            bot.exchange("/kill", "agent 进程已结束");
            let mut direct = None;
            (through_wecrew("hello"), timed(|| direct.insert(Direct::start(&bot, name)).turn("hello")))
        };
        compare(&format!("{name}: the first answer of a stopped agent"), (0..COLD_STARTS).map(cold).collect());
    }
}

fn next_step(request: &Request) -> Part {
    match request.tool_results.first() {
        _ if request.tools.is_empty() => Part::text("finished"),
        None => request.run("ls | head -3; echo listed"),
        Some(output) if output.contains("listed") => request.run("echo more >>notes; echo written"),
        Some(output) if output.contains("written") => request.run("tail -1 notes"),
        Some(_) => Part::text("finished"),
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    std::thread::sleep(PAUSE);
    let began = Instant::now();
    work();
    began.elapsed()
}

fn compare(what: &str, pairs: Vec<(Duration, Duration)>) {
    let (ours, direct) = pairs.into_iter().unzip();
    let (ours, direct) =
        (report(&format!("{what}, through wecrew"), ours), report(&format!("{what}, directly"), direct));
    println!("{what}: {:.2} times as long", ours.div_duration_f64(direct));
}

/// An agent with no hook, no extension and no tool of wecrew's, which runs commands without asking.
struct Direct {
    name: &'static str,
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
    /// Codex's id for the conversation.
    thread: Value,
}

impl Direct {
    fn start(bot: &Bot, name: &'static str) -> Direct {
        let arguments = match name {
            "omp" => "--mode rpc --approval-mode yolo",
            "claude" => "--print --verbose --input-format stream-json --output-format stream-json --allowedTools Bash",
            _ => "app-server",
        };
        let mut command = bot.sandbox.command(bot.sandbox.path("bin").join(name));
        let folder = bot.workspace.with_file_name("direct");
        command.args(arguments.split(' ')).current_dir(&folder);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut agent = Direct { name, process, output, thread: Value::Null };
        if name == "codex" {
            let client = json!({"clientInfo": {"name": "bench", "version": "0"}});
            agent.exchange(json!({"id": 1, "method": "initialize", "params": client}), |frame| frame["id"] == 1);
            let params = json!({"cwd": folder, "approvalPolicy": "never", "sandbox": "workspace-write"});
            let started =
                agent.exchange(json!({"id": 2, "method": "thread/start", "params": params}), |it| it["id"] == 2);
            agent.thread = started["result"]["thread"]["id"].clone();
        }
        agent
    }

    fn turn(&mut self, text: &str) {
        let (request, end) = match self.name {
            "omp" => (json!({"type": "prompt", "message": text}), "agent_end"),
            "claude" => (json!({"type": "user", "message": {"role": "user", "content": text}}), "result"),
            _ => {
                let params = json!({"threadId": self.thread, "input": [{"type": "text", "text": text}]});
                (json!({"id": 3, "method": "turn/start", "params": params}), "turn/completed")
            }
        };
        let mut has_finished = false;
        self.exchange(request, |frame| {
            has_finished |= frame.to_string().contains("finished");
            frame["type"] == end || frame["method"] == end
        });
        assert!(has_finished);
    }

    fn exchange(&mut self, request: Value, mut is_last: impl FnMut(&Value) -> bool) -> Value {
        writeln!(self.process.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut frames = self.output.by_ref().filter_map(|line| line.unwrap().parse().ok());
        frames.find(|frame| is_last(frame)).expect("the agent has exited")
    }
}

impl Drop for Direct {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}
