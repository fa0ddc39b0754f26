//! Short ways to talk to a [`Bot`], and to look at its database and its processes.

use nix::sys::signal::Signal;
use rusqlite::{Connection, types::FromSql};

use super::{
    bot::Bot,
    processes::Process,
    wait::{PATIENCE, poll},
};

impl Bot {
    /// The owner says something, and reads on until these words. Gives the text of their bubble.
    #[track_caller]
    pub fn exchange(&self, said: &str, reply: &str) -> String {
        self.phone.say(said);
        self.phone.expect(reply).text
    }

    /// How often the owner has been shown these words.
    pub fn times_told(&self, words: &str) -> usize {
        self.phone.texts().iter().map(|text| text.matches(words).count()).sum()
    }

    /// What the model is shown of the user's earlier messages when the owner says this.
    #[track_caller]
    pub fn context_at(&self, said: &str) -> Vec<String> {
        self.exchange(said, &format!("echo: {said}"));
        let mut texts = self.llm.expect(said).user_texts;
        texts.pop();
        texts
    }

    /// The outbox folder that the agent was last told to write to, and the day's folder above it.
    pub fn outbox_folders(&self) -> (String, String) {
        let system = self.llm.requests().pop().unwrap().system;
        let pattern = regex_lite::Regex::new(r"(outbox/\d{4}-\d\d-\d\d)/session-\d+").unwrap();
        let told = pattern.captures(&system).expect("the agent is told of its outbox");
        (told[0].to_owned(), told[1].to_owned())
    }

    pub fn database(&self) -> Connection {
        let connection = Connection::open(self.home.join("wecrew.db")).unwrap();
        connection.busy_timeout(PATIENCE).unwrap();
        connection
    }

    /// The first column of each row.
    pub fn query<T: FromSql>(&self, sql: &str) -> Vec<T> {
        self.database().prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// One for each live agent. A guardian's child looks like a guardian between its fork and its exec, and is left out.
    pub fn guardians(&self) -> Vec<Process> {
        let all: Vec<_> = self.processes().into_iter().filter(is_guardian).collect();
        let is_no_fork = |one: &&Process| one.parent().is_some_and(|pid| all.iter().all(|other| other.pid != pid));
        all.iter().filter(is_no_fork).cloned().collect()
    }

    pub fn agents(&self) -> Vec<Process> {
        let is_agent = |process: &Process| process.command.contains("--mode rpc-ui") && !is_guardian(process);
        self.processes().into_iter().filter(is_agent).collect()
    }

    /// SIGKILL, to whatever the guardians watch over.
    pub fn kill_agents(&self) {
        let is_agents = |process: &Process| process.pid != self.pid() && !is_guardian(process);
        self.processes().into_iter().filter(is_agents).for_each(|process| process.signal(Signal::SIGKILL));
    }

    #[track_caller]
    pub fn expect_no_process(&self) {
        poll(PATIENCE, || self.processes().is_empty().then_some(()));
        assert_eq!(self.processes(), [], "these are left running");
    }

    /// Whether a process has exactly this command line.
    pub fn runs(&self, command: &str) -> bool {
        self.processes().iter().any(|process| process.command == command)
    }

    /// Has the agent run a tool that never ends, and that has detached a process. Gives their command lines.
    #[track_caller]
    pub fn start_endless_tool(&self) -> [&'static str; 2] {
        let commands = ["sleep 7001", "sleep 7002"];
        self.phone.say("run /bin/sh -c 'setsid -f sleep 7001 >/dev/null 2>&1; sleep 7002'");
        self.wait_until("the tool to run", || commands.iter().all(|command| self.runs(command)));
        commands
    }
}

fn is_guardian(process: &Process) -> bool {
    process.command.starts_with("crew-guardian")
}
