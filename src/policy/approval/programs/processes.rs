//! Models the programs that end processes, or name them for `kill`. A session may end what it has started.

use regex_lite::Regex;

use super::{Call, Effect};
use crate::base::model::Concern;
use crate::base::process::Selection;
use crate::policy::approval::args::{Args, among};
use crate::policy::approval::expand::HOLES;
use crate::policy::approval::walk::{Machine, Walk};

/// What stands for the ids of processes that are the session's own, as it does for `$!`.
const OWN_JOB: &str = "%1\n";
const PGREP_OPTIONS: &str = "u U g G P s t d signal euid uid parent";

impl Walk<'_> {
    /// Judges a call that concerns only the session's own processes. It returns `None` for any other.
    pub(super) fn own_processes(&mut self, call: &Call) -> Option<Effect> {
        if call.name == "jobs" && call.args == ["-p"] {
            return Some(Effect::Looks(OWN_JOB.into()));
        }
        let meant = selections(call).filter(|meant| !meant.is_empty())?;
        meant.iter().all(|selection| self.is_own(selection)).then(|| match call.name {
            "pgrep" | "pidof" | "lsof" => Effect::Looks(OWN_JOB.into()),
            _ => Effect::Changes(String::new()),
        })
    }

    pub(super) fn kill(&mut self, words: &[String]) -> Effect {
        let (signal, targets) = match words {
            [option, signal, targets @ ..] if among(option, "-s -n --signal") => (signal.as_str(), targets),
            [option, targets @ ..] if option.starts_with('-') => (&option[1..], targets),
            targets => ("", targets),
        };
        if among(signal, "0 l L") {
            return Effect::Looks(String::new());
        }
        let is_own = |target: &String| {
            // A negative number is the group that this process leads, but 0 and -1 are far more.
            let pid = target.trim_start_matches('-').parse().ok().filter(|pid| *pid > 1);
            target == "--" || target.starts_with('%') || pid.is_some_and(|pid| self.is_own(&Selection::Id(pid)))
        };
        if !targets.iter().all(is_own) {
            self.raise(Concern::ChangesSystem);
        }
        Effect::Changes(String::new())
    }

    fn is_own(&self, selection: &Selection) -> bool {
        self.shell.machine == Machine::This && (self.context.has_started)(selection)
    }
}

/// Returns the processes that a call picks, or more. Options that only narrow the choice are passed over.
fn selections(call: &Call) -> Option<Vec<Selection>> {
    if !among(call.name, "pkill pgrep killall pidof lsof fuser") || call.args.iter().any(|arg| arg.contains(HOLES)) {
        return None;
    }
    let is_signal = |word: &&String| {
        let name = word.strip_prefix('-').unwrap_or_default().trim_start_matches("SIG");
        name.parse::<u8>().is_ok() || among(name, "HUP INT QUIT KILL TERM USR1 USR2 STOP CONT")
    };
    let words: Vec<String> = call.args.iter().filter(|word| !is_signal(word)).cloned().collect();
    let named = |source: &str, whole_line| {
        // `\<` and the like mean something else to these programs.
        let pattern = Regex::new(&format!("(?i){source}")).ok().filter(|_| !source.contains(r"\<"))?;
        Some(Selection::Named { pattern, whole_line })
    };
    let only = |args: &Args, known: &str| args.names().all(|name| among(name, known));
    match call.name {
        "pkill" | "pgrep" => {
            let args = Args::parse(&words, PGREP_OPTIONS);
            only(&args, &format!("f full x exact i n o e {PGREP_OPTIONS}")).then_some(())?;
            args.operands.iter().map(|pattern| named(pattern, args.has("f full"))).collect()
        }
        "killall" | "pidof" => {
            let args = Args::parse(&words, "");
            (only(&args, "q v w e") && !words.concat().contains('/')).then_some(())?;
            args.operands.iter().map(|name| named(&format!("^{}$", regex_lite::escape(name)), false)).collect()
        }
        "lsof" => {
            let args = Args::parse(&words, "i s");
            (args.has("t") && only(&args, "t i s n P") && args.operands.is_empty()).then_some(())?;
            args.values("i").iter().map(|place| place.rsplit_once(':')?.1.parse().ok().map(Selection::Port)).collect()
        }
        _ => {
            let args = Args::parse(&words, "");
            (args.has("k") && only(&args, "k s")).then_some(())?;
            let port = |place: &&str| place.strip_suffix("/tcp").or(place.strip_suffix("/udp"))?.parse().ok();
            args.operands.iter().map(|place| port(place).map(Selection::Port)).collect()
        }
    }
}
