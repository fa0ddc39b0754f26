//! Serves the files of every crew's library: their list, a search in them, and each one's text and original.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::Party;
use super::actions::Done;
use super::paging::{PageNumber, Paged};
use crate::base::model::{Caller, CrewId, Document, DocumentId, DocumentState, OWNER_CREW, Peer, Time};
use crate::base::redact::redact_known;
use crate::base::text::Lang;
use crate::front::http::download;
use crate::front::http::{Api, ApiError, ApiParts, ApiResult};
use crate::library::{self, Hit};
use crate::ops::remove_document::RemoveDocument;
use crate::store::Result;

const FILES_IN_A_PAGE: usize = 50;
const PASSAGES_IN_A_PAGE: usize = 10;
/// How many passages a search takes from each crew's library.
const MOST_PASSAGES: usize = 50;
const CHARS_IN_A_PAGE: usize = 20_000;

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/library", get(list))
        .route("/library/search", get(search))
        .route("/library/{document}", get(read))
        .route("/library/{document}/original", get(original))
        .route("/library/{document}/remove", post(remove))
}

#[derive(Serialize)]
struct FileView {
    id: DocumentId,
    name: String,
    added_at: Time,
    state: DocumentState,
    chars: usize,
    belongs_to: Option<Party>,
}

/// A file with one page of the text that was read from it. The page's positions are characters.
#[derive(Serialize)]
struct Reading {
    #[serde(flatten)]
    file: FileView,
    has_original: bool,
    warnings: Vec<String>,
    text: Paged<String>,
}

#[derive(Deserialize)]
struct Search {
    q: String,
}

#[derive(Serialize)]
struct Findings {
    passages: Paged<Passage>,
    /// The most that is taken from one library, if any had more.
    cut_at: Option<usize>,
}

#[derive(Serialize)]
struct Passage {
    document: DocumentId,
    file: String,
    belongs_to: Option<Party>,
    place: Option<String>,
    text: String,
    /// The page of the file's text on which it stands, and about how many characters of that page come before it.
    page: usize,
    offset: usize,
}

async fn list(State(api): State<Api>, Query(page): Query<PageNumber>) -> ApiResult<Json<Paged<FileView>>> {
    let total = api.store.document_counts()?.iter().map(|(_, count)| count).sum();
    let view = |(crew, document): &(CrewId, Document)| api.file_view(*crew, document);
    let load = |positions| api.store.documents_of_all(positions)?.iter().map(view).collect::<Result<_>>();
    Ok(Json(page.load(FILES_IN_A_PAGE, total, load)?))
}

async fn search(
    State(api): State<Api>,
    lang: Lang,
    Query(Search { q }): Query<Search>,
    Query(page): Query<PageNumber>,
) -> ApiResult<Json<Findings>> {
    let failed = |error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, lang.search_failed(&format!("{error:#}")));
    let (mut found, mut cut_at) = (Vec::new(), None);
    for (crew, _) in api.store.document_counts()? {
        let query = library::Query { text: q.clone(), most: MOST_PASSAGES, only: None, wait_for_model: true };
        let mut hits = api.library.search(crew, query).await.map_err(failed)?;
        hits.retain(Hit::is_related);
        cut_at = cut_at.or((hits.len() == MOST_PASSAGES).then_some(MOST_PASSAGES));
        found.extend(hits.into_iter().enumerate().map(|(rank, hit)| (rank, crew, hit)));
    }
    // Scores from different libraries cannot be compared, so the libraries take turns.
    found.sort_by_key(|(rank, ..)| *rank);
    let passage = |(_, crew, hit): &(usize, CrewId, Hit)| {
        let start = api.store.chunk(hit.chunk)?.map_or(0, |chunk| chunk.start);
        Result::Ok(Passage {
            document: hit.document,
            file: hit.file.clone(),
            belongs_to: api.holder_of(*crew)?,
            place: hit.place.describe(lang),
            text: redact_known(&hit.text),
            page: start / CHARS_IN_A_PAGE + 1,
            offset: start % CHARS_IN_A_PAGE,
        })
    };
    let passages = page.load(PASSAGES_IN_A_PAGE, found.len(), |shown| found[shown].iter().map(passage).collect())?;
    Ok(Json(Findings { passages, cut_at }))
}

async fn read(
    State(api): State<Api>,
    lang: Lang,
    Path(id): Path<DocumentId>,
    Query(page): Query<PageNumber>,
) -> ApiResult<Json<Reading>> {
    let (crew, document) = api.library_file(id, lang)?;
    let load = |chars| api.library.text_within(&document, chars, lang).map(|text| vec![redact_known(&text)]);
    Ok(Json(Reading {
        file: api.file_view(crew, &document)?,
        has_original: api.library.file_of(&document)?.is_some(),
        warnings: document.warnings(lang),
        text: page.load(CHARS_IN_A_PAGE, document.chars, load)?,
    }))
}

async fn original(State(api): State<Api>, lang: Lang, Path(id): Path<DocumentId>) -> ApiResult<Response> {
    let (_, document) = api.library_file(id, lang)?;
    download::serve(&api.library.file_of(&document)?.unwrap_or(document.path), lang).await
}

async fn remove(State(api): State<Api>, caller: Caller, Path(id): Path<DocumentId>) -> ApiResult<Json<Done>> {
    api.run(&caller, RemoveDocument(id)).await
}

impl ApiParts {
    fn library_file(&self, id: DocumentId, lang: Lang) -> ApiResult<(CrewId, Document)> {
        self.store.any_document(id)?.ok_or_else(|| ApiError::not_found(lang.nothing_here()))
    }

    fn file_view(&self, crew: CrewId, document: &Document) -> Result<FileView> {
        let Document { id, added_at, state, chars, .. } = *document;
        Ok(FileView { id, name: document.name.clone(), added_at, state, chars, belongs_to: self.holder_of(crew)? })
    }

    /// Returns the chat whose crew this is, unless it is the owner's own.
    pub(super) fn holder_of(&self, crew: CrewId) -> Result<Option<Party>> {
        if crew == OWNER_CREW {
            return Ok(None);
        }
        let chat = self.store.chats()?.into_iter().find(|chat| chat.crew == crew);
        chat.map(|chat| self.party(Peer::Chat(chat.id))).transpose()
    }
}
