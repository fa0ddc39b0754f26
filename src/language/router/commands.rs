//! The slash commands: one table, from which both parsing and `/help` are made.

use super::arguments::*;
use super::{Route, team};
use crate::base::model::{Operation, Period, fold};
use crate::base::text::Lang;

/// Arguments are read on the daemon's one thread, where a megabyte of them would hold up every chat.
pub const MOST_ARGUMENT_CHARS: usize = 4000;
/// No command's name, nor any word that one gives a meaning to, is nearly so long.
const MOST_WORD_CHARS: usize = 64;

#[derive(Debug)]
pub struct Command {
    /// The first is its proper name.
    pub names: &'static [&'static str],
    pub topic: Topic,
    /// Its arguments and what it does, a line for each form.
    pub help: fn(Lang) -> String,
    parse: Parser,
}

#[derive(Debug)]
enum Parser {
    Bare(Operation),
    /// `None` for arguments that it does not take.
    Args(fn(&str) -> Option<Route>),
    /// The same, for arguments that may end in a message for an agent. They can be of any length, so only their first
    /// words may be looked at.
    Text(fn(&str) -> Option<Route>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Work,
    Sessions,
    Team,
    Agents,
    Files,
    Usage,
    Skills,
    Chats,
    Other,
}

impl PartialEq for Command {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

const fn command(names: &'static [&'static str], topic: Topic, help: fn(Lang) -> String, parse: Parser) -> Command {
    Command { names, topic, help, parse }
}

#[rustfmt::skip]
pub static COMMANDS: &[Command] = {
    use {Operation::*, Parser::*, Route::Run, Topic as T};
    &[
        command(&["status"], T::Work, Lang::help_status, Bare(Status)),
        command(&["stop"], T::Work, Lang::help_stop, Bare(Stop)),
        command(&["now"], T::Work, Lang::help_now, Text(now)),
        command(&["continue"], T::Work, Lang::help_continue, Bare(Continue)),
        command(&["new", "clear"], T::Work, Lang::help_new, Text(|rest| Some(Run(New { words: rest.to_owned() })))),
        command(&["compact"], T::Work, Lang::help_compact, Bare(Compact)),
        command(&["model"], T::Work, Lang::help_model, Args(|rest| Some(Run(Model { name: some(rest) })))),
        command(&["restart"], T::Work, Lang::help_restart, Bare(Restart)),
        command(&["kill"], T::Agents, Lang::help_kill, Bare(Kill)),
        command(&["effort"], T::Agents, Lang::help_effort, Args(effort)),
        command(&["resume"], T::Agents, Lang::help_resume, Args(|rest| Some(Run(Resume { words: rest.to_owned() })))),
        command(&["fork"], T::Agents, Lang::help_fork, Args(|rest| some(rest).map(|name| Run(Fork { name })))),
        command(&["cfgsync"], T::Agents, Lang::help_cfgsync, Args(cfgsync)),
        command(&["rules"], T::Agents, Lang::help_rules, Args(rules)),
        command(&["audit"], T::Agents, Lang::help_audit, Args(audit)),
        command(&["sessions"], T::Sessions, Lang::help_sessions, Args(|rest| Some(Run(Sessions { name: some(rest) })))),
        command(&["session"], T::Sessions, Lang::help_session, Args(session)),
        command(&["share"], T::Sessions, Lang::help_share, Args(share)),
        command(&["collab"], T::Sessions, Lang::help_collab, Bare(Collab)),
        command(&["reveal"], T::Sessions, Lang::help_reveal, Args(|rest| Some(Run(Reveal { name: some(rest) })))),
        command(&["detach"], T::Sessions, Lang::help_detach, Args(|rest| Some(Run(Detach { name: some(rest) })))),
        command(&["peers", "wizards"], T::Team, Lang::help_peers, Bare(Peers)),
        command(&["todo"], T::Team, Lang::help_todo, Text(team::todo)),
        command(&["tasks"], T::Team, Lang::help_tasks, Text(team::tasks)),
        command(&["memory"], T::Team, Lang::help_memory, Bare(Memories)),
        command(&["steward"], T::Team, Lang::help_steward, Args(team::steward)),
        command(&["toponly"], T::Team, Lang::help_toponly, Args(team::top_only)),
        command(&["usage"], T::Usage, Lang::help_usage, Args(|rest| period(rest, Period::Today).map(Usage).map(Run))),
        command(&["cost"], T::Usage, Lang::help_cost, Bare(Cost)),
        command(&["stats"], T::Usage, Lang::help_stats, Args(|rest| period(rest, Period::All).map(Stats).map(Run))),
        command(&["skills"], T::Skills, Lang::help_skills, Bare(Skills)),
        command(&["agent"], T::Skills, Lang::help_agent, Text(agent)),
        command(&["skillhub"], T::Skills, Lang::help_skillhub, Args(|rest| some(rest).map(|words| Run(SkillHub { words })))),
        command(&["reload"], T::Skills, Lang::help_reload, Bare(Reload)),
        command(&["install"], T::Skills, Lang::help_install, Args(|rest| Some(Run(Install { component: some(rest) })))),
        command(&["files"], T::Files, Lang::help_files, Args(files)),
        command(&["find"], T::Files, Lang::help_find, Args(|rest| some(rest).map(|words| Run(Find { words })))),
        command(&["clear_files"], T::Files, Lang::help_clear_files, Bare(ClearFiles)),
        command(&["diff"], T::Files, Lang::help_diff, Args(|rest| Some(Run(Diff { file: some(rest) })))),
        command(&["pwd"], T::Files, Lang::help_pwd, Bare(Pwd)),
        command(&["cd"], T::Files, Lang::help_cd, Args(|rest| some(rest).map(|target| Run(Cd { target })))),
        command(&["projects"], T::Files, Lang::help_projects, Bare(Projects)),
        command(&["outbox"], T::Files, Lang::help_outbox, Bare(Outbox)),
        command(&["video"], T::Files, Lang::help_video, Args(video)),
        command(&["cron"], T::Team, Lang::help_cron, Args(cron)),
        command(&["chats"], T::Chats, Lang::help_chats, Bare(Chats)),
        command(&["name"], T::Chats, Lang::help_name, Args(|rest| Some(Run(NameChat(change(rest)))))),
        command(&["default"], T::Chats, Lang::help_default, Args(|rest| Some(Run(DefaultChat(change(rest)))))),
        command(&["wx"], T::Chats, Lang::help_wx, Args(wx)),
        command(&["more"], T::Other, Lang::help_more, Bare(More)),
        command(&["pending"], T::Other, Lang::help_pending, Args(pending)),
        command(&["allow"], T::Chats, Lang::help_allow, Args(allow)),
        command(&["deny"], T::Chats, Lang::help_deny, Args(deny)),
        command(&["pair"], T::Chats, Lang::help_pair, Args(|_| Some(Run(Pair)))),
        command(&["verbose"], T::Chats, Lang::help_verbose, Args(verbose)),
        command(&["config", "settings"], T::Other, Lang::help_config, Args(config)),
        command(&["id"], T::Other, Lang::help_id, Bare(Id)),
        command(&["ping"], T::Other, Lang::help_ping, Bare(Ping)),
        command(&["help", "h", "?"], T::Other, Lang::help_help, Args(|rest| Some(Run(Help { topic: some(rest) })))),
    ]
};

/// A message that starts with one of these is about a path, however like a command it looks.
const ROOT_FOLDERS: &[&str] = &[
    "app",
    "applications",
    "bin",
    "boot",
    "data",
    "dev",
    "etc",
    "home",
    "lib",
    "library",
    "media",
    "mnt",
    "opt",
    "private",
    "proc",
    "root",
    "run",
    "sbin",
    "snap",
    "src",
    "srv",
    "sys",
    "tmp",
    "users",
    "usr",
    "var",
    "volumes",
    "www",
];

pub fn named(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.names.contains(&name))
}

