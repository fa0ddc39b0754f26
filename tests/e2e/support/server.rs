//! A server on loopback, with a runtime of its own so that stopping it cuts every connection.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use axum::{Router, body::Body, extract::DefaultBodyLimit, response::Response, serve::ListenerExt};
use futures_util::stream;
use parking_lot::Mutex;
use tokio::{
    net::{TcpListener, TcpSocket},
    runtime::{Builder, Runtime},
};

use super::wait::Gate;

pub struct Server {
    /// Bound but never listening: keeps the port ours, and refusing connections, while the server is down.
    reservation: TcpSocket,
    runtime: Mutex<Option<Runtime>>,
}

impl Server {
    pub fn reserve() -> Server {
        Server { reservation: bind((Ipv4Addr::LOCALHOST, 0).into()), runtime: Mutex::default() }
    }

    pub fn address(&self) -> SocketAddr {
        self.reservation.local_addr().unwrap()
    }

    pub fn serve(&self, router: Router) {
        self.listen(|listener| {
            let listener = listener.tap_io(|connection| {
                // Fails only when the peer has already gone.
                let _ = connection.set_nodelay(true);
            });
            axum::serve(listener, router.layer(DefaultBodyLimit::disable())).into_future()
        });
    }

    pub fn listen<Task: Future<Output: Send> + Send + 'static>(&self, serve: impl FnOnce(TcpListener) -> Task) {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(serve(runtime.block_on(async { bind(self.address()).listen(1024).unwrap() })));
        *self.runtime.lock() = Some(runtime);
    }

    pub fn stop(&self) {
        self.runtime.lock().take();
    }
}

/// A response that closes the connection instead of answering.
pub fn hang_up() -> Response {
    Response::new(Body::from_stream(stream::iter([Err::<String, _>(io::Error::other("hung up"))])))
}

/// Gives out a response's body a byte at a time, and the rest at once when the gate opens.
pub async fn drip(response: Response, gate: Gate) -> Response {
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let drops = stream::unfold((bytes, gate), async |(mut rest, gate)| {
        let is_open = tokio::time::timeout(Duration::from_millis(500), gate.pass()).await.is_ok();
        let drop = rest.split_to(if is_open { rest.len() } else { rest.len().min(1) });
        (!drop.is_empty()).then_some((io::Result::Ok(drop), (rest, gate)))
    });
    Response::from_parts(head, Body::from_stream(drops))
}

fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(address).unwrap();
    socket
}
