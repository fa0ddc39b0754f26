//! A stand-in for WeCom's smart-bot servers: the WebSocket, the file server and the documents' MCP server.
//!
//! It follows what Tencent's SDK sends, what its documentation says and what users have reported. Where those disagree it
//! takes the stricter. A frame that strays is refused and recorded, and fails the test when the simulator is dropped.

mod commands;
mod office;
mod seat;
mod socket;
mod web;
mod world;

use std::{sync::Arc, thread, time::Duration};

use parking_lot::Mutex;

use self::world::{Shared, World, wait};
pub use self::{office::Office, seat::Seat, web::Grant, world::Fault};
use super::{server::Server, wait::Journal};

pub const BOT_ID: &str = "aibot-under-test";
pub const SECRET: &str = "secret-of-the-simulated-bot";

pub struct Wecom {
    shared: Shared,
    socket: Server,
    _web: Server,
}

impl Wecom {
    pub fn start(journal: Journal) -> Wecom {
        let (socket, web) = (Server::reserve(), Server::reserve());
        let shared = Arc::new(Mutex::new(World::new(journal, web.address())));
        web.serve(web::router(shared.clone()));
        let wecom = Wecom { shared, socket, _web: web };
        wecom.end_outage();
        wecom
    }

    pub fn url(&self) -> String {
        format!("ws://{}", self.socket.address())
    }

    /// This person's private chat with the bot.
    pub fn private(&self, user: &str) -> Seat {
        Seat::new(self.shared.clone(), user, None)
    }

    pub fn group(&self, group: &str, user: &str) -> Seat {
        Seat::new(self.shared.clone(), user, Some(group))
    }

    /// Queues faults, one for each coming frame with this `cmd`.
    pub fn fail(&self, cmd: &'static str, faults: impl IntoIterator<Item = Fault>) {
        self.shared.lock().faults.entry(cmd).or_default().extend(faults);
    }

    /// The coming connections are accepted, and then their upgrade is never answered.
    pub fn hang_handshakes(&self, count: usize) {
        self.shared.lock().hung_handshakes = count;
    }

    /// Closes the connection without a closing frame, which clients report as 1006.
    pub fn cut(&self) {
        self.shared.lock().cut();
    }

    /// The socket stays open and answers pings, but everything else gets 846609.
    pub fn forget_subscription(&self) {
        self.shared.lock().subscriber = None;
    }

    /// As when another program subscribes. The socket stays open and answers pings.
    pub fn kick(&self) {
        self.shared.lock().kick();
    }

    pub fn begin_outage(&self) {
        self.cut();
        self.socket.stop();
    }

    pub fn end_outage(&self) {
        let shared = self.shared.clone();
        self.socket.listen(move |listener| socket::serve(shared, listener));
    }

    /// Moves the clock of streams, rates and addresses. The client's clock stays where it is.
    pub fn skip_time(&self, time: Duration) {
        self.shared.lock().skipped_time += time;
    }

    /// Each chat has its whole rate limit again.
    pub fn forget_frames(&self) {
        self.shared.lock().rooms.values_mut().for_each(|room| room.frames.clear());
    }

    pub fn set_grant(&self, grant: Grant) {
        self.shared.lock().documents.grant = grant;
    }

    /// Who has called which of the documents' tools with success.
    pub fn document_calls(&self) -> Vec<(String, String)> {
        self.shared.lock().documents.calls.clone()
    }

    /// How many have succeeded.
    pub fn subscriptions(&self) -> usize {
        self.shared.lock().subscriptions
    }

    #[track_caller]
    pub fn wait_for_subscriptions(&self, count: usize) {
        wait(&self.shared, &format!("subscription {count}"), |world| (world.subscriptions >= count).then_some(()));
    }

    /// Violations that are taken no longer fail the test.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().violations)
    }
}

impl Drop for Wecom {
    fn drop(&mut self) {
        let violations = self.take_violations();
        assert!(thread::panicking() || violations.is_empty(), "the client broke WeCom's protocol: {violations:#?}");
    }
}
