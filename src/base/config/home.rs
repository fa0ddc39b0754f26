//! The layout of the home, the folder in which wecrew keeps its data.

use std::fs::{DirBuilder, File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::base::model::{AttachmentId, Conversation, CrewId, OWNER_CREW, SessionId};
use crate::base::paths::{expand_tilde, path_variable};

/// wecrew's data folder, by default `~/.wecrew`. Its methods give the path of each thing in it.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn from_env() -> anyhow::Result<Home> {
        let named = ["WECREW_HOME", "OMP_BOT_DATA"].into_iter().find_map(path_variable);
        let root = expand_tilde(&named.unwrap_or("~/.wecrew".into()));
        Ok(Home(std::path::absolute(root).context("cannot tell where the home is; set WECREW_HOME to a full path")?))
    }

    pub fn at(root: &Path) -> Home {
        Home(root.to_owned())
    }

    pub fn create(&self) -> anyhow::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)
            .and_then(|()| std::fs::set_permissions(&self.0, PermissionsExt::from_mode(0o700)))
            .with_context(|| {
                format!("cannot use {} as the home; set WECREW_HOME to a folder of yours", self.0.display())
            })
    }

    /// Takes the daemon's lock, or returns `None` if another daemon has it. The lock lasts as long as the file is open,
    /// however the process ends.
    pub fn lock(&self) -> anyhow::Result<Option<File>> {
        let path = self.lock_file();
        let file = File::options().create(true).append(true).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }

    /// Takes the lock for a daemon that is starting. It waits a moment, as a child that a killed daemon had just forked
    /// holds the lock until it runs its program.
    pub fn lock_patiently(&self) -> anyhow::Result<Option<File>> {
        for _ in 0..25 {
            match self.lock()? {
                None => std::thread::sleep(std::time::Duration::from_millis(20)),
                held => return Ok(held),
            }
        }
        self.lock()
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn config_file(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    pub fn secrets_file(&self) -> PathBuf {
        self.0.join("secrets.toml")
    }

    /// The owner's token for the HTTP server.
    pub fn token_file(&self) -> PathBuf {
        self.0.join("http-token")
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("wecrew.db")
    }

    pub fn control_socket(&self) -> PathBuf {
        self.0.join("control.sock")
    }

    pub fn log_file(&self) -> PathBuf {
        self.0.join("wecrew.log")
    }

    /// Where launchd puts the daemon's standard error.
    pub fn service_log(&self) -> PathBuf {
        self.0.join("service.log")
    }

    pub fn backups(&self) -> PathBuf {
        self.0.join("backups")
    }

    pub fn lock_file(&self) -> PathBuf {
        self.0.join("daemon.lock")
    }

    pub fn process_records(&self) -> PathBuf {
        self.0.join("run")
    }

    /// Holds a pane folder for each agent in a tmux pane.
    pub fn panes(&self) -> PathBuf {
        self.0.join("panes")
    }

    /// The folder of installed components. It may be outside the home, and shared with other homes.
    pub fn components(&self) -> PathBuf {
        let named = path_variable("WECREW_COMPONENTS").and_then(|named| std::path::absolute(expand_tilde(&named)).ok());
        named.unwrap_or_else(|| self.0.join("components"))
    }

    /// The folder with the home's own copy of wecrew.
    pub fn programs(&self) -> PathBuf {
        self.0.join("bin")
    }

    /// The shapes of the frames that Tencent's servers have sent, for `wecrew doctor --report`.
    pub fn frame_shapes(&self) -> PathBuf {
        self.0.join("frame-shapes.txt")
    }

    /// A file that exists once the first run has made its offers.
    pub fn offer_marker(&self) -> PathBuf {
        self.0.join("components-offered")
    }

    /// The user's own skill files.
    pub fn skills(&self) -> PathBuf {
        self.0.join("skills")
    }

    pub fn memories(&self) -> PathBuf {
        self.0.join("memory")
    }

    /// The folder with a TOML file for each schedule.
    pub fn schedules(&self) -> PathBuf {
        self.0.join("schedules")
    }

    pub fn spool(&self) -> PathBuf {
        self.0.join("spool")
    }

    /// The library's keyword indexes, which can be built again from the database.
    pub fn indexes(&self) -> PathBuf {
        self.0.join("index")
    }

    /// Holds a bare git repository for each crew.
    pub fn checkpoints(&self) -> PathBuf {
        self.0.join("checkpoints")
    }

    /// Holds a folder for each of a crew's worktrees.
    pub fn worktrees(&self, crew: CrewId) -> PathBuf {
        if crew == OWNER_CREW { self.0.join("worktrees") } else { self.0.join(format!("guests/{crew}/worktrees")) }
    }

    pub fn media_scratch(&self) -> PathBuf {
        self.0.join("media")
    }

    /// Where the terminal chat receives files.
    pub fn downloads(&self) -> PathBuf {
        self.0.join("downloads")
    }

    pub fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    pub fn session_folder(&self, session: SessionId) -> PathBuf {
        self.sessions().join(session.to_string())
    }

    pub fn conversation_folder(&self, conversation: &Conversation) -> PathBuf {
        self.session_folder(conversation.session).join(conversation.id.to_string())
    }

    pub fn attachments(&self, crew: CrewId) -> PathBuf {
        self.0.join(format!("attachments/{crew}"))
    }

    pub fn attachment_folder(&self, crew: CrewId, attachment: AttachmentId) -> PathBuf {
        self.attachments(crew).join(attachment.to_string())
    }

    pub fn guest_workspace(&self, crew: CrewId) -> PathBuf {
        self.0.join(format!("guests/{crew}/chat-{crew}"))
    }

    pub fn guest_home(&self, crew: CrewId) -> PathBuf {
        self.0.join(format!("guests/{crew}/home"))
    }

    pub fn guest_scratch(&self, crew: CrewId) -> PathBuf {
        self.0.join(format!("guests/{crew}/tmp"))
    }
}
