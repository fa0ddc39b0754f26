//! Messages about checkpoints, `/undo` and `/redo`.

use super::{Lang, inline_code};
use crate::base::model::{Direction, FileEdit};

/// The most files that a message names.
const MOST_NAMED: usize = 15;

messages! {
    git_is_missing() => "这台电脑上没有 git，装上它就可以了。", "git is not installed on this computer. Install it.";
    workspace_too_large(files: usize, size: &str) => "工作目录太大（超过 {files} 个文件或 {size}）。把数据目录写进 .gitignore，或 /cd 到具体的项目。", "The workspace is too large (over {files} files or {size}). Put its data folders in .gitignore, or /cd into one project.";
    workspace_too_slow(limit: &str) => "{limit}内没能读完工作目录。把大目录写进 .gitignore，或 /cd 到具体的项目。", "The workspace could not be read in {limit}. Put its large folders in .gitignore, or /cd into one project.";
    files_failed(cause: &str) => "读写文件出错（{cause}）。检查磁盘空间和权限后再试。", "Files could not be read or written ({cause}). Check the disk's space and the permissions, and try again.";
    no_checkpoint(cause: &str) => "这里的改动没有存档，/diff 和 /undo 用不了：{cause}", "Changes here get no checkpoint, so /diff and /undo do not work. {cause}";
    still_at_work() => "这个会话还在工作，现在不能撤回或恢复。先 /stop，或等它做完。", "This session is still at work, so nothing is undone or redone now. Send /stop first, or wait for it.";
    turned_meanwhile() => "提问之后文件又有了新的改动，所以什么都没动。请再发一次 /undo 或 /redo。", "More has been changed since that question, so nothing was done. Send /undo or /redo again.";
    undo_folder_gone(folder: &str) => "那些改动所在的 {folder} 已经不在了，所以什么都没动。把它放回原处后再试。", "{folder}, where those changes were made, is gone, so nothing was done. Put it back and try again.";
    edited_since(name: &str) => "{name}（之后又被改过）", "{name} (edited since)";
    may_be_anothers(name: &str) => "{name}（可能也有别人的改动）", "{name} (may hold someone else's work)";
    finished_after_restart() => "wecrew 重启打断了这次操作，现在已经做完。", "A restart of wecrew cut this off, and it has now been finished.";
    turn_with_words(request: &str) => "「{request}」那一轮", "the turn “{request}”";
    turn_at(at: &str) => " {at} 那一轮", "the turn of {at}";
    merge_at(at: &str) => " {at} worktree 的改动", "the worktree's work of {at}";
    in_folder(folder: &str) => "在 {folder}：", "In {folder}:";
    files_left_alone(names: &str) => "没有动：{names}", "Left as they are: {names}";
    files_not_written() => "这些文件没能写入：", "These files were not written:";
    unrecorded_stay(names: &str) => "撤不回：{names} 被 git 忽略或太大，没有存档，只能从你自己的备份恢复。", "Not undone: {names}. Files that are ignored or very large have no checkpoint, so only a backup of yours has them.";
    commits_stay(count: usize, newest: &str, remedy: &str) => "撤不回：那一轮的 {count} 个提交还在（最新：{newest}）。{remedy}", "Not undone: that turn's commits ({count}; the newest is “{newest}”). {remedy}";
    drop_commits(command: &str) => "要去掉它们：{command}", "To drop them: {command}";
    revert_commits(command: &str) => "之后还有别的提交，要撤销它们，先 /redo，再运行：{command}", "Others have followed them. To take them back, send /redo and then run: {command}";
    revert_pushed(branch: &str, command: &str) => "已经推送过 {branch}，要连远端一起撤销，先 /redo，再运行：{command}", "There has been a push to {branch}. To take them back there too, send /redo and then run: {command}";
    committed_since() => "之后的提交没有动，所以这次撤回是未提交的改动。", "The commits made since then stay, so this undo is an uncommitted change.";
    branch_stays(command: &str) => "撤不回：那一轮换了分支，现在只是文件变回去了。要回到原来的分支，先 /redo，再运行：{command}", "Not undone: that turn switched branches, and only the files have gone back. To return to the old branch, send /redo and then run: {command}";
    history_stays_rewritten(command: &str) => "撤不回：那一轮改写了提交历史。要让分支回到原处：{command}", "Not undone: that turn rewrote the history. To put the branch back: {command}";
    push_stays(branch: &str, command: &str) => "撤不回：已经推送到 {branch}。要让远端退回去：{command}", "Not undone: the push to {branch}. To put the remote back: {command}";
}

