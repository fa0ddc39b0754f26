//! Chooses codecs, sizes and bit rates for a plan, within a budget of bytes. It does no I/O.

use super::clip::{Canvas, Sound};
use super::plan::EditPlan;
use crate::language::media_instruction::Format;

/// The highest bit rate for lossy sound. Rates are in bits a second, here and below.
pub const AUDIO_BITS: f64 = 192_000.0;
const LEAST_VIDEO_BITS: f64 = 24_000.0;
/// The rates that MP3 has, in thousands. They suit AAC too.
const AUDIO_RATES: [u32; 10] = [192, 160, 128, 96, 64, 48, 40, 32, 24, 16];
/// Sample rates and channels for lossless sound, which can be made smaller in no other way.
const SAMPLINGS: [(u32, u32); 6] = [(48000, 2), (32000, 2), (32000, 1), (22050, 1), (16000, 1), (8000, 1)];
/// What is left for picture and sound beside the container's own tables.
const PAYLOAD_SHARE: f64 = 0.95;
const VIDEO_PIXELS: f64 = 1920.0 * 1080.0;
const LEAST_PIXELS: f64 = 160.0 * 90.0;
/// With fewer bits than this, a smaller picture looks better than a blocky one.
const BITS_PER_PIXEL: f64 = 0.04;
const GIF_PIXELS: f64 = 480.0 * 360.0;
/// The most pixels of a GIF over all its frames. ffmpeg holds them in memory, at four bytes each, until
/// it has chosen the palette.
const GIF_TOTAL_PIXELS: f64 = 50e6;
const GIF_PIXELS_PER_BYTE: f64 = 3.0;

/// How the result's picture and sound are encoded. Each is absent if the result has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    pub video: Option<Video>,
    pub audio: Option<Audio>,
}

/// How the picture is written: copied as it is, or encoded at a given size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Video {
    Copy,
    H264 { canvas: Canvas, most_bits: Option<f64> },
    Gif(Canvas),
}

/// How the sound is written: copied as it is, or encoded anew.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audio {
    Copy,
    Encode { encoder: &'static str, hertz: u32, channels: u32, bits: Option<u32> },
}

impl Encoding {
    /// Chooses an encoding that aims at `bytes` or fewer. A budget of zero gives the smallest that is
    /// still worth having.
    pub fn within(plan: &EditPlan, bytes: Option<f64>) -> Encoding {
        let bits = bytes.map(|bytes| bytes * 8.0 * PAYLOAD_SHARE / plan.seconds());
        let audio = plan.sound.map(|sound| match plan.canvas {
            Some(_) => audio(plan, sound, bits.map(|bits| (bits / 5.0).min(128_000.0))),
            None => audio(plan, sound, bits),
        });
        let video = plan.canvas.map(|canvas| match plan.format {
            Format::Gif => gif(canvas, plan.seconds(), bytes),
            _ => h264(plan, canvas, bits.map(|bits| bits - audio.map_or(0.0, Audio::least_bits))),
        });
        Encoding { video, audio }
    }

    /// Returns how small the result can turn out. A still picture takes next to nothing, but that adds up over hours.
    pub(super) fn least_bytes(&self, seconds: f64) -> f64 {
        let video = self.video.map_or(0.0, |_| LEAST_VIDEO_BITS / 2.0);
        (video + self.audio.map_or(0.0, Audio::least_bits)) * seconds / 8.0
    }

    pub(super) fn encoders(&self) -> Vec<&'static str> {
        self.video.and_then(Video::encoder).into_iter().chain(self.audio.and_then(Audio::encoder)).collect()
    }
}

impl Video {
    pub fn encoder(self) -> Option<&'static str> {
        match self {
            Video::Copy => None,
            Video::H264 { .. } => Some("libx264"),
            Video::Gif(_) => Some("gif"),
        }
    }

    /// Returns the size and frame rate to encode at, or `None` for a copy.
    pub(super) fn canvas(self) -> Option<Canvas> {
        match self {
            Video::Copy => None,
            Video::H264 { canvas, .. } | Video::Gif(canvas) => Some(canvas),
        }
    }
}

