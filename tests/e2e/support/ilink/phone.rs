//! One person's phone, and what they see on it.

use std::{fmt, sync::Arc};

use super::{
    Credentials, Stale,
    world::{Binding, Shared, User},
};

#[derive(Clone)]
pub struct Phone {
    pub(super) shared: Arc<Shared>,
    pub user_id: String,
}

/// A message from the bot that the phone shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Bubble {
    pub id: u64,
    pub client_id: String,
    pub kind: Kind,
    /// The text, or a file's name.
    pub text: String,
    /// An image, video or file, decrypted.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Image,
    Video,
    File,
}

impl Phone {
    /// Reads the very next bubble.
    #[track_caller]
    pub fn receive(&self) -> Bubble {
        self.wait("the next message", |user| user.read_until(|_| true))
    }

    /// Says something, and gives the text of the very next bubble.
    #[track_caller]
    pub fn ask(&self, text: &str) -> String {
        self.say(text);
        self.receive().text
    }

    /// Reads on until `words` appear in a text, and gives that bubble. The next call carries on from just after
    /// them, unless the person writes first, so a transcript reads the same whether or not replies were merged.
    #[track_caller]
    pub fn expect(&self, words: &str) -> Bubble {
        self.wait(&format!("a text with {words:?}"), |user| {
            let first = user.read - usize::from(user.read_within.is_some());
            let (index, end) = (first..user.bubbles.len()).find_map(|index| {
                let bubble = Some(&user.bubbles[index]).filter(|bubble| bubble.kind == Kind::Text)?;
                let from = user.read_within.filter(|_| index == first).unwrap_or(0);
                Some((index, from + bubble.text[from..].find(words)? + words.len()))
            })?;
            (user.read, user.read_within) = (index + 1, Some(end));
            Some(user.bubbles[index].clone())
        })
    }

    /// Reads on until an image, a video or a file.
    #[track_caller]
    pub fn expect_media(&self, kind: Kind) -> Bubble {
        self.wait(&format!("a message of kind {kind:?}"), |user| user.read_until(|bubble| bubble.kind == kind))
    }

    #[track_caller]
    pub fn expect_typing(&self, shown: bool) {
        self.wait(&format!("typing to be {shown}"), |user| (user.typing == shown).then_some(()));
    }

    /// Waits until at least so many sends have been refused.
    #[track_caller]
    pub fn expect_refused(&self, count: usize) {
        self.wait(&format!("{count} refused sends"), |user| (user.refused >= count).then_some(()));
    }

    /// Waits for a condition on all the bubbles, read or not. It must not call the simulator.
    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&[Bubble]) -> bool) {
        self.wait(what, |user| holds(&user.bubbles).then_some(()));
    }

    /// Waits until the bot has come back with a cursor past everything that this person sent.
    #[track_caller]
    pub fn wait_until_fetched(&self) {
        self.wait_for_binding("the bot to fetch every message", |binding| {
            (binding.polled && binding.acknowledged == binding.inbound.len()).then_some(())
        });
    }

    pub fn bubbles(&self) -> Vec<Bubble> {
        self.look(|user| user.bubbles.clone())
    }

    pub fn unread(&self) -> Vec<Bubble> {
        self.look(|user| user.bubbles[user.read..].to_vec())
    }

    pub fn texts(&self) -> Vec<String> {
        self.bubbles().into_iter().filter(|bubble| bubble.kind == Kind::Text).map(|bubble| bubble.text).collect()
    }

    pub fn is_typing_shown(&self) -> bool {
        self.look(|user| user.typing)
    }

    /// How many sends got -2.
    pub fn refused(&self) -> usize {
        self.look(|user| user.refused)
    }

    /// How many sends were accepted and never shown.
    pub fn lost(&self) -> usize {
        self.look(|user| user.lost)
    }

    /// Shows, all together, the sends that were accepted as [`Acceptance::Late`](super::Acceptance::Late).
    pub fn catch_up(&self) {
        self.shared.change(|world| {
            for bubble in std::mem::take(&mut world.user(&self.user_id).late) {
                world.journal.note(format!("{} < (late) {bubble}", self.user_id));
                world.user(&self.user_id).bubbles.push(bubble);
            }
        });
    }

    /// Those of this person's newest binding, once there is one.
    #[track_caller]
    pub fn credentials(&self) -> Credentials {
        self.wait_for_binding("a login", |binding| Some(binding.credentials.clone()))
    }

    /// Makes the token of this person's bot answer -14.
    pub fn expire_token(&self, stale: Stale) {
        self.shared
            .change(|world| world.binding_of(&self.user_id).expect("this person has scanned").stale = Some(stale));
    }

    fn look<T>(&self, look: impl FnOnce(&User) -> T) -> T {
        self.shared.read(|world| look(&world.users[&self.user_id]))
    }

    #[track_caller]
    fn wait<T>(&self, what: &str, probe: impl Fn(&mut User) -> Option<T>) -> T {
        self.shared.wait(what, |world| probe(world.user(&self.user_id)))
    }

    #[track_caller]
    fn wait_for_binding<T>(&self, what: &str, probe: impl Fn(&Binding) -> Option<T>) -> T {
        self.shared.wait(what, |world| probe(world.binding_of(&self.user_id)?))
    }
}

impl User {
    fn read_until(&mut self, wanted: impl Fn(&Bubble) -> bool) -> Option<Bubble> {
        self.read += self.bubbles[self.read..].iter().position(wanted)? + 1;
        self.read_within = None;
        Some(self.bubbles[self.read - 1].clone())
    }
}

impl fmt::Display for Bubble {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Kind::Text => formatter.write_str(&self.text),
            kind => write!(formatter, "[{kind:?} {:?}, {} bytes]", self.text, self.bytes.len()),
        }
    }
}
