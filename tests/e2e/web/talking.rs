//! Writing to sessions from the page.

use std::fs;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;

use crate::support::{bot::Bot, browser::Browser, llm::Gates, picture::png, sandbox::Agent, server::Server};

const BOX: &str = ".composer textarea";

fn start(config: &str) -> (Bot, Gates) {
    let bot = Bot::with(Agent::Claude).config(config).log_in();
    let gates = bot.llm.take_orders();
    (bot, gates)
}

#[track_caller]
fn send(page: &mut Browser, text: &str) {
    page.fill(BOX, text);
    page.click(".send", "");
    page.until(&format!("document.querySelector('{BOX}')?.value === ''"));
}

/// Pastes or drops a file, as a browser would report it.
fn hand_in(page: &mut Browser, how: &str, name: &str, content: &[u8]) {
    let (bytes, name) = (STANDARD.encode(content), json!(name));
    page.evaluate(&format!(
        "{{ const data = new DataTransfer();
        data.items.add(new File([Uint8Array.from(atob('{bytes}'), (it) => it.charCodeAt(0))], {name}));
        const [Kind, field] = '{how}' === 'paste' ? [ClipboardEvent, 'clipboardData'] : [DragEvent, 'dataTransfer'];
        document.querySelector('{BOX}').dispatchEvent(new Kind('{how}', {{ [field]: data, bubbles: true, cancelable: true }})) }}"
    ));
}

#[test]
fn the_box_takes_commands_names_numbers_and_files() {
    let (bot, _) = start("");
    bot.exchange("say 2*3*4 __init__.py", "__init__");
    let mut page = bot.page();
    page.see(".other .byline", "微信 · 我");
    let typed = r"say C:\Users\me\.config **不加粗** `x`";
    send(&mut page, typed);
    page.see(".is-request:has(.byline:has-text('网页')) .bubble", typed);
    page.see(".is-request", "say 2*3*4 __init__.py");
    page.see(".is-answer strong", "不加粗");

    page.fill(BOX, "/ses");
    page.see(".completions", "/sessions");
    page.audit("composer-completion");
    page.press("Tab");
    page.drive("await page.keyboard.type('new docs 写文档'); await page.keyboard.press('Enter')");
    page.see(".talk-head h1", ".docs");
    page.click(".session", ".default");
    page.see(".is-command", "/session new docs 写文档");
    page.fill(BOX, "。d");
    page.click(".completions div", ".docs");
    page.drive("await page.keyboard.type('你好'); await page.keyboard.press('Enter')");
    page.see(".talk-head h1", ".docs");
    page.see(".is-answer", "echo: 你好");
    send(&mut page, "/new");
    page.see(".is-reply", "新对话");
    send(&mut page, "/sessions");
    page.see(".choices button", "default");
    let number = page.evaluate("[...document.querySelectorAll('.choices button')].find((it) => /default/.test(it.innerText)).firstChild.innerText");
    send(&mut page, number.as_str().unwrap());
    page.see(".talk-head h1", ".default");

    hand_in(&mut page, "paste", "截图.png", &png());
    hand_in(&mut page, "drop", "说明.txt", "口令是蓝鲸".as_bytes());
    page.fill(BOX, "看看这两个");
    page.until("document.querySelectorAll('.chip .icon-file').length === 2");
    page.drive("await page.reload()");
    page.see(".chip", "说明.txt");
    page.click(".send", "");
    page.until("document.querySelector('.is-request .picture img')?.naturalWidth > 0");
    page.click(".is-request .attachment", "说明.txt");
    page.see("dialog pre", "口令是蓝鲸");
    page.audit("file-viewer");
    page.press("Escape");
    page.see(".is-answer", "看看这两个");
    assert!(bot.llm.requests().iter().any(|request| request.images > 0));

    send(&mut page, "run echo 报告正文 > 报告.txt");
    page.see(".is-answer", "got:");
    send(&mut page, "call send_file {\"path\": \"报告.txt\"}");
    page.click(".is-answer .attachment", "报告.txt");
    page.see("dialog pre", "报告正文");
    page.press("Escape");
    assert_eq!(bot.phone.unread().len(), 0, "the chat hears nothing of the page");
    bot.phone.say("/get 报告.txt");
    page.click(".is-reply .attachment", "报告.txt");
    page.see("dialog pre", "报告正文");
    page.press("Escape");
    bot.phone.file("合同.txt", "甲方乙方".as_bytes());
    bot.phone.expect("合同.txt");
    page.click(".is-command:has-text('微信') .attachment", "合同.txt");
    page.see("dialog pre", "甲方乙方");
    page.press("Escape");
    bot.phone.photo(&png());
    bot.phone.say("这是微信里的图");
    page.see(".is-request:has-text('微信里的图') .picture", "");
    page.see(".is-answer", "微信里的图");
    page.audit("talk");

    send(&mut page, "/cron 每周五下午5点 提醒我交周报 *a*");
    page.see(".is-reply", "交周报 *a*");
    let chats = bot.query::<Option<i64>>("SELECT plan ->> '$.reach.chat' FROM schedules");
    assert!(matches!(chats[..], [None | Some(2)]), "a reminder must reach the phone: {chats:?}");

    let message = json!({"id": "once", "text": "say 只一次"});
    assert_eq!([0, 1].map(|_| bot.http().post("/api/page/sessions/1/messages", message.clone()).status), [200; 2]);
    page.see(".is-answer", "只一次");
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM turns WHERE request LIKE '%只一次%'"), [1]);
    for locator in ["../wecrew.db", "upload/../../wecrew.db"] {
        let files = json!([{"locator": locator, "name": "a", "kind": "file"}]);
        let refusal = bot.http().post("/api/page/sessions/1/messages", json!({"id": "b", "text": "", "files": files}));
        assert_eq!(refusal.status, 400);
    }
    let huge = bot.http().post("/api/page/uploads?name=a.zip&size=999999999", json!({}));
    assert!(huge.json["error"]["message"].as_str().unwrap().contains("100"), "{huge:?}");
}

