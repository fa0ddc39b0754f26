//! Everything that wecrew can do. Slash commands, agent tools and the command line are ways to build one of these.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    ChangeSelf, Chat, Choice, CrewId, Dispatch, Effort, FileKind, HandOver, Newcomer, OWNER_CREW, Period, Person,
    PolicyChange, Question, Remember, RuleId, Ruling, RunPipeline, Session, SessionId, Spawn, Talk, TaskId, TicketId,
    Turn, TurnId, UseSchedule, UseTicket, Verbosity,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Ping,
    Help {
        topic: Option<String>,
    },
    Id,
    Status,
    Sessions {
        name: Option<String>,
    },
    SessionNew {
        name: String,
        description: String,
    },
    SessionSwitch {
        name: String,
    },
    SessionRemove {
        name: String,
    },
    SessionRestore {
        name: Option<String>,
    },
    /// The words begin with a session's name, or else describe the current session.
    SessionDescribe {
        words: String,
    },
    /// The words are an agent, a model or tier, and a first message, each if present.
    New {
        words: String,
    },
    Kill,
    Effort(Effort),
    Resume {
        words: String,
    },
    Fork {
        name: String,
    },
    CfgSync {
        apply: bool,
    },
    Reveal {
        name: Option<String>,
    },
    Detach {
        name: Option<String>,
    },
    SettingsOverview,
    UseSettings(super::UseSettings),
    ReloadDaemon,
    Rules,
    RuleAdd {
        allow: bool,
        command: String,
    },
    RuleRemove(RuleId),
    RulesClear,
    Audit {
        count: u32,
    },
    Stop,
    /// Puts what is queued into the running turn.
    Now,
    Continue,
    Restart,
    Compact,
    Model {
        name: Option<String>,
    },
    /// The latest changes, to all files or to those with this in their path.
    Diff {
        file: Option<String>,
    },
    Pwd,
    Cd {
        target: String,
    },
    Projects,
    Outbox,
    Video,
    VideoClear,
    VideoEdit {
        instruction: String,
    },
    Pending,
    PendingRetry,
    PendingClear,
    More,
    Usage(Period),
    Cost,
    Stats(Period),
    Skills,
    SkillHub {
        words: String,
    },
    Reload,
    /// A fixed command line from one of the user's skill files.
    RunSkill(Vec<String>),
    /// Gives the agent the message that a skill has just taken.
    UndoSkill,
    Share,
    ShareFile,
    SharePublicly,
    Collab,
    Install {
        component: Option<String>,
    },
    Files,
    RemoveFile {
        name: String,
    },
    ClearFiles,
    Find {
        words: String,
    },
    SearchFiles(SearchFiles),
    ReadFileText(ReadFileText),
    Answer {
        question: Box<Question>,
        choice: Choice,
    },
    SendFile(SendFile),
    /// It has reached us by a way on which it means nothing: WeCom takes it at the door.
    Pair,
    Members,
    Allow {
        user: String,
        chat: Option<String>,
        approves: bool,
        trusted: bool,
    },
    Deny {
        user: String,
        chat: Option<String>,
    },
    Verbose(Option<Verbosity>),
    UseDocuments(UseDocuments),
    Notify(Notify),
    /// The words are a time, and then what is to be done.
    ScheduleInWords(String),
    Schedule(UseSchedule),
    /// A message whose answer is for the web page, and is not sent to the talk's chat.
    SayAside {
        talk: Talk,
        text: String,
    },
    Chats,
    /// Absent: show it.
    NameChat(Option<Change>),
    DefaultChat(Option<Change>),
    Peers,
    ChangeSelf(ChangeSelf),
    Spawn(Spawn),
    HandOver(HandOver),
    UseTicket(UseTicket),
    RunPipeline(RunPipeline),
    Dispatch(Dispatch),
    Remember(Remember),
    Memories,
    /// Absent: show it.
    Policy(Option<PolicyChange>),
    Todo,
    HubTasks,
    HubTask(TaskId),
    Rule(TaskId, Ruling),
    CloseTicket(TicketId),
    Bindings,
    Bind(Newcomer),
    PairingCode(String),
    Unbind {
        name: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    To(String),
    Clear,
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
pub struct Notify {
    pub text: String,
    /// A chat's name or id. Default: the chat that asked.
    pub chat: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
pub struct UseDocuments {
    /// Leave out to list the tools.
    pub tool: Option<String>,
    /// Leave out to see the tool's schema.
    pub arguments: Option<serde_json::Map<String, serde_json::Value>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
pub struct SendFile {
    /// A file inside the workspace.
    pub path: PathBuf,
    /// Default: by the file's content.
    pub kind: Option<FileKind>,
    pub caption: Option<String>,
    /// A chat's name or id. Default: the chat that asked.
    pub chat: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
pub struct SearchFiles {
    pub query: String,
    /// Only in the file of this name.
    pub file: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
pub struct ReadFileText {
    /// Its name, path or #id.
    pub file: String,
    /// In characters.
    pub offset: Option<usize>,
}

/// What a local skill does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// A slash command, with its arguments filled in.
    Command(String),
    /// A program and its arguments.
    Run(Vec<String>),
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Action::Command(line) => f.write_str(line),
            Action::Run(words) => f.write_str(&words.join(" ")),
        }
    }
}

/// For whom, and from where, an operation runs.
#[derive(Clone, Debug)]
pub struct Caller {
    pub person: Person,
    pub chat: Chat,
    pub session: SessionId,
    /// The turn whose agent is calling.
    pub turn: Option<TurnId>,
}

impl Caller {
    pub fn in_chat(chat: Chat) -> Caller {
        Caller::speaking(chat.person, chat)
    }

    pub fn speaking(person: Person, chat: Chat) -> Caller {
        Caller { person, session: chat.session, turn: None, chat }
    }

    /// Returns whether what belongs to that crew may be shown here. The owner's private chats see every crew's.
    pub fn sees(&self, crew: CrewId) -> bool {
        [OWNER_CREW, crew].contains(&self.chat.crew)
    }

    /// The agent of that turn. Called across crews, it sees nothing of the owner's private one: whatever it learns is
    /// shown to a group, or stays in a group's session.
    pub fn agent(turn: &Turn, session: &Session, chat: Chat) -> Caller {
        let crew = if session.crew == OWNER_CREW { chat.crew } else { session.crew };
        Caller { person: turn.person, chat: Chat { crew, ..chat }, session: session.id, turn: Some(turn.id) }
    }
}
