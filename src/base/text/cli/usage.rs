//! The words of `wecrew --help`, and of the errors for wrong usage. The English of each subcommand and argument is its
//! doc comment, so only the Chinese is here.

use crate::base::text::Lang;

/// The Chinese help of each subcommand, by its path, and of each argument, by that path and its id. `*` is any
/// subcommand.
#[rustfmt::skip]
const CHINESE: &[(&str, &str)] = &[
    ("", "把这台电脑上的编程 agent 接进微信。\n\n所有数据都在 WECREW_HOME（默认 ~/.wecrew），设置在其中的 config.toml。"),
    ("run", "在前台运行守护进程（默认）"),
    ("init", "设置企业微信机器人、默认 agent 和审批模式。带任何选项时不再提问"),
    ("init bot_id", "企业微信智能机器人的 id；留空则关闭企业微信"),
    ("init secret", "它的 secret。也可以用 WECREW_WECOM_SECRET，那样不会出现在进程列表里"),
    ("init url", "私有化部署的 WebSocket 地址"),
    ("init wechat", "是否使用个人微信"),
    ("init agent", "默认 agent"),
    ("init approval", "agent 做哪些事之前要先问"),
    ("init no_check", "直接保存 id 和 secret，不先试连"),
    ("pair", "打印一个配对码，10 分钟内可用一次。在企业微信里发 `/pair 配对码` 的人就是那里的主人"),
    ("reconnect", "重新连接企业微信，比如机器人被别的程序接管之后"),
    ("reload", "平稳地重启守护进程：先检查设置，等正在运行的任务结束，pid 不变"),
    ("reload wait", "最多等正在运行的任务多久。被打断的任务可以接着做"),
    ("chat", "在这个终端里以主人身份和机器人对话"),
    ("status", "显示守护进程的渠道、聊天和会话"),
    ("status json", "输出 JSON"),
    ("web", "打印一个让浏览器登录网页的链接"),
    ("web token", "改为打印给脚本用的令牌。agent 总是得到令牌，且只有它自己会话的权限"),
    ("attach", "在 tmux 窗格里用 agent 自己的终端界面打开会话"),
    ("attach name", "默认：你的聊天的当前会话"),
    ("sync", "把 wecrew 的钩子和工具加进各 agent 自己的设置，让 /sessions 能接手手动启动的 agent"),
    ("unsync", "去掉 sync 加的内容"),
    ("service", "在 systemd 或 launchd 下把 wecrew 作为你自己的服务运行"),
    ("service install", "现在和每次登录时启动 wecrew，使用这个 shell 的 PATH。要修改就再运行一次"),
    ("service install variables", "同时带上这个环境变量，如模型服务的密钥或代理"),
    ("service uninstall", "停止并删除服务"),
    ("service status", "只有服务在运行时退出码才是 0"),
    ("uninstall", "删除服务并撤销 sync。你的数据会保留"),
    ("backup", "复制数据目录（守护进程运行时也可以），并打印副本的路径"),
    ("backup folder", "放在哪里。默认：数据目录里的 backups/"),
    ("completions", "打印 shell 的补全脚本"),
    ("completions shell", "哪种 shell"),
    ("doctor", "检查各个部分，并说明有问题的怎么修"),
    ("doctor report", "另外写一份给维护者的报告（不含密钥和消息内容），并打印它的路径"),
    ("install", "列出可选组件，或安装一个"),
    ("install component", "要安装的组件"),
    ("install from", "从这个目录取文件，不下载"),
    ("install mirror", "这次和以后都从这个 Hugging Face 镜像下载模型"),
    ("logs", "显示守护进程日志的末尾"),
    ("logs follow", "持续显示新的行"),
    ("logs lines", "先显示多少行"),
    ("send", "给一个聊天发一段文字"),
    ("send chat", "聊天的名字，或 /id 显示的 id"),
    ("send text", "要发的文字"),
    ("route", "显示标准输入的每一行会触发哪个技能；不执行任何东西"),
    ("route sessions", "假设除 `default` 外还有这个会话"),
    ("route explain", "同时显示命令、是否会先确认，以及留给 agent 的内容"),
    ("rules", "试一试审批规则"),
    ("rules check", "判断标准输入里的每条 shell 命令会直接运行、先问还是被拒绝；不执行任何东西"),
    ("rules check workspace", "命令所在的目录。默认：设置里的工作目录"),
    ("files", "处理文档"),
    ("files add", "把文件或目录加入你的文件库；全部可以搜索后才返回"),
    ("files add paths", "文件或目录"),
    ("files search", "显示最能回答一个问题的段落"),
    ("files search most", "显示几段"),
    ("files search json", "每个问题输出一个 {\"file\", \"text\", \"score\"} 的 JSON 数组"),
    ("files search question", "不给则从标准输入读问题，一行一个"),
    ("files brief", "以 JSON 显示标准输入的每一行会从文件库带哪些内容进提示词"),
    ("files brief follow_up", "假设刚刚在谈最新的那个文件"),
    ("files text", "打印从一个文件里读出的文字"),
    ("files text path", "文件"),
    ("schedule", "试一试表示时间的说法"),
    ("schedule parse", "打印一个说法或一行 cron 接下来的三个时间"),
    ("schedule parse now", "从这个时间算起，并按它的时区偏移作答"),
    ("schedule parse text", "说法或一行 cron"),
    ("hub", "给会话派任务并验收结果。每个命令输出一个 JSON 对象"),
    ("hub * detail", "`brief` 只保留状态、阻碍、产物和报告的最后 2000 字"),
    ("hub * taskId", "任务的 id"),
    ("hub * workspace", "目录的绝对路径。有多个目录时必须给"),
    ("hub * waitSeconds", "默认 50，最多 55"),
    ("hub health", "检查 wecrew 是否在运行，并列出 WorkBuddy 的会话和它缺什么"),
    ("hub workspace", "为一个目录新建或复用会话，不调用模型。换会话只影响之后的任务"),
    ("hub workspace workspace", "目录的绝对路径"),
    ("hub workspace sessionId", "在那里工作的一个会话（id、名字，或它在 WorkBuddy 里的 id），之后的任务交给它"),
    ("hub workspace agent", "omp、claude、codex、workbuddy……如果现有会话用的是别的，之后的任务交给一个新会话"),
    ("hub workspaces", "列出 hub 知道的目录和各自的会话"),
    ("hub prepare", "让 wecrew 驱动不了的桌面 agent 接一个目录之后的任务。给出要在那里粘贴一次的文字"),
    ("hub prepare sessionId", "之前准备过的拉取式 worker（id 或名字）"),
    ("hub send", "把任务交给一个目录的会话。立即返回，之后用 wait 等它"),
    ("hub * objective", "要做什么，以及怎样算做完。worker 只知道这些"),
    ("hub send taskId", "你给它起的名字。用同样的内容再发一次，得到的是同一个任务"),
    ("hub send sessionId", "只用于这个任务的会话（id 或名字）"),
    ("hub * constraints", "每次尝试都要遵守的要求"),
    ("hub * timeoutSeconds", "每次尝试的时限。默认 30 分钟"),
    ("hub * worktree", "在单独的 git worktree 里做，验收时合并"),
    ("hub * output", "把它的输出放进 `result`。不合要求的输出会退回一次，再不合则任务失败"),
    ("hub * outputSchema", "输出必须符合的 JSON Schema，或它所在的文件。给了它，输出默认是 json"),
    ("hub * acceptanceCommands", "每次尝试之后在工作区里运行的 shell 命令，结果在 `checks` 里"),
    ("hub run", "派出任务，等到它需要你为止。只有待验收、且验收命令全部通过时退出码才是 0"),
    ("hub run taskId", "你给它起的名字。用同样的内容再发一次，得到的是同一个任务"),
    ("hub run sessionId", "只用于这个任务的会话（id 或名字）"),
    ("hub wait", "等到任务需要你或已结束，最多 55 秒。如果它还在排队或进行中，请再等一次"),
    ("hub get", "查看任务的状态、阻碍、报告、产物和费用"),
    ("hub messages", "查看历次尝试中和 worker 的往来消息"),
    ("hub artifacts", "列出任务的产物，每次 200 个"),
    ("hub artifacts after", "只列路径排在它之后的"),
    ("hub list", "列出任务，最新的在前"),
    ("hub list workspace", "只列这个目录的"),
    ("hub list status", "只列这个状态的"),
    ("hub list before", "只列比这个任务早的"),
    ("hub list limit", "默认 20，最多 200"),
    ("hub list detail", "默认 brief"),
    ("hub continue", "退回已完成、受阻或失败的工作：在同一个会话里按原来的要求再试一次"),
    ("hub continue feedback", "哪里不对，或接下来怎么做"),
    ("hub accept", "自己检查过之后，验收已完成的工作"),
    ("hub accept evidence", "你自己检查了什么，看到了什么。验收命令全部通过时可以不给"),
    ("hub cancel", "停止任务和它派出去的所有工作。已经改了的不会还原"),
    ("hub respond", "回答 worker 的问题。审批只能由主人在自己的聊天里回答"),
    ("hub respond answer", "一段话，或选项的文字、编号。多个编号用逗号分开"),
    ("hub respond questionId", "有多个问题待回答时必须给"),
    ("worker", "像桌面 agent 那样领取 hub 的任务。每个命令输出一个 JSON 对象"),
    ("worker * sessionId", "拉取式 worker 的 id 或名字"),
    ("worker * attemptId", "来自 claim 的结果"),
    ("worker * leaseToken", "来自 claim 的结果"),
    ("worker claim", "领取下一次尝试和它的租约，最多等 55 秒"),
    ("worker claim waitSeconds", "默认 50，最多 55"),
    ("worker progress", "报告这次尝试的进度，并得知它是否已被取消"),
    ("worker progress text", "到目前为止做了什么"),
    ("worker report", "交出结果，结束这次尝试"),
    ("worker report status", "这次尝试的结局"),
    ("worker report text", "结果；受阻时写问题，失败时写原因"),
    ("worker report artifacts", "新建或改动的文件"),
    ("mcp", "通过 stdio 以 MCP 提供 hub"),
    ("mcp prefix", "工具名的前缀"),
    ("skill", "教其他 agent 使用 hub"),
    ("skill install", "把讲派活和验收的 SKILL.md 放进各 agent 的技能目录。内容不同的旧文件会留作备份"),
    ("skill install agents", "默认：每个有设置目录的 agent"),
    ("skill install to", "其他 agent 的技能目录"),
    ("wx", "绑定更多微信账号"),
    ("wx bind", "显示给另一个账号扫的二维码：不特别说明就是访客"),
    ("wx bind name", "给访客的聊天起的名字"),
    ("wx bind own", "这是你自己的账号：共用你的会话，有你的全部权限"),
    ("wx bind unconfined", "没有 Landlock 时，允许访客的 agent 在这台电脑上做你能做的任何事"),
    ("wx list", "显示各账号和它们的状态"),
    ("wx unbind", "移除一个账号，保留它的历史"),
    ("wx unbind name", "它的聊天的名字"),
    ("wx code", "输入手机上显示的配对码"),
    ("wx code digits", "配对码"),
];

