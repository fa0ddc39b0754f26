//! Works in the bot's workspace as a person at the computer does.

use std::{fs, path::Path};

use super::bot::Bot;

/// Defines `commit`, which makes the current folder a repository if need be and commits all that is in it.
const PRELUDE: &str = "commit() {
    [ -e .git ] || git init -q -b main; git config user.name a; git config user.email a@b; git add -A; git commit -qm \"${1:-first}\"
}";

impl Bot {
    /// Runs a shell script in the workspace, and returns its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.sh_in(&self.workspace, script)
    }

    #[track_caller]
    pub fn sh_in(&self, folder: &Path, script: &str) -> String {
        fs::create_dir_all(folder).unwrap();
        let output = self
            .sandbox
            .command("sh")
            .current_dir(folder)
            .args(["-ec", &format!("{PRELUDE}\n{script}")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Returns the sums of all that git keeps for the workspace.
    pub fn git_folder(&self) -> String {
        self.sh("find .git -type f | sort | xargs cksum")
    }

    /// Waits for the model to be given these words of wecrew's, and gives all that came with them.
    #[track_caller]
    pub fn expect_notes(&self, words: &str) -> String {
        let find = || self.llm.requests().into_iter().find(|request| request.notes.contains(words));
        self.wait_until(&format!("the model to be told {words:?}"), || find().is_some());
        find().unwrap().notes
    }
}
