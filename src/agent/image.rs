//! Reads a prompt's images into the form that agents take.

use std::io;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::PromptText;

const LARGEST_MB: u64 = 32;

/// A PNG, JPEG, GIF or WebP file, encoded for a prompt.
#[derive(Debug, PartialEq)]
pub struct Image {
    /// Base64.
    pub data: String,
    pub mime_type: &'static str,
}

impl Image {
    pub async fn read(path: &Path) -> io::Result<Image> {
        if tokio::fs::metadata(path).await?.len() > LARGEST_MB << 20 {
            return Err(io::Error::other(format!("it is over {LARGEST_MB} MB")));
        }
        let bytes = tokio::fs::read(path).await?;
        match infer::get(&bytes).map(|kind| kind.mime_type()) {
            Some(mime_type @ ("image/png" | "image/jpeg" | "image/gif" | "image/webp")) => {
                Ok(Image { data: BASE64_STANDARD.encode(&bytes), mime_type })
            }
            _ => Err(io::Error::other("it is not a PNG, JPEG, GIF or WebP")),
        }
    }

    /// Reads the images. Those that cannot be read are named at the end of `text` instead.
    pub async fn read_all(paths: &[PathBuf], text: &mut PromptText) -> Vec<Image> {
        let mut images = Vec::new();
        for path in paths {
            match Image::read(path).await {
                Ok(image) => images.push(image),
                Err(error) => text.add(Image::left_out(path, error)),
            }
        }
        images
    }

    /// Returns a paragraph for the end of a prompt, which says why an image is missing.
    pub fn left_out(path: &Path, why: impl std::fmt::Display) -> String {
        format!("[The image {} could not be attached: {why}]", path.display())
    }
}
