//! What a confined tree may reach. On Linux the kernel holds it to that, through Landlock.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::config::Home;
use crate::paths::user_home;

/// Where programs and their libraries, certificates and locales are kept.
const SYSTEM: [&str; 16] = [
    "/bin",
    "/etc",
    "/gnu",
    "/home/linuxbrew",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix",
    "/opt",
    "/proc",
    "/run/current-system",
    "/run/resolvconf",
    "/run/systemd/resolve",
    "/sbin",
    "/sys",
    "/usr",
];
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const NAME_SERVICES: [&str; 2] = ["/run/nscd", "/run/systemd/resolve"];
const BASIC_VARIABLES: [&str; 9] =
    ["HOME", "PATH", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "LD_LIBRARY_PATH", "DO_NOT_TRACK"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Confinement {
    #[serde(with = "any_paths")]
    pub readable: Vec<PathBuf>,
    /// Folders in which names may be seen, and no more.
    #[serde(with = "any_paths")]
    listable: Vec<PathBuf>,
    #[serde(with = "any_paths")]
    pub writable: Vec<PathBuf>,
    /// Writable, but only with plain files and folders, so that whatever the daemon opens there leads nowhere else.
    #[serde(with = "any_paths")]
    pub watched: Vec<PathBuf>,
    #[serde(with = "any_paths")]
    pub sockets: Vec<PathBuf>,
    /// Without Landlock it does not start at all.
    pub required: bool,
    /// In place of the daemon's environment.
    #[serde(skip)]
    pub env: Vec<(OsString, OsString)>,
}

impl Confinement {
    /// Enough for a program of the system to run.
    pub fn bare() -> Confinement {
        let mut bare = Confinement {
            readable: Vec::new(),
            listable: Vec::new(),
            writable: DEVICES.map(PathBuf::from).into(),
            watched: Vec::new(),
            sockets: NAME_SERVICES.map(PathBuf::from).into(),
            required: false,
            env: Vec::new(),
        };
        let libraries = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        bare.let_read(SYSTEM.map(PathBuf::from).into_iter().chain(std::env::split_paths(&libraries)));
        // The name server's address is often a link into some folder of /run.
        bare.readable.push("/etc/resolv.conf".into());
        bare.pass_on(&BASIC_VARIABLES);
        bare
    }

    /// Less the owner's home and wecrew's, should either lie beneath one of them.
    pub fn let_read(&mut self, places: impl IntoIterator<Item = PathBuf>) {
        let homes = [user_home()].into_iter().chain(Home::from_env().map(|home| home.root().to_owned()));
        let homes: Vec<_> = homes.filter_map(|home| home.canonicalize().ok()).filter(|home| home != "/").collect();
        for place in places.into_iter().filter(|place| place.is_absolute()) {
            self.readable.extend(place.canonicalize().map_or(Vec::new(), |place| around(place, &homes)));
        }
    }

    /// Takes variables from the daemon's environment. A name that ends in `*` is a prefix.
    pub fn pass_on(&mut self, names: &[impl AsRef<str>]) {
        let is_named = |variable: &str| {
            let mut names = names.iter().map(AsRef::as_ref);
            names.any(|name| name.strip_suffix('*').map_or(name == variable, |prefix| variable.starts_with(prefix)))
        };
        self.env.extend(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_named)));
    }

    /// A program from npm needs the packages beside it.
    pub fn let_run(&mut self, program: &Path) {
        let Ok(program) = program.canonicalize() else { return };
        let packages = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
        self.let_read([packages.unwrap_or(&program).to_owned()]);
        // Bun finds no package unless it can look into the project that they belong to.
        if let Some(project) = packages.and_then(Path::parent).filter(|project| !user_home().starts_with(project)) {
            self.readable.push(project.join("package.json"));
            self.listable.push(project.to_owned());
        }
    }
}

/// serde takes a path only if it is UTF-8.
mod any_paths {
    use super::*;

    pub fn serialize<S: serde::Serializer>(paths: &[PathBuf], output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(paths.iter().map(|path| path.as_os_str()))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::<OsString>::deserialize(input)?.into_iter().map(PathBuf::from).collect())
    }
}

/// The fewest paths that cover `place` but none of the `hidden` folders in it.
fn around(place: PathBuf, hidden: &[PathBuf]) -> Vec<PathBuf> {
    if hidden.contains(&place) {
        return Vec::new();
    }
    if !hidden.iter().any(|folder| folder.starts_with(&place)) {
        return vec![place];
    }
    let entries = std::fs::read_dir(place).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(|entry| !entry.is_symlink()).flat_map(|entry| around(entry, hidden)).collect()
}

#[cfg(target_os = "linux")]
mod kernel {
    use std::os::unix::process::CommandExt;

    use landlock::*;

    use super::*;

    /// Older kernels enforce as much of it as they know.
    const NEWEST: ABI = ABI::V9;

    pub fn can_confine() -> bool {
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        strict.handle_access(AccessFs::from_all(ABI::V1)).and_then(Ruleset::create).is_ok()
    }

    /// Only for a caller that has one thread.
    pub fn confine(command: &mut Command, confinement: &Confinement) -> io::Result<()> {
        let mut ruleset = Some(ruleset(confinement).map_err(io::Error::other)?);
        // SAFETY: with one thread, no lock can be held across the fork.
        unsafe {
            command.pre_exec(move || {
                // Root would keep powers that reach around the file system. Anyone else has none, and is refused here.
                (0..64).for_each(|capability| _ = nix::libc::prctl(nix::libc::PR_CAPBSET_DROP, capability, 0, 0, 0));
                ruleset.take().map(RulesetCreated::restrict_self).transpose().map(drop).map_err(io::Error::other)
            })
        };
        Ok(())
    }

    fn ruleset(confinement: &Confinement) -> Result<RulesetCreated, RulesetError> {
        let Confinement { readable, listable, writable, watched, sockets, .. } = confinement;
        let (read, all) = (AccessFs::from_read(NEWEST), AccessFs::from_all(NEWEST));
        let plain = make_bitflags!(AccessFs::{WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir});
        Ruleset::default()
            .handle_access(all)?
            .scope(Scope::from_all(NEWEST))?
            .create()?
            // wecrew itself, for the hooks and the workers.
            .add_rules(path_beneath_rules(["/proc/self/exe"], read))?
            .add_rules(path_beneath_rules(readable, read))?
            .add_rules(path_beneath_rules(listable, AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(writable, all & !(AccessFs::MakeChar | AccessFs::MakeBlock)))?
            .add_rules(path_beneath_rules(watched, read | plain))?
            .add_rules(path_beneath_rules(sockets, AccessFs::ResolveUnix))
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use super::*;

    pub fn can_confine() -> bool {
        false
    }

    pub fn confine(_command: &mut Command, _confinement: &Confinement) -> io::Result<()> {
        Ok(())
    }
}

pub use kernel::can_confine;
pub(super) use kernel::confine;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_beneath_a_readable_folder_is_left_out() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        ["tools", "apps/node", "apps/wecrew/run"].iter().for_each(|name| std::fs::create_dir_all(at(name)).unwrap());
        std::os::unix::fs::symlink("apps", at("shortcut")).unwrap();
        let mut places = around(folder.path().to_owned(), &[at("apps/wecrew")]);
        places.sort();
        assert_eq!(places, [at("apps/node"), at("tools")]);
    }
}
