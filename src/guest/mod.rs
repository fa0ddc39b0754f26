//! What a guest's programs may reach: their own folders, the system's, and what an agent needs in order to run.

mod models;

use std::path::PathBuf;

use crate::config::{Home, LiveConfig};
use crate::model::{Conversation, CrewId, Guest, Lineage};
use crate::paths::{expand_tilde, user_home};
use crate::process::{Confinement, find_program};
use crate::store::{Result, Store};

/// How an agent reaches its models. A key of any other service stays behind.
const AGENT_VARIABLES: &[&str] = &[
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "OTEL_SDK_DISABLED",
    "DISABLE_*",
    "API_TIMEOUT_MS",
    "ANTHROPIC_*",
    "CLAUDE_CODE_*",
    "OPENAI_*",
    "CODEX_API_KEY",
    "CODEBUDDY_API_KEY",
    "DEEPSEEK_*",
    "DASHSCOPE_*",
    "GEMINI_API_KEY",
    "KIMI_*",
    "MINIMAX_*",
    "MOONSHOT_*",
    "OPENROUTER_*",
    "XAI_API_KEY",
    "ZAI_*",
];
/// What agents' own launchers look for on PATH.
const INTERPRETERS: [&str; 3] = ["node", "bun", "rg"];

#[derive(Clone)]
pub struct Guests {
    pub store: Store,
    pub home: Home,
    pub config: LiveConfig,
}

impl Guests {
    /// For a program that works on a crew's uploads and writes into `folder`. Nothing unless the crew is a guest's.
    pub fn for_uploads(&self, crew: CrewId, folder: PathBuf) -> Result<Option<Confinement>> {
        Ok(self.store.guest(crew)?.map(|guest| {
            let mut confinement = self.basic(crew, guest);
            confinement.watched.push(folder);
            confinement
        }))
    }

    /// For an agent, and for whatever else runs in its workspace.
    pub fn for_conversation(&self, conversation: &Conversation) -> Result<Option<Confinement>> {
        let crew = self.store.session(conversation.session)?.crew;
        let Some(guest) = self.store.guest(crew)? else { return Ok(None) };
        let (own_home, temporary) = (self.home.guest_home(crew), self.home.guest_scratch(crew));
        let (workspace, folder) = (self.home.guest_workspace(crew), self.home.conversation_folder(conversation));
        // A rule can only be made for a folder that exists.
        let folders = [&own_home, &temporary, &workspace, &folder, &self.home.attachments(crew)];
        let made = folders.iter().try_for_each(std::fs::create_dir_all);
        let named_keys = made.and_then(|()| models::share(&user_home(), &own_home)).unwrap_or_else(|error| {
            tracing::warn!("could not prepare the home of crew {crew}: {error}");
            Vec::new()
        });

        let mut confinement = self.basic(crew, guest);
        confinement.pass_on(AGENT_VARIABLES);
        confinement.pass_on(&named_keys);
        confinement.pass_on(&self.config.guests.env);
        confinement.env.push(("HOME".into(), own_home.clone().into()));
        let scratch_names = ["TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"];
        confinement.env.extend(scratch_names.map(|name| (name.into(), temporary.clone().into())));
        INTERPRETERS.iter().filter_map(find_program).for_each(|program| confinement.let_run(&program));
        confinement.let_read([self.home.components()]);
        if let Some(Lineage::Fork(parent)) = &conversation.lineage {
            confinement.readable.push(parent.clone());
        }
        confinement.writable.extend([own_home, temporary, workspace]);
        confinement.watched.push(folder);
        confinement.sockets.push(self.home.control_socket());
        Ok(Some(confinement))
    }

    fn basic(&self, crew: CrewId, guest: Guest) -> Confinement {
        let mut confinement = Confinement::bare();
        confinement.required = !guest.may_run_unconfined;
        confinement.let_read(self.config.guests.readable.iter().map(|path| expand_tilde(path)));
        confinement.readable.push(self.home.attachments(crew));
        confinement
    }
}
