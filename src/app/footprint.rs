//! Gives memory back to the system once the daemon has gone quiet.

use std::time::Duration;

use tokio::time::sleep;

use crate::store::Store;

const QUIET: Duration = Duration::from_secs(3);

/// Limits glibc to one heap. It would otherwise give each thread that comes and goes, such as the index's writers, a
/// heap whose end `shed` cannot give back.
pub fn keep_to_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no precondition.
    unsafe {
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1);
    }
}

/// Gives memory back whenever the store has been quiet for a while. All work of any size writes to the store, so a
/// quiet store is a quiet daemon.
pub async fn serve(store: Store) {
    let mut changes = store.changes();
    loop {
        changes.mark_unchanged();
        sleep(QUIET).await;
        if !changes.has_changed().unwrap_or_default() {
            shed();
            let _ = changes.changed().await;
        }
    }
}

/// Releases the heap's free pages, which glibc would keep: those that building jieba's dictionary took, for example.
fn shed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no precondition.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}
