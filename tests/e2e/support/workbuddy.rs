//! Installs and steers the stand-in for the WorkBuddy app, which is in `tests/workbuddy/`.

use std::{
    collections::BTreeMap,
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Stdio},
};

use rusqlite::Connection;
use serde_json::json;

use super::{
    bot::Bot,
    sandbox::{find_program, pinned},
    wait::{PATIENCE, poll},
};

pub const VERSION: &str = "9.1.0";

/// It tells the app to quit if it is asked to, as AppleScript would.
const OSASCRIPT: &str = r#"
test "$2" = 'tell application id "com.tencent.workbuddy.mac" to quit' || exit 1
kill -HUP "$(sed -n 's/^start \([0-9]*\).*/\1/p' ~/.workbuddy/log | tail -1)"
"#;

pub struct WorkBuddy {
    pub program: PathBuf,
    pub port: u16,
    /// Its `~/.workbuddy`.
    folder: PathBuf,
}

impl WorkBuddy {
    /// Installs it, and names it in the settings without switching it on.
    pub fn install(bot: Bot) -> (Bot, WorkBuddy) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/workbuddy");
        let contents = bot.sandbox.home.join("我的 应用/WorkBuddy.app/Contents");
        let (program, pages) = (contents.join("MacOS/Electron"), contents.join("Resources/app.asar"));
        let folder = bot.sandbox.home.join(".workbuddy");
        [&pages, &folder].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        let (script, output) = (source.join("app.mjs"), format!("--outfile={}", program.display()));
        let built = bot.run(pinned("bun"), &["build", "--compile", script.to_str().unwrap(), &output], "");
        assert_eq!(built.code, Some(0), "{built:?}");
        fs::copy(source.join("page.js"), pages.join("page.js")).unwrap();
        fs::write(pages.join("index.html"), "<script src=page.js></script>").unwrap();
        fs::write(pages.join("splash.html"), "Loading").unwrap();
        let about =
            format!("<plist><dict><key>CFBundleShortVersionString</key><string>{VERSION}</string></dict></plist>");
        fs::write(contents.join("Info.plist"), about).unwrap();
        bot.sandbox.put_script("osascript", OSASCRIPT);

        let env: BTreeMap<_, _> = bot.sandbox.env.iter().map(|(name, value)| (name, value.to_str())).collect();
        let settings = json!({"chromium": find_program("chromium"), "env": env});
        fs::write(folder.join("settings.json"), settings.to_string()).unwrap();
        bot.journal().attach(folder.join("log"));
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let app = WorkBuddy { program, port, folder };
        app.sql(
            "CREATE TABLE sessions (id PRIMARY KEY, cwd, title, status, is_playground, deleted_at);
             CREATE TABLE messages (session, text)",
        );
        (bot.config(&format!("[hub.workbuddy]\napp = {:?}\nport = {port}", app.program)), app)
    }

    /// Starts it as a person does, without the debugging port.
    pub fn open_by_hand(&self, bot: &Bot) -> Child {
        let before = self.count("start ");
        let child = bot.sandbox.command(&self.program).stdin(Stdio::null()).spawn().unwrap();
        self.wait_for("start ", before + 1);
        child
    }

    /// Switches a quirk on or off, or as `hold-STEP` has it wait at that step.
    pub fn set(&self, quirk: &str, is_on: bool) {
        let file = self.folder.join(quirk);
        if is_on { fs::write(file, "") } else { fs::remove_file(file) }.unwrap();
    }

    pub fn sql(&self, statements: &str) {
        let database = Connection::open(self.folder.join("workbuddy.db")).unwrap();
        database.busy_timeout(PATIENCE).and_then(|()| database.execute_batch(statements)).unwrap();
    }

    /// Returns the rest of each line of its log that begins so.
    pub fn logged(&self, opening: &str) -> Vec<String> {
        let log = fs::read_to_string(self.folder.join("log")).unwrap_or_default();
        log.lines().filter_map(|line| line.strip_prefix(opening)).map(str::to_owned).collect()
    }

    pub fn count(&self, opening: &str) -> usize {
        self.logged(opening).len()
    }

    #[track_caller]
    pub fn wait_for(&self, opening: &str, count: usize) {
        let reached = poll(PATIENCE, || (self.count(opening) >= count).then_some(()));
        assert!(reached.is_some(), "timed out waiting for WorkBuddy to log {opening:?} {count} times");
    }
}
