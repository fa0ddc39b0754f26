//! `wecrew run`: runs the daemon in the foreground until it is stopped or reloaded.

use std::io::BufRead;
use std::sync::Arc;

use anyhow::Context;
use nix::sys::signal::{SigSet, Signal};

use super::{Standalone, asked_to_stop, install, print};
use crate::app::daemon::Daemon;
use crate::base::config::{Config, Home};
use crate::base::process::find_program;
use crate::chat::channel::Accounts;

pub async fn run(home: &Home, config: Config) -> anyhow::Result<()> {
    install::offer(home, &config).await?;
    let (lang, root) = (config.language, home.root().display().to_string());
    // Asked now, since the answer changes once an upgrade has replaced the file.
    let program = std::env::current_exe()?;
    let daemon = Daemon::start(home, |_| ())?.context(lang.already_running(&root))?;
    let config = &daemon.config;
    let mut notes = vec![lang.started(env!("CARGO_PKG_VERSION"), &root, &config.get().workspace.to_string_lossy())];
    let backends = Standalone::new(home)?.backends(&config.get());
    let agent = backends.named(&backends.name_for(None))?.program();
    notes.extend(find_program(&agent).is_none().then(|| lang.agent_missing(&agent.to_string_lossy())));
    notes.extend(daemon.channels.notes_at_start());
    notes.extend((!daemon.unconfirmed.is_empty()).then(|| lang.settings_held(&daemon.unconfirmed.join(", "))));

    notes.push(daemon.http.clone().map_or_else(|why| why, |address| lang.page_is_at(&address.to_string())));
    let _ = print(&notes.join("\n"));
    if let Some(accounts) = daemon.channels.accounts() {
        std::thread::spawn(move || read_pairing_codes(accounts));
    }
    let reload = async {
        daemon.reloader.wanted(program.clone()).await;
        daemon.wind_up().await;
    };
    tokio::select! {
        biased;
        stop = asked_to_stop() => stop?,
        () = reload => {
            daemon.reloader.leave_word()?;
            anyhow::bail!(super::reload::Reexec(program));
        }
    }
    daemon.stop().await;
    Ok(())
}

fn read_pairing_codes(accounts: Arc<dyn Accounts>) {
    // In a background job the read then fails, where otherwise it would suspend the whole daemon.
    let _ = SigSet::from(Signal::SIGTTIN).thread_block();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        accounts.submit_code(&line);
    }
}
