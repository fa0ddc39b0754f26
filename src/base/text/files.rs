//! Messages about files that are received and sent.

messages! {
    photo_received(seconds: u64) => "收到图片。{seconds} 秒内可以补充说明，或继续发图。", "Got the photo. You have {seconds} s to add a caption or more photos.";
    file_saved(name: &str, size: &str) => "已保存 {name}（{size}）。", "Saved {name} ({size}).";
    file_too_large(name: &str, limit: &str) => "{name} 超过 {limit}，没有接收。请压缩或拆分后再发，或者放到电脑上再告诉我路径。", "{name} is over {limit} and was refused. Shrink or split it, or put it on the computer and tell me its path.";
    file_damaged(name: &str) => "{name} 无法解密，或已损坏。同一个文件第二次发送时微信常会这样：请把它压缩或稍作修改后再发。", "{name} does not decrypt, or is damaged. WeChat does that to a file that is sent a second time: zip or change it, and send it again.";
    file_not_fetched(name: &str, cause: &str) => "{name} 下载失败（{cause}），请再发一次。", "{name} could not be fetched ({cause}). Please send it again.";
    file_at(path: &str) => "[文件] {path}", "[file] {path}";

    link_not_followed(path: &str) => "{path} 是符号链接，没有发送。", "{path} is a symbolic link and was not sent.";
    outside_workspace(path: &str) => "{path} 不在工作目录里，不能发送。请先把它复制进来。", "{path} is outside the workspace and cannot be sent. Copy it in first.";
    nothing_in_file(path: &str) => "{path} 是空的，或不是普通文件，没有发送。", "{path} is empty, or no ordinary file, and was not sent.";
    too_large_to_send(path: &str, size: &str, limit: &str) => "{path} 有 {size}，超过 {limit} 的上限，留在电脑上没有发送。可以让 agent 压缩或拆分它。", "{path} has {size}, over the limit of {limit}, and stays on the computer. The agent can shrink or split it.";
    cannot_read(path: &str, cause: &str) => "读不了 {path}：{cause}", "Cannot read {path}: {cause}";

    outbox_empty(folder: &str) => "发件箱是空的：{folder}", "The outbox is empty: {folder}";
    outbox_heading(folder: &str) => "发件箱 {folder}：", "In {folder}:";
    outbox_link(name: &str) => "· {name} · 符号链接，不发送", "· {name} · a link, not sent";
    outbox_too_large(name: &str, size: &str) => "· {name} · {size}，太大，不发送", "· {name} · {size}, too large to send";
}
