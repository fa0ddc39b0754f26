//! What the picture of a result shows: recordings with still stretches, HDR, and still frames.

use super::{edit, make, run, send, start, wrap_ffmpeg};
use crate::support::{bot::Bot, ilink::Kind};

/// Twelve seconds whose grey says which second it is, of which a recorder kept only the frames where `kept` holds.
/// The frame after a gap is a key frame, as a changed screen makes one.
fn recording(kept: &str, has_sound: bool) -> String {
    let sound = if has_sound { "-f lavfi -i sine=d=12" } else { "" };
    format!(
        "-f lavfi -i color=s=64x48:r=10:d=12,format=yuv420p,geq=lum=16+floor(T)*17.18:cb=128:cr=128,select='{kept}' \
         {sound} -vsync vfr -force_key_frames 10"
    )
}

/// The mean colour of the last result, `fps` times a second.
fn colours(bot: &Bot, fps: u32) -> Vec<[u8; 3]> {
    make(bot, &format!("-i got -vf fps={fps},format=rgb24,scale=1:1 -f rawvideo"), "colours").as_chunks().0.to_vec()
}

fn second_of(grey: u8) -> u8 {
    (grey + 10) / 20
}

/// Checks which second of the recording the middle of each second of the result shows.
#[track_caller]
fn shows(bot: &Bot, words: &str, seconds: &[u8]) {
    let got = edit(bot, words);
    let shown: Vec<_> = colours(bot, 10).iter().skip(5).step_by(10).map(|colour| second_of(colour[1])).collect();
    assert!((got.seconds - seconds.len() as f64).abs() < 0.15 && shown == seconds, "{words}: {shown:?} {got:?}");
}

#[track_caller]
fn still(bot: &Bot, words: &str) -> image::RgbImage {
    bot.phone.say(words);
    bot.phone.expect("秒的画面");
    let file = bot.phone.receive();
    assert_eq!(file.kind, Kind::Image);
    image::load_from_memory(&file.bytes).unwrap().into_rgb8()
}

#[test]
fn a_still_stretch_lasts_as_long_as_it_did() {
    let bot = start();
    for (name, has_sound) in [("middle.mp4", true), ("silent.mp4", false), ("middle.mkv", true)] {
        send(&bot, &recording("lt(t,2)+gte(t,10)", has_sound), name);
        shows(&bot, "截取4到8秒", &[1, 1, 1, 1]);
        shows(&bot, "截取8到12秒 转gif", &[1, 1, 10, 11]);
        shows(&bot, "删掉3到9秒", &[0, 1, 1, 1, 10, 11]);
        shows(&bot, "前3秒 放慢两倍", &[0, 0, 1, 1, 1, 1]);
    }
    send(&bot, &recording("eq(n,0)+gte(t,10)", true), "start.mp4");
    shows(&bot, "截取7到11秒", &[0, 0, 0, 10]);
    shows(&bot, "前3秒", &[0, 0, 0]);

    send(&bot, &recording("lte(t,3)", true), "end.mp4");
    shows(&bot, "最后2秒", &[3, 3]);
    shows(&bot, "3倍速", &[1, 3, 3, 3]);
    shows(&bot, "静音", &[0, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3]);
    assert_eq!(second_of(still(&bot, "最后一帧")[(9, 9)][1]), 3);
}

#[test]
fn a_still_is_the_frame_on_show_at_that_time() {
    let bot = start();
    let second = |words| second_of(still(&bot, words)[(9, 9)][1]);
    send(&bot, &recording("1", true), "steady.mp4");
    assert_eq!(["第8秒截个图", "封面", "最后一帧", "screenshot at 0:03", "5秒截个png"].map(second), [8, 0, 11, 3, 5]);
    edit(&bot, "截取4到8秒");
    assert_eq!(["再截最后一帧", "再截第1秒的图"].map(second), [7, 5]);
    bot.phone.say("截一张1分20秒的图");
    bot.phone.expect("片段只有 12 秒");

    send(&bot, &recording("lt(t,2)+gte(t,10)", false), "screen.mp4");
    assert_eq!(["第8秒截个图", "第10秒截个图"].map(second), [1, 10]);
    send(&bot, "-f lavfi -i sine=d=2", "song.mp3");
    bot.phone.say("第1秒截个图");
    bot.phone.expect("没有画面");
}

#[test]
fn hdr_is_tone_mapped_without_zscale() {
    let bot = start();
    wrap_ffmpeg(&bot, r#"case "$*" in *zscale*|*libplacebo*) exit 1;; esac; exec "$real" "$@""#);
    let is_right = |colour: [u8; 3]| colour.iter().zip([200, 60, 40]).all(|(got, right)| got.abs_diff(right) <= 6);
    // BT.709's (200, 60, 40), with white at 203 nits, as each curve's 10-bit Y, Cb and Cr.
    for (curve, [y, cb, cr]) in [("arib-std-b67", [373, 419, 666]), ("smpte2084", [379, 455, 583])] {
        let source = format!("color=s=64x48:r=10:d=1,format=yuv420p10le,geq=lum={y}:cb={cb}:cr={cr}");
        let tags = format!("-color_primaries bt2020 -colorspace bt2020nc -color_trc {curve}");
        send(&bot, &format!("-f lavfi -i {source} -c:v libx264 {tags}"), &format!("{curve}.mov"));

        edit(&bot, "放慢5倍").is(5.0, "h264 yuv420p 64x48");
        edit(&bot, "转成mp4").is(1.0, "h264 yuv420p 64x48");
        let entries = "stream=color_space,color_transfer,color_primaries";
        assert_eq!(
            run(&bot, "ffprobe", &format!("-v error -of csv=p=0 -show_entries {entries} got")).trim(),
            "bt709,bt709,bt709"
        );
        let mut found = vec![colours(&bot, 1)[0], still(&bot, "封面")[(9, 9)].0];
        edit(&bot, "转gif");
        found.push(colours(&bot, 1)[0]);
        assert!(found.iter().copied().all(is_right), "{curve}: {found:?}");
    }
    send(&bot, "-f lavfi -i color=0xC83C28:s=64x48:r=10:d=1 -pix_fmt yuv420p", "plain.mp4");
    edit(&bot, "拼接").is(3.0, "h264 yuv420p 64x48");
    assert!(colours(&bot, 1).into_iter().all(is_right), "{:?}", colours(&bot, 1));
}
