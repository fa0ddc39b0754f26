//! What is omp's alone: the extension that holds its calls, and its roles.

use std::fs;

use serde_json::{Value, json};

use crate::support::{bot::Bot, sandbox::Agent};

fn with_settings(settings: Value) -> Bot {
    let bot = Bot::with(Agent::Omp);
    let file = bot.sandbox.home.join(".omp/agent/config.yml");
    let mut all: Value = fs::read_to_string(&file).unwrap().parse().unwrap();
    all.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    fs::write(file, all.to_string()).unwrap();
    bot
}

#[test]
fn a_call_that_cannot_be_checked_is_refused() {
    let own = json!({"tools": {"approvalMode": "always-ask"}, "extensionHandlers": {"toolCallTimeoutMs": 1}});
    let bot = with_settings(own).log_in();
    bot.llm.take_orders();
    bot.exchange("run touch first; ls", "got: first");

    let (socket, aside) = (bot.home.join("control.sock"), bot.home.join("aside"));
    fs::rename(&socket, &aside).unwrap();
    bot.exchange("run touch second", "The call is refused, as wecrew could not check it: wecrew is not running");
    assert!(!bot.workspace.join("second").exists());

    fs::rename(&aside, &socket).unwrap();
    bot.exchange("run touch third; ls", "third");
}

#[test]
fn a_tier_is_one_of_its_roles() {
    let roles = json!({"modelRoles": {"default": "mock/mock-1", "slow": "mock/mock-2"}});
    let bot = with_settings(roles).config("agents.omp.tiers.light.model = 'mock-2'").log_in();
    for (tier, model, effort) in
        [("hard", "mock-2", Some("high")), ("standard", "mock-1", None), ("light", "mock-2", Some("low"))]
    {
        bot.exchange(&format!("/model {tier}"), "档位");
        bot.exchange(&format!("is it {tier}?"), "echo: ");
        let request = bot.llm.expect(tier);
        assert_eq!((request.model.as_str(), request.effort.as_deref()), (model, effort), "{tier}");
    }
}
