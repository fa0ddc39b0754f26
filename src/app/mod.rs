//! The program itself: the command line, the wiring of the daemon, and upkeep.

mod autostart;
mod awake;
mod backup;
pub mod cli;
mod daemon;
mod footprint;
mod janitor;
mod logging;
mod omp_bot;
mod relocation;
