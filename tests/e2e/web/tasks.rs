//! Tasks, tickets and changed files.

use std::fs;

use serde_json::{Value, json};

use crate::support::{bot::Bot, browser::Browser, llm::Part, sandbox::Agent, wait::Gate};

const TYPED: &str = r"2*3*4 __init__.py C:\Users\me\.config";

/// Has the page drawn in English and in the dark.
fn turn_english_and_dark(page: &mut Browser) {
    page.drive(
        "await page.emulateMedia({colorScheme: 'dark'});
         await page.evaluate(() => localStorage.setItem('language', 'en'));
         await page.reload();",
    );
}

/// Returns the headings of the timeline, without their times.
fn headings(page: &mut Browser) -> Vec<String> {
    let read = "[...document.querySelectorAll('.timeline > li > h3')].map((title) =>
        [...title.childNodes].slice(0, -1).map((part) => part.textContent).join(' '))";
    serde_json::from_value(page.evaluate(read)).unwrap()
}

fn give(bot: &Bot, key: &str, objective: &str) -> i64 {
    let order = json!({"taskId": key, "objective": objective, "workspace": bot.workspace});
    bot.http().post("/api/hub/tasks", order).json["number"].as_i64().unwrap()
}

#[test]
fn a_task_is_given_followed_and_ruled_on_from_the_page() {
    let bot = Bot::with(Agent::Claude).env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1").log_in();
    fs::write(bot.workspace.join("old.txt"), "one\ntwo\n").unwrap();
    fs::write(bot.workspace.join("gone.txt"), "bye\n").unwrap();
    let (gate, mut step) = (Gate::default(), 0);
    let held = gate.clone();
    bot.llm.script(move |request| {
        let plan = match request.tools.iter().any(|tool| tool == "TodoWrite") {
            true => {
                let todo = json!({"content": "mend __init__.py", "activeForm": "mending", "status": "pending"});
                Part::tool("TodoWrite", json!({"todos": [todo]}))
            }
            false => Part::tool("TaskCreate", json!({"subject": "mend __init__.py", "description": "all of it"})),
        };
        let flood = "mkdir many; for n in $(seq 100 349); do seq -f \"line %g of file $n, which is rather long\" 30 >many/$n; done";
        let steps = [
            vec![plan],
            vec![request.run(&format!("{flood}; echo three >>old.txt; rm gone.txt"))],
            vec![request.ask("Which colour?", &["red", "green"], false)],
            vec![Part::text("Half **written**"), Part::Wait(held.clone()), Part::text(".\nNEED: Which port?")],
            vec![Part::text("RESULT: first draft")],
            vec![Part::text("RESULT: second draft")],
        ];
        step += usize::from(!request.tools.is_empty());
        steps.into_iter().nth(step.wrapping_sub(1)).unwrap_or_else(|| vec![Part::text("over")])
    });
    let (mut page, mut phone) = (bot.page(), bot.page_on_phone());
    turn_english_and_dark(&mut phone);

    // The dialog is worked by keyboard, and its fields outlast Esc.
    page.go("#/tasks");
    page.drive("await page.locator('.heading .button').press('Enter');");
    page.fill("[name=objective]", TYPED);
    page.press("Escape");
    page.miss("dialog", "");
    page.press("Enter");
    page.see("dialog", "交办");
    page.audit("task-new");
    page.drive(&format!("await page.keyboard.press('Tab'); await page.keyboard.type({});", json!(bot.workspace)));
    page.press("Enter");

    page.see(".heading .pill", "等待批准");
    page.see(".task-objective", TYPED);
    page.see(".todos", "mend __init__.py");
    page.see(".progress .call", "rm gone.txt");
    page.audit("task-approval");
    phone.go("#/tasks");
    phone.see("section:has(h2:text('Waiting for you')) .rows a:has-text('Needs approval')", TYPED);
    phone.click(".rows a", "");
    phone.see(".asked", "rm gone.txt");
    phone.audit("task-approval-phone");
    page.click(".asked .button", "允许一次");
    page.see(".heading .pill", "等待回答");
    page.click(".asked .button", "green");
    page.see(".progress .draft strong", "written");
    phone.drive("await page.reload();");
    phone.see(".progress .draft strong", "written");
    gate.open();

    page.see(".need", "Which port?");
    page.fill(".review textarea", "8*0*8");
    page.click(".review .button", "回答");
    page.see(".heading .pill", "待验收");
    let seen = bot.http().get("/api/page/tasks/1").json["task"]["changed_at"].take();
    phone.click(".review .button", "Cancel the task");
    phone.see("dialog", "This work is finished");
    phone.click("dialog .buttons .button", "Back");
    phone.click(".review .button", "Send back");
    phone.see(".toast", "what must change");
    bot.phone.ask("/tasks redo 1 use __all__");
    page.see(".review .report", "second draft");
    page.see(".heading .pill", "待验收");
    let stale = bot.http().post("/api/page/tasks/1/ruling", json!({"verb": "accept", "words": "", "seen": seen}));
    assert_eq!(stale.status, 409, "nobody accepts an attempt that they have not seen");
    phone.miss(".toast", "");
    phone.audit("task-review-phone");
    page.fill(".review textarea", TYPED);
    page.press("Tab");
    page.press("Enter");
    page.see(".timeline li:has(.good)", TYPED);
    page.see(".timeline", "use __all__");
    page.see(".timeline", "8*0*8");
    let told = headings(&mut page);
    let expected = [
        ["网页", "交给"],
        [".hub", "请求批准"],
        [".hub", "提问"],
        [".hub", "汇报"],
        [".hub", "受阻"],
        ["网页", "回答了"],
        [".hub", "汇报"],
        [".hub", "待验收"],
        ["微信", "退回给"],
        [".hub", "汇报"],
        [".hub", "待验收"],
        ["网页", "验收了"],
    ];
    let fits = |(told, [who, what]): (&String, [&str; 2])| told.starts_with(who) && told.contains(what);
    assert!(told.len() == expected.len() && told.iter().zip(expected).all(fits), "{told:#?}");
    page.see(".timeline .approval", "网页");
    page.audit("task-timeline");

    // The files are more than a chat is shown, in number and in bytes.
    page.click(".review dd a", "252 个文件");
    page.until("document.activeElement.matches('.changed-files h2')");
    page.see(".diff:has(.of-deleted)", "gone.txt");
    page.click(".pager .button", "下一页");
    page.see(".pager", "第 41–80 项，共 252 项");
    page.until("document.activeElement.matches('.changed-files h2')");
    for (address, name) in [("#/task/1/7", "task-files"), ("#/turn/1/7", "turn-files")] {
        for (page, name) in [(&mut page, name.to_owned()), (&mut phone, format!("{name}-phone"))] {
            page.go(address);
            page.until("document.activeElement.matches('.changed-files h2') && document.querySelectorAll('.diff').length === 12");
            page.see(".diff:has(.of-added) .patch .added", "line 30 of file 349");
            page.see(".diff:has(.of-edited) .patch .added", "three");
            page.audit(&name);
            page.go("#/tasks");
            page.see(".work", "");
        }
    }
    let flood = bot.query::<i64>("SELECT id FROM calls WHERE gist LIKE '%mkdir many%'")[0];
    page.go(&format!("#/call/{flood}"));
    page.see(".aside a", "查看全部");
    phone.go("#/approval/1");
    phone.see(".panel.approval", "rm gone.txt");
    phone.audit("approval-phone");

    bot.phone.ask("!sudo -n id");
    page.go("#/approval/2");
    page.see(".panel.approval", "sudo -n id");
    page.miss(".heading a", "查看整轮");
    page.see(".panel.approval .button", "拒绝");
    page.audit("approval");
    page.click(".panel.approval .button", "拒绝");
    page.see(".panel.approval .failed", "拒绝");
    page.see(".panel.approval h2 small", "网页");
}

