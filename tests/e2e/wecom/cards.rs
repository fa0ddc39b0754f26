//! Questions and approvals as cards.

use std::{fs, path::Path};

use crate::support::{
    llm::Part,
    sandbox::Agent,
    wecom::{Fault, Office},
};

#[test]
fn a_question_is_a_vote_card_and_a_numbered_menu() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "");
    bot.llm.take_orders();
    owner.say("ask one");
    owner.expect("【2】green");
    let card = owner.expect_kind("template_card").card;
    assert_eq!(card["card_type"], "vote_interaction");
    owner.click(&card, &[]);
    owner.click(&card, &[1]);
    owner.expect_title(&card, "green · lin");
    assert!(owner.expect("got: ").text.contains("green"));

    owner.say("ask several");
    let second = owner.expect_kind("template_card").card;
    owner.click(&card, &[1]);
    owner.expect_title(&card, "已经回答过");
    wecom.fail("aibot_respond_update_msg", [Fault::Refuse(-1)]);
    owner.click(&second, &[2, 0]);
    let answer = owner.expect("got: ").text;
    assert_eq!(second["checkbox"]["mode"], 1);
    assert!(answer.contains("red") && answer.contains("blue"), "a click counts even if the card cannot be updated");
}

#[test]
fn only_the_owner_and_named_approvers_approve() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "approval.mode = 'off'");
    bot.llm.take_orders();
    let [lin, mei, wu, stranger] = ["lin", "mei", "wu", "zhao"].map(|user| wecom.group("wrAbC", user));
    lin.ask("/allow mei");
    lin.ask("/allow wu approver");
    lin.ask("/steward off");

    let first = bot.workspace.join("first").display().to_string();
    fs::create_dir(&first).unwrap();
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
    let alone = wecom.private("mei");
    owner.ask("/allow mei");
    let second = Path::new(alone.ask("/pwd").lines().next().unwrap()).join("second");
    fs::create_dir_all(&second).unwrap();
    alone.say("run rm -rf second");
    alone.expect("需要主人批准");
    owner.expect("来自 mei");
    owner.say("1");
    alone.expect("got: ");
    assert!(!second.exists());
}

#[test]
fn a_plan_in_a_group_waits_for_an_approver_while_others_talk_on() {
    let Office { bot, wecom, .. } = &Office::start(Agent::Codex, "");
    bot.llm.script(|request| match request.last_user_text.as_str() {
        text if text.contains("出个计划") => vec![Part::text("<proposed_plan>\n先备份\n</proposed_plan>")],
        text if text.contains("agrees") => vec![Part::text("做完了")],
        text => vec![Part::text(format!("echo: {text}"))],
    });
    let [lin, mei] = ["lin", "mei"].map(|user| wecom.group("wrAbC", user));
    lin.ask("/allow mei");
    mei.say("出个计划");
    let card = mei.expect_kind("template_card").card;
    assert_eq!(card["button_list"][0]["text"], "同意");
    mei.click(&card, &[0]);
    mei.expect_title(&card, "要由主人或审批人决定");
    assert!(mei.ask("顺便问一句").contains("已排队"));
    lin.click(&card, &[0]);
    mei.expect("做完了");
    mei.expect("顺便问一句");
    assert_eq!(mei.times_shown("先备份"), 1);
}
