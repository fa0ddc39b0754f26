//! Works out the confinement for an agent of a guest, a member or a group.

use super::{Launch, Provider, all_kinds, kind_of};
use crate::base::config::Program;
use crate::base::model::Lineage;
use crate::base::process::Confinement;
use crate::policy::guest::{AgentPlaces, Crew, Guests, Unfit};

/// Returns the confinement for this launch. The crew's settings are written for every kind of agent, since they share
/// one lease of the relay. So are all the `providers` that its sessions are on, which then lead to the relay.
pub fn confine(
    guests: &Guests,
    crew: &Crew,
    program: &Program,
    launch: &Launch,
    providers: &mut [Provider],
) -> Result<Confinement, Unfit> {
    let parent_folder = match &launch.lineage {
        Some(Lineage::Fork(parent)) => Some(parent.as_path()),
        _ => None,
    };
    let places = AgentPlaces {
        workspace: &launch.workspace,
        folder: &launch.folder,
        parent_folder,
        bridge: &launch.bridge.program,
    };
    guests.for_agent(crew, program, &places, |sharing| {
        providers.iter_mut().for_each(|provider| provider.relay(sharing));
        let (mut own, mut others) = (Default::default(), Vec::new());
        for (protocol, kind) in all_kinds() {
            match kind.share_credentials(sharing)? {
                variables if protocol == program.protocol => own = variables,
                variables => others.push(variables),
            }
        }
        Ok(kind_of(program.protocol).variables(own, others))
    })
}
