//! Greets a new owner, and offers the components and the service while the daemon runs.

use crate::app::autostart::{Service, State};
use crate::app::cli::keyboard::Keyboard;
use crate::app::cli::{Standalone, install, print, service};
use crate::app::daemon::Daemon;
use crate::base::component::Component;
use crate::base::config::Home;
use crate::base::model::{Post, Purpose};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, file_size};

/// The owner wants the service, which is installed and waits for this daemon to stop.
pub struct HandOver {
    /// The names of the further variables that it is to carry.
    pub variables: Vec<String>,
}

pub async fn welcome_and_offer(
    home: &Home,
    daemon: &Daemon,
    mut keyboard: Keyboard,
) -> anyhow::Result<Option<HandOver>> {
    let (lang, standalone) = (daemon.config.get().language, Standalone::new(home)?);
    if daemon.channels.has_remote_channel() && daemon.store.owner_chats()?.is_empty() {
        welcome(daemon, lang).await?;
    }

    print(&lang.offer_opening())?;
    let mut wanted = Vec::new();
    for component in [Component::Semantic, Component::Rerank, Component::Ocr] {
        let question =
            lang.offer_component(component.name(), &component.description(lang), &file_size(component.download_size()));
        if standalone.components.can_add(component) && keyboard.agrees(&question, false).await? {
            wanted.push(component);
        }
    }
    let service = Service::of(home, standalone.supervisor.clone(), lang);
    let hand_over = match service.state().await {
        Ok(State::NotInstalled) => offer_service(&mut keyboard, lang).await?,
        _ => None,
    };
    std::fs::write(home.offer_marker(), "")?;

    // wecrew works without any of these, so a failure is only told.
    for component in wanted {
        match install::install(standalone.components.clone(), component, None, Some(&mut keyboard), lang).await {
            Ok(()) => daemon.installer.installed.notify_one(),
            Err(error) => eprintln!("{error:#}"),
        }
    }
    if let Some(HandOver { variables }) = &hand_over {
        match service::register(home, &service, variables, lang).await {
            Ok(_) => {
                print(&lang.handing_over())?;
                let _ = daemon.sessions.running_turns().wait_for(|turns| *turns == 0).await;
                return Ok(hand_over);
            }
            Err(error) => eprintln!("{error:#}"),
        }
    }
    print(&lang.keeps_running_here()).map(|()| None)
}

/// Waits for the owner's first chat, and posts there what to try. WeChat delivers that once they have written.
async fn welcome(daemon: &Daemon, lang: Lang) -> anyhow::Result<()> {
    let mut changes = daemon.store.changes();
    let chat = loop {
        match daemon.store.owner_chats()?.first() {
            Some(chat) => break chat.id,
            None => changes.changed().await?,
        }
    };
    let text = lang.welcome(&tidy_path(&daemon.config.get().workspace));
    daemon.send_queue.post(chat, &Post::text(Purpose::Notice, &text))?;
    print(&format!("\n{text}\n"))
}

async fn offer_service(keyboard: &mut Keyboard, lang: Lang) -> anyhow::Result<Option<HandOver>> {
    if !keyboard.agrees(&lang.offer_service(), false).await? {
        return Ok(None);
    }
    let mut variables = service::keys_and_proxies();
    if !variables.is_empty() && !keyboard.agrees(&lang.offer_variables(&variables.join(" ")), true).await? {
        variables.clear();
    }
    Ok(Some(HandOver { variables }))
}
