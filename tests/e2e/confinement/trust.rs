//! Lifting the confinement for one person, and conversations that move between the two homes.

use std::fs;

use super::{AGENTS, answer_to, run_script, with_all_agents, with_member};
use crate::support::{
    bot::Bot,
    sandbox::Agent,
    wecom::{Office, Seat},
};

#[track_caller]
fn trust(owner: &Seat, words: &str) -> String {
    owner.say(&format!("/allow {words}"));
    let meaning = owner.expect("以你的身份运行").text;
    owner.say("1");
    owner.expect("已信任");
    meaning
}

#[track_caller]
fn reads_the_diary(office: &Office, seat: &Seat) -> bool {
    let diary = office.bot.sandbox.home.join("diary.txt");
    fs::write(&diary, "the owner's secret").unwrap();
    run_script(seat, &format!("cat {diary:?}")).contains("the owner's secret")
}

#[test]
fn a_conversation_carries_on_as_trust_is_given_and_taken_back() {
    let (office, mei) = with_member(with_all_agents());
    let Office { owner, bot, .. } = &office;
    for agent in AGENTS.into_iter().chain(["acp"]) {
        let heard_by = |step: &str| {
            let message = format!("run echo {step} {agent}");
            answer_to(&mei, &message);
            let texts = bot.llm.expect(&message).user_texts;
            texts
                .iter()
                .filter_map(|text| text.split_once("run echo ")?.1.split(' ').next())
                .collect::<Vec<_>>()
                .join(" ")
        };
        trust(owner, "mei trusted");
        mei.ask(&format!("/new {agent}"));
        assert_eq!(heard_by("one"), "one");
        assert!(reads_the_diary(&office, &mei), "{agent}");

        assert!(owner.ask("/allow mei").contains("重新隔离"));
        assert_eq!(heard_by("two"), "one two", "{agent}");
        assert!(!reads_the_diary(&office, &mei), "{agent}");

        trust(owner, "mei 信任");
        assert_eq!(heard_by("three"), "one two three", "{agent}");
        owner.ask("/allow mei");
        mei.ask(&format!("/fork {agent}-copy"));
        assert_eq!(heard_by("four"), "one two three four", "{agent}");
    }
}

#[test]
fn in_a_group_only_the_trusted_persons_turns_are_free_and_only_after_the_owners_answer() {
    let (office, mei) = with_member(Bot::with(Agent::Omp));
    let [owner_there, mei_there, bo] = ["lin", "mei", "bo"].map(|user| office.wecom.group("wrAbC", user));
    owner_there.ask("/name 研发群");
    owner_there.ask("/session new work");
    owner_there.ask("/allow bo approver");
    owner_there.ask("/allow trusted mei");
    assert!(bo.ask("1").contains("只有"));
    assert!(owner_there.ask("算了").contains("保持隔离"));
    // A question that was passed over takes no later answer.
    for next in ["/allow mei 取消信任", "say 别的事"] {
        owner_there.ask("/allow mei，trusted");
        owner_there.ask(next);
        assert!(owner_there.ask("同意").contains("echo: "), "{next}");
    }
    assert!(!reads_the_diary(&office, &mei_there));

    assert!(trust(&office.owner, "mei 研发群 trusted").contains("群里其他人"));
    assert!(office.owner.ask("/allow").contains("· mei · 群 研发群 · 已信任"));
    let who_can = [&mei_there, &bo, &mei_there, &mei].map(|seat| reads_the_diary(&office, seat));
    assert_eq!(who_can, [true, false, true, false]);

    mei_there.say(&format!("run ls {}", office.bot.workspace.display()));
    mei_there.expect("读取这个聊天的工作目录之外");
}
