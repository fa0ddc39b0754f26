//! Messages about agents: choosing one, what it lacks, and its earlier conversations.

use super::Lang;
use crate::base::model::{Ability, ApprovalGap, Pricing, Usage};

messages! {
    estimated(amount: &str) => "{amount}（估算）", "{amount} (estimated)";
    partly_unknown(amount: &str) => "{amount}（部分费用未知）", "{amount} (partly unknown)";
    cost_unknown() => "费用未知", "cost unknown";
    rate_window(agent: &str, span: &str, percent: f64) => "{agent} 订阅额度（{span}）：已用 {percent:.0}%", "{agent} subscription, {span}: {percent:.0}% used";
    resets_at(at: &str) => "{at} 重置", "resets at {at}";

    cfgsync_instructions(from: &str, to: &str) => "· 项目说明：{from} → {to}", "· Instructions: {from} → {to}";
    cfgsync_server(name: &str, from: &str, to: &str) => "· MCP {name}：{from} → {to}", "· MCP {name}: {from} → {to}";
    cfgsync_variable(name: &str, origin: &str) => "  变量 {name}：原文件 {origin} 里的密钥", "  Variable {name}: the key in the original's {origin}";
    cfgsync_in_header(name: &str) => "请求头 {name}", "header {name}";
    cfgsync_in_argument(number: usize) => "第 {number} 个参数", "argument {number}";
    cfgsync_set_variables() => "密钥不会复制，副本里只写变量名。请在 wecrew 的环境里设置上面的变量，再重启 wecrew。", "Keys are not copied; the copy names variables instead. Set those above in wecrew's environment, and restart wecrew.";
    cfgsync_key_in_the_way(name: &str, to: &str) => "· MCP {name} 没有复制：它有一个密钥，而 {to} 在那个位置不能用变量代替。请把密钥挪到 env 或请求头里（名字不要和别的服务重复），或手动加到 ~/.codex/config.toml。", "· MCP {name} is not copied: it has a key in a place where {to} takes no variable. Move the key to a header, or to env under a name of its own, or add the server to ~/.codex/config.toml by hand.";
    cfgsync_differs(name: &str, one: &str, other: &str) => "· MCP {name} 在 {one} 和 {other} 里不一样，两边都不动", "· MCP {name} differs between {one} and {other}; both stay";
    cfgsync_untranslatable(name: &str, to: &str) => "· MCP {name} 的写法 {to} 不支持，需要手动添加", "· MCP {name} cannot be written in {to}; add it by hand";
    cfgsync_nothing() => "没有要复制的内容。", "There is nothing to copy.";
    cfgsync_preview() => "这是预览，还没有改动。/cfgsync apply 执行。", "That is a preview; nothing has changed. /cfgsync apply does it.";
    cfgsync_done() => "已复制，下一轮生效。", "Copied. It counts from the next turn.";
    cfgsync_failed(why: &str) => "没能同步（{why}）。请修正这个文件（需为 UTF-8）后再试。", "Could not sync ({why}). Mend that file, which must be UTF-8, and try again.";
    agent_line(agent: &str) => "agent：{agent}", "Agent: {agent}";
    effort_line(effort: &str) => "思考强度：{effort}", "Effort: {effort}";
    lacks_line(what: &str) => "不支持：{what}", "Lacks: {what}";
    tier_line(tier: &str, setting: &str) => "档位 {tier}：{setting}", "Tier {tier}: {setting}";
    default_model() => "默认模型", "its default model";
    not_taken_for_model(word: &str) => "没有唯一叫 {word} 的模型，所以它被当作消息的一部分。/model 查看可用的模型。", "No one model is called {word}, so it was taken as part of the message. /model lists them.";
    killed() => "agent 进程已结束。对话还在，下一条消息会重新启动它。", "The agent's process has ended. The conversation stays, and the next message starts it again.";
    resume_heading() => "电脑上最近的对话，要接着哪一段？", "Recent conversations on this computer. Which one?";
    nothing_to_resume() => "电脑上没有找到可以接着聊的对话。", "No conversation to continue was found on this computer.";
    resumed(agent: &str, title: &str, folder: &str) => "已接上 {agent} 的对话「{title}」，工作目录 {folder}。它要是还在电脑上开着，请先在那边退出。", "Continuing \"{title}\" with {agent} in {folder}. If it is still open on the computer, quit it there first.";
    nothing_to_fork() => "这段对话还是空的，没有可复制的。/session new 可以新建会话。", "This conversation is still empty. /session new makes a blank session.";
    forked(name: &str) => "已把这段对话复制到新会话 {name}，并切换过去。", "Copied this conversation to the new session {name}, and switched to it.";
    steered_later() => "这个 agent 不支持任务中途插话，它答完手头这条就会看到。", "This agent takes no message mid-turn, and will see this once it has answered.";
    context_not_resumed(session: &str) => "会话 {session} 的 agent 重新启动了。它不支持接着之前的对话，已经不记得前面的内容。", "The agent of {session} was started again. It cannot resume a conversation, so it no longer knows what was said.";
    compacted_to_unknown_size() => "已压缩上下文。压缩调用了模型，会消耗 token。", "Compacted the context. That called the model, so it cost tokens.";
    approvals_have_gap(agent: &str, what: &str) =>
        "审批管不全 {agent}：{what}，wecrew 拦不住，你的审批规则对这些也不起作用。",
        "Approvals do not fully hold for {agent}: {what}. wecrew cannot hold those calls up, and your rules do not apply to them.";
    ran_unasked(session: &str, agent: &str, call: &str) =>
        "会话 {session} 的 {agent} 没有请求批准就执行了：{call}\n按你的设置，它本该先问或被拒绝。要拦住这类操作，请在 {agent} 自己的设置里让它先问，或者用 /new 换一个 agent。",
        "In session {session}, {agent} ran this without asking: {call}\nYour settings would have asked first or refused. To hold up such calls, have {agent} ask in its own settings, or choose another agent with /new.";
    agent_lacks(what: &str) => "这个 agent 不支持：{what}。/new 可以换一个 agent。", "This agent lacks {what}. /new can choose another agent.";
}

