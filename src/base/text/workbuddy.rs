//! Messages about the WorkBuddy app.

messages! {
    workbuddy_is_off() =>
        "WorkBuddy 没有启用。启用后它会开一个调试端口，这台电脑上的任何程序都能通过它控制 WorkBuddy。可以接受的话，把 hub.workbuddy.enabled 设为 true（聊天里发 /config set hub.workbuddy.enabled true）。",
        "WorkBuddy is switched off. It would open a debugging port, through which any program on this computer can control it. If you accept that, set hub.workbuddy.enabled to true (in chat, /config set hub.workbuddy.enabled true).";
    workbuddy_not_installed(program: &str) =>
        "没有找到 WorkBuddy 的程序 {program}。wecrew 只能驱动它的 Mac 版；请安装它，或者在 hub.workbuddy.app 里写明位置。",
        "WorkBuddy's program {program} was not found. wecrew can drive only its Mac app; install that, or give its place in hub.workbuddy.app.";
    workbuddy_is_closed() => "WorkBuddy 没有在运行，有任务时 wecrew 会启动它。", "WorkBuddy is not running. wecrew starts it when there is work.";
    workbuddy_lacks_port(port: u16) =>
        "WorkBuddy 在运行，但没有开调试端口 {port}。有任务、且它的会话都已结束时，wecrew 会重启它一次。",
        "WorkBuddy runs without its debugging port {port}. wecrew restarts it once, when there is work and all its sessions are finished.";
    workbuddy_is_at_work() =>
        "WorkBuddy 没有开调试端口，需要重启一次，但它还有没结束的会话。等它们结束，或者你自己退出 WorkBuddy，就会继续。",
        "WorkBuddy lacks its debugging port and needs a restart, but has unfinished sessions. This goes on when they end, or when you quit it yourself.";
    workbuddy_port_taken(port: u16, other: &str) =>
        "端口 {port} 被 {other} 占用，它不是 WorkBuddy，所以 wecrew 没有连它。请关掉它，或者改 hub.workbuddy.port。",
        "Port {port} is held by {other}, which is not WorkBuddy, so wecrew has not connected. Close that, or change hub.workbuddy.port.";
    workbuddy_cannot_quit(why: &str) =>
        "没能退出 WorkBuddy 来开调试端口（{why}）。请自己退出它，然后重试。",
        "WorkBuddy could not be quit in order to open its debugging port ({why}). Quit it yourself, and try again.";
    workbuddy_cannot_start(why: &str) =>
        "没能启动 WorkBuddy（{why}）。请看看它能不能手动打开，然后重试。",
        "WorkBuddy could not be started ({why}). See whether it opens by hand, and try again.";
    workbuddy_port_stays_shut(port: u16) => "WorkBuddy 启动后没有打开调试端口 {port}。", "WorkBuddy has started, but not opened its debugging port {port}.";
    workbuddy_lost(why: &str) =>
        "和 WorkBuddy 的连接断了（{why}）。请看看它的窗口是否开着、有没有卡住，然后重试。",
        "The connection to WorkBuddy broke ({why}). See whether its window is open and responds, and try again.";
    workbuddy_refused(why: &str) => "WorkBuddy 拒绝了请求（{why}）。请确认它已登录。", "WorkBuddy refused a request ({why}). See that it is signed in.";
    workbuddy_not_understood(what: &str) => "看不懂 WorkBuddy 的回复（{what}）。", "A reply of WorkBuddy's was not understood ({what}).";
    workbuddy_gave_no_receipt() => "唤醒了两次，WorkBuddy 都没有回执，它的历史里也没有。", "Two wakes got no receipt from WorkBuddy, and are not in its history.";
    workbuddy_version_is_suspect(version: &str) =>
        "很可能是版本的原因：装的是 {version}，wecrew 是按 5.7.6 的内部接口写的。可以升级 wecrew，或者用 `wecrew hub prepare` 手动接入。",
        " Its version is the likely cause: it is {version}, and wecrew was written for the internals of 5.7.6. Upgrade wecrew, or connect it by hand with `wecrew hub prepare`.";
    workbuddy_claimed_nothing() =>
        "WorkBuddy 收到了唤醒，但没有领任务就停下了。请在它的窗口里看看那个会话：可能是额度用完、没有登录，或者命令被拒绝。",
        "WorkBuddy got its wake, but stopped without claiming the work. Look at that session in its window: its quota may be spent, it may be signed out, or the command was refused.";
    workbuddy_stopped_short() => "WorkBuddy 没有报告就停下了，请在它的窗口里看看那个会话", "WorkBuddy stopped without a report; look at that session in its window";
    workbuddy_waits_for_you() => "WorkBuddy 在它自己的窗口里等你批准或回答，在聊天里回答不了。", "WorkBuddy waits for a permission or an answer in its own window, which cannot be given from a chat.";
    workbuddy_is_busy(status: &str) => "WorkBuddy 的这个会话还在忙（状态 {status}），空下来就会唤醒它。", "That session of WorkBuddy is still busy (its status is {status}), and is woken when it is idle.";
    workbuddy_folder_in_use() => "WorkBuddy 的另一个会话正在这个目录里工作，等它结束就会开始。", "Another session of WorkBuddy is at work in this folder. This begins when that ends.";
    workbuddy_was_woken(wake: &str) => "已唤醒 WorkBuddy，回执 {wake}", "WorkBuddy was woken, with the receipt {wake}";
    workbuddy_claim_from_outside() =>
        "这个会话的任务只能由 WorkBuddy 自己启动的进程来领。别的 agent 请用 prepare_worker。",
        "Only a process that WorkBuddy has started may claim this session's work. For another agent, use prepare_worker.";
    workbuddy_has_no_such_session(id: &str) => "WorkBuddy 里没有会话 {id}。health 可以查看。", "WorkBuddy has no session {id}. health lists them.";
    workbuddy_session_is_elsewhere(id: &str, there: &str) =>
        "WorkBuddy 的会话 {id} 在 {there} 工作。请把 workspace 写成那个目录，或者不给 sessionId。",
        "WorkBuddy's session {id} works in {there}. Give that as workspace, or leave sessionId out.";
    workbuddy_is_owners() => "WorkBuddy 以主人的身份运行，只能用在主人私聊的会话里。", "WorkBuddy runs as the owner, and is only for sessions of the owner's private chats.";
    workbuddy_has_own_rules() =>
        "它在自己的应用里工作：模型和权限都在那里设置，wecrew 的审批和 /undo 管不到它。",
        "It works in its own app, with the model and the permissions that are set there. wecrew's approvals and /undo do not hold for it.";
    work_in_hand_stays() =>
        "这个会话还有没做完的事，它们不能在 wecrew 和别的应用之间转交。请等它做完或先 /stop，也可以另开一个会话。",
        "This session has unfinished work, which cannot pass between wecrew and another app. Wait for it or /stop it, or use another session.";
    workbuddy_is_good(version: &str, sessions: usize) => "WorkBuddy {version} 可以连上，有 {sessions} 个会话", "WorkBuddy {version} can be reached, and has {sessions} sessions";
    workbuddy_has_sessions(version: &str, sessions: usize) => "WorkBuddy {version} 有 {sessions} 个会话", "WorkBuddy {version} has {sessions} sessions";
}
