//! The graph, the search, the usage report and the list of sessions, over a crew that is written into the database.

use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::support::{bot::Bot, browser::Browser, sandbox::Agent};

const TERMINAL: i64 = 1;
const WECHAT: i64 = 2;
const ANSWER: &str = "**注意：**这里会**立刻**失效，见https://a.test/b了解。改 __init__.py，`https://c.test` 不是链接。\n\n\
                      - [x] 已修\n\n| 文件 | 原因 |\n|-|-|\n| a_very_long_name_that_does_not_wrap_at_all_anywhere.rs | École |";
const TYPED: &str = r"算 2*3*4，看 **C:\Users\me\.config**";

/// Lists the lines that touch a card at neither of their ends, that miss a card at an end, and the cards that overlap.
const FAULTS: &str = "(() => {
    const cards = [...document.querySelectorAll('.node')].map((it) => [it.dataset.node, it.getBoundingClientRect()]);
    const faults = cards.flatMap(([one, a], at) => cards.slice(0, at)
        .filter(([, b]) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        .map(([other]) => `${one} overlaps ${other}`));
    for (const path of document.querySelectorAll('.drawing > svg path')) {
        const [length, matrix, touched] = [path.getTotalLength(), path.getScreenCTM(), new Set()];
        for (let along = 0; along < length + 12; along += 12) {
            const { x, y } = path.getPointAtLength(along).matrixTransform(matrix);
            for (const [id, it] of cards) if (x > it.left - 1 && x < it.right + 1 && y > it.top - 1 && y < it.bottom + 1) touched.add(id);
        }
        const ends = [path.dataset.from, path.dataset.to].sort().join();
        if ([...touched].sort().join() !== ends) faults.push(`the line of ${ends} touches ${[...touched]}`);
    }
    return faults;
})()";
const PLACES: &str = "Object.fromEntries([...document.querySelectorAll('.node')]
    .map((it) => [it.dataset.node, it.getBoundingClientRect()]).map(([id, it]) => [id, [it.x, it.y, it.width]]))";
const VIEW: &str = "(({ a, e, f }) => [a, e, f])(new DOMMatrix(document.querySelector('.drawing').style.transform))";
const ALL_IN_VIEW: &str = "[...document.querySelectorAll('.node')].every((node) => {
    const [it, view] = [node.getBoundingClientRect(), document.querySelector('.viewport').getBoundingClientRect()];
    return it.left >= view.left && it.right <= view.right && it.top >= view.top && it.bottom <= view.bottom;
})";

/// Writes sessions, talks and spending as the daemon would have stored them.
struct History(Connection);

impl History {
    fn session(&self, name: &str, role: &str, parent: Option<i64>) -> i64 {
        let sql =
            "INSERT INTO sessions (crew, name, folded_name, description, parent) VALUES (1, ?1, lower(?1), ?2, ?3)";
        self.0.execute(sql, params![name, role, parent]).unwrap();
        self.0.last_insert_rowid()
    }

    /// Writes a finished turn that has only its request, from a chat or else from the session `sender`.
    fn request(&self, session: i64, chat: i64, sender: Option<i64>, text: &str) -> i64 {
        let sql = "INSERT INTO conversations (session, workspace, created_at, ended_at) VALUES (?, '/', 0, 0)";
        self.0.execute(sql, [session]).unwrap();
        let sql = "INSERT INTO turns (session, conversation, person, reply_to, sender, cause, request, state, created_at, started_at)
            VALUES (?1, last_insert_rowid(), 1, ?2, ?3, '\"message\"', ?4, 'done', ?5, ?5)";
        let request = json!({"text": text, "quoted": null}).to_string();
        self.0.execute(sql, params![session, chat, sender, request, Timestamp::now().as_millisecond()]).unwrap();
        self.0.last_insert_rowid()
    }

    fn exchange(&self, session: i64, chat: i64, request: &str, answer: &str) -> i64 {
        let turn = self.request(session, chat, None, request);
        let work = json!({"answers": [answer], "remark": null, "spent": []}).to_string();
        self.0.execute("UPDATE turns SET work = ?, ended_at = started_at WHERE id = ?", params![work, turn]).unwrap();
        turn
    }

