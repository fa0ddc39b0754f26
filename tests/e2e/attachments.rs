//! Photos, files and videos that come from the phone.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault, Quote},
    picture::png,
    sandbox::Agent,
    wait::Gate,
};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn saved(bot: &Bot) -> Vec<PathBuf> {
    files_under(&bot.home.join("attachments"))
}

fn saved_as(bot: &Bot, name: &str) -> PathBuf {
    saved(bot).into_iter().find(|path| path.ends_with(name)).unwrap_or_else(|| panic!("{name} was not saved"))
}

#[test]
fn photos_files_and_videos_join_the_words_that_follow_them() {
    let bot = Bot::with(Agent::Omp).config("files.caption_secs = 3600").log_in();
    let (phone, llm) = (&bot.phone, &bot.llm);
    phone.photo(&png());
    phone.expect("收到图片");
    phone.photo(&png());
    phone.say("这两张有什么不同");
    phone.expect("echo: 这两张有什么不同");
    assert_eq!(llm.requests().iter().map(|request| request.images).collect::<Vec<_>>(), [2]);
    assert_eq!(phone.bubbles().len(), 2, "one acknowledgement, one answer");
    assert_eq!(fs::read(saved_as(&bot, "image.png")).unwrap(), png());

    let report = phone.file("季度 报告.txt", "收入上升\n".as_bytes());
    phone.expect("已保存 季度 报告.txt（13 B）");
    phone.video(&[7; 2048]);
    phone.expect("已保存 video.mp4（2 KB）");
    phone.say("总结一下");
    phone.expect("— mock/mock-1");
    let (file, video) = (saved_as(&bot, "季度 报告.txt"), saved_as(&bot, "video.mp4"));
    let file_line = format!("[用户发来文件：{} （13 B，13 字节）]", file.display());
    let video_line = format!("[用户发来文件：{} （2 KB，2048 字节）]", video.display());
    let prompt = llm.expect("总结一下").last_user_text;
    assert!(prompt.ends_with(&format!("总结一下\n\n{file_line}\n\n{video_line}")), "{prompt}");
    assert_eq!(fs::read_to_string(file).unwrap(), "收入上升\n");

    assert!(phone.ask("别的事").starts_with("echo: 别的事\n\n— "), "a file is given once");
    phone.quote(Quote::Id(report), "再看这个");
    phone.expect("— mock/mock-1");
    assert!(llm.expect("再看这个").last_user_text.ends_with(&format!("再看这个\n\n{file_line}")));

    // A slow download holds up its turn, and no command.
    let gate = Gate::default();
    bot.ilink.fail(Endpoint::Download, [Fault::Held(gate.clone())]);
    phone.file("慢.txt", b"slow");
    phone.say("读这个");
    assert!(phone.ask("/ping").starts_with("pong"));
    gate.open();
    assert!(llm.expect("读这个").last_user_text.contains("慢.txt （4 B"));
}

#[test]
fn a_photo_without_a_caption_makes_a_turn_when_the_wait_is_over() {
    let bot = Bot::with(Agent::Omp).config("files.caption_secs = 1").log_in();
    bot.phone.photo(&png());
    bot.phone.expect("收到图片。1 秒内");
    bot.phone.expect("echo: [用户发来图片：");
    assert_eq!(bot.llm.requests().iter().map(|request| request.images).collect::<Vec<_>>(), [1]);
}

#[test]
fn no_file_name_leaves_its_folder() {
    let bot = Bot::start_without_agent();
    bot.ilink.behave(|server| server.gives_full_urls = false);
    let absolute = bot.workspace.join("absolute.txt");
    let long = format!("{}.pdf", "长".repeat(300));
    let names = ["../../../config.toml", absolute.to_str().unwrap(), r"..\..\a.txt", "..", "-rf", "a\0b\n.txt", &long];
    for name in names {
        bot.phone.file(name, b"payload");
        bot.phone.expect("已保存");
    }
    let in_own_folder = |path: &PathBuf| path.ancestors().nth(3) == Some(&bot.home.join("attachments"));
    let mut everywhere = files_under(&bot.sandbox.home);
    everywhere.retain(|path| fs::read(path).is_ok_and(|bytes| bytes == b"payload"));
    assert!(everywhere.len() == names.len() && everywhere.iter().all(in_own_folder), "{everywhere:#?}");
}

#[test]
fn a_file_over_100_mb_is_refused_whatever_size_it_claims() {
    let bot = Bot::start_without_agent();
    bot.phone.huge_file("honest.zip", 101, Some(101 << 20));
    bot.phone.expect("honest.zip 超过 100 MB");
    assert_eq!(bot.ilink.calls(Endpoint::Download), 0);
    bot.phone.huge_file("lying.zip", 4096, Some(10));
    bot.phone.expect("lying.zip 超过 100 MB");
    assert_eq!(saved(&bot), [] as [PathBuf; 0]);
}

#[test]
fn a_download_that_fails_is_explained_and_leaves_nothing() {
    let bot = Bot::start_without_agent();
    bot.phone.file_with_stale_ciphertext("再发.pdf", b"the same file again");
    bot.phone.expect("再发.pdf 无法解密");
    bot.ilink.fail(Endpoint::Download, [Fault::Http(404)]);
    bot.phone.file("没了.pdf", b"gone");
    bot.phone.expect("没了.pdf 下载失败（HTTP 404");
    assert_eq!(saved(&bot), [] as [PathBuf; 0]);

    bot.ilink.fail(Endpoint::Download, [Fault::Http(503)]);
    bot.phone.file("重试.pdf", b"at last");
    bot.phone.expect("已保存 重试.pdf");
}

#[test]
fn a_download_that_a_crash_cut_off_is_made_again() {
    let (mut bot, gate) = (Bot::start_without_agent(), Gate::default());
    bot.ilink.fail(Endpoint::Download, [Fault::Held(gate.clone())]);
    bot.phone.file("a.txt", b"whole");
    bot.wait_until("the download to begin", || gate.is_reached());
    bot.kill();
    bot.resume();
    bot.phone.expect("已保存 a.txt");
    assert_eq!(fs::read(saved_as(&bot, "a.txt")).unwrap(), b"whole");
}

#[test]
fn an_attachment_that_nothing_refers_to_goes_after_a_week() {
    let mut bot = Bot::start_without_agent();
    // Nothing can be read in these, so the library has no claim on them.
    for name in ["old.bin", "new.bin"] {
        bot.phone.file(name, &[0, 159, 146, 150, 0, 1, 2]);
        bot.phone.expect("已保存");
    }
    let (old, new) = (saved_as(&bot, "old.bin"), saved_as(&bot, "new.bin"));
    bot.terminate();
    let database = rusqlite::Connection::open(bot.home.join("wecrew.db")).unwrap();
    database.execute("UPDATE attachments SET used_at = used_at - iif(id = 1, 8, 6) * 86400000", []).unwrap();
    bot.resume();
    bot.wait_until("the old file to go", || !old.exists());
    assert!(new.exists());
}
