//! What is said about agents: choosing one, what it lacks, its earlier conversations.

use super::Lang;
use crate::model::Ability;

messages! {
    agent_lacks(what: &str) => "这个 agent 不支持：{what}。/new 可以换一个 agent。", "This agent lacks {what}. /new can choose another agent.";
}

impl Lang {
    /// omp is the one that we can install.
    pub fn agent_missing(self, program: &str) -> String {
        let is_omp = std::path::Path::new(program).file_name().is_some_and(|name| name == "omp" || name == "bun");
        if is_omp { self.omp_missing(program) } else { self.other_agent_missing(program) }
    }

    pub fn ability(self, ability: Ability) -> String {
        let (zh, en) = match ability {
            Ability::Resume => ("重启后接着之前的对话", "resuming a conversation"),
            Ability::Images => ("看图片", "images"),
            Ability::Models => ("换模型", "a choice of models"),
            Ability::Effort => ("调思考强度", "a choice of effort"),
            Ability::Compaction => ("压缩上下文", "compaction"),
            Ability::Fork => ("复制对话", "forking"),
            Ability::Usage => ("报告用量", "usage reports"),
            Ability::Tools => ("wecrew 的工具", "wecrew's tools"),
            Ability::Steering => ("任务中途插话", "taking a message mid-turn"),
            Ability::Publishing => ("公开分享", "public links"),
            Ability::Terminal => ("在终端里打开", "a terminal interface"),
        };
        if self == Lang::Zh { zh } else { en }.to_owned()
    }
}
