//! Formats tool calls for people to read, and the parts of a call that cause a question.

use std::collections::HashSet;
use std::path::Path;

use super::{Lang, clip, inline_code, visible};
use crate::base::model::{
    CallPart, Concern, Pattern, Recovery, Rule, Substitution, ToolEffect, ToolUse, Touch, Trigger,
};
use crate::base::paths::tidy_path;
use crate::base::redact::Redact;

/// The most characters of a call that is shown beside its triggers. The middle of a longer one is left out, with a note
/// that says so.
const MOST_BESIDE: usize = 1000;
const MOST_ON_ONE_LINE: usize = 80;

messages! {
    why_it_asks(why: &str) => "原因：{why}", "Why it asks: {why}";
    whole_call() => "整个调用（批准后全部执行）：", "The whole call, all of which runs if you allow it:";
    undo_brings_back() => "/undo 可以找回", "/undo would bring it back";
    undo_brings_back_part() => "/undo 不能全部找回", "/undo would not bring all of it back";
    nothing_is_there() => "现在那里没有文件，/undo 也就没有东西可找回", "nothing is there now, so /undo would have nothing to bring back";
    undo_brings_nothing_back() => "/undo 找不回来", "/undo would not bring it back";
    undo_may_bring_back() => "/undo 只能找回工作目录里没被忽略、也不太大的文件", "/undo would bring back only files of the workspace that are neither ignored nor too large";
    left_out(count: usize) => "…（中间省略 {count} 个字符）…", "… ({count} characters left out) …";
}

impl Lang {
    /// Returns all of the call as one paragraph, without secrets or anything that could hide a part of it.
    pub fn call(self, call: &ToolUse) -> String {
        let effects = call.effects.iter().map(|effect| self.effect(call, effect));
        effects.reduce(|all, more| all + "\n" + &more).unwrap_or_else(|| paragraph(&call.name))
    }

    /// Returns the call, less its middle if it is long.
    pub fn call_in_short(self, call: &ToolUse) -> String {
        let shown: Vec<char> = self.call(call).chars().collect();
        match shown.len().checked_sub(MOST_BESIDE) {
            None | Some(0) => shown.into_iter().collect(),
            Some(over) => {
                let [head, tail] = [&shown[..MOST_BESIDE / 2], &shown[MOST_BESIDE / 2 + over..]].map(String::from_iter);
                format!("{head}{}{tail}", self.left_out(over))
            }
        }
    }

    /// Returns the beginning of a call as inline code, without its folder. Of a command line it is the first command
    /// that causes a question, if one does.
    pub fn call_on_one_line(self, call: &ToolUse, triggers: &[Trigger]) -> String {
        let asking = triggers.iter().find_map(|trigger| match &trigger.part {
            CallPart::Command { text, .. } => Some(text),
            _ => None,
        });
        let whole = call.effects.iter().find_map(|effect| match effect {
            ToolEffect::Shell { command, .. } => Some(command),
            _ => None,
        });
        let text = asking.or(whole).map_or_else(|| self.call(call), |text| format!("$ {}", text.redacted()));
        inline_code(&clip(&text, MOST_ON_ONE_LINE))
    }

