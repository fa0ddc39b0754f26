//! The line about changed files, `/diff`, and how much links and `/share` show.

use std::fs;

use docx_rs::DocumentChild;

use crate::support::{bot::Bot, ilink::Kind, llm::Part, sandbox::Agent, wecom::Office};

const PUBLIC: &str = "http.public_url = 'https://crew.test'";

#[test]
fn a_turn_says_which_files_it_changed_and_diff_shows_how() {
    let mut bot = Bot::with(Agent::Omp).config("approval.mode = \"off\"").log_in();
    bot.llm.take_orders();
    bot.exchange("/diff", "还没有记录到文件改动");
    bot.exchange("write 说明.txt hello", "改了 1 个文件 +1：说明.txt（新）。/diff 查看");

    bot.sh("seq 9 >clean; echo a >dirty; echo a >staged; echo a >gone; echo KEY=old >.env; echo '*.log' >.gitignore; commit
         echo mine >>dirty; echo mine >>staged; git add staged; echo mine >untracked
         mkdir inner; cd inner; echo a >b; commit",
    );
    let repository = || bot.sh("find .git inner/.git -type f | sort | xargs cksum");
    let untouched = repository();
    let work =
        "sed -i.log s/5/five/ clean; echo its >>dirty; rm gone; echo KEY=new >.env; echo c >inner/b; touch staged";
    bot.exchange(&format!("run {work}"), "改了 5 个文件 +3 -3：.env、clean、dirty、inner/b、gone（删）。/diff 查看");
    assert_eq!(repository(), untouched);

    let quiet = "run touch clean; mkdir -p outbox/2020-01-01; echo a >outbox/2020-01-01/.a; echo done";
    assert!(!bot.exchange(quiet, "got: done").contains("/diff"));
    bot.restart();
    let expected = [
        ".env\n（凭据文件，不显示内容）",
        "clean +1 -1\n@ 第 3 行\n  3\n  4\n- 5\n+ five\n  6\n  7",
        "dirty +1\n@ 第 1 行\n  a\n  mine\n+ its",
        "inner/b +1 -1\n@ 第 1 行\n- a\n+ c",
        "gone（删） -1\n- a",
    ];
    bot.exchange("/diff", &format!("改了 5 个文件 +3 -3\n\n{}", expected.join("\n\n")));
    bot.exchange("/diff Inner", &format!("改了 1 个文件 +1 -1\n\n{}", expected[3]));
    bot.exchange("/diff staged", "最近一次的改动里没有 staged");

    fs::write(bot.sandbox.home.join("long"), format!("```\n# 标题\n{}", "一行\n".repeat(200))).unwrap();
    bot.exchange(
        "run cp ~/long __init__.py; git add __init__.py; git -c user.name=a -c user.email=a@b commit -qm b",
        "+202",
    );
    bot.phone.say("/diff");
    let file = bot.phone.expect_media(Kind::File);
    assert!(file.text.starts_with("default-diff-") && file.text.ends_with(".docx"), "{}", file.text);
    let document = docx_rs::read_docx(&file.bytes).unwrap();
    let paragraphs: Vec<String> = (document.document.children.iter())
        .filter_map(|child| if let DocumentChild::Paragraph(text) = child { Some(text.raw_text()) } else { None })
        .collect();
    assert_eq!(paragraphs[1..3], ["• __init__.py（新） +202", "__init__.py（新） +202"]);
    assert_eq!(paragraphs[3], format!("+ ```\n+ # 标题{}", "\n+ 一行".repeat(200)));
    assert!(document.json().contains("E6FFEC"), "added lines are green");
    assert!(bot.phone.ask("/ping").starts_with("pong"), "the file comes alone");
}

/// Returns all that the link in that message shows.
fn behind_link(bot: &Bot, message: &str) -> serde_json::Value {
    let token = message.split_once("/shared/").unwrap().1.split_whitespace().next().unwrap();
    let shown = bot.stranger().bearing(token).get("/api/page/shared");
    assert_eq!(shown.status, 200);
    shown.json
}

