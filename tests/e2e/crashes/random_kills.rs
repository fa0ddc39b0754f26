//! Kills the daemon at random moments while messages and commands flow.

use std::{
    collections::{BTreeMap, HashSet},
    fs, thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use regex_lite::Regex;

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault},
    llm::Part,
    sandbox::Agent,
};

/// What a kill is aimed at. Left to chance, nearly all would land while the agent starts.
#[derive(Clone, Copy, Debug)]
enum Moment {
    Recovery,
    Receiving,
    AgentStart,
    ModelCall,
    Tool,
    TurnEnd,
    Sending,
}

const MOMENTS: [Moment; 7] = {
    use Moment::*;
    [Recovery, Receiving, AgentStart, ModelCall, Tool, TurnEnd, Sending]
};

struct Run {
    bot: Bot,
    random: Rng,
    /// How many of each have been said. Each bears its number.
    jobs: usize,
    notes: usize,
    lookups: usize,
    slowest_cleanup: Duration,
}

#[test]
fn nothing_is_lost_or_run_twice() {
    let (seed, kills) = super::seed_and_kills(14);
    let mut run = Run::start(seed);
    let mut moments: Vec<_> = MOMENTS.into_iter().cycle().take(kills).collect();
    run.random.shuffle(&mut moments);
    let mut found = BTreeMap::new();
    for moment in moments {
        run.live_until(moment);
        run.kill();
        run.unfinished().into_iter().for_each(|what| *found.entry(what).or_insert(0) += 1);
    }
    println!("the kills left: {found:?}; processes outlived one by at most {:.2?}", run.slowest_cleanup);
    run.finish();
    run.check(kills);
}

impl Run {
    fn start(seed: u64) -> Run {
        let mut bot = Bot::with(Agent::Omp).config("weixin.send_cap = 1000");
        bot.ilink.behave(|server| server.send_cap = 1000);
        bot.llm.script(|request| {
            let job = request.last_user_text.trim_start_matches("job ");
            let tool = format!("echo {job} >>ran; setsid -f sleep 7004 >/dev/null 2>&1; sleep 0.1");
            let part =
                if request.tool_results.is_empty() { Part::bash(&tool) } else { Part::text(format!("did {job}.")) };
            vec![Part::Delay(Duration::from_millis(30)), part]
        });
        bot = bot.log_in();
        bot.terminate();
        Run { bot, random: Rng::with_seed(seed), jobs: 0, notes: 0, lookups: 0, slowest_cleanup: Duration::ZERO }
    }

    fn live_until(&mut self, moment: Moment) {
        let (calls, ran, last_calls) = (self.model_calls(false), self.ran().len(), self.model_calls(true));
        if let Moment::Recovery = moment {
            self.talk();
            self.bot.launch();
            return self.pause(60);
        }
        self.bot.resume();
        self.talk();
        let longest_pause = match moment {
            Moment::Recovery | Moment::Receiving => 5,
            Moment::AgentStart => 1500,
            Moment::ModelCall => {
                self.bot.wait_until("a call to the model", || self.model_calls(false) > calls);
                40
            }
            Moment::Tool => {
                self.bot.wait_until("a tool to run", || self.ran().len() > ran);
                100
            }
            Moment::TurnEnd => {
                self.bot.wait_until("a turn's last call to the model", || self.model_calls(true) > last_calls);
                self.talk();
                120
            }
            Moment::Sending => {
                let sends = self.bot.ilink.calls(Endpoint::SendMessage);
                self.bot.ilink.fail(Endpoint::SendMessage, [Fault::TakenThenHangs]);
                self.note();
                self.bot.ilink.wait_for_calls(Endpoint::SendMessage, sends + 1);
                5
            }
        };
        self.pause(longest_pause);
    }

    /// A job for the agent, and perhaps a quick command, one that waits for the agent, or another job.
    fn talk(&mut self) {
        for choice in [self.random.u8(..4), 0, self.random.u8(..4)] {
            match choice {
                0 => {
                    self.jobs += 1;
                    self.bot.phone.say(&format!("job {}", self.jobs));
                }
                1 => self.note(),
                2 => {
                    self.lookups += 1;
                    self.bot.phone.say(&format!("/model lookup-{}", self.lookups));
                }
                _ => self.pause(10),
            }
        }
    }

    fn note(&mut self) {
        self.notes += 1;
        self.bot.phone.say(&format!("/session desc note-{}", self.notes));
    }

