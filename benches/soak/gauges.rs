//! What the daemon holds, from `/proc` and its home.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::support::bot::Bot;
use crate::support::processes::status_field;

const COLUMNS: &str = "| Minute | Anonymous KiB | Descriptors | Threads | Other processes | Zombies \
    | Database KiB | Its WAL KiB | Log KiB | Conversations KiB | Other files KiB |";

pub fn print_heading() {
    println!("{COLUMNS}\n{}|", "|---".repeat(COLUMNS.matches('|').count() - 1));
}

pub fn print_sample(age: Duration, bot: &Bot) {
    let daemon = PathBuf::from(format!("/proc/{}", bot.pid()));
    let number = |name| status_field::<u64>(bot.pid(), name).unwrap();
    let family: Vec<_> = bot.processes().iter().map(|process| process.pid).collect();
    let pids = entries(Path::new("/proc")).into_iter().filter_map(|entry| entry.file_name()?.to_str()?.parse().ok());
    let is_our_zombie = |pid: &i32| {
        status_field(*pid, "State:") == Some('Z')
            && status_field(*pid, "PPid:").is_some_and(|parent| family.contains(&parent))
    };
    let [database, wal, log, conversations] =
        ["wecrew.db", "wecrew.db-wal", "wecrew.log", "sessions"].map(|name| bytes(&bot.home.join(name)));
    // The newest pages are still only in the WAL.
    let pages = bot.query::<i64>("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0] as u64;
    let row = [
        age.as_secs() / 60,
        number("RssAnon:"),
        entries(&daemon.join("fd")).len() as u64,
        number("Threads:"),
        family.len() as u64 - 1,
        pids.filter(is_our_zombie).count() as u64,
        pages >> 10,
        wal >> 10,
        log >> 10,
        conversations >> 10,
        (bytes(&bot.home) - database - wal - log - conversations) >> 10,
    ];
    println!("| {} |", row.map(|value| value.to_string()).join(" | "));
}

pub fn print_totals(bot: &Bot) {
    for table in ["messages", "deliveries", "turns", "approvals", "schedules"] {
        println!("{table}: {}", bot.query::<i64>(&format!("SELECT count(*) FROM {table}"))[0]);
    }
    println!("agents started and stopped: {}", bot.log().matches("the agent was stopped").count());
    println!("errors in the log: {}", bot.log().matches(" ERROR ").count());
    for path in entries(&bot.home).into_iter().chain(entries(&bot.sandbox.path("tmp"))) {
        println!("{}: {} bytes", path.strip_prefix(bot.sandbox.path("")).unwrap_or(&path).display(), bytes(&path));
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn bytes(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => entries(path).iter().map(|inside| bytes(inside)).sum(),
        about => about.map_or(0, |about| about.len()),
    }
}
