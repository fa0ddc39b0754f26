//! Asks git for a workspace's files and for their stored contents. Neither writes to the repository.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::Workspace;
use crate::base::process::Spec;

const MOST_OUTPUT_BYTES: u64 = 16 << 20;

/// Lists the files beneath `folder` that are not ignored, each with its object's id if git has it as it is now. A
/// repository inside is one entry. Returns `None` if git cannot tell.
pub async fn files(workspace: &Workspace, folder: &Path) -> Option<HashMap<PathBuf, Option<String>>> {
    let listing = run(workspace, folder, "ls-files -z -v --stage --modified --others --exclude-standard", "").await?;
    let mut files = HashMap::new();
    for entry in listing.split(|byte| *byte == 0) {
        // `? PATH`, or `TAG MODE ID STAGE\tPATH`. A modified file comes a second time, with another tag than `H`.
        let (about, path) = match (entry.strip_prefix(b"? "), entry.iter().position(|byte| *byte == b'\t')) {
            (Some(path), _) => ("".into(), path),
            (None, Some(tab)) => (String::from_utf8_lossy(&entry[..tab]), &entry[tab + 1..]),
            (None, None) => continue,
        };
        let id = about.strip_prefix("H ").and_then(|rest| rest.split(' ').nth(1)).map(str::to_owned);
        files.entry(folder.join(OsStr::from_bytes(path))).and_modify(|id| *id = None).or_insert(id);
    }
    Some(files)
}

/// The contents of objects, by id.
pub async fn objects(workspace: &Workspace, folder: &Path, ids: &[&str]) -> HashMap<String, Vec<u8>> {
    let output = run(workspace, folder, "cat-file --batch", &(ids.join("\n") + "\n")).await.unwrap_or_default();
    let (mut objects, mut rest) = (HashMap::new(), &output[..]);
    // `ID TYPE SIZE\nCONTENT\n`, or `ID missing\n`.
    while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
        let heading = String::from_utf8_lossy(&rest[..end]);
        rest = &rest[end + 1..];
        if let [id, _, size] = heading.split(' ').collect::<Vec<_>>()[..]
            && let Some((content, after)) = size.parse().ok().and_then(|size| rest.split_at_checked(size))
        {
            objects.insert(id.to_owned(), content.to_vec());
            rest = after;
        }
    }
    objects
}

async fn run(workspace: &Workspace, folder: &Path, arguments: &str, input: &str) -> Option<Vec<u8>> {
    let spec = Spec {
        args: ["--no-optional-locks", "-c", "core.fsmonitor=false"]
            .into_iter()
            .chain(arguments.split(' '))
            .map(Into::into)
            .collect(),
        cwd: Some(workspace.root.join(folder)),
        stdin: std::process::Stdio::piped(),
        stderr: std::process::Stdio::null(),
        ..Spec::new("git")
    };
    let mut child = workspace.supervisor.as_ref()?.spawn(spec).await.ok()?;
    let (mut stdin, mut stdout) = (child.stdin.take()?, child.stdout.take()?.take(MOST_OUTPUT_BYTES));
    let mut output = Vec::new();
    let (_, read) =
        tokio::join!(async move { stdin.write_all(input.as_bytes()).await }, stdout.read_to_end(&mut output));
    (read.is_ok() && stdout.limit() > 0 && child.wait().await.success()).then_some(output)
}
