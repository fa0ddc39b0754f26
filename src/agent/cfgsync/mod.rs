//! Copies a project's instructions and MCP servers between the files that different agents read. It only ever adds, so
//! nothing that a person wrote is lost.
//!
//! No link is followed out of the project, since a group's agent may have made one that leads to a file of the owner's.

mod instructions;
mod keys;
mod servers;

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, bail, ensure};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use crate::base::encoding::{Decoded, decode};
use crate::base::model::Caveat;

pub use self::keys::{Origin, Variable};

const LARGEST_FILE: u64 = 1 << 20;

/// The copies that one project needs, worked out before anything is written.
#[derive(Default)]
pub struct SyncPlan {
    pub steps: Vec<Step>,
    /// Each file's name within the project, and its new text.
    writes: Vec<(&'static str, String)>,
}

/// One line of a plan's report: something to copy, or why a server is not copied.
#[derive(Debug, PartialEq)]
pub enum Step {
    Instructions {
        from: &'static str,
        to: &'static str,
    },
    /// An MCP server is copied. The copy refers to the `variables` where the original has keys.
    Server {
        name: String,
        from: &'static str,
        to: &'static str,
        variables: Vec<Variable>,
    },
    /// A server has a key in a place where the other file's format takes no variable, so it is not copied.
    KeyInTheWay {
        name: String,
        to: &'static str,
    },
    /// Both files have the server, with different settings. Each keeps its own.
    Differs {
        name: String,
        files: [&'static str; 2],
    },
    /// The other file's format cannot express the server.
    Untranslatable {
        name: String,
        to: &'static str,
    },
}

impl SyncPlan {
    pub fn of(project: &Path) -> anyhow::Result<SyncPlan> {
        let mut plan = SyncPlan::default();
        let project = match Dir::open_ambient_dir(project, ambient_authority()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(plan),
            opened => opened?,
        };
        instructions::plan(&project, &mut plan)?;
        servers::plan(&project, &mut plan)?;
        Ok(plan)
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub fn apply(&self, project: &Path) -> anyhow::Result<()> {
        self.writes.iter().try_for_each(|(name, text)| write(project, name, text).context(*name))
    }
}

/// Returns a file's text without a byte-order mark, or `None` if there is no such file.
fn read(project: &Dir, name: &'static str) -> anyhow::Result<Option<String>> {
    let about = match project.metadata(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        about => about.context(name)?,
    };
    ensure!(about.is_file() && about.len() <= LARGEST_FILE, "{name}: not a file of at most 1 MB");
    let bytes = project.read(name).context(name)?;
    let Decoded { text, caveats } = decode(&bytes, None);
    // Agents read these files as UTF-8, and they are the project's, so converting them is left to its people.
    match caveats.first() {
        None => Ok(Some(text.into_owned())),
        Some(Caveat::Encoding(encoding)) => bail!("{name}: saved as {encoding}"),
        Some(_) => bail!("{name}: has bytes that are not valid UTF-8"),
    }
}

/// Replaces a file all at once, through a link if it is one, and keeps its mode.
fn write(project: &Path, name: &str, text: &str) -> io::Result<()> {
    let project = Dir::open_ambient_dir(project, ambient_authority())?;
    let file = project.canonicalize(name).unwrap_or_else(|_| name.into());
    let draft = file.with_added_extension(fastrand::u32(..).to_string());
    file.parent().filter(|folder| *folder != "").map(|folder| project.create_dir_all(folder)).transpose()?;
    let mut new = project.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
    let kept = project.metadata(&file).map_or(Ok(()), |old| new.set_permissions(old.permissions()));
    let written =
        kept.and_then(|()| new.write_all(text.as_bytes())).and_then(|()| project.rename(&draft, &project, &file));
    written.inspect_err(|_| drop(project.remove_file(&draft)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::disk::replace;

    struct Project(tempfile::TempDir);

    impl Project {
        fn with(files: &[(&str, &str)]) -> Project {
            let project = Project(tempfile::tempdir().unwrap());
            files.iter().for_each(|(name, text)| replace(&project.0.path().join(name), text).unwrap());
            project
        }

        fn sync(&self) -> Vec<Step> {
            let plan = SyncPlan::of(self.0.path()).unwrap();
            plan.apply(self.0.path()).unwrap();
            assert!(SyncPlan::of(self.0.path()).unwrap().is_empty(), "a second run has nothing to do");
            plan.steps
        }

        fn text(&self, name: &str) -> String {
            std::fs::read_to_string(self.0.path().join(name)).unwrap()
        }
    }

    #[test]
    fn each_file_keeps_its_own_instructions_and_follows_the_others() {
        let project = Project::with(&[("CLAUDE.md", "\u{feff}用中文\r\n"), ("AGENTS.md", "Run the tests.\n")]);
        assert_eq!(project.sync().len(), 2);
        let edited = project.text("CLAUDE.md").replace("用中文", "用繁體");
        replace(&project.0.path().join("CLAUDE.md"), &edited).unwrap();
        assert_eq!(project.sync(), [Step::Instructions { from: "CLAUDE.md", to: "AGENTS.md" }]);
        assert_eq!(
            project.text("AGENTS.md"),
            "Run the tests.\n\n<!-- copied by wecrew from CLAUDE.md; edit it there -->\n用繁體\n<!-- end of wecrew's copy -->\n"
        );
    }

    #[test]
    fn instructions_that_are_already_shared_are_left_alone() {
        assert_eq!(Project::with(&[("CLAUDE.md", "@AGENTS.md\n"), ("AGENTS.md", "Be brief.")]).sync(), []);
        let linked = Project::with(&[("AGENTS.md", "Be brief.")]);
        std::os::unix::fs::symlink("AGENTS.md", linked.0.path().join("CLAUDE.md")).unwrap();
        assert_eq!(linked.sync(), []);
    }

    #[test]
    fn a_first_run_makes_the_folder_for_codex() {
        let project = Project::with(&[(".mcp.json", r#"{"mcpServers": {"db": {"command": "pg"}}}"#)]);
        project.sync();
        assert!(project.text(".codex/config.toml").contains("[mcp_servers.db]"));
    }

    #[test]
    fn a_link_out_of_the_project_is_neither_read_nor_written() {
        let owners = Project::with(&[("key", "private")]);
        for (link, target) in [("CLAUDE.md", "key"), (".codex", "")] {
            let project = Project::with(&[
                ("AGENTS.md", "Be brief."),
                (".mcp.json", r#"{"mcpServers": {"a": {"command": "a"}}}"#),
            ]);
            std::os::unix::fs::symlink(owners.0.path().join(target), project.0.path().join(link)).unwrap();
            assert!(format!("{:#}", SyncPlan::of(project.0.path()).err().unwrap()).contains("outside"), "{link}");
        }
    }

    #[test]
    fn servers_go_both_ways_and_the_rest_of_each_file_stays() {
        let json = r#"{"other": 1, "mcpServers": {
            "db": {"command": "pg", "args": ["-v"], "env": {"KEY": "${KEY}", "MODE": "ro"}},
            "same": {"command": "a"}, "old": {"type": "sse", "url": "http://x.test"}}}"#;
        let toml = "# mine\nmodel = \"m\"\n[mcp_servers.same]\ncommand = \"b\"\n\
                    [mcp_servers.docs]\nurl = \"http://d.test\"\nbearer_token_env_var = \"T\"\n";
        let project = Project::with(&[(".mcp.json", json), (".codex/config.toml", toml)]);
        let steps = project.sync();
        assert!(steps.contains(&Step::Differs { name: "same".into(), files: [".mcp.json", ".codex/config.toml"] }));
        assert!(steps.contains(&Step::Untranslatable { name: "old".into(), to: ".codex/config.toml" }));
        let added = "\n[mcp_servers.db]\ncommand = \"pg\"\nargs = [\"-v\"]\nenv_vars = [\"KEY\"]\n\n[mcp_servers.db.env]\nMODE = \"ro\"\n";
        assert_eq!(project.text(".codex/config.toml"), format!("{toml}{added}"));
        let json: serde_json::Value = project.text(".mcp.json").parse().unwrap();
        let docs =
            serde_json::json!({"type": "http", "url": "http://d.test", "headers": {"Authorization": "Bearer ${T}"}});
        assert_eq!((&json["other"], &json["mcpServers"]["docs"]), (&1.into(), &docs));
    }

    #[test]
    fn no_key_is_copied_wherever_it_stands() {
        let toml = r#"
            mcp_servers.a = { command = "a", env = { API_KEY = "one", MODE = "ro" } }
            mcp_servers.b = { command = "b", env = { API_KEY = "two", NOTION = "ntn_4f9a81c07be2d356" } }
            mcp_servers.pg = { command = "npx", args = ["server-postgres@0.6.2", "postgresql://app:three@db/shop"] }
            mcp_servers."高德" = { url = "https://mcp.test/5c1e09ab77d342/sse" }"#;
        let project = Project::with(&[(".codex/config.toml", toml)]);
        project.sync();
        let copy: serde_json::Value = project.text(".mcp.json").parse().unwrap();
        let [a, b, pg, map] = ["a", "b", "pg", "高德"].map(|name| &copy["mcpServers"][name]);
        assert_eq!(a["env"], serde_json::json!({"API_KEY": "${A_API_KEY}", "MODE": "ro"}));
        assert_eq!(b["env"], serde_json::json!({"API_KEY": "${B_API_KEY}", "NOTION": "${NOTION}"}));
        assert_eq!(pg["args"], serde_json::json!(["server-postgres@0.6.2", "postgresql://app:${PG_SECRET}@db/shop"]));
        assert!(
            map["url"].as_str().is_some_and(|url| url.starts_with("https://mcp.test/${MCP_") && url.ends_with("}/sse"))
        );
        assert_eq!(project.sync(), [], "a copy does not differ from its original");

        let json = r#"{"mcpServers": {"pg": {"command": "pg", "args": ["--password", "four"]}}}"#;
        let steps = Project::with(&[(".mcp.json", json)]).sync();
        assert_eq!(steps, [Step::KeyInTheWay { name: "pg".into(), to: ".codex/config.toml" }]);
    }

    #[test]
    fn a_broken_file_is_named_without_its_content() {
        let project = Project::with(&[(".codex/config.toml", "token = sk-secret")]);
        let error = format!("{:#}", SyncPlan::of(project.0.path()).err().unwrap());
        assert!(error.starts_with(".codex/config.toml") && !error.contains("sk-secret"), "{error}");
    }
}