    fn spend(&self, turn: i64, at: i64, model: &str, tokens: i64, usd: f64) {
        let sql =
            "INSERT INTO ledger (turn, crew, at, model, input, output, cache_read, cache_write, cost_usd, pricing)
            VALUES (?1, 1, ?2, ?3, ?4 / 4, ?4 / 4, ?4 / 2, 0, ?5, 0)";
        self.0.execute(sql, params![turn, at, model, tokens, usd]).unwrap();
    }

    /// Makes the crew 40 sessions: one large family, one deep one, small ones, and sessions that have never talked.
    fn forty_sessions(&self) {
        let helper = |name: &str, parent| {
            let id = self.session(name, "", Some(parent));
            self.request(id, WECHAT, Some(parent), "把登录模块的测试补齐，然后汇报结果");
            id
        };
        for _ in 0..12 {
            self.exchange(1, WECHAT, "进展如何？", "三个帮手已经完成，还有两个在跑测试。");
        }
        self.exchange(1, TERMINAL, "status?", "All green.");
        let team: Vec<_> = (1..=12).map(|number| helper(&format!("worker-{number}"), 1)).collect();
        helper("审查", team[1]);
        let mut parent = self.session("release-manager-for-the-2027-spring-launch", "发布", None);
        self.exchange(parent, WECHAT, "发布吧", "已经打好标签 v1.4.0");
        for name in ["build", "sign", "notarise", "upload"] {
            parent = helper(name, parent);
        }
        for (name, chat) in [("docs", WECHAT), ("前端", WECHAT), ("infra", TERMINAL), ("数据", WECHAT)] {
            let head = self.session(name, "", None);
            self.exchange(head, chat, "看一下", "Done: 4 files changed, and the tests pass.");
            for part in ["写", "测"] {
                helper(&format!("{name}-{part}"), head);
            }
        }
        for number in 1..=9 {
            let id = self.session(&format!("idea-{number}"), if number % 2 == 0 { "以后再做" } else { "" }, None);
            if number > 5 {
                self.exchange(id, WECHAT, "记一下", "记好了");
            }
        }
        for (from, to) in [(team[0], team[2]), (team[3], parent), (team[11], 40), (21, 1), (24, 27)] {
            self.request(to, WECHAT, Some(from), "接口改了，请同步");
        }
        self.0.execute("UPDATE sessions SET removed_at = 1 WHERE name IN ('worker-5', 'docs-测')", []).unwrap();
    }
}

fn view_of(page: &mut Browser) -> [f64; 3] {
    serde_json::from_value(page.evaluate(VIEW)).unwrap()
}

fn count(page: &mut Browser, selector: &str) -> Value {
    page.evaluate(&format!("document.querySelectorAll({}).length", json!(selector)))
}

fn switch_to_english_and_dark(page: &mut Browser) {
    page.drive("await page.evaluate(() => Object.assign(localStorage, { language: 'en', theme: 'dark' })); await page.reload()");
}

