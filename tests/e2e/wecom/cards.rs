//! Questions and approvals as cards.

use std::{fs, path::Path};

use crate::support::{
    sandbox::Agent,
    wecom::{Fault, Office},
};

const ASK: &str =
    r#"call ask {"questions":[{"id":"q","question":"Which colour?","options":[{"label":"red"},{"label":"blue"}]}]}"#;

#[test]
fn a_question_is_a_vote_card_and_a_numbered_menu() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "");
    bot.llm.take_orders();
    owner.say(ASK);
    owner.expect("【2】blue");
    let card = owner.expect_kind("template_card").card;
    assert_eq!(card["card_type"], "vote_interaction");
    owner.click(&card, &[]);
    owner.click(&card, &[1]);
    owner.expect_title(&card, "blue · lin");
    assert!(owner.expect("got: ").text.contains("blue"));

    owner.say(ASK);
    let second = owner.expect_kind("template_card").card;
    owner.click(&card, &[1]);
    owner.expect_title(&card, "已经回答过");
    wecom.fail("aibot_respond_update_msg", [Fault::Refuse(-1)]);
    owner.click(&second, &[0]);
    assert!(owner.expect("got: ").text.contains("red"), "a click counts even if the card cannot be updated");
}

#[test]
fn only_the_owner_and_named_approvers_approve() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "approval.mode = 'off'");
    bot.llm.take_orders();
    let [lin, mei, wu, stranger] = ["lin", "mei", "wu", "zhao"].map(|user| wecom.group("wrAbC", user));
    lin.ask("/allow mei");
    lin.ask("/allow wu approver");
    let outside = |name: &str| {
        fs::create_dir(bot.workspace.join(name)).unwrap();
        bot.workspace.join(name).display().to_string()
    };

    let first = outside("first");
    mei.say(&format!("run rm -rf {first} '*[a](b)*'"));
    assert!(mei.expect("【1】允许一次").text.contains("*[a](b)*'\n原因"));
    assert!(mei.bubbles().iter().any(|bubble| bubble.text.starts_with("```\n会话")), "Markdown hides nothing of it");
    let card = mei.expect_kind("template_card").card;
    assert_eq!(card["button_list"][0]["text"], "允许一次");
    for seat in [&mei, &stranger] {
        seat.click(&card, &[0]);
        seat.expect_title(&card, "要由主人或审批人决定");
    }
    assert!(mei.ask("1").contains("只有主人和指定的审批人"));
    lin.expect_title(&card, "请求批准");
    wu.click(&card, &[1]);
    lin.click(&card, &[0]);
    mei.expect_title(&card, "拒绝 · wu");
    assert!(mei.expect("got: ").text.contains("拒绝") && Path::new(&first).exists());
    assert!(owner.ask("/audit").contains("拒绝 — wu，在 chat-2"));

    wecom.skip_time(std::time::Duration::from_secs(60));
    let (alone, second) = (wecom.private("mei"), outside("second"));
    owner.ask("/allow mei");
    alone.say(&format!("run rm -rf {second}"));
    alone.expect("需要主人批准");
    owner.expect("来自 mei");
    owner.say("1");
    alone.expect("got: ");
    assert!(!Path::new(&second).exists());
}
