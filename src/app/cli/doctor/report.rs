//! Writes the report of `wecrew doctor --report`, for a maintainer to whom a first contact with Tencent has failed.
//!
//! People post it in public, so it is built from a list of what is safe, and quotes neither the findings nor the log.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use anyhow::Context;
use reqwest::Url;

use super::Doctor;
use crate::agent::versions;
use crate::app::cli::status;
use crate::base::component::Component;
use crate::base::model::Time;
use crate::base::process::find_program;
use crate::base::redact::redact;
use crate::base::{disk, net};
use crate::chat::channel::Health;

impl Doctor<'_> {
    pub(super) async fn write_report(&self) -> anyhow::Result<PathBuf> {
        let sections = [
            ("Versions", self.versions().await),
            ("Settings", self.channel_settings()),
            ("State", self.state().await),
            ("Shapes of frames, by when each was first seen", self.shapes()),
        ];
        let text = sections.map(|(title, lines)| format!("## {title}\n\n{}\n", lines.join("\n"))).join("\n");
        let file = self.home.root().join("report.txt");
        self.home.create()?;
        disk::replace(&file, &redact(&text)).with_context(|| self.lang.file_unwritable(&file.to_string_lossy()))?;
        Ok(file)
    }

    async fn versions(&self) -> Vec<String> {
        let mut lines = vec![
            format!("wecrew {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION")),
            format!("written at {}", Time::now().local().strftime("%F %T %:z")),
        ];
        for (name, backend) in self.standalone.backends(&self.config).installed() {
            let version = versions::of(backend.program(), &self.standalone.supervisor).await;
            lines.push(format!("{name} {}", version.as_deref().unwrap_or("of an unknown version")));
        }
        let components = Component::ALL.into_iter().filter(|it| self.standalone.components.is_installed(*it));
        let programs = ["git", "tmux", "ffmpeg", "npm"].into_iter().filter(|name| find_program(name).is_some());
        lines.push(format!(
            "also installed: {}",
            components.map(Component::name).chain(programs).collect::<Vec<_>>().join(", ")
        ));
        lines
    }

    fn channel_settings(&self) -> Vec<String> {
        let (weixin, wecom) = (&self.config.weixin, &self.config.wecom);
        let server = |address: &str| {
            let Ok(url) = Url::parse(address) else { return "no valid address".to_owned() };
            let host = url.host_str().filter(|host| host.ends_with(".qq.com")).unwrap_or("a host of the user's own");
            format!("{host}, proxy in the environment: {}", net::has_proxy(&url))
        };
        vec![
            format!(
                "WeChat: on: {}, {}, use of it: {:?}, channel_version {}, send_cap {}",
                weixin.enabled,
                server(&weixin.base_url),
                weixin.proxy,
                weixin.channel_version,
                weixin.send_cap
            ),
            format!(
                "WeCom: on: {}, {}, use of it: {:?}, has a secret: {}",
                wecom.is_on(),
                server(&wecom.url),
                wecom.proxy,
                wecom.secret.is_some()
            ),
        ]
    }

    async fn state(&self) -> Vec<String> {
        let status = status::fetch(self.home, self.lang).await.unwrap_or_default();
        let mut lines = vec![format!("daemon: {}", status.version.as_deref().unwrap_or("not running"))];
        lines.extend(status.storage_error.is_some().then(|| "storage is failing".to_owned()));
        lines.extend(status.channels.iter().map(|Health { channel, state, attempts, .. }| {
            format!("{channel}: {state:?}, failed attempts: {}", attempts.unwrap_or_default())
        }));
        lines.extend(status.chats.iter().map(|chat| {
            let (held, unconfirmed, left) = (chat.held, chat.unconfirmed, chat.sends_left);
            format!("a chat on {}: {held} held, {unconfirmed} unconfirmed, sends left: {left:?}", chat.channel)
        }));
        if let Some(bindings) = self.store.as_ref().and_then(|store| store.bindings().ok()) {
            let expired = bindings.iter().filter(|binding| binding.expired).count();
            lines.push(format!("stored WeChat logins: {}, of which expired: {expired}", bindings.len()));
        }
        lines
    }

    fn shapes(&self) -> Vec<String> {
        vec![disk::read(&self.home.frame_shapes()).unwrap_or("none: no server has been tried yet".into())]
    }
}
