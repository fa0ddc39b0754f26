//! The owner, strangers, members and groups.

use crate::support::{sandbox::Agent, wecom::Office};

/// Some people's ids are opaque, and letter case matters.
const MEI: &str = "woAb3-XyZ";

#[test]
fn nobody_is_heard_without_the_owners_word() {
    let office = Office::start(Agent::None, "");
    let Office { owner, bot, wecom } = &office;
    let (mei, mei_in_group, owner_in_group) =
        (wecom.private(MEI), wecom.group("wrAbC", MEI), wecom.group("wrAbC", "lin"));
    let is_turned_away = |reply: String| reply.contains("还不能") && reply.contains(MEI);
    assert!(is_turned_away(mei.ask("/ping")) && is_turned_away(mei_in_group.ask(&format!("/allow {MEI}"))));
    mei.send(mei.media("file", Some("a.txt"), b"unasked"));
    mei.expect("还不能");
    assert!(mei.ask("/pair").contains("不对") && mei.ask("/pair 23456789AB").contains("不对"));
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM messages"), [0]);

    assert!(owner.ask(&format!("/allow {MEI}")).contains("私聊"));
    assert!(mei.ask("/ping").starts_with("pong"));
    assert!(is_turned_away(mei_in_group.ask("/ping")));
    for command in ["/allow someone", "/deny lin", "/allow", "/cd /", "/rules"] {
        assert!(mei.ask(command).contains("只有主人"), "{command}");
    }

    owner_in_group.ask("/name group");
    assert!(owner_in_group.ask(&format!("/allow {MEI} approver")).contains("群 group"));
    assert!(mei_in_group.ask("/ping").starts_with("pong"));
    assert!(mei_in_group.ask("/cd /").contains("只有主人"));
    assert!(is_turned_away(wecom.group("wrabc", MEI).ask("/ping")));
    assert!(owner.ask("/allow").contains(&format!("· {MEI} · 私聊\n· {MEI} · 群 group · 审批人")));
    for (slip, remedy) in [
        ("/allow @小梅", "不是 id"),
        ("/allow lin", "主人自己"),
        ("/allow x wecom", "不是群"),
        ("/deny x", "不是这里的成员"),
    ] {
        assert!(owner.ask(slip).contains(remedy), "{slip}");
    }

    owner_in_group.ask(&format!("/deny {MEI}"));
    assert!(is_turned_away(mei_in_group.ask("/ping")) && mei.ask("/ping").starts_with("pong"));
    owner.ask(&format!("/allow {MEI} group"));
    assert!(owner.ask(&format!("/deny {MEI}")).contains("私聊, 群 group"));
    assert!(is_turned_away(mei.ask("/ping")) && is_turned_away(mei_in_group.ask("/ping")));

    owner.ask("/session new plans");
    let code = bot.output_of(&["pair"]);
    assert!(mei.ask(&format!("／PAIR {}", code.to_lowercase())).contains("配对成功"));
    assert!(owner.ask(&format!("/pair {code}")).contains("不对"), "a code serves once");
    assert!(owner.ask("/ping").contains("还不能"));
    assert!(mei.ask("/sessions").contains("plans"));
}

#[test]
fn a_group_and_a_member_reach_only_what_is_their_own() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "");
    let gates = bot.llm.take_orders();
    let (mei, mei_in_group, owner_in_group) =
        (wecom.private(MEI), wecom.group("wrAbC", MEI), wecom.group("wrAbC", "lin"));
    owner.ask(&format!("/allow {MEI}"));
    owner_in_group.ask(&format!("/allow {MEI}"));
    owner.ask("/session new salaries");
    owner.send(owner.media("file", Some("薪酬.txt"), "年终奖的总额是九万七千元。".as_bytes()));
    owner.expect("已保存 薪酬.txt");
    assert!(owner.ask("/find 年终奖").contains("九万七千"));
    for seat in [&mei, &mei_in_group, &owner_in_group] {
        let seen = ["/find 年终奖", "/files", "/sessions", "/pwd"].map(|command| seat.ask(command)).concat();
        assert!(["九万七千", "薪酬", "salaries", "workspace"].iter().all(|private| !seen.contains(private)), "{seen}");
    }

    assert!(owner_in_group.ask("年终奖的总额是多少").starts_with("echo: [群聊，发言人：lin]\n\n年终奖的总额是多少\n"));
    assert!(mei_in_group.ask(r#"call search_files {"query": "年终奖"}"#).contains("got: "));
    assert_eq!(mei_in_group.times_shown("九万七千"), 0);
    assert!(mei_in_group.ask("").contains("我在"));
    let mut quoting = mei_in_group.text("");
    quoting["quote"] = mei_in_group.media("file", Some("议程.txt"), "周五开会".as_bytes());
    mei_in_group.send(quoting);
    assert!(bot.llm.expect("议程.txt （12 B").last_user_text.contains(MEI));
    bot.wait_until("the answer", || {
        mei_in_group.bubbles().iter().any(|bubble| !bubble.is_open && bubble.text.contains("12 字节"))
    });

    mei_in_group.say(&format!("run ls {}", bot.workspace.display()));
    mei_in_group.expect("No such file");

    owner_in_group.say("hold first");
    gates.wait_at("first");
    assert!(mei_in_group.ask("/now mine").contains("已排队"), "nobody's words go into another's turn");
    gates.open("first");
    mei_in_group.expect(&format!("echo: [群聊，发言人：{MEI}]\n\nmine"));

    mei_in_group.say("hold second");
    gates.wait_at("second");
    mei_in_group.ask("never run");
    owner.ask(&format!("/deny {MEI}"));
    let last_two = || bot.query::<String>("SELECT state FROM turns ORDER BY id DESC LIMIT 2");
    bot.wait_until("their turns to end", || last_two() == ["dropped", "stopped"]);
}