impl Lang {
    pub fn nothing_to_turn(self, direction: Direction) -> String {
        match direction {
            Direction::Undo => self
                .pick("这个会话没有可以撤回的文件改动。", "This session has no changes to files that could be undone."),
            Direction::Redo => {
                self.pick("没有撤回过的改动可以恢复。", "Nothing has been undone, so there is nothing to redo.")
            }
        }
    }

    pub fn turning_asks(self, direction: Direction) -> String {
        match direction {
            Direction::Undo => self.pick(
                "还没有撤回。这些文件撤回会盖掉别的改动：",
                "Nothing is undone yet. Undoing these files would overwrite other edits:",
            ),
            Direction::Redo => self.pick(
                "还没有恢复。这些文件恢复会盖掉别的改动：",
                "Nothing is redone yet. Redoing these files would overwrite other edits:",
            ),
        }
    }

    pub fn turning_options(self, direction: Direction) -> Vec<String> {
        let [keep, overwrite] = match direction {
            Direction::Undo => [
                self.pick("这些不动，只撤回其余的", "Leave these, and undo the rest"),
                self.pick("全部撤回（/redo 可以找回）", "Undo them all (/redo brings them back)"),
            ],
            Direction::Redo => [
                self.pick("这些不动，只恢复其余的", "Leave these, and redo the rest"),
                self.pick("全部恢复（/undo 可以找回）", "Redo them all (/undo brings them back)"),
            ],
        };
        vec![keep, overwrite, self.pick("取消", "Cancel")]
    }

    /// Returns the heading of an undo's or a redo's reply. `work` names the turn.
    pub fn turned(self, direction: Direction, work: &str, count: usize) -> String {
        let files = self.file_count(count);
        match direction {
            _ if count == 0 => self
                .pick(&format!("{work}没有文件需要改。"), &format!("No file had to change for {work}."))
                .trim()
                .into(),
            Direction::Undo => self.pick(&format!("已撤回{work}，{files}："), &format!("Undid {work}, {files}:")),
            Direction::Redo => self.pick(&format!("已恢复{work}，{files}："), &format!("Redid {work}, {files}:")),
        }
    }

    pub fn turned_file(self, direction: Direction, edit: &FileEdit, is_merged: bool) -> String {
        let remark = match (edit.old, edit.new) {
            _ if is_merged => self.pick("（之后的改动保留了）", " (later edits kept)"),
            (_, None) => self.pick("（已删除）", " (deleted)"),
            (None, _) if direction == Direction::Undo => self.pick("（已找回）", " (brought back)"),
            _ => String::new(),
        };
        inline_code(&edit.name()) + &remark
    }

    pub fn after_turning(self, direction: Direction) -> String {
        match direction {
            Direction::Undo => {
                self.pick("/redo 恢复；再发 /undo 继续往前撤。", "/redo takes this back; another /undo goes further.")
            }
            Direction::Redo => self.pick("/undo 可以再撤回。", "/undo takes this back."),
        }
    }

    /// Returns the last line of a reply when no file had to change.
    pub fn after_passing(self, direction: Direction) -> String {
        match direction {
            Direction::Undo => self.pick("再发 /undo 继续往前撤。", "Another /undo goes further."),
            Direction::Redo => self.pick("再发 /redo 继续往后恢复。", "Another /redo goes further."),
        }
    }

    /// Puts each item on a line of its own, and counts those past the first few.
    pub fn bullets(self, items: impl Iterator<Item = String>) -> String {
        let mut lines: Vec<_> = items.map(|item| format!("· {item}")).collect();
        let more = lines.split_off(lines.len().min(MOST_NAMED)).len();
        lines.extend((more > 0).then(|| self.and_more(more)));
        lines.join("\n")
    }

    /// Lists files' names on one line, and counts those past the first few.
    pub fn names(self, names: &[String]) -> String {
        let mut shown: Vec<_> = names.iter().take(MOST_NAMED).map(|name| inline_code(name)).collect();
        shown.extend((names.len() > MOST_NAMED).then(|| self.and_more(names.len() - MOST_NAMED)));
        self.list_of_files(&shown)
    }
}
