//! Finds the agents that are signed in. With none, it has the person sign in to one, or installs omp for that.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use crate::agent::{Backend, Backends};
use crate::app::cli::keyboard::Keyboard;
use crate::app::cli::{Standalone, init, install, print, trial};
use crate::base::component::Component;
use crate::base::config::{Config, Home};
use crate::base::model::SettingEdit;
use crate::base::text::{Lang, file_size};

const OMP: &str = "omp";
/// How long an agent may take to show that it could answer.
const PATIENCE: Duration = Duration::from_secs(45);

pub async fn find_or_set_up(home: &Home, config: &Config, keyboard: &mut Keyboard) -> anyhow::Result<()> {
    let (lang, standalone) = (config.language, Standalone::new(home)?);
    let backends = standalone.backends(config);
    print(&lang.looking_for_agents())?;
    let mut ready = signed_in(&backends, home, config).await;
    if ready.is_empty() {
        print(&lang.no_agent_is_signed_in())?;
    }
    let mut offered: Vec<String> = backends.installed().map(|(name, _)| name.to_owned()).collect();
    let lacks_omp = !offered.iter().any(|name| name == OMP) && config.agents.omp().bin.is_none();
    offered.extend(lacks_omp.then(|| OMP.to_owned()));
    for name in &offered {
        if !ready.is_empty() {
            break;
        }
        let is_new = lacks_omp && name == OMP;
        let question =
            if is_new { lang.offer_omp(&file_size(Component::Omp.download_size())) } else { lang.offer_login(name) };
        let mut is_wanted = keyboard.agrees(&question, true).await?;
        while is_wanted {
            let components = standalone.components.clone();
            let attempt = async {
                if is_new && components.omp().is_none() {
                    install::install(components, Component::Omp, None, None, lang).await?;
                }
                log_in(name, &*backends.named(name)?, lang).await
            };
            attempt.await.unwrap_or_else(|error| eprintln!("{error:#}"));
            ready = signed_in(&backends, home, config).await;
            is_wanted = ready.is_empty() && keyboard.agrees(&lang.offer_another_try(name), true).await?;
        }
    }

    let Some(first) = ready.first() else { return print(&lang.going_on_without_agent()) };
    // The default is the first that is installed, which may be one that nobody has signed in to.
    let mut default = backends.name_for(None);
    if config.agents.default.is_none() && !ready.contains(&default) {
        let edit = SettingEdit { key: "agents.default".into(), value: Some(first.as_str().into()) };
        init::save_as_owner(home, vec![edit], lang).await?;
        default.clone_from(first);
    }
    print(&lang.agents_are_ready(&ready.join(", "), &default))
}

async fn signed_in(backends: &Backends, home: &Home, config: &Config) -> Vec<String> {
    let trials = backends.installed().map(|(name, backend)| async move {
        timeout(PATIENCE, trial::try_agent(&**backend, home, config)).await.ok()?.ok().map(|_| name.to_owned())
    });
    join_all(trials).await.into_iter().flatten().collect()
}

/// Runs an agent's own login in this terminal. It has no guardian, which would take the terminal away from it.
async fn log_in(name: &str, backend: &dyn Backend, lang: Lang) -> anyhow::Result<()> {
    print(&lang.login_begins(name))?;
    tokio::process::Command::new(backend.program()).args(backend.login_arguments()).status().await?;
    Ok(())
}
