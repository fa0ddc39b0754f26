//! Stands in for `linux` on a system where no confinement can be enforced. The tree still gets its own environment.

use std::net::TcpListener;
use std::process::Command;

use super::Confinement;
use crate::base::model::Gap;

/// The guardian's side of a confinement, which does nothing on this system.
pub struct Enforcer {
    pub listener: Option<TcpListener>,
}

impl Enforcer {
    pub fn prepare(_command: &mut Command, _confinement: Confinement) -> anyhow::Result<Enforcer> {
        Ok(Enforcer { listener: None })
    }

    pub fn needs_watching(&self) -> bool {
        false
    }

    pub fn watch(&self) {}
}

pub fn gaps() -> Vec<Gap> {
    vec![Gap::Files, Gap::LocalServices, Gap::Sockets, Gap::Processes, Gap::Memory]
}

pub fn probe() -> anyhow::Result<()> {
    anyhow::bail!("this system has no namespaces")
}
