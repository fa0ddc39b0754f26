//! The page's files, which are part of the binary. They hold no data, so even a stranger is shown how to log in.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{StatusCode, request::Parts};
use axum::response::{Html, IntoResponse};

use super::{Api, ApiError, ApiResult};
use crate::base::model::{Time, TokenKind};
use crate::base::text::Lang;

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

/// Served as one, in this order.
const STYLES: &[(&str, &str)] =
    files!("base.css" "parts.css" "frame.css" "search.css" "talk.css" "prose.css" "pages.css" "charts.css");

const FILES: &[(&str, &str)] = files!(
    "icon.svg"
    "main.js" "api.js" "dom.js" "icons.js" "i18n.js" "format.js" "places.js" "live.js" "parts.js" "prose.js" "frame.js"
    "session.js" "roster.js" "thread.js" "line.js" "question.js" "composer.js" "card.js" "search.js" "details.js" "diff.js"
    "graph.js" "tasks.js" "workbench.js" "usage.js" "status.js"
);

static EDITION: LazyLock<String> =
    LazyLock::new(|| format!("{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one((STYLES, FILES))));

pub async fn owners_page(State(api): State<Api>, request: Parts) -> impl IntoResponse {
    // A browser that opens an address can send no key.
    let has_login = api.logins(&request.headers).is_ok_and(|tokens| !tokens.is_empty());
    shell(has_login || api.pass(&request).is_ok(), api.lang)
}

pub async fn shared_page(State(api): State<Api>, Path(token): Path<String>) -> ApiResult<impl IntoResponse> {
    Ok(shell(matches!(api.tokens.recognise(&token, Time::now())?, Some(TokenKind::Shared(_))), api.lang))
}

/// A browser may keep it for good, as other content has another address.
pub async fn file(
    State(api): State<Api>,
    Path((edition, name)): Path<(String, String)>,
) -> ApiResult<impl IntoResponse> {
    let (kind, text) = match FILES.iter().find(|(known, _)| *known == name) {
        Some((_, text)) if name.ends_with(".svg") => ("image/svg+xml", text.to_string()),
        Some((_, text)) => ("text/javascript; charset=utf-8", text.to_string()),
        None if name == "style.css" => ("text/css; charset=utf-8", STYLES.iter().map(|(_, text)| *text).collect()),
        None => return Err(ApiError::not_found(api.lang.nothing_here())),
    };
    let keeping = if edition == *EDITION { "max-age=31536000, immutable" } else { "no-store" };
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, keeping)], text))
}

fn shell(is_admitted: bool, lang: Lang) -> (StatusCode, Html<String>) {
    // Left to follow the imports, a browser would wait for one file after another.
    let scripts = FILES.iter().filter(|(name, _)| name.ends_with(".js"));
    let links: String =
        scripts.map(|(name, _)| format!("<link rel=\"modulepreload\" href=\"/page/{name}\" />")).collect();
    let page = include_str!("page/index.html").replace("</head>", &(links + "</head>"));
    let page = page.replace("/page/", &format!("/page/{}/", *EDITION));
    let page = if lang == Lang::En { page.replace("lang=\"zh\"", "lang=\"en\"") } else { page };
    (if is_admitted { StatusCode::OK } else { StatusCode::UNAUTHORIZED }, Html(page))
}