    fn pause(&mut self, longest_ms: u64) {
        thread::sleep(Duration::from_micros(self.random.u64(..longest_ms * 1000)));
    }

    /// Sometimes the next daemon starts while the guardians are still at work.
    fn kill(&mut self) {
        self.bot.kill();
        if self.random.bool() {
            let killed = Instant::now();
            self.bot.expect_no_process();
            self.slowest_cleanup = self.slowest_cleanup.max(killed.elapsed());
        }
    }

    fn unfinished(&self) -> Vec<String> {
        self.bot.query(
            "SELECT 'unparsed batch' FROM batches
             UNION SELECT state || ' message' FROM messages WHERE state IN ('new', 'started')
             UNION SELECT state || ' turn' FROM turns WHERE state IN ('queued', 'running')
             UNION SELECT 'send under way' FROM sends WHERE taken_at IS NULL",
        )
    }

    fn finish(&mut self) {
        self.bot.resume();
        // A long run leaves more jobs than one wait is good for.
        let queued = || self.bot.query::<i64>("SELECT id FROM turns WHERE state = 'queued'").len();
        for left in (0..queued()).rev() {
            self.bot.wait_until("the queue to shorten", || queued() <= left);
        }
        self.jobs += 1;
        self.bot.exchange(&format!("job {}", self.jobs), &format!("did {}.", self.jobs));
        self.bot.wait_until("everything to be dealt with", || self.unfinished().is_empty());
        self.bot.exchange("/ping", "pong");
        self.bot.kill();
        self.bot.expect_no_process();
    }

    fn check(&self, kills: usize) {
        let (mut bubbles, mut ids) = (self.bot.phone.bubbles(), HashSet::new());
        let repeats = bubbles.extract_if(.., |bubble| !ids.insert(bubble.client_id.clone())).count();
        assert!(repeats <= kills, "{repeats} repeated sends");
        let shown = bubbles.into_iter().map(|bubble| bubble.text).collect::<Vec<_>>().join("\n");
        let numbers = |pattern: &str| -> Vec<usize> {
            let found = Regex::new(pattern).unwrap();
            found.captures_iter(&shown).map(|found| found[1].parse().unwrap()).collect()
        };
        let all = |count| (1..=count).collect::<Vec<usize>>();

        let (done, cut_off) = (numbers(r"did (\d+)\."), numbers(r"「job (\d+)」被中断"));
        // A turn that is cut off after its last words is in both lists.
        let mut told = numbers(r"(?:did |任务「job )(\d+)");
        told.dedup();
        // Two kills may fall on the reading of one message, which is then set aside, out of turn.
        let (mut expected, aside) = (all(self.jobs), numbers(r"「job (\d+)」时 wecrew 两次崩溃"));
        expected.retain(|job| !aside.contains(job));
        assert_eq!(told, expected, "each job is answered or reported, in order");
        assert_eq!(numbers(r"note-(\d+)"), all(self.notes), "each quick command is answered once, in order");
        let mut lookups = numbers(r"lookup-(\d+)");
        lookups.sort();
        assert_eq!(lookups, all(self.lookups), "each slow command is answered once");

        let first_calls = self.bot.llm.requests().into_iter().filter(|request| request.tool_results.is_empty());
        let prompted = first_calls.map(|request| request.last_user_text["job ".len()..].parse().unwrap()).collect();
        let ran = self.ran();
        for (what, jobs) in [("prompted", &prompted), ("run", &ran), ("answered", &done), ("reported", &cut_off)] {
            assert!(jobs.is_sorted_by(|a, b| a < b), "jobs were {what} twice or out of order: {jobs:?}");
        }
        assert!(done.iter().all(|job| ran.contains(job)) && cut_off.len() <= kills);
        println!(
            "{} jobs: {} answered, {} reported as cut off; {} commands, {} cut off; {repeats} repeated sends",
            self.jobs,
            done.len(),
            cut_off.len(),
            self.notes + self.lookups,
            shown.matches("执行到一半").count(),
        );
    }

    fn model_calls(&self, after_the_tool: bool) -> usize {
        self.bot.llm.requests().iter().filter(|request| request.tool_results.is_empty() != after_the_tool).count()
    }

    /// The jobs whose tool has run.
    fn ran(&self) -> Vec<usize> {
        let lines = fs::read_to_string(self.bot.workspace.join("ran")).unwrap_or_default();
        lines.lines().map(|line| line.parse().unwrap()).collect()
    }
}
