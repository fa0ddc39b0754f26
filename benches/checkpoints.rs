//! Times a turn's two checkpoints in a repository of 50,000 files, beside `git status`: `cargo bench --bench checkpoints`.

#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/e2e/support/mod.rs"]
mod support;

use std::fs;
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use support::bot::Bot;
use support::sandbox::Agent;

const FILES: usize = 50_000;
const FILES_IN_A_FOLDER: usize = 10;
const RUNS: u32 = 41;
/// The unit of the times in `/proc/PID/stat`.
const TICK: Duration = Duration::from_millis(10);

fn main() -> anyhow::Result<()> {
    let bot = Bot::with(Agent::Omp).config("log.level = 'debug'\nweixin.send_cap = 50");
    for number in 0..FILES {
        let folder = number / FILES_IN_A_FOLDER;
        let folder = bot.workspace.join(format!("package{}/src/module{}", folder / 50, folder % 50));
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join(format!("file{number}.ts")),
            format!("export const value{number} = {number};\n").repeat(60),
        )?;
    }
    bot.sh("printf 'node_modules\ndist\n*.log\n.env\n' >.gitignore; git init -q; git config gc.auto 0; commit; sleep 2; git status; sync");
    let bot = bot.log_in();
    bot.llm.take_orders();
    let turn = |number: u32| {
        let before = checkpoint_times(&bot).len();
        bot.exchange(&format!("write package0/src/module0/file0.ts {number}"), "改了 1 个文件");
        checkpoint_times(&bot)[before..].iter().sum::<Duration>()
    };
    println!("the first turn's checkpoints, which store every file: {:.2?}", turn(0));

    let (mut turns, mut statuses) = (Vec::new(), Vec::new());
    let (daemon_before, git_before) = (cpu_with_children(bot.pid())?, cpu_of_children()?);
    for number in 1..=RUNS {
        turns.push(turn(number));
        let began = Instant::now();
        let status = bot.sandbox.command("git").current_dir(&bot.workspace).arg("status").output()?;
        statuses.push(began.elapsed());
        anyhow::ensure!(String::from_utf8_lossy(&status.stdout).contains("file0.ts"), "{status:?}");
    }
    let (daemon, git) = (cpu_with_children(bot.pid())? - daemon_before, cpu_of_children()? - git_before);
    compare("time of a turn's checkpoints, median", median(turns), median(statuses));
    compare("CPU of the whole turn in the daemon and its git processes, mean", daemon / RUNS, git / RUNS);
    Ok(())
}

fn compare(what: &str, ours: Duration, git: Duration) {
    println!("{what}: {ours:.0?}; git status: {git:.0?}; ratio {:.2}", ours.div_duration_f64(git));
}

/// Reads from the log how long each checkpoint took, with the comparing that follows the last one of a turn.
fn checkpoint_times(bot: &Bot) -> Vec<Duration> {
    let micros = |line: &str| line.split_once("checkpoint took ")?.1.split(' ').next()?.parse().ok();
    bot.log().lines().filter_map(micros).map(Duration::from_micros).collect()
}

fn cpu_with_children(pid: i32) -> anyhow::Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(4);
    Ok(TICK * times.map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}

fn cpu_of_children() -> anyhow::Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let micros = [usage.user_time(), usage.system_time()].map(|time| time.num_microseconds());
    Ok(Duration::from_micros(micros.iter().sum::<i64>().try_into()?))
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
