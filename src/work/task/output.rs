//! Reads a hub task's output from its worker's report, and checks it against the caller's JSON Schema.

use serde_json::{Value, json};

use super::report;
use crate::base::model::{OutputKind, Terms};
use crate::base::text::clip;

/// The most faults that are named, and the most characters of each. A fault quotes the value, which may be huge.
const MOST_FAULTS: usize = 5;
const MOST_FAULT_CHARS: usize = 300;
/// Parts of the keywords that a value of any type can pass, such as `maxLength` and `patternProperties`.
const PARTIAL_KEYWORDS: [&str; 11] =
    ["properties", "items", "max", "min", "pattern", "format", "of", "if", "depend", "contains", "not"];

/// Says why a schema cannot be used, if it cannot. One that refers to another document is refused, as none is fetched.
pub fn vet_schema(schema: &Value) -> Result<(), String> {
    validator(schema).map(drop)
}

/// Whether a text could fit a schema, to judge by its `type`.
pub fn allows_text(schema: &Value) -> bool {
    schema
        .get("type")
        .is_none_or(|kinds| kinds == "string" || kinds.as_array().is_some_and(|it| it.contains(&"string".into())))
}

/// Whether what is given as a schema is rather an example of the output, such as `{"name": "string"}`.
pub fn is_an_example(schema: &Value) -> bool {
    let fits_anything = |validator: jsonschema::Validator| {
        json!([null, 1, "", [], {}]).as_array().into_iter().flatten().all(|it| validator.is_valid(it))
    };
    let is_keyword =
        |key: &String| key.starts_with('$') || PARTIAL_KEYWORDS.iter().any(|part| key.to_lowercase().contains(part));
    schema.as_object().is_some_and(|keys| !keys.is_empty() && !keys.keys().any(is_keyword))
        && validator(schema).is_ok_and(fits_anything)
}

/// Returns the output in what a worker has said, or why it does not fit. Those words are for the worker, in English.
pub fn read(said: &str, kind: OutputKind, terms: &Terms) -> Result<Value, String> {
    let text = report::after(said, "RESULT").unwrap_or(said.trim());
    let output = match kind {
        _ if text.is_empty() => return Err("nothing follows `RESULT:`".into()),
        OutputKind::Text => text.into(),
        OutputKind::Json => json_in(text)
            .or_else(|error| json_elsewhere(said).ok_or(error))
            .map_err(|error| format!("it is not JSON: {error}"))?,
    };
    let Some(schema) = &terms.schema else { return Ok(output) };
    let faults: Vec<_> = validator(schema)?.iter_errors(&output).take(MOST_FAULTS).map(|error| fault(&error)).collect();
    if faults.is_empty() { Ok(output) } else { Err(faults.join("; ")) }
}

fn validator(schema: &Value) -> Result<jsonschema::Validator, String> {
    let options = jsonschema::options().should_validate_formats(true);
    options.build(schema).map_err(|error| fault(&error))
}

fn fault(error: &jsonschema::ValidationError) -> String {
    match error.instance_path().as_str() {
        "" => clip(&error.to_string(), MOST_FAULT_CHARS),
        path => clip(&format!("at {path}, {error}"), MOST_FAULT_CHARS),
    }
}

/// Finds the value where a model has strayed from the form: after a mark within a line, or in the only code block.
fn json_elsewhere(said: &str) -> Option<Value> {
    let after_mark =
        ["RESULT:", "RESULT："].iter().filter_map(|mark| Some(said.rsplit_once(mark)?.1)).min_by_key(|it| it.len());
    let text = after_mark.unwrap_or(said).trim();
    json_in(text).ok().or_else(|| match text.split("```").collect::<Vec<_>>()[..] {
        [before, block, after] if !before.contains(['{', '[']) && !after.contains(['{', '[']) => json_in(block).ok(),
        _ => None,
    })
}

