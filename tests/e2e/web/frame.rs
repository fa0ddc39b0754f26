//! What is around the views: the connection, what waits, notifications, navigation, bad addresses and logging in.

use serde_json::json;

use crate::support::{
    bot::Bot,
    browser::Browser,
    gateway::{Gateway, Mishap},
    ilink::Stale,
    sandbox::Agent,
};

const IS_STALE: &str = "document.querySelector('.offline').innerText.includes('可能已经过时')";
const IS_FRESH: &str = "document.querySelector('.offline').innerText === ''";
/// Playwright keeps every tab in view, so a test tells the page otherwise.
const HIDE: &str = "Object.defineProperty(document, 'hidden', { value: true, configurable: true });
                    document.dispatchEvent(new Event('visibilitychange'))";
const SHOW: &str = "delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))";
const API: &str = "import(document.querySelector('script').src.replace('main.js', 'api.js'))";

fn shows(selector: &str, text: &str) -> String {
    format!("[...document.querySelectorAll({})].some((it) => it.innerText.includes({}))", json!(selector), json!(text))
}

fn add_hub_task(bot: &Bot, name: &str, objective: &str) {
    let task = bot.http().post("/api/hub/tasks", json!({"taskId": name, "objective": objective}));
    assert_eq!(task.status, 200, "{task:?}");
}

