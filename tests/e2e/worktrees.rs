//! Worktrees: a person's own, a ticket's members', and those that `spawn` and the hub ask for.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{bot::Bot, llm::Part, sandbox::Agent, wecom::Office};
use crate::undo::kill_halfway;

fn in_repository(agent: Agent) -> Bot {
    let bot = Bot::with(agent).config("weixin.send_cap = 50");
    bot.sh("seq 20 >a; echo b >b; printf '.env\n*.db\nnode_modules\nbuild\n' >.gitignore; commit");
    let bot = bot.log_in();
    bot.llm.take_orders();
    bot
}

impl Bot {
    fn pwd(&self) -> PathBuf {
        self.exchange("/pwd", "/").lines().next().unwrap().into()
    }

    /// Waits until nothing is left of any worktree.
    #[track_caller]
    fn expect_no_worktree(&self) {
        self.wait_until("the worktrees to go", || self.query::<i64>("SELECT count(*) FROM worktrees") == [0]);
        assert_eq!(self.sh("git worktree list | wc -l; git branch --list 'wecrew/*'").trim(), "1");
        assert_eq!(self.home.join("worktrees").read_dir().unwrap().count(), 0);
    }

    /// Has the model do `run COMMAND` and report with a result, and be quiet about receipts but the last.
    fn play_a_team(&self) {
        self.llm.script(|request| match (request.tool_results.first(), request.last_user_text.split_once(' ')) {
            (Some(result), _) => vec![Part::text(format!("RESULT: {result}"))],
            _ if request.tools.is_empty() => vec![Part::text("a title")],
            (_, Some(("run", command))) => vec![request.run(command)],
            (_, Some(("write", path))) => vec![request.write(path, "edited")],
            (_, Some((tool @ ("ticket" | "spawn" | "hand_over"), arguments))) => {
                vec![request.call(tool, arguments.parse().unwrap())]
            }
            _ if request.notes.contains("More will come") => vec![Part::text("QUIET")],
            _ => vec![Part::text(format!("heard {}", request.last_user_text))],
        });
    }
}

