//! `wecrew init`.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{
    bot::Bot,
    sandbox::Agent,
    wecom::{BOT_ID, SECRET, Wecom},
};

#[test]
fn init_asks_checks_and_saves_and_can_be_run_again() {
    let mut bot = Bot::with(Agent::None);
    let wecom = Wecom::start(bot.journal());
    let (config, secrets) = (bot.home.join("config.toml"), bot.home.join("secrets.toml"));
    let by_hand = format!(
        "{}\n# mine\n[wecom]\nurl = {:?}\n[approval]\nmode = 'off' # for now\n",
        fs::read_to_string(&config).unwrap(),
        wecom.url()
    );
    fs::write(&config, &by_hand).unwrap();

    for (arguments, input, complaint) in [
        (&["init"][..], format!("{BOT_ID}\nwrong-secret\n\n\n\n"), "不接受"),
        (&["init"], format!("{BOT_ID}\n"), "提前结束"),
        (&["init", "--bot-id", BOT_ID], String::new(), "还需要 Secret"),
        (&["init", "--agent", "nobody"], String::new(), "omp"),
    ] {
        let ran = bot.cli(arguments, &input);
        assert!(ran.code == Some(1) && ran.stderr.contains(complaint), "{ran:?}");
    }
    wecom.begin_outage();
    assert!(bot.cli(&["init", "--bot-id", BOT_ID, "--secret", SECRET], "").stderr.contains("--no-check"));
    wecom.end_outage();
    assert_eq!((fs::read_to_string(&config).unwrap(), secrets.exists()), (by_hand, false));

    let ran = bot.cli(&["init"], &format!(" {BOT_ID} \n{SECRET}\nomp\nsometimes\nALL\nn\n"));
    assert!(ran.code == Some(0) && ran.stdout.contains("danger, all, off") && !ran.stdout.contains(SECRET), "{ran:?}");
    let saved = fs::read_to_string(&config).unwrap();
    for kept in ["# mine", "mode = \"all\" # for now", "enabled = false", "default = \"omp\"", "cdn_url"] {
        assert!(saved.contains(kept) && !saved.contains(SECRET), "{saved}");
    }
    assert_eq!(fs::metadata(&secrets).unwrap().permissions().mode() & 0o777, 0o600);

    bot.launch();
    wecom.wait_for_subscriptions(2);
    bot.expect_status("/channels/0/state", "connected");
    assert!(bot.cli(&["init"], "\n\n\n\n\n").stdout.contains("重启后生效"));
    assert_eq!(
        (fs::read_to_string(&config).unwrap(), wecom.subscriptions()),
        (saved, 2),
        "the daemon is left connected"
    );
    bot.output_of(&["init", "--approval", "danger"]);
    assert!(fs::read_to_string(&config).unwrap().contains("mode = \"danger\""));
    assert!(!(bot.log() + &bot.stdout() + &bot.stderr()).contains(SECRET));
}

#[test]
fn a_secret_that_is_missing_wrong_or_misplaced_is_explained() {
    let mut bot = Bot::with(Agent::None).config("weixin.enabled = false");
    let wecom = Wecom::start(bot.journal());
    bot = bot.config(&format!("[wecom]\nbot_id = {BOT_ID:?}\nurl = {:?}", wecom.url()));
    assert!(bot.cli(&["doctor"], "").stdout.contains("✗ 缺少企业微信机器人的 Secret"));

    fs::write(bot.home.join("secrets.toml"), "[wecom]\nsecret = not-in-quotes").unwrap();
    let complaint = bot.cli(&["run"], "").stderr;
    assert!(complaint.contains("secrets.toml 不是有效的 TOML") && !complaint.contains("not-in-quotes"), "{complaint}");

    fs::write(bot.home.join("secrets.toml"), "[wecom]\nsecret = 'an-old-secret'").unwrap();
    bot.launch();
    bot.expect_status("/channels/0/state", "refused");
    assert!(bot.output_of(&["status"]).contains("wecrew init"));

    bot = bot.config("wecom.secret = 'in-the-wrong-file'");
    assert!(bot.cli(&["doctor"], "").stdout.contains("要写在 secrets.toml"));
}
