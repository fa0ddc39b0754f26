//! Builds ffmpeg's and ffprobe's command lines. It does no I/O.

use std::ffi::OsString;
use std::path::Path;

use ffmpeg_sidecar::command::FfmpegCommand;

use super::clip::{Canvas, Clip, ENTRIES, Picture, STEADY_WITHIN_SECONDS};
use super::encoding::{Audio, Encoding, Video};
use super::picture::{steady, tone_mapped};
use super::plan::{EditPlan, Piece};
use crate::language::media_instruction::Format;

/// Options that allow only local files, in formats that hold their own media. ffmpeg goes by content, not by name, and
/// a playlist or a concat script would have it open other files or addresses.
const ONLY_LOCAL_MEDIA: [&str; 4] = [
    "-protocol_whitelist",
    "file",
    "-format_whitelist",
    "aac,ac3,aiff,amr,ape,asf,avi,caf,flac,flv,gif,matroska,mov,mp3,mpeg,mpegts,ogg,rm,wav",
];
/// ffmpeg stops at this many times the limit: enough to tell how much too large the result is.
const OVERSHOOT: u64 = 4;

pub fn probe(path: &Path) -> Vec<OsString> {
    let options = ["-v", "error", "-of", "json", "-show_entries", ENTRIES].into_iter().chain(ONLY_LOCAL_MEDIA);
    options.map(OsString::from).chain(["-i".into(), file(path)]).collect()
}

/// Reads a file through without decoding it. The last progress line has its length.
pub fn measure(path: &Path) -> Vec<OsString> {
    let mut command = ffmpeg();
    command.arg("-stats").args(ONLY_LOCAL_MEDIA).input(file(path)).args(["-c", "copy"]).format("null").output("-");
    command.get_args().map(OsString::from).collect()
}

pub fn encode(plan: &EditPlan, encoding: &Encoding, limit: u64, output: &Path) -> Vec<OsString> {
    let mut command = ffmpeg();
    // A clip is opened once for each piece of it, so what is cut out is skipped and not decoded.
    for Piece { clip, span } in &plan.pieces {
        open(&mut command, clip, span.start);
    }
    let graph = graph(plan, encoding);
    if !graph.is_empty() {
        command.filter_complex(graph);
    }
    if let Some(video) = encoding.video {
        video_options(&mut command, plan, video);
    }
    match (encoding.audio, plan.sound) {
        (Some(Audio::Copy), Some(sound)) => drop(command.map(format!("0:{}", sound.stream)).codec_audio("copy")),
        (Some(Audio::Encode { encoder, bits, .. }), _) => {
            command.map("[sound]").codec_audio(encoder);
            command.args(bits.into_iter().flat_map(|bits| ["-b:a".to_owned(), bits.to_string()]));
        }
        _ => {}
    }
    if matches!(plan.format, Format::Mp4 | Format::Mov | Format::M4a) {
        command.args(["-movflags", "+faststart"]);
    }
    // A song keeps its title. A video's tags, such as where it was filmed, are not passed on.
    if plan.pieces.iter().any(|piece| piece.clip.picture.is_some()) {
        command.args(["-map_metadata", "-1"]);
    }
    command.args(["-map_chapters", "-1", "-fs", &limit.saturating_mul(OVERSHOOT).min(i64::MAX as u64 / 2).to_string()]);
    command.overwrite().output(file(output)).get_args().map(OsString::from).collect()
}

/// Writes the frame that is on show `seconds` into the clip.
pub fn still(
    clip: &Clip,
    picture: &Picture,
    seconds: f64,
    Canvas { width, height, .. }: Canvas,
    format: Format,
    output: &Path,
) -> Vec<OsString> {
    let mut command = ffmpeg();
    open(&mut command, clip, seconds);
    let mut filters = vec![steady(seconds - skipped(clip, seconds), None), "trim=end_frame=1".into()];
    filters.extend(picture.hdr.map(|hdr| tone_mapped(hdr, 0, width, height)));
    // A JPEG is always shown as BT.601 in full range.
    let pixels = if format == Format::Png { "rgb24" } else { "yuvj420p" };
    filters.push(format!("scale={width}:{height}:out_color_matrix=bt601:out_range=pc,setsar=1,format={pixels}"));
    command.filter_complex(format!("[0:{}]{}", picture.stream, filters.join(",")));
    command.args(["-q:v", "2", "-map_metadata", "-1", "-an", "-update", "1"]).format("image2");
    command.overwrite().output(file(output)).get_args().map(OsString::from).collect()
}

