//! Messages about worktrees.

use super::{Lang, inline_code};
use crate::base::model::FileEdit;

messages! {
    works_beside(own: &str, other: &str, offer: &str) => ".{other} 也正在这个目录里工作，和 .{own} 可能互相覆盖。{offer}", ".{other} is at work in this folder too, so it and .{own} may overwrite each other. {offer}";
    worktree_offer(command: &str) => "发 {command} 可以在这一轮之后换到独立的副本里做。", "Send {command} to go on in a copy of its own after this turn.";
    after_this_turn() => "好，等这个会话做完手上的事就执行。/stop 可以让它马上停下。", "That follows when the session has finished its work. /stop ends that now.";
    entered_worktree(branch: &str, folder: &str) => "已进入独立的 worktree（分支 {branch}），对话和未提交的改动都带过来了。\n{folder}\n做完发 /merge 合并回去，不要了发 /discard。", "The session is now in a worktree of its own (branch {branch}), with its conversation and all uncommitted work.\n{folder}\n/merge brings the work back, and /discard drops it.";
    already_in_worktree(branch: &str) => "这个会话已经在自己的 worktree 里（分支 {branch}）。/merge 合并回去，/discard 丢弃。", "This session is in its own worktree already (branch {branch}). /merge brings the work back, and /discard drops it.";
    worktree_needs_repository(folder: &str) => "{folder} 不是 git 仓库，不能建 worktree。先 git init 并提交一次，或 /cd 到仓库里。", "{folder} is not a git repository, so it can have no worktree. Run git init and commit once, or /cd into a repository.";
    worktree_needs_commit() => "这个仓库还没有任何提交，不能建 worktree。先提交一次。", "This repository has no commit yet, so it can have no worktree. Commit once first.";
    works_without_worktree(cause: &str) => "没能建 worktree，这个成员就在原目录里工作：{cause}", "No worktree could be made, so this member works in the shared folder. {cause}";
    too_large_to_copy(names: &str) => "没有复制（太大，也不在 git 里）：{names}", "Not copied, being very large and untracked: {names}";
    bad_project_file(file: &str, fault: &str) => "{file} 有错：{fault}。它只能有 [worktree]，里面是 copy = [\"文件\"] 和 setup = \"命令\"。", "{file} is wrong: {fault}. It may hold only [worktree], with copy = [\"FILE\"] and setup = \"COMMAND\".";
    not_in_repository(path: &str) => "{path} 不是仓库里的文件", "{path} is no file of the repository";
    setup_asks(repository: &str, file: &str) => "{repository} 的 {file} 要在每个新 worktree 里：", "{file} of {repository} asks for this in each new worktree:";
    setup_copies(path: &str) => "· 复制 {path}", "· copy {path}";
    setup_yes() => "同意，内容不变就不再问", "Agree, for as long as it stays the same";
    setup_no() => "这次跳过", "Skip it this time";
    setup_not_confirmed() => "项目的准备步骤没有得到确认，已跳过。", "The project's set-up was not confirmed, and has been skipped.";
    nothing_to_copy(names: &str) => "要复制的 {names} 不存在。", "There is no {names} to copy.";
    setting_up(command: &str) => "正在准备 worktree：{command}", "Setting up the worktree: {command}";
    setup_cut_off(command: &str) => "wecrew 重启打断了准备，{command} 没有再运行。需要的话让 agent 运行它。", "A restart of wecrew cut the set-up off, and {command} was not run again. Have the agent run it if need be.";
    setup_failed(command: &str, cause: &str) => "准备命令 {command} 没有成功，可以让 agent 处理：{cause}", "The set-up command {command} failed; the agent can look into it: {cause}";
    setup_timed_out(limit: &str) => "超过了 {limit}", "it took over {limit}";
    not_in_worktree() => "这个会话不在 worktree 里。/worktree 可以建一个。", "This session is not in a worktree. /worktree makes one.";
    no_such_worktree(name: &str) => "没有叫 {name} 的 worktree。", "There is no worktree called {name}.";
    no_worktrees() => "现在没有 worktree。/worktree 可以建一个。", "There are no worktrees. /worktree makes one.";
    worktrees_heading() => "现有的 worktree（/merge 名字 合并，/discard 名字 丢弃）：", "The worktrees (/merge NAME or /discard NAME):";
    worktree_is_gone() => "这个 worktree 已经合并或丢弃了。", "That worktree has been merged or dropped already.";
    worktree_folder_gone(folder: &str, name: &str) => "{folder} 已经不在了。把它放回原处，或发 /discard {name}。", "{folder} is gone. Put it back, or send /discard {name}.";
    worktree_in_use(session: &str) => ".{session} 正在这个 worktree 里工作。等它做完，或先 /stop .{session}。", ".{session} is at work in that worktree. Wait for it, or send /stop .{session} first.";
    nothing_to_merge() => "没有需要合并的改动了。", "There is nothing more to merge.";
    merged_into(files: &str, folder: &str) => "已把 {files}合并到 {folder}（/undo 可以撤回）：", "Merged {files} into {folder} (/undo takes that back):";
    merge_conflicts(names: &str) => "{names} 两边都改过，有冲突，还没有合并。两边的版本都还在。", "Both sides changed {names}, which conflicts and is not merged. Both versions are kept.";
    agent_resolves(names: &str, name: &str) => "已让 agent 在 worktree 里解决 {names} 的冲突。它做完后再发 /merge {name}。", "The agent is resolving the conflicts of {names} in the worktree. When it is done, send /merge {name}.";
    agent_cannot_resolve() => "这次没法交给 agent：冲突的不是文本，或者那个会话已经不在 worktree 里。请选一边。", "The agent cannot resolve this: what conflicts is no text, or that session has left the worktree. Choose a side.";
    projects_side_kept(names: &str) => "{names} 的冲突处保留了项目里的内容。要 worktree 的，可以 /redo。", "Where {names} conflicted, the project's side was kept. /redo offers the worktree's.";
    output_dropped(files: &str) => "构建产物（{files}）没有带过来，需要的话重新构建。", "Its build output ({files}) was not copied. Build again if you need it.";
    prompt_resolve_conflicts() => "解决合并冲突。", "Resolve the merge conflicts.";
    commits_came_along() => "worktree 里的提交也带过来了。", "The worktree's commits came along.";
    commits_stay_on(branch: &str) => "当前分支或暂存区和它的提交接不上，所以改动是未提交的；worktree 里的提交留在分支 {branch} 上。", "The project's branch or index does not lead straight to its commits, so the changes are uncommitted. The worktree's commits stay on the branch {branch}.";
    commits_dropped(command: &str) => "它的提交也丢弃了，要找回：{command}", "Its commits were dropped too. To get them back: {command}";
    unrecorded_brought(names: &str) => "被忽略或很大的新文件也复制过来了：{names}", "New files that are ignored or very large were copied too: {names}";
    worktree_removed(folder: &str) => "worktree 已删除，回到 {folder} 工作。", "The worktree is removed, and work goes on in {folder}.";
    worktree_stays_in_use(name: &str) => "worktree 还有人在用，先留着。之后再发 /merge {name}。", "The worktree is still in use, so it stays. Send /merge {name} again later.";
    worktree_stays_for(names: &str, folder: &str, name: &str) => "{names} 被忽略或太大，两边又不一样，没有合并，所以 worktree 先留在 {folder}。取走需要的内容后发 /discard {name}。", "Not merged, being ignored or very large and different on the two sides: {names}. So the worktree stays at {folder}. Take what you need, and send /discard {name}.";
    work_discarded(files: &str) => "已丢弃 {files}的改动。反悔的话，/redo 会把它们放进项目。", "Dropped the changes to {files}. If you change your mind, /redo puts them into the project.";
    unrecorded_discarded(names: &str) => "很大的文件和构建产物找不回来：{names}", "These are gone for good, being very large or build output: {names}";
    worktree_has_work(name: &str, folder: &str) => "worktree {name} 里有没合并的改动，留在 {folder}。发 /merge {name} 合并，或 /discard {name} 丢弃。", "The worktree {name} has work that is not merged, and is kept at {folder}. Send /merge {name} or /discard {name}.";
}

impl Lang {
    pub fn merged_file(self, edit: &FileEdit) -> String {
        match (inline_code(&edit.name()), edit.old, edit.new) {
            (name, None, _) => self.file_added(&name),
            (name, _, None) => self.file_deleted(&name),
            (name, ..) => name,
        }
    }

    pub fn merging_options(self) -> Vec<String> {
        vec![
            self.pick("让 agent 解决冲突", "Have the agent resolve it"),
            self.pick("冲突处用 worktree 的", "Take the worktree's side of the conflicts"),
            self.pick("冲突处用项目里的", "Keep the project's side of the conflicts"),
            self.pick("先不管", "Not now"),
        ]
    }
}
