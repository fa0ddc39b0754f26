//! The text of `/help`, and the tips that come with `/new`.

use super::Lang;

impl Lang {
    /// Returns the tip with this number. The numbers wrap around.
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
    topic_daily() => "常用", "Daily";
    topic_work() => "任务", "Work";
    topic_sessions() => "会话", "Sessions";
    topic_agents() => "agent", "Agents";
    topic_files() => "文件", "Files";
    topic_usage() => "用量", "Usage";
    topic_skills() => "技能", "Skills";
    topic_other() => "其他", "Other";


    tip_line(tip: &str) => "小提示：{tip}", "Tip: {tip}";
    tip_now() => "任务进行中想补一句，用 /now 内容。", "/now TEXT adds a word to a running task.";
    tip_sessions() => "/session new 名字 可以另开一个会话，同时做别的事。", "/session new NAME opens another session for other work.";
    tip_quote() => "引用一条消息再提问，agent 就知道你指的是哪条。", "quote a message, and the agent knows which one you mean.";
    tip_projects() => "/projects 列出最近的仓库，回复序号就能进去。", "/projects lists recent repositories; a number takes you there.";
    tip_files() => "说“把结果发给我”，agent 会把文件发到这里。", "ask for a file, and the agent sends it here.";
    tip_voice() => "可以直接发语音，不用打字。", "voice messages work as well as typing.";
}
