//! Editing video and audio from the phone, with the real ffmpeg.

mod frames;

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use serde_json::Value;

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault, Kind},
    sandbox::{Agent, find_program},
    wait::Gate,
};

/// Four seconds, black and silent but for the third, which is white and beeps.
const FLASH: &str = "-f lavfi -i color=black:s=96x64:r=20:d=4,negate=enable='between(t,2,2.99)' \
    -f lavfi -i sine=d=4,volume=0:enable='not(between(t,2,3))' -pix_fmt yuv420p -movflags +faststart";
const SILENT: &str = "-f lavfi -i color=white:s=96x48:r=30:d=2 -pix_fmt yuv420p";

fn editing(bot: Bot) -> Bot {
    for program in ["ffmpeg", "ffprobe"] {
        symlink(find_program(program), bot.sandbox.path("bin").join(program)).unwrap();
    }
    bot
}

fn start() -> Bot {
    editing(Bot::start_without_agent())
}

/// Puts a script in front of the real ffmpeg, which it knows as `$real`.
fn wrap_ffmpeg(bot: &Bot, script: &str) {
    let path = bot.sandbox.path("bin/ffmpeg");
    fs::remove_file(&path).unwrap();
    fs::write(&path, format!("#!/bin/sh\nreal={:?}\n{script}\n", find_program("ffmpeg"))).unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

/// Runs a program in the sandbox's folder, and gives what it printed.
fn run(bot: &Bot, program: &str, arguments: &str) -> String {
    let mut command = Command::new(find_program(program));
    let output = command.args(arguments.split_whitespace()).current_dir(bot.sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn make(bot: &Bot, recipe: &str, name: &str) -> Vec<u8> {
    run(bot, "ffmpeg", &format!("-v error -y {recipe} {name}"));
    fs::read(bot.sandbox.path(name)).unwrap()
}

fn send(bot: &Bot, recipe: &str, name: &str) {
    bot.phone.file(name, &make(bot, recipe, name));
    bot.phone.expect("可以直接剪辑");
}

/// What came back. It is kept as the file `got` in the sandbox.
#[derive(Debug)]
struct Got {
    said: String,
    kind: Kind,
    name: String,
    bytes: usize,
    seconds: f64,
    /// As in "h264 yuv420p 96x64 + aac".
    streams: String,
}

#[track_caller]
fn edit(bot: &Bot, words: &str) -> Got {
    bot.phone.say(words);
    result(bot)
}

#[track_caller]
fn result(bot: &Bot) -> Got {
    let said = bot.phone.expect("处理好了").text;
    let file = bot.phone.receive();
    fs::write(bot.sandbox.path("got"), &file.bytes).unwrap();
    let report = run(bot, "ffprobe", "-v error -of json -show_format -show_streams got");
    let report: Value = serde_json::from_str(&report).unwrap();
    let describe = |stream: &Value| match (stream["codec_name"].as_str().unwrap(), stream["pix_fmt"].as_str()) {
        (codec, Some(pixels)) => format!("{codec} {pixels} {}x{}", stream["width"], stream["height"]),
        (codec, None) => codec.to_owned(),
    };
    let streams = report["streams"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(" + ");
    let place = |atom: &[u8]| file.bytes.windows(4).position(|window| window == atom);
    assert!(file.kind != Kind::Video || place(b"moov") < place(b"mdat"), "the index comes first");
    let seconds = report["format"]["duration"].as_str().unwrap().parse().unwrap();
    Got { said, kind: file.kind, name: file.text, bytes: file.bytes.len(), seconds, streams }
}

impl Got {
    #[track_caller]
    fn is(&self, seconds: f64, streams: &str) {
        assert!((self.seconds - seconds).abs() < 0.2 && self.streams == streams, "{self:?}");
    }
}

/// In the last result, the picture first turns white and the sound first sets in at this time.
#[track_caller]
fn flashes_at(bot: &Bot, seconds: f64) {
    for (graph, tag) in
        [("movie=got,blackdetect=d=0.05", "black_end"), ("amovie=got,silencedetect=d=0.05", "silence_end")]
    {
        let found = run(bot, "ffprobe", &format!("-v error -f lavfi {graph} -show_entries frame_tags=lavfi.{tag}"));
        let at: f64 = found.lines().find_map(|line| line.split_once('=')?.1.parse().ok()).expect(tag);
        assert!((at - seconds).abs() < 0.15, "{tag} at {at}");
    }
}

fn ffmpeg_runs(bot: &Bot) -> bool {
    bot.processes().iter().any(|process| process.command.contains("-filter_complex"))
}

fn scratch_is_empty(bot: &Bot) -> bool {
    fs::read_dir(bot.home.join("media")).into_iter().flatten().next().is_none()
}

#[test]
fn speed_and_cuts_keep_picture_and_sound_in_step() {
    let bot = start();
    bot.phone.video(&make(&bot, FLASH, "flash.mp4"));
    bot.phone.expect("比如：加速1.5倍");
    for (words, seconds, flash) in [
        ("加速2.5倍", 1.6, 0.8),
        ("截取1到3秒，放慢三倍", 6.0, 3.0),
        ("删掉0.5到1.5秒", 3.0, 1.0),
        ("再加速两倍", 1.5, 0.5),
        ("/video 快一点", 2.67, 1.33),
    ] {
        let got = edit(&bot, words);
        got.is(seconds, "h264 yuv420p 96x64 + aac");
        assert_eq!(got.kind, Kind::Video);
        flashes_at(&bot, flash);
    }
    send(&bot, "-i flash.mp4 -c copy", "camcorder.m2ts");
    edit(&bot, "截取1到3秒").is(2.0, "h264 yuv420p 96x64 + aac");
    flashes_at(&bot, 1.0);
    assert!(scratch_is_empty(&bot));
}

#[test]
fn every_format_comes_back_as_asked() {
    let bot = start();
    bot.phone.file("-i 假期 %d;'a':b.MP4", &make(&bot, FLASH, "flash.mp4"));
    for (words, kind, ending, streams) in [
        ("提取音频", Kind::File, ".mp3", "mp3"),
        ("转成wav", Kind::File, ".wav", "pcm_s16le"),
        ("export as flac", Kind::File, ".flac", "flac"),
        ("转m4a", Kind::File, ".m4a", "aac"),
        ("转成mov", Kind::File, ".mov", "h264 yuv420p 96x64 + aac"),
        ("转成gif", Kind::Image, "", "gif bgra 96x64"),
        ("静音", Kind::Video, "", "h264 yuv420p 96x64"),
    ] {
        let got = edit(&bot, words);
        got.is(4.0, streams);
        assert!(got.kind == kind && got.name.ends_with(ending), "{got:?}");
    }

    // As a browser records it: no stated length, and nothing that WeChat plays.
    send(&bot, "-f lavfi -i testsrc=95x63:r=10:d=2 -c:v libvpx -live 1", "screen.webm");
    edit(&bot, "转mp4").is(2.0, "h264 yuv420p 94x62");
    let cover = "-f lavfi -i color=s=32x32:d=0.04 -map 0 -map 1 -c:v png -disposition:v attached_pic";
    send(&bot, &format!("-f lavfi -i sine=d=3 {cover}"), "song.mp3");
    edit(&bot, "最后1秒").is(1.0, "mp3");
    edit(&bot, "转成mp4").is(3.0, "h264 yuv420p 640x360 + aac");
}

#[test]
fn unlike_clips_are_joined_in_order_of_arrival() {
    let bot = start();
    make(&bot, "-f lavfi -i color=black:s=96x48:r=15:d=1 -pix_fmt yuv420p", "flat.mp4");
    // ffmpeg changed its way of saying this in version 6.1.
    let turn = match run(&bot, "ffmpeg", "-v error -h full").contains("-display_rotation") {
        true => "-display_rotation 90 -i flat.mp4 -c copy",
        false => "-i flat.mp4 -c copy -metadata:s:v rotate=90",
    };
    send(&bot, turn, "upright.mov");
    edit(&bot, "转mp4").is(1.0, "h264 yuv420p 96x48");
    assert!(run(&bot, "ffprobe", "-v error -show_streams got").contains("rotation=90"), "a copy stays upright");
    assert!(bot.phone.ask("拼接").contains("只有一段"));
    send(&bot, FLASH, "flash.mp4");
    send(&bot, "-f lavfi -i sine=d=1:r=8000 -ac 2", "tone.wav");
    let got = edit(&bot, "拼接");
    got.is(6.0, "h264 yuv420p 48x96 + aac");
    assert!(got.said.contains("#1 upright.mov + #2 flash.mp4 + #3 tone.wav"), "{got:?}");
    flashes_at(&bot, 3.0);
    edit(&bot, "加速两倍").is(0.5, "pcm_s16le");

    assert!(bot.phone.ask("/video").contains("#2 flash.mp4 · "));
    assert!(bot.phone.ask("/video clear").contains("已清空 3 段"));
    assert!(bot.phone.ask("/video 静音").contains("还没有视频或音频"));
    send(&bot, "-f lavfi -i sine=d=2", "a.mp3");
    send(&bot, "-f lavfi -i sine=d=1:r=16000", "b.aac");
    edit(&bot, "join them").is(3.0, "mp3");
}

#[test]
fn a_result_fits_the_size_asked_for_and_the_send_limit() {
    let bot = editing(Bot::with(Agent::None).config("files.max_send_mb = 1").log_in());
    let noise = "-f lavfi -i color=gray:s=352x288:r=15:d=3,noise=c0s=90:c0f=t -f lavfi -i anoisesrc=d=3";
    send(&bot, &format!("{noise} -preset ultrafast -crf 28 -pix_fmt yuv420p"), "noise.mp4");
    for words in ["静音", "转成gif"] {
        let got = edit(&bot, words);
        assert!(got.bytes <= 1 << 20 && got.said.contains("1 MB 的发送上限") && got.seconds > 2.8, "{got:?}");
    }
    let got = edit(&bot, "压缩到200KB");
    assert!(got.bytes <= 200_000 && !got.said.contains("发送上限") && got.seconds > 2.8, "{got:?}");
    assert!(edit(&bot, "压缩到1KB").said.contains("压不到 0.001 MB"));

    send(&bot, "-f lavfi -i sine=d=20 -ar 44100 -b:a 32k", "long.mp3");
    let got = edit(&bot, "转成wav");
    got.is(20.0, "pcm_s16le");
    assert!(got.bytes <= 1 << 20 && got.said.contains("发送上限"), "{got:?}");
    bot.phone.say("放慢100倍");
    bot.phone.expect("压不进 1 MB 的发送上限");

    send(&bot, "-f lavfi -i sine=d=2:r=8000 -b:a 8k", "tiny.mp3");
    assert!(edit(&bot, "压缩").said.contains("没有比原来"));
}

#[test]
fn what_cannot_be_done_is_explained() {
    let bot = start();
    let refused = |words: &str, why: &str| {
        bot.phone.say(words);
        bot.phone.expect(why);
    };
    send(&bot, SILENT, "silent.mp4");
    refused("截取10-20秒", "只有 2 秒，10 秒超出了范围");
    refused("去掉前5秒", "什么都不剩");
    refused("加速1000倍", "请选 0.01 到 100 倍之间");
    refused("加速100倍", "结果太短");
    refused("提取音频", "silent.mp4 没有声音");
    refused("/video 加个字幕", "没看懂");
    send(&bot, "-f lavfi -i sine=d=1", "tone.mp3");
    refused("转成gif", "tone.mp3 没有画面");

    // It names a real clip, by a path that ffmpeg would follow.
    let beside = format!(
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
        bot.sandbox.path("silent.mp4").display()
    );
    for (name, bytes) in [("junk.mp4", &[7; 2048][..]), ("list.mp4", beside.as_bytes())] {
        bot.phone.file(name, bytes);
        refused("加速两倍", &format!("{name} 已损坏"));
    }
    bot.phone.file("script.mp4", b"ffconcat version 1.0\nfile other.mp4\nduration 2\n");
    bot.phone.expect("可以直接剪辑");
    fs::copy(bot.sandbox.path("silent.mp4"), bot.home.join("attachments/1/5/other.mp4")).unwrap();
    refused("加速两倍", "script.mp4 已损坏");
    assert!(bot.phone.bubbles().iter().all(|bubble| bubble.kind == Kind::Text));

    let whole = make(&bot, FLASH, "flash.mp4");
    bot.phone.file("half.mp4", &whole[..whole.len() - 4000]);
    assert!(edit(&bot, "加速两倍").said.contains("原文件有损坏"));
    assert!(scratch_is_empty(&bot));
}

#[test]
fn a_missing_ffmpeg_or_encoder_comes_with_the_way_to_install_it() {
    let bot = Bot::start_without_agent();
    send(&bot, SILENT, "silent.mp4");
    assert!(bot.phone.ask("加速两倍").contains("没有 ffmpeg，不能剪辑视频和音频。安装：sudo apt install ffmpeg"));
    assert!(bot.cli(&["doctor"], "").stdout.contains("· 电脑上没有 ffmpeg"));

    let bot = editing(bot);
    let without_x264 = r#"for word; do shift; [ "$word" = libx264 ] && word=absent; set -- "$@" "$word"; done
        [ "$1" = -encoders ] || exec "$real" "$@"
        "$real" "$@" | while read -r line; do case $line in *libx264*) ;; *) echo "$line";; esac; done"#;
    wrap_ffmpeg(&bot, without_x264);
    bot.phone.say("加速两倍");
    bot.phone.expect("缺少 libx264 编码器。请换成完整版：sudo apt install ffmpeg");
}

#[test]
fn instructions_right_behind_their_clip_wait_for_it_and_run_in_order() {
    let (bot, gate) = (start(), Gate::default());
    bot.ilink.fail(Endpoint::Download, [Fault::Held(gate.clone())]);
    bot.phone.video(&make(&bot, SILENT, "silent.mp4"));
    assert!(bot.phone.ask("放慢两倍").contains("正在处理 video.mp4：放慢两倍"));
    assert!(bot.phone.ask("前1秒").contains("前面还有 1 个"));
    assert!(bot.phone.ask("/video").contains("下载中"));
    gate.open();
    result(&bot).is(4.0, "h264 yuv420p 96x48");
    result(&bot).is(1.0, "h264 yuv420p 96x48");
}

#[test]
fn a_stop_or_a_crash_leaves_no_ffmpeg_and_no_scratch() {
    let mut bot = start();
    send(&bot, SILENT, "silent.mp4");
    let crawl = r#"exec "$real" -readrate 0.001 "$@""#;
    wrap_ffmpeg(&bot, crawl);
    bot.phone.say("加速两倍");
    bot.phone.say("放慢两倍");
    bot.wait_until("ffmpeg to run", || ffmpeg_runs(&bot));
    bot.phone.say("停止");
    bot.phone.expect("已取消 2 个剪辑任务");
    bot.wait_until("ffmpeg and its scratch to go", || !ffmpeg_runs(&bot) && scratch_is_empty(&bot));

    bot.phone.say("加速四倍");
    bot.phone.say("前1秒");
    bot.phone.expect("已排队");
    bot.wait_until("ffmpeg to run", || ffmpeg_runs(&bot));
    bot.kill();
    bot.wait_until("ffmpeg to go", || !ffmpeg_runs(&bot));
    wrap_ffmpeg(&bot, r#"exec "$real" "$@""#);
    bot.resume();
    bot.phone.expect("“加速四倍”做到一半");
    result(&bot).is(1.0, "h264 yuv420p 96x48");
    assert_eq!(bot.phone.bubbles().iter().filter(|bubble| bubble.kind == Kind::Video).count(), 1);
    assert!(scratch_is_empty(&bot));
}

#[test]
fn with_no_fresh_clip_the_words_go_to_the_agent() {
    let bot = editing(Bot::start());
    assert!(bot.phone.ask("加速两倍").starts_with("echo: 加速两倍"));
    send(&bot, SILENT, "old.mp4");
    edit(&bot, "加速两倍").is(1.0, "h264 yuv420p 96x48");

    let database = rusqlite::Connection::open(bot.home.join("wecrew.db")).unwrap();
    database.execute("UPDATE attachments SET used_at = used_at - 2 * 3600 * 1000", []).unwrap();
    bot.phone.say("放慢两倍");
    assert!(bot.llm.expect("放慢两倍").last_user_text.contains("old.mp4"), "the agent is told of the clip");
    bot.phone.expect("echo: 放慢两倍");

    database.execute("UPDATE attachments SET used_at = used_at - 2 * 3600 * 1000", []).unwrap();
    send(&bot, SILENT, "new.mp4");
    let list = bot.phone.ask("/video");
    assert!(list.contains("new.mp4") && !list.contains("old.mp4"), "{list}");
}
