//! Reads `config.toml`, and makes settings of it.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, anyhow};

use super::Fallback;
use super::{Config, Home, fault};
use crate::base::model::Written;
use crate::base::paths::expand_tilde;
use crate::base::text::Lang;

/// Loads the settings as the file has them, whether or not a daemon has accepted them.
pub fn load(home: &Home) -> anyhow::Result<Config> {
    configure(home, &check(&read(home)?)?)
}

pub fn read(home: &Home) -> anyhow::Result<String> {
    let path = home.config_file();
    match crate::base::disk::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.with_context(|| Lang::default().file_unreadable(&path.to_string_lossy())),
    }
}

/// Returns the language that `config.toml` asks for, even if the file is broken.
pub fn language_asked_for(home: &Home) -> Lang {
    fault::language_of(&read(home).unwrap_or_default())
}

pub fn check(text: &str) -> anyhow::Result<Written> {
    let config = toml::from_str::<Config>(text).map_err(|error| fault::in_file(text, &error))?;
    super::providers::check(&config).map_err(anyhow::Error::msg)?;
    Ok(Written::of(text.parse()?))
}

pub fn configure(home: &Home, written: &Written) -> anyhow::Result<Config> {
    let mut config = typed(written, Fallback::installed())?;
    if config.wecom.is_on() {
        config.wecom.secret = super::wecom_secret(home, config.language)?;
    }
    // A service has no working folder to speak of, so a relative path in the file is taken from the home.
    let settle = |path: &Path| home.root().join(expand_tilde(path));
    config.workspace = settle(&config.workspace);
    config.hub.workbuddy.app = settle(&config.hub.workbuddy.app);
    config.embedding.folder = config.embedding.folder.as_deref().map(settle);
    config.tmux.socket = config.tmux.socket.as_deref().map(settle);
    config.log.file = config.log.file.as_deref().map(settle);
    for bin in config.agents.programs.iter_mut().filter_map(|program| program.bin.as_mut()) {
        if bin.components().count() > 1 {
            *bin = settle(bin);
        }
    }
    Ok(config)
}

/// Gives the written settings their types, with the fallbacks for keys that are not written.
pub fn typed(written: &Written, fallbacks: &[Fallback]) -> anyhow::Result<Config> {
    let lang = written.0.get("language").and_then(|it| it.clone().try_into().ok()).unwrap_or_default();
    let make = |table: &toml::Table| table.clone().try_into().map_err(|error| anyhow!(fault::problem(&error, lang)));
    let mut table = written.table();
    let mut config = make(&table)?;
    for Fallback { source, key, value } in fallbacks {
        if super::written::set_unless_present(&mut table, &super::keys::split(key), value.clone()) {
            config = make(&table).with_context(|| lang.variable_unusable(source))?;
        }
    }
    Ok(config)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> anyhow::Result<Config> {
        typed(&check(text)?, &[])
    }

    fn complaint(text: &str) -> String {
        let (chinese, english) = (check(text).unwrap_err(), check(&format!("language = 'en'\n{text}")).unwrap_err());
        let is_english = |word: &&str| ["must", "expected", "unknown", "missing", "line", "or"].contains(word);
        assert_eq!(chinese.to_string().split(|c: char| !c.is_ascii_alphabetic()).find(is_english), None, "{chinese}");
        english.to_string()
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line_and_the_nearest() {
        let said = complaint("\n[weixin]\nsend_capp = 3\n");
        assert!(said.starts_with("config.toml, line 4 (send_capp): unknown key `send_capp`"), "{said}");
        assert!(said.ends_with("Did you mean `send_cap`?"), "{said}");
    }

    #[test]
    fn a_bad_value_is_named_with_its_line() {
        assert_eq!(complaint("[agents]\nmax_live = 0"), "config.toml, line 3 (max_live): must be at least 1");
        assert_eq!(
            check("[agents]\nmax_live = 0").unwrap_err().to_string(),
            "config.toml 第 2 行 (max_live)：不能小于 1"
        );
        for text in ["tmux.always = 1", "prices.x.input = 1", "guests.env = 1", "footer.cny_rate = -1", "log = 1"] {
            assert!(complaint(text).starts_with("config.toml, line 2"));
        }
        assert!(complaint("[agents]\nbusy = \"quue\"").ends_with("Did you mean `queue`?"));
        assert!(complaint("[weixin]\nbase_url = \"example.com\"").contains("line 3 (base_url): must be an http"));
    }

    #[test]
    fn any_other_table_under_agents_is_an_agent_and_a_typo_is_still_caught() {
        let text = "[agents]\ndefault = \"glm\"\n[agents.glm]\nprotocol = \"claude\"\n[agents.dsh]\nargs = [\"-v\"]";
        let agents = parse(text).unwrap().agents;
        assert_eq!(agents.named("glm").unwrap().protocol, crate::base::config::Protocol::Claude);
        assert_eq!(agents.named("dsh").unwrap().args, ["--profile", "acp", "-v"]);
        for (text, line, nearest) in [
            ("[agents]\nmax_lives = 3", 2, "max_live"),
            ("\n[agents.cluade]\nbin = \"x\"", 2, "claude"),
            ("[agents]\ndefault = \"codx\"", 1, "codex"),
            ("[agents.claude.tiers]\nlihgt = {model = \"x\"}", 2, "light"),
        ] {
            let said = complaint(text);
            assert!(said.contains(&format!("line {}", line + 1)) && said.ends_with(&format!("`{nearest}`?")), "{said}");
        }
    }

    #[test]
    fn a_typo_of_the_keyboard_is_named_and_the_suggestion_fits() {
        assert!(complaint("workspace = “~/work”").ends_with("must be a plain \""));
        assert!(complaint("[agents]\nmax_live = '3'").ends_with("a whole number, without quotes"));
        for typed in ["EN", "ｅｎ"] {
            assert!(check(&format!("language = '{typed}'")).unwrap_err().to_string().ends_with("`en`？"));
        }
        assert!(!complaint("[agents]\nbusy = ''").contains("Did you mean"));
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        assert_eq!(parse("\u{feff}[weixin]\r\nsend_cap = 3\r\n").unwrap().weixin.send_cap, 3);
    }
}
