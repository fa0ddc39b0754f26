//! Messages of the HTTP server. The web page's own are in `front/http/page/words/`.

messages! {
    page_is_at(address: &str) => "网页在 {address}，运行 `wecrew web` 获取登录链接。", "The web page is at {address}; `wecrew web` prints a login link.";
    cannot_listen(address: &str, cause: &str) =>
        "网页和 HTTP 接口没有启动：无法监听 {address}（{cause}）。聊天不受影响。请修改 config.toml 里的 http.listen 后重启。",
        "The web page and the HTTP API are off: cannot listen on {address} ({cause}). Chat still works. Change http.listen in config.toml and restart.";
    how_to_log_in() => "这个链接 10 分钟内有效，只能用一次。", "This link works once, within 10 minutes.";
    token_wanted() =>
        "需要有效的令牌。浏览器请打开 `wecrew web` 给出的链接；程序请用 `wecrew web --token` 的输出作为 Authorization: Bearer。",
        "This needs a valid token. In a browser, open the link that `wecrew web` prints; a program sends what `wecrew web --token` prints as Authorization: Bearer.";
    foreign_host() => "不认识这个主机名。要通过它访问，请把 http.public_url 设成这个地址。", "This host name is not known here. To come in by it, set http.public_url to this address.";
    foreign_origin() => "不接受来自其他网站的请求。", "Requests from other sites are not accepted.";
    page_key_wanted() => "这个浏览器丢了登录密钥。请用 `wecrew web` 重新登录。", "This browser has lost the key of its login. Log in again with `wecrew web`.";
    body_too_large(kibibytes: usize) => "请求体最多 {kibibytes} KiB。请把内容存成文件，再告诉 agent 路径。", "A request's body has at most {kibibytes} KiB. Save the content as a file and give its path.";
    beyond_this_token() => "这个令牌无权访问这里：agent 的令牌只管自己的会话，分享链接只管它指向的内容。", "This token does not reach here: an agent's is for its own session, and a link's for the one thing that it shows.";
    only_own_sessions() => "在网页上只能给你自己的、还没删除的会话发消息。", "From the page you can write only to a session of your own that has not been removed.";
    web_page() => "网页", "the web page";
    asked_on_page() => "这是在网页上问的，还没有人回答。在这里回答也可以。", "This was asked on the web page, and has had no answer. You can answer it here.";
    stopped_on_page(session: &str) =>
        "会话 {session} 的任务已在网页上停止。发 .{session} /continue 可以接着做。",
        "The work of {session} was stopped from the web page. Send .{session} /continue to go on.";
    dropped_on_page(session: &str) => "会话 {session} 暂停的消息已在网页上丢弃，不会执行。", "The messages held for {session} were dropped from the web page, and will not run.";
    queued_behind_question_on_page(session: &str) => "已排队：{session} 还在等一个问题的回答。", "Queued: {session} is still waiting for the answer to a question.";
    nothing_to_retry() => "这一轮已经重试过了，或者不能单独重试。", "This turn has been retried already, or cannot be retried by itself.";
    nothing_is_held() => "没有暂停的消息：它们已经继续或被丢弃了。", "No messages are held: they have been resumed or dropped.";
    upload_failed(name: &str, cause: &str) => "{name} 没有传上来（{cause}）。请再发一次。", "{name} did not arrive ({cause}). Send it again.";
    upload_is_gone(name: &str) => "上传的 {name} 已经过期。请去掉它，再重新添加。", "The upload of {name} has expired. Remove it, and attach it again.";
    page_is_no_default() => "网页不能做默认聊天，因为它关着的时候收不到消息。请在微信或企业微信里发 /default。", "The page cannot be the default chat, as nothing reaches you while it is closed. Send /default in WeChat or WeCom.";
    not_an_answer() => "这不是这个问题的答案。请从给出的选项里选。", "That is no answer to this question. Pick from its options.";
    details_at(link: &str) => "详情：{link}", "Details: {link}";
    shared_as_link(until: &str, link: &str) =>
        "这段对话到目前为止的只读链接，不含工具输出，{until} 失效。拿到链接的人都能看：\n{link}",
        "A read-only link to this conversation so far, without tool output. Anyone who has it can look, until {until}:\n{link}";
    file_is_gone() => "这个文件已经不在电脑上了：它被删除了，或者过了保留期。", "This file is no longer on the computer: it was removed, or its time was up.";
    wrong_method(method: &str) => "这个地址不接受 {method} 请求。", "This address takes no {method} request.";
    request_unreadable() =>
        "wecrew 没能读懂这个请求。请检查填写的内容，或者刷新页面再试。",
        "wecrew could not read this request. Check what you entered, or reload the page and try again.";
    request_met_storage_failure(cause: &str) =>
        "读写数据库失败（{cause}）。请检查磁盘空间，然后再试。",
        "The database could not be read or written ({cause}). Check the disk's free space, and try again.";
    nothing_here() => "这里没有东西：地址有误，或者它已被删除。", "There is nothing here: the address is wrong, or it has been removed.";
}
