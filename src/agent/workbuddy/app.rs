//! Finds the WorkBuddy app among the processes, checks that it owns its port, and starts or restarts it.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use listeners::{Protocol, SocketState};
use tokio::time::{Instant, sleep};

use super::{Error, Link, ListedSession, Result, blocking, listed_sessions};
use crate::agent::errors::tidy;
use crate::base::config::WorkBuddy;
use crate::base::paths::{tidy_path, user_home};
use crate::base::process::table::{self, Process};
use crate::base::process::{Spec, Supervisor, find_program};
use crate::base::text::Lang;

const PORT_VARIABLE: &str = "WORKBUDDY_REMOTE_DEBUGGING_PORT";
/// The app gets only these of the daemon's variables, so that it sees no key that is meant for another agent.
const PASSED_ON: [&str; 8] = ["HOME", "USER", "LOGNAME", "SHELL", "PATH", "TMPDIR", "LANG", "TZ"];
/// The app's helpers run the same program as its root process, with one of these in their arguments.
const HELPER_SIGNS: [&str; 5] = ["--type=", "--stdio", "cli/bin", "sidecar-entry", "daemon-app-server"];
/// SIGTERM would skip the app's teardown.
const QUIT_SCRIPT: &str = r#"tell application id "com.tencent.workbuddy.mac" to quit"#;
const QUIT_PATIENCE: Duration = Duration::from_secs(15);
/// How long it may take to open its port and its window.
const START_PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(250);

/// The app that the settings name, running or not.
#[derive(Clone, PartialEq)]
pub struct App {
    settings: WorkBuddy,
    /// Its program, with links resolved as the process table has it.
    program: PathBuf,
}

/// What can be told of the app without starting it.
pub struct Survey {
    pub is_running: bool,
    pub sessions: Vec<ListedSession>,
    /// What stands between it and work now. `Closed` and `WithoutPort` are mended when there is some.
    pub lacks: Vec<Error>,
}

enum State {
    Closed,
    /// It was started with our port, and has not opened it.
    Starting,
    WithoutPort,
    Listening(SocketAddr),
}

impl App {
    pub fn new(settings: &WorkBuddy) -> App {
        // People name the bundle, which is what they see as the app.
        let named =
            if settings.app.is_dir() { settings.app.join("Contents/MacOS/Electron") } else { settings.app.clone() };
        App { settings: settings.clone(), program: named.canonicalize().unwrap_or(named) }
    }

    pub fn is_installed(&self) -> bool {
        find_program(&self.program).is_some()
    }

    /// Fails unless it is switched on and installed.
    pub fn check(&self) -> Result<()> {
        match (self.settings.enabled, self.is_installed()) {
            (false, _) => Err(Error::Off),
            (true, false) => Err(Error::NotInstalled),
            (true, true) => Ok(()),
        }
    }

    pub fn version(&self) -> Option<String> {
        let about = plist::Value::from_file(self.contents().join("Info.plist")).ok()?;
        Some(tidy(about.as_dictionary()?.get("CFBundleShortVersionString")?.as_string()?))
    }

    /// Whether a process descends from the app's root process.
    pub fn has_started(&self, pid: i32) -> bool {
        table::lineage(pid).iter().any(|process| self.is_root(process))
    }

    /// Connects to it if it runs with its port.
    pub async fn attach(&self) -> Result<Link> {
        match self.state().await? {
            State::Listening(address) => Link::open(self, address).await,
            State::Closed => Err(Error::Closed),
            State::Starting => Err(Error::PortStaysShut),
            State::WithoutPort => Err(Error::WithoutPort),
        }
    }

    /// Connects to it. It is started if it is closed, and restarted if it lacks the port and has nothing to do. One that
    /// was started with the port is never restarted, so that happens once. `ours` are the sessions that we have made.
    pub async fn open(&self, supervisor: &Arc<Supervisor>, ours: &[String]) -> Result<Link> {
        match self.state().await? {
            State::Closed => self.start()?,
            State::WithoutPort => {
                // One of ours is pending from when it is made until its first wake.
                let is_done =
                    |it: &ListedSession| it.is_finished() || (it.status == "pending" && ours.contains(&it.id));
                if !listed_sessions().await?.is_some_and(|sessions| sessions.iter().all(is_done)) {
                    return Err(Error::AtWork);
                }
                self.quit(supervisor).await?;
                self.start()?;
            }
            State::Starting | State::Listening(_) => {}
        }
        let deadline = Instant::now() + START_PATIENCE;
        loop {
            match self.attach().await {
                Err(Error::PortStaysShut | Error::WithoutPort | Error::Lost(_) | Error::NotUnderstood(_))
                    if Instant::now() < deadline =>
                {
                    sleep(POLL).await
                }
                Err(Error::Closed) => return Err(Error::CannotStart("it exited".into())),
                Err(Error::WithoutPort) => return Err(Error::PortStaysShut),
                attached => return attached,
            }
        }
    }

