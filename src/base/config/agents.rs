//! The `[agents]` table, where any key that is not a setting names an agent.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::settings::at_least;
use crate::base::model::{Effort, ModelChoice, ModelName, Name, Tier};

const KEYS: &[&str] = &["default", "max_live", "idle_secs", "stall_secs", "progress_secs", "busy"];

/// Each with the arguments that make it speak its protocol.
const PRESETS: [(&str, Protocol, &[&str]); 5] = [
    ("omp", Protocol::Omp, &[]),
    ("claude", Protocol::Claude, &[]),
    ("codex", Protocol::Codex, &[]),
    ("codebuddy", Protocol::Acp, &["--acp"]),
    ("dsh", Protocol::Acp, &["--profile", "acp"]),
];

#[derive(Clone, Debug, JsonSchema)]
#[schemars(default)]
pub struct Agents {
    /// Absent: the first of `programs` that is installed.
    pub default: Option<String>,
    pub max_live: usize,
    pub idle_secs: u64,
    pub stall_secs: u64,
    /// When a long turn first gives a sign of life. Later ones come further and further apart.
    pub progress_secs: u64,
    pub busy: Busy,
    /// The presets, omp first, and then the user's own.
    #[schemars(flatten, with = "BTreeMap<String, Entry>")]
    pub programs: Vec<Program>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Busy {
    Queue,
    Steer,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Omp,
    Claude,
    Codex,
    Acp,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub name: String,
    pub protocol: Protocol,
    /// Absent: its name, looked up on PATH.
    pub bin: Option<PathBuf>,
    /// They come before those that the backend adds.
    pub args: Vec<String>,
    pub tiers: BTreeMap<Tier, ModelChoice>,
}

impl Program {
    fn new(name: &str, protocol: Protocol) -> Program {
        Program { name: name.to_owned(), protocol, bin: None, args: Vec::new(), tiers: BTreeMap::new() }
    }

    pub fn path(&self) -> PathBuf {
        self.bin.clone().unwrap_or_else(|| self.name.as_str().into())
    }
}

impl Agents {
    pub fn omp(&self) -> &Program {
        &self.programs[0]
    }

    pub fn named(&self, name: &str) -> Option<&Program> {
        self.programs.iter().find(|program| program.name == name)
    }

    fn add(&mut self, name: &str, entry: Entry) -> Result<(), String> {
        let at = match (self.programs.iter().position(|program| program.name == name), entry.protocol) {
            (Some(at), _) => at,
            _ if Name::parse(name).is_none() || name != name.to_lowercase() => {
                return Err(format!("the agent's name `{name}` must be lower-case letters, digits, _ or -"));
            }
            (None, Some(protocol)) => {
                self.programs.push(Program::new(name, protocol));
                self.programs.len() - 1
            }
            (None, None) => {
                let presets = PRESETS.map(|(name, ..)| format!("`{name}`")).join(", ");
                return Err(format!(
                    "unknown agent `{name}`: give it a protocol (acp, claude, codex or omp), or use one of {presets}"
                ));
            }
        };
        let program = &mut self.programs[at];
        if let Some(other) = entry.protocol.filter(|protocol| *protocol != program.protocol) {
            *program = Program::new(name, other);
        }
        // Whoever writes out the preset's own arguments does not want them twice.
        program.args.retain(|preset| !entry.args.contains(preset));
        program.args.extend(entry.args);
        program.bin = entry.bin;
        let model_choice =
            |TierEntry { model, effort }| ModelChoice { model: model.as_deref().map(ModelName::parse), effort };
        program.tiers = entry.tiers.into_iter().map(|(tier, entry)| (tier, model_choice(entry))).collect();
        Ok(())
    }
}

impl Default for Agents {
    fn default() -> Self {
        let preset = |(name, protocol, args): (&str, Protocol, &[&str])| Program {
            args: args.iter().map(ToString::to_string).collect(),
            ..Program::new(name, protocol)
        };
        Agents {
            default: None,
            max_live: 8,
            idle_secs: 900,
            stall_secs: 600,
            progress_secs: 90,
            busy: Busy::Queue,
            programs: PRESETS.map(preset).into(),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    protocol: Option<Protocol>,
    bin: Option<PathBuf>,
    args: Vec<String>,
    #[schemars(with = "BTreeMap<String, TierEntry>")]
    tiers: BTreeMap<Tier, TierEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TierEntry {
    model: Option<String>,
    effort: Option<Effort>,
}

#[derive(Deserialize)]
struct Positive(#[serde(deserialize_with = "at_least::<1, _, _>")] u32);

/// By hand, since serde's `flatten` loses the line of a mistake and takes a misspelt key for an agent.
impl<'de> Deserialize<'de> for Agents {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Agents, D::Error> {
        input.deserialize_map(Agents::default())
    }
}

impl<'de> Visitor<'de> for Agents {
    type Value = Agents;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut table: A) -> Result<Agents, A::Error> {
        while let Some(key) = table.next_key::<String>()? {
            match key.as_str() {
                "default" => self.default = table.next_value()?,
                "max_live" => self.max_live = table.next_value::<Positive>()?.0 as usize,
                "idle_secs" => self.idle_secs = table.next_value::<Positive>()?.0.into(),
                "stall_secs" => self.stall_secs = table.next_value::<Positive>()?.0.into(),
                "progress_secs" => self.progress_secs = table.next_value::<Positive>()?.0.into(),
                "busy" => self.busy = table.next_value()?,
                name => table.next_value_seed(Named(name, &mut self))?,
            }
        }
        match self.default.as_ref().filter(|name| self.named(name).is_none()) {
            None => Ok(self),
            Some(name) => {
                let known: Vec<_> = self.programs.iter().map(|program| format!("`{}`", program.name)).collect();
                Err(Error::custom(format!("unknown default agent `{name}`, expected one of {}", known.join(", "))))
            }
        }
    }
}

/// The value under a key that is not a setting: an agent if it is a table, and otherwise a slip.
struct Named<'a>(&'a str, &'a mut Agents);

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
        self.1.add(self.0, Entry::deserialize(MapAccessDeserializer::new(table))?).map_err(Error::custom)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<(), E> {
        Err(E::unknown_field(self.0, KEYS))
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<(), E> {
        Err(E::unknown_field(self.0, KEYS))
    }
}
