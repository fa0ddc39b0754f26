//! The installs that a daemon has under way.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Component, Components, Progress};

/// Keeps track of the installs that were begun from a chat.
pub struct Installer {
    pub components: Components,
    /// Notified after each install.
    pub installed: Arc<Notify>,
    pub under_way: Mutex<HashMap<Component, Progress>>,
}

impl Installer {
    pub fn new(components: Components) -> Installer {
        Installer { components, installed: Arc::default(), under_way: Mutex::default() }
    }
}
