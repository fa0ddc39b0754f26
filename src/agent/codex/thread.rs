//! Opens the thread that a conversation is: a new one, its own, a copy, or one that the user began by hand.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::commits::{self, SandboxSettings};
use super::history::Bookmark;
use super::hook;
use super::models::Catalogue;
use super::provider;
use super::sandbox::Sandbox;
use super::server::Client;
use crate::agent::{AgentError, Bridge, Launch};
use crate::base::model::Lineage;

/// The instructions for proposing a plan. Codex has no tool for a plan, only these tags, which it teaches the model in
/// its plan mode.
const PLANS: &str = "When the user wants to agree to a plan before you act, put the plan between a line <proposed_plan> \
    and a line </proposed_plan>, and end your turn. You will be told what they decide.";
const IN_USE: &str = "This conversation is open in Codex on the computer. Quit it there, and wait a minute for Codex's \
    background server to let go of it.";
const MOST_MODELS: usize = 1000;
const MOST_TURNS_COUNTED: usize = 500;

/// A thread that has just been opened, with the settings that its driver starts from.
pub struct Thread {
    pub bookmark: Bookmark,
    pub catalogue: Catalogue,
    pub sandbox: Sandbox,
    pub model: String,
    /// Codex's name for the effort, before it is fitted to the model.
    pub effort: Option<String>,
    pub messages: u64,
    pub is_subscribed: bool,
}

