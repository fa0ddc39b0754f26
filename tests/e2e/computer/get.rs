//! `/get`.

use std::fs;

use crate::support::{bot::Bot, ilink::Kind, picture::png, sandbox::Agent};

#[test]
fn a_file_is_sent_however_its_path_is_written_unless_it_holds_a_secret() {
    let bot = Bot::with(Agent::Omp)
        .config("files.max_send_mb = 1")
        .env("SHOP_API_KEY", "a-value-that-must-not-show")
        .log_in();
    bot.sh("mkdir -p docs/deep ~/.ssh ~/vault; echo report >'docs/周 报.md'; echo home >~/Plan.txt; : >empty
        echo x >docs/deep/readme.md; head -c 2000000 /dev/zero >big.bin; mkfifo pipe
        echo A=1 >.env; echo A= >.env.example; echo private >~/.ssh/deploy; ln -s ~/.ssh/deploy innocent.txt
        echo x >~/vault/config; ln -s ~/vault ~/.kube; echo 'using a-value-that-must-not-show' >run.log");
    let absolute = format!("{}/docs/周 报.md", bot.workspace.display());
    for path in ["docs/周 报.md", "\"docs/周 报.md\"", "“docs/周 报.md”", r"./docs/周\ 报.md", &absolute] {
        bot.phone.say(&format!("/get {path}"));
        let file = bot.phone.expect_media(Kind::File);
        assert_eq!((&*file.text, &*file.bytes), ("周 报.md", &b"report\n"[..]), "{path}");
    }
    for (path, bytes) in [("~/Plan.txt", "home\n"), ("../Plan.txt", "home\n"), (".env.example", "A=\n")] {
        bot.phone.say(&format!("/get {path}"));
        assert_eq!(bot.phone.expect_media(Kind::File).bytes, bytes.as_bytes());
    }
    fs::write(bot.workspace.join("shot.png"), png()).unwrap();
    bot.phone.say("/get shot.png");
    assert_eq!(bot.phone.expect_media(Kind::Image).bytes, png());

    let own = |name: &str| bot.home.join(name).display().to_string();
    for (path, reply) in [
        ("docs", "是目录"),
        ("REDAME.md", "【1】docs/deep/readme.md"),
        ("nowhere/nothing.txt", "相对路径从"),
        ("big.bin", "超过 1 MB"),
        ("empty", "是空的"),
        ("pipe", "不是普通文件"),
        (".env", "是凭据"),
        ("~/.ssh/deploy", "是凭据"),
        ("innocent.txt", "是凭据"),
        ("~/vault/config", "是凭据"),
        (&own("http-token"), "是凭据"),
        (&own("config.toml"), "是凭据"),
        ("run.log", "有你的密钥"),
    ] {
        let said = bot.phone.ask(&format!("/get {path}"));
        assert!(said.contains(reply), "{path}: {said}");
    }
    assert!(bot.llm.requests().is_empty());
}
