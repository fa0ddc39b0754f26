//! Finds a command's arguments in the words of a message.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::lexicon::{Group, Hit};
use super::message::Message;
use super::{Situation, date, folder, spelling};
use crate::base::model::{Name, Time, Unclear};
use crate::base::segment::simplify;
use crate::language::time_phrase;

/// A placeholder in a skill's command, such as `{date}`, by the kind of argument that fills it.
#[derive(Clone)]
pub enum Slot {
    Date,
    /// The name of a session that exists.
    Session,
    /// The name for a session that is to be made.
    Name,
    /// The name of an agent that is configured.
    Agent,
    Model,
    /// A folder's path, or a project's name.
    Folder,
    /// The words for a time to move something to, as they were typed.
    When,
    /// The whole message, if it is a media instruction.
    Instruction,
    /// The whole message, if it asks for a plain reminder.
    Reminder,
    /// A schedule that exists, by its number or by words of its own; or all.
    Schedule,
    /// One of the values that the skill file lists, each with the words for it.
    Choice(Vec<(String, Group)>),
}

/// Atoms of a message, and the argument that they would give.
pub type Filling = (Range<usize>, String);

/// Matches a model's name, but only of a known family or as `provider/id-1`: "模型换成 resnet50" is about the user's
/// own model.
static MODEL: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"\b(?:[a-z][\w-]*/)?(?:gpt|claude|opus|sonnet|haiku|gemini|deepseek|qwen|glm|kimi|grok|llama|mistral|minimax",
        r"|doubao|hunyuan|codex|o[134]\b)[\w.-]*(?: (?:[vrkm]?\d[\w.]*|opus|sonnet|haiku|pro|flash|mini|nano|max|plus",
        r"|turbo|coder|codex|chat|reasoner|air|lite)\b)*|\b[a-z][\w-]*/[a-z][\w.-]*\d[\w-]*",
    ))
});

#[rustfmt::skip]
const MODELS_IN_CHINESE: &[(&str, &str)] = &[
    ("通义千问", "qwen"), ("千问", "qwen"), ("通义", "qwen"), ("智谱", "glm"), ("豆包", "doubao"), ("混元", "hunyuan"),
    ("深度求索", "deepseek"), ("克劳德", "claude"),
];

const AGENTS_OTHER_NAMES: &[(&str, &str)] = &[
    ("claude code", "claude"),
    ("claudecode", "claude"),
    ("克劳德", "claude"),
    ("code buddy", "codebuddy"),
    ("qwen code", "qwen"),
    ("kimi code", "kimi"),
    ("open code", "opencode"),
    ("gemini cli", "gemini"),
    ("work buddy", "workbuddy"),
];

/// How many of [`NAMES`] say outright what the session is called.
const PATTERNS_THAT_CALL: usize = 2;

/// Patterns for a new session's name, surest first: after "called", in quotes, as its purpose, after "session", and
/// before it.
static NAMES: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    const CALLED: &str =
        r"(?:名字|名称|取名|起名|命名)就?(?:叫做|叫|是|为)?|叫做|叫作|叫|名为|\bcalled|\bnamed|\b(?:name|call) it";
    const PURPOSE: &str = r"(?:专门)?(?:用来|用于|来)?(?:做|写|聊|搞|处理|弄|放|跑|讨论|负责|管|for\b(?: the| my)?)";
    const NAME: &str = r"([\w-]+|[\w一-鿿-]{1,10}?)";
    const END: &str = r"(?:的?新?的?(?:会话|对话|session)|[吧啊呀哈]?(?:[^\w一-鿿-]|$)|就行|就好|好了)";
    [
        format!(r"(?:{CALLED})[ :]*{NAME}{END}"),
        format!(r#"["“「『'‘《【]{NAME}["”」』'’》】]"#),
        format!(r"(?:会话|session)[ ,]*{PURPOSE} ?{NAME}{END}"),
        format!(r"(?:会话|session)[ :]+{NAME}{END}"),
        format!(r"(?:(?:新建|创建)(?:一?个)?|个|\bnew |\ban? (?:new )?)(?:新的)? ?{NAME} ?(?:专用|用)?的? ?新?(?:会话|session)"),
    ]
    .map(|pattern| regex(&pattern))
});

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are fixed, and each is used in a test")
}

