//! Real Chromium. Each call waits for what it needs, and fails if the page has thrown or broken its policy.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use super::{bot::Bot, sandbox::find_program, wait::PATIENCE};

pub struct Browser {
    driver: Child,
    answers: BufReader<ChildStdout>,
}

impl Bot {
    pub fn browser(&self) -> Browser {
        self.browser_on("desktop")
    }

    /// Returns a browser on a desktop that is logged in.
    pub fn page(&self) -> Browser {
        self.browser().logged_in(self)
    }

    /// Returns a browser with a phone's screen and touch that is logged in.
    pub fn page_on_phone(&self) -> Browser {
        self.browser_on("phone").logged_in(self)
    }

    /// The device is `desktop`, `phone`, or `profile` for a desktop whose window is not a private one.
    pub fn browser_on(&self, device: &str) -> Browser {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser");
        assert!(folder.join("node_modules").exists(), "Playwright is missing; tests/run installs it");
        let mut node = self.sandbox.command(find_program("node"));
        node.arg(folder.join("drive.mjs")).arg(find_program("chromium")).arg(PATIENCE.as_millis().to_string());
        node.arg(device);
        let mut driver =
            node.env("PATH", "/usr/bin:/bin").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Browser { answers: BufReader::new(driver.stdout.take().unwrap()), driver }
    }
}

impl Browser {
    pub fn logged_in(mut self, bot: &Bot) -> Browser {
        self.open(bot.output_of(&["web"]).lines().next().unwrap());
        self.see(".session", "");
        self
    }

    /// Goes to an address within the page, such as `#/tasks`.
    #[track_caller]
    pub fn go(&mut self, address: &str) {
        self.evaluate(&format!("location.hash = {}", json!(address)));
    }

    /// What is on the screen breaks none of axe-core's rules and fits the screen, and on a phone a finger can press it.
    /// A picture of it is saved as `target/tmp/screens/NAME.png`.
    #[track_caller]
    pub fn audit(&mut self, name: &str) {
        self.order(&["screenshot", &format!("{}/screens/{name}.png", env!("CARGO_TARGET_TMPDIR"))]);
        self.order(&["audit"]);
    }

    /// Runs the body of an async function that has Playwright's `page` and `context`.
    #[track_caller]
    pub fn drive(&mut self, script: &str) -> Value {
        self.order(&["drive", script])
    }

    #[track_caller]
    pub fn open(&mut self, address: &str) {
        self.order(&["open", address.trim()]);
    }

    /// Goes to that tab, counted from zero, or to a new one if there is no such.
    #[track_caller]
    pub fn tab(&mut self, number: usize) {
        self.order(&["tab", &number.to_string()]);
    }

    /// Something visible that matches the selector has this text in it.
    #[track_caller]
    pub fn see(&mut self, selector: &str, text: &str) {
        self.order(&["see", selector, text]);
    }

    #[track_caller]
    pub fn miss(&mut self, selector: &str, text: &str) {
        self.order(&["miss", selector, text]);
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        self.order(&["click", selector, text]);
    }

    #[track_caller]
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.order(&["fill", selector, text]);
    }

    #[track_caller]
    pub fn press(&mut self, keys: &str) {
        self.order(&["press", keys]);
    }

    #[track_caller]
    pub fn resize(&mut self, width: u32, height: u32) {
        self.order(&["resize", &width.to_string(), &height.to_string()]);
    }

    #[track_caller]
    pub fn evaluate(&mut self, expression: &str) -> Value {
        self.order(&["evaluate", expression])
    }

    #[track_caller]
    pub fn until(&mut self, expression: &str) {
        self.order(&["until", expression]);
    }

    /// Puts the page's clock forward until the expression is true. `context.clock.install()` must have run before the page
    /// was opened.
    #[track_caller]
    pub fn hurry_until(&mut self, expression: &str) {
        self.order(&["hurry", expression]);
    }

    #[track_caller]
    fn order(&mut self, order: &[&str]) -> Value {
        writeln!(self.driver.stdin.as_ref().unwrap(), "{}", json!(order)).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = line.parse().expect("the browser's driver has ended");
        let faults: Vec<&str> = answer["faults"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        assert!(faults.is_empty(), "{order:?}: {}", faults.join("\n"));
        answer["value"].take()
    }
}

impl Drop for Browser {
    /// The end of its input has the driver close Chromium.
    fn drop(&mut self) {
        let _ = self.driver.wait();
    }
}
