//! Messages about approvals, plans, rules and the audit.

use std::time::Duration;

use super::{Lang, inline_code};
use crate::base::model::{Grant, Pattern, Rule, ToolUse, Trigger};
use crate::base::paths::tidy_path;
use crate::base::redact::Redact;

messages! {
    approval_asks(session: &str) => "会话 {session} 请求批准：", "{session} asks to:";
    session_of_chat(chat: &str, session: &str) => "{session}（来自 {chat}）", "{session} (of {chat})";
    waiting_for_owner() => "这一步需要主人批准，已经去问了。", "This step needs the owner's approval, and they have been asked.";
    answer_approval(code: &str) => "回复序号（或 {code} 序号），“好”“不要”也行。拒绝时可以带上理由：2 理由", "Reply with a number (or {code} NUMBER), or yes or no. To refuse with a reason: 2 REASON";
    answer_plan(code: &str) => "回复序号，或直接写修改意见（或 {code} 序号）。", "Reply with a number, or with what to change (or {code} NUMBER).";
    answer_by_numbers(code: &str) => "可以多选，如 1 3（或 {code} 1 3）。", "Pick one or several, as in 1 3 (or {code} 1 3).";
    answer_by_numbers_or_words(code: &str) => "可以多选，如 1 3，或直接写你的回答（或 {code} 1 3）。", "Pick one or several, as in 1 3, or use your own words (or {code} 1 3).";
    plan_asks(session: &str) => "会话 {session} 想按上面的计划做，可以吗？", "{session} would like to follow this plan. May it?";
    agree_to_plan() => "同意", "Agree";
    revise_plan() => "先别做，我要改", "Not yet; I want changes";
    allow_once() => "允许一次", "Allow once";
    refuse_call() => "拒绝", "Refuse";
    allow_for(span: &str) => "{span}内不再问（危险操作除外）", "Stop asking for {span}, except for what is dangerous";
    henceforth(rules: &str) => "以后都这样：{rules}", "From now on: {rules}";
    rule_allow(what: &str) => "允许 {what}", "allow {what}";
    rule_ask(what: &str) => "先问 {what}", "ask before {what}";
    rule_deny(what: &str) => "禁止 {what}", "deny {what}";
    rule_trust(folder: &str) => "信任目录 {folder}", "trust the folder {folder}";
    overwriting(file: &str) => "覆盖 {file}", "overwriting {file}";
    edits_in_workspace() => "在工作目录里改文件", "editing files in the workspace";
    approval_too_long(session: &str, call: &str) => "会话 {session} 的调用「{call}」需要批准，但要批准的内容太长，没法完整给你看，已拒绝，并让它拆开再来。", "\"{call}\" of {session} needs approval, but there is too much of it to show you whole. It was refused, and the agent told to split it up.";
    card_see_above() => "内容较长，请先看完上面的消息再选。", "It is too long for a card. Read the message above first.";
    not_yours_to_approve() => "只有主人和指定的审批人可以批准。", "Only the owner and named approvers can approve.";
    already_answered() => "这个问题已经结束了，这次回答没有生效。", "That question is already closed, so this answer did nothing.";
    approval_lapsed(call: &str) => "「{call}」一直没有得到批准，已拒绝。", "\"{call}\" was not approved in time, so it was refused.";
    approval_lapsed_undelivered(call: &str) => "「{call}」需要批准，但直到过期都没能发给你，已拒绝。", "\"{call}\" needed approval, but the question lapsed before it could be delivered, so it was refused.";

    prompt_refused() => "用户拒绝了这次调用。不要换个办法做同一件事，先问用户。", "The user refused this call. Do not do the same thing another way; ask them first.";
    prompt_refused_because(reason: &str) => "用户拒绝了这次调用：{reason}", "The user refused this call: {reason}";
    prompt_denied(rule: &str) => "用户的规则拒绝了这次调用（{rule}）。不要绕过它。", "A rule of the user's refuses this call ({rule}). Do not work around it.";
    prompt_not_approved() => "没有人及时批准，这次调用被拒绝。不要重试，告诉用户还差什么。", "Nobody approved this call in time, so it is refused. Do not retry; tell the user what is left.";
    prompt_too_long() => "这次调用需要批准，但太长，没法完整给用户看，已拒绝。把它拆成几次较短的调用；长内容用写文件的工具来写。", "This call needs approval but is too long to show to the user whole, so it is refused. Split it into shorter calls, and write long content with the tool for files.";
    prompt_revise_plan(comment: &str) => "用户要求修改计划：{comment}", "The user wants the plan changed: {comment}";
    prompt_plan_refused() => "用户还不同意这个计划。先不要动手，问问要改什么。", "The user does not agree to this plan yet. Do not begin; ask what to change.";

    rules_heading(mode: &str) => "审批模式：{mode}", "Approval mode: {mode}";
    no_rules() => "还没有规则。", "There are no rules.";
    rule_for_chat(rule: &str, chat: &str) => "{rule}（{chat}）", "{rule} ({chat})";
    window_line(session: &str, until: &str) => "· 会话 {session} 到 {until} 不再问", "· {session} is not asked until {until}";
    rules_hint() => "/rules ask 命令 每次先问；/rules deny 命令 禁止；/rules rm 编号 删除；/rules clear 撤销所有放行。", "/rules ask COMMAND always asks before one; /rules deny COMMAND forbids one; /rules rm NUMBER removes a rule; /rules clear takes back all that is allowed.";
    rule_added(rule: &str) => "已添加规则：{rule}", "Added: {rule}";
    rule_removed(rule: &str) => "已删除规则：{rule}", "Removed: {rule}";
    no_such_rule() => "没有这个编号的规则。/rules 查看。", "No rule has that number. /rules lists them.";
    bad_rule() => "规则只能是一条命令的开头，比如：/rules deny git push", "A rule is the beginning of one command, as in: /rules deny git push";
    rule_settled(rule: &str) => "没有添加：已有规则「{rule}」管着这条命令。要改，先用 /rules 查编号，再 /rules rm 编号。", "Not added: the rule \"{rule}\" settles this command already. To change that, find its number with /rules and send /rules rm NUMBER.";
    rule_cannot_allow(why: &str) => "没有添加：这条命令每次都要问（{why}），允许规则对它无效。只能逐次批准。", "Not added: this command asks each time ({why}), which no allow rule lifts. Approve it when it comes.";
    rule_cannot_allow_deleting() => "没有添加：删除每次都要问，允许规则对它无效。不过缓存、被 git 忽略的构建产物和同一轮新建的文件，删除时本来就不问。", "Not added: deleting asks each time, which no allow rule lifts. Caches, build output that git ignores and what the same turn made are deleted without a question anyway.";
    rule_needless(mode: &str) => "没有添加：在 {mode} 模式下这条命令本来就不问，不需要规则。", "Not added: in the mode {mode} this command already runs without a question, so it needs no rule.";
    rule_never_matches() => "没有添加：这条规则匹配不到任何命令。请从真正干活的程序写起，去掉前面的变量赋值和 timeout、env、sh -c 之类；改文件的命令请在它询问时选「以后都这样」。", "Not added: this rule would match no command. Begin it with the program that does the work, without assignments or wrappers such as timeout, env and sh -c. For a command that edits files, choose \"From now on\" when it asks.";
    no_workspace_to_check(folder: &str) => "{folder} 不是目录。请用 --workspace 指定一个已有的目录。", "{folder} is not a folder. Name one that exists with --workspace.";
    rules_unreadable(file: &str) => "读不了 {file} 里的规则。请运行 wecrew doctor。", "The rules in {file} cannot be read. Run wecrew doctor.";
    asks_nothing() => "没有需要批准的内容", "nothing in it needs approval";
    rules_cleared() => "已撤销所有放行，先问和禁止的规则还在。", "All that was allowed has been taken back. Ask and deny rules stay.";
    no_approvals() => "还没有审批记录。", "Nothing has needed approval yet.";
    audit_heading() => "最近的审批（新的在前）：", "Recent approvals, newest first:";
    decided_by(what: &str, who: &str, chat: &str) => "{what} — {who}，在 {chat}", "{what}, by {who} in {chat}";
    the_owner() => "主人", "the owner";
    still_waiting() => "等待批准", "waiting";
    passed_in_window() => "免问期内放行", "allowed by the open window";
    by_rule(rule: &str) => "按规则：{rule}", "by the rule: {rule}";
    refused_in_silence() => "超时，已拒绝", "refused: no answer in time";
    refused_undelivered() => "没能送达，已拒绝", "refused: never delivered";
    refused_too_long() => "太长，没法完整显示，已拒绝", "refused: too long to show whole";
    refused_withdrawn() => "任务中断，没有执行", "not run: the turn broke off";
}

