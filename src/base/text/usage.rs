//! Messages about usage, cost and budgets.

use super::Lang;
use crate::base::model::Period;

impl Lang {
    pub fn period(self, period: Period) -> String {
        match period {
            Period::Today => self.today(),
            Period::Yesterday => self.yesterday(),
            Period::Day(day) => day.to_string(),
            Period::Recent(days) => self.recent_days(days),
            Period::Week => self.this_week(),
            Period::Month => self.this_month(),
            Period::LastWeek => self.last_week(),
            Period::LastMonth => self.last_month(),
            Period::All => self.all_time(),
        }
    }

    /// Adds a line to a text about spending, if some of the amount stands for tokens with no known price.
    pub fn with_guess(self, text: String, guessed_usd: f64, tokens_per_usd: u64) -> String {
        match guessed_usd > 0.0 {
            true => format!("{text}\n{}", self.part_is_guessed(&super::cost(guessed_usd, 0.0), tokens_per_usd)),
            false => text,
        }
    }
}

messages! {
    recent_days(days: i16) => "最近 {days} 天", "The last {days} days";
    today() => "今天", "Today";
    yesterday() => "昨天", "Yesterday";
    this_week() => "本周", "This week";
    this_month() => "本月", "This month";
    last_week() => "上周", "Last week";
    last_month() => "上月", "Last month";
    all_time() => "累计", "In all";
    labelled(label: &str, value: &str) => "{label}：{value}", "{label}: {value}";
    no_usage(period: &str) => "{period} 没有用量。", "{period}: no usage.";
    usage_total(period: &str, amount: &str, input: u64, output: u64, cached: u64) =>
        "{period} 用量：{amount}\n输入 {input} · 输出 {output} · 缓存 {cached}",
        "{period}: {amount}\nin {input} · out {output} · cached {cached}";
    by_session() => "\n按会话", "\nBy session";
    by_model() => "\n按模型", "\nBy model";
    by_project() => "\n按项目", "\nBy project";
    by_hand() => "（电脑上手动使用）", "(by hand at the computer)";
    of_which_by_hand(amount: &str) => "累计中电脑上手动使用的：{amount}", "Of that, by hand at the computer: {amount}";
    by_hand_missing(cause: &str) => "没有计入电脑上手动使用的部分：{cause}", "Work done by hand is left out: {cause}";
    session_total(session: &str, amount: &str) => "会话 {session} 累计：{amount}", "The session {session} in all: {amount}";

    budget_line(spent: &str, limit: &str) => "今日预算：已用 {spent}，共 {limit}", "Today's budget: {spent} of {limit}";
    budget_nearly_spent(spent: &str, limit: &str) =>
        "提醒：今天已用 {spent}，每日预算是 {limit}。用完后任务会停止。",
        "Warning: {spent} of today's budget of {limit} is spent. At the limit all work stops.";
    budget_spent(spent: &str, limit: &str, key: &str) =>
        "今天的预算已用完（{spent} / {limit}），明天之前不再调用模型。主人可以用 /config 调高 {key}。",
        "Today's budget is spent ({spent} of {limit}), so no model is called until tomorrow. The owner can raise {key} with /config.";
    stopped_by_budget() => "任务已停止，有预算后发 /continue 接着做。", "The task has been stopped. /continue takes it up once there is budget.";
    part_is_guessed(amount: &str, tokens: u64) =>
        "其中 {amount} 是折算的：价格未知的用量每 {tokens} token 算 $1（可在 [prices] 里写价格）。",
        "Of that, {amount} stands for usage with no known price, at {tokens} tokens to the dollar ([prices] sets a price).";
    paused_for_cost(session: &str, spent: &str, limit: &str) =>
        "会话 {session} 的任务已花 {spent}，先暂停了。要继续吗？再花 {limit}（budget.turn_usd）会再问。",
        "The task in {session} has spent {spent} and is paused. Go on? It asks again after another {limit} (budget.turn_usd).";
    paused_for_failures(session: &str, times: u32, call: &str) =>
        "会话 {session} 的同一个调用已连续失败 {times} 次，任务先暂停了。要继续吗？\n{call}",
        "The same call has failed {times} times in a row in {session}, so the task is paused. Go on?\n{call}";
    paused_for_nothing_to_show(session: &str, times: u32) =>
        "会话 {session} 连续调用了 {times} 次模型，既没有回答，也没有工具跑起来，任务先暂停了。要继续吗？",
        "The model has been called {times} times in a row in {session}, with no answer and no tool run, so the task is paused. Go on?";
    paused_for_owner() => "这个任务花得比较多，先暂停了，正在等主人决定是否继续。", "This task has spent a lot, and is paused until the owner says whether it goes on.";
    stopped_by_owner() => "主人没有同意继续，任务已停止。", "The owner did not let the task go on, so it has been stopped.";
    end_paused_turn() => "停止", "Stop";
    background_job_braked(session: &str) => "会话 {session} 的后台任务已被结束。", "The background job of {session} has been ended.";
}