#[test]
fn the_graph_shows_forty_sessions_and_holds_still_while_more_come() {
    let bot = Bot::start_without_agent();
    let history = History(bot.database());
    let mut page = bot.page();
    page.go("#/graph");
    page.see(".node .session", ".default");
    history.forty_sessions();
    bot.phone.ask("/ping");
    page.see(".about", "40 个会话");
    assert_eq!(page.evaluate(FAULTS), json!([]));
    page.click("[title='重新排列']", "");
    page.see(".node .session", ".idea-1");
    assert_eq!([count(&mut page, ".node"), count(&mut page, "path.spawned")], [42, 25]);
    assert_eq!((page.evaluate(FAULTS), page.evaluate(ALL_IN_VIEW)), (json!([]), json!(true)));
    let fitted = view_of(&mut page);
    assert!(fitted[0] > 0.75, "the cards can be read: {fitted:?}");
    page.audit("graph");

    // A drag that begins on a card pans, and does not open it.
    page.drive("await page.hover('[data-node=s3]')");
    assert_eq!(count(&mut page, "path.is-lit"), 2);
    page.drive(
        "const { x, y } = await page.locator('[data-node=s3]').boundingBox();
         await page.mouse.move(x + 20, y + 20); await page.mouse.down();
         await page.mouse.move(x + 120, y + 70, { steps: 3 }); await page.mouse.up()",
    );
    assert_eq!(view_of(&mut page), [fitted[0], fitted[1] + 100.0, fitted[2] + 50.0]);
    page.drive("await page.mouse.wheel(0, -200)");
    page.until(&format!("{VIEW}[0] > {}", fitted[0]));

    let before = page.evaluate(PLACES);
    for (number, parent) in [1, 3, 19, 21, 40, 41].into_iter().enumerate() {
        let id = history.session(&format!("late-{number}"), "", Some(parent));
        history.request(id, WECHAT, Some(7), "新来的");
    }
    history.0.execute("UPDATE sessions SET removed_at = 2 WHERE id = 4", []).unwrap();
    bot.phone.ask("/session new newcomer");
    page.see(".about", "47 个会话");
    let after = page.evaluate(PLACES);
    for (id, place) in before.as_object().unwrap() {
        assert_eq!(&after[id], place, "{id} has moved");
    }
    assert_eq!(page.evaluate(FAULTS), json!([]));
    page.click(".beyond", "在视野外");
    assert_eq!(page.evaluate(ALL_IN_VIEW), true);

    page.drive("await page.focus('.viewport')");
    let fitted = view_of(&mut page);
    page.press("ArrowRight");
    assert_eq!(view_of(&mut page), [fitted[0], fitted[1] - 80.0, fitted[2]]);
    page.press("0");
    assert_eq!(view_of(&mut page), fitted);
    for key in ["+", "+", "+", "+", "Tab", "Tab", "Tab"] {
        page.press(key);
    }
    let zoomed = page.evaluate(PLACES);
    assert!(
        zoomed["s1"][0].as_f64().unwrap() > 0.0 && zoomed["s1"][1].as_f64().unwrap() > 0.0,
        "Tab brings a card into view"
    );
    page.press("Enter");
    page.see(".talk-head h1", ".default");
    page.go("#/graph");
    page.see(".node", ".default");
    assert_eq!(page.evaluate(PLACES), zoomed, "it is as it was left");
    page.click("[title='重新排列']", "");
    assert_eq!(page.evaluate(FAULTS), json!([]));
    drop(page);

    let mut phone = bot.page_on_phone();
    phone.go("#/graph");
    switch_to_english_and_dark(&mut phone);
    phone.see(".beyond", "out of view");
    assert_eq!(phone.evaluate(FAULTS), json!([]));
    phone.audit("graph-phone");
    let opened = view_of(&mut phone);
    assert!(opened[0] > 0.9, "a phone begins with cards that can be read: {opened:?}");
    phone.drive(
        "const screen = await context.newCDPSession(page);
         const touch = (type, ...xs) => screen.send('Input.dispatchTouchEvent', { type, touchPoints: xs.map((x, id) => ({ x, y: 400, id })) });
         await touch('touchStart', 100, 300); await touch('touchMove', 150, 250); await touch('touchEnd')",
    );
    phone.until(&format!("Math.abs({VIEW}[0] - {}) < 0.01", opened[0] / 2.0));
    phone.click("[title='Show all']", "");
    assert_eq!(phone.evaluate(ALL_IN_VIEW), true);
    phone.click("[title='Zoom in']", "");
    phone.drive("await page.tap('.node [title=\".worker-10\"]')");
    phone.see(".talk-head h1", ".worker-10");
}

