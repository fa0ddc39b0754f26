//! Forwards one model call from a confined agent to the owner's endpoint.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::http::header::{AUTHORIZATION, HeaderName, UPGRADE};
use axum::http::{HeaderMap, HeaderValue, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::endpoint::Call;
use super::meter::Meter;
use super::{Endpoint, Key, Lease};
use crate::base::model::Secret;
use crate::base::net;
use crate::base::redact::redact;

/// The largest request body, which is as much as the providers take.
const MOST_REQUEST_BYTES: usize = 32 << 20;
const MOST_ERROR_BYTES: usize = 64 << 10;
/// How long a provider may be silent. A model that thinks without streaming can take minutes.
const PATIENCE: Duration = Duration::from_secs(900);
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];
/// The prefixes of the request headers that are forwarded. Another could tell a gateway to send the key elsewhere.
const REQUEST_HEADERS: &str = "accept content-type user-agent anthropic- openai-beta originator version session conversation \
    thread x-app x-stainless- x-claude- x-codex- x-client-request-id x-openai- x-goog-api-client http-referer x-title";
/// The prefixes of the response headers that are passed back. Others name the owner's account, or set its cookies.
const RESPONSE_HEADERS: &str = "content-type retry-after x-should-retry request-id x-request-id x-codex-turn-state openai-model x-reasoning-included";

/// An error that the relay answers with by itself, as a status and a message.
struct Refusal(StatusCode, String);

/// What the relay needs to know of a request's body.
#[derive(Deserialize)]
struct Asked {
    model: Option<String>,
    /// Whether the answer is to be fetched later. That is refused, as it would go uncounted.
    background: Option<bool>,
}

/// Answers a request that bears the token of one of these leases.
pub async fn call(leases: Vec<Arc<Lease>>, request: Request<Body>) -> Response {
    let bearer = leases.into_iter().find_map(|lease| Some((header_with(&lease.token, request.headers())?, lease)));
    let Some((header, lease)) = bearer else {
        return Refusal(StatusCode::UNAUTHORIZED, "This is wecrew's relay, and it needs its token.".into())
            .into_response();
    };
    relay(lease, header, request).await.unwrap_or_else(Refusal::into_response)
}

async fn relay(lease: Arc<Lease>, key_header: &'static str, request: Request<Body>) -> Result<Response, Refusal> {
    let (lang, (request, body)) = (lease.relay.config.get().language, request.into_parts());
    // Codex tries a WebSocket first, and takes this answer as the sign to use plain requests.
    if request.headers.contains_key(UPGRADE) {
        return Err(Refusal(StatusCode::UPGRADE_REQUIRED, "The relay takes no WebSocket.".into()));
    }
    let endpoints = lease.endpoints.lock().clone();
    let found = endpoints.into_iter().find_map(|it| Some((it.target(&request.method, &request.uri)?, it)));
    let ((url, call), endpoint) =
        found.ok_or_else(|| Refusal(StatusCode::NOT_FOUND, lang.relay_takes_model_calls()))?;
    let place = lease.calls.clone().acquire_owned().await.ok();
    if let Some(objection) = lease.account.objection().filter(|_| call == Call::Generation) {
        return Err(Refusal(StatusCode::PAYMENT_REQUIRED, objection));
    }
    let body = to_bytes(body, MOST_REQUEST_BYTES).await;
    let body = body.map_err(|_| Refusal(StatusCode::PAYLOAD_TOO_LARGE, "The request is too large.".into()))?;
    let model = (call == Call::Generation).then(|| model_of(url.path(), &body)).transpose()?;

    let mut headers = only(&request.headers, REQUEST_HEADERS);
    headers.remove("accept-encoding");
    let secrets = add_keys(&lease, &endpoint, key_header, &mut headers).await?;
    let client = net::client_without_redirects(&url).map_err(|error| Refusal(StatusCode::BAD_GATEWAY, error))?;
    let mut meter = Meter::new(lease.account.clone(), endpoint.clone(), model, body.len());
    let sent = client.request(request.method, url).headers(headers).body(body).send();
    let answer = match tokio::time::timeout(PATIENCE, sent).await {
        Ok(Ok(answer)) if answer.status().is_success() => answer,
        failed => {
            meter.cancel();
            return match failed {
                Ok(Ok(answer)) if is_signed_out(&endpoint, &answer) => {
                    Err(Refusal(StatusCode::PAYMENT_REQUIRED, lang.lent_login_expired()))
                }
                Ok(Ok(answer)) => Ok(failure(answer, &secrets).await),
                Ok(Err(error)) => Err(Refusal(StatusCode::BAD_GATEWAY, net::describe(error))),
                Err(_) => Err(Refusal(StatusCode::GATEWAY_TIMEOUT, "The provider did not answer.".into())),
            };
        }
    };
    let (status, headers) = (answer.status(), only(answer.headers(), RESPONSE_HEADERS));
    let chunks = futures_util::stream::try_unfold((answer, meter, place), async |(mut answer, mut meter, place)| {
        let chunk = tokio::time::timeout(PATIENCE, answer.chunk()).await??;
        chunk.as_ref().inspect(|chunk| meter.read(chunk));
        Ok::<_, axum::BoxError>(chunk.map(|chunk| (chunk, (answer, meter, place))))
    });
    Ok((status, headers, Body::from_stream(chunks)).into_response())
}

