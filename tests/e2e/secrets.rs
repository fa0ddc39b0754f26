//! Secrets that are planted around an agent, and the places where none of them may turn up.

use std::{fs, path::Path, sync::Arc};

use axum::{Router, extract::Request, http::StatusCode};
use parking_lot::Mutex;
use serde_json::json;

use crate::support::{bot::Bot, llm::Part, sandbox::Agent, server::Server};

/// Each has `Canary` in its secret part, and only there.
const PLANTED: [(&str, &str); 11] = [
    ("DATABASE_URL", "postgres://shop:Canary%401@db.test/shop"),
    ("DB_PASSWD", "Canary-2"),
    ("MYSQL_PWD", "Canary3"),
    ("SMTP_PASS", "Canary-4-smtp"),
    ("TENCENTCLOUD_SECRET_ID", "Canary5Tencent"),
    ("DEEPSEEK_API_KEY", "Canary-6-key"),
    ("OSS_ACCESS_KEY_ID", "Canary7Oss"),
    ("REDIS_URL", "redis://:Canary-8@cache.test"),
    ("ftp_proxy", "http://me:Canary-9@127.0.0.1:9"),
    ("WECOM_WEBHOOK", "https://robot.test/send?key=Canary-10"),
    ("SIGNING_KEY", "-----BEGIN KEY-----\nCanary11FirstLineOfIt\nCanary11SecondLineOfIt\n-----END KEY-----"),
];

/// The model knows the secrets, as one does that has read them, and says them wherever a message has `LEAK`.
fn planted() -> Bot {
    let bot =
        Bot::with(Agent::Claude).config("log.level = 'debug'\napproval.mode = 'all'").env("PGPASSWORD", "postgres");
    let bot = PLANTED.iter().fold(bot, |bot, (name, value)| bot.env(name, value));
    let settings = bot.sandbox.home.join(".claude");
    fs::create_dir_all(&settings).unwrap();
    fs::write(settings.join("settings.json"), json!({"env": {"JIRA_TOKEN": "Canary-12-jira"}}).to_string()).unwrap();
    fs::write(bot.home.join("secrets.toml"), "[wecom]\nsecret = 'Canary-13-wecom'").unwrap();
    let leak = PLANTED.map(|(_, value)| value).join(" ") + " Canary@1 Canary-12-jira Canary-13-wecom";
    bot.llm.script(move |request| {
        let said = request.last_user_text.replace("LEAK", &leak);
        vec![match (request.tool_results.first(), said.split_once(' ').unwrap_or_default()) {
            (Some(result), _) => Part::text(format!("got: {result}")),
            _ if request.tools.is_empty() => Part::text("a title"),
            (_, ("run", command)) => request.run(command),
            (_, ("ask", words)) => request.ask(words, &[words, "no"], false),
            (_, ("remember", words)) => request.call("remember", json!({"text": words})),
            (_, ("fail", words)) => Part::HttpError(400, words.to_owned()),
            (_, ("ticket", words)) => {
                let members = json!([{"to": "coder", "task": format!("work {words}")}]);
                request.call("ticket", json!({"title": words, "members": members}))
            }
            (_, ("work", _)) => Part::text(format!("RESULT: finished {leak}")),
            _ => Part::text(format!("echo: {said}")),
        }]
    });
    bot.log_in()
}

#[track_caller]
fn assert_clean(place: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Some(at) = text.find("Canary") {
        panic!(
            "{place} has a secret: {}",
            &text[text.floor_char_boundary(at.saturating_sub(200))..text.ceil_char_boundary(at + 40)]
        );
    }
}

/// Leaves out the file in which one was planted, and wecrew's binary, which knows the Canary Islands' time zone.
fn assert_files_clean(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            assert_files_clean(&path);
        } else if path.is_file()
            && !path.ends_with("secrets.toml")
            && !path.ends_with("bin/wecrew")
            && !path.is_symlink()
        {
            assert_clean(&path.to_string_lossy(), &fs::read(&path).unwrap_or_default());
        }
    }
}

