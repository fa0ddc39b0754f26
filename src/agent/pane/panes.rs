//! This home's panes: opening one, finding them again, and taking over one that was started by hand.
//!
//! A pane is known by the record of its process in this home, never by its name, so homes can share a tmux session.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::driver::{self, Shared};
use super::folder::{Bookmark, Claim, Seat, Sighting, Whereabouts};
use super::handle::{Headless, Pane};
use super::runs::Runs;
use super::{Dialect, Place, TMUX, claude, codex, exit_of, not_opened, omp};
use crate::agent::errors::spawn_error;
use crate::agent::{AgentError, AgentEvents, Backends, Launch};
use crate::base::config::{LiveConfig, Program, Protocol};
use crate::base::model::*;
use crate::base::process::{Order, Outsider, SpawnError, Supervisor, find_program};

/// Whoever waits for a pane may be the one who has to answer the dialog in it.
const READY_PATIENCE: Duration = Duration::from_secs(3);
const KEEPER_PATIENCE: Duration = Duration::from_secs(30);

pub struct Panes {
    pub folder: PathBuf,
    pub config: LiveConfig,
    pub backends: Backends,
    pub supervisor: Arc<Supervisor>,
}

pub struct Opening {
    /// Its name in the settings.
    pub agent: String,
    pub conversation: ConversationId,
    /// Of the window.
    pub title: String,
    /// What the agent last said about the conversation.
    pub state: Option<AgentState>,
}

/// Ends an agent whose start has been given up.
struct Unfinished(Option<Outsider>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        self.0.iter().for_each(Outsider::kill);
    }
}

impl Panes {
    /// Why that agent cannot be in a pane.
    pub fn check(&self, agent: &str) -> Result<(), AgentError> {
        self.program(agent)?;
        find_program(TMUX).map(drop).ok_or(AgentError::NotInstalled { program: TMUX.into() })
    }

    /// Returns the sessions whose panes are still there. Call it before anybody can reach the control socket.
    pub fn recover(&self) -> Vec<SessionId> {
        let mut sessions = Vec::new();
        for seat in Seat::all_in(&self.folder) {
            match (seat.occupant(), seat.read::<Claim>()) {
                (Some(agent), Some(claim)) => {
                    self.supervisor.assign(agent, claim.session);
                    sessions.push(claim.session);
                }
                (Some(_), None) if seat.has::<Sighting>() => {}
                _ => seat.clear(),
            }
        }
        sessions
    }

    pub fn place_of(&self, session: SessionId) -> Option<Place> {
        self.seat_of(session)?.0.read()
    }

    pub fn conversation_of(&self, session: SessionId) -> Option<ConversationId> {
        self.seat_of(session).map(|(_, claim)| claim.conversation)
    }

    pub async fn open(&self, mut launch: Launch, opening: Opening) -> Result<(Arc<Pane>, AgentEvents), AgentError> {
        let Opening { agent: name, conversation, title, state } = opening;
        let (program, headless) = (self.program(&name)?, Headless::new(self.backends.named(&name)?, &launch));
        let binary = headless.backend.program();
        let binary = find_program(&binary).ok_or_else(|| spawn_error(SpawnError::NotFound(binary)))?;
        if !launch.workspace.is_dir() {
            return Err(spawn_error(SpawnError::NoFolder(launch.workspace)));
        }
        let setting = launch.setting.clone();
        if program.protocol == Protocol::Codex && setting != Setting::default() {
            // A tier names a family of models, which only Codex's list resolves.
            let state = headless.ask(setting.clone(), |agent| async move { agent.state().await }).await?;
            launch.setting = Setting { model: state.model, effort: state.effort };
        }
        launch.instructions += "\nThe user may also sit at your terminal, and type there.";

        let seat = Seat(self.folder.join(format!("session-{}", launch.session)));
        let earlier = seat.read::<Place>();
        seat.make_anew().map_err(not_opened)?;
        let dialect = dialect(program.protocol, &launch);
        let args = program.args.iter().map(Into::into).chain(dialect.arguments(&launch, &seat)?).collect();
        let agent = Outsider::expect(&seat.0).map_err(not_opened)?;
        let mut unfinished = Unfinished(Some(agent.clone()));
        self.supervisor.assign(agent.clone(), launch.session);
        let order = Order { program: binary, args, cwd: launch.workspace.clone() };
        let place = self.run_in_pane(order, &launch, &seat, earlier, &title).await.map_err(not_opened)?;

        let (controls, began) = (dialect.controls(&seat, place, agent.clone()), Instant::now());
        while agent.is_expected() && began.elapsed() < KEEPER_PATIENCE {
            sleep(Duration::from_millis(10)).await;
        }
        while agent.is_alive() && began.elapsed() < READY_PATIENCE && !controls.is_ready().await {
            sleep(Duration::from_millis(100)).await;
        }
        if !agent.is_alive() {
            let exit = exit_of(&seat).await;
            return Err(exit.map_or(AgentError::Gone("its pane closed at once".into()), |exit| exit.at_start()));
        }
        let (session, read) = (launch.session, Bookmark::default());
        let claim = Claim { session, conversation, agent: name, setting, read, last_chat: None };
        seat.write(&claim).map_err(not_opened)?;
        unfinished.0 = None;
        let (shared, runs) = (shared(state), Runs::default());
        let parts = driver::Parts { seat, claim, agent, dialect, controls, shared, runs, is_proven: false };
        Ok(Pane::start(parts, launch.hooks, headless, self.supervisor.clone()))
    }

