//! Puts an agent's form to a person, one field at a time.

use std::collections::BTreeMap;

use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, ElicitationAcceptAction, ElicitationAction, ElicitationContentValue as Value,
    ElicitationMode, ElicitationPropertySchema as Schema, EnumOption, MultiSelectItems,
};
use tokio::sync::{mpsc, oneshot};

use crate::agent::{Ask, AskAnswer};

struct Field {
    key: String,
    /// Its question, or else its label.
    title: Option<String>,
    kind: Kind,
    /// Each value with how it is shown.
    options: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Several,
    Switch,
    Integer,
    Number,
}

/// Asks for each field of a form. Returns `None` if the person does not answer, or the form is of a kind that a chat
/// cannot show.
pub async fn fill(request: CreateElicitationRequest, asks: &mpsc::UnboundedSender<Ask>) -> Option<ElicitationAction> {
    let ElicitationMode::Form(form) = request.mode else { return None };
    // Qwen Code gives a fixed phrase as both the form's title and its message.
    let message = Some(&request.message).filter(|message| form.requested_schema.title.as_ref() != Some(message));
    let fields = form.requested_schema.properties.into_iter().filter_map(|(key, schema)| Field::new(key, schema));
    let (mut fields, mut content) = (fields.peekable(), BTreeMap::new());
    if fields.peek().is_none() {
        let agrees = ask(asks, request.message, &Field::switch(String::new(), None), false).await?;
        let accept = ElicitationAction::Accept(ElicitationAcceptAction::new());
        return Some(if agrees == AskAnswer::Option(0) { accept } else { ElicitationAction::Decline });
    }
    while let Some(field) = fields.next() {
        // Agents follow a choice with a field for an answer of one's own, named after it.
        let own_words = fields.next_if(|next| {
            !field.options.is_empty() && next.options.is_empty() && next.key.starts_with(&format!("{}_", field.key))
        });
        let title = match (message, field.title.as_ref().filter(|title| **title != request.message)) {
            (Some(message), Some(title)) => format!("{message}\n{title}"),
            (None, Some(title)) => title.clone(),
            (_, None) => request.message.clone(),
        };
        let free_text = own_words.is_some() || field.options.is_empty();
        let (key, value) = loop {
            let answer = ask(asks, title.clone(), &field, free_text).await?;
            let field = own_words.as_ref().filter(|_| matches!(answer, AskAnswer::Text(_))).unwrap_or(&field);
            if let Some(value) = field.value(answer) {
                break (field.key.clone(), value);
            }
        };
        content.insert(key, value);
    }
    Some(ElicitationAction::Accept(ElicitationAcceptAction::new().content(content)))
}

async fn ask(asks: &mpsc::UnboundedSender<Ask>, title: String, field: &Field, free_text: bool) -> Option<AskAnswer> {
    let (reply, answer) = oneshot::channel();
    let options = field.options.iter().map(|(_, shown)| shown.clone()).collect();
    asks.send(Ask { title, options, free_text, several: field.kind == Kind::Several, reply }).ok()?;
    answer.await.ok()
}

impl Field {
    fn new(key: String, schema: Schema) -> Option<Field> {
        let plain = |values: Vec<String>| values.into_iter().map(|value| (value.clone(), value)).collect();
        let titled = |options: Vec<EnumOption>| {
            let show =
                |EnumOption { value, title, description, .. }| (value, Ask::option(&title, description.as_deref()));
            options.into_iter().map(show).collect()
        };
        let (title, description, kind, mut options): (_, _, _, Vec<(String, String)>) = match schema {
            Schema::String(text) => {
                let options = text.one_of.map_or_else(|| plain(text.enum_values.unwrap_or_default()), titled);
                (text.title, text.description, Kind::Text, options)
            }
            Schema::Array(list) => match list.items {
                MultiSelectItems::String(items) => (list.title, list.description, Kind::Several, plain(items.values)),
                MultiSelectItems::Titled(items) => (list.title, list.description, Kind::Several, titled(items.options)),
                _ => return None,
            },
            Schema::Boolean(switch) => return Some(Field::switch(key, switch.title.or(switch.description))),
            Schema::Integer(number) => (number.title, number.description, Kind::Integer, Vec::new()),
            Schema::Number(number) => (number.title, number.description, Kind::Number, Vec::new()),
            _ => return None,
        };
        // Qwen Code writes the question into the description, and under it a line for each option.
        let mut lines: Vec<_> = description.iter().flat_map(|text| text.lines()).collect();
        let all = lines.len();
        for (_, shown) in &mut options {
            let is_its =
                |line: &&str| line.strip_prefix(&**shown).is_some_and(|it| it.is_empty() || it.starts_with(": "));
            if let Some(at) = lines.iter().rposition(is_its) {
                *shown = Ask::option(shown, lines.remove(at)[shown.len()..].strip_prefix(": "));
            }
        }
        let title = title.filter(|title| lines.len() == all && !lines.contains(&title.as_str()));
        let title = title.as_deref().into_iter().chain(lines).collect::<Vec<_>>().join("\n");
        Some(Field { key, title: Some(title).filter(|title| !title.is_empty()), kind, options })
    }

    fn switch(key: String, title: Option<String>) -> Field {
        Field { key, title, kind: Kind::Switch, options: ["Yes", "No"].map(|word| (word.into(), word.into())).into() }
    }

    /// Converts an answer to the field's type. Returns `None` if it does not fit, and the field is then asked for
    /// again.
    fn value(&self, answer: AskAnswer) -> Option<Value> {
        let pick = |index: usize| Some(self.options.get(index)?.0.clone());
        Some(match (self.kind, answer) {
            (Kind::Switch, answer) => Value::Boolean(answer == AskAnswer::Option(0)),
            (Kind::Integer, AskAnswer::Text(text)) => Value::Integer(text.trim().parse().ok()?),
            (Kind::Number, AskAnswer::Text(text)) => Value::Number(text.trim().parse().ok()?),
            (Kind::Several, AskAnswer::Text(text)) => Value::StringArray(vec![text]),
            (Kind::Several, AskAnswer::Option(index)) => Value::StringArray(vec![pick(index)?]),
            (_, AskAnswer::Options(picks)) => Value::StringArray(picks.into_iter().map(pick).collect::<Option<_>>()?),
            (_, AskAnswer::Option(index)) => Value::String(pick(index)?),
            (_, AskAnswer::Text(text)) => Value::String(text),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn asks_again_until_an_answer_fits() {
        let properties = json!({"a": {"type": "integer", "title": "How many?"}, "b": {"type": "boolean"}});
        let schema = json!({"type": "object", "properties": properties});
        let request = json!({"mode": "form", "sessionId": "s", "message": "Order", "requestedSchema": schema});
        let (asks, mut asked) = mpsc::unbounded_channel::<Ask>();
        let person = async {
            let mut titles = Vec::new();
            for answer in [AskAnswer::Text("many".into()), AskAnswer::Text("3".into()), AskAnswer::Option(1)] {
                let ask = asked.recv().await.unwrap();
                titles.push(ask.title);
                ask.reply.send(answer).unwrap();
            }
            titles
        };
        let (action, titles) = tokio::join!(fill(serde_json::from_value(request).unwrap(), &asks), person);
        assert_eq!(titles, ["Order\nHow many?", "Order\nHow many?", "Order"]);
        assert_eq!(json!(action), json!({"action": "accept", "content": {"a": 3, "b": false}}));
    }
}