/// The user's own settings.
#[derive(Deserialize)]
struct Config {
    model: Option<String>,
    model_provider: Option<String>,
    developer_instructions: Option<String>,
    #[serde(flatten)]
    sandbox: SandboxSettings,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opened {
    thread: Id,
    model: String,
    reasoning_effort: Option<String>,
    sandbox: Sandbox,
}

#[derive(Deserialize)]
struct Id {
    id: String,
}

impl Thread {
    pub async fn open(client: Client, launch: &Launch) -> Result<Thread, AgentError> {
        // First, since with broken settings Codex falls back on its defaults, which need an account.
        let (config, catalogue) = read_settings(&client, launch).await?;
        let is_subscribed = check_account(&client).await?;
        let wanted = launch.model_choice.model.as_ref().and_then(|model| {
            let found = catalogue.resolve(model);
            found.is_none().then(|| tracing::warn!(%model, "Codex keeps its own model"));
            found
        });
        // Unless it is told a model, Codex goes on with that of the last turn.
        let is_taken_over = matches!(launch.lineage, Some(Lineage::Resume(_)));
        let model = wanted.or(catalogue.usual().filter(|_| !is_taken_over).map(str::to_owned));
        let ours = format!("{}\n{PLANS}", launch.instructions);
        let instructions = config.developer_instructions.map_or(ours.clone(), |own| format!("{own}\n\n{ours}"));
        let params = json!({
            "cwd": launch.workspace.to_string_lossy(),
            "model": model,
            "modelProvider": provider::is_defined(&launch.provision).then_some(provider::ID),
            "approvalPolicy": "on-request",
            "approvalsReviewer": "user",
            "developerInstructions": instructions,
            "config": {
                "hooks.state": hook::trust(&client, &launch.bridge, &launch.workspace).await?,
                format!("mcp_servers.{}", crate::agent::bridge::SERVER): tools_server(&launch.bridge),
            },
        });
        let profile = config.sandbox.profile_for_commits(&launch.workspace);
        let (opened, heard, has_profile) = open_with_profile(&client, launch, params, profile).await?;
        let Opened { thread: Id { id }, model, reasoning_effort, mut sandbox } = opened;
        hook::check(&client, &launch.bridge, &id).await?;

        let effort = launch.model_choice.effort.map(|effort| effort.name().to_owned()).or(reasoning_effort);
        let fitted = effort.as_ref().map(|effort| catalogue.fit_effort(&model, effort));
        let mut update = json!({"threadId": id, "effort": fitted});
        // In a folder that the user has not yet trusted, every edit would ask. Asked for at the start, this sandbox
        // would make Codex mark the folder as trusted in the user's settings.
        let SandboxSettings { sandbox_mode, default_permissions, sandbox_workspace_write } = config.sandbox;
        if has_profile {
            sandbox = Sandbox::WorkspaceWrite(sandbox_workspace_write.unwrap_or_default());
            update["permissions"] = commits::PROFILE.into();
        } else if matches!(sandbox, Sandbox::ReadOnly) && sandbox_mode.or(default_permissions).is_none() {
            sandbox = Sandbox::WorkspaceWrite(sandbox_workspace_write.unwrap_or_default());
            update["sandboxPolicy"] = json!(sandbox);
        }
        client.request::<IgnoredAny>("thread/settings/update", update).await?;

        let bookmark = Bookmark { thread: id, instructions: ours };
        let messages = match heard {
            Some(heard) => catch_up(&client, launch, &bookmark, &heard).await?,
            None => 0,
        };
        Ok(Thread { bookmark, catalogue, sandbox, model, effort, messages, is_subscribed })
    }
}

/// Fails if Codex needs an account and has none. Returns whether the account is a subscription.
async fn check_account(client: &Client) -> Result<bool, AgentError> {
    let answer: Value = client.request("account/read", json!({})).await?;
    if answer["account"].is_null() && answer["requiresOpenaiAuth"] == true {
        return Err(AgentError::NotSignedIn("Codex has no account".into()));
    }
    Ok(answer["account"]["type"] == "chatgpt")
}

async fn read_settings(client: &Client, launch: &Launch) -> Result<(Config, Catalogue), AgentError> {
    #[derive(Deserialize)]
    struct Answer {
        config: Config,
    }
    let Answer { config } = client.request("config/read", json!({"cwd": launch.workspace.to_string_lossy()})).await?;
    let listed = client.list("model/list", json!({"includeHidden": true}), MOST_MODELS).await;
    let listed = listed.inspect_err(|error| tracing::warn!(%error, "Codex lists no models")).unwrap_or_default();
    let catalogue = Catalogue { listed, provider: config.model_provider.clone(), configured: config.model.clone() };
    Ok((config, catalogue))
}

/// Returns Codex's settings for our tools. They go over MCP, since a thread's own list of tools is fixed when it
/// begins, which may have been without us.
pub fn tools_server(bridge: &Bridge) -> Value {
    let command = bridge.tools_command();
    json!({
        "command": command[0],
        "args": command[1..],
        "enabled": true,
        // Or the first turn may begin without them.
        "required": true,
        "omit_tools_from": ["deferred"],
        "default_tools_approval_mode": "approve",
        "tool_timeout_sec": bridge.hook_timeout().as_secs(),
    })
}

/// Opens the thread with our permission profile defined but not yet in force, and returns also whether Codex took it.
async fn open_with_profile(
    client: &Client,
    launch: &Launch,
    params: Value,
    profile: Option<Value>,
) -> Result<(Opened, Option<String>, bool), AgentError> {
    if let Some(profile) = profile {
        let mut params = params.clone();
        commits::defining(profile, ":read-only").into_iter().for_each(|(key, value)| params["config"][key] = value);
        match open_history(client, launch, params).await {
            // An administrator's requirements may forbid profiles of our own.
            Err(AgentError::Refused(why)) if why != IN_USE => tracing::warn!(why, "Codex will ask before a commit"),
            opened => return opened.map(|(opened, heard)| (opened, heard, true)),
        }
    }
    open_history(client, launch, params).await.map(|(opened, heard)| (opened, heard, false))
}

/// Resumes, forks or starts the thread. For one with a past, it also returns the instructions that we gave it before.
async fn open_history(client: &Client, launch: &Launch, params: Value) -> Result<(Opened, Option<String>), AgentError> {
    let past = match (Bookmark::read(&launch.folder), &launch.lineage) {
        (Some(own), _) => Some(("thread/resume", own)),
        (None, Some(Lineage::Fork(folder))) => Bookmark::read(folder).map(|other| ("thread/fork", other)),
        (None, Some(Lineage::Resume(id))) => {
            Some(("thread/resume", Bookmark { thread: id.clone(), instructions: String::new() }))
        }
        (None, None) => None,
    };
    if let Some((method, Bookmark { thread, instructions })) = past {
        let mut params = params.clone();
        (params["threadId"], params["excludeTurns"]) = (thread.as_str().into(), true.into());
        let opened = match client.request(method, params.clone()).await {
            Err(AgentError::Refused(why)) if provider::needs_fork(&why) => client.request("thread/fork", params).await,
            opened => opened,
        };
        match opened {
            Ok(opened) => return Ok((opened, Some(instructions))),
            Err(AgentError::Refused(why)) if why.contains("active writer") => {
                return Err(AgentError::Refused(IN_USE.into()));
            }
            // The user has deleted one of ours, which must not block the session for ever.
            Err(AgentError::Refused(why)) if why.starts_with("no rollout found") && !instructions.is_empty() => {
                tracing::warn!(thread, "Codex no longer has this thread, so a new one begins");
            }
            Err(error) => return Err(error),
        }
    }
    Ok((client.request("thread/start", params).await?, None))
}

/// Gives a reopened thread our instructions if they have changed, and saves its bookmark. Returns the number of
/// messages so far.
async fn catch_up(client: &Client, launch: &Launch, bookmark: &Bookmark, heard: &str) -> Result<u64, AgentError> {
    #[derive(Deserialize)]
    struct Summary {
        items: Vec<IgnoredAny>,
    }
    // Instructions that are given on resuming reach the model only after the next compaction.
    if heard != bookmark.instructions {
        let content = json!([{"type": "input_text", "text": bookmark.instructions}]);
        let items = json!([{"type": "message", "role": "developer", "content": content}]);
        client
            .request::<IgnoredAny>("thread/inject_items", json!({"threadId": bookmark.thread, "items": items}))
            .await?;
    }
    let unusable = |error| AgentError::Gone(format!("cannot use {}: {error}", launch.folder.display()));
    bookmark.write(&launch.folder).map_err(unusable)?;
    let turns = client.list::<Summary>("thread/turns/list", json!({"threadId": bookmark.thread}), MOST_TURNS_COUNTED);
    Ok(turns.await.unwrap_or_default().iter().map(|turn| turn.items.len() as u64).sum())
}
