//! The JSON form of every failure: `{"error": {"code": "not_found", "message": "…"}}`.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::ops::OpError;
use crate::store;

/// What a handler returns.
pub type ApiResult<T> = Result<T, ApiError>;

/// A failed request's HTTP status and message. The `code` in its JSON is made from the status.
#[derive(Debug)]
pub struct ApiError {
    pub status: StatusCode,
    /// The cause and the remedy.
    pub message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, message: String) -> ApiError {
        ApiError { status, message }
    }

    pub fn forbidden(message: String) -> ApiError {
        ApiError::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: String) -> ApiError {
        ApiError::new(StatusCode::NOT_FOUND, message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let code = self.status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_");
        (self.status, Json(json!({"error": {"code": code, "message": self.message}}))).into_response()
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
            return ApiError::not_found("nothing has this id".into());
        }
        tracing::error!("storage failed under an HTTP request: {error}");
        ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, format!("storage failed: {error}"))
    }
}
