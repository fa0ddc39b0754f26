//! The service, sleep, long absences, backups and upgrades.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use crate::support::{
    bot::Bot,
    sandbox::{Agent, find_program},
};

impl Bot {
    /// Stands in for a program that would change this machine. Gives the file in which its arguments are noted.
    pub fn stand_in(&self, name: &str, script: &str) -> PathBuf {
        let calls = self.sandbox.path(&format!("{name}.calls"));
        self.sandbox.put_script(name, &format!("echo \"$*\" >> {calls:?}\n{script}"));
        fs::write(&calls, "").unwrap();
        calls
    }
}

/// With the content of those that are files.
fn entries(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

#[test]
fn the_service_is_installed_checked_and_removed_and_the_data_stays() {
    let bot = Bot::with(Agent::None).env("MY_API_KEY", "50% \"of\" $it\\\n").env("OTHER_TOKEN", "not-carried");
    let bot = bot.env("HF_ENDPOINT", "https://mirror.invalid").env("SSL_CERT_FILE", "/etc/company.pem");
    let home = bot.sandbox.home.join("我的 100% home");
    let (bot, units) = (bot.env("WECREW_HOME", &home), home.with_file_name(".config/systemd/user"));
    let complaint = |arguments: &[&str]| bot.cli(arguments, "").stderr;
    assert!(complaint(&["service", "install"]).contains("请在 tmux 里运行") && entries(&units).is_empty());
    assert!(complaint(&["service", "install", "--env", "UNSET=hunter2"]).contains("环境变量 UNSET 没有设置"));

    let calls = bot.stand_in("systemctl", "[ $2 != is-active ] || [ ! -e ~/stopped ]");
    let said = bot.output_of(&["service", "install", "--env", "MY_API_KEY"]);
    assert!(said.contains("OTHER_TOKEN") && !said.contains("MY_API_KEY") && !said.contains("not-carried"), "{said}");
    let unit = entries(&units).into_keys().next().unwrap();
    let text = fs::read_to_string(&unit).unwrap();
    for line in [
        format!("ExecStart=\"{}/我的 100%% home/bin/wecrew\" run", bot.sandbox.home.display()),
        format!("Environment=\"PATH={}\"", bot.sandbox.path("bin").display()),
        format!("Environment=\"WECREW_HOME={}/我的 100%% home\"", bot.sandbox.home.display()),
        r#"Environment="MY_API_KEY=50%% \"of\" $it\\\x0a""#.into(),
        r#"Environment="HF_ENDPOINT=https://mirror.invalid""#.into(),
        r#"Environment="SSL_CERT_FILE=/etc/company.pem""#.into(),
        "KillMode=process".into(),
    ] {
        assert!(text.lines().any(|written| written == line), "{line} is not in {text}");
    }
    assert!(!text.contains("not-carried") && unit.metadata().unwrap().permissions().mode() & 0o077 == 0);
    // It reads the file, and talks to no manager.
    let verdict = bot.sandbox.command(find_program("systemd-analyze")).arg("verify").arg(&unit).output().unwrap();
    let name = unit.file_stem().unwrap().to_str().unwrap();
    assert!(verdict.status.success() && !String::from_utf8_lossy(&verdict.stderr).contains(name), "{verdict:?}");

    assert!(bot.output_of(&["service", "status"]).contains("正在运行"));
    fs::write(bot.sandbox.home.join("stopped"), "").unwrap();
    assert_eq!(bot.cli(&["service", "status"], "").code, Some(1));
    assert!(bot.cli(&["doctor"], "").stdout.contains(&format!("journalctl --user -u {name}")));

    let claude = bot.sandbox.home.join(".claude");
    fs::create_dir(&claude).unwrap();
    let is_synced = || fs::read_to_string(claude.join("settings.json")).unwrap_or_default().contains("wecrew");
    bot.output_of(&["sync"]);
    assert!(is_synced() && bot.output_of(&["uninstall"]).contains("数据保留在"));
    assert!(!is_synced() && !unit.exists() && home.exists());
    assert!(bot.output_of(&["service", "uninstall"]).contains("没有安装服务"));
    let calls = fs::read_to_string(calls).unwrap().replace(name, "it").replace("--user ", "");
    let changes = Vec::from_iter(calls.lines().filter(|call| *call != "is-active it"));
    assert_eq!(changes, ["daemon-reload", "enable it", "restart it", "disable --now it", "daemon-reload"]);
}

#[test]
fn launchd_is_asked_again_until_the_old_job_has_gone() {
    let bot = Bot::with(Agent::None);
    // As on a Mac, a job is still there for a while after `bootout`.
    let launchd = r#"read -r state <~/job
        case $1:$state in
        bootstrap:gone) echo loaded >~/job ;;
        bootstrap:going) echo nearly >~/job; echo 'Bootstrap failed: 5: Input/output error' >&2; exit 5 ;;
        bootstrap:nearly) echo gone >~/job; exit 5 ;;
        bootout:*) echo going >~/job ;;
        print:loaded) echo 'state = running' ;;
        print:*) exit 113 ;;
        esac"#;
    fs::write(bot.sandbox.home.join("job"), "gone\n").unwrap();
    let calls = bot.stand_in("launchctl", launchd);
    for starts in [1, 4] {
        assert!(bot.output_of(&["service", "install"]).contains("Library/LaunchAgents"));
        assert!(bot.output_of(&["service", "status"]).contains("正在运行"));
        assert_eq!(fs::read_to_string(&calls).unwrap().matches("bootstrap gui/").count(), starts);
    }
}

