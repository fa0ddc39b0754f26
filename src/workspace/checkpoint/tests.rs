//! Tests checkpoints with the real git, in scratch folders.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;
use std::time::Duration;

use super::plan::Plan;
use super::*;
use crate::base::model::{ChangeSet, Coverage, Direction, OWNER_CREW, Resolution, SessionId, Time};
use crate::store::Store;

/// A workspace with an object store beside it.
pub struct Project {
    pub workspace: Workspace,
    scratch: tempfile::TempDir,
}

impl Project {
    /// Makes a workspace, and runs a shell script in it.
    pub fn after(script: &str) -> Project {
        let scratch = tempfile::tempdir().unwrap();
        let (root, archive) = (scratch.path().join("work"), Archive::new(OWNER_CREW, scratch.path().join("1.git")));
        fs::create_dir(&root).unwrap();
        let workspace =
            Workspace::new(Arc::new(archive), &root, &root.canonicalize().unwrap().join("home"), Git::default())
                .unwrap();
        let project = Project { workspace, scratch };
        project.sh(script);
        project
    }

    pub fn sh(&self, script: &str) -> String {
        let script = format!(
            "commit() {{ git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a; }}\n{script}"
        );
        let mut command = Command::new("sh");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.scratch.path());
        let output = command.current_dir(&self.workspace.root).args(["-ec", &script]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn recorded(&self) -> Vec<String> {
        let snapshot = self.workspace.checkpoint().unwrap();
        let listing =
            self.workspace.archive.objects.run(&["ls-tree", "-r", "--name-only", &snapshot.commit.id.to_string()]);
        String::from_utf8(listing.unwrap()).unwrap().lines().map(str::to_owned).collect()
    }

    /// Runs a script between two checkpoints, and returns the edits that take it back.
    fn turn(&self, script: &str) -> Vec<FileEdit> {
        let before = self.workspace.checkpoint().unwrap();
        self.sh(script);
        reversed(&before.edits_to(&self.workspace.checkpoint_after(&before).unwrap()))
    }

    /// Applies edits, and returns the plan and the edits that take that back.
    fn apply(&self, edits: &[FileEdit], choice: Option<Resolution>) -> (Plan, Vec<FileEdit>) {
        let plan = self.workspace.plan(edits, choice, ["ours", "theirs"]).unwrap();
        let spared = self.workspace.rewrite(&plan.edits.files).unwrap();
        assert_eq!(spared.iter().map(|one| (&one.path, &one.error)).collect::<Vec<_>>(), []);
        let back = reversed(&plan.edits.files);
        (plan, back)
    }

    /// Returns every path with its mode and bytes, read without any of the code under test.
    fn contents(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let (mut found, mut folders) = (BTreeMap::new(), vec![self.workspace.root.clone()]);
        while let Some(folder) = folders.pop() {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                let about = path.symlink_metadata().unwrap();
                let target = path.read_link().map(|target| target.as_os_str().as_bytes().to_vec());
                found.insert(path.clone(), (about.mode(), target.or_else(|_| fs::read(&path)).unwrap_or_default()));
                folders.extend(about.is_dir().then_some(path));
            }
        }
        found
    }
}

fn reversed(edits: &[FileEdit]) -> Vec<FileEdit> {
    edits.iter().map(|edit| FileEdit { is_doubtful: false, ..edit.reversed() }).collect()
}

/// Makes one random edit, which may well fail.
fn edit_at_random(root: &Path, random: &mut fastrand::Rng) -> io::Result<()> {
    const NAMES: [&[u8]; 7] = [b"a", b"b", b"a b", "文件".as_bytes(), b"\xd6\xd0 \"%41\\", b"two\nlines", b"-x"];
    let mut pick = || {
        let path: PathBuf = (0..random.usize(1..4)).map(|_| OsStr::from_bytes(random.choice(NAMES).unwrap())).collect();
        root.join(path)
    };
    let (path, other) = (pick(), pick());
    if [&path, &other].iter().any(|path| path.ancestors().skip(1).any(Path::is_symlink)) {
        return Ok(());
    }
    let bytes: Vec<u8> = (0..random.usize(..40)).map(|_| random.choice(*b"ab\n\n\r\0\xff").unwrap()).collect();
    match random.usize(..9) {
        0..3 if !path.is_symlink() => fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)),
        3 => fs::create_dir_all(path),
        4 => symlink(random.choice(["a", "../nowhere", "/etc"]).unwrap(), path),
        5 => fs::rename(path, other),
        6 if !path.is_symlink() => {
            let modes = if path.is_dir() { [0o700, 0o750, 0o775] } else { [0o600, 0o755, 0o664] };
            fs::set_permissions(path, PermissionsExt::from_mode(random.choice(modes).unwrap()))
        }
        _ => fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)),
    }
}

