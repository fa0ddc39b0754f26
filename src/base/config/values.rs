//! Checks on the values of settings, for `deserialize_with`.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// Reads a whole number of at least `LEAST`. The upper bound keeps any sum of times from overflowing.
pub(super) fn at_least<'de, const LEAST: i64, D: Deserializer<'de>, T: TryFrom<i64>>(input: D) -> Result<T, D::Error> {
    const MOST: i64 = 1_000_000_000;
    match i64::deserialize(input).map_err(|_| D::Error::custom("must be a whole number, without quotes"))? {
        number if number < LEAST => Err(Error::custom(format!("must be at least {LEAST}"))),
        number => {
            T::try_from(number).ok().filter(|_| number <= MOST).ok_or(Error::custom(format!("must be at most {MOST}")))
        }
    }
}

pub(super) fn rate<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    Some(f64::deserialize(input)?)
        .filter(|rate| rate.is_finite() && *rate >= 0.0)
        .ok_or(Error::custom("must be 0 or more"))
}

pub(super) fn web_address<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let text = String::deserialize(input)?;
    let usable = reqwest::Url::parse(&text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    if usable { Ok(text) } else { Err(Error::custom("must be an http:// or https:// address")) }
}
