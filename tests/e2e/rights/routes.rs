//! The HTTP routes, with each kind of token that is not the owner's.

use std::{collections::BTreeSet, fs, path::Path};

use regex_lite::Regex;
use serde_json::json;

use super::{Household, Speaker};
use crate::support::http::Http;

/// The operations that only a route leads to.
pub const OPERATIONS: [&str; 10] = [
    "SetUp",
    "TakeUp::DropHeld",
    "TakeUp::Retry",
    "TakeUp::RunHeld",
    "SaveSchedule",
    "ControlSchedule",
    "EditMemory",
    "RemoveDocument",
    "HeldMessages::Resend",
    "HeldMessages::Drop",
];

/// Who is answered when the route is aimed at the owner's things.
#[derive(Clone, Copy, PartialEq)]
enum For {
    Anyone,
    Links,
    /// An agent too, with what is its own session's.
    Agents,
    Owner,
}

/// Each row has the method and the route as the source has them, and then a path. The hub's table adds its own.
const ROUTES: &[(&str, &str, &str, For)] = &[
    ("get", "/", "/", For::Anyone),
    ("get", "/shared/{token}", "/shared/none", For::Anyone),
    ("get", "/page/{content_hash}/{*name}", "/page/0/main.js", For::Anyone),
    ("get", "/login/{token}", "/login/none", For::Anyone),
    ("get", "/api/pending/{request}", "/api/pending/none", For::Anyone),
    ("get", "/api/me", "/api/me", For::Agents),
    ("get", "/api/hub/client.js", "/api/hub/client.js", For::Agents),
    ("get", "/api/openapi.json", "/api/openapi.json", For::Agents),
    ("get", "EVENTS", "/api/hub/events", For::Owner),
    ("get", "ARTIFACT", "/api/hub/tasks/canary-key/artifact?path=/none", For::Owner),
    ("get", "/shared", "/api/page/shared", For::Links),
    ("get", "/events", "/api/page/events", For::Agents),
    ("get", "/crew", "/api/page/crew", For::Agents),
    ("get", "/search", "/api/page/search?q=canar", For::Agents),
    ("get", "/sessions/{session}", "/api/page/sessions/SESSION", For::Owner),
    ("get", "/sessions/{session}/talks/{peer}", "/api/page/sessions/SESSION/talks/c2", For::Owner),
    ("get", "/turns/{turn}", "/api/page/turns/1", For::Owner),
    ("get", "/calls/{call}", "/api/page/calls/1", For::Owner),
    ("get", "/approvals/{approval}", "/api/page/approvals/1", For::Owner),
    ("get", "/tasks", "/api/page/tasks", For::Owner),
    ("get", "/tasks/{task}", "/api/page/tasks/1", For::Owner),
    ("post", "/tasks", "/api/page/tasks", For::Owner),
    ("get", "/tasks/{task}/changes", "/api/page/tasks/1/changes", For::Owner),
    ("post", "/tasks/{task}/ruling", "/api/page/tasks/1/ruling", For::Owner),
    ("post", "/tickets/{ticket}/close", "/api/page/tickets/1/close", For::Owner),
    ("get", "/tickets/{ticket}", "/api/page/tickets/1", For::Owner),
    ("get", "/waiting", "/api/page/waiting", For::Owner),
    ("get", "/waiting/{key}", "/api/page/waiting/none", For::Owner),
    ("get", "/usage", "/api/page/usage?days=1", For::Owner),
    ("get", "/status", "/api/page/status", For::Owner),
    ("get", "/status/qr/{row}", "/api/page/status/qr/0", For::Owner),
    ("get", "/held/{chat}", "/api/page/held/2", For::Owner),
    ("post", "/held/{chat}/resend", "/api/page/held/2/resend", For::Owner),
    ("post", "/held/{chat}/drop", "/api/page/held/2/drop", For::Owner),
    ("get", "/library", "/api/page/library", For::Owner),
    ("get", "/library/search", "/api/page/library/search?q=bonus", For::Owner),
    ("get", "/library/{document}", "/api/page/library/1", For::Owner),
    ("get", "/library/{document}/original", "/api/page/library/1/original", For::Owner),
    ("post", "/library/{document}/remove", "/api/page/library/1/remove", For::Owner),
    ("get", "/memory", "/api/page/memory", For::Owner),
    ("get", "/memory/{session}", "/api/page/memory/SESSION", For::Owner),
    ("get", "/memory/{scope}/{id}", "/api/page/memory/own/SESSION", For::Owner),
    ("post", "/memory/{scope}/{id}", "/api/page/memory/own/SESSION", For::Owner),
    ("get", "/schedules", "/api/page/schedules", For::Owner),
    ("post", "/schedules", "/api/page/schedules", For::Owner),
    ("get", "/schedules/choices", "/api/page/schedules/choices", For::Owner),
    ("get", "/schedules/timing", "/api/page/schedules/timing?when=@daily", For::Owner),
    ("post", "/schedules/{schedule}", "/api/page/schedules/1", For::Owner),
    ("post", "/status/code", "/api/page/status/code", For::Owner),
    ("post", "/sessions/{session}/stop", "/api/page/sessions/1/stop", For::Owner),
    ("post", "/sessions/{session}/held", "/api/page/sessions/1/held", For::Owner),
    ("post", "/sessions/{session}/messages", "/api/page/sessions/1/messages", For::Owner),
    ("get", "/sessions/{session}/setup", "/api/page/sessions/1/setup", For::Owner),
    ("post", "/sessions/{session}/setup", "/api/page/sessions/1/setup", For::Owner),
    ("get", "/sessions/{session}/changes", "/api/page/sessions/none/changes", For::Owner),
    ("post", "/turns/{turn}/retry", "/api/page/turns/1/retry", For::Owner),
    ("get", "/commands", "/api/page/commands", For::Owner),
    ("post", "/uploads", "/api/page/uploads?name=a&size=20", For::Owner),
    ("get", "/attachments/{attachment}", "/api/page/attachments/none", For::Owner),
    ("get", "/deliveries/{delivery}/file", "/api/page/deliveries/none/file", For::Owner),
    ("post", "/sessions/{session}/talks/{peer}/seen", "/api/page/sessions/1/talks/c1/seen", For::Owner),
    ("post", "/questions/{question}", "/api/page/questions/1", For::Owner),
    // It comes last, as it ends the cookie's login.
    ("post", "/api/logout", "/api/logout", For::Anyone),
];

