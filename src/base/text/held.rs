//! Messages about held messages, for the web page.

messages! {
    held_are_gone() => "这些消息已经发出或被丢弃了。", "That has since been sent or dropped.";
    resend_awaits_message(count: usize) =>
        "已排队 {count} 条，但现在发不出去：微信的发送额度用完了。等对方在那个聊天里再发一条消息，才会送出。",
        "Queued: {count}, but nothing can go yet, as WeChat's allowance is spent. It waits for the person's next message in that chat.";
    resend_awaits_channel(count: usize) => "已排队 {count} 条，但现在发不出去：这个聊天没有连上。连上之后才会送出。",
        "Queued: {count}, but nothing can go yet, as this chat is not connected. It waits until it is.";
    resend_within_allowance(count: usize, sends: u32) =>
        "已排队 {count} 条。微信还允许发 {sends} 次；发不完的要等对方的下一条消息。",
        "Queued: {count}. Sends that WeChat still allows: {sends}. What does not fit waits for the person's next message there.";
    dropped_one_is_under_way() => "其中有一条已在发送途中，仍可能送达。", "One of them was already being sent, and may still arrive.";
}
