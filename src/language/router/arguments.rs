//! What follows a command's name. `None` is for arguments that it does not take.

use super::Route;
use super::commands::first_word;
use crate::base::model::{self, Operation, Period, RuleId, Verbosity, fold};

pub fn now(rest: &str) -> Option<Route> {
    Some(some(rest).map_or(Route::Run(Operation::Now), |text| Route::Agent { text, urgent: true }))
}

pub fn agent(rest: &str) -> Option<Route> {
    Some(some(rest).map_or(Route::Run(Operation::UndoSkill), |text| Route::Agent { text, urgent: false }))
}

pub fn effort(rest: &str) -> Option<Route> {
    model::Effort::ALL.into_iter().find(|effort| effort.name() == fold(rest)).map(Operation::Effort).map(Route::Run)
}

pub fn change(rest: &str) -> Option<model::Change> {
    some(rest).map(|text| if fold(&text) == "-" { model::Change::Clear } else { model::Change::To(text) })
}

pub fn wx(rest: &str) -> Option<Route> {
    let (verb, rest) = first_word(rest);
    // A phone turns two hyphens into a dash.
    let (flags, name): (Vec<_>, Vec<_>) =
        rest.split_whitespace().partition(|word| word.starts_with(['-', '—', '–', '－']));
    let flags: Vec<_> = flags.iter().map(|flag| fold(flag).replace(['-', '—', '–'], "")).collect();
    let (flags, name) = (flags.iter().map(String::as_str).collect::<Vec<_>>(), some(&name.join(" ")));
    Some(Route::Run(match (fold(verb).as_str(), &flags[..], name) {
        ("" | "list", [], None) => Operation::Bindings,
        ("bind", ["own"], None) => Operation::Bind(model::Newcomer::Owner),
        ("bind", [] | ["unconfined"], name) => {
            Operation::Bind(model::Newcomer::Guest { name, may_run_unconfined: !flags.is_empty() })
        }
        ("code", [], Some(digits)) => Operation::PairingCode(digits),
        ("unbind", [], name) => Operation::Unbind { name },
        _ => return None,
    }))
}

pub fn cfgsync(rest: &str) -> Option<Route> {
    let apply = fold(rest) == "apply";
    (apply || rest.is_empty()).then_some(Route::Run(Operation::CfgSync { apply }))
}

pub fn rules(rest: &str) -> Option<Route> {
    let (verb, words) = first_word(rest);
    Some(Route::Run(match fold(verb).as_str() {
        "" | "list" => Operation::Rules,
        "clear" if words.is_empty() => Operation::RulesClear,
        "rm" | "remove" => Operation::RuleRemove(RuleId(fold(words).parse().ok()?)),
        verb @ ("allow" | "deny") => Operation::RuleAdd { allow: verb == "allow", command: some(words)? },
        _ => return None,
    }))
}

pub fn config(rest: &str) -> Option<Route> {
    let (verb, words) = first_word(rest);
    let (key, value) = words.split_once(|c: char| c.is_whitespace() || c == '=').unwrap_or((words, ""));
    // A phone's keyboard curls the quotes.
    let straight = |text: &str| text.replace(['“', '”'], "\"").replace(['‘', '’'], "'");
    let value = straight(value.trim_start_matches([' ', '=']));
    let change = |value: serde_json::Value, write| {
        let set = Some([(straight(key), value)].into_iter().collect());
        Operation::UseSettings(model::UseSettings { find: None, set, write: Some(write) })
    };
    Some(Route::Run(match fold(verb).as_str() {
        "" => Operation::SettingsOverview,
        "reload" if words.is_empty() => Operation::ReloadDaemon,
        "reset" if !key.is_empty() && value.is_empty() => change(serde_json::Value::Null, true),
        verb @ ("set" | "preview") => {
            let unquoted = value.parse::<toml::Value>().ok().and_then(|it| it.as_str().map(str::to_owned));
            change(unquoted.or(some(&value))?.into(), verb == "set")
        }
        word if words.is_empty() && word != "reset" => {
            Operation::UseSettings(model::UseSettings { find: some(word), ..Default::default() })
        }
        _ => return None,
    }))
}

