//! Codex, set up to talk to the scripted LLM alone.

use std::fs;

use super::{DUMMY_KEY, Llm, Sandbox, find_program, pinned};

pub fn install(sandbox: &mut Sandbox, model_setting: &str, llm: &Llm) {
    sandbox.link(&pinned("codex"));
    sandbox.link(&find_program("node"));
    let config = format!(
        r#"{model_setting}
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "{}/v1"
wire_api = "responses"
env_key = "MOCK_API_KEY"
stream_max_retries = 1
request_max_retries = 0

[projects.{:?}]
trust_level = "trusted"
"#,
        llm.url(),
        sandbox.workspace,
    );
    let folder = sandbox.home.join(".codex");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("config.toml"), config).unwrap();
    sandbox.set("MOCK_API_KEY", DUMMY_KEY);
}
