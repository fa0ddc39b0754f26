//! The sandbox for a process tree: what it may reach, and how the kernel enforces that.
//!
//! The daemon describes a `Confinement`, and the tree's guardian puts it in force. Landlock limits every confined tree
//! to the places that are listed. A tree that has `Limits` is isolated as well: it gets namespaces of its own, in which
//! only those places exist and the only way out of the network is its `Gateway`.

#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(target_os = "linux")]
mod namespaces;
#[cfg(not(target_os = "linux"))]
mod other;
mod places;
#[cfg(target_os = "linux")]
mod seccomp;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

#[cfg(target_os = "linux")]
use self::linux as platform;
#[cfg(not(target_os = "linux"))]
use self::other as platform;
use self::places::{Access, Places};
pub use self::platform::gaps;
pub(super) use self::platform::{Enforcer, probe};
use crate::base::config::Home;
use crate::base::model::Gap;
use crate::base::paths::user_home;

/// The user and group that root's isolated children become. No distribution gives this number out.
pub const STRANGER: u32 = 65533;
/// The variable in which a guardian gets its child's `Confinement`, as JSON.
pub(super) const VARIABLE: &str = "WECREW_CONFINEMENT";
pub(super) const PROBE_FLAG: &str = "--try-confinement";

/// Where programs and their libraries, certificates and locales are kept.
const SYSTEM: [&str; 13] = [
    "/bin",
    "/etc",
    "/gnu",
    "/home/linuxbrew",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix",
    "/opt",
    "/run/current-system",
    "/sbin",
    "/sys",
    "/usr",
];
const BASIC_VARIABLES: [&str; 9] =
    ["HOME", "PATH", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "LD_LIBRARY_PATH", "DO_NOT_TRACK"];

/// The description of a sandbox: the paths, environment, gateway and limits that a process tree gets.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Confinement {
    places: Places,
    /// Present for a tree that works for somebody other than the owner.
    pub limits: Option<Limits>,
    /// Whether the tree gets namespaces, which the supervisor decides.
    pub(super) is_isolated: bool,
    /// The port of `gateway`, for the guardian.
    port: Option<u16>,
    #[serde(skip)]
    pub(super) gateway: Option<Arc<dyn Gateway>>,
    /// What the owner has agreed may stay open. With any other gap, a tree that has `limits` does not start.
    #[serde(skip)]
    pub tolerated: Vec<Gap>,
    /// The tree's environment, in place of the daemon's.
    #[serde(skip)]
    pub env: Vec<(OsString, OsString)>,
}

/// The caps on memory and processes for a tree that works for somebody other than the owner.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    /// For all of the tree's processes together.
    pub memory_bytes: u64,
    /// Threads count too.
    pub processes: u64,
}

/// The one server of the daemon's that an isolated tree can reach. It is kept for as long as the tree runs.
pub trait Gateway: Send + Sync {
    /// The port at which the tree finds it on its own loopback.
    fn port(&self) -> u16;

    /// Serves a listener that is in the tree's network. The future is dropped when the tree has ended.
    fn serve(self: Arc<Self>, listener: TcpListener) -> BoxFuture<'static, ()>;
}

impl Confinement {
    /// Returns a confinement that is just wide enough for a program of the system to run.
    pub fn bare() -> Confinement {
        let mut bare = Confinement::default();
        bare.add_around_homes(SYSTEM.map(PathBuf::from), Access::System);
        bare.let_read(std::env::split_paths(&std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default()));
        bare.pass_on(&BASIC_VARIABLES);
        bare
    }

    /// Lets the tree read these places. The owner's home and wecrew's stay closed, should either lie beneath one of
    /// them.
    pub fn let_read(&mut self, places: impl IntoIterator<Item = PathBuf>) {
        self.add_around_homes(places, Access::Read);
    }

    /// Lets the tree write in a folder. Returns the folder's real path, if it exists.
    pub fn let_write(&mut self, folder: &Path) -> Option<PathBuf> {
        self.places.add(folder, Access::Write)
    }

    /// Lets the tree make only plain files and folders there, so that whatever the daemon opens leads nowhere else.
    pub fn let_write_plainly(&mut self, folder: &Path) {
        self.places.add(folder, Access::WritePlainly);
    }

    pub fn let_connect(&mut self, socket: &Path) {
        self.places.add(socket, Access::Connect);
    }

    /// Makes a link work where it leads to something that the tree may read anyway.
    pub fn let_follow(&mut self, link: &Path) {
        self.places.add_links_of(link);
    }

    /// Lets the tree read a program, and the packages beside it if it is from npm.
    pub fn let_run(&mut self, program: &Path) {
        let Some(program) = self.places.follow(program) else { return };
        let packages = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
        self.let_read([packages.unwrap_or(&program).to_owned()]);
        // Bun finds no package unless it can look into the project that they belong to.
        if let Some(project) = packages.and_then(Path::parent).filter(|project| !user_home().starts_with(project)) {
            self.places.add(&project.join("package.json"), Access::Read);
            self.places.add(project, Access::List);
        }
    }

    /// Whether the tree may read what is at this real path.
    pub fn shows(&self, real: &Path) -> bool {
        self.places.shows(real)
    }

    pub fn let_reach(&mut self, gateway: Arc<dyn Gateway>) {
        (self.port, self.gateway) = (Some(gateway.port()), Some(gateway));
    }

    /// Takes variables from the daemon's environment. A name that ends in `*` is a prefix.
    pub fn pass_on(&mut self, names: &[impl AsRef<str>]) {
        let is_named = |variable: &str| {
            let mut names = names.iter().map(AsRef::as_ref);
            names.any(|name| name.strip_suffix('*').map_or(name == variable, |prefix| variable.starts_with(prefix)))
        };
        self.env.extend(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_named)));
    }

    pub fn set(&mut self, variable: impl Into<OsString>, value: impl Into<OsString>) {
        self.env.push((variable.into(), value.into()));
    }

    fn add_around_homes(&mut self, places: impl IntoIterator<Item = PathBuf>, access: Access) {
        let homes = [user_home()].into_iter().chain(Home::from_env().map(|home| home.root().to_owned()));
        let homes: Vec<_> = homes.filter_map(|home| home.canonicalize().ok()).filter(|home| home != "/").collect();
        places.into_iter().for_each(|place| self.places.add_around(&place, &homes, access));
    }
}

/// Whether a tree that has `Limits` gets namespaces on this computer, and with them a network of its own.
pub fn can_isolate() -> bool {
    !gaps().contains(&Gap::LocalServices)
}
