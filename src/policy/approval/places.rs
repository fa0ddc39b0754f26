//! Classifies paths: the workspace, temporary folders, wecrew's home, credentials and so on.

use std::path::{Path, PathBuf};

use super::CallContext;
use super::args::among;
use crate::base::model::Rule;
use crate::base::redact::credential_files;
use crate::base::system_folders::{beneath, is_installed, is_kernels, lies_in, usual_form};

/// The call context's folders, with their links followed.
pub struct Places {
    pub workspace: PathBuf,
    user_home: PathBuf,
    guards_reads: bool,
    wecrew_home: PathBuf,
    readable: Vec<PathBuf>,
    scratch: Vec<PathBuf>,
    credentials: Vec<PathBuf>,
    trusted: Vec<(PathBuf, Rule)>,
}

/// The kind of place that a path lies in, which decides whether a write there needs approval.
pub enum Zone<'a> {
    /// A device that stores nothing, such as `/dev/null`.
    Sink,
    /// Devices and the kernel's settings.
    System,
    Workspace,
    Scratch,
    Trusted(&'a Rule),
    Outside,
}

impl Places {
    pub fn new(context: &CallContext) -> Self {
        let resolve = |path: &Path| context.disk.resolve(path);
        let user_home = resolve(context.user_home);
        let trusted = context.rules.iter().filter_map(|rule| match rule {
            Rule::Trust(folder) if folder.is_absolute() => Some((resolve(folder), rule.clone())),
            _ => None,
        });
        let mut credentials = credential_files::places(&usual_form(&user_home));
        if user_home != context.user_home {
            credentials.extend(credential_files::places(&usual_form(context.user_home)));
        }
        Places {
            workspace: resolve(context.workspace),
            wecrew_home: resolve(context.wecrew_home),
            readable: context.readable.iter().map(|path| resolve(path)).collect(),
            scratch: context.scratch.iter().map(|path| resolve(path)).collect(),
            trusted: trusted.collect(),
            credentials,
            guards_reads: context.guards_reads,
            user_home,
        }
    }

    pub fn zone(&self, path: &Path) -> Zone<'_> {
        // A home that lies in a temporary folder is still a home.
        let in_scratch = |scratch: &PathBuf| {
            path.starts_with(scratch) && !(path.starts_with(&self.user_home) && self.user_home.starts_with(scratch))
        };
        if is_sink(path) {
            Zone::Sink
        } else if path.starts_with(&self.workspace) {
            Zone::Workspace
        } else if self.scratch.iter().any(in_scratch) {
            Zone::Scratch
        } else if is_kernels(path) {
            Zone::System
        } else {
            let trusted = self.trusted.iter().find(|(folder, _)| path.starts_with(folder));
            trusted.map_or(Zone::Outside, |(_, rule)| Zone::Trusted(rule))
        }
    }

    pub(super) fn is_own_home(&self, path: &Path) -> bool {
        // A guest's workspace and scratch folder lie inside.
        let lent = |folder: &PathBuf| {
            path.starts_with(folder) && folder.starts_with(&self.wecrew_home) && *folder != self.wecrew_home
        };
        may_be_within(&usual_form(path), &usual_form(&self.wecrew_home))
            && !lent(&self.workspace)
            && !self.scratch.iter().any(lent)
    }

    pub(super) fn is_readable(&self, path: &Path) -> bool {
        self.readable.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether reads are guarded and this path is the owner's private one. The system's programs and settings are not.
    pub fn is_private(&self, path: &Path) -> bool {
        let of_the_system = is_installed(path) || ["/opt", "/nix"].iter().any(|folder| lies_in(path, folder));
        self.guards_reads
            && matches!(self.zone(path), Zone::Outside)
            && !self.is_readable(path)
            && (!of_the_system || path.starts_with(&self.user_home))
    }

    pub(super) fn is_among_credentials(&self, path: &Path) -> bool {
        let path = usual_form(path);
        self.credentials.iter().any(|place| may_be_within(&path, place))
    }

    pub fn holds_credentials(&self, folder: &Path) -> bool {
        let usual = usual_form(folder);
        self.credentials.iter().any(|place| beneath(place, &usual).is_some()) || lies_in(&self.wecrew_home, folder)
    }

    /// The rule to offer for writing in a folder outside the workspace.
    pub fn trust(&self, folder: &Path) -> Option<Rule> {
        let folder = folder.ancestors().find(|folder| !folder.to_string_lossy().contains(WILDCARDS))?;
        // People keep things of their own in a folder beneath one of these, such as `/usr/local/share/app`.
        let is_whole = |top: &&str| lies_in(top.as_ref(), folder);
        let of_the_system = is_installed(folder) && !lies_in(folder, "/usr")
            || ["/usr", "/var", "/private", "/home", "/Users"].iter().any(is_whole);
        (!of_the_system && !self.holds_credentials(folder)).then(|| Rule::Trust(folder.to_owned()))
    }
}

pub const WILDCARDS: [char; 3] = ['*', '?', '['];

pub fn is_sink(path: &Path) -> bool {
    let Ok(device) = path.strip_prefix("/dev") else { return false };
    device
        .iter()
        .next()
        .is_some_and(|name| among(&name.to_string_lossy(), "null zero stdin stdout stderr tty fd tcp udp"))
}

/// Like `starts_with`, for a path that may hold wildcards. Case is ignored, as macOS ignores it.
fn may_be_within(path: &Path, place: &Path) -> bool {
    let mut parts = path.iter();
    place.iter().all(|name| {
        parts.next().is_some_and(|part| {
            part.eq_ignore_ascii_case(name) || {
                let (part, name) = (part.to_string_lossy(), name.to_string_lossy());
                let (Some((start, _)), Some((_, end))) =
                    (part.split_once(WILDCARDS), part.rsplit_once(['*', '?', ']']))
                else {
                    return false;
                };
                // A wildcard does not match a leading dot.
                name.starts_with(start) && name.ends_with(end) && !(start.is_empty() && name.starts_with('.'))
            }
        })
    })
}
