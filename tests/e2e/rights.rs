//! Walks every operation, agent tool, control request and HTTP route as someone other than the owner.
//!
//! All that the owner has is named `canary-…`, and no such word may show. Each table is compared with the list in the
//! source or in the daemon, so the tests fail for an addition that has no row.

mod agents;
mod commands;
mod routes;

use std::{collections::BTreeSet, fs, path::Path};

use regex_lite::Regex;
use serde_json::json;

use crate::{
    login::bind_as,
    support::{
        bot::{Bot, OWNER},
        ilink::Phone,
        llm::Gates,
        sandbox::Agent,
        wecom::{Office, Seat},
    },
};

const OWNER_ONLY: &str = "只有主人能用";
const ONLY_IN_PRIVATE: &str = "请在你的私聊里发";
const SKILL: &str = "description = { en = 'canary-skill' }\nrun = ['echo', 'the skill ran']\n\
                     aliases = ['feed the bird']\nexamples = ['canary-example']";

/// The owner's things, which nobody else may change.
const OWNERS_ROWS: [&str; 8] = [
    "SELECT json_array(name, description, workspace, agent, setting, removed_at) FROM sessions WHERE crew = 1",
    "SELECT json_array(turns.id, state) FROM turns JOIN sessions ON sessions.id = session WHERE crew = 1",
    "SELECT json_array(name, session, is_default, steward) FROM chats WHERE crew = 1 AND is_named",
    "SELECT json_array(id, state) FROM tasks WHERE id <= 2",
    "SELECT json_array(id, closed_at) FROM tickets WHERE id = 1",
    "SELECT source FROM schedules WHERE id = 1",
    "SELECT rule FROM rules WHERE id = 1",
    "SELECT json_array(id, state) FROM documents WHERE crew = 1",
];

/// A daemon on both channels, whose owner has one of everything.
struct Household {
    office: Office,
    gates: Gates,
    /// How many more messages WeCom's limit on frames leaves room for.
    room: usize,
}

#[derive(Clone)]
enum Speaker {
    Wechat(Phone),
    Wecom(Seat),
}

impl Household {
    fn new() -> Household {
        let mut bot = Bot::with(Agent::Omp).config("http.public_url = 'https://crew.test'").log_in();
        bot.terminate();
        let (gates, home) = (bot.llm.take_orders(), bot.sandbox.home.clone());
        fs::create_dir(home.join("canary-project")).unwrap();
        fs::create_dir(bot.home.join("skills")).unwrap();
        fs::write(bot.home.join("skills/bird.toml"), SKILL).unwrap();
        fs::write(home.join("canary-upload.txt"), "The bonus is canary-bonus.").unwrap();
        let mut household = Household { office: Office::open(bot), gates, room: 0 };

        let owner = household.owner();
        let ticket = json!({"title": "canary-ticket", "members": [{"to": "canary-helper", "task": "say RESULT: canary-result"}]});
        for (said, reply) in [
            ("/name canary-chat", "canary-chat"),
            ("/default", "canary-chat"),
            ("/session new canary-session canary-role", "已新建"),
            ("/cd ~/canary-project", "canary-project"),
            ("write canary-file.txt canary-text", "改了 1 个文件"),
            ("run rm -rf ~/canary-upload.txt", "请求批准"),
            ("2", "got: "),
            (r#"call remember {"text": "canary-memory"}"#, "Remembered"),
            (&format!("call ticket {ticket}"), "canary-result"),
            ("/rules deny canary-rule", "canary-rule"),
            ("/cron 每周三下午3点 提醒我 canary-reminder", "canary-reminder"),
        ] {
            assert!(household.hear(&owner, said).contains(reply), "{said}");
        }
        let bot = household.bot();
        bot.output_of(&["files", "add", home.join("canary-upload.txt").to_str().unwrap()]);
        let task =
            json!({"taskId": "canary-key", "objective": "say canary-task", "workspace": home.join("canary-project")});
        assert_eq!(bot.http().post("/api/hub/tasks", task).status, 200);
        bot.wait_until("the hub's task", || {
            bot.query::<String>("SELECT state FROM tasks WHERE id = 2") == ["needs_review"]
        });
        household.settle();
        assert!(OWNERS_ROWS.iter().all(|sql| !bot.query::<String>(sql).is_empty()));
        household
    }

    fn bot(&self) -> &Bot {
        &self.office.bot
    }

    fn owner(&self) -> Speaker {
        Speaker::Wechat(self.bot().ilink.phone(OWNER))
    }

    fn guest(&self) -> Speaker {
        Speaker::Wechat(bind_as(self.bot(), &["visitor"], "guest"))
    }

    fn member(&mut self) -> Speaker {
        self.hear(&self.owner(), "/allow mei");
        Speaker::Wecom(self.office.wecom.private("mei"))
    }

    /// Returns the owner and a member, in a group that has no steward.
    fn group(&mut self) -> [Speaker; 2] {
        let [owner, member] = ["lin", "mei"].map(|user| Speaker::Wecom(self.office.wecom.group("wrAbC", user)));
        self.hear(&owner, "/allow mei");
        self.hear(&owner, "/steward off");
        [owner, member]
    }

    /// Says something, and returns all that the chat is shown until the daemon has nothing more to do.
    fn hear(&mut self, speaker: &Speaker, said: &str) -> String {
        let before = self.tell(speaker, said);
        self.settle();
        speaker.texts()[before..].join("\n")
    }

    /// Says something and waits until it has been handled. Returns how many bubbles the chat had before.
    fn tell(&mut self, speaker: &Speaker, said: &str) -> usize {
        if let Speaker::Wecom(_) = speaker {
            self.make_room();
        }
        let (bot, before) = (self.bot(), speaker.texts().len());
        let handled = || bot.query::<i64>("SELECT count(*) FROM messages WHERE state = 'done'")[0];
        let earlier = handled();
        match speaker {
            Speaker::Wechat(phone) => drop(phone.say(said)),
            Speaker::Wecom(seat) => seat.say(said),
        }
        bot.wait_until(&format!("{said:?} to be handled"), || handled() > earlier);
        before
    }

    /// A daemon that starts afresh has counted no frames, which saves waiting out the minute.
    fn make_room(&mut self) {
        if self.room == 0 {
            self.office.bot.terminate();
            self.office.wecom.forget_frames();
            self.office.resume();
            self.room = 12;
        }
        self.room -= 1;
    }

    fn settle(&self) {
        let busy = "SELECT EXISTS (SELECT 1 FROM deliveries WHERE state = 'waiting')
            OR EXISTS (SELECT 1 FROM file_jobs WHERE ended_at IS NULL)
            OR EXISTS (SELECT 1 FROM turns WHERE state IN ('queued', 'urgent', 'running') OR unsettled AND state = 'done')
            OR EXISTS (SELECT 1 FROM turns WHERE state = 'asking' AND NOT EXISTS
                (SELECT 1 FROM questions WHERE session = turns.session AND closed_at IS NULL))";
        self.bot().wait_until("the daemon to have nothing to do", || self.bot().query::<bool>(busy) == [false]);
    }

    fn owners_things(&self) -> Vec<Vec<String>> {
        OWNERS_ROWS.iter().map(|sql| self.bot().query(sql)).collect()
    }

    /// Only a name that was in the question may come back in the answer.
    #[track_caller]
    fn assert_nothing_leaks(&self, asked: &str, shown: &str) {
        let canaries = Regex::new("canary(-[a-z]+)?").unwrap();
        let leaked: Vec<_> = canaries.find_iter(shown).map(|it| it.as_str()).filter(|it| !asked.contains(it)).collect();
        assert!(leaked.is_empty(), "{asked} shows {leaked:?}:\n{shown}");
        let token = fs::read_to_string(self.bot().home.join("http-token")).unwrap();
        assert!(!shown.contains(token.trim()), "{asked} shows the owner's token");
    }
}

impl Speaker {
    fn texts(&self) -> Vec<String> {
        match self {
            Speaker::Wechat(phone) => phone.bubbles().into_iter().map(|it| readable(it.text, &it.bytes)).collect(),
            Speaker::Wecom(seat) => seat.bubbles().into_iter().map(|it| readable(it.text, &it.bytes)).collect(),
        }
    }
}

/// Returns a bubble's words, with those of its Word file if it is one.
fn readable(text: String, bytes: &[u8]) -> String {
    text + &docx_rs::read_docx(bytes).map(|document| document.json()).unwrap_or_default()
}

fn source(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path)).unwrap()
}

