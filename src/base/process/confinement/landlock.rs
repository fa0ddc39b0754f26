//! Limits a process to a confinement's places with Landlock. Older kernels enforce as much of it as they know.

use landlock::*;

use super::Confinement;
use super::mounts::{DEVICES, TEMPORARY};
use super::places::Access as Use;

const NEWEST: ABI = ABI::V9;
/// Where the name servers are found. An isolated tree has the gateway look names up.
const NAME_SERVICES: [&str; 4] = ["/etc/resolv.conf", "/run/nscd", "/run/resolvconf", "/run/systemd/resolve"];

pub fn is_available() -> bool {
    supports(ABI::V1)
}

pub fn guards_sockets() -> bool {
    supports(ABI::V9)
}

fn supports(version: ABI) -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::from_all(version)).and_then(Ruleset::create).is_ok()
}

/// Restricts the calling process, which is in the tree's namespaces if there are any.
pub fn restrict(confinement: &Confinement) -> Result<(), RulesetError> {
    let (read, all) = (AccessFs::from_read(NEWEST), AccessFs::from_all(NEWEST));
    let write = all & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let plain = read | make_bitflags!(AccessFs::{WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir});
    let mut rules = Ruleset::default()
        .handle_access(all)?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        // The second is wecrew itself, for the workers.
        .add_rules(path_beneath_rules(["/proc", "/proc/self/exe"], read))?
        .add_rules(path_beneath_rules(DEVICES, write))?;
    for (place, access) in &confinement.places.real {
        let rights = match access {
            Use::List => AccessFs::ReadDir.into(),
            Use::System | Use::Read => read,
            Use::Connect => AccessFs::ResolveUnix.into(),
            Use::WritePlainly => plain,
            Use::Write => write,
        };
        rules = rules.add_rules(path_beneath_rules([place], rights))?;
    }
    if confinement.is_isolated {
        rules = rules.add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?;
        rules = rules.add_rules(path_beneath_rules(["/dev/pts", "/dev/tty"], write))?;
        for folder in TEMPORARY {
            // A folder's rights hold for all that is beneath it, and wecrew's home may be.
            let mut within = confinement.places.real.iter().filter(|(place, _)| place.starts_with(folder));
            let rights = if within.any(|(_, access)| *access == Use::WritePlainly) { plain } else { write };
            rules = rules.add_rules(path_beneath_rules([folder], rights))?;
        }
    } else {
        rules = rules.add_rules(path_beneath_rules(NAME_SERVICES, read | AccessFs::ResolveUnix))?;
    }
    rules.restrict_self().map(drop)
}
