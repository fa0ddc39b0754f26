//! Why an install failed.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::text::Lang;

/// Why a component could not be installed. `explain` words it for the user.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.explain(Lang::En))]
pub enum InstallError {
    /// There is no build for the named system.
    Unsupported(String),
    /// This binary was built without the named cargo feature.
    NotBuiltIn(&'static str),
    NoPip,
    NoNpm,
    Tool {
        tool: &'static str,
        said: String,
    },
    DoesNotRun(String),
    /// The model hub on this host gives no answer.
    NoHub {
        host: String,
        cause: String,
    },
    /// What was given as a mirror is not a web address.
    NoAddress,
    Download {
        file: &'static str,
        cause: String,
    },
    /// The named file is not the pinned one.
    Mismatch(String),
    NoFolder(PathBuf),
    NotInFolder {
        folder: PathBuf,
        files: Vec<&'static str>,
    },
    Disk {
        path: PathBuf,
        cause: io::Error,
    },
}

impl InstallError {
    /// Returns a message with the cause and the remedy.
    pub fn explain(&self, lang: Lang) -> String {
        match self {
            Self::Unsupported(system) => lang.no_build_for_system(system),
            Self::NotBuiltIn(feature) => lang.built_without(feature),
            Self::NoPip => lang.pip_missing(),
            Self::NoNpm => lang.npm_missing(),
            Self::Tool { tool, said } => lang.package_tool_failed(tool, said),
            Self::DoesNotRun(said) => lang.installed_omp_fails(said),
            Self::NoHub { host, cause } => lang.hub_is_out_of_reach(host, cause) + &lang.how_to_name_a_mirror(),
            Self::NoAddress => lang.mirror_is_no_address(),
            Self::Download { file, cause } => lang.hub_download_failed(file, cause),
            Self::Mismatch(file) => lang.hash_mismatch(file),
            Self::NoFolder(folder) => lang.no_source_folder(&folder.to_string_lossy()),
            Self::NotInFolder { folder, files } => lang.not_in_folder(&folder.to_string_lossy(), &files.join(", ")),
            Self::Disk { path, cause } => lang.install_disk_failed(&path.to_string_lossy(), &cause.to_string()),
        }
    }
}

pub(super) fn disk(path: &Path) -> impl FnOnce(io::Error) -> InstallError {
    move |cause| InstallError::Disk { path: path.to_owned(), cause }
}