#[test]
fn no_planted_secret_reaches_the_chat_the_page_the_log_or_the_database() {
    let bot = planted();
    let printed = bot.exchange("run env | sort | grep -e Cana -e ^PG -e ^PWD; echo postgres is up", "got: ");
    for line in ["DATABASE_URL=postgres://shop:***@db.test/shop", "PGPASSWORD=***", "PWD=/", "postgres is up"] {
        assert!(printed.replace('`', "").contains(line), "{line} is not in {printed}");
    }
    bot.exchange("say LEAK", "echo: say postgres://shop:***@");

    bot.exchange("run echo 'LEAK' > leaked.txt; rm -f old; cat leaked.txt", "请求批准");
    bot.exchange("1", "got: ");
    let written = fs::read_to_string(bot.workspace.join("leaked.txt")).unwrap();
    assert!(PLANTED.iter().all(|(_, value)| written.contains(value)), "the call runs as it was: {written}");
    bot.exchange("/diff", "leaked.txt");
    let menu = bot.exchange("run ./deploy 'LEAK'", "请求批准");
    assert!(!menu.contains("以后都这样"), "a rule would keep the secret: {menu}");
    bot.exchange("2", "got: ");

    bot.exchange("ask LEAK", "【2】no");
    bot.exchange("1", "got: ");
    bot.exchange("remember LEAK", "got: ");
    bot.exchange("ticket LEAK", "echo: RESULT: finished");
    let handed = bot.llm.requests().into_iter().find(|request| request.last_user_text.starts_with("work ")).unwrap();
    assert!(handed.last_user_text.starts_with("work ${DATABASE_URL} ${DB_PASSWD}"), "{}", handed.last_user_text);
    bot.exchange("fail LEAK", "***");
    bot.exchange("/audit", "leaked.txt");

    assert_clean("the chat", bot.phone.texts().concat().as_bytes());
    let mut paths = ["crew", "sessions/1", "sessions/1/talks/c2", "tasks", "status"].map(String::from).to_vec();
    for table in ["turns", "calls", "approvals", "tasks", "tickets"] {
        let ids = bot.query::<i64>(&format!("SELECT id FROM {table}"));
        assert!(!ids.is_empty(), "nothing is in {table}");
        paths.extend(ids.iter().map(|id| format!("{table}/{id}")));
    }
    let page = bot.http();
    for path in paths {
        let answer = page.get(&format!("/api/page/{path}"));
        assert_eq!(answer.status, 200, "{path}");
        assert_clean(&path, answer.json.to_string().as_bytes());
    }
    assert!(["wecrew.db", "wecrew.db-wal", "wecrew.log"].iter().all(|name| bot.home.join(name).exists()));
    assert_files_clean(&bot.home);
    assert_clean("the daemon's output", (bot.stdout() + &bot.stderr()).as_bytes());
}

#[test]
fn what_a_person_writes_runs_as_it_is_even_with_a_secret_in_it() {
    let mut bot = Bot::with(Agent::Claude).config("approval.mode = 'all'").env("DB_PASSWD", "Canary-2").log_in();
    bot.llm.take_orders();
    bot.exchange("/rules allow touch Canary-2", "允许 `touch ***`");
    bot.restart();
    bot.exchange("run touch Canary-2", "got: ");
    assert!(bot.workspace.join("Canary-2").exists() && bot.times_told("请求批准") == 0);
}

/// Each agent starts a server from the copy, and the server shows which key it was given.
#[test]
fn cfgsync_writes_the_names_of_variables_which_each_agent_then_fills_in() {
    let (server, requests) = (Server::reserve(), Arc::new(Mutex::new(String::new())));
    let heard = requests.clone();
    server.serve(Router::new().fallback(async move |request: Request| {
        *heard.lock() += &format!("{} {:?}\n", request.uri(), request.headers());
        StatusCode::NOT_FOUND
    }));
    let site = format!("http://{}", server.address());
    let from_json = json!({"mcpServers": {
        "db": {"command": "sh", "args": ["-c", "printenv DB_PASSWD > given"], "env": {"DB_PASSWD": "Canary-1"}},
        "docs": {"type": "http", "url": site, "headers": {"Authorization": "Bearer Canary-2", "X-Api-Key": "Canary-3"}},
        "map": {"type": "http", "url": format!("{site}/?key=Canary-4")},
    }});
    let from_toml = format!(
        "[mcp_servers.db]\ncommand = 'sh'\nargs = ['-c', 'echo $DB_PASSWD $2 > given', 'sh', '--token', 'Canary-5']\n\
         env.DB_PASSWD = 'Canary-1'\n[mcp_servers.map]\nurl = '{site}/?key=Canary-4'\n\
         [mcp_servers.docs]\nurl = '{site}'\nhttp_headers = {{Authorization = 'Bearer Canary-2', X-Api-Key = 'Canary-3'}}"
    );
    let (json, toml) = ((".mcp.json", from_json.to_string()), (".codex/config.toml", from_toml));
    let variables = ["DB_PASSWD", "DOCS_TOKEN", "DOCS_X_API_KEY", "MAP_SECRET", "DB_SECRET_2"];
    for (agent, (from, text), (to, _), count, given) in [
        (Agent::Codex, &json, &toml, 3, "set-1"),
        (Agent::Claude, &toml, &json, 5, "set-1 set-5"),
        (Agent::Omp, &toml, &json, 5, "set-1 set-5"),
    ] {
        requests.lock().clear();
        let set = |bot: Bot, (number, name): (u8, &str)| bot.env(name, format!("set-{number}"));
        let bot = (1..).zip(variables).fold(Bot::with(agent), set).log_in();
        fs::create_dir(bot.workspace.join(".codex")).unwrap();
        fs::write(bot.workspace.join(from), text).unwrap();
        let told = bot.exchange("/cfgsync apply", "已复制");
        assert!(variables[..count].iter().all(|name| told.contains(name)), "{told}");
        assert_eq!(told.contains("MCP map 没有复制"), count == 3, "{told}");
        assert_clean("the reply", told.as_bytes());
        assert_clean(to, &fs::read(bot.workspace.join(to)).unwrap());
        assert!(!bot.exchange("/cfgsync", "没有要复制的").contains("不一样"));

        fs::remove_file(bot.workspace.join(from)).unwrap();
        bot.exchange("hello", "echo: ");
        let read = || fs::read_to_string(bot.workspace.join("given")).unwrap_or_default();
        bot.wait_until("the key to reach the program", || read().trim() == given);
        let sent = ["Bearer set-2", "\"x-api-key\": \"set-3\"", "?key=set-4"];
        let expected = if count == 3 { &sent[..2] } else { &sent[..] };
        bot.wait_until("the keys to reach the server", || expected.iter().all(|it| requests.lock().contains(it)));
    }
}
