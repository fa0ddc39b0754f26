//! omp as a kind of backend: its home, its credentials and its terminal.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;
use serde_json::{Value, json};

use super::extension::{GATE, LITERAL};
use super::{Omp, cli, credentials, history, provider, terminal};
use crate::agent::kind::HistoryFiles;
use crate::agent::pane::sync::{Change, Wanted, edit_json, read, set_server};
use crate::agent::pane::{Dialect, Terminal};
use crate::agent::{Backend, BackendKind, Launch, Provider, Provision};
use crate::base::component::Components;
use crate::base::config::Program;
use crate::base::model::ModelName;
use crate::base::paths::Move;
use crate::base::process::{MARKER_PREFIX, Supervisor};
use crate::policy::guest::credentials::{Sharing, Variables};

static BLOB: LazyLock<Regex> = LazyLock::new(|| Regex::new("blob:sha256:([0-9a-f]{64})").expect("a fixed pattern"));

/// The `BackendKind` and `Terminal` of Oh My Pi.
pub struct OmpKind;

impl BackendKind for OmpKind {
    fn backend(&self, program: Program, supervisor: Arc<Supervisor>, components: &Components) -> Arc<dyn Backend> {
        Arc::new(Omp::new(supervisor, program, components.clone()))
    }

    fn home(&self) -> Option<PathBuf> {
        Some(cli::agent_folder())
    }

    fn share_credentials(&self, sharing: &mut Sharing) -> io::Result<Variables> {
        credentials::share(sharing).map(|()| Variables::new())
    }

    fn provision(&self, provider: &Provider, folder: &Path) -> io::Result<Provision> {
        provider::provision(provider, folder)
    }

    fn usual_model(&self, last: Option<ModelName>) -> Option<ModelName> {
        last.or_else(|| Some(ModelName::parse("@default")))
    }

    /// Returns the history's images. The transcript itself is in the conversation's folder.
    fn history_files(&self, _: &Program, history: &str) -> io::Result<Vec<HistoryFiles>> {
        let (owners_folder, names) = (cli::agent_folder().join("blobs"), blobs_of(history.as_ref())?);
        Ok(vec![HistoryFiles { owners_folder, crews_folder: ".omp/agent/blobs".into(), names }])
    }

    fn follow_move_in_conversation(&self, folder: &Path, moved: &Move) -> io::Result<()> {
        history::follow_move(folder, moved)
    }

    fn terminal(&self) -> Option<&dyn Terminal> {
        Some(self)
    }
}

impl Terminal for OmpKind {
    fn dialect(&self, launch: &Launch) -> Box<dyn Dialect> {
        Box::new(terminal::OmpDialect::new(launch))
    }

    fn plan_sync(&self, command: &[String], wanted: Option<&Wanted>) -> anyhow::Result<Vec<Option<Change>>> {
        let folder = cli::agent_folder();
        let setup = wanted.map(|it| json!(terminal::Setup::by_hand(it.panes, command, it.bridge)));
        Ok(vec![
            extension(folder.join("extensions/wecrew-gate.js"), GATE, wanted.map(|_| json!(command)))?,
            extension(folder.join("extensions/wecrew-literal.js"), LITERAL, wanted.map(|it| json!(it.panes)))?,
            extension(folder.join("extensions/wecrew-pane.js"), terminal::SOURCE, setup)?,
            edit_json(folder.join("mcp.json"), |root| set_server(root, wanted))?,
        ])
    }
}

fn blobs_of(transcript: &Path) -> io::Result<Vec<String>> {
    let mut blobs = Vec::new();
    for line in io::BufRead::split(io::BufReader::new(std::fs::File::open(transcript)?), b'\n') {
        blobs.extend(BLOB.captures_iter(&String::from_utf8_lossy(&line?)).map(|found| found[1].to_owned()));
    }
    Ok(blobs)
}

/// Returns the change that installs or removes an extension. It does nothing in an omp that wecrew has started, which
/// has its own.
fn extension(file: PathBuf, source: &str, argument: Option<Value>) -> anyhow::Result<Option<Change>> {
    let is_within = format!("Object.keys(process.env).some((name) => name.startsWith({MARKER_PREFIX:?}))");
    let text = argument
        .map(|argument| format!("{source}\nexport default {is_within} ? () => {{}} : extension({argument});\n"));
    Ok((read(&file)? != text).then_some(Change { file, text }))
}
