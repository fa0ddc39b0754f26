//! This home's panes: opening one, finding them again, and taking over one that was started by hand.
//!
//! A pane is known by the record of its process in this home, never by its name, so homes can share a tmux session.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::driver::{self, Shared};
use super::folder::{Bookmark, Claim, PaneFolder, Sighting, Whereabouts};
use super::handle::{Headless, Pane};
use super::runs::PaneRuns;
use super::{Place, TMUX, Terminal, exit_of, not_opened};
use crate::agent::errors::spawn_error;
use crate::agent::{AgentError, AgentEvents, Backends, Launch, kind_of};
use crate::base::config::{LiveConfig, Program};
use crate::base::model::{
    Ability, AgentState, Conversation, ConversationId, HandStarted, ModelChoice, SessionId, TurnId,
};
use crate::base::process::{PaneCommand, PaneProcess, SpawnError, Supervisor, find_program};

/// How long `open` waits for the agent to be ready. It is short, as whoever waits may have to answer a dialog there.
const READY_PATIENCE: Duration = Duration::from_secs(3);
const GUARDIAN_PATIENCE: Duration = Duration::from_secs(30);

/// Opens, finds and adopts panes, by the pane folders within `folder`.
pub struct Panes {
    pub folder: PathBuf,
    pub config: LiveConfig,
    pub backends: Backends,
    pub supervisor: Arc<Supervisor>,
}

/// What opening a pane needs besides a `Launch`.
pub struct Opening {
    /// The agent's name in the settings.
    pub agent: String,
    pub conversation: ConversationId,
    /// What the session has chosen. The `Launch` may have a model besides, from its provider.
    pub model_choice: ModelChoice,
    /// The title of the tmux window.
    pub title: String,
    /// What the agent last said about the conversation.
    pub state: Option<AgentState>,
}

/// Ends an agent whose start has been given up.
struct Unfinished(Option<PaneProcess>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        self.0.iter().for_each(PaneProcess::kill);
    }
}

impl Panes {
    /// Fails with the reason if that agent cannot run in a pane.
    pub fn check(&self, agent: &str) -> Result<(), AgentError> {
        self.program(agent)?;
        find_program(TMUX).map(drop).ok_or(AgentError::NotInstalled { program: TMUX.into() })
    }

    /// Returns the sessions whose panes are still there. Call it before anybody can reach the control socket.
    pub fn recover(&self) -> Vec<SessionId> {
        let mut sessions = Vec::new();
        for pane_folder in PaneFolder::all_in(&self.folder) {
            match (pane_folder.occupant(), pane_folder.read::<Claim>()) {
                (Some(agent), Some(claim)) => {
                    self.supervisor.assign(agent, claim.session);
                    sessions.push(claim.session);
                }
                (Some(_), None) if pane_folder.has::<Sighting>() => {}
                _ => pane_folder.clear(),
            }
        }
        sessions
    }

    pub fn place_of(&self, session: SessionId) -> Option<Place> {
        self.folder_of(session)?.0.read()
    }

    pub fn conversation_of(&self, session: SessionId) -> Option<ConversationId> {
        self.folder_of(session).map(|(_, claim)| claim.conversation)
    }

