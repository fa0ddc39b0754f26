//! The environment variables of wechat-omp-bot, which count wherever `config.toml` says nothing.

use toml::Value;

const NAMES: [&str; 7] = [
    "OMP_CWD",
    "OMP_BIN",
    "OMP_BOT_TIMEOUT",
    "OMP_BOT_MAX_REPLY",
    "OMP_BOT_MAX_FILE_MB",
    "OMP_BOT_CNY_RATE",
    "OMP_BOT_LOG",
];

/// For each that is set: `NAME=text`, and the key and value that it stands for.
pub fn values(variable: impl Fn(&str) -> Option<String>) -> impl Iterator<Item = (String, &'static str, Value)> {
    NAMES.into_iter().filter_map(move |name| {
        let text = variable(name).filter(|text| !text.trim().is_empty())?;
        let (key, value) = translate(name, text.trim());
        Some((format!("{name}={text}"), key, value))
    })
}

pub fn value(wanted: &str) -> Option<Value> {
    values(|name| std::env::var(name).ok()).find(|(_, key, _)| *key == wanted).map(|(.., value)| value)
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

/// A path in a variable is relative to where we were started.
fn path(text: &str) -> Value {
    let expanded = crate::base::paths::expand_tilde(text.as_ref());
    std::path::absolute(&expanded).unwrap_or(expanded).to_string_lossy().as_ref().into()
}