    /// Also says whether `running` goes on there. If so, all of that turn is told again.
    pub fn adopt(
        &self,
        launch: Launch,
        state: Option<AgentState>,
        running: Option<TurnId>,
    ) -> Option<(Arc<Pane>, AgentEvents, bool)> {
        let (seat, mut claim) = self.seat_of(launch.session)?;
        let (agent, place) = (seat.occupant()?, seat.read()?);
        let dialect = dialect(self.program(&claim.agent).ok()?.protocol, &launch);
        let headless = Headless::new(self.backends.named(&claim.agent).ok()?, &launch);
        let mut runs = Runs::default();
        runs.chat_spoke_last = claim.last_chat.is_some();
        if let Some(turn) = claim.last_chat.as_ref().filter(|turn| Some(turn.id) == running) {
            claim.read.offset = turn.offset;
            runs.entered(turn.inputs.clone());
        }
        let (goes_on, controls) = (runs.is_owing(), dialect.controls(&seat, place, agent.clone()));
        self.supervisor.assign(agent.clone(), launch.session);
        let shared = shared(state);
        let parts = driver::Parts { seat, claim, agent, dialect, controls, shared, runs, is_proven: true };
        let (pane, events) = Pane::start(parts, launch.hooks, headless, self.supervisor.clone());
        Some((pane, events, goes_on))
    }

    pub fn has_sightings(&self) -> bool {
        Seat::all_in(&self.folder).any(|seat| seat.has::<Sighting>() && !seat.has::<Claim>())
    }

    /// Those that are in front in a tmux pane, and nobody's yet.
    pub async fn started_by_hand(&self) -> Vec<HandStarted> {
        let mut found = Vec::new();
        for seat in Seat::all_in(&self.folder).filter(|seat| seat.has::<Sighting>()) {
            match (seat.occupant(), seat.read::<Place>(), self.describe(&seat)) {
                (None, ..) => seat.clear(),
                (Some(agent), Some(place), Some(one))
                    if place.look().await.is_ok_and(|screen| agent.has_terminal(&screen.terminal)) =>
                {
                    found.push(one)
                }
                _ => {}
            }
        }
        found.sort_by(|a, b| (&a.workspace, &a.seat).cmp(&(&b.workspace, &b.seat)));
        found
    }

    /// As it is now; nothing if it has gone or been taken.
    pub fn look_again(&self, one: &HandStarted) -> Option<HandStarted> {
        self.describe(&Seat(one.seat.clone())).filter(|now| now.agent == one.agent && now.workspace == one.workspace)
    }

    /// The session's runner then adopts it.
    pub fn claim(&self, one: &HandStarted, conversation: &Conversation) -> std::io::Result<()> {
        let seat = Seat(one.seat.clone());
        let Whereabouts { bookmark, .. } = seat.read().ok_or(std::io::ErrorKind::NotFound)?;
        seat.write(&Claim {
            session: conversation.session,
            conversation: conversation.id,
            agent: one.agent.clone(),
            setting: Setting::default(),
            read: Bookmark::at_end_of(bookmark.transcript),
            last_chat: None,
        })
    }

    fn describe(&self, seat: &Seat) -> Option<HandStarted> {
        let (Sighting { agent, workspace }, Whereabouts { history, .. }) = (seat.read()?, seat.read()?);
        let is_free = !seat.has::<Claim>() && seat.occupant().is_some() && self.program(&agent).is_ok();
        is_free.then_some(HandStarted {
            seat: seat.0.clone(),
            agent,
            workspace,
            history,
            pane: seat.read::<Place>()?.pane,
        })
    }

    async fn run_in_pane(
        &self,
        order: Order,
        launch: &Launch,
        seat: &Seat,
        earlier: Option<Place>,
        title: &str,
    ) -> std::io::Result<Place> {
        let command = [&[launch.bridge.program.clone().into()], &order.leave_in(&seat.0)?[..]].concat();
        let place = match earlier {
            Some(earlier) if earlier.reopen(&command).await.is_ok() => earlier,
            _ => Place::open(self.config.tmux.socket.as_deref(), title, &command).await?,
        };
        seat.write(&place).map(|()| place)
    }

    fn seat_of(&self, session: SessionId) -> Option<(Seat, Claim)> {
        let claimed = |seat: Seat| seat.read::<Claim>().map(|claim| (seat, claim));
        let mut seats = Seat::all_in(&self.folder).filter_map(claimed);
        seats.find(|(seat, claim)| claim.session == session && seat.occupant().is_some())
    }

    fn program(&self, agent: &str) -> Result<&Program, AgentError> {
        let program = self.config.agents.named(agent).filter(|program| program.protocol != Protocol::Acp);
        program.ok_or(AgentError::Lacks(Ability::Terminal))
    }
}

fn dialect(protocol: Protocol, launch: &Launch) -> Box<dyn Dialect> {
    match protocol {
        Protocol::Claude => Box::new(claude::Claude::new(launch)),
        Protocol::Codex => Box::new(codex::Codex::new(launch)),
        Protocol::Omp | Protocol::Acp => Box::new(omp::Omp::new(launch)),
    }
}

fn shared(state: Option<AgentState>) -> Arc<Mutex<Shared>> {
    let state = state.unwrap_or(AgentState { sees_images: true, ..AgentState::default() });
    Arc::new(Mutex::new(Shared { state, desk_is_busy: false }))
}
