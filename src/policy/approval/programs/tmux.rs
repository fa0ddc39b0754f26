//! Models tmux, in which agents may use every session but wecrew's.

use super::{Call, Effect};
use crate::base::model::Concern;
use crate::policy::approval::args::{Args, among};
use crate::policy::approval::expand::{HOLES, UNKNOWN};
use crate::policy::approval::walk::Walk;

const OWN_SESSION: &str = "wecrew";
const LISTING: &str = "ls list-sessions list-windows lsw list-panes lsp has has-session";
const STARTING: &str = "new new-session new-window neww split-window splitw respawn-pane run run-shell";

impl Walk<'_> {
    pub(super) fn tmux(&mut self, call: &Call) -> Option<Effect> {
        let (options, rest) = (call.name == "tmux").then(|| Args::leading(call.args, "L S f"))?;
        let is_private =
            options.value("L S").is_some_and(|socket| !socket.ends_with("default") && !socket.ends_with(OWN_SESSION));
        let mut changes = false;
        for command in rest.split(|word| word == ";") {
            let Some((verb, words)) = command.split_first().filter(|(verb, _)| !among(verb, LISTING)) else { continue };
            let (args, operands) = Args::leading(words, "t s c n e x y F S E");
            let targets = args.values("t s");
            let is_ours = |target: &&str| {
                let session = target.split([':', '.']).next().unwrap_or_default().trim_start_matches('=');
                // tmux takes the start of a name, a pattern or an id.
                let may_be = OWN_SESSION.starts_with(session)
                    || session.starts_with(['%', '@', '$'])
                    || session.contains('*')
                    || session.starts_with(HOLES);
                session == OWN_SESSION || may_be && !is_private
            };
            // With no target it takes the current session, or the latest.
            let aims_blindly =
                targets.is_empty() && !among(verb, "new new-session") || verb == "kill-session" && args.has("a");
            if targets.iter().any(is_ours) || aims_blindly && !is_private {
                self.raise(Concern::DrivesWecrew);
            }
            if among(verb, STARTING) || among(verb, "send send-keys") {
                let keys = operands.iter().map(|word| if among(word, "Enter C-m") { "\n" } else { word });
                self.on_behalf(|walk| walk.in_doubt(|walk| walk.script(&keys.collect::<Vec<_>>().join(" "), "")));
            }
            changes |= !among(verb, "capture-pane capturep");
        }
        Some(if changes { Effect::Changes(UNKNOWN.into()) } else { Effect::Looks(UNKNOWN.into()) })
    }
}
