//! A seccomp filter that refuses the system calls by which a tree could get past both namespaces and Landlock.

use std::collections::BTreeMap;

use nix::libc;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// The calls that are refused outright. The first three reach the owner's keys in the kernel. With the last, a socket
/// can be made past this filter.
const REFUSED: [libc::c_long; 4] =
    [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_io_uring_setup];
/// Where the kernel has the x32 interface, every call has a second number with this bit set.
const X32: i64 = if cfg!(target_arch = "x86_64") { 0x4000_0000 } else { 0 };

/// Restricts the calling process. The calls fail as on a kernel that lacks them, which programs expect.
pub fn restrict() -> anyhow::Result<()> {
    // A virtual machine's sockets, such as those from WSL to Windows, belong to no network namespace.
    let vsock = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, libc::AF_VSOCK as u64)?;
    let mut rules = BTreeMap::from(REFUSED.map(|call| (call, Vec::new())));
    rules.insert(libc::SYS_socket, vec![SeccompRule::new(vec![vsock])?]);
    let rules = rules.into_iter().flat_map(|(call, rules)| [(call | X32, rules.clone()), (call, rules)]).collect();
    let (refuse, architecture) = (SeccompAction::Errno(libc::ENOSYS as u32), std::env::consts::ARCH.try_into()?);
    let program = BpfProgram::try_from(SeccompFilter::new(rules, SeccompAction::Allow, refuse, architecture)?)?;
    Ok(seccompiler::apply_filter(&program)?)
}
