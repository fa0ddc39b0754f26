//! `wecrew rules check`: shows what the approval policy would decide about shell commands, and runs nothing.

use std::collections::HashSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Subcommand;
use serde::Serialize;

use super::print;
use crate::base::config::{Config, Home};
use crate::base::model::{OWNER_CREW, Recovery, Rule, ToolEffect, ToolUse};
use crate::base::paths::user_home;
use crate::base::redact::Redact;
use crate::base::text::Lang;
use crate::policy::approval::{self, CallContext, Disk, RealDisk, Verdict};
use crate::store::Store;
use crate::workspace::checkpoint::Cover;

// The subcommands of `wecrew rules`.
#[derive(Subcommand)]
pub enum Rules {
    /// Say whether each shell command on standard input would run, ask or be refused; runs nothing
    Check {
        /// The folder that the commands would run in. Default: the workspace in the settings
        #[arg(long, value_name = "DIR")]
        workspace: Option<PathBuf>,
    },
}

#[derive(Serialize)]
struct Answer {
    verdict: Outcome,
    why: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Run,
    Ask,
    Refuse,
}

pub fn run(home: &Home, config: &Config, Rules::Check { workspace }: Rules) -> anyhow::Result<()> {
    let lang = config.language;
    if let Some(folder) = &workspace {
        ensure!(folder.is_dir(), lang.no_workspace_to_check(&folder.to_string_lossy()));
    }
    let resolve = |path: &Path| std::path::absolute(path).map(|path| RealDisk.resolve(&path));
    let (workspace, wecrew_home) = (resolve(workspace.as_ref().unwrap_or(&config.workspace))?, resolve(home.root())?);
    let cover = Cover::of_folder(&workspace, &wecrew_home);
    let context = CallContext {
        mode: config.approval.mode,
        workspace: &workspace,
        user_home: &resolve(&user_home())?,
        wecrew_home: &wecrew_home,
        readable: &[resolve(&home.attachments(OWNER_CREW))?, resolve(&home.worktrees(OWNER_CREW))?],
        scratch: &[std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()],
        guards_reads: false,
        rules: &stored_rules(home, lang)?,
        window: false,
        disk: &RealDisk,
        coverage: &|path| cover.of(path),
        has_started: &|_| false,
    };
    for line in std::io::stdin().lock().split(b'\n') {
        let line = line.context("cannot read standard input")?;
        let command = String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_end_matches('\r').to_owned();
        let call = ToolUse { effects: vec![ToolEffect::Shell { command, cwd: None }], ..ToolUse::default() };
        print(&serde_json::to_string(&answer(approval::judge(&call, &context), lang))?)?;
    }
    Ok(())
}

/// Reads the owner's rules without making or upgrading the database.
fn stored_rules(home: &Home, lang: Lang) -> anyhow::Result<Vec<Rule>> {
    let file = home.database();
    if !file.exists() {
        return Ok(Vec::new());
    }
    let rules = Store::for_reading(&file).and_then(|store| store.rules_for(OWNER_CREW));
    rules.with_context(|| lang.rules_unreadable(&file.to_string_lossy()))
}

fn answer(verdict: Verdict, lang: Lang) -> Answer {
    let (verdict, why) = match verdict {
        Verdict::Harmless | Verdict::InWindow => (Outcome::Run, lang.asks_nothing()),
        Verdict::Allowed(rule) => (Outcome::Run, lang.by_rule(&lang.rule(&rule))),
        Verdict::Denied(rule) => (Outcome::Refuse, lang.by_rule(&lang.rule(&rule))),
        Verdict::Ask { concerns, triggers, .. } => {
            let recovery = triggers.iter().fold(None, |all, trigger| Recovery::of_both(all, trigger.recovery));
            let reasons = concerns.iter().map(|concern| lang.concern(&concern.redacted(), &HashSet::new()));
            (Outcome::Ask, reasons.chain(recovery.map(|it| lang.recovery(it))).collect::<Vec<_>>().join(" · "))
        }
    };
    Answer { verdict, why }
}
