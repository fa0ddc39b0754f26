//! Tests the WeChat channel as a whole, against a server on loopback whose answers the test writes.

use std::collections::{HashMap, VecDeque};

use axum::body::Bytes;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::*;
use crate::base::model::{CrewId, FileKind, OutFile, Person, PersonId, Role, SessionId, Time};

#[derive(Default)]
struct Server {
    /// The queued answers, by the last part of the path. A poll or a status request is held until there is one.
    answers: Mutex<HashMap<String, VecDeque<Response>>>,
    requests: Mutex<Vec<(Uri, Bytes)>>,
}

impl Server {
    fn answer(&self, call: &str, body: Value) {
        self.answer_raw(call, 200, body.to_string().into());
    }

    fn answer_raw(&self, call: &str, status: u16, body: Vec<u8>) {
        let response = (StatusCode::from_u16(status).unwrap(), body).into_response();
        self.answers.lock().entry(call.into()).or_default().push_back(response);
    }

    fn confirm(&self, user: &str, token: &str) {
        let status = json!({"status": "confirmed", "ilink_user_id": user, "ilink_bot_id": token, "bot_token": token});
        self.answer("get_qrcode_status", status);
    }

    fn seen(&self, call: &str) -> Vec<Bytes> {
        let requests = self.requests.lock();
        requests.iter().filter(|(uri, _)| uri.to_string().contains(call)).map(|(_, body)| body.clone()).collect()
    }

    fn seen_json(&self, call: &str) -> Vec<Value> {
        self.seen(call).iter().map(|body| serde_json::from_slice(body).unwrap()).collect()
    }

    async fn serve(self: Arc<Self>, uri: Uri, body: Bytes) -> Response {
        let call = uri.path().rsplit('/').next().unwrap().to_owned();
        self.requests.lock().push((uri, body));
        loop {
            if let Some(response) = self.answers.lock().get_mut(&call).and_then(VecDeque::pop_front) {
                return response;
            }
            match call.as_str() {
                "getupdates" | "get_qrcode_status" => sleep(Duration::from_millis(5)).await,
                "upload" => return [("x-encrypted-param", "handle")].into_response(),
                _ => {
                    let usual = r#"{"qrcode":"q","qrcode_img_content":"https://qr.test/q","typing_ticket":"t","upload_param":"p"}"#;
                    return usual.into_response();
                }
            }
        }
    }
}

struct Rig {
    server: Arc<Server>,
    weixin: Arc<Weixin>,
    events: mpsc::UnboundedReceiver<ChannelEvent>,
}

impl Rig {
    async fn new() -> Rig {
        let server = Arc::new(Server::default());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let handler = server.clone();
        let router = axum::Router::new().fallback(move |uri: Uri, body: Bytes| handler.clone().serve(uri, body));
        tokio::spawn(axum::serve(listener, router).into_future());
        let mut config = config::Config::default();
        (config.weixin.base_url, config.weixin.cdn_url) = (url.clone(), url);
        let config = config::LiveConfig::new(config);
        let (sender, events) = mpsc::unbounded_channel();
        Rig { server, weixin: Weixin::new(config, Lang::En, Store::in_memory(), sender), events }
    }

    /// Starts with a stored login whose last poll was long ago.
    async fn bound() -> (Rig, Chat) {
        let mut rig = Rig::new().await;
        let login = Login { user_id: "u".into(), bot_id: "b".into(), token: Secret::new("old"), base_url: None };
        let id = rig.weixin.store.save_login(&login, &Newcomer::Owner).unwrap().chat;
        rig.weixin.store.save_batch(id, "", None, Time(1)).unwrap();
        rig.weixin.clone().start();
        assert_eq!(rig.event().await, ChannelEvent::Online(id));
        let chat = Chat {
            is_group: false,
            is_named: true,
            id,
            channel: ChannelKind::WEIXIN,
            address: "u".into(),
            name: "u".into(),
            person: Person { id: PersonId(1), role: Role::Owner },
            crew: CrewId(1),
            session: SessionId(1),
            reply_token: Some(Secret::new("context")),
        };
        (rig, chat)
    }

