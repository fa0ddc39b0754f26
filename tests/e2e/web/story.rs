//! Logging in, and one visit to every part of the page.

use std::fs;

use axum::{Router, http::HeaderMap, response::Html};
use serde_json::json;

use crate::support::{
    bot::Bot, browser::Browser, http::Http, ilink::LoginStep, llm::Gates, sandbox::Agent, server::Server,
};

const PUBLIC: &str = "https://crew.test";

struct Story {
    page: Browser,
    bot: Bot,
    gates: Gates,
    site: String,
}

#[test]
fn the_owner_watches_and_answers_on_the_page_and_others_see_only_what_is_shared() {
    // The page's origin, and so its login, has to outlast a restart.
    let port = Server::reserve();
    let config = format!("[http]\npublic_url = '{PUBLIC}'\nlisten = '{}'", port.address());
    let mut bot = Bot::with(Agent::Claude).config(&config);
    let gates = bot.llm.take_orders();
    bot.launch();
    bot.expect_status("/channels/0/state", "waiting_for_scan");
    let mut story = Story { page: bot.browser(), site: bot.stranger().site, bot, gates };
    story.log_in_to_the_page_and_then_to_wechat();
    story.follow_a_chat_live();
    let links = story.approve_a_call();
    story.follow_a_ticket();
    story.search_and_count();
    story.work_the_hub();
    story.use_a_phone_in_english();
    story.lend_an_agent_a_token();
    story.share(links);
}

#[test]
fn a_server_on_another_port_gets_the_cookie_and_reads_nothing_with_it() {
    let bot = Bot::start_without_agent();
    let (mut page, site) = (bot.browser(), bot.stranger().site);
    let other = Server::reserve();
    let show_cookies = async |headers: HeaderMap| Html(format!("<p>{}</p>", headers["cookie"].to_str().unwrap()));
    other.serve(Router::new().route("/", axum::routing::get(show_cookies)));
    let link = bot.output_of(&["web"]);
    page.open(&link);
    page.see(".session", ".default");

    page.tab(1);
    page.open(&format!("http://{}", other.address()));
    let cookie = page.evaluate("document.body.innerText").as_str().unwrap().to_owned();
    let (name, token) = cookie.split_once('=').unwrap();
    assert_eq!(page.evaluate("localStorage.length"), 0);
    for thief in [bot.stranger().with("cookie", &cookie), bot.stranger().bearing(token)] {
        for path in ["page/crew", "page/sessions/1/talks/c2", "page/events", "page/status/qr/0", "hub/events", "me"] {
            assert_eq!(thief.status_of(&format!("/api/{path}")), 403, "{path}");
        }
    }
    let read = format!("fetch('{site}/api/page/crew', {{credentials: 'include'}}).then(() => 'read', () => 'refused')");
    assert_eq!(page.evaluate(&read), "refused");

    // Neither a cookie nor a key of its making, nor the used link, locks the owner out.
    page.evaluate(&format!("document.cookie = '{name}=planted; path=/api'"));
    for address in [format!("{site}/#key=planted"), link] {
        page.open(&address);
        page.see(".session", ".default");
    }
    bot.phone.ask("/session new live");
    page.see(".session", ".live");
}

