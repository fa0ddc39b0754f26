//! Reads `config.toml`, and says what is wrong with it.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, anyhow};

use super::{Config, Home, expand_tilde, legacy};

pub fn load(home: &Home) -> anyhow::Result<Config> {
    let path = home.config_file();
    let text = match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => {
            read.with_context(|| format!("cannot read {}; it must be saved as UTF-8 (请另存为 UTF-8)", path.display()))?
        }
    };
    let mut config = parse(&text, |name| std::env::var(name).ok())?;
    if config.wecom.is_on() {
        config.wecom.secret = super::wecom_secret(home)?;
    }
    // A service has no working folder to speak of, so a relative path in the file is taken from the home.
    let settle = |path: &Path| home.root().join(expand_tilde(path));
    config.workspace = settle(&config.workspace);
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

fn parse(text: &str, variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<Config> {
    let config: Config = toml::from_str(text).map_err(|error| explain(text, &error))?;
    let mut table: toml::Table = text.parse()?;
    if legacy::fill_in(&mut table, variable)? { Ok(table.try_into()?) } else { Ok(config) }
}

fn explain(text: &str, error: &toml::de::Error) -> anyhow::Error {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let number = before.matches('\n').count();
    // Only the key is shown, as the value may be a secret in the wrong file.
    let assignment = text.lines().nth(number).and_then(|line| line.split_once('='));
    let key = assignment.map(|(key, _)| format!(" ({})", key.trim())).unwrap_or_default();
    if key == " (secret)" {
        return anyhow!("config.toml, line {}: the secret belongs in secrets.toml, under [wecom]", number + 1);
    }
    anyhow!("config.toml, line {}{key}: {}", number + 1, with_nearest(without_value(error.message())))
}

/// serde quotes a value of the wrong type before it says what it wanted.
fn without_value(message: &str) -> &str {
    message.rfind("expected").filter(|_| message.starts_with("invalid type")).map_or(message, |at| &message[at..])
}

/// serde lists the valid names in backquotes, after the one that it does not know.
fn with_nearest(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = names.next().filter(|_| message.starts_with("unknown"));
    let nearest = unknown.and_then(|unknown| names.min_by_key(|name| strsim::damerau_levenshtein(unknown, name)));
    let message = message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
    match nearest {
        Some(nearest) => format!("{message}. Did you mean `{nearest}`?"),
        None => message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::LogLevel;

    fn complaint(text: &str) -> String {
        parse(text, |_| None).unwrap_err().to_string()
    }

    fn with_variables(text: &str, variables: &[(&str, &str)]) -> anyhow::Result<Config> {
        parse(text, |name| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string()))
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line_and_the_nearest() {
        let said = complaint("language = \"zh\"\n\n[weixin]\nsend_capp = 3\n");
        assert!(said.starts_with("config.toml, line 4 (send_capp): unknown key `send_capp`"), "{said}");
        assert!(said.ends_with("Did you mean `send_cap`?"), "{said}");
    }

    #[test]
    fn a_bad_value_is_named_with_its_line() {
        assert_eq!(complaint("[agents]\nmax_live = 0"), "config.toml, line 2 (max_live): must be at least 1");
        assert!(complaint("[agents]\nbusy = \"quue\"").ends_with("Did you mean `queue`?"));
        assert!(complaint("[weixin]\nbase_url = \"example.com\"").contains("line 2 (base_url): must be an http"));
    }

    #[test]
    fn any_other_table_under_agents_is_an_agent_and_a_slip_is_still_caught() {
        let text = "[agents]\ndefault = \"glm\"\n[agents.glm]\nprotocol = \"claude\"\n[agents.dsh]\nargs = [\"-v\"]";
        let agents = parse(text, |_| None).unwrap().agents;
        assert_eq!(agents.named("glm").unwrap().protocol, crate::config::Protocol::Claude);
        assert_eq!(agents.named("dsh").unwrap().args, ["--profile", "acp", "-v"]);
        for (text, line, nearest) in [
            ("[agents]\nmax_lives = 3", 2, "max_live"),
            ("\n[agents.cluade]\nbin = \"x\"", 2, "claude"),
            ("[agents]\ndefault = \"codx\"", 1, "codex"),
            ("[agents.claude.tiers]\nlihgt = {model = \"x\"}", 2, "light"),
        ] {
            let said = complaint(text);
            assert!(said.contains(&format!("line {line}")) && said.ends_with(&format!("`{nearest}`?")), "{said}");
        }
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        assert_eq!(parse("\u{feff}[weixin]\r\nsend_cap = 3\r\n", |_| None).unwrap().weixin.send_cap, 3);
    }

    #[test]
    fn old_variables_fill_in_what_the_file_leaves_out() {
        let variables = [
            ("OMP_CWD", "/old"),
            ("OMP_BIN", "/bin/omp"),
            ("OMP_BOT_TIMEOUT", "300"),
            ("OMP_BOT_MAX_REPLY", "900"),
            ("OMP_BOT_MAX_FILE_MB", "5"),
            ("OMP_BOT_CNY_RATE", "None"),
            ("OMP_BOT_LOG", "DEBUG"),
        ];
        let config = with_variables("[weixin]\npiece_chars = 1000", &variables).unwrap();
        assert_eq!((config.agents.omp().path(), config.workspace), ("/bin/omp".into(), "/old".into()));
        assert_eq!((config.agents.stall_secs, config.weixin.piece_chars, config.files.max_send_mb), (300, 1000, 5));
        assert_eq!((config.footer.cny_rate, config.log.level), (0.0, LogLevel::Debug));
        let logging_to_a_file = with_variables("", &[("OMP_BOT_LOG", "/var/bot.log")]).unwrap();
        assert_eq!(logging_to_a_file.log.file, Some("/var/bot.log".into()));
    }

    #[test]
    fn a_bad_old_variable_is_named() {
        let error = with_variables("", &[("OMP_BOT_TIMEOUT", "soon")]).unwrap_err();
        assert!(format!("{error:#}").starts_with("OMP_BOT_TIMEOUT=soon cannot be used"), "{error:#}");
    }
}
