//! Compares an installed agent with the newest version that wecrew's tests run.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex_lite::Regex;

use crate::base::config::Program;
use crate::base::process::{Spec, Supervisor};

const TESTED: [(&str, &str); 7] = [
    ("omp", "19.9.4"),
    ("claude", "2.1.358"),
    ("codex", "0.177.3"),
    ("codebuddy", "2.192.0"),
    ("qwen", "0.35.1"),
    ("kimi", "2.12.0"),
    ("opencode", "1.19.5"),
];
const PATIENCE: Duration = Duration::from_secs(20);

/// How an installed agent stands to the tests.
#[derive(Debug, PartialEq)]
pub enum Standing {
    /// It is no newer than one that was tested, or does not tell its version.
    Covered,
    Newer {
        installed: String,
        tested: &'static str,
    },
    NeverTested,
}

/// Asks the program for its version.
pub async fn standing(program: &Program, supervisor: &Arc<Supervisor>) -> Standing {
    let file = program.path().file_name().unwrap_or_default().to_owned();
    let Some((_, tested)) = TESTED.iter().find(|(name, _)| file == *name) else {
        // A launcher such as `npx` would tell its own version.
        let is_launched = TESTED.iter().any(|(name, _)| program.name == *name);
        return if is_launched { Standing::Covered } else { Standing::NeverTested };
    };
    compare(of(program.path(), supervisor).await.as_deref(), tested)
}

/// Returns the version that a program tells.
pub async fn of(program: PathBuf, supervisor: &Arc<Supervisor>) -> Option<String> {
    let spec = Spec { args: vec!["--version".into()], ..Spec::new(program) };
    version_in(&supervisor.capture(spec, PATIENCE, 4096).await.ok()?.stdout).map(str::to_owned)
}

fn version_in(printed: &str) -> Option<&str> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+\.\d+\.\d+").expect("a fixed pattern"));
    Some(VERSION.find(printed)?.as_str())
}

fn compare(installed: Option<&str>, tested: &'static str) -> Standing {
    let numbers = |version: &str| version.split('.').map(|part| part.parse().unwrap_or(u64::MAX)).collect::<Vec<_>>();
    match installed {
        Some(installed) if numbers(installed) > numbers(tested) => {
            Standing::Newer { installed: installed.into(), tested }
        }
        _ => Standing::Covered,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_by_number() {
        assert_eq!(
            compare(version_in("omp/2.10.0\n"), "2.9.9"),
            Standing::Newer { installed: "2.10.0".into(), tested: "2.9.9" }
        );
        for printed in ["2.9.9 (Claude Code)", "codex-cli 0.300.0", "usage: …"] {
            assert_eq!(compare(version_in(printed), "2.9.9"), Standing::Covered);
        }
    }

    #[test]
    fn the_tests_install_these_versions_and_the_manual_names_them() {
        let installed =
            [include_str!("../../tests/agents/package.json"), include_str!("../../vendor/omp/package.json")].concat();
        let manual = include_str!("../../docs/guides/agents.md");
        for (name, version) in TESTED {
            let row = manual.lines().find(|row| row.starts_with(&format!("| `{name}`")));
            assert!(installed.contains(version) && row.unwrap().contains(version), "{name} {version}");
        }
    }
}
