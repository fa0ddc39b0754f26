//! Types for schedules: reminders and prompts that run at set times.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ChatId, DeliveryId, OWNER, PersonId, ScheduleId, SessionId, Time, TurnId};

/// What the daemon knows of one file in `schedules/`.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub id: ScheduleId,
    /// The file's name without `.toml`. It is a number if the schedule was made in a chat.
    pub name: String,
    /// The file's text.
    pub source: String,
    pub file: FileState,
    /// The plan from the last valid version of the file. Absent if it has never been valid.
    pub plan: Option<SchedulePlan>,
    /// What is wrong with the file now.
    pub fault: Option<String>,
    /// When it runs next. Absent when nothing is to come, or while it is paused or broken.
    pub next_at: Option<Time>,
    pub progress: Progress,
}

/// Whether a schedule's file has yet to be written or deleted. A change is committed to the database first and written
/// after, so that a crash makes no second schedule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileState {
    Saved,
    ToWrite,
    ToDelete,
}

/// The parsed content of a schedule's file: when it runs, what it does, and with which rights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SchedulePlan {
    pub when: String,
    /// The time from which "in an hour" and "every two hours" count.
    pub said_at: Time,
    pub job: Job,
    pub reach: Reach,
    pub is_paused: bool,
}

/// What a schedule does when it is due.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Remind(String),
    /// Runs an agent, in a fresh session if none is given, or else the slash command that the text is. The session's
    /// name is the one in the file, and the session may have been renamed since.
    Prompt {
        text: String,
        session: Option<(String, SessionId)>,
        only_if_wrong: bool,
    },
}

/// The parts of a schedule that bear on rights: for whom and where it runs, and its shell check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub person: PersonId,
    /// The chat that gets the result. If absent, it is the owner's default chat.
    pub chat: Option<ChatId>,
    /// Where it runs. If absent, it is the session's workspace, or the crew's default.
    pub workspace: Option<PathBuf>,
    /// A shell command. When it succeeds, the agent is not run.
    pub check: Option<String>,
}

/// A schedule's state that is not in its file: what has been allowed, and how its runs have gone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The reach that the owner confirmed, or that the schedule was made with.
    pub granted: Option<Reach>,
    /// When `next_at` was worked out.
    pub counted_at: Time,
    pub last: Option<(Time, Run)>,
    /// It was made in a chat and has not been edited, so its file may go when it has finished.
    pub is_disposable: bool,
    #[serde(default)]
    pub consent: Consent,
    /// The chat that has yet to hear that an agent made or changed it, and when the agent did.
    #[serde(default)]
    pub unannounced: Option<(ChatId, Time)>,
    /// How many runs in a row have failed.
    #[serde(default)]
    pub failures: u32,
    /// The last run whose outcome has gone into `failures`.
    #[serde(default)]
    pub counted_run: Option<TurnId>,
}

/// Whether a person has agreed to how often a schedule runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consent {
    /// A person made it, or has allowed it.
    #[default]
    Given,
    /// An agent made it, and it runs seldom enough to need none.
    NotNeeded,
    /// An agent made it, and it is frequent. It does not run meanwhile.
    Awaited,
}

/// What happened at one of a schedule's due times.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Run {
    Checking,
    /// Its slash command is due, and the timer has yet to begin it.
    CommandDue,
    /// Its slash command has begun, and the reply is awaited.
    CommandBegun,
    /// A reminder, or the reply of a slash command, was posted.
    Reminded(DeliveryId),
    Turn(TurnId),
    Skipped(Skip),
}

/// Why a run that was due did not happen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    CheckPassed,
    /// It was hours late, and the person was asked.
    Missed,
    Unconfirmed,
    /// Its person is no longer allowed in its chat, or the chat is unbound.
    Barred,
    SessionGone,
    SessionBusy,
    /// Its task is a slash command that may not run unattended.
    UnfitCommand,
}

/// What came of the last run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LastResult {
    Running,
    Delivered,
    /// It waits in the send queue.
    Held,
    Undelivered,
    Quiet,
    Failed,
    Skipped(Skip),
}

impl Job {
    pub fn text(&self) -> &str {
        let (Job::Remind(text) | Job::Prompt { text, .. }) = self;
        text
    }

    pub fn session(&self) -> Option<SessionId> {
        if let Job::Prompt { session: Some((_, id)), .. } = self { Some(*id) } else { None }
    }
}

impl Reach {
    pub fn without_check(&self) -> Reach {
        Reach { check: None, ..self.clone() }
    }
}

impl Schedule {
    /// Returns whether it needs the owner's permission to run. Whoever edits the home may give the owner work anywhere.
    /// But a shell check needs permission, as does any change to whose a schedule is or to where someone else's runs.
    pub fn awaits_permission(&self) -> bool {
        let (Some(SchedulePlan { reach, .. }), granted) = (&self.plan, self.progress.granted.as_ref()) else {
            return false;
        };
        let is_granted = granted.is_some_and(|granted| granted == reach || granted.without_check() == *reach);
        let is_owners = reach.person == OWNER && granted.is_none_or(|granted| granted.person == OWNER);
        !is_granted && (reach.check.is_some() || !is_owners)
    }

    /// Returns whether it waits only for a person to agree to how often it runs. A question of
    /// [permission](Self::awaits_leave) covers that too.
    pub fn awaits_consent(&self) -> bool {
        let is_going = self.plan.as_ref().is_some_and(|plan| !plan.is_paused);
        self.progress.consent == Consent::Awaited && is_going && !self.awaits_permission()
    }

    pub fn last_run(&self) -> Option<Run> {
        self.progress.last.map(|(_, run)| run)
    }

    /// Returns whether it has had its last run.
    pub fn is_finished(&self) -> bool {
        self.next_at.is_none() && self.fault.is_none() && self.plan.as_ref().is_some_and(|plan| !plan.is_paused)
    }
}

// The arguments of the agent tool. Their comments go into every prompt.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UseSchedule {
    /// The user's words (明早9点, every 2 hours) or cron.
    pub when: Option<String>,
    /// Self-contained task for an agent.
    pub prompt: Option<String>,
    /// Or just post this text.
    pub remind: Option<String>,
    /// Default: a fresh one.
    pub session: Option<String>,
    /// Stay silent when all is well.
    pub only_if_wrong: Option<bool>,
    /// Shell; exit 0 skips the agent.
    pub check: Option<String>,
    /// For one that exists; move takes when.
    pub action: Option<ScheduleVerb>,
    /// From the list.
    pub id: Option<String>,
}

// What the agent tool can do to a schedule that exists.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleVerb {
    Pause,
    Resume,
    Cancel,
    Run,
    Move,
}

/// Why a phrase gives no time.
#[derive(Clone, Debug, PartialEq)]
pub enum Unclear {
    NotUnderstood,
    WhatTime,
    WhichDay,
    /// It does not say whether the hour is before or after noon.
    WhichHalf,
    TwoReadings,
    /// Just after midnight, 明天 may mean either of these dates.
    TwoDates(jiff::civil::Date, jiff::civil::Date),
    OnceOrWeekly,
    /// The time phrase would end in the middle of this word.
    CutsWord(String),
    /// These words of the task say when it is to run.
    TimeInTask(String),
    /// A move gives only a day or only a time of day, and the schedule has no one time to keep or replace.
    NeedsWholePhrase,
    NoSuchTime,
    Past,
    TooOften,
    Cron(String),
}
