//! A script that does what the message says, so that a test is only a transcript.
//!
//! | Message | The model |
//! |---|---|
//! | `run COMMAND` | runs it in bash, then says `got: ` and the output |
//! | `call TOOL JSON` | calls the tool, then says `got: ` and the result |
//! | `write PATH TEXT` | writes the file with the agent's tool for that, then says `got: ` and the result |
//! | `read PATH` | reads the file with the agent's tool for that, then says `got: ` and the result |
//! | `start COMMAND` | runs it as a background job, then says `got: ` and what it was told |
//! | `delegate ORDER` | hands that order to a subagent, then says `got: ` and what it was told |
//! | `ask one`, `ask several` | asks `Which colour?` with `red`, `green` and `blue`, then says `got: ` and the answer |
//! | `say WORDS` | says just those |
//! | `hold NAME` | says `NAME begun`, waits at that gate, then says ` and finished` |
//! | `fail STATUS`, `fail STATUS (WORDS)` | is refused with that HTTP status |
//! | `cut` | says `half a sentence`, and the connection breaks |
//! | anything else | echoes it |
//!
//! A tool goes by its plain name, such as `send_file`, whatever the agent puts before that. Woken after a background
//! job, the model says `woken`.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use super::{Llm, Part, Request, echo};
use crate::support::wait::{Gate, PATIENCE, poll};

/// Where `hold NAME` waits.
#[derive(Clone, Default)]
pub struct Gates(Arc<Mutex<HashMap<String, Gate>>>);

impl Llm {
    pub fn take_orders(&self) -> Gates {
        let gates = Gates::default();
        let held = gates.clone();
        self.script(move |request| obey(request, &held));
        gates
    }
}

impl Gates {
    #[track_caller]
    pub fn wait_at(&self, name: &str) {
        let reached = poll(PATIENCE, || self.named(name).is_reached().then_some(()));
        assert!(reached.is_some(), "timed out waiting for the model to reach the gate {name:?}");
    }

    pub fn open(&self, name: &str) {
        self.named(name).open();
    }

    fn named(&self, name: &str) -> Gate {
        self.0.lock().entry(name.to_owned()).or_default().clone()
    }
}

fn obey(request: &Request, gates: &Gates) -> Vec<Part> {
    // A subagent of omp's finds its order in the last line, and before version 19 has to end with this call.
    let is_subagent = request.is_of_subagent();
    if request.answered && request.tools.iter().any(|tool| tool == "yield") {
        return vec![Part::tool("yield", serde_json::json!({"data": "over"}))];
    }
    if let Some(result) = request.tool_results.first() {
        return vec![Part::text(format!("got: {result}"))];
    }
    // A request for a title quotes the message, and offers no tools.
    if request.tools.is_empty() {
        return echo(request);
    }
    // In a group, the speaker is named first.
    let named = request.last_user_text.split_once("]\n\n").filter(|(speaker, _)| speaker.starts_with("[群聊"));
    let order = named.map_or(request.last_user_text.as_str(), |(_, order)| order);
    let order = order.lines().last().filter(|_| is_subagent).unwrap_or(order);
    // Some agents join a message that failed to the next one.
    if order.starts_with("fail ") && order.split_once(')').is_some_and(|(_, next)| !next.is_empty()) {
        return echo(request);
    }
    match order.split_once(' ').unwrap_or((order, "")) {
        ("run" | "start" | "delegate" | "call" | "write" | "read", _) if request.answered => vec![Part::text("woken")],
        ("run", command) => vec![request.run(command)],
        ("read", path) => vec![request.read(path)],
        ("start", command) => vec![request.start(command)],
        ("delegate", order) => vec![request.delegate(order)],
        ("ask", how @ ("one" | "several")) => {
            vec![request.ask("Which colour?", &["red", "green", "blue"], how == "several")]
        }
        ("write", file) => {
            let (path, text) = file.split_once(' ').expect("a path and a text");
            vec![request.write(path, text)]
        }
        ("call", call) => {
            let (tool, arguments) = call.split_once(' ').expect("a tool and its arguments");
            vec![request.call(tool, arguments.parse().expect("arguments in JSON"))]
        }
        ("say", words) => vec![Part::text(words)],
        ("hold", name) => {
            vec![Part::text(format!("{name} begun")), Part::Wait(gates.named(name)), Part::text(" and finished")]
        }
        ("fail", how) => {
            let (status, words) = how.split_once(" (").unwrap_or((how, "scripted failure"));
            let error = Part::HttpError(status.parse().expect("an HTTP status"), words.trim_end_matches(')').into());
            // Qwen Code waits before a retry unless it is told this.
            vec![Part::Header("retry-after-ms".into(), "1".into()), error]
        }
        ("cut", "") => vec![Part::text("half a sentence"), Part::Disconnect],
        _ => echo(request),
    }
}
