//! Messages that the terminal shows while someone signs in to WeChat.

messages! {
    scan_this() => "请用微信扫码：", "Scan this with WeChat:";
    scan_again(user: &str) =>
        "微信登录已失效。请用原来的微信（{user}）重新扫码，会话和记录都还在：",
        "The WeChat login has expired. Scan this with the same WeChat account ({user}); sessions and history are kept:";
    scan_address(url: &str) => "扫不了的话，打开这个链接：\n{url}", "If it will not scan, open this address:\n{url}";
    scan_notes() =>
        "· 扫码后请先给机器人发一条消息，在那之前它无法给你发消息。\n\
         · 扫码会断开这个微信上已连接的其他机器人程序。\n\
         · 如果微信提示有风险，多半是电脑或手机上开着 VPN 或全局（TUN）代理，关掉后再扫。",
        "- After scanning, write to the bot first: it cannot write to you until you do.\n\
         - Scanning disconnects any other bridge on this WeChat account.\n\
         - A risk warning from WeChat often means a VPN or a TUN-mode proxy, on the computer or the phone. Turn it off and scan again.";
    scan_seen() => "已扫码，请在手机上确认。", "Scanned. Confirm on the phone.";
    scan_expired() => "二维码已过期。", "The QR code has expired.";
    scan_unreachable(cause: &str) =>
        "无法从微信获取二维码（{cause}）。请检查网络和 weixin.base_url；会自动重试。",
        "Cannot get a QR code from WeChat ({cause}). Check the network and weixin.base_url; it will be tried again.";
    scan_incomplete() =>
        "微信确认了登录，但没有给全登录信息，请重新扫码。",
        "WeChat confirmed the login but left out part of it. Please scan again.";
    scan_wrong_person() =>
        "已拒绝：扫码的不是原来的微信。请用原来的微信扫新的二维码。",
        "Refused: that was a different WeChat account. Scan the new code with the one that was signed in.";
    scan_already_bound() =>
        "这个微信已经绑定过了，沿用已保存的登录。",
        "That WeChat account is already bound; its stored login is kept.";
    scan_bound_without_login() =>
        "微信说这个账号已经绑定，但本机没有它的有效登录。请在微信里解除绑定后重新扫码。",
        "WeChat says that account is already bound, but there is no working login for it here. Unbind it in WeChat and scan again.";
    scan_not_stored(cause: &str) =>
        "登录信息无法保存（{cause}）。请检查磁盘空间；会自动重试。",
        "Cannot store the login ({cause}). Check the disk space; it will be tried again.";
    scan_gave_up(tries: u32) =>
        "试了 {tries} 次都没有绑定成功。准备好后请重新运行这条命令。",
        "Nobody was bound after {tries} tries. Run the command again when you are ready.";
    scan_done(user: &str) =>
        "微信已连接（{user}）。请先在微信里给机器人发一条消息。",
        "WeChat is connected ({user}). Write to the bot first.";
    scan_not_needed() => "微信登录已恢复，不用扫码了。", "The WeChat login works again; there is no need to scan.";
    pairing_digits_wanted() =>
        "请输入手机上显示的配对码：在运行 wecrew 的终端里输入后回车，另开终端运行 `wecrew wx code 数字`，或在聊天里发 /wx code 数字。",
        "Enter the pairing code shown on the phone: type it in the terminal that runs wecrew, run `wecrew wx code DIGITS` in another, or send /wx code DIGITS in chat.";
    pairing_digits_wrong() => "配对码不对。", "That pairing code is wrong.";
    pairing_digits_blocked() => "配对码错误次数太多，需要重新扫码。", "Too many wrong pairing codes; a new scan is needed.";
}