impl Lang {
    /// Returns the text of an approval question. It leads with all that causes the question. The rest of the call
    /// follows, and only that may be cut.
    pub fn approval(self, session: &str, call: &ToolUse, triggers: &[Trigger]) -> String {
        let mut parts = vec![self.approval_asks(session), self.triggers(call, triggers)];
        if !Trigger::cover(triggers, call) {
            parts.extend([self.whole_call(), self.call_in_short(call)]);
        }
        parts.join("\n")
    }

    pub fn rule(self, rule: &Rule) -> String {
        let word = |word: &String| if word.contains(' ') { format!("'{word}'") } else { word.clone() };
        let pattern = |pattern: &Pattern| match pattern {
            Pattern::Command(words) => inline_code(&words.iter().map(word).collect::<Vec<_>>().join(" ")),
            Pattern::Tool(name) => inline_code(name),
            Pattern::Overwrite(file) => self.overwriting(&inline_code(&tidy_path(file))),
            Pattern::Edits => self.edits_in_workspace(),
        };
        match &rule.redacted() {
            Rule::Allow(what) => self.rule_allow(&pattern(what)),
            Rule::Ask(what) => self.rule_ask(&pattern(what)),
            Rule::Deny(what) => self.rule_deny(&pattern(what)),
            Rule::Trust(folder) => self.rule_trust(&inline_code(&tidy_path(folder))),
        }
    }

    pub fn grant(self, grant: &Grant, window: Duration) -> String {
        match grant {
            Grant::Once => self.allow_once(),
            Grant::Refuse => self.refuse_call(),
            Grant::ForAWhile => self.allow_for(&self.span(window)),
            Grant::Always(rules) => {
                self.henceforth(&rules.iter().map(|rule| self.rule(rule)).collect::<Vec<_>>().join(" · "))
            }
        }
    }
}
