//! `/config` and the agents' `settings` tool show and change the settings.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Access, AnyOperation, Command, Entry, OpError, OpResult, Operation, Parser, Privacy, Repeat, Right, Tool, Topic,
    refuse, say,
};
use crate::base::config::keys::{self, Kind};
use crate::base::config::masking::{holds_secret, is_secret_name};
use crate::base::model::{Caller, Choice, SettingEdit, Written, fold};
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::{first_word, non_empty};
use crate::work::config_editor::{ConfigEditor, EditPreview, show};
use crate::work::reload::{Asker, Reloader, USUAL_WAIT_SECS};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["config", "settings"],
    topic: Topic::Other,
    help: Words {
        zh: "/config [词] 查看设置\n\
                 /config set|preview 键 值 修改，或只看改动\n\
                 /config reset 键 恢复默认\n\
                 /config reload 平稳地重启 wecrew",
        en: "/config [WORD] shows settings\n\
                 /config set|preview KEY VALUE changes one, or only shows the change\n\
                 /config reset KEY restores its default\n\
                 /config reload restarts wecrew gently",
    },
    forms: "`/config [WORD]`, `/config set|preview KEY VALUE`, `/config reset KEY`, `/config reload`, `/settings`",
    manual: "Shows or changes the [settings](settings.md). Owner only, in a private chat.",
    parse: Parser::Args(parse),
})
.with_tool(
    Tool::of::<UseSettings>("settings", "List or change wecrew's own settings.").offered_if(|scope| scope.is_owners),
);

#[derive(Debug)]
pub enum Configure {
    Overview,
    Request(UseSettings),
    Reload,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub struct UseSettings {
    /// Part of a key.
    pub find: Option<String>,
    /// {"dotted.key": value, or null to reset}. Only previewed, unless write.
    pub set: Option<serde_json::Map<String, serde_json::Value>>,
    /// Save it. The user may be asked first.
    pub write: Option<bool>,
}

impl Operation for Configure {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Configure::Overview => Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Again },
            Configure::Request(_) | Configure::Reload => {
                Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
            }
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Configure::Overview => uses.settings_overview(caller),
            Configure::Request(request) => uses.use_settings(caller, request),
            Configure::Reload => uses.reload_daemon(caller),
        }
    }
}

uses! {
    /// The services and handlers of `/config`. `answer` calls it for questions about changed settings.
    pub struct Uses {
        config_editor: Arc<ConfigEditor>,
        reloader: Arc<Reloader>,
        lang: Lang,
    }
}

impl Uses {
    /// Lists the settings that are set. It also asks again, in this chat, about edits in the file that await the
    /// owner's confirmation.
    fn settings_overview(&self, caller: &Caller) -> OpResult {
        self.config_editor.review(Some(caller.chat.id))?;
        let line = |(key, value): (String, _)| format!("{key} = {}", show(&key, Some(value), self.lang));
        let set: Vec<_> = self.config_editor.accepted()?.0.into_iter().map(line).collect();
        let set = if set.is_empty() { self.lang.setting_unset() } else { format!("```\n{}\n```", set.join("\n")) };
        let tables: BTreeSet<_> = keys::all().iter().filter_map(|key| key.pattern.split('.').next()).collect();
        say(self.lang.settings_overview(&set, &Vec::from_iter(tables).join(" ")))
    }

    fn use_settings(&self, caller: &Caller, UseSettings { find, set, write }: UseSettings) -> OpResult {
        let (lang, accepted) = (self.lang, self.config_editor.accepted()?);
        let Some(set) = set.filter(|set| !set.is_empty()) else {
            return self.list_settings(&accepted, &fold(&find.unwrap_or_default()));
        };
        let mut edits = Vec::new();
        for (key, value) in set {
            self.gather_edits(&accepted, &keys::split(&key), value, &mut edits)?;
        }
        let plan = self.config_editor.plan(&edits).map_err(|why| self.unchanged(why))?;
        match (write == Some(true), plan.widens) {
            (false, _) => say(self.preview(&plan)),
            (true, false) => say(self.config_editor.write(&edits).map_err(|why| self.unchanged(why))?),
            (true, true) => {
                self.config_editor.propose(caller.chat.id, &plan)?;
                say(if caller.turn.is_some() { lang.owner_is_asked() } else { String::new() })
            }
        }
    }

    /// Applies the owner's answer about edits to the settings. A refused edit is undone in the file, which would
    /// otherwise show a value that is not in effect.
    pub(super) fn decide_settings(&self, edits: &[SettingEdit], in_file: bool, choice: &Choice) -> OpResult {
        let accepted = self.config_editor.accepted()?;
        let undoing: Vec<_> = edits.iter().map(|edit| accepted.as_edit(&edit.key)).collect();
        let refused = || self.lang.change_refused();
        say(match choice {
            Choice::Option(0) => self.config_editor.write(edits).map_err(|why| self.unchanged(why))?,
            _ if in_file => self.config_editor.write(&undoing).map_or_else(|_| refused(), |_| self.lang.edit_undone()),
            _ => refused(),
        })
    }

    fn reload_daemon(&self, caller: &Caller) -> OpResult {
        let begun = self.reloader.begin(Asker::Chat(caller.chat.id), Duration::from_secs(USUAL_WAIT_SECS.into()));
        begun.map_or_else(|why| refuse(why.to_string()), |(text, _)| say(text))
    }

