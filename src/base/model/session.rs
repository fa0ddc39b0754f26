//! Sessions, their conversations and their turns.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{
    Ability, AgentState, ChatId, ConversationId, CrewId, Lineage, ModelChoice, ModelName, Person, Pricing, SessionId,
    TaskId, Time, TurnId, Usage,
};

/// Every crew has a session of this name, which cannot be removed.
pub const DEFAULT_SESSION: &str = "default";

/// A named worker in a crew, with its own agent, model and workspace, to which messages and tasks are sent.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: SessionId,
    pub crew: CrewId,
    pub name: String,
    pub description: String,
    /// The folder that it works in. If absent, the crew's default is used.
    pub workspace: Option<PathBuf>,
    /// The name of its agent. Absent until its first turn, or a choice, ties it to one.
    pub agent: Option<String>,
    pub model_choice: ModelChoice,
    pub kind: SessionKind,
    /// The session that spawned it.
    pub parent: Option<SessionId>,
}

/// Who made a session, which decides how long it is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionKind {
    /// A person made it.
    Named,
    /// Another session made it. After a day's silence its name may be taken.
    Helper,
    /// The daemon made it, for one job. It is listed nowhere, and removed when the job has ended.
    Errand,
}

/// A name that is safe in a path and in a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Name(String);

impl Name {
    pub const MAX_CHARS: usize = 32;

    pub fn parse(text: &str) -> Option<Name> {
        let name: String = text.nfkc().collect();
        let fits = (1..=Self::MAX_CHARS).contains(&name.chars().count());
        (fits && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')).then_some(Name(name))
    }

    /// Makes a name from a literal in the source, without checking it.
    pub fn fixed(name: &'static str) -> Name {
        Name(name.to_owned())
    }

    /// Returns the name with `-N` appended, shortened to fit. Number 1 gets no suffix.
    pub fn numbered(&self, number: u32) -> Name {
        let ending = if number == 1 { String::new() } else { format!("-{number}") };
        Name(self.0.chars().take(Self::MAX_CHARS - ending.len()).chain(ending.chars()).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Returns the form in which typed words are compared: letter case and full-width forms make no difference.
pub fn fold(text: &str) -> String {
    text.nfkc().flat_map(char::to_lowercase).collect()
}

/// Returns whether the text is just the word `QUIET`, in any case and with any punctuation around it.
pub fn is_quiet(text: &str) -> bool {
    text.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case("QUIET")
}

/// One context of an agent. It is tied to a folder, because agents resume only where they began.
#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    pub id: ConversationId,
    pub session: SessionId,
    pub workspace: PathBuf,
    /// The name of its agent, as in `Session::agent`.
    pub agent: Option<String>,
    pub lineage: Option<Lineage>,
    /// What the agent last said about it.
    pub state: Option<AgentState>,
}

impl Conversation {
    /// Returns whether its agent has said that it lacks this ability.
    pub fn lacks(&self, ability: Ability) -> bool {
        self.state.as_ref().is_some_and(|state| state.lacks.contains(&ability))
    }
}

/// One request to a session's agent and the work that answers it, from being queued to its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub id: TurnId,
    pub session: SessionId,
    pub conversation: ConversationId,
    pub person: Person,
    pub reply_to: ChatId,
    pub cause: Cause,
    pub request: Request,
    pub thread: Thread,
    pub state: TurnState,
    pub started_at: Option<Time>,
    pub work: Work,
}

impl Turn {
    /// Returns whether a message can join this turn while it runs. It can only if the one answer then reaches the right
    /// chat, and if the turn, which acts in one person's name, is its sender's own.
    pub fn takes_input(&self, conversation: ConversationId, from: ChatId, by: Person) -> bool {
        self.conversation == conversation && self.reply_to == from && self.person == by && self.cause != Cause::Brief
    }

    /// Returns whether it broke off, and may be run again by itself. A task's turn is taken up through its task.
    pub fn can_be_retried(&self) -> bool {
        matches!(self.state, TurnState::Failed | TurnState::Stopped | TurnState::CutOff)
            && self.thread.task.is_none()
            && self.cause != Cause::Brief
    }

    /// Returns the turn that began this chain of work, which may be this one.
    pub fn root(&self) -> TurnId {
        self.thread.root.unwrap_or(self.id)
    }

    /// Returns whether it runs with nobody there who could say "go on". Whatever keeps such a turn from running ends
    /// it.
    pub fn is_unattended(&self) -> bool {
        self.thread.task.is_some() || matches!(self.cause, Cause::Schedule | Cause::Brief)
    }
}

/// A turn's place in work that sessions pass among themselves. The default is a person's own message.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Thread {
    pub audience: Audience,
    /// The task that it works on.
    pub task: Option<TaskId>,
    /// The session that its words come from.
    pub sender: Option<SessionId>,
    /// The turn that began this chain of work, and whose budget of hand-overs it spends. If absent, it is the turn
    /// itself.
    pub root: Option<TurnId>,
}

/// Who hears a turn's answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    #[default]
    Chat,
    /// The chat, unless the answer is `QUIET`.
    UnlessQuiet,
    /// Only its task gets the answer. The chat waits for what comes of that.
    Giver,
    /// At most its task gets the answer, and no chat waits.
    Nobody,
}

