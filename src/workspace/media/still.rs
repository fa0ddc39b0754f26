//! Takes one frame of a clip as a picture.

use std::path::Path;

use super::plan::EditPlan;
use super::{EditError, Edited, Ffmpeg, MOST_ENCODES, Remark, command};
use crate::language::media_instruction::{Format, Point, Step};

const MOST_PIXELS: f64 = 3840.0 * 2160.0;

/// The moment and format of the still that the steps end with. An edit that follows one is about the clip again.
pub fn wanted(steps: &[Step]) -> Option<(Point, Format)> {
    match steps.iter().rfind(|step| !matches!(step, Step::Compress { .. }))? {
        Step::Still(at, format) => Some((*at, *format)),
        _ => None,
    }
}

pub async fn take(
    ffmpeg: &Ffmpeg,
    plan: &EditPlan<'_>,
    (at, format): (Point, Format),
    limit: u64,
    folder: &Path,
) -> Result<Edited, EditError> {
    let seconds = at.within(plan.seconds())?;
    let (clip, in_clip) = plan.shown_at(seconds).ok_or(EditError::TooShort)?;
    let picture = clip.picture.as_ref().ok_or(EditError::NoPicture)?;
    let path = folder.join(format!("result.{}", format.extension()));
    let goal = plan.max_bytes.map_or(limit, |wanted| wanted.min(limit));
    let mut canvas = picture.canvas.within_pixels(MOST_PIXELS).scaled(if plan.compress { 0.7 } else { 1.0 });
    for encodes in 1..=MOST_ENCODES {
        let damaged = ffmpeg.encode(command::still(clip, picture, in_clip, canvas, format, &path), &[]).await?;
        // ffmpeg also succeeds when it finds nothing to write.
        let bytes = tokio::fs::metadata(&path).await.map_err(|_| EditError::Unreadable(0))?.len();
        if bytes <= goal || encodes == MOST_ENCODES && bytes <= limit {
            let remarks = [
                (encodes > 1 && goal == limit).then_some(Remark::ShrunkToLimit),
                (bytes > goal).then_some(Remark::MissedSize { wanted: goal }),
                damaged.then_some(Remark::PartlyDamaged),
            ];
            let remarks = remarks.into_iter().flatten().collect();
            return Ok(Edited { path, format, seconds, bytes, remarks });
        }
        canvas = canvas.within_pixels(canvas.pixels() * goal as f64 / bytes as f64 * 0.7);
    }
    Err(EditError::TooLarge { seconds: plan.seconds() })
}
