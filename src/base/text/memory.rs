//! Messages about editing a memory.

messages! {
    memory_saved() => "已保存。agent 从下一条消息起就能看到。", "Saved. Agents are given it with their next message.";
    memory_saved_without_secrets() => "已保存。记忆会进入提示词，所以其中的密钥换成了 ***。",
        "Saved. A memory goes into prompts, so the secrets in it were replaced with ***.";
    memory_changed_meanwhile() => "这份记忆在你编辑时被改过，所以没有保存。请先看看现在的内容。",
        "This memory was changed while you edited it, so nothing was saved. Read what it says now first.";
    memory_too_long(chars: usize, most: usize) => "现在有 {chars} 字，最多 {most} 字。更长的内容请放进文件，在记忆里写它的路径。",
        "That is {chars} characters, and the most is {most}. Put longer things in a file, and give its path here.";
    memory_not_written(path: &str, cause: &str) => "写不了 {path}（{cause}）。请检查权限和磁盘空间。",
        "{path} cannot be written ({cause}). Check its permissions and the free space.";
}
