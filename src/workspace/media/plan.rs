//! Folds a chain of editing steps into one `EditPlan`. It does no I/O.

use std::ops::Range;

use super::EditError;
use super::clip::{Canvas, Clip, Sound};
use crate::language::media_instruction::{Format, Step, StepError, length_after};

const SHORTEST_SECONDS: f64 = 0.1;
/// A stretch shorter than this, left over by a cut, may hold no frame at all.
const SLIVER_SECONDS: f64 = 0.04;
/// How long before a piece's end its last frame is taken to be on show.
const LAST_INSTANT: f64 = 0.004;
/// The blank picture for sound that is asked for as a video.
const BLACK: Canvas = Canvas { width: 640, height: 360, fps: 10.0 };

/// What an edit's result is made of: which stretches of which clips, how fast, and in what format.
pub struct EditPlan<'a> {
    pub pieces: Vec<Piece<'a>>,
    pub speed: f64,
    pub format: Format,
    /// The result's size and frame rate. Absent for an audio format.
    pub canvas: Option<Canvas>,
    /// Whether the clips' pictures are shown. Otherwise the canvas stays black.
    pub keeps_picture: bool,
    /// The richest sound among the pieces. Absent for a silent result.
    pub sound: Option<&'a Sound>,
    pub compress: bool,
    pub max_bytes: Option<u64>,
}

/// A stretch of one clip that goes into the result.
pub struct Piece<'a> {
    pub clip: &'a Clip,
    /// Its start and end, in the clip's own seconds.
    pub span: Range<f64>,
}

struct Timeline<'a> {
    pieces: Vec<Piece<'a>>,
    speed: f64,
}

impl<'a> EditPlan<'a> {
    /// Plans the steps for the clips. Steps before a join apply to each clip, and those after it to the whole.
    pub fn new(clips: &'a [Clip], steps: &[Step]) -> Result<EditPlan<'a>, EditError> {
        let (before, after) = steps.split_at(steps.iter().position(|step| *step == Step::Join).unwrap_or(0));
        let mut whole = Timeline { pieces: Vec::new(), speed: 1.0 };
        for clip in clips {
            let one = Timeline { pieces: vec![Piece { clip, span: 0.0..clip.seconds }], speed: 1.0 }.after(before)?;
            whole.pieces.extend(one.pieces);
            whole.speed = one.speed;
        }
        let whole = whole.after(after)?;
        if whole.seconds() < SHORTEST_SECONDS {
            return Err(EditError::TooShort);
        }
        let Timeline { pieces, speed } = whole;

        let pictures = || pieces.iter().filter_map(|piece| piece.clip.picture.as_ref()).map(|picture| picture.canvas);
        let mut canvas = pictures().reduce(|first, next| Canvas { fps: first.fps.max(next.fps), ..first });
        let sounds = pieces.iter().filter_map(|piece| piece.clip.sound.as_ref());
        let mut sound = sounds.max_by_key(|sound| (sound.channels.min(2), sound.hertz));
        let (mut format, mut compress, mut max_bytes) = (None, false, None);
        for step in steps {
            match *step {
                Step::Mute | Step::Convert(Format::Gif) if canvas.is_none() => return Err(EditError::NoPicture),
                Step::Mute | Step::Convert(Format::Gif) => sound = None,
                Step::Convert(to) if to.is_audio() && sound.is_none() => return Err(EditError::NoSound),
                Step::Convert(to) if to.is_audio() => canvas = None,
                Step::Compress { max_bytes: wanted } => (compress, max_bytes) = (true, wanted.or(max_bytes)),
                Step::Convert(_) | Step::Speed(_) | Step::Keep(_) | Step::Remove(_) | Step::Join | Step::Still(..) => {}
            }
            if let Step::Convert(to) = *step {
                format = Some(to);
            }
        }
        let format = format.unwrap_or(match sound.filter(|_| canvas.is_none()).map(|sound| sound.codec.as_str()) {
            None => Format::Mp4,
            Some("aac") => Format::M4a,
            Some("flac") if !compress => Format::Flac,
            Some(codec) if codec.starts_with("pcm_") && !compress => Format::Wav,
            Some(_) => Format::Mp3,
        });
        let keeps_picture = canvas.is_some();
        let canvas = (!format.is_audio()).then(|| canvas.unwrap_or(BLACK));
        Ok(EditPlan { pieces, speed, format, canvas, keeps_picture, sound, compress, max_bytes })
    }

    pub fn seconds(&self) -> f64 {
        self.pieces.iter().map(Piece::seconds).sum::<f64>() / self.speed
    }

    /// Returns the clip if there is only one, uncut and at its own speed.
    pub fn untouched(&self) -> Option<&Clip> {
        match &self.pieces[..] {
            [Piece { clip, span }] if *span == (0.0..clip.seconds) && self.speed == 1.0 => Some(clip),
            _ => None,
        }
    }

    /// The clip that plays at this time of the result, and the time in that clip.
    pub fn shown_at(&self, seconds: f64) -> Option<(&Clip, f64)> {
        let mut left = seconds * self.speed;
        for piece in &self.pieces {
            if left < piece.seconds() - LAST_INSTANT {
                return Some((piece.clip, piece.span.start + left.max(0.0)));
            }
            left -= piece.seconds();
        }
        self.pieces.last().map(|last| (last.clip, (last.span.end - LAST_INSTANT).max(last.span.start)))
    }

    /// Whether any of the picture is tone-mapped, if it is encoded.
    pub fn has_hdr(&self) -> bool {
        self.keeps_picture
            && self.pieces.iter().any(|piece| piece.clip.picture.as_ref().is_some_and(|it| it.hdr.is_some()))
    }

    /// A guess at the result's size, were nothing done to make it smaller.
    pub fn likely_bytes(&self) -> f64 {
        let share = |piece: &Piece| piece.clip.bytes as f64 * piece.seconds() / piece.clip.seconds;
        let as_before = self.pieces.iter().map(share).sum::<f64>() / self.speed.max(1.0);
        let as_samples =
            self.sound.map_or(0.0, |sound| f64::from(sound.hertz) * f64::from(sound.channels.min(2)) * 2.0);
        match self.format {
            Format::Wav => as_samples * self.seconds(),
            Format::Flac => as_samples * self.seconds() / 2.0,
            Format::Mp3 | Format::M4a => as_before.min(super::encoding::AUDIO_BITS / 8.0 * self.seconds()),
            // A GIF is small in pixels, whatever it is made from.
            Format::Gif if !self.compress => 0.0,
            Format::Mp4 | Format::Mov | Format::Gif | Format::Jpg | Format::Png => as_before,
        }
    }
}

impl Piece<'_> {
    pub fn seconds(&self) -> f64 {
        self.span.end - self.span.start
    }
}

