//! Other programs giving tasks to sessions.

mod acceptance;
mod artifacts;
mod clients;
mod description;
mod pulling;
mod running;
mod tasks;
mod workbuddy;

use serde_json::Value;

use crate::support::bot::Bot;

const WECREW: &str = env!("CARGO_BIN_EXE_wecrew");

impl Bot {
    /// `wecrew hub`, which is to succeed.
    #[track_caller]
    fn hub(&self, arguments: &[&str]) -> Value {
        self.output_of(&[&["hub"], arguments].concat()).parse().expect("one JSON object")
    }

    #[track_caller]
    fn hub_refuses(&self, arguments: &[&str], words: &str) {
        let ran = self.cli(&[&["hub"], arguments].concat(), "");
        assert!(ran.code == Some(1) && ran.stdout.is_empty() && ran.stderr.contains(words), "{ran:?}");
    }

    /// Waits, as a caller does, until the task is in that state.
    #[track_caller]
    fn expect_task(&self, id: &str, status: &str) -> Value {
        let task = self.hub(&["wait", id]);
        assert_eq!(task["status"], status, "{task}");
        task
    }

    fn folder(&self, name: &str) -> String {
        let folder = self.sandbox.home.join(name);
        std::fs::create_dir_all(&folder).unwrap();
        folder.to_str().unwrap().to_owned()
    }
}

/// One field of each item of a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
