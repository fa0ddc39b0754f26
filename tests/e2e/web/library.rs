//! The library, held messages, the status page, schedules and memory.

use std::fs;

use serde_json::json;

use crate::{
    login::bind_as,
    support::{
        bot::{Bot, OWNER},
        browser::Browser,
        ilink::{Acceptance, Stale},
        picture::png,
        sandbox::Agent,
    },
};

const LONG_NAME: &str = "quarterly_report_FINAL_v7_with_comments_from_everyone_in_the_department__init__.txt";

/// Reloads the page in English and the dark theme, at a phone's size.
fn switch_to_english_on_a_phone(page: &mut Browser) {
    page.resize(390, 780);
    page.drive(
        "await page.evaluate(() => Object.assign(localStorage, { language: 'en', theme: 'dark' })); await page.reload()",
    );
}

/// Audits the view, and checks that all its Chinese is among `typed`, the words of the test's own data.
#[track_caller]
fn audit_english(page: &mut Browser, name: &str, typed: &[&str]) {
    page.audit(name);
    let shown =
        page.evaluate("[...document.querySelectorAll('main, dialog, .toast')].map((it) => it.textContent).join()");
    let ours = typed.iter().fold(shown.as_str().unwrap().to_owned(), |text, typed| text.replace(typed, ""));
    assert!(!ours.contains(|c| ('\u{3000}'..='\u{9fff}').contains(&c)), "{ours}");
}

/// Presses Tab until a control with that text has the focus, and then Enter.
#[track_caller]
fn reach(page: &mut Browser, label: &str) {
    let script = format!(
        "for (let presses = 0; presses < 60; presses++) {{
           await page.keyboard.press('Tab');
           const text = await page.evaluate(() => document.activeElement.matches('a, button') && document.activeElement.textContent);
           if (text && text.includes({})) return page.keyboard.press('Enter');
         }}
         throw new Error('the keyboard does not reach it')",
        json!(label)
    );
    page.drive(&script);
}

#[track_caller]
fn choose(page: &mut Browser, name: &str, option: &str) {
    page.drive(&format!("await page.selectOption('dialog [name={name}]', {})", json!(option)));
}

#[track_caller]
fn value_of(page: &mut Browser, name: &str) -> String {
    let field = format!("dialog [name={name}]");
    page.see(&field, "");
    page.evaluate(&format!("document.querySelector('{field}').value")).as_str().unwrap().to_owned()
}