#[test]
fn search_finds_what_is_shown_and_reaches_every_result() {
    let bot = Bot::start_without_agent();
    let history = History(bot.database());
    history.exchange(1, WECHAT, TYPED, ANSWER);
    for number in 1..=35 {
        history.exchange(1, WECHAT, &format!("第 {number} 个问题"), "好");
        history.session(&format!("old-{number}"), "E\u{301}cole 的网站", None);
    }
    history.0.execute("UPDATE sessions SET removed_at = id WHERE id > 1", []).unwrap();
    let mut page = bot.page();
    page.click(".put-away summary", "");
    page.click(".left-out", "只列出最近 30 个");
    page.fill(".search input", "ÉCOLE");
    page.see(".snippet mark", "École");
    assert_eq!(count(&mut page, ".hit .faint mark"), 8);
    page.audit("search");
    for left in [27, 19, 11, 3] {
        page.click(".more", &format!("还有 {left} 个会话"));
    }
    page.see(".hit:has(.pill)", ".old-1E");
    assert_eq!([count(&mut page, ".hit .faint mark"), count(&mut page, ".more")], [35, 0]);

    page.fill(".search input", "个问题");
    page.see(".more", "更早的结果");
    assert_eq!(count(&mut page, ".snippet"), 30);
    page.press("ArrowUp");
    page.press("Enter");
    page.see(".is-chosen", "第 5 个问题");
    assert_eq!([count(&mut page, ".snippet"), count(&mut page, ".more")], [35, 0]);

    bot.http().post("/api/page/sessions/1/messages", json!({"id": "a", "text": "/ping"}));
    let found =
        |word: &str| bot.http().get(&format!("/api/page/search?q={word}")).json["lines"][0]["snippet"][1] == word;
    bot.wait_until("a command and its reply to be found", || found("ping") && found("pong"));

    page.fill(".search input", "2*3");
    page.see(".snippet", TYPED);
    page.fill(".search input", "会立刻失效");
    page.see(".snippet mark", "会立刻失效");
    page.press("Enter");
    page.see(".is-found strong", "注意：");
    page.see(".is-found", "改 __init__.py");
    assert_eq!(
        page.evaluate("[...document.querySelectorAll('.is-found .prose a')].map((it) => it.href)"),
        json!(["https://a.test/b"])
    );

    // The dialog still has the query, and the same result leads to its line again.
    let is_in_view = "(({ top }) => top > 0 && top < innerHeight)(document.querySelector('.prose table')?.getBoundingClientRect() ?? {})";
    page.evaluate("document.querySelector('.scroller').scrollTop = 2000");
    page.until(&format!("!{is_in_view}"));
    page.press("Control+k");
    page.see(".snippet mark", "会立刻失效");
    page.press("Enter");
    page.until(is_in_view);

    page.resize(390, 780);
    switch_to_english_and_dark(&mut page);
    page.see(".prose strong", "注意：");
    page.audit("prose-phone");
    page.press("Control+k");
    page.fill(".search input", "ecole");
    page.see(".more", "27 more sessions");
    page.audit("search-phone");
}

#[test]
fn each_figure_of_usage_names_its_period() {
    // The daemon's clock reads about noon, so that its day does not end during the test.
    let now = Timestamp::now().as_millisecond();
    let (hour, day) = (3_600_000, 86_400_000);
    let bot = Bot::with(Agent::None).env("TZ", format!("LOCAL{}", now % day / hour - 12)).log_in();
    let history = History(bot.database());
    let long = history.session("release-manager-for-the-2027-spring-launch", "", None);
    let [first, second] = [1, long].map(|session| history.exchange(session, WECHAT, "做", "好"));
    history.spend(first, now, "claude-sonnet-4-5", 4_000, 0.5);
    history.spend(second, now - 3 * hour, "openrouter/deepseek/deepseek-v4-pro-preview-20261130", 8_000, 1.0);
    for ago in 1..=40 {
        history.spend(first, now - ago * day, "claude-sonnet-4-5", 100_000, (ago % 5) as f64);
    }
    let figures = "[...document.querySelectorAll('.figures b')].map((it) => `${it.previousSibling.textContent} ${it.textContent}`)";
    let mut page = bot.page_on_phone();
    page.go("#/usage/999");
    page.see("h2", "各模型 · 近 30 天");
    let expected = ["费用 · 近 30 天 $61.50", "Tokens · 近 30 天 2.9M", "费用 · 今天 $1.50", "Tokens · 今天 12K"];
    assert_eq!(page.evaluate(figures), json!(expected));
    page.audit("usage-phone");
    page.drive("await page.locator('.spending').last().scrollIntoViewIfNeeded()");
    page.audit("usage-phone-tables");

    page.click(".segments a", "今天");
    page.see("h2", "每小时费用 · 今天");
    assert_eq!((page.evaluate(figures), count(&mut page, ".bars i")), (json!(expected[2..]), json!(24)));
    page.see(".reading", "12:00–13:00 · $0.50 · 4K tokens");
    page.drive("await page.focus('.bars')");
    for _ in 0..3 {
        page.press("ArrowLeft");
    }
    page.see(".reading", "09:00–10:00 · $1.00 · 8K tokens");
    page.resize(1360, 800);
    switch_to_english_and_dark(&mut page);
    page.see("h2", "By session · Today");
    page.audit("usage-today");
}
