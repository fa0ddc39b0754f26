//! Hands each operation the services that it names, and no others.

use std::sync::Arc;

use crate::agent::Backends;
use crate::base::component::Installer;
use crate::base::config::{Home, LiveConfig};
use crate::base::process::Supervisor;
use crate::base::text::Lang;
use crate::chat::channel::Channels;
use crate::chat::delivery::SendQueue;
use crate::chat::question::Questions;
use crate::chat::spool::Spool;
use crate::library::Library;
use crate::policy::guest::Guests;
use crate::policy::tokens::Tokens;
use crate::store::Store;
use crate::work::config_editor::ConfigEditor;
use crate::work::hub::Hub;
use crate::work::memory::Memories;
use crate::work::recogniser::Recogniser;
use crate::work::reload::Reloader;
use crate::work::schedule::Schedules;
use crate::work::session::Sessions;
use crate::work::task::Tasks;
use crate::work::team::Team;
use crate::workspace::checkpoint::Checkpoints;
use crate::workspace::media::Editor;
use crate::workspace::outbox::Outbox;

/// Something that can be made from the daemon's services: one of them, a tuple, or a struct made with `uses!`.
pub trait Provide {
    fn provide(services: &Arc<Services>) -> Self;
}

/// Declares a struct whose fields are all provided, and which therefore is too.
macro_rules! uses {
    ($(#[$about:meta])* pub struct $name:ident { $($field:ident: $type:ty,)* }) => {
        $(#[$about])*
        #[derive(Clone)]
        pub struct $name { $($field: $type,)* }

        impl $crate::ops::Provide for $name {
            fn provide(services: &std::sync::Arc<$crate::ops::Services>) -> Self {
                $name { $($field: $crate::ops::Provide::provide(services),)* }
            }
        }
    };
}

/// Declares [`Services`], and makes each of them available by its type.
macro_rules! services {
    ($($field:ident: $type:ty,)*) => {
        /// All that an operation may ask for. The daemon fills it in, and no handler sees it.
        #[derive(Clone)]
        pub struct Services { $(pub $field: $type,)* }

        $(impl Provide for $type {
            fn provide(services: &Arc<Services>) -> Self {
                Clone::clone(&services.$field)
            }
        })*
    };
}

services! {
    store: Store,
    sessions: Arc<Sessions>,
    send_queue: Arc<SendQueue>,
    channels: Channels,
    schedules: Arc<Schedules>,
    tasks: Tasks,
    team: Team,
    memories: Memories,
    hub: Hub,
    outbox: Outbox,
    checkpoints: Checkpoints,
    spool: Spool,
    guests: Guests,
    backends: Backends,
    supervisor: Arc<Supervisor>,
    recogniser: Arc<Recogniser>,
    installer: Arc<Installer>,
    config: LiveConfig,
    config_editor: Arc<ConfigEditor>,
    reloader: Arc<Reloader>,
    home: Home,
    editor: Arc<Editor>,
    library: Library,
    tokens: Tokens,
    lang: Lang,
}

impl Services {
    /// Returns the same services, with replies and refusals in that language. Those that work in the background, such
    /// as the sessions and the send queue, keep the daemon's.
    pub fn speaking(&self, lang: Lang) -> Arc<Services> {
        Arc::new(Services {
            hub: Hub { lang, ..self.hub.clone() },
            outbox: Outbox { lang, ..self.outbox.clone() },
            lang,
            ..self.clone()
        })
    }
}

impl Provide for Questions {
    fn provide(services: &Arc<Services>) -> Questions {
        Questions { lang: services.lang, ..services.sessions.questions().clone() }
    }
}

/// Implements [`Provide`] for a tuple of this length, and for all shorter ones.
macro_rules! tuples {
    ($($first:ident $($rest:ident)*)?) => {
        impl<$($first: Provide, $($rest: Provide),*)?> Provide for ($($first, $($rest,)*)?) {
            #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple takes nothing")]
            fn provide(services: &Arc<Services>) -> Self {
                ($($first::provide(services), $($rest::provide(services),)*)?)
            }
        }

        $(tuples!($($rest)*);)?
    };
}

tuples!(A B C D E F G H);
