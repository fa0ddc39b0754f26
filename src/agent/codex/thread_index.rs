//! Updates Codex's own index of threads in a guest's home after a move. The index names each thread's file by its full
//! path, and Codex refuses a thread whose file is anywhere else.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::base::paths::Move;

/// Updates those paths in every version of the index that the guest's home has.
pub fn move_codex_threads(guest_home: &Path, moved: &Move) -> anyhow::Result<()> {
    let Ok(files) = guest_home.canonicalize().and_then(|home| home.join(".codex").read_dir()) else { return Ok(()) };
    for file in files.flatten().filter(|file| file.file_type().is_ok_and(|kind| kind.is_file())) {
        if file.file_name().to_str().is_some_and(|name| name.starts_with("state_") && name.ends_with(".sqlite")) {
            // The guest can write this file, so no link is followed and nothing in its schema is run.
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NOFOLLOW;
            let index = Connection::open_with_flags(file.path(), flags)?;
            index.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
            index.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
            let sql = "UPDATE threads SET rollout_path = ?2 || substr(rollout_path, length(?1) + 1)
                       WHERE substr(rollout_path, 1, length(?1)) = ?1";
            index.execute(sql, moved.prefixes())?;
        }
    }
    Ok(())
}
