//! Installs and finds the optional components: semantic search, reranking, OCR and omp.
//!
//! A component is one or two packages of the manifest. Each package is put together under `.partial/` and then renamed
//! into place, so whoever finds its folder finds it whole, and nothing but the disk needs to be asked.

mod download;
mod error;
mod hub;
mod install;
mod installer;
mod manifest;
mod npm;
mod tool;
mod wheel;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::error::InstallError;
pub use self::installer::Installer;
use self::manifest::{Package, PackageName, Source};
use crate::base::process::Supervisor;
use crate::base::text::{Lang, file_size};

// An optional feature that is downloaded on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Component {
    Semantic,
    Rerank,
    Ocr,
    Omp,
}

/// What an install is doing at the moment, for showing to the user.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// It waits for another install of the same package.
    Waiting,
    /// How many bytes of one file have come. It is reported often.
    Downloading {
        file: &'static str,
        done: u64,
        total: u64,
    },
    /// pip or npm is running. They do not tell how far they are.
    Running {
        tool: &'static str,
        about_size: u64,
    },
    Checking {
        file: &'static str,
    },
}

/// The folder of installed components. It installs them, and gives the paths of their files.
#[derive(Clone)]
pub struct Components {
    folder: Arc<Path>,
    supervisor: Arc<Supervisor>,
    /// The mirror of the model hub that has been given for this install.
    mirror: Option<String>,
}

/// The files of the two OCR models, of which one finds text in a picture and the other reads it.
pub struct OcrModels {
    pub detection: PathBuf,
    pub recognition: PathBuf,
}

impl Component {
    pub const ALL: [Component; 4] = [Component::Semantic, Component::Rerank, Component::Ocr, Component::Omp];

    pub fn name(self) -> &'static str {
        match self {
            Component::Semantic => "semantic",
            Component::Rerank => "rerank",
            Component::Ocr => "ocr",
            Component::Omp => "omp",
        }
    }

    pub fn description(self, lang: Lang) -> String {
        match self {
            Component::Semantic => lang.semantic_is_for(),
            Component::Rerank => lang.rerank_is_for(),
            Component::Ocr => lang.ocr_is_for(),
            Component::Omp => lang.omp_is_for(),
        }
    }

    /// Returns how many bytes are downloaded when nothing of it is installed.
    pub fn download_size(self) -> u64 {
        self.packages().into_iter().flatten().map(Package::download_size).sum()
    }

    pub fn licences(self) -> Vec<&'static str> {
        self.packages().into_iter().flatten().map(|package| package.licence.as_str()).collect()
    }

    /// Returns the cargo feature that it needs, if this binary was built without that.
    fn missing_feature(self) -> Option<&'static str> {
        match self {
            Component::Semantic | Component::Rerank if !cfg!(feature = "embedding") => Some("embedding"),
            Component::Ocr if !cfg!(feature = "ocr") => Some("ocr"),
            _ => None,
        }
    }

    /// Returns its packages, or `None` if it cannot run on this system.
    fn packages(self) -> Option<Vec<&'static Package>> {
        let names: &[PackageName] = match self {
            Component::Semantic => &[PackageName::Onnxruntime, PackageName::Minilm],
            Component::Rerank => &[PackageName::Onnxruntime, PackageName::Reranker],
            Component::Ocr => &[PackageName::Onnxruntime, PackageName::PpOcr],
            Component::Omp => &[PackageName::Omp],
        };
        names.iter().map(|name| name.package()).collect()
    }
}

impl Progress {
    pub fn describe(&self, lang: Lang) -> String {
        match *self {
            Progress::Waiting => lang.waiting_for_other_install(),
            Progress::Downloading { file, done, total } => {
                lang.downloading_file(file, &file_size(done), &file_size(total))
            }
            Progress::Running { tool, about_size } => lang.fetching_with(tool, &file_size(about_size)),
            Progress::Checking { file } => lang.checking_file(file),
        }
    }
}

