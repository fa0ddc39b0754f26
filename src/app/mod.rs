//! The program itself: the command line, the wiring of the daemon, and upkeep.

pub mod autostart;
pub mod awake;
pub mod backup;
pub mod cli;
pub mod daemon;
pub mod footprint;
pub mod janitor;
pub mod logging;
pub mod omp_bot;
pub mod relocation;
