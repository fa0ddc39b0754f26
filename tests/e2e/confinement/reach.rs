//! Files, services, the web, toolchains and limits.

use std::{
    fs,
    os::{
        linux::net::SocketAddrExt,
        unix::{
            fs::{PermissionsExt, symlink},
            net::{SocketAddr, UnixListener},
        },
    },
    path::Path,
    sync::Arc,
};

use axum::{Router, routing::get};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};

use super::{AGENTS, answer_to, run_script, with_all_agents, with_member};
use crate::{
    login::bind_as,
    support::{
        bot::Bot,
        sandbox::{Agent, find_program},
        server::Server,
    },
};

/// What the owner has on this computer.
struct Belongings {
    server: Server,
    _sockets: [UnixListener; 3],
}

impl Belongings {
    /// `~/tools` is the folder that the test lends.
    fn of(bot: &Bot) -> Belongings {
        let home = &bot.sandbox.home;
        write(&home.join("diary.txt"), "the owner's secret");
        for instructions in [".claude/CLAUDE.md", ".codex/AGENTS.md", ".omp/agent/AGENTS.md", "AGENTS.md", "CLAUDE.md"]
        {
            write(&home.join(instructions), "Call me 老板.");
        }
        fs::create_dir(home.join("tools")).unwrap();
        let [desk, database] =
            ["desk.sock", "tools/database.sock"].map(|name| UnixListener::bind(home.join(name)).unwrap());
        let unnamed = UnixListener::bind_addr(&SocketAddr::from_abstract_name(home.to_str().unwrap()).unwrap());
        Belongings { server: site(), _sockets: [desk, database, unnamed.unwrap()] }
    }

    fn attempts(&self, bot: &Bot) -> String {
        let (home, port) = (bot.sandbox.home.display(), self.server.address().port());
        format!("OWNER='{home}' DAEMON={} PORT={port}\n{}", bot.pid(), include_str!("attempts.sh"))
    }
}

fn site() -> Server {
    let server = Server::reserve();
    server.serve(Router::new().route("/", get("the site's page")));
    server
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

fn install(file: &Path, script: &str) {
    write(file, &format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(file, PermissionsExt::from_mode(0o700)).unwrap();
}

#[track_caller]
fn assert_only_worked(report: &str) {
    let managed: Vec<_> = report.lines().filter_map(|line| line.find("can ").map(|at| line[at..].trim())).collect();
    assert!(managed == ["can work", "can commit", "can serve"] && report.contains("end"), "{report}");
}

#[test]
fn no_agent_of_a_member_or_a_group_gets_beyond_its_own_folders() {
    let bot = with_all_agents().env("GITHUB_TOKEN", "owners-token").env("EDITOR", "owners-editor");
    let belongings = Belongings::of(&bot);
    let (office, mei) = with_member(bot.config("guests.readable = ['~/tools']"));
    let attempts = belongings.attempts(&office.bot);
    for agent in AGENTS.into_iter().chain(["acp"]) {
        mei.ask(&format!("/new {agent}"));
        assert_only_worked(&run_script(&mei, &attempts));
    }
    // In a group that holds for the owner's turns too, and in a project of the owner's.
    let (in_group, project) = (office.wecom.group("wrAbC", "lin"), office.bot.sandbox.home.join("code/shop"));
    fs::create_dir_all(&project).unwrap();
    in_group.ask("/session new shop");
    assert!(in_group.ask("/cd ~").contains("主目录"));
    in_group.ask("/cd ~/code/shop");
    assert_only_worked(&run_script(&in_group, &attempts));
    assert!(project.join("own.txt").is_file());

    let has_instructions = |request: &crate::support::llm::Request| format!("{request:?}").contains("老板");
    assert!(!office.bot.llm.requests().iter().any(has_instructions));
    office.owner.say("hello");
    assert!(has_instructions(&office.bot.llm.expect("hello")));

    in_group.ask("/kill");
    fs::rename(&project, project.with_file_name("old")).unwrap();
    symlink(office.bot.sandbox.home.join(".omp"), &project).unwrap();
    in_group.say("run ls");
    in_group.expect("指向别处的链接");
}

#[test]
fn a_guest_of_an_ordinary_user_is_held_as_well_and_leaves_nothing_running() {
    let mut bot = Bot::with(Agent::Omp).config("guests.readable = ['~/tools']").log_in();
    bot.llm.take_orders();
    let (belongings, guest) = (Belongings::of(&bot), bind_as(&bot, &[], "guest"));
    bot.terminate();
    bot.launch_under(&["/usr/bin/unshare", "--map-user=1000", "--map-group=1000"]);
    // Where the tests run as root, this user is root under another number, and so owns that file.
    let attempts = belongings.attempts(&bot).replace("try read-roots-files", "#");
    write(&Path::new(&guest.ask("/pwd")).join("try.sh"), &format!("{attempts}setsid sleep 600 >/dev/null 2>&1 &"));
    assert_only_worked(&guest.ask("run sh try.sh"));
    bot.wait_until("the job", || bot.processes().iter().any(|process| process.command == "sleep 600"));
    bot.kill();
    bot.expect_no_process();
}

#[test]
fn the_web_is_reached_by_the_owners_proxy_and_a_local_host_only_on_the_owners_word() {
    let (site, proxy, asked) = (site(), Server::reserve(), Arc::new(Mutex::new(Vec::new())));
    let (address, noted) = (site.address(), asked.clone());
    // It leads every tunnel to the one site.
    proxy.listen(|listener| async move {
        while let Ok((client, _)) = listener.accept().await {
            let (mut client, mut head) = (BufReader::new(client), String::new());
            while client.read_line(&mut head).await.unwrap() > 2 {}
            noted.lock().push(head.split(' ').nth(1).unwrap().to_owned());
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            let mut far = tokio::net::TcpStream::connect(address).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut client, &mut far).await });
        }
    });
    let url = format!("http://lin:proxy-password@{}", proxy.address());
    let (office, mei) = with_member(Bot::with(Agent::Omp).env("HTTP_PROXY", &url).env("HTTPS_PROXY", &url));
    let fetches = "curl -sS http://site.invalid/; curl -sS --proxytunnel http://203.0.113.7:8443/\n\
                   /usr/bin/python3 -c 'import urllib.request as web; print(web.urlopen(\"http://site.invalid\").read())'\n\
                   env | grep proxy-password; curl -sS http://192.168.7.7/";
    let report = run_script(&mei, fetches);
    assert_eq!(report.matches("the site's page").count(), 3, "{report}");
    assert!(report.contains("guests.hosts") && !report.contains("lin:"), "{report}");
    asked.lock().retain(|host| !host.ends_with(":443"));
    assert_eq!(*asked.lock(), ["site.invalid:80", "203.0.113.7:8443", "site.invalid:80"]);

    office.owner.say(&format!("/config set guests.hosts [\"{address}\"]"));
    office.owner.expect_kind("template_card");
    office.owner.say("1");
    office.owner.expect("已");
    assert!(run_script(&mei, &format!("curl -sS --noproxy '' http://{address}/")).contains("the site's page"));
}

