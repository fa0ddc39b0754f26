//! Serves a file.

use std::path::Path;

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use infer::MatcherType;
use tokio::io::AsyncReadExt;

use super::{ApiError, ApiResult};
use crate::base::text::Lang;

const CHUNK: usize = 64 << 10;

/// Streams the file. Its type is read from its content, and is never one that a browser would run, such as HTML or SVG.
pub async fn serve(path: &Path, lang: Lang) -> ApiResult<Response> {
    let gone = |_| ApiError::not_found(lang.file_is_gone());
    let mut file = tokio::fs::File::open(path).await.map_err(gone)?;
    let size = file.metadata().await.map_err(gone)?.len();
    let first = read_chunk(&mut file).await.map_err(gone)?;
    let headers = [
        (CONTENT_TYPE, media_type(&first).to_owned()),
        (CONTENT_LENGTH, size.to_string()),
        (CONTENT_DISPOSITION, "attachment".into()),
    ];
    let chunks = stream::try_unfold((file, first), async |(mut file, chunk)| {
        let next = read_chunk(&mut file).await?;
        std::io::Result::Ok((!chunk.is_empty()).then_some((chunk, (file, next))))
    });
    Ok((headers, Body::from_stream(chunks)).into_response())
}

async fn read_chunk(file: &mut tokio::fs::File) -> std::io::Result<Vec<u8>> {
    let mut chunk = Vec::with_capacity(CHUNK);
    file.take(CHUNK as u64).read_to_end(&mut chunk).await.map(|_| chunk)
}

fn media_type(opening: &[u8]) -> &'static str {
    // The opening may end in the middle of a character.
    let is_text = !opening.contains(&0) && str::from_utf8(opening).err().is_none_or(|it| it.error_len().is_none());
    match infer::get(opening).map(|kind| (kind.matcher_type(), kind.mime_type())) {
        Some((_, picture @ ("image/png" | "image/jpeg" | "image/gif" | "image/webp" | "image/bmp"))) => picture,
        Some((MatcherType::Video | MatcherType::Audio, recording)) => recording,
        None | Some((MatcherType::Text, _)) if is_text => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_file_gets_a_type_that_a_browser_would_run() {
        let files: [&[u8]; 5] =
            [b"<html><script>", b"<svg onload=''>", b"\x89PNG\r\n\x1a\n", b"%PDF-1.4", &"报告".as_bytes()[..5]];
        let text = "text/plain; charset=utf-8";
        assert_eq!(files.map(media_type), [text, text, "image/png", "application/octet-stream", text]);
    }
}
