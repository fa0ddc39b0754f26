//! Kills the daemon at random moments of an undo, a redo or a merge, while a member's turn goes through the relay.

use std::{collections::HashSet, fs, path::Path, thread, time::Duration};

use fastrand::Rng;

use crate::support::{
    bot::Bot,
    ilink::Endpoint,
    llm::Part,
    sandbox::{Agent, DUMMY_KEY},
    wecom::{Office, Seat},
};

const FILES: usize = 200;

struct Run {
    office: Office,
    member: Seat,
    random: Rng,
    /// How many kills left some files changed and others not.
    halfway: usize,
}

#[test]
fn files_change_all_or_not_at_all_and_the_relay_repeats_nothing() {
    let (seed, kills) = super::seed_and_kills(6);
    let mut run = Run::start(seed);
    // The versions that the files have had, up to the present one, and those that `/redo` would bring back.
    let (mut done, mut undone) = (vec![0], Vec::new());
    for kill in 1..=kills {
        let before = *done.last().unwrap();
        let (command, after) = match run.random.u8(..3) {
            0 if done.len() > 1 => ("/undo", done[done.len() - 2]),
            1 | 2 if !undone.is_empty() => ("/redo", *undone.last().unwrap()),
            _ => ("/merge", kill),
        };
        if command == "/merge" {
            run.office.bot.exchange("/worktree", "已进入");
            write_version(run.office.bot.exchange("/pwd", "/").lines().next().unwrap().as_ref(), kill);
        }
        run.kill_during(command, kill);
        // A command that the kill caught before it had changed anything is not run again by itself.
        if run.settled_version() == before {
            run.office.bot.phone.say(command);
        }
        assert_eq!(run.settled_version(), after, "{command} from {before}");
        match command {
            "/undo" => undone.extend(done.pop()),
            "/redo" => done.extend(undone.pop()),
            _ => (done, undone) = ([&done[done.len().saturating_sub(5)..], &[kill]].concat(), Vec::new()),
        }
    }
    run.check(kills);
}

fn write_version(folder: &Path, version: usize) {
    (0..FILES).for_each(|number| fs::write(folder.join(format!("f{number}")), version.to_string()).unwrap());
}

impl Run {
    fn start(seed: u64) -> Run {
        let bot = Bot::with(Agent::Codex).config("weixin.send_cap = 100000");
        write_version(&bot.workspace, 0);
        bot.sh("commit");
        bot.ilink.behave(|server| server.send_cap = 100_000);
        let mut bot = bot.log_in();
        bot.terminate();
        let office = Office::open(bot);
        office.owner.ask("/allow mei");
        let member = office.wecom.private("mei");
        office.bot.llm.script(|request| {
            vec![Part::text("did "), Part::Delay(Duration::from_millis(200)), Part::text(&request.last_user_text)]
        });
        Run { office, member, random: Rng::with_seed(seed), halfway: 0 }
    }

    fn versions(&self) -> HashSet<String> {
        let read = |number| fs::read_to_string(self.office.bot.workspace.join(format!("f{number}"))).unwrap();
        (0..FILES).map(read).collect()
    }

    fn kill_during(&mut self, command: &str, number: usize) {
        let Office { bot, .. } = &self.office;
        if bot.query::<i64>("SELECT id FROM turns WHERE state = 'queued'").is_empty() {
            self.member.say(&format!("/agent §{number}"));
        }
        // Half of the kills come while the member's answer is in the relay.
        if self.random.bool() {
            let is_over = || bot.query::<i64>("SELECT id FROM turns WHERE state IN ('queued', 'running')").is_empty();
            let (asked, began) = (bot.llm.requests().len(), std::time::Instant::now());
            bot.wait_until("a call through the relay", || {
                bot.llm.requests().len() > asked || began.elapsed() > Duration::from_secs(1) && is_over()
            });
        }
        let first = || fs::read_to_string(bot.workspace.join("f0")).ok();
        let before = first();
        bot.phone.say(command);
        match self.random.bool() {
            true => bot.wait_until("the first file to change", || first() != before),
            false => thread::sleep(Duration::from_millis(self.random.u64(..250))),
        }
        self.office.bot.kill();
        self.office.bot.expect_no_process();
        self.halfway += usize::from(self.versions().len() > 1);
        self.office.wecom.forget_frames();
        let polls = self.office.bot.ilink.calls(Endpoint::GetUpdates);
        self.office.resume();
        self.office.bot.ilink.wait_for_calls(Endpoint::GetUpdates, polls + 1);
    }

    /// Waits until nothing is under way, and returns the version that all files then have.
    fn settled_version(&self) -> usize {
        let bot = &self.office.bot;
        bot.exchange("/id", "owner@im.wechat");
        let open = "SELECT id FROM messages WHERE state NOT IN ('done', 'set_aside') UNION SELECT id FROM file_jobs WHERE ended_at IS NULL";
        bot.wait_until("the files to settle", || bot.query::<i64>(open).is_empty());
        let versions = Vec::from_iter(self.versions());
        assert_eq!(versions.len(), 1, "some files have changed and others not: {versions:?}");
        assert_eq!(bot.sh("git ls-files --others --exclude=outbox"), "", "nothing is left lying about");
        versions[0].parse().unwrap()
    }

    fn check(&self, kills: usize) {
        let bot = &self.office.bot;
        let unfinished = "SELECT id FROM turns WHERE unsettled OR state IN ('queued', 'running')";
        bot.wait_until("the member's turns to end", || bot.query::<i64>(unfinished).is_empty());
        let prompts: Vec<_> = bot.llm.requests().into_iter().map(|request| request.last_user_text).collect();
        assert_eq!(prompts.iter().collect::<HashSet<_>>().len(), prompts.len(), "a prompt ran twice: {prompts:?}");
        assert_eq!(bot.llm.all_headers().matches(DUMMY_KEY).count(), prompts.len());
        assert_eq!(bot.run("grep", &["-rl", DUMMY_KEY, "state/guests", "state/sessions"], "").stdout, "");
        let unreported = "SELECT id FROM turns WHERE state = 'cut_off'
            AND NOT EXISTS (SELECT 1 FROM questions WHERE subject = json_object('carry_on', turns.id))";
        assert_eq!(bot.query::<i64>(unreported), [0; 0]);
        assert_eq!(bot.sh("git fsck --no-dangling; git worktree list | wc -l").trim(), "1");
        let count = |what: &str| bot.query::<i64>(&format!("SELECT count(*) FROM {what}"))[0];
        let sent = |command: &str| count(&format!("messages WHERE text = '{command}'"));
        println!(
            "{kills} kills: {} undos, {} redos, {} merges, {} halfway through the files; {} calls through the relay, {} turns cut off",
            sent("/undo"),
            sent("/redo"),
            sent("/merge"),
            self.halfway,
            prompts.len(),
            count("turns WHERE state = 'cut_off'"),
        );
    }
}