    async fn event(&mut self) -> ChannelEvent {
        timeout(Duration::from_secs(30), self.events.recv()).await.unwrap().unwrap()
    }

    async fn shows(&self, state: Link, qr_code: bool) {
        until(|| matches!(&self.weixin.health()[..], [row] if row.state == state && row.qr_url.is_some() == qr_code))
            .await;
    }

    fn token(&self) -> String {
        self.weixin.store.bindings().unwrap()[0].login.token.expose().to_owned()
    }
}

async fn until(condition: impl Fn() -> bool) {
    let met = async {
        while !condition() {
            sleep(Duration::from_millis(5)).await;
        }
    };
    timeout(Duration::from_secs(30), met).await.unwrap();
}

#[tokio::test]
async fn signs_in_after_an_expired_code_and_wrong_digits() {
    let rig = Rig::new().await;
    rig.server.answer("get_qrcode_status", json!({"status": "expired"}));
    rig.weixin.clone().start();
    assert!(!rig.weixin.submit_code("1"));
    for (typed, sent) in [("11", "verify_code=11"), ("２２\n", "verify_code=22")] {
        rig.server.answer("get_qrcode_status", json!({"status": "confirmed_but_need_verifycode"}));
        rig.shows(Link::WaitingForCode, true).await;
        assert!(rig.weixin.submit_code(typed));
        until(|| rig.server.seen(sent).len() == 1).await;
    }
    rig.server.confirm("u", "new");
    rig.shows(Link::Connected, false).await;
    assert_eq!((rig.token(), rig.server.seen("get_bot_qrcode").len()), ("new".into(), 2));
}

#[tokio::test]
async fn follows_a_redirect_with_the_configured_scheme() {
    let (rig, elsewhere) = (Rig::new().await, Rig::new().await);
    let host = elsewhere.weixin.config.get().weixin.base_url.trim_start_matches("http://").to_owned();
    rig.server.answer("get_qrcode_status", json!({"status": "scaned_but_redirect", "redirect_host": host}));
    elsewhere.server.confirm("u", "new");
    rig.weixin.clone().start();
    rig.shows(Link::Connected, false).await;
    assert_eq!(rig.token(), "new");
}

#[tokio::test]
async fn reports_the_time_away_then_the_message_and_echoes_the_cursor() {
    let (mut rig, chat) = Rig::bound().await;
    let message = json!({"message_id": 1, "from_user_id": "u", "item_list": [{"text_item": {"text": "hi"}}]});
    rig.server.answer("getupdates", json!({"msgs": [message], "get_updates_buf": "next"}));
    assert!(matches!(rig.event().await, ChannelEvent::WasAway { from: Time(1), .. }));
    assert_eq!(rig.event().await, ChannelEvent::Received(chat.id));
    until(|| rig.server.seen("getupdates").len() == 2).await;
    assert_eq!(rig.server.seen_json("getupdates")[1]["get_updates_buf"], "next");
}

#[tokio::test]
async fn a_stale_token_is_replaced_only_by_the_same_person() {
    let (mut rig, chat) = Rig::bound().await;
    rig.server.answer("sendmessage", json!({"errcode": -14}));
    assert_eq!(rig.weixin.send(&chat, "c", "hi").await, SendOutcome::Offline);
    rig.shows(Link::Expired, true).await;
    rig.server.confirm("stranger", "theirs");
    until(|| rig.server.seen("get_bot_qrcode").len() == 2).await;
    assert_eq!(rig.token(), "old");
    rig.server.confirm("u", "new");
    assert_eq!(rig.event().await, ChannelEvent::Online(chat.id));
    rig.shows(Link::Connected, false).await;
    assert_eq!(rig.token(), "new");
}

