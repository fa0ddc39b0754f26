//! Messages about settings, errors in them, and reloading.

use super::Lang;

/// Chinese for the phrases in the parser's English errors. A phrase comes before any that it contains.
const PARSER_WORDS: &[(&str, &str)] = &[
    ("unknown key", "没有这个设置："),
    ("unknown value", "没有这个取值："),
    ("unknown default agent", "没有这个 agent："),
    ("unknown agent", "没有这个 agent："),
    (
        ": give it a protocol (acp, claude, codex or omp), or use one of",
        "。请给它写上 protocol（acp、claude、codex、omp），或改用",
    ),
    ("the agent's name", "agent 的名字"),
    ("must be lower-case letters, digits, _ or -", "只能用小写字母、数字、_ 和 -"),
    ("must be a whole number, without quotes", "应当是整数，不带引号"),
    ("must be at least", "不能小于"),
    ("must be at most", "不能大于"),
    ("must be 0 or more", "不能小于 0"),
    ("must be an IP address and a port, such as", "应当是 IP 地址加端口，如"),
    ("address with no path", "address（不带路径）"),
    ("must be an http:// or https:// address", "应当是 http:// 或 https:// 开头的地址"),
    ("must be a ws:// or wss:// address", "应当是 ws:// 或 wss:// 开头的地址"),
    ("missing field", "还缺少"),
    (", expected one of", "，可用的有"),
    (", expected", "，可用的有"),
    ("` or `", "`, `"),
    ("expected a boolean", "应当是 true 或 false"),
    ("expected a string", "应当是带引号的文字"),
    ("expected path string", "应当是带引号的路径"),
    ("wanted string or table", "应当是带引号的文字"),
    ("expected a sequence", "应当是列表，如 [\"a\", \"b\"]"),
    ("expected f64", "应当是数字"),
    ("expected an agent's table", "应当是 [agents.名字] 这样的一节"),
    ("expected a table", "应当是方括号开头的一节"),
    ("expected a map", "应当是方括号开头的一节"),
    ("expected struct", "应当是方括号开头的一节："),
    ("： ", "："),
];

impl Lang {
    pub(in crate::base) fn parser_words(self, english: &str) -> String {
        self.pick(&PARSER_WORDS.iter().fold(english.to_owned(), |text, (en, zh)| text.replace(en, zh)), english)
    }
}

