//! Tencent's own clients against the simulators, so that the simulators and wecrew do not merely share a mistake.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command},
};

use tempfile::TempDir;

use crate::support::{
    ilink::{Ilink, Kind, LoginStep},
    sandbox::find_program,
    wait::{Journal, PATIENCE, poll},
    wecom::{BOT_ID, SECRET, Wecom},
};

/// A script of tests/tencent, in an emptied environment.
struct Script {
    child: Child,
    output: PathBuf,
    _home: TempDir,
}

impl Script {
    fn start(name: &str, arguments: &[&str], journal: &Journal) -> Script {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tencent");
        assert!(folder.join("node_modules").exists(), "Tencent's clients are missing; tests/run installs them");
        let home = tempfile::tempdir().unwrap();
        let output = home.path().join("output");
        journal.attach(output.clone());
        let file = File::create(&output).unwrap();
        let mut node = Command::new(find_program("node"));
        node.arg(folder.join(name)).args(arguments).env_clear().env("HOME", home.path()).env("TMPDIR", home.path());
        Script { child: node.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap(), output, _home: home }
    }

    #[track_caller]
    fn expect(&self, words: &str) {
        let printed = poll(PATIENCE, || fs::read_to_string(&self.output).unwrap().contains(words).then_some(()));
        assert!(printed.is_some(), "timed out waiting for the script to print {words:?}");
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- the script said\n{}", fs::read_to_string(&self.output).unwrap_or_default());
        }
    }
}

#[test]
fn tencents_wecom_sdk_is_at_home_with_the_simulator() {
    let journal = Journal::default();
    let wecom = Wecom::start(journal.clone());
    Script::start("wecom.mjs", &[&wecom.url(), BOT_ID, "wrong"], &journal).expect("853000");
    let script = Script::start("wecom.mjs", &[&wecom.url(), BOT_ID, SECRET], &journal);
    script.expect("authenticated");

    let lin = wecom.private("lin");
    assert_eq!(lin.ask("你\u{1}好"), "echo: 你好");
    assert_eq!(wecom.group("wrAbC", "mei").ask("在吗"), "echo: @小助手 在吗");

    let bytes = Vec::from_iter((0..1_200_015).map(|at| (at % 251) as u8));
    lin.send(lin.media("file", Some("季度 报告.pdf"), &bytes));
    let file = lin.expect_kind("file");
    assert!(file.text == "季度 报告.pdf" && file.bytes == bytes);

    lin.say("card");
    let card = lin.expect_kind("template_card").card;
    lin.click(&card, &[1]);
    lin.expect_title(&card, "picked b");
    assert!(lin.ask("too long").starts_with("refused") && lin.ask("card").starts_with("refused"));
    let rules =
        ["aibot_respond_msg: `content` has at most 20480 bytes", "aibot_send_msg: a `task_id` is never used again"];
    assert_eq!(wecom.take_violations(), rules);

    wecom.cut();
    wecom.wait_for_subscriptions(2);
    assert_eq!(lin.ask("回来了"), "echo: 回来了");
    wecom.kick();
    script.expect("kicked");
}

#[test]
fn tencents_ilink_client_is_at_home_with_the_simulator() {
    let journal = Journal::default();
    let ilink = Ilink::start(journal.clone());
    ilink.behave(|server| server.needs_md5 = false);
    let _script = Script::start("ilink.mjs", &[&ilink.base_url(), &ilink.cdn_url()], &journal);
    ilink.script_login([LoginStep::Scanned]);
    let phone = ilink.scan("lin");
    assert_eq!(phone.ask("你好"), "echo: 你好");
    phone.expect_typing(true);

    phone.photo(b"a photo");
    assert_eq!(phone.expect_media(Kind::Image).bytes, b"a photo");
    phone.video(b"a video of 16 B.");
    assert_eq!(phone.expect_media(Kind::Video).bytes, b"a video of 16 B.");
    phone.file("问候.txt", b"a file");
    let file = phone.expect_media(Kind::File);
    assert_eq!((file.text.as_str(), file.bytes.as_slice()), ("问候.txt", &b"a file"[..]));
}
