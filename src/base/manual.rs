//! Test helpers that keep the manual in step with the code.

use std::path::Path;

const UPDATE: &str = "WECREW_UPDATE_DOCS";

/// Checks that a page has this text between `<!-- generated: NAME -->` and `<!-- end -->`. With `WECREW_UPDATE_DOCS`
/// set, it writes the text there instead.
#[track_caller]
pub fn assert_generated(page: &str, name: &str, text: &str) {
    let (path, opening) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(page), format!("<!-- generated: {name} -->\n"));
    let old = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = old.split_once(&opening).expect("the page has the opening mark");
    let (found, after) = rest.split_once("<!-- end -->\n").expect("the page has the closing mark");
    if std::env::var_os(UPDATE).is_some() {
        return std::fs::write(path, format!("{before}{opening}{text}<!-- end -->\n{after}")).unwrap();
    }
    let difference = similar::TextDiff::from_lines(found, text).unified_diff().to_string();
    assert!(found == text, "{page} is out of date. Run this test again with {UPDATE}=1.\n{difference}");
}

/// Writes out a form such as `a [b c|d] e|f` in all its ways. Outside brackets, a bar stands between single words.
pub fn spellings(form: &str) -> Vec<String> {
    let with_each = |before: &str, choices: Vec<&str>, after: &str| {
        choices.iter().flat_map(|choice| spellings(&format!("{before}{choice}{after}"))).collect()
    };
    if let Some((before, after)) = form.split_once(']') {
        let (before, inner) = before.rsplit_once('[').expect("the brackets are paired");
        return with_each(before, inner.split('|').chain([""]).collect(), after.trim_start_matches("..."));
    }
    match form.split(' ').find(|word| word.contains('|')) {
        Some(word) => {
            let (before, after) = form.split_once(word).unwrap();
            with_each(before, word.split('|').collect(), after)
        }
        None => vec![form.to_owned()],
    }
}
