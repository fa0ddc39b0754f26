//! What the terminal says while someone signs in to WeChat.

messages! {
    scan_this() => "请用微信扫码：", "Scan this with WeChat:";
}
