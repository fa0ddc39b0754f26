//! Serves the page's files, which are part of the binary. They hold no data, so even a stranger is shown how to log in.

use std::sync::LazyLock;

use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{StatusCode, request::Parts};
use axum::response::{Html, IntoResponse};
use rust_embed::Embed;
use sha2::{Digest, Sha256};

use super::{Api, ApiError, ApiResult};
use crate::base::model::{Time, TokenKind};
use crate::base::text::Lang;

/// The files of `page/`.
#[derive(Embed)]
#[folder = "src/front/http/page"]
struct Page;

/// The files of `style/` are served as one `style.css`. These come first, as the others refine them.
const FIRST_STYLES: [&str; 4] = ["style/base.css", "style/parts.css", "style/frame.css", "style/pages.css"];

/// A hash of all the files. It is part of their addresses, so that those change with the content.
static CONTENT_HASH: LazyLock<String> = LazyLock::new(|| {
    let digests: Vec<_> =
        Page::iter().filter_map(|name| Page::get(&name)).map(|file| file.metadata.sha256_hash()).collect();
    hex::encode(&Sha256::digest(digests.concat())[..8])
});

pub async fn owners_page(State(api): State<Api>, request: Parts) -> impl IntoResponse {
    // The cookie alone is enough here, as a browser that opens an address cannot send the key.
    let has_login = api.logins(&request.headers).is_ok_and(|tokens| !tokens.is_empty());
    shell(status_for(has_login || api.pass(&request).is_ok()), api.lang)
}

pub async fn shared_page(State(api): State<Api>, Path(token): Path<String>) -> ApiResult<impl IntoResponse> {
    Ok(shell(status_for(matches!(api.tokens.recognise(&token, Time::now())?, Some(TokenKind::Shared(_)))), api.lang))
}

/// Serves one of the files. A browser may keep it for good, as other content has another address. The manifest and
/// the service worker need addresses that last, so those have `latest` in place of the hash, and are not kept.
pub async fn file(
    State(api): State<Api>,
    Path((content_hash, name)): Path<(String, String)>,
) -> ApiResult<impl IntoResponse> {
    let stored = || Page::get(&name).map(|file| file.data);
    let (kind, content) = match name.rsplit('.').next() {
        Some("svg") => ("image/svg+xml", stored()),
        Some("png") => ("image/png", stored()),
        Some("webmanifest") => ("application/manifest+json", stored()),
        _ if is_script(&name) => ("text/javascript; charset=utf-8", stored()),
        _ if name == "style.css" => ("text/css; charset=utf-8", style_sheet().map(|text| text.into_bytes().into())),
        _ => ("", None),
    };
    let content = content.ok_or_else(|| ApiError::not_found(api.lang.nothing_here()))?;
    let keeping = if content_hash == *CONTENT_HASH { "max-age=31536000, immutable" } else { "no-store" };
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, keeping)], content))
}

fn status_for(is_admitted: bool) -> StatusCode {
    if is_admitted { StatusCode::OK } else { StatusCode::UNAUTHORIZED }
}

/// Returns the page's HTML. Its script reads the address, and says so if that leads nowhere.
pub fn shell(status: StatusCode, lang: Lang) -> (StatusCode, Html<String>) {
    // All scripts are preloaded. Left to follow the imports, a browser would wait for one file after another.
    let scripts = Page::iter().filter(|name| is_script(name) && !name.starts_with("app/"));
    let links: String =
        scripts.map(|name| format!("<link rel=\"modulepreload\" href=\"/page/HASH/{name}\" />")).collect();
    let page = text_of("index.html").unwrap_or_default().replace("</head>", &(links + "</head>"));
    let page = page.replace("/page/HASH/", &format!("/page/{}/", *CONTENT_HASH));
    let page = if lang == Lang::En { page.replace("lang=\"zh\"", "lang=\"en\"") } else { page };
    (status, Html(page))
}

/// Returns whether the file is a script for the browser. Those of `types/` are not, as only tsc reads them.
fn is_script(name: &str) -> bool {
    name.ends_with(".js") && !name.starts_with("types/")
}

fn style_sheet() -> Option<String> {
    let others = Page::iter().filter(|name| name.starts_with("style/") && !FIRST_STYLES.contains(&&**name));
    FIRST_STYLES.map(Into::into).into_iter().chain(others).map(|name| text_of(&name)).collect()
}

fn text_of(name: &str) -> Option<String> {
    Page::get(name).map(|file| String::from_utf8_lossy(&file.data).into_owned())
}
