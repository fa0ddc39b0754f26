//! `wecrew status`: asks the daemon for its channels, chats and sessions, and prints them.

use anyhow::bail;

use super::print;
use crate::base::config::Home;
use crate::base::paths::tidy_path;
use crate::base::text::Lang;
use crate::chat::channel::{self, Health};
use crate::front::control::{self, Activity, ControlRequest, Response, Status};

pub async fn show(home: &Home, json: bool, lang: Lang) -> anyhow::Result<()> {
    let status = fetch(home, lang).await?;
    print(&if json { serde_json::to_string(&status)? } else { describe(&status, lang) })
}

pub async fn fetch(home: &Home, lang: Lang) -> anyhow::Result<Status> {
    let Some((mut reader, mut writer)) = control::connect(home).await? else { return Ok(Status::default()) };
    writer.send(&ControlRequest::Status).await?;
    match reader.next().await? {
        Some(Response::Status(status)) => Ok(status),
        Some(Response::Failed(why)) => bail!(why),
        _ => bail!(lang.daemon_went_away()),
    }
}

pub fn channel_line(health: &Health, lang: Lang) -> String {
    let state = health.state.describe(lang);
    let title = channel::TYPES.iter().find(|known| known.kind == health.channel).map(|known| (known.title)(lang));
    let attempts = health.attempts.filter(|count| *count > 0).map(|count| lang.failed_attempts(count));
    let error = health.last_error.as_deref().map(|error| lang.last_error(error));
    let parts = [title, health.account.clone(), Some(state), attempts, error, health.qr_url.clone()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn describe(status: &Status, lang: Lang) -> String {
    let Some(pid) = status.pid else { return lang.not_running() };
    let mut lines = vec![lang.running_as(pid)];
    lines.extend(status.storage_error.clone());
    lines.extend(status.channels.iter().map(|health| channel_line(health, lang)));
    for chat in &status.chats {
        let left = chat.sends_left.map(|left| lang.sends_left(left)).unwrap_or_default();
        lines.push(lang.chat_line(&chat.name, &chat.session, chat.held, chat.unconfirmed, &left));
    }
    for session in &status.sessions {
        let state = match session.state {
            Activity::Stopped => lang.idle_and_stopped(),
            Activity::Idle => lang.idle(),
            Activity::Busy => lang.busy(),
            Activity::Waiting => lang.waiting_for_you(),
        };
        lines.push(lang.session_status_line(&session.name, &state, session.queued, &tidy_path(&session.workspace)));
    }
    lines.join("\n")
}