#[test]
fn logging_out_works_in_every_tab_and_without_a_key_or_a_login() {
    // The page's origin has to outlast a restart.
    let port = Server::reserve();
    let mut bot = Bot::with(Agent::None).config(&format!("http.listen = '{}'", port.address())).log_in();
    let (mut page, site) = (bot.browser(), bot.stranger().site);
    let logins = |bot: &Bot| bot.query::<i64>("SELECT count(*) FROM passes WHERE pass = '\"browser\"'")[0];
    let log_in = |page: &mut Browser, bot: &Bot| {
        page.open(&bot.output_of(&["web"]));
        page.see(".session", ".default");
    };
    let ask_to_log_out = |page: &mut Browser| {
        page.click(".tabs button", "");
        page.click("dialog button", "退出登录");
        page.see("dialog .danger", "退出登录");
    };

    log_in(&mut page, &bot);
    page.tab(1);
    log_in(&mut page, &bot);
    assert_eq!(logins(&bot), 1, "a new login replaces the browser's old one");
    page.tab(0);
    page.see(".session", ".default");
    bot.restart();
    bot.phone.ask("/session new later");
    page.see(".session", ".later");
    ask_to_log_out(&mut page);
    page.click("dialog .danger", "");
    page.see(".empty", "wecrew web");
    page.tab(1);
    page.see(".empty", "wecrew web");
    assert_eq!((logins(&bot), page.evaluate("localStorage.getItem('key')")), (0, json!(null)));

    log_in(&mut page, &bot);
    page.evaluate("localStorage.clear()");
    page.open(&format!("{site}/?again"));
    page.see(".empty", "wecrew web");
    assert_eq!(logins(&bot), 1);
    page.click(".empty button", "退出登录");
    bot.wait_until("the login to end", || logins(&bot) == 0);
    page.miss(".empty button", "退出登录");

    // Whether the page sees the end of the login first or not, it comes to the door.
    log_in(&mut page, &bot);
    ask_to_log_out(&mut page);
    page.evaluate("void (window.leave = document.querySelector('dialog .danger'))");
    bot.database().execute("UPDATE passes SET expires_at = 0", []).unwrap();
    page.evaluate("void setTimeout(() => leave.click())");
    page.see(".empty", "wecrew web");
    page.tab(0);
    page.until("localStorage.getItem('key') === null");
    assert_eq!(page.evaluate("document.querySelector('.toast')"), json!(null));
}

impl Story {
    fn log_in_to_the_page_and_then_to_wechat(&mut self) {
        let Story { page, bot, site, .. } = self;
        assert_eq!(bot.stranger().get("/").status, 401);
        page.open(site);
        page.see(".empty", "wecrew web");
        page.open(bot.output_of(&["web"]).lines().next().unwrap());
        page.see(".talk .empty", "还没有对话");
        page.click(".tabs a", "状态");
        page.until("document.querySelector('.login img')?.naturalWidth > 0");
        bot.ilink.script_login([LoginStep::Confirm("owner")]);
        page.see(".pill", "已连接");
        page.click(".tabs a", "会话");
    }

    fn follow_a_chat_live(&mut self) {
        let Story { page, bot, gates, .. } = self;
        let said = "say **部署**好了 <img src=x> ![图](http://other.test/a.png)\n```sh\necho \"hi\"\n```";
        bot.phone.ask(said);
        page.see(".line.other", "say **部署**好了 <img src=x>");
        page.see(".line.own strong", "部署");
        page.see(".line.own .prose p", "<img src=x>");
        page.see(".line.own .code .string", "\"hi\"");
        assert_eq!(page.evaluate("document.querySelectorAll('.lines img').length"), 0);

        bot.phone.say("hold draft");
        page.see(".own .draft", "draft begun");
        page.see(".talk-head .pill.working .timer", ":");
        page.click(".tabs a", "用量");
        page.see("h1", "用量");
        gates.open("draft");
        bot.phone.expect("draft begun and finished");
        page.see(".tabs .badge", "1");
        page.click(".tabs a", "会话");
        page.see(".own .bubble", "draft begun and finished");
        bot.wait_until("it to be read everywhere", || {
            bot.http().get("/api/page/crew").json[0]["talks"][0]["unread"] == 0
        });

        page.fill(".composer textarea", "say 只在网页上");
        page.press("Enter");
        page.see(".own .bubble", "只在网页上");
        assert!(bot.phone.ask("/ping").starts_with("pong"), "the chat hears nothing of it");
        let flood = bot.http().post("/api/page/sessions/1/messages", json!({"id": "a", "text": "x".repeat(1 << 20)}));
        assert_eq!(flood.json["error"]["code"], "payload_too_large");
    }