impl Slot {
    pub const NAMES: &str =
        "{date}, {session}, {name}, {agent}, {model}, {folder}, {schedule}, {when}, {instruction} or {reminder}";

    pub fn named(name: &str) -> Option<Slot> {
        Some(match name {
            "date" => Slot::Date,
            "session" => Slot::Session,
            "name" => Slot::Name,
            "agent" => Slot::Agent,
            "model" => Slot::Model,
            "folder" => Slot::Folder,
            "when" => Slot::When,
            "instruction" => Slot::Instruction,
            "reminder" => Slot::Reminder,
            "schedule" => Slot::Schedule,
            _ => return None,
        })
    }

    /// Returns every part of the message that could fill this slot. They may overlap.
    pub(super) fn fillings(&self, message: &Message, hits: &[Hit], situation: &Situation) -> Vec<Filling> {
        let spelt = |word: &str, value: &str| -> Vec<Filling> {
            message.find(word).map(|atoms| (atoms, value.to_owned())).collect()
        };
        match self {
            Slot::Date => date::periods(message, situation.today),
            Slot::Session => {
                let names = situation.sessions.iter().map(|(name, _)| name);
                let mut found: Vec<Filling> = names.clone().flat_map(|name| spelt(&simplify(name), name)).collect();
                for name in names.filter(|_| message.is_loose) {
                    let places = spelling::misspelt_name(message, &simplify(name));
                    let free: Vec<_> =
                        places.into_iter().filter(|atoms| found.iter().all(|(taken, _)| taken != atoms)).collect();
                    found.extend(free.into_iter().map(|atoms| (atoms, name.clone())));
                }
                found.extend(["默认", "预设", "主会话"].iter().flat_map(|word| spelt(word, "default")));
                found.retain(|(atoms, _)| !message.is_in_path(atoms));
                found
            }
            Slot::Name => new_name(message, situation.agents).into_iter().collect(),
            Slot::Agent => {
                let (mut found, name) = (agents(message, situation.agents), new_name(message, situation.agents));
                found.retain(|(atoms, _)| name.as_ref().is_none_or(|(name, _)| !name.contains(&atoms.start)));
                found
            }
            Slot::Folder => folder::folders(message),
            Slot::When => times(message),
            Slot::Model => {
                let found = MODEL.find_iter(&message.simple).filter_map(|found| {
                    let name = found.as_str().trim_end_matches('.');
                    Some((message.atoms_at(found.start()..found.start() + name.len())?, name.replace(' ', "-")))
                });
                found.chain(MODELS_IN_CHINESE.iter().flat_map(|(word, family)| spelt(word, family))).collect()
            }
            // It is never a part of a message; `wording` gives it the whole.
            Slot::Instruction | Slot::Reminder => Vec::new(),
            Slot::Schedule => schedules(message, situation.schedules),
            Slot::Choice(choices) => {
                let value = |hit| choices.iter().find(|(_, words)| words.has(hit)).map(|(value, _)| value.clone());
                hits.iter().filter_map(|hit| Some((hit.atoms.clone(), value(hit)?))).collect()
            }
        }
    }
}

/// Finds the name for a new session. An agent's name is one only if the session is said to be called so: 开个claude的会话
/// asks for that agent.
fn new_name(message: &Message, agent_names: &[&str]) -> Option<Filling> {
    let agents = agents(message, agent_names);
    NAMES.iter().enumerate().find_map(|(rank, pattern)| {
        let atoms = message.atoms_at(pattern.captures(&message.simple)?.get(1)?.range())?;
        let name = Name::parse(message.typed_text(&atoms))?;
        let is_agent = rank >= PATTERNS_THAT_CALL && agents.iter().any(|(agent, _)| atoms.contains(&agent.start));
        (!is_agent).then(|| (atoms, name.as_str().to_owned()))
    })
}

