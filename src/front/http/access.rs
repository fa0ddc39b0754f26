//! Authenticates requests: turns a bearer token, or the login cookie with its key, into a `Caller`.

use std::time::Duration;

use axum::Json;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::header::{self, HeaderMap, HeaderName};
use axum::http::{StatusCode, request::Parts};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Serialize;

use super::guard::text;
use super::{Api, ApiError, ApiResult};
use crate::base::model::{Caller, Time, TokenKind, WEB_CHAT};
use crate::base::text::Lang;
use crate::front::http::ApiParts;
use crate::store;

/// The header for the page's key. A browser shows its cookies to every port of a host, a server that some agent started
/// included. So a cookie counts only with this key, which the page keeps in storage that no other port can read.
const KEY_HEADER: &str = "x-wecrew-key";
/// The most login cookies that are checked. No browser keeps more for one host.
const MOST_COOKIES: usize = 200;

/// Whose tokens a route admits.
#[derive(Clone, Copy)]
pub enum Holders {
    Owner,
    OwnerAndAgents,
    Links,
}

/// Middleware that admits only the tokens of those holders. It wraps every route that has data, so that no handler can
/// forget the check.
pub async fn admit(State((api, holders)): State<(Api, Holders)>, request: Request, next: Next) -> ApiResult<Response> {
    let (mut parts, body) = request.into_parts();
    let pass = api.pass(&parts)?;
    let is_admitted = match holders {
        Holders::Owner => matches!(pass, TokenKind::Owner | TokenKind::Browser),
        Holders::OwnerAndAgents => matches!(pass, TokenKind::Owner | TokenKind::Browser | TokenKind::Agent(_)),
        Holders::Links => matches!(pass, TokenKind::Shared(_)),
    };
    if !is_admitted {
        return Err(ApiError::forbidden(api.lang.beyond_this_token()));
    }
    parts.extensions.insert(pass);
    Ok(next.run(Request::from_parts(parts, body)).await)
}

impl FromRequestParts<Api> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> ApiResult<Caller> {
        match parts.extensions.get() {
            Some(TokenKind::Owner) => Ok(api.callers.caller(None)?),
            Some(TokenKind::Browser) => Ok(Caller::in_chat(api.store.chat(WEB_CHAT)?)),
            Some(&TokenKind::Agent(session)) => Ok(api.callers.caller(Some(session))?),
            Some(TokenKind::Shared(_)) => Err(ApiError::forbidden(api.lang.beyond_this_token())),
            Some(TokenKind::Login) | None => Err(api.unknown()),
        }
    }
}

/// Returns the language that the page has been set to, if the request is the page's.
pub fn language_asked_for(headers: &HeaderMap) -> Option<Lang> {
    match text(headers, HeaderName::from_static("x-wecrew-language"))? {
        "zh" => Some(Lang::Zh),
        "en" => Some(Lang::En),
        _ => None,
    }
}

/// A request's language is the one that the page has been set to, or else the daemon's.
impl FromRequestParts<Api> for Lang {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(_: &mut Parts, api: &Api) -> Result<Lang, Self::Rejection> {
        Ok(api.lang)
    }
}

