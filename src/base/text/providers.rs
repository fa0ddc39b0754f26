//! Messages about providers: their failures, and moving a session from one to another.

use super::Lang;
use crate::base::model::{Outage, Retry};

impl Lang {
    /// Describes the retries of a turn, as one line of its progress.
    pub fn retry_line(self, retry: &Retry) -> String {
        let line = self.retrying_after(retry.attempt, &self.outage(retry.reason));
        retry.resets_at.map_or(line.clone(), |at| self.with_reset(&line, &at.short()))
    }

    pub fn outage(self, reason: Outage) -> String {
        match reason {
            Outage::RateLimit => self.pick("被限流或额度用完（429）", "rate limit (429)"),
            Outage::Overload => self.pick("服务过载", "the service is overloaded"),
            Outage::Network => self.pick("网络不通或连接中断", "network failure"),
            Outage::Unstated => {
                self.pick("接口报错，agent 没说原因", "an API error, for which the agent gives no reason")
            }
            Outage::Status(402) => self.pick("余额不足（402）", "the balance is spent (402)"),
            Outage::Status(status) => self.pick(&format!("服务报错 {status}"), &format!("error {status}")),
        }
    }
}

messages! {
    retrying_after(attempt: u32, why: &str) => "正在重试，已失败 {attempt} 次：{why}", "Retrying after failure {attempt}: {why}";
    with_reset(line: &str, at: &str) => "{line}，{at} 恢复", "{line}, until {at}";
    is_retrying(session: &str, place: &str, why: &str) => "会话 {session} 调不通模型（{place}）：{why}，正在重试。", "Session {session} is retrying its model call to {place}: {why}.";
    was_interrupted(session: &str, place: &str, why: &str) => "会话 {session} 的任务中断了（{place}）：{why}。", "The turn of session {session} broke off at {place}: {why}.";
    limit_ends(at: &str, span: &str) => "提供方说 {at} 恢复（{span}后）。", "The provider says that it resets at {at}, in {span}.";
    retries_unless_told() => "不回复就继续重试，也可以：", "It goes on retrying unless you choose:";
    held_behind(count: usize) => "后面排队的 {count} 条消息先暂停，任务继续时一起执行。", "The messages behind it ({count}) are held, and run when it carries on.";
    switch_to(place: &str) => "换到 {place} 接着做", "Switch to {place} and carry on";
    wait_until(at: &str) => "等到 {at} 恢复后自动继续", "Wait, and carry on by itself when the limit resets at {at}";
    wait_and_try() => "等一等，恢复后自动继续", "Wait, and carry on by itself when it is back";
    stop_the_turn() => "停止", "Stop";
    will_carry_on(session: &str, at: &str, stop: &str) => "好，会话 {session} 将在 {at} 自动继续。{stop} 可以取消。", "Session {session} will carry on by itself at {at}. {stop} cancels that.";
    will_try_again(session: &str, at: &str, stop: &str) =>
        "好，会话 {session} 将在 {at} 自动继续。提供方没说何时恢复，到时还不行就隔更久再试，最多试 8 小时。{stop} 可以取消。",
        "Session {session} will carry on by itself at {at}. The provider has named no time, so if that fails it tries at longer gaps, for 8 hours at most. {stop} cancels that.";
    still_failing(session: &str, why: &str, at: &str) => "会话 {session} 还是调不通模型：{why}。{at} 再试。", "Session {session} still cannot call its model: {why}. The next try is at {at}.";
    tries_are_spent(tries: u32) => "已自动试了 {tries} 次，不再自动重试。", "It has tried {tries} times by itself, and will not try again unasked.";
    wait_is_overdue(session: &str, task: &str, at: &str) => "会话 {session} 本该在 {at} 自动继续「{task}」，但那时 wecrew 没在运行。现在继续吗？", "Session {session} was to carry on with \"{task}\" at {at}, when wecrew was not running. Carry on now?";
    held_for_wait(at: &str) =>
        "已记下：提供方还没恢复，{at} 自动继续时一起执行。/continue 现在就试，/provider 换一个。",
        "Noted. The provider is not back yet, so this runs when the work carries on at {at}. /continue tries now; /provider moves.";
    is_interrupted() => "任务中断了，在等提供方", "its task has broken off at the provider";
    wait_cancelled() => "已取消自动继续。", "It will no longer carry on by itself.";
    waits_for_limit(at: &str) => "在等提供方恢复，{at} 自动继续", "Waiting for the provider; it carries on by itself at {at}";

    own_provider(agent: &str) => "{agent} 自己的账号", "{agent}'s own login";
    named_provider(name: &str, about: &str) => "{name}（{about}）", "{name} ({about})";
    current_provider(label: &str) => "{label} ← 当前", "{label} ← current";
    provider_in_use(label: &str) => "提供方：{label}", "Provider: {label}";
    providers_heading(session: &str, here: &str) => "会话 {session} 现在用的是 {here}。", "Session {session} is on {here}.";
    no_such_provider(known: &str) => "没有这个提供方。现有的：{known}。", "There is no such provider. These exist: {known}.";
    how_to_add_provider(example: &str) => "要添加提供方，请在电脑上写这两个文件。密钥不要发到聊天里。\n{example}", "To add a provider, write these two files on the computer. Never send a key in chat.\n{example}";
    on_provider_already(session: &str, here: &str) => "会话 {session} 已经在用 {here}。", "Session {session} is on {here} already.";
    moved_to_provider(session: &str, place: &str) => "会话 {session} 已换到 {place}。", "Session {session} has moved to {place}.";
    conversation_is_kept() => "之前的对话还在。", "The conversation is kept.";
    brief_is_handed_over() =>
        "对话没法原样带过去，会交接一份摘要：最近的问答、改过的文件和没做完的事。/resume 能找回原来的对话。",
        "The conversation cannot go along, so a brief is handed over: the recent requests and answers, the changed files and the open work. /resume finds the old one.";
    work_carries_on() => "中断的任务接着做。", "The interrupted work carries on.";
    running_turn_follows() => "正在进行的任务如果调不通模型，就换过去接着做；否则先在原处做完。", "The running turn moves too if its provider fails, and otherwise finishes where it is.";

    provider_is_good(name: &str) => "提供方 {name} 的设置齐全（没有实际调用）", "The provider {name} is set up (it was not called)";
    provider_refuses_key(name: &str, detail: &str) =>
        "提供方 {name} 不接受这个密钥（{detail}）。请在电脑上改 secrets.toml 的 [providers.{name}.env]，再发 /restart；或者用 /provider 换一个。",
        "The provider {name} refuses the key ({detail}). Correct [providers.{name}.env] in secrets.toml on the computer and send /restart, or pick another with /provider.";
    provider_is_gone(name: &str) => "config.toml 里已经没有给这个 agent 的 [providers.{name}]。发 /provider 另选一个。", "config.toml no longer has [providers.{name}] for this agent. Choose another with /provider.";
    provider_lacks_key(name: &str, file: &str, table: &str, variable: &str) =>
        "提供方 {name} 还没有密钥。请在电脑上写进 {file}，不要发到聊天里：\n```\n[providers.{table}.env]\n{variable} = \"…\"\n```",
        "The provider {name} has no key. Write it into {file} on the computer, and never send it in chat:\n```\n[providers.{table}.env]\n{variable} = \"…\"\n```";
    provider_lacks_model(name: &str) => "omp 不知道提供方 {name} 有哪些模型。请在 config.toml 的 [providers.{name}] 下写上 model。", "omp does not know the models of the provider {name}. Give [providers.{name}] a model in config.toml.";
    provider_not_relayed(name: &str) =>
        "这个会话是隔离运行的，密钥只能留在 wecrew 里转发，所以 providers.{name}.env 里要写明地址（…_BASE_URL）。",
        "This session is confined, so its key stays with wecrew's relay. For that, providers.{name}.env must name the address (…_BASE_URL).";
    wrong_address_variable(name: &str, agent: &str, variable: &str) => "{agent} 只认 {variable}，请改 providers.{name}.env 里的地址变量。", "{agent} reads its address only from {variable}. Correct that in providers.{name}.env.";
    several_addresses(name: &str) => "providers.{name}.env 里只能有一个地址（…_BASE_URL）。", "providers.{name}.env may have only one address (…_BASE_URL).";
    bad_provider_address(name: &str, variable: &str) => "providers.{name}.env.{variable} 要以 http:// 或 https:// 开头。", "providers.{name}.env.{variable} must begin with http:// or https://.";
    bad_provider_name(name: &str) =>
        "config.toml：`{name}` 不能用作提供方的名字。名字由字母、数字、_ 或 - 组成，不能是纯数字、default，也不能和 agent 或别的提供方重名。",
        "config.toml: `{name}` cannot name a provider. A name has letters, digits, _ or -, and is not a number, `default`, or the name of an agent or another provider.";
    provider_of_unknown_agent(name: &str, known: &str) => "config.toml：providers.{name}.agent 应是其中之一：{known}", "config.toml: providers.{name}.agent must be one of {known}";
    bad_provider_variable(file: &str, name: &str) =>
        "{file}：变量要写在 [providers.{name}.env] 下面，每行形如 NAME = \"…\"，名字只能有字母、数字和 _",
        "{file}: variables go under [providers.{name}.env], each as NAME = \"…\", with only letters, digits and _ in the name";
    unknown_fallback(agent: &str, name: &str, known: &str) =>
        "config.toml：agents.{agent}.fallback 里有 {name}，但没有 [providers.{name}]。现有的提供方：{known}",
        "config.toml: agents.{agent}.fallback names {name}, but there is no [providers.{name}]. The providers are: {known}";
    secrets_damaged_at(line: usize) => "secrets.toml 第 {line} 行不是有效的 TOML。每个值都要加英文引号，形如 NAME = \"…\"", "secrets.toml, line {line}, is not valid TOML. Each value needs quotes, as in NAME = \"…\"";
}