    pub async fn survey(&self) -> Survey {
        if let Err(error) = self.check() {
            return Survey { is_running: false, sessions: Vec::new(), lacks: vec![error] };
        }
        let reached = async { self.attach().await?.active_sessions().await };
        let (reached, listed) = tokio::join!(reached, listed_sessions());
        let app = self.clone();
        let is_running = blocking(move || Ok(!app.roots().is_empty())).await.unwrap_or_default();
        let lacks = reached.err().into_iter().chain(listed.as_ref().err().cloned()).collect();
        Survey { is_running, sessions: listed.ok().flatten().unwrap_or_default(), lacks }
    }

    /// Gives an error's cause and remedy.
    pub fn explain(&self, error: &Error, lang: Lang) -> String {
        let (port, version) = (self.settings.port, self.version().unwrap_or_else(|| lang.unknown()));
        let suspect = |what: String| format!("{what}{}", lang.workbuddy_version_is_suspect(&version));
        match error {
            Error::Off => lang.workbuddy_is_off(),
            Error::NotInstalled => lang.workbuddy_not_installed(&tidy_path(&self.program)),
            Error::Closed => lang.workbuddy_is_closed(),
            Error::WithoutPort => lang.workbuddy_lacks_port(port),
            Error::AtWork => lang.workbuddy_is_at_work(),
            Error::PortTaken(other) => lang.workbuddy_port_taken(port, &tidy_path(other)),
            Error::CannotQuit(why) => lang.workbuddy_cannot_quit(why),
            Error::CannotStart(why) => lang.workbuddy_cannot_start(why),
            Error::PortStaysShut => suspect(lang.workbuddy_port_stays_shut(port)),
            Error::Lost(why) => lang.workbuddy_lost(why),
            Error::Refused(why) => suspect(lang.workbuddy_refused(why)),
            Error::NotUnderstood(what) => suspect(lang.workbuddy_not_understood(what)),
            Error::NoClaim => lang.workbuddy_claimed_nothing(),
            Error::NoReceipt => suspect(lang.workbuddy_gave_no_receipt()),
        }
    }

    /// Returns the folder that its window's page is in.
    pub(super) fn pages(&self) -> PathBuf {
        self.contents().join("Resources/app.asar")
    }

    fn contents(&self) -> &Path {
        self.program.ancestors().nth(2).unwrap_or(&self.program)
    }

    fn is_root(&self, process: &Process) -> bool {
        let is_helpers = |word: &String| HELPER_SIGNS.iter().any(|sign| word.contains(sign));
        process.executable().as_ref() == Some(&self.program) && !process.arguments().iter().skip(1).any(is_helpers)
    }

    fn roots(&self) -> Vec<Process> {
        table::all().into_iter().filter(|process| !process.has_exited() && self.is_root(process)).collect()
    }

    /// Finds out whether it runs and listens. The port has no authentication, so whoever else holds it is told nothing.
    async fn state(&self) -> Result<State> {
        self.check()?;
        let app = self.clone();
        blocking(move || {
            let port = app.settings.port;
            let mut all = listeners::get_all().map_err(|error| Error::Lost(error.to_string()))?;
            all.retain(|it| (it.protocol, it.state, it.socket.port()) == (Protocol::TCP, SocketState::Listen, port));
            let program = |pid: u32| table::find(pid as i32)?.executable();
            if let Some(other) = all.iter().filter_map(|it| program(it.process.pid)).find(|it| *it != app.program) {
                return Err(Error::PortTaken(other));
            }
            let (roots, port) = (app.roots(), Some(port.to_string()));
            Ok(match all.iter().find(|it| program(it.process.pid).is_some()).map(|it| it.socket) {
                Some(any) if any.ip().is_unspecified() => State::Listening((Ipv4Addr::LOCALHOST, any.port()).into()),
                Some(address) => State::Listening(address),
                None if roots.is_empty() => State::Closed,
                None if roots.iter().any(|root| root.variable(PORT_VARIABLE) == port) => State::Starting,
                None => State::WithoutPort,
            })
        })
        .await
    }

    /// Starts it with no guardian: it is the owner's own app, and stays open when wecrew ends.
    fn start(&self) -> Result<()> {
        tracing::info!("starting WorkBuddy with its debugging port");
        let mut command = tokio::process::Command::new(&self.program);
        command.env_clear().envs(PASSED_ON.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env(PORT_VARIABLE, self.settings.port.to_string()).current_dir(user_home()).process_group(0);
        let started = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        started.map(drop).map_err(|error| Error::CannotStart(error.to_string()))
    }

    async fn quit(&self, supervisor: &Arc<Supervisor>) -> Result<()> {
        tracing::info!("quitting WorkBuddy, which lacks its debugging port");
        let spec = Spec { args: vec!["-e".into(), QUIT_SCRIPT.into()], ..Spec::new("osascript") };
        let asked = supervisor.capture(spec, QUIT_PATIENCE, 4096).await;
        let asked = asked.map_err(|error| Error::CannotQuit(error.to_string()))?;
        let deadline = Instant::now() + if asked.succeeded() { QUIT_PATIENCE } else { Duration::ZERO };
        while !matches!(self.state().await?, State::Closed) {
            if Instant::now() >= deadline {
                let said = Some(tidy(&asked.stderr)).filter(|said| !said.is_empty());
                return Err(Error::CannotQuit(said.unwrap_or_else(|| "it is still open".into())));
            }
            sleep(POLL).await;
        }
        Ok(())
    }
}