/// Adds the clip as an input of which nothing before `start` is needed. The filters cut it, as ffmpeg's own cutting
/// drops a frame that began earlier and is still on show.
fn open(command: &mut FfmpegCommand, clip: &Clip, start: f64) {
    let skipped = skipped(clip, start);
    if skipped > 0.0 {
        command.arg("-noaccurate_seek").seek(format!("{skipped:.6}"));
    }
    command.args(ONLY_LOCAL_MEDIA).input(file(&clip.path));
}

/// How far `open` seeks. The input's times count from there.
fn skipped(clip: &Clip, start: f64) -> f64 {
    if clip.can_seek { (start - 2.0 * STEADY_WITHIN_SECONDS).max(0.0).floor() } else { 0.0 }
}

fn ffmpeg() -> FfmpegCommand {
    let mut command = FfmpegCommand::new_with_path("ffmpeg");
    command.hide_banner().args(["-nostdin", "-nostats", "-loglevel", "level+error"]);
    command
}

/// Prefixes a path with `file:`, so that no name is taken for an option or a protocol.
fn file(path: &Path) -> OsString {
    ["file:".as_ref(), path.as_os_str()].into_iter().collect()
}

fn video_options(command: &mut FfmpegCommand, plan: &EditPlan, video: Video) {
    let copied = plan.untouched().and_then(|clip| clip.picture.as_ref()).filter(|_| video == Video::Copy);
    command.map(copied.map_or("[picture]".into(), |picture| format!("0:{}", picture.stream)));
    command.codec_video(video.encoder().unwrap_or("copy"));
    let Video::H264 { most_bits, .. } = video else { return };
    command.preset("veryfast").crf(if plan.compress && plan.max_bytes.is_none() { 28 } else { 23 }).pix_fmt("yuv420p");
    if plan.has_hdr() {
        command.args([
            "-color_primaries",
            "bt709",
            "-color_trc",
            "bt709",
            "-colorspace",
            "bt709",
            "-color_range",
            "tv",
        ]);
    }
    if let Some(bits) = most_bits {
        // The encoder may spend one full buffer on top of its rate.
        let (seconds, buffered) = (plan.seconds(), (plan.seconds() / 4.0).min(2.0));
        let rate = bits * seconds / (seconds + buffered);
        command.args(["-maxrate:v", &format!("{rate:.0}"), "-bufsize:v", &format!("{:.0}", rate * buffered)]);
    }
}

/// Makes the pieces alike, joins them, and sets the speed. Its outputs are `[picture]` and `[sound]`.
fn graph(plan: &EditPlan, encoding: &Encoding) -> String {
    let canvas = encoding.video.and_then(Video::canvas);
    let sampling = match encoding.audio {
        Some(Audio::Encode { hertz, channels, .. }) => Some((hertz, if channels == 1 { "mono" } else { "stereo" })),
        Some(Audio::Copy) | None => None,
    };
    let (mut chains, mut parts) = (Vec::new(), String::new());
    for (input, piece) in plan.pieces.iter().enumerate() {
        if let Some(canvas) = canvas {
            chains.push(format!("{},setsar=1,format=yuv420p[v{input}]", picture_of(plan, input, canvas)));
            parts += &format!("[v{input}]");
        }
        if let Some((hertz, layout)) = sampling {
            let source = match &piece.clip.sound {
                Some(sound) => format!("[{input}:{}]{}", sound.stream, sound_of(piece)),
                None => format!("anullsrc=r={hertz}:cl={layout},atrim=duration={:.6}", piece.seconds()),
            };
            chains.push(format!("{source},aformat=sample_rates={hertz}:channel_layouts={layout}[a{input}]"));
            parts += &format!("[a{input}]");
        }
    }
    if chains.is_empty() {
        return String::new();
    }
    let (videos, audios) = (usize::from(canvas.is_some()), usize::from(sampling.is_some()));
    let count = plan.pieces.len();
    chains.push(format!(
        "{parts}concat=n={count}:v={videos}:a={audios}{}{}",
        "[v]".repeat(videos),
        "[a]".repeat(audios)
    ));
    if let Some(Canvas { fps, .. }) = canvas {
        let palette = match plan.format {
            Format::Gif => {
                ",split[frames][sample];[sample]palettegen[colours];[frames][colours]paletteuse=dither=bayer"
            }
            _ => "",
        };
        chains.push(format!("[v]setpts=PTS/{},fps={fps:.5}:start_time=0{palette}[picture]", plan.speed));
    }
    if sampling.is_some() {
        chains.push(format!("[a]{}[sound]", tempo(plan.speed)));
    }
    chains.join(";")
}

