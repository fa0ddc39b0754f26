//! The doctor's checks of the home: its settings, database, skills, schedules, backups and free space.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use nix::sys::statvfs::statvfs;
use nix::unistd::{AccessFlags, access};

use super::Doctor;
use super::Finding::{self, Bad, Good, Note};
use crate::base::config::{self, Home};
use crate::base::disk;
use crate::base::model::Time;
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, file_size};
use crate::language::skill::{Broken, Skills};
use crate::ops::common::vet_scheduled;
use crate::store::{Store, is_from_newer_release};
use crate::work::memory::Memories;
use crate::work::{config_editor, schedule};

/// Less free space than this is a fault, as one upload can be as large.
const TOO_LITTLE_ROOM: u64 = 100 << 20;
/// Less free space than this gets a note, as the semantic model needs about as much.
const LITTLE_ROOM: u64 = 1 << 30;

/// Opens and checks the database, if there is one. It reads every page, as damage may lie where nothing has looked yet.
pub(super) fn open_database(home: &Home, lang: Lang) -> (Option<Store>, Option<Finding>) {
    let path = home.database();
    if !path.exists() {
        return (None, None);
    }
    let shown = path.to_string_lossy();
    let open = || {
        let store = Store::open(&path)?;
        store.check_integrity()?;
        crate::app::relocation::settle_unless_running(home, &store).map(|()| store)
    };
    match open() {
        Ok(store) => (Some(store), Some(Good(lang.database_is_good(&shown)))),
        Err(_) if is_from_newer_release(&path) => (None, Some(Bad(lang.home_is_newer(&home.root().to_string_lossy())))),
        Err(error) => (None, Some(Bad(lang.database_is_bad(&shown, &format!("{error:#}"))))),
    }
}

