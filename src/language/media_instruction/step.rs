//! The editing steps for a clip, and what each does to the clip's length. All times are in seconds.

use std::ops::{Range, RangeInclusive};

const SPEEDS: RangeInclusive<f64> = 0.01..=100.0;

/// One edit of a video or audio clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// Plays this many times as fast: 0.5 doubles the length.
    Speed(f64),
    Keep(Span),
    /// Takes a span out and closes the gap. The span may touch either end.
    Remove(Span),
    Convert(Format),
    /// Joins the clips in order of arrival.
    Join,
    Compress {
        max_bytes: Option<u64>,
    },
    Mute,
    /// Takes the frame that is on show at this point, as a picture in this format.
    Still(Point, Format),
}

/// The part of a clip between two points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: Point,
    pub end: Point,
}

/// A moment in a clip, given so that the clip's length need not be known yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Point {
    FromStart(f64),
    FromEnd(f64),
    Middle,
}

/// A file format that an edit can produce: audio, video or a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Mp3,
    Mp4,
    Wav,
    Flac,
    Mov,
    Gif,
    M4a,
    Jpg,
    Png,
}

/// Why a step is impossible, in itself or for a clip of that length.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum StepError {
    #[error("speed {speed} is not between {min} and {max}")]
    Speed { speed: f64, min: f64, max: f64 },
    #[error("the cut ends at {end} s, which is not after its start at {start} s")]
    Backwards { start: f64, end: f64 },
    #[error("the cut at {at} s lies outside a clip of {length} s")]
    Outside { at: f64, length: f64 },
    #[error("the cut removes all of a clip of {length} s")]
    NothingLeft { length: f64 },
}

/// The length after all `steps`. Where they join clips, `input_seconds` is the clips' total.
pub fn length_after(steps: &[Step], input_seconds: f64) -> Result<f64, StepError> {
    steps.iter().try_fold(input_seconds, |length, step| step.length_after(length))
}

impl Step {
    pub fn length_after(self, length: f64) -> Result<f64, StepError> {
        match self {
            Step::Speed(speed) if SPEEDS.contains(&speed) => Ok(length / speed),
            Step::Speed(speed) => Err(StepError::Speed { speed, min: *SPEEDS.start(), max: *SPEEDS.end() }),
            Step::Keep(span) => span.resolve(length).map(|kept| kept.end - kept.start),
            Step::Remove(span) => {
                let removed = span.resolve(length)?;
                let left = length - (removed.end - removed.start);
                if left > 0.0 { Ok(left) } else { Err(StepError::NothingLeft { length }) }
            }
            Step::Still(at, _) => at.within(length).map(|_| length),
            Step::Convert(_) | Step::Join | Step::Compress { .. } | Step::Mute => Ok(length),
        }
    }
}

impl Span {
    /// The part of a clip of `length` that this span covers. A span that overhangs the clip is shortened, as people
    /// ask for "the first minute" of 59.8 seconds; one that misses the clip is an error.
    pub fn resolve(self, length: f64) -> Result<Range<f64>, StepError> {
        let (start, end) = (self.start.resolve(length).max(0.0), self.end.resolve(length).min(length));
        match (self.start, self.end) {
            (Point::FromStart(at), _) if at >= length => Err(StepError::Outside { at, length }),
            (_, Point::FromEnd(at)) if at >= length => Err(StepError::Outside { at, length }),
            _ if end <= start => Err(StepError::Backwards { start, end }),
            _ => Ok(start..end),
        }
    }
}

impl Point {
    pub const START: Point = Point::FromStart(0.0);
    pub const END: Point = Point::FromEnd(0.0);

    /// The time in a clip of `length`. People round a length up, so a point just past an end is that end.
    pub fn within(self, length: f64) -> Result<f64, StepError> {
        match self {
            Point::FromStart(at) | Point::FromEnd(at) if at > length + 0.5 => Err(StepError::Outside { at, length }),
            _ => Ok(self.resolve(length).clamp(0.0, length)),
        }
    }

    fn resolve(self, length: f64) -> f64 {
        match self {
            Point::FromStart(seconds) => seconds,
            Point::FromEnd(seconds) => length - seconds,
            Point::Middle => length / 2.0,
        }
    }
}

impl Format {
    pub fn is_audio(self) -> bool {
        matches!(self, Format::Mp3 | Format::Wav | Format::Flac | Format::M4a)
    }

    pub fn is_still(self) -> bool {
        matches!(self, Format::Jpg | Format::Png)
    }

    pub fn extension(self) -> &'static str {
        match self {
            Format::Mp3 => "mp3",
            Format::Mp4 => "mp4",
            Format::Wav => "wav",
            Format::Flac => "flac",
            Format::Mov => "mov",
            Format::Gif => "gif",
            Format::M4a => "m4a",
            Format::Jpg => "jpg",
            Format::Png => "png",
        }
    }
}
