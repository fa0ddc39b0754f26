//! A stand-in for WeChat's iLink API and its CDN.
//!
//! It follows what Tencent's own client sends and what users have reported, and is stricter than the real servers
//! are known to be: a request that strays is rejected and recorded, and fails the test when the simulator is dropped.
//! A test that fails for any reason prints its [`Journal`].

mod behaviour;
pub mod cdn;
mod http;
mod login;
mod phone;
mod poll;
mod send;
mod world;
mod writing;

use std::{sync::Arc, thread, time::Duration};

use self::world::{Hosts, Shared, World};
pub use self::{
    behaviour::{Acceptance, AfterWindow, Behaviour, Endpoint, Fault, Stale, TextLimit, Throttle},
    login::LoginStep,
    phone::{Bubble, Kind, Phone},
    writing::{Quote, Repeat, text_item},
};
use super::{server::Server, wait::Journal};

pub struct Ilink {
    shared: Arc<Shared>,
    servers: [Server; 3],
}

/// What a login gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Credentials {
    pub token: String,
    pub bot_id: String,
    pub user_id: String,
    pub base_url: String,
}

impl Ilink {
    pub fn start(journal: Journal) -> Ilink {
        let servers = [Server::reserve(), Server::reserve(), Server::reserve()];
        let [api, other_api, cdn] = servers.each_ref().map(Server::address);
        let ilink =
            Ilink { shared: Arc::new(Shared::new(World::new(Hosts { api, other_api, cdn }, journal))), servers };
        ilink.listen();
        ilink
    }

    pub fn base_url(&self) -> String {
        self.shared.read(|world| world.url_of(world.hosts.api))
    }

    pub fn cdn_url(&self) -> String {
        self.shared.read(|world| format!("{}/c2c", world.url_of(world.hosts.cdn)))
    }

    /// Puts this scheme and host in every address from now on. The ports stay the same.
    pub fn go_by(&self, origin: &str) {
        self.shared.change(|world| world.origin = origin.to_owned());
    }

    /// The phone of the person of this name, who need not have scanned yet.
    pub fn phone(&self, name: &str) -> Phone {
        let user_id = user_id(name);
        self.shared.change(|world| {
            world.user(&user_id);
        });
        Phone { shared: self.shared.clone(), user_id }
    }

    /// Adds to what the coming status polls are told.
    pub fn script_login(&self, steps: impl IntoIterator<Item = LoginStep>) {
        self.shared.change(|world| world.login.script.extend(steps));
    }

    /// This person confirms the QR code. Returns once the client has been told.
    #[track_caller]
    pub fn scan(&self, name: &'static str) -> Phone {
        self.script_login([LoginStep::Confirm(name)]);
        self.wait_for_login_script();
        self.phone(name)
    }

    #[track_caller]
    pub fn wait_for_login_script(&self) {
        self.shared.wait("the login to be played out", |world| world.login.script.is_empty().then_some(()));
    }

    /// Binds this person without a QR code, as another program would have done.
    pub fn bind(&self, name: &str) -> Phone {
        self.shared.change(|world| world.bind(&user_id(name), world.hosts.api));
        self.phone(name)
    }

    pub fn behave(&self, edit: impl FnOnce(&mut Behaviour)) {
        self.shared.change(|world| edit(&mut world.behaviour));
    }

    /// Queues faults, one for each coming request to the endpoint. A poll that is already being held is not affected.
    pub fn fail(&self, endpoint: Endpoint, faults: impl IntoIterator<Item = Fault>) {
        self.shared.change(|world| world.faults.entry(endpoint).or_default().extend(faults));
    }

    /// Has every request to the endpoint meet the fault for so long, counted from the next one.
    pub fn fail_for(&self, endpoint: Endpoint, fault: Fault, lasts: Duration) {
        self.shared.change(|world| world.spells.insert(endpoint, behaviour::Spell { fault, lasts, began: None }));
    }

    /// Cuts every connection and refuses new ones. Phones can still write.
    pub fn begin_outage(&self) {
        self.shared.read(|world| world.journal.note("the outage begins"));
        self.servers.iter().for_each(Server::stop);
    }

    pub fn end_outage(&self) {
        self.shared.read(|world| world.journal.note("the outage ends"));
        self.listen();
    }

    /// Moves the clock of windows and throttles. The client's clock stays where it is.
    pub fn skip_time(&self, time: Duration) {
        self.shared.change(|world| world.skipped_time += time);
    }

    /// How many requests have reached the endpoint, answered or not.
    pub fn calls(&self, endpoint: Endpoint) -> usize {
        self.shared.read(|world| world.calls.get(&endpoint).copied().unwrap_or(0))
    }

    #[track_caller]
    pub fn wait_for_calls(&self, endpoint: Endpoint, count: usize) {
        let what = format!("{count} calls of {endpoint:?}");
        self.shared.wait(&what, |world| (*world.calls.get(&endpoint)? >= count).then_some(()));
    }

    /// Violations that are taken no longer fail the test.
    pub fn take_violations(&self) -> Vec<String> {
        self.shared.change(|world| std::mem::take(&mut world.violations))
    }

    fn listen(&self) {
        for server in &self.servers {
            server.serve(http::router(self.shared.clone(), server.address()));
        }
    }
}

impl Drop for Ilink {
    fn drop(&mut self) {
        let violations = self.take_violations();
        if thread::panicking() || !violations.is_empty() {
            eprintln!("{}", self.shared.read(|world| world.journal.report()));
        }
        assert!(thread::panicking() || violations.is_empty(), "the client broke the protocol: {violations:#?}");
    }
}

fn user_id(name: &str) -> String {
    format!("{name}@im.wechat")
}