    pub async fn open(&self, mut launch: Launch, opening: Opening) -> Result<(Arc<Pane>, AgentEvents), AgentError> {
        let Opening { agent: name, conversation, model_choice, title, state } = opening;
        let ((program, terminal), headless) =
            (self.program(&name)?, Headless::new(self.backends.named(&name)?, &launch));
        let binary = headless.backend.program();
        let binary = find_program(&binary).ok_or_else(|| spawn_error(SpawnError::NotFound(binary)))?;
        if !launch.workspace.is_dir() {
            return Err(spawn_error(SpawnError::NoFolder(launch.workspace)));
        }
        if terminal.needs_exact_model() && launch.model_choice != ModelChoice::default() {
            let state = headless.ask(launch.model_choice.clone(), |agent| async move { agent.state().await }).await?;
            launch.model_choice = ModelChoice { model: state.model, effort: state.effort };
        }
        launch.instructions += "\nThe user may also sit at your terminal, and type there.";

        let pane_folder = PaneFolder(self.folder.join(format!("session-{}", launch.session)));
        let earlier = pane_folder.read::<Place>();
        pane_folder.make_anew().map_err(not_opened)?;
        let dialect = terminal.dialect(&launch);
        let args = [launch.arguments(&program), dialect.arguments(&launch, &pane_folder)?].concat();
        let agent = PaneProcess::expect(&pane_folder.0).map_err(not_opened)?;
        let mut unfinished = Unfinished(Some(agent.clone()));
        self.supervisor.assign(agent.clone(), launch.session);
        let order = PaneCommand { program: binary, args, cwd: launch.workspace.clone() };
        let place = self.run_in_pane(order, &launch, &pane_folder, earlier, &title).await.map_err(not_opened)?;

        let (controls, began) = (dialect.controls(&pane_folder, place, agent.clone()), Instant::now());
        while agent.is_expected() && began.elapsed() < GUARDIAN_PATIENCE {
            sleep(Duration::from_millis(10)).await;
        }
        while agent.is_alive() && began.elapsed() < READY_PATIENCE && !controls.is_ready().await {
            sleep(Duration::from_millis(100)).await;
        }
        if !agent.is_alive() {
            let exit = exit_of(&pane_folder).await;
            return Err(exit.map_or(AgentError::Gone("its pane closed at once".into()), |exit| exit.at_start()));
        }
        let (session, read) = (launch.session, Bookmark::default());
        let claim = Claim { session, conversation, agent: name, model_choice, read, last_chat: None };
        pane_folder.write(&claim).map_err(not_opened)?;
        unfinished.0 = None;
        let (shared, runs) = (shared(state), PaneRuns::default());
        let parts =
            driver::DriverParts { pane_folder, claim, agent, dialect, controls, shared, runs, is_proven: false };
        Ok(Pane::start(parts, launch.hooks, headless, self.supervisor.clone()))
    }

    /// Attaches to the session's existing pane. Also returns whether the turn `running` goes on there, in which case
    /// all of its events are sent again.
    pub fn adopt(
        &self,
        launch: Launch,
        state: Option<AgentState>,
        running: Option<TurnId>,
    ) -> Option<(Arc<Pane>, AgentEvents, bool)> {
        let (pane_folder, mut claim) = self.folder_of(launch.session)?;
        let (agent, place) = (pane_folder.occupant()?, pane_folder.read()?);
        let dialect = self.program(&claim.agent).ok()?.1.dialect(&launch);
        let headless = Headless::new(self.backends.named(&claim.agent).ok()?, &launch);
        let mut runs = PaneRuns::default();
        runs.chat_spoke_last = claim.last_chat.is_some();
        if let Some(turn) = claim.last_chat.as_ref().filter(|turn| Some(turn.id) == running) {
            claim.read.offset = turn.offset;
            runs.entered(turn.inputs.clone());
        }
        let (goes_on, controls) = (runs.is_owing(), dialect.controls(&pane_folder, place, agent.clone()));
        self.supervisor.assign(agent.clone(), launch.session);
        let shared = shared(state);
        let parts = driver::DriverParts { pane_folder, claim, agent, dialect, controls, shared, runs, is_proven: true };
        let (pane, events) = Pane::start(parts, launch.hooks, headless, self.supervisor.clone());
        Some((pane, events, goes_on))
    }

    pub fn has_sightings(&self) -> bool {
        PaneFolder::all_in(&self.folder).any(|pane_folder| pane_folder.has::<Sighting>() && !pane_folder.has::<Claim>())
    }

