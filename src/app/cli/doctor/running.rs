//! The doctor's checks of the daemon, the ways to reach it, and what keeps it running.

use std::net::TcpListener;

use super::Doctor;
use super::Finding::{self, Bad, Good, Note};
use crate::app::autostart::{Service, State};
use crate::app::awake;
use crate::app::cli::{service, status};
use crate::base::model::OWNER;
use crate::chat::channel::Link;
use crate::front::control::Status;

impl Doctor<'_> {
    pub(super) async fn daemon_and_channels(&self) -> Vec<Finding> {
        let status = match status::fetch(self.home, self.lang).await {
            Ok(status) => status,
            Err(error) => return vec![Bad(format!("{error:#}"))],
        };
        let mut findings = match status.pid {
            Some(pid) => self.live(pid, &status),
            None => [Note(self.lang.not_running())].into_iter().chain(self.stored_login()).collect(),
        };
        findings.extend([self.wecom(), self.http(&status)]);
        findings
    }

    /// Checks the service, keeping awake and backups. wecrew works without these, so none is a fault.
    pub(super) async fn upkeep(&self) -> Vec<Finding> {
        let (lang, supervisor) = (self.lang, &self.standalone.supervisor);
        let mut findings =
            vec![match service::describe(self.home, &Service::of(self.home, supervisor.clone(), lang), lang).await {
                Ok((State::Running, text)) => Good(text),
                Ok((_, text)) => Note(text),
                Err(error) => Note(format!("{error:#}")),
            }];
        if self.config.keep_awake {
            findings.push(match awake::check(supervisor, lang).await {
                Ok(()) => Good(lang.can_keep_awake()),
                Err(why) => Note(lang.cannot_keep_awake(&why)),
            });
        }
        findings.push(self.last_backup());
        findings
    }

    fn live(&self, pid: u32, status: &Status) -> Vec<Finding> {
        let (lang, own) = (self.lang, env!("CARGO_PKG_VERSION"));
        let other_version = status.version.as_deref().filter(|version| *version != own);
        let mut findings = vec![Good(lang.running_as(pid))];
        findings.extend(other_version.map(|version| Note(lang.daemon_has_other_version(version, own))));
        for health in &status.channels {
            let line = status::channel_line(health, lang);
            findings.push(match health.state {
                Link::Connected => Good(line),
                Link::WaitingForScan | Link::WaitingForCode | Link::Connecting => Note(line),
                Link::Retrying => Bad(format!("{line}\n{}", lang.check_the_network())),
                Link::Expired | Link::Refused | Link::Kicked => Bad(line),
            });
        }
        let holding = status.chats.iter().filter(|chat| chat.held > 0);
        findings.extend(holding.map(|chat| Note(lang.chat_is_holding(&chat.name, chat.held))));
        findings
    }

    /// Checks the stored WeChat logins. Returns `None` if the database cannot be read, which is another finding.
    fn stored_login(&self) -> Option<Finding> {
        let lang = self.lang;
        let bindings = match &self.store {
            Some(store) => store.bindings().ok()?,
            None if self.home.database().exists() => return None,
            None => Vec::new(),
        };
        Some(match bindings.len() {
            _ if !self.config.weixin.enabled => Note(lang.weixin_is_off()),
            0 => Note(lang.nobody_is_bound()),
            _ if bindings.iter().any(|binding| binding.expired) => {
                Bad(format!("{} · {}", lang.wechat(), lang.link_expired()))
            }
            count => Good(lang.logins_are_stored(count)),
        })
    }

    fn wecom(&self) -> Finding {
        let (lang, wecom) = (self.lang, &self.config.wecom);
        let owner = self.store.as_ref().and_then(|store| store.user_id_of(OWNER).ok()?);
        match owner {
            _ if !wecom.is_on() => Note(lang.wecom_is_not_set_up()),
            _ if wecom.secret.is_none() => Bad(lang.wecom_secret_missing()),
            None => Note(lang.wecom_has_no_owner()),
            Some(owner) => Good(lang.wecom_is_paired(&owner)),
        }
    }

    fn http(&self, status: &Status) -> Finding {
        if let Some(address) = &status.http {
            return Good(self.lang.http_is_up(address));
        }
        let address = self.config.http.listen;
        match TcpListener::bind(address) {
            Ok(_) if status.running => Note(self.lang.http_port_is_free_again(&address.to_string())),
            Ok(_) => Good(self.lang.http_port_is_free(&address.to_string())),
            Err(error) => Bad(self.lang.cannot_listen(&address.to_string(), &error.to_string())),
        }
    }
}