#[tokio::test]
async fn a_token_that_the_server_wrongly_vouched_for_is_not_offered_again() {
    let (rig, _) = Rig::bound().await;
    rig.server.answer("get_qrcode_status", json!({"status": "binded_redirect"}));
    rig.server.answer("getupdates", json!({"ret": -14}));
    rig.server.answer("getupdates", json!({"ret": -14}));
    until(|| rig.server.seen("get_bot_qrcode").len() == 2).await;
    let offered: Vec<_> =
        rig.server.seen_json("get_bot_qrcode").iter().map(|body| body["local_token_list"].clone()).collect();
    assert_eq!(offered, [json!(["old"]), json!([])]);
}

#[tokio::test]
async fn a_further_binding_gives_up_after_three_codes() {
    let (rig, _) = Rig::bound().await;
    (0..3).for_each(|_| rig.server.answer("get_qrcode_status", json!({"status": "expired"})));
    let (mut events, mut last) =
        (rig.weixin.clone().bind(Newcomer::Guest { name: None, may_run_unconfined: false }), None);
    while let Some(event) = events.recv().await {
        last = Some(event);
    }
    assert_eq!((last, rig.server.seen("get_bot_qrcode").len()), (Some(BindEvent::Failed(Lang::En.scan_gave_up(3))), 3));
}

#[tokio::test]
async fn a_sent_file_can_be_fetched_back_despite_passing_faults() {
    let (rig, chat) = Rig::bound().await;
    let folder = tempfile::tempdir().unwrap();
    let (path, copy) = (folder.path().join("out"), folder.path().join("in"));
    let bytes: Vec<u8> = (0..600_001u32).map(|n| (n % 251) as u8).collect();
    std::fs::write(&path, &bytes).unwrap();
    rig.server.answer_raw("upload", 503, Vec::new());
    rig.server.answer("sendmessage", json!({"message_id": 5}));
    let file = OutFile { kind: FileKind::File, name: "报告.bin".into(), path };
    let upload = rig.weixin.upload(&chat, &file).await.unwrap();
    assert_eq!(rig.weixin.send_file(&chat, "c", &file, &upload).await, SendOutcome::Accepted(Some("5".into())));

    let items = &rig.server.seen_json("sendmessage")[0]["msg"]["item_list"];
    let batch = json!({"msgs": [{"from_user_id": "u", "item_list": items}]}).to_string();
    let login = &rig.weixin.store.bindings().unwrap()[0].login;
    let reader = parse::Reader { login, now: Time(0), is_backlog: false, earlier_text: &|_| None };
    let remote = reader.messages(batch.as_bytes()).remove(0).attachments.remove(0);
    rig.server.answer_raw("download", 500, Vec::new());
    rig.server.answer_raw("download", 200, rig.server.seen("/upload?")[1].to_vec());
    assert_eq!(rig.weixin.fetch(&remote, &copy, 600_000).await, Err(FetchError::TooLarge));
    assert_eq!(rig.weixin.fetch(&remote, &copy, 600_001).await.map(|file| file.size), Ok(600_001));
    assert!(std::fs::read(copy).unwrap() == bytes);
}

#[tokio::test]
async fn a_failed_clear_is_repeated_and_stopping_clears_too() {
    let (rig, chat) = Rig::bound().await;
    let statuses =
        || rig.server.seen_json("sendtyping").iter().map(|body| body["status"].as_u64().unwrap()).collect::<Vec<_>>();
    rig.weixin.set_typing(&chat, true);
    until(|| statuses() == [1]).await;
    rig.server.answer_raw("sendtyping", 500, Vec::new());
    rig.weixin.set_typing(&chat, false);
    until(|| statuses() == [1, 2, 2]).await;
    rig.weixin.set_typing(&chat, true);
    until(|| statuses() == [1, 2, 2, 1]).await;
    rig.weixin.stop().await;
    until(|| statuses() == [1, 2, 2, 1, 2] && rig.server.seen("notifystop").len() == 1).await;
    assert_eq!(rig.server.seen("getconfig").len(), 1);
}
