//! Commands in a home with 200 bindings, 2,000 sessions and a million messages, and agents under a rush.

use crate::measure::{IDLE_SPAN, idle_cpu, memory, report, round_trips};
use crate::support::bot::Bot;
use crate::support::sandbox::Agent;

const MOST_LIVE: usize = 3;
const COMMANDS: [&str; 4] = ["/ping", "/sessions", "/todo", "有哪些会话"];

const HISTORY: &str = "
    CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000000) SELECT i FROM n;
    INSERT INTO sessions (crew, name, folded_name) SELECT 1, 's' || i, 's' || i FROM n WHERE i < 2000;
    INSERT INTO messages (chat, external_id, written_at, text, state) SELECT 2 + i % 200, 'old' || i, i, '早先的一条消息', 'done' FROM n;
    INSERT INTO deliveries (chat, purpose, content, state, created_at) SELECT 2 + i % 200, 'reply', '{\"text\":\"回复\"}', 'sent', i FROM n;";

pub fn run() {
    let mut bot = Bot::with(Agent::Codex).config(&format!("agents.max_live = {MOST_LIVE}")).log_in();
    bot.exchange("hello", "echo: hello");
    let time_commands = |bot: &Bot, when: &str| {
        COMMANDS.iter().for_each(|command| _ = report(&format!("{when}: {command}"), round_trips(&bot.phone, command)));
    };
    time_commands(&bot, "an empty home");
    bot.terminate();
    let database = bot.database();
    for number in 1..200 {
        let login = bot.ilink.bind(&format!("user{number}")).credentials();
        let sql = "INSERT INTO chats (channel, address, name, is_named, person, crew, session) VALUES ('weixin', ?1, ?1, 1, 1, 1, 1)";
        database.execute(sql, [&login.user_id]).unwrap();
        let sql = "INSERT INTO bindings (chat, bot_id, token) VALUES (last_insert_rowid(), ?, ?)";
        database.execute(sql, [login.bot_id, login.token]).unwrap();
    }
    database.execute_batch(HISTORY).unwrap();
    drop(database);
    bot.resume();
    time_commands(&bot, "a crowded home");
    println!("a crowded home: CPU while idle: {:.2?} in {IDLE_SPAN:?}", idle_cpu(bot.pid()));
    memory("a crowded home", bot.pid());

    let phones: Vec<_> = (1..=20).map(|number| bot.ilink.phone(&format!("user{number}"))).collect();
    (1..).zip(&phones).for_each(|(number, phone)| _ = phone.say(&format!(".s{number} hello")));
    let mut most = 0;
    bot.wait_until("twenty sessions to answer", || {
        most = most.max(bot.guardians().iter().filter(|guardian| guardian.command.contains("app-server")).count());
        phones.iter().all(|phone| phone.texts().concat().contains("echo: hello"))
    });
    println!("a crowded home: twenty sessions at once had at most {most} agents, with max_live = {MOST_LIVE}");
}