impl Doctor<'_> {
    pub(super) fn settings(&self) -> Vec<Finding> {
        let (home, lang) = (self.home, self.lang);
        let mut findings = vec![Good(lang.settings_are_good(&home.config_file().to_string_lossy()))];
        findings.extend(self.unconfirmed_keys().map(|keys| Note(lang.settings_held(&keys.join(", ")))));
        let is_open_to_others = |path: &Path| path.metadata().is_ok_and(|about| about.mode() & 0o077 != 0);
        if is_open_to_others(home.root()) && is_open_to_others(&home.secrets_file()) {
            findings.push(Bad(lang.secrets_are_exposed(&tidy_path(home.root()))));
        }
        findings.extend(self.misnamed_files());
        findings.extend(self.files_not_in_utf8());
        findings
    }

    pub(super) fn folders(&self) -> Vec<Finding> {
        [self.home.root(), &self.config.workspace].map(|path| self.folder(path)).into()
    }

    pub(super) fn skills(&self) -> Vec<Finding> {
        let (skills, broken) = Skills::load_the_good(&self.home.skills());
        let listed = skills.list(self.lang);
        let good = self.lang.skills_are_good(listed.len(), listed.iter().filter(|skill| skill.is_users).count());
        let explain = |it: &Broken| {
            Bad(self.lang.skill_file_broken(&tidy_path(&it.file), it.line, &self.lang.skill_fault(&it.cause)))
        };
        [Good(good)].into_iter().chain(broken.iter().map(explain)).collect()
    }

    pub(super) fn schedules(&self) -> Vec<Finding> {
        let (folder, lang) = (self.home.schedules(), self.lang);
        let known = self.store.as_ref().and_then(|store| store.all_schedules().ok()).unwrap_or_default();
        let files = match schedule::examine(&folder, &known, vet_scheduled, lang, Time::now()) {
            Ok(files) => files,
            Err(_) if !folder.exists() => Vec::new(),
            Err(error) => return vec![Bad(lang.folder_is_unreadable(&tidy_path(&folder), &error.to_string()))],
        };
        let good = Good(lang.schedules_are_good(files.iter().filter(|(_, fault)| fault.is_none()).count()));
        let broken = files.iter().filter_map(|(path, fault)| Some((tidy_path(path), fault.as_ref()?)));
        [good].into_iter().chain(broken.map(|(path, fault)| Bad(lang.schedule_file_broken(&path, fault)))).collect()
    }

    pub(super) fn last_backup(&self) -> Finding {
        let backups = std::fs::read_dir(self.home.backups()).into_iter().flatten().flatten();
        let whole = backups.filter(|backup| !backup.file_name().to_string_lossy().starts_with('.'));
        match whole.filter_map(|backup| backup.metadata().ok()?.modified().ok()).max() {
            Some(latest) => Good(self.lang.last_backup(&Time::from(latest).local().strftime("%F %R").to_string())),
            None => Note(self.lang.no_backup()),
        }
    }

    /// Finds files with names such as `config.toml.txt`. Notepad adds `.txt` to a name, and Windows then hides it.
    fn misnamed_files(&self) -> Vec<Finding> {
        let folders = [self.home.root().to_owned(), self.home.skills(), self.home.schedules()];
        let files =
            folders.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| tidy_path(&entry.path()));
        let is_misnamed =
            |file: &String| !file.ends_with(".toml") && file.to_lowercase().trim_end_matches(".txt").ends_with(".toml");
        files.filter(is_misnamed).map(|file| Note(self.lang.file_is_misnamed(&file))).collect()
    }

    fn files_not_in_utf8(&self) -> Vec<Finding> {
        let home = self.home;
        let toml = [home.root().to_owned(), home.skills(), home.schedules()].map(|folder| (folder, "toml"));
        let memories = Memories::FOLDERS.map(|kind| (home.memories().join(kind), "md"));
        let folders = toml.into_iter().chain(memories);
        folders.flat_map(|(folder, ending)| disk::encoding_notes(&folder, ending, self.lang)).map(Note).collect()
    }

    fn unconfirmed_keys(&self) -> Option<Vec<String>> {
        let file = config::check(&config::read(self.home).ok()?).ok()?;
        config_editor::unconfirmed(self.store.as_ref()?, &file).ok().filter(|keys| !keys.is_empty())
    }

    /// Checks that a folder is writable and has room. A missing one will be made, so its nearest
    /// existing ancestor counts.
    fn folder(&self, path: &Path) -> Finding {
        let shown = path.to_string_lossy();
        let nearest = path.ancestors().find(|path| path.exists());
        match nearest.filter(|nearest| nearest.is_dir() && access(*nearest, AccessFlags::W_OK).is_ok()) {
            Some(nearest) => room(&shown, free_bytes(nearest), self.lang),
            None => Bad(self.lang.folder_is_bad(&shown)),
        }
    }
}

/// Returns the free space, or `None` on the network and virtual file systems that do not say.
fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = statvfs(folder).ok().filter(|disk| disk.blocks() > 0)?;
    u64::try_from(u128::from(disk.blocks_available()) * u128::from(disk.fragment_size())).ok()
}

fn room(folder: &str, free: Option<u64>, lang: Lang) -> Finding {
    let size = free.map_or_else(|| lang.unknown(), file_size);
    match free {
        Some(..TOO_LITTLE_ROOM) => Bad(lang.disk_is_nearly_full(folder, &size)),
        Some(TOO_LITTLE_ROOM..LITTLE_ROOM) => Note(lang.disk_is_nearly_full(folder, &size)),
        _ => Good(lang.folder_is_good(folder, &size)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn little_room_is_a_note_and_next_to_none_a_fault() {
        let found = [Some(0), Some(500 << 20), Some(3 << 30), None].map(|free| room("/a", free, Lang::En));
        let [Bad(_), Note(little), Good(much), Good(_)] = found else { panic!("the kinds are wrong") };
        assert!(little.contains("500 MB") && much.contains("3 GB"), "{little} {much}");
    }
}