impl Audience {
    pub fn is_chat(self) -> bool {
        matches!(self, Audience::Chat | Audience::UnlessQuiet)
    }
}

/// What started a turn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Message,
    /// The person asked to go on with a turn that did not finish.
    CarryOn(TurnId),
    /// The agent woke by itself.
    Agent,
    /// It was typed into the agent's own terminal.
    #[serde(rename = "desk")]
    Terminal,
    /// An attempt at its thread's task: the objective, an answer, a reminder or feedback.
    Task,
    /// What has come of a task that the session gave.
    Receipt(TaskId),
    Schedule,
    /// The session's context has grown too large, so the agent writes down what a fresh one must know.
    Brief,
}

/// What the person asked for. Attachments are stored beside it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub text: String,
    pub quoted: Option<Quoted>,
    /// The daemon's own words, which go ahead of the text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub frame: String,
    /// The owner has typed the text as a command, which runs if the agent has one of that name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_command: bool,
}

impl Request {
    pub fn of(text: impl Into<String>) -> Request {
        Request { text: text.into(), ..Request::default() }
    }

    pub fn framed(frame: impl Into<String>, text: impl Into<String>) -> Request {
        Request { frame: frame.into(), ..Request::of(text) }
    }
}

/// The earlier message that a request quotes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quoted {
    Text(String),
    /// A message of which we have no copy.
    Unknown,
}

/// Where a turn is in its life: waiting, running, or ended in one of several ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnState {
    Queued,
    /// Queued, and to be put into the running turn if there is one.
    Urgent,
    /// Runs only when the person says so.
    Held,
    Running,
    /// Running, but waiting for a person.
    Asking,
    Done,
    Failed,
    Stopped,
    /// The daemon went away while it ran.
    CutOff,
    /// It went into another turn.
    Merged,
    Dropped,
}

/// What a turn has produced so far. It is stored as it grows, so a crash loses neither text nor cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub answers: Vec<String>,
    /// The newest announcement of a step, which stands in for an answer that never comes.
    pub remark: Option<String>,
    /// The usage of each model. The model that was used last comes last.
    pub spent: Vec<Spent>,
    #[serde(default)]
    pub used_tools: bool,
    /// Why it did not complete, in the user's language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trouble: Option<Trouble>,
    /// It left a job running, after which the agent will speak again.
    #[serde(default)]
    pub left_job: bool,
    /// The turn's cost at which the count toward `budget.turn_usd` last began. It is below zero if the agent woke by
    /// itself, and so goes on with an earlier turn's count.
    #[serde(default)]
    pub counted_from_usd: f64,
}

/// Why a turn did not complete, with the message that says so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    Died(String),
    Failed(String),
    OverBudget(String),
    /// Its answer stopped at the model's limit on output.
    Cut(String),
}

impl Trouble {
    pub fn words(&self) -> &str {
        let (Trouble::Died(words) | Trouble::Failed(words) | Trouble::OverBudget(words) | Trouble::Cut(words)) = self;
        words
    }
}

/// The tokens and cost that a turn has spent on one model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub model: Option<ModelName>,
    pub usage: Usage,
}

impl Spent {
    /// Stands for model calls of which the agent tells nothing, so that a sum shows that it is incomplete.
    pub fn unknown() -> Spent {
        Spent { model: None, usage: Usage { pricing: Pricing::Unknown, ..Usage::default() } }
    }
}