pub fn parse(text: &str) -> Option<Route> {
    let body = text.strip_prefix(['/', '／'])?;
    // Chinese is typed without a space: `/now改成蓝色`.
    let is_name = |at: usize, c: char| {
        let fits = |b: u8| b.is_ascii_alphanumeric() || b"_-".contains(&b) || (b == b'?' && at == 0);
        fold(c.encode_utf8(&mut [0; 4])).bytes().all(fits)
    };
    let places = body.char_indices().chain([(body.len(), ' ')]);
    let (name, rest) = body.split_at(places.take(MOST_WORD_CHARS).find(|&(at, c)| !is_name(at, c))?.0);
    let goes_on_as_a_path = rest.starts_with(['/', '\\', ':']) || (rest.starts_with('.') && rest.len() > 1);
    let name = fold(name);
    if name.is_empty() || goes_on_as_a_path || ROOT_FOLDERS.contains(&name.as_str()) {
        return None;
    }
    let rest = Some(rest.trim())
        .filter(|rest| !matches!(*rest, "。" | "." | "！" | "!" | "？" | "?"))
        .or(body.ends_with(" .").then_some("."));
    let rest = rest.unwrap_or_default();
    // Taken at their word, these would end the conversation and send the rest to the agent.
    match (name.as_str(), keyword(first_word(rest).0).as_str()) {
        ("clear", "files" | "file" | "文件" | "all" | "全部") => return named("clear_files").map(Route::Misused),
        ("new", "session" | "会话") => return named("session").map(Route::Misused),
        _ => {}
    }
    if let Some(command) = named(&name) {
        let route = match &command.parse {
            Parser::Bare(operation) => rest.is_empty().then(|| Route::Run(operation.clone())),
            Parser::Args(_) if rest.chars().nth(MOST_ARGUMENT_CHARS).is_some() => Some(Route::TooLong(command)),
            Parser::Args(parse) | Parser::Text(parse) => parse(rest),
        };
        return Some(route.unwrap_or(Route::Misused(command)));
    }
    let distance =
        |command: &Command| command.names.iter().map(|known| strsim::damerau_levenshtein(known, &name)).min();
    let nearest = COMMANDS.iter().min_by_key(|command| (!command.names[0].starts_with(&name), distance(command)))?;
    // With words after it, only a near miss is a slip; `/login 接口报 500` is about the user's own route.
    let is_a_slip =
        rest.is_empty() || (name.len() > 3 && distance(nearest) <= Some(if name.len() > 5 { 2 } else { 1 }));
    is_a_slip.then_some(Route::Unknown { typed: name, nearest })
}