#[test]
fn library_files_are_paged_searched_opened_and_removed() {
    let bot = Bot::start_without_agent();
    let folder = bot.sandbox.home.join("papers");
    fs::create_dir(&folder).unwrap();
    let mut paths = Vec::new();
    for number in 0..51 {
        paths.push(folder.join(format!("note-{number:02}.txt")).display().to_string());
        fs::write(&paths[number], format!("Invoice number {number} was paid on time.")).unwrap();
    }
    let report =
        "The weather stayed dry, and nothing else happened.\n".repeat(450) + "\n违约金是 2*3*4 万元，见 <b>附录</b>。";
    paths.push(folder.join(LONG_NAME).display().to_string());
    fs::write(&paths[51], report).unwrap();
    bot.output_of(&["files", "add"].into_iter().chain(paths.iter().map(String::as_str)).collect::<Vec<_>>());
    let guest = bind_as(&bot, &["mei"], "guest");
    guest.file("lease.txt", "The lease sets the 违约金 at one month's rent.".as_bytes());
    guest.expect("lease.txt");
    let copy = bot.query::<String>("SELECT path FROM uploads WHERE name = 'lease.txt'").remove(0);

    let mut page = bot.page();
    page.go("#/library");
    page.see(".library-files a:has-text('lease.txt') .holder", "mei");
    page.see(".pager", "共 53 项");
    page.audit("library");
    page.click(".pager a", "下一页");
    page.see(".library-files", "note-00.txt");
    page.fill(".library-search input", "invoice");
    page.press("Enter");
    page.see(".section h2", "最相关的 50 段");
    page.click(".pager a", "下一页");
    page.see(".pager", "第 11–20 项");
    page.fill(".library-search input", "违约金");
    page.press("Enter");
    page.see(".passage:has-text('lease.txt') .holder", "mei");
    page.see(".passage:has(mark)", "2*3*4 万元，见 <b>附录</b>");
    page.audit("library-search");

    // The link leads to the part of the text that has the passage.
    reach(&mut page, LONG_NAME);
    page.see(".library-text", "违约金是 2*3*4");
    page.until("document.querySelector('.library-text mark').getBoundingClientRect().bottom < innerHeight");
    page.see(".pager", "第 2 部分，共 2 部分");
    page.audit("library-file");
    reach(&mut page, "打开原文件");
    page.see("dialog pre", "<b>附录</b>");
    page.press("Escape");

    switch_to_english_on_a_phone(&mut page);
    fs::rename(&paths[51], folder.join("moved.txt")).unwrap();
    page.see(".pager", "Part 2 of 2");
    page.click(".pager a", "Previous");
    page.see(".pager", "Part 1 of 2");
    page.see(".caution", "no longer on the computer");
    audit_english(&mut page, "library-file-phone", &[]);
    page.go("#/library/search/lease%20100%");
    page.see(".passage", "lease.txt");
    audit_english(&mut page, "library-search-phone", &["违约金"]);
    page.click(".passage a", "lease.txt");
    page.click(".button", "Remove file");
    page.see("dialog", "lease.txt leaves the library");
    assert!(fs::exists(&copy).unwrap());
    page.click("dialog .danger", "Remove file");
    page.see(".heading", "52 files");
    page.see(".toast", "Removed lease.txt");
    audit_english(&mut page, "library-phone", &[]);
    assert!(!fs::exists(&copy).unwrap());
    assert!(!guest.ask("/files").contains("lease.txt"));
}

#[test]
fn held_messages_are_read_resent_and_dropped_and_an_expired_login_is_renewed() {
    let bot = Bot::with(Agent::None).config("weixin.send_cap = 3").log_in();
    let count = |state: &str| bot.query::<i64>(&format!("SELECT count(*) FROM deliveries WHERE state = '{state}'"))[0];
    bot.phone.ask("/ping");
    bot.ilink.behave(|server| server.acceptance = Acceptance::DroppedWithoutId);
    for (sent, text) in [(1, "first doubt"), (2, "second doubt")] {
        bot.push(text);
        bot.wait_until("the send to stay unconfirmed", || count("unconfirmed") == sent);
    }
    bot.ilink.behave(|server| server.acceptance = Acceptance::WithId);
    let sql = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20)
               INSERT INTO deliveries (chat, purpose, content, created_at)
               SELECT 2, 'notice', json_object('text', 'build ' || n || ' of __init__.py'), unixepoch() * 1000 FROM numbers";
    assert_eq!(bot.database().execute(sql, []), Ok(20));
    bot.push(&("All checks passed on the staging host. ".repeat(20) + "The very end."));
    let picture = bot.workspace.join("chart.png");
    fs::write(&picture, png()).unwrap();
    let sql = "INSERT INTO deliveries (chat, purpose, content, created_at) VALUES (2, 'answer', ?, unixepoch() * 1000)";
    let content = json!({"file": {"kind": "image", "name": "chart.png", "path": picture}});
    assert_eq!(bot.database().execute(sql, [content.to_string()]), Ok(1));

    let mut page = bot.page();
    page.go("#/status");
    page.see(".has-held", "暂存 24 条");
    reach(&mut page, "暂存 24 条");
    page.see(".caution", "再发一条消息之前，什么都发不出去，重发也一样");
    page.until("document.querySelector('.held img')?.naturalWidth > 0");
    page.see(".held", "build 20 of __init__.py");
    page.click(".held summary", "全文");
    page.see(".held .prose", "The very end.");
    page.audit("held");
    page.click(".held:has-text('build 20 ') .button", "丢弃");
    page.click("dialog .danger", "丢弃");
    page.see(".pager", "共 23 项");
    page.click(".pager a", "下一页");
    page.click(".held:has-text('first doubt') .button", "重发");
    page.see(".toast", "现在发不出去");
    page.see(".held:has-text('first doubt') .pill", "等待发送");
    page.see(".held:has-text('second doubt') .pill", "未确认送达");

    bot.phone.expire_token(Stale::InRet);
    page.go("#/status");
    page.see(".login", "微信登录已失效");
    page.until("document.querySelector('.login img')?.naturalWidth > 0");
    page.audit("status-expired");
    switch_to_english_on_a_phone(&mut page);
    page.see(".login", "The WeChat login has expired");
    page.see(".login a[href^='https://scan.example.test/']", "Open its address");
    page.until("document.querySelector('.login img')?.naturalWidth > 0");
    audit_english(&mut page, "status-expired-phone", &[]);
    page.click(".has-held", "23 held");
    page.click(".button", "Resend all");
    page.see(".toast", "this chat is not connected");
    page.miss(".button", "Resend all");
    audit_english(&mut page, "held-phone", &[]);

    // What comes while the person makes up their mind is not dropped unseen.
    page.click(".button", "Drop all");
    page.see("dialog", "23 held messages");
    bot.push("came meanwhile");
    page.click("dialog .danger", "Drop all");
    page.miss(".held", "build");
    page.see(".held", "came meanwhile");
    bot.ilink.scan(OWNER);
    page.go("#/status");
    page.see(".pill", "Connected");
    bot.phone.say("/ping");
    bot.phone.expect("came meanwhile");
    bot.phone.expect("pong");
    assert_eq!(bot.times_told("build "), 0);

    bot.exchange("/pwd", "workspace");
    bot.ilink.behave(|server| server.acceptance = Acceptance::DroppedWithoutId);
    bot.push("third doubt");
    page.go("#/held/2");
    page.see(".held .pill", "May not have arrived");
    bot.ilink.behave(|server| server.acceptance = Acceptance::WithId);
    page.click(".held .button", "Resend");
    bot.phone.expect("third doubt");
    page.see(".empty", "Nothing is held");
}

