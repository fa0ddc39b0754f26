//! `/rules` lists, adds and removes approval rules.

use std::collections::HashSet;

use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse, say,
};
use crate::base::config::LiveConfig;
use crate::base::model::{Caller, Concern, Mode, OWNER_CREW, Pattern, Rule, RuleId, Time, fold};
use crate::base::text::{Lang, Words};
use crate::language::slash::{first_word, non_empty};
use crate::policy::approval::{self, Futility};
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["rules"],
    topic: Topic::Agents,
    help: Words {
        zh: "/rules [allow|ask|deny 命令|rm 编号|clear] 审批规则",
        en: "/rules [allow|ask|deny COMMAND|rm NUMBER|clear] approval rules",
    },
    forms: "`/rules`, `/rules allow|ask|deny COMMAND`, `/rules rm N`, `/rules clear`",
    manual: "Lists, adds or removes [approval rules](../guides/approvals.md#add-rules). Owner only.",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub enum Rules {
    List,
    Add { kind: fn(Pattern) -> Rule, command: String },
    Remove(RuleId),
    Clear,
}

impl Operation for Rules {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Rules::List => Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            Rules::Add { .. } | Rules::Remove(_) | Rules::Clear => {
                Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Once }
            }
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Rules::List => uses.list_rules(caller),
            Rules::Add { kind, command } => uses.add_rule(caller, kind, &command),
            Rules::Remove(id) => uses.remove_rule(caller, id),
            Rules::Clear => uses.clear_rules(caller),
        }
    }
}

uses! {
    pub struct Uses {
        store: Store,
        config: LiveConfig,
        lang: Lang,
    }
}

impl Uses {
    fn list_rules(&self, caller: &Caller) -> OpResult {
        let (lang, chats) = (self.lang, self.store.chats()?);
        let mut lines = vec![lang.rules_heading(&mode_name(self.config.get().approval.mode))];
        let is_shown = |crew| [OWNER_CREW, crew].contains(&caller.chat.crew);
        for (id, crew, rule) in self.store.rules()?.into_iter().filter(|(_, crew, _)| is_shown(*crew)) {
            let whose = chats.iter().find(|chat| chat.crew == crew && crew != OWNER_CREW);
            let rule = lang.rule(&rule);
            lines.push(format!("{id}. {}", whose.map_or(rule.clone(), |chat| lang.rule_for_chat(&rule, &chat.name))));
        }
        let windows = self.store.windows(Time::now())?;
        lines.extend(
            windows
                .iter()
                .filter(|(crew, ..)| is_shown(*crew))
                .map(|(_, session, until)| lang.window_line(session, &until.short())),
        );
        lines.extend((lines.len() == 1).then(|| lang.no_rules()));
        lines.push(lang.rules_hint());
        say(lines.join("\n"))
    }

    fn add_rule(&self, caller: &Caller, kind: fn(Pattern) -> Rule, command: &str) -> OpResult {
        let Some(pattern) = approval::pattern(command) else { return refuse(self.lang.bad_rule()) };
        let (lang, rule, crew) = (self.lang, kind(pattern), caller.chat.crew);
        let mode = self.config.get().approval.mode;
        let mode = if crew == OWNER_CREW { mode } else { mode.max(Mode::Danger) };
        if let Err(futility) = approval::vet(&rule, mode, &self.store.rules_for(crew)?) {
            return refuse(match futility {
                Futility::Settled(other) => lang.rule_settled(&lang.rule(&other)),
                Futility::AlwaysAsks(Concern::Deletes) => lang.rule_cannot_allow_deleting(),
                Futility::AlwaysAsks(concern) => lang.rule_cannot_allow(&lang.concern(&concern, &HashSet::new())),
                Futility::RunsAnyway(mode) => lang.rule_needless(&mode_name(mode)),
                Futility::NeverMatches => lang.rule_never_matches(),
            });
        }
        self.store.add_rule(crew, &rule)?;
        say(self.lang.rule_added(&self.lang.rule(&rule)))
    }

    fn remove_rule(&self, caller: &Caller, wanted: RuleId) -> OpResult {
        let Some((id, _, rule)) =
            self.store.rules()?.into_iter().find(|(id, crew, _)| *id == wanted && caller.sees(*crew))
        else {
            return refuse(self.lang.no_such_rule());
        };
        self.store.remove_rule(id)?;
        say(self.lang.rule_removed(&self.lang.rule(&rule)))
    }

    /// Takes back what is allowed, as far as `/rules` lists it in this chat.
    fn clear_rules(&self, caller: &Caller) -> OpResult {
        let mut allowing =
            self.store.rules()?.into_iter().filter(|(_, crew, rule)| caller.sees(*crew) && !rule.restricts());
        allowing.try_for_each(|(id, ..)| self.store.remove_rule(id))?;
        self.store.close_windows(Some(caller.chat.crew).filter(|crew| *crew != OWNER_CREW))?;
        say(self.lang.rules_cleared())
    }
}

fn mode_name(mode: Mode) -> String {
    format!("{mode:?}").to_lowercase()
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let (verb, words) = first_word(rest);
    let operation = match fold(verb).as_str() {
        "" | "list" => Rules::List,
        "clear" if words.is_empty() => Rules::Clear,
        "rm" | "remove" => Rules::Remove(RuleId(fold(words).parse().ok()?)),
        "allow" => Rules::Add { kind: Rule::Allow, command: non_empty(words)? },
        "ask" => Rules::Add { kind: Rule::Ask, command: non_empty(words)? },
        "deny" => Rules::Add { kind: Rule::Deny, command: non_empty(words)? },
        _ => return None,
    };
    Some(operation.into())
}
