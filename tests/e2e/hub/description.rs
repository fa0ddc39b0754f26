//! The HTTP API against its OpenAPI description, with requests that schemathesis makes up from that.

use std::fs;

use serde_json::json;

use crate::support::bot::Bot;

const SCHEMATHESIS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.cache/venv/bin/schemathesis");
const SETTINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/api/schemathesis.toml");

#[test]
fn the_api_answers_as_it_is_described() {
    // A pull worker takes the tasks, so no made-up objective reaches an agent.
    let bot = Bot::start_without_agent();
    let (http, shop) = (bot.http(), bot.folder("shop"));
    fs::write(format!("{shop}/a.txt"), "a").unwrap();
    let worker = json!(bot.hub(&["prepare", "--workspace", &shop])["sessionId"].to_string());
    assert_eq!(
        http.post("/api/hub/tasks", json!({"taskId": "known", "objective": "x", "workspace": shop})).status,
        200
    );

    let token = format!("Authorization: Bearer {}", bot.output_of(&["web", "--token"]).trim());
    let description = format!("{}/api/openapi.json", http.site);
    // Made-up ids and folders get only as far as a refusal, so a second round has real ones.
    let real = format!(
        "[parameters]\n'path.taskId' = 'known'\n'query.waitSeconds' = 0\n'body.waitSeconds' = 0\n\
         'body.workspace' = {shop:?}\n'query.workspace' = {shop:?}\n'body.sessionId' = {worker}"
    );
    let with_real = bot.sandbox.path("schemathesis.toml");
    fs::write(&with_real, fs::read_to_string(SETTINGS).unwrap() + &real).unwrap();
    for settings in [SETTINGS, with_real.to_str().unwrap()] {
        for phase in ["coverage", "fuzzing"] {
            let arguments = ["--config-file", settings, "run", &description, "--header", &token, "--phases", phase];
            let ran = bot.run(SCHEMATHESIS, &arguments, "");
            assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
        }
    }
    assert!(!bot.log().contains("panicked"));
}
