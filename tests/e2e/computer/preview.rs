//! `/preview` and its tool, with the real Chromium.

use std::{fs, net::TcpListener, thread};

use axum::{
    Router,
    http::StatusCode,
    response::{Html, Redirect},
    routing::get,
};

use crate::support::{bot::Bot, ilink::Kind, sandbox::Agent, server::Server};

const GREEN: [u8; 3] = [0, 128, 0];

/// Like an app, it draws only what a script has fetched, and it is green only on a phone's screen.
const APP: &str = "<!doctype html><meta name=viewport content='width=device-width'><body><script>
    alert('hello');
    fetch('/colour').then(answer => answer.text()).then(colour => {
        document.body.style.background = innerWidth == 390 ? colour : 'red';
    })</script>";

fn site() -> Router {
    Router::new()
        .route("/", get(async || Html(APP)))
        .route("/colour", get(async || "green"))
        .route("/moved", get(async || Redirect::temporary("/")))
        .route("/login", get(async || Redirect::temporary("http://accounts.test/")))
        .route("/broken", get(async || (StatusCode::INTERNAL_SERVER_ERROR, Html("<script>render()</script>"))))
}

#[track_caller]
fn expect_app(bot: &Bot, said: &str) -> Vec<u8> {
    bot.phone.say(said);
    let bytes = bot.phone.expect_media(Kind::Image).bytes;
    let picture = image::load_from_memory(&bytes).unwrap().into_rgb8();
    assert_eq!((picture.dimensions(), picture.get_pixel(390, 844).0), ((780, 1688), GREEN), "{said}");
    bytes
}

#[test]
fn a_page_on_this_computer_is_shown_as_on_a_phone() {
    let (bot, server) = (Bot::with(Agent::Omp).log_in(), Server::reserve());
    let (_gates, port) = (bot.llm.take_orders(), server.address().port());
    bot.exchange(&format!("/preview {port}"), "没有服务在监听");
    server.serve(site());
    expect_app(&bot, &format!("/preview localhost:{port}/moved"));
    bot.phone.say(&format!("/preview :{port}/broken"));
    bot.phone.expect_media(Kind::Image);
    bot.phone.expect("HTTP 500");
    bot.phone.expect("render is not defined");
    bot.exchange(&format!("/preview {port}/login"), "跳转到了 accounts.test");
    bot.exchange("/preview https://accounts.test", "只能预览这台电脑");
    bot.exchange("/preview file:///notes.html", "不是端口或网址");
    assert!(bot.llm.requests().is_empty());

    let sent = expect_app(&bot, &format!(r#"call preview {{"url": "{port}"}}"#));
    let answer = bot.phone.expect("preview.png").text;
    let path = answer.split_whitespace().find(|word| word.ends_with("preview.png")).unwrap();
    assert_eq!(fs::read(path).unwrap(), sent);

    assert!(!bot.processes().iter().any(|process| process.command.contains("chromium")));
    let scratch = fs::read_dir(&bot.sandbox.env["TMPDIR"]).unwrap().flatten();
    assert_eq!(scratch.filter(|entry| entry.file_name().to_string_lossy().contains("preview")).count(), 0);
}

#[test]
fn a_server_that_listens_only_on_ipv6_is_found() {
    let (bot, listener) = (Bot::with(Agent::Omp).log_in(), TcpListener::bind("[::1]:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    listener.set_nonblocking(true).unwrap();
    thread::spawn(|| {
        let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), site()).await };
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve)
    });
    expect_app(&bot, &format!("/preview http://127.0.0.1:{port}/"));
}

#[test]
fn a_browser_that_is_missing_or_broken_is_reported() {
    let (bot, server) = (Bot::with(Agent::Omp), Server::reserve());
    let browser = bot.sandbox.home.join("browser");
    let bot = bot.env("CHROME_PATH", &browser).log_in();
    server.serve(site());
    let command = format!("/preview {}", server.address().port());
    bot.exchange(&command, "没找到 Chrome 或 Chromium");
    bot.sh(r"printf '#!/bin/sh\necho libnss3 is missing >&2\n' >~/browser; chmod +x ~/browser");
    bot.exchange(&command, "libnss3 is missing");
}