#[test]
fn after_any_run_of_edits_undo_and_redo_give_the_same_bytes() {
    let seed = std::env::var("WECREW_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut random, project) = (fastrand::Rng::with_seed(seed), Project::after(""));
    let (workspace, mut states, mut turns) = (&project.workspace, vec![project.contents()], Vec::new());
    for _ in 0..25 {
        // Only stamps that are older than a tick are relied on.
        std::thread::sleep(TICK * 2 * random.u32(..2));
        let before = workspace.checkpoint().unwrap();
        (0..random.usize(1..30)).for_each(|_| drop(edit_at_random(&workspace.root, &mut random)));
        // After a crash, the first checkpoint is read back from its commit and the cache from its file.
        let before = if random.bool() { before } else { Arc::new(workspace.load(before.commit.id).unwrap()) };
        workspace.archive.rest(|_| fastrand::Rng::with_seed(random.get_seed()).bool());
        let edits = before.edits_to(&workspace.checkpoint_after(&before).unwrap());
        turns.push(reversed(&serde_json::from_str::<Vec<_>>(&serde_json::to_string(&edits).unwrap()).unwrap()));
        states.push(project.contents());
    }
    let mut undone = Vec::new();
    for (edits, state) in turns.iter().zip(&states).rev() {
        undone.push(project.apply(edits, None).1);
        assert_eq!(project.contents(), *state);
    }
    for (edits, state) in undone.iter().rev().zip(&states[1..]) {
        project.apply(edits, None);
        assert_eq!(project.contents(), *state);
    }
    // With later edits in the way, whatever an undo merges or overwrites comes back as well.
    for edits in turns.iter().rev().take(8) {
        (0..10).for_each(|_| drop(edit_at_random(&workspace.root, &mut random)));
        let files = || project.contents().into_iter().filter(|(_, (mode, _))| FileType::of(*mode) != FileType::Folder);
        let state: Vec<_> = files().collect();
        let mut plan = workspace.plan(edits, Some(Resolution::Overwrite), ["ours", "theirs"]).unwrap();
        let spared = workspace.rewrite(&plan.edits.files).unwrap();
        plan.edits.files.retain(|edit| spared.iter().all(|one| one.path != edit.path));
        project.apply(&reversed(&plan.edits.files), None);
        assert_eq!(files().collect::<Vec<_>>(), state);
    }
    workspace.archive.objects.run(&["fsck", "--full"]).unwrap();
}

#[test]
fn a_checkpoint_has_what_git_would_list_and_runs_nothing_of_the_projects() {
    let project = Project::after(
        "mkdir -p dist/deep src/gen node_modules/x home inner/out; printf 'dist\n*.log\n!keep.log\nnode_modules\n' >.gitignore
         echo /gen >src/.gitignore; echo '* filter=spy text eol=lf' >.gitattributes; printf 'a\r\n' >src/a
         touch dist/deep/forced dist/built src/gen/x a.log keep.log node_modules/x/y home/db inner/out/x inner/b.log private
         git init -q; git add -f dist/deep/forced src/a; echo private >>.git/info/exclude; mkfifo pipe
         for key in filter.spy.clean filter.spy.smudge core.fsmonitor; do git config $key 'touch ../spied'; done
         cd inner; git init -q; echo out >.gitignore",
    );
    let untouched = project.sh("find .git inner/.git -type f | sort | xargs cksum");
    let expected = [
        ".gitattributes",
        ".gitignore",
        "dist/deep/forced",
        "inner/.gitignore",
        "inner/b.log",
        "keep.log",
        "src/.gitignore",
        "src/a",
    ];
    assert_eq!(project.recorded(), expected);
    project.apply(&project.turn("echo b >src/a; rm dist/deep/forced"), None);
    assert_eq!(project.sh("cat src/a dist/deep/forced; test ! -e ../spied"), "a\r\n");
    assert_eq!(project.sh("find .git inner/.git -type f | sort | xargs cksum"), untouched);

    project.sh("git -c filter.spy.clean= -c core.fsmonitor=false add -f a.log; echo keep.log >>.gitignore");
    assert!(project.recorded().contains(&"a.log".into()) && !project.recorded().contains(&"keep.log".into()));
    let inner = Workspace { root: project.workspace.root.join("src"), ..project.workspace.clone() };
    project.sh("touch src/b.log");
    assert_eq!(inner.checkpoint().unwrap().left_out("b.log".as_ref()), Some(State::Ignored));
}

#[test]
fn outside_a_repository_only_caches_and_what_a_gitignore_names_are_left_out() {
    let project = Project::after(
        "mkdir build __pycache__ .hidden; touch build/a __pycache__/b .hidden/c d.tmp; echo '*.tmp' >.gitignore",
    );
    assert_eq!(project.recorded(), [".gitignore", ".hidden/c", "build/a"]);
}

#[test]
fn a_change_to_the_ignore_rules_neither_creates_nor_deletes_a_file() {
    let project = Project::after(
        "mkdir data; echo key >.env; echo rows >data/db; echo a >notes; printf '.env\ndata\n' >.gitignore; commit; echo b >new",
    );
    let before = project.contents();
    project.apply(&project.turn("echo new >.gitignore; echo c >new"), None);
    assert_eq!(project.contents(), before);
}

#[test]
fn a_later_edit_is_merged_or_left_and_comes_back_if_it_was_overwritten() {
    let project = Project::after("seq 20 >far; seq 20 >near; printf '\\0a' >binary; echo a >grown; commit");
    let undo = project.turn("sed -i s/^2$/two/ far near; printf '\\0b' >binary; echo b >grown; echo a >new");
    project.sh("sed -i s/^19$/mine/ far; sed -i s/two/mine/ near; printf '\\0c' >binary; echo mine >>new; truncate -s 30M grown");
    let later = project.contents();
    let (plan, redo) = project.apply(&undo, None);
    assert_eq!(plan.merged, [PathBuf::from("far")]);
    assert_eq!(plan.conflicts.keys().collect::<Vec<_>>(), ["binary", "grown", "near", "new"]);
    assert_eq!(project.sh("sed -n '2p;19p' far; sed -n 2p near"), "2\nmine\nmine\n");
    project.apply(&redo, None);

    let (plan, redo) = project.apply(&undo, Some(Resolution::Overwrite));
    assert_eq!(plan.conflicts, [("grown".into(), Conflict::Unrecorded)].into());
    assert_eq!(project.sh("sed -n 2p near; test ! -e new"), "2\n");
    project.apply(&redo, None);
    assert!(project.contents() == later);
}

#[test]
fn a_rewrite_that_was_cut_off_is_finished_and_spares_what_was_saved_meanwhile() {
    let project = Project::after("mkdir d; for name in a b c d/e; do echo old >$name; done");
    let undo = project.turn("for name in a b c d/e; do echo new >$name; done");
    let edits = project.workspace.plan(&undo, None, ["", ""]).unwrap().edits.files;
    project.workspace.rewrite(&edits[..1]).unwrap();
    project.sh("echo half >.wecrew-draft; echo mine >c; mv d ../elsewhere; ln -s ../elsewhere d");
    let spared: Vec<_> = project.workspace.rewrite(&edits).unwrap().into_iter().map(|one| one.path).collect();
    assert_eq!(spared, ["c", "d/e"].map(PathBuf::from));
    assert_eq!(project.sh("cat a b c d/e; ls -A"), "old\nold\nmine\nnew\na\nb\nc\nd\n");
}

#[test]
fn the_policy_learns_what_a_checkpoint_lacks() {
    let project = Project::after(
        "mkdir -p src/__pycache__ mixed data; touch src/a src/__pycache__/b mixed/c mixed/d.log data/e; truncate -s 21M large
         printf '*.log\ndata\ndist/\n__pycache__\n' >.gitignore; git init -q",
    );
    let Workspace { root, home, .. } = &project.workspace;
    let (cover, unwatched) = (Cover::of_folder(root, home), Cover::new(root, None, |_, _| false));
    let judged = ["src", "src/a", "mixed", "mixed/d.log", "data", "data/e", "large", ".git/HEAD", "none", ""]
        .map(|path| cover.of(&root.join(path)));
    use Coverage::*;
    assert_eq!(
        judged,
        [Recorded, Recorded, Unrecorded, Ignored, Ignored, Ignored, Unrecorded, Unrecorded, Absent, Unrecorded]
    );
    assert_eq!(["dist", "build"].map(|path| cover.of(&root.join(path))), [Ignored, Absent]);
    assert_eq!([cover.of("/etc/passwd".as_ref()), unwatched.of(&root.join("src/a"))], [Unrecorded, Unwatched]);
}

#[test]
fn pruning_drops_the_old_and_then_the_large_and_checkpoints_go_on() {
    const DAY: Duration = Duration::from_secs(24 * 3600);
    let (project, store, now) = (Project::after("echo a >a"), Store::in_memory(), Time::now());
    let (workspace, session) = (&project.workspace, store.session(SessionId(1)).unwrap());
    let mut blobs = Vec::new();
    for day in [0, 10, 19] {
        project.sh("head -c 100000 /dev/urandom >a");
        let snapshot = workspace.checkpoint().unwrap();
        blobs.push(snapshot.version("a".as_ref()).unwrap().id);
        let edits = workspace.edits(Vec::new(), [snapshot.commit.id]);
        let set = ChangeSet {
            edits,
            owners: vec![session.id],
            root: None,
            command: None,
            heads: Default::default(),
            ended_at: now,
            unrecorded: Vec::new(),
            began_at: now,
        };
        store.add_change_set(&set, Direction::Undo, now + DAY * day).unwrap();
    }
    let kept = || blobs.iter().map(|id| workspace.blobs().read(*id).is_ok()).collect::<Vec<_>>();
    workspace.archive.prune(&store, now + DAY * 13).unwrap();
    assert_eq!(kept(), [true, true, true]);
    workspace.archive.prune(&store, now + DAY * 20).unwrap();
    assert_eq!(kept(), [false, true, true]);
    workspace.archive.prune_to(150_000, &store, now + DAY * 20).unwrap();
    assert_eq!(kept(), [false, false, true]);

    for harm in ["", "rm -rf ../1.git"] {
        project.sh(harm);
        let before = project.contents();
        project.apply(&project.turn("echo b >a"), None);
        assert!(project.contents() == before);
    }
}
