//! Tests what a question says about `/undo`, and the rules that are offered for what no checkpoint covers.

use super::*;
use crate::base::model::Recovery;

#[test]
fn a_deletion_that_asks_says_how_much_undo_would_bring_back() {
    for (command, expected) in [
        ("rm a made.txt", Recovery::All),
        ("rm -rf build", Recovery::All),
        ("git rm a", Recovery::All),
        ("rm out", Recovery::All),
        ("rm a local.db", Recovery::Part),
        ("rm -r src", Recovery::Part),
        ("git clean -fdx", Recovery::Part),
        ("rm -r out/", Recovery::None),
        ("rm -rf data", Recovery::None),
        ("rm -rf .git", Recovery::None),
        ("rm big.bin", Recovery::None),
        ("rm unwatched.txt", Recovery::None),
        ("rm /tmp/a", Recovery::None),
        ("docker rm a", Recovery::None),
        ("ssh host rm a", Recovery::None),
        ("rm a $(ls)", Recovery::Unknown),
    ] {
        let Verdict::Ask { triggers, .. } = verdict(Mode::Danger, &[], false, shell(command)) else {
            panic!("{command}")
        };
        assert_eq!(triggers[0].recovery, Some(expected), "{command}");
    }
}

#[test]
fn overwriting_one_file_and_calling_one_mcp_tool_can_be_allowed_for_good() {
    let overwrite = Rule::Allow(Pattern::Overwrite("/home/u/work/local.db".into()));
    let (mcp, tool) = (ToolEffect::Mcp { read_only: false }, Rule::Allow(Pattern::Tool("Tool".into())));
    for (effects, rule) in [(shell("cp a local.db"), &overwrite), (vec![mcp], &tool)] {
        let Verdict::Ask { always, .. } = verdict(Mode::Danger, &[], true, effects.clone()) else { panic!() };
        assert_eq!(always, std::slice::from_ref(rule));
        assert_eq!(verdict(Mode::Danger, &always, false, effects), Verdict::Allowed(rule.clone()));
    }
    for (command, expected) in [("cp a big.bin", "Overwrites"), ("rm local.db", "Deletes")] {
        assert_eq!(gist(verdict(Mode::Danger, std::slice::from_ref(&overwrite), false, shell(command))), expected);
    }
}

#[test]
fn a_trigger_of_an_earlier_release_is_still_read() {
    let stored = r#"{"part": "whole", "concerns": ["deletes"], "paths": [], "values": []}"#;
    assert_eq!(serde_json::from_str::<Trigger>(stored).unwrap(), Trigger::of(CallPart::Whole, vec![Concern::Deletes]));
}