#[test]
fn a_turn_keeps_the_computer_awake_and_what_waited_an_hour_asks_first() {
    let bot = Bot::with(Agent::Omp).config("keep_awake = true");
    let denies_sleep = r#"case $1 in *sleep) echo denied >&2; exit 1;; esac; shift 3; exec "$@""#;
    let calls = bot.stand_in("systemd-inhibit", denies_sleep);
    let mut bot = bot.log_in();
    let (gates, is_awake) = (bot.llm.take_orders(), |bot: &Bot| bot.runs("cat"));
    bot.phone.say("hold work");
    bot.wait_until("the inhibitor", || is_awake(&bot));
    assert!(fs::read_to_string(calls).unwrap().starts_with("--what=idle:sleep --who=wecrew"));
    gates.open("work");
    bot.phone.expect("finished");
    bot.wait_until("the inhibitor to end", || !is_awake(&bot));

    // One message was queued before the computer went off, and the server kept two more.
    bot.phone.say("hold again");
    gates.wait_at("again");
    bot.exchange("queued", "排队");
    bot.terminate();
    let two_hours_ago = jiff::Timestamp::now().as_millisecond() - 7_200_000;
    let age = format!(
        "UPDATE turns SET created_at = {two_hours_ago};
         INSERT INTO messages (chat, written_at, text) VALUES (2, {two_hours_ago}, 'first'), (2, {two_hours_ago}, 'second')"
    );
    bot.database().execute_batch(&age).unwrap();
    bot.resume();
    let asked = bot.phone.expect("等了一个多小时").text;
    assert!(asked.contains("· queued\n· first\n· second\n【1】"), "{asked}");
    assert_eq!(bot.query::<String>("SELECT state FROM turns WHERE id > 2"), ["held"; 3]);
    bot.phone.say(&format!("{} 1", bot.query::<String>("SELECT code FROM questions ORDER BY id DESC")[0]));
    ["echo: queued", "echo: first", "echo: second"].into_iter().for_each(|words| drop(bot.phone.expect(words)));
    assert_eq!(bot.times_told("等了一个多小时"), 1);
}

#[test]
fn a_backup_of_a_running_home_restores_it_and_a_newer_home_is_left_alone() {
    let mut bot = Bot::with(Agent::None);
    assert!(bot.cli(&["backup"], "").stderr.contains("还没有数据"));
    bot = bot.log_in();
    let notes = bot.workspace.join("notes.txt");
    fs::write(&notes, "The spare key is under the flowerpot.").unwrap();
    bot.output_of(&["files", "add", notes.to_str().unwrap()]);
    bot.exchange("/session new 周报", "已新建");
    fs::create_dir_all(bot.home.join("guests/2")).unwrap();
    fs::write(bot.home.join("guests/2/draft"), "mine").unwrap();
    symlink(&notes, bot.home.join("guests/2/link")).unwrap();

    // A write that is under way is not in the copy, and does not hold it up.
    bot.wait_until("the sends to land", || bot.query::<i64>("SELECT id FROM sends WHERE taken_at IS NULL").is_empty());
    let writer = bot.database();
    writer.execute_batch("BEGIN IMMEDIATE; UPDATE sessions SET name = 'half' WHERE name = '周报'").unwrap();
    let copy = PathBuf::from(bot.output_of(&["backup", "elsewhere"]).trim_end());
    drop(writer);
    assert!(copy.starts_with(bot.sandbox.home.join("elsewhere")) && copy.join("guests/2/link").is_symlink());
    assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(bot.run(copy.join("bin/wecrew"), &["--version"], "").code, Some(0), "the service would start");
    let second = PathBuf::from([(); 2].map(|()| bot.output_of(&["backup"]))[1].trim_end());
    assert!(!second.join("backups").exists() && entries(&bot.home.join("backups")).len() == 2);
    assert!(bot.cli(&["doctor"], "").stdout.contains("最近一次备份"));
    assert!(bot.cli(&["backup", notes.to_str().unwrap()], "").stderr.contains("没能备份到"));

    bot.terminate();
    fs::remove_dir_all(&bot.home).and_then(|()| fs::rename(copy, &bot.home)).unwrap();
    bot.resume();
    bot.exchange("/sessions", "周报");
    bot.exchange("/find flowerpot", "spare key");
    assert_eq!(fs::read_to_string(bot.home.join("guests/2/draft")).unwrap(), "mine");

    bot.terminate();
    bot.database().execute_batch("PRAGMA user_version = 999").unwrap();
    for settings in ["", "key_of_that_release = 1"] {
        bot = bot.config(settings);
        let before = entries(&bot.home);
        for command in [&["run"][..], &["chat"], &["doctor"], &["init", "--approval", "all"], &["files", "search", "a"]]
        {
            let ran = bot.cli(command, "");
            assert!(ran.code == Some(1) && format!("{}{}", ran.stdout, ran.stderr).contains("更新版本"), "{ran:?}");
        }
        assert!(entries(&bot.home) == before, "the home has changed");
    }
}

#[test]
fn bash_completes_the_commands_that_are_for_people() {
    let bot = Bot::with(Agent::None);
    let complete = |words: &str, word: &str, before: &str| {
        let script = bot.output_of(&["completions", "bash"]);
        let count = words.split(' ').count() - 1;
        let ask =
            format!("COMP_WORDS=({words}); COMP_CWORD={count}; _wecrew wecrew {word} {before}; echo ${{COMPREPLY[*]}}");
        fs::write(bot.sandbox.path("script"), script + &ask).unwrap();
        let ran = bot.sandbox.command(find_program("bash")).arg(bot.sandbox.path("script")).output().unwrap();
        String::from_utf8(ran.stdout).unwrap()
    };
    assert_eq!(complete("wecrew service un", "un", "service"), "uninstall\n");
    assert_eq!(complete("wecrew b", "b", "wecrew"), "backup\n");
}
