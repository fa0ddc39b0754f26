//! A picture for tests to send.

use base64::{Engine, prelude::BASE64_STANDARD};

/// One pixel.
pub fn png() -> Vec<u8> {
    let encoded = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    BASE64_STANDARD.decode(encoded).unwrap()
}
