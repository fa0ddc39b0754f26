//! Messages about shell commands, files that are fetched, and previews of pages.

use crate::base::model::Decision;

messages! {
    shell_only_in_own_sessions() => "/sh 只在你自己的会话里运行，别人的目录里可能藏着会以你的身份运行的东西。", "/sh runs only in your own sessions. Somebody else's folder may hold something that would run as you.";
    command_not_run(command: &str, why: &str) => "没有运行「{command}」：{why}", "\"{command}\" was not run. {why}";
    denied_by_rule(rule: &str) => "被规则拒绝（{rule}）。/rules 可以修改。", "A rule refuses it ({rule}). /rules changes that.";
    not_approved_in_time() => "一直没有得到批准。", "It was not approved in time.";
    too_long_to_approve() => "它需要批准，但太长，没法完整给你看。请拆开再发。", "It needs approval, and is too long to show whole. Split it up.";
    ran_as(command: &str) => "输入法改过的引号或横线已还原：{command}", "The keyboard's quotes or dashes were put back: {command}";
    command_still_runs(command: &str, limit: &str) => "「{command}」还在运行，最多等 {limit}。/stop 可以结束它。", "\"{command}\" is still running, for at most {limit}. /stop ends it.";
    command_timed_out(command: &str, limit: &str) => "「{command}」超时（{limit}），已结束。更久的事可以交给 agent，或调大 shell.timeout_secs。", "\"{command}\" timed out after {limit} and was ended. Give longer work to the agent, or raise shell.timeout_secs.";
    command_stopped(command: &str) => "「{command}」被中止了。", "\"{command}\" was stopped.";
    exit_status(code: i32) => "退出码 {code}", "Exit status {code}";
    ended_by_signal(signal: i32) => "被信号 {signal} 结束", "Ended by signal {signal}";
    output_left_out(size: &str) => "…（中间省略 {size}）…", "… ({size} left out) …";
    output_in_file(lines: usize, name: &str) => "输出有 {lines} 行，见 {name}。结尾是：", "The output has {lines} lines, and is in {name}. It ends:";
    output_not_kept(cause: &str) => "输出太长，又没能存成文件（{cause}）。结尾是：", "The output is long, and could not be saved as a file ({cause}). It ends:";
    command_changed(names: &str) => "改了 {names}。/undo 可以撤回。", "It changed {names}. /undo takes that back.";
    command_changed_for_good(names: &str) => "改了 /undo 找不回的 {names}。", "It changed {names}, which /undo cannot bring back.";
    command_has_no_checkpoint(cause: &str) => "这条命令的改动不能 /undo：{cause}", "/undo does not cover this command: {cause}";
    work_of_command(command: &str) => "命令「{command}」的改动", "the work of the command “{command}”";

    is_a_folder(path: &str) => "{path} 是目录。/get 一次发一个文件：用 !ls 看看里面有什么，或先用 !tar 或 !zip 打包。", "{path} is a folder, and /get sends one file. Look into it with !ls, or pack it with !tar or !zip first.";
    no_file_at(path: &str, folder: &str) => "找不到 {path}。相对路径从 {folder} 算起，!ls 可以看看那里有什么。", "There is no {path}. A relative path starts from {folder}, and !ls shows what is there.";
    cd_does_not_last(command: &str) => "cd 只对这一条命令有效。要换会话的目录，请发 {command}", "A cd lasts for one command. To move the session, send {command}";
    no_file_but_near(path: &str) => "找不到 {path}。名字相近的有：", "There is no {path}. These have names like it:";
    file_holds_credentials(path: &str) => "{path} 是凭据或 wecrew 自己的数据，不会发到聊天里。请在电脑上看。", "{path} holds credentials or wecrew's own data, which stay out of chats. Look at it on the computer.";
    file_holds_secret(path: &str) => "{path} 里有你的密钥或密码，不会发到聊天里。用 !cat 可以看遮住它们之后的内容。", "{path} has one of your keys or passwords in it, and those stay out of chats. !cat shows it with them masked.";

    no_page_address(typed: &str) => "{typed} 不是端口或网址。可以写 5173 或 localhost:5173/path。", "{typed} is no port or web address. Give one like 5173 or localhost:5173/path.";
    page_is_elsewhere(host: &str) => "只能预览这台电脑上的页面，不能是 {host}。请给端口，或 localhost 的网址。", "Only pages on this computer are previewed, not {host}. Give a port, or an address on localhost.";
    page_leads_elsewhere(host: &str) => "这个页面跳转到了 {host}，而预览只限这台电脑上的页面。换一个不跳转的路径试试。", "The page redirects to {host}, and only pages on this computer are previewed. Try a path that does not.";
    nothing_listens(port: u16) => "这台电脑的 {port} 端口上没有服务在监听。先启动它，或检查端口号。", "Nothing listens on port {port} of this computer. Start the server first, or check the number.";
    no_browser() => "电脑上没找到 Chrome 或 Chromium。装一个再试，或用环境变量 CHROME_PATH 指出它在哪。", "Neither Chrome nor Chromium was found. Install one, or name it in the environment variable CHROME_PATH.";
    preview_too_slow(limit: &str) => "页面 {limit}内没能打开，没有截图。服务可能还在编译或卡住了，稍后再试。", "The page did not open within {limit}, so there is no picture. Its server may be building or stuck; try again later.";
    preview_failed(cause: &str) => "没能截图：{cause}", "No picture could be taken: {cause}";
    page_answered(status: u64) => "页面返回了 HTTP {status}。", "The page answered with HTTP {status}.";
    page_threw(error: &str) => "页面脚本报错：{error}", "A script on the page failed: {error}";
}

impl super::Lang {
    /// Says why a shell command was not run.
    pub fn why_not_run(self, decision: &Decision) -> String {
        match decision {
            Decision::ByRule(rule) => self.denied_by_rule(&self.rule(rule)),
            Decision::Lapsed { .. } => self.not_approved_in_time(),
            Decision::TooLong => self.too_long_to_approve(),
            Decision::Withdrawn => self.stopped(),
            Decision::Answered { .. } | Decision::InWindow => self.call_was_refused(),
        }
    }
}
