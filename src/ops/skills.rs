//! Skills: listing them, rereading them, finding new ones, and running the user's own.

use std::time::Duration;

use super::{OpResult, Ops, Outcome, Reply, refuse};
use crate::base::model::{Caller, OWNER_CREW, Request};
use crate::base::paths::expand_tilde;
use crate::base::process::Spec;
use crate::base::redact::redact_known;
use crate::base::text::{excerpt, file_size};
use crate::work::session::{Timing, explain};

const PATIENCE: Duration = Duration::from_secs(60);
const MOST_OUTPUT: u64 = 64 << 10;
const MOST_LISTED: usize = 40;

impl Ops {
    pub(super) fn skills(&self, caller: &Caller) -> OpResult {
        let conversation = self.sessions.conversation(caller.session)?;
        let theirs =
            self.sessions.with_agent(&conversation, Timing::AtOnce, |agent| async move { agent.skills().await });
        let (lang, ours) = (self.lang, self.local_skill_lines(caller));
        self.later(|_| async move {
            let mut lines = match theirs.await {
                Ok(skills) if skills.is_empty() => vec![lang.agent_has_no_skills()],
                Ok(skills) => {
                    let listed = skills
                        .iter()
                        .take(MOST_LISTED)
                        .map(|skill| format!("· {} {}", skill.name, excerpt(&skill.description)));
                    let unlisted = (skills.len() > MOST_LISTED).then(|| lang.and_more(skills.len() - MOST_LISTED));
                    [lang.agent_skills(skills.len())].into_iter().chain(listed).chain(unlisted).collect()
                }
                Err(error) => vec![explain(&error, None, lang)],
            };
            lines.push(String::new());
            lines.extend(ours);
            Ok(lines.join("\n").into())
        })
    }

    pub(super) fn local_skill_lines(&self, caller: &Caller) -> Vec<String> {
        let skills = self.recogniser.skills();
        let listed = skills.list(self.lang).into_iter().filter(|skill| !skill.is_users || caller.sees(OWNER_CREW));
        let lines = listed.map(|skill| self.lang.local_skill_line(skill.name, skill.description, skill.example));
        [self.lang.local_skills()].into_iter().chain(lines).collect()
    }

    /// An agent reads its skills when it starts, so each is let go as soon as it is between turns.
    pub(super) fn reload(&self, caller: &Caller) -> OpResult {
        let mut lines = match self.recogniser.reload() {
            Ok(count) => vec![self.lang.skills_reloaded(count)],
            Err(broken) => broken.iter().map(ToString::to_string).chain([self.lang.old_skills_stay()]).collect(),
        };
        if caller.sees(OWNER_CREW) {
            lines.extend(crate::base::disk::encoding_notes(&self.home.skills(), "toml", self.lang));
        }
        self.sessions.release_all();
        self.sessions.warm(caller.session);
        lines.push(self.lang.agent_skills_reloaded());
        super::say(lines.join("\n"))
    }

    pub(super) fn skill_hub(&self, caller: &Caller, words: &str) -> OpResult {
        self.sessions.submit(caller, &Request::of(self.lang.prompt_skill_hub(words)), false)?;
        Ok(Outcome::Now(Reply::costing_tokens(self.lang.asking_agent_for_skill(&excerpt(words)))))
    }

    pub(super) fn run_skill(&self, caller: &Caller, command: Vec<String>) -> OpResult {
        let Some((program, args)) = command.split_first() else { return refuse(self.lang.internal_error()) };
        let workspace = self.sessions.conversation(caller.session)?.workspace;
        let expand = |word: &String| if word.starts_with("~/") { expand_tilde(word.as_ref()) } else { word.into() };
        let spec = Spec {
            args: args.iter().map(|word| expand(word).into()).collect(),
            cwd: Some(if workspace.is_dir() { workspace } else { crate::base::paths::user_home() }),
            ..Spec::new(expand(program))
        };
        self.later(|ops| async move {
            let lang = ops.lang;
            let ran = ops.supervisor.capture(spec, PATIENCE, MOST_OUTPUT).await;
            let ran = ran.or_else(|error| refuse(lang.skill_did_not_start(&error.to_string())))?;
            let ending = match ran.status {
                None => lang.skill_timed_out(&lang.span(PATIENCE)),
                Some(status) if !status.success() => lang.skill_failed(&status.to_string()),
                Some(_) if ran.cut => lang.output_cut(&file_size(MOST_OUTPUT)),
                Some(_) => String::new(),
            };
            let parts = [ran.stdout.trim_end(), ran.stderr.trim_end(), &ending];
            let text = redact_known(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"));
            Ok(if text.is_empty() { lang.no_output() } else { text }.into())
        })
    }
}
