//! The first run in a terminal, which takes a newcomer to a first answer with no other command.
//!
//! `agent` comes before the daemon starts. The daemon shows the QR code, and `offers` comes once someone has scanned it.

mod agent;
mod offers;

pub use self::offers::{HandOver, welcome_and_offer};
use super::keyboard::Keyboard;
use crate::base::config::{Config, Home};

/// Sees to it that an agent can answer, if this is a first run. Returns whether it is one.
pub async fn begin(home: &Home, config: &Config) -> anyhow::Result<bool> {
    let Some(mut keyboard) = Keyboard::if_watched().filter(|_| !home.offer_marker().exists()) else { return Ok(false) };
    home.create()?;
    // A daemon that is already running is the more useful news.
    let Some(_lock) = home.lock()? else { return Ok(false) };
    agent::find_or_set_up(home, config, &mut keyboard).await.map(|()| true)
}
