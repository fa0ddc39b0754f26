//! A scratch computer for the real agents to run on: its own home, PATH and environment.

mod acp;
mod claude;
mod codex;
mod omp;

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    fs,
    os::unix::fs::{DirBuilderExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use super::{
    llm::Llm,
    processes::{self, Process},
};

pub const DUMMY_KEY: &str = "dummy-key-of-the-scripted-llm";

/// What is installed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    /// With the models `mock/mock-1` (the default) and `mock/mock-2` (which reasons). A million tokens cost $1 in,
    /// $2 out and $0.10 from the cache, so a reply with the default usage costs $0.000144.
    Omp,
    OmpWithoutKey,
    /// The same in the version that `wecrew install` fetches, whose tools differ.
    NewerOmp,
    /// With its own models and prices.
    Claude,
    /// With the model `mock-1`.
    Codex,
    /// With its own default model, which calls tools from a script.
    ScriptingCodex,
    /// `omp acp` under the name `acp`, with the models of [`Agent::Omp`].
    Acp,
    /// Qwen Code with the models `mock-1` and `mock-2`, as are the next three.
    Qwen,
    Kimi,
    OpenCode,
    CodeBuddy,
    /// omp, which is the default, Claude Code, Codex and `omp acp`.
    All,
    None,
}

impl Agent {
    /// What wecrew's `config.toml` needs in order to know it.
    pub fn config(self) -> String {
        match self {
            // By its whole path: found on PATH, omp would be the default agent.
            Agent::Acp | Agent::All => {
                let prices = "[prices.'mock/mock-1']\ninput = 1.0\noutput = 2.0\ncache_read = 0.1";
                format!("[agents.acp]\nprotocol = 'acp'\nbin = {:?}\nargs = ['acp']\n{prices}", pinned("omp"))
            }
            _ => String::new(),
        }
    }
}

/// Whatever still runs with its home when it is dropped is killed.
pub struct Sandbox {
    root: TempDir,
    pub home: PathBuf,
    /// Empty, and trusted by the agents.
    pub workspace: PathBuf,
    pub env: BTreeMap<String, OsString>,
}

impl Sandbox {
    pub fn new(agent: Agent, llm: &Llm) -> Sandbox {
        let root = tempfile::Builder::new().prefix("wecrew-").tempdir().unwrap();
        let [home, bin, tmp] = ["home", "bin", "tmp"].map(|name| root.path().canonicalize().unwrap().join(name));
        let workspace = home.join("workspace");
        for folder in [&home, &bin, &tmp, &workspace] {
            fs::DirBuilder::new().mode(0o700).create(folder).unwrap();
        }
        let mut path = vec![bin];
        if agent != Agent::None {
            path.extend(["/usr/bin".into(), "/bin".into()]);
        }
        let env = [
            ("HOME", home.clone().into()),
            // Each test has a tmux server of its own.
            ("TMUX_TMPDIR", tmp.clone().into()),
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
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let mut sandbox = Sandbox { root, home, workspace, env };
        for program in ["git", "sh"] {
            sandbox.link(&find_program(program));
        }
        sandbox.install(agent, llm);
        sandbox
    }

    pub fn install(&mut self, agent: Agent, llm: &Llm) {
        match agent {
            Agent::Omp | Agent::OmpWithoutKey => {
                self.link(&pinned("omp"));
                omp::configure(self, agent, llm);
            }
            Agent::Claude => claude::install(self, llm),
            Agent::NewerOmp => {
                self.link(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/newer-omp/node_modules/.bin/omp"));
                omp::configure(self, agent, llm);
            }
            Agent::Codex => codex::install(self, "model = 'mock-1'", llm),
            Agent::ScriptingCodex => codex::install(self, "", llm),
            Agent::Acp => omp::configure(self, agent, llm),
            Agent::Qwen => acp::install_qwen(self, llm),
            Agent::Kimi => acp::install_kimi(self, llm),
            Agent::OpenCode => acp::install_opencode(self, llm),
            Agent::CodeBuddy => acp::install_codebuddy(self, llm),
            Agent::All => [Agent::Omp, Agent::Claude, Agent::Codex].into_iter().for_each(|one| self.install(one, llm)),
            Agent::None => {}
        }
    }

    /// Puts a program on PATH. They are linked one by one, since their folders also hold other agents.
    pub fn link(&self, program: &Path) {
        symlink(program, self.path("bin").join(program.file_name().unwrap())).unwrap();
    }

    /// Puts a shell script on PATH, in the place of any program of that name. It is renamed into place, so that nothing
    /// is written through a link to a real program.
    pub fn put_script(&self, name: &str, script: &str) {
        let (file, new) = (self.path("bin").join(name), self.path("script.new"));
        fs::write(&new, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(&new, PermissionsExt::from_mode(0o755)).unwrap();
        fs::rename(new, file).unwrap();
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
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

/// An agent, or its interpreter, in the version that the tests are written for.
pub fn pinned(name: &str) -> PathBuf {
    let program = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/agents/node_modules/.bin").join(name);
    assert!(program.exists(), "{} is missing; tests/run installs it", program.display());
    program
}

pub fn find_program(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("{name} is not on PATH; tests/run installs it"))
}
