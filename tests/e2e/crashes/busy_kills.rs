//! Kills the daemon at random moments among approvals, tickets, schedules and uploads, on both channels.

use std::{collections::HashSet, fs, thread, time::Duration};

use fastrand::Rng;
use serde_json::json;

use crate::support::{
    bot::Bot,
    ilink::Endpoint,
    llm::{Part, Request},
    sandbox::Agent,
    wecom::Office,
};

/// What may be left once all is over: nothing.
const UNFINISHED: &str = "SELECT 'message ' || text FROM messages WHERE state NOT IN ('done', 'set_aside')
    UNION SELECT 'turn ' || request FROM turns WHERE unsettled OR state IN ('queued', 'urgent', 'held', 'running', 'asking')
    UNION SELECT 'task ' || objective FROM tasks WHERE state IN ('queued', 'working', 'blocked')
    UNION SELECT 'delivery ' || content FROM deliveries WHERE state IN ('waiting', 'parked')
    UNION SELECT 'schedule ' || name FROM schedules WHERE next_at NOT NULL
    UNION SELECT 'upload ' || remote FROM attachments WHERE state = 'pending'
        OR (state = 'saved' AND path NOT IN (SELECT path FROM uploads))";

struct Run {
    office: Office,
    random: Rng,
    /// Each thing that is asked for bears its number.
    asked: usize,
    answered: HashSet<i64>,
}

#[test]
fn nothing_that_was_stored_is_lost_or_run_twice() {
    let (seed, kills) = super::seed_and_kills(8);
    let mut run = Run::start(seed);
    for _ in 0..kills {
        let polls = run.office.bot.ilink.calls(Endpoint::GetUpdates);
        run.office.resume();
        run.office.bot.ilink.wait_for_calls(Endpoint::GetUpdates, polls + 1);
        run.live();
        run.office.bot.kill();
        run.office.bot.expect_no_process();
        // This asks for far more than WeCom carries in a minute, and a new daemon counts from nothing.
        run.office.wecom.forget_frames();
    }
    run.office.resume();
    run.finish();
    run.check(kills);
}

fn model(request: &Request) -> Vec<Part> {
    let said = request.last_user_text.lines().find(|line| line.contains('§')).unwrap_or_default();
    let part = match said.split_once(" §").filter(|_| !request.answered) {
        Some(("danger", job)) => request.run(&format!("echo {job} >>ran; rm -rf gone.$RANDOM")),
        Some(("ticket", job)) => {
            let member = |name: &str| json!({"to": name, "task": format!("part §{job}{name}")});
            request.call("ticket", json!({"title": job, "members": [member("x"), member("y")]}))
        }
        Some(("part", job)) => Part::text(format!("RESULT: made §{job}")),
        _ => Part::text(format!("did {said}.")),
    };
    vec![Part::Delay(Duration::from_millis(20)), part]
}

impl Run {
    fn start(seed: u64) -> Run {
        let mut bot = Bot::with(Agent::Codex).config("weixin.send_cap = 1000").log_in();
        bot.ilink.behave(|server| server.send_cap = 1000);
        bot.llm.script(model);
        bot.exchange("/ping", "pong");
        bot.terminate();
        let mut office = Office::open(bot);
        office.bot.terminate();
        Run { office, random: Rng::with_seed(seed), asked: 0, answered: HashSet::new() }
    }

    fn live(&mut self) {
        // As the work must keep up with the kills, there is more only when little waits.
        let is_behind = self.office.bot.query::<i64>("SELECT id FROM turns WHERE state = 'queued'").len() > 2;
        for _ in 0..if is_behind { 0 } else { 2 } {
            self.ask();
        }
        let longest = *self.random.choice(&[30, 600, 2500, 2500]).unwrap();
        let mut left = Duration::from_millis(self.random.u64(..longest));
        while !left.is_zero() {
            self.approve();
            let pause = left.min(Duration::from_millis(40));
            thread::sleep(pause);
            left -= pause;
        }
    }

    fn ask(&mut self) {
        self.asked += 1;
        let (job, on_wecom, Office { owner, bot, .. }) = (self.asked, self.random.bool(), &self.office);
        let (name, text) = (format!("file{job}.txt"), format!("The word of this file is zebra{job}."));
        let words = match self.random.u8(..5) {
            0 => format!("/agent danger §{job}"),
            1 => format!("/agent ticket §{job}"),
            2 => format!("/cron 1秒后 --remind bell-{job}."),
            3 => format!("/cron 1秒后 timed §{job}"),
            _ if on_wecom => return owner.send(owner.media("file", Some(&name), text.as_bytes())),
            _ => {
                bot.phone.file(&name, text.as_bytes());
                return;
            }
        };
        if on_wecom { owner.say(&words) } else { _ = bot.phone.say(&words) }
    }