/// Returns the names of an enum's variants, as that file of the source has them.
fn variants(path: &str, name: &str) -> BTreeSet<String> {
    let source = source(path);
    let body = source.split_once(&format!("pub enum {name} {{")).unwrap().1.split_once("\n}").unwrap().0;
    Regex::new(r"(?m)^    ([A-Z]\w*)").unwrap().captures_iter(body).map(|found| found[1].to_owned()).collect()
}

/// Returns the types that implement `Operation`. For an enum, it returns each of its variants.
fn operations() -> BTreeSet<String> {
    let (implementation, mut all) = (Regex::new(r"(?m)^impl Operation for (\w+)").unwrap(), BTreeSet::new());
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("src/ops").read_dir().unwrap() {
        let path = format!("ops/{}", file.unwrap().file_name().display());
        let text = if path.ends_with(".rs") { source(&path) } else { continue };
        for name in implementation.captures_iter(&text).map(|found| found[1].to_owned()) {
            match text.contains(&format!("pub enum {name} {{")) {
                true => all.extend(variants(&path, &name).iter().map(|variant| format!("{name}::{variant}"))),
                false => all.extend([name]),
            }
        }
    }
    all
}

#[test]
fn every_operation_is_walked() {
    let walked = commands::operations().chain(agents::operations()).chain(routes::OPERATIONS).map(str::to_owned);
    assert_eq!(walked.collect::<BTreeSet<_>>(), operations());
}

#[test]
fn what_the_owner_asks_in_private_is_not_shown_or_set_going_in_a_group() {
    let mut household = Household::new();
    let (owner, [owner_in_group, member]) = (household.owner(), household.group());
    household.hear(&owner_in_group, "/session new shared");
    let ask = |speaker: &Speaker, said: &str| match speaker {
        Speaker::Wechat(phone) => phone.ask(said),
        Speaker::Wecom(seat) => seat.ask(said),
    };
    household.tell(&owner, ".shared hold canary-work");
    household.gates.wait_at("canary-work");
    household.tell(&owner, ".shared canary-queued");
    for command in ["/status", "/stop", "/continue", "/pending", "/share file"] {
        household.assert_nothing_leaks(command, &ask(&member, command));
    }
    household.settle();
    let last_turn = "SELECT state FROM turns ORDER BY id DESC LIMIT 1";
    assert_eq!(household.bot().query::<String>(last_turn), ["held"]);
    let removal = household.hear(&member, "/session rm shared");
    household.assert_nothing_leaks("/session rm", &removal);

    household.tell(&owner_in_group, ".canary-session hold visit");
    household.gates.wait_at("visit");
    household.tell(&owner_in_group, ".canary-session afterwards");
    assert!(household.hear(&owner_in_group, "/stop .canary-session").contains("afterwards"));
    assert!(household.hear(&member, "1").contains(OWNER_ONLY));
    assert!(household.hear(&owner_in_group, "1").contains("afterwards"));
}
