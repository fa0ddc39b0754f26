//! Makes OpenCode ask. By default it allows every tool.
//!
//! Its last matching rule wins, so one rule that asks about everything would undo the user's deny rules. Instead its
//! rules are read, and added again with `ask` for `allow`.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex_lite::Regex;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::agent::errors::{spawn_error, tidy};
use crate::agent::{AgentError, Launch};
use crate::base::config::Program;
use crate::base::process::{Spec, Supervisor};

/// Settings in this variable count after those of every file.
const VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const PATIENCE: Duration = Duration::from_secs(60);
const MOST_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct Rule {
    permission: String,
    pattern: String,
    action: Action,
}

#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Allow,
    Ask,
    Deny,
}

/// Reads the rules that hold in the workspace, and returns the variable that makes them ask.
pub async fn asking(
    program: &Program,
    launch: &Launch,
    supervisor: &Arc<Supervisor>,
) -> Result<(OsString, OsString), AgentError> {
    let spec = launch.spec(program.path());
    let given = spec.env.iter().rfind(|(name, _)| name == VARIABLE).map(|(_, value)| value.clone());
    let own = given.or_else(|| std::env::var_os(VARIABLE).filter(|_| spec.confinement.is_none()));
    // The words before its subcommand lead to it, as with `npx opencode-ai acp`.
    let args = program.args.iter().map(String::as_str).take_while(|arg| *arg != "acp").chain(["agent", "list"]);
    let spec = Spec { args: args.map(OsString::from).collect(), ..spec };
    let listed = supervisor.capture(spec, PATIENCE, MOST_BYTES).await.map_err(spawn_error)?;
    let agents = primary_agents(&listed.stdout);
    if agents.is_empty() {
        let why = tidy(&listed.stderr);
        return Err(AgentError::Gone(format!("`opencode agent list` did not give its permission rules. {why}")));
    }
    let mut settings = own.filter(|own| !own.is_empty()).map_or("{}".into(), |own| own.to_string_lossy().into_owned());
    for (name, rules) in agents {
        settings = with(&settings, &["agent", name, "permission"], &asking_rules(rules))
            .map_err(|error| AgentError::Gone(format!("{VARIABLE} is not plain JSON: {error}")))?;
    }
    Ok((VARIABLE.into(), settings.into()))
}

/// Reads the output of `opencode agent list`, in which each heading is followed by that agent's rules as JSON.
fn primary_agents(listed: &str) -> Vec<(&str, Vec<Rule>)> {
    static HEADING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(\S.*) \((?:primary|all)\)$").expect("a fixed pattern"));
    let agents = HEADING.captures_iter(listed).filter_map(|found| {
        let rules = serde_json::Deserializer::from_str(&listed[found.get(0)?.end()..]).into_iter().next()?;
        Some((found.get(1)?.as_str(), rules.ok()?))
    });
    agents.collect()
}

/// Writes the rules as a JSON object, whose order counts.
fn asking_rules(rules: Vec<Rule>) -> String {
    // A subagent's requests for permission never reach an ACP client, so it would wait for ever.
    let no_subagents = Rule { permission: "task".into(), pattern: "*".into(), action: Action::Deny };
    let mut groups: Vec<(String, Vec<(String, Action)>)> = Vec::new();
    for Rule { permission, pattern, action } in rules.into_iter().chain([no_subagents]) {
        let action = match action {
            Action::Deny => Action::Deny,
            // The call itself is asked about, so this would be a second question.
            _ if permission == "external_directory" => Action::Allow,
            _ => Action::Ask,
        };
        match groups.last_mut().filter(|(last, _)| *last == permission) {
            Some((_, patterns)) if patterns.last() == Some(&("*".into(), action)) => {}
            Some((_, patterns)) => {
                patterns.retain(|(earlier, _)| *earlier != pattern);
                patterns.push((pattern, action));
            }
            None => groups.push((permission, vec![(pattern, action)])),
        }
    }
    let mut uses = HashMap::new();
    object(groups.iter().map(|(permission, patterns)| {
        let earlier = *uses.entry(permission).and_modify(|count| *count += 1).or_insert(0);
        let patterns = patterns.iter().map(|(pattern, action)| (pattern.clone(), json!(action).to_string()));
        (respelt(permission, earlier), object(patterns))
    }))
}

/// Spells a permission with a wildcard, differently each time. A key that is there already would keep its earlier place.
fn respelt(permission: &str, earlier: usize) -> String {
    match permission.contains('*') {
        true => permission.replacen('*', &"*".repeat(earlier + 2), 1),
        false if earlier < permission.chars().count() => {
            permission.chars().enumerate().map(|(at, letter)| if at == earlier { '?' } else { letter }).collect()
        }
        false => permission.to_owned() + &"*".repeat(earlier),
    }
}

fn object(entries: impl Iterator<Item = (String, String)>) -> String {
    format!("{{{}}}", entries.map(|(key, value)| format!("{}:{value}", json!(key))).collect::<Vec<_>>().join(","))
}

/// Returns a JSON object with a value put at a path. What is not on that path keeps its order.
fn with(object: &str, path: &[&str], value: &str) -> serde_json::Result<String> {
    let Some((key, rest)) = path.split_first() else { return Ok(value.to_owned()) };
    let mut entries: BTreeMap<String, Box<RawValue>> = serde_json::from_str(object)?;
    let inner = with(entries.get(*key).map_or("{}", |inner| inner.get()), rest, value)?;
    entries.insert((*key).to_owned(), RawValue::from_string(inner)?);
    serde_json::to_string(&entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_allowed_asks_and_what_was_denied_stays_so() {
        let rules = [
            ["*", "*", "allow"],
            ["external_directory", "*", "ask"],
            ["external_directory", "/skills/*", "allow"],
            ["bash", "*", "deny"],
            ["bash", "git *", "allow"],
            ["*", "x", "allow"],
            ["bash", "git push *", "deny"],
        ]
        .map(|[permission, pattern, action]| json!({"permission": permission, "pattern": pattern, "action": action}));
        let listed = format!("build (primary)\n  {:#}\nexplore (subagent)\n  []\n", json!(rules));
        let [(name, rules)] = primary_agents(&listed).try_into().ok().unwrap();
        let settings = with(r#"{"permission":{"z":"deny","a":"ask"}}"#, &["agent", name], &asking_rules(rules));
        assert_eq!(
            settings.unwrap().replace('"', ""),
            "{agent:{build:{**:{*:ask},?xternal_directory:{*:allow},?ash:{*:deny,git *:ask},***:{x:ask},\
             b?sh:{git push *:deny},?ask:{*:deny}}},permission:{z:deny,a:ask}}"
        );
    }
}
