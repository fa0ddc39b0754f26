//! omp, set up to talk to the scripted LLM alone.

use std::fs;

use serde_json::{Value, json};

use super::{Agent, DUMMY_KEY, Llm, Sandbox, pinned};

pub fn configure(sandbox: &Sandbox, agent: Agent, llm: &Llm) {
    sandbox.link(&pinned("bun"));
    let folder = sandbox.home.join(".omp/agent");
    fs::create_dir_all(&folder).unwrap();
    // JSON is YAML too.
    let write = |name: &str, content: &Value| fs::write(folder.join(name), format!("{content:#}")).unwrap();
    let mut settings = json!({
        "startup": {"checkUpdate": false},
        "marketplace": {"autoUpdate": "off"},
        "dev": {"autoqa": false},
        "share": {"serverUrl": format!("{}/share", llm.url())},
        // omp would look for these on their usual local ports.
        "disabledProviders": ["ollama", "llama.cpp", "lm-studio"],
        "retry": {"maxRetries": 1, "baseDelayMs": 50},
        "compaction": {"keepRecentTokens": 10},
    });
    if agent != Agent::OmpWithoutKey {
        settings["modelRoles"] = json!({"default": "mock/mock-1"});
        let models = [("mock-1", false), ("mock-2", true)].map(|(id, reasoning)| {
            json!({
                "id": id,
                "name": id,
                "reasoning": reasoning,
                "input": ["text", "image"],
                "contextWindow": 200_000,
                "maxTokens": 8192,
                "cost": {"input": 1, "output": 2, "cacheRead": 0.1, "cacheWrite": 0},
            })
        });
        let provider = json!({
            "baseUrl": format!("{}/v1", llm.url()),
            "api": "openai-completions",
            "apiKey": DUMMY_KEY,
            "models": models,
        });
        write("models.yml", &json!({"providers": {"mock": provider}}));
    }
    write("config.yml", &settings);
}
