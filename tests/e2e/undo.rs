//! `/undo`, `/redo` and `/changes`, with each agent, among other people's edits, and through kills.

use std::fs;

use serde_json::json;

use crate::support::{bot::Bot, llm::Part, sandbox::Agent, wait::Gate};

fn start(agent: Agent) -> Bot {
    let bot = Bot::with(agent).config("weixin.send_cap = 50").log_in();
    bot.llm.take_orders();
    bot
}

fn takes_back_what_ran_unasked(agent: Agent) {
    let bot = start(agent);
    bot.sh("for name in a b c d; do echo $name >$name; done; echo '* filter=spy' >.gitattributes; commit
        echo mine | tee -a a b c d >notes.txt; git add d; git stash store $(git stash create); chmod 600 notes.txt; ln -s a link
        for hook in post-checkout reference-transaction post-index-change; do
            printf '#!/bin/sh\ntouch ~/spied\n' >.git/hooks/$hook; chmod +x .git/hooks/$hook
        done");
    let state = || bot.sh("cat a b c d notes.txt; stat -c '%n %a %F' a notes.txt link; ls -I outbox");
    let before = state();
    let harm = "git show HEAD:a >a; git diff --no-ext-diff -- b | git apply -R; : >notes.txt; mv c d; ln -sfn b link; echo new >c";
    bot.exchange(&format!("run {harm}"), "改了 6 个文件");
    bot.exchange("write later.txt text", "later.txt（新）");
    // The filter notes which program ran git.
    bot.sh(r#"rm -f ~/spied; spy='cat /proc/$(cut -d" " -f4 /proc/$PPID/stat)/comm >>~/filtered; cat'; : >~/filtered
        git config filter.spy.clean "$spy"; git config filter.spy.smudge "$spy""#);
    let (after, git) = (state(), bot.git_folder());

    bot.exchange("/undo", "· later.txt（已删除）");
    let reply = bot.exchange("撤回刚才那轮", "6 个文件");
    assert!(reply.contains("· notes.txt") && reply.contains("/redo"), "{reply}");
    assert_eq!(state(), before);
    bot.exchange("/undo", "没有可以撤回");
    bot.exchange("hello", "echo: hello");
    assert!(
        bot.llm.expect("hello").notes.contains(r#"as they were before it: "a", "b", "c", "d", "link", "notes.txt""#)
    );
    bot.exchange("again", "echo: again");
    assert!(!bot.llm.expect("again").notes.contains("undid"));

    bot.exchange("/changes notes", "未提交：1 个文件 +1");
    bot.exchange("/redo", "6 个文件");
    bot.exchange("恢复刚才撤回的改动", "1 个文件");
    bot.exchange("/redo", "没有撤回过");
    assert_eq!((state(), bot.git_folder()), (after, git));
    assert!(!bot.sandbox.home.join("spied").exists());
    // Codex runs `git status` of its own accord when a turn begins.
    let filtered_for = bot.sh("cat ~/filtered");
    assert!(filtered_for.lines().all(|program| program.starts_with("codex")), "{filtered_for}");
}

#[test]
fn omps_turns_are_undone_and_redone() {
    takes_back_what_ran_unasked(Agent::Omp);
}

#[test]
fn claudes_turns_are_undone_and_redone() {
    takes_back_what_ran_unasked(Agent::Claude);
}

#[test]
fn codexs_turns_are_undone_and_redone() {
    takes_back_what_ran_unasked(Agent::Codex);
}

#[test]
fn an_acp_agents_turns_are_undone_and_redone() {
    takes_back_what_ran_unasked(Agent::Acp);
}

#[test]
fn a_later_edit_is_merged_or_asked_about_and_never_lost() {
    let bot = start(Agent::Omp);
    bot.sh("seq 20 | tee far near >plain");
    bot.exchange("run sed -i s/^2$/two/ far near plain", "改了 3 个文件");
    bot.exchange(".other run sed -i s/^19$/theirs/ far", "改了 1 个文件");
    bot.sh("sed -i s/two/mine/ near");
    let lines = || bot.sh("sed -sn '2p;19p' far near plain | xargs");

    let asked = bot.exchange("/undo", "还没有撤回");
    assert!(asked.contains("· near（之后又被改过）") && !asked.contains("far"), "{asked}");
    bot.exchange("3", "不");
    assert_eq!(lines(), "two theirs mine 19 two 19\n");
    bot.exchange("/undo", "还没有撤回");
    bot.exchange("2", "· far（之后的改动保留了）");
    assert_eq!(lines(), "2 theirs 2 19 2 19\n");
    bot.exchange("/redo", "3 个文件");
    assert_eq!(lines(), "two theirs mine 19 two 19\n");
    bot.exchange("/undo", "· near（可能也有别人的改动）");
    bot.exchange("1", "没有动：near");
    assert_eq!(lines(), "2 theirs mine 19 2 19\n");
    bot.exchange(".other /undo", ".other:\n已撤回");
    assert_eq!(lines(), "2 19 mine 19 2 19\n");
}

#[test]
fn what_a_person_saves_during_a_turn_comes_back_if_the_turn_then_overwrites_it() {
    for agent in [Agent::Omp, Agent::Claude, Agent::Codex] {
        let (bot, gate) = (Bot::with(agent).log_in(), Gate::default());
        bot.sh("echo old >notes");
        let held = gate.clone();
        bot.llm.script(move |request| match request.tool_results.first() {
            None if !request.tools.is_empty() => vec![request.run("echo first-$((1+1))")],
            Some(result) if result.contains("first-2") => {
                vec![Part::Wait(held.clone()), request.run(": >notes; : >new/file")]
            }
            _ => vec![Part::text("over")],
        });
        bot.phone.say("begin");
        bot.wait_until("the first call to end", || gate.is_reached());
        bot.sh("sleep 0.1; echo mine >>notes; mkdir new; echo mine >new/file; sleep 0.1");
        gate.open();
        bot.phone.expect("改了 2 个文件 -3");
        bot.exchange("/undo", "已撤回");
        assert_eq!(bot.sh("cat notes new/file"), "old\nmine\nmine\n");
    }
}

#[test]
fn what_a_person_saves_during_a_command_that_cannot_write_it_stays() {
    let bot = start(Agent::Omp);
    bot.sh("echo old >read");
    bot.phone.say("run cat read >own; until [ -e ~/go ]; do sleep 0.05; done");
    bot.wait_until("the command to run", || bot.workspace.join("own").exists());
    bot.sh("echo mine >draft; echo mine >read; touch ~/go");
    bot.phone.expect("改了 1 个文件");
    bot.exchange("/undo", "已撤回");
    assert_eq!(bot.sh("cat draft read; test ! -e own"), "mine\nmine\n");
}

#[test]
fn it_says_what_it_cannot_take_back_with_a_command_that_can() {
    let bot = Bot::with(Agent::Omp).config("approval.mode = 'off'\nweixin.send_cap = 50").log_in();
    bot.llm.take_orders();
    bot.sh("echo a >a; echo old >local.db; echo '*.db' >.gitignore; commit
        git init -q --bare ~/remote; git remote add origin ~/remote; GIT_COMMITTER_DATE=2020-01-01T00:00 git push -qu origin main");
    let command_in = |reply: &str| reply.rsplit('`').nth(1).unwrap_or_else(|| panic!("{reply}")).to_owned();
    bot.exchange("run echo b >a; echo new >local.db; git commit -qam second", "改了 1 个文件");
    let reply = bot.exchange("/undo", "撤不回：local.db");
    assert!(reply.contains("1 个提交还在（最新：second）"), "{reply}");
    assert_eq!(bot.sh(&format!("{}; git log --format=%s; git status -s", command_in(&reply))), "first\n");

    bot.exchange("run echo c >a; git commit -qam third; git push -q", "改了 1 个文件");
    let reply = bot.exchange("/undo", "推送过 origin/main");
    bot.exchange("/redo", "已恢复");
    bot.sh(&command_in(&reply));
    assert_eq!(bot.sh("cat a; git -C ~/remote show main:a"), "a\na\n");
    bot.exchange("/changes", "没有未提交的改动");

    // Nobody is told to reset a commit that was not the turn's.
    bot.sh("git switch -qc other; echo d >a; commit theirs; git switch -q main");
    bot.exchange("run git switch -q other", "改了 1 个文件");
    let reply = bot.exchange("/undo", "换了分支");
    bot.exchange("/redo", "已恢复");
    assert_eq!(
        bot.sh(&format!("{} >/dev/null; cat a; git log -1 --format=%s other", command_in(&reply))),
        "a\ntheirs\n"
    );
    bot.exchange("run echo e >a", "改了 1 个文件");
    bot.sh("commit mine");
    assert!(!bot.exchange("/undo", "之后的提交没有动").contains("git reset"));
}

#[test]
fn a_running_turn_is_not_undone_and_a_stopped_one_is() {
    let bot = start(Agent::Omp);
    bot.sh("echo old >a");
    bot.exchange("/changes", "不是 git 仓库");
    bot.phone.say("run echo new >a; sleep 600");
    bot.wait_until("the edit", || bot.sh("cat a") == "new\n");
    bot.exchange("/undo", "还在工作");
    for said in ["/stop", "/undo", "run cat a"] {
        bot.phone.say(said);
    }
    bot.phone.expect("got: old");
    bot.expect_notes("undid");
}

#[test]
fn a_turn_that_a_kill_cut_off_is_undone_without_what_was_saved_afterwards() {
    for is_killed in [true, false] {
        let mut bot = start(Agent::Claude);
        bot.sh(
            "echo kept >notes; echo a >theirs; chmod 600 notes; echo key >.secret; echo .secret >.gitignore; commit",
        );
        bot.phone.say("run : >notes; chmod 644 notes; : >.gitignore; sleep 600");
        bot.wait_until("the harm", || bot.runs("sleep 600"));
        match is_killed {
            true => bot.kill(),
            false => assert!(bot.terminate().success()),
        }
        bot.expect_no_process();
        bot.sh("sleep 0.1; echo mine >theirs");
        bot.resume();
        let asked = bot.exchange("/undo", "还没有撤回");
        assert!(asked.contains("· theirs（可能也有别人的改动）") && !asked.contains("notes"), "{asked}");
        let code = bot.query::<String>("SELECT code FROM questions ORDER BY id DESC LIMIT 1").remove(0);
        bot.exchange(&format!("{code} 1"), "2 个文件");
        assert_eq!(bot.sh("cat notes theirs .secret; stat -c %a notes"), "kept\nmine\nkey\n600\n");
    }
}

/// Kills the daemon when the first of the files `f1000` to `f2999` has this text, and checks that not all of them have.
pub fn kill_halfway(bot: &mut Bot, text: &str) {
    let has_it = |bot: &Bot, name: &str| fs::read_to_string(bot.workspace.join(name)).is_ok_and(|found| found == text);
    bot.wait_until("the first file to be written", || has_it(bot, "f1000"));
    bot.kill();
    assert!(!has_it(bot, "f2999"), "the kill came too late");
}

#[test]
fn an_undo_that_a_kill_cut_off_is_finished_and_can_be_redone() {
    let mut bot = start(Agent::Omp);
    let fill = |text: &str| format!("for n in $(seq 1000 2999); do echo {text} >f$n; done");
    let counts = |bot: &Bot| bot.sh("cat f* | sort | uniq -c | xargs; ls -A | grep -c wecrew || true");
    bot.sh(&fill("old"));
    fs::write(bot.sandbox.home.join("fill"), fill("new")).unwrap();
    bot.exchange("run sh ~/fill", "改了 2000 个文件");
    bot.phone.say("/undo");
    kill_halfway(&mut bot, "old\n");
    bot.sh("echo mine >f2999");
    bot.resume();
    let reply = bot.phone.expect("现在已经做完").text;
    assert!(reply.contains("1999 个文件") && reply.contains("f2999（之后又被改过）"), "{reply}");
    assert_eq!(counts(&bot), "1 mine 1999 old\n0\n");
    bot.exchange("/redo", "1999 个文件");
    assert_eq!(counts(&bot), "1 mine 1999 new\n0\n");
}

#[test]
fn a_hand_overs_work_is_named_shown_and_undone_as_a_whole() {
    let bot = Bot::with(Agent::All).config("weixin.send_cap = 50").log_in();
    bot.llm.take_orders();
    bot.exchange("write earlier.txt text", "earlier.txt");
    let spawn = |name: &str, agent: &str, task: &str| {
        format!("call spawn {}", json!({"name": name, "agent": agent, "task": task}))
    };
    bot.exchange(".coder write own.txt text", "own.txt");
    bot.exchange(&spawn("lead", "claude", &spawn("hand", "codex", "run echo a >a.txt; echo b >b.txt")), "Spawned");
    let answer = bot.phone.expect(".hand 改了 2 个文件 +2：a.txt（新）、b.txt（新）").text;
    assert!(!answer.contains("own.txt"), "{answer}");
    let receipts = || {
        bot.llm
            .requests()
            .into_iter()
            .filter(|it| it.notes.contains("Files changed by .hand: a.txt (new), b.txt (new)"))
    };
    assert!(["gave .hand", "gave .lead"].iter().all(|whose| receipts().any(|it| it.notes.contains(whose))));
    bot.exchange("/diff", "改了 2 个文件 +2");
    bot.exchange("/undo", "2 个文件");
    assert_eq!(bot.sh("ls *.txt"), "earlier.txt\nown.txt\n");
    bot.exchange(".hand hello", "echo: hello");
    assert!(bot.llm.expect("hello").notes.contains("undid"));
}

#[test]
fn what_a_subagent_does_after_its_turn_has_ended_is_undone_too() {
    let (bot, gate) = (Bot::with(Agent::Claude).log_in(), Gate::default());
    bot.sh("echo kept >notes");
    let held = gate.clone();
    bot.llm.script(move |request| match request.last_user_text.lines().last() {
        _ if request.answered || request.tools.is_empty() => vec![Part::text("over")],
        Some("hand it over") => {
            vec![Part::tool(
                "Agent",
                json!({"description": "An errand", "prompt": "the errand", "run_in_background": true}),
            )]
        }
        Some("the errand") => vec![Part::Wait(held.clone()), request.run("echo lost >notes")],
        _ => vec![Part::text("over")],
    });
    bot.exchange("hand it over", "over");
    gate.open();
    bot.phone.expect("over");
    assert_eq!(bot.sh("cat notes"), "lost\n");
    bot.exchange("/undo", "「hand it over」");
    assert_eq!(bot.sh("cat notes"), "kept\n");
}

#[test]
fn a_folder_without_checkpoints_says_so_once() {
    let bot = start(Agent::Omp);
    fs::write(bot.home.join("checkpoints"), "in the way").unwrap();
    bot.exchange("write a.txt text", "这里的改动没有存档");
    assert!(!bot.exchange("write b.txt text", "got: ").contains("存档"));
}
