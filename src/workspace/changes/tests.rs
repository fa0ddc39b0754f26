//! Tests change tracking in plain folders. Repositories need the guardian, and so are tested end to end.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::base::model::{Detail, Evidence, Time, ToolEffect, ToolUse};
use crate::base::text::Lang;
use crate::store::OtherCall;

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text).set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> fs::File {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        fs::File::open(self.path(name)).unwrap()
    }

    fn write_all(&self, names: &[&str], text: &str) {
        names.iter().for_each(|name| drop(self.write(name, text)));
    }

    fn workspace(&self) -> Workspace {
        Workspace { root: self.0.path().into(), home: self.path("home"), supervisor: None }
    }

    async fn watch(&self) -> Watch {
        let_the_clock_move();
        let watch = Watch::begin(self.workspace(), false);
        watch.ready().await;
        watch
    }

    /// Returns what a turn changes whose one command does that work.
    async fn changes(&self, work: impl FnOnce()) -> Option<Changes> {
        let mut watch = self.watch().await;
        run(&mut watch, "only", shell("make"), work);
        watch.finish(Circumstances::default()).await
    }
}

fn shell(command: &str) -> ToolEffect {
    ToolEffect::Shell { command: command.into(), cwd: None }
}

fn call(key: &str, effect: ToolEffect) -> ToolUse {
    ToolUse { id: key.into(), effects: vec![effect], ..ToolUse::default() }
}

fn run<T>(watch: &mut Watch, key: &str, effect: ToolEffect, work: impl FnOnce() -> T) {
    let call = call(key, effect);
    let_the_clock_move();
    watch.calls.note_start(&call);
    watch.calls.note_request(&call);
    work();
    watch.calls.note_end(key);
    let_the_clock_move();
}

/// Sleeps a little, as files' times are coarser than the clock.
fn let_the_clock_move() {
    std::thread::sleep(Duration::from_millis(50));
}

fn evidence_of(changes: &Changes) -> Vec<(&str, Option<Evidence>)> {
    let evidence =
        |file: &crate::base::model::FileChange| (file.detail != Detail::Mixed).then(|| file.evidence.clone());
    changes.files.iter().map(|file| (file.path.as_str(), evidence(file))).collect()
}

#[tokio::test]
async fn what_a_person_saves_between_calls_is_not_the_turns() {
    let folder = Folder::with(&[("before", "a\n"), ("after", "a\n"), ("read", "a\n"), ("gone", "a\n")]);
    let mut watch = folder.watch().await;
    folder.write_all(&["theirs", "before"], "private\n");
    run(&mut watch, "1", ToolEffect::Write("./before".into()), || folder.write("before", "private\nmine\n"));
    run(&mut watch, "2", ToolEffect::Write(folder.path("after")), || folder.write("after", "mine\n"));
    run(&mut watch, "3", shell("cat read >'one two'; rm gone; date>twice; make"), || {
        folder.write_all(&["one two", "twice", "made"], "mine\n");
        fs::remove_file(folder.path("gone")).unwrap();
    });
    run(&mut watch, "4", ToolEffect::Write("twice".into()), || folder.write("twice", "mine again\n"));
    folder.write_all(&["after", "read"], "private\n");
    let changes = watch.finish(Circumstances::default()).await.unwrap();
    let third = || Some(Evidence::Call("3".into()));
    let (made, twice) = (("made", Some(Evidence::Likely)), ("twice", Some(Evidence::Calls)));
    assert_eq!(
        evidence_of(&changes),
        [("after", None), ("before", None), ("gone", third()), made, ("one two", third()), twice]
    );
    assert!(!render::text("", &changes, Lang::En).contains("private"));
    let shown = changes.for_link();
    assert_eq!((shown.files.len(), shown.unlisted), (3, 3));
}

#[tokio::test]
async fn a_call_counts_only_from_when_it_is_allowed() {
    let folder = Folder::with(&[]);
    let mut watch = folder.watch().await;
    run(&mut watch, "refused", shell("rm one"), || folder.write("one", "private\n"));
    watch.calls.note_request(&call("allowed", shell("date >>two >three")));
    folder.write_all(&["two", "theirs"], "private\n");
    let_the_clock_move();
    let decisions = vec![("refused".into(), None), ("allowed".into(), Some(Time::now()))];
    watch.calls.look();
    folder.write_all(&["two", "three"], "private\nmine\n");
    watch.calls.note_end("allowed");
    let changes = watch.finish(Circumstances { decisions, ..Default::default() }).await.unwrap();
    assert_eq!(evidence_of(&changes), [("three", Some(Evidence::Call("allowed".into()))), ("two", None)]);
}

#[tokio::test]
async fn what_another_sessions_call_may_have_written_is_left_out() {
    let folder = Folder::with(&[]);
    let mut watch = folder.watch().await;
    let (workspace, began) = (folder.path(""), Time::now());
    let others = vec![OtherCall { workspace, effects: vec![shell("date >theirs >both; make")], began, ended: None }];
    run(&mut watch, "1", shell("make both"), || folder.write_all(&["theirs", "both", "made"], "a\n"));
    run(&mut watch, "2", ToolEffect::Write("mine".into()), || folder.write("mine", "a\n"));
    let changes = watch.finish(Circumstances { others, ..Default::default() }).await.unwrap();
    assert_eq!(evidence_of(&changes), [("both", None), ("mine", Some(Evidence::Call("2".into())))]);
    assert_eq!(changes.undecided, 1);
}

