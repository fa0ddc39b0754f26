//! Middleware for every request: it refuses a foreign `Host` or `Origin`, words failures, and adds security headers.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use axum::http::{Method, StatusCode, uri::Authority};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Api, ApiError, ApiResult, BODY_LIMIT, access, assets};
use crate::base::config::Http;
use crate::base::text::Lang;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; \
                      connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; \
                      form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Who reads a request's failure, which decides its form.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    /// A person has opened an address in a browser.
    Person,
    /// The page's script shows the message to a person.
    Page,
    /// A program's author wants to know which field was wrong.
    Program,
}

impl Reader {
    fn of(request: &Request) -> Reader {
        let path = request.uri().path();
        let wants_html = text(request.headers(), header::ACCEPT).is_some_and(|kinds| kinds.contains("text/html"));
        if wants_html && request.method() == Method::GET && !path.starts_with("/api/") {
            Reader::Person
        } else if path.starts_with("/api/page") || access::language_asked_for(request.headers()).is_some() {
            Reader::Page
        } else {
            Reader::Program
        }
    }
}

pub async fn guard(State(api): State<Api>, request: Request, next: Next) -> Response {
    let (settings, lang) = (&api.config.get().http, api.lang);
    let (reader, method) = (Reader::of(&request), request.method().clone());
    let host = text(request.headers(), header::HOST).unwrap_or_default();
    let origin = request.headers().get(header::ORIGIN).map(|origin| origin.to_str().unwrap_or_default());
    // The page's own files would be refused too, so a person gets plain text.
    let refuse = |why: String| match reader {
        Reader::Person => (StatusCode::FORBIDDEN, why).into_response(),
        Reader::Page | Reader::Program => ApiError::forbidden(why).worded(lang),
    };
    let mut response = if !is_our_host(host, settings) {
        refuse(lang.foreign_host())
    } else if origin.is_some_and(|origin| !is_our_origin(origin, host, settings)) {
        refuse(lang.foreign_origin())
    } else {
        match failure_in(next.run(request).await, reader, &method, lang).await {
            Ok(response) => response,
            Err(error) if reader != Reader::Person => error.worded(lang),
            Err(error) if error.status.is_server_error() => (error.status, error.message(lang)).into_response(),
            Err(_) => assets::shell(StatusCode::NOT_FOUND, lang).into_response(),
        }
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Returns whether a `Host` header names this server. This stops DNS rebinding, where another site points a name of its
/// own at this computer. Any port will do, as a tunnel changes it.
fn is_our_host(host: &str, settings: &Http) -> bool {
    let name_in = |authority: &str| {
        let authority = authority.parse::<Authority>().ok().filter(|_| !authority.contains('@'))?;
        Some(authority.host().trim_matches(['[', ']']).to_lowercase())
    };
    let public = settings.public_url.as_ref().and_then(|url| name_in(url.split_once("://")?.1));
    name_in(host).is_some_and(|name| {
        let is_our_number = |ip: IpAddr| ip.is_loopback() || !settings.listen.ip().is_loopback();
        name == "localhost" || name.parse().is_ok_and(is_our_number) || Some(name) == public
    })
}

fn is_our_origin(origin: &str, host: &str, settings: &Http) -> bool {
    origin.strip_prefix("http://") == Some(host) || settings.public_url.as_deref() == Some(origin)
}

/// Returns the response, or else its failure. axum's own refusals, such as of a bad path or body, come as a parser's
/// plain text or with no body, and are put into our words.
async fn failure_in(mut response: Response, reader: Reader, method: &Method, lang: Lang) -> ApiResult<Response> {
    if let Some(error) = response.extensions_mut().remove() {
        return Err(error);
    }
    let status = response.status();
    let is_plain = text(response.headers(), header::CONTENT_TYPE).is_none_or(|kind| kind.starts_with("text/plain"));
    if !(is_plain && (status.is_client_error() || status.is_server_error())) {
        return Ok(response);
    }
    let said = axum::body::to_bytes(response.into_body(), BODY_LIMIT).await.unwrap_or_default();
    let message = match status {
        StatusCode::PAYLOAD_TOO_LARGE => lang.body_too_large(BODY_LIMIT >> 10),
        StatusCode::METHOD_NOT_ALLOWED => lang.wrong_method(method.as_str()),
        _ if status.is_server_error() => lang.internal_error(),
        _ if reader == Reader::Program && !said.is_empty() => lang.hub_bad_arguments(&String::from_utf8_lossy(&said)),
        _ if method == Method::GET => lang.nothing_here(),
        _ => lang.request_unreadable(),
    };
    Err(ApiError::new(status, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_computers_names_and_the_public_one_are_ours() {
        let settings = Http { public_url: Some("https://crew.test".into()), ..Http::default() };
        for host in ["127.0.0.1:18492", "localhost:9", "[::1]:1", "Crew.test"] {
            assert!(is_our_host(host, &settings), "{host}");
        }
        for host in ["", "other.test", "localhost.other.test", "other.test@localhost", "192.0.2.1:18492"] {
            assert!(!is_our_host(host, &settings), "{host}");
        }
        assert!(is_our_host("192.0.2.1:18492", &Http { listen: "0.0.0.0:1".parse().unwrap(), public_url: None }));
        let origins = ["http://localhost:9", "https://crew.test", "http://localhost:3000", "null"];
        assert_eq!(origins.map(|origin| is_our_origin(origin, "localhost:9", &settings)), [true, true, false, false]);
    }
}