    fn list_settings(&self, accepted: &Written, wanted: &str) -> OpResult {
        let (lang, mut lines) = (self.lang, Vec::new());
        for known in keys::all() {
            let meaning = known.meaning(lang);
            let is_this = |key: &&str| keys::find(key).is_some_and(|found| found.pattern == known.pattern);
            let names: BTreeSet<_> =
                accepted.0.keys().map(String::as_str).chain([known.pattern.as_str(), wanted]).filter(is_this).collect();
            let kind = match &known.kind {
                Kind::Text => lang.kind_text(),
                Kind::Whole => lang.kind_whole(),
                Kind::Number => lang.kind_number(),
                Kind::List => lang.kind_list(),
                Kind::Switch => "true/false".into(),
                Kind::OneOf(choices) => choices.join("/"),
            };
            for key in names.into_iter().filter(|key| fold(&format!("{key} {meaning}")).contains(wanted)) {
                let [value, default] = [accepted.value(key), known.default.clone()].map(|it| show(key, it, lang));
                lines.push(lang.setting_line(key, &value, &kind, &default, meaning));
            }
        }
        if lines.is_empty() { self.no_such_setting(wanted) } else { say(lines.join("\n")) }
    }

    /// Turns a key and its value into edits. A table stands for the keys in it. Text is parsed as TOML if the key wants
    /// another type.
    fn gather_edits(
        &self,
        accepted: &Written,
        path: &[String],
        value: serde_json::Value,
        edits: &mut Vec<SettingEdit>,
    ) -> OpResult<()> {
        let key = keys::join(path);
        let kind = keys::find(&key).map(|known| &known.kind);
        let parsed = value.as_str().filter(|_| !matches!(kind, Some(Kind::Text | Kind::OneOf(_))));
        let parsed = parsed.and_then(|text| serde_json::to_value(text.parse::<toml::Value>().ok()?).ok());
        let beneath: Vec<_> = accepted.0.keys().map(|it| keys::split(it)).filter(|it| it.starts_with(path)).collect();
        match (parsed.unwrap_or(value), kind) {
            (serde_json::Value::Object(table), None) => table
                .into_iter()
                .try_for_each(|(name, value)| self.gather_edits(accepted, &[path, &[name]].concat(), value, edits)),
            (serde_json::Value::Null, None) if !beneath.is_empty() => {
                let reset = |path: &Vec<_>| self.gather_edits(accepted, path, serde_json::Value::Null, edits);
                beneath.iter().filter(|inner| inner.len() > path.len()).try_for_each(reset)
            }
            (_, None) => self.no_such_setting(&key),
            (value, Some(_)) => {
                let new = (!value.is_null()).then(|| toml::Value::try_from(value)).transpose();
                let new = new.map_err(|error| self.unchanged(error.into()))?;
                if new.iter().chain(accepted.0.get(&key)).any(|value| holds_secret(&key, value)) {
                    return refuse(self.lang.setting_is_secret(&key));
                }
                edits.push(SettingEdit { key, value: new });
                Ok(())
            }
        }
    }

    /// Returns a diff of the changed keys. It is not a diff of the file, whose lines and comments may hold secrets.
    fn preview(&self, EditPreview { changes, before, widens, .. }: &EditPreview) -> String {
        let (lang, after) = (self.lang, before.with(changes));
        let lines = changes.iter().flat_map(|SettingEdit { key, .. }| {
            [('-', before), ('+', &after)]
                .map(|(sign, it)| format!("{sign} {key} = {}", show(key, it.value(key), lang)))
        });
        let diff = lang.settings_preview(&lines.collect::<Vec<_>>().join("\n"));
        match widens {
            _ if changes.is_empty() => lang.settings_same(),
            true => format!("{diff}\n{}", lang.would_widen()),
            false => diff,
        }
    }

    fn no_such_setting<T>(&self, key: &str) -> OpResult<T> {
        let key = excerpt(key);
        refuse(match is_secret_name(&key) {
            true => self.lang.setting_is_secret(&key),
            false => self.lang.no_such_setting(&key, keys::nearest(&key)),
        })
    }

    fn unchanged(&self, why: anyhow::Error) -> OpError {
        why.downcast()
            .map_or_else(|why| OpError::Refused(self.lang.settings_refused(&format!("{why:#}"))), OpError::Store)
    }
}

impl From<UseSettings> for AnyOperation {
    fn from(request: UseSettings) -> AnyOperation {
        Configure::Request(request).into()
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let (verb, words) = first_word(rest);
    let (key, value) = words.split_once(|c: char| c.is_whitespace() || c == '=').unwrap_or((words, ""));
    // A phone's keyboard curls the quotes.
    let straight = |text: &str| text.replace(['“', '”'], "\"").replace(['‘', '’'], "'");
    let value = straight(value.trim_start_matches([' ', '=']));
    let change = |value: serde_json::Value, write| {
        let set = Some([(straight(key), value)].into_iter().collect());
        Configure::Request(UseSettings { find: None, set, write: Some(write) })
    };
    let operation = match fold(verb).as_str() {
        "" => Configure::Overview,
        "reload" if words.is_empty() => Configure::Reload,
        "reset" if !key.is_empty() && value.is_empty() => change(serde_json::Value::Null, true),
        verb @ ("set" | "preview") => {
            let unquoted = value.parse::<toml::Value>().ok().and_then(|it| it.as_str().map(str::to_owned));
            change(unquoted.or(non_empty(&value))?.into(), verb == "set")
        }
        word if words.is_empty() && word != "reset" => {
            Configure::Request(UseSettings { find: non_empty(word), ..Default::default() })
        }
        _ => return None,
    };
    Some(operation.into())
}