#[test]
fn questions_are_answered_on_a_phone_and_show_their_answers() {
    let (bot, _) = start("");
    let mut page = bot.page_on_phone();
    page.click(".session", ".default");
    bot.exchange("run git push --force origin main", "请求批准");
    page.fill(".choices input", "先别推，2*3*4 还没测");
    page.audit("approval-on-phone");
    page.click(".choices button", "拒绝");
    bot.phone.expect("先别推");
    page.see(".approval .outcome", "先别推，2*3*4 还没测");
    page.see(".approval .outcome small", "网页");
    assert!(bot.phone.ask("/audit").contains("网页"));

    send(&mut page, "ask one");
    page.see(".choices button", "green");
    send(&mut page, "2");
    page.see(".answered .is-taken", "green");
    page.see(".answered li", "blue");
    page.see(".is-answer", "green");

    send(&mut page, "ask several");
    page.click(".choices label", "red");
    page.fill(".choices [name=text]", "再加紫色");
    page.click(".choices button", "发送");
    page.see(".is-answer:has-text('再加紫色')", "red");

    // A yes from a page that had not shown the approval approves nothing.
    send(&mut page, "run git push --force origin next");
    page.see(".choices button", "允许一次");
    bot.http().post("/api/page/sessions/1/messages", json!({"id": "blind", "text": "好的", "seen": []}));
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM approvals WHERE decision IS NULL"), [1]);

    // Left alone on the page, it goes to the phone.
    bot.database().execute("UPDATE deliveries SET created_at = created_at - 61000", []).unwrap();
    send(&mut page, "/ping");
    bot.phone.expect("origin next");
    bot.exchange("不要", "已拒绝");
    page.see(".approval:has-text('origin next') .outcome small", "微信 · 我");

    page.evaluate("localStorage.setItem('language', 'en')");
    page.drive("await page.reload()");
    send(&mut page, "/help new");
    page.see(".is-reply", "start a fresh conversation");
    send(&mut page, "run git push --force origin last");
    page.see(".choices button", "Allow once");
    page.audit("approval-in-english");
}

#[test]
fn work_is_stopped_resumed_retried_undone_and_merged() {
    let (mut bot, gates) = start(&format!("agents.busy = 'queue'\nhttp.listen = '{}'", Server::reserve().address()));
    bot.sh("echo one > a.txt; commit");
    let mut page = bot.page();
    bot.phone.say("hold first");
    gates.wait_at("first");
    bot.exchange("say 排着的", "排");
    page.click(".talk-head .button", "停止");
    bot.phone.expect("在网页上停止");
    page.see(".held-turns", "1 条");
    page.audit("held");
    page.click(".held-turns button", "继续执行");
    bot.phone.wait_until("the held message to run", |all| all.iter().any(|it| it.text.starts_with("排着的")));
    page.click(".is-answer button", "重试");
    page.see(".is-answer", "原来的请求：] hold first");
    page.miss(".is-answer button", "重试");

    send(&mut page, "hold second");
    gates.wait_at("second");
    send(&mut page, "say 不要了");
    page.see(".is-request .pill", "排队中");
    page.click(".talk-head .button", "停止");
    page.click(".held-turns button", "丢弃");
    page.click("dialog .danger", "丢弃");
    page.see(".is-request .pill", "已丢弃");
    page.miss(".session .preview", "还没有对话");

    send(&mut page, "hold third");
    gates.wait_at("third");
    bot.restart();
    page.see(".is-answer .pill", "被中断");
    page.click(".is-answer:has-text('被中断') button", "重试");
    page.see(".is-answer", "原来的请求：] hold third");
    page.miss(".choices", "");

    let content = || fs::read_to_string(bot.workspace.join("a.txt")).unwrap();
    send(&mut page, "run echo two > a.txt; for n in $(seq 45); do echo $n > n$n.txt; done");
    page.see(".is-answer .pill", "46 个文件");
    page.click(".card a", "查看改动");
    page.see(".patch .added", "two");
    page.click(".pager a", "下一页");
    page.see(".pager", "41–46");
    page.audit("uncommitted");
    page.click(".heading .icon-button", "");
    page.click(".card button", "撤回改动");
    page.click("dialog .danger", "");
    bot.wait_until("the undo", || content() == "one\n");
    page.click(".card button", "重做");
    bot.wait_until("the redo", || content() == "two\n");

    send(&mut page, "/worktree");
    page.see(".card dd", "default");
    page.see(".card button", "合并");
    send(&mut page, "run echo merged > b.txt");
    page.see(".is-answer .pill", "1 个文件");
    assert!(!bot.workspace.join("b.txt").exists());
    page.miss(".divider", "新对话");
    page.click(".card button", "合并");
    page.click("dialog .danger", "合并");
    bot.wait_until("the merge", || bot.workspace.join("b.txt").exists());
}