    fn approve(&mut self) {
        let Office { owner, bot, .. } = &self.office;
        let open =
            "FROM questions JOIN chats ON chats.id = chat WHERE questions.session NOT NULL AND closed_at IS NULL";
        for row in bot.query::<String>(&format!("SELECT questions.id || ' ' || channel || ' ' || code {open}")) {
            let [id, channel, code] = row.split(' ').collect::<Vec<_>>()[..] else { unreachable!() };
            if self.answered.insert(id.parse().unwrap()) {
                let answer = format!("{code} 1");
                if channel == "wecom" { owner.say(&answer) } else { _ = bot.phone.say(&answer) }
            }
        }
    }

    fn finish(&mut self) {
        self.office.bot.exchange("/id", "owner@im.wechat");
        let unfinished = |run: &Run| run.office.bot.query::<String>(UNFINISHED);
        crate::support::wait::poll(crate::support::wait::PATIENCE, || {
            self.approve();
            unfinished(self).is_empty().then_some(())
        });
        assert_eq!(unfinished(self), [""; 0]);
    }

    fn check(&mut self, kills: usize) {
        let Office { owner, bot, .. } = &mut self.office;
        bot.kill();
        bot.expect_no_process();
        let once = |what: &str, all: Vec<String>| {
            let mut seen = HashSet::new();
            all.iter().for_each(|one| assert!(seen.insert(one), "{what} twice: {one}"));
            all.len()
        };
        let prompts = bot.llm.requests().into_iter().filter(|request| !request.answered && !request.tools.is_empty());
        let jobs = prompts
            .filter_map(|request| request.last_user_text.lines().find(|line| line.contains('§')).map(str::to_owned));
        let prompted = once("prompted", jobs.collect());
        let ran = fs::read_to_string(bot.workspace.join("ran")).unwrap_or_default();
        let ran = once("run", ran.lines().map(str::to_owned).collect());
        let count = |sql: &str| bot.query::<i64>(&format!("SELECT count(*) FROM {sql}"))[0] as usize;
        assert!(ran <= count("approvals WHERE decision LIKE '%once%'"), "nothing ran unapproved");

        for (what, wrong) in [
            (
                "has not one receipt",
                "tasks WHERE (SELECT count(*) FROM turns WHERE cause = json_object('receipt', tasks.id)) != 1",
            ),
            (
                "has no turn",
                "messages WHERE state = 'done' AND text LIKE '/agent %'
                AND (SELECT count(*) FROM turns WHERE request ->> 'text' = substr(text, 8)) != 1",
            ),
            (
                "was timed, and has not one turn",
                "messages WHERE state = 'done' AND text LIKE '/cron % timed %'
                AND (SELECT count(*) FROM turns WHERE request ->> 'text' = substr(text, 11)) != 1",
            ),
            (
                "has not one reminder",
                "messages WHERE state = 'done' AND text LIKE '%--remind%'
                AND (SELECT count(*) FROM deliveries WHERE content LIKE '%⏰ ' || substr(text, 20) || '%') != 1",
            ),
            (
                "was not answered",
                "turns WHERE state = 'done' AND audience IN ('chat', 'unless_quiet')
                AND NOT EXISTS (SELECT 1 FROM deliveries WHERE turn = turns.id)",
            ),
            (
                "was cut off unreported",
                "turns WHERE state = 'cut_off' AND task IS NULL AND cause != '\"schedule\"'
                AND NOT EXISTS (SELECT 1 FROM questions WHERE subject = json_object('carry_on', turns.id))",
            ),
        ] {
            assert_eq!(bot.query::<i64>(&format!("SELECT id FROM {wrong}")), [0; 0], "{what}");
        }
        let shown =
            [bot.phone.texts(), owner.bubbles().into_iter().map(|bubble| bubble.text).collect()].concat().concat();
        let sent = "SELECT content ->> 'text' FROM deliveries WHERE state = 'sent' AND purpose = 'answer' AND content -> 'text' NOT NULL";
        for answer in bot.query::<String>(sent) {
            assert!(shown.contains(answer.lines().last().unwrap()), "never shown: {answer}");
        }
        let files = bot.query::<String>("SELECT remote ->> 'name' FROM attachments");
        let questions: String = files.iter().map(|name| name.replace("file", "zebra").replace(".txt", "\n")).collect();
        let found = bot.cli(&["files", "search", "-k", "1", "--json"], &questions).stdout;
        assert_eq!(found.lines().count(), files.len());
        found.lines().zip(&files).for_each(|(line, name)| assert!(line.contains(name), "{name}: {line}"));
        println!(
            "{kills} kills: {} asked, {prompted} prompts, {} turns cut off, {} approvals ({ran} ran), {} tasks, {} schedules, {} files, {} set aside, {} unconfirmed",
            self.asked,
            count("turns WHERE state = 'cut_off'"),
            count("approvals"),
            count("tasks"),
            count("messages WHERE text LIKE '/cron%'"),
            files.len(),
            count("messages WHERE state = 'set_aside'"),
            count("deliveries WHERE state = 'unconfirmed'"),
        );
    }
}
