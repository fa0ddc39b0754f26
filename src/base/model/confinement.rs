//! Types for the confinement of other people's agents: its gaps, and the exemptions that the owner can grant.

use serde::{Deserialize, Serialize};

use super::SessionId;

/// Something that a confined agent could still do, because this computer cannot stop it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// Read and write all that the owner can.
    Files,
    /// Connect to this computer's ports and to the local network.
    LocalServices,
    /// Connect to the owner's Unix sockets.
    Sockets,
    /// Change the mode of the owner's files, and on old kernels empty them.
    FileModes,
    /// Read the system's files that only root may read.
    RootsFiles,
    /// See the owner's processes, and start any number of its own.
    Processes,
    /// Take any amount of memory.
    Memory,
}

impl Gap {
    pub const ALL: [Gap; 7] =
        [Gap::Files, Gap::LocalServices, Gap::Sockets, Gap::FileModes, Gap::RootsFiles, Gap::Processes, Gap::Memory];
}

/// A relaxation of confinement, which the owner is asked to agree to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exemption {
    /// That a member's agent runs unconfined in the chat at this address.
    Trust { user: String, address: String },
    /// That the agents of this session's crew run with these gaps.
    Gaps { session: SessionId, gaps: Vec<Gap> },
}

/// Whose HOME and rights an agent runs with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunsAs {
    Owner,
    /// It is confined, with its crew's own HOME.
    Crew,
}
