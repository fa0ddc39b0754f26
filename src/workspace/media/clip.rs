//! Describes a video or audio file, from ffprobe's report.

use std::path::{Path, PathBuf};

use serde::Deserialize;

/// A picture whose frames are further than this from an even pace, in all, has still stretches.
pub const STEADY_WITHIN_SECONDS: f64 = 1.0;
/// A file whose picture is this much shorter than the whole would be shorter without its sound.
const MISSING_PICTURE_SECONDS: f64 = 0.25;

/// A video or audio file that has been probed: its length, its size and the streams to use.
pub struct Clip {
    pub path: PathBuf,
    pub seconds: f64,
    pub bytes: u64,
    /// Whether a seek lands at or before the frame that is on show. MPEG streams have no index. That of an MP4 goes by
    /// the time of decoding, which for the frame after a still stretch may lie before that stretch.
    pub can_seek: bool,
    pub picture: Option<Picture>,
    pub sound: Option<Sound>,
}

/// A clip's video stream.
pub struct Picture {
    pub stream: u32,
    /// Its size as it is shown: turned upright, with square pixels.
    pub canvas: Canvas,
    /// It can go into an MP4 as it is, and WeChat will play it.
    pub is_playable: bool,
    pub hdr: Option<Hdr>,
}

/// The transfer curves of high dynamic range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hdr {
    Hlg,
    Pq,
}

/// A picture's size in pixels, and its frame rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Canvas {
    pub width: u32,
    pub height: u32,
    pub fps: f64,
}

/// A clip's audio stream.
pub struct Sound {
    pub stream: u32,
    pub codec: String,
    pub hertz: u32,
    pub channels: u32,
}

impl Canvas {
    pub fn pixels(self) -> f64 {
        f64::from(self.width) * f64::from(self.height)
    }

    /// Scales both sides, which come out even, as H.264 needs.
    pub fn scaled(self, factor: f64) -> Canvas {
        let side = |length: u32| ((f64::from(length) * factor).round() as u32 & !1).max(2);
        Canvas { width: side(self.width), height: side(self.height), ..self }
    }

    pub fn within_pixels(self, most: f64) -> Canvas {
        self.scaled((most / self.pixels()).sqrt().min(1.0))
    }
}

/// The fields of [`Report`], as ffprobe's `-show_entries` names them.
pub const ENTRIES: &str = "format=format_name,duration,size:stream=index,codec_type,codec_name,width,height,pix_fmt,\
    sample_aspect_ratio,avg_frame_rate,r_frame_rate,duration,color_transfer,sample_rate,channels\
    :stream_disposition=attached_pic:stream_side_data=rotation";

/// The JSON that ffprobe prints about a file.
#[derive(Deserialize)]
pub struct Report {
    format: Container,
    streams: Vec<Stream>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    format_name: String,
    duration: String,
    size: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    index: u32,
    codec_type: String,
    codec_name: String,
    width: u32,
    height: u32,
    pix_fmt: String,
    sample_aspect_ratio: String,
    avg_frame_rate: String,
    r_frame_rate: String,
    duration: String,
    color_transfer: String,
    sample_rate: String,
    channels: u32,
    disposition: Disposition,
    side_data_list: Vec<SideData>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Disposition {
    /// An album's cover.
    attached_pic: u8,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SideData {
    rotation: f64,
}

impl Report {
    /// Returns the length, if the file states it: a browser's recording has none, and that of raw AAC is a guess.
    pub fn seconds(&self) -> Option<f64> {
        self.format.duration.parse().ok().filter(|_| self.format.format_name != "aac")
    }

    pub(super) fn into_clip(self, path: &Path, seconds: f64) -> Option<Clip> {
        let is_mp4 = self.format.format_name.starts_with("mov,");
        let picture = self.streams.iter().find_map(|stream| stream.picture(is_mp4, seconds));
        let sound = self.streams.iter().find_map(Stream::sound);
        let bytes = self.format.size.parse().ok()?;
        let shown = picture.as_ref().and_then(|picture| self.streams.iter().find(|it| it.index == picture.stream));
        let can_seek = !self.format.format_name.starts_with("mpeg") && shown.is_none_or(|it| it.is_steady(seconds));
        let has_content = seconds.is_finite() && seconds > 0.0 && (picture.is_some() || sound.is_some());
        has_content.then(|| Clip { path: path.to_owned(), seconds, bytes, can_seek, picture, sound })
    }
}

impl Stream {
    fn picture(&self, is_mp4: bool, seconds: f64) -> Option<Picture> {
        if self.codec_type != "video" || self.disposition.attached_pic != 0 || self.width == 0 || self.height == 0 {
            return None;
        }
        let width = ((f64::from(self.width) * ratio(&self.sample_aspect_ratio).unwrap_or(1.0)).round() as u32).max(1);
        let on_its_side = self.side_data_list.iter().any(|data| data.rotation.round().rem_euclid(180.0) == 90.0);
        let (width, height) = if on_its_side { (self.height, width) } else { (width, self.height) };
        let hdr = match self.color_transfer.as_str() {
            "arib-std-b67" => Some(Hdr::Hlg),
            "smpte2084" => Some(Hdr::Pq),
            _ => None,
        };
        let is_plain = is_mp4 && self.codec_name == "h264" && self.pix_fmt == "yuv420p" && hdr.is_none();
        Some(Picture {
            stream: self.index,
            canvas: Canvas { width, height, fps: self.fps(seconds) },
            is_playable: is_plain && self.seconds_missing(seconds) < MISSING_PICTURE_SECONDS,
            hdr,
        })
    }

    /// Returns the frame rate while something moves. Still stretches bring the average far below it.
    fn fps(&self, seconds: f64) -> f64 {
        let average = ratio(&self.avg_frame_rate).unwrap_or(30.0);
        // Where ffprobe finds no common rate, it gives that of the file's clock.
        let usual = ratio(&self.r_frame_rate).filter(|rate| *rate <= 120.0).unwrap_or(30.0);
        if self.is_steady(seconds) { average } else { average.max(usual) }
    }

    fn is_steady(&self, seconds: f64) -> bool {
        let Some((average, usual)) = ratio(&self.avg_frame_rate).zip(ratio(&self.r_frame_rate)) else { return false };
        (1.0 - average / usual).abs() * seconds + self.seconds_missing(seconds) < STEADY_WITHIN_SECONDS
    }

    fn seconds_missing(&self, whole: f64) -> f64 {
        self.duration.parse().map_or(0.0, |own: f64| (whole - own).max(0.0))
    }

    fn sound(&self) -> Option<Sound> {
        let hertz = self.sample_rate.parse().ok().filter(|hertz| *hertz > 0)?;
        // A phone may add a spatial track that ffmpeg has no name for.
        let is_sound = self.codec_type == "audio" && self.channels > 0 && !self.codec_name.is_empty();
        is_sound.then(|| Sound { stream: self.index, codec: self.codec_name.clone(), hertz, channels: self.channels })
    }
}

/// Parses a ratio. ffprobe writes an unknown one as `0/0` or `0:1`, which gives `None`.
fn ratio(text: &str) -> Option<f64> {
    let (above, below) = text.split_once(['/', ':'])?;
    Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?).filter(|ratio| ratio.is_normal() && *ratio > 0.0)
}
