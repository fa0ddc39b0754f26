//! Initializes an agent that has just started, and opens a session that can take a prompt.

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    ClientCapabilities, ClientSessionCapabilities, CompactionCapabilities, ElicitationCapabilities,
    ElicitationFormCapabilities, ForkSessionRequest, Implementation, InitializeRequest, LoadSessionRequest, McpServer,
    McpServerStdio, NewSessionRequest, ResumeSessionRequest, SetSessionModeRequest, SystemPrompt,
};

use super::choices::Choices;
use super::handle::Handle;
use super::known::Record;
use crate::agent::{Agent, AgentError, Launch};
use crate::base::model::{Ability, Lineage};

enum Origin {
    New,
    Resume(Record),
    Fork(Record),
}

/// Exchanges capabilities with the agent. We offer neither files nor terminals, so the agent does its work in its own
/// process tree.
pub async fn initialize(agent: &Handle) -> Result<(), AgentError> {
    let ours = ClientCapabilities::new()
        .elicitation(ElicitationCapabilities::new().form(ElicitationFormCapabilities::new()))
        .session(ClientSessionCapabilities::new().compaction(CompactionCapabilities::default()));
    let hello = InitializeRequest::new(ProtocolVersion::V1)
        .client_capabilities(ours)
        .client_info(Implementation::new("wecrew", env!("CARGO_PKG_VERSION")));
    let theirs = agent.request(hello).await?;
    agent.learn(|known| {
        known.capabilities = theirs.agent_capabilities;
        if !known.dialect.forks_well() {
            known.capabilities.session_capabilities.fork = None;
        }
        known.is_omp = theirs.agent_info.is_some_and(|info| info.name == "oh-my-pi");
    });
    Ok(())
}

pub async fn open(agent: &Handle, launch: &Launch) -> Result<(), AgentError> {
    let origin = match (Record::read(&launch.folder), &launch.lineage) {
        (Some(_), _) if !agent.known().can_resume() => Origin::New,
        (Some(record), _) => Origin::Resume(record),
        (None, Some(Lineage::Resume(id))) => Origin::Resume(Record { session: id.clone(), ..Record::default() }),
        (None, Some(Lineage::Fork(source))) => Record::read(source).map_or(Origin::New, Origin::Fork),
        (None, None) => Origin::New,
    };
    let mut opened = open_from(agent, launch, &origin).await;
    // An agent may keep nothing of a session until a turn has ended.
    if let (Err(AgentError::Refused(_)), Origin::Resume(Record { messages: 0, .. }), None) =
        (&opened, &origin, &launch.lineage)
    {
        opened = open_from(agent, launch, &Origin::New).await;
    }
    opened?;

    let mut outcomes = Vec::new();
    if let Some(model) = &launch.model_choice.model {
        outcomes.push(agent.set_model(model).await);
    }
    if let Some(effort) = launch.model_choice.effort {
        outcomes.push(agent.set_effort(effort).await);
    }
    for error in outcomes.into_iter().filter_map(Result::err) {
        if let AgentError::Gone(_) = error {
            return Err(error);
        }
        tracing::warn!(%error, "an agent keeps a setting of its own");
    }
    // Its commands say which words of the first prompt need an escape.
    agent.wait_for_commands().await;
    Ok(())
}

/// Opens the session with our MCP server, or without it if the agent refuses that. Every agent is meant to take one,
/// but not all do.
async fn open_from(agent: &Handle, launch: &Launch, origin: &Origin) -> Result<(), AgentError> {
    let mut words = launch.bridge.tools_command();
    let ours = McpServerStdio::new("wecrew", words.remove(0)).args(words);
    match request(agent, launch, origin, vec![McpServer::Stdio(ours)]).await {
        Err(AgentError::Refused(why)) if why.to_lowercase().contains("mcp") => {
            agent.learn(|known| known.our_tools.clear());
            request(agent, launch, origin, Vec::new()).await
        }
        opened => opened,
    }
}

async fn request(agent: &Handle, launch: &Launch, origin: &Origin, servers: Vec<McpServer>) -> Result<(), AgentError> {
    let (offers, cwd) = (agent.known().capabilities.session_capabilities.clone(), &launch.workspace);
    let system = offers.system_prompt.is_some().then(|| SystemPrompt::new(vec![launch.instructions.clone().into()]));
    let (record, options, modes) = match origin {
        Origin::New => {
            let new = agent.request(NewSessionRequest::new(cwd).mcp_servers(servers).system_prompt(system)).await?;
            let session = new.session_id.to_string();
            (Record { session, cost_usd: Some(0.0), ..Record::default() }, new.config_options, new.modes)
        }
        // Unlike loading, this replays nothing.
        Origin::Resume(record) if offers.resume.is_some() => {
            let resume = ResumeSessionRequest::new(record.session.clone(), cwd);
            let resumed = agent.request(resume.mcp_servers(servers).system_prompt(system)).await?;
            (record.clone(), resumed.config_options, resumed.modes)
        }
        Origin::Resume(record) => {
            let load = LoadSessionRequest::new(record.session.clone(), cwd);
            let loaded = agent.request(load.mcp_servers(servers).system_prompt(system)).await?;
            (record.clone(), loaded.config_options, loaded.modes)
        }
        Origin::Fork(_) if offers.fork.is_none() => return Err(AgentError::Lacks(Ability::Fork)),
        Origin::Fork(source) => {
            let fork = ForkSessionRequest::new(source.session.clone(), cwd);
            let copy = agent.request(fork.mcp_servers(servers).system_prompt(system)).await?;
            (Record { session: copy.session_id.to_string(), ..source.clone() }, copy.config_options, copy.modes)
        }
    };
    let (asking, mode) = (agent.known().dialect.asking_mode(), modes.map(|modes| modes.current_mode_id.to_string()));
    if let Some(asking) = asking.filter(|asking| mode.is_none_or(|mode| mode != *asking && mode != "plan")) {
        agent.request(SetSessionModeRequest::new(record.session.clone(), asking)).await?;
    }
    agent.learn(|known| {
        (known.record, known.choices) = (record, Choices(options.unwrap_or_default()));
        known.instructions.take_if(|_| offers.system_prompt.is_some());
        // A new session is no history until it has been prompted.
        if !matches!(origin, Origin::New) {
            known.save();
        }
    });
    Ok(())
}