/// Returns the header in which the agent has put the token, since the key is to go in the same one.
fn header_with(token: &Secret, headers: &HeaderMap) -> Option<&'static str> {
    let token = token.expose().as_bytes();
    // Comparing digests takes a time that says nothing of the token.
    let ends_with_it =
        |value: &[u8]| Sha256::digest(&value[value.len().saturating_sub(token.len())..]) == Sha256::digest(token);
    KEY_HEADERS.into_iter().find(|name| headers.get(*name).is_some_and(|value| ends_with_it(value.as_bytes())))
}

fn model_of(path: &str, body: &[u8]) -> Result<String, Refusal> {
    let bad = |why: String| Refusal(StatusCode::BAD_REQUEST, why);
    let asked: Asked =
        serde_json::from_slice(body).map_err(|error| bad(format!("The request is not valid: {error}")))?;
    if asked.background == Some(true) {
        return Err(bad("The relay takes no background request.".into()));
    }
    // Gemini has the model in the path.
    let in_path = path.rsplit_once("/models/").and_then(|(_, rest)| rest.split_once(':')).map(|(model, _)| model);
    Ok(in_path.map(str::to_owned).or(asked.model).unwrap_or_default())
}

fn only(headers: &HeaderMap, beginnings: &str) -> HeaderMap {
    let is_listed = |name: &HeaderName| beginnings.split_ascii_whitespace().any(|it| name.as_str().starts_with(it));
    headers.iter().filter(|(name, _)| is_listed(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Adds the endpoint's key and its own headers, and returns their values.
async fn add_keys(
    lease: &Lease,
    endpoint: &Endpoint,
    key_header: &str,
    headers: &mut HeaderMap,
) -> Result<Vec<Secret>, Refusal> {
    let unusable = |why| Refusal(StatusCode::PAYMENT_REQUIRED, why);
    // omp sends a bearer token to any address but Anthropic's, which wants a key in a header of its own.
    let is_anthropics =
        endpoint.url.domain() == Some("api.anthropic.com") && !endpoint.key.as_ref().is_some_and(Key::is_login);
    let key_header = if is_anthropics { "x-api-key" } else { key_header };
    let scheme = if key_header == AUTHORIZATION { "Bearer " } else { "" };
    let own = endpoint.headers.iter().map(|(name, value)| (name.as_str(), "", value));
    let mut secrets = Vec::new();
    for (name, scheme, key) in endpoint.key.iter().map(|key| (key_header, scheme, key)).chain(own) {
        let secret = key.value(&lease.relay).await.map_err(unusable)?;
        let header = HeaderName::try_from(name)
            .ok()
            .zip(HeaderValue::try_from(format!("{scheme}{}", secret.expose().trim())).ok());
        let (name, value) = header.ok_or_else(|| unusable(lease.relay.config.get().language.key_is_no_header(name)))?;
        headers.insert(name, value);
        secrets.push(secret);
    }
    Ok(secrets)
}

fn is_signed_out(endpoint: &Endpoint, answer: &reqwest::Response) -> bool {
    answer.status() == StatusCode::UNAUTHORIZED && endpoint.key.as_ref().is_some_and(Key::is_login)
}

/// Passes a provider's error on without the key, which some of them quote.
async fn failure(mut answer: reqwest::Response, secrets: &[Secret]) -> Response {
    const SHORTEST_SECRET: usize = 6;
    let mut body = Vec::new();
    while let Ok(Ok(Some(chunk))) = tokio::time::timeout(PATIENCE, answer.chunk()).await {
        body.extend(chunk);
        if body.len() > MOST_ERROR_BYTES {
            // Cutting it short could leave half a key.
            body.clear();
            break;
        }
    }
    let values = secrets.iter().filter_map(|secret| secret.expose().split_whitespace().last());
    let long = values.filter(|value| value.len() >= SHORTEST_SECRET);
    let text = long.fold(String::from_utf8_lossy(&body).into_owned(), |text, value| text.replace(value, "***"));
    (answer.status(), only(answer.headers(), RESPONSE_HEADERS), redact(&text)).into_response()
}

impl IntoResponse for Refusal {
    /// Writes the error as JSON, in a shape that clients of both Anthropic and OpenAI read.
    fn into_response(self) -> Response {
        let Refusal(status, message) = self;
        let retry = [("x-should-retry", status.is_server_error().to_string())];
        (status, retry, Json(json!({"type": "error", "error": {"type": "wecrew_relay", "message": message}})))
            .into_response()
    }
}
