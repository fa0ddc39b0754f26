//! Lets a guardian find the orphans of its tree.
//!
//! On Linux they become the guardian's own children. On macOS it takes a `Census` whenever one of the tree forks or
//! exits, and keeps that in the tree's record.

pub use self::platform::Orphans;

#[cfg(target_os = "linux")]
mod platform {
    use std::io;
    use std::os::fd::BorrowedFd;

    use crate::base::process::record::Record;

    pub struct Orphans;

    impl Orphans {
        pub fn adopt() -> io::Result<Orphans> {
            Ok(nix::sys::prctl::set_child_subreaper(true).map(|()| Orphans)?)
        }

        pub fn news(&self) -> Option<BorrowedFd<'_>> {
            None
        }

        pub fn follow(&mut self, _: &Record) {}
    }
}

#[cfg(target_os = "macos")]
mod platform {
    use std::io;
    use std::os::fd::{AsFd, BorrowedFd};

    use nix::libc::timespec;
    use nix::sys::event::{EvFlags, EventFilter, FilterFlag, KEvent, Kqueue};

    use crate::base::process::census::Census;
    use crate::base::process::record::Record;

    const AT_ONCE: Option<timespec> = Some(timespec { tv_sec: 0, tv_nsec: 0 });

    pub struct Orphans {
        events: Kqueue,
        census: Census,
    }

    impl Orphans {
        pub fn adopt() -> io::Result<Orphans> {
            Ok(Orphans { events: Kqueue::new()?, census: Census::default() })
        }

        /// Returns what becomes readable when `follow` is due.
        pub fn news(&self) -> Option<BorrowedFd<'_>> {
            Some(self.events.as_fd())
        }

        pub fn follow(&mut self, record: &Record) {
            let of = |pid: i32| {
                let (how, what) = (EvFlags::EV_ADD | EvFlags::EV_CLEAR, FilterFlag::NOTE_FORK | FilterFlag::NOTE_EXIT);
                KEvent::new(pid as usize, EventFilter::EVFILT_PROC, how, what, 0, 0)
            };
            let _ = self.events.kevent(&[], &mut [of(0); 64], AT_ONCE);
            // A newcomer may fork before it is watched, so it takes another look. A busy tree cuts that short with news.
            for _ in 0..3 {
                let newcomers = self.census.update(std::process::id() as i32);
                if newcomers.is_empty() {
                    break;
                }
                // This fails for one that has gone again.
                newcomers.into_iter().for_each(|pid| _ = self.events.kevent(&[of(pid)], &mut [], AT_ONCE));
                let _ = record.note_members(self.census.identities());
            }
        }
    }
}