/// Parses the value that a text begins with. Models put it into a code block, and add an afterword, which is allowed
/// for. Words on the value's own line are not, or `3 files changed` would be the number 3.
fn json_in(text: &str) -> serde_json::Result<Value> {
    let unquoted = text.trim_start_matches('`');
    let inner = unquoted.get(..4).filter(|word| word.eq_ignore_ascii_case("json")).map_or(unquoted, |_| &unquoted[4..]);
    let mut values = serde_json::Deserializer::from_str(inner).into_iter();
    let first = values.next().unwrap_or_else(|| serde_json::from_str(inner))?;
    let rest = inner[values.byte_offset()..].trim_start_matches([' ', '\r', '`']);
    // A second value would be lost, as in JSON Lines or in a correction.
    let is_value = |line: &str| matches!(line.trim(), "{" | "[") || serde_json::from_str::<Value>(line).is_ok();
    let stands_alone = rest.is_empty() || (rest.starts_with('\n') && !rest.lines().any(is_value));
    if stands_alone { Ok(first) } else { serde_json::from_str(inner) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(schema: Value) -> Terms {
        serde_json::from_value(json!({"objective": "", "constraints": [], "schema": schema})).unwrap()
    }

    #[test]
    fn json_is_found_however_a_model_dresses_it() {
        for said in [
            r#"{"a": "```"}"#,
            "看过了\nRESULT: {\"a\": \"```\"}",
            "**RESULT:** `{\"a\": \"```\"}`",
            "RESULT：\r\n```JSON\r\n{\r\n  \"a\": \"```\"\r\n}\r\n```\r\n还有什么需要吗？",
            "```\n{\"a\": \"```\"}\n```",
            "好了。RESULT: {\"a\": \"```\"}",
            "RESULT: no JSON\n\nRESULT: {\"a\": \"```\"}\nThat is all.",
        ] {
            assert_eq!(read(said, OutputKind::Json, &terms(Value::Null)), Ok(json!({"a": "```"})), "{said}");
        }
    }

    #[test]
    fn json_is_found_in_the_only_code_block() {
        for said in ["```\nRESULT: [1]\n```", "RESULT: 结果如下\n```json\n[1]\n```\n完毕"] {
            assert_eq!(read(said, OutputKind::Json, &terms(Value::Null)), Ok(json!([1])), "{said}");
        }
    }

    #[test]
    fn a_schema_that_could_check_nothing_is_known() {
        assert!(is_an_example(&json!({"name": "string"})) && !allows_text(&json!({"type": "object"})));
        assert!(
            [json!({}), json!({"maxLength": 9}), json!({"enum": [1]})]
                .iter()
                .all(|it| !is_an_example(it) && allows_text(it))
        );
    }

    #[test]
    fn what_only_begins_like_json_is_not_taken_for_it() {
        for said in [
            "RESULT: 3 files changed",
            "RESULT: {\"a\": 1,}",
            "RESULT: [1]\n[2]",
            "RESULT: [1]\n抱歉，应该是：\n[2]",
            "RESULT:",
            "RESULT: ``",
            "好了",
        ] {
            assert!(read(said, OutputKind::Json, &terms(Value::Null)).is_err(), "{said}");
        }
    }

    #[test]
    fn a_misfit_is_told_with_its_place() {
        let schema = json!({"properties": {"n": {"type": "integer"}}, "required": ["name"]});
        let why = read(r#"RESULT: {"n": "3"}"#, OutputKind::Json, &terms(schema)).unwrap_err();
        assert!(
            why.contains(r#"at /n, "3" is not of type "integer""#) && why.contains(r#""name" is a required"#),
            "{why}"
        );
        let choice = terms(json!({"enum": ["是", "否"]}));
        assert_eq!(read("查过了\nRESULT: 是", OutputKind::Text, &choice), Ok(json!("是")));
        assert!(read("RESULT: 也许", OutputKind::Text, &choice).is_err());
    }

    #[test]
    fn a_schema_is_refused_if_it_is_none_or_needs_another_document() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("other.json"), "{}").unwrap();
        let other = format!("file://{}/other.json", folder.path().display());
        for schema in [json!({"type": "text"}), json!({"pattern": "("}), json!({"$ref": other})] {
            assert!(vet_schema(&schema).is_err(), "{schema}");
        }
        assert_eq!(read("1", OutputKind::Json, &terms(json!({"$ref": "#"}))), Ok(json!(1)));
    }
}
