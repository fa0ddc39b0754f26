//! Gathers what a turn's prompt gets from the user's files.

use std::sync::Arc;

use super::SessionParts;
use crate::agent::Agent;
use crate::base::model::{Cause, Download, Turn};
use crate::library::briefing::{Brief, BriefRequest};
use crate::library::extract::strips_of;
use crate::store::Result;

/// A document stays the subject until this many turns have been about something else.
const FOLLOW_UPS: u32 = 3;

/// Returns a future that finds the material for a turn in its crew's files. Returns `None` at once if there is nothing
/// to search, or if the turn may not be given files. If the search fails, the turn runs without material.
pub fn gather(
    parts: &SessionParts,
    turn: &Turn,
    agent: Arc<dyn Agent>,
) -> Result<Option<impl Future<Output = Brief> + use<>>> {
    let (store, briefer) = (&parts.store, parts.briefer.clone());
    let (mut pictures, mut long_pictures, mut attached) = (Vec::new(), Vec::new(), Vec::new());
    for attachment in store.attachments_of_turn(turn.id)? {
        if let Download::Saved { path, .. } = &attachment.download {
            let is_long = !strips_of(path).is_empty();
            long_pictures.extend(is_long.then(|| path.clone()));
            if attachment.is_photo() || is_long { &mut pictures } else { &mut attached }.push(path.clone());
        }
    }
    let crew = store.session(turn.session)?.crew;
    // A session that is called from another crew's chat must not bring its own files there.
    let may_bring_files =
        crew == store.chat(turn.reply_to)?.crew && !matches!(turn.cause, Cause::Brief | Cause::Receipt(_));
    if !may_bring_files || (pictures.is_empty() && !briefer.library.has_documents(crew)?) {
        return Ok(None);
    }
    let subjects = store.recent_subjects(turn, FOLLOW_UPS)?;
    let occasion = BriefRequest {
        text: turn.request.text.clone(),
        attached,
        is_opening: subjects.is_empty(),
        focus: subjects.into_iter().flatten().next(),
        given_chunks: store.given_chunks(turn.conversation)?,
        given_whole: store.given_whole(turn.conversation)?,
    };
    Ok(Some(async move {
        let brief = async {
            // Text that comes with only pictures is about those pictures, so no documents are searched.
            let only_pictures = !pictures.is_empty() && occasion.attached.is_empty();
            let mut brief = if only_pictures { Brief::default() } else { briefer.brief(crew, &occasion).await? };
            let words = if !pictures.is_empty() && !agent.state().await?.sees_images {
                briefer.pictures_as_text(crew, &pictures).await?
            } else {
                briefer.long_pictures_as_text(crew, &long_pictures)?
            };
            brief.text = format!("{}\n{words}", brief.text).trim().to_owned();
            if brief.focus.is_none()
                && let Some(path) = occasion.attached.last().or(long_pictures.last())
            {
                brief.focus = briefer.library.document_at(crew, path)?.map(|document| document.id);
            }
            anyhow::Ok(brief)
        };
        brief
            .await
            .inspect_err(|error| tracing::warn!("a turn runs without the user's files: {error:#}"))
            .unwrap_or_default()
    }))
}
