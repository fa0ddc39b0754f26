//! Sends permission requests and questions to the session, and waits for the answers. Dropping the future withdraws
//! one.

use tokio::sync::{mpsc, oneshot};

use super::{AgentEvent, Ask, AskAnswer, Permission, PermissionRequest};

/// The channel on which gates and hooks raise events for the driver to pass on.
pub type Events = mpsc::UnboundedSender<AgentEvent>;

/// What the model is told when nobody answers.
pub const UNANSWERED: &str = "The user did not answer, so this was not done.";

/// Asks for permission, and returns `None` if nobody answers. `event` is `Permit` or `Plan`.
pub async fn request_permission<T>(
    event: fn(PermissionRequest<T>) -> AgentEvent,
    subject: T,
    events: &Events,
) -> Option<Permission> {
    let (reply, permission) = oneshot::channel();
    let _ = events.send(event(PermissionRequest { subject, reply }));
    permission.await.ok()
}

/// A question that can also be answered in the person's own words.
pub struct Menu {
    pub title: String,
    /// The options' labels, each with its description, which may be empty.
    pub labels: Vec<(String, String)>,
    pub several: bool,
}

impl Menu {
    /// Asks the question, and returns the labels that were picked, or what was typed.
    pub async fn ask(self, events: &Events) -> Option<String> {
        let Menu { title, labels, several } = self;
        let show = |(label, more): &(String, String)| Ask::option(label, Some(more));
        let ((reply, answer), options) = (oneshot::channel(), labels.iter().map(show).collect());
        let _ = events.send(AgentEvent::Ask(Ask { title, options, free_text: true, several, reply }));
        let picked = match answer.await.ok()? {
            AskAnswer::Option(at) => vec![at],
            AskAnswer::Options(picked) => picked,
            AskAnswer::Text(text) => return Some(text),
        };
        Some(picked.iter().filter_map(|at| Some(labels.get(*at)?.0.as_str())).collect::<Vec<_>>().join(", "))
    }
}
