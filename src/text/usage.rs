//! Usage, cost and budgets.

use super::Lang;
use crate::model::Period;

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
        "提醒：今天已用 {spent}，每日预算是 {limit}。用完后不再开始新任务。",
        "Warning: {spent} of today's budget of {limit} is spent. At the limit no new task starts.";
    budget_spent(spent: &str, limit: &str) =>
        "今天的预算已用完（{spent} / {limit}），明天之前不再开始新任务。主人可以用 /config 调高 budget.daily_usd。",
        "Today's budget is spent ({spent} of {limit}), so no new task starts until tomorrow. The owner can raise budget.daily_usd with /config.";
}
