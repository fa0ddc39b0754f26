//! Looking after a running bot from the command line.

use serde_json::Value;

use super::bot::Bot;

impl Bot {
    /// The output of a subcommand that must succeed.
    #[track_caller]
    pub fn output_of(&self, arguments: &[&str]) -> String {
        let ran = self.cli(arguments, "");
        assert_eq!(ran.code, Some(0), "{ran:?}");
        ran.stdout
    }

    #[track_caller]
    pub fn status_json(&self) -> Value {
        serde_json::from_str(&self.output_of(&["status", "--json"])).unwrap()
    }

    /// Waits until `status --json` has this value at this JSON pointer.
    #[track_caller]
    pub fn expect_status(&self, pointer: &str, value: impl Into<Value>) {
        let value = value.into();
        self.wait_until(&format!("{pointer} to be {value}"), || self.status_json().pointer(pointer) == Some(&value));
    }

    /// `wecrew send`, to the owner's WeChat.
    #[track_caller]
    pub fn push(&self, text: &str) -> String {
        self.output_of(&["send", "wechat", text])
    }
}