impl Audio {
    fn encoder(self) -> Option<&'static str> {
        if let Audio::Encode { encoder, .. } = self { Some(encoder) } else { None }
    }

    fn least_bits(self) -> f64 {
        match self {
            Audio::Copy => 0.0,
            Audio::Encode { bits: Some(bits), .. } => f64::from(bits),
            Audio::Encode { hertz, channels, .. } => f64::from(hertz * channels * 8),
        }
    }
}

fn h264(plan: &EditPlan, canvas: Canvas, bits: Option<f64>) -> Video {
    let picture = plan.untouched().and_then(|clip| clip.picture.as_ref()).filter(|_| plan.keeps_picture);
    let Some(bits) = bits.map(|bits| bits.max(LEAST_VIDEO_BITS)) else {
        let canvas = Canvas { fps: canvas.fps.clamp(10.0, 60.0), ..canvas.within_pixels(VIDEO_PIXELS) };
        let is_playable = picture.is_some_and(|picture| picture.is_playable);
        return if is_playable { Video::Copy } else { Video::H264 { canvas, most_bits: None } };
    };
    let fps = canvas.fps.clamp(10.0, if bits < 150_000.0 { 15.0 } else { 30.0 });
    let pixels = (bits / fps / BITS_PER_PIXEL).clamp(LEAST_PIXELS, VIDEO_PIXELS);
    Video::H264 { canvas: Canvas { fps, ..canvas.within_pixels(pixels) }, most_bits: Some(bits) }
}

fn gif(canvas: Canvas, seconds: f64, bytes: Option<f64>) -> Video {
    let total = bytes.map_or(GIF_TOTAL_PIXELS, |bytes| (bytes * GIF_PIXELS_PER_BYTE).min(GIF_TOTAL_PIXELS));
    let fps = if total / seconds / 10.0 < LEAST_PIXELS * 2.0 { 5.0 } else { 10.0 };
    let canvas = canvas.within_pixels((total / seconds / fps).clamp(LEAST_PIXELS, GIF_PIXELS));
    Video::Gif(Canvas { fps: fps.min(GIF_TOTAL_PIXELS / canvas.pixels() / seconds), ..canvas })
}

fn audio(plan: &EditPlan, sound: &Sound, bits: Option<f64>) -> Audio {
    let channels = sound.channels.min(2);
    let (codec, encoder, bits_per_sample) = match plan.format {
        Format::Wav => ("pcm_s16le", "pcm_s16le", Some(16)),
        Format::Flac => ("flac", "flac", Some(10)),
        Format::Mp3 => ("mp3", "libmp3lame", None),
        Format::M4a | Format::Mp4 | Format::Mov | Format::Gif | Format::Jpg | Format::Png => ("aac", "aac", None),
    };
    if bits.is_none() && plan.untouched().is_some() && sound.codec == codec && sound.channels <= 2 {
        return Audio::Copy;
    }
    let fits = |needed: u32| bits.is_none_or(|bits| f64::from(needed) <= bits);
    if let Some(bits_per_sample) = bits_per_sample {
        let samplings = SAMPLINGS.map(|(hertz, most)| (hertz.min(sound.hertz), most.min(channels)));
        let best = samplings.into_iter().find(|(hertz, channels)| fits(hertz * channels * bits_per_sample));
        let (hertz, channels) = best.unwrap_or(samplings[SAMPLINGS.len() - 1]);
        return Audio::Encode { encoder, hertz, channels, bits: None };
    }
    let rates = AUDIO_RATES.map(|thousands| thousands * 1000);
    let best = rates.into_iter().find(|rate| fits(*rate) && f64::from(*rate) <= AUDIO_BITS / 2.0 * f64::from(channels));
    let rate = best.unwrap_or(rates[rates.len() - 1]);
    let (hertz, channels) = if rate < 64_000 { (22050, 1) } else { (44100, channels) };
    Audio::Encode { encoder, hertz, channels, bits: Some(rate) }
}
