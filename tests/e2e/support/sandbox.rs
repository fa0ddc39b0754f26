//! A scratch computer for the real agents to run on: its own home, PATH and environment.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    llm::Llm,
    processes::{self, Process},
};

/// What is installed.
#[derive(Clone, Copy, PartialEq)]
pub enum Agent {
    /// With the models `mock/mock-1` (the default) and `mock/mock-2` (which reasons). A million tokens cost $1 in,
    /// $2 out and $0.10 from the cache, so a reply with the default usage costs $0.000144.
    Omp,
    OmpWithoutKey,
    None,
}

/// Whatever still runs with its home when it is dropped is killed.
pub struct Sandbox {
    root: TempDir,
    pub home: PathBuf,
    pub env: BTreeMap<String, OsString>,
}

impl Sandbox {
    pub fn new(agent: Agent, llm: &Llm) -> Sandbox {
        let root = tempfile::Builder::new().prefix("wecrew-").tempdir().unwrap();
        let [home, bin, tmp] = ["home", "bin", "tmp"].map(|name| root.path().canonicalize().unwrap().join(name));
        for folder in [&home, &bin, &tmp] {
            fs::create_dir(folder).unwrap();
        }
        // Linked one by one, since their folders may also hold the developer's own agents.
        for program in ["git", "sh"] {
            symlink(find_program(program), bin.join(program)).unwrap();
        }
        let mut path = vec![bin];
        if agent != Agent::None {
            path.extend([pinned_agents(), "/usr/bin".into(), "/bin".into()]);
            configure_omp(&home, agent, llm);
        }
        let env = [
            ("HOME", home.clone().into()),
            ("TMPDIR", tmp.into()),
            ("PATH", env::join_paths(path).unwrap()),
            ("TZ", "Asia/Shanghai".into()),
            ("LANG", "C.UTF-8".into()),
            ("DO_NOT_TRACK", "1".into()),
            ("OTEL_SDK_DISABLED", "true".into()),
            ("ORT_DISABLE_TELEMETRY", "1".into()),
            // Where there is no network namespace, a call to a default host ends at our own server, which refuses it.
            ("HTTPS_PROXY", llm.url().into()),
            ("NO_PROXY", "127.0.0.1".into()),
        ];
        Sandbox { root, home, env: env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect() }
    }

    /// A place for the test's own files, outside the home.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.home);
        command
    }

    pub fn processes(&self) -> Vec<Process> {
        processes::with_home(&self.home)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        processes::kill_all_with_home(&self.home);
    }
}

fn pinned_agents() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/agents/node_modules/.bin");
    assert!(folder.join("omp").exists(), "omp is not in {}; tests/run installs it", folder.display());
    folder
}

pub fn find_program(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("{name} is not on PATH; tests/run installs it"))
}

fn configure_omp(home: &Path, agent: Agent, llm: &Llm) {
    let folder = home.join(".omp/agent");
    fs::create_dir_all(&folder).unwrap();
    // JSON is YAML too.
    let write = |name: &str, content: &Value| fs::write(folder.join(name), format!("{content:#}")).unwrap();
    let mut settings = json!({
        "startup": {"checkUpdate": false},
        "marketplace": {"autoUpdate": "off"},
        "dev": {"autoqa": false},
        "share": {"serverUrl": format!("{}/share", llm.url())},
        // omp would look for these on their usual local ports.
        "disabledProviders": ["ollama", "llama.cpp", "lm-studio"],
        "retry": {"maxRetries": 1, "baseDelayMs": 50},
        "compaction": {"keepRecentTokens": 10},
    });
    if agent == Agent::Omp {
        settings["modelRoles"] = json!({"default": "mock/mock-1"});
        let models = [("mock-1", false), ("mock-2", true)].map(|(id, reasoning)| {
            json!({
                "id": id,
                "name": id,
                "reasoning": reasoning,
                "input": ["text", "image"],
                "contextWindow": 200_000,
                "maxTokens": 8192,
                "cost": {"input": 1, "output": 2, "cacheRead": 0.1, "cacheWrite": 0},
            })
        });
        let provider = json!({
            "baseUrl": format!("{}/v1", llm.url()),
            "api": "openai-completions",
            "apiKey": "dummy-key-of-the-scripted-llm",
            "models": models,
        });
        write("models.yml", &json!({"providers": {"mock": provider}}));
    }
    write("config.yml", &settings);
}
