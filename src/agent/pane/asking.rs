//! Puts a pane's dialog to the owner, and enters their answer.

use std::time::Duration;

use tokio::sync::oneshot::{self, error::TryRecvError};
use tokio::time::Instant;

use super::Controls;
use super::dialog::Dialog;
use crate::agent::AskAnswer;

/// The time between looks at the screen. A dialog counts once two looks agree, as one may catch it half drawn.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// A dialog that waits for the owner. `reply` takes the index of one of its [`Dialog::answers`].
#[derive(Debug)]
pub struct DialogQuestion {
    pub dialog: Dialog,
    pub reply: oneshot::Sender<AskAnswer>,
}

/// Follows the dialog on one pane's screen. The question is withdrawn when its dialog goes, or this is reset.
#[derive(Default)]
pub struct Asking {
    seen: Option<(Dialog, Stage)>,
    next_look: Option<Instant>,
}

enum Stage {
    Glimpsed,
    Asked(oneshot::Receiver<AskAnswer>),
    /// The question ended with no answer, and is not asked again unless somebody comes to wait for it.
    Dropped,
}

impl Asking {
    /// Whether a dialog is on the screen.
    pub fn sees_dialog(&self) -> bool {
        self.seen.is_some()
    }

    pub fn ask_again_if_dropped(&mut self) {
        self.seen.take_if(|(_, stage)| matches!(stage, Stage::Dropped));
    }

    /// Enters an answer that has come, or looks at the screen if that is due. Returns a question that is to be asked.
    pub async fn follow(&mut self, controls: &mut dyn Controls) -> Option<DialogQuestion> {
        if let Some((dialog, stage)) = &mut self.seen
            && let Stage::Asked(answer) = stage
        {
            match answer.try_recv() {
                Ok(AskAnswer::Option(index)) if let Some(answer) = dialog.answers().get(index) => {
                    controls.answer_dialog(dialog, *answer).await;
                    // If the dialog is still there after this, it is asked about again.
                    *self = Asking { seen: None, next_look: Some(Instant::now() + LOOK_EVERY) };
                }
                Err(TryRecvError::Empty) => {}
                _ => *stage = Stage::Dropped,
            }
        }
        if self.next_look.is_some_and(|due| Instant::now() < due) {
            return None;
        }
        self.next_look = Some(Instant::now() + LOOK_EVERY);
        match (controls.dialog().await, &mut self.seen) {
            (Some(dialog), Some((known, stage))) if known.is_same_as(&dialog) => {
                let Stage::Glimpsed = stage else { return None };
                let (reply, answer) = oneshot::channel();
                *stage = Stage::Asked(answer);
                Some(DialogQuestion { dialog, reply })
            }
            (dialog, seen) => {
                *seen = dialog.map(|dialog| (dialog, Stage::Glimpsed));
                None
            }
        }
    }
}
