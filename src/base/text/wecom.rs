//! Messages about WeCom: pairing, members, cards, live replies, documents and `wecrew init`.

messages! {
    own_wecom() => "你的企业微信", "your WeCom";
    wecom_group() => "企业微信群", "WeCom group";
    members_chat() => "成员", "member";
    wecom() => "企业微信", "WeCom";
    wecom_is_off() => "企业微信没有启用。运行 `wecrew init` 设置，然后运行 `wecrew reload`。", "WeCom is off. Run `wecrew init`, then `wecrew reload`.";
    wecom_is_on() => "正在连接企业微信。第一次使用，请另开终端运行 `wecrew pair`。", "Connecting to WeCom. The first time, run `wecrew pair` in another terminal.";
    wecom_secret_missing() =>
        "缺少企业微信机器人的 Secret。运行 `wecrew init`，或设置 WECREW_WECOM_SECRET，然后重启 wecrew。",
        "The WeCom bot's secret is missing. Run `wecrew init` or set WECREW_WECOM_SECRET, then restart wecrew.";
    link_connecting() => "正在连接", "connecting";
    link_refused() => "Bot ID 或 Secret 不对，请运行 `wecrew init`", "the bot id or secret is wrong; run `wecrew init`";
    link_kicked() => "被另一个程序顶下线；停掉它之后运行 `wecrew reconnect`", "another program took the bot over; stop it, then run `wecrew reconnect`";
    failed_attempts(count: u32) => "已失败 {count} 次", "failed attempts: {count}";
    last_error(cause: &str) => "上次出错：{cause}", "last error: {cause}";
    reconnecting() => "正在重新连接企业微信。`wecrew status` 查看结果。", "Reconnecting to WeCom. `wecrew status` shows how it went.";

    how_to_pair() => "请在 10 分钟内，在企业微信里给机器人发：/pair 加上这个配对码", "Within 10 minutes, send the bot /pair and this code in WeCom.";
    pair_in_wecom() => "请在电脑上运行 `wecrew pair`，再到企业微信里给机器人发 /pair 配对码。", "Run `wecrew pair` on the computer, then send /pair CODE to the bot in WeCom.";
    paired() => "配对成功，你现在是主人。发 /help 看看能做什么。", "Paired: you are the owner. /help shows what you can do.";
    wrong_pairing_code(user: &str) =>
        "配对码不对或已过期。在电脑上运行 `wecrew pair` 获取新的。你的 id 是 `{user}`。",
        "That code is wrong or has expired. `wecrew pair` on the computer gives a new one. Your id is `{user}`.";
    stranger(user: &str) => "你还不能使用这个机器人。你的 id 是 `{user}`，请把它告诉主人。", "You may not use this bot yet. Your id is `{user}`; give it to the owner.";
    stranger_in_group(user: &str) =>
        "你还不能在这个群里使用机器人。你的 id 是 `{user}`，请主人在群里对我说：`/allow {user}`",
        "You may not use the bot in this group yet. Your id is `{user}`; the owner can tell me here: `/allow {user}`";
    only_a_mention() => "我在。@ 我的时候带上要说的话；/help 查看命令。", "I am here. Put your words after the mention; /help lists the commands.";
    prompt_speaker(name: &str) => "[群聊，发言人：{name}]", "[Group chat; the speaker is {name}]";

    no_members() => "还没有成员。", "There are no members.";
    members_heading() => "成员：", "Members:";
    members_hint() => "/allow ID 添加；/allow ID approver 设为审批人；/allow ID trusted 解除隔离，再发 /allow ID 收回这两项；/deny ID 移除。", "/allow ID adds one; /allow ID approver names an approver; /allow ID trusted lifts their confinement, and a plain /allow ID takes both back; /deny ID removes one.";
    approver() => "审批人", "approver";
    their_private_chat() => "私聊", "their private chat";
    the_group(name: &str) => "群 {name}", "the group {name}";
    allowed(user: &str, place: &str) => "已允许 {user} 使用：{place}。", "{user} is now heard in {place}.";
    may_approve() => "TA 可以在那里批准任何操作，包括删除工作目录里的文件。", "There they can approve any call, even one that deletes the workspace's files.";
    may_not_approve() => "TA 的 agent 在这台电脑上隔离运行，危险操作需要批准。", "Their agent runs confined on this computer, and its dangerous calls need approval.";
    groups_are_separate(user: &str) => "群要分别允许：在群里发 /allow {user}", "Each group is separate: send /allow {user} there.";
    denied(user: &str, places: &str) => "已移除 {user}：{places}。", "{user} is no longer heard in {places}.";
    no_such_member(user: &str) => "{user} 不是这里的成员。/allow 查看成员。", "{user} is no member here. /allow lists them.";
    not_a_user_id(text: &str) => "{text} 不是 id。请对方给机器人发一条消息，回复里有 TA 的 id。", "{text} is no id. When they write to the bot, the reply gives theirs.";
    that_is_the_owner() => "这是主人自己的 id，在哪里都能用。", "That is the owner, who is heard everywhere.";
    not_a_group(name: &str) => "{name} 不是群。在群里发 /id 可以看到群的名字。", "{name} is no group. /id in a group shows its name.";

    card_hint(code: &str) => "详情见上一条（{code}）", "In full above ({code})";
    card_submit() => "提交", "Submit";
    card_done() => "已处理", "Done";
    card_chosen(option: &str, user: &str) => "{option} · {user}", "{option} · {user}";
    card_closed() => "已经回答过，或已过期", "Answered or expired";
    card_not_yours() => "这要由主人或审批人决定", "Not yours to decide";

    continued_below() => "（见下文）", "(continued below)";
    bubble_ended() => "（已结束）", "(ended)";
    earlier_steps(count: usize) => "之前还有 {count} 步", "{count} earlier steps";
    verbose_is_for_wecom() => "只有企业微信能实时显示过程。", "Only WeCom can show work as it goes.";
    verbose_off() => "现在是 off：只显示回答。", "It is off: only the answer is shown.";
    verbose_brief() => "现在是 brief：显示最近 3 步和一行思考。", "It is brief: the last 3 steps and a line of thought.";
    verbose_full() => "现在是 full：显示最近 12 步和更多思考。", "It is full: the last 12 steps and more of the thought.";
    wecom_file_too_large(size: &str) => "它有 {size}，企业微信最多收 20 MB；请让 agent 压缩或拆分", "it has {size} and WeCom takes 20 MB; ask the agent to compress or split it";
    wecom_file_is_empty() => "企业微信不收空文件", "WeCom takes no empty file";

    not_a_wecom_user() => "提问的人没有企业微信身份，不能使用在线文档。主人可以用 `wecrew pair` 配对。", "The person who asked has no WeCom identity, so documents are not available. The owner gets one with `wecrew pair`.";
    documents_unavailable(cause: &str) => "企业微信没有提供文档服务（{cause}）。请在机器人的“可使用权限”里开通文档。", "WeCom offers no documents service ({cause}). Turn documents on in the bot's permissions (可使用权限).";
    documents_timed_out() => "文档服务没有及时回应。操作可能已经生效，重试之前请先查看。", "The documents service did not answer in time. The call may have taken effect; look before trying again.";
    grant_asked_for(code: i64) =>
        "文档权限未授予或已过期（{code}）。授权卡片已发到企业微信，请用户授权后再试；授权 7 天有效。",
        "The documents permission is missing or has run out ({code}). A card that asks for it is in WeCom; have the user grant it, then try again. A grant lasts 7 days.";
    grant_missing(code: i64, cause: &str) =>
        "文档权限未授予或已过期（{code}），授权卡片也没能发出（{cause}）。请用户在机器人的“可使用权限”里授权。",
        "The documents permission is missing or has run out ({code}), and the card for it failed ({cause}). The user can grant it in the bot's permissions (可使用权限).";

    init_opening() =>
        "在企业微信里创建智能机器人，选“API 模式”和“长连接”，就能看到 Bot ID 和 Secret。直接回车则保留方括号里的值。",
        "Create a smart bot in WeCom with API mode and the long connection; its page shows the id and secret. Enter keeps what is in brackets.";
    ask_bot_id() => "Bot ID（不用企业微信就留空）", "Bot id (leave empty to do without WeCom)";
    ask_secret() => "Secret", "Secret";
    ask_wechat() => "也使用个人微信吗？", "Use personal WeChat as well?";
    ask_agent(installed: &str) => "默认 agent（已安装：{installed}）", "Default agent (installed: {installed})";
    ask_mode() => "审批模式（danger 只问危险操作，all 每次改动都问，off 都不问）", "Approval mode (danger asks for what is dangerous, all for every change, off for nothing)";
    none_installed() => "无", "none";
    one_of(choices: &str) => "请从这些里选一个：{choices}", "Choose one of: {choices}";
    init_cut_short() => "输入提前结束，没有保存任何设置。不想逐项回答，可以用 `wecrew init --help` 里的选项。", "The input ended early, and nothing was saved. `wecrew init --help` has options that ask nothing.";
    init_needs_secret() => "还需要 Secret：用 --secret，或设置 WECREW_WECOM_SECRET。", "The secret is needed too: use --secret, or set WECREW_WECOM_SECRET.";
    init_needs_bot_id() => "还需要 --bot-id。", "--bot-id is needed too.";
    credentials_good() => "企业微信接受了这对 Bot ID 和 Secret。", "WeCom accepts the bot id and secret.";
    credentials_bad() => "企业微信不接受这对 Bot ID 和 Secret，没有保存。请从机器人的页面重新复制。", "WeCom does not accept this bot id and secret, and nothing was saved. Copy them again from the bot's page.";
    credentials_unchecked(cause: &str) => "连不上企业微信（{cause}），没有保存。请检查网络，或加 --no-check 跳过检查。", "WeCom cannot be reached ({cause}), and nothing was saved. Check the network, or skip the check with --no-check.";
    secret_is_overridden() => "注意：环境变量 WECREW_WECOM_SECRET 优先于刚保存的 Secret。", "Note: WECREW_WECOM_SECRET in the environment wins over the secret that was saved.";
    init_saved(path: &str) => "已保存到 {path}。", "Saved in {path}.";
    init_then_restart() => "wecrew 正在运行，用 `wecrew reload` 重启后生效。", "wecrew is running; run `wecrew reload` for all of this to take effect.";
    init_then_run() => "下一步：运行 `wecrew`。", "Next, run `wecrew`.";
    init_then_pair() => "还没配对的话，再运行 `wecrew pair`，把配对码发给机器人。", "If you have not paired yet, then run `wecrew pair` and send the bot its code.";
}
