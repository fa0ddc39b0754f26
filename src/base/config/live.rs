//! The settings of a running daemon.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Config;

/// Reads as whatever is in force at that moment. Each version is a few kilobytes and is never freed, so that a
/// reference stays good across a change.
#[derive(Clone)]
pub struct LiveConfig(Arc<Mutex<&'static Config>>);

impl LiveConfig {
    pub fn new(config: Config) -> LiveConfig {
        LiveConfig(Arc::new(Mutex::new(Box::leak(Box::new(config)))))
    }

    pub fn replace(&self, config: Config) {
        *self.0.lock() = Box::leak(Box::new(config));
    }
}

impl Deref for LiveConfig {
    type Target = Config;

    fn deref(&self) -> &Config {
        *self.0.lock()
    }
}
