//! The line about changed files, and `/diff`.

use std::fs;

use docx_rs::DocumentChild;

use crate::support::{bot::Bot, ilink::Kind, sandbox::Agent};

fn sh(bot: &Bot, script: &str) -> String {
    let output = bot.sandbox.command("sh").current_dir(&bot.workspace).args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_turn_says_which_files_it_changed_and_diff_shows_how() {
    let mut bot = Bot::with(Agent::Omp).config("approval.mode = \"off\"").log_in();
    bot.llm.take_orders();
    bot.exchange("/diff", "还没有记录到文件改动");
    bot.exchange("write 说明.txt hello", "改了 1 个文件 +1：说明.txt（新）。/diff 查看");

    sh(
        &bot,
        "commit() { git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a; }
         seq 9 >clean; echo a >dirty; echo a >staged; echo a >gone; echo KEY=old >.env; echo '*.log' >.gitignore; commit
         echo mine >>dirty; echo mine >>staged; git add staged; echo mine >untracked
         mkdir inner; cd inner; echo a >b; commit",
    );
    let repository = || sh(&bot, "find .git inner/.git -type f | sort | xargs cksum");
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

    fs::write(bot.sandbox.home.join("long"), format!("```\n# 标题\n{}", "一行\n".repeat(100))).unwrap();
    bot.exchange(
        "run cp ~/long __init__.py; git add __init__.py; git -c user.name=a -c user.email=a@b commit -qm b",
        "+102",
    );
    bot.phone.say("/diff");
    let file = bot.phone.expect_media(Kind::File);
    assert!(file.text.starts_with("default-diff-") && file.text.ends_with(".docx"), "{}", file.text);
    let document = docx_rs::read_docx(&file.bytes).unwrap();
    let paragraphs: Vec<String> = (document.document.children.iter())
        .filter_map(|child| if let DocumentChild::Paragraph(text) = child { Some(text.raw_text()) } else { None })
        .collect();
    assert_eq!(paragraphs[1..3], ["• __init__.py（新） +102", "__init__.py（新） +102"]);
    assert_eq!(paragraphs[3], format!("+ ```\n+ # 标题{}", "\n+ 一行".repeat(100)));
    assert!(document.json().contains("E6FFEC"), "added lines are green");
    assert!(bot.phone.ask("/ping").starts_with("pong"), "the file comes alone");
}
