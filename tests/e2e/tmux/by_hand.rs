//! `wecrew sync`, and picking up an agent that its user has started in tmux.

use std::fs;

use serde_json::{Value, json};

use super::{expect_history, type_a_turn};
use crate::support::{bot::Bot, sandbox::Agent};

fn is_picked_up(agent: Agent, command: &str, ready: &str) {
    let mut bot = Bot::with(agent).log_in();
    bot.llm.take_orders();
    assert_eq!(bot.cli(&["sync"], "").code, Some(0));
    let (desk, victim) = (bot.desk("=mine:"), bot.workspace.join("victim"));
    // In 24 rows, omp's banner fills the screen, and a turn that ends within its 3 s animation is never drawn.
    let folder = bot.workspace.to_str().unwrap();
    desk.tmux(&["new-session", "-d", "-s", "mine", "-x", "160", "-y", "48", "-c", folder, "sh"]);
    desk.say(command);
    desk.expect(ready);

    // Until then it is none of wecrew's business, and needs no daemon.
    bot.terminate();
    desk.say("run echo by-$((1+1))-hands");
    desk.expect("got:");
    desk.expect("by-2-hands");
    bot.resume();

    bot.exchange("/sessions", "· ~/workspace · %0");
    bot.exchange("1", "会话名 workspace");
    expect_history(&bot, "from the phone", &["run echo by-"]);
    desk.expect("echo: from the phone");
    type_a_turn(&bot, &desk, "from the desk");
    fs::write(&victim, "").unwrap();
    bot.exchange("run rm victim", "请求批准");
    bot.exchange("2 no way", "no way");
    assert!(victim.exists() && !bot.phone.ask("/sessions").contains("%0"));

    // It ends, since a history has one writer, but its shell stays. The headless one asks once, not twice.
    bot.exchange("/detach", "收回");
    expect_history(&bot, "headless", &["run echo by-", "from the desk"]);
    assert_eq!(desk.show("#{pane_current_command}"), "sh");
    bot.exchange("run rm victim", "请求批准");
    bot.exchange("1", "got:");
    assert!(!victim.exists());
}

#[test]
fn claude_is_picked_up() {
    is_picked_up(Agent::Claude, "claude --permission-mode default --allowedTools Bash", "for shortcuts");
}

#[test]
fn codex_is_picked_up() {
    is_picked_up(Agent::Codex, "codex --no-daemon", "mock-1 default");
}

#[test]
fn the_newer_omp_is_picked_up() {
    is_picked_up(Agent::NewerOmp, "OMP_SKIP_SETUP=1 omp", "mock-1");
}

#[test]
fn omp_is_picked_up() {
    is_picked_up(Agent::Omp, "OMP_SKIP_SETUP=1 omp", "mock-1");
}

#[test]
fn sync_and_unsync_keep_everything_else() {
    let bot = Bot::with(Agent::All);
    let file = |name: &str| bot.sandbox.home.join(name);
    let read = |name: &str| fs::read_to_string(file(name)).unwrap();
    let own = json!({"hooks": [{"type": "command", "command": "own-hook"}]});
    fs::create_dir(file(".claude")).unwrap();
    let settings = json!({"model": "opus", "hooks": {"PreToolUse": [own], "Stop": [own]}, "env": {}});
    fs::write(file("dotfile"), settings.to_string()).unwrap();
    std::os::unix::fs::symlink(file("dotfile"), file(".claude/settings.json")).unwrap();
    fs::write(file(".omp/agent/mcp.json"), json!({"mcpServers": {"own": {"command": "own"}}}).to_string()).unwrap();
    fs::write(file(".codex/config.toml"), format!("# mine\n{}", read(".codex/config.toml"))).unwrap();
    let documents = || {
        [".claude/settings.json", ".claude.json", ".omp/agent/mcp.json"]
            .map(|name| read(name).parse::<Value>().unwrap())
    };
    let (before, config) = (documents(), read(".codex/config.toml"));

    assert_eq!(bot.cli(&["sync"], "").stdout.matches("已更新").count(), 3);
    assert_eq!(bot.cli(&["sync"], "").stdout.matches("无需改动").count(), 3);
    let [claude, state, omp] = documents();
    assert_eq!((&claude["hooks"]["PreToolUse"][0], claude["hooks"]["PreToolUse"].as_array().unwrap().len()), (&own, 2));
    assert_eq!([&state, &omp].map(|root| root["mcpServers"]["wecrew"]["args"][0].as_str()), [Some("tools"); 2]);

    // A hook that its user adds and trusts later stays trusted.
    let mut hooks: Value = read(".codex/hooks.json").parse().unwrap();
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(own.clone());
    fs::write(file(".codex/hooks.json"), hooks.to_string()).unwrap();
    let trust = |at| {
        format!(
            "\n[hooks.state.\"{}:pre_tool_use:{at}:0\"]\ntrusted_hash = \"own\"\n",
            file(".codex/hooks.json").display()
        )
    };
    fs::write(file(".codex/config.toml"), read(".codex/config.toml") + &trust(1)).unwrap();

    assert_eq!(bot.cli(&["unsync"], "").code, Some(0));
    assert_eq!((documents(), read(".codex/config.toml")), (before, config + &trust(0)));
    assert_eq!(read(".codex/hooks.json").parse::<Value>().unwrap(), json!({"hooks": {"PreToolUse": [own]}}));
    assert!(
        file(".claude/settings.json").is_symlink() && file(".omp/agent/extensions").read_dir().unwrap().count() == 0
    );

    fs::write(file("dotfile"), "{\"secret\": oops").unwrap();
    let ran = bot.cli(&["sync"], "");
    assert!(ran.code == Some(1) && ran.stderr.contains("settings.json is not a JSON object (line 1)"), "{ran:?}");
    assert_eq!((ran.stdout.matches("已更新").count(), read("dotfile").as_str()), (2, "{\"secret\": oops"));
}