    /// Gives the paths of the links to the approval and to its turn.
    fn approve_a_call(&mut self) -> [String; 2] {
        let Story { page, bot, .. } = self;
        fs::write(bot.workspace.join("old.txt"), "one\n").unwrap();
        let asked = bot.phone.ask("run rm -rf old.txt; echo two > new.txt; echo moved-$((1+1))");
        page.see(".session .preview", "等你回应");
        page.click(".approval a", "详情");
        page.see(".approval", "会删除文件");
        page.click(".choices button", "允许一次");
        let answered = bot.phone.expect("got: ").text;
        page.see(".approval .pill", "允许一次");
        page.see(".patch .added", "two");
        page.click(".heading .icon-button", "");
        page.click(".calls summary", "1 次工具调用");
        page.click(".call", "rm -rf old.txt");
        page.see(".section:has(h2:text('结果'))", "moved-2");
        page.see(".patch .removed", "one");
        [asked, answered].map(|text| path_of_link(&text))
    }

    fn follow_a_ticket(&mut self) {
        let Story { page, bot, .. } = self;
        let members = json!([{"to": "coder", "task": "say RESULT: 写完了"}]);
        bot.phone.say(&format!("call ticket {}", json!({"title": "问候语", "members": members})));
        bot.phone.expect("echo: RESULT: 写完了");
        page.click(".tabs a", "任务");
        page.click(".rows a", "问候语");
        page.click(".timeline li:first-child .when", "");
        page.see(".own .bubble", "say RESULT");
        page.click(".line.other .byline a", ".coder");
        page.see(".talk-head h1", ".coder");
        page.click(".line.other summary", "wecrew 附加");
        page.see(".added-text", "RESULT:");
        page.see(".card", "claude-");
        bot.phone.ask("/cron 每周三下午3点 提醒我写周报");
        page.click(".session", ".default");
        page.see(".card .item", "写周报");
        page.click(".tabs a", "关系");
        page.see(".node", ".coder");
        let edges = "['spawned', 'talked'].map((kind) => document.querySelectorAll(`path.${kind}`).length)";
        assert_eq!(page.evaluate(edges), json!([1, 3]));
    }

    fn search_and_count(&mut self) {
        let Story { page, bot, .. } = self;
        page.press("Control+k");
        page.fill(".search input", "cod");
        page.see(".results .name", ".coder");
        page.fill(".search input", "署");
        page.see(".results mark", "署");
        page.press("Enter");
        page.see(".is-found .own", "部署");
        let found = |query: &str| {
            bot.http().get(&format!("/api/page/search?q={query}")).json["lines"].as_array().unwrap().len()
        };
        assert_eq!(["%22HI%22 部署", "%25", "answers"].map(found), [2, 0, 0], "words are only words");
        page.click(".tabs a", "用量");
        page.see("table", ".coder");
        assert_eq!(page.evaluate("document.querySelectorAll('.bars i').length"), 30);
    }

    fn work_the_hub(&mut self) {
        let Story { page, bot, .. } = self;
        page.click(".tabs a", "任务");
        page.click(".button", "新建任务");
        page.fill("[name=objective]", "say 第一稿");
        page.fill("[name=workspace]", "/no/such/folder");
        page.click(".button", "交办");
        page.see(".toast", "/no/such/folder");
        page.fill("[name=workspace]", bot.workspace.to_str().unwrap());
        page.click(".button", "交办");
        page.see(".heading .pill", "待验收");
        page.fill(".review textarea", "hold rework");
        page.click(".button", "退回重做");
        page.see(".timeline", "hold rework");
        page.see(".heading .pill", "进行中");
        self.gates.open("rework");
        page.see(".heading .pill", "待验收");
        page.fill(".review textarea", "测试都过了");
        page.click(".review .button", "验收");
        page.see(".timeline li:has(.good)", "测试都过了");

        let task = bot.http().post("/api/hub/tasks", json!({"taskId": "from-a-script", "objective": "hold ever"}));
        assert_eq!(task.status, 200, "{task:?}");
        page.click(".tabs a", "任务");
        page.click(".rows a", "from-a-script");
        page.click(".button", "取消任务");
        page.click("dialog .danger", "");
        page.see(".heading .pill", "已取消");
    }

