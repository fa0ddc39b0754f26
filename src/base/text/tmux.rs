//! Messages about tmux panes.

messages! {
    revealed(name: &str) => "会话 {name} 已在 tmux 窗格里。在电脑上运行 wecrew attach {name} 就能看到，这里照常聊。/detach 收回。", "The session {name} is in a tmux pane. See it with wecrew attach {name} on the computer, and talk here as before. /detach takes it back.";
    moves_after_turn(name: &str) => "会话 {name} 正忙，这一轮结束后就移过去。", "The session {name} is busy, and moves when this turn ends.";
    detached(name: &str) => "会话 {name} 已从 tmux 收回，对话还在。", "The session {name} is back from tmux, with its conversation.";
    detaches_after_turn() => "窗格里正在进行的一轮结束后，窗格才会关闭。/stop 可以打断它。", "If a turn is under way there, the pane closes when it ends. /stop ends it now.";
    not_in_pane(name: &str) => "会话 {name} 不在 tmux 里。/reveal 可以放进去。", "The session {name} is not in tmux. /reveal puts it there.";
    tmux_missing() => "电脑上没有 tmux。安装后再试（apt install tmux 或 brew install tmux）。", "tmux is not installed. Install it (apt install tmux, or brew install tmux) and try again.";
    in_tmux() => "tmux", "tmux";
    waits_for_terminal_turn(name: &str) => "会话 {name} 正在做电脑上交代的事，做完就处理你的消息。", "The session {name} is at work on something typed at the computer. Your message comes next.";
    waits_for_dialog(name: &str) => "会话 {name} 的窗格里开着对话框，你的消息在等它关闭。可以回答关于它的问题，在电脑上用 wecrew attach {name} 处理，或者发 /detach 把会话收回来接着做。", "A dialog is open in the pane of {name}, and your message waits until it closes. Answer the question about it, use wecrew attach {name} on the computer, or send /detach to go on without the pane.";
    dialog_asks(name: &str, dialog: &str, on_enter: usize) => "会话 {name} 的窗格里开着对话框：\n{dialog}\n/n 是回车，等于选 {on_enter}。/detach 可以不用窗格接着做。", "A dialog is open in the pane of {name}:\n{dialog}\n/n is Enter, which takes {on_enter}. /detach goes on without the pane.";
    press_enter() => "按回车", "Press Enter";
    press_escape() => "按 Esc", "Press Esc";
    no_dialog() => "现在没有等你回答的对话框。/n 是在 tmux 窗格的对话框里按回车；开新对话用 /new。", "No dialog waits for you. /n presses Enter in a tmux pane's dialog; /new starts a new conversation.";
    which_dialog(example: &str) => "好几个会话都开着对话框。请写明是哪个，比如 .{example} /n。", "Several sessions have a dialog open. Name one, as in .{example} /n.";
    waits_for_writer(name: &str) => "有人正在会话 {name} 的窗格里打字，你的消息稍后送进去。", "Somebody is typing in the pane of {name}. Your message goes in when they pause.";
    waits_for_pane(name: &str) => "会话 {name} 的窗格还不能接收输入，你的消息在等它。/detach 可以把会话收回来接着做。", "The pane of {name} takes no input yet, and your message waits for it. /detach goes on without the pane.";
    started_by_hand() => "在电脑的 tmux 里手动开的，回复编号就能接过来：", "Started by hand in tmux. Reply with a number to pick one up:";
    picked_up(name: &str) => "已接上，会话名 {name}，并切换过去。电脑上可以照常用，它的审批从现在起发到这里。", "Picked up as the session {name}, and switched to it. It can still be used at the computer, and its approvals now come here.";
    no_longer_there() => "它已经退出，或者已经属于某个会话。/sessions 查看最新的列表。", "It has ended, or already belongs to a session. /sessions shows what is there now.";
    cannot_pick_up(why: &str) => "没能接上：{why}", "It could not be picked up: {why}";

    settings_changed(agent: &str, files: &str) => "{agent}：已更新 {files}", "{agent}: changed {files}";
    settings_unchanged(agent: &str) => "{agent}：无需改动", "{agent}: nothing to change";
    settings_unusable(agent: &str, why: &str) => "{agent}：{why}。修好这个文件后再运行一次。", "{agent}: {why}. Mend that file and run this again.";
    synced() => "之后在 tmux 里手动启动的 agent 会出现在 /sessions 里（Codex 要加 --no-daemon）。wecrew unsync 可以撤销。", "Agents that you start in tmux from now on appear in /sessions (start Codex with --no-daemon). wecrew unsync undoes this.";
    nothing_to_sync() => "没有找到 Claude Code、Codex 或 omp。先安装其中一个。", "Neither Claude Code, Codex nor omp was found. Install one of them first.";
}
