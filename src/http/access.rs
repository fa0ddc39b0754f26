//! Who is asking: a bearer token or the login cookie, turned into a `Caller`.

use axum::Json;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::header::{self, HeaderMap};
use axum::http::{StatusCode, request::Parts};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Serialize;

use super::guard::text;
use super::{Api, ApiError, ApiResult};
use crate::model::*;
use crate::text::Lang;

/// A browser shows its cookies to every port of a host, a server that some agent started included. So a cookie alone
/// only looks; to act, the page adds a key from its own storage, which no other port can read.
const KEY_HEADER: &str = "x-wecrew-key";

/// Stands before every route that has data, so that none can forget to ask.
pub async fn admit(State(api): State<Api>, request: Request, next: Next) -> ApiResult<Response> {
    let (mut parts, body) = request.into_parts();
    let pass = api.pass(&parts)?;
    parts.extensions.insert(pass);
    Ok(next.run(Request::from_parts(parts, body)).await)
}

impl FromRequestParts<Api> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> ApiResult<Caller> {
        match parts.extensions.get() {
            Some(Pass::Owner | Pass::Browser) => Ok(api.ops.outside_caller(None)?),
            Some(&Pass::Agent(session)) => Ok(api.ops.outside_caller(Some(session))?),
            Some(Pass::Shared(_)) => Err(ApiError::forbidden(api.ops.lang.beyond_this_token())),
            Some(Pass::Login) | None => Err(api.unknown()),
        }
    }
}

impl Api {
    pub(super) fn pass(&self, Parts { headers, method, .. }: &Parts) -> ApiResult<Pass> {
        let bearer = text(headers, header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .and_then(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then_some(token.trim()));
        let token = bearer.or_else(|| self.cookie(headers)).ok_or_else(|| self.unknown())?;
        let has_key = || {
            let key = headers.get(KEY_HEADER).and_then(|key| key.to_str().ok());
            key.is_some_and(|key| self.ops.passes.is_companion(token, key))
        };
        match self.ops.passes.recognise(token, Time::now())? {
            None | Some(Pass::Login) => Err(self.unknown()),
            Some(Pass::Agent(session)) if self.ops.store.is_removed(session)? => Err(self.unknown()),
            Some(Pass::Browser) if !method.is_safe() && !has_key() => {
                Err(ApiError::forbidden(self.ops.lang.page_key_wanted()))
            }
            Some(pass) => Ok(pass),
        }
    }

    /// For an answer that goes on and on. Whatever it would tell of is a change of the store, as a revocation is.
    pub(super) async fn until_pass_ends(self, request: Parts) {
        let mut changes = self.ops.store.changes();
        while self.pass(&request).is_ok() && changes.changed().await.is_ok() {}
    }

    fn unknown(&self) -> ApiError {
        ApiError::new(StatusCode::UNAUTHORIZED, self.ops.lang.token_wanted())
    }

    /// Each home has its own, as several may serve on one host.
    fn cookie_name(&self) -> String {
        format!("wecrew-{}", &self.ops.passes.companion("cookie")[..8])
    }

    fn cookie<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let name = self.cookie_name();
        let pairs = text(headers, header::COOKIE)?.split(';');
        pairs.filter_map(|pair| pair.trim().split_once('=')).find(|pair| pair.0 == name).map(|pair| pair.1)
    }
}

pub async fn log_in(State(api): State<Api>, Path(token): Path<String>, headers: HeaderMap) -> ApiResult<Response> {
    let (passes, now) = (&api.ops.passes, Time::now());
    if passes.recognise(&token, now)? != Some(Pass::Login) {
        return Ok(Redirect::to("/").into_response());
    }
    passes.revoke(&token)?;
    let token = passes.issue(Pass::Browser, now)?;
    let public = api.ops.config.http.public_url.as_ref().and_then(|url| url.strip_prefix("https://"));
    let is_encrypted =
        public == text(&headers, header::HOST) || headers.get("x-forwarded-proto").is_some_and(|it| it == "https");
    let cookie = format!(
        "{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}",
        api.cookie_name(),
        token.expose(),
        Pass::Browser.lifetime().as_secs(),
        if is_encrypted { "; Secure" } else { "" }
    );
    let page = format!("/#key={}", passes.companion(token.expose()));
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(&page)).into_response())
}

pub async fn log_out(State(api): State<Api>, headers: HeaderMap) -> ApiResult<StatusCode> {
    api.cookie(&headers).map(|token| api.ops.passes.revoke(token)).transpose()?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize)]
pub struct Me {
    /// The session whose agent holds the token. Absent: the owner does.
    agent: Option<String>,
    language: Lang,
}

pub async fn me(State(api): State<Api>, caller: Caller) -> ApiResult<Json<Me>> {
    let agent = caller.turn.map(|_| api.ops.store.session(caller.session)).transpose()?;
    Ok(Json(Me { agent: agent.map(|session| session.name), language: api.ops.lang }))
}
