//! Messages about the files that a turn changed.

use super::Lang;

messages! {
    files_changed(names: &str, totals: &str) => "改了 {totals}：{names}。/diff 查看", "Changed {totals}: {names}. See /diff";
    changes_heading(at: &str, totals: &str) => "{at} 改了 {totals}", "{at}: changed {totals}";
    file_added(path: &str) => "{path}（新）", "{path} (new)";
    file_deleted(path: &str) => "{path}（删）", "{path} (deleted)";
    file_moved(path: &str) => "{path}（移动）", "{path} (moved)";
    at_line(line: usize) => "@ 第 {line} 行", "@ line {line}";
    secret_not_shown() => "（凭据文件，不显示内容）", "(credentials; contents not shown)";
    binary_not_shown() => "（不是文本）", "(not text)";
    mixed_not_shown() => "（同时也被别人改过，不显示内容）", "(someone else changed it meanwhile too; not shown)";
    files_likely(files: &str) => "其中 {files}只是在这一轮的命令运行时变化的，也可能是别人当时保存的。", "Counted only for having changed while the turn's commands ran: {files}.";
    files_undecided(files: &str) => "有 {files}分不清是这一轮还是别人改的，未列出。", "Not listed, as they may just as well be someone else's work: {files}.";
    not_compared() => "（太大，未比较）", "(too large to compare)";
    lines_not_shown(count: usize) => "（还有 {count} 行改动未显示）", "({count} more changed lines not shown)";
    files_not_compared(count: usize) => "另有 {count} 个文件未列出。", "{count} more files are not listed.";
    no_changes() => "这个会话还没有记录到文件改动。被 git 忽略的文件和特别大的工作目录不记录。", "No changes to files are on record for this session. Files that git ignores, and very large workspaces, are not watched.";
    no_such_change(name: &str) => "最近一次的改动里没有 {name}。发 /diff 看全部。", "{name} is not among the latest changes. Send /diff to see them all.";
    uncommitted_heading(totals: &str) => "未提交：{totals}", "Not committed: {totals}";
    all_committed() => "没有未提交的改动。", "There are no uncommitted changes.";
    none_uncommitted(name: &str) => "未提交的改动里没有 {name}。发 /changes 看全部。", "{name} is not among the uncommitted changes. Send /changes to see them all.";
    changes_need_repository(folder: &str) => "{folder} 不是 git 仓库，没有提交可比。/diff 可以看上一轮的改动。", "{folder} is not a git repository, so there is no commit to compare with. /diff shows the last turn's changes.";
    cannot_write_diff(cause: &str) => "改动没能写成文件（{cause}）。可以用 /diff 文件名 逐个查看。", "The changes could not be written to a file ({cause}). /diff FILE shows one at a time.";
}

impl Lang {
    pub fn file_count(self, count: usize) -> String {
        format!("{count} {}", self.pick("个文件", if count == 1 { "file" } else { "files" }))
    }

    pub fn list_of_files(self, names: &[String]) -> String {
        names.join(&self.pick("、", ", "))
    }
}
