//! Work that is done at set times. `docs/schedules.md` describes it.

pub mod phrase;
mod timing;
