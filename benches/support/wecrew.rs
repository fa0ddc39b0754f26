//! The real binary on a scratch home.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

pub struct Wecrew {
    home: PathBuf,
    components: PathBuf,
}

impl Wecrew {
    pub fn without_model(home: &Path) -> Wecrew {
        Wecrew { home: home.to_owned(), components: home.join("no-components") }
    }

    /// With the components in `WECREW_COMPONENTS`, or else those that `tests/run` installs.
    pub fn with_model(home: &Path) -> Result<Wecrew> {
        let default = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/components");
        let components = std::env::var_os("WECREW_COMPONENTS").map_or(default, PathBuf::from);
        let wecrew = Wecrew { home: home.to_owned(), components };
        let (_, answer) = &wecrew.converse::<serde_json::Value>(&["embed"], &[r#"{"queries": ["ready"]}"#])?[0];
        ensure!(answer.get("error").is_none(), "set WECREW_COMPONENTS to a folder with `semantic` in it: {answer}");
        Ok(wecrew)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wecrew"));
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
