//! The JSON-RPC connection to an agent.

use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, CreateElicitationResponse, RequestPermissionRequest, RequestPermissionResponse,
    SessionNotification,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Client, Error, UntypedMessage, on_receive_notification, on_receive_request};
use futures_util::{sink, stream};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};

use crate::agent::errors::tidy;
use crate::agent::lines::Lines;

/// A replayed image comes in one line.
pub const LONGEST_LINE: usize = 64 << 20;

/// Our end of the JSON-RPC connection, on which requests and notifications go to the agent.
pub type Connection = ConnectionTo<agent_client_protocol::Agent>;

/// A notification or request from the agent, on its way to the driver.
pub enum Incoming {
    Update(SessionNotification),
    Permission(RequestPermissionRequest, Responder<RequestPermissionResponse>),
    Form(CreateElicitationRequest, Responder<CreateElicitationResponse>),
}

/// Runs until the agent closes its end. Whatever the agent sent before a response is in `incoming` before that
/// response is returned.
pub async fn serve(
    (stdin, stdout): (ChildStdin, Lines<ChildStdout>),
    incoming: mpsc::Sender<Incoming>,
    connected: oneshot::Sender<Connection>,
) {
    let output = sink::unfold(stdin, |mut stdin, line: String| async move {
        stdin.write_all((line + "\n").as_bytes()).await.map(|()| stdin)
    });
    let input = stream::unfold((stdout, incoming.clone()), |(mut lines, incoming)| async move {
        // The library would queue without limit what the driver has no room for.
        drop(incoming.reserve().await);
        loop {
            // Some agents print banners too.
            let line = lines.next().await?;
            if line.trim_start().starts_with('{') {
                return Some((Ok(line), (lines, incoming)));
            }
        }
    });
    let (updates, permissions, forms) = (incoming.clone(), incoming.clone(), incoming);
    let served = Client
        .v1()
        .on_receive_notification(
            async move |update: SessionNotification, _| pass(&updates, Incoming::Update(update)).await,
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, _| {
                pass(&permissions, Incoming::Permission(request, responder)).await
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async move |request: CreateElicitationRequest, responder, _| {
                pass(&forms, Incoming::Form(request, responder)).await
            },
            on_receive_request!(),
        )
        // Without these handlers, other messages would be kept for a handler that never comes.
        .on_receive_notification(async |_: UntypedMessage, _| Ok(()), on_receive_notification!())
        .on_receive_request(
            async |_: UntypedMessage, responder: Responder, _| responder.respond_with_error(Error::method_not_found()),
            on_receive_request!(),
        )
        .connect_with(agent_client_protocol::Lines::new(output, input), async |connection: Connection| {
            let _ = connected.send(connection.clone());
            connection.incoming_closed().await;
            Ok(())
        });
    if let Err(error) = served.await {
        tracing::warn!("the connection to an agent broke: {}", tidy(&error.message));
    }
}

async fn pass(incoming: &mpsc::Sender<Incoming>, message: Incoming) -> Result<(), Error> {
    // If the driver has ended, so will the connection.
    let _ = incoming.send(message).await;
    Ok(())
}
