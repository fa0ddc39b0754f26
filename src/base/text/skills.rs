//! Messages about skills, routing between sessions, and sharing.

messages! {
    skill_footer(command: &str) => "— 理解为 {command} · 0 token · 不对就发 /agent", "— taken as {command} · 0 tokens · if not, send /agent";
    paid_skill_footer(command: &str) => "— 理解为 {command}", "— taken as {command}";
    nothing_to_hand_over() => "没有可以转交的消息。用法：/agent 内容", "There is no message to hand over. Usage: /agent TEXT";
    handed_over(text: &str) => "已把「{text}」交给 agent。", "Sent \"{text}\" to the agent.";
    confirm_command(text: &str, command: &str) => "「{text}」是要执行 {command} 吗？", "Does \"{text}\" mean {command}?";
    yes_do_it() => "确认", "Yes";
    no_cancel() => "不用", "No";
    no_ask_agent() => "交给 agent", "Send it to the agent";
    cancelled() => "好，没有执行。", "Nothing was done.";

    ask_elsewhere(there: &str, here: &str, wait: &str) =>
        "这像是会话 {there} 的事，要切过去做吗？不回答的话，{wait}后在 {here} 做。",
        "That sounds like work for the session {there}. Switch and do it there? With no answer it runs in {here} in {wait}.";
    do_it_in(session: &str) => "在{session}做", "Do it in {session}";
    doing_it_there(session: &str) => "已切换到会话 {session}，在那里做。", "Switched to {session}, and doing it there.";
    doing_it_here(text: &str, session: &str) => "「{text}」就在当前会话 {session} 做。", "Doing \"{text}\" here, in {session}.";

    agent_skills(count: usize) => "agent 的技能（{count} 个）：", "The agent's skills ({count}):";
    agent_has_no_skills() => "agent 还没有技能。/skillhub 关键词 可以让它去找。", "The agent has no skills yet. /skillhub WORDS has it look for one.";
    local_skills() => "本地技能（直接说，不消耗 token）：", "Local skills (just say it; no tokens):";
    local_skill_line(name: &str, description: &str, example: &str) => "· {name} {description}：「{example}」", "· {name}: {description} (\"{example}\")";
    skills_reloaded(count: usize) => "已重新读取 {count} 个本地技能。", "Reread the local skills ({count}).";
    old_skills_stay() => "本地技能保持原样。改好后再发 /reload。", "The local skills stay as they were. Mend that, then /reload again.";
    agent_skills_reloaded() => "agent 的技能从下一个任务起生效，对话不受影响。", "The agent's skills are reread for its next task; the conversation is kept.";
    asking_agent_for_skill(words: &str) => "已让 agent 去查怎么安装「{words}」技能。这一步会消耗 token。", "Asked the agent how to install a skill for \"{words}\". This costs tokens.";
    prompt_skill_hub(words: &str) =>
        "请查一下有没有适合下面这件事的 agent 技能（SKILL.md），告诉我它的来源和安装步骤。先不要安装；装好后我发 /reload 就会生效。\n\n{words}",
        "Look for an agent skill (SKILL.md) for the following, and tell me where it is from and how to install it. Do not install it yet; once it is installed, my /reload takes it up.\n\n{words}";
    skill_did_not_start(cause: &str) => "这个技能的命令没能运行：{cause}。请检查技能文件里的 run。", "The skill's command did not start: {cause}. Check `run` in its file.";
    skill_timed_out(limit: &str) => "（命令超过 {limit}还没结束，已停止。）", "(The command was stopped after {limit}.)";
    skill_failed(status: &str) => "（命令失败：{status}）", "(The command failed: {status})";
    output_cut(limit: &str) => "（输出太长，只保留了前 {limit}。）", "(Only the first {limit} of the output is kept.)";
    no_output() => "命令已执行，没有输出。", "The command ran and printed nothing.";

    how_to_install_from_chat() => "回复序号，或发 /install 名称 安装：", "Reply with a number, or /install NAME, to install one:";
    no_such_component(name: &str) => "没有叫 {name} 的组件。", "There is no component {name}.";
    install_begun(name: &str, size: &str) => "开始安装 {name}（约 {size}），装好会告诉你。/install 查看进度。", "Installing {name} (about {size}). You will hear when it is done; /install shows the progress.";

    you() => "你", "You";
    nothing_to_share() => "这个对话还没有内容。", "Nothing has been said in this conversation yet.";
    nothing_said_here() => "这个对话的内容都来自别处，这个聊天里没有可以分享的。请到说那些话的聊天里发 /share。", "All of this conversation was said elsewhere, so this chat has nothing to share. Send /share where it was said.";
    left_out_of_share(count: usize) => "有 {count} 轮来自其他聊天、网页或终端，没有包含在内。", "Turns from other chats, the page or a terminal are left out ({count}).";
    record_is_not_all_from_here() =>
        "没有上传：agent 的完整记录里还有不是在这个聊天里说的内容（其他聊天、网页、终端，或它接续的对话）。/share 只分享这个聊天的部分。",
        "Nothing was uploaded: the agent's whole record also has what was not said in this chat, but in another, on the page, at a terminal or in a conversation that it continues. /share gives only this chat's part.";
    cannot_share(cause: &str) => "没能分享：{cause}", "It could not be shared: {cause}";
    shared_as_file() =>
        "这是当前对话的只读快照，没有上传到任何地方。/share public 会把完整记录上传到 omp 的公共服务并给出链接。",
        "That is a read-only snapshot of the conversation; nothing was uploaded. /share public uploads the whole record to omp's public service and gives a link.";
    shared_publicly(address: &str) =>
        "已上传到 omp 的公共分享服务。拿到链接的人都能看到完整记录，包括工具输出：\n{address}",
        "Uploaded to omp's public share service. Anyone with the link sees the whole record, tool output included:\n{address}";
    how_to_join(command: &str) =>
        "在电脑的终端里运行下面的命令，就能接着这个对话：\n\n{command}\n\n同一时间只在一边说话：退出那边之后再回到这里，新的内容会接上。",
        "Run this in a terminal on the computer to go on with this conversation:\n\n{command}\n\nTalk in one place at a time: quit there before you write here again, and what you added is picked up.";
    join_after_turn() => "现在有任务在运行，请等它结束或先 /stop。", "A task is running; let it end, or /stop it, first.";
}
