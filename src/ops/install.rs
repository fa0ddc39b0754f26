//! Listing and installing components from a chat.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{OpResult, Ops, refuse, say};
use crate::base::component::{Component, Components, Progress};
use crate::base::model::{Caller, Post, Purpose, fold};
use crate::base::text::file_size;

/// Sends are scarce, so progress comes at most at these times; `/install` shows it at any time.
const PROGRESS_AFTER: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(300)];

pub struct Installer {
    pub components: Components,
    /// Rung after each install.
    pub installed: Arc<Notify>,
    under_way: Mutex<HashMap<Component, Progress>>,
}

impl Installer {
    pub fn new(components: Components) -> Installer {
        Installer { components, installed: Arc::default(), under_way: Mutex::default() }
    }
}

impl Ops {
    pub(super) fn install(&self, caller: &Caller, name: Option<&str>) -> OpResult {
        let listing = || {
            let lines = Component::ALL.map(|component| self.component_line(component));
            format!("{}\n{}", lines.join("\n"), self.lang.how_to_install_from_chat())
        };
        let Some(name) = name else { return say(listing()) };
        let Some(component) = Component::ALL.into_iter().find(|component| component.name() == fold(name)) else {
            return refuse(format!(
                "{}\n{}",
                self.lang.no_such_component(&crate::base::text::excerpt(name)),
                listing()
            ));
        };
        if self.installer.components.is_installed(component) || self.installer.under_way.lock().contains_key(&component)
        {
            return say(self.component_line(component));
        }
        let (chat, size) = (caller.chat.id, file_size(component.download_size()));
        self.send_queue.post(chat, &Post::text(Purpose::Reply, self.lang.install_begun(component.name(), &size)))?;
        self.later(|ops| async move {
            let Installer { components, under_way, .. } = &*ops.installer;
            let install = components.install(component, None, |progress| {
                under_way.lock().insert(component, progress);
            });
            let tell_progress = async {
                for silence in PROGRESS_AFTER {
                    tokio::time::sleep(silence).await;
                    let _ = ops.send_queue.post(chat, &Post::text(Purpose::Notice, ops.component_line(component)));
                }
                std::future::pending().await
            };
            let installed = tokio::select! {
                installed = install => installed,
                never = tell_progress => never,
            };
            under_way.lock().remove(&component);
            installed.or_else(|error| refuse(error.explain(ops.lang)))?;
            ops.installer.installed.notify_one();
            let mut lines = vec![ops.lang.component_ready(component.name(), &component.licences().join(", "))];
            let omp = components.omp().filter(|_| component == Component::Omp);
            lines.extend(omp.map(|program| ops.lang.how_to_sign_in_to_omp(&program.to_string_lossy())));
            Ok(lines.join("\n").into())
        })
    }

    fn component_line(&self, component: Component) -> String {
        let (lang, name, purpose) = (self.lang, component.name(), component.description(self.lang));
        match self.installer.under_way.lock().get(&component) {
            Some(progress) => format!("{name} · {}", progress.describe(lang)),
            None if self.installer.components.is_installed(component) => lang.component_present(name, &purpose),
            None => lang.component_absent(name, &purpose, &file_size(component.download_size())),
        }
    }
}