impl Lang {
    pub fn cost_of(self, usage: &Usage, cny_rate: f64) -> String {
        let amount = super::cost(usage.cost_usd, cny_rate);
        match usage.pricing {
            Pricing::Reported => amount,
            Pricing::Estimated => self.estimated(&amount),
            Pricing::Unknown if usage.cost_usd > 0.0 => self.partly_unknown(&amount),
            Pricing::Unknown => self.cost_unknown(),
        }
    }

    /// Says that an agent's program was not found. omp has a message of its own, since we can install it.
    pub fn agent_missing(self, program: &str) -> String {
        let is_omp = std::path::Path::new(program).file_name().is_some_and(|name| name == "omp" || name == "bun");
        if is_omp { self.omp_missing(program) } else { self.other_agent_missing(program) }
    }

    pub fn approval_gap(self, agent: &str, gap: ApprovalGap) -> String {
        let (zh, en) = match gap {
            ApprovalGap::Reads => (
                "读文件和它自己的规则放行的操作不会先问",
                "it does not ask before reads, or before what its own rules allow",
            ),
            ApprovalGap::ReadsAndEdits => (
                "读文件、抓网页、改 git 仓库里的文件，以及它自己的规则放行的操作不会先问",
                "it does not ask before reads, fetches, edits in a git repository, or what its own rules allow",
            ),
            ApprovalGap::InSandbox => (
                "它只在要离开自己的沙箱时才问，工作目录里的命令、改动和删除不会先问",
                "it asks only to leave its sandbox, and not before commands, edits or deletions in the workspace",
            ),
            ApprovalGap::Unknown => {
                ("它按自己的设置，有些操作可能不先问", "its own settings decide which calls it runs without asking")
            }
        };
        self.approvals_have_gap(agent, &self.pick(zh, en))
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
        self.pick(zh, en)
    }
}
