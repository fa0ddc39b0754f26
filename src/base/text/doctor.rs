//! Messages for the findings of `wecrew doctor`.

use super::Lang;

/// What the reader of skill files says about a broken one, with its Chinese.
const SKILL_FAULTS: &[(&str, &str)] = &[
    ("cannot be read", "读不了"),
    (
        "nothing would run this skill: give it `aliases`, `keywords` or `examples`",
        "没有话能触发这个技能，请给它 `aliases`、`keywords` 或 `examples`",
    ),
    ("give the skill a `command` or a `run`", "请给技能一个 `command` 或 `run`"),
    ("a skill has a `command` or a `run`, not both", "`command` 和 `run` 只能有一个"),
    ("`run` must begin with a program, as in", "`run` 的第一项必须是程序，如"),
    (
        "`command` must be a slash command; to run a program, use `run`",
        "`command` 必须是斜杠命令；要运行程序请用 `run`",
    ),
    ("there is no slot", "没有这个槽位："),
    ("; define", "。请定义"),
    ("] or use", "]，或者用"),
    ("an empty list of keywords would fit any message", "关键词列表不能为空，否则任何消息都会触发它"),
    ("these brackets make more than", "这些括号展开后超过"),
    ("words; use `keywords`", "个词，请改用 `keywords`"),
];

impl Lang {
    /// Returns the cause of a broken skill file in this language. Skills are loaded without one, so it is in English.
    pub fn skill_fault(self, english: &str) -> String {
        let chinese = SKILL_FAULTS.iter().fold(english.to_owned(), |text, (en, zh)| text.replace(en, zh));
        self.parser_words(&self.pick(&chinese, english))
    }
}