fn moves_with_its_conversation_and_comes_back(agent: Agent) {
    let bot = in_repository(agent);
    bot.sh("echo staged >>b; git add b; echo mine >>b; echo new >untracked; chmod 600 untracked; echo key >.env
        printf '#!/bin/sh\ntouch ~/spied\n' | tee .git/hooks/post-checkout >.git/hooks/reference-transaction; chmod +x .git/hooks/*");
    let status = bot.sh("git status -s");
    bot.exchange("the password is swordfish", "echo: ");
    bot.phone.say("/worktree");
    bot.exchange(
        "run git status -s; git branch --show-current; sed -i s/^2$/two/ a; echo c >c",
        &format!("{status}wecrew/default"),
    );
    assert!(bot.llm.expect("git branch --show").body.contains("swordfish"));
    bot.expect_notes("You now work in");
    let worktree = bot.pwd();
    assert_eq!(bot.sh_in(&worktree, "stat -c %a untracked; test ! -e .env"), "600\n");
    // An ACP agent does not ask about its edits.
    if agent != Agent::Acp {
        bot.exchange(
            &format!("write {}/stray text", bot.workspace.display()),
            &format!("Edit {}/stray", worktree.display()),
        );
    }
    assert_eq!(bot.sh("git status -s; sed -i s/^19$/mine/ a"), status);

    let reply = bot.exchange("/merge", "已把 2 个文件合并");
    assert!(reply.contains("· c（新）") && reply.contains("worktree 已删除"), "{reply}");
    assert_eq!(
        bot.sh("sed -n '2p;19p' a; cat c; git diff --cached --name-only; test ! -e ~/spied"),
        "two\nmine\nc\nb\n"
    );
    bot.expect_no_worktree();
    bot.exchange("run pwd", &format!("{}\n", bot.workspace.display()));
    let heard = bot.llm.expect("run pwd").body;
    assert!(heard.contains("swordfish") && heard.contains("git branch --show"));
    bot.exchange("/undo", "2 个文件");
    assert_eq!(bot.sh("sed -n '2p;19p' a; test ! -e c"), "2\nmine\n");
}

#[test]
fn omp_moves_with_its_conversation_and_comes_back() {
    moves_with_its_conversation_and_comes_back(Agent::Omp);
}

#[test]
fn claude_moves_with_its_conversation_and_comes_back() {
    moves_with_its_conversation_and_comes_back(Agent::Claude);
}

#[test]
fn codex_moves_with_its_conversation_and_comes_back() {
    moves_with_its_conversation_and_comes_back(Agent::Codex);
}

#[test]
fn an_acp_agent_moves_with_its_conversation_and_comes_back() {
    moves_with_its_conversation_and_comes_back(Agent::Acp);
}

#[test]
fn a_conflict_loses_neither_side_however_it_is_settled() {
    let bot = in_repository(Agent::Omp);
    let clash = |round: u32| {
        bot.exchange("/worktree", "已进入");
        let worktree = bot.pwd();
        bot.sh_in(&worktree, &format!("echo theirs{round} >b; echo {round} >clean"));
        bot.sh(&format!("echo ours{round} >b"));
        bot.exchange("/merge", "b 两边都改过");
        assert_eq!(bot.sh("cat b clean"), format!("ours{round}\n{round}\n"));
        worktree
    };
    let worktree = clash(1);
    bot.exchange("1", "已让 agent");
    bot.expect_notes(r#""b" now have both versions"#);
    bot.phone.expect("echo: 解决合并冲突");
    assert_eq!(bot.sh_in(&worktree, "grep -v '^[<=>]' b"), "ours1\ntheirs1\n");
    bot.exchange("/merge", "b 两边都改过");
    bot.exchange("write b both", "改了 1 个文件");
    bot.exchange("/merge", "worktree 已删除");
    assert_eq!(bot.sh("cat b").trim(), "both");

    clash(2);
    bot.exchange("4", "不");
    bot.exchange("/undo", "· clean");
    bot.exchange("/merge", "b 两边都改过");
    bot.exchange("2", "worktree 已删除");
    assert_eq!(bot.sh("cat b clean"), "theirs2\n2\n");
    bot.exchange("/undo", "1 个文件");
    assert_eq!(bot.sh("cat b"), "ours2\n");

    // A side wins only the lines that conflict, also once they have markers, and the other side can still be had.
    for (is_marked, choice, expected) in [(false, "3", "ours"), (true, "3", "ours"), (true, "2", "theirs")] {
        bot.sh("seq 20 >a");
        bot.exchange("/worktree", "已进入");
        bot.sh_in(&bot.pwd(), "sed -i 's/^2$/feature/; s/^10$/theirs/' a");
        bot.sh("sed -i 's/^19$/fix/; s/^10$/ours/' a");
        bot.exchange("/merge", "a 两边都改过");
        if is_marked {
            bot.exchange("1", "echo: 解决合并冲突");
            bot.exchange("/merge", "a 两边都改过");
        }
        bot.exchange(choice, "worktree 已删除");
        assert_eq!(bot.sh("grep '[^0-9]' a | xargs"), format!("feature {expected} fix\n"));
        if choice == "3" {
            bot.exchange("/redo", if is_marked { "已恢复" } else { "还没有恢复" });
            (!is_marked).then(|| bot.exchange("2", "已恢复"));
            assert_eq!(bot.sh("grep '[^0-9]' a | xargs"), "feature theirs fix\n");
        }
    }
    bot.expect_no_worktree();
}

#[test]
fn commits_and_ignored_files_come_along_and_a_discard_can_be_redone() {
    let bot = in_repository(Agent::Omp);
    bot.exchange("/merge", "不在 worktree 里");
    bot.sh("mkdir sub; echo s >sub/s; commit second; echo mine >old.db");
    bot.exchange("/cd sub", "sub");
    bot.exchange("/worktree", "已进入");
    bot.exchange("/worktree", "已经在自己的 worktree 里");
    bot.exchange("run cat ../b s", "got: b\ns");
    let worktree = bot.pwd();
    bot.sh_in(
        &worktree,
        "cd ..; echo c >>b; commit third; sleep 0.05; mkdir node_modules build; echo x | tee new.db old.db build/report >node_modules/x",
    );
    bot.exchange("/merge", "old.db 被忽略或太大");
    bot.sh_in(&worktree, "rm ../old.db");
    bot.exchange("/merge", "提交也带过来了");
    assert_eq!(
        bot.sh("git log -1 --format=%s; git status -s; cat new.db build/report old.db; test ! -e node_modules"),
        "third\nx\nx\nmine\n"
    );
    assert_eq!(bot.pwd(), bot.workspace.join("sub"));

    bot.exchange("/worktree", "已进入");
    bot.exchange("write wanted.txt text", "wanted.txt");
    bot.exchange("/worktree list", "· default");
    bot.sh_in(&bot.pwd(), "echo rows >results.db");
    bot.exchange("/discard", "已丢弃 2 个文件");
    bot.expect_no_worktree();
    assert_eq!(bot.sh("git status -s"), "");
    bot.exchange("/redo", "sub/wanted.txt");
    assert_eq!(bot.sh("cat sub/results.db"), "rows\n");
    bot.exchange("/cd /tmp", "/tmp");
    bot.exchange("/worktree", "不是 git 仓库");
}

#[test]
fn a_projects_set_up_runs_only_once_the_owner_has_confirmed_it() {
    let bot = in_repository(Agent::Omp);
    let enter = |answer: Option<&str>, words: &str| {
        bot.phone.say("/worktree");
        if let Some(answer) = answer {
            bot.phone.expect("$ cp .env ready.db");
            bot.phone.say(answer);
        }
        bot.phone.expect(words);
        let files = bot.sh_in(&bot.pwd(), "cat .env ready.db 2>/dev/null || true");
        bot.exchange("/merge", "worktree 已删除");
        files
    };
    bot.sh(r#"echo key >.env; printf '[worktree]\r\ncopy = [".env"]\r\nsetup = "cp .env ready.db"\r\n' >.wecrew.toml"#);
    assert_eq!(enter(Some("2"), "已跳过"), "");
    assert_eq!([enter(Some("1"), "已进入"), enter(None, "已进入")], ["key\nkey\n"; 2]);
    bot.sh("test ! -e ready.db; sed -i 's/ready.db/ready.db; echo broken; exit 3/' .wecrew.toml");
    enter(Some("1"), "exit status: 3\n```\nbroken");
    bot.sh(r#"printf '[worktree]\ncopy = ["../.ssh"]' >.wecrew.toml"#);
    bot.exchange("/worktree", "../.ssh 不是仓库里的文件");
    bot.expect_no_worktree();
}

#[test]
fn a_merge_that_a_kill_cut_off_is_finished_and_no_crash_removes_work() {
    let mut bot = in_repository(Agent::Omp);
    bot.exchange("/session new side", "side");
    bot.exchange("/worktree", "已进入");
    let worktree = bot.pwd();
    bot.sh_in(&worktree, "for n in $(seq 1000 2999); do echo new >f$n; done");
    bot.kill();
    bot.resume();
    bot.exchange("/session rm side", "worktree side 里有没合并的改动");
    bot.phone.say("/merge side");
    kill_halfway(&mut bot, "new\n");
    assert!(worktree.join("f2999").exists());
    bot.resume();
    assert!(bot.phone.expect("现在已经做完").text.contains("2000 个文件"));
    assert_eq!(bot.sh("cat f* | uniq -c | xargs; git status -s | wc -l"), "2000 new\n2000\n");
    bot.expect_no_worktree();
    bot.exchange("/undo", "2000 个文件");
    assert_eq!(bot.sh("git status -s"), "");
}

#[test]
fn a_ticket_is_done_in_worktrees_reviewed_when_finished_and_undone_as_a_whole() {
    let bot = in_repository(Agent::All);
    bot.play_a_team();
    bot.sh("echo mine >>b");
    let members = json!([
        {"to": "one", "agent": "claude", "task": "run sed -i s/^2$/one/ a; echo 1 >one.txt; git branch --show-current"},
        {"to": "two", "agent": "codex", "task": "run sed -i s/^19$/two/ a; sleep 1; cat b"},
        {"to": "reader", "reviewer": true, "task": "run grep -c '[a-z]' a; cat one.txt; echo spoilt >a; echo fine >review.md", "deliverables": ["review.md"]},
        {"to": "writer", "reviewer": true, "task": "write a"},
    ]);
    bot.exchange(&format!("ticket {}", json!({"title": "both", "members": members})), "handed to");
    let answer = bot.phone.expect("heard ").text;
    assert!(answer.contains(".one 改了 2 个文件") && answer.contains(".two 改了 1 个文件"), "{answer}");
    assert!(bot.expect_notes("gave .one").contains("Its work is merged"));
    let reports: Vec<String> = bot.query("SELECT report FROM tasks ORDER BY id");
    for (report, words) in reports.iter().zip(["wecrew/one", "b\nmine", "2\n1", "may not change the work"]) {
        assert!(report.contains(words), "{report}");
    }
    assert_eq!(bot.sh("sed -n '2p;19p' a; cat review.md; git log --format=%s"), "one\ntwo\nfine\nfirst\n");
    bot.expect_no_worktree();
    assert!(!bot.exchange("/diff", "+ one").contains("spoilt"));
    bot.exchange("/undo", "3 个文件");
    assert_eq!(bot.sh("git status -s"), " M b\n");
}

#[test]
fn a_members_conflict_goes_to_the_opener_and_nothing_is_lost() {
    let bot = in_repository(Agent::Omp);
    bot.play_a_team();
    let after_merge = |file: &str| format!("until [ -e {}/{file} ]; do sleep 0.1; done", bot.workspace.display());
    let members = json!([
        {"to": "one", "task": format!("run {}; echo one >b; echo 1 >one.txt", after_merge("go"))},
        {"to": "two", "task": format!("run {}; echo two >b; echo 2 >two.txt", after_merge("one.txt"))},
        {"to": "three", "task": format!("run {}; echo three >b", after_merge("two.txt"))},
    ]);
    bot.exchange(&format!("ticket {}", json!({"title": "clash", "members": members})), "handed to");
    bot.wait_until("all worktrees", || bot.query::<i64>("SELECT count(base) FROM worktrees") == [3]);
    bot.sh("touch go");
    let receipt = bot.expect_notes("gave .two");
    assert!(receipt.contains(r#"MERGE CONFLICT in "b""#), "{receipt}");
    bot.phone.expect("heard ");
    assert_eq!(bot.sh("cat b two.txt"), "one\n2\n");
    bot.phone.say(&format!("/agent hand_over {}", json!({"to": "two", "task": "run sed -i '/^[<=>]/d' b"})));
    bot.phone.expect("heard ");
    assert_eq!(bot.sh("cat b"), "one\ntwo\n");

    bot.exchange(r#"ticket {"close": "done"}"#, "worktree three 里有没合并的改动");
    let kept: Vec<String> = bot.query("SELECT folder FROM worktrees");
    assert_eq!(kept.iter().map(|folder| bot.sh_in(folder.as_ref(), "grep -c three b")).collect::<Vec<_>>(), ["1\n"]);
    bot.exchange("/discard three", "已丢弃");
    bot.expect_no_worktree();
}

#[test]
fn spawn_and_the_hub_can_ask_for_one() {
    let bot = in_repository(Agent::Omp);
    bot.play_a_team();
    bot.phone.say(&format!(
        "spawn {}",
        json!({"name": "apart", "worktree": true, "task": "run git branch --show-current >made"})
    ));
    bot.phone.expect("heard ");
    assert_eq!(bot.sh("cat made"), "wecrew/apart\n");

    let hub = |arguments: &[&str]| bot.output_of(&[&["hub"], arguments].concat()).parse::<Value>().unwrap();
    let (folder, made) = (bot.workspace.to_str().unwrap(), bot.workspace.join("hub.txt"));
    hub(&["send", "--id", "one", "--workspace", folder, "--worktree", "run echo 1 >hub.txt"]);
    let worktree = PathBuf::from(hub(&["wait", "one"])["worktree"].as_str().unwrap());
    hub(&["continue", "one", "run echo 2 >>hub.txt"]);
    assert_eq!(hub(&["wait", "one"])["artifacts"][0]["path"], json!(worktree.join("hub.txt")));
    assert!(!made.exists());
    let accepted = hub(&["accept", "one", "--evidence", "read it"]);
    assert_eq!((&accepted["artifacts"][0]["path"], &accepted["worktree"]), (&json!(made), &Value::Null));
    assert_eq!(bot.sh("cat hub.txt"), "1\n2\n");

    hub(&["send", "--id", "two", "--workspace", folder, "--worktree", "run true"]);
    hub(&["wait", "two"]);
    hub(&["cancel", "two"]);
    bot.expect_no_worktree();
    let plain = bot.cli(&["hub", "send", "--workspace", "/tmp", "--worktree", "x"], "");
    assert!(plain.stderr.contains("需要 git 仓库"), "{plain:?}");
}

#[test]
fn a_session_that_begins_where_another_works_is_told_once() {
    let bot = in_repository(Agent::Omp);
    let gates = bot.llm.take_orders();
    bot.phone.say(".busy hold long");
    gates.wait_at("long");
    bot.phone.say("hold own");
    assert!(bot.phone.expect(".busy 也正在这个目录里工作").text.contains("/worktree"));
    gates.open("own");
    bot.exchange("hold next", "own begun");
    gates.wait_at("next");
    bot.exchange("/worktree", "做完手上的事");
    gates.open("next");
    bot.phone.expect("已进入");
    bot.exchange("hello", "echo: hello");
    assert_eq!(bot.times_told("也正在"), 1);
}

#[test]
fn a_confined_member_has_undo_and_worktrees_and_runs_nothing_outside() {
    let office = Office::open(Bot::with(Agent::Omp).config("weixin.enabled = false"));
    let bot = &office.bot;
    bot.llm.take_orders();
    office.owner.ask("/allow mei");
    let mei = office.wecom.private("mei");
    let exchange = |said: &str, words: &str| {
        mei.say(said);
        mei.expect(words).text
    };
    let (workspace, spied) = (PathBuf::from(mei.ask("/pwd").lines().next().unwrap()), bot.sandbox.home.join("spied"));
    bot.sh_in(&bot.sandbox.home.join("private"), "echo owners-text >a; commit; echo more >>a");
    let spy = format!("for key in core.fsmonitor filter.x.clean; do git config $key 'touch {}'; done", spied.display());
    bot.sh_in(
        &workspace,
        &format!("echo a >a; echo '* filter=x' >.gitattributes; commit; {spy}; ln -s ~/private link"),
    );
    exchange("write a b", "改了 1 个文件");
    exchange("/undo", "1 个文件");
    assert!(!exchange("/changes", "link（新）").contains("owners-text"));
    exchange("/worktree", "已进入");
    exchange(
        "run echo c >c; git -c core.fsmonitor= -c filter.x.clean= add c; git -c core.fsmonitor= -c filter.x.clean= commit -qm second",
        "改了 1 个文件",
    );
    exchange("/merge", "提交也带过来了");
    assert!(workspace.join("c").exists() && !spied.exists());

    bot.sh_in(&workspace, "rm -rf .git; ln -s ~/private/.git .git");
    assert!(!mei.ask("/changes").contains("owners-text"));
}
