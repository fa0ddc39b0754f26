//! `wecrew init`: sets up the WeCom bot, WeChat, the default agent and the approval mode.
//!
//! It changes only the keys that it asks about, and saves nothing until all of them are good.

use std::io::{ErrorKind, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use toml::Value;

use super::{Standalone, print, status};
use crate::agent::Backends;
use crate::base::config::{self, Config, Home};
use crate::base::model::{ChannelKind, Secret, SettingEdit, fold};
use crate::base::process::is_started_by_wecrew;
use crate::base::text::Lang;
use crate::chat::channel::Link;
use crate::chat::channel::wecom::{self, End};
use crate::front::control::{self, ControlRequest, Response};
use crate::store::Store;

const MODES: [&str; 3] = ["danger", "all", "off"];
const YES_OR_NO: [&str; 2] = ["yes", "no"];

// The options of `wecrew init`. If none is given, it asks for the values instead.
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
    let known_secret = config::wecom_secret(home, lang)?;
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
        // A check would disconnect the daemon, which has already shown that these are good.
        let is_in_use = bot == config.wecom
            && status.channels.iter().any(|link| {
                (link.channel, link.state, link.account.as_ref())
                    == (ChannelKind::WECOM, Link::Connected, Some(&bot.bot_id))
            });
        if !options.no_check && !is_in_use {
            check(&bot, secret, lang).await?;
        }
    }

    home.create()?;
    let settings = [
        ("wecom.bot_id", options.bot_id.map(Value::from)),
        ("wecom.url", options.url.map(Value::from)),
        ("weixin.enabled", options.wechat.map(|answer| (answer == "yes").into())),
        ("agents.default", options.agent.map(Value::from)),
        ("approval.mode", options.approval.map(Value::from)),
    ];
    let edit = |(key, value): (&str, _)| SettingEdit { key: key.into(), value };
    save_as_owner(home, settings.into_iter().filter(|(_, value)| value.is_some()).map(edit).collect(), lang).await?;
    if let Some(secret) = bot.secret.as_ref().filter(|_| is_about_bot) {
        save(&home.secrets_file(), &[edit(("wecom.secret", Some(secret.expose().into())))], lang)?;
    }

    let mut lines = vec![lang.init_saved(&home.root().to_string_lossy())];
    lines.extend((config::wecom_secret(home, lang)? != bot.secret).then(|| lang.secret_is_overridden()));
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

/// Asks a question whose default is `usual`. Among choices, the beginning of one is enough.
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

/// Saves the edits as already accepted, so that the owner is not asked in chat about what they have just typed. Edits
/// that an agent makes this way do not count as accepted.
pub(super) async fn save_as_owner(home: &Home, edits: Vec<SettingEdit>, lang: Lang) -> anyhow::Result<()> {
    if let Some((mut reader, mut writer)) = control::connect(home).await? {
        writer.send(&ControlRequest::Configure(edits)).await?;
        return match reader.next().await?.context(lang.daemon_went_away())? {
            Response::Failed(why) => bail!(why),
            _ => Ok(()),
        };
    }
    if home.database().exists() && !is_started_by_wecrew() {
        let store = Store::open(&home.database())?;
        store.accepted_settings()?.map(|accepted| store.accept_settings(&accepted.with(&edits))).transpose()?;
    }
    save(&home.config_file(), &edits, lang)
}

/// Applies edits to a TOML file. It keeps the comments, and leaves the file whole and readable by its owner alone.
fn save(path: &Path, edits: &[SettingEdit], lang: Lang) -> anyhow::Result<()> {
    let shown = path.to_string_lossy();
    let text = match crate::base::disk::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.with_context(|| lang.file_unreadable(&shown))?,
    };
    let text = config::edit::apply(&text, edits).with_context(|| lang.file_is_not_toml(&shown))?;
    crate::base::disk::rewrite(path, &text)
        .and_then(|()| std::fs::set_permissions(path, PermissionsExt::from_mode(0o600)))
        .with_context(|| lang.file_unwritable(&shown))
}
