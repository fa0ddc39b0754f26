//! The environment variables of wechat-omp-bot, which count wherever `config.toml` says nothing.

use anyhow::Context;
use toml::{Table, Value};

use super::Config;

/// Returns whether anything was added.
pub fn fill_in(table: &mut Table, variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<bool> {
    let names = [
        "OMP_CWD",
        "OMP_BIN",
        "OMP_BOT_TIMEOUT",
        "OMP_BOT_MAX_REPLY",
        "OMP_BOT_MAX_FILE_MB",
        "OMP_BOT_CNY_RATE",
        "OMP_BOT_LOG",
    ];
    let mut added = false;
    for name in names {
        let Some(text) = variable(name).filter(|text| !text.trim().is_empty()) else { continue };
        let (key, value) = translate(name, text.trim());
        if set_unless_present(table, key, value) {
            added = true;
            table
                .clone()
                .try_into::<Config>()
                .with_context(|| format!("{name}={text} cannot be used; mend or unset it"))?;
        }
    }
    Ok(added)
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
    let expanded = super::expand_tilde(text.as_ref());
    std::path::absolute(&expanded).unwrap_or(expanded).to_string_lossy().as_ref().into()
}

fn set_unless_present(table: &mut Table, key: &str, value: Value) -> bool {
    match key.split_once('.') {
        Some((first, rest)) => {
            let inner = table.entry(first).or_insert(Table::new().into()).as_table_mut();
            inner.is_some_and(|inner| set_unless_present(inner, rest, value))
        }
        None => !table.contains_key(key) && table.insert(key.to_owned(), value).is_none(),
    }
}
