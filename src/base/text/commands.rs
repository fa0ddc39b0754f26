//! Replies to local commands.

messages! {
    local_footer() => "— 本地回复 · 0 token", "— local · 0 tokens";
    unknown_command(typed: &str, nearest: &str) =>
        "没有 /{typed} 这个命令，是不是想用 /{nearest}？/help 列出全部命令。要发给 agent 的话，别用 / 开头。",
        "There is no command /{typed}. Did you mean /{nearest}? /help lists them all. To tell the agent, do not start with /.";
    command_too_long(name: &str, most: usize) =>
        "/{name} 后面最多 {most} 个字，这条没有执行。长内容请存成文件，再写它的路径。",
        "/{name} takes at most {most} characters, so nothing was done. Put long text in a file, and give its path.";
    misused(usage: &str) =>
        "用法：\n{usage}\n这条消息没有执行。要发给 agent 的话，别用 / 开头。",
        "Usage:\n{usage}\nNothing was run. To tell the agent, do not start with /.";
    no_such_command(typed: &str) =>
        "没有 /{typed} 这个命令。/help 列出全部命令，/skills 列出 agent 自己的。要发给 agent 的话，别用 / 开头。",
        "There is no command /{typed}. /help lists them all, and /skills the agent's own. To tell the agent, do not start with /.";
    agent_proposes(session: &str) => "会话 {session} 想替你执行这个命令，可以吗？", "{session} would like to run this command for you. May it?";
    own_command_kept(name: &str) =>
        "agent 的 /{name} 会绕过 wecrew 改动对话、目录、模型或权限，所以没有执行。请用 wecrew 自己的命令，见 /help。",
        "The agent's /{name} would change the conversation, folder, model or permissions behind wecrew's back, so it was not run. /help has wecrew's own.";
    command_is_ours(typed: &str, ours: &str) => "agent 没有 /{typed} 这个命令。wecrew 自己的只用一个斜杠：/{ours}", "The agent has no /{typed}. wecrew's own takes one slash: /{ours}";
    own_command_refused() => "它里面的命令没有得到批准，所以没有执行。", "The commands within it were not allowed, so it was not run.";
    inline_commands_unseen(name: &str) =>
        "注意：如果 {name} 这样的技能里写有内联的 shell 命令，agent 会直接执行，wecrew 看不到，也就不会先问你。",
        "Note: if a skill such as {name} has inline shell commands, the agent runs them unseen by wecrew, so you are not asked first.";
    builtin_commands(names: &str) => "agent 自带的命令：{names}", "The agent's built-in commands: {names}";
    how_to_run_own_command() => "运行：//名字 参数", "To run one: //NAME ARGUMENTS";
    owner_only() => "只有主人能用这个命令。", "Only the owner can do that.";
    internal_error() => "wecrew 内部出错，这条命令没有完成。详情见电脑上的 `wecrew logs`。", "wecrew itself failed, and the command did not finish. `wecrew logs` has the details.";
    command_cut_off(command: &str) =>
        "「{command}」执行到一半时 wecrew 退出了，可能没有完成。需要的话请再发一次。",
        "wecrew went down in the middle of \"{command}\", which may not have finished. Send it again if you still want it.";
    chat_id(name: &str, id: &str) => "聊天名：{name}\nid：{id}", "Chat: {name}\nid: {id}";

    sessions_heading(count: u32) => "共 {count} 个会话：", "Sessions ({count}):";
    sessions_hint() => "切换：/session switch 名字", "To switch: /session switch NAME";
    current_session(name: &str) => "▶ {name}（当前）", "▶ {name} (current)";
    message_count(count: u64) => "{count} 条消息", "{count} messages";
    how_to_switch(name: &str) => "切换：/session switch {name}", "To switch: /session switch {name}";
    bad_session_name(most: usize) => "会话名最多 {most} 个字，只能用汉字、字母、数字、_ 和 -。", "A session's name has up to {most} letters, digits, _ or -.";
    description_too_long(most: usize) => "描述最多 {most} 个字。", "A description has at most {most} characters.";
    session_exists(name: &str) => "会话 {name} 已经存在。切换：/session switch {name}", "The session {name} exists already. To go there: /session switch {name}";
    no_such_session(name: &str) => "没有叫 {name} 的会话。/sessions 查看，/session new 名字 新建。", "There is no session {name}. /sessions lists them; /session new NAME makes one.";
    session_created(name: &str) => "已新建并切换到会话 {name}。", "Made the session {name} and switched to it.";
    session_switched(name: &str) => "已切换到会话 {name}。", "Switched to the session {name}.";
    session_removed(name: &str) => "已删除会话 {name}。", "Removed the session {name}.";
    how_to_restore(name: &str, days: u64) => "{days} 天内可以找回：/session restore {name}", "For {days} days, /session restore {name} brings it back.";
    session_restored(name: &str) => "已找回会话 {name}，对话还在。", "Restored the session {name}, with its conversation.";
    session_restored_as(old: &str, new: &str) => "已找回会话 {old}，对话还在。原名已被占用，现在叫 {new}。", "Restored the session {old}, with its conversation. Its name is taken, so it is now {new}.";
    nothing_to_restore(days: u64) => "最近 {days} 天没有删除过会话。", "No session was removed in the last {days} days.";
    not_among_removed(name: &str) => "删除的会话里没有 {name}。可以找回的有：", "{name} is not among the removed sessions. These can be restored:";
    never_ran(text: &str) => "· 未执行：{text}", "· Never ran: {text}";
    default_stays() => "default 会话不能删除；要清空它的对话，用 /new。", "The default session cannot be removed; /new clears its conversation.";
    session_described(name: &str, description: &str) => "会话 {name} 的描述：{description}", "The session {name} is now described as: {description}";

    status_heading(name: &str, activity: &str) => "会话 {name}：{activity}", "Session {name}: {activity}";
    busy() => "忙碌", "busy";
    busy_with(so_far: &str, task: &str) => "忙碌 {so_far}（{task}）", "busy for {so_far} ({task})";
    about_to_start() => "忙碌（即将开始）", "busy (about to start)";
    waiting_for_you() => "等你回答", "waiting for your answer";
    idle() => "空闲", "idle";
    idle_and_stopped() => "空闲（agent 未运行）", "idle (agent not running)";
    queued_line(count: u32) => "排队：{count} 条", "Queued: {count}";
    workspace_line(path: &str) => "目录：{path}", "Folder: {path}";
    model_line(model: &str) => "模型：{model}", "Model: {model}";
    messages_line(messages: u64) => "消息：{messages} 条", "Messages: {messages}";
    context_line(used: u64, window: u64, percent: f64) =>
        "上下文：{used} / {window} token（{percent:.1}%）",
        "Context: {used} / {window} tokens ({percent:.1}%)";
    auto_compaction_on() => "自动压缩：开", "Auto-compaction: on";
    auto_compaction_off() => "自动压缩：关", "Auto-compaction: off";
    agent_not_ready() => "agent 还在启动，或在等别的会话让出位置。", "The agent is starting, or waiting for another session to make room.";

    new_conversation(session: &str) => "已在会话 {session} 开始新对话。", "Started a fresh conversation in {session}.";
    earlier_work_goes_on() => "之前发的任务会先在原对话里做完；不想等就发 /stop。", "What you sent earlier finishes first, in the old conversation; /stop ends it.";
    restarted() => "agent 已重启，对话还在。", "The agent has been restarted, with its conversation.";
    restarted_and_stopped() => "agent 已重启，对话还在。当时的任务已停止，/continue 可以接着做。", "The agent has been restarted, with its conversation. Its task was stopped; /continue takes it up.";
    compacted(before: u64, after: u64) => "已压缩上下文：{before} → {after} token。压缩调用了模型，会消耗 token。", "Compacted the context from {before} to {after} tokens. That called the model, so it cost tokens.";
    compaction_waits() => "等前面的任务做完就压缩。", "It will be compacted once the earlier tasks are done.";
    compaction_broke_off() => "agent 在压缩完成前停止了。需要的话请再发 /compact。", "The agent stopped before the compaction was done. Send /compact again if you want it.";
    nothing_to_compact() => "对话还很短，不需要压缩。", "The conversation is too short to compact.";

    models_heading(current: &str) => "当前模型：{current}", "Model: {current}";
    provider_line(provider: &str, count: usize) => "{provider}（已登录，{count} 个模型）", "{provider} (signed in, {count} models)";
    models_left_out(count: usize) => "另有 {count} 个没有列出，用 /model 名字的一部分 查找。", "{count} more are not listed; /model PART searches them.";
    which_effort() => "思考强度：", "How hard should it think?";
    model_set(model: &str) => "已切换到模型 {model}。", "Switched to the model {model}.";
    no_such_model(wanted: &str) => "找不到模型 {wanted}。可用的有：", "There is no model {wanted}. These are available:";
    several_models(wanted: &str) => "有多个模型符合 {wanted}：", "Several models match {wanted}:";

    several_projects(name: &str) => "有几个项目都叫 {name}。请给出路径；在你的私聊里发 /projects 可以查看。", "Several projects are called {name}. Give its path; /projects in a private chat of yours lists them.";
    no_such_folder(target: &str) => "找不到目录或项目 {target}。/projects 列出最近的仓库。", "There is no folder or project {target}. /projects lists recent repositories.";
    moved(path: &str) => "工作目录：{path}\n这里从新对话开始；/cd 回去会接上原来的对话。", "Working in {path}\nThe conversation here is fresh; /cd back, and the old one goes on.";
    moved_back(path: &str) => "工作目录：{path}\n已接上在这里的对话。", "Working in {path}\nThe conversation here goes on.";
    projects_heading() => "进入哪个项目？", "Which project?";
    no_projects() => "在主目录和工作目录附近没找到 git 仓库。用 /cd 路径 直接进入。", "No git repository was found near your home or working folder. Use /cd PATH.";
}
