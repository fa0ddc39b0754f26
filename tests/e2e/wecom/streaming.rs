//! A running turn's bubble, and the answer that takes it over.

use std::time::Duration;

use crate::support::{
    llm::Part,
    sandbox::Agent,
    wait::Gate,
    wecom::{Fault, Office, SECRET},
};

#[test]
fn a_turn_streams_into_one_bubble_and_its_answer_arrives_once() {
    let mut office = Office::start(Agent::Omp, "");
    let Office { owner, bot, wecom } = &office;
    let (thought, written) = (Gate::default(), Gate::default());
    let waits = [thought.clone(), written.clone()].map(Part::Wait);
    bot.llm.script(move |request| match request.tool_results.first() {
        None => vec![Part::Thinking("先看看目录".into()), waits[0].clone(), request.run("echo looked")],
        Some(_) => vec![Part::text(format!("密钥是 {}", &SECRET[..12])), waits[1].clone(), Part::text(&SECRET[12..])],
    });
    let before = owner.bubbles().len();
    owner.say("看看");
    owner.expect_draft("💭 先看看目录");
    thought.open();
    let at = owner.expect_draft("密钥是");
    assert_eq!(owner.bubbles()[at].text, "> ✓ `$ echo looked`\n\n密钥是");
    written.open();
    assert!(owner.expect("mock/mock-1").text.starts_with("密钥是 ***\n\n— "));
    assert_eq!(owner.bubbles().len(), before + 1);

    let gates = bot.llm.take_orders();
    owner.say("hold expired");
    owner.expect_draft("expired begun");
    wecom.skip_time(Duration::from_secs(400));
    gates.open("expired");
    owner.expect("expired begun and finished");

    owner.say("hold reconnected");
    owner.expect_draft("reconnected begun");
    wecom.cut();
    gates.open("reconnected");
    owner.expect("reconnected begun and finished");

    owner.say("hold stopped");
    owner.expect_draft("stopped begun");
    owner.say("/stop");
    owner.expect("已停止");
    owner.expect("stopped begun");
    assert_eq!(
        ["expired begun and", "reconnected begun", "stopped begun"].map(|words| owner.times_shown(words)),
        [1; 3]
    );

    owner.say("hold killed");
    gates.wait_at("killed");
    office.bot.kill();
    office.resume();
    office.owner.click(&office.owner.expect_kind("template_card").card, &[0]);
    office.owner.expect("echo: ");
}

#[test]
fn a_long_turn_rolls_over_and_a_long_answer_goes_in_pieces() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "wecom.stream_secs = 2");
    assert!(owner.ask("/verbose").contains("现在是 brief") && owner.ask("/verbose off").contains("现在是 off"));
    let lines = Vec::from_iter((0..900).map(|number| format!("第{number}行，这是一段很长的回答。\n")));
    let (gate, answer) = (Gate::default(), lines.concat());
    let parts = vec![Part::text(answer), Part::Wait(gate.clone()), Part::text("完")];
    bot.llm.script(move |request| if request.answered { parts.clone() } else { vec![request.run("echo unseen")] });
    owner.say("写长一点");
    let first = owner.expect_draft("第899行");
    assert_eq!(owner.times_shown("unseen"), 0);
    bot.wait_until("a second bubble", || owner.bubbles().len() > first + 1);
    assert_eq!(owner.bubbles()[first].text, "（见下文）");
    wecom.fail("aibot_send_msg", [Fault::Cut]);
    gate.open();
    owner.expect("完\n\n— mock/mock-1");
    assert!(lines.iter().all(|line| owner.times_shown(line.trim()) == 1));
    assert!(owner.bubbles().iter().all(|bubble| !bubble.is_open));
}
