//! `wecrew init`. It changes only the keys that it asks about, and saves nothing until all of them are good.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use toml_edit::{DocumentMut, Item, Value};

use super::{Standalone, print, status};
use crate::agent::Backends;
use crate::channel::Link;
use crate::channel::wecom::{self, End};
use crate::config::{self, Config, Home};
use crate::model::{ChannelKind, Secret, fold};
use crate::text::Lang;

const MODES: [&str; 3] = ["danger", "all", "off"];
const YES_OR_NO: [&str; 2] = ["yes", "no"];

#[derive(clap::Args, Default, PartialEq)]
pub struct Options {
    /// The WeCom smart bot's id; an empty one turns WeCom off
    #[arg(long, value_name = "ID")]
    bot_id: Option<String>,
    /// Its secret. WECREW_WECOM_SECRET serves too, and stays out of the list of processes.
    #[arg(long, allow_hyphen_values = true)]
    secret: Option<String>,
    /// The WebSocket address, for a private deployment
    #[arg(long, value_parser = config::socket_address)]
    url: Option<String>,
    /// Whether to use personal WeChat
    #[arg(long, value_parser = YES_OR_NO)]
    wechat: Option<String>,
    /// The default agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// What agents must ask before doing
    #[arg(long, value_name = "MODE", value_parser = MODES)]
    approval: Option<String>,
    /// Save the id and secret without trying them
    #[arg(long)]
    no_check: bool,
}

pub async fn run(home: &Home, config: Config, options: Options) -> anyhow::Result<()> {
    let (lang, backends) = (config.language, Standalone::new(home)?.backends(&config));
    let known_secret = config::wecom_secret(home)?;
    let mut options =
        if options == Options::default() { interview(&config, known_secret.is_some(), &backends)? } else { options };
    options.bot_id = options.bot_id.map(|id| id.trim().to_owned());
    let names = Vec::from_iter(backends.names());
    ensure!(options.agent.as_deref().is_none_or(|name| names.contains(&name)), lang.one_of(&names.join(", ")));

    let given = options.secret.as_deref().map(str::trim).filter(|secret| !secret.is_empty()).map(Secret::new);
    let bot = config::Wecom {
        bot_id: options.bot_id.clone().unwrap_or(config.wecom.bot_id.clone()),
        url: options.url.clone().unwrap_or(config.wecom.url.clone()),
        secret: given.clone().or(known_secret),
        ..config.wecom.clone()
    };
    ensure!(bot.is_on() || given.is_none(), lang.init_needs_bot_id());
    let status = status::fetch(home, lang).await?;
    let is_about_bot = bot.is_on() && (options.bot_id.is_some() || options.url.is_some() || given.is_some());
    if is_about_bot {
        let secret = bot.secret.as_ref().context(lang.init_needs_secret())?;
        // A check would throw out the daemon, which has already shown that these are good.
        let is_in_use = bot == config.wecom
            && status.channels.iter().any(|link| {
                (link.channel, link.state, link.account.as_ref())
                    == (ChannelKind::Wecom, Link::Connected, Some(&bot.bot_id))
            });
        if !options.no_check && !is_in_use {
            check(&bot, secret, lang).await?;
        }
    }

    home.create()?;
    if let Some(secret) = bot.secret.as_ref().filter(|_| is_about_bot) {
        save(&home.secrets_file(), [("wecom", "secret", Some(secret.expose().into()))])?;
    }
    let settings = [
        ("wecom", "bot_id", options.bot_id.map(Value::from)),
        ("wecom", "url", options.url.map(Value::from)),
        ("weixin", "enabled", options.wechat.map(|answer| (answer == "yes").into())),
        ("agents", "default", options.agent.map(Value::from)),
        ("approval", "mode", options.approval.map(Value::from)),
    ];
    save(&home.config_file(), settings)?;

    let mut lines = vec![lang.init_saved(&home.root().to_string_lossy())];
    lines.extend((config::wecom_secret(home)? != bot.secret).then(|| lang.secret_is_overridden()));
    lines.push(if status.running { lang.init_then_restart() } else { lang.init_then_run() });
    lines.extend(is_about_bot.then(|| lang.init_then_pair()));
    print(&lines.join("\n"))
}

