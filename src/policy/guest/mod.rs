//! Decides what the programs of guests, members and groups may reach: their own folders, the system's, the owner's
//! toolchains, and the relay.

pub mod credentials;
mod toolchain;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::credentials::{Sharing, Variables};
use crate::base::config::{Home, LiveConfig, Program};
use crate::base::model::{CrewId, Gap, OWNER_CREW};
use crate::base::paths::{expand_tilde, user_home};
use crate::base::process::{Confinement, Gateway, Limits, can_isolate, find_program};
use crate::base::redact::redact;
use crate::policy::relay::{Account, Lease, Relay};
use crate::store::{Result, Store};

/// Variables that switch off agents' telemetry.
const QUIETING_VARIABLES: [&str; 2] = ["OTEL_SDK_DISABLED", "ORT_DISABLE_TELEMETRY"];
const PROXY_VARIABLES: [&str; 6] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"];
/// What agents' own launchers look for on PATH.
const INTERPRETERS: [&str; 3] = ["node", "bun", "rg"];
/// What a crew's HOME begins with. git commits nothing without a name, and the login shells that Codex runs reset PATH.
const FIRST_FILES: [(&str, &str); 2] = [
    (".gitconfig", "[user]\n\tname = wecrew\n\temail = wecrew@localhost\n"),
    (".profile", "export PATH=\"${WECREW_PATH:-$PATH}\"\n"),
];

/// Builds the confinement for the agents, commands and tools of crews other than the owner's.
#[derive(Clone)]
pub struct Guests {
    pub store: Store,
    pub home: Home,
    pub config: LiveConfig,
    pub relay: Arc<Relay>,
}

/// The crew for which something is confined.
#[derive(Clone)]
pub struct Crew {
    pub id: CrewId,
    /// The gaps that the owner has agreed to for it.
    pub tolerated: Vec<Gap>,
    pub account: Arc<dyn Account>,
}

/// The places that an agent needs besides those that every confined program gets.
pub struct AgentPlaces<'a> {
    pub workspace: &'a Path,
    /// Its conversation's own folder.
    pub folder: &'a Path,
    /// The folder of the conversation that it is a fork of.
    pub parent_folder: Option<&'a Path>,
    /// The program that its hooks run.
    pub bridge: &'a Path,
}

