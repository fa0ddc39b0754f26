//! Installs and controls wecrew as a user service: systemd's on Linux, launchd's on macOS.

mod definition;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};

use crate::base::config::Home;
use crate::base::paths::{path_variable, user_home};
use crate::base::process::{Captured, Spec, Supervisor, find_program};
use crate::base::text::Lang;

const PATIENCE: Duration = Duration::from_secs(60);
/// How long launchd may take to be rid of a job. It kills one after 20 s.
const UNLOADING: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
enum Manager {
    Systemd,
    Launchd,
}

impl Manager {
    fn command(self) -> &'static [&'static str] {
        match self {
            Manager::Systemd => &["systemctl", "--user"],
            Manager::Launchd => &["launchctl"],
        }
    }
}

/// One home's entry with the system's service manager, whether or not it is installed.
pub struct Service {
    manager: Manager,
    pub name: String,
    pub file: PathBuf,
    home: Home,
    supervisor: Arc<Supervisor>,
    lang: Lang,
}

/// Whether the service is installed, and whether it is running.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    NotInstalled,
    Stopped,
    Running,
}

impl Service {
    /// Returns the home's service. Each home has its own.
    pub fn of(home: &Home, supervisor: Arc<Supervisor>, lang: Lang) -> Service {
        let root: PathBuf = home.root().components().collect();
        let name = match root == user_home().join(".wecrew") {
            true => "wecrew".to_owned(),
            false => format!("wecrew-{}", hex::encode(&Sha256::digest(root.as_os_str().as_encoded_bytes())[..4])),
        };
        let (manager, file) = if cfg!(target_os = "macos") || find_program("launchctl").is_some() {
            (Manager::Launchd, user_home().join(format!("Library/LaunchAgents/{name}.plist")))
        } else {
            let settings = path_variable("XDG_CONFIG_HOME").unwrap_or(user_home().join(".config"));
            (Manager::Systemd, settings.join(format!("systemd/user/{name}.service")))
        };
        Service { manager, name, file, home: home.clone(), supervisor, lang }
    }

    /// Writes and enables the definition, so that wecrew starts at each login. If the manager refuses,
    /// the file is put back as it was.
    pub async fn install(&self, program: &str, variables: &BTreeMap<String, String>) -> anyhow::Result<()> {
        let text = match self.manager {
            Manager::Systemd => definition::unit(program, variables),
            Manager::Launchd => {
                definition::plist(&self.name, program, variables, &self.home.service_log().to_string_lossy())
            }
        };
        let before = std::fs::read_to_string(&self.file).ok();
        crate::base::disk::replace(&self.file, &text).with_context(|| self.unwritable())?;
        let enable = async {
            match self.manager {
                Manager::Systemd => self.tell(&["daemon-reload"]).await.and(self.tell(&["enable", &self.name]).await),
                Manager::Launchd => self.tell(&["enable", &self.launchd_target()]).await,
            }
        };
        enable.await.inspect_err(|_| {
            let _ = before
                .map_or_else(|| std::fs::remove_file(&self.file), |it| crate::base::disk::replace(&self.file, &it));
        })
    }

    /// Starts the service, or restarts it if it is running, as its definition is read only at a start.
    pub(super) async fn start_afresh(&self) -> anyhow::Result<()> {
        match self.manager {
            Manager::Systemd => self.tell(&["restart", &self.name]).await,
            Manager::Launchd => {
                let was_loaded = self.unload().await?;
                // `bootout` returns before the old job has gone, and until then `bootstrap` fails.
                let (domain, file, began) = (launchd_domain(), self.file.to_string_lossy(), Instant::now());
                loop {
                    match self.tell(&["bootstrap", &domain, &file]).await {
                        Err(_) if was_loaded && began.elapsed() < UNLOADING => sleep(RETRY).await,
                        done => return done,
                    }
                }
            }
        }
    }

    pub(super) async fn uninstall(&self) -> anyhow::Result<()> {
        let remove = || std::fs::remove_file(&self.file).with_context(|| self.unwritable());
        match self.manager {
            Manager::Systemd => {
                self.tell(&["disable", "--now", &self.name]).await.and_then(|()| remove())?;
                self.tell(&["daemon-reload"]).await
            }
            Manager::Launchd => self.unload().await.and_then(|_| remove()),
        }
    }

    pub async fn state(&self) -> anyhow::Result<State> {
        let runs = match self.manager {
            _ if !self.file.exists() => return Ok(State::NotInstalled),
            Manager::Systemd => self.ask(&["is-active", &self.name]).await?.succeeded(),
            Manager::Launchd => self.ask(&["print", &self.launchd_target()]).await?.stdout.contains("state = running"),
        };
        Ok(if runs { State::Running } else { State::Stopped })
    }

    pub fn runs(&self, program: &str) -> bool {
        let written = match self.manager {
            Manager::Systemd => definition::quoted(program),
            Manager::Launchd => definition::string(program),
        };
        std::fs::read_to_string(&self.file).is_ok_and(|text| text.contains(&written))
    }

    /// The command that shows why it does not start.
    pub(super) fn log_command(&self) -> String {
        match self.manager {
            Manager::Systemd => format!("journalctl --user -u {}", self.name),
            Manager::Launchd => format!("tail {}", self.home.service_log().display()),
        }
    }

    /// Whether the service would stop at logout. systemd stops a user's services at their last one, unless they linger.
    pub(super) fn ends_at_logout(&self) -> bool {
        let user = nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten();
        matches!(self.manager, Manager::Systemd)
            && user.is_some_and(|user| !PathBuf::from("/var/lib/systemd/linger").join(user.name).exists())
    }

    /// Returns whether it was loaded.
    async fn unload(&self) -> anyhow::Result<bool> {
        let target = self.launchd_target();
        if !self.ask(&["print", &target]).await?.succeeded() {
            return Ok(false);
        }
        match self.tell(&["bootout", &target]).await {
            Err(error) if error.to_string().contains("in progress") => Ok(true),
            told => told.map(|()| true),
        }
    }

    async fn tell(&self, words: &[&str]) -> anyhow::Result<()> {
        let ran = self.ask(words).await?;
        let command = [self.manager.command(), words].concat().join(" ");
        ensure!(ran.succeeded(), self.lang.service_manager_failed(&command, ran.stderr.trim()));
        Ok(())
    }

    async fn ask(&self, words: &[&str]) -> anyhow::Result<Captured> {
        let program = self.manager.command()[0];
        let args = self.manager.command()[1..].iter().chain(words).map(Into::into).collect();
        let ran = self.supervisor.capture(Spec { args, ..Spec::new(program) }, PATIENCE, 1 << 16).await;
        ran.map_err(|error| anyhow::anyhow!(self.lang.service_manager_failed(program, &error.to_string())))
    }

    fn launchd_target(&self) -> String {
        format!("{}/{}", launchd_domain(), self.name)
    }

    fn unwritable(&self) -> String {
        self.lang.file_unwritable(&self.file.to_string_lossy())
    }
}

fn launchd_domain() -> String {
    format!("gui/{}", nix::unistd::getuid())
}