/// The folded word, for comparing with a known one. Of a very long word only the beginning is folded.
pub fn keyword(word: &str) -> String {
    fold(word.char_indices().nth(MOST_WORD_CHARS).map_or(word, |(at, _)| &word[..at]))
}

pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn width_case_and_spacing_make_no_difference() {
        for text in ["/ping", "／ping", "/PING", "／ＰＩＮＧ", "/Ping。"] {
            assert_eq!(parse(text), Some(Route::Run(Operation::Ping)), "{text}");
        }
        let created = Operation::SessionNew { name: "周报".into(), description: "每周 汇总".into() };
        assert_eq!(parse("／Session　NEW　周报　每周 汇总"), Some(Route::Run(created)));
        assert_eq!(parse("/now改成蓝色"), Some(Route::Agent { text: "改成蓝色".into(), urgent: true }));
        assert_eq!(parse("/cd ."), Some(Route::Run(Operation::Cd { target: ".".into() })));
    }

    #[test]
    fn paths_and_routes_go_to_the_agent() {
        for text in [
            "/etc/hosts 里有什么",
            "/tmp",
            "/tmp 满了",
            "/status/health 报错",
            "/new.txt",
            "/login 接口报 500",
            "/api 呢",
            "/",
            "/项目",
            "// 注释",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_slip_is_met_with_the_nearest_command() {
        for (text, meant) in
            [("/hepl", "help"), ("/statu", "status"), ("/sesion new x", "session"), ("/modle gpt", "model")]
        {
            assert!(matches!(parse(text), Some(Route::Unknown { nearest, .. }) if nearest.names[0] == meant), "{text}");
        }
    }

    #[test]
    fn a_huge_argument_is_refused_unread_unless_it_is_for_an_agent() {
        let huge = "看看，".repeat(100_000);
        for command in COMMANDS {
            match (command.names[0], parse(&format!("/{} {huge}", command.names[0])).unwrap()) {
                ("now" | "agent", Route::Agent { text, .. }) | ("new", Route::Run(Operation::New { words: text })) => {
                    assert!(text == huge)
                }
                (name, route) => assert!(matches!(route, Route::TooLong(_) | Route::Misused(_)), "{name}"),
            }
        }
        assert!(matches!(parse(&format!("/todo redo 3 {huge}")), Some(Route::Run(Operation::Rule(..)))));
        assert!(parse(&format!("/{}", "a".repeat(100_000))).is_none());
    }

    #[test]
    fn wrong_arguments_run_nothing() {
        for text in [
            "/stop the server",
            "/session rm",
            "/session rm a b",
            "/cd",
            "/pending all",
            "/clear files",
            "/new session a",
        ] {
            assert!(matches!(parse(text), Some(Route::Misused(_))), "{text}");
        }
    }
}
