//! Plain folders. Repositories need the guardian, and so are tested end to end.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::text::Lang;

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

    fn workspace(&self) -> Workspace {
        Workspace { root: self.0.path().into(), home: self.path("home"), supervisor: None }
    }

    async fn changes(&self, work: impl FnOnce()) -> Option<Changes> {
        let watch = Watch::begin(self.workspace(), false);
        watch.ready().await;
        work();
        watch.finish().await
    }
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
        "a.py +1 -1\n@ line 5\n  c\n  d\n- e\n+ key = '***'",
        "gone (deleted) -1\n- bye",
        "old/x → new/x",
        "picture (new)\n(not text)",
        "two\u{FFFD}lines (new)",
        "vast (new)\n(not compared: too large, or its earlier text was not kept)",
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
    let watch = Watch::begin(folder.workspace(), false);
    // Nothing has been awaited, so the survey has not begun.
    folder.write("a", "new\n").set_modified(SystemTime::now()).unwrap();
    let changes = watch.finish().await.unwrap();
    assert_eq!(changes.files.iter().map(|file| &file.detail).collect::<Vec<_>>(), [&crate::model::Detail::Unknown]);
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
    assert_eq!((watch.ready().now_or_never(), watch.finish().now_or_never()), (Some(()), Some(None)));
    assert!(watch.is_in_doubt());
    watch.before.clone().await;
    assert!(!watch.is_in_doubt());
}
