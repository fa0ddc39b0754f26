//! The real binary, run in a sandbox against the simulators.
//!
//! ```ignore
//! let bot = Bot::start();
//! bot.phone.say("/ping");
//! bot.phone.expect("pong");
//! ```

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{Seek, Write},
    os::unix::{fs::DirBuilderExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, ExitStatus, Stdio},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use toml::{Table, Value};

use super::{
    ilink::{Endpoint, Ilink, LoginStep, Phone},
    llm::Llm,
    processes::Process,
    sandbox::{Agent, Sandbox},
    wait::{Journal, PATIENCE, poll},
};

/// The name of the person who holds [`Bot::phone`].
pub const OWNER: &str = "owner";

pub const BINARY: &str = env!("CARGO_BIN_EXE_wecrew");

pub struct Bot {
    pub phone: Phone,
    // Dropped before the sandbox, so that a failure can still print the logs in it.
    pub ilink: Ilink,
    pub llm: Llm,
    pub sandbox: Sandbox,
    /// `WECREW_HOME`.
    pub home: PathBuf,
    pub workspace: PathBuf,
    journal: Journal,
    daemon: Option<Child>,
}

/// What a subcommand did.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Bot {
    /// Running with omp, and logged in.
    #[track_caller]
    pub fn start() -> Bot {
        Bot::with(Agent::Omp).log_in()
    }

    /// Running with no agent on PATH, and logged in. Far cheaper than [`Bot::start`].
    #[track_caller]
    pub fn start_without_agent() -> Bot {
        Bot::with(Agent::None).log_in()
    }

    /// Set up but not yet running. Go on with [`Bot::log_in`], or with [`Bot::launch`] to stop at the QR code.
    pub fn with(agent: Agent) -> Bot {
        let journal = Journal::default();
        let (ilink, llm) = (Ilink::start(journal.clone()), Llm::start(journal.clone()));
        let sandbox = Sandbox::new(agent, &llm);
        let (home, workspace) = (sandbox.home.join("state"), sandbox.workspace.clone());
        fs::DirBuilder::new().mode(0o700).create(&home).unwrap();
        for log in [sandbox.path("stdout"), sandbox.path("stderr"), home.join("wecrew.log")] {
            journal.attach(log);
        }
        // The inhibitor would reach this machine's own login manager.
        let config = format!(
            "keep_awake = false\nworkspace = {workspace:?}\n[weixin]\nbase_url = {:?}\ncdn_url = {:?}\nsend_gap_ms = 0\n\
             [http]\nlisten = '127.0.0.1:0'",
            ilink.base_url(),
            ilink.cdn_url(),
        );
        let phone = ilink.phone(OWNER);
        Bot { phone, ilink, llm, sandbox, home: home.clone(), workspace, journal, daemon: None }
            .env("WECREW_HOME", home)
            .config(&config)
            .config(&agent.config())
    }

    /// Merges TOML into `config.toml` table by table, as in `.config("weixin.send_cap = 3")`.
    pub fn config(self, toml: &str) -> Bot {
        let file = self.home.join("config.toml");
        let mut config: Table = read(&file).parse().unwrap();
        merge(&mut config, toml.parse().unwrap());
        fs::write(file, config.to_string()).unwrap();
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Bot {
        self.sandbox.env.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// Launches the daemon, has the owner scan its QR code, and waits for its first poll.
    #[track_caller]
    pub fn log_in(mut self) -> Bot {
        self.ilink.script_login([LoginStep::Confirm(OWNER)]);
        self.resume();
        self
    }

    /// Starts the daemon, and waits for nothing.
    pub fn launch(&mut self) {
        self.launch_under(&[]);
    }

    /// Does the same through a command that becomes the daemon, as `strace -D` does.
    pub fn launch_under(&mut self, wrapper: &[&str]) {
        self.launch_command(&[wrapper, &[BINARY]].concat());
    }

    pub fn launch_command(&mut self, words: &[&str]) {
        assert!(self.daemon.is_none(), "the daemon is already running");
        self.journal.note("the daemon starts");
        let append = |name| File::options().create(true).append(true).open(self.sandbox.path(name)).unwrap();
        let mut command = self.sandbox.command(words[0]);
        command.args(&words[1..]);
        // In a group of its own, whatever it signals cannot be the test runner.
        command.process_group(0).stdin(Stdio::piped()).stdout(append("stdout")).stderr(append("stderr"));
        self.daemon = Some(command.spawn().unwrap());
    }

    /// Starts the daemon on the same home, and waits until it polls.
    #[track_caller]
    pub fn resume(&mut self) {
        let polls = self.ilink.calls(Endpoint::GetUpdates);
        self.launch();
        let daemon = self.daemon.as_mut().unwrap();
        let outcome = poll(PATIENCE, || match daemon.try_wait().unwrap() {
            Some(status) => Some(Err(status)),
            None => (self.ilink.calls(Endpoint::GetUpdates) > polls).then_some(Ok(())),
        });
        outcome.expect("timed out waiting for the daemon's first poll").expect("the daemon exited at start");
    }

    /// SIGTERM, and waits for the daemon alone to exit.
    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        self.stop_with(Signal::SIGTERM)
    }

    /// SIGKILL, to the daemon alone.
    #[track_caller]
    pub fn kill(&mut self) {
        self.stop_with(Signal::SIGKILL);
    }

    #[track_caller]
    pub fn restart(&mut self) {
        self.terminate();
        self.resume();
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        let daemon = self.daemon.as_mut().expect("the daemon is running");
        let status = poll(PATIENCE, || daemon.try_wait().unwrap()).expect("timed out waiting for the daemon to exit");
        self.daemon = None;
        status
    }

    /// For a further simulator to write in.
    pub fn journal(&self) -> Journal {
        self.journal.clone()
    }

    pub fn pid(&self) -> i32 {
        self.daemon.as_ref().expect("the daemon is running").id() as i32
    }

    /// Writes a line to the daemon's stdin, which is a pipe.
    pub fn type_line(&self, line: &str) {
        let mut stdin = self.daemon.as_ref().and_then(|daemon| daemon.stdin.as_ref()).expect("the daemon is running");
        writeln!(stdin, "{line}").unwrap();
    }

    /// Of all the daemon's runs so far, as are [`Bot::stderr`] and [`Bot::log`].
    pub fn stdout(&self) -> String {
        read(&self.sandbox.path("stdout"))
    }

    pub fn stderr(&self) -> String {
        read(&self.sandbox.path("stderr"))
    }

    pub fn log(&self) -> String {
        read(&self.home.join("wecrew.log"))
    }

    /// Waits for these words on the daemon's stdout or stderr.
    #[track_caller]
    pub fn expect_output(&self, words: &str) {
        self.wait_until(&format!("the daemon to print {words:?}"), || (self.stdout() + &self.stderr()).contains(words));
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        assert!(poll(PATIENCE, || holds().then_some(())).is_some(), "timed out waiting for {what}");
    }

    /// Runs `wecrew` with these arguments and this stdin, to its end.
    #[track_caller]
    pub fn cli(&self, arguments: &[&str], stdin: &str) -> Ran {
        self.run(BINARY, arguments, stdin)
    }

    /// Likewise any program, in the sandbox but outside the daemon.
    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str], stdin: &str) -> Ran {
        let name = Path::new(&program).file_name().unwrap_or_default().display().to_string();
        // Files rather than pipes: nothing fills up, and a child that outlives the command holds nothing open.
        let [mut input, stdout, stderr] = [(); 3].map(|()| tempfile::NamedTempFile::new().unwrap());
        input.write_all(stdin.as_bytes()).and_then(|()| input.rewind()).unwrap();
        let mut command = self.sandbox.command(program);
        command.args(arguments).process_group(0).stdin(input.into_file());
        let mut child = command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        let finished = poll(PATIENCE, || child.try_wait().unwrap()).is_some();
        child.kill().unwrap();
        let ran = Ran { code: child.wait().unwrap().code(), stdout: read(stdout.path()), stderr: read(stderr.path()) };
        self.journal.note(format!("{name} {arguments:?}: {ran:?}"));
        assert!(finished, "timed out waiting for {name} {arguments:?}");
        ran
    }

    /// Everything alive that this test started, however indirectly; the daemon too.
    pub fn processes(&self) -> Vec<Process> {
        self.sandbox.processes()
    }

    #[track_caller]
    fn stop_with(&mut self, signal: Signal) -> ExitStatus {
        self.journal.note(format!("the daemon gets {signal}"));
        kill(Pid::from_raw(self.pid()), signal).unwrap();
        self.wait_for_exit()
    }
}

impl Drop for Bot {
    fn drop(&mut self) {
        if let Some(mut daemon) = self.daemon.take() {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
    }
}

fn merge(base: &mut Table, extra: Table) {
    for (key, value) in extra {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(extra)) => merge(inner, extra),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// A file that is not there yet is empty.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
