//! Snapshots of a chat, so that a change of wording shows in review. `INSTA_UPDATE=always` accepts the new words.

use regex_lite::Regex;

use crate::support::bot::Bot;
use crate::support::sandbox::Agent;

/// Each of these gets one bubble, whose words do not depend on timing.
const MESSAGES: &str = "/ping
/id
/pwd
/hepl
/stop now
/cd nowhere
/session new api the backend
/session desc the whole backend
/session switch default
/session new api
/session rm default
/session rm api
/session restore nobody
/session restore
/fork copy
/now
/continue
/agent
/name desk
/name
/chats
/default
/steward
/toponly on
/todo
/todo ok 7
/tasks
/memory
/rules deny git push
/rules
/rules rm 1
/rules clear
/audit
/files
/find rent
/clear_files
/diff
/outbox
/video
/video make it pretty
/cron
/cron sometime do something
/pending
/more
/usage
/cost
/stats
/share
/detach
/wx
/allow
/allow mei
/deny mei
/pair ABC
/verbose
/config
/config budget
/config preview approval.mode off
/config set agents.max_live 0
/config set max_lives 3
/config set agents.max_live 3
看看今天的用量";

fn transcript(language: &str) -> String {
    let bot = Bot::with(Agent::Omp).config(&format!("language = '{language}'\nweixin.send_cap = 100")).log_in();
    let exchange = |said: &str| format!("> {said}\n{}\n", bot.phone.ask(said));
    let text = MESSAGES.lines().map(exchange).collect::<Vec<_>>().join("\n");
    let text =
        text.replace(bot.home.to_str().unwrap(), "WECREW_HOME").replace(bot.sandbox.home.to_str().unwrap(), "HOME");
    let varying = [
        (r"\d{4}-\d\d-\d\d", "DATE"),
        (r"1:\d{4,5}", "1:PORT"),
        (r"-[0-9a-f]{8}\.md", "-HASH.md"),
        (r" [a-z]\d[a-z] ", " CODE "),
    ];
    varying.iter().fold(text, |text, (pattern, name)| Regex::new(pattern).unwrap().replace_all(&text, *name).into())
}

#[test]
fn local_commands_in_chinese() {
    insta::assert_snapshot!(transcript("zh"));
}

#[test]
fn local_commands_in_english() {
    insta::assert_snapshot!(transcript("en"));
}
