//! Converts between a TOML table and `Written`, its flat map of dotted keys.

use toml::{Table, Value};

use super::Fallback;
use super::{Config, keys};
use crate::base::model::{SettingEdit, Written};

impl Written {
    pub fn of(table: Table) -> Written {
        fn gather(table: Table, prefix: &str, into: &mut Written) {
            for (name, value) in table {
                let key = format!("{prefix}{}", keys::join(&[name]));
                match value {
                    Value::Table(inner) => gather(inner, &format!("{key}."), into),
                    value => drop(into.0.insert(key, value)),
                }
            }
        }
        let mut written = Written::default();
        gather(table, "", &mut written);
        written
    }

    pub fn table(&self) -> Table {
        let mut table = Table::new();
        for (key, value) in &self.0 {
            set_unless_present(&mut table, &keys::split(key), value.clone());
        }
        table
    }

    /// Returns what counts for this key: its own value, a fallback, or the default.
    pub fn value(&self, key: &str) -> Option<Value> {
        let fallback = || Fallback::installed().iter().find(|it| it.key == key).map(|it| &it.value);
        self.0.get(key).or_else(fallback).cloned().or_else(|| keys::find(key)?.default.clone())
    }

    /// Applies as many of the edits as leave the settings valid. It leaves out an edit that makes no sense without one
    /// that is not among them, such as a default agent that is not defined.
    pub fn with_what_fits(&self, edits: &[SettingEdit]) -> Written {
        let attempt =
            |base: &Written, edits| Some(base.with(edits)).filter(|it| it.table().try_into::<Config>().is_ok());
        let table_of = |edit: &SettingEdit| keys::split(&edit.key).split_last().map(|(_, table)| table.to_vec());
        attempt(self, edits).unwrap_or_else(|| {
            let tables = edits.chunk_by(|one, next| table_of(one) == table_of(next));
            tables.chain(edits.chunks(1)).fold(self.clone(), |base, edits| attempt(&base, edits).unwrap_or(base))
        })
    }
}

pub(super) fn set_unless_present(table: &mut Table, key: &[String], value: Value) -> bool {
    match key {
        [name] if !table.contains_key(name) => table.insert(name.clone(), value).is_none(),
        [] | [_] => false,
        [name, rest @ ..] => {
            let inner = table.entry(name).or_insert_with(|| Table::new().into());
            inner.as_table_mut().is_some_and(|inner| set_unless_present(inner, rest, value))
        }
    }
}
