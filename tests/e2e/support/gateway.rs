//! A reverse proxy with TLS in front of the daemon, on loopback, which drops, stalls and loses what it is told to.

use std::{future::pending, io, net::SocketAddr, sync::Arc};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::{Semaphore, broadcast},
};
use tokio_rustls::TlsAcceptor;

use super::{proxy::certify, sandbox::Sandbox, server::Server};

const BAD_GATEWAY: &[u8] =
    b"HTTP/1.1 502 Bad Gateway\r\ncontent-type: text/html\r\ncontent-length: 12\r\nconnection: close\r\n\r\n<h1>502</h1>";
const PIECE: usize = 512;

/// What becomes of a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// It is swallowed, and its connection stays open and silent for good.
    Stall,
    /// The proxy answers 502, as it does while the daemon is away.
    BadGateway,
    /// The daemon gets it and answers, and then its connection is closed with nothing passed back.
    LoseReply,
    /// Its reply is passed back a piece at a time, as [`Gateway::pass_piece`] allows.
    Trickle,
}

pub struct Gateway {
    server: Server,
    shared: Arc<Shared>,
}

struct Shared {
    /// The mishap of the requests that have this text in them.
    rule: Mutex<Option<(&'static str, Mishap)>>,
    mishaps: Mutex<usize>,
    pieces: Semaphore,
    /// Tells the open connections to stall, or with `None` to close.
    breaks: broadcast::Sender<Option<Mishap>>,
}

impl Gateway {
    /// Reserves its address, which the daemon's settings need before it can serve.
    pub fn reserve() -> Gateway {
        let (pieces, breaks) = (Semaphore::new(0), broadcast::Sender::new(8));
        let shared = Shared { rule: Mutex::default(), mishaps: Mutex::default(), pieces, breaks };
        Gateway { server: Server::reserve(), shared: shared.into() }
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.server.address())
    }

    pub fn serve(&self, sandbox: &Sandbox, daemon: SocketAddr) {
        let ((_, tls), shared) = (certify(sandbox), self.shared.clone());
        self.server.listen(|listener| async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, tls.clone(), daemon, shared.clone()));
            }
        });
    }

    /// From now on this befalls each request that has the text in it.
    pub fn spoil(&self, text: &'static str, mishap: Mishap) {
        *self.shared.mishaps.lock() = 0;
        *self.shared.rule.lock() = Some((text, mishap));
    }

    /// How many requests have been spoilt by the latest rule.
    pub fn spoilt(&self) -> usize {
        *self.shared.mishaps.lock()
    }

    /// Lets new requests through. What has stalled stays so.
    pub fn mend(&self) {
        *self.shared.rule.lock() = None;
    }

    pub fn stall_connections(&self) {
        self.shared.breaks.send(Some(Mishap::Stall)).expect("a connection is open");
    }

    pub fn drop_connections(&self) {
        self.shared.breaks.send(None).expect("a connection is open");
    }

    pub fn pass_piece(&self) {
        self.shared.pieces.add_permits(1);
    }
}

async fn relay(client: TcpStream, tls: TlsAcceptor, daemon: SocketAddr, shared: Arc<Shared>) -> io::Result<()> {
    let mut breaks = shared.breaks.subscribe();
    client.set_nodelay(true)?;
    let (mut client, mut server) = (tls.accept(client).await?, TcpStream::connect(daemon).await?);
    server.set_nodelay(true)?;
    let (mut up, mut down, mut mishap) = (vec![0; 1 << 16], vec![0; 1 << 16], None);
    while mishap != Some(Mishap::Stall) {
        tokio::select! {
            biased;
            order = breaks.recv() => match order {
                Ok(Some(order)) => mishap = Some(order),
                _ => return Ok(()),
            },
            count = client.read(&mut up) => {
                let bytes = unless_ended(&up[..count?])?;
                // A request's body may come by itself, and shares the fate of its head.
                if bytes.starts_with(b"GET /") || bytes.starts_with(b"POST /") {
                    let rule = shared.rule.lock().filter(|(text, _)| String::from_utf8_lossy(bytes).contains(text));
                    mishap = rule.map(|(_, mishap)| mishap);
                    *shared.mishaps.lock() += usize::from(mishap.is_some());
                }
                match mishap {
                    Some(Mishap::Stall) => {}
                    Some(Mishap::BadGateway) => return client.write_all(BAD_GATEWAY).await.and(client.shutdown().await),
                    _ => server.write_all(bytes).await?,
                }
            }
            count = server.read(&mut down) => {
                let bytes = unless_ended(&down[..count?])?;
                if mishap == Some(Mishap::LoseReply) {
                    return Ok(());
                }
                let trickles = mishap == Some(Mishap::Trickle);
                for piece in bytes.chunks(if trickles { PIECE } else { bytes.len() }) {
                    if trickles {
                        shared.pieces.acquire().await.unwrap().forget();
                    }
                    client.write_all(piece).await?;
                    client.flush().await?;
                }
            }
        }
    }
    pending().await
}

fn unless_ended(bytes: &[u8]) -> io::Result<&[u8]> {
    if bytes.is_empty() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(bytes) }
}
