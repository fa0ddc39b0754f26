//! What an operation is, who may run it, and what it gives back.

use std::fmt::Debug;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Provide, Services};
use crate::agent::AgentError;
use crate::base::model::{Caller, Decider, OWNER_CREW, Role, SessionId, Subject};
use crate::base::text::Lang;
use crate::store;
use crate::work::session;

/// One thing that wecrew can do. The type's fields are its arguments.
pub trait Operation: Debug + Send + Sync + 'static {
    /// The services that the handler is handed: one, a tuple of them, or a struct made with `uses!`.
    type Uses: Provide;

    fn access(&self) -> Access;

    /// Changes the store at once, within the caller's transaction, so that operations take effect in order. Only
    /// waiting, for an agent or a disk, is left to [`later`].
    fn run(self, caller: &Caller, uses: Self::Uses) -> OpResult;
}

/// Who may run an operation, where, and whether twice. It has no default, so that each operation must say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub right: Right,
    pub privacy: Privacy,
    pub repeat: Repeat,
}

/// Who may run an operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Right {
    /// Anyone whose messages are accepted has it, within their own crew.
    Crew,
    /// Only the owner has it, as the operation reaches beyond the crew's workspace.
    Owner,
}

impl Right {
    fn is_held_by(self, role: Role) -> bool {
        self == Right::Crew || role == Role::Owner
    }
}

/// Where an operation may be asked for. Others read along in a group, even when it is the owner who asks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Privacy {
    /// In any chat. The operation itself keeps to what belongs to the crew that asks.
    Anywhere,
    /// In the chats of the session's own crew and the owner's private ones, as it shows or copies what the session has.
    CrewOfSession,
    /// Only in the owner's private chats, as it shows or brings in things of the owner's.
    Private,
}

/// What becomes of an operation that a crash has cut off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repeat {
    /// It is run again, as that can do no harm.
    Again,
    /// The person is told, and decides.
    Once,
}

/// An operation of any type, with its arguments.
#[derive(Debug)]
pub struct AnyOperation(Box<dyn Erased>);

/// [`Operation`] without its associated type, so that it can be boxed.
trait Erased: Debug + Send + Sync {
    fn access(&self) -> Access;
    fn run(self: Box<Self>, caller: &Caller, services: &Arc<Services>) -> OpResult;
}

impl<T: Operation> Erased for T {
    fn access(&self) -> Access {
        Operation::access(self)
    }

    fn run(self: Box<Self>, caller: &Caller, services: &Arc<Services>) -> OpResult {
        Operation::run(*self, caller, T::Uses::provide(services))
    }
}

impl<T: Operation> From<T> for AnyOperation {
    fn from(operation: T) -> AnyOperation {
        AnyOperation(Box::new(operation))
    }
}

impl AnyOperation {
    pub fn is_open_to(&self, role: Role) -> bool {
        self.0.access().right.is_held_by(role)
    }

    pub fn is_repeatable(&self) -> bool {
        self.0.access().repeat == Repeat::Again
    }
}

/// Runs operations, after checking their [`Access`]. It gives its holder no access to the services.
#[derive(Clone)]
pub struct Operations(Arc<Services>);

impl Provide for Operations {
    fn provide(services: &Arc<Services>) -> Operations {
        Operations(services.clone())
    }
}

impl Operations {
    pub fn run(&self, caller: &Caller, operation: impl Into<AnyOperation>) -> OpResult {
        let (AnyOperation(operation), Services { store, lang, .. }) = (operation.into(), &*self.0);
        let Access { right, privacy, .. } = operation.access();
        if !right.is_held_by(caller.person.role) {
            return refuse(lang.owner_only());
        }
        let is_in_place = match privacy {
            Privacy::Anywhere => true,
            Privacy::CrewOfSession => caller.sees(store.session(caller.session)?.crew),
            Privacy::Private => caller.sees(OWNER_CREW),
        };
        if !is_in_place {
            return refuse(lang.only_in_private());
        }
        store.decided_by(Decider::of(caller), || operation.run(caller, &self.0))
    }

    /// Runs an operation and waits for its reply. Returns only the text of the reply or of the error.
    pub async fn run_to_end(&self, caller: &Caller, operation: impl Into<AnyOperation>) -> Result<String, String> {
        let reply = match self.run(caller, operation) {
            Ok(Outcome::Now(reply)) => Ok(reply),
            Ok(Outcome::Later(reply)) => reply.await,
            Err(error) => Err(error),
        };
        reply.map(|reply| reply.text).map_err(|error| match error {
            OpError::Refused(why) => why,
            OpError::Store(store::Error::QueryReturnedNoRows) => self.0.lang.nothing_here(),
            OpError::Store(error) => self.0.lang.request_met_storage_failure(&error.to_string()),
        })
    }
}

/// An operation's reply, or a future that gives it.
pub enum Outcome {
    Now(Reply),
    Later(BoxFuture<'static, OpResult<Reply>>),
}

/// What an operation says to its caller.
#[derive(Default)]
pub struct Reply {
    /// The reply's text. It is empty when what follows needs no comment.
    pub text: String,
    /// Options that the person may pick from.
    pub offer: Option<(Subject, Vec<String>)>,
    /// A model was, or will be, called for it.
    pub costs_tokens: bool,
    /// It lists the chat's unsent messages, so it goes ahead of them, and a later list replaces it.
    pub is_listing: bool,
}

/// Why an operation was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum OpError {
    /// The cause and the remedy, in the user's language.
    #[error("{0}")]
    Refused(String),
    #[error("storage failed: {0}")]
    Store(#[from] store::Error),
}

/// The result of an operation, or of a step in one.
pub type OpResult<T = Outcome> = Result<T, OpError>;

impl From<String> for Reply {
    fn from(text: String) -> Reply {
        Reply { text, ..Reply::default() }
    }
}

impl Reply {
    /// Makes a numbered list. Each item is an option's label, and the slash command that picking it runs.
    pub(super) fn list(title: String, session: SessionId, items: impl IntoIterator<Item = (String, String)>) -> Reply {
        let (options, lines): (Vec<_>, _) = items.into_iter().unzip();
        Reply {
            offer: (!options.is_empty()).then_some((Subject::Commands { session, lines }, options)),
            ..title.into()
        }
    }

    pub(super) fn costing_tokens(text: String) -> Reply {
        Reply { costs_tokens: true, ..text.into() }
    }
}

pub(super) fn say(text: String) -> OpResult {
    Ok(Outcome::Now(text.into()))
}

pub(super) fn refuse<T>(why: String) -> OpResult<T> {
    Err(OpError::Refused(why))
}

/// Runs blocking work, such as disk access, on another thread. A panic in it has been logged, and ends only this
/// operation.
pub(super) async fn blocking<T: Send + 'static>(lang: Lang, work: impl FnOnce() -> T + Send + 'static) -> OpResult<T> {
    tokio::task::spawn_blocking(work).await.or_else(|_| refuse(lang.internal_error()))
}

/// Leaves the rest of an operation to a future, which runs once the caller's transaction is committed.
pub(super) fn later(reply: impl Future<Output = OpResult<Reply>> + Send + 'static) -> OpResult {
    Ok(Outcome::Later(Box::pin(reply)))
}

pub(super) fn agent_error(lang: Lang, error: AgentError) -> OpError {
    OpError::Refused(session::explain(&error, None, lang))
}
