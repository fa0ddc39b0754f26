//! Messages of the command line.

mod usage;

messages! {
    started(version: &str, home: &str, workspace: &str) =>
        "wecrew {version} 已启动。数据在 {home}，工作目录是 {workspace}。按 Ctrl-C 退出。",
        "wecrew {version} is running. Its data is in {home}, and the workspace is {workspace}. Ctrl-C stops it.";
    already_running(home: &str) =>
        "已经有一个 wecrew 在使用 {home}。用 `wecrew status` 查看它；要同时再开一个，请另设 WECREW_HOME。",
        "Another wecrew is already running in {home}. `wecrew status` shows it; for a second one, set another WECREW_HOME.";
    old_login_taken() => "已接管 ~/.wechatbot 里的微信登录。请先停掉原来的机器人，以免两边抢消息。", "Took over the WeChat login in ~/.wechatbot. Stop the old bot, or the two will compete for messages.";
    old_login_unusable(cause: &str) => "~/.wechatbot 里的登录无法使用（{cause}），请重新扫码。", "The login in ~/.wechatbot cannot be used ({cause}); please scan again.";
    weixin_is_off() => "微信没有启用：config.toml 里写了 weixin.enabled = false，或者现在运行的只是 `wecrew chat`。", "WeChat is off: config.toml says weixin.enabled = false, or only `wecrew chat` is running.";

    not_running() => "wecrew 没有在运行。运行 `wecrew` 启动它。", "wecrew is not running. Start it with `wecrew`.";
    daemon_went_away() => "和 wecrew 的连接断开了。用 `wecrew logs` 查看原因。", "The connection to wecrew was lost. `wecrew logs` may say why.";
    another_users_daemon() => "这个 wecrew 属于另一个系统用户。", "This wecrew belongs to another user of this computer.";
    not_for_agents() => "已拒绝：agent 启动的进程不能代替主人操作 wecrew。", "Refused: a process started by an agent cannot act as the owner.";
    owner_binds_first() => "请先扫 wecrew 显示的二维码绑定你自己的微信，再添加访客。", "Scan the code that wecrew shows with your own WeChat before you add a guest.";
    no_code_wanted() => "现在没有在等配对码。", "No pairing code is being asked for.";
    bound_as(name: &str, kind: &str) => "新绑定的聊天叫 {name}（{kind}）。", "The chat that was bound is named {name} ({kind}).";
    chat_greeting() => "一行一条消息。/help 查看命令，Ctrl-D 退出。\n", "One message a line. /help lists the commands; Ctrl-D leaves.\n";
    line_too_long(megabytes: usize) => "一条消息最多 {megabytes} MB。请把内容存成文件，再告诉 agent 路径。", "A message has at most {megabytes} MB. Save it as a file and tell the agent its path.";
    no_log(path: &str) => "读不了日志 {path}（wecrew 运行过之后才会有）", "Cannot read the log {path} (there is one once wecrew has run)";

    running_as(pid: u32) => "wecrew 正在运行（pid {pid}）", "wecrew is running (pid {pid})";
    wechat() => "微信", "WeChat";
    link_connected() => "已连接", "connected";
    link_waiting_for_scan() => "等待扫码", "waiting for a scan";
    link_retrying() => "连不上，正在重试", "unreachable, trying again";
    link_expired() => "登录已失效，需要重新扫码", "the login has expired; scan again";
    sends_left(count: u32) => " · 还能发 {count} 条", " · {count} sends left";
    chat_line(name: &str, session: &str, held: u32, unconfirmed: u32, left: &str) =>
        "聊天 {name} · 当前会话 {session} · 暂存 {held} · 未确认 {unconfirmed}{left}",
        "Chat {name} · in {session} · {held} held · {unconfirmed} unconfirmed{left}";
    session_status_line(name: &str, state: &str, queued: u32, workspace: &str) =>
        "会话 {name} · {state} · 排队 {queued} · {workspace}",
        "Session {name} · {state} · {queued} queued · {workspace}";
}
