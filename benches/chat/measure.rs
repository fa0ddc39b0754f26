//! The stopwatches and gauges.

use std::fs;
use std::time::{Duration, Instant};

use crate::support::ilink::{Phone, text_item};
use crate::support::processes::status_field;

const MESSAGES: usize = 500;
const BURST: usize = 1000;
pub const IDLE_SPAN: Duration = Duration::from_secs(20);

pub fn round_trips(phone: &Phone, text: &str) -> Vec<Duration> {
    (0..MESSAGES).map(|_| round_trip(phone, text, Duration::from_millis(5))).collect()
}

/// From the server's having the message to its having the reply.
pub fn round_trip(phone: &Phone, text: &str, silence: Duration) -> Duration {
    phone.wait_until_fetched();
    std::thread::sleep(silence);
    let began = Instant::now();
    let reply = phone.ask(text);
    let took = began.elapsed();
    assert!(reply.contains("pong") || reply.contains("0 token"), "{reply}");
    took
}

/// From the server's having them all to its having the last reply.
pub fn burst(phone: &Phone) -> Duration {
    let messages: Vec<_> = (0..BURST).map(|_| phone.compose(text_item("/ping"))).collect();
    phone.wait_until_fetched();
    let (began, mut answered) = (Instant::now(), 0);
    phone.send_batch(messages);
    while answered < BURST {
        answered += phone.receive().text.matches("pong").count();
    }
    began.elapsed()
}

/// Prints the median and the 95th percentile, and returns the median.
pub fn report(what: &str, mut times: Vec<Duration>) -> Duration {
    times.sort();
    let at = |percent: usize| times[(times.len() - 1) * percent / 100];
    println!("{what}: p50 {:.2?}, p95 {:.2?} (n = {})", at(50), at(95), times.len());
    at(50)
}

/// Prints the memory that the system cannot take back. Pages that are mapped from files it can drop at any time.
pub fn memory(what: &str, pid: i32) {
    println!("{what}: {:.1} MiB anonymous", status_field::<f64>(pid, "RssAnon:").unwrap() / 1024.0);
}

pub fn idle_cpu(pid: i32) -> Duration {
    let used = || -> Duration {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        let nanos = |text: String| text.split(' ').next().unwrap().parse().unwrap();
        threads
            .flat_map(|thread| fs::read_to_string(thread.path().join("schedstat")))
            .map(nanos)
            .map(Duration::from_nanos)
            .sum()
    };
    std::thread::sleep(IDLE_SPAN);
    let before = used();
    std::thread::sleep(IDLE_SPAN);
    used().saturating_sub(before)
}
