//! Serves the form that makes a session or changes its agent, provider, model and folder.

use std::collections::BTreeSet;

use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::actions::Done;
use crate::agent::workbuddy::{self, App};
use crate::base::model::{Caller, SessionId, Subject, Tier};
use crate::base::paths::tidy_path;
use crate::front::http::{Api, ApiResult};
use crate::ops::model::Model;
use crate::ops::projects::Projects;
use crate::ops::set_up::SetUp;
use crate::ops::{Outcome, Reply};

/// How many sessions' folders and models are suggested.
const RECENT_SESSIONS: u32 = 50;

pub fn for_owner() -> Router<Api> {
    Router::new().route("/sessions/{session}/setup", get(choices).post(set_up))
}

/// What the form offers. Folders and models are only suggestions.
#[derive(Serialize)]
struct Choices {
    agents: Vec<AgentView>,
    folders: Vec<String>,
}

#[derive(Serialize)]
struct AgentView {
    name: String,
    providers: Vec<String>,
    /// The tiers, and the models that sessions have used. Only a running agent knows them all.
    models: Vec<String>,
}

#[derive(Deserialize)]
struct Form {
    #[serde(flatten)]
    set_up: SetUp,
    /// An empty one stays as it is.
    model: String,
}

async fn choices(State(api): State<Api>, Path(session): Path<SessionId>) -> ApiResult<Json<Choices>> {
    let (store, caller) = (&api.store, Caller::in_chat(api.own_chat(session)?));
    let (mut folders, mut used) = (Vec::new(), BTreeSet::new());
    for id in store.recent_sessions(RECENT_SESSIONS, 0)? {
        let session = Some(store.session(id)?).filter(|session| session.crew == caller.chat.crew);
        let Some(session) = session else { continue };
        folders.push(api.sessions.workspace(&session));
        let model = store.conversations_of(id, 1)?.pop().and_then(|conversation| conversation.state?.model);
        used.extend(model.map(|model| (api.backends.name_for(session.agent.as_deref()), model.to_string())));
    }
    if let Outcome::Later(found) = api.operations.run(&caller, Projects)?
        && let Ok(Reply { offer: Some((Subject::Projects(projects), _)), .. }) = found.await
    {
        folders.extend(projects);
    }
    let mut listed = BTreeSet::new();
    let folders =
        folders.iter().map(|folder| tidy_path(folder)).filter(|folder| listed.insert(folder.clone())).collect();
    let places = api.sessions.destinations(session)?;
    let agent = |name: &String| {
        let models = used.iter().filter(|(agent, _)| agent == name).map(|(_, model)| model.clone());
        AgentView {
            name: name.clone(),
            providers: places.iter().filter(|it| it.agent == *name).filter_map(|it| it.provider.clone()).collect(),
            models: models.chain(Tier::ALL.map(|tier| tier.name().to_owned())).collect(),
        }
    };
    let mut agents: Vec<_> = places.iter().filter(|it| it.provider.is_none()).map(|it| agent(&it.agent)).collect();
    agents.retain(|agent| !api.backends.is_workbuddy(&agent.name));
    if api.backends.is_workbuddy(workbuddy::NAME) && App::new(&api.config.get().hub.workbuddy).check().is_ok() {
        agents.push(AgentView { name: workbuddy::NAME.into(), providers: Vec::new(), models: Vec::new() });
    }
    Ok(Json(Choices { agents, folders }))
}

/// Sets the session up. Only its agent can tell whether it has the model, so that reply comes later, in the talk.
async fn set_up(
    State(api): State<Api>,
    Path(session): Path<SessionId>,
    Json(Form { set_up, model }): Json<Form>,
) -> ApiResult<Json<Done>> {
    let done = api.converse(Caller::in_chat(api.own_chat(session)?), set_up).await?;
    if !model.trim().is_empty() {
        let caller = Caller::in_chat(api.store.page_chat(done.go_to.unwrap_or(session))?);
        api.begin(caller, Model { name: Some(model.trim().to_owned()) })?;
    }
    Ok(done)
}
