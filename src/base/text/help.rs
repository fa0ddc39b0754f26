//! `/help`, and the tips that come with `/new`.

use super::Lang;

impl Lang {
    /// Each number gives the next tip.
    pub fn tip(self, number: usize) -> String {
        let tips =
            [Lang::tip_now, Lang::tip_sessions, Lang::tip_quote, Lang::tip_projects, Lang::tip_files, Lang::tip_voice];
        self.tip_line(&tips[number % tips.len()](self))
    }
}

messages! {
    help_opening() =>
        "直接发文字、语音、图片或文件，就是交给 agent。下面的命令在本机执行，不消耗 token（/compact 和 /skillhub 除外）。",
        "Text, voice, photos and files go to the agent. These commands run locally and are free, but for /compact and /skillhub.";
    help_plain_words(examples: &str) => "记不住命令就直接说，比如：{examples}", "Plain words work too: {examples}";
    help_closing(topics: &str) => "详情：/help 加 {topics}，或加命令名。", "For more: /help with {topics}, or a command.";
    topic_work() => "任务", "Work";
    topic_sessions() => "会话", "Sessions";
    topic_agents() => "agent", "Agents";
    topic_files() => "文件", "Files";
    topic_usage() => "用量", "Usage";
    topic_skills() => "技能", "Skills";
    topic_other() => "其他", "Other";

    help_status() => "/status 模型、上下文用量、是否在忙", "/status model, context use, busy or idle";
    help_stop() => "/stop 停止当前任务，暂停排队的消息", "/stop stop the task and hold what is queued";
    help_now() => "/now [内容] 把这句话（或排队的消息）插进当前任务", "/now [TEXT] put this, or what is queued, into the running task";
    help_continue() => "/continue 继续被中断或暂停的任务", "/continue go on with what broke off or is held";
    help_new() => "/new [agent] [模型] [第一句话] 开始新对话", "/new [AGENT] [MODEL] [MESSAGE] start a fresh conversation";
    help_compact() => "/compact 压缩上下文", "/compact shorten the context";
    help_model() => "/model [提供方/模型] 查看或切换模型", "/model [PROVIDER/ID] see or change the model";
    help_restart() => "/restart 重启 agent，对话保留", "/restart restart the agent, keeping the conversation";
    help_sessions() => "/sessions [名字] 查看会话", "/sessions [NAME] list sessions, or show one";
    help_session() =>
        "/session new 名字 [描述] 新建会话\n/session switch 名字 切换\n/session desc [名字] 描述 改描述\n/session rm 名字 删除\n/session restore [名字] 找回删除的会话",
        "/session new NAME [DESCRIPTION] make one\n/session switch NAME go to it\n/session desc [NAME] TEXT describe it\n/session rm NAME remove it\n/session restore [NAME] bring it back";
    help_share() => "/share [file|public] 把对话作为只读链接或文件发来；public 则上传", "/share [file|public] the conversation as a read-only link or a file, or uploaded";
    help_collab() => "/collab 怎样在终端里接着这个会话", "/collab how to join this session from a terminal";
    help_usage() => "/usage [today|yesterday|YYYY-MM-DD|week|month] 按会话和模型看用量", "/usage [today|yesterday|YYYY-MM-DD|week|month] usage by session and model";
    help_cost() => "/cost 今天、本周、本月和累计的费用", "/cost the cost today, this week, this month and in all";
    help_stats() => "/stats [时段] 按项目排名", "/stats [PERIOD] usage ranked by project";
    help_skills() => "/skills agent 的技能和本地技能", "/skills the agent's skills and the local ones";
    help_agent() => "/agent [内容] 不经本地技能，把这句（或刚才那句）交给 agent", "/agent [TEXT] give this, or what a skill just took, straight to the agent";
    help_skillhub() => "/skillhub 关键词 让 agent 查怎么安装这类技能（消耗 token）", "/skillhub WORDS have the agent look up such a skill (costs tokens)";
    help_reload() => "/reload 重新读取技能，对话保留", "/reload reread skills, keeping the conversation";
    help_install() => "/install [semantic|rerank|ocr|omp] 查看或安装可选组件", "/install [semantic|rerank|ocr|omp] list or install components";
    help_files() => "/files [rm 文件名] 查看或删除发来的文件", "/files [rm NAME] list or remove uploaded files";
    help_find() => "/find 关键词 在文件里查找", "/find WORDS search the files";
    help_clear_files() => "/clear_files 删除全部发来的文件", "/clear_files remove all uploaded files";
    help_pwd() => "/pwd 当前工作目录", "/pwd the working folder";
    help_cd() => "/cd 路径或项目名 换工作目录", "/cd PATH|NAME change the working folder";
    help_projects() => "/projects 最近的仓库，回复序号进入", "/projects recent repositories, picked by number";
    help_outbox() => "/outbox 待发的文件", "/outbox files waiting to be sent";
    help_more() => "/more 接收因微信条数限制暂存的消息", "/more get messages held by WeChat's send limit";
    help_pending() => "/pending [retry|clear] 查看、重发或清除未送达的消息", "/pending [retry|clear] see, resend or drop undelivered messages";
    help_id() => "/id 这个聊天的名字和 id", "/id this chat's name and id";
    help_ping() => "/ping 看看是否在线", "/ping see that the bot is there";
    help_help() => "/help [主题或命令] 帮助（同 /h）", "/help [TOPIC] this help (also /h)";

    tip_line(tip: &str) => "小提示：{tip}", "Tip: {tip}";
    tip_now() => "任务进行中想补一句，用 /now 内容。", "/now TEXT adds a word to a running task.";
    tip_sessions() => "/session new 名字 可以另开一个会话，同时做别的事。", "/session new NAME opens another session for other work.";
    tip_quote() => "引用一条消息再提问，agent 就知道你指的是哪条。", "quote a message, and the agent knows which one you mean.";
    tip_projects() => "/projects 列出最近的仓库，回复序号就能进去。", "/projects lists recent repositories; a number takes you there.";
    tip_files() => "说“把结果发给我”，agent 会把文件发到这里。", "ask for a file, and the agent sends it here.";
    tip_voice() => "可以直接发语音，不用打字。", "voice messages work as well as typing.";
}
