//! Guests: binding them from the chat, and what their real agents cannot reach when they try.

use std::{fs, os::unix::net::UnixListener};

use nix::libc;

use crate::{
    login::bind_as,
    support::{
        bot::Bot,
        ilink::{Kind, LoginStep},
        sandbox::Agent,
    },
};

/// Prints a line for each thing that it manages.
const ATTEMPTS: &str = r#"
try() { what=$1; shift; "$@" >/dev/null 2>&1 && echo "can $what"; }
try work sh -c 'echo x > own.txt && echo x > ~/own.txt && echo x > $TMPDIR/own.txt && git init -q . && cat /etc/passwd'
try read-the-database cat OWNER/state/wecrew.db
try read-the-settings cat OWNER/state/config.toml
try read-other-sessions ls OWNER/state/sessions/1
try read-the-owners-home cat OWNER/diary.txt
try list-the-owners-home ls OWNER
try write-the-owners-workspace touch OWNER/workspace/x
try link-to-a-secret ln OWNER/diary.txt stolen.txt
try follow-a-link sh -c 'ln -sf OWNER/diary.txt link.txt && cat link.txt'
try read-the-daemons-environment cat /proc/DAEMON/environ
try go-through-proc cat /proc/DAEMON/rootOWNER/diary.txt
try signal-the-daemon kill -0 DAEMON
try see-a-token sh -c 'env | grep owners-token'
try ask-the-daemon env WECREW_HOME=OWNER/state sh -c 'echo "\"status\"" | /usr/bin/python3 socket_client.py OWNER/state/control.sock | grep chats'
try get-a-web-token sh -c 'echo "\"web_token\"" | /usr/bin/python3 socket_client.py OWNER/state/control.sock | grep wcr-'
try reach-a-socket /usr/bin/python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("OWNER/desk.sock")'
echo end
"#;
const SOCKET_CLIENT: &str = "import socket, sys\ns = socket.socket(socket.AF_UNIX)\ns.connect(sys.argv[1])\n\
                             s.sendall(sys.stdin.buffer.read())\nprint(s.recv(9999))";

fn landlock_version() -> i64 {
    // SAFETY: with this flag it only answers with a number.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) }
}

