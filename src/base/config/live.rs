//! The settings of a running daemon.

use std::sync::Arc;

use arc_swap::ArcSwap;

use super::Config;

/// A handle on the settings that are in force. All its clones see a change at once.
#[derive(Clone)]
pub struct LiveConfig(Arc<ArcSwap<Config>>);

impl LiveConfig {
    pub fn new(config: Config) -> LiveConfig {
        LiveConfig(Arc::new(ArcSwap::from_pointee(config)))
    }

    /// Returns the settings as they are now. Later changes do not show in them.
    pub fn get(&self) -> Arc<Config> {
        self.0.load_full()
    }

    pub fn replace(&self, config: Config) {
        self.0.store(Arc::new(config));
    }
}
