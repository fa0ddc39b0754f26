//! Messages about turns, agents and questions, and the text that is added to prompts.

messages! {
    agent_footer(model: &str, input: u64, output: u64, cached: u64, total: u64, cost: &str) =>
        "— {model} · 输入 {input} · 输出 {output} · 缓存 {cached} · 合计 {total} token · {cost}",
        "— {model} · in {input} · out {output} · cached {cached} · total {total} tokens · {cost}";
    short_agent_footer(total: u64, cost: &str) => "— {total} token · {cost}", "— {total} tokens · {cost}";
    footer_without_usage(model: &str) => "— {model} · 用量未知", "— {model} · usage unknown";
    short_footer_without_usage() => "— 用量未知", "— usage unknown";
    short_local_footer() => "— 本地", "— local";
    short_skill_footer() => "— 本地 · 理解错了发 /agent", "— local · misread? /agent";
    queued(ahead: u32) => "已排队，前面还有 {ahead} 条。/now 插进当前任务，/stop 停止。", "Queued behind {ahead}. /now puts it into the running task; /stop stops.";
    queued_behind_question(session: &str) =>
        "已排队，但还不会执行：会话 {session} 在等你回答下面的问题。",
        "Queued, but it will not run yet: {session} waits for your answer to this.";
    queued_behind_approver(session: &str) =>
        "已排队，但还不会执行：会话 {session} 在等另一个聊天里的答复。/stop 不再等。",
        "Queued, but it will not run yet: {session} waits for an answer in another chat. /stop ends the wait.";
    whole_question_above(question: &str) => "{question}（全文在上面）", "{question} (the whole of it is above)";
    no_such_question(code: &str) => "没有编号为 {code} 的问题，这条没有执行。/todo 列出在等你的问题。", "No question has the code {code}, so nothing was done. /todo lists those that wait for you.";
    question_is_over(question: &str) => "「{question}」已经结束了，这个回答没有生效。", "\"{question}\" is over, so that answer did nothing.";
    waiting_for_room() => "已排队：别的会话都在忙，有空位就开始。", "Queued: other sessions are busy, and this starts when one makes room.";
    steered() => "已插进当前任务。", "Put into the running task.";
    nothing_queued() => "没有排队的消息。用法：/now 内容", "Nothing is queued. Usage: /now TEXT";

    stopped() => "已停止。", "Stopped.";
    nothing_running() => "现在没有任务在运行。", "Nothing is running.";
    held_turns(count: usize) => "{count} 条消息已暂停，还没有执行：", "Held, and not yet run ({count}):";
    held_hint() => "/continue 执行，/pending clear 清除。", "/continue runs them; /pending clear drops them.";
    run_them() => "执行", "Run";
    drop_them() => "丢弃", "Drop";
    turns_released(count: usize) => "开始执行 {count} 条暂停的消息。", "Running the held messages ({count}).";
    turns_dropped(count: usize) => "已丢弃 {count} 条消息。", "Dropped the held messages ({count}).";
    nothing_to_continue() => "没有被中断或暂停的任务。", "Nothing broke off or is held.";
    wordless_task() => "（没有文字的任务）", "(a task without words)";

    no_text_came() => "agent 做完了，但没有写回复。", "The agent finished without writing a reply.";
    unfinished_text() => "（以上是中断前写出的部分）", "(That is as far as it got.)";
    stalled(silence: &str) => "agent 已经 {silence}没有动静，任务超时，已停止。/continue 接着做。", "The agent was silent for {silence}, so the task has been stopped. /continue takes it up.";
    agent_flooded() =>
        "agent 的输出多得不正常，任务已停止，超出的部分没有保留。/continue 接着做，/new 开始新对话。",
        "The agent's output ran away, so the task has been stopped and the excess dropped. /continue takes it up; /new starts afresh.";
    agent_gave_up() => "agent 自己中止了任务。/continue 接着做。", "The agent broke the task off by itself. /continue takes it up.";
    background_job_lost(session: &str) =>
        "会话 {session} 的 agent 已关闭，它的后台任务没做完就一起结束了。需要的话请让它重做。",
        "The agent of {session} was shut down, and its unfinished background job with it. Ask again if you still want it.";
    continue_to_retry() => "发 /continue 重试。", "/continue tries again.";
    kept_for_later() => "你的消息已保留，解决后发 /continue 就会执行。", "Your message is kept; once that is mended, /continue runs it.";
    turn_cut_off(session: &str, task: &str) =>
        "wecrew 重启了，会话 {session} 的任务「{task}」被中断，没有自动重做。要继续吗？",
        "wecrew was restarted, which cut off \"{task}\" in {session}. It has not been run again. Carry on?";
    agent_crashed(session: &str, task: &str, detail: &str) =>
        "会话 {session} 的 agent 意外退出（{detail}），任务「{task}」被中断。要继续吗？",
        "The agent of {session} crashed ({detail}), which cut off \"{task}\". Carry on?";
    carry_on() => "继续", "Continue";
    leave_it() => "不用", "No";
    carrying_on() => "好，接着做。", "Carrying on.";
    left_as_it_is() => "好，不继续了。", "Left as it is.";

    omp_missing(program: &str) =>
        "没有找到 {program}，所以 agent 还不能用（本地命令不受影响）。\n\
         在聊天里发 /install omp，或在电脑上运行 wecrew install omp，然后按提示登录。\n\
         也可以自己安装：npm install -g bun @oh-my-pi/pi-coding-agent@19.9.4\n\
         已经装在别处的话，在 config.toml 的 [agents.omp] 里写 bin = \"完整路径\"。",
        "{program} was not found, so there is no agent yet (local commands still work).\n\
         Send /install omp, or run wecrew install omp on the computer, then sign in as it tells you.\n\
         Or install it yourself: npm install -g bun @oh-my-pi/pi-coding-agent@19.9.4\n\
         If it is installed elsewhere, set bin = \"FULL PATH\" under [agents.omp] in config.toml.";
    other_agent_missing(program: &str) =>
        "没有找到 {program}。请先在电脑上安装它；已经装在别处的话，在 config.toml 的 [agents.名字] 里写 bin = \"完整路径\"。/new 可以换一个 agent。",
        "{program} was not found. Install it on the computer; if it is installed elsewhere, set bin = \"FULL PATH\" under [agents.NAME] in config.toml. /new can choose another agent.";
    agent_not_signed_in(agent: &str, detail: &str, remedy: &str) =>
        "{agent} 还没有登录，或者密钥无效（{detail}）。{remedy}",
        "{agent} is not signed in, or its key was refused ({detail}). {remedy}";
    sign_in_to_omp() =>
        "请在电脑上运行 omp，输入 /login（omp 不在 PATH 上时，`wecrew install` 会显示路径）；或者设置提供方的密钥（如 ANTHROPIC_API_KEY）后重启 wecrew。",
        "Run omp on the computer and type /login (if omp is not on PATH, `wecrew install` shows where it is); or set a provider's key (such as ANTHROPIC_API_KEY) and restart wecrew.";
    sign_in_to_claude() =>
        "请在电脑上运行 claude，输入 /login；或者设置 ANTHROPIC_API_KEY 后重启 wecrew。",
        "Run claude on the computer and type /login; or set ANTHROPIC_API_KEY and restart wecrew.";
    sign_in_to_codex() => "请在电脑上运行 codex login。", "Run codex login on the computer.";
    sign_in_to_agent() =>
        "请在电脑上运行它并登录；或者设置提供方的密钥后重启 wecrew。",
        "Run it on the computer and sign in; or set its provider's key and restart wecrew.";
    model_forbidden(agent: &str, detail: &str) =>
        "模型服务拒绝了 {agent} 的请求（{detail}）。这多半是没有走代理，被按地区拦下了：请确认电脑上的代理开着，设好 HTTPS_PROXY 后重启 wecrew\
         （装成了服务的话，再运行一次 `wecrew service install`）。代理没问题的话，就是这个账号无权使用该模型，可以用 /model 换一个。",
        "The provider refused {agent}'s request ({detail}). Most often it blocks this region and no proxy was used: check that the computer's proxy is on, \
         set HTTPS_PROXY and restart wecrew (if it runs as a service, run `wecrew service install` again). If the proxy is fine, the account may not use this model; /model picks another.";
    answer_cut() => "⚠ 回答到了模型的输出上限，被截断了。", "⚠ The answer reached the model's output limit and was cut.";
    continue_the_answer() => "/continue 让它接着写。", "/continue has it write on.";
    agent_rate_limited(detail: &str) => "模型服务限流了，或额度已用完（{detail}）。稍等一会儿，或用 /provider、/model 换一个。", "The provider is limiting requests, or the quota is spent ({detail}). Wait a little, or pick another with /provider or /model.";
    model_failed(detail: &str) => "模型调用失败：{detail}", "The call to the model failed: {detail}";
    agent_refused(detail: &str) => "agent 没有照办：{detail}", "The agent turned that down: {detail}";
    agent_gone(detail: &str) => "agent 没能运行：{detail}\n在电脑上运行 `wecrew doctor` 可以查原因；目录不在了就用 /cd 换一个。", "The agent could not run: {detail}\n`wecrew doctor` on the computer looks for the cause; if the folder is gone, /cd to another.";

    agent_asks(session: &str, question: &str) => "会话 {session} 想问你：{question}", "{session} asks: {question}";
    answer_by_number(code: &str) => "回复序号即可（或 {code} 序号）。", "Reply with a number (or {code} NUMBER).";
    answer_by_number_or_words(code: &str) => "回复序号，或直接写你的回答（或 {code} 序号）。", "Reply with a number or in your own words (or {code} NUMBER).";
    answer_in_words(code: &str) => "直接回复即可（或 {code} 回答）。", "Just reply (or {code} ANSWER).";
    which_question(open: &str, example: &str) =>
        "不确定你在回答哪个问题（也可能是刚结束的那个）。还开着的有：\n{open}\n请带上编号，例如：{example}",
        "It is not clear which question that answers, or if it is one that has just ended. These are open:\n{open}\nPlease give the code, as in: {example}";
    take_your_time() => "好，等你。问题还开着，什么都没有执行。", "Take your time. The question stays open, and nothing has run.";
    how_to_answer() => "回答时发括号里的编号加序号；只有一个问题的话，发序号就行。", "Answer with the code in brackets and a number, or just the number if there is one question.";
    no_such_option(count: usize) => "请回复 1 到 {count} 之间的序号。", "Please reply with a number from 1 to {count}.";
    answer_too_late(question: &str) => "「{question}」已经过期，这个回答没有生效。", "\"{question}\" has lapsed, so that answer did nothing.";
    question_lapsed(question: &str) => "「{question}」一直没有得到回答，任务已停止。/continue 接着做。", "\"{question}\" was not answered in time, so the task has been stopped. /continue takes it up.";
    question_lapsed_undelivered(question: &str) =>
        "agent 问了「{question}」，但直到过期都没能发给你，任务已停止。/continue 接着做。",
        "The agent asked \"{question}\", which lapsed before it could be delivered, so the task has been stopped. /continue takes it up.";

    prompt_carry_on() =>
        "[上一轮没做完就中断了。请先看看哪些已经完成，不要重复有副作用的操作，然后接着做。原来的请求：]",
        "[The last turn broke off. Check what is already done, repeat nothing that has side effects, and carry on. The request was:]";
    prompt_quote(quoted: &str) => "[用户引用了这条消息]\n> {quoted}", "[The user quotes this message]\n> {quoted}";
    prompt_unknown_quote() => "[用户引用了一条较早的消息，内容已无法取得]", "[The user quotes an earlier message, whose content is not available]";
    prompt_strips(count: usize, first: &str, attached: usize) => "[这张图很长，已按顺序切成 {count} 段，相邻两段略有重叠。前 {attached} 段已附上；各段都在同一个文件夹里，第一段是 {first} ]", "[It is very long, so it was cut into {count} strips, in order and overlapping a little. The first {attached} are attached; all are in one folder, beginning with {first} ]";
    prompt_image(path: &str, size: &str) => "[用户发来图片：{path} （{size}）]", "[The user sent an image: {path} ({size})]";
    prompt_file(path: &str, size: &str, bytes: u64) => "[用户发来文件：{path} （{size}，{bytes} 字节）]", "[The user sent a file: {path} ({size}, {bytes} bytes)]";
    prompt_lost_file() => "[用户还发了一个附件，但没能下载]", "[The user also sent an attachment, which could not be fetched]";
}