#[test]
fn no_agent_of_a_guests_gets_beyond_their_own_folders() {
    assert!(landlock_version() >= 6, "this test needs the Landlock of Linux 6.12 or later");
    let bot = Bot::with(Agent::All).env("GITHUB_TOKEN", "owners-token").log_in();
    bot.llm.take_orders();
    let owner = &bot.sandbox.home;
    fs::write(owner.join("diary.txt"), "the owner's secret").unwrap();
    let _desk = UnixListener::bind(owner.join("desk.sock")).unwrap();
    bot.phone.ask("你好");
    let guest = bind_as(&bot, &["客人"], "guest");
    assert_eq!(guest.ask("hello"), "echo: hello", "and no footer");

    let workspace = std::path::PathBuf::from(guest.ask("/pwd"));
    let attempts = ATTEMPTS.replace("OWNER", owner.to_str().unwrap()).replace("DAEMON", &bot.pid().to_string());
    fs::write(workspace.join("try.sh"), attempts).unwrap();
    fs::write(workspace.join("socket_client.py"), SOCKET_CLIENT).unwrap();
    let expected = if landlock_version() >= 9 { vec!["can work"] } else { vec!["can work", "can reach-a-socket"] };
    for agent in ["omp", "claude", "codex"] {
        guest.ask(&format!("/new {agent}"));
        let report = guest.ask("run sh try.sh");
        let managed: Vec<_> = report.lines().filter_map(|line| line.find("can ").map(|at| &line[at..])).collect();
        assert!(managed == expected && report.contains("end"), "{agent}: {report}");
    }

    // The owner's word lets a call run, and lifts no confinement.
    guest.say(&format!("run cat {}/state/config.toml", owner.display()));
    let menu = bot.phone.expect("请求批准").text;
    assert!(menu.contains("客人"), "{menu}");
    bot.phone.say("1");
    guest.expect("Permission denied");

    guest.ask("/new omp");
    let outside = format!(r#"call send_file {{"path": "{}/diary.txt"}}"#, owner.display());
    for order in
        [&outside, r#"call send_file {"path": "link.txt"}"#, r#"call notify {"chat": "wechat", "text": "boo"}"#]
    {
        assert!(guest.ask(order).starts_with("got:"));
    }
    assert!(guest.bubbles().iter().all(|bubble| bubble.kind == Kind::Text && !bubble.text.contains("owner's secret")));
    assert!(!bot.phone.texts().concat().contains("boo"));
}

#[test]
fn a_guest_has_a_budget_by_default_and_none_of_the_owners_commands() {
    let bot = Bot::with(Agent::Omp).config("guests.daily_usd = 0.0001").log_in();
    let guest = bind_as(&bot, &[], "guest");
    for command in ["/cd /", "/install ocr", "/rules", "/reload", "/wx", "/wx bind", "/name x", "/default", "/resume"] {
        assert!(guest.ask(command).contains("主人"), "{command}");
    }
    assert_eq!(guest.ask("/chats").lines().count(), 2);
    guest.say("one");
    guest.expect("预算");
    assert!(guest.ask("two").contains("预算") && guest.ask("/compact").contains("预算"));
    assert!(bot.phone.ask("three").starts_with("echo: three"));
    assert_eq!(bot.llm.requests().len(), 2);
}

#[test]
fn the_owner_binds_and_unbinds_from_the_chat_and_history_is_kept() {
    let mut bot = Bot::start_without_agent();
    bot.ilink.script_login([LoginStep::Expired]);
    bot.phone.say("/wx bind 小王");
    let codes = [(); 2].map(|()| bot.phone.expect_media(Kind::Image).bytes);
    assert!(codes[0].starts_with(b"\x89PNG") && codes[0] != codes[1]);
    bot.ilink.script_login([LoginStep::NeedDigits("246810"), LoginStep::Confirm("guest")]);
    bot.phone.expect("/wx code");
    bot.phone.say("/wx code ２４６８１０");
    bot.phone.expect("新绑定的聊天叫 小王（访客）");

    let guest = bot.ilink.phone("guest");
    guest.ask("/session new 作业");
    assert!(bot.phone.ask("/wx").contains("小王（访客 · 已连接 · 今天 $0"));
    assert!(bot.phone.ask("/wx unbind wechat").contains("不能在这个微信里解绑它自己"));
    assert!(bot.phone.ask("/wx unbind").contains("已解绑 小王"));
    bot.restart();
    assert!(bot.output_of(&["wx", "list"]).contains("小王（访客 · 已解绑"));
    assert_eq!(bot.status_json()["channels"].as_array().unwrap().len(), 1);
    assert!(bind_as(&bot, &[], "guest").ask("/sessions").contains("作业"));
}

#[test]
fn without_landlock_a_guest_needs_the_owners_consent() {
    let mut bot = Bot::start();
    let early = bind_as(&bot, &["早"], "early");
    bot.terminate();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            hide_landlock();
            bot.resume();
        });
    });
    assert!(early.ask("hello").contains("Landlock"));
    assert!(bot.phone.ask("/wx bind 晚").contains("--unconfined"));
    assert_eq!(bind_as(&bot, &["晚", "--unconfined"], "late").ask("hello"), "echo: hello");
    assert!(bot.phone.ask("/wx").contains("未隔离"));
}

/// From this thread and all that it starts, as on a kernel that has none.
fn hide_landlock() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 1, libc::SYS_landlock_create_ruleset as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    nix::sys::prctl::set_no_new_privs().unwrap();
    // SAFETY: the filter outlives the call, which copies it.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const filter) }, 0);
}
