//! `/rules` lists, adds and removes approval rules.

use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse, say,
};
use crate::base::config::LiveConfig;
use crate::base::model::{Caller, OWNER_CREW, Rule, RuleId, Time, fold};
use crate::base::text::{Lang, Words};
use crate::language::slash::{first_word, non_empty};
use crate::policy::approval;
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["rules"],
    topic: Topic::Agents,
    help: Words {
        zh: "/rules [deny 命令|allow 命令|rm 编号|clear] 审批规则",
        en: "/rules [deny COMMAND|allow COMMAND|rm NUMBER|clear] approval rules",
    },
    forms: "`/rules`, `/rules allow|deny COMMAND`, `/rules rm N`, `/rules clear`",
    manual: "Lists, adds or removes [approval rules](approvals.md#rules). Owner only.",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub enum Rules {
    List,
    Add { allow: bool, command: String },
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
            Rules::Add { allow, command } => uses.add_rule(caller, allow, &command),
            Rules::Remove(id) => uses.remove_rule(caller, id),
            Rules::Clear => uses.clear_rules(),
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
        let mut lines = vec![lang.rules_heading(&format!("{:?}", self.config.get().approval.mode).to_lowercase())];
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

    fn add_rule(&self, caller: &Caller, allow: bool, command: &str) -> OpResult {
        let Some(pattern) = approval::pattern(command) else { return refuse(self.lang.bad_rule()) };
        let rule = if allow { Rule::Allow(pattern) } else { Rule::Deny(pattern) };
        self.store.add_rule(caller.chat.crew, &rule)?;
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

    fn clear_rules(&self) -> OpResult {
        let mut allowing = self.store.rules()?.into_iter().filter(|(.., rule)| !matches!(rule, Rule::Deny(_)));
        allowing.try_for_each(|(id, ..)| self.store.remove_rule(id))?;
        self.store.close_windows()?;
        say(self.lang.rules_cleared())
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let (verb, words) = first_word(rest);
    let operation = match fold(verb).as_str() {
        "" | "list" => Rules::List,
        "clear" if words.is_empty() => Rules::Clear,
        "rm" | "remove" => Rules::Remove(RuleId(fold(words).parse().ok()?)),
        verb @ ("allow" | "deny") => Rules::Add { allow: verb == "allow", command: non_empty(words)? },
        _ => return None,
    };
    Some(operation.into())
}
