//! The JSON form of every failure: `{"error": {"code": "not_found", "message": "…"}}`.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::json;

use crate::base::text::Lang;
use crate::ops::OpError;
use crate::store;

/// What a handler returns.
pub type ApiResult<T> = Result<T, ApiError>;

/// A failed request's HTTP status and cause. It rides on the response to `guard`, which knows the language and writes
/// the body.
#[derive(Clone, Debug)]
pub struct ApiError {
    pub status: StatusCode,
    cause: Cause,
}

#[derive(Clone, Debug)]
enum Cause {
    /// The cause and the remedy, in the request's language.
    Said(String),
    NoSuchRow,
    Storage(String),
}

impl ApiError {
    pub fn new(status: StatusCode, message: String) -> ApiError {
        ApiError { status, cause: Cause::Said(message) }
    }

    pub fn forbidden(message: String) -> ApiError {
        ApiError::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: String) -> ApiError {
        ApiError::new(StatusCode::NOT_FOUND, message)
    }

    pub(super) fn message(self, lang: Lang) -> String {
        match self.cause {
            Cause::Said(message) => message,
            Cause::NoSuchRow => lang.nothing_here(),
            Cause::Storage(cause) => lang.request_met_storage_failure(&cause),
        }
    }

    /// Returns the response with its JSON body, whose `code` is made from the status.
    pub(super) fn worded(self, lang: Lang) -> Response {
        let code = self.status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_");
        (self.status, Json(json!({"error": {"code": code, "message": self.message(lang)}}))).into_response()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

impl From<OpError> for ApiError {
    fn from(error: OpError) -> ApiError {
        match error {
            OpError::Refused(why) => ApiError::new(StatusCode::BAD_REQUEST, why),
            OpError::Store(error) => error.into(),
        }
    }
}

impl From<store::Error> for ApiError {
    fn from(error: store::Error) -> ApiError {
        if matches!(error, store::Error::QueryReturnedNoRows) {
            return ApiError { status: StatusCode::NOT_FOUND, cause: Cause::NoSuchRow };
        }
        tracing::error!("storage failed under an HTTP request: {error}");
        ApiError { status: StatusCode::INTERNAL_SERVER_ERROR, cause: Cause::Storage(error.to_string()) }
    }
}