messages! {
    fault_at(line: usize, key: &str, problem: &str) => "config.toml 第 {line} 行{key}：{problem}", "config.toml, line {line}{key}: {problem}";
    did_you_mean_name(problem: &str, nearest: &str) => "{problem}。是不是想写 `{nearest}`？", "{problem}. Did you mean `{nearest}`?";
    not_toml(detail: &str) => "TOML 语法有误，请检查引号、括号和重复的键（{detail}）", "this is not TOML ({detail})";
    secret_is_misplaced() => "Secret 要写在 secrets.toml 的 [wecom] 下面", "the secret belongs in secrets.toml, under [wecom]";
    secrets_damaged() => "secrets.toml 不是有效的 TOML。它应当有一行 `[wecom]`，下一行是 `secret = \"…\"`", "secrets.toml is not valid TOML. It should have a line `[wecom]`, then `secret = \"…\"`";
    file_unreadable(path: &str) => "读不了 {path}", "cannot read {path}";
    file_is_not_toml(path: &str) => "{path} 的内容有误，请改正或删除它", "{path} is not valid; mend or remove it";
    file_unwritable(path: &str) => "写不了 {path}", "cannot write {path}";
    variable_unusable(variable: &str) => "{variable} 无法使用，请改正或去掉这个环境变量", "{variable} cannot be used; mend or unset it";

    settings_overview(set: &str, tables: &str) =>
        "config.toml 里设置了：\n{set}\n\n/config 词 查看说明，例如：{tables}\n/config set 键 值 修改；也可以直接告诉 agent。",
        "Set in config.toml:\n{set}\n\n/config WORD explains, as with: {tables}\n/config set KEY VALUE changes one; or just tell the agent.";
    setting_line(key: &str, value: &str, kind: &str, default: &str, meaning: &str) =>
        "{key} = {value}（{kind}，默认 {default}）{meaning}", "{key} = {value} ({kind}, default {default}) {meaning}";
    setting_unset() => "未设置", "unset";
    kind_text() => "文字", "text";
    kind_whole() => "整数", "integer";
    kind_number() => "数字", "number";
    kind_list() => "列表", "list";
    no_such_setting(key: &str, nearest: &str) => "没有 {key} 这个设置。是不是 {nearest}？", "There is no setting {key}. Did you mean {nearest}?";
    setting_is_secret(key: &str) =>
        "{key} 涉及密钥，不能在聊天里读写。请在电脑上编辑文件，或运行 `wecrew init`。",
        "{key} involves a secret, which cannot be read or written from chat. Edit the file on the computer, or run `wecrew init`.";
    settings_refused(why: &str) => "没有修改：{why}", "Nothing was changed: {why}";
    settings_same() => "已经是这样了，没有改动。", "It is so already; nothing changes.";
    settings_preview(diff: &str) => "预览，尚未写入：\n```diff\n{diff}\n```", "A preview; nothing is written yet:\n```diff\n{diff}\n```";
    would_widen() => "这可能放宽权限，写入前要主人确认。", "This may widen rights, so the owner will be asked first.";
    settings_saved(changes: &str) => "设置已更新：\n{changes}", "The settings are updated:\n{changes}";
    need_reload(keys: &str) =>
        "{keys} 要重启后才生效：在电脑上运行 `wecrew reload`，或发 /config reload。",
        "For {keys} to take effect, run `wecrew reload` or send /config reload.";
    confirm_proposed(changes: &str) => "这项设置可能放宽权限，要改吗？\n{changes}", "This may widen rights. Change it?\n{changes}";
    confirm_edited(changes: &str) =>
        "config.toml 被改动了，可能放宽权限，尚未生效。不是你的意思就请拒绝。\n{changes}",
        "config.toml was edited in a way that may widen rights. It is not in force; refuse it unless you meant it.\n{changes}";
    allow_change() => "允许", "Allow";
    refuse_change() => "拒绝", "Refuse";
    owner_is_asked() => "尚未写入：已在聊天里请主人确认，确认后会自动写入。", "Not written yet: the owner has been asked in chat, and it is written once they agree.";
    change_refused() => "已拒绝，设置保持原样。", "Refused; the settings stay as they were.";
    edit_undone() => "已拒绝，并把 config.toml 里的这几项改了回去。", "Refused, and those keys are put back in config.toml.";
    settings_broken(why: &str) => "{why}\n改好之前继续使用原来的设置。", "{why}\nThe old settings stay in force until it is mended.";
    settings_held(keys: &str) =>
        "config.toml 里对 {keys} 的改动还没有得到主人确认，没有生效。在聊天或 `wecrew chat` 里发 /config 来确认。",
        "The edit to {keys} in config.toml is not in force, as the owner has not confirmed it. Send /config, in chat or in `wecrew chat`, to be asked.";

    reload_waits(turns: usize, limit: &str) => "等 {turns} 个任务结束后重启，最多等 {limit}。新消息会排队。", "Restarting once {turns} running turn(s) have ended, or in {limit}. New messages are queued.";
    reload_begins() => "正在重启。", "Restarting.";
    reload_refused(why: &str) => "没有重启：{why}", "Not restarted: {why}";
    reload_under_way() => "已经在重启了", "a restart is under way";
    reload_needs_daemon() => "现在运行的只是 `wecrew chat`，退出后重新运行即可", "only `wecrew chat` is running; leave it and start it again";
    own_program_gone(path: &str) => "找不到 {path}，请重新安装 wecrew", "{path} is gone; install wecrew again";
    reloaded() => "wecrew 已重启。", "wecrew has restarted.";
    reload_failed() => "wecrew 没有重新启动。运行 `wecrew` 查看原因。", "wecrew did not come back. Run `wecrew` to see why.";
}