messages! {
    skill_file_broken(path: &str, line: usize, cause: &str) => "技能 {path} 第 {line} 行有误：{cause}", "The skill {path} is broken at line {line}: {cause}";
    no_model_is_available() => "没有可用的模型", "no model is available";
    program_does_not_answer(program: &str) => "{program} 没有响应", "{program} does not answer";
    settings_are_good(path: &str) => "设置没有问题（{path}）", "The settings are valid ({path})";
    folder_is_good(path: &str, free: &str) => "可以写入 {path}（剩余 {free}）", "Can write to {path} (free: {free})";
    folder_is_bad(path: &str) => "不能写入 {path}。请修改它的权限，或换一个目录（WECREW_HOME、workspace）。", "Cannot write to {path}. Change its permissions, or choose another (WECREW_HOME, workspace).";
    agent_is_newer(agent: &str, installed: &str, tested: &str) =>
        "{agent} {installed} 比 wecrew 测试过的最新版本 {tested} 更新。如果它表现异常，请更新 wecrew，或换回 {tested}",
        "{agent} {installed} is newer than {tested}, the newest that wecrew was tested with. If it misbehaves, update wecrew or go back to {tested}";
    agent_is_untested(agent: &str) => "wecrew 没有用 {agent} 的任何版本测试过", "wecrew was not tested with any version of {agent}";
    report_written(file: &str) =>
        "报告已写到 {file}。里面只有版本、状态和数据帧的结构，没有密钥、账号和消息内容。",
        "The report is in {file}. It has versions, states and the shapes of frames, and no secret, account or message.";
    agent_is_good(agent: &str, model: &str, count: usize) => "{agent} 可以运行，默认模型 {model}，共 {count} 个模型可用", "{agent} runs, with {model} by default and {count} models in all";
    database_is_bad(path: &str, cause: &str) => "打不开 {path}：{cause}。请从备份恢复，或把它移走后重新扫码。", "Cannot open {path}: {cause}. Restore a backup, or move it away and scan again.";
    nobody_is_bound() => "还没有绑定微信。运行 `wecrew` 后扫码。", "No WeChat is bound yet. Run `wecrew` and scan the code.";
    logins_are_stored(count: usize) => "已保存 {count} 个微信登录", "WeChat logins stored: {count}";
    chat_is_holding(name: &str, count: u32) => "{name} 有 {count} 条消息未发出；在那个聊天里发 /pending 查看。", "{name} has {count} unsent messages; send /pending there.";
    database_is_good(path: &str) => "数据库完好（{path}）", "The database is sound ({path})";
    disk_is_nearly_full(path: &str, free: &str) =>
        "{path} 所在的磁盘只剩 {free}。请腾出空间，比如删掉旧备份，或用 /clear_files 清理上传的文件。",
        "The disk of {path} has only {free} left. Make room: old backups can go, and /clear_files removes uploads.";
    folder_is_unreadable(path: &str, cause: &str) => "读不了目录 {path}（{cause}）。请修改它的权限，或把它移走。", "Cannot read the folder {path} ({cause}). Change its permissions, or move it away.";
    secrets_are_exposed(home: &str) => "这台电脑的其他用户能读到 secrets.toml。请运行 `chmod 700 {home}`。", "Other users of this computer can read secrets.toml. Run `chmod 700 {home}`.";
    file_is_misnamed(path: &str) => "{path} 不会被读取。要用它，请让文件名以小写的 .toml 结尾。", "{path} is not read. To use it, have its name end in .toml, in lower case.";
    skills_are_good(all: usize, own: usize) => "本地技能 {all} 个，其中 {own} 个是你自己的", "Local skills: {all}, of which {own} are your own";
    schedules_are_good(count: usize) => "有效的定时任务 {count} 个", "Valid schedules: {count}";

    tmux_is_good() => "tmux 已安装，可以用 /reveal", "tmux is installed, for /reveal";
    sync_is_good(agent: &str) => "{agent} 的设置里有 wecrew 的条目，是最新的", "wecrew's entries in the settings of {agent} are up to date";
    sync_is_stale(agent: &str) =>
        "{agent} 的设置里 wecrew 的条目已过时，或者属于另一个数据目录。`wecrew sync` 更新，`wecrew unsync` 去掉。",
        "wecrew's entries in the settings of {agent} are out of date, or another home's. `wecrew sync` renews them, and `wecrew unsync` removes them.";
    wake_is_good(program: &str) => "hub.wake 的程序 {program} 可以运行", "The program of hub.wake, {program}, can be run";
    wake_is_missing(program: &str) =>
        "找不到 hub.wake 的程序 {program}，或者它不可执行。请写完整路径，参数另列，如 [\"open\", \"-a\", \"App\"]。",
        "The program of hub.wake, {program}, is missing or not executable. Give its path, with arguments apart: [\"open\", \"-a\", \"App\"].";

    daemon_has_other_version(running: &str, own: &str) => "运行中的是 {running} 版，这个程序是 {own} 版。运行 `wecrew reload` 切换。", "The daemon is version {running}, and this program {own}. `wecrew reload` takes up the installed one.";
    check_the_network() => "请检查网络和代理；作为服务运行时，代理要用 `wecrew service install --env` 带上。", "Check the network and any proxy. A service has the proxy only through `wecrew service install --env`.";
    wecom_is_not_set_up() => "没有接企业微信。需要的话运行 `wecrew init`。", "WeCom is not set up. `wecrew init` does that, if you want it.";
    wecom_has_no_owner() => "企业微信里还没有主人。运行 `wecrew pair`，再把配对码发给机器人。", "Nobody is the owner in WeCom yet. Run `wecrew pair`, and send the bot the code.";
    wecom_is_paired(user: &str) => "企业微信里的主人是 {user}", "The owner in WeCom is {user}";
    http_is_up(address: &str) => "网页和 HTTP 接口在 {address}", "The web page and the HTTP API are at {address}";
    http_port_is_free(address: &str) => "网页和 HTTP 接口可以监听 {address}", "The web page and the HTTP API can listen on {address}";
    http_port_is_free_again(address: &str) =>
        "网页和 HTTP 接口没有启动，但 {address} 现在可以监听。请运行 `wecrew reload`。",
        "The web page and the HTTP API are off, but {address} is free now. Run `wecrew reload`.";
}
