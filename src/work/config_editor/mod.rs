//! Keeps the running settings in step with `config.toml`, and lets no edit widen rights without the owner's approval.
//!
//! There are three versions. The *file* says what somebody wants, and that may be an agent. The *accepted* settings are
//! in the store: they are the file, less the edits that wait for the owner. The *running* ones are those, less what
//! waits for a reload. A daemon starts from the store, so that restarting it gets no edit past the owner.

mod recall;
mod watch;

use anyhow::Context;
use parking_lot::Mutex;

pub use recall::{recall, unconfirmed};

use crate::base::config::{self, Config, Home, LiveConfig, masking, rules};
use crate::base::model::{ChatId, Post, Purpose, SettingEdit, Subject, TERMINAL_CHAT, Time, Written};
use crate::base::text::Lang;
use crate::chat::question::{Menu, Questions};
use crate::store::{self, Store};

/// The service that applies edits to the settings, and asks the owner about those that widen rights.
pub struct ConfigEditor {
    parts: EditorParts,
    running: Mutex<Written>,
    /// What the owner was last told is wrong with the file.
    fault: Mutex<Option<String>>,
}

/// The services and callbacks that a `ConfigEditor` is built from.
pub struct EditorParts {
    pub home: Home,
    pub store: Store,
    pub questions: Questions,
    pub config: LiveConfig,
    /// Applies the overrides of this kind of daemon to the settings.
    pub adjust: fn(&mut Config),
    /// Called after the running settings change, with the previous ones.
    pub on_change: Box<dyn Fn(&Config) + Send + Sync>,
}

/// Edits that have been checked against the whole file.
pub struct EditPreview {
    /// The edits that change the accepted settings.
    pub changes: Vec<SettingEdit>,
    pub before: Written,
    pub widens: bool,
    file: String,
}

impl ConfigEditor {
    pub fn new(parts: EditorParts, running: Written) -> ConfigEditor {
        ConfigEditor { parts, running: Mutex::new(running), fault: Mutex::new(None) }
    }

    /// Marks the daemon as running. From here on agents may run, and so an edit may be theirs.
    pub fn begin(&self) -> store::Result<()> {
        self.parts.store.set_settings_at_stop(None)
    }

    /// Records the file as it is at a clean stop. The agents are gone, so any later edit is the owner's doing.
    pub fn end(&self) -> store::Result<()> {
        self.parts.store.set_settings_at_stop(self.file().ok().as_ref())
    }

    pub fn accepted(&self) -> store::Result<Written> {
        self.parts.store.accepted_settings().map(Option::unwrap_or_default)
    }

    pub fn file(&self) -> anyhow::Result<Written> {
        config::check(&config::read(&self.parts.home)?)
    }

    pub fn plan(&self, edits: &[SettingEdit]) -> anyhow::Result<EditPreview> {
        let (home, before, text) = (&self.parts.home, self.accepted()?, config::read(&self.parts.home)?);
        config::configure(home, &before.with(edits))?;
        let file = config::edit::apply(&text, edits).unwrap_or(text);
        config::check(&file)?;
        let changes = before.edits_to(&before.with(edits));
        Ok(EditPreview { widens: changes.iter().any(|edit| rules::widens(&before, edit)), changes, before, file })
    }

    /// Writes edits to the file and accepts them. They must widen nothing, or have the owner's approval. Returns the
    /// text that reports the change.
    pub fn write(&self, edits: &[SettingEdit]) -> anyhow::Result<String> {
        let (plan, path) = (self.plan(edits)?, self.parts.home.config_file());
        self.parts.store.atomically(|| {
            crate::base::disk::rewrite(&path, &plan.file)
                .with_context(|| self.lang().file_unwritable(&path.to_string_lossy()))?;
            self.accept(&plan.before, &plan.before.with(edits))
        })
    }

    /// Asks the owner about edits that are not in the file yet. It replaces any earlier proposal on those keys.
    pub fn propose(&self, chat: ChatId, plan: &EditPreview) -> store::Result<()> {
        let title = self.lang().confirm_proposed(&describe(&plan.before, &plan.changes, self.lang()));
        let overlaps = |old: &[SettingEdit]| old.iter().any(|old| plan.changes.iter().any(|new| new.key == old.key));
        let is_replaced = |old: &Subject| matches!(old, Subject::Settings { edits, in_file: false } if overlaps(edits));
        let subject = Subject::Settings { edits: plan.changes.clone(), in_file: false };
        self.ask(Some((subject, title)), Some(chat), is_replaced)
    }

