//! Typed settings, and the places in the home. It has never heard of how channels or agents work.

mod settings;

pub use settings::*;