#[test]
fn behind_a_proxy_that_stalls_and_drops_the_page_says_so_and_comes_back() {
    let gateway = Gateway::reserve();
    let bot = Bot::with(Agent::Claude).config(&format!("http.public_url = '{}'", gateway.url())).log_in();
    let gates = bot.llm.take_orders();
    gateway.serve(&bot.sandbox, bot.status_json()["http"].as_str().unwrap().parse().unwrap());
    let mut page = bot.browser();
    page.drive("await context.clock.install()");
    page.open(bot.output_of(&["web"]).split_whitespace().find(|link| link.starts_with("https://")).unwrap());
    page.see(".talk-head .pill", "空闲");

    // The network goes silent, and an approval comes meanwhile.
    gateway.spoil("/", Mishap::Stall);
    gateway.stall_connections();
    bot.exchange("run rm -rf old.txt", "请求批准");
    page.hurry_until(IS_STALE);
    page.see(".talk-head .pill", "空闲");
    page.audit("stale");
    gateway.mend();
    page.hurry_until(&format!("{IS_FRESH} && {}", shows(".talk-head .pill", "等你回应")));
    page.until("document.title.startsWith('(1) ')");
    bot.exchange("2", "got: ");

    gateway.spoil("/", Mishap::BadGateway);
    gateway.drop_connections();
    page.hurry_until(IS_STALE);
    bot.phone.ask("/session new after-502");
    gateway.mend();
    page.hurry_until(&format!("{IS_FRESH} && {}", shows(".session", ".after-502")));

    // One read stalls while the stream is well.
    gateway.spoil("GET /api/page/crew", Mishap::Stall);
    bot.phone.ask("/session new after-stall");
    bot.wait_until("a read to stall", || gateway.spoilt() > 0);
    gateway.mend();
    page.hurry_until(&format!("{IS_FRESH} && {}", shows(".session", ".after-stall")));

    page.drive("await context.setOffline(true)");
    page.hurry_until(IS_STALE);
    page.drive("await context.setOffline(false)");
    page.hurry_until(IS_FRESH);

    // The stream's reader throws.
    page.evaluate(
        "window.reportError = (error) => (window.reported = error.message);
         const { decode } = TextDecoder.prototype;
         TextDecoder.prototype.decode = () => { TextDecoder.prototype.decode = decode; throw new Error('odd') }; 0",
    );
    bot.phone.ask("/session new after-error");
    page.hurry_until(&format!("window.reported === 'odd' && {IS_FRESH} && {}", shows(".session", ".after-error")));

    // An action on which the daemon works for long is waited for, and so is a download that creeps.
    add_hub_task(&bot, "slow", "hold slow");
    gates.wait_at("slow");
    page.evaluate(&format!(
        "window.inquiries = 0; const {{ fetch }} = window;
         window.fetch = (to, how) => fetch(to, how).finally(() => (inquiries += to.includes('/pending/')));
         void {API}.then((it) => it.api('/api/hub/tasks/slow/wait')).then(JSON.stringify, String).then((it) => (window.waited = it))"
    ));
    page.hurry_until("inquiries >= 3 || window.waited");
    gates.open("slow");
    page.until("window.waited");
    assert!(page.evaluate("waited").as_str().unwrap().contains(r#""taskId":"slow""#));
    gateway.spoil("client.js", Mishap::Trickle);
    page.evaluate(&format!(
        "window.loaded = 0; const {{ open }} = XMLHttpRequest.prototype;
         XMLHttpRequest.prototype.open = function (how, to) {{
           if (to.endsWith('.js')) this.addEventListener('progress', (it) => (loaded = it.loaded));
           open.call(this, how, to) }};
         void {API}.then((it) => it.request('/api/hub/client.js')).then((it) => it.text(), String).then((it) => (window.file = it))"
    ));
    gateway.pass_piece();
    for _ in 0..3 {
        let loaded = page.evaluate("loaded");
        gateway.pass_piece();
        page.until(&format!("loaded > {loaded}"));
        page.drive("await context.clock.fastForward(5000)");
    }
    (0..100).for_each(|_| gateway.pass_piece());
    page.until("window.file");
    assert_eq!(page.evaluate("file"), include_str!("../../../clients/js/hub.js"));

    // A message arrives and its reply is lost, so the person sends it again.
    gateway.spoil("/messages HTTP", Mishap::LoseReply);
    page.fill(".composer textarea", "say 只说一次");
    page.press("Enter");
    page.hurry_until(&shows("body", "没有收到 wecrew 的回应"));
    let runs = || bot.query::<i64>("SELECT count(*) FROM turns WHERE request LIKE '%只说一次%'")[0];
    bot.wait_until("the message to run", || runs() == 1);
    assert_eq!(page.evaluate("document.querySelector('.composer textarea').value"), "say 只说一次");
    gateway.mend();
    page.click(".composer textarea", "");
    page.press("Enter");
    page.until("document.querySelector('.composer textarea').value === ''");
    page.fill(".composer textarea", "say 下一句");
    page.press("Enter");
    page.see(".line.own", "下一句");
    assert_eq!(runs(), 1);
}

#[test]
fn all_that_waits_is_in_one_list_and_is_announced_once_by_hidden_tabs() {
    const TITLES: &str = "navigator.serviceWorker.getRegistration('/page/latest/app/')
        .then((it) => it.getNotifications()).then((all) => all.map((it) => it.title).sort().join())";
    let mut bot = Bot::with(Agent::Claude).log_in();
    let gates = bot.llm.take_orders();
    bot.phone.say("hold crash");
    gates.wait_at("crash");
    bot.kill();
    bot.resume();
    let (mut page, site) = (bot.browser_on("profile").logged_in(&bot), bot.stranger().site);
    let faults = page.drive(
        "const chromium = await context.newCDPSession(page);
         const { errors } = await chromium.send('Page.getAppManifest');
         return [...errors, ...(await chromium.send('Page.getInstallabilityErrors')).installabilityErrors]",
    );
    assert_eq!(faults, json!([]), "the page can be installed");
    let icon = page.evaluate("document.querySelector('[rel=apple-touch-icon]').getAttribute('href')");
    assert_eq!(bot.stranger().get(icon.as_str().unwrap()).headers["content-type"], "image/png");

    page.click(".tabs a", "待处理");
    page.see(".matter", ".default 等你决定");
    page.click(".matter .buttons button:nth-child(2)", "");
    page.see(".empty", "没有等你的事");
    page.drive("await context.grantPermissions(['notifications'])");
    page.click(".notifying button", "开启通知");
    page.see(".notifying", "通知已开启");
    // There are more tabs than a browser has connections to one site.
    let note_notifications = "const { showNotification } = ServiceWorkerRegistration.prototype;
        ServiceWorkerRegistration.prototype.showNotification = function (title, more) {
          const note = () => (localStorage.shown = (localStorage.shown ?? '') + title + ';');
          return showNotification.call(this, title, more).then(note) }; 0";
    for tab in 0..7 {
        page.tab(tab);
        page.open(&format!("{site}/#/tasks"));
        page.see("h1", "任务");
        page.evaluate(note_notifications);
        page.evaluate(HIDE);
    }
    // The tab with the stream goes, and another takes over.
    page.drive("await page.goto('about:blank')");
    page.tab(0);
    bot.exchange("run rm -rf 一个名字很长很长很长很长很长很长很长很长很长很长很长很长很长很长的目录", "请求批准");
    page.until("localStorage.shown");
    assert_eq!(page.evaluate(TITLES), ".default 请求批准");
    page.until("document.title === '(1) 任务 · wecrew'");
    // Chromium's protocol cannot click a notification, so the worker is handed the event. It may then not focus the tab.
    page.drive(
        "for (const other of context.pages().slice(1)) await other.close();
         await context.serviceWorkers()[0].evaluate(async () => {
           const [notification] = await registration.getNotifications();
           WindowClient.prototype.focus = ExtendableEvent.prototype.waitUntil = () => {};
           dispatchEvent(new NotificationEvent('notificationclick', { notification }));
         })",
    );
    page.until("location.hash === '#/waiting'");
    page.evaluate(SHOW);
    page.see(".matter", "rm -rf 一个名字");
    page.evaluate(HIDE);

    add_hub_task(&bot, "done", "say RESULT: 第一稿 2*3*4");
    add_hub_task(&bot, "asking", "ask one");
    page.until("localStorage.shown.includes('待验收') && localStorage.shown.includes('在问你')");
    bot.phone.ask("/session new writer");
    bot.phone.say("hold long");
    gates.wait_at("long");
    bot.phone.say("say 排队的话");
    bot.wait_until("it to be queued", || bot.query::<i64>("SELECT id FROM turns WHERE state = 'queued'").len() == 1);
    bot.phone.say("/stop");
    page.until("localStorage.shown.includes('.writer 有 1 条消息暂缓')");
    assert_eq!(page.evaluate("localStorage.shown.match(/请求批准/g).length"), 1);
    let parked =
        "UPDATE deliveries SET state = 'parked' WHERE id = (SELECT min(id) FROM deliveries WHERE state = 'sent')";
    assert_eq!(bot.database().execute(parked, []), Ok(1));
    bot.phone.expire_token(Stale::InErrcode);
    page.evaluate(SHOW);
    page.see(".matters a[href='#/status']", "微信的登录已失效");
    page.see(".matter:has-text('Which colour?') .faint", "任务接口");
    page.see(".matters a[href='#/held/2']", "1 条消息可能没送到");
    page.see(".matters a[href^='#/task/']", "say RESULT: 第一稿 2*3*4");
    page.see(".matters a[href^='#/s/']", "say 排队的话");
    page.see(".tabs a[href='#/waiting'] .badge", "6");
    page.audit("waiting");
    page.resize(390, 780);
    page.audit("waiting-phone");
    page.evaluate("localStorage.language = 'en'; localStorage.theme = 'dark'");
    page.drive("await page.reload()");
    page.see(".matter", "asks for approval");
    page.audit("waiting-phone-dark");

    // The focus outlasts a redraw, and does not pass from an answered question to another's buttons.
    page.drive("await page.locator('.matter button', { hasText: 'green' }).focus()");
    assert_eq!(bot.http().post("/api/hub/tasks/done/cancel", json!({})).status, 200);
    page.miss(".matters a", "第一稿");
    page.see(":focus", "green");
    page.press("Enter");
    page.miss(".matter", "Which colour?");
    page.miss("button:focus", "");
    page.until(&format!("{TITLES}.then((it) => !it.includes('在问你'))"));
    page.click(".matter .choices button", "");
    page.miss(".matter", "");
}

#[test]
fn a_phone_logs_in_by_pasting_and_finds_its_way_in_either_language() {
    let bot = Bot::start_without_agent();
    let (mut page, site) = (bot.browser_on("phone"), bot.stranger().site);
    let paste = |page: &mut Browser, text: &str| {
        page.fill(".empty input", text);
        page.press("Enter");
    };
    page.open(&site);
    paste(&mut page, "hello");
    page.see(".trouble", "这不是登录链接");
    paste(&mut page, &format!("{site}/login/old"));
    page.see(".trouble", "已经用过或过期");
    page.audit("login-phone");
    paste(&mut page, &bot.output_of(&["web"]).replace('\n', " "));
    page.see(".session", ".default");

    page.click(".tabs button", "更多");
    page.click("dialog a", "定时");
    page.click(".button", "新建定时任务");
    page.fill("dialog [name=text]", "写到一半");
    page.drive("await page.goBack()");
    page.miss("dialog", "");
    page.see("h1", "定时任务");
    page.click(".tabs button", "更多");
    page.click("dialog button", "深色");
    page.audit("more-phone-dark");
    assert_eq!(page.evaluate("document.querySelector('[name=theme-color]').content"), "#111418");
    page.click("dialog button", "English");
    page.see("h1", "Schedules");
    page.click(".button", "New schedule");
    page.until("document.querySelector('dialog [name=text]')?.value === '写到一半'");
    page.press("Escape");
    page.miss("dialog", "");
    page.evaluate("history.back()");
    page.see(".session", ".default");

    let nowhere = "the address is wrong";
    for (address, words) in [
        ("/#/task/abc", nowhere),
        ("/#/turn/999", nowhere),
        ("/#/s/1/zz", nowhere),
        ("/#/waiting/x", nowhere),
        ("/#/nonsense", "no such address"),
        ("/nonsense", "no such address"),
        ("/shared/%FF", "no such address"),
    ] {
        page.open(&format!("{site}{address}"));
        page.see("main.empty", words);
        page.click("main.empty a", "Go to the start");
        page.see(".session", ".default");
    }
    page.open(&format!("{site}/#/usage/999"));
    page.see("h1", "Usage");
    page.open(&format!("{site}/shared/none"));
    page.see("main.empty", "This link has ended");
    page.open(&format!("{site}/#/nonsense"));
    page.see("main.empty", "no such address");
    page.audit("no-such-page-phone");

    // A desktop, by keyboard alone.
    page.resize(1360, 800);
    page.open(&format!("{site}/?again#/waiting"));
    page.see("h1", "Waiting for you");
    page.press("Tab");
    page.see(".skip:focus", "Skip to the content");
    page.press("Enter");
    page.see("h1:focus", "Waiting for you");
    page.drive("await page.locator('.tabs a', { hasText: 'Status' }).focus()");
    page.press("Enter");
    page.see("h1:focus", "Status");
    page.drive("await page.locator('.tabs button').focus()");
    page.press("Enter");
    page.see("dialog", "Theme");
    page.evaluate(
        "import(document.querySelector('script').src.replace('main', 'toast')).then((it) => it.toast('Saved'))",
    );
    page.see("dialog [role=status] .toast", "Saved");
    page.audit("settings-dark");
    page.press("Escape");
    page.see(".tabs button:focus", "Settings");
    page.see("body > [role=status] .toast", "Saved");

    // Back closes only the dialog on top.
    page.press("Enter");
    page.click("dialog button", "Log out");
    page.see("dialog", "drafts in this browser");
    page.evaluate("history.back()");
    page.miss("dialog", "drafts in this browser");
    page.click("dialog button", "Log out");
    page.click("dialog .danger", "Log out");
    bot.wait_until("the login to end", || {
        bot.query::<i64>("SELECT 1 FROM passes WHERE pass = '\"browser\"'").is_empty()
    });
    page.see("main.empty", "wecrew web");
    let stored = page.drive("return JSON.stringify((await context.storageState()).origins)");
    assert!(!stored.as_str().unwrap().contains("写到一半"), "{stored}");
}

#[test]
fn errors_are_in_the_requests_language_and_only_programs_get_a_parsers_words() {
    let bot = Bot::start_without_agent();
    let (program, english) = (bot.http(), bot.http().with("x-wecrew-language", "en"));
    let message = |answer: crate::support::http::Answer| answer.json["error"]["message"].as_str().unwrap().to_owned();
    let nowhere = "There is nothing here: the address is wrong, or it has been removed.";
    for path in ["tasks/abc", "tasks/999", "sessions/1/talks/zz", "waiting?page=0", "none"] {
        assert_eq!(message(english.get(&format!("/api/page/{path}"))), nowhere, "{path}");
        assert!(message(program.get(&format!("/api/page/{path}"))).starts_with("这里没有东西"), "{path}");
    }
    assert!(message(english.post("/api/page/status/code", json!({"odd": 1}))).contains("could not read this request"));
    // An operation, the hub and the door refuse these.
    let refusals = [
        english.post("/api/page/status/code", json!({"text": "123456"})),
        english.get("/api/hub/tasks/none"),
        english.post("/api/me", json!({})),
        bot.stranger().with("x-wecrew-language", "en").get("/api/page/crew"),
    ];
    for said in refusals.map(message) {
        assert!(said.is_ascii(), "{said}");
    }
    assert!(!message(program.get("/api/hub/tasks/none")).is_ascii());
    assert!(message(program.get("/api/hub/events?after=x")).contains("after"));
    assert!(message(program.post("/api/hub/tasks", json!({"taskId": "a", "objective": 1}))).contains("objective"));
}