    /// Lists the unclaimed agents that were started by hand and are in the foreground of a tmux pane.
    pub async fn started_by_hand(&self) -> Vec<HandStarted> {
        let mut found = Vec::new();
        for pane_folder in PaneFolder::all_in(&self.folder).filter(|pane_folder| pane_folder.has::<Sighting>()) {
            match (pane_folder.occupant(), pane_folder.read::<Place>(), self.describe(&pane_folder)) {
                (None, ..) => pane_folder.clear(),
                (Some(agent), Some(place), Some(one))
                    if place.look().await.is_ok_and(|screen| agent.has_terminal(&screen.terminal)) =>
                {
                    found.push(one)
                }
                _ => {}
            }
        }
        found.sort_by(|a, b| (&a.workspace, &a.pane_folder).cmp(&(&b.workspace, &b.pane_folder)));
        found
    }

    /// Reads an agent's description afresh. Returns `None` if it has gone or been claimed.
    pub fn look_again(&self, one: &HandStarted) -> Option<HandStarted> {
        self.describe(&PaneFolder(one.pane_folder.clone()))
            .filter(|now| now.agent == one.agent && now.workspace == one.workspace)
    }

    /// Claims an agent that was started by hand for a conversation. The session's runner then adopts it.
    pub fn claim(&self, one: &HandStarted, conversation: &Conversation) -> std::io::Result<()> {
        let pane_folder = PaneFolder(one.pane_folder.clone());
        let Whereabouts { bookmark, .. } = pane_folder.read().ok_or(std::io::ErrorKind::NotFound)?;
        pane_folder.write(&Claim {
            session: conversation.session,
            conversation: conversation.id,
            agent: one.agent.clone(),
            model_choice: ModelChoice::default(),
            read: Bookmark::at_end_of(bookmark.transcript),
            last_chat: None,
        })
    }

    fn describe(&self, pane_folder: &PaneFolder) -> Option<HandStarted> {
        let (Sighting { agent, workspace }, Whereabouts { history, .. }) = (pane_folder.read()?, pane_folder.read()?);
        let is_free = !pane_folder.has::<Claim>() && pane_folder.occupant().is_some() && self.program(&agent).is_ok();
        is_free.then_some(HandStarted {
            pane_folder: pane_folder.0.clone(),
            agent,
            workspace,
            history,
            pane: pane_folder.read::<Place>()?.pane,
        })
    }

    async fn run_in_pane(
        &self,
        order: PaneCommand,
        launch: &Launch,
        pane_folder: &PaneFolder,
        earlier: Option<Place>,
        title: &str,
    ) -> std::io::Result<Place> {
        let command =
            [&[launch.bridge.program.clone().into()], &order.leave_in(&pane_folder.0, launch.variables())?[..]]
                .concat();
        let place = match earlier {
            Some(earlier) if earlier.reopen(&command).await.is_ok() => earlier,
            _ => Place::open(self.config.get().tmux.socket.as_deref(), title, &command).await?,
        };
        pane_folder.write(&place).map(|()| place)
    }

    fn program(&self, agent: &str) -> Result<(Program, &'static dyn Terminal), AgentError> {
        let with_terminal = |program: &Program| Some((program.clone(), kind_of(program.protocol).terminal()?));
        self.config.get().agents.named(agent).and_then(with_terminal).ok_or(AgentError::Lacks(Ability::Terminal))
    }

    fn folder_of(&self, session: SessionId) -> Option<(PaneFolder, Claim)> {
        let claimed = |pane_folder: PaneFolder| pane_folder.read::<Claim>().map(|claim| (pane_folder, claim));
        let mut pane_folders = PaneFolder::all_in(&self.folder).filter_map(claimed);
        pane_folders.find(|(pane_folder, claim)| claim.session == session && pane_folder.occupant().is_some())
    }
}

fn shared(state: Option<AgentState>) -> Arc<Mutex<Shared>> {
    let state = state.unwrap_or(AgentState { sees_images: true, ..AgentState::default() });
    Arc::new(Mutex::new(Shared { state, terminal_is_busy: false }))
}
