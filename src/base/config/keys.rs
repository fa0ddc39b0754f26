//! The list of settings, read off the types that hold them.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::Value as Schema;

use super::Config;
use super::declaration::Declaration;
use crate::base::text::Lang;

/// The part of a key's pattern that stands for a name of the user's choosing.
pub const ANY: &str = "NAME";

/// The description of one setting: its key, type, default and meaning.
pub struct Key {
    /// Such as `approval.mode` or `agents.NAME.bin`.
    pub pattern: String,
    pub kind: Kind,
    pub default: Option<toml::Value>,
    /// Its doc comment, whose first paragraph is its meaning in English.
    pub(super) comment: String,
    pub(super) declared: Declaration,
    #[cfg(test)]
    pub(super) example: Option<toml::Value>,
}

impl Key {
    pub fn meaning(&self, lang: Lang) -> &str {
        match lang {
            Lang::Zh => &self.declared.zh,
            Lang::En => self.comment.split("\n\n").next().unwrap_or_default(),
        }
    }
}

/// The type of a setting.
#[derive(Debug, PartialEq)]
pub enum Kind {
    Text,
    Whole,
    Number,
    Switch,
    List,
    OneOf(Vec<String>),
}

static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut keys = Vec::new();
    gather(generator.into_root_schema_for::<Config>().as_value(), &[], &mut keys);
    keys
});

pub fn all() -> &'static [Key] {
    &KEYS
}

pub fn find(key: &str) -> Option<&'static Key> {
    let parts = split(key);
    all().iter().find(|known| {
        let pattern = split(&known.pattern);
        pattern.len() == parts.len() && pattern.iter().zip(&parts).all(|(wanted, part)| wanted == ANY || wanted == part)
    })
}

pub fn nearest(key: &str) -> &'static str {
    let distance = |pattern: &&str| {
        let name = pattern.rsplit('.').next().unwrap_or_default();
        strsim::damerau_levenshtein(key, pattern).min(strsim::damerau_levenshtein(key, name))
    };
    all().iter().map(|known| known.pattern.as_str()).min_by_key(distance).unwrap_or_default()
}

/// Splits a dotted key into its names. A text that is not a valid TOML key counts as one name.
pub fn split(key: &str) -> Vec<String> {
    toml_edit::Key::parse(key)
        .map_or(vec![key.to_owned()], |parts| parts.iter().map(|part| part.get().into()).collect())
}

pub fn join(parts: &[String]) -> String {
    parts.iter().map(|part| toml_edit::Key::new(part).to_string()).collect::<Vec<_>>().join(".")
}

fn gather(schema: &Schema, path: &[&str], keys: &mut Vec<Key>) {
    let named = schema["properties"].as_object().into_iter().flatten().map(|(name, inner)| (name.as_str(), inner));
    let others = [&schema["additionalProperties"], &schema["unevaluatedProperties"]];
    let inner: Vec<_> = named.chain(others.into_iter().find(|it| it.is_object()).map(|it| (ANY, it))).collect();
    if inner.is_empty() {
        keys.push(Key {
            pattern: path.join("."),
            kind: kind(schema),
            default: toml::Value::try_from(&schema["default"]).ok(),
            comment: schema["description"].as_str().unwrap_or_default().to_owned(),
            // Every test that reads a setting runs this, so a field that is not declared cannot be released.
            declared: Declaration::deserialize(&schema["setting"])
                .unwrap_or_else(|_| panic!("{path:?} is not declared")),
            #[cfg(test)]
            example: toml::Value::try_from(&schema["examples"][0]).ok(),
        });
    }
    inner.into_iter().for_each(|(name, inner)| gather(inner, &[path, &[name]].concat(), keys));
}

fn kind(schema: &Schema) -> Kind {
    // An optional value has two types, of which the second is null.
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        _ if !choices(schema).is_empty() => Kind::OneOf(choices(schema)),
        Some("integer") => Kind::Whole,
        Some("number") => Kind::Number,
        Some("boolean") => Kind::Switch,
        Some("array") => Kind::List,
        _ => Kind::Text,
    }
}

fn choices(schema: &Schema) -> Vec<String> {
    let items = |name| schema[name].as_array().into_iter().flatten();
    let own = items("enum").chain([&schema["const"]]).filter_map(|choice| choice.as_str().map(str::to_owned));
    own.chain(items("oneOf").chain(items("anyOf")).flat_map(choices)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_and_defaults_come_from_the_structs() {
        let about = |key| find(key).map(|key| (&key.kind, key.default.clone()));
        let one_of = |choices: &str| Kind::OneOf(choices.split(' ').map(Into::into).collect());
        assert_eq!(about("agents.max_live"), Some((&Kind::Whole, Some(8.into()))));
        assert_eq!(about("approval.mode"), Some((&one_of("off danger all"), Some("danger".into()))));
        assert_eq!(about("agents.glm.tiers.hard.effort"), Some((&one_of("low medium high max"), None)));
        assert_eq!(about("prices.'gpt-5.5'.input"), Some((&Kind::Number, None)));
        assert_eq!((about("wecom.secret"), about("agents")), (None, None));
        assert_eq!((nearest("aproval.mode"), nearest("max_lives")), ("approval.mode", "agents.max_live"));
    }
}
