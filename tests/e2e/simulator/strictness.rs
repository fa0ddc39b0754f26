use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::client::{KEY, chatting};
use crate::support::ilink::text_item;

#[test]
fn each_mistake_is_rejected_and_named() {
    let (ilink, phone, client) = chatting();
    let (http, base_url) = (&client.http, ilink.base_url());
    let check = |request: RequestBuilder, named: &str| {
        assert!(http.run(request).unwrap().status >= 400, "{named}");
        let violations = ilink.take_violations();
        assert!(matches!(&violations[..], [only] if only.contains(named)), "{named}: {violations:?}");
    };

    for header in ["iLink-App-Id", "iLink-App-ClientVersion", "AuthorizationType", "X-WECHAT-UIN", "Authorization"] {
        let (inner, request) = client.request("msg/notifystop", json!({})).build_split();
        let mut request = request.unwrap();
        request.headers_mut().remove(header);
        check(RequestBuilder::from_parts(inner, request), header);
    }
    let start = || http.api(Method::POST, &base_url, "msg/notifystart").bearer_auth(&client.credentials.token);
    check(start().json(&json!({})), "channel_version");
    check(start().json(&json!({"base_info": {"channel_version": "0.1.0"}})), "Tencent's client");
    check(client.request("getupdates", json!({"get_updates_buf": "b3RoZXI="})), "get_updates_buf");
    check(client.request("sendmessage", client.envelope(&[text_item("a"), text_item("b")])), "exactly one item");

    let mut sent = client.envelope(&[text_item("first")]);
    client.call("sendmessage", sent.clone());
    client.call("sendmessage", sent.clone());
    sent["msg"]["item_list"][0] = text_item("second");
    check(client.request("sendmessage", sent), "client_id");

    let mut upload = client.upload_request(1, b"image");
    let url = client.call("getuploadurl", upload.clone())["upload_full_url"].as_str().unwrap().to_owned();
    check(http.bare(Method::PUT, &url), "PUT");
    check(http.bare(Method::POST, &url).bearer_auth(&client.credentials.token), "authorization");
    check(http.bare(Method::POST, &url).header("content-type", "application/octet-stream").body("image"), "decrypt");
    upload["filesize"] = upload["rawsize"].clone();
    check(client.request("getuploadurl", upload), "filesize");

    let mut image = json!({"type": 2, "image_item": {"media": client.upload(&ilink, 1, b"image"), "mid_size": 5}});
    check(client.request("sendmessage", client.envelope(&[image.clone()])), "mid_size");
    image["image_item"]["media"]["aes_key"] = BASE64_STANDARD.encode(KEY).into();
    check(client.request("sendmessage", client.envelope(&[image])), "aes_key");

    assert_eq!(phone.texts(), ["first", "first"]);
}

#[test]
#[should_panic(expected = "the client broke the protocol")]
fn a_violation_fails_the_test() {
    let (_ilink, _phone, client) = chatting();
    client.say("");
}
