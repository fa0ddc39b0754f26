//! Reads the server's JSON one field at a time, so that an odd field spoils no other and long ids keep every digit.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

/// A JSON object whose fields stay unparsed until they are asked for.
#[derive(Default)]
pub struct Object<'a>(HashMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok().map(Object)
    }

    pub fn object(&self, key: &str) -> Option<Object<'a>> {
        Object::parse(self.raw(key)?)
    }

    /// Returns the objects in a list, skipping its other values.
    pub fn objects(&self, key: &str) -> Vec<Object<'a>> {
        let list: Option<Vec<&RawValue>> = self.raw(key).and_then(|json| serde_json::from_str(json).ok());
        list.into_iter().flatten().filter_map(|value| Object::parse(value.get())).collect()
    }

    /// Returns a string that is not empty, or a number as it was written.
    pub fn text(&self, key: &str) -> Option<String> {
        let json = self.raw(key)?;
        if json.starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
            return Some(json.to_owned());
        }
        let string =
            json.starts_with('"').then(|| serde_json::Deserializer::from_str(json).deserialize_bytes(Lossy))?;
        string.ok().filter(|text| !text.is_empty())
    }

    /// Returns an id as text. The server writes zero when there is none.
    pub fn id(&self, key: &str) -> Option<String> {
        self.text(key).filter(|id| id != "0")
    }

    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.text(key)?.parse().ok()
    }

    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(|value| value.get())
    }
}

/// Takes a string even when it holds half an emoji, as one that a phone has cut short does.
struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