impl Components {
    /// The folder need not exist yet, and may be shared between homes.
    pub fn new(folder: PathBuf, supervisor: Arc<Supervisor>) -> Components {
        Components { folder: folder.into(), supervisor, mirror: None }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn is_installed(&self, component: Component) -> bool {
        component.missing_feature().is_none()
            && component.packages().is_some_and(|packages| packages.into_iter().all(|package| self.holds(package)))
    }

    /// Whether a component is missing, and this binary on this system could use it.
    pub fn can_add(&self, component: Component) -> bool {
        component.missing_feature().is_none() && component.packages().is_some() && !self.is_installed(component)
    }

    /// Installs a component, or mends a damaged one. With `from_folder` nothing is downloaded. Safe to cancel, and to
    /// run twice at once.
    pub async fn install(
        &self,
        component: Component,
        from_folder: Option<&Path>,
        progress: impl Fn(Progress),
    ) -> Result<(), InstallError> {
        component.missing_feature().map_or(Ok(()), |feature| Err(InstallError::NotBuiltIn(feature)))?;
        let packages = component.packages().ok_or_else(|| InstallError::Unsupported(manifest::this_system()))?;
        if let Some(folder) = from_folder {
            let wanted = packages.iter().filter(|package| !self.holds(package)).flat_map(|package| package.downloads());
            let missing: Vec<_> =
                wanted.filter(|file| !file.within(folder).is_file()).map(|file| file.name()).collect();
            if !folder.is_dir() {
                return Err(InstallError::NoFolder(folder.to_owned()));
            } else if !missing.is_empty() {
                return Err(InstallError::NotInFolder { folder: folder.to_owned(), files: missing });
            }
        }
        let is_on_hub = |package: &&Package| matches!(package.source, Source::Hub { .. }) && !self.holds(package);
        let needs_hub = from_folder.is_none() && packages.iter().any(is_on_hub);
        if needs_hub {
            self.reach_hub().await?;
        }
        for package in packages {
            self.install_package(package, from_folder, &progress).await?;
        }
        if needs_hub { self.keep_mirror() } else { Ok(()) }
    }

    /// Returns the path of ONNX Runtime's shared library. Set ORT_DISABLE_TELEMETRY=1 before loading it.
    pub fn onnx_runtime(&self) -> Option<PathBuf> {
        self.files(PackageName::Onnxruntime)?.pop()
    }

    pub fn ocr_models(&self) -> Option<OcrModels> {
        let [detection, recognition] =
            self.files(PackageName::PpOcr).filter(|_| cfg!(feature = "ocr"))?.try_into().ok()?;
        Some(OcrModels { detection, recognition })
    }

    /// The folder with the default model's weights and tokenizer.
    pub fn embedding_model(&self) -> Option<PathBuf> {
        self.installed(PackageName::Minilm).filter(|_| cfg!(feature = "embedding")).map(|package| self.place(package))
    }

    /// The folder with the reranker's weights and tokenizer.
    pub fn reranker(&self) -> Option<PathBuf> {
        self.installed(PackageName::Reranker).filter(|_| cfg!(feature = "embedding")).map(|package| self.place(package))
    }

    pub fn embedding_model_version() -> String {
        PackageName::Minilm.package().map(Package::folder_name).unwrap_or_default()
    }

    /// Returns a program that runs the pinned omp, with its bun on PATH. Until that is installed, one that an earlier
    /// release has pinned will do.
    pub fn omp(&self) -> Option<PathBuf> {
        let earlier = || {
            let folders = self.folder.read_dir().ok()?.flatten().map(|entry| entry.path());
            folders.filter(|folder| npm::is_complete(folder)).max()
        };
        Some(self.installed(PackageName::Omp).map(|package| self.place(package)).or_else(earlier)?.join(npm::LAUNCHER))
    }

    fn files(&self, name: PackageName) -> Option<Vec<PathBuf>> {
        let package = self.installed(name)?;
        Some(package.files.iter().map(|file| file.within(&self.place(package))).collect())
    }

    fn installed(&self, name: PackageName) -> Option<&'static Package> {
        name.package().filter(|package| self.holds(package))
    }

    fn holds(&self, package: &Package) -> bool {
        let place = self.place(package);
        match package.source {
            Source::Npm { .. } => npm::is_complete(&place),
            Source::Hub { .. } | Source::Wheel(_) => package.files.iter().all(|file| file.has_its_size_in(&place)),
        }
    }

    fn place(&self, package: &Package) -> PathBuf {
        self.folder.join(package.folder_name())
    }
}