#[test]
fn schedules_are_made_edited_confirmed_and_removed() {
    let bot = Bot::start_without_agent();
    let file = |name: &str| bot.home.join(format!("schedules/{name}.toml"));
    let wait_for_file = |name: &str, words: &str| {
        bot.wait_until(words, || fs::read_to_string(file(name)).is_ok_and(|text| text.contains(words)));
    };
    bot.phone.ask("/session new docs");
    let mut page = bot.page();
    page.go("#/schedules");
    page.see(".empty", "还没有定时任务");
    reach(&mut page, "新建定时任务");
    page.see("dialog", "");
    page.drive("await page.keyboard.type('每周三')");
    page.see(".timing", "还差几点");
    page.drive("await page.keyboard.type('下午3点')");
    page.see(".timing", "周三 15:00");
    page.fill("dialog [name=text]", "喝水 2*3*4");
    page.press("Escape");
    page.click(".button", "新建定时任务");
    assert_eq!(value_of(&mut page, "when"), "每周三下午3点");
    reach(&mut page, "保存");
    page.see(".toast", "微信只在你发消息后");
    page.see(".schedule:has-text('喝水 2*3*4')", "默认聊天（微信");
    page.click(".schedule .button", "马上运行");
    bot.phone.expect("⏰ 喝水");
    page.see(".schedule", "已送达");
    page.click(".schedule .button", "暂停");
    wait_for_file("1", "paused = true");
    page.click(".schedule .button", "恢复");
    page.see(".schedule .pill", "已启用");

    // An edit does not undo what a chat has changed meanwhile.
    page.click(".schedule .button", "编辑");
    page.fill("dialog [name=text]", "stretch");
    bot.exchange("/cron move 1 16:00", "已改时间");
    page.click("dialog .button", "保存");
    page.see(".toast", "刚被改过");
    page.press("Escape");
    page.see(".schedule h2", "16:00");
    page.click(".schedule .button", "编辑");
    page.click("dialog .button", "保存");
    page.see(".schedule:has-text('16:00')", "stretch");

    // A check waits for the owner's word, which the chat is asked for too.
    let docs = bot.query::<i64>("SELECT id FROM sessions WHERE name = 'docs'")[0];
    page.go(&format!("#/schedules/new/{docs}"));
    assert_eq!(value_of(&mut page, "session"), "docs");
    page.fill("dialog [name=when]", "0 9 * * MON-FRI");
    page.fill("dialog [name=text]", "/undo");
    page.click("dialog .button", "保存");
    page.see(".toast", "不能定时运行");
    page.fill("dialog [name=text]", "Find out why the site is down.");
    page.fill("dialog [name=check]", "echo up > checked");
    choose(&mut page, "reports", "if_wrong");
    page.audit("schedule-form");
    page.click("dialog .button", "保存");
    bot.phone.expect("echo up > checked");
    page.click(".schedule:has-text('.docs') .button", "允许");
    page.click(".schedule:has-text('.docs') .button", "马上运行");
    page.see(".schedule", "检查通过");
    assert!(bot.workspace.join("checked").exists());
    page.click(".schedule:has-text('.docs') .button", "编辑");
    page.fill("dialog [name=check]", "echo another");
    page.click("dialog .button", "保存");
    page.see(".schedule:has-text('echo another') .pill", "等你确认");

    fs::write(file("disks"), "# mine\nwhen = 'someday' # soon\nremind = 'look at the disks'\n").unwrap();
    fs::write(file("typo"), "when = '@daily'\npromt = 'x'\n").unwrap();
    page.see(".schedule:has-text('typo.toml') .trouble", "第 2 行");
    page.see(".schedule:has-text('disks') .trouble", "没看懂");
    page.audit("schedules");

    switch_to_english_on_a_phone(&mut page);
    page.see(".schedule:has-text('typo.toml') .trouble", "line 2: unknown key `promt`");
    audit_english(&mut page, "schedules-phone", &["每周三"]);
    page.click(".schedule:has-text('disks') .button", "Edit");
    page.click("dialog .button", "Save");
    page.see(".toast", "I cannot tell when that is");
    page.fill("dialog [name=when]", "daily at 8am");
    choose(&mut page, "kind", "prompt");
    choose(&mut page, "chat", "1");
    page.see(".timing", "08:00");
    audit_english(&mut page, "schedule-form-phone", &["每周三"]);
    page.click("dialog .button", "Save");
    page.see(".schedule:has-text('daily at 8am')", "Terminal");
    wait_for_file("disks", "# mine\nwhen = \"daily at 8am\" # soon\nprompt = \"look at the disks\"");
    page.click(".schedule:has-text('typo.toml') .button", "Remove");
    page.click("dialog .danger", "Remove");
    bot.wait_until("the file to go", || !file("typo").exists());

    // One that is typed in a session's talk runs in that session, and reaches the phone too.
    let http = bot.http();
    let typed = json!({"id": "typed", "text": "/cron fridays at 5pm /status"});
    assert_eq!(http.post(&format!("/api/page/sessions/{docs}/messages"), typed).status, 200);
    page.see(".schedule:has-text('fridays at 5pm'):has-text('.docs')", "Default chat (WeChat");

    // A form that is sent twice makes one schedule. The limit is that of /cron, and an edit is no addition.
    let make = |number: u32| {
        let form = json!({"when": "@daily", "kind": "remind", "text": number.to_string(), "only_if_wrong": false});
        http.post("/api/page/schedules", json!({"form": form})).status
    };
    assert_eq!([make(0), make(0)], [200, 400]);
    assert_eq!((1..47).map(make).collect::<Vec<_>>(), [vec![200; 45], vec![400]].concat());
    page.see(".pager", "of 50");
    page.click(".schedule .button", "Edit");
    page.fill("dialog [name=text]", "edited at the limit");
    page.click("dialog .button", "Save");
    page.see(".schedule", "edited at the limit");
}

