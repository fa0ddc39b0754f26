//! Writes the block of settings in `docs/reference/settings.md` from their declarations.

use super::declaration::Asks;
use super::keys::{self, ANY, Key};
use crate::base::manual::assert_generated;
use crate::base::text::Lang;

fn block() -> String {
    let (mut text, mut current) = (String::new(), "");
    for key in keys::all() {
        let (table, name) = key.pattern.split_once('.').unwrap_or(("", &key.pattern));
        if std::mem::replace(&mut current, table) != table {
            text += &format!("\n[{table}]\n");
        }
        let value = key.default.as_ref().or(key.example.as_ref()).unwrap_or_else(|| panic!("{name} needs an example"));
        let mark = if key.default.is_none() || name.contains(ANY) { "# " } else { "" };
        text += &format!("{:26} # {}\n", format!("{mark}{name} = {value}"), remarks(key));
    }
    text
}

fn remarks(key: &Key) -> String {
    let asks = match key.declared.asks {
        Asks::Never => "",
        Asks::IfLooser => " (asks if looser)",
        Asks::Always => " (asks)",
    };
    let more = key.comment.split_once("\n\n").map(|(_, more)| format!(" {}", more.replace('\n', " ")));
    let reload = if key.declared.is_live { "" } else { " (reload)" };
    format!("{}.{}{asks}{reload}", key.meaning(Lang::En), more.unwrap_or_default())
}

#[test]
fn the_manual_has_every_key_with_its_default() {
    assert_generated("docs/reference/settings.md", "settings", &format!("```toml\n{}```\n", block()));
}

#[test]
fn the_block_is_a_valid_file_and_so_are_its_examples() {
    super::check(&block()).unwrap();
    let examples = block().replace("\n# ", "\n").replace("tiers.NAME", "tiers.hard");
    // A provider cannot have an agent's name.
    let (agents, rest) = examples.split_at(examples.find("\n[providers]").unwrap());
    super::check(&(agents.replace("NAME.", "mine.") + &rest.replace("NAME.", "other."))).unwrap();
}
