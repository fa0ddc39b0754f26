//! Settings as they are written, before they have types. A key is dotted, as in `approval.mode`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The keys that a file sets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Written(pub BTreeMap<String, toml::Value>);

/// A change to one setting: a new value, or the key's removal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettingEdit {
    pub key: String,
    /// The new value. If absent, the key is removed.
    pub value: Option<toml::Value>,
}

impl Written {
    pub fn with(&self, edits: &[SettingEdit]) -> Written {
        let mut edited = self.clone();
        for SettingEdit { key, value } in edits.iter().cloned() {
            match value {
                Some(value) => edited.0.insert(key, value),
                None => edited.0.remove(&key),
            };
        }
        edited
    }

    pub fn edits_to(&self, other: &Written) -> Vec<SettingEdit> {
        let keys: BTreeSet<&String> = self.0.keys().chain(other.0.keys()).collect();
        keys.into_iter().filter(|key| self.0.get(*key) != other.0.get(*key)).map(|key| other.as_edit(key)).collect()
    }

    /// Returns the edit that would give this key the value that it has here.
    pub fn as_edit(&self, key: &str) -> SettingEdit {
        SettingEdit { key: key.to_owned(), value: self.0.get(key).cloned() }
    }
}
