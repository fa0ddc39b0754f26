//! A person at the computer, in the test's own tmux server.

use std::{collections::BTreeMap, ffi::OsString, process::Command, thread};

use super::{
    bot::Bot,
    sandbox::find_program,
    wait::{PATIENCE, poll},
};

/// A failing test prints the screen.
pub struct Desk {
    env: BTreeMap<String, OsString>,
    /// As tmux takes it after `-t`.
    target: String,
}

impl Bot {
    pub fn desk(&self, target: &str) -> Desk {
        Desk { env: self.sandbox.env.clone(), target: target.to_owned() }
    }
}

impl Desk {
    /// What it prints, which is nothing if it fails.
    pub fn tmux(&self, arguments: &[&str]) -> String {
        let output = Command::new(find_program("tmux")).env_clear().envs(&self.env).args(arguments).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-S", "-200", "-t", &self.target])
    }

    #[track_caller]
    pub fn expect(&self, words: &str) {
        let seen = poll(PATIENCE, || self.screen().contains(words).then_some(()));
        assert!(seen.is_some(), "timed out waiting for {words:?} in the pane");
    }

    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", "-t", &self.target, key]);
    }

    /// Into the input, where it stays.
    #[track_caller]
    pub fn write(&self, text: &str) {
        let count = || self.screen().matches(text).count();
        let before = count();
        self.tmux(&["set-buffer", text, ";", "paste-buffer", "-p", "-d", "-t", &self.target]);
        assert!(poll(PATIENCE, || (count() > before).then_some(())).is_some(), "{text:?} did not reach the input");
    }

    #[track_caller]
    pub fn say(&self, text: &str) {
        self.write(text);
        self.press("Enter");
    }

    /// Empty if there is no such pane.
    pub fn show(&self, format: &str) -> String {
        self.tmux(&["list-panes", "-t", &self.target, "-F", format])
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("--- the pane {}\n{}", self.target, self.screen());
        }
    }
}
