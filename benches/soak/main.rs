//! A light, steady load on both channels with the real agents, to see whether the daemon grows:
//! `cargo bench --bench soak -- [MINUTES]`.

mod gauges;
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/e2e/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use support::bot::Bot;
use support::sandbox::Agent;
use support::wecom::Office;

const USUAL_MINUTES: usize = 20;
/// Each has a minute in turn.
const AGENTS: [&str; 4] = ["codex", "claude", "omp", "acp"];
/// A minute's work, spread over it. Each is given a word that has not been used before.
const JOBS: [fn(&Chat, &str); 9] = [commands, turn, approval, upload, commands, stop, schedules, restart, turn];

struct Chat<'a> {
    office: &'a Office,
    in_wecom: bool,
}

fn main() {
    let minutes = std::env::args().skip(1).find(|argument| argument != "--bench");
    let minutes = minutes.map_or(USUAL_MINUTES, |minutes| minutes.parse().expect("a number of minutes"));
    let mut bot = Bot::with(Agent::All).config("agents.default = 'codex'").log_in();
    bot.llm.take_orders();
    bot.terminate();
    let office = &Office::open(bot);
    let (bot, began) = (&office.bot, Instant::now());
    let wait_for =
        |minutes: f64| std::thread::sleep(Duration::from_secs_f64(minutes * 60.0).saturating_sub(began.elapsed()));

    gauges::print_heading();
    for minute in 0..minutes {
        bot.exchange(&format!("/new {}", AGENTS[minute % AGENTS.len()]), "新对话");
        for (number, job) in JOBS.iter().enumerate() {
            wait_for(minute as f64 + number as f64 / (JOBS.len() + 1) as f64);
            let chat = Chat { office, in_wecom: (minute / AGENTS.len() + number + number / 4) % 2 == 1 };
            job(&chat, &format!("zebra{minute}x{number}"));
        }
        // So that every sample finds the same state.
        bot.exchange("/kill", "agent 进程已结束");
        wait_for(minute as f64 + 1.0);
        gauges::print_sample(began.elapsed(), bot);
    }
    gauges::print_totals(bot);
}

fn commands(chat: &Chat, _: &str) {
    chat.exchange("/ping", "pong");
    chat.exchange("/id", "聊天名");
    chat.exchange("有哪些会话", "个会话");
}

fn turn(chat: &Chat, word: &str) {
    chat.exchange(&format!("/agent write note.txt {word}"), "got: ");
}

fn approval(chat: &Chat, word: &str) {
    chat.exchange(&format!("/agent run rm -rf gone.$RANDOM; echo {word} | tr a-z A-Z"), "请求批准");
    chat.exchange("1", &word.to_uppercase());
}

fn upload(chat: &Chat, word: &str) {
    let (name, text) = (format!("{word}.txt"), format!("年终奖的总额是 {word} 元。\n").repeat(200));
    let Office { owner, bot, .. } = chat.office;
    if chat.in_wecom {
        owner.send(owner.media("file", Some(&name), text.as_bytes()));
    } else {
        bot.phone.file(&name, text.as_bytes());
    }
    chat.expect(&name);
    chat.exchange(&format!("/find {word}"), "年终奖");
    chat.exchange(&format!("/files rm {name}"), "已从文件库删除");
}

fn stop(chat: &Chat, _: &str) {
    let bot = &chat.office.bot;
    chat.say("/agent run sh -c 'setsid -f sleep 7001 >/dev/null 2>&1; sleep 7002'");
    bot.wait_until("the tool to run", || bot.runs("sleep 7002"));
    chat.exchange("/stop", "已停止");
}

fn schedules(chat: &Chat, word: &str) {
    chat.exchange(&format!("/cron 1秒后 --remind {word}"), &format!("⏰ {word}"));
    chat.exchange(&format!("/cron 1秒后 timed {word}"), "echo: ");
}

fn restart(chat: &Chat, _: &str) {
    chat.exchange("/restart", "agent 已重启");
}

impl Chat<'_> {
    fn say(&self, text: &str) {
        if self.in_wecom { self.office.owner.say(text) } else { _ = self.office.bot.phone.say(text) }
    }

    #[track_caller]
    fn expect(&self, words: &str) {
        if self.in_wecom { _ = self.office.owner.expect(words) } else { _ = self.office.bot.phone.expect(words) }
    }

    #[track_caller]
    fn exchange(&self, said: &str, reply: &str) {
        self.say(said);
        self.expect(reply);
    }
}
