//! Edits the video and audio that users send, with ffmpeg. Only `editor` and `clips` know about chats.
//!
//! However many steps an instruction has, they come down to one `EditPlan`: which stretches of which clips, how fast,
//! in what format. So one run of ffmpeg does them all, and it is repeated only if its result is too large.

mod clip;
pub mod clips;
mod command;
mod editor;
mod encoding;
mod ffmpeg;
mod picture;
mod plan;
pub mod report;
mod still;

use std::path::{Path, PathBuf};

pub use self::editor::Editor;
use crate::language::media_instruction::{Format, Step, StepError};
use encoding::Encoding;
pub use ffmpeg::{Ffmpeg, missing_program};
use plan::EditPlan;

/// The file extensions of video and audio. `ts` and `mts` are left out: from a developer they are TypeScript.
const EXTENSIONS: &[&str] = &[
    "3gp", "aac", "ac3", "aif", "aiff", "amr", "ape", "avi", "caf", "flac", "flv", "m2ts", "m4a", "m4v", "mka", "mkv",
    "mov", "mp3", "mp4", "mpeg", "mpg", "oga", "ogg", "ogv", "opus", "rm", "rmvb", "wav", "webm", "wma", "wmv",
];
const MOST_ENCODES: usize = 4;
/// What "compress" aims at when it names no size, as a share of the size before.
const COMPRESSED_SHARE: f64 = 0.5;

/// The file that an edit has produced.
pub struct Edited {
    pub path: PathBuf,
    pub format: Format,
    /// Its length, or for a still the time at which it was taken.
    pub seconds: f64,
    pub bytes: u64,
    pub remarks: Vec<Remark>,
}

/// Something that the person should be told about an edit that succeeded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remark {
    ShrunkToLimit,
    NotSmaller { before: u64 },
    MissedSize { wanted: u64 },
    PartlyDamaged,
}

/// Why an edit produced no file.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("{0} is not installed")]
    NoProgram(&'static str),
    #[error("ffmpeg lacks the encoder {0}")]
    NoEncoder(&'static str),
    /// The clip at this index cannot be read.
    #[error("clip {0} is damaged, or no video or audio")]
    Unreadable(usize),
    #[error(transparent)]
    Step(#[from] StepError),
    #[error("there is no sound")]
    NoSound,
    #[error("there is no picture")]
    NoPicture,
    #[error("next to nothing would be left")]
    TooShort,
    #[error("{seconds} s do not fit the limit")]
    TooLarge { seconds: f64 },
    #[error("ffmpeg ran out of time")]
    TimedOut,
    #[error("ffmpeg failed: {0}")]
    Failed(String),
}

/// Whether a file is video or audio. It goes by the name, which is known before the file has come.
pub fn is_media(path: &Path) -> bool {
    path.extension().is_some_and(|ending| EXTENSIONS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Applies `steps` to `files`, leaving a result of at most `limit` bytes in `folder`. Dropping the future ends ffmpeg.
pub async fn edit(
    ffmpeg: &Ffmpeg,
    files: &[PathBuf],
    steps: &[Step],
    limit: u64,
    folder: &Path,
) -> Result<Edited, EditError> {
    let mut clips = Vec::new();
    for (place, file) in files.iter().enumerate() {
        clips.push(ffmpeg.probe(file).await?.ok_or(EditError::Unreadable(place))?);
    }
    let plan = EditPlan::new(&clips, steps)?;
    if let Some(wanted) = still::wanted(steps) {
        return still::take(ffmpeg, &plan, wanted, limit, folder).await;
    }
    let (seconds, smallest) = (plan.seconds(), Encoding::within(&plan, Some(0.0)));
    if smallest.least_bytes(seconds) > limit as f64 {
        return Err(EditError::TooLarge { seconds });
    }

    let goal = plan.max_bytes.map_or(limit, |wanted| wanted.min(limit)) as f64;
    let likely = plan.likely_bytes();
    let wish = plan.compress.then_some(match plan.max_bytes {
        Some(wanted) if (wanted as f64) < likely => wanted as f64,
        _ => likely * COMPRESSED_SHARE,
    });
    let mut shrunk = wish.unwrap_or(likely) > limit as f64;
    let mut budget = if shrunk { Some(goal) } else { wish };
    let path = folder.join(format!("result.{}", plan.format.extension()));
    let (mut encodes, mut encoding) = (0, Encoding::within(&plan, budget));
    let (bytes, damaged) = loop {
        let damaged = ffmpeg.encode(command::encode(&plan, &encoding, limit, &path), &encoding.encoders()).await?;
        let bytes = tokio::fs::metadata(&path).await.map_err(|error| EditError::Failed(error.to_string()))?.len();
        encodes += 1;
        if bytes as f64 <= goal || encoding == smallest || encodes == MOST_ENCODES {
            break (bytes, damaged);
        }
        shrunk |= goal == limit as f64;
        let mut lower = budget.map_or(goal, |budget| budget * goal / bytes as f64 * 0.9);
        // Some formats come in a few sizes only.
        while Encoding::within(&plan, Some(lower)) == encoding {
            lower *= 0.8;
        }
        (budget, encoding) = (Some(lower), Encoding::within(&plan, Some(lower)));
    };
    if bytes > limit {
        return Err(EditError::TooLarge { seconds });
    }

    // ffmpeg also succeeds when it finds nothing to write.
    let made = ffmpeg.probe(&path).await?.filter(|made| made.picture.is_some() == plan.canvas.is_some());
    let made = made.ok_or(if damaged { EditError::Unreadable(0) } else { EditError::TooShort })?;
    let before = clips.iter().map(|clip| clip.bytes).sum();
    let remarks = [
        shrunk.then_some(Remark::ShrunkToLimit),
        (plan.compress && bytes >= before).then_some(Remark::NotSmaller { before }),
        plan.max_bytes.filter(|wanted| bytes > *wanted).map(|wanted| Remark::MissedSize { wanted }),
        damaged.then_some(Remark::PartlyDamaged),
    ];
    let remarks = remarks.into_iter().flatten().collect();
    Ok(Edited { path, format: plan.format, seconds: made.seconds, bytes, remarks })
}
