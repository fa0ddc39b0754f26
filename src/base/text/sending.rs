//! Notices about messages that have not arrived, in either direction.

messages! {
    more_is_waiting() => "（还有更多内容，受微信条数限制暂存。发 /more 接收。）", "(More is waiting, held by WeChat's send limit. Send /more.)";
    answer_may_wait() => "（受微信限制，之后的结果可能发不出来，届时发 /more 接收。）", "(WeChat may hold what follows; send /more to get it.)";
    answer_not_ready() => "任务还在进行，有结果就发给你。", "Still working; the answer will follow.";
    full_text_follows() => "（内容较长，全文见下面的 Word 文件。）", "(The full text is in the Word file below.)";
    document_name(time: &str) => "回答-{time}.docx", "answer-{time}.docx";
    a_message() => "一条消息", "A message";
    text_of_length(chars: usize) => "一条 {chars} 字的消息", "a message of {chars} characters";
    refused_by_server() => "微信拒收", "WeChat refused it";
    parked(what: &str, cause: &str) => "{what} 没能发出（{cause}），已搁置。/pending 查看，/pending retry 重发。", "{what} could not be sent ({cause}) and has been set aside. /pending shows it; /pending retry tries again.";
    may_not_have_arrived(count: usize, since: &str) =>
        "（{since} 起有 {count} 条消息可能没送到。/pending 查看，/pending retry 重发。）",
        "(Messages that may not have reached you since {since}: {count}. /pending lists them; /pending retry sends them again.)";
    file_server_is_slow() => "网络或文件服务器很慢", "the network or the file server is slow";
    upload_is_stuck(name: &str, cause: &str) =>
        "{name} 还没传上去（{cause}）。会一直重试，文字消息先发。不要了就发 /pending clear。",
        "{name} has not been uploaded yet ({cause}). I keep trying, and texts go ahead of it. /pending clear gives it up.";
    download_is_slow(name: &str) =>
        "{name} 还在下载，网络很慢。之后的消息要等它下完才交给 agent。",
        "{name} is still downloading, over a slow line. Your next message goes to the agent only once it is here.";
    waiting_for_download(name: &str) =>
        "{name} 还在下载，网络很慢。你的消息在等它，下完就开始；不想等就发 /stop。",
        "{name} is still downloading, over a slow line. Your message waits for it; /stop ends the wait.";

    waiting_heading(count: u32) => "暂存待发 {count} 条：", "Held, to be sent ({count}):";
    unconfirmed_heading(count: u32) => "未确认 {count} 条（不知道有没有送到）：", "Unconfirmed, so they may not have arrived ({count}):";
    parked_heading(count: u32) => "被拒收 {count} 条：", "Refused ({count}):";
    pending_hint() => "/pending retry 重发，/pending clear 清除。", "/pending retry sends them again; /pending clear drops them.";
    nothing_pending() => "没有暂存或未确认的消息。", "Nothing is held or unconfirmed.";
    sent_again(count: usize) => "已安排重发 {count} 条。", "Queued again: {count}.";
    pending_cleared(count: usize) => "已清除 {count} 条。", "Dropped: {count}.";

    no_such_chat(name: &str, known: &str) => "没有叫 {name} 的聊天。可用的有：{known}", "There is no chat {name}. There are: {known}";
    nothing_to_send() => "内容是空的，没有发送。", "The text is empty, so nothing was sent.";
    queued_for(chat: &str) => "已交给 {chat} 的发送队列。", "Queued for {chat}.";
    held_for(chat: &str) => "已保存。微信现在不允许给 {chat} 发消息，对方下次说话时会送达。", "Stored. WeChat allows no sends to {chat} now; it goes out when they next write.";

    database_locked() =>
        "wecrew 的数据库 wecrew.db 被别的程序锁住了。请在电脑上关掉那个程序（如 sqlite3 或数据库查看器）。",
        "Another program has locked wecrew's database, wecrew.db. Close that program (such as sqlite3 or a database browser) on the computer.";
    disk_blocked(cause: &str) =>
        "wecrew 写不了磁盘，多半是磁盘满了（{cause}）。请在电脑上腾出一些空间。",
        "wecrew cannot write to its disk, which is probably full ({cause}). Free some space on the computer.";
    storage_blocked() => "wecrew 暂时无法保存消息，需要机主在电脑上处理。", "wecrew cannot store messages for now, which its owner has to mend on the computer.";
    goes_on_by_itself() => "消息和回答都先留着，恢复后自动继续，不用重发，也不要重启 wecrew。", "Messages and answers wait, and then go on by themselves. Do not send them again, or restart wecrew.";
    storage_works_again() => "存储已恢复。", "Storage works again.";

    was_away(from: &str, to: &str) => "我在 {from} 到 {to} 之间不在线。那段时间发的消息如果没有得到回复，请再发一次。", "I was offline from {from} to {to}. If something that you sent then gets no reply, please send it again.";
    message_set_aside(text: &str) => "处理「{text}」时 wecrew 两次崩溃，这条消息已搁置，不会再执行。", "wecrew crashed twice on \"{text}\", so that message has been set aside.";
    batch_set_aside(at: &str) => "{at} 收到的消息让 wecrew 两次崩溃，已搁置。请换个方式再发一次。", "What arrived at {at} crashed wecrew twice and has been set aside. Please send it another way.";
    no_transcript() => "这条语音没有带微信的转写文字，我听不了。请再说一遍，或者打字。", "That voice message came without WeChat's transcript, so I cannot read it. Please say it again, or type it.";
    unknown_kind() => "这种消息我还读不了。文字、语音、图片、视频和文件都可以。", "I cannot read that kind of message. Text, voice, photos, videos and files all work.";
}
