//! Takes files out of Python wheels. The user's own pip fetches them, as it knows their mirrors and proxies.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::manifest::{Pinned, Wheel};
use super::{InstallError, tool};
use crate::base::process::{Spec, Supervisor};

const WAYS_TO_PIP: [(&str, &[&str]); 3] = [("pip3", &[]), ("pip", &[]), ("python3", &["-m", "pip"])];
/// Names the one pinned file, whichever Python runs pip.
const EXACT_WHEEL: [&str; 4] = ["--no-deps", "--only-binary=:all:", "--python-version=3.12", "--implementation=cp"];

pub async fn download(supervisor: &Arc<Supervisor>, wheel: &Wheel, folder: &Path) -> Result<(), InstallError> {
    for (program, opening) in WAYS_TO_PIP {
        let pip = |args: &[&str]| Spec {
            args: opening.iter().chain(args).map(OsString::from).collect(),
            // Nothing is installed into Python, so there is no reason to insist on a virtual environment.
            env: vec![("PIP_REQUIRE_VIRTUALENV".into(), "false".into())],
            ..Spec::new(program)
        };
        if tool::run(supervisor, pip(&["--version"])).await.is_ok() {
            let mut spec = pip(&["download", "--disable-pip-version-check", "--platform", &wheel.platform]);
            spec.args.extend(EXACT_WHEEL.map(OsString::from));
            spec.args.extend(["--dest".into(), folder.into(), wheel.requirement.clone().into()]);
            return tool::run(supervisor, spec).await.map_err(|said| InstallError::Tool { tool: "pip", said });
        }
    }
    Err(InstallError::NoPip)
}

/// Replaces the wheel in `folder` with the wanted files.
pub fn unpack(wheel: &Wheel, wanted: &[Pinned], folder: &Path) -> io::Result<()> {
    let path = wheel.file.within(folder);
    let mut archive = zip::ZipArchive::new(File::open(&path)?)?;
    for file in wanted {
        let mut output = File::create(file.within(folder))?;
        io::copy(&mut archive.by_name(&file.path)?, &mut output)?;
        output.sync_all()?;
    }
    std::fs::remove_file(path)
}
