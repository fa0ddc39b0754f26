//! The `[agents]` table, where any key that is not a setting names an agent.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use smart_default::SmartDefault;

use super::declaration::{Asks, at_once, on_reload};
use super::keys;
use super::values::at_least;
use crate::base::model::{Effort, ModelChoice, ModelName, Name, Tier};
use crate::base::process::find_program;

/// The keys of the table that are settings.
static SETTINGS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    keys::all()
        .iter()
        .filter_map(|key| key.pattern.strip_prefix("agents."))
        .filter(|name| !name.contains('.'))
        .collect()
});

/// The name of Tencent's build of Claude Code, which has a home of its own.
pub const CLAUDE_INTERNAL: &str = "claude-internal";

/// The presets whose names are also those of models and providers.
const SHARED_NAMES: [&str; 4] = ["qwen", "kimi", "opencode", "gemini"];

/// The agents that need no settings, each with the arguments that make it speak its protocol.
const PRESETS: &[(&str, Protocol, &[&str])] = &[
    ("omp", Protocol::Omp, &[]),
    ("claude", Protocol::Claude, &[]),
    ("codex", Protocol::Codex, &[]),
    ("codebuddy", Protocol::Acp, &["--acp"]),
    ("dsh", Protocol::Acp, &["--profile", "acp"]),
    ("qwen", Protocol::Acp, &["--acp"]),
    ("kimi", Protocol::Acp, &["acp"]),
    ("opencode", Protocol::Acp, &["acp"]),
    ("gemini", Protocol::Acp, &["--acp"]),
    (CLAUDE_INTERNAL, Protocol::Claude, &[]),
];

/// The `[agents]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
#[schemars(!deny_unknown_fields)]
pub struct Agents {
    /// The default agent; unset, the first that is installed
    ///
    /// They are tried in the order omp, claude, codex, codebuddy, dsh, qwen, kimi, opencode, gemini, claude-internal.
    #[schemars(extend("setting" = at_once(Asks::Never, "默认的 agent；不设则用找到的第一个")))]
    #[schemars(example = &"omp")]
    pub default: Option<String>,
    /// Agent processes at once
    #[schemars(extend("setting" = at_once(Asks::Never, "最多同时运行几个 agent")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(8)]
    pub max_live: usize,
    /// An idle agent is stopped after this
    #[schemars(extend("setting" = at_once(Asks::Never, "agent 空闲多少秒后退出")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(900)]
    pub idle_secs: u64,
    /// A silent turn is stopped after this
    ///
    /// A running tool or an open question is no silence.
    #[schemars(extend("setting" = at_once(Asks::Never, "任务多少秒没有动静就停止")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(600)]
    pub stall_secs: u64,
    /// When a long turn first gives a sign of life
    ///
    /// Each further silence is three times as long, up to an hour.
    #[schemars(extend("setting" = at_once(Asks::Never, "长任务多少秒后第一次报进度")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(90)]
    pub progress_secs: u64,
    /// Whether a message during a turn waits or joins it
    ///
    /// It is "queue" or "steer".
    #[schemars(extend("setting" = at_once(Asks::Never, "任务进行中发来的消息是排队还是插入")))]
    #[default(Busy::Queue)]
    pub busy: Busy,
    /// The presets, omp first, and then the user's own.
    #[serde(skip)]
    #[schemars(!skip, flatten, with = "BTreeMap<String, Entry>")]
    #[default(presets())]
    pub programs: Vec<Program>,
}

/// What happens to a message that comes during a turn: it waits for the next one, or joins this one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Busy {
    Queue,
    Steer,
}

/// The protocol that an agent's program speaks, which decides the backend that drives it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Omp,
    Claude,
    Codex,
    Acp,
}

/// An agent that can be started, from a preset or the settings: its command line, protocol and tiers.
#[derive(Clone, Debug)]
pub struct Program {
    pub name: String,
    pub protocol: Protocol,
    /// Its executable. If absent, its name is looked up on PATH.
    pub bin: Option<PathBuf>,
    /// Its arguments, which come before those that the backend adds.
    pub args: Vec<String>,
    pub tiers: BTreeMap<Tier, ModelChoice>,
    /// The names of the providers to offer when its own fails.
    pub fallback: Vec<String>,
}

impl Program {
    fn new(name: &str, protocol: Protocol) -> Program {
        Program {
            name: name.to_owned(),
            protocol,
            bin: None,
            args: Vec::new(),
            tiers: BTreeMap::new(),
            fallback: Vec::new(),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.bin.clone().unwrap_or_else(|| self.name.as_str().into())
    }

    /// Whether its name is also that of a model or a provider.
    pub fn shares_name(&self) -> bool {
        SHARED_NAMES.contains(&self.name.as_str())
    }

    /// Whether a person who says its name means it. A shared name stands for it only once it is installed.
    pub fn is_meant_by_name(&self) -> bool {
        !self.shares_name() || find_program(self.path()).is_some()
    }
}

impl Agents {
    pub fn omp(&self) -> &Program {
        &self.programs[0]
    }

    /// Lists the names that stand for agents in what people say.
    pub fn spoken_names(&self) -> Vec<&str> {
        self.programs.iter().filter(|it| it.is_meant_by_name()).map(|it| it.name.as_str()).collect()
    }

