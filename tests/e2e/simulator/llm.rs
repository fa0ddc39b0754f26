use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{
    llm::{Llm, Part, Usage, echo},
    sandbox::{Agent, Sandbox},
    wait::{Gate, Journal, PATIENCE, poll},
};

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

struct Omp {
    child: Child,
    frames: Receiver<Value>,
}

impl Omp {
    fn start(sandbox: &Sandbox) -> Omp {
        let mut command = sandbox.command("omp");
        let mut child = command.args(["--mode", "rpc"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, frames) = mpsc::channel();
        thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        Omp { child, frames }
    }

    fn prompt(&self, message: &str, images: &[Value]) {
        let command = json!({"type": "prompt", "message": message, "images": images});
        writeln!(self.child.stdin.as_ref().unwrap(), "{command}").unwrap();
    }

    /// The last message of the turn.
    fn answer(&self) -> Value {
        loop {
            let frame = self.frames.recv_timeout(PATIENCE).expect("omp ends its turn");
            if frame["type"] == "agent_end" {
                return frame["messages"].as_array().unwrap().last().unwrap().clone();
            }
        }
    }

    fn ask(&self, message: &str) -> Value {
        self.prompt(message, &[]);
        self.answer()
    }
}

#[test]
fn real_omp_follows_the_script() {
    let llm = Llm::start(Journal::default());
    let sandbox = Sandbox::new(Agent::Omp, &llm);
    let omp = Omp::start(&sandbox);

    omp.prompt("你好", &[json!({"type": "image", "data": PNG, "mimeType": "image/png"})]);
    let answer = omp.answer();
    assert_eq!(answer["content"][0]["text"], "echo: 你好");
    assert!((answer["usage"]["cost"]["total"].as_f64().unwrap() - 0.000144).abs() < 1e-9);
    let request = llm.expect("你好");
    assert_eq!((request.model.as_str(), request.images), ("mock-1", 1));
    assert!(request.tools.contains(&"bash".into()) && !request.system.is_empty());

    let gate = Gate::default();
    let held = gate.clone();
    llm.script(move |request| match (request.last_user_text.as_str(), request.tool_results.first()) {
        ("run", None) => vec![Part::Thinking("hmm".into()), Part::bash("echo $((6 * 7))")],
        ("run", Some(result)) => vec![Part::text(result), Part::Usage(Usage { input: 7, output: 8, cached: 9 })],
        ("wait", _) => vec![Part::text("a"), Part::Wait(held.clone()), Part::Delay(Duration::ZERO), Part::text("b")],
        ("fail", _) => vec![Part::HttpError(401, "no such key".into())],
        ("cut", _) => vec![Part::text("half"), Part::Disconnect],
        _ => echo(request),
    });

    let answer = omp.ask("run");
    assert!(answer["content"][0]["text"].as_str().unwrap().starts_with("42"), "{answer}");
    assert_eq!(["input", "output", "cacheRead"].map(|kind| answer["usage"][kind].clone()), [7, 8, 9]);

    omp.prompt("wait", &[]);
    poll(PATIENCE, || gate.is_reached().then_some(())).unwrap();
    gate.open();
    assert_eq!(omp.answer()["content"][0]["text"], "ab");
    assert_eq!(llm.expect("wait").user_texts, ["你好", "run", "wait"]);

    let answer = omp.ask("fail");
    assert!(answer["errorMessage"].as_str().unwrap().contains("no such key"), "{answer}");

    let answer = omp.ask("cut");
    assert_eq!((&answer["stopReason"], &answer["content"][0]["text"]), (&json!("error"), &json!("half")));

    let Omp { mut child, .. } = omp;
    assert!(
        sandbox
            .processes()
            .into_iter()
            .find(|process| process.pid as u32 == child.id())
            .unwrap()
            .command
            .ends_with("--mode rpc")
    );
    drop(sandbox);
    assert!(!child.wait().unwrap().success(), "dropping the sandbox kills what runs in it");
}
