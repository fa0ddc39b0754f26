//! The files and processes of the computer on which the tests' commands are judged.

use std::path::{Path, PathBuf};

use crate::base::model::Coverage::{self, *};
use crate::base::process::Selection;
use crate::policy::approval::disk::{Disk, Packing};

const WORKSPACE: &str = "/home/u/work";
const FILES: &[(Coverage, &str)] = &[
    (Recorded, "a b out build/notes.txt src/main.rs sub/[id].ts sub/rows.csv backup/rows.csv web/app.ts"),
    (Recorded, "src/bin/main.rs f1"),
    (Ignored, "local.db run.log data/rows.csv data/out/rows.csv src/bin/app.db config/.env"),
    (Ignored, "target/app web/dist/app.js sub/main.o sub/__pycache__/a.pyc node_modules/a/index.js"),
    (Made, "made.txt made.tmp fresh/a server.pid /tmp/made"),
    (Unrecorded, "big.bin .git/config /tmp/a /srv/out/a"),
    (Unwatched, "unwatched.txt"),
];

fn files() -> impl Iterator<Item = (Coverage, PathBuf)> {
    FILES.iter().flat_map(|(coverage, names)| names.split(' ').map(|name| (*coverage, Path::new(WORKSPACE).join(name))))
}

pub fn coverage(path: &Path) -> Coverage {
    let is_built = |file: &Path| file.starts_with(Path::new(WORKSPACE).join("sub")) && file != path;
    let beneath =
        files().filter(|(coverage, file)| file.starts_with(path) && !(*coverage == Ignored && is_built(file)));
    let mixed = |one, other| if one == other { one } else { Unrecorded };
    beneath.map(|(coverage, _)| coverage).reduce(mixed).unwrap_or(Absent)
}

/// The session has started `vite --port 5173`, as process 4242.
pub fn has_started(selection: &Selection) -> bool {
    match selection {
        Selection::Id(pid) => *pid == 4242,
        Selection::Named { pattern, whole_line } => {
            pattern.is_match(if *whole_line { "vite --port 5173" } else { "vite" })
        }
        Selection::Port(port) => *port == 5173,
    }
}

pub struct FakeDisk;

impl Disk for FakeDisk {
    fn resolve(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("/home/u/work/out") {
            Ok(rest) => Path::new("/srv/out").join(rest).components().collect(),
            Err(_) => path.to_owned(),
        }
    }

    fn is_folder(&self, path: &Path) -> bool {
        files().any(|(_, file)| file.starts_with(path) && file != path)
    }

    fn names(&self, folder: &Path, most: usize) -> Option<Vec<String>> {
        let name = |file: PathBuf| Some(file.strip_prefix(folder).ok()?.iter().next()?.to_str()?.to_owned());
        let names: std::collections::BTreeSet<String> = files().filter_map(|(_, file)| name(file)).collect();
        (names.len() <= most).then(|| names.into_iter().collect())
    }

    fn number_in(&self, file: &Path) -> Option<u32> {
        file.ends_with("server.pid").then_some(4242)
    }

    fn members(&self, archive: &Path, _: Packing, _: usize) -> Vec<PathBuf> {
        let is_backup = archive.file_stem().is_some_and(|stem| stem == "backup");
        ["./src/main.rs", "data/rows.csv"].into_iter().filter(|_| is_backup).map(PathBuf::from).collect()
    }
}
