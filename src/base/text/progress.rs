//! Messages about how far a session has got.

messages! {
    still_working(session: &str, so_far: &str) => "会话 {session} 还在处理，已经 {so_far}。", "{session} is still working, {so_far} so far.";
    how_to_stop(command: &str) => "发 {command} 停止。", "{command} stops it.";
    running_call(call: &str, so_far: &str) => "正在运行：{call}（{so_far}）", "Running: {call} ({so_far})";
    thinking_after(count: usize, call: &str) => "在等模型。已做 {count} 步，上一步：{call}", "Waiting for the model, after step {count}: {call}";
    waiting_for_model() => "在等模型，还没有动手。", "Waiting for the model; no step taken yet.";
    waits_in_another_chat() => "在等另一个聊天里的答复。", "Waiting for an answer in another chat.";
    todo_heading(done: usize, count: usize) => "待办（完成 {done}/{count}）：", "To do, {done} of {count} done:";
    last_remark(remark: &str) => "刚才说：{remark}", "Last said: {remark}";
    changed_so_far(totals: &str, names: &str) => "已改 {totals}：{names}", "Changed so far, {totals}: {names}";
    helpers_at_work() => "忙碌（活交给了别的会话）", "busy (others have its work)";
    helper_has(session: &str, task: &str) => "· .{session} 在做「{task}」", "· .{session} has \"{task}\"";
    other_is_busy(session: &str, task: &str) => "另外 .{session} 在做「{task}」", "Besides, .{session} is at \"{task}\"";
    other_can_be_stopped(session: &str) => "在忙的是 .{session}，要停它请发 .{session} /stop", ".{session} is the one at work; .{session} /stop stops it.";
    helper_asks() => "有问题，在等答复。", "It has asked something, and waits for the answer.";
    helper_is_queued() => "还在排队。", "Still queued.";
    server_on_port(program: &str, port: u16) => "{program}（端口 {port}）", "{program} (port {port})";
    servers_went(session: &str, servers: &str) =>
        "会话 {session} 的 agent 停下时，它启动的 {servers} 也结束了。还要用的话，让它重新启动。",
        "When the agent of {session} stopped, what it had left running ended too: {servers}. Ask it to start that again if you need it.";
    background_jobs() => "后台任务", "its background jobs";
}
