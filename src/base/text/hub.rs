//! Messages for the hub's callers, and for `/tasks`. Operations and arguments are named as in the API.

use super::{Lang, clip};
use crate::base::model::{Check, CheckOutcome, TaskId, TurnId};

messages! {
    hub_no_worktree() => "worktree 需要 git 仓库，并且不能用于桌面 agent。去掉 worktree 再发。", "A worktree needs a git repository, and cannot be given to a desktop agent. Leave `worktree` out.";
    hub_not_for_agents() =>
        "任务中心只供主人使用，wecrew 自己的 agent 不能调用。要把工作交给别的会话，请用 hand_over 工具。",
        "The hub is the owner's, and wecrew's own agents cannot call it. To give work to another session, use the hand_over tool.";
    hub_no_such_operation(name: &str) => "任务中心没有 {name} 这个操作。如果刚升级过，请重启 wecrew。", "The hub has no operation {name}. After an upgrade, restart wecrew.";
    hub_bad_arguments(why: &str) => "参数有误：{why}", "The arguments are wrong: {why}";
    hub_empty(argument: &str) => "{argument} 不能为空。", "{argument} must not be empty.";
    hub_bad_task_id(most: usize) =>
        "taskId 要有 1 到 {most} 个字符，不含控制字符，两端没有空格，也不能是 . 或 ..。",
        "A taskId has 1 to {most} characters, with no control character and no space at either end, and is neither . nor ..";
    hub_bad_timeout(most: u64) => "timeoutSeconds 要在 1 到 {most} 之间。", "timeoutSeconds must be from 1 to {most}.";
    hub_too_many_commands(most: usize) => "acceptanceCommands 最多 {most} 条。请把它们写进一个脚本。", "acceptanceCommands takes at most {most}. Put them into a script.";
    hub_schema_too_large(most: usize) => "outputSchema 最多 {most} KB。请去掉说明文字和用不到的定义。", "outputSchema may have at most {most} KB. Leave out descriptions and unused definitions.";
    hub_bad_schema(why: &str) =>
        "outputSchema 不是可用的 JSON Schema：{why}。请改正后再发。",
        "outputSchema is no usable JSON Schema: {why}. Mend it and send the task again.";
    hub_schema_is_not_for_text() =>
        "output 是 text，但 outputSchema 的 type 不是 string，所以永远对不上。请去掉 output，或者改成 json。",
        "The output is text, but outputSchema's type is not string, so nothing would fit. Leave output out, or make it json.";
    hub_schema_is_an_example() =>
        r#"outputSchema 里没有 JSON Schema 的关键字，什么都能通过。它的写法是 {{"type":"object","properties":{{"name":{{"type":"string"}}}}}}。"#,
        r#"outputSchema has no keyword of JSON Schema, so anything would fit. One looks like {{"type":"object","properties":{{"name":{{"type":"string"}}}}}}."#;
    hub_empty_command() =>
        "acceptanceCommands 里有一条是空的，什么也检查不了。是不是有变量没有设置？",
        "One of the acceptanceCommands is empty, and would check nothing. Is a variable unset?";
    hub_run_is_queued(session: &str) =>
        "任务还在排队，会话 {session} 可能在忙，或者在等审批。`wecrew hub tasks` 可以查看。",
        "The task is still queued; session {session} may be busy, or wait for an approval. `wecrew hub tasks` shows.";
    hub_evidence_needed() =>
        "evidence 不能为空：请写明你检查了什么。只有验收命令全部通过时才可以不写。",
        "evidence must not be empty: say what you checked. It can be left out only when all acceptance commands have passed.";
    hub_not_its_artifact(path: &str, key: &str) => "{path} 不是任务 {key} 的产物。list_artifacts 可以查看。", "{path} is no artifact of task {key}. list_artifacts shows them.";
    hub_artifact_is_gone(path: &str) => "产物 {path} 已被删除，或者不是普通文件。", "The artifact {path} has been deleted, or is no ordinary file.";
    hub_artifact_leads_elsewhere(path: &str) => "产物 {path} 是指向工作区之外的链接，不提供下载。", "The artifact {path} is a link that leads out of the workspace, and is not served.";
    hub_run_awaits_approval(what: &str) => "任务在等主人审批（在聊天、网页或 `wecrew chat` 里）：\n{what}", "The task waits for the owner's approval, in their chat, on the page or in `wecrew chat`:\n{what}";
    hub_run_left(key: &str) =>
        "不再等待，任务 {key} 没有被取消。`wecrew hub wait {key}` 接着等，`wecrew hub cancel {key}` 取消。",
        "No longer waiting; task {key} is not cancelled. `wecrew hub wait {key}` waits on, and `wecrew hub cancel {key}` cancels it.";
    hub_no_such_task(key: &str) => "没有任务 {key}。list_tasks 可以查看。", "There is no task {key}. list_tasks shows what there is.";
    hub_task_id_taken(key: &str, argument: &str) =>
        "任务 {key} 已存在，而且 {argument} 不同。新任务请换一个 taskId；返工请用 continue_task。",
        "Task {key} exists already, and its {argument} differs. Give a new task a new taskId; for rework, use continue_task.";
    hub_wrong_state(key: &str, state: &str, wanted: &str) =>
        "任务 {key} 现在是 {state}。只有这些状态下才能这样做：{wanted}。",
        "Task {key} is {state}. That can be done only when it is: {wanted}.";
    hub_which_workspace(known: &str) => "有多个工作区，请用 workspace 指明一个：{known}", "There are several workspaces. Name one with workspace: {known}";
    hub_relative_path(path: &str) => "workspace 要写绝对路径，“{path}”不是。", "workspace must be an absolute path, which \"{path}\" is not.";
    hub_no_such_folder(path: &str) => "打不开文件夹 {path}。请检查路径，或者先创建它。", "There is no folder {path} that can be opened. Check the path, or make it first.";
    hub_no_such_agent(name: &str, known: &str) => "没有叫 {name} 的 agent。可选：{known}。", "There is no agent {name}. There are: {known}.";
    hub_session_or_agent() => "sessionId 和 agent 只能给一个：已有的会话有它自己的 agent。", "Give sessionId or agent, not both: a session has its agent already.";
    hub_no_such_session(name: &str) => "主人没有 {name} 这个会话。list_workspaces 可以查看。", "The owner has no session {name}. list_workspaces shows the hub's.";
    hub_works_elsewhere(name: &str, there: &str, here: &str) =>
        "会话 {name} 在 {there} 工作，不在 {here}。请先在聊天里发 .{name} /cd {here}，或者把新任务交给别的会话。",
        "Session {name} works in {there}, not in {here}. Send .{name} /cd {here} in chat first, or give a new task to another session.";
    hub_worker_removed(name: &str) => "做这个任务的会话 {name} 已被删除。请发一个新任务。", "Session {name}, which did this task, has been removed. Send a new task.";
    hub_no_question(key: &str) => "任务 {key} 没有这样一个待回答的问题。返工请用 continue_task。", "Task {key} has no such open question. For rework, use continue_task.";
    hub_which_question() => "有多个问题待回答，请用 questionId 指明一个。", "Several questions are open. Name one with questionId.";
    hub_no_such_option(answer: &str, options: &str) => "“{answer}”不是可选的答案。请给出选项的文字或编号：{options}", "\"{answer}\" is none of its options. Give an option's text or number: {options}";
    hub_approval_is_owners() => "它在等审批，这只能由主人在聊天里回答。请继续 wait。", "It waits for an approval, which only the owner can answer, in their chat. Go on waiting.";
    hub_answered(answer: &str) => "已回答：{answer}", "Answered: {answer}";
    hub_not_a_worker(name: &str) => "会话 {name} 不是自取任务的 worker。请用 prepare_worker 建一个。", "Session {name} is no pull worker. prepare_worker makes one.";
    worker_is_elsewhere() => "这是自取任务的 worker，它的模型和上下文在它自己的应用里。", "This is a pull worker, whose model and context are in its own app.";
    hub_holds_attempt(attempt: TurnId) =>
        "你还拿着 attempt {attempt}，请先 report。如果租约丢了，它会在到期或被取消时结束。",
        "You still hold attempt {attempt}; report it first. If its lease is lost, it ends at its deadline or when it is cancelled.";
    hub_stale_lease(attempt: TurnId) =>
        "attempt {attempt} 的租约无效或已失效（stale）：已经报告过、已超时，或者令牌不对。请停下，重新 claim。",
        "The lease on attempt {attempt} is stale: it was reported already, its deadline has passed, or the token is wrong. Stop, and claim again.";
    hub_no_such_artifact(path: &str) => "找不到产物 {path}。请改正 artifacts 后再 report，租约仍然有效。", "There is no artifact {path}. Mend artifacts and report again; the lease still holds.";
    no_skills_folder() => "没有找到任何 agent 的设置目录。请指明 agent（omp、claude、codex），或者用 --to 给出技能目录。", "No agent's settings folder was found. Name the agent (omp, claude, codex), or give its skills folder with --to.";
    hub_skill_installed(file: &str) => "已安装 {file}", "Installed {file}";
    hub_skill_kept(file: &str) => "原来的文件保存在 {file}", "What was there is kept in {file}";
    tasks_hint() => "/tasks 编号 详情 · /tasks ok 编号 验收 · /tasks redo 编号 意见 返工", "/tasks N shows one · /tasks ok N accepts · /tasks redo N FEEDBACK sends back";
    no_hub_tasks() => "任务中心还没有任务。其他程序用 `wecrew hub` 或 `wecrew mcp` 派任务。", "The hub has no tasks yet. Other programs give them with `wecrew hub` or `wecrew mcp`.";
    no_such_hub_task(id: TaskId) => "任务中心没有任务 #{id}。/tasks 可以查看。", "The hub has no task #{id}. /tasks lists them.";
    check_line(ended: &str, command: &str) => "验收命令{ended}：{command}", "Acceptance command {ended}: {command}";
    check_exited(code: i32) => "未通过（退出码 {code}）", "failed (exit status {code})";
    hub_task_cost(cost: &str) => "合计：{cost}", "In all: {cost}";
    hub_late_report(text: &str) => "worker 在期限之后才报告：{text}", "The worker reported after the deadline: {text}";
    hub_worker_overdue() => "超时了。wecrew 停不了这个 worker，它可能还在做。", "It timed out. wecrew cannot stop this worker, which may still be at it.";
    hub_woken_in_vain() =>
        "唤醒命令已经执行，但 worker 没有来领任务。任务仍在排队：请手动唤醒它，并检查 hub.wake。",
        "The wake command ran, but the worker has claimed nothing. The work is still queued: wake it by hand, and check hub.wake.";
    hub_wake_failed(cause: &str) =>
        "唤醒 worker 的命令失败了（{cause}）。任务仍在排队：请手动唤醒它，并检查 hub.wake。",
        "The command that wakes the worker failed ({cause}). The work is still queued: wake it by hand, and check hub.wake.";
}

impl Lang {
    /// Says in one line how an acceptance command has ended.
    pub fn check(self, Check { command, outcome, exit_code, .. }: &Check) -> String {
        let ended = match (outcome, exit_code) {
            (CheckOutcome::Running, _) => self.pick("进行中", "running"),
            (CheckOutcome::Passed, _) => self.pick("通过", "passed"),
            (CheckOutcome::Failed, Some(code)) => self.check_exited(*code),
            (CheckOutcome::Failed, None) => self.pick("未通过", "failed"),
            (CheckOutcome::TimedOut, _) => self.pick("超时", "timed out"),
            (CheckOutcome::NotRun, _) => self.pick("没有运行", "not run"),
            (CheckOutcome::CutOff, _) => self.pick("被打断", "cut off"),
        };
        self.check_line(&ended, &clip(command, 200))
    }

    pub fn checks(self, checks: &[Check]) -> String {
        checks.iter().map(|check| self.check(check)).collect::<Vec<_>>().join("\n")
    }
}
