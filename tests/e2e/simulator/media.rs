use std::{thread, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Client, KEY, bound, chatting};
use crate::support::{
    ilink::{
        Endpoint, Fault, Ilink, Kind,
        cdn::{decrypt, encrypt},
    },
    wait::{Gate, PATIENCE, poll},
};

fn fetch(ilink: &Ilink, client: &Client, media: &Value) -> Vec<u8> {
    let request = match media["full_url"].as_str() {
        Some(url) => client.http.bare(Method::GET, url),
        None => client
            .http
            .bare(Method::GET, &format!("{}/download", ilink.cdn_url()))
            .query(&[("encrypted_query_param", media["encrypt_query_param"].as_str())]),
    };
    client.http.run(request).unwrap().body
}

fn open(ilink: &Ilink, client: &Client, item: &Value) -> Option<Vec<u8>> {
    let digits = match item["aeskey"].as_str() {
        Some(digits) => digits.into(),
        None => BASE64_STANDARD.decode(item["media"]["aes_key"].as_str().unwrap()).unwrap(),
    };
    decrypt(hex::decode(digits).unwrap().try_into().unwrap(), &fetch(ilink, client, &item["media"]))
}

#[test]
fn the_cipher_gives_what_tencents_does() {
    assert_eq!(hex::encode(encrypt(KEY, "hello, 微信\n".as_bytes())), "e0f281e466c191b392ace789d85e62cf");
    assert_eq!(
        hex::encode(encrypt(KEY, b"0123456789abcdef")),
        "aebdd39b144089d5e31cacd35b7a113a00657ea140655a44782747705d422fad"
    );
}

#[test]
fn what_a_phone_sends_can_be_downloaded() {
    for full_urls in [true, false] {
        let (ilink, phone, mut client) = bound();
        ilink.behave(|server| server.gives_full_urls = full_urls);
        phone.photo(b"photo");
        phone.file("问候.txt", b"file");
        phone.video(b"video");
        phone.voice(None);
        phone.file_with_stale_ciphertext("问候.txt", b"file");
        let [photo, file, video, voice, stale] = client.poll_items().try_into().unwrap();
        assert_eq!(open(&ilink, &client, &photo["image_item"]).unwrap(), b"photo");
        assert_eq!(open(&ilink, &client, &file["file_item"]).unwrap(), b"file");
        assert_eq!(open(&ilink, &client, &video["video_item"]).unwrap(), b"video");
        assert!(open(&ilink, &client, &voice["voice_item"]).unwrap().starts_with(b"\x02#!SILK_V3"));
        assert_eq!(open(&ilink, &client, &stale["file_item"]), None);
    }
}

#[test]
fn a_download_can_be_slow_held_or_larger_than_declared() {
    let (ilink, phone, mut client) = bound();
    phone.huge_file("big.bin", 3, Some(10));
    let item = client.poll_items()[0]["file_item"].clone();
    assert_eq!(item["len"], "10");
    let gate = Gate::default();
    ilink.fail(Endpoint::Download, [Fault::Slow(Duration::from_millis(10)), Fault::Held(gate.clone())]);
    assert_eq!(fetch(&ilink, &client, &item["media"]).len(), 3 << 20);
    thread::scope(|scope| {
        let download = scope.spawn(|| fetch(&ilink, &client, &item["media"]));
        poll(PATIENCE, || gate.is_reached().then_some(())).unwrap();
        assert!(!download.is_finished());
        gate.open();
        assert_eq!(download.join().unwrap().len(), 3 << 20);
    });
}

#[test]
fn what_the_bot_uploads_opens_on_the_phone() {
    for full_urls in [true, false] {
        let (ilink, phone, client) = chatting();
        ilink.behave(|server| (server.gives_full_urls, server.needs_md5) = (full_urls, false));
        client.send(json!({"type": 2, "image_item": {"media": client.upload(&ilink, 1, b"image"), "mid_size": 16}}));
        client.send(json!({"type": 5, "video_item": {"media": client.upload(&ilink, 2, b"video"), "video_size": 16}}));
        let media = client.upload(&ilink, 3, b"file");
        client.send(json!({"type": 4, "file_item": {"media": media, "file_name": "问候.txt", "len": "4"}}));
        assert_eq!(phone.expect_media(Kind::Image).bytes, b"image");
        assert_eq!(phone.expect_media(Kind::Video).bytes, b"video");
        let file = phone.expect_media(Kind::File);
        assert_eq!((file.text.as_str(), file.bytes.as_slice()), ("问候.txt", &b"file"[..]));
    }
}

#[test]
fn some_accounts_cannot_upload() {
    let (ilink, _phone, client) = chatting();
    ilink.behave(|server| server.refuses_uploads = true);
    assert_eq!(client.call("getuploadurl", client.upload_request(3, b"file")), json!({"ret": -2}));
}