fn agents(message: &Message, names: &[&str]) -> Vec<Filling> {
    let mut found = Vec::new();
    for name in names {
        let others = AGENTS_OTHER_NAMES.iter().filter(|(_, agent)| agent == name).map(|(word, _)| (*word).to_owned());
        for word in others.chain([simplify(name)]) {
            found.extend(message.find(&word).map(|atoms| (atoms, (*name).to_owned())));
        }
    }
    found
}

/// Finds the time phrases that follow a word such as 到. One that is unclear counts too, as the command then says what
/// it lacks.
fn times(message: &Message) -> Vec<Filling> {
    let (now, length) = (Time::now().local(), message.atoms.len());
    let leads = |at: &usize| ["到", "成", "为", "至", "在", "to", "until", "for"].contains(&message.atom(at - 1));
    let longest = |start: usize| {
        let mut spans = (start + 1..=length).rev().map(|end| start..end);
        spans.find(|atoms| !matches!(time_phrase::parse(message.typed_text(atoms), &now), Err(Unclear::NotUnderstood)))
    };
    let found = (1..length).filter(leads).filter_map(longest);
    found.map(|atoms| (atoms.clone(), message.typed_text(&atoms).to_owned())).collect()
}

fn schedules(message: &Message, schedules: &[(String, String)]) -> Vec<Filling> {
    let spelt = |word: &str, value: &str| -> Vec<Filling> {
        message.find(word).map(|atoms| (atoms, value.to_owned())).collect()
    };
    let mut found: Vec<Filling> = ["所有", "全部", "all"].iter().flat_map(|word| spelt(word, "all")).collect();
    for (name, _) in schedules {
        let simple = simplify(name);
        found.extend([format!("{simple}号"), format!("#{simple}"), simple].iter().flat_map(|word| spelt(word, name)));
    }
    // The 喝水 of 喝水的提醒. Words that stand elsewhere may be a schedule's by chance.
    let texts: Vec<_> = schedules.iter().map(|(name, text)| (name, simplify(text))).collect();
    let nouns =
        ["的", "那个", "提醒", "定时任务", "reminder", "schedule"].into_iter().flat_map(|noun| message.find(noun));
    for atoms in nouns.flat_map(|noun| (0..noun.start).map(move |start| start..noun.start)) {
        let words = message.simple_text(&atoms);
        let is_telling = words.len() > 3 && !["定时", "那个", "这个", "一下", "刚才", "this", "that"].contains(&words);
        let mut having = texts.iter().filter(|(_, text)| is_telling && text.contains(words));
        if let (Some((name, _)), None) = (having.next(), having.next()) {
            found.push((atoms, (*name).clone()));
        }
    }
    found
}

/// Returns the name in a placeholder: `date` in `{date}`, and `agent` in `--agent={agent}`.
pub fn name_in(word: &str) -> Option<&str> {
    let (option, name) = word.strip_suffix('}')?.split_once('{')?;
    (option.is_empty() || option.starts_with("--") && option.ends_with('=')).then_some(name)
}

/// Puts the values into a command's slots. An empty slot is left out, or gives `None` if the command needs it.
pub fn fill(line: &str, slots: &[Slot], values: &[Option<String>]) -> Option<String> {
    let has_time = slots.iter().any(|slot| matches!(slot, Slot::When));
    let (mut words, mut values) = (Vec::new(), slots.iter().zip(values));
    for word in line.split_whitespace() {
        match name_in(word).and_then(|name| Some((name, values.next()?))) {
            None => words.push(word.to_owned()),
            Some((name, (_, Some(value)))) => words.push(word.replace(&format!("{{{name}}}"), value)),
            Some((_, (Slot::Session | Slot::Folder | Slot::When | Slot::Instruction | Slot::Reminder, None))) => {
                return None;
            }
            // The time would be read as the schedule's name.
            Some((_, (Slot::Schedule, None))) if has_time => return None,
            Some((_, (_, None))) => {}
        }
    }
    Some(words.join(" "))
}
