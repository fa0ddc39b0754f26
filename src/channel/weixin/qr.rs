//! Draws a QR code with half blocks.

use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

/// The blocks are the light modules, which is right on a dark background. Empty if the address is too long for a code.
pub fn plain(url: &str) -> String {
    let Ok(code) = QrCode::with_error_correction_level(url, EcLevel::L) else { return String::new() };
    code.render::<Dense1x2>().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build()
}

/// Brings its own white and black, so that it scans whatever the terminal's theme.
pub fn coloured(url: &str) -> String {
    plain(url).lines().map(|line| format!("\x1b[38;5;231;48;5;16m{line}\x1b[0m")).collect::<Vec<_>>().join("\n")
}
