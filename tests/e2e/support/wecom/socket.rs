//! The WebSocket: frames in, acks out, and the faults in between.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpStream},
    sync::mpsc,
};
use tokio_tungstenite::tungstenite::Message;

use super::{
    BOT_ID, SECRET,
    commands::{self, Refusal},
    world::{Fault, Line, Shared, World},
};

pub async fn serve(shared: Shared, listener: TcpListener) {
    while let Ok((stream, _)) = listener.accept().await {
        let _ = stream.set_nodelay(true);
        tokio::spawn(converse(shared.clone(), stream));
    }
}

async fn converse(shared: Shared, mut stream: TcpStream) {
    let hung = shared.lock().hung_handshakes.checked_sub(1);
    if let Some(left) = hung {
        shared.lock().hung_handshakes = left;
        return std::future::pending().await;
    }
    let Some(head) = peek_at_head(&stream).await else { return };
    // The gateway has been seen to know this header by no other spelling.
    if !head.contains("\r\nSec-WebSocket-Key:") {
        shared.lock().violations.push("the handshake must spell `Sec-WebSocket-Key` just so".into());
        return drop(stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n").await);
    }
    let Ok(mut socket) = tokio_tungstenite::accept_async(stream).await else { return };
    let (line, mut outgoing) = mpsc::unbounded_channel();
    loop {
        tokio::select! {
            biased;
            Some(frame) = outgoing.recv() => match frame {
                Some(frame) => drop(socket.send(Message::text(frame)).await),
                None => return,
            },
            message = socket.next() => match message {
                Some(Ok(Message::Text(frame))) => take(&mut shared.lock(), &line, &frame),
                Some(Ok(_)) => {}
                _ => return,
            },
        }
    }
}

/// The request's head as it was written, which is left in the stream.
async fn peek_at_head(stream: &TcpStream) -> Option<String> {
    let mut buffer = [0; 8192];
    loop {
        let length = stream.peek(&mut buffer).await.ok().filter(|length| *length > 0)?;
        let head = String::from_utf8_lossy(&buffer[..length]);
        if head.contains("\r\n\r\n") {
            return Some(head.into_owned());
        }
        tokio::task::yield_now().await;
    }
}

fn take(world: &mut World, line: &Line, text: &str) {
    let frame: Value = serde_json::from_str(text).unwrap_or_default();
    let (Some(cmd), Some(req_id)) = (frame["cmd"].as_str(), frame["headers"]["req_id"].as_str()) else {
        return world.violations.push(format!("a frame needs `cmd` and `headers.req_id`: {text}"));
    };
    let fault = world.faults.get_mut(cmd).and_then(|faults| faults.pop_front());
    let is_subscribed = world.subscriber.as_ref().is_some_and(|subscriber| subscriber.same_channel(line));
    let outcome = match (cmd, fault) {
        (_, Some(Fault::Cut)) => return drop(line.send(None)),
        (_, Some(Fault::Dropped)) => return world.journal.note(format!("wecom drops {cmd} {req_id}")),
        (_, Some(Fault::Refuse(code))) => Err(Refusal::Code(code)),
        ("ping", _) => Ok(Value::Null),
        ("aibot_subscribe", _) => subscribe(world, line, &frame["body"]),
        _ if !is_subscribed => Err(Refusal::Code(846_609)),
        _ => commands::carry_out(world, cmd, req_id, &frame["body"]),
    };
    world.journal.note(format!("wecom < {cmd} {req_id} {fault:?} {outcome:?} {}", frame["body"]));
    let mut ack = json!({"headers": {"req_id": req_id}, "errcode": 0, "errmsg": "ok"});
    match outcome {
        Ok(Value::Null) => {}
        Ok(body) => ack["body"] = body,
        Err(Refusal::Code(code)) => (ack["errcode"], ack["errmsg"]) = (code.into(), "refused".into()),
        Err(Refusal::Violation(code, rule)) => {
            world.violations.push(format!("{cmd}: {rule}"));
            (ack["errcode"], ack["errmsg"]) = (code.into(), rule.into());
        }
    }
    if fault != Some(Fault::NoAck) {
        let _ = line.send(Some(ack.to_string()));
    }
}

fn subscribe(world: &mut World, line: &Line, body: &Value) -> Result<Value, Refusal> {
    if body["bot_id"] != BOT_ID || body["secret"] != SECRET {
        return Err(Refusal::Code(853_000));
    }
    world.kick();
    world.subscriber = Some(line.clone());
    world.subscriptions += 1;
    Ok(Value::Null)
}
