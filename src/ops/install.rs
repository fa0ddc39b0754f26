//! `/install` lists the optional components, or installs one.

use std::sync::Arc;
use std::time::Duration;

use super::{
    Access, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right, Topic, later, refuse,
    say,
};
use crate::base::component::{Component, Installer};
use crate::base::model::{Caller, Post, Purpose, fold};
use crate::base::text::{Lang, Words, file_size};
use crate::chat::delivery::SendQueue;
use crate::language::slash::{first_word, non_empty};

/// The waits before each progress message. They are few because sends are scarce; `/install` shows progress at any
/// time.
const PROGRESS_AFTER: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(300)];

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["install"],
    topic: Topic::Skills,
    help: Words {
        zh: "/install [semantic|rerank|ocr|omp] 查看或安装可选组件",
        en: "/install [semantic|rerank|ocr|omp] list or install components",
    },
    forms: "`/install [semantic|rerank|ocr|omp]`, `/install semantic|rerank MIRROR`",
    manual: "Lists or installs [components](../guides/install.md#add-components). Owner only, in private.",
    parse: Parser::Args(|rest| Some(Install { component: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Install {
    component: Option<String>,
}

impl Operation for Install {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.install(caller, self.component.as_deref())
    }
}

uses! {
    pub struct Uses {
        send_queue: Arc<SendQueue>,
        installer: Arc<Installer>,
        lang: Lang,
    }
}

impl Uses {
    fn install(self, caller: &Caller, name: Option<&str>) -> OpResult {
        let listing = || {
            let lines = Component::ALL.map(|component| self.component_line(component));
            lines.join("\n")
        };
        let Some(name) = name else {
            let items = Component::ALL.map(|it| (self.component_line(it), format!("/install {}", it.name())));
            return Ok(Outcome::Now(Reply::list(self.lang.how_to_install_from_chat(), caller.session, items)));
        };
        let (name, mirror) = first_word(name);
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
        let components = match mirror {
            "" => self.installer.components.clone(),
            typed => self.installer.components.with_mirror(typed).or_else(|error| refuse(error.explain(self.lang)))?,
        };
        let (chat, size) = (caller.chat.id, file_size(component.download_size()));
        self.send_queue.post(chat, &Post::text(Purpose::Reply, self.lang.install_begun(component.name(), &size)))?;
        later(async move {
            let under_way = &self.installer.under_way;
            let install = components.install(component, None, |progress| {
                under_way.lock().insert(component, progress);
            });
            let tell_progress = async {
                for silence in PROGRESS_AFTER {
                    tokio::time::sleep(silence).await;
                    let _ = self.send_queue.post(chat, &Post::text(Purpose::Notice, self.component_line(component)));
                }
                std::future::pending().await
            };
            let installed = tokio::select! {
                installed = install => installed,
                never = tell_progress => never,
            };
            under_way.lock().remove(&component);
            installed.or_else(|error| refuse(error.explain(self.lang)))?;
            self.installer.installed.notify_one();
            let mut lines = vec![self.lang.component_ready(component.name(), &component.licences().join(", "))];
            let omp = components.omp().filter(|_| component == Component::Omp);
            lines.extend(omp.map(|program| self.lang.how_to_sign_in_to_omp(&program.to_string_lossy())));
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