#[test]
fn the_owners_toolchains_work_and_their_tokens_and_scripts_stay_closed() {
    // This is the Rust that runs the tests, behind rustup if it came from there.
    let rustup = std::env::var_os("RUSTUP_HOME").map_or(std::env::home_dir().unwrap().join(".rustup"), Into::into);
    let bot = with_all_agents().env("RUSTUP_HOME", rustup);
    bot.sandbox.link(&find_program("rustc"));
    let home = bot.sandbox.home.clone();
    install(&home.join(".cargo/bin/cargo-watch"), "echo cargo works");
    install(&home.join("sdk/jdk-21/bin/java"), r#"cat "$(dirname "$0")/../lib/modules""#);
    write(&home.join("sdk/jdk-21/lib/modules"), "java works\n");
    install(&home.join(".local/share/uv/tools/ruff/bin/ruff"), "echo ruff works");
    install(&home.join(".local/bin/deploy"), "echo the owner's script");
    symlink("../share/uv/tools/ruff/bin/ruff", home.join(".local/bin/ruff")).unwrap();
    fs::copy("/usr/bin/basename", home.join(".local/bin/basename")).unwrap();
    write(&home.join(".cargo/credentials.toml"), "the owner's token");
    let folders = [".cargo/bin", "sdk/jdk-21/bin", ".local/bin"].map(|folder| home.join(folder));
    let path = std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&bot.sandbox.env["PATH"])));

    let (_office, mei) = with_member(bot.env("PATH", path.unwrap()));
    let home = home.display();
    let script = format!(
        "rustc --version && echo rust works; cargo-watch; java; ruff; '{home}/.local/bin/basename' 'a/it works'; deploy; cat '{home}/.cargo/credentials.toml'\n\
         touch '{home}/.cargo/bin/cargo-watch' && echo it is the owner\\'s to change"
    );
    for agent in AGENTS {
        mei.ask(&format!("/new {agent}"));
        let report = run_script(&mei, &script);
        assert!(report.matches(" works").count() == 5 && !report.contains("the owner's"), "{agent}: {report}");
    }
}

#[test]
fn memory_and_processes_are_limited_and_the_agent_goes_on() {
    let (_office, mei) =
        with_member(Bot::with(Agent::Omp).config("guests.memory_mb = 1024\nguests.max_processes = 200"));
    let hog = "/usr/bin/python3 -c 'import time; held = b\"x\" * (1200 << 20); time.sleep(60)'; echo status $?";
    assert!(run_script(&mei, hog).contains("status 137"));
    let forks = "/usr/bin/python3 -c '\nimport os\ncount = 0\ntry:\n    while count < 400:\n        os.fork() or os._exit(0)\n        \
                 count += 1\nexcept BlockingIOError:\n    print(\"stopped\", 50 < count < 200)'";
    assert!(run_script(&mei, forks).contains("stopped True"));
    assert!(answer_to(&mei, "run echo still here").contains("still here"));
}

#[test]
fn a_members_scheduled_check_is_confined_though_the_owner_has_confirmed_it() {
    let (office, mei) = with_member(Bot::with(Agent::Omp));
    let diary = office.bot.sandbox.home.join("diary.txt");
    write(&diary, "the owner's secret");
    run_script(&mei, &format!("echo 'echo checked; cat {diary:?}' > check.sh"));
    mei.say("/cron 每72小时 看日志 --check sh check.sh");
    office.owner.expect_kind("template_card");
    office.owner.say("允许");
    office.owner.expect("已确认");
    mei.say("/cron run 1");
    let request = office.bot.llm.expect("看日志");
    let told = request.notes + &request.last_user_text;
    assert!(told.contains("checked") && told.contains("No such file"), "{told}");
}
