//! The environment variables of wechat-omp-bot, which count wherever `config.toml` says nothing.

use toml::Value;

use crate::base::config::Fallback;

const NAMES: [&str; 7] = [
    "OMP_CWD",
    "OMP_BIN",
    "OMP_BOT_TIMEOUT",
    "OMP_BOT_MAX_REPLY",
    "OMP_BOT_MAX_FILE_MB",
    "OMP_BOT_CNY_RATE",
    "OMP_BOT_LOG",
];

/// Makes the variables that are set count for this process. Call it before any settings are read.
pub fn honour_variables() {
    Fallback::install(fallbacks(|name| std::env::var(name).ok()));
}

fn fallbacks(variable: impl Fn(&str) -> Option<String>) -> Vec<Fallback> {
    let of = |name| {
        let text = variable(name).filter(|text| !text.trim().is_empty())?;
        let (key, value) = translate(name, text.trim());
        Some(Fallback { source: format!("{name}={text}"), key, value })
    };
    NAMES.into_iter().filter_map(of).collect()
}

fn translate(name: &str, text: &str) -> (&'static str, Value) {
    let whole = || text.parse::<f64>().map_or(text.into(), |number| Value::Integer(number.ceil() as i64));
    match (name, text.to_lowercase().as_str()) {
        ("OMP_CWD", _) => ("workspace", path(text)),
        ("OMP_BIN", _) => ("agents.omp.bin", if text.contains('/') { path(text) } else { text.into() }),
        ("OMP_BOT_TIMEOUT", _) => ("agents.stall_secs", whole()),
        ("OMP_BOT_MAX_REPLY", _) => ("weixin.piece_chars", whole()),
        ("OMP_BOT_MAX_FILE_MB", _) => ("files.max_send_mb", whole()),
        ("OMP_BOT_CNY_RATE", "none") => ("footer.cny_rate", Value::Float(0.0)),
        ("OMP_BOT_CNY_RATE", _) => ("footer.cny_rate", text.parse().map_or(text.into(), Value::Float)),
        // What is left is OMP_BOT_LOG: one of Python's level names, or a file.
        (_, "debug") => ("log.level", "debug".into()),
        (_, "info") => ("log.level", "info".into()),
        (_, "warn" | "warning") => ("log.level", "warn".into()),
        (_, "error" | "critical") => ("log.level", "error".into()),
        _ => ("log.file", path(text)),
    }
}

/// Makes a path absolute. One in a variable is relative to where we were started.
fn path(text: &str) -> Value {
    let expanded = crate::base::paths::expand_tilde(text.as_ref());
    std::path::absolute(&expanded).unwrap_or(expanded).to_string_lossy().as_ref().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::config::{self, Config, LogLevel};

    fn with_variables(text: &str, variables: &[(&str, &str)]) -> anyhow::Result<Config> {
        let variable =
            |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
        config::typed(&config::check(text)?, &fallbacks(variable))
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
        let error = with_variables("language = 'en'", &[("OMP_BOT_TIMEOUT", "soon")]).unwrap_err();
        assert!(format!("{error:#}").starts_with("OMP_BOT_TIMEOUT=soon cannot be used"), "{error:#}");
    }
}
