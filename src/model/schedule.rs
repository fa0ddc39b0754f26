//! Work that is done at set times.

/// Why a phrase gives no time.
#[derive(Clone, Debug, PartialEq)]
pub enum Unclear {
    NotUnderstood,
    WhatTime,
    WhichDay,
    /// Before or after noon.
    WhichHalf,
    TwoReadings,
    NoSuchTime,
    Past,
    TooOften,
    Cron(String),
}
