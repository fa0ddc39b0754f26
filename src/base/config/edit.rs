//! Changes keys in a TOML text, and keeps its comments and its layout.

use toml_edit::{DocumentMut, Item, RawString, TableLike, Value};

use super::keys;
use crate::base::model::SettingEdit;

/// Returns the text with the edits made. Returns `None` if it is not TOML, or has a value where a table is needed.
pub fn apply(text: &str, edits: &[SettingEdit]) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let mut loose = String::new();
    for SettingEdit { key, value } in edits {
        match value {
            Some(value) => set(document.as_table_mut(), &keys::split(key), value.to_string().parse().ok()?)?,
            None => remove(document.as_table_mut(), &keys::split(key), 0, &mut loose),
        }
    }
    Some(document.to_string() + &loose)
}

fn set(table: &mut dyn TableLike, key: &[String], mut value: Value) -> Option<()> {
    let (name, rest) = key.split_first()?;
    if !rest.is_empty() {
        if !table.contains_key(name) {
            let mut inner = toml_edit::Table::new();
            inner.set_implicit(true);
            table.insert(name, Item::Table(inner));
        }
        return set(table.get_mut(name)?.as_table_like_mut()?, rest, value);
    }
    let item = table.entry(name).or_insert(Item::None);
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Some(())
}

/// Removes a key. Its comments pass to the next key of its table, or failing that to `loose`.
fn remove(table: &mut dyn TableLike, key: &[String], depth: usize, loose: &mut String) {
    let Some((name, rest)) = key.split_first() else { return };
    if let Some(inner) = table.get_mut(name).and_then(Item::as_table_like_mut) {
        remove(inner, rest, depth + 1, loose);
        // An empty table further down still names an agent or a price.
        if depth == 0 || !inner.is_empty() {
            return;
        }
    }
    let Some((old_key, old)) = table.get_key_value(name) else { return };
    let decor = old.as_value().map(Value::decor).or(old.as_table().map(toml_edit::Table::decor));
    let around = [old_key.leaf_decor().prefix(), decor.and_then(|it| it.prefix()), decor.and_then(|it| it.suffix())];
    let lines = around.into_iter().flatten().filter_map(RawString::as_str).flat_map(str::lines).map(str::trim);
    let comments: String = lines.filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect();
    let next = table.iter().skip_while(|(other, _)| other != name).skip(1).find(|(_, item)| item.is_value());
    let next = next.map(|(name, _)| name.to_owned());
    table.remove(name);
    match next.and_then(|next| table.key_mut(&next)).filter(|_| !comments.is_empty()) {
        Some(mut next) => {
            let own = next.leaf_decor().prefix().and_then(RawString::as_str).unwrap_or_default().to_owned();
            next.leaf_decor_mut().set_prefix(comments + &own);
        }
        None => loose.push_str(&comments),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_outlast_every_kind_of_edit() {
        let before = "# top\nfooter.cny_rate = 7 # rate\n[agents]\n# why\nmax_live = 2 # few\nbusy = 'steer'\n\
                      omp = { bin = 'x' }\n# mine\n[agents.glm]\nprotocol = 'acp'\n";
        let edits = [
            ("footer.cny_rate", Some(7.2.into())),
            ("agents.max_live", None),
            ("agents.glm.protocol", None),
            ("agents.omp.tiers.hard.model", Some("a\"b".into())),
            ("prices.'gpt-5.5'.input", Some(1.into())),
            ("log.level", None),
        ];
        let after = apply(before, &edits.map(|(key, value)| SettingEdit { key: key.into(), value })).unwrap();
        let expected = "# top\nfooter.cny_rate = 7.2 # rate\n[agents]\n# why\n# few\nbusy = 'steer'\n\
                        omp = { bin = 'x' , tiers = { hard = { model = 'a\"b' } } }\n\n[prices.\"gpt-5.5\"]\ninput = 1\n# mine\n";
        assert_eq!(after, expected);
    }
}
