//! Copies each instructions file's own text into the others, between marks, so that a later run can update it.

use cap_std::fs::Dir;

use super::{Step, SyncPlan, read};
use crate::base::redact::redact_to_names;

/// The instructions files, each with whether it is made if missing. Codex and omp read `AGENTS.md`.
const FILES: [(&str, bool); 3] = [("CLAUDE.md", true), ("AGENTS.md", true), ("CODEBUDDY.md", false)];
const OPENING: &str = "<!-- copied by wecrew from ";
const CLOSING: &str = "<!-- end of wecrew's copy -->";

pub fn plan(project: &Dir, plan: &mut SyncPlan) -> anyhow::Result<()> {
    let mut files = Vec::new();
    for (name, is_made) in FILES {
        files.extend(read(project, name)?.or(is_made.then(String::new)).map(|text| (name, text.replace("\r\n", "\n"))));
    }
    for (to, old) in &files {
        let mut parts = vec![own_text(old)];
        for (from, text) in &files {
            let theirs = own_text(text).lines().filter(|line| !imports(line, to)).collect::<Vec<_>>().join("\n");
            let theirs = theirs.trim();
            if parts.iter().any(|part| part.contains(theirs)) || old.lines().any(|line| imports(line, from)) {
                continue;
            }
            let copy = format!("{OPENING}{from}; edit it there -->\n{}\n{CLOSING}", redact_to_names(theirs));
            plan.steps.extend((!old.contains(&copy)).then_some(Step::Instructions { from, to }));
            parts.push(copy);
        }
        if plan.steps.iter().any(|step| matches!(step, Step::Instructions { to: target, .. } if target == to)) {
            plan.writes.push((to, parts.join("\n\n").trim_start().to_owned() + "\n"));
        }
    }
    Ok(())
}

fn imports(line: &str, file: &str) -> bool {
    line.trim().strip_prefix('@').is_some_and(|path| path.trim_start_matches("./") == file)
}

fn own_text(mut text: &str) -> String {
    let mut own = String::new();
    while let Some((before, copy)) = text.split_once(OPENING)
        && let Some((_, after)) = copy.split_once(CLOSING)
    {
        own.push_str(before);
        text = after;
    }
    (own + text).trim().to_owned()
}