impl Work {
    /// Adds a whole message. One that comes before a tool call (`interim`) is kept like any other, since agents often
    /// answer and then make one last call. Only a repeat is dropped, and a bare announcement of the call is kept just
    /// until more is said.
    pub fn add_text(&mut self, text: &str, interim: bool) {
        let text = text.trim_matches(['\n', '\r']).trim_end();
        if text.is_empty() {
            return;
        }
        if interim && only_announces_a_step(text) {
            self.remark = Some(text.to_owned());
            return;
        }
        self.remark = None;
        if !interim || self.answers.last().is_none_or(|last| last != text) {
            self.answers.push(text.to_owned());
        }
    }

    pub fn add_usage(&mut self, model: Option<ModelName>, usage: Usage) {
        let mut spent = Spent { model, usage };
        if let Some(at) = self.spent.iter().position(|earlier| earlier.model == spent.model) {
            spent.usage += self.spent.remove(at).usage;
        }
        self.spent.push(spent);
    }

    /// Adds usage that says nothing about which model is the agent's own.
    pub fn add_side_usage(&mut self, more: Spent) {
        match self.spent.iter_mut().find(|earlier| earlier.model == more.model) {
            Some(earlier) => earlier.usage += more.usage,
            None => self.spent.insert(0, more),
        }
    }

    /// Removes the newest message with this text.
    pub fn withdraw(&mut self, text: &str) {
        let is_it = |said: &str| said.trim() == text.trim();
        if self.remark.take_if(|remark| is_it(remark)).is_none()
            && let Some(at) = self.answers.iter().rposition(|answer| is_it(answer))
        {
            self.answers.remove(at);
        }
    }

    pub fn text(&self) -> String {
        self.answers.iter().chain(&self.remark).map(String::as_str).collect::<Vec<_>>().join("\n\n")
    }

    pub fn ends_quietly(&self) -> bool {
        self.answers.last().and_then(|last| last.lines().last()).is_some_and(is_quiet)
    }

    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.spent.iter().for_each(|spent| total += spent.usage);
        total
    }
}

/// Whether the text is one short clause that says only what the agent is about to look at or run: 我先看看日志.
fn only_announces_a_step(text: &str) -> bool {
    const MOST_BYTES: usize = 100;
    const OPENINGS: &str = "now |first |let me |let's |i'll |i will |现在|接下来|让我|我|先|再|来|去";
    const STEPS: &str = "look|take a look|check|read|search|inspect|run |看看|看一下|看下|查看|查一下|查查|检查|读一下|读取|搜索|\
        搜一下|跑一下|运行一下";
    if text.len() > MOST_BYTES {
        return false;
    }
    let text = fold(text).replace('’', "'");
    let clause = text.trim_end_matches(['.', '。', ':']);
    let mut rest = clause;
    while let Some(shorter) = OPENINGS.split('|').find_map(|opening| rest.strip_prefix(opening)) {
        rest = shorter;
    }
    // Without a first person it may be advice (先检查网线), and with 了 or 过 it reports what was found.
    let is_own = ["let", "i'll", "i will", "我"].iter().any(|word| clause[..clause.len() - rest.len()].contains(word));
    let says_more = rest.contains([',', ';', ':', '。', '!', '?', '\n', '—', '了', '过']) || rest.contains(". ");
    is_own && !says_more && STEPS.split('|').any(|step| rest.starts_with(step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_letters_of_any_script_and_cannot_leave_a_folder() {
        assert_eq!(Name::parse("周报-２").unwrap().as_str(), "周报-2");
        for bad in ["", "a b", "../x", "a/b", ".", &"长".repeat(33)] {
            assert_eq!(Name::parse(bad), None, "{bad}");
        }
    }

    fn reply(before_calls: &[&str], last: &str) -> String {
        let mut work = Work::default();
        before_calls.iter().for_each(|text| work.add_text(text, true));
        work.add_text(last, false);
        work.text()
    }

    #[test]
    fn whatever_may_be_the_answer_stays_however_short() {
        for said in [
            "42",
            "是的",
            "端口被 nginx 占用了。",
            "我先说结论：不能升级",
            "我检查了日志没有错误",
            "先检查网线",
            "Run it with --force.",
            "It is 42. Let me check the rest.",
            "Let me check: it is 42",
            "I'll go with Postgres.",
        ] {
            assert_eq!(reply(&[said, said, "我再看看"], "完成"), format!("{said}\n\n完成"));
        }
    }

    #[test]
    fn a_bare_announcement_gives_way_to_whatever_follows() {
        for said in ["我先看看", "让我检查一下配置文件：", "Let me look.", "Now I’ll read main.rs."] {
            assert_eq!([reply(&[said], "完成"), reply(&[said], "")], ["完成", said]);
        }
    }
}
