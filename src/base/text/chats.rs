//! Messages about chats, bindings and guests.

messages! {
    topic_chats() => "聊天", "Chats";

    terminal_chat() => "终端", "terminal";
    own_wechat() => "你的微信", "your WeChat";
    guests_chat() => "访客", "guest";
    chats_heading() => "聊天：", "Chats:";
    the_default_chat() => "默认", "default";
    chat_is_named(name: &str) => "这个聊天叫 {name}。", "This chat is named {name}.";
    chat_follows_workspace(name: &str) => "这个聊天跟随工作目录，现在叫 {name}。/name 名字 可以固定下来。", "This chat follows its workspace, and is now {name}. /name NAME fixes a name.";
    chat_name_taken(name: &str) => "{name} 已经有聊天在用了，请换一个名字。", "Another chat goes by {name}; choose another name.";
    bad_chat_name(most: usize) => "聊天名要写在一行里，1 到 {most} 个字符。", "A chat's name is one line of 1 to {most} characters.";
    default_chat_is(name: &str) => "没有归属的审批和通知以后发到 {name}。", "Approvals and notices without a chat of their own now go to {name}.";
    default_chat_cleared() => "没有归属的审批和通知以后发到你最近说过话的私聊。", "Approvals and notices without a chat of their own now go to the private chat that you last wrote in.";
    default_must_be_private() => "默认聊天必须是你自己的私聊。/chats 可以查看。", "The default must be a private chat of your own. /chats lists them.";
    another_chat() => "另一个聊天", "another chat";
    only_in_private() => "这条命令请在你的私聊里发。", "Send that command in a private chat of yours.";
    holding_elsewhere(name: &str) => "微信（{name}）有消息因条数限制暂存着。在微信里发 /more 就能收到。", "WeChat ({name}) is holding messages for you. Send /more there to get them.";

    scan_as_guest() => "请把下面的二维码给访客用微信扫。谁扫谁就是访客，别发到群里。", "Have the guest scan the code below with WeChat. Whoever scans it becomes a guest, so keep it out of groups.";
    scan_as_owner() => "请用你自己的微信扫下面的二维码。扫码的人会拥有你的全部权限，不要转发。", "Scan the code below with your own WeChat. Whoever scans it has all your rights, so do not pass it on.";
    not_confined() => "未隔离", "not confined";
    link_unbound() => "已解绑", "unbound";
    spent_of_budget(spent: &str, limit: &str) => "今天 {spent} / {limit}", "today {spent} of {limit}";
    pairing_code_entered() => "已提交配对码。", "The pairing code has been passed on.";
    unbind_which() => "要解绑哪一个？发 /wx 查看，再发 /wx unbind 名字。", "Unbind which? /wx lists them; then send /wx unbind NAME.";
    unbind_elsewhere() => "不能在这个微信里解绑它自己。请换一个聊天，或在电脑上运行 `wecrew wx unbind`。", "An account cannot unbind itself. Use another chat, or run `wecrew wx unbind` on the computer.";
    not_bound(name: &str) => "{name} 没有绑定着的微信。/wx 可以查看。", "{name} has no WeChat binding. /wx lists them.";
    unbound(name: &str) => "已解绑 {name}。会话和记录都保留，同一个微信再次绑定即可恢复。", "Unbound {name}. Its sessions and history are kept, and return when the same account is bound again.";
}