    fn use_a_phone_in_english(&mut self) {
        let Story { page, bot, .. } = self;
        page.click(".tabs button", "");
        page.click("dialog button", "深色");
        page.click("dialog button", "English");
        page.see(".tabs a", "Sessions");
        page.press("Escape");
        page.until("document.documentElement.dataset.theme === 'dark'");
        page.resize(390, 780);
        page.click(".tabs a", "Sessions");
        page.click(".session", ".default");
        page.miss(".roster", "");
        bot.restart();
        page.open(&format!("{}/#/s/1/c2", self.site));
        page.see(".line", "只在网页上");
        assert_eq!(page.evaluate("[document.documentElement, document.querySelector('.scroller')].some((it) => it.scrollWidth > it.clientWidth)"), false);
    }

    fn lend_an_agent_a_token(&mut self) {
        let Story { bot, .. } = self;
        let asking = format!("WECREW_HOME={} {} web > token", bot.home.display(), env!("CARGO_BIN_EXE_wecrew"));
        bot.exchange(&format!("run {asking}"), "请求批准");
        bot.exchange("1", "got: ");
        let agent = bot.stranger().bearing(&fs::read_to_string(bot.workspace.join("token")).unwrap());
        assert_eq!(agent.get("/api/me").json["agent"], "default");
        let coder = bot.query::<i64>("SELECT id FROM sessions WHERE name = 'coder'")[0];
        let reads = ["sessions/1", &format!("sessions/{coder}"), "status", "usage?days=1"]
            .map(|path| agent.get(&format!("/api/page/{path}")).status);
        assert_eq!(reads, [200, 403, 403, 403]);
        let added = |http: &Http| {
            http.get(&format!("/api/page/sessions/1/talks/s{coder}")).json["lines"][0]["added"]
                .as_str()
                .unwrap()
                .contains("RESULT:")
        };
        assert_eq!([added(&bot.http()), added(&agent)], [true, false], "the other's memory may be in that");
        bot.exchange("run rm -rf new.txt", "请求批准");
        let path = format!("/api/page/questions/{}", bot.query::<i64>("SELECT max(id) FROM questions")[0]);
        assert_eq!(agent.post(&path, json!({"options": [0]})).status, 403);
        assert_eq!(bot.http().post(&path, json!({"options": [7]})).status, 400);
        assert_eq!(bot.http().post(&path, json!({"text": "留着"})).status, 200);
        bot.phone.expect("留着");
    }

    fn share(&mut self, [approval, turn]: [String; 2]) {
        let Story { page, bot, site, .. } = self;
        let conversation = path_of_link(&bot.phone.ask("/share"));
        bot.exchange("say 分享之后", "分享之后");
        page.open(&format!("{site}{conversation}"));
        page.see(".line", "run rm -rf new.txt");
        page.miss(".line", "只在网页上");
        page.miss(".line", "分享之后");
        page.miss(".calls, .tabs", "");
        page.open(&format!("{site}{turn}"));
        page.click(".calls summary", "");
        page.click(".call", "rm -rf old.txt");
        page.see(".code", "moved-2");
        page.open(&format!("{site}{approval}"));
        page.see(".approval", "Allow once");
        page.see(".approval small", "Web page");

        let reader = bot.stranger().bearing(turn.rsplit('/').next().unwrap());
        let reads =
            ["shared", "shared?call=2", "crew", "turns/1"].map(|path| reader.get(&format!("/api/page/{path}")).status);
        assert_eq!(reads, [200, 403, 403, 403]);
        rusqlite::Connection::open(bot.home.join("wecrew.db"))
            .unwrap()
            .execute("UPDATE passes SET expires_at = 0", [])
            .unwrap();
        page.open(&format!("{site}{turn}"));
        page.see(".empty", "7");
    }
}

fn path_of_link(message: &str) -> String {
    let (_, link) = message.split_once(PUBLIC).unwrap_or_else(|| panic!("no link in {message}"));
    link.split_whitespace().next().unwrap().to_owned()
}