/// Returns the method and the first argument of every `.route(` beneath that folder.
fn declared(folder: &Path) -> Vec<(String, String)> {
    let route = Regex::new(r#"\.(?:route|route_service|nest_service)\(\s*"?([^",]+)"?(.*)"#).unwrap();
    let method = Regex::new(r"\b(get|post|put|patch|delete|on|any)\(").unwrap();
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(declared(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            // A short chain of routes stands on one line.
            let source = fs::read_to_string(path).unwrap().replace(".route(", "\n.route(");
            for call in route.captures_iter(&source) {
                let mut methods: Vec<_> = method.captures_iter(&call[2]).map(|it| it[1].to_owned()).collect();
                methods.extend(methods.is_empty().then(|| "unknown".to_owned()));
                found.extend(methods.into_iter().map(|method| (method, call[1].to_owned())));
            }
        }
    }
    found
}

#[test]
fn every_route_is_walked() {
    let hubs = ("on".to_owned(), "&format!(".to_owned());
    let mut walked: Vec<_> = ROUTES.iter().map(|row| (row.0.to_owned(), row.1.to_owned())).chain([hubs]).collect();
    let mut declared = declared(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/front/http"));
    walked.sort();
    declared.sort();
    assert_eq!(walked, declared);
}

/// Returns the status, and the body unless that is a stream.
fn ask(http: &Http, method: &str, path: &str) -> (u16, String) {
    let answer = match method {
        "get" if path.ends_with("/events") => return (http.status_of(path), String::new()),
        "get" => http.get(path),
        _ => http.post(path, json!({"text": "intrusion"})),
    };
    (answer.status, answer.json.to_string())
}

#[test]
fn no_token_but_the_owners_reaches_the_owners_things() {
    let mut household = Household::new();
    let (member, owner_in_wecom) = (household.member(), Speaker::Wecom(household.office.owner.clone()));
    household.hear(&member, "hello");
    let shared = household.hear(&member, "/share");
    let link = Regex::new(r"/shared/(\S+)").unwrap().captures(&shared).unwrap()[1].to_owned();
    household.hear(&owner_in_wecom, "/session switch default");
    let tokens = household.ask_as_agent(&owner_in_wecom, &[json!("web_token")]);

    let (bot, things) = (household.bot(), household.owners_things());
    let (stranger, owner) = (bot.stranger(), bot.http());
    let agent = stranger.bearing(tokens[0]["text"].as_str().unwrap());
    let login = stranger.get(bot.output_of(&["web"]).lines().next().unwrap().strip_prefix(&stranger.site).unwrap());
    let cookie = login.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();

    let session = bot.query::<i64>("SELECT id FROM sessions WHERE name = 'canary-session'")[0].to_string();
    let aimed = |&(method, _, path, whom): &(_, _, &str, _)| (method, path.replace("SESSION", &session), whom);
    let mut routes: Vec<_> = ROUTES.iter().map(aimed).collect();
    let described = owner.get("/api/openapi.json").json;
    let known: BTreeSet<_> = ROUTES.iter().map(|row| row.2).collect();
    let is_from_table = |path: &str| !known.contains(path) && !path.ends_with("/artifact");
    for (path, methods) in described["paths"].as_object().unwrap().iter().filter(|it| is_from_table(it.0)) {
        let row = |method| (method, path.replace("{taskId}", "canary-key"), For::Owner);
        routes.splice(..0, methods.as_object().unwrap().keys().map(String::as_str).map(row));
    }
    assert!(routes.len() > ROUTES.len() + 10);
    for (method, path, _) in routes.iter().filter(|row| row.0 == "get" && row.2 == For::Owner) {
        assert!(
            ask(&owner, method, path).0 == 200 || path.contains("/qr/") || path.contains("/none"),
            "{path} leads to nothing"
        );
    }

    let walk = |who: &str, http: &Http, served: Option<For>| {
        for (method, path, whom) in &routes {
            let (status, body) = ask(http, method, path);
            household.assert_nothing_leaks(&format!("{who}: {path}"), &body);
            if *whom != For::Anyone {
                let expected: &[u16] = if Some(*whom) == served { &[200] } else { &[401, 403] };
                assert!(expected.contains(&status), "{who}: {method} {path} gives {status} {body}");
            }
        }
    };
    walk("a guest or a member", &stranger, None);
    walk("a member's link", &stranger.bearing(&link), Some(For::Links));
    walk("the cookie as a token", &stranger.bearing(cookie.split_once('=').unwrap().1), None);
    walk("the cookie alone", &stranger.with("cookie", cookie), None);
    walk("the owner's agent", &agent, Some(For::Agents));
    // A release that gave members' agents a token may have left one.
    let sql = "UPDATE passes SET pass = json_object('agent', (SELECT min(id) FROM sessions WHERE crew != 1))
               WHERE pass ->> 'agent' NOT NULL";
    assert_eq!(bot.database().execute(sql, []), Ok(1));
    walk("a member's agent", &agent, None);
    assert_eq!(household.owners_things(), things);
}
