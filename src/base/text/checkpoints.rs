//! Messages about checkpoints, `/undo` and `/redo`.

messages! {
    git_is_missing() => "这台电脑上没有 git，装上它就可以了。", "git is not installed on this computer. Install it.";
    workspace_too_large(files: usize, size: &str) => "工作目录太大（超过 {files} 个文件或 {size}）。把数据目录写进 .gitignore，或 /cd 到具体的项目。", "The workspace is too large (over {files} files or {size}). Put its data folders in .gitignore, or /cd into one project.";
    workspace_too_slow(limit: &str) => "{limit}内没能读完工作目录。把大目录写进 .gitignore，或 /cd 到具体的项目。", "The workspace could not be read in {limit}. Put its large folders in .gitignore, or /cd into one project.";
    files_failed(cause: &str) => "读写文件出错（{cause}）。检查磁盘空间和权限后再试。", "Files could not be read or written ({cause}). Check the disk's space and the permissions, and try again.";
    no_checkpoint(cause: &str) => "这里的改动没有存档，/diff 和 /undo 用不了：{cause}", "Changes here get no checkpoint, so /diff and /undo do not work. {cause}";
}