    /// Accepts the file's harmless edits, and asks about the rest: in `chat`, or else in the owner's default chat.
    pub fn review(&self, chat: Option<ChatId>) -> store::Result<()> {
        let (store, lang) = (&self.parts.store, self.lang());
        let tell = |text| {
            let chat = chat.map_or_else(|| store.default_chat(), Ok)?;
            self.parts.questions.send_queue.post(chat, &Post::text(Purpose::Notice, text)).map(drop)
        };
        let note = || crate::base::disk::encoding_note(&self.parts.home.config_file(), lang);
        let noted = |text: String| [text].into_iter().chain(note()).collect::<Vec<_>>().join("\n");
        let reviewed = store.atomically(|| {
            let (file, before) = (self.file()?, self.accepted()?);
            let accepted = recall::with_harmless(&before, &file);
            if accepted != before {
                tell(noted(self.accept(&before, &accepted)?))?;
            }
            let edits = accepted.edits_to(&file);
            let title = noted(lang.confirm_edited(&describe(&accepted, &edits, lang)));
            let question = (!edits.is_empty()).then_some((Subject::Settings { edits, in_file: true }, title));
            anyhow::Ok(self.ask(question, chat, |old| matches!(old, Subject::Settings { in_file: true, .. }))?)
        });
        let fault = match reviewed.map_err(anyhow::Error::downcast) {
            Ok(()) => None,
            Err(Ok(storage)) => return Err(storage),
            Err(Err(fault)) => Some(format!("{fault:#}")),
        };
        let mut told = self.fault.lock();
        if let Some(fault) = fault.as_ref().filter(|_| fault != *told || chat.is_some()) {
            tracing::warn!("{fault}");
            tell(noted(lang.settings_broken(fault)))?;
        }
        *told = fault;
        Ok(())
    }

    fn accept(&self, before: &Written, accepted: &Written) -> anyhow::Result<String> {
        let (EditorParts { home, store, config: live, adjust, on_change, .. }, lang) = (&self.parts, self.lang());
        let mut running = self.running.lock();
        let mut at_once = running.edits_to(accepted);
        at_once.retain(|edit| rules::is_read_live(&edit.key));
        let next = running.with_what_fits(&at_once);
        store.accept_settings(accepted)?;
        if next != *running {
            let mut config = config::configure(home, &next)?;
            adjust(&mut config);
            let old: &Config = &live.get();
            live.replace(config);
            on_change(old);
            *running = next;
        }

        let changes = before.edits_to(accepted);
        let keys = || changes.iter().map(|edit| edit.key.as_str());
        tracing::info!("settings accepted: {}", keys().collect::<Vec<_>>().join(", "));
        let later: Vec<_> = keys().filter(|key| running.value(key) != accepted.value(key)).collect();
        let saved = lang.settings_saved(&describe(before, &changes, lang));
        Ok(match () {
            () if changes.is_empty() => lang.settings_same(),
            () if later.is_empty() => saved,
            () => format!("{saved}\n{}", lang.need_reload(&later.join(", "))),
        })
    }

    /// Asks the owner the `new` question, if any, in place of the open ones that `is_replaced` picks. A replaced
    /// question lapses, so that a yes meant for it cannot land on its successor.
    fn ask(
        &self,
        new: Option<(Subject, String)>,
        chat: Option<ChatId>,
        is_replaced: impl Fn(&Subject) -> bool,
    ) -> store::Result<()> {
        let (EditorParts { store, questions, .. }, lang, mut new) = (&self.parts, self.lang(), new);
        for owners in store.owner_chats()?.iter().map(|chat| chat.id).chain([TERMINAL_CHAT]) {
            for old in questions.open(owners)?.waiting.iter().filter(|old| is_replaced(&old.subject)) {
                match new.as_ref().is_some_and(|(subject, _)| *subject == old.subject) {
                    true if chat.is_none() => new = None,
                    true => store.close_question(old.id, Time::now())?,
                    false => questions.lapse(old)?,
                }
            }
        }
        let Some((subject, title)) = new else { return Ok(()) };
        let menu = Menu { subject, title, options: vec![lang.allow_change(), lang.refuse_change()] };
        questions.ask(chat.map_or_else(|| store.default_chat(), Ok)?, menu, None).map(drop)
    }

    fn lang(&self) -> Lang {
        self.parts.config.get().language
    }
}

/// Formats a setting's value on one line, with its secrets masked.
pub fn show(key: &str, value: Option<toml::Value>, lang: Lang) -> String {
    let shown = value.and_then(|value| serde_json::to_string(&masking::masked(key, &value)).ok());
    shown.unwrap_or_else(|| lang.setting_unset())
}

fn describe(before: &Written, edits: &[SettingEdit], lang: Lang) -> String {
    let after = before.with(edits);
    let line = |SettingEdit { key, .. }: &SettingEdit| {
        let [old, new] = [before, &after].map(|it| show(key, it.value(key), lang));
        format!("{key}: {old} → {new}")
    };
    // As code, so that nothing in a value can pass for markup and be hidden.
    crate::base::text::code_block(&edits.iter().map(line).collect::<Vec<_>>().join("\n"))
}