async fn check(bot: &config::Wecom, secret: &Secret, lang: Lang) -> anyhow::Result<()> {
    match wecom::check(bot, secret).await {
        Ok(()) => print(&lang.credentials_good()),
        Err(End::BadCredentials) => bail!(lang.credentials_bad()),
        Err(cause) => bail!(lang.credentials_unchecked(&cause.to_string())),
    }
}

fn interview(config: &Config, has_secret: bool, backends: &Backends) -> anyhow::Result<Options> {
    let (lang, mut options) = (config.language, Options::default());
    print(&lang.init_opening())?;
    let bot_id = ask(&lang.ask_bot_id(), &config.wecom.bot_id, &[], lang)?;
    if !bot_id.is_empty() {
        prompt(&lang.ask_secret(), if has_secret { "***" } else { "" })?;
        let terminal = console::Term::stderr();
        let is_typed = std::io::stdin().is_terminal() && terminal.is_term();
        options.secret = Some(if is_typed { terminal.read_secure_line()? } else { read_line(lang)? });
        options.bot_id = Some(bot_id);
    }
    let installed = Vec::from_iter(backends.installed().map(|(name, _)| name));
    let installed = if installed.is_empty() { lang.none_installed() } else { installed.join(", ") };
    let names = Vec::from_iter(backends.names());
    options.agent = Some(ask(&lang.ask_agent(&installed), &backends.name_for(None), &names, lang)?);
    options.approval = Some(ask(&lang.ask_mode(), &fold(&format!("{:?}", config.approval.mode)), &MODES, lang)?);
    if options.bot_id.is_some() {
        options.wechat =
            Some(ask(&lang.ask_wechat(), YES_OR_NO[usize::from(!config.weixin.enabled)], &YES_OR_NO, lang)?);
    }
    Ok(options)
}

/// Among choices, the beginning of one is enough.
fn ask(question: &str, usual: &str, choices: &[&str], lang: Lang) -> anyhow::Result<String> {
    loop {
        prompt(question, usual)?;
        let answer = Some(read_line(lang)?).filter(|answer| !answer.is_empty()).unwrap_or(usual.to_owned());
        let begun = Vec::from_iter(choices.iter().filter(|choice| choice.starts_with(&fold(&answer))));
        match begun[..] {
            _ if choices.is_empty() || choices.contains(&answer.as_str()) => return Ok(answer),
            [choice] => return Ok(choice.to_string()),
            _ => print(&lang.one_of(&choices.join(", ")))?,
        }
    }
}

fn prompt(question: &str, usual: &str) -> std::io::Result<()> {
    let usual = if usual.is_empty() { String::new() } else { format!(" [{usual}]") };
    write!(std::io::stdout(), "{question}{usual}: ").and_then(|()| std::io::stdout().flush())
}

fn read_line(lang: Lang) -> anyhow::Result<String> {
    Ok(std::io::stdin().lines().next().context(lang.init_cut_short())??.trim().to_owned())
}

/// Keeps the file's comments, and leaves it whole and readable by its owner alone. Each change is a table, a key and a value.
fn save<const N: usize>(path: &Path, changes: [(&str, &str, Option<Value>); N]) -> anyhow::Result<()> {
    // It may be a link into the user's dotfiles.
    let path = path.canonicalize().unwrap_or(path.to_owned());
    let text = match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    // The parser's own message could quote a secret.
    let damaged = || anyhow!("{} is not valid; mend or remove it", path.display());
    let mut document: DocumentMut = text.parse().map_err(|_| damaged())?;
    for (table, key, value) in changes {
        let Some(mut value) = value else { continue };
        let table = document.entry(table).or_insert(toml_edit::table()).as_table_like_mut().ok_or_else(damaged)?;
        let item = table.entry(key).or_insert(Item::None);
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(value);
    }
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(document.to_string().as_bytes())?;
        anyhow::Ok(file.persist(&path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
