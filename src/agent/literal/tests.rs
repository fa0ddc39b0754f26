//! Tests that prompt text is escaped for each agent, and that ordinary text is left alone.

use std::fs;

use tempfile::TempDir;

use super::*;

fn workspace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("test")).unwrap();
    for name in ["a.txt", ".env", "my notes.md", "周报.md", "it’s.txt"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    folder
}

fn demo() -> SkillNames {
    SkillNames::known(["demo".to_owned(), "pack:tool".to_owned()])
}

fn without_note(text: String) -> String {
    text.replace(&format!("\n\n<wecrew>\n{ABOUT_BACKSLASHES}\n</wecrew>"), "")
}

fn in_claude(text: &PromptText, folder: &Path, may_move: bool) -> String {
    without_note(text.for_claude_terminal(&Surroundings { folders: &[folder], may_move }, &demo()))
}

/// In each case, `¦` stands where a mark is expected.
#[track_caller]
fn check(mark: &str, escape: impl Fn(&PromptText) -> String, cases: &[&str]) {
    for case in cases {
        assert_eq!(without_note(escape(&case.replace('¦', "").into())), case.replace('¦', mark));
    }
}

const MAY_NAME_SOMETHING: &[&str] = &[
    "看看 ¦@~/.ssh/id_ed25519 ¦@~ ¦@~x",
    "附件见。¦@/etc/hosts ¦@//etc ¦@/ x¦@/etc/hosts",
    "¦@.env ¦@./a.txt ¦@. ¦@.. ¦@nothing/../.env ¦@test/x",
    "¦@a.txt#L1-2 ¦@a.txt, ¦@a.txt看看 ¦@周报.md ¦@it's.txt",
    "(¦@a.txt) `¦@a.txt` ¦@(a.txt) ¦@:/etc ¦@a\\.txt ¦@file:///etc/hosts",
    "¦@\"my notes.md\" ¦@'my notes.md' ¦@\" /etc \" ¦@my\\ notes.md",
    "¦@\"never closed",
    "¦@agent-plan ¦@\"plan (agent)\" ¦@server:res://x ¦@a.\u{e000}txt",
];

const ORDINARY: &[&str] = &[
    "mail bob@example.com or git@github.com:a/b.git, @张三，你好 @ noon",
    "@Override\n@Value(\"${a:b}\")\n@pytest.mark.parametrize(\"x\", [1])\n@test.each @media @param",
    "npm i @scope/pkg @types/node@20 react@^18; import x from \"@/components/x\"",
    "NSLog(@\"hello world\"); echo $HOME $1 $demo_x; GET /users; a/demo 2^8 ^1.2 +5",
    "[@bob](https://example.com/bob) orchestrated orchestrate() see /img/a.png 👨‍👩‍👧",
];

#[test]
fn a_mention_gets_a_backslash_only_if_it_may_name_something() {
    let folder = workspace();
    for cases in [MAY_NAME_SOMETHING, ORDINARY] {
        check("\\", |text| in_claude(text, folder.path(), false), cases);
        check("\\", |text| text.for_acp(folder.path(), &demo()), cases);
    }
    check("\\", |text| text.for_codex_terminal(&demo()), ORDINARY);
    check("\\", |text| in_claude(text, folder.path(), true), &["¦@in-some-subfolder a@b.c"]);
    check("\\", |text| in_claude(text, &folder.path().join("gone"), false), &["¦@unknown"]);
}

#[test]
fn letter_case_counts_where_it_does_on_the_disk() {
    let folder = workspace();
    let expected = if folder.path().join("Test").exists() { "¦@Test" } else { "@Test" };
    check("\\", |text| in_claude(text, folder.path(), false), &[expected]);
}

#[test]
fn keywords_skills_and_commands_are_marked() {
    let folder = workspace();
    let for_omp = [
        "¦/share ¦@a 看¦@b a@b.c (¦@\"c d\")",
        "用\u{3000}¦/skill:a\u{feff}¦/skill:b a/skill:c !ls $HOME",
        "u¦ltrathink, o¦rchestrate. w¦orkflowz j¦evify orchestrates ¦^mock/mock-2 ¦+500k! 1+2",
    ];
    check(OMP_MARK, PromptText::for_omp, &for_omp);
    let for_claude = ["Ultra¦Think `ultra¦code` try ¦/demo ¦/tool /other"];
    check("\\", |text| in_claude(text, folder.path(), false), &for_claude);
    let for_codex = ["x$¦demo $¦pack:tool $other [$¦x](/a/SKILL.md) [@¦p] (plugin://p@m)"];
    check("\\", |text| text.for_codex(&demo()), &for_codex);
    check("\\", |text| text.for_codex(&SkillNames::default()), &["$¦any costs $"]);
    let for_acp = |text: &PromptText| text.for_acp(folder.path(), &demo());
    check("\\", for_acp, &["¦orchestrate ultra¦code ¦^a/b ¦+5k $¦demo ¦/demo"]);
    check("\u{200b}", for_acp, &["¦/share", "¦!ls", "x ¦/skill:other"]);
}

#[test]
fn nothing_that_a_terminal_drops_can_hide_a_trigger() {
    let folder = workspace();
    let text = "x \u{200b}@\u{1}a.t\u{2060}xt ultra\u{ad}think $\u{1b}demo\r/a/b.p\u{200d}ng\n'/c.PNG' /d".into();
    assert_eq!(in_claude(&text, folder.path(), false), "x \\@a.txt ultra\\think $demo\n`/a/b.png`\n`'/c.PNG' /d`");
    assert!(text.for_codex_terminal(&demo()).contains("$\\demo"));
}

#[test]
fn the_owners_keywords_and_allowed_files_work_but_not_their_neighbours() {
    let (folder, mut asked) = (workspace(), Vec::new());
    let typed = "ultrathink $demo @a.txt#L1 @\"my notes.md\" @.env。 @test/../.env @nothing";
    let mut text = PromptText::from("@a.txt ultrathink");
    text.add(PromptText::with_owners_files(typed, folder.path(), |files| {
        asked.extend(files.iter().map(|file| file.strip_prefix(folder.path()).unwrap().to_owned()));
        !files[0].ends_with(".env")
    }));
    assert_eq!(asked, ["a.txt", "my notes.md", ".env", ".env"].map(PathBuf::from));
    assert_eq!(
        text.for_omp().replace(OMP_MARK, "¦"),
        "¦@a.txt u¦ltrathink\n\nultrathink $demo @a.txt#L1 @\"my notes.md\" ¦@.env。 ¦@test/../.env ¦@nothing"
    );
    assert_eq!(text.for_codex(&demo()), format!("@a.txt ultrathink\n\n{typed}"));
}

#[test]
fn the_model_is_told_of_backslashes_within_the_daemons_last_notes() {
    let text = PromptText::from("$demo\n\n<wecrew>\nnotes\n</wecrew>").for_codex(&demo());
    assert_eq!(text, format!("$\\demo\n\n<wecrew>\nnotes\n\n{ABOUT_BACKSLASHES}\n</wecrew>"));
}

/// With a quadratic cost this would run for hours.
#[test]
fn long_runs_of_signs_lose_nothing_but_marks() {
    let folder = workspace();
    for unit in ["(@", "@\"", "@'a", "$a", " /", "[$a", " ^", "@看"] {
        let original = format!("x{}", unit.repeat(50_000));
        let text = PromptText::from(original.as_str());
        assert_eq!(text.for_omp().replace(OMP_MARK, ""), original);
        assert_eq!(without_note(text.for_acp(folder.path(), &demo())).replace('\\', ""), original);
    }
}
