//! `wecrew chat`: talks to the bot from a terminal, and starts a daemon for that if none is running.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Context, ensure};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{asked_to_stop, print, print_responses};
use crate::app::daemon::Daemon;
use crate::base::config::{Config, Home};
use crate::base::text::Lang;
use crate::front::control::{self, ControlRequest, Reader, Writer};

/// The most bytes in a message. Even with every byte escaped, it fits a line of the control socket.
const LONGEST_MESSAGE: usize = control::LONGEST_LINE as usize / 8;

pub async fn chat(home: &Home, config: Config) -> anyhow::Result<()> {
    let lang = config.language;
    let own_daemon = if control::connect(home).await?.is_none() { Daemon::start(home, terminal_only)? } else { None };
    let (mut reader, mut writer) = connect(home, lang).await?;
    writer.send(&ControlRequest::Chat).await?;
    if std::io::stdin().is_terminal() {
        print(&lang.chat_greeting())?;
    }
    let ended = tokio::select! {
        biased;
        shown = print_responses(&mut reader, lang, "\n") => shown,
        Err(error) = pass_on_input(&mut writer, lang) => Err(error),
        stop = asked_to_stop() => stop.map_err(Into::into),
    };
    if let Some(daemon) = own_daemon {
        daemon.stop().await;
    }
    ended
}

fn terminal_only(config: &mut Config) {
    crate::chat::channel::TYPES.iter().for_each(|channel| (channel.switch_off)(config));
}

/// Connects to the daemon, retrying for five seconds, as one that holds the lock may not be listening yet.
async fn connect(home: &Home, lang: Lang) -> anyhow::Result<(Reader, Writer)> {
    for _ in 0..100 {
        if let Some(connection) = control::connect(home).await? {
            return Ok(connection);
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    None.context(lang.daemon_went_away())
}

/// Sends each line of standard input to the daemon. A failed write is no error here: the reader gets the daemon's
/// reason for hanging up.
async fn pass_on_input(writer: &mut Writer, lang: Lang) -> anyhow::Result<()> {
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        ensure!(line.len() <= LONGEST_MESSAGE, lang.line_too_long(LONGEST_MESSAGE >> 20));
        let text = String::from_utf8_lossy(&line).into_owned();
        if !text.trim().is_empty() && writer.send(&ControlRequest::Say(text)).await.is_err() {
            return Ok(());
        }
    }
    let _ = writer.send(&ControlRequest::Drain).await;
    Ok(())
}