impl<'a> Timeline<'a> {
    fn seconds(&self) -> f64 {
        self.pieces.iter().map(Piece::seconds).sum::<f64>() / self.speed
    }

    fn after(mut self, steps: &[Step]) -> Result<Self, StepError> {
        length_after(steps, self.seconds())?;
        for step in steps {
            match *step {
                Step::Speed(factor) => self.speed *= factor,
                Step::Keep(span) => self.pieces = self.part(span.resolve(self.seconds())?),
                Step::Remove(span) => {
                    let gap = span.resolve(self.seconds())?;
                    self.pieces =
                        [0.0..gap.start, gap.end..f64::MAX].into_iter().flat_map(|kept| self.part(kept)).collect();
                }
                Step::Convert(_) | Step::Join | Step::Compress { .. } | Step::Mute | Step::Still(..) => {}
            }
        }
        Ok(self)
    }

    /// Returns the pieces within `kept`, which is in seconds as they play.
    fn part(&self, kept: Range<f64>) -> Vec<Piece<'a>> {
        let mut passed = 0.0;
        let narrow = |piece: &Piece<'a>| {
            let in_clip =
                |at: f64| (piece.span.start + at * self.speed - passed).clamp(piece.span.start, piece.span.end);
            let span = in_clip(kept.start)..in_clip(kept.end);
            passed += piece.seconds();
            Piece { clip: piece.clip, span }
        };
        self.pieces.iter().map(narrow).filter(|piece| piece.seconds() >= SLIVER_SECONDS).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::media_instruction::parse;

    /// Each piece as its clip's length, its start and its end.
    fn pieces(lengths: &[f64], instruction: &str) -> Vec<[f64; 3]> {
        let sound = || Some(Sound { stream: 0, codec: "mp3".into(), hertz: 44100, channels: 2 });
        let clip =
            |&seconds| Clip { path: "".into(), seconds, bytes: 1, can_seek: true, picture: None, sound: sound() };
        let clips: Vec<_> = lengths.iter().map(clip).collect();
        let plan = EditPlan::new(&clips, &parse(instruction).unwrap()).unwrap();
        plan.pieces.iter().map(|piece| [piece.clip.seconds, piece.span.start, piece.span.end]).collect()
    }

    #[test]
    fn each_cut_counts_in_the_result_of_the_steps_before_it() {
        assert_eq!(pieces(&[60.0], "加速2倍，再截取5到10秒"), [[60.0, 10.0, 20.0]]);
        assert_eq!(pieces(&[60.0], "删掉10到50秒，再截取5到15秒"), [[60.0, 5.0, 10.0], [60.0, 50.0, 55.0]]);
        assert_eq!(pieces(&[10.0, 20.0], "拼接，再截取8到12秒"), [[10.0, 8.0, 10.0], [20.0, 0.0, 2.0]]);
        assert_eq!(pieces(&[10.0, 20.0], "截取最后3秒，然后拼接"), [[10.0, 7.0, 10.0], [20.0, 17.0, 20.0]]);
    }
}