/// Returns the filters that cut a piece's picture and fit it to the canvas. One of another shape gets black bars.
fn picture_of(plan: &EditPlan, input: usize, canvas: Canvas) -> String {
    let (piece, Canvas { width, height, fps }) = (&plan.pieces[input], canvas);
    let Some(picture) = piece.clip.picture.as_ref().filter(|_| plan.keeps_picture) else {
        return format!("color=black:s={width}x{height}:r={fps:.5}:d={:.6}", piece.seconds());
    };
    let own = picture.canvas;
    let (across, down) = (f64::from(width) / f64::from(own.width), f64::from(height) / f64::from(own.height));
    // Rounding to even sides is no reason for bars.
    let fitted = if (across / down - 1.0).abs() < 0.03 { canvas } else { own.scaled(across.min(down)) };
    // Enough frames for the result at its speed, but no copies of frames that would only be scaled again. `concat`
    // takes two frames to tell how long one lasts.
    let rate = (fps / plan.speed).min(fps.max(own.fps)).max(2.0 / piece.seconds());
    let start = piece.span.start - skipped(piece.clip, piece.span.start);
    let mut filters = vec![steady(start, Some(rate))];
    filters.extend(picture.hdr.map(|hdr| tone_mapped(hdr, input, fitted.width, fitted.height)));
    // This comes after the tone mapping, whose `blend` forgets how long the last frame lasts.
    filters.push(format!("trim=end_frame={:.0}", piece.seconds() * rate));
    let scale = format!("scale={}:{}:out_range=tv", fitted.width, fitted.height);
    filters.push(match plan.has_hdr() {
        true => format!("{scale}:out_color_matrix=bt709,format=yuv420p,setparams=colorspace=bt709"),
        false => scale,
    });
    format!("[{input}:{}]{},pad={width}:{height}:(ow-iw)/2:(oh-ih)/2", picture.stream, filters.join(","))
}

/// Cuts a piece's sound. Gaps, a late start and an early end are filled with silence, so that it stays in step.
fn sound_of(piece @ Piece { clip, span }: &Piece) -> String {
    let (start, seconds) = (span.start - skipped(clip, span.start), piece.seconds());
    let mut filters = "aresample=async=1:first_pts=0".to_owned();
    // The stated length of a recording may be a guess, so all of one is taken as it comes.
    if clip.picture.is_some() || span.end < clip.seconds {
        filters += &format!(",apad,atrim=end={:.6}", start + seconds);
    }
    format!("{filters},atrim=start={start:.6},asetpts=PTS-STARTPTS")
}

/// Returns the filters that change the sound's speed. One `atempo` sounds right from half to double speed, so a greater
/// change is shared among several.
fn tempo(speed: f64) -> String {
    match speed.log2().abs().ceil() {
        0.0 => "anull".into(),
        stages => vec![format!("atempo={}", speed.powf(stages.recip()).clamp(0.5, 2.0)); stages as usize].join(","),
    }
}
