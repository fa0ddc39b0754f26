//! Puts one package in place.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use super::error::disk;
use super::manifest::{Package, Pinned, Source};
use super::{Components, InstallError, Progress, download, npm, wheel};

const LOCK_RETRY: Duration = Duration::from_millis(200);

impl Components {
    pub(super) async fn install_package(
        &self,
        package: &'static Package,
        from: Option<&Path>,
        progress: &impl Fn(Progress),
    ) -> Result<(), InstallError> {
        let (place, held) = (self.place(package), self.holds(package));
        if held && are_intact(&package.files, &place, progress).await? {
            return Ok(());
        }
        let partial = self.folder.join(".partial").join(package.folder_name());
        fs::create_dir_all(&partial).map_err(disk(&self.folder))?;
        let _lock = lock(&partial.with_added_extension("lock"), progress).await?;
        if !held && self.holds(package) {
            // Another install was quicker. It may have left the folder that was made above.
            let _ = fs::remove_dir(&partial);
            return Ok(());
        }

        // Downloads outlive a failure. Everything else is done in a folder with a fresh name, out of the way of
        // a pip or npm that is still dying with a killed install.
        let (downloads, attempts) = (partial.join("downloads"), partial.join("attempts"));
        let _ = tokio::fs::remove_dir_all(&attempts).await;
        let attempt = attempts.join(format!("{:x}", fastrand::u64(..)));
        for folder in [&downloads, &attempt] {
            fs::create_dir_all(folder).map_err(disk(folder))?;
        }
        let ready = match &package.source {
            Source::Hub { repository, revision } => {
                for file in &package.files {
                    match from {
                        Some(folder) => copy(file, folder, &downloads, progress).await?,
                        None => {
                            download::from_hub(&self.hub(), repository, revision, file, &downloads, progress).await?;
                            keep_if_intact(file, &downloads, progress).await?;
                        }
                    }
                }
                &downloads
            }
            Source::Wheel(wheel) => {
                match from {
                    Some(folder) => copy(&wheel.file, folder, &attempt, progress).await?,
                    None => {
                        progress(Progress::Running { tool: "pip", about_size: wheel.file.size });
                        wheel::download(&self.supervisor, wheel, &attempt).await?;
                        keep_if_intact(&wheel.file, &attempt, progress).await?;
                    }
                }
                let folder = attempt.clone();
                off_thread(move || wheel::unpack(wheel, &package.files, &folder)).await.map_err(disk(&attempt))?;
                &attempt
            }
            &Source::Npm { about_size } => {
                progress(Progress::Running { tool: "npm", about_size });
                npm::install(&self.supervisor, &attempt, from).await?;
                &attempt
            }
        };

        if place.exists() {
            fs::rename(&place, attempts.join("damaged")).map_err(disk(&place))?;
        }
        fs::rename(ready, &place).map_err(disk(&place))?;
        let _ = tokio::fs::remove_dir_all(&partial).await;
        Ok(())
    }
}

/// Waits for the lock on a package's install. The lock lasts as long as the file is open, however the process ends.
async fn lock(path: &Path, progress: &impl Fn(Progress)) -> Result<File, InstallError> {
    let file = File::options().create(true).append(true).open(path).map_err(disk(path))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => progress(Progress::Waiting),
            Err(TryLockError::Error(error)) => return Err(disk(path)(error)),
        }
        tokio::time::sleep(LOCK_RETRY).await;
    }
}

/// Copies a pinned file from a local folder. The original is checked first, so that a wrong one does not replace a
/// download that could be resumed.
async fn copy(file: &'static Pinned, from: &Path, to: &Path, progress: &impl Fn(Progress)) -> Result<(), InstallError> {
    let (original, copy) = (file.within(from), file.within(to));
    if !are_intact(std::slice::from_ref(file), from, progress).await? {
        return Err(InstallError::Mismatch(original.display().to_string()));
    }
    let write = move || {
        let mut copy = File::create(copy)?;
        io::copy(&mut File::open(original)?, &mut copy)?;
        copy.sync_all()
    };
    off_thread(write).await.map_err(disk(to))
}

async fn keep_if_intact(
    file: &'static Pinned,
    folder: &Path,
    progress: &impl Fn(Progress),
) -> Result<(), InstallError> {
    if are_intact(std::slice::from_ref(file), folder, progress).await? {
        return Ok(());
    }
    let _ = tokio::fs::remove_file(file.within(folder)).await;
    Err(InstallError::Mismatch(file.name().to_owned()))
}

async fn are_intact(
    files: &'static [Pinned],
    folder: &Path,
    progress: &impl Fn(Progress),
) -> Result<bool, InstallError> {
    for file in files {
        progress(Progress::Checking { file: file.name() });
        let owned = folder.to_owned();
        if !off_thread(move || file.is_intact_in(&owned)).await.map_err(disk(&file.within(folder)))? {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
