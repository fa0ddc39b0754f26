//! Writes the daemon's log to a file, with secrets redacted. A full file is rotated, and one older file is kept.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Context;
use tracing::Level;
use tracing_subscriber::filter::{Targets, dynamic_filter_fn};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::prelude::*;

use crate::base::config::{Home, LiveConfig, LogLevel};
use crate::base::model::Time;
use crate::base::redact::redact;

const ROTATE_AT_BYTES: u64 = 5 << 20;

pub fn start(home: &Home, config: &LiveConfig) -> anyhow::Result<()> {
    let path = config.get().log.path(home);
    let log =
        LogFile::open(&path).with_context(|| format!("cannot write the log {}; check log.file", path.display()))?;
    let config = config.clone();
    let level = move || match config.get().log.level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    let local_time: fn(&mut Writer<'_>) -> std::fmt::Result =
        |out| write!(out, "{}", Time::now().local().strftime("%F %T%.3f"));
    let lines = tracing_subscriber::fmt::layer().with_timer(local_time).with_target(false).with_writer(Mutex::new(log));
    let lines = lines.with_filter(dynamic_filter_fn(move |line, _| *line.level() <= level()));
    // Only our own lines: a library's may hold headers.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("wecrew", Level::DEBUG)).init();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        report(panic);
    }));
    Ok(())
}

struct LogFile {
    path: PathBuf,
    file: File,
    bytes: u64,
}

impl LogFile {
    fn open(path: &Path) -> io::Result<LogFile> {
        let file = File::options().create(true).append(true).mode(0o600).open(path)?;
        Ok(LogFile { path: path.to_owned(), bytes: file.metadata()?.len(), file })
    }
}

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.bytes >= ROTATE_AT_BYTES && self.path.is_file() {
            // A log that cannot be moved aside is better long than silent.
            let moved = std::fs::rename(&self.path, self.path.with_added_extension("1"));
            if let Ok(fresh) = moved.and_then(|()| LogFile::open(&self.path)) {
                *self = fresh;
            }
        }
        self.file.write_all(redact(&String::from_utf8_lossy(line)).as_bytes())?;
        self.bytes += line.len() as u64;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_replaces_the_one_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let (path, older) = (folder.path().join("log"), folder.path().join("log.1"));
        std::fs::write(&older, "oldest").unwrap();
        File::create(&path).unwrap().set_len(ROTATE_AT_BYTES - 1).unwrap();
        let mut log = LogFile::open(&path).unwrap();
        log.write_all(b"last").and_then(|()| log.write_all(b"first")).unwrap();
        assert!(std::fs::read(&older).unwrap().ends_with(b"\0last"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "first");
    }
}
