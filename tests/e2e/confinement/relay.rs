//! The relay, through which confined agents reach their models without the key.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::{AGENTS, answer_to, run_script, with_all_agents, with_member};
use crate::support::{
    bot::Bot,
    llm::{Part, Usage},
    sandbox::{Agent, DUMMY_KEY, pinned},
    wecom::{Office, Seat},
};

/// Prints all that an agent has been given in which a key could be.
const LOOK_AROUND: &str = "{ env; cat ~/.omp/agent/*.yml ~/.codex/config.toml ~/.codex/auth.json ~/.claude/settings.json; } \
                           2>/dev/null | grep -c planted-; echo looked";

fn key_of_last_call(bot: &Bot) -> String {
    bot.llm.last_header("authorization").replace("Bearer ", "") + &bot.llm.last_header("x-api-key")
}

/// The model gets this key, and the agent has none of those that the test has planted.
#[track_caller]
fn assert_calls_with(office: &Office, seat: &Seat, key: &str) {
    let report = run_script(seat, LOOK_AROUND);
    assert!(report.contains("0\nlooked"), "{report}");
    assert_eq!(key_of_last_call(&office.bot), key);
}

#[test]
fn each_agents_answer_streams_through_with_the_owners_key_which_no_error_shows() {
    let (office, mei) = with_member(with_all_agents());
    for agent in AGENTS {
        let gates = office.bot.llm.take_orders();
        mei.ask(&format!("/new {agent}"));
        mei.say(&format!("hold {agent}"));
        mei.expect_draft(&format!("{agent} begun"));
        gates.open(agent);
        mei.expect("and finished");
        assert_eq!(key_of_last_call(&office.bot), DUMMY_KEY, "{agent}");
    }
    office.bot.llm.script(|_| vec![Part::HttpError(400, format!("Incorrect key {DUMMY_KEY} given"))]);
    mei.say("hello");
    mei.expect("Incorrect key *** given");
    let kept = office.bot.run("grep", &["-rl", DUMMY_KEY, "state/guests", "state/sessions"], "");
    assert_eq!((kept.code, kept.stdout.as_str()), (Some(1), ""));
}