pub fn cron(rest: &str) -> Option<Route> {
    use model::ScheduleVerb::*;
    let (verb, name) = first_word(rest);
    let action = match crate::base::segment::simplify(verb).as_str() {
        "" | "list" | "ls" | "列表" => None,
        "pause" | "暂停" => Some(Pause),
        "resume" | "恢复" => Some(Resume),
        "rm" | "remove" | "cancel" | "del" | "delete" | "取消" | "删除" => Some(Cancel),
        "run" | "运行" => Some(Run),
        "add" => return some(name).map(Operation::ScheduleInWords).map(Route::Run),
        _ => return Some(Route::Run(Operation::ScheduleInWords(rest.to_owned()))),
    };
    Some(Route::Run(Operation::Schedule(model::UseSchedule { action, id: some(name), ..Default::default() })))
}

pub fn audit(rest: &str) -> Option<Route> {
    let count = if rest.is_empty() { 10 } else { fold(rest).parse().ok().filter(|count| *count > 0)? };
    Some(Route::Run(Operation::Audit { count }))
}

pub fn files(rest: &str) -> Option<Route> {
    let (verb, name) = first_word(rest);
    match fold(verb).as_str() {
        "" => Some(Route::Run(Operation::Files)),
        "rm" | "remove" => some(name).map(|name| Route::Run(Operation::RemoveFile { name })),
        _ => None,
    }
}

pub fn share(rest: &str) -> Option<Route> {
    match fold(rest).as_str() {
        "" => Some(Route::Run(Operation::Share)),
        "file" => Some(Route::Run(Operation::ShareFile)),
        "public" => Some(Route::Run(Operation::SharePublicly)),
        _ => None,
    }
}

pub fn period(rest: &str, default: Period) -> Option<Period> {
    if rest.is_empty() { Some(default) } else { Period::parse(rest) }
}

pub fn session(rest: &str) -> Option<Route> {
    let (verb, words) = first_word(rest);
    let (name, description) = first_word(words);
    let (name, alone) = (some(name), description.is_empty());
    Some(Route::Run(match fold(verb).as_str() {
        "" | "list" | "ls" => Operation::Sessions { name },
        "new" => Operation::SessionNew { name: name?, description: description.to_owned() },
        "switch" | "use" if alone => Operation::SessionSwitch { name: name? },
        "rm" | "remove" if alone => Operation::SessionRemove { name: name? },
        "restore" if alone => Operation::SessionRestore { name },
        "desc" => Operation::SessionDescribe { words: some(words)? },
        _ => return None,
    }))
}

pub fn video(rest: &str) -> Option<Route> {
    Some(Route::Run(match fold(rest).as_str() {
        "" | "list" => Operation::Video,
        "clear" | "清空" => Operation::VideoClear,
        _ => Operation::VideoEdit { instruction: rest.to_owned() },
    }))
}

pub fn pending(rest: &str) -> Option<Route> {
    Some(Route::Run(match fold(rest).as_str() {
        "" => Operation::Pending,
        "retry" => Operation::PendingRetry,
        "clear" => Operation::PendingClear,
        _ => return None,
    }))
}

pub fn allow(rest: &str) -> Option<Route> {
    let words = rest.split(|letter: char| letter.is_whitespace() || ",，、".contains(letter));
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
    let is_bare = words.is_empty();
    let mut take = |names: &[&str]| words.extract_if(.., |word| names.contains(&&*fold(word))).count() > 0;
    let (approves, trusted) = (take(&["approver", "审批人"]), take(&["trusted", "trust", "信任", "可信"]));
    // These ask for what the plain command does.
    take(&["untrusted", "untrust", "不信任", "取消信任", "收回信任"]);
    Some(Route::Run(match &words[..] {
        [] if is_bare => Operation::Members,
        [user, chat @ ..] if chat.len() < 2 => {
            Operation::Allow { user: user.clone(), chat: chat.first().cloned(), approves, trusted }
        }
        _ => return None,
    }))
}

pub fn deny(rest: &str) -> Option<Route> {
    let (user, chat) = first_word(rest);
    Some(Route::Run(Operation::Deny { user: some(user)?, chat: some(chat) }))
}

pub fn verbose(rest: &str) -> Option<Route> {
    Some(Route::Run(Operation::Verbose(match fold(rest).as_str() {
        "" => None,
        "off" | "0" => Some(Verbosity::Off),
        "brief" | "on" | "1" => Some(Verbosity::Brief),
        "full" | "2" => Some(Verbosity::Full),
        _ => return None,
    })))
}

pub fn some(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}
