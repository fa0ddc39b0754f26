//! Messages about a crew: names, tasks, the steward and memory.

use super::Lang;
use crate::base::model::{TaskId, TaskProblem, TaskState, TicketId};

impl Lang {
    pub fn task_state(self, state: TaskState) -> String {
        match state {
            TaskState::Queued => self.pick("排队中", "queued"),
            TaskState::Working => self.pick("进行中", "working"),
            TaskState::Blocked => self.pick("受阻", "blocked"),
            TaskState::NeedsReview => self.pick("待验收", "needs review"),
            TaskState::Accepted => self.pick("已验收", "accepted"),
            TaskState::Returned => self.pick("已完成", "done"),
            TaskState::Failed => self.pick("失败", "failed"),
            TaskState::Cancelled => self.pick("已取消", "cancelled"),
        }
    }

    pub fn problem(self, problem: &TaskProblem) -> String {
        match problem {
            TaskProblem::Need(question) => self.labelled(&self.pick("在问", "It asks"), question),
            TaskProblem::TimedOut => self.pick("超时了，已停止。", "It timed out and was stopped."),
            TaskProblem::CutOff => self
                .pick("被 wecrew 重启打断，可能只做了一半。", "A restart of wecrew cut it off; it may be half done."),
            TaskProblem::Died(detail) => self
                .labelled(&self.pick("agent 意外退出，可能只做了一半", "Its agent died; it may be half done"), detail),
            TaskProblem::Failed(why) | TaskProblem::Unreachable(why) => why.clone(),
            TaskProblem::Misfit(why) => self
                .labelled(&self.pick("退回一次后输出仍不合要求", "Its output does not fit, even when sent back"), why),
            TaskProblem::Stopped => self.pick("被停止了。", "It was stopped."),
            TaskProblem::Withdrawn => self.pick("已撤回。", "It was withdrawn."),
            TaskProblem::Silent => self.pick("催过一次，仍然没有结果。", "It gave no result, even when asked."),
            TaskProblem::Incomplete(files) if files.is_empty() => {
                self.pick("退回一次后仍没有写明结果。", "It stated no result, even when sent back.")
            }
            TaskProblem::Incomplete(files) => {
                self.labelled(&self.pick("退回一次后仍缺少", "Still missing after being sent back"), &files.join(", "))
            }
        }
    }
}

