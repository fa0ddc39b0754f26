//! The HTTP server's door.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::support::{bot::Bot, sandbox::Agent};

#[test]
fn only_a_token_from_this_site_gets_in_and_a_login_link_works_once() {
    let mut bot = Bot::start_without_agent();
    let (stranger, owner, file) = (bot.stranger(), bot.http(), bot.home.join("http-token"));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let token = fs::read_to_string(&file).unwrap();
    assert_eq!(stranger.bearing(&token).get("/api/me").json["language"], "zh");
    for refused in [stranger.get("/api/me"), stranger.get("/api/none"), stranger.bearing("wrong").get("/api/me")] {
        assert_eq!((refused.status, &refused.json["error"]["code"]), (401, &json!("unauthorized")));
    }
    assert_eq!(owner.with("host", "other.test").get("/api/me").status, 403);
    assert_eq!(owner.with("origin", "http://other.test").get("/api/me").status, 403);
    assert_eq!(owner.get("/api/none").json["error"]["code"], "not_found");
    assert_eq!(owner.post("/api/me", json!({})).json["error"]["code"], "method_not_allowed");

    let link = bot.output_of(&["web"]);
    let path = link.trim().strip_prefix(&stranger.site).unwrap();
    let login = stranger.get(path);
    assert!(!stranger.get(path).headers.contains_key("set-cookie"));
    let header = |name: &str| login.headers[name].to_str().unwrap();
    let (cookie, key) = (header("set-cookie").split(';').next().unwrap(), &header("location")["/#key=".len()..]);
    bot.restart();
    let browser = bot.stranger().with("cookie", cookie);
    assert_eq!([&browser, &browser.with("x-wecrew-key", "wrong")].map(|it| it.get("/api/me").status), [403, 403]);
    let page = browser.with("x-wecrew-key", key);
    let planted = format!("{}=planted; other=1; {cookie}", cookie.split_once('=').unwrap().0);
    assert_eq!(bot.stranger().with("cookie", &planted).with("x-wecrew-key", key).get("/api/me").status, 200);
    let streams = ["/api/hub/events", "/api/page/events"].map(|path| page.follow(path));
    // The first has no key, and the others no login.
    for leaving in [&browser, &page, &bot.stranger()] {
        let left = leaving.post("/api/logout", json!({}));
        assert!(left.status == 204 && left.headers["set-cookie"].to_str().unwrap().contains("=; Path=/; Max-Age=0;"));
        assert_eq!(page.get("/api/me").status, 401);
    }
    streams.into_iter().for_each(|wait_for_end| drop(wait_for_end()));
    assert!(!(bot.log() + &bot.stdout() + &bot.stderr()).contains("wcr-"));
}

#[test]
fn a_taken_port_is_reported_and_the_chat_goes_on() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let bot = Bot::with(Agent::None).config(&format!("http.listen = '{}'", taken.local_addr().unwrap())).log_in();
    bot.expect_output("无法监听");
    assert!(bot.phone.ask("/ping").contains("pong"));
    assert!(bot.status_json()["http"].is_null());
    assert!(bot.cli(&["web"], "").stderr.contains("http.listen"));
}