#[test]
fn rows_of_the_first_release_are_read_and_no_link_shows_their_files() {
    let stored = r#"{"files": [{"path": "a", "kind": "added", "detail": "binary"}], "unlisted": 0}"#;
    let changes: Changes = serde_json::from_str(stored).unwrap();
    assert_eq!((changes.files.len(), changes.for_link().files.len()), (1, 0));
}

#[tokio::test]
async fn each_kind_of_change_reads_plainly() {
    let code = "class A:\n    def f():\n        a\n        b\n        c\n        d\n        e\n";
    let folder =
        Folder::with(&[("a.py", code), ("gone", "bye\n"), ("old/x", "x\n"), (".env", "A=1\n"), ("same", "s\n")]);
    let elsewhere = Folder::with(&[("private", "words\n")]);
    let changes = folder.changes(|| {
        folder.write("a.py", &code.replace(" e\n", " key = 'sk-0123456789abcdefghij'\n"));
        folder.write(".env", "A=2\n");
        folder.write("same", "s\n");
        folder.write("picture", "\0");
        folder.write("two\nlines", "");
        folder.write("vast", &"a".repeat(600_000));
        fs::remove_file(folder.path("gone")).unwrap();
        fs::rename(folder.path("old"), folder.path("new")).unwrap();
        symlink(elsewhere.path("private"), folder.path("link")).unwrap();
        symlink(elsewhere.path(""), folder.path("linked")).unwrap();
    });
    let changes = changes.await.unwrap();
    assert_eq!(
        render::summary(&changes, Lang::En),
        "Changed 7 files +1 -2: .env, a.py, gone (deleted), new/x (moved), picture (new)…. See /diff"
    );
    let expected = [
        "All",
        ".env\n(credentials; contents not shown)",
        "a.py +1 -1\n@ line 5\n          c\n          d\n-         e\n+         key = '***'",
        "gone (deleted) -1\n- bye",
        "old/x → new/x",
        "picture (new)\n(not text)",
        "two\u{FFFD}lines (new)",
        "vast (new)\n(not compared: too large, or its earlier text was not kept)",
        "Counted only for having changed while the turn's commands ran: 7 files.",
    ];
    assert_eq!(render::text("All", &changes, Lang::En), expected.join("\n\n"));
}

#[tokio::test]
async fn what_is_generated_or_ours_is_no_change() {
    let folder = Folder::with(&[]);
    let names =
        ["node_modules/a/b.js", ".cache/a", "home/wecrew.db", "outbox/README.md", "outbox/2026-01-02/session-1/a"];
    assert_eq!(folder.changes(|| names.iter().for_each(|name| drop(folder.write(name, "a")))).await, None);
    let changes = folder.changes(|| drop(folder.write("outbox/mod.rs", "a"))).await;
    assert_eq!(changes.unwrap().count(), 1, "a project may have an outbox of its own");
}

#[tokio::test]
async fn a_flood_is_counted_but_not_kept() {
    let folder = Folder::with(&[]);
    let changes = folder.changes(|| {
        folder.write("long", &"line\n".repeat(1000));
        (0..300).for_each(|number| drop(folder.write(&format!("many/{number}"), "a\n")));
    });
    let changes = changes.await.unwrap();
    assert_eq!((changes.files.len(), changes.unlisted), (200, 101));
    let patch = changes.files[0].patch().unwrap();
    assert_eq!((patch.added, patch.hunks[0].lines.len(), patch.cut), (1000, 600, 400));
}

#[tokio::test]
async fn a_write_that_overtakes_the_first_survey_is_still_reported() {
    let folder = Folder::with(&[("a", "old\n")]);
    let mut watch = Watch::begin(folder.workspace(), false);
    // Nothing has been awaited, so the survey has not begun.
    folder.write("a", "new\n").set_modified(SystemTime::now()).unwrap();
    watch.calls.note_start(&call("late", ToolEffect::Write("a".into())));
    let changes = watch.finish(Circumstances::default()).await.unwrap();
    assert_eq!(changes.files.iter().map(|file| &file.detail).collect::<Vec<_>>(), [&Detail::Unknown]);
}

#[tokio::test]
async fn a_survey_that_runs_out_of_time_gives_nothing() {
    let folder = Folder::with(&[("a", "")]);
    assert!(Survey::of(&folder.workspace(), Instant::now() - Duration::from_secs(1)).await.is_none());
}

#[tokio::test]
async fn nothing_waits_for_a_doubted_survey_and_its_success_ends_the_doubt() {
    let folder = Folder::with(&[("a", "")]);
    let watch = Watch::begin(folder.workspace(), true);
    assert_eq!(
        (watch.ready().now_or_never(), watch.finish(Circumstances::default()).now_or_never()),
        (Some(()), Some(None))
    );
    assert!(watch.is_in_doubt());
    watch.before.clone().await;
    assert!(!watch.is_in_doubt());
}