messages! {
    topic_team() => "团队", "Team";

    created_by_name(name: &str) => "已新建会话 {name}。以后用 .{name} 叫它。", "Made the session {name}. Call it with .{name}.";
    call_it_by_name(name: &str) => "{name} 不属于这个聊天，不能切换过去。用 .{name} 开头就能叫它。", "{name} does not belong to this chat, so you cannot switch to it. Begin a message with .{name} to call it.";
    helper_lacks_model(name: &str, wanted: &str, actual: &str) =>
        ".{name} 的 agent 没有模型 {wanted}，改用 {actual}。发 .{name} /model 可以查看和更换。",
        "The agent of .{name} has no model {wanted}, and uses {actual}. Send .{name} /model to see the others.";
    helper_joined(name: &str) => "新会话 .{name} 加入了这个聊天。", "The new session .{name} has joined this chat.";
    peers_heading(count: u32) => "{count} 个会话：", "{count} sessions:";
    peers_hint() => "用 .名字 开头就能叫它。", "Begin a message with .name to call one.";
    peer_idle() => "空闲", "idle";
    peer_working() => "工作中", "working";
    peer_waits_for_person() => "等人答复", "waiting for a person";
    peer_waits_for_peers() => "等其他会话", "waiting for other sessions";
    peer_steward() => "管家", "steward";
    peer_parent(name: &str) => "上级 .{name}", "parent .{name}";
    interrupted(name: &str, task: &str) => ".{name} 被另一个会话的紧急任务打断了，“{task}”没有做完。需要的话请再发一次。", "Another session's urgent task interrupted .{name} before it finished “{task}”. Send that again if you still want it.";
    errand_broke_off(task: &str) => "“{task}”做到一半中断了，没有重跑。", "“{task}” broke off, and was not run again.";
    call_was_allowed() => "已允许。", "Allowed.";
    call_was_refused() => "已拒绝。", "Refused.";
    tasks_stopped(count: usize) => "{count} 个交接的任务也已停止。", "{count} handed-over tasks were stopped too.";

    steward_is(name: &str, tier: &str, calls: u32) => "管家：.{name}（{tier} 档，每轮最多 {calls} 次工具调用，不改文件）", "Steward: .{name} ({tier} tier, {calls} tool calls a turn, no edits)";
    steward_is_off() => "管家：关", "Steward: off";
    top_only_on() => "会话之间的交接：不显示", "Hand-overs between sessions: hidden";
    top_only_off() => "会话之间的交接：显示", "Hand-overs between sessions: shown";
    review_asks(id: TaskId, task: &str) => "#{id}“{task}”已交付，验收吗？返工请回“2 意见”。", "#{id} “{task}” is delivered. Do you accept it? To send it back, reply “2 feedback”.";
    blocked_asks(id: TaskId, task: &str) => "#{id}“{task}”没有做完，要继续吗？", "#{id} “{task}” is not finished. Go on with it?";
    awaits_you() => "还在等你：", "Still waiting for you: ";
    how_to_answer_worker(name: &str) => "引用这条消息，或用 .{name} 开头来回答。", "To answer, quote this or begin with .{name}.";
    accept_work() => "验收", "Accept";
    send_work_back() => "返工", "Send back";
    accepted_in_chat() => "在聊天里验收", "accepted in chat";
    accepted_on_page() => "在网页上验收", "accepted on the page";
    task_has_moved_on(id: TaskId) => "#{id} 刚有了新进展。请先看一下再决定。", "#{id} has just moved on. Look at it again before you decide.";
    work_accepted(id: TaskId) => "#{id} 已验收归档。", "#{id} is accepted and filed.";
    work_sent_back(id: TaskId, name: &str) => "#{id} 已交回 .{name}。", "#{id} has gone back to .{name}.";
    work_cancelled(id: TaskId) => "#{id} 已取消。", "#{id} is cancelled.";
    no_such_task(id: TaskId) => "这里没有任务 #{id}。/todo 可以查看。", "There is no task #{id} here. /todo lists them.";
    no_such_ticket(id: TicketId) => "这里没有未关闭的工单 {id}。/todo 可以查看。", "There is no open ticket {id} here. /todo lists them.";
    not_your_task() => "只有提出这件事的人、主人或审批人可以决定。", "That is for whoever asked for it, the owner or an approver to decide.";
    task_is(id: TaskId, state: &str) => "#{id} 现在是“{state}”，不能这样处理。/todo 可以查看。", "#{id} is {state}, so that cannot be done. /todo lists what is open.";
    ticket_closed(id: TicketId) => "工单 {id} 已关闭。", "Ticket {id} is closed.";
    ticket_line(id: TicketId, opener: &str, title: &str, done: usize, all: usize) => "工单 {id} · .{opener} · {title} · {done}/{all}", "Ticket {id} · .{opener} · {title} · {done}/{all}";
    question_line(code: &str, question: &str) => "等你回答（{code}）· {question}", "Awaits your answer ({code}) · {question}";
    todo_hint() => "/todo ok 编号 验收 · /todo redo 编号 意见 返工 · /todo rm 编号 取消", "/todo ok N accepts · /todo redo N FEEDBACK sends back · /todo rm N cancels";
    nothing_open() => "没有未了结的事。", "Nothing is open.";

    own_memory(name: &str) => "{name} 的记忆", "{name}'s memory";
    chat_memory() => "这个聊天的记忆", "This chat's memory";
    workspace_memory() => "工作目录的记忆", "The workspace's memory";
    memory_empty() => "（空）", "(empty)";
    memory_file(path: &str) => "可编辑：{path}", "Edit it at {path}";
    proposals_waiting(count: usize) => "{count} 条提议等待合并", "{count} proposals wait to be merged";
}
