//! Copies MCP servers between `.mcp.json` (Claude Code, omp and CodeBuddy) and Codex's `.codex/config.toml`.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::json;

use cap_std::fs::Dir;

use super::{Step, SyncPlan, keys, read};

const JSON: &str = ".mcp.json";
const TOML: &str = ".codex/config.toml";

type Pairs = BTreeMap<String, String>;

/// An MCP server's entry in `.mcp.json`, where `${NAME}` stands for an environment variable.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Server {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    transport: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    pub env: Pairs,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    pub headers: Pairs,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct CodexServer {
    command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    args: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    env_vars: Vec<String>,
    url: Option<String>,
    bearer_token_env_var: Option<String>,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    env: Pairs,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    http_headers: Pairs,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    env_http_headers: Pairs,
    cwd: Option<String>,
    enabled: Option<bool>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct CodexFile {
    mcp_servers: BTreeMap<String, CodexServer>,
}

pub fn plan(project: &Dir, plan: &mut SyncPlan) -> anyhow::Result<()> {
    let text = read(project, JSON)?.filter(|text| !text.trim().is_empty());
    let mut document: serde_json::Map<_, _> = serde_json::from_str(text.as_deref().unwrap_or("{}")).context(JSON)?;
    let listed = document.entry("mcpServers").or_insert(json!({}));
    // Neither parser's error message is passed on, since it quotes the file.
    let ours = BTreeMap::<String, Server>::deserialize(&*listed).map_err(|_| anyhow!("{JSON}: bad mcpServers"))?;
    let text = read(project, TOML)?.unwrap_or_default();
    let line_of = |error: toml::de::Error| {
        text.bytes().take(error.span().map_or(0, |at| at.start)).filter(|b| *b == b'\n').count()
    };
    let theirs = toml::from_str::<CodexFile>(&text)
        .map_err(|error| anyhow!("{TOML}: mistake in line {}", line_of(error) + 1))?
        .mcp_servers;

    let translated: BTreeMap<_, _> = theirs.iter().map(|(name, it)| (name, from_codex(it.clone()))).collect();
    let contested = keys::contested(ours.values().chain(translated.values()));
    let without_keys = |name: &str, server: &Server| keys::without_keys(name, server, &contested);

    let mut added = CodexFile::default();
    for (name, server) in &ours {
        let (name, (bare, variables)) = (name.clone(), without_keys(name, server));
        match (theirs.get(&name), to_codex(&bare)) {
            (Some(there), here) => {
                let is_copy = here.as_ref() == Some(there) || without_keys(&name, &translated[&name]).0 == *server;
                let is_same = is_copy || to_codex(server).as_ref() == Some(there);
                plan.steps.extend((!is_same).then_some(Step::Differs { name, files: [JSON, TOML] }));
            }
            (None, None) if to_codex(server).is_some() => plan.steps.push(Step::KeyInTheWay { name, to: TOML }),
            (None, None) => plan.steps.push(Step::Untranslatable { name, to: TOML }),
            (None, Some(copy)) => {
                plan.steps.push(Step::Server { name: name.clone(), from: JSON, to: TOML, variables });
                added.mcp_servers.insert(name, copy);
            }
        }
    }
    if !added.mcp_servers.is_empty() {
        let new = format!("{}\n\n{}", text.trim_end(), toml::to_string(&added)?).trim_start().to_owned();
        new.parse::<toml::Table>().map_err(|_| anyhow!("{TOML}: write mcp_servers as [mcp_servers.NAME] tables"))?;
        plan.writes.push((TOML, new));
    }

    let mut grew = false;
    for (name, server) in theirs.iter().filter(|(name, it)| !ours.contains_key(*name) && it.enabled != Some(false)) {
        if server.cwd.is_some() {
            plan.steps.push(Step::Untranslatable { name: name.clone(), to: JSON });
            continue;
        }
        let (copy, variables) = without_keys(name, &translated[name]);
        plan.steps.push(Step::Server { name: name.clone(), from: TOML, to: JSON, variables });
        listed[name] = json!(copy);
        grew = true;
    }
    plan.writes.extend(grew.then(|| (JSON, format!("{:#}\n", json!(document)))));
    Ok(())
}

/// Translates a server to Codex's format, if it can be. Codex has no SSE, and passes variables on only whole.
fn to_codex(server: &Server) -> Option<CodexServer> {
    fn variable(value: &str) -> Option<String> {
        let name = value.strip_prefix("${")?.strip_suffix('}')?;
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then(|| name.to_owned())
    }
    let Server { transport, command, args, env, url, headers } = server;
    let mut copy = CodexServer { command: command.clone(), args: args.clone(), url: url.clone(), ..Default::default() };
    for (name, value) in env {
        match variable(value) {
            Some(same) if same == *name => copy.env_vars.push(same),
            _ => drop(copy.env.insert(name.clone(), value.clone())),
        }
    }
    for (name, value) in headers {
        match (value.strip_prefix("Bearer ").and_then(variable), variable(value)) {
            (Some(token), _) if name.eq_ignore_ascii_case("authorization") => copy.bearer_token_env_var = Some(token),
            (_, Some(whole)) => drop(copy.env_http_headers.insert(name.clone(), whole)),
            _ => drop(copy.http_headers.insert(name.clone(), value.clone())),
        }
    }
    let mut literal = args.iter().chain(command).chain(url).chain(copy.env.values()).chain(copy.http_headers.values());
    let fits = matches!(transport.as_deref(), None | Some("stdio" | "http")) && command.is_some() != url.is_some();
    (fits && !literal.any(|text| text.contains("${"))).then_some(copy)
}

fn from_codex(server: CodexServer) -> Server {
    let CodexServer { command, args, env_vars, url, bearer_token_env_var, mut env, mut http_headers, .. } = server;
    let variable = |name: &str| format!("${{{name}}}");
    env.extend(env_vars.iter().map(|name| (name.clone(), variable(name))));
    http_headers.extend(server.env_http_headers.into_iter().map(|(header, name)| (header, variable(&name))));
    http_headers
        .extend(bearer_token_env_var.map(|name| ("Authorization".into(), format!("Bearer {}", variable(&name)))));
    Server { transport: url.is_some().then(|| "http".into()), command, args, env, url, headers: http_headers }
}
