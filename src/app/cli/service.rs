//! `wecrew service` and `wecrew uninstall`: install, show and remove the service that starts wecrew at login.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, ensure};

use super::{Standalone, print, status, tmux};
use crate::app::autostart::{Service, State};
use crate::base::config::{Config, Home};
use crate::base::paths::tidy_path;
use crate::base::process::is_started_by_wecrew;
use crate::base::process::own_copy::OwnCopy;
use crate::base::redact::is_secret_variable;
use crate::base::text::Lang;

/// The environment variables that are copied into the service. They say where things are, and hold no secret.
const CARRIED: [&str; 11] = [
    "PATH",
    "LANG",
    "TZ",
    "WECREW_COMPONENTS",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "TMUX_TMPDIR",
    "HF_ENDPOINT",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
];

// The subcommands of `wecrew service`.
#[derive(clap::Subcommand)]
pub enum ServiceCommand {
    /// Start wecrew now and at every login, with this shell's PATH. Run it again to change that.
    Install {
        /// Also carry this variable, such as a provider's key or a proxy
        #[arg(long = "env", value_name = "NAME")]
        variables: Vec<String>,
    },
    /// Stop the service and remove it
    Uninstall,
    /// Exits with 0 only if the service is running
    Status,
}

pub async fn run(
    home: &Home,
    config: anyhow::Result<Config>,
    command: ServiceCommand,
    lang: Lang,
) -> anyhow::Result<ExitCode> {
    let standalone = Standalone::new(home)?;
    let service = Service::of(home, standalone.supervisor.clone(), lang);
    match command {
        ServiceCommand::Install { variables } => install(home, &config?, &service, &variables).await?,
        ServiceCommand::Uninstall => remove(&service, lang).await?,
        ServiceCommand::Status => {
            let (state, text) = describe(home, &service, lang).await?;
            return print(&text).map(|()| if state == State::Running { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn uninstall(home: &Home, config: &Config, lang: Lang) -> anyhow::Result<ExitCode> {
    let standalone = Standalone::new(home)?;
    remove(&Service::of(home, standalone.supervisor.clone(), lang), lang).await?;
    let code = tmux::unsync(&Config { language: lang, ..config.clone() })?;
    if let Some(pid) = status::fetch(home, lang).await?.pid {
        print(&lang.still_running(pid))?;
    }
    print(&lang.uninstalled(&tidy_path(home.root()), &tidy_path(&std::env::current_exe()?))).map(|()| code)
}

pub async fn describe(home: &Home, service: &Service, lang: Lang) -> anyhow::Result<(State, String)> {
    let state = service.state().await?;
    let mut lines = vec![match state {
        State::NotInstalled => return Ok((state, lang.service_absent())),
        State::Stopped => lang.service_stopped(&service.name, &service.log_command()),
        State::Running => lang.service_running(&service.name, &tidy_path(&service.file)),
    }];
    lines.extend((!service.runs(&OwnCopy::of(home).path()?.to_string_lossy())).then(|| lang.service_runs_another()));
    lines.extend(service.ends_at_logout().then(|| lang.service_ends_at_logout()));
    Ok((state, lines.join("\n")))
}

/// Writes the service's definition and enables it, without starting it. Returns the variables that it carries.
pub(super) async fn register(
    home: &Home,
    service: &Service,
    further: &[String],
    lang: Lang,
) -> anyhow::Result<BTreeMap<String, String>> {
    ensure!(!is_started_by_wecrew(), lang.not_for_agents());
    let mut variables: BTreeMap<_, _> =
        CARRIED.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))).collect();
    // `npx` puts its cache on PATH, and a `node_modules/.bin` for every folder above this one.
    if let Some(path) = variables.get_mut("PATH").filter(|_| std::env::var_os("npm_execpath").is_some()) {
        *path = path.split(':').filter(|folder| !folder.ends_with("/node_modules/.bin")).collect::<Vec<_>>().join(":");
    }
    for name in further {
        // Only the name is shown, in case a value came with it.
        let unset = || lang.variable_is_unset(name.split('=').next().unwrap_or_default());
        variables.insert(name.clone(), std::env::var(name).ok().with_context(unset)?);
    }
    variables.insert("WECREW_HOME".into(), home.root().to_string_lossy().into_owned());
    home.create()?;
    service.install(&plain(&OwnCopy::of(home).refresh()?, lang)?, &variables).await?;
    Ok(variables)
}

async fn install(home: &Home, config: &Config, service: &Service, further: &[String]) -> anyhow::Result<()> {
    let lang = config.language;
    let in_foreground = status::fetch(home, lang).await?.running && service.state().await? != State::Running;
    let variables = register(home, service, further, lang).await?;
    if !in_foreground {
        service.start_afresh().await?;
    }

    let mut lines = vec![lang.service_installed(&service.name, &tidy_path(&service.file))];
    lines.push(if in_foreground { lang.service_not_started() } else { lang.service_started() });
    let left: Vec<_> = keys_and_proxies().into_iter().filter(|name| !variables.contains_key(name)).collect();
    lines.extend((!left.is_empty()).then(|| lang.variables_not_carried(&left.join(" "))));
    lines.extend(service.ends_at_logout().then(|| lang.service_ends_at_logout()));
    print(&lines.join("\n"))
}

async fn remove(service: &Service, lang: Lang) -> anyhow::Result<()> {
    ensure!(!is_started_by_wecrew(), lang.not_for_agents());
    if !service.file.exists() {
        return print(&lang.no_service_to_remove());
    }
    service.uninstall().await?;
    print(&lang.service_removed(&service.name))
}

/// Returns the names of the variables that an agent may need, and that the service gets only on request.
pub(super) fn keys_and_proxies() -> Vec<String> {
    std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(|name| may_be_needed(name)).collect()
}

fn may_be_needed(variable: &str) -> bool {
    let name = variable.to_uppercase();
    is_secret_variable(&name) || name.ends_with("_PROXY") || name.ends_with("_BASE_URL") || name.starts_with("OMP_")
}

/// Returns a program's path, unless it has a control character, a quote or a backslash, which systemd does not take.
fn plain(path: &Path, lang: Lang) -> anyhow::Result<String> {
    let plain = path.to_str().filter(|path| !path.contains(|c: char| c.is_control() || "\"'\\".contains(c)));
    plain.map(str::to_owned).with_context(|| lang.own_path_is_odd(&path.to_string_lossy()))
}
