//! `wecrew run`: runs the daemon in the foreground until it is stopped or reloaded.

use std::future::pending;
use std::io::BufRead;
use std::sync::Arc;

use anyhow::{Context, bail};
use nix::sys::signal::{SigSet, Signal};
use tokio::sync::mpsc;

use super::first_run::{self, HandOver};
use super::keyboard::Keyboard;
use super::reload::Reexec;
use super::{asked_to_stop, print};
use crate::app::daemon::Daemon;
use crate::base::config::{Config, Home};
use crate::base::process::find_program;
use crate::base::process::own_copy::{self, OwnCopy};
use crate::chat::channel::Accounts;

pub async fn run(home: &Home, config: Config) -> anyhow::Result<()> {
    // The service starts the home's copy, which an upgrade may have left behind.
    let copy = OwnCopy::of(home);
    if let Some(installed) = copy.upgrade().filter(|_| copy.is_running()) {
        bail!(Reexec::with_same_arguments(installed));
    }
    let is_first = first_run::begin(home, &config).await?;
    let (lang, root) = (config.language, home.root().display().to_string());
    let daemon = Daemon::start(home, |_| ())?.context(lang.already_running(&root))?;
    let (config, program) = (&daemon.config, own_copy::of_this_process()?);
    let mut notes = vec![lang.started(env!("CARGO_PKG_VERSION"), &root, &config.get().workspace.to_string_lossy())];
    let agent = daemon.backends.named(&daemon.backends.name_for(None))?.program();
    notes.extend(find_program(&agent).is_none().then(|| lang.agent_missing(&agent.to_string_lossy())));
    notes.extend(daemon.channels.notes_at_start());
    notes.extend((!daemon.unconfirmed.is_empty()).then(|| lang.settings_held(&daemon.unconfirmed.join(", "))));
    notes.push(daemon.http.clone().map_or_else(|why| why, |address| lang.page_is_at(&address.to_string())));
    let _ = print(&notes.join("\n"));

    let ((typed, lines), accounts) = (mpsc::channel(1), daemon.channels.accounts());
    if accounts.is_some() || is_first {
        std::thread::spawn(move || read_lines(accounts, &typed));
    }
    let offers = async {
        match is_first {
            true => first_run::welcome_and_offer(home, &daemon, Keyboard::Daemon(lines)).await,
            false => pending().await,
        }
        .inspect_err(|error| eprintln!("{error:#}"))
    };
    let reload = async {
        daemon.reloader.wanted(program.clone()).await;
        daemon.wind_up().await;
    };
    let hand_over = tokio::select! {
        biased;
        stop = asked_to_stop() => stop.map(|()| None)?,
        () = reload => {
            daemon.reloader.leave_word()?;
            bail!(Reexec::with_same_arguments(daemon.reloader.program().unwrap_or(program)));
        }
        Ok(Some(hand_over)) = offers => Some(hand_over),
    };
    daemon.stop().await;
    let Some(HandOver { variables }) = hand_over else { return Ok(()) };
    // Only another program gives up the port and the socket, which the service needs.
    let words =
        ["service".into(), "install".into()].into_iter().chain(variables.iter().map(|it| format!("--env={it}")));
    bail!(Reexec { program, arguments: words.map(Into::into).collect() })
}

/// Reads standard input. A line that no sign-in wants as its pairing code is passed on.
fn read_lines(accounts: Option<Arc<dyn Accounts>>, typed: &mpsc::Sender<String>) {
    // In a background job the read then fails, where otherwise it would suspend the whole daemon.
    let _ = SigSet::from(Signal::SIGTTIN).thread_block();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        if !accounts.as_ref().is_some_and(|accounts| accounts.submit_code(&line)) {
            let _ = typed.try_send(line);
        }
    }
}
