//! The agents that speak ACP by themselves, each set up to talk to the scripted LLM alone.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{DUMMY_KEY, Llm, Sandbox, pinned};

const MODELS: [&str; 2] = ["mock-1", "mock-2"];

pub fn install_qwen(sandbox: &mut Sandbox, llm: &Llm) {
    link_with_node(sandbox, "qwen");
    let model = |id| {
        let generation = json!({"maxRetries": 0, "modalities": {"image": true}});
        json!({"id": id, "baseUrl": endpoint(llm), "envKey": "OPENAI_API_KEY", "generationConfig": generation})
    };
    let settings = json!({
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": MODELS[0]},
        "modelProviders": {"openai": MODELS.map(model)},
        "memory": {"enableManagedAutoMemory": false},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false},
    });
    sandbox.merge_json(".qwen/settings.json", settings);
    sandbox.set("OPENAI_API_KEY", DUMMY_KEY);
}

pub fn install_kimi(sandbox: &mut Sandbox, llm: &Llm) {
    link_with_node(sandbox, "kimi");
    let model = |id| {
        format!(
            "[models.{id}]\nprovider = 'mock'\nmodel = '{id}'\nmax_context_size = 200000\n\
             capabilities = ['image_in', 'tool_use']\n"
        )
    };
    let config = format!(
        "default_model = '{}'\n[providers.mock]\ntype = 'openai'\nbase_url = '{}'\napi_key = '{DUMMY_KEY}'\n{}",
        MODELS[0],
        endpoint(llm),
        MODELS.map(model).concat(),
    );
    fs::create_dir(sandbox.home.join(".kimi-code")).unwrap();
    fs::write(sandbox.home.join(".kimi-code/config.toml"), config).unwrap();
    for name in ["KIMI_LOOP_MAX_ATTEMPTS_PER_STEP", "KIMI_DISABLE_TELEMETRY", "KIMI_CODE_NO_AUTO_UPDATE"] {
        sandbox.set(name, "1");
    }
}

pub fn install_opencode(sandbox: &mut Sandbox, llm: &Llm) {
    sandbox.link(&pinned("opencode"));
    let model = json!({
        "reasoning": true,
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "cost": {"input": 1, "output": 2, "cache_read": 0.1},
        "limit": {"context": 200_000, "output": 8192},
    });
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": endpoint(llm), "apiKey": DUMMY_KEY},
        "models": {"mock-1": model, "mock-2": model},
    });
    let settings = json!({
        "model": "mock/mock-1",
        "provider": {"mock": provider},
        "enabled_providers": ["mock"],
        "autoupdate": false,
        "agent": {"title": {"disable": true}},
    });
    sandbox.merge_json(".config/opencode/opencode.json", settings);
    for name in ["OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_LSP_DOWNLOAD"] {
        sandbox.set(name, "1");
    }
}

pub fn install_codebuddy(sandbox: &mut Sandbox, llm: &Llm) {
    link_with_node(sandbox, "codebuddy");
    let model = |id| {
        json!({
            "id": id,
            "name": id,
            "url": format!("{}/chat/completions", endpoint(llm)),
            "apiKey": DUMMY_KEY,
            "supportsToolCall": true,
            "supportsImages": true,
            "supportsReasoning": id == "mock-2",
            "maxInputTokens": 200_000,
            "maxOutputTokens": 8192,
        })
    };
    sandbox.merge_json(".codebuddy/models.json", json!({"models": MODELS.map(model), "availableModels": MODELS}));
    sandbox.merge_json(".codebuddy/settings.json", json!({"model": MODELS[0]}));
    sandbox.set("CODEBUDDY_API_KEY", DUMMY_KEY);
    sandbox.set("CODEBUDDY_MAX_RETRIES", "0");
    for name in ["DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"] {
        sandbox.set(name, "1");
    }
}

fn endpoint(llm: &Llm) -> String {
    format!("{}/v1", llm.url())
}

fn link_with_node(sandbox: &Sandbox, agent: &str) {
    sandbox.link(&pinned(agent));
    sandbox.link(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/node/bin/node"));
}

impl Sandbox {
    /// Adds keys to a JSON file in the home, which is made if it is missing.
    pub fn merge_json(&self, file: &str, more: Value) {
        let file = self.home.join(file);
        let mut all = fs::read(&file).map_or(json!({}), |bytes| serde_json::from_slice(&bytes).unwrap());
        all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, all.to_string()).unwrap();
    }
}