    pub fn named(&self, name: &str) -> Option<&Program> {
        self.programs.iter().find(|program| program.name == name)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    /// The protocol that the agent speaks
    ///
    /// An agent of your own needs one: "acp", "claude", "codex" or "omp".
    #[schemars(extend("setting" = on_reload(Asks::Always, "这个 agent 使用的协议")))]
    #[schemars(example = &"acp")]
    protocol: Option<Protocol>,
    /// Its program; unset, its name on PATH
    #[schemars(extend("setting" = on_reload(Asks::Always, "它的程序；不设则在 PATH 里按名字找")))]
    #[schemars(example = &"~/bin/agent")]
    bin: Option<PathBuf>,
    /// Further arguments for it
    #[schemars(extend("setting" = on_reload(Asks::Always, "启动它时另加的参数")))]
    args: Vec<String>,
    /// The providers to offer, in order, when this agent's own fails
    #[schemars(extend("setting" = at_once(Asks::Never, "它的模型调不通时，依次建议换到哪些提供方")))]
    fallback: Vec<String>,
    #[schemars(with = "BTreeMap<String, TierEntry>")]
    tiers: BTreeMap<Tier, TierEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TierEntry {
    /// The model of a tier (mini, light, standard, hard, ultra)
    #[schemars(extend("setting" = at_once(Asks::Never, "某一档（mini、light、standard、hard、ultra）用的模型")))]
    #[schemars(example = &"gpt-5.5")]
    model: Option<String>,
    /// The effort of that tier
    #[schemars(extend("setting" = at_once(Asks::Never, "这一档的思考强度")))]
    #[schemars(example = &"high")]
    effort: Option<Effort>,
}

/// Adds an agent of the settings to the list, or changes the preset of that name.
fn add(programs: &mut Vec<Program>, name: &str, entry: Entry) -> Result<(), String> {
    let at = match (programs.iter().position(|program| program.name == name), entry.protocol) {
        (Some(at), _) => at,
        _ if Name::parse(name).is_none() || name != name.to_lowercase() => {
            return Err(format!("the agent's name `{name}` must be lower-case letters, digits, _ or -"));
        }
        (None, Some(protocol)) => {
            programs.push(Program::new(name, protocol));
            programs.len() - 1
        }
        (None, None) => {
            let presets = PRESETS.iter().map(|(name, ..)| format!("`{name}`")).collect::<Vec<_>>().join(", ");
            return Err(format!(
                "unknown agent `{name}`: give it a protocol (acp, claude, codex or omp), or use one of {presets}"
            ));
        }
    };
    let program = &mut programs[at];
    // A table with both a protocol and arguments is whole, and takes the place of the preset.
    if let Some(protocol) = entry.protocol.filter(|protocol| *protocol != program.protocol || !entry.args.is_empty()) {
        *program = Program::new(name, protocol);
    }
    // Whoever writes out the preset's own arguments does not want them twice.
    program.args.retain(|preset| !entry.args.contains(preset));
    program.args.extend(entry.args);
    (program.bin, program.fallback) = (entry.bin, entry.fallback);
    let model_choice =
        |TierEntry { model, effort }| ModelChoice { model: model.as_deref().map(ModelName::parse), effort };
    program.tiers = entry.tiers.into_iter().map(|(tier, entry)| (tier, model_choice(entry))).collect();
    Ok(())
}

fn presets() -> Vec<Program> {
    let preset = |(name, protocol, args): (&str, Protocol, &[&str])| Program {
        args: args.iter().map(ToString::to_string).collect(),
        ..Program::new(name, protocol)
    };
    PRESETS.iter().copied().map(preset).collect()
}

/// Reads the table. serde's `flatten` would lose the line of a mistake, and take a misspelt key for an agent.
pub(super) fn with_programs<'de, D: Deserializer<'de>>(input: D) -> Result<Agents, D::Error> {
    input.deserialize_map(TableVisitor)
}

struct TableVisitor;

impl<'de> Visitor<'de> for TableVisitor {
    type Value = Agents;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Agents, A::Error> {
        let mut programs = presets();
        let settings =
            Agents::deserialize(MapAccessDeserializer::new(OnlySettings { table, programs: &mut programs }))?;
        let agents = Agents { programs, ..settings };
        match agents.default.as_ref().filter(|name| agents.named(name).is_none()) {
            None => Ok(agents),
            Some(name) => {
                let known: Vec<_> = agents.programs.iter().map(|program| format!("`{}`", program.name)).collect();
                Err(Error::custom(format!("unknown default agent `{name}`, expected one of {}", known.join(", "))))
            }
        }
    }
}

/// Passes on the keys of a table that are settings, and takes each of the others as an agent.
struct OnlySettings<'a, A> {
    table: A,
    programs: &'a mut Vec<Program>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OnlySettings<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        while let Some(key) = self.table.next_key::<String>()? {
            if SETTINGS.contains(&key.as_str()) {
                return seed.deserialize(key.into_deserializer()).map(Some);
            }
            self.table.next_value_seed(Named(&key, self.programs))?;
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.table.next_value_seed(seed)
    }
}

/// The value under a key that is not a setting: an agent if it is a table, and otherwise a mistake.
struct Named<'a>(&'a str, &'a mut Vec<Program>);

impl<'de> DeserializeSeed<'de> for Named<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Named<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an agent's table")
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<(), A::Error> {
        add(self.1, self.0, Entry::deserialize(MapAccessDeserializer::new(table))?).map_err(Error::custom)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<(), E> {
        Err(E::unknown_field(self.0, &SETTINGS))
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<(), E> {
        Err(E::unknown_field(self.0, &SETTINGS))
    }
}
