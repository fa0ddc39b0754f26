//! Handles the requests that an agent waits on: for permission for a call or a plan, or for a form to be filled in.

use std::collections::HashMap;

use agent_client_protocol::RequestCancellation;
use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, CreateElicitationResponse, ElicitationAction, PermissionOption, PermissionOptionKind,
    RequestPermissionOutcome, RequestPermissionResponse, SelectedPermissionOutcome, ToolCall, ToolCallId, ToolKind,
};
use tokio::sync::{mpsc, oneshot};

use super::effects::{text_of, tool_use};
use super::form;
use super::known::Known;
use crate::agent::waiting::Waiting;
use crate::agent::{AgentEvent, Ask, Permission, PermissionRequest};

/// The agent's permission requests and forms that have no response yet.
pub struct Requests {
    open: HashMap<u64, Open>,
    waiting: Waiting<u64, Option<Answer>>,
    last_id: u64,
    /// The channel for a form's questions, which are put to a person one at a time.
    asks: (mpsc::UnboundedSender<Ask>, mpsc::UnboundedReceiver<Ask>),
}

/// What the driver learns from `Requests::next`: a question to pass on, or that a request has been answered.
pub enum News {
    Ask(Ask),
    /// A call or a plan was refused for this reason, which the agent has not been told.
    Refused(String),
    Closed,
}

enum Open {
    Permission(ToolCallId, Vec<PermissionOption>, Responder<RequestPermissionResponse>),
    Form(Responder<CreateElicitationResponse>),
}

enum Answer {
    Permission(Permission),
    Form(ElicitationAction),
}

impl Default for Requests {
    fn default() -> Requests {
        Requests { open: HashMap::new(), waiting: Waiting::default(), last_id: 0, asks: mpsc::unbounded_channel() }
    }
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn permission(
        &mut self,
        call: &ToolCall,
        options: Vec<PermissionOption>,
        responder: Responder<RequestPermissionResponse>,
        known: &Known,
    ) -> AgentEvent {
        let ((reply, permission), withdrawn) = (oneshot::channel(), responder.cancellation());
        let open = Open::Permission(call.tool_call_id.clone(), options, responder);
        self.add(open, withdrawn, async { permission.await.ok().map(Answer::Permission) });
        if call.kind != ToolKind::SwitchMode {
            return AgentEvent::Permit(PermissionRequest { subject: tool_use(call, known), reply });
        }
        // Leaving the mode in which it only plans.
        let given = call.raw_input.as_ref().and_then(|input| input["plan"].as_str()).unwrap_or_default();
        let texts = [given.to_owned(), text_of(call), call.title.clone()];
        AgentEvent::Plan(PermissionRequest {
            subject: texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default(),
            reply,
        })
    }

    pub fn form(&mut self, request: CreateElicitationRequest, responder: Responder<CreateElicitationResponse>) {
        let (asks, withdrawn) = (self.asks.0.clone(), responder.cancellation());
        self.add(Open::Form(responder), withdrawn, async move { form::fill(request, &asks).await.map(Answer::Form) });
    }

    /// Waits for the next question or answer. Safe to cancel. Answers go back to the agent only while this is awaited.
    pub async fn next(&mut self) -> News {
        tokio::select! {
            Some(ask) = self.asks.1.recv() => News::Ask(ask),
            (id, answer) = self.waiting.next() => self.respond(id, answer),
        }
    }

    pub fn withdraw_for(&mut self, call: &ToolCallId) {
        let is_for_it = |open: &Open| matches!(open, Open::Permission(of, ..) if of == call);
        if let Some(id) = self.open.iter().find_map(|(id, open)| is_for_it(open).then_some(*id)) {
            self.waiting.withdraw(&id);
            self.respond(id, None);
        }
    }

    pub fn withdraw_all(&mut self) {
        self.waiting.withdraw_all();
        for id in self.open.keys().copied().collect::<Vec<_>>() {
            self.respond(id, None);
        }
    }

    fn add(
        &mut self,
        open: Open,
        withdrawn: RequestCancellation,
        answer: impl Future<Output = Option<Answer>> + Send + 'static,
    ) {
        self.last_id += 1;
        self.open.insert(self.last_id, open);
        self.waiting.add(self.last_id, async move {
            tokio::select! {
                () = withdrawn.cancelled() => None,
                answer = answer => answer,
            }
        });
    }

    /// Sends the response to a request. A failure to send is ignored: if the agent no longer reads, its exit is
    /// reported.
    fn respond(&mut self, id: u64, answer: Option<Answer>) -> News {
        match (self.open.remove(&id), answer) {
            (Some(Open::Permission(_, options, responder)), answer) => {
                let permission =
                    if let Some(Answer::Permission(permission)) = answer { Some(permission) } else { None };
                let _ = responder.respond(RequestPermissionResponse::new(outcome(&options, permission.as_ref())));
                if let Some(Permission::Refused(reason)) = permission {
                    return News::Refused(reason);
                }
            }
            (Some(Open::Form(responder)), answer) => {
                let action = if let Some(Answer::Form(action)) = answer { action } else { ElicitationAction::Cancel };
                let _ = responder.respond(CreateElicitationResponse::new(action));
            }
            (None, _) => {}
        }
        News::Closed
    }
}

/// Picks the option that matches a decision. It is never "always", after which the agent would not ask us again.
fn outcome(options: &[PermissionOption], permission: Option<&Permission>) -> RequestPermissionOutcome {
    let kind = permission.map(|permission| match permission {
        Permission::Granted => PermissionOptionKind::AllowOnce,
        Permission::Refused(_) => PermissionOptionKind::RejectOnce,
    });
    match options.iter().find(|option| Some(option.kind) == kind) {
        Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone())),
        None => RequestPermissionOutcome::Cancelled,
    }
}
