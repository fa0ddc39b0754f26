//! Sessions that are called by name and work together.

mod handing;
mod memory;
mod names;
mod steward;
mod tickets;

use serde_json::{Value, json};

use crate::support::bot::Bot;

/// An order to the scripted model.
fn call(tool: &str, arguments: Value) -> String {
    format!("call {tool} {arguments}")
}

fn hand_over(to: &str, task: &str) -> String {
    call("hand_over", json!({"to": to, "task": task}))
}

impl Bot {
    /// Straight to the chat's own agent, though it mentions another session.
    #[track_caller]
    fn order(&self, order: &str, reply: &str) -> String {
        self.exchange(&format!("/agent {order}"), reply)
    }

    /// Waits until no turn is under way or still has to be settled.
    #[track_caller]
    fn rest(&self) {
        let sql = "SELECT count(*) FROM turns WHERE unsettled OR state IN ('queued', 'urgent', 'running')";
        self.wait_until("all turns to end", || self.query::<i64>(sql) == [0]);
    }

    fn task_states(&self) -> Vec<String> {
        self.query("SELECT state FROM tasks ORDER BY id")
    }
}