#[test]
fn tickets_tell_failure_from_success_and_the_list_drops_nothing() {
    let bot = Bot::with(Agent::Claude).log_in();
    let gates = bot.llm.take_orders();
    let mut page = bot.page();
    let member = |to: &str, task: &str| json!({"to": to, "task": task});
    let members = [member("terse", "say no mark"), member("bad", "fail 400"), member("slow", "hold ever")];
    let title = format!("{TYPED} {}", "很长的标题".repeat(8));
    let lead = give(&bot, "from-a-script", &format!("call ticket {}", json!({"title": title, "members": members})));
    gates.wait_at("ever");

    // A hub task's page has what its worker handed on.
    page.go(&format!("#/task/{lead}"));
    page.see("section:has(h2:text('转交出去')) .rows a", "hold ever");
    page.see(".progress .draft", "ever begun");
    page.see(".timeline li:has(.bad)", "scripted failure");
    page.see(".timeline li:has(h3:has-text('wecrew'))", "sent back");
    assert!(headings(&mut page)[0].starts_with("任务接口 交给"));
    page.click(".rows a", "hold ever");
    page.see(".heading a", "属于任务 #1");
    page.click(".review .button", "取消任务");
    page.click("dialog .danger", "");
    page.see(".heading .pill", "已取消");
    page.see(".timeline h3:has-text('取消了')", "网页");
    page.see(".timeline li:has(h3:has-text('回执')):not(:has(.good))", "已取消");
    page.click(".heading a", "工单");
    page.see(".heading", TYPED);
    page.see(".ticket-state .failed", "个失败");
    page.see(".ticket-state", "1 个已取消");
    page.miss(".ticket-state .working", "");
    page.audit("ticket");

    // A task between sessions is answered, and its ticket closed.
    let asking = [member("asker", "say NEED: Which port?"), member("other", "say RESULT: fine")];
    bot.phone.say(&format!("call ticket {}", json!({"title": "ports", "members": asking})));
    page.go("#/tasks");
    page.click("section:has(h2:text('等你处理')) .rows a:has-text('等待回答')", "ports");
    page.click(".rows a", "NEED");
    page.fill(".review textarea", "say RESULT: 8080");
    page.click(".review .button", "回答");
    page.see(".timeline li:has(.good)", "RESULT: 8080");
    page.click(".heading a", "工单");
    page.see(".ticket-state .working", "完成 2/2");
    page.click(".button", "关闭工单");
    page.click("dialog .danger", "");
    page.see(".timeline h3:has-text('关闭了工单')", "网页");

    // The oldest task waits for review behind more than a page of newer ones.
    page.go(&format!("#/task/{lead}"));
    page.see(".heading .pill", "待验收");
    let newer = "WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 60)
        INSERT INTO tasks (kind, worker, person, chat, depth, objective, deliverables, state, time_allowed, time_left,
            created_at, changed_at)
        SELECT kind, worker, person, chat, 1, 'newer ' || i, '[]', iif(i < 56, 'needs_review', 'accepted'), 1, 1,
            changed_at + i, changed_at + i FROM n, tasks WHERE id = ?";
    assert_eq!(bot.database().execute(newer, [lead]), Ok(60));
    let listed = |page: u32| bot.http().get(&format!("/api/page/tasks?page={page}")).json["items"].take();
    let all: Vec<Value> = [1, 2].into_iter().flat_map(|page| listed(page).as_array().unwrap().clone()).collect();
    assert_eq!((all.len(), &all[0]["task"]["id"], &all[55]["part"]), (63, &json!(lead), &json!("waiting")));
    let mut phone = bot.page_on_phone();
    turn_english_and_dark(&mut phone);
    for (page, next, name) in [(&mut page, "下一页", "tasks"), (&mut phone, "Next", "tasks-phone")] {
        page.go("#/tasks");
        page.see(".rows a:first-child", "from-a-script");
        page.click(".pager .button", next);
        page.see(".rows a", "newer 60");
        page.audit(name);
    }
    phone.click(".rows a", TYPED);
    phone.see(".ticket-state", "1 cancelled");
    phone.audit("ticket-phone");

    assert_eq!(bot.http().post("/api/hub/tasks/from-a-script/cancel", json!({})).status, 200);
    page.go(&format!("#/task/{lead}"));
    page.see(".timeline li:last-child h3:has-text('取消了')", "任务接口");
}