#[test]
fn a_guests_schedule_stays_theirs_and_takes_no_check() {
    let bot = Bot::start_without_agent();
    let (guest, http) = (bind_as(&bot, &["mei"], "guest"), bot.http());
    guest.ask("/cron 每天9点 --remind 浇花");
    let shown = http.get("/api/page/schedules").json["items"][0].take();
    let save = |changes: serde_json::Value| {
        let mut form = shown["form"].clone();
        form.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        http.post("/api/page/schedules", json!({"edited": [shown["id"], shown["revision"]], "form": form}))
    };
    for (changes, why) in [
        (json!({"chat": null}), "原来的聊天"),
        (json!({"kind": "prompt", "check": "true"}), "不能带检查命令"),
        (json!({"when": "2020-01-01 09:00"}), "已经过去"),
        (json!({"text": " "}), "请写下"),
    ] {
        assert!(save(changes).json["error"]["message"].as_str().unwrap().contains(why), "{why}");
    }
    let to_the_guest = http.post("/api/page/schedules", json!({"form": shown["form"]}));
    assert_eq!(to_the_guest.status, 400, "{to_the_guest:?}");
    assert_eq!(save(json!({"text": "浇树"})).status, 200);
    guest.say("/cron run 1");
    guest.expect("⏰ 浇树");
}

