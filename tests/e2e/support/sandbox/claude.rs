//! Claude Code, set up to talk to the scripted LLM alone, and past its first-run dialogs.

use std::fs;

use serde_json::json;

use super::{DUMMY_KEY, Llm, Sandbox, pinned};

pub fn install(sandbox: &mut Sandbox, llm: &Llm) {
    sandbox.link(&pinned("claude"));
    let state = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": {"approved": [&DUMMY_KEY[DUMMY_KEY.len() - 20..]], "rejected": []},
        "projects": {sandbox.workspace.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
    });
    fs::write(sandbox.home.join(".claude.json"), state.to_string()).unwrap();
    sandbox.set("ANTHROPIC_BASE_URL", llm.url());
    sandbox.set("ANTHROPIC_API_KEY", DUMMY_KEY);
    // For the output of its jobs, and a socket.
    for name in ["CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"] {
        sandbox.set(name, sandbox.env["TMPDIR"].clone());
    }
    for name in [
        "DISABLE_AUTOUPDATER",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK",
        "CLAUDE_CODE_MAX_RETRIES",
    ] {
        sandbox.set(name, "1");
    }
}
