//! Gives memory back to the system once the daemon has gone quiet.

use std::time::Duration;

use tokio::time::sleep;

use crate::store::Store;

const QUIET: Duration = Duration::from_secs(3);

/// glibc would give each thread that comes and goes, such as the index's writers, a heap whose end `shed` cannot give back.
pub fn keep_to_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no precondition.
    unsafe {
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1);
    }
}

/// All work of any size writes to the store, so a quiet store is a quiet daemon.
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

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64")))]
fn shed() {}

/// glibc keeps freed memory, such as what building jieba's dictionary took. And most of the code that was run, the
/// start above all, is not run again: unmapped, it stays in the file cache only while the system has room for it.
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
fn shed() {
    use nix::libc::{self, c_int, c_void};

    unsafe extern "C" fn unmap_first(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader gives a valid description, which points to that many segments.
        let (base, segments) = unsafe {
            ((*object).dlpi_addr, std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into()))
        };
        // SAFETY: it only reads a constant.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        for segment in segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_W == 0) {
            let start = base + segment.p_vaddr;
            let (start, end) = (start.next_multiple_of(page), (start + segment.p_filesz) / page * page);
            // SAFETY: these whole pages were never writable, so a fault brings back the same bytes from the file.
            unsafe { libc::madvise(start as *mut c_void, end.saturating_sub(start) as usize, libc::MADV_DONTNEED) };
        }
        // The first object is the program itself, and this ends the walk.
        1
    }

    // SAFETY: neither has a precondition, and the callback ignores its data.
    unsafe {
        libc::malloc_trim(0);
        libc::dl_iterate_phdr(Some(unmap_first), std::ptr::null_mut());
    }
}
