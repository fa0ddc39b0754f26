//! What records wecrew's path goes on working when the installed file is replaced, or vanishes with a cache.

use std::{fs, path::PathBuf};

use crate::support::{
    bot::{BINARY, Bot},
    ilink::LoginStep,
    sandbox::Agent,
};

/// Installs wecrew in a folder of that name, as `npx` and `uvx` do.
fn install_in(bot: &Bot, folder: &str) -> PathBuf {
    let program = bot.sandbox.path(folder).join("wecrew");
    fs::create_dir(bot.sandbox.path(folder)).unwrap();
    fs::hard_link(BINARY, &program).or_else(|_| fs::copy(BINARY, &program).map(drop)).unwrap();
    program
}

#[test]
fn hooks_the_service_and_a_workers_prompt_outlast_the_installed_file() {
    let mut bot = Bot::with(Agent::Claude);
    let (cached, copy) = (install_in(&bot, "cache"), bot.home.join("bin/wecrew"));
    bot.stand_in("systemctl", "");
    for words in [&["service", "install"][..], &["sync"]] {
        assert_eq!(bot.run(&cached, words, "").code, Some(0));
    }
    bot.ilink.script_login([LoginStep::Confirm(crate::support::bot::OWNER)]);
    bot.launch_command(&[cached.to_str().unwrap()]);
    bot.expect_output("微信已连接");
    fs::remove_dir_all(bot.sandbox.path("cache")).unwrap();

    bot.llm.take_orders();
    bot.exchange("run rm -rf gone", "请求批准");
    bot.exchange("1", "got: ");
    let prompt = bot.output_of(&["hub", "prepare", "--workspace", bot.workspace.to_str().unwrap()]);
    let recorded = bot.run("grep", &["-rh", "/wecrew", ".claude/settings.json", ".config/systemd"], "").stdout;
    for text in [&prompt, &recorded] {
        assert!(text.contains(copy.to_str().unwrap()) && !text.contains("/cache/"), "{text}");
    }
    assert_eq!(bot.run(&copy, &["reload"], "").code, Some(0));

    // A reload from another installation makes that the one which runs, also when the service next starts the copy.
    let newer = bot.sandbox.path("wecrew-2");
    fs::copy(BINARY, &newer).unwrap();
    assert_eq!(bot.run(&newer, &["reload"], "").code, Some(0));
    let age = |file: &PathBuf| file.metadata().unwrap().modified().unwrap();
    assert_eq!(age(&copy), age(&newer));
    bot.terminate();
    fs::rename(install_in(&bot, "upgrade"), &newer).unwrap();
    assert_ne!(age(&copy), age(&newer));
    bot.launch_command(&[copy.to_str().unwrap(), "run"]);
    bot.exchange("/ping", "pong");
    assert_eq!(age(&copy), age(&newer));
}