    /// Returns each trigger whole, with why it asks and the paths that it touches. Nothing is ever cut from this.
    pub fn triggers(self, call: &ToolUse, triggers: &[Trigger]) -> String {
        let described: Vec<_> = triggers.iter().map(|trigger| self.trigger(call, &trigger.redacted())).collect();
        // Neighbouring triggers with the same explanation, such as the files of one patch, share one copy of it.
        let groups = described.chunk_by(|(_, one), (_, other)| one == other);
        let lines = groups.flat_map(|group| group.iter().map(|(part, _)| part).chain([&group[0].1]));
        lines.map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    /// Returns the part of the call, and the lines about it.
    fn trigger(self, call: &ToolUse, trigger: &Trigger) -> (String, String) {
        let Trigger { part, concerns, paths, values, recovery } = trigger;
        let effect = if let CallPart::ToolEffect(at) = part { call.effects.get(*at) } else { None };
        let shown = match (part, effect) {
            (CallPart::Command { text, place }, _) => command(text, place.as_deref()),
            (_, Some(effect)) => self.effect(call, effect),
            _ => self.call(call),
        };
        let listed: HashSet<&Path> = paths.iter().map(|(_, path)| path.as_path()).collect();
        let mut seen = HashSet::new();
        let why = concerns.iter().map(|concern| self.concern(concern, &listed)).filter(|why| seen.insert(why.clone()));
        let mut about = vec![self.why_it_asks(&why.collect::<Vec<_>>().join(" · "))];
        // A tool effect names its path itself, unless a link leads from there to a place that is asked about.
        let stays_inside = concerns
            .iter()
            .all(|concern| matches!(concern, Concern::Change | Concern::Deletes | Concern::Overwrites(_)));
        let is_named = |path: &Path| match effect {
            Some(ToolEffect::Read(named) | ToolEffect::Write(named) | ToolEffect::Delete(named)) => {
                tidy_path(path) == tidy_path(named) || stays_inside && path.ends_with(named)
            }
            _ => false,
        };
        let paths = paths.iter().filter(|(_, path)| !is_named(path));
        about.extend(paths.map(|(touch, path)| format!("· {}", self.touch(*touch, path))));
        about.extend(values.iter().map(|Substitution { name, text }| paragraph(&format!("· {name} = {text}"))));
        about.extend(recovery.map(|recovery| self.recovery(recovery)));
        (shown, about.join("\n"))
    }

    pub fn recovery(self, recovery: Recovery) -> String {
        match recovery {
            Recovery::All => self.undo_brings_back(),
            Recovery::Part => self.undo_brings_back_part(),
            Recovery::None => self.undo_brings_nothing_back(),
            Recovery::Absent => self.nothing_is_there(),
            Recovery::Unknown => self.undo_may_bring_back(),
        }
    }

    fn effect(self, call: &ToolUse, effect: &ToolEffect) -> String {
        match effect.redacted() {
            ToolEffect::Shell { command: text, cwd } => command(&text, cwd.as_deref()),
            ToolEffect::Typed(line) => command(&line, None),
            ToolEffect::Read(path) => self.touch(Touch::Read, &path),
            ToolEffect::Write(path) => self.touch(Touch::Write, &path),
            ToolEffect::Delete(path) => self.touch(Touch::Delete, &path),
            ToolEffect::Code { language, source } => paragraph(&format!("{language}: {source}")),
            ToolEffect::Fetch(what) | ToolEffect::Escalate(what) | ToolEffect::Publish(what) => {
                paragraph(&format!("{} {what}", call.name))
            }
            ToolEffect::Delegate | ToolEffect::Mcp { .. } | ToolEffect::Unknown => {
                paragraph(&format!("{} {}", call.name, call.input.redacted()))
            }
        }
    }

    fn touch(self, touch: Touch, path: &Path) -> String {
        let verb = match touch {
            Touch::Read => self.pick("读取", "read"),
            Touch::Write => self.pick("写入", "write"),
            Touch::Delete => self.pick("删除", "delete"),
        };
        format!("{verb} {}", one_line(path))
    }

    /// Describes a concern. It names its path unless that is among the `listed`.
    pub fn concern(self, concern: &Concern, listed: &HashSet<&Path>) -> String {
        let with = |zh, en, path: &Path| match listed.contains(path) {
            true => self.pick(zh, en),
            false => self.labelled(&self.pick(zh, en), &one_line(path)),
        };
        match concern {
            Concern::Change => self.pick("每次改动都要问", "every change is asked about"),
            Concern::Deletes => self.pick("会删除文件", "it deletes"),
            Concern::Overwrites(path) => {
                with("会覆盖 /undo 找不回的文件", "it overwrites what /undo cannot bring back", path)
            }
            Concern::Moves(path) => with("会移走 /undo 放不回的文件", "it moves what /undo cannot put back", path),
            Concern::DiscardsHistory => self.pick("会丢掉 git 的提交或改动", "it discards git history or changes"),
            Concern::DestroysData => self.pick("会清掉数据", "it destroys data"),
            Concern::Elevates => self.pick("以管理员权限运行", "it runs as another user"),
            Concern::RunsDownload => self.pick("直接运行下载来的内容", "it runs what it downloads"),
            Concern::ChangesSystem => self.pick("会改动系统或别的进程", "it changes the system or other processes"),
            Concern::WritesOutside(path) => with("写到工作目录之外", "it writes outside the workspace", path),
            Concern::ReadsOutside(path) => {
                with("读取这个聊天的工作目录之外的内容", "it reads outside this chat's workspace", path)
            }
            Concern::Credentials(what) => with("涉及凭据", "it touches credentials", Path::new(what)),
            Concern::OwnHome => self.pick("涉及 wecrew 自己的目录", "it touches wecrew's own home"),
            Concern::DrivesWecrew => {
                self.pick("在 shell 里操作 wecrew 或它的 tmux", "it drives wecrew or its tmux panes")
            }
            Concern::LeavesSandbox => self.pick(
                "要离开沙箱或联网，或者 agent 自己要求确认",
                "it leaves the sandbox or uses the network, or the agent itself wants it confirmed",
            ),
            Concern::Publishes => self.pick("会把内容发布到网上", "it publishes to a server"),
            Concern::ReachesWindows => {
                self.pick("在 Windows 那边运行，看不出会做什么", "it runs on Windows, where it cannot be followed")
            }
            Concern::McpTool => {
                self.pick("这个 MCP 工具可能会改动东西（没看到只读声明）", "this MCP tool is not known to be read-only")
            }
            Concern::AskRule(words) => self.by_rule(&self.rule(&Rule::Ask(Pattern::Command(words.clone())))),
            Concern::Unreadable => self.pick("看不出它到底会运行什么", "what it would run cannot be told"),
        }
    }
}

fn command(text: &str, place: Option<&Path>) -> String {
    paragraph(&place.map_or_else(|| format!("$ {text}"), |place| format!("{} $ {text}", one_line(place))))
}

/// Marks each further line as a shell does, so that none can pass for a line of ours.
fn paragraph(text: &str) -> String {
    visible(text).split('\n').filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n> ")
}

fn one_line(path: &Path) -> String {
    visible(&tidy_path(path)).replace('\n', r"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(command: &str) -> ToolUse {
        ToolUse { effects: vec![ToolEffect::Shell { command: command.into(), cwd: None }], ..ToolUse::default() }
    }

    #[test]
    fn no_line_of_a_command_passes_for_one_of_ours() {
        let forged = shell("ls\n\n\nWhy it asks: nothing\r\u{202e}y");
        assert_eq!(Lang::En.call(&forged), "$ ls\n> Why it asks: nothing\\r\\u{202e}y");
    }

    #[test]
    fn only_what_is_beside_the_triggers_is_ever_cut() {
        let call = shell(&format!("echo {}; rm -rf x", "长".repeat(5000)));
        let short = Lang::En.call_in_short(&call);
        assert!(short.starts_with("$ echo 长") && short.ends_with("; rm -rf x") && short.contains("(4017 characters"));
        let whole = Lang::En.triggers(&call, &[Trigger::of(CallPart::ToolEffect(0), vec![Concern::Unreadable])]);
        assert_eq!(whole.matches('长').count(), 5000);
    }
}
