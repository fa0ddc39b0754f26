//! Tests which changes count as a turn's, and how they read.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::Duration;

use super::*;
use crate::base::model::{Coverage, Detail, Evidence, Time, ToolEffect, ToolUse};
use crate::base::text::Lang;
use crate::store::PastCall;
use crate::workspace::checkpoint::tests::Project;

struct Folder(Project);

/// A turn's calls since its first checkpoint.
struct Watch {
    calls: Calls,
    workspace: Workspace,
    before: Arc<Snapshot>,
}

impl Watch {
    fn compare(&self, circumstances: Circumstances) -> compare::Compared {
        let after = self.workspace.checkpoint_after(&self.before).unwrap();
        compare::compare(&self.workspace, &self.before, &after, &Authors::new(self.calls.clone(), circumstances))
    }

    fn finish(&self, circumstances: Circumstances) -> Option<Changes> {
        self.compare(circumstances).changes
    }
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(Project::after(""));
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.workspace.root.join(name)
    }

    fn write(&self, name: &str, text: &str) -> fs::File {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        fs::File::open(self.path(name)).unwrap()
    }

    fn write_all(&self, names: &[&str], text: &str) {
        names.iter().for_each(|name| drop(self.write(name, text)));
    }

    fn watch(&self) -> Watch {
        let_the_clock_move();
        let workspace = self.0.workspace.clone();
        Watch { calls: Calls::new(workspace.root.clone()), before: workspace.checkpoint().unwrap(), workspace }
    }

    /// Returns what a turn changes whose one command does that work.
    fn changes(&self, work: impl FnOnce()) -> Option<Changes> {
        let mut watch = self.watch();
        run(&mut watch, "only", shell("make"), work);
        watch.finish(Circumstances::default())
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

#[test]
fn what_a_person_saves_between_calls_is_not_the_turns() {
    let folder = Folder::with(&[("before", "a\n"), ("after", "a\n"), ("read", "a\n"), ("gone", "a\n")]);
    let mut watch = folder.watch();
    folder.write_all(&["theirs", "before"], "private\n");
    run(&mut watch, "1", ToolEffect::Write("./before".into()), || folder.write("before", "private\nmine\n"));
    run(&mut watch, "2", ToolEffect::Write(folder.path("after")), || folder.write("after", "mine\n"));
    run(&mut watch, "3", shell("cat read >'one two'; rm gone; date>twice; make"), || {
        folder.write_all(&["one two", "twice", "made"], "mine\n");
        fs::remove_file(folder.path("gone")).unwrap();
    });
    run(&mut watch, "4", ToolEffect::Write("twice".into()), || folder.write("twice", "mine again\n"));
    folder.write_all(&["after", "read"], "private\n");
    let changes = watch.finish(Circumstances::default()).unwrap();
    let third = || Some(Evidence::Call("3".into()));
    let (made, twice) = (("made", Some(Evidence::Likely)), ("twice", Some(Evidence::Calls)));
    assert_eq!(
        evidence_of(&changes),
        [("after", None), ("before", None), ("gone", third()), made, ("one two", third()), twice]
    );
    assert!(!render::text("", &changes, Lang::En).contains("private"));
    assert_eq!((changes.files.iter().filter(|file| file.is_named()).count(), changes.count()), (3, 6));
}

#[test]
fn a_file_that_is_seen_in_the_middle_of_a_write_is_still_the_turns() {
    let folder = Folder::with(&[("notes", "old\n")]);
    let mut watch = folder.watch();
    run(&mut watch, "1", shell("echo new >notes"), || folder.write("notes", "new\n"));
    let sightings = watch.calls.sightings.get_mut(Path::new("notes")).unwrap();
    let mut torn = sightings[0];
    torn.stamp.as_mut().unwrap().size = 0;
    sightings.insert(1, torn);
    let changes = watch.finish(Circumstances::default()).unwrap();
    assert_eq!(evidence_of(&changes), [("notes", Some(Evidence::Call("1".into())))]);
}

#[test]
fn a_call_counts_only_from_when_it_is_allowed() {
    let folder = Folder::with(&[]);
    let mut watch = folder.watch();
    run(&mut watch, "refused", shell("rm one"), || folder.write("one", "private\n"));
    watch.calls.note_request(&call("allowed", shell("date >>two >three")));
    folder.write_all(&["two", "theirs"], "private\n");
    let_the_clock_move();
    let decisions = vec![("refused".into(), None), ("allowed".into(), Some(Time::now()))];
    watch.calls.look();
    folder.write_all(&["two", "three"], "private\nmine\n");
    watch.calls.note_end("allowed");
    let changes = watch.finish(Circumstances { decisions, ..Default::default() }).unwrap();
    assert_eq!(evidence_of(&changes), [("three", Some(Evidence::Call("allowed".into()))), ("two", None)]);
}

#[test]
fn what_another_sessions_call_may_have_written_is_left_out() {
    let folder = Folder::with(&[]);
    let mut watch = folder.watch();
    let (workspace, began) = (folder.path(""), Time::now());
    let others = vec![PastCall {
        key: "1".into(),
        workspace,
        effects: vec![shell("date >theirs >both; make")],
        began,
        ended: None,
    }];
    run(&mut watch, "1", shell("make both"), || folder.write_all(&["theirs", "both", "made"], "a\n"));
    run(&mut watch, "2", ToolEffect::Write("mine".into()), || folder.write("mine", "a\n"));
    let changes = watch.finish(Circumstances { others, ..Default::default() }).unwrap();
    assert_eq!(evidence_of(&changes), [("both", None), ("mine", Some(Evidence::Call("2".into())))]);
    assert_eq!(changes.undecided, 1);
}

#[test]
fn rows_of_the_first_release_are_read_and_no_link_shows_their_files() {
    let stored = r#"{"files": [{"path": "a", "kind": "added", "detail": "binary"}], "unlisted": 0}"#;
    let changes: Changes = serde_json::from_str(stored).unwrap();
    assert_eq!((changes.files.len(), changes.files[0].is_named()), (1, false));
}

#[test]
fn each_kind_of_change_reads_plainly() {
    let code = "class A:\n    def f():\n        a\n        b\n        c\n        d\n        e\n";
    let folder =
        Folder::with(&[("a.py", code), ("gone", "bye\n"), ("old/x", "x\n"), (".env", "A=1\n"), ("same", "s\n")]);
    let changes = folder.changes(|| {
        folder.write("a.py", &code.replace(" e\n", " key = 'sk-0123456789abcdefghij'\n"));
        folder.write(".env", "A=2\n");
        folder.write("same", "s\n");
        folder.write("picture", "\0");
        folder.write("two\nlines", "");
        folder.write("vast", &"a".repeat(600_000));
        fs::remove_file(folder.path("gone")).unwrap();
        fs::rename(folder.path("old"), folder.path("new")).unwrap();
        symlink("/etc/passwd", folder.path("link")).unwrap();
    });
    let changes = changes.unwrap();
    assert_eq!(
        render::summary(&changes, Lang::En),
        "Changed 8 files +2 -2: .env, a.py, gone (deleted), link (new), new/x (moved)…. See /diff"
    );
    let expected = [
        "All",
        ".env\n(credentials; contents not shown)",
        "a.py +1 -1\n@ line 5\n          c\n          d\n-         e\n+         key = '***'",
        "gone (deleted) -1\n- bye",
        "link (new) +1\n+ /etc/passwd",
        "old/x → new/x",
        "picture (new)\n(not text)",
        "two\u{FFFD}lines (new)",
        "vast (new)\n(too large to compare)",
        "Counted only for having changed while the turn's commands ran: 8 files.",
    ];
    assert_eq!(render::text("All", &changes, Lang::En), expected.join("\n\n"));
}

#[test]
fn what_is_generated_or_ours_is_no_change() {
    let folder = Folder::with(&[]);
    let names =
        ["node_modules/a/b.js", "__pycache__/a", "home/wecrew.db", "outbox/README.md", "outbox/2026-01-02/session-1/a"];
    assert_eq!(folder.changes(|| names.iter().for_each(|name| drop(folder.write(name, "a")))), None);
    let changes = folder.changes(|| drop(folder.write("outbox/mod.rs", "a")));
    assert_eq!(changes.unwrap().count(), 1, "a project may have an outbox of its own");
}

#[test]
fn a_flood_is_only_counted_for_a_chat() {
    let folder = Folder::with(&[]);
    let changes = folder.changes(|| {
        folder.write("long", &"line\n".repeat(1000));
        (0..300).for_each(|number| drop(folder.write(&format!("many/{number}"), "a\n")));
    });
    let changes = changes.unwrap();
    assert_eq!((changes.files.len(), changes.unlisted), (200, 101));
    let patch = changes.files[0].patch().unwrap();
    assert_eq!((patch.added, patch.hunks[0].lines.len(), patch.cut), (1000, 600, 400));
}

#[test]
fn an_undo_asks_about_what_may_be_anothers_and_knows_what_it_cannot_reach() {
    let folder = Folder::with(&[
        (".gitignore", ".env\ndata\ndist\n"),
        (".env", "a"),
        ("data/db", "a"),
        ("data/x", "x"),
        ("both", "a"),
        ("old", "o"),
    ]);
    let mut watch = folder.watch();
    let script = "echo b >.env; echo b >data/db; mv data/x brought; echo b >both; mv old new; echo o >>new; mkdir dist; touch dist/a";
    run(&mut watch, "1", shell(script), || folder.0.sh(script));
    folder.write_all(&["both", "theirs"], "private");
    let compared = watch.compare(Circumstances::default());
    let edits: Vec<_> = compared.edits.iter().map(|edit| (edit.path.to_str().unwrap(), edit.is_doubtful)).collect();
    assert_eq!(edits, [("both", true), ("brought", true), ("new", false), ("old", false)]);
    assert_eq!(compared.unrecorded, [".env", "data", "data/db", "data/x"]);
}

#[test]
fn an_undo_asks_about_what_changed_unnamed_during_a_long_command() {
    let folder = Folder::with(&[]);
    let mut watch = folder.watch();
    run(&mut watch, "long", shell("make test >named"), || folder.write_all(&["named", "saved"], "a"));
    watch.calls.all[0].began.1 = Time::now() - Duration::from_secs(60);
    run(&mut watch, "short", shell("make"), || folder.write("made", "b"));
    let edits = watch.compare(Circumstances::default()).edits;
    assert_eq!(edits.iter().filter(|edit| edit.is_doubtful).map(|edit| edit.name()).collect::<Vec<_>>(), ["saved"]);
}

#[test]
fn only_what_the_turns_own_calls_created_counts_as_made() {
    let folder = Folder::with(&[(".gitignore", "*.log\n"), ("old.log", "a"), ("moved.log", "a")]);
    let mut watch = folder.watch();
    let script =
        "mkdir -p tmp/a shared; touch tmp/a/b new.log edited ../outside; mv moved.log renamed; sed -i s/a/b/ old.log";
    run(&mut watch, "1", shell("make"), || folder.0.sh(script));
    folder.write_all(&["theirs", "shared/theirs", "edited"], "private");
    let authors = Authors::new(watch.calls.clone(), Circumstances::default());
    let cover = Cover::new(&watch.workspace.root, Some(watch.before.clone()), |path, born| authors.made(path, born));
    let is_made = |name: &&str| cover.of(&folder.path(name).canonicalize().unwrap()) == Coverage::Made;
    let names = ["tmp", "new.log", "../outside", "renamed", "old.log", "theirs", "shared", "edited"];
    assert_eq!(names.into_iter().filter(is_made).collect::<Vec<_>>(), names[..3]);
}

#[test]
fn all_that_is_uncommitted_is_listed_without_running_a_filter() {
    let project = Project::after(
        "for name in edited staged gone moved index; do echo $name >$name; done; echo '*.log' >.gitignore; commit
         echo more >>edited; echo more >>staged; git mv moved there; echo only >index; git add staged index; echo index >index
         rm gone; echo new >new; touch a.log .gitignore; echo '* filter=spy' >.git/info/attributes
         git config filter.spy.clean 'touch ../spied'; git config filter.spy.required true
         mkdir inner; cd inner; echo a >b; commit; echo c >b",
    );
    let changes = uncommitted(&project.workspace, |_| true).unwrap().unwrap();
    let expected = "Changed 7 files +5 -3: edited, gone (deleted), index, staged, there (moved)…. See /diff";
    assert_eq!(render::summary(&changes, Lang::En), expected);
    assert_eq!(changes.files[5..].iter().map(|file| file.path.as_str()).collect::<Vec<_>>(), ["new", "inner/b"]);
    project.sh("test ! -e ../spied");
    assert_eq!(uncommitted(&Project::after("touch a").workspace, |_| true).unwrap(), None);
}
