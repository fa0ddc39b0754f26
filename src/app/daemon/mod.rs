//! The daemon's start and stop. `wiring` builds its services, and `serving` sets them going.

mod serving;
mod wiring;

use std::fs::File;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use self::wiring::{Foundation, Wiring};
use crate::agent::{Backends, Bridge};
use crate::app::{footprint, logging, relocation};
use crate::base::component::Installer;
use crate::base::config::{self, Config, Home, LiveConfig};
use crate::base::model::Time;
use crate::base::process::Supervisor;
use crate::base::process::own_copy::OwnCopy;
use crate::base::redact::redact;
use crate::chat::channel::{Channels, shapes};
use crate::chat::delivery::SendQueue;
use crate::store::Store;
use crate::work::config_editor::{self, ConfigEditor};
use crate::work::reload::Reloader;
use crate::work::session::Sessions;

/// How long a stop may take, within the two seconds after which nothing may be left.
/// The guardians finish whatever this cuts short.
const STOP_LIMIT: Duration = Duration::from_millis(1500);

/// A running daemon.
pub struct Daemon {
    pub channels: Channels,
    /// The HTTP server's address, or why it has none.
    pub http: Result<SocketAddr, String>,
    pub config: LiveConfig,
    pub reloader: Arc<Reloader>,
    /// The keys of `config.toml` whose edits wait for the owner's confirmation.
    pub unconfirmed: Vec<String>,
    config_editor: Arc<ConfigEditor>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) send_queue: Arc<SendQueue>,
    pub(super) backends: Backends,
    pub(super) store: Store,
    pub(super) installer: Arc<Installer>,
    _lock: File,
}

/// Returns the way by which agents' hooks and tools reach this home's daemon.
pub fn bridge(home: &Home, config: &Config) -> std::io::Result<Bridge> {
    let patience = Duration::from_secs(config.approval.wait_secs);
    Ok(Bridge { program: OwnCopy::of(home).path()?, home: home.root().to_owned(), patience })
}

impl Daemon {
    /// Starts a daemon, unless the home already has one. `adjust` overrides settings.
    pub fn start(home: &Home, adjust: fn(&mut Config)) -> anyhow::Result<Option<Daemon>> {
        footprint::keep_to_one_heap();
        // The log's first line needs the time zone and the patterns of secrets, which load while the database opens.
        std::thread::spawn(|| (Time::now().local(), redact("")));
        home.create()?;
        let Some(lock) = home.lock_patiently()? else { return Ok(None) };
        let store =
            Store::open(&home.database()).with_context(|| format!("cannot open {}", home.database().display()))?;
        let supervisor = Supervisor::new(home.process_records())?;
        supervisor.sweep();

        let file = config::check(&config::read(home)?)?;
        let (accepted, unconfirmed) =
            (config_editor::recall(&store, &file)?, config_editor::unconfirmed(&store, &file)?);
        let mut config = config::configure(home, &accepted)?;
        adjust(&mut config);
        let (lang, config) = (config.language, LiveConfig::new(config));
        config::masking::remember_secrets(home);
        logging::start(home, &config)?;
        tracing::info!("wecrew {} is starting", env!("CARGO_PKG_VERSION"));
        OwnCopy::of(home).refresh()?;
        shapes::keep_in(home.frame_shapes());
        relocation::settle(home, &store)?;

        let wiring = Wiring::new(Foundation { home: home.clone(), store, supervisor, config, lang }, accepted, adjust)?;
        let services = wiring.services.clone();
        let http = serving::start(wiring)?;
        Ok(Some(Daemon {
            channels: services.channels.clone(),
            http,
            config: services.config.clone(),
            reloader: services.reloader.clone(),
            unconfirmed,
            config_editor: services.config_editor.clone(),
            sessions: services.sessions.clone(),
            send_queue: services.send_queue.clone(),
            backends: services.backends.clone(),
            store: services.store.clone(),
            installer: services.installer.clone(),
            _lock: lock,
        }))
    }

    pub async fn stop(self) {
        self.wind_up().await;
        if let Err(error) = self.config_editor.end() {
            tracing::error!("storage failed, so the next start will ask about edits to the settings: {error}");
        }
    }

    /// Stops the agents and the channels. Unlike after `stop`, later edits to the settings do not count as the owner's.
    pub(super) async fn wind_up(&self) {
        let channels = async {
            self.send_queue.tell_of_stop().await;
            self.channels.stop().await
        };
        let _ = tokio::time::timeout(STOP_LIMIT, async { tokio::join!(self.sessions.quit(), channels) }).await;
        tracing::info!("wecrew has stopped");
    }
}
