//! Installs omp and bun with the user's own npm. The lockfile has hashes but no addresses, so their mirror is used.

use std::env::consts::{ARCH, OS};
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::Arc;

use super::error::disk;
use super::{InstallError, manifest, tool};
use crate::base::process::{Spec, Supervisor, find_program};

pub const LAUNCHER: &str = "bin/omp";
const BUN: &str = "bin/bun";
const OMP_SCRIPT: &str = "node_modules/@oh-my-pi/pi-coding-agent/dist/cli.js";
const FILES: [(&str, &str); 3] = [
    ("package.json", include_str!("../../../vendor/omp/package.json")),
    ("package-lock.json", include_str!("../../../vendor/omp/package-lock.json")),
    (LAUNCHER, include_str!("../../../vendor/omp/omp")),
];
/// Install scripts would fetch further, unpinned files from hosts that have no mirror.
const ARGUMENTS: [&str; 10] = [
    "ci",
    "--ignore-scripts",
    "--include=optional",
    "--engine-strict=false",
    // Its own pauses keep a person waiting for over a minute when there is no network.
    "--fetch-retry-mintimeout=1000",
    "--fetch-retry-maxtimeout=3000",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--loglevel=error",
];

pub fn is_complete(folder: &Path) -> bool {
    [LAUNCHER, BUN, OMP_SCRIPT].iter().all(|file| folder.join(file).is_file())
}

/// Installs omp and bun into `folder`. With `cache`, an npm cache, everything is taken from there.
pub async fn install(supervisor: &Arc<Supervisor>, folder: &Path, cache: Option<&Path>) -> Result<(), InstallError> {
    let bun_package = match (OS, ARCH) {
        ("linux", "x86_64") => "bun-linux-x64",
        ("linux", "aarch64") => "bun-linux-aarch64",
        ("macos", "x86_64") => "bun-darwin-x64",
        ("macos", "aarch64") => "bun-darwin-aarch64",
        _ => return Err(InstallError::Unsupported(manifest::this_system())),
    };
    let npm = find_program("npm").ok_or(InstallError::NoNpm)?;
    lay_out(folder, bun_package).map_err(disk(folder))?;
    let mut args = Vec::from(ARGUMENTS.map(OsString::from));
    if let Some(cache) = cache {
        args.extend(["--offline".into(), "--cache".into(), std::path::absolute(cache).map_err(disk(cache))?.into()]);
    }
    let spec = Spec { args, cwd: Some(folder.to_owned()), ..Spec::new(npm) };
    tool::run(supervisor, spec).await.map_err(|said| InstallError::Tool { tool: "npm", said })?;

    // The builds for each system are optional packages, which npm leaves out in silence when their download fails.
    let trial = Spec { args: vec!["--version".into()], ..Spec::new(folder.join(LAUNCHER)) };
    tool::run(supervisor, trial).await.map_err(InstallError::DoesNotRun)
}

fn lay_out(folder: &Path, bun_package: &str) -> io::Result<()> {
    fs::create_dir(folder.join("bin"))?;
    for (name, content) in FILES {
        fs::write(folder.join(name), content)?;
    }
    fs::set_permissions(folder.join(LAUNCHER), PermissionsExt::from_mode(0o755))?;
    symlink(format!("../node_modules/@oven/{bun_package}/bin/bun"), folder.join(BUN))
}