#[test]
fn a_turn_shows_nothing_that_another_session_or_a_person_wrote_meanwhile() {
    let bot = Bot::with(Agent::Omp).config(PUBLIC).config("approval.mode = 'off'").log_in();
    bot.llm.take_orders();
    let (begun, go) = (bot.sandbox.home.join("begun"), bot.sandbox.home.join("go"));
    bot.phone.say("run echo own-text >own.txt; touch ~/begun; until [ -e ~/go ]; do sleep 0.05; done; echo over");
    bot.wait_until("the command to run", || begun.exists());
    fs::write(bot.workspace.join("saved.txt"), "the editor's text").unwrap();
    let other = bot.exchange(".other write secret.txt secret-text", "改了 1 个文件 +1：secret.txt（新）");
    assert!(behind_link(&bot, &other)["transcript"]["changes"].to_string().contains("secret-text"));
    fs::write(go, "").unwrap();

    let answer = bot.phone.expect("got: over").text;
    let (link, diff) = (behind_link(&bot, &answer), bot.phone.ask("/diff"));
    assert!([&answer, &link.to_string(), &diff].iter().all(|shown| !shown.contains("secret")), "{answer}{link}{diff}");
    let changes = &link["transcript"]["changes"];
    assert!(changes.to_string().contains("own-text") && changes["unlisted"] == 1, "{changes}");
    assert!(!link.to_string().contains("saved.txt") && !link.to_string().contains("editor"), "{link}");
    assert!(diff.contains("其中 1 个文件只是在这一轮的命令运行时变化的"), "{diff}");
}

#[test]
fn an_approvals_link_shows_only_its_own_call() {
    let bot = Bot::with(Agent::Claude).config(PUBLIC).log_in();
    let doomed = bot.sandbox.home.join("doomed");
    fs::create_dir(&doomed).unwrap();
    let command = format!("rm -rf {}; echo later-text >later.txt; echo last-$((1+1))", doomed.display());
    bot.llm.script(move |request| match request.tool_results.first() {
        None if !request.tools.is_empty() => vec![request.run("echo earlier-text >earlier.txt; echo first-$((1+1))")],
        Some(result) if result.contains("first-2") => vec![request.run(&command)],
        _ => vec![Part::text("all over")],
    });
    let asked = bot.exchange("begin", "请求批准");
    fs::write(bot.workspace.join("saved.txt"), "the editor's text").unwrap();
    // A file's time is coarser than the clock.
    std::thread::sleep(std::time::Duration::from_millis(50));
    bot.exchange("1", "改了 2 个文件 +2：earlier.txt（新）、later.txt（新）");
    let link = behind_link(&bot, &asked);
    assert!(link["call"]["changes"].to_string().contains("later-text"), "{link}");
    assert!(!link.to_string().contains("earlier") && !link.to_string().contains("editor"), "{link}");
}

#[test]
fn every_form_of_share_gives_only_what_was_said_in_the_chat_that_asks() {
    let mut bot = Bot::with(Agent::Omp).config(PUBLIC).log_in();
    bot.exchange("in-wechat", "echo: in-wechat");
    let early = bot.phone.ask("/share");
    assert!(!early.contains("没有包含"), "{early}");
    bot.terminate();
    let Office { owner, bot, wecom: _wecom } = &Office::open(bot);
    owner.ask("/session switch default");
    assert!(owner.ask("/share").contains("都来自别处"));
    owner.ask("in-wecom");

    let is_wechats = |shown: String| shown.contains("echo: in-wechat") && !shown.contains("in-wecom");
    let late = bot.exchange("/share", "有 1 轮来自其他聊天");
    assert!(is_wechats(behind_link(bot, &late).to_string()));
    bot.phone.say("/share file");
    assert!(is_wechats(docx_rs::read_docx(&bot.phone.expect_media(Kind::File).bytes).unwrap().json()));
    bot.phone.expect("有 1 轮来自其他聊天");
    bot.exchange("/share public", "没有上传：");
    bot.exchange("/fork copy", "copy");
    bot.exchange("/share public", "没有上传：");
    assert_eq!(bot.llm.shares(), 0);

    // The first release's links name no chat.
    let sql = "UPDATE passes SET pass = json_remove(pass, '$.shared.conversation[2]')";
    bot.database().execute(sql, []).unwrap();
    assert!(is_wechats(behind_link(bot, &early).to_string()));
    assert_eq!(behind_link(bot, &late)["transcript"]["lines"], serde_json::json!([]));
}

#[test]
fn every_agents_edits_and_commands_count_as_its_own() {
    for agent in [Agent::Claude, Agent::Codex, Agent::Acp] {
        let bot = Bot::with(agent).config(PUBLIC).log_in();
        bot.llm.take_orders();
        for (order, file) in [("write edited.txt own-text", "edited.txt"), ("run echo own-text >ran.txt", "ran.txt")] {
            let answer = bot.exchange(order, &format!("改了 1 个文件 +1：{file}（新）"));
            assert!(behind_link(&bot, &answer)["transcript"]["changes"].to_string().contains("own-text"), "{answer}");
        }
    }
}
