//! Asks questions of the person at the terminal.

use std::io::IsTerminal;

use nix::unistd::{getpgrp, tcgetpgrp};
use tokio::sync::mpsc;

use super::print;
use crate::base::model::fold;
use crate::language::yes_no::{self, Said};

/// Where typed lines come from.
pub enum Keyboard {
    Stdin,
    /// A running daemon reads standard input for pairing codes, and passes on the other lines.
    Daemon(mpsc::Receiver<String>),
}

impl Keyboard {
    /// Returns standard input if someone can answer there. A background job that reads its terminal is suspended.
    pub fn if_watched() -> Option<Keyboard> {
        (std::io::stdout().is_terminal() && tcgetpgrp(std::io::stdin()) == Ok(getpgrp())).then_some(Keyboard::Stdin)
    }

    /// Returns the answer, or `None` at the end of input.
    pub async fn ask(&mut self, question: &str) -> anyhow::Result<Option<String>> {
        let line = match self {
            Keyboard::Stdin => print(question).map(|()| std::io::stdin().lines().next().and_then(Result::ok))?,
            Keyboard::Daemon(lines) => {
                // What was typed before the question is no answer to it.
                while lines.try_recv().is_ok() {}
                print(question)?;
                lines.recv().await
            }
        };
        Ok(line.map(|line| line.trim().to_owned()))
    }

    /// Asks until it gets a yes or a no. An empty line means `usual`, and the end of input means no.
    pub async fn agrees(&mut self, question: &str, usual: bool) -> anyhow::Result<bool> {
        let question = format!("{question} {}", if usual { "[Y/n]" } else { "[y/N]" });
        while let Some(answer) = self.ask(&question).await? {
            match yes_no::read(&fold(&answer)) {
                _ if answer.is_empty() => return Ok(usual),
                Some(Said::Yes) => return Ok(true),
                Some(Said::No | Said::NoBecause) => break,
                Some(Said::Wait) | None => {}
            }
        }
        Ok(false)
    }
}
