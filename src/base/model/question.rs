//! Questions that wait for a person's answer: approvals, an agent's questions, and lists to choose from.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    Action, ApprovalId, ChatId, Grant, HandStarted, PastConversation, QuestionId, SessionId, TaskId, Time, TurnId,
};

/// A question that is put to a chat, with its options and the time at which it expires.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub id: QuestionId,
    pub chat: ChatId,
    /// A short code that tells it from other open questions, as in the answer `k7q 1`.
    pub code: String,
    pub subject: Subject,
    pub title: String,
    pub options: Vec<String>,
    pub delivered_at: Option<Time>,
    pub expires_at: Time,
}

impl Question {
    /// Returns the title's last paragraph, which is the question itself without what leads up to it.
    pub fn gist(&self) -> &str {
        self.title.rsplit("\n\n").next().unwrap_or_default()
    }

    /// Returns whether free text counts as an answer. For an approval or a plan, words are a refusal with its reason.
    pub fn takes_words(&self) -> bool {
        self.options.is_empty()
            || !matches!(self.subject, Subject::Ask { free_text: false, .. } | Subject::Dialog { .. })
    }

    /// Returns whether it had been delivered by that time. Only then can a message written at that time be an answer to
    /// it.
    pub fn was_seen_by(&self, time: Time) -> bool {
        self.delivered_at.is_some_and(|delivered| delivered <= time)
    }
}

/// What a question is about, with all that is needed to act on its answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// An agent asks, and its turn waits.
    Ask { session: SessionId, free_text: bool, several: bool },
    /// A dialog is open in a tmux pane. `on_enter` is the index of the option that Enter takes.
    Dialog { session: SessionId, on_enter: usize },
    /// May this call run? There is a grant for each option; the first allows once and the second refuses.
    Approval { session: SessionId, approval: ApprovalId, grants: Vec<Grant> },
    /// The first option agrees. The second, or any words, send it back.
    Plan { session: SessionId },
    /// A turn has been paused: may it go on? The first option lets it. Only an approver can allow more spending.
    Pause { session: SessionId, needs_approver: bool },
    /// May these settings, which widen rights, take effect? The edits are in `config.toml` already, or else only
    /// proposed.
    Settings { edits: Vec<super::SettingEdit>, in_file: bool },
    /// May the schedule run with this reach? The first option allows it.
    #[serde(rename = "schedule_leave")]
    SchedulePermission { schedule: super::ScheduleId, reach: super::Reach },
    /// May these schedules, which an agent has made, run so often? Each is with its time as it was shown.
    FrequentSchedules(Vec<(super::ScheduleId, String)>),
    /// May another person's agent run with less confinement? The first option agrees.
    Exemption(super::Exemption),
    /// May this project's set-up be done in its new worktrees? The first option confirms it.
    Setup { repository: PathBuf, setup: super::Setup },
    /// Keep or overwrite the files that stand in the way of an undo or a redo? `set` is the latest of its change sets.
    Turning { session: SessionId, direction: super::Direction, set: super::ChangeSetId },
    /// What is to be done about the files that conflict in a merge?
    Merging { session: SessionId, worktree: super::WorktreeId },
    /// Make up for a run that is hours late?
    MissedRun(super::ScheduleId),
    /// Go on with a turn that was cut off?
    CarryOn(TurnId),
    /// What is to be done about a turn whose provider fails? There is a remedy for each option.
    Outage { turn: TurnId, remedies: Vec<super::Remedy> },
    /// Run the messages that `/stop` held back?
    Held(SessionId),
    /// Is this work accepted, or sent back? Of work that is blocked: go on with it?
    Review(TaskId),
    /// Which of these slash commands to run in that session? There is one for each option.
    Commands { session: SessionId, lines: Vec<String> },
    /// May this slash command, which the session's agent proposes, run? The first option agrees.
    Proposal { session: SessionId, line: String },
    /// Which folder to work in?
    Projects(Vec<PathBuf>),
    /// Which of the agents' own conversations to continue? Each is with its agent's name.
    Resume(Vec<(String, PastConversation)>),
    /// Which agent in tmux to make a session of?
    PickUp(Vec<HandStarted>),
    /// Do these words really mean this command, which cannot be undone?
    Confirm { text: String, action: Action },
    /// Is this message for that other session? It runs in one or the other, whatever the answer.
    Elsewhere { text: String, session: SessionId },
}

impl Subject {
    /// Returns whether it is an offer: no agent waits for it, and it asks for no permission. An offer is withdrawn when
    /// the person talks on, so that a later "1" meant for the agent reaches the agent.
    pub fn is_offer(&self) -> bool {
        self.waiting_session().is_none() && !self.asks_permission()
    }

    /// Returns whether it is a list that a command has shown, to pick from or to leave.
    pub fn is_list(&self) -> bool {
        matches!(self, Subject::Commands { .. } | Subject::Projects(_) | Subject::Resume(_) | Subject::PickUp(_))
    }

    /// Returns whether its first option is a yes and its second a no. Held messages are left out, as a 好的 after
    /// `/stop` only takes note that it has stopped.
    pub fn takes_yes_or_no(&self) -> bool {
        self.asks_permission()
            || matches!(
                self,
                Subject::Exemption(_)
                    | Subject::MissedRun(_)
                    | Subject::CarryOn(_)
                    | Subject::Review(_)
                    | Subject::Confirm { .. }
                    | Subject::Proposal { .. }
                    | Subject::Elsewhere { .. }
            )
    }

    /// Returns whether it asks for permission, rather than for a choice.
    pub fn asks_permission(&self) -> bool {
        matches!(
            self,
            Subject::Approval { .. }
                | Subject::Plan { .. }
                | Subject::Pause { .. }
                | Subject::Settings { .. }
                | Subject::Exemption(super::Exemption::Gaps { .. })
                | Subject::SchedulePermission { .. }
                | Subject::FrequentSchedules(_)
                | Subject::Setup { .. }
        )
    }

    /// Whether a yes runs or puts into force the very text that the question shows, which must therefore be seen whole.
    pub fn shows_code(&self) -> bool {
        matches!(
            self,
            Subject::Approval { .. }
                | Subject::SchedulePermission { .. }
                | Subject::Settings { .. }
                | Subject::Setup { .. }
        )
    }

    pub fn schedule(&self) -> Option<super::ScheduleId> {
        match self {
            Subject::SchedulePermission { schedule, .. } | Subject::MissedRun(schedule) => Some(*schedule),
            _ => None,
        }
    }

    /// The session whose agent waits for the answer.
    pub fn waiting_session(&self) -> Option<SessionId> {
        match self {
            Subject::Ask { session, .. }
            | Subject::Dialog { session, .. }
            | Subject::Approval { session, .. }
            | Subject::Plan { session }
            | Subject::Pause { session, .. } => Some(*session),
            _ => None,
        }
    }
}

/// A person's answer to a question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// The index of one option, counted from zero.
    Option(usize),
    Options(Vec<usize>),
    /// Free text. For an approval or a plan, it is a refusal with this reason.
    Text(String),
}

/// The answer that a question got.
#[derive(Clone, Debug, PartialEq)]
pub struct GivenAnswer {
    pub choice: Choice,
    /// Who gave it, and in which chat. It is absent if a program did, through the hub.
    pub by: Option<(super::PersonId, ChatId)>,
}