#[test]
fn memory_is_edited_without_losing_what_an_agent_wrote_meanwhile() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    let own = bot.home.join("memory/sessions/1.md");
    let remember = |fact: &str| bot.exchange(&format!("call remember {}", json!({"text": fact})), "Remembered");
    let mut page = bot.page();
    page.go("#/memory/1");
    for (scope, text) in [("工作目录的记忆", r"Settings are in C:\Users\me\.config"), ("微信", "Answer briefly.")]
    {
        page.click(&format!(".memory:has-text('{scope}') .button"), "写下");
        page.fill("dialog textarea", text);
        page.click("dialog .button", "保存");
        page.see(".memory", text);
    }
    page.click(".memory:has-text('会话自己的') .button", "写下");
    page.fill("dialog textarea", "- Keep __init__.py empty.");
    remember("Deploys are on Fridays.");
    reach(&mut page, "保存");
    page.see(".meanwhile mark", "Deploys are on Fridays.");
    page.audit("memory-conflict");
    assert_eq!(fs::read_to_string(&own).unwrap(), "- Deploys are on Fridays.\n");

    // The draft still knows what it began from.
    switch_to_english_on_a_phone(&mut page);
    page.click(".memory:has-text('Deploys') .button", "Edit");
    page.see("dialog .button", "Replace it with mine");
    audit_english(&mut page, "memory-conflict-phone", &[]);
    page.click("dialog .button", "Add the new lines to mine");
    page.click("dialog .button", "Save");
    page.see(".toast", "Saved.");
    assert_eq!(fs::read_to_string(&own).unwrap(), "- Keep __init__.py empty.\n- Deploys are on Fridays.\n");
    let told = bot.llm.expect("call remember").notes;
    assert!(told.contains("Settings are in C:") && told.contains("Answer briefly."), "{told}");
    audit_english(&mut page, "memory-session-phone", &[]);

    page.go("#/memory");
    page.miss(".heading", ".default");
    page.click(".memory:has-text('Deploys') .button", "Edit");
    page.fill("dialog textarea", &"x".repeat(8001));
    fs::write(&own, "Rewritten on the computer.").unwrap();
    page.click("dialog .button", "Save");
    page.see(".meanwhile mark", "Rewritten on the computer.");
    page.miss("dialog .button", "Add the new lines");
    page.click(".meanwhile .button", "Replace it with mine");
    page.click("dialog:has-text('.previous.md') .danger", "Replace it with mine");
    page.see(".toast", "the most is 8000");
    page.fill("dialog textarea", "The key is sk-ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVcXz");
    page.click("dialog .button", "Save");
    page.see(".toast", "secrets in it were replaced");
    assert_eq!(fs::read_to_string(&own).unwrap(), "The key is ***\n");
    assert_eq!(fs::read_to_string(own.with_extension("previous.md")).unwrap(), "Rewritten on the computer.\n");
    page.resize(1360, 800);
    page.see(".memory", "The key is ***");
    audit_english(&mut page, "memory", &[]);
}