impl ApiParts {
    pub(super) fn pass(&self, Parts { headers, .. }: &Parts) -> ApiResult<TokenKind> {
        let bearer = text(headers, header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .and_then(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then_some(token.trim()));
        let key = headers.get(KEY_HEADER).and_then(|key| key.to_str().ok());
        let has_key = |token: &str| key.is_some_and(|key| self.tokens.is_companion(token, key));
        let token = match bearer {
            Some(token) => token,
            None => {
                let logins = self.logins(headers)?;
                let keyed = logins.iter().find(|token| has_key(token));
                keyed.or(logins.first()).copied().ok_or_else(|| self.unknown())?
            }
        };
        match self.tokens.recognise(token, Time::now())? {
            None | Some(TokenKind::Login) => Err(self.unknown()),
            Some(TokenKind::Agent(session)) if self.store.is_removed(session)? => Err(self.unknown()),
            Some(TokenKind::Agent(session)) if !self.callers.is_owners_agent(session)? => Err(self.unknown()),
            Some(TokenKind::Browser) if !has_key(token) => Err(ApiError::forbidden(self.lang.page_key_wanted())),
            Some(pass) => Ok(pass),
        }
    }

    /// Waits until the request's token is no longer valid, so that a stream can be ended. It checks at each change of
    /// the store, which is enough since both revocations and streamed events are such changes.
    pub(super) async fn until_token_ends(self: std::sync::Arc<Self>, request: Parts) {
        let mut changes = self.store.changes();
        while self.pass(&request).is_ok() && changes.changed().await.is_ok() {}
    }

    fn unknown(&self) -> ApiError {
        ApiError::new(StatusCode::UNAUTHORIZED, self.lang.token_wanted())
    }

    /// Returns the login cookie's name. Each home has its own, as several may serve on one host.
    fn cookie_name(&self) -> String {
        format!("wecrew-{}", &self.tokens.companion("cookie")[..8])
    }

    /// Returns the browser's tokens that are still good. A server on another port can add cookies of the same name.
    pub(super) fn logins<'a>(&self, headers: &'a HeaderMap) -> store::Result<Vec<&'a str>> {
        let (name, mut tokens) = (self.cookie_name(), Vec::new());
        // Other servers' cookies need not be text.
        let pairs = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        for (_, token) in pairs.filter(|pair| pair.0 == name).take(MOST_COOKIES) {
            if self.tokens.recognise(token, Time::now())? == Some(TokenKind::Browser) {
                tokens.push(token);
            }
        }
        Ok(tokens)
    }

    fn end_logins(&self, headers: &HeaderMap) -> store::Result<()> {
        self.logins(headers)?.into_iter().try_for_each(|token| self.tokens.revoke(token))
    }

    fn set_cookie(&self, request: &HeaderMap, token: &str, lifetime: Duration) -> [(HeaderName, String); 1] {
        let config = self.config.get();
        let public = config.http.public_url.as_ref().and_then(|url| url.strip_prefix("https://"));
        let is_encrypted =
            public == text(request, header::HOST) || request.get("x-forwarded-proto").is_some_and(|it| it == "https");
        let (name, seconds) = (self.cookie_name(), lifetime.as_secs());
        let secure = if is_encrypted { "; Secure" } else { "" };
        [(header::SET_COOKIE, format!("{name}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))]
    }
}

/// Exchanges a login link for a cookie and a key, which replace the browser's old ones. A used link changes nothing.
pub async fn log_in(State(api): State<Api>, Path(token): Path<String>, headers: HeaderMap) -> ApiResult<Response> {
    let (tokens, now) = (&api.tokens, Time::now());
    if tokens.recognise(&token, now)? != Some(TokenKind::Login) {
        return Ok(Redirect::to("/#used").into_response());
    }
    let token = api.store.atomically(|| {
        tokens.revoke(&token)?;
        api.end_logins(&headers)?;
        tokens.issue(TokenKind::Browser, now)
    })?;
    let page = format!("/#key={}", tokens.companion(token.expose()));
    Ok((api.set_cookie(&headers, token.expose(), TokenKind::Browser.lifetime()), Redirect::to(&page)).into_response())
}

/// Ends the browser's login. It asks for no key and no valid cookie, and takes the cookie away even if storage fails.
pub async fn log_out(State(api): State<Api>, headers: HeaderMap) -> impl IntoResponse {
    let ended = api.end_logins(&headers).map(|()| StatusCode::NO_CONTENT).map_err(ApiError::from);
    (api.set_cookie(&headers, "", Duration::ZERO), ended)
}

/// The answer of `/api/me`: who holds the token, and the daemon's language.
#[derive(Serialize)]
pub struct Me {
    /// The session whose agent holds the token. If absent, the owner holds it.
    agent: Option<String>,
    language: Lang,
}

pub async fn me(State(api): State<Api>, caller: Caller) -> ApiResult<Json<Me>> {
    let agent = caller.turn.map(|_| api.store.session(caller.session)).transpose()?;
    Ok(Json(Me { agent: agent.map(|session| session.name), language: api.config.get().language }))
}
