//! The real binary on a scratch home.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

pub struct Wecrew {
    /// The binary that was just built, unless a benchmark puts another here.
    pub program: PathBuf,
    home: PathBuf,
    components: PathBuf,
}

/// Which models a search has.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Search {
    Keywords,
    Hybrid,
    Reranked,
}

impl Wecrew {
    /// It links to what it needs in `WECREW_COMPONENTS`, or else among the components that `tests/run` installs.
    pub fn new(home: &Path, search: Search) -> Result<Wecrew> {
        let default = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/components");
        let installed = std::path::absolute(std::env::var_os("WECREW_COMPONENTS").map_or(default, PathBuf::from))?;
        let packages: &[&str] = match search {
            Search::Keywords => &[],
            Search::Hybrid => &["onnxruntime-", "minilm-"],
            Search::Reranked => &["onnxruntime-", "minilm-", "reranker-"],
        };
        let components = home.join(format!("components-{search:?}"));
        fs::create_dir_all(&components)?;
        for package in packages {
            let names = installed.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
            let name = names.filter(|name| name.to_string_lossy().starts_with(package)).max();
            let name = name.context("set WECREW_COMPONENTS to a folder with `semantic` and `rerank` in it")?;
            if !components.join(&name).exists() {
                std::os::unix::fs::symlink(installed.join(&name), components.join(&name))?;
            }
        }
        Ok(Wecrew { program: env!("CARGO_BIN_EXE_wecrew").into(), home: home.to_owned(), components })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().env("HOME", &self.home).env("ORT_DISABLE_TELEMETRY", "1");
        command.env("WECREW_HOME", &self.home).env("WECREW_COMPONENTS", &self.components);
        command
    }

    pub fn add(&self, path: &Path) -> Result<()> {
        let status = self.command().args(["files", "add"]).arg(path).stdout(Stdio::null()).status()?;
        ensure!(status.success(), "could not add {}", path.display());
        Ok(())
    }

    /// The five best passages for each question, and how long they took to come.
    pub fn search<T: DeserializeOwned>(&self, questions: &[&str]) -> Result<Vec<(Duration, Vec<T>)>> {
        self.converse(&["files", "search", "-k", "5", "--json"], questions)
    }

    pub fn converse<T: DeserializeOwned>(&self, arguments: &[&str], lines: &[&str]) -> Result<Vec<(Duration, T)>> {
        let mut child = self.command().args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        let mut output = BufReader::new(output).lines();
        let ask = move |line: &&str| {
            let start = Instant::now();
            input.write_all((line.replace('\n', " ") + "\n").as_bytes())?;
            let answer = output.next().context("wecrew stopped answering")??;
            Ok((start.elapsed(), serde_json::from_str(&answer)?))
        };
        let answers = lines.iter().map(ask).collect();
        ensure!(child.wait()?.success(), "wecrew {} failed", arguments.join(" "));
        answers
    }
}
