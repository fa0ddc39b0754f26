//! Networks with a proxy, which may be the only way out or may be meant only for the agents.

use crate::support::{
    bot::Bot,
    ilink::Kind,
    proxy::{FAR_HOST, NEAR_HOST, Proxy},
    sandbox::Agent,
    wecom::Office,
};

/// A bot that is not yet running, with WeChat's servers at `origin` and a proxy in the variable.
pub fn with_proxy(mut bot: Bot, variable: &str, scheme: &str, origin: &str) -> (Bot, Proxy) {
    let proxy = Proxy::start(&bot.sandbox);
    bot.sandbox.env.remove("HTTPS_PROXY");
    bot.ilink.go_by(origin);
    let addresses = format!("[weixin]\nbase_url = {:?}\ncdn_url = {:?}", bot.ilink.base_url(), bot.ilink.cdn_url());
    (bot.config(&addresses).env(variable, proxy.url(scheme)).env("SSL_CERT_FILE", &proxy.certificate), proxy)
}

/// Signs in to WeChat, passes a file each way there, and is paired in WeCom.
fn use_both_channels(bot: Bot, wecom_origin: &str) {
    let mut bot = bot.config("weixin.piece_chars = 50").log_in();
    bot.phone.file("笔记.txt", "内容".as_bytes());
    bot.phone.expect("已读入");
    bot.push(&"很长的一句话。".repeat(200));
    bot.phone.expect_media(Kind::File);
    assert_eq!(bot.query::<String>("SELECT state FROM attachments"), ["saved"]);
    bot.terminate();
    let office = Office::open_at(bot, wecom_origin);
    assert!(office.owner.ask("/ping").starts_with("pong"));
    assert!(!office.bot.log().contains("ss%"), "the proxy's password is in the log");
}

#[test]
fn where_only_a_proxy_leads_out_both_channels_take_it() {
    for (variable, scheme) in [("ALL_PROXY", "socks5"), ("https_proxy", "http")] {
        let (bot, _proxy) = with_proxy(Bot::with(Agent::None), variable, scheme, &format!("https://{FAR_HOST}"));
        use_both_channels(bot, &format!("wss://{FAR_HOST}"));
    }
}

#[test]
fn tencent_is_reached_directly_unless_the_settings_say_otherwise() {
    let near = || with_proxy(Bot::with(Agent::None), "ALL_PROXY", "socks5", &format!("http://{NEAR_HOST}"));
    let (bot, proxy) = near();
    use_both_channels(bot, &format!("ws://{NEAR_HOST}"));
    assert_eq!(proxy.tunnels(), 0);

    let (bot, proxy) = near();
    bot.config("weixin.proxy = 'always'").log_in().exchange("/ping", "pong");
    assert!(proxy.tunnels() > 0);

    let (bot, proxy) = near();
    Office::open_at(bot.config("weixin.enabled = false\nwecom.proxy = 'always'"), &format!("ws://{NEAR_HOST}"));
    assert_eq!(proxy.tunnels(), 1);

    let (bot, proxy) = with_proxy(Bot::with(Agent::None), "ALL_PROXY", "socks5", &format!("https://{FAR_HOST}"));
    let mut bot = bot.config("weixin.proxy = 'never'");
    bot.launch();
    bot.expect_output("无法从微信获取二维码");
    assert_eq!(proxy.tunnels(), 0);
}