#[test]
fn a_session_is_made_in_a_form_and_helpers_take_messages() {
    let bot = Bot::with(Agent::Claude);
    fs::write(bot.home.join("secrets.toml"), "[providers.spare.env]\nANTHROPIC_AUTH_TOKEN = 'a-dummy-key'").unwrap();
    let provider = format!("[providers.spare]\nagent = 'claude'\nenv.ANTHROPIC_BASE_URL = {:?}", bot.llm.url());
    let bot = bot.config(&provider).log_in();
    bot.llm.take_orders();
    let folder = bot.workspace.join("我的 项目");
    fs::create_dir(&folder).unwrap();
    let mut page = bot.page_on_phone();
    page.click(".roster [aria-label='新建会话']", "");
    page.fill("[name=name]", "周报");
    page.fill("[name=model]", "haiku");
    page.fill("[name=folder]", "/no/such/folder");
    page.audit("new-session");
    page.click("dialog button", "开始");
    page.see(".toast", "/no/such/folder");
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM sessions"), [1]);
    page.press("Escape");
    page.click(".roster [aria-label='新建会话']", "");
    page.fill("[name=folder]", folder.to_str().unwrap());
    page.click("dialog button", "开始");
    page.see(".talk-head h1", ".周报");
    page.see(".is-reply", "haiku");
    send(&mut page, "run pwd");
    page.see(".is-answer", "我的 项目");
    page.see(".is-answer .facts", "haiku");

    page.click(".talk-head [aria-label='会话资料和操作']", "");
    page.audit("card-on-phone");
    page.click(".card button", "新对话");
    page.drive("await page.selectOption('[name=provider]', 'spare')");
    page.click("dialog button", "开始");
    page.see(".is-reply", "spare");
    assert_eq!(bot.query::<String>("SELECT provider FROM sessions WHERE name = '周报'"), ["spare"]);
    let ended =
        "SELECT count(*) FROM turns JOIN conversations ON conversations.id = conversation WHERE conversations.ended_at";
    assert_eq!(bot.query::<i64>(ended), [1]);

    page.go("#/s/1");
    page.see(".talk-head h1", ".default");
    send(
        &mut page,
        &format!("call ticket {}", json!({"title": "t", "members": [{"to": "coder", "task": "say RESULT: 好了"}]})),
    );
    page.see(".is-answer", "echo: RESULT: 好了");
    page.click(".occasion a", ".coder");
    page.see(".talk-head h1", ".coder");
    send(&mut page, "say 帮手也能聊");
    page.see(".is-answer", "帮手也能聊");

    bot.http().post("/api/hub/tasks", json!({"objective": "say 来自脚本", "workspace": bot.workspace}));
    page.go("#/");
    page.click(".session", "来自脚本");
    page.see(".talk-head", "任务接口");
    page.miss(".talk", "微信");
    let task = bot.query::<i64>("SELECT task FROM hub_tasks")[0];
    bot.wait_until("the review", || bot.query::<i64>("SELECT id FROM tasks WHERE state = 'needs_review'") == [task]);
    let seen = bot.query::<i64>(&format!("SELECT changed_at FROM tasks WHERE id = {task}"))[0];
    let ruling = json!({"verb": "send_back", "words": "fail 400", "seen": seen});
    page.evaluate(&format!(
        "fetch('/api/page/tasks/{task}/ruling', {{ method: 'POST', body: JSON.stringify({ruling}),
            headers: {{ 'content-type': 'application/json', 'x-wecrew-key': localStorage.getItem('key') }} }}).then(Boolean)"
    ));
    page.see(".is-request:has-text('fail 400') .byline", "网页");
    page.go("#/");
    page.see(".session .failed", "失败");
}
