//! `wecrew logs`: prints the end of the daemon's log, and can follow it across rotations.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use anyhow::Context;

use super::print;
use crate::base::config::{Config, Home};

pub async fn show(home: &Home, config: &Config, last: usize, follow: bool) -> anyhow::Result<()> {
    let path = config.log.path(home);
    let open = || File::open(&path).map(BufReader::new).context(config.language.no_log(&path.to_string_lossy()));
    let mut log = open()?;
    let lines = new_lines(&mut log)?;
    lines[lines.len().saturating_sub(last)..].iter().try_for_each(|line| print(line))?;
    if !follow {
        return Ok(());
    }
    loop {
        tokio::time::sleep(Duration::from_millis(250)).await;
        let reading = log.get_ref().metadata()?.ino();
        let rotated = path.metadata().is_ok_and(|newest| newest.ino() != reading);
        new_lines(&mut log)?.iter().try_for_each(|line| print(line))?;
        if rotated {
            log = open()?;
        }
    }
}

fn new_lines(log: &mut BufReader<File>) -> std::io::Result<Vec<String>> {
    log.split(b'\n').map(|line| line.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())).collect()
}
