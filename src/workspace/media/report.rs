//! Puts the outcome of an edit into words.

use crate::base::text::{Lang, file_size};
use crate::language::media_instruction::StepError;
use crate::workspace::media::{EditError, Edited, Remark};

pub fn success(edited: &Edited, clips: &str, limit: u64, lang: Lang) -> String {
    let remark = |remark: &Remark| match *remark {
        Remark::ShrunkToLimit => lang.edit_shrunk(&file_size(limit)),
        Remark::NotSmaller { before } => lang.edit_not_smaller(&file_size(before)),
        Remark::MissedSize { wanted } => lang.edit_missed_size(&number(wanted as f64 / 1e6)),
        Remark::PartlyDamaged => lang.edit_partly_damaged(),
    };
    let (format, seconds, size) = (edited.format.extension(), number(edited.seconds), file_size(edited.bytes));
    let done = match edited.format.is_still() {
        true => lang.still_done(clips, format, &seconds, &size),
        false => lang.edit_done(clips, format, &seconds, &size),
    };
    [done].into_iter().chain(edited.remarks.iter().map(remark)).collect::<Vec<_>>().join("\n")
}

pub fn failure(error: &EditError, clips: &[String], limit: u64, lang: Lang) -> String {
    match *error {
        EditError::NoProgram(program) => lang.ffmpeg_missing(program),
        EditError::NoEncoder(encoder) => lang.encoder_missing(encoder),
        EditError::Unreadable(place) => lang.clip_unreadable(clips.get(place).map_or("", String::as_str)),
        EditError::Step(StepError::Speed { speed, min, max }) => lang.speed_out_of_range(&number(speed), min, max),
        EditError::Step(StepError::Backwards { start, end }) => lang.cut_backwards(&number(start), &number(end)),
        EditError::Step(StepError::Outside { at, length }) => lang.cut_outside(&number(at), &number(length)),
        EditError::Step(StepError::NothingLeft { length }) => lang.cut_leaves_nothing(&number(length)),
        EditError::NoSound => lang.clip_has_no_sound(&clips.join(" + ")),
        EditError::NoPicture => lang.clip_has_no_picture(&clips.join(" + ")),
        EditError::TooShort => lang.edit_too_short(),
        EditError::TooLarge { seconds } => lang.edit_too_large(&number(seconds), &file_size(limit)),
        EditError::TimedOut => lang.edit_timed_out(),
        EditError::Failed(ref cause) => lang.edit_failed(cause),
    }
}

/// Formats a number to a tenth, or to a thousandth if it is below one.
fn number(value: f64) -> String {
    let scale = if value < 1.0 { 1000.0 } else { 10.0 };
    ((value * scale).round() / scale).to_string()
}