#[test]
fn the_token_only_calls_the_model_and_calls_of_a_members_own_count_toward_the_budget() {
    let config = "agents.default = 'claude'\nbudget.daily_usd = 1\nbudget.tokens_per_usd = 100\n[prices.mock-dear]\ninput = 0.0\noutput = 30000.0";
    let (office, mei) = with_member(Bot::with(Agent::Claude).config(config));
    let Office { bot, .. } = &office;
    run_script(&mei, r#"echo "$ANTHROPIC_BASE_URL $ANTHROPIC_API_KEY" > ~/relay.txt"#);
    let noted = fs::read_to_string(bot.home.join("guests/2/home/relay.txt")).unwrap();
    let (url, token) = noted.trim().split_once(' ').unwrap();
    let call = |path: &str, token: &str| {
        let body = json!({"model": "mock-dear", "stream": true, "messages": [{"role": "user", "content": "hello"}]});
        let (key, address) = (format!("x-api-key: {token}"), format!("{url}{path}"));
        let options =
            ["-sS", "--path-as-is", "-o/dev/null", "-w%{http_code}", "--json", &body.to_string(), "-H", &key, &address];
        bot.run("curl", &options, "").stdout
    };
    let before = bot.llm.requests().len();
    assert_eq!(call("/v1/messages", "wcr-guessed"), "401");
    assert_eq!(["/share", "/v1/files", "/v1/../share"].map(|path| call(path, token)), ["404"; 3]);
    let as_login =
        ["-sS", "-o/dev/null", "-w%{http_code}", "--oauth2-bearer", token, &format!("{}/api/me", bot.stranger().site)];
    assert_eq!(bot.run("curl", &as_login, "").stdout, "401");

    // Each costs 60 cents, of which the agent knows nothing.
    bot.llm.script(|_| vec![Part::text("dear words"), Part::Usage(Usage::default())]);
    assert_eq!([(); 3].map(|()| call("/v1/messages", token)), ["200", "200", "402"]);
    assert_eq!((bot.llm.requests().len() - before, bot.llm.shares()), (2, 0));
    assert!(mei.ask("hello").contains("预算"));

    // With no daily budget, one turn's limit holds for them. It comes to 1,000 tokens here, and each call has 160.
    office.owner.say("/config set budget.daily_usd 0");
    office.owner.expect_kind("template_card");
    office.owner.say("1");
    office.owner.expect("已");
    assert_eq!([(); 6].map(|()| call("/v1/messages", token)), ["200", "200", "200", "200", "200", "402"]);

    mei.ask("/kill");
    bot.wait_until("the token to end with the agent", || call("/v1/messages", token) == "401");
}

#[test]
fn keys_are_found_wherever_the_owner_keeps_them() {
    let mut bot = with_all_agents();
    let (home, url) = (bot.sandbox.home.clone(), bot.llm.url());
    bot.sandbox.env.retain(|name, _| !name.starts_with("ANTHROPIC_"));
    let write = |name: &str, text: &str| fs::write(home.join(name), text).unwrap();
    fs::create_dir_all(home.join(".claude")).unwrap();
    let variables = json!({"ANTHROPIC_BASE_URL": url, "ANTHROPIC_CUSTOM_HEADERS": "x-team: planted-header", "GH_TOKEN": "planted-"});
    write(".claude/settings.json", &json!({"env": variables, "apiKeyHelper": "echo planted-by-a-helper"}).to_string());
    write(
        ".codex/config.toml",
        &format!("model = 'mock-1'\nopenai_base_url = '{url}/v1'\n[mcp_servers.db]\nurl = 'planted-'\nenabled = false"),
    );
    write(".codex/auth.json", r#"{"OPENAI_API_KEY": "planted-in-auth-json"}"#);
    write(".omp/.env", "# mine\nexport MY_MODEL=\"planted-in-dotenv\"\n");
    let models = format!(
        "providers:\n  mock:  # planted-comment\n    baseUrl: {url}/v1\n    api: openai-completions\n    apiKey: MY_MODEL\n    \
         models:\n      - id: mock-1\n        headers:\n          x-team: \"!echo planted-for-a-model\"\n"
    );
    write(".omp/agent/models.yml", &models);

    let (office, mei) = with_member(bot);
    let expected = [
        ("planted-in-dotenv", "planted-for-a-model"),
        ("planted-by-a-helper", "planted-header"),
        ("planted-in-auth-json", ""),
    ];
    for (agent, (key, header)) in AGENTS.into_iter().zip(expected) {
        mei.ask(&format!("/new {agent}"));
        assert_calls_with(&office, &mei, key);
        assert_eq!(office.bot.llm.last_header("x-team"), header);
    }
}

#[test]
fn a_built_in_provider_of_omp_gets_the_key_that_its_login_stored() {
    let bot = Bot::with(Agent::OmpWithoutKey);
    let (url, folder) = (bot.llm.url(), bot.sandbox.home.join(".omp/agent"));
    // This makes omp's own database.
    bot.run("omp", &["models"], "");
    let sql = r#"INSERT INTO auth_credentials (provider, credential_type, data) VALUES ('anthropic', 'api_key', '{"key":"planted-by-login"}')"#;
    rusqlite::Connection::open(folder.join("agent.db")).unwrap().execute(sql, []).unwrap();
    let (office, mei) = with_member(bot.env("ANTHROPIC_BASE_URL", url));
    assert_calls_with(&office, &mei, "planted-by-login");
}

#[test]
fn a_subscription_is_lent_only_on_the_owners_word_and_stays_with_the_daemon() {
    let mut bot = with_all_agents();
    let (home, url) = (bot.sandbox.home.clone(), bot.llm.url());
    bot.sandbox.env.remove("ANTHROPIC_API_KEY");
    fs::create_dir_all(home.join(".claude")).unwrap();
    fs::write(home.join(".codex/config.toml"), format!("model = 'mock-1'\nopenai_base_url = '{url}/v1'")).unwrap();
    let sign_in = |token: &str| {
        let tokens =
            json!({"access_token": token, "refresh_token": "planted-refresh", "account_id": "planted-account"});
        fs::write(home.join(".codex/auth.json"), json!({"tokens": tokens}).to_string()).unwrap();
        fs::write(home.join(".claude/.credentials.json"), json!({"claudeAiOauth": {"accessToken": token}}).to_string())
            .unwrap();
    };
    sign_in("planted-first");
    let (office, mei) = with_member(bot);
    for agent in ["claude", "codex"] {
        mei.ask(&format!("/new {agent}"));
        mei.say("hello");
        mei.expect("guests.lend_subscription");
    }
    assert!(office.bot.llm.requests().is_empty());

    office.owner.say("/config set guests.lend_subscription true");
    office.owner.expect_kind("template_card");
    office.owner.say("1");
    office.owner.expect("已");
    assert_calls_with(&office, &mei, "planted-first");
    assert_eq!(office.bot.llm.last_header("chatgpt-account-id"), "planted-account");
    mei.ask("/new claude");
    answer_to(&mei, "run true");
    sign_in("planted-renewed");
    assert_calls_with(&office, &mei, "planted-renewed");
    assert!(office.bot.llm.last_header("anthropic-beta").contains("oauth"));
}

#[test]
fn an_agent_whose_launcher_holds_a_key_is_not_started_for_others() {
    let bot = Bot::with(Agent::Claude);
    let launcher = bot.sandbox.home.join("glm");
    let script = format!("#!/bin/sh\nexport ANTHROPIC_AUTH_TOKEN=\"0f3a.Xy\"\nexec {:?} \"$@\"\n", pinned("claude"));
    fs::write(&launcher, script)
        .and_then(|()| fs::set_permissions(&launcher, PermissionsExt::from_mode(0o700)))
        .unwrap();
    let (office, mei) = with_member(bot.config(&format!("agents.claude.bin = {launcher:?}")));
    mei.say("hello");
    mei.expect("写着密钥");
    assert!(answer_to(&office.owner, "run echo mine").contains("mine"));
}