/// Why an agent cannot be started confined.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    /// The reason and its remedy, in the user's language.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Guests {
    /// Returns the confinement for a program of wecrew's own choosing that works on a crew's files, such as ffmpeg.
    pub fn for_tool(&self, crew: CrewId) -> Result<Option<Confinement>> {
        if crew == OWNER_CREW {
            return Ok(None);
        }
        // Nobody picks its arguments, so it is held as well as this computer can. A guest is never given less than
        // Landlock.
        let needs_landlock =
            self.store.guest(crew)?.is_some() && !self.store.tolerated_gaps(crew)?.contains(&Gap::Files);
        let tolerated = Gap::ALL.into_iter().filter(|gap| *gap != Gap::Files || !needs_landlock).collect();
        Ok(Some(self.basic(crew, tolerated)))
    }

    /// Returns the confinement for git in one of a crew's folders, and in the repository that a worktree belongs to.
    pub fn for_git(&self, crew: CrewId, folder: &Path) -> std::result::Result<Option<Confinement>, Unfit> {
        let mut confinement = self.for_tool(crew).map_err(std::io::Error::other)?;
        confinement.as_mut().map(|confinement| self.lend_workspace(confinement, crew, folder)).transpose()?;
        Ok(confinement)
    }

    /// Returns the confinement for any command in a crew's workspace, with the crew's own HOME and the way to the web.
    pub fn for_command(&self, crew: &Crew, workspace: &Path) -> std::result::Result<(Confinement, Arc<Lease>), Unfit> {
        let (home, scratch) = (self.home.guest_home(crew.id), self.home.guest_scratch(crew.id));
        // Only a folder that exists can be lent.
        [&home, &scratch, &self.home.attachments(crew.id)].into_iter().try_for_each(std::fs::create_dir_all)?;
        let mut confinement = self.basic(crew.id, crew.tolerated.clone());
        let workspace = self.lend_workspace(&mut confinement, crew.id, workspace)?;
        [&home, &scratch].into_iter().for_each(|folder| drop(confinement.let_write(folder)));
        toolchain::lend(&mut confinement, &workspace);
        for (name, text) in FIRST_FILES {
            // One that is there already stays, and no link is followed.
            let _ = File::create_new(home.join(name)).and_then(|mut file| file.write_all(text.as_bytes()));
        }

        confinement.set("WECREW_PATH", std::env::var_os("PATH").unwrap_or_default());
        confinement.pass_on(&QUIETING_VARIABLES);
        confinement.pass_on(&self.config.get().guests.env);
        ["TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"].iter().for_each(|name| confinement.set(name, &scratch));
        confinement.set("HOME", &home);
        let lease = self.relay.lease(crew.id, crew.account.clone())?;
        set_proxy(&mut confinement, &lease);
        confinement.let_reach(lease.clone());
        Ok((confinement, lease))
    }

    /// Writes the crew's settings for its models, and returns the confinement for one of its agents.
    pub fn for_agent(
        &self,
        crew: &Crew,
        program: &Program,
        places: &AgentPlaces,
        share_credentials: impl FnOnce(&mut Sharing) -> std::io::Result<Variables>,
    ) -> std::result::Result<Confinement, Unfit> {
        let (mut confinement, lease) = self.for_command(crew, places.workspace)?;
        std::fs::create_dir_all(places.folder)?;
        confinement.let_write_plainly(places.folder);
        confinement.let_connect(&self.home.control_socket());
        confinement.let_read([self.home.components(), places.bridge.to_owned()]);
        confinement.let_read(places.parent_folder.map(Path::to_owned));
        INTERPRETERS.iter().filter_map(find_program).for_each(|interpreter| confinement.let_run(&interpreter));

        let (home, lends_logins) = (self.home.guest_home(crew.id), self.config.get().guests.lend_subscription);
        let mut sharing = Sharing::begin(&home, &lease, lends_logins)?;
        let variables = share_credentials(&mut sharing)?;
        sharing.finish();
        variables.into_iter().for_each(|(name, value)| confinement.set(name, value));
        // The owner's keys are known to the masker by now.
        match shows_a_key(program) {
            true => Err(Unfit::Refused(self.config.get().language.launcher_holds_key(&program.name))),
            false => Ok(confinement),
        }
    }

    /// Whether a folder holds the owner's home or wecrew's, or is a part of wecrew's that is not the crew's own.
    pub fn is_too_wide(&self, crew: CrewId, real: &Path) -> bool {
        let resolved = |folder: &Path| folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let (owners, wecrews) = (resolved(&user_home()), resolved(self.home.root()));
        let is_lent = [self.home.guest_workspace(crew), self.home.worktrees(crew)]
            .iter()
            .any(|it| real.starts_with(resolved(it)));
        let is_ours = real.starts_with(&wecrews) && !is_lent;
        owners.starts_with(real) || wecrews.starts_with(real) || is_ours
    }

    /// Lends a workspace, and returns its real path. A worktree comes with the folder that it was made from, where git
    /// keeps its commits.
    fn lend_workspace(
        &self,
        confinement: &mut Confinement,
        crew: CrewId,
        workspace: &Path,
    ) -> std::result::Result<PathBuf, Unfit> {
        let lang = self.config.get().language;
        if let Some(worktree) =
            self.store.worktree_at(workspace).map_err(std::io::Error::other)?.filter(|it| it.crew == crew)
        {
            self.lend_workspace(confinement, crew, &worktree.origin)?;
        }
        // One that has vanished is reported when the agent is started.
        let Some(real) = confinement.let_write(workspace) else { return Ok(workspace.to_owned()) };
        // `/cd` stores a real path. A link there now may be the work of an agent whose workspace holds this one.
        if real != workspace && workspace != self.home.guest_workspace(crew) {
            return Err(Unfit::Refused(lang.workspace_became_link()));
        }
        if self.is_too_wide(crew, &real) { Err(Unfit::Refused(lang.workspace_too_wide())) } else { Ok(real) }
    }

    fn basic(&self, crew: CrewId, tolerated: Vec<Gap>) -> Confinement {
        let (mut confinement, settings) = (Confinement::bare(), &self.config.get().guests);
        let memory_bytes = settings.memory_mb.saturating_mul(1 << 20);
        confinement.limits = Some(Limits { memory_bytes, processes: settings.max_processes });
        confinement.tolerated = tolerated;
        confinement.let_read(settings.readable.iter().map(|path| expand_tilde(path)));
        confinement.let_read([self.home.attachments(crew)]);
        confinement
    }
}

/// An isolated agent has the relay for its proxy. Any other is on this computer's network, and needs the owner's.
fn set_proxy(confinement: &mut Confinement, lease: &Lease) {
    const LOOPBACK: &str = "localhost,127.0.0.1,0.0.0.0,::1";
    let mut direct = LOOPBACK.to_owned();
    if can_isolate() {
        PROXY_VARIABLES.iter().for_each(|name| confinement.set(name, lease.address()));
        // Node's fetch and Java read no proxy from the environment unless they are told to.
        confinement.set("NODE_USE_ENV_PROXY", "1");
        let for_java =
            ["http", "https"].map(|it| format!("-D{it}.proxyHost=127.0.0.1 -D{it}.proxyPort={}", lease.port()));
        confinement.set("JAVA_TOOL_OPTIONS", for_java.join(" "));
    } else {
        confinement.pass_on(&PROXY_VARIABLES);
        direct.extend(std::env::var("NO_PROXY").or(std::env::var("no_proxy")).map(|owners| format!(",{owners}")));
    }
    ["NO_PROXY", "no_proxy"].iter().for_each(|name| confinement.set(name, &direct));
}

/// Whether a key stands in the agent's arguments, or in a short script that starts it. The agent could read either.
fn shows_a_key(program: &Program) -> bool {
    const LONGEST_WRAPPER: u64 = 16 << 10;
    let wrapper =
        find_program(program.path()).filter(|file| file.metadata().is_ok_and(|about| about.len() <= LONGEST_WRAPPER));
    let wrapper = wrapper.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
    let sets_secret = |word: &str| {
        let (name, value) = word.split_once('=').unwrap_or_default();
        crate::base::redact::is_secret_variable(name)
            && value.trim_start_matches(['"', '\'']).starts_with(char::is_alphanumeric)
    };
    let mut texts = program.args.iter().chain([&wrapper]);
    texts.any(|text| redact(text) != *text || text == "--api-key" || text.split_whitespace().any(sets_secret))
}
