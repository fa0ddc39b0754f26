//! Gives a guest's agents the owner's choice of models and providers, and nothing else of the owner's settings.
//!
//! A subscription's login is not copied: its token is replaced whenever it is used, so two copies sign each other out.

use std::io;
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use serde_json::{Map, Value, json};

/// Each file beneath a home, with the part of it that is shared.
type Share = (&'static str, fn(&str) -> Option<String>);

const FILES: [Share; 5] = [
    (".omp/agent/models.yml", |text| Some(text.to_owned())),
    (".omp/agent/config.yml", |text| Some(text.to_owned())),
    (".claude/settings.json", claude_settings),
    (".codex/config.toml", codex_settings),
    (".codex/auth.json", codex_key),
];

/// Returns the words in those files that may name a variable holding a key.
pub fn share(owner_home: &Path, guest_home: &Path) -> io::Result<Vec<String>> {
    // The guest may have put links anywhere in it.
    let guest = Dir::open_ambient_dir(guest_home, ambient_authority())?;
    let mut variables = Vec::new();
    for (name, part) in FILES {
        let Some(text) = std::fs::read_to_string(owner_home.join(name)).ok().and_then(|text| part(&text)) else {
            continue;
        };
        guest.create_dir_all(Path::new(name).parent().unwrap_or(Path::new(".")))?;
        // Not opened as it is, for it may be a pipe.
        let _ = guest.remove_file(name);
        io::Write::write_all(
            &mut guest.open_with(name, cap_std::fs::OpenOptions::new().write(true).create_new(true))?,
            text.as_bytes(),
        )?;
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        variables.extend(words.filter(|word| word.ends_with("_KEY") || word.ends_with("_TOKEN")).map(str::to_owned));
    }
    Ok(variables)
}

fn claude_settings(text: &str) -> Option<String> {
    let settings: Value = text.parse().ok()?;
    let variables = settings["env"].as_object().into_iter().flatten();
    let for_models = variables
        .filter(|(name, _)| ["ANTHROPIC_", "CLAUDE_CODE_", "API_"].iter().any(|start| name.starts_with(start)));
    let mut shared =
        json!({"env": for_models.map(|(name, value)| (name.clone(), value.clone())).collect::<Map<_, _>>()});
    if let Some(model) = settings.get("model") {
        shared["model"] = model.clone();
    }
    Some(shared.to_string())
}

fn codex_settings(text: &str) -> Option<String> {
    let mut settings: toml::Table = text.parse().ok()?;
    settings.retain(|key, _| key.starts_with("model") || ["openai_base_url", "analytics", "feedback"].contains(&key));
    settings.remove("model_instructions_file");
    Some(settings.to_string())
}

fn codex_key(text: &str) -> Option<String> {
    Some(json!({"OPENAI_API_KEY": text.parse::<Value>().ok()?["OPENAI_API_KEY"].as_str()?}).to_string())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_what_concerns_models_is_copied_and_never_through_a_link() {
        let [owner, guest] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (owner, guest) = (owner.path(), guest.path());
        let files = [
            (".claude/settings.json", r#"{"env": {"ANTHROPIC_BASE_URL": "u", "GH_TOKEN": "private"}, "hooks": {}}"#),
            (
                ".codex/config.toml",
                "model = 'm'\n[model_providers.p]\nenv_key = 'P_KEY'\n[mcp_servers.db]\nurl = 'private'",
            ),
            (".codex/auth.json", r#"{"OPENAI_API_KEY": null, "tokens": {"refresh_token": "private"}}"#),
        ];
        for (name, text) in files {
            fs::create_dir_all(owner.join(name).parent().unwrap()).unwrap();
            fs::write(owner.join(name), text).unwrap();
        }
        assert_eq!(share(owner, guest).unwrap(), ["P_KEY"]);
        let copy = |name| fs::read_to_string(guest.join(name)).ok();
        let expected =
            [r#"{"env":{"ANTHROPIC_BASE_URL":"u"}}"#, "model = \"m\"\n\n[model_providers.p]\nenv_key = \"P_KEY\"\n"];
        assert_eq!(files.map(|(name, _)| copy(name)), [Some(expected[0].into()), Some(expected[1].into()), None]);

        fs::remove_dir_all(guest.join(".claude")).unwrap();
        std::os::unix::fs::symlink(owner.join(".claude"), guest.join(".claude")).unwrap();
        assert!(share(owner, guest).is_err());
        assert_eq!(fs::read_to_string(owner.join(files[0].0)).unwrap(), files[0].1);
    }
}
