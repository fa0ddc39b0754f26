//! `wecrew doctor`. It calls no LLM and does not reach WeChat.

use std::path::Path;
use std::process::ExitCode;

use nix::unistd::{AccessFlags, access};

use super::{Standalone, print, status};
use crate::agent::{AgentError, Backend, Launch, Switchboard};
use crate::channel::Link;
use crate::component::Component;
use crate::config::{self, Config, Home};
use crate::embed::EmbedError;
use crate::model::{ModelName, SessionId, Setting, Time};
use crate::service::{Service, State};
use crate::store::{Store, is_from_newer_release};
use crate::{awake, daemon, media, session, settings};

enum Finding {
    Good(String),
    Note(String),
    Bad(String),
}

pub async fn examine(home: &Home, config: anyhow::Result<Config>) -> anyhow::Result<ExitCode> {
    let (config, settings) = match config {
        Ok(config) => {
            let good = Finding::Good(config.language.settings_are_good(&home.config_file().to_string_lossy()));
            (config, good)
        }
        Err(error) => return print(&format!("✗ {error:#}")).map(|()| ExitCode::FAILURE),
    };
    let mut findings = vec![settings];
    findings.extend(unconfirmed(home, &config));
    findings.extend([folder(home.root(), &config), folder(&config.workspace, &config)]);
    findings.extend(
        crate::skill::Skills::load_the_good(&home.skills()).1.iter().map(|file| Finding::Bad(file.to_string())),
    );
    let standalone = Standalone::new(home)?;
    findings.extend(agents(home, &config, &standalone).await?);
    findings.push(semantic(&config, &standalone).await);
    findings.push(presence(Component::Ocr, &config, &standalone));
    findings.push(match media::missing_program() {
        Some(program) => Finding::Note(config.language.ffmpeg_missing(program)),
        None => Finding::Good(config.language.ffmpeg_is_good()),
    });
    let lacks_secret = config.wecom.is_on() && config.wecom.secret.is_none();
    findings.extend(lacks_secret.then(|| Finding::Bad(config.language.wecom_secret_missing())));
    findings.extend(daemon_and_wechat(home, &config).await);
    findings.extend(upkeep(home, &config, &standalone).await);
    for finding in &findings {
        print(&match finding {
            Finding::Good(text) => format!("✓ {text}"),
            Finding::Note(text) => format!("· {text}"),
            Finding::Bad(text) => format!("✗ {text}"),
        })?;
    }
    Ok(if findings.iter().any(|finding| matches!(finding, Finding::Bad(_))) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

/// A database that cannot be read is another finding.
fn unconfirmed(home: &Home, config: &Config) -> Option<Finding> {
    let store = Store::open(&Some(home.database()).filter(|path| path.exists())?).ok()?;
    let keys = settings::unconfirmed(&store, &config::check(&config::read(home).ok()?).ok()?).ok()?;
    (!keys.is_empty()).then(|| Finding::Note(config.language.settings_held(&keys.join(", "))))
}

/// One that is missing will be made, so the nearest that exists is what counts.
fn folder(path: &Path, config: &Config) -> Finding {
    let nearest = path.ancestors().find(|path| path.exists());
    let usable = nearest.is_some_and(|nearest| nearest.is_dir() && access(nearest, AccessFlags::W_OK).is_ok());
    let (lang, shown) = (config.language, path.to_string_lossy());
    if usable { Finding::Good(lang.folder_is_good(&shown)) } else { Finding::Bad(lang.folder_is_bad(&shown)) }
}

/// The default one, and any other that is installed. Only trouble with the default is a fault.
async fn agents(home: &Home, config: &Config, standalone: &Standalone) -> anyhow::Result<Vec<Finding>> {
    let (lang, backends) = (config.language, standalone.backends(config));
    let default = backends.name_for(None);
    let others = backends.installed().map(|(name, _)| name).filter(|name| *name != default);
    let mut findings = Vec::new();
    for name in [default.as_str()].into_iter().chain(others) {
        let scratch = tempfile::tempdir()?;
        let launch = Launch {
            session: SessionId(0),
            workspace: scratch.path().to_owned(),
            folder: scratch.path().join("conversation"),
            lineage: None,
            confinement: None,
            setting: Setting::default(),
            instructions: String::new(),
            tools: Vec::new(),
            bridge: daemon::bridge(home, config)?,
            hooks: Switchboard::default().connect(SessionId(0)),
        };
        findings.push(match try_agent(&*backends.named(name)?, launch).await {
            Ok((model, count)) => {
                Finding::Good(lang.agent_is_good(name, &model.map_or(lang.unknown(), |model| model.to_string()), count))
            }
            Err(error) if name == default => Finding::Bad(session::explain(&error, lang)),
            Err(error) => Finding::Note(lang.labelled(name, &session::explain(&error, lang))),
        });
    }
    Ok(findings)
}

/// Starts it for real, and asks for its model and the number that it may use.
async fn try_agent(backend: &dyn Backend, launch: Launch) -> Result<(Option<ModelName>, usize), AgentError> {
    let (agent, _events) = backend.start(launch).await?;
    let (state, models) = (agent.state().await, agent.models().await);
    agent.shut_down().await;
    match models {
        Ok(models) if models.is_empty() => Err(AgentError::NotSignedIn("no model is available".into())),
        Err(AgentError::Lacks(_)) => Ok((state?.model, 1)),
        models => Ok((state?.model, models?.len())),
    }
}

/// Loads the model for real.
async fn semantic(config: &Config, standalone: &Standalone) -> Finding {
    let (lang, embedder) = (config.language, standalone.embedder(config));
    match embedder.embed(&["wecrew".into()]).await {
        Ok(vectors) => Finding::Good(lang.embedding_is_good(&embedder.model_id(), vectors.concat().len())),
        Err(EmbedError::NotInstalled) => presence(Component::Semantic, config, standalone),
        Err(error) => Finding::Bad(error.explain(lang)),
    }
}

fn presence(component: Component, config: &Config, standalone: &Standalone) -> Finding {
    let (lang, name, purpose) = (config.language, component.name(), component.description(config.language));
    if standalone.components.is_installed(component) {
        Finding::Good(lang.component_present(name, &purpose))
    } else {
        Finding::Note(lang.component_optional(name, &purpose))
    }
}

/// None of these is needed for wecrew to work, so none is a fault.
async fn upkeep(home: &Home, config: &Config, standalone: &Standalone) -> Vec<Finding> {
    let (lang, supervisor) = (config.language, &standalone.supervisor);
    let mut findings = vec![match super::service::describe(&Service::of(home, supervisor.clone(), lang), lang).await {
        Ok((State::Running, text)) => Finding::Good(text),
        Ok((_, text)) => Finding::Note(text),
        Err(error) => Finding::Note(format!("{error:#}")),
    }];
    if config.keep_awake {
        findings.push(match awake::check(supervisor).await {
            Ok(()) => Finding::Good(lang.can_keep_awake()),
            Err(why) => Finding::Note(lang.cannot_keep_awake(&why)),
        });
    }
    let backups = std::fs::read_dir(home.backups()).into_iter().flatten().flatten();
    let whole = backups.filter(|backup| !backup.file_name().to_string_lossy().starts_with('.'));
    findings.push(match whole.filter_map(|backup| backup.metadata().ok()?.modified().ok()).max() {
        Some(latest) => Finding::Good(lang.last_backup(&Time::from(latest).local().strftime("%F %R").to_string())),
        None => Finding::Note(lang.no_backup()),
    });
    findings
}

async fn daemon_and_wechat(home: &Home, config: &Config) -> Vec<Finding> {
    let lang = config.language;
    let status = match status::fetch(home, lang).await {
        Ok(status) => status,
        Err(error) => return vec![Finding::Bad(format!("{error:#}"))],
    };
    let Some(pid) = status.pid else { return vec![Finding::Note(lang.not_running()), stored_login(home, config)] };
    let links = status.channels.iter().map(|health| match health.state {
        Link::Connected => Finding::Good(status::channel_line(health, lang)),
        Link::WaitingForScan | Link::WaitingForCode | Link::Connecting => {
            Finding::Note(status::channel_line(health, lang))
        }
        Link::Retrying | Link::Expired | Link::Refused | Link::Kicked => {
            Finding::Bad(status::channel_line(health, lang))
        }
    });
    let holding = status
        .chats
        .iter()
        .filter(|chat| chat.held > 0)
        .map(|chat| Finding::Note(lang.chat_is_holding(&chat.name, chat.held)));
    [Finding::Good(lang.running_as(pid))].into_iter().chain(links).chain(holding).collect()
}

fn stored_login(home: &Home, config: &Config) -> Finding {
    let (lang, path) = (config.language, home.database());
    let bindings =
        if path.exists() { Store::open(&path).and_then(|store| Ok(store.bindings()?)) } else { Ok(Vec::new()) };
    match bindings {
        Err(_) if is_from_newer_release(&path) => Finding::Bad(lang.home_is_newer(&home.root().to_string_lossy())),
        Err(error) => Finding::Bad(lang.database_is_bad(&path.to_string_lossy(), &format!("{error:#}"))),
        Ok(_) if !config.weixin.enabled => Finding::Note(lang.weixin_is_off()),
        Ok(bindings) if bindings.is_empty() => Finding::Note(lang.nobody_is_bound()),
        Ok(bindings) if bindings.iter().any(|binding| binding.expired) => {
            Finding::Bad(format!("{} · {}", lang.wechat(), lang.link_expired()))
        }
        Ok(bindings) => Finding::Good(lang.logins_are_stored(bindings.len())),
    }
}