/// What the parsers of arguments say about a wrong value, which they do before the language is known, with its Chinese.
const VALUE_HINTS: &[(&str, &str)] = &[
    ("write it as", "请写成"),
    ("give 1 to 24 ASCII letters, digits, _ or -", "请用 1 到 24 个英文字母、数字、_ 或 -"),
    ("must be a ws:// or wss:// address", "地址要以 ws:// 或 wss:// 开头"),
    ("there is no such option; see --help", "没有这个选项"),
    ("is not in", "不在这个范围内："),
];

impl Lang {
    /// Returns what an argument's parser said about a wrong value, in this language.
    pub fn value_hint(self, english: &str) -> String {
        self.pick(&VALUE_HINTS.iter().fold(english.to_owned(), |text, (en, zh)| text.replace(en, zh)), english)
    }

    /// Returns the help of the subcommand or argument with this path. English has none here.
    pub fn usage_of(self, path: &str) -> Option<&'static str> {
        CHINESE.iter().find(|(known, _)| self == Lang::Zh && *known == path).map(|(_, help)| *help)
    }
}

messages! {
    usage_heading() => "用法：", "Usage: ";
    commands_heading() => "命令", "Commands";
    arguments_heading() => "参数", "Arguments";
    options_heading() => "选项", "Options";
    help_flag() => "显示帮助", "Print help";
    version_flag() => "显示版本", "Print version";
    help_subcommand() => "显示这段帮助，或某个命令的帮助", "Print this message or the help of the given subcommand(s)";
    default_value(value: &str) => "[默认：{value}]", "[default: {value}]";
    possible_values(values: &str) => "[可选：{values}]", "[possible values: {values}]";

    unknown_subcommand(name: &str) => "没有“{name}”这个命令。", "There is no subcommand “{name}”.";
    unknown_argument(argument: &str) => "不认识参数“{argument}”。", "The argument “{argument}” is not known.";
    arguments_missing(arguments: &str) => "还缺少 {arguments}。", "{arguments} must be given.";
    value_missing(argument: &str) => "{argument} 需要一个值。", "{argument} needs a value.";
    value_invalid(argument: &str, value: &str) => "{argument} 不能是“{value}”。", "{argument} cannot be “{value}”.";
    argument_repeated(argument: &str) => "{argument} 只能给一次。", "{argument} may be given only once.";
    arguments_conflict(one: &str, others: &str) => "{one} 不能和 {others} 一起用。", "{one} cannot be used with {others}.";
    give_a_whole_number() => "请给一个不太大的非负整数。", "Give a whole number that is not negative or huge.";
    similar_argument(names: &str) => "是不是想输入 {names}？", "Did you mean {names}?";
    see_help() => "加上 --help 查看详细用法。", "For more, add --help.";
}
