use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Client, Http, bound};
use crate::support::ilink::{Ilink, LoginStep::*, Stale};

struct Code {
    http: Http,
    base_url: String,
    handle: Value,
}

impl Code {
    fn fetch(ilink: &Ilink, tokens: &[&str]) -> Code {
        let (http, base_url) = (Http::new(), ilink.base_url());
        let request = http.api(Method::POST, &base_url, "get_bot_qrcode?bot_type=3");
        let handle = http.json(request.json(&json!({"local_token_list": tokens})))["qrcode"].clone();
        Code { http, base_url, handle }
    }

    fn poll(&self, digits: Option<&str>) -> Value {
        let request = self.http.api(Method::GET, &self.base_url, "get_qrcode_status");
        self.http.json(request.query(&[("qrcode", self.handle.as_str()), ("verify_code", digits)]))
    }

    fn statuses<const N: usize>(&self, tries: [Option<&str>; N]) -> [Value; N] {
        tries.map(|digits| self.poll(digits)["status"].clone())
    }
}

#[test]
fn a_redirected_login_ends_on_the_second_host() {
    let (ilink, ..) = bound();
    let mut code = Code::fetch(&ilink, &[]);
    assert_eq!(code.statuses([None]), ["wait"]);
    ilink.script_login([Wait, Scanned, Redirect, Confirm("guest")]);
    assert_eq!(code.statuses([None, None]), ["wait", "scaned"]);
    let redirect = code.poll(None);
    assert_eq!(redirect["status"], "scaned_but_redirect");
    code.poll(None);
    assert!(ilink.take_violations()[0].contains("redirect_host"));

    code.base_url = format!("http://{}", redirect["redirect_host"].as_str().unwrap());
    let confirmed = code.poll(None);
    let client = Client::of(&ilink.phone("guest"));
    assert_eq!(confirmed["bot_token"], client.credentials.token);
    assert_eq!(confirmed["baseurl"], code.base_url);
    assert_eq!(client.peek()["msgs"], json!([]));
}

#[test]
fn pairing_digits_are_asked_for_until_right_or_blocked() {
    let (ilink, ..) = bound();
    ilink.script_login([ConfirmedButNeedDigits("42"), NeedDigits("42"), Confirm("owner")]);
    let asks = "confirmed_but_need_verifycode";
    assert_eq!(
        Code::fetch(&ilink, &[]).statuses([None, Some("1"), Some("2"), Some("3"), Some("42")]),
        [asks, asks, asks, "verify_code_blocked", "expired"]
    );
    assert_eq!(
        Code::fetch(&ilink, &[]).statuses([None, Some("1"), Some("42"), None]),
        ["need_verifycode", "need_verifycode", "scaned", "confirmed"]
    );
}

#[test]
fn a_spent_code_stays_spent_and_a_known_token_is_bound_again() {
    let (ilink, phone, client) = bound();
    phone.expire_token(Stale::InRet);
    ilink.script_login([Expired, Blocked, AlreadyBound]);
    assert_eq!(Code::fetch(&ilink, &[]).statuses([None, None]), ["expired", "expired"]);
    assert_eq!(Code::fetch(&ilink, &[]).statuses([None]), ["verify_code_blocked"]);
    assert_eq!(Code::fetch(&ilink, &[&client.credentials.token]).statuses([None]), ["binded_redirect"]);
    assert_eq!(client.peek()["msgs"], json!([]));
}

#[test]
fn scanning_again_gives_a_new_bot_and_cuts_off_the_old_one() {
    let (ilink, _, old) = bound();
    ilink.behave(|server| server.poll_hold = Duration::from_secs(30));
    let code = Code::fetch(&ilink, &[]);
    let waiting = std::thread::spawn(move || code.poll(None));
    let new = ilink.scan("owner").credentials();
    assert_eq!(waiting.join().unwrap()["ilink_bot_id"], new.bot_id);
    assert_eq!(new.user_id, old.credentials.user_id);
    assert_ne!(new.bot_id, old.credentials.bot_id);
    assert_eq!(old.peek()["errcode"], -14);
}

#[test]
fn a_stale_token_shows_in_either_field_and_may_clear_on_start() {
    for (stale, field, clears) in
        [(Stale::InRet, "ret", false), (Stale::InErrcode, "errcode", false), (Stale::UntilNotifyStart, "errcode", true)]
    {
        let (_ilink, phone, client) = bound();
        phone.expire_token(stale);
        assert_eq!(client.peek()[field], -14);
        assert_eq!(client.say("hi")[field], -14);
        client.call("msg/notifystart", json!({}));
        assert_eq!(client.peek()[field].is_null(), clears);
    }
}
