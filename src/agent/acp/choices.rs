//! Finds the model and the effort among the options that an agent offers for a session.

use agent_client_protocol::v1::schema::{
    SessionConfigKind, SessionConfigOption, SessionConfigOptionCategory as Category, SessionConfigSelectOption,
    SessionConfigSelectOptions,
};

use crate::base::model::{Effort, ModelName};

/// The words that agents have for levels of thought, from the least.
const LEVELS: [(&str, Effort); 6] = [
    ("minimal", Effort::Low),
    ("low", Effort::Low),
    ("medium", Effort::Medium),
    ("high", Effort::High),
    ("xhigh", Effort::Max),
    ("max", Effort::Max),
];

/// All the configuration options that an agent offers for its session.
#[derive(Default)]
pub struct Choices(pub Vec<SessionConfigOption>);

/// One option that takes a value from a list, such as the model.
pub struct Choice {
    pub id: String,
    pub current: String,
    pub values: Vec<String>,
    /// How each value is shown.
    labels: Vec<String>,
}

impl Choices {
    pub fn models(&self) -> Option<Choice> {
        self.find(&Category::Model, "model")
    }

    pub fn efforts(&self) -> Option<Choice> {
        self.find(&Category::ThoughtLevel, "reasoning_effort")
    }

    pub fn model(&self) -> Option<ModelName> {
        self.models().map(|models| models.model_name(&models.current))
    }

    pub fn effort(&self) -> Option<Effort> {
        Some(LEVELS[rank(&self.efforts()?.current)?].1)
    }

    /// Finds an option by its category, or else by its usual id, as an agent need not give categories.
    fn find(&self, category: &Category, usual_id: &str) -> Option<Choice> {
        let by_category = self.0.iter().find(|option| option.category.as_ref() == Some(category));
        let option = by_category.or_else(|| self.0.iter().find(|option| *option.id.0 == *usual_id))?;
        let SessionConfigKind::Select(select) = &option.kind else { return None };
        let value = |option: &SessionConfigSelectOption| (option.value.to_string(), option.name.clone());
        let (values, labels) = match &select.options {
            SessionConfigSelectOptions::Ungrouped(options) => options.iter().map(value).collect(),
            SessionConfigSelectOptions::Grouped(groups) => groups.iter().flat_map(|g| &g.options).map(value).collect(),
            _ => return None,
        };
        Some(Choice { id: option.id.to_string(), current: select.current_value.to_string(), values, labels })
    }
}

impl Choice {
    pub fn named(&self, wanted: &ModelName) -> Option<&String> {
        let has_id = |value: &&String| wanted.provider.is_empty() && self.model_name(value).id == wanted.id;
        let is_it = |value: &&String| self.model_name(value) == *wanted || **value == wanted.to_string();
        self.values.iter().find(is_it).or_else(|| self.values.iter().find(has_id))
    }

    /// Reads a value as a model's name. Its form is up to the agent, and is shown only where two would be alike.
    pub fn model_name(&self, value: &str) -> ModelName {
        let plain = self.plain_name(value);
        let is_shared = self.values.iter().any(|other| other != value && self.plain_name(other) == plain);
        let name = if is_shared { value } else { plain };
        // DeepSeek Harness gives a provider and an id in JSON.
        serde_json::from_str(name).map_or_else(|_| ModelName::parse(name), |(provider, id)| ModelName { provider, id })
    }

    /// Returns a model's value without the marks that an agent has put on it.
    fn plain_name<'a>(&'a self, value: &'a str) -> &'a str {
        // Kimi Code has a placeholder for the model that its environment names.
        let label = self.values.iter().position(|known| known == value && value.starts_with("__"));
        // Qwen Code writes `id(login)`, or `$runtime|login|id(login)`. CodeBuddy marks the user's own models.
        let last = value.rsplit('|').next().unwrap_or(value).trim_start_matches("custom-local:");
        let id = last.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map_or(last, |(id, _)| id);
        label.map_or(id, |at| &self.labels[at])
    }

    /// Returns the level that is nearest to `effort`, and the higher of two as near. Returns `None` where the model
    /// does not reason.
    pub fn nearest(&self, effort: Effort) -> Option<&String> {
        let wanted = rank(effort.name())?;
        let levels = self.values.iter().filter_map(|value| Some((rank(value)?, value)));
        levels.min_by_key(|(rank, _)| (rank.abs_diff(wanted), *rank < wanted)).map(|(_, value)| value)
    }
}

fn rank(value: &str) -> Option<usize> {
    LEVELS.iter().position(|(word, _)| word.eq_ignore_ascii_case(value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_grouped_models_and_takes_the_nearest_effort() {
        let options = |values: &[&str]| values.iter().map(|v| json!({"value": v, "name": v})).collect::<Vec<_>>();
        let groups = json!([{"group": "g", "name": "G", "options": options(&["a/one", r#"["b","two"]"#])}]);
        let offered = json!([
            {"id": "model", "name": "M", "type": "select", "currentValue": "a/one", "options": groups},
            {"id": "t", "name": "T", "category": "thought_level", "type": "select", "currentValue": "off",
             "options": options(&["off", "low", "high", "xhigh"])},
        ]);
        let choices = Choices(serde_json::from_value(offered).unwrap());
        assert_eq!((choices.model(), choices.effort()), (Some(ModelName::parse("a/one")), None));
        let (models, efforts) = (choices.models().unwrap(), choices.efforts().unwrap());
        let named = ["b/two", "one", "b/one"].map(|name| models.named(&ModelName::parse(name)).map(String::as_str));
        assert_eq!(named, [Some(r#"["b","two"]"#), Some("a/one"), None]);
        assert_eq!(Effort::ALL.map(|effort| efforts.nearest(effort).unwrap()), ["low", "high", "high", "xhigh"]);
    }

    #[test]
    fn a_model_is_named_without_its_agents_marks() {
        let values = ["$runtime|openai|q3(openai)", "custom-local:k2", "__kimi_env_model__", "x(openai)", "x(gemini)"];
        let (values, labels) = (values.map(str::to_owned).to_vec(), vec!["label".to_owned(); 5]);
        let models = Choice { id: String::new(), current: String::new(), values, labels };
        let names: Vec<_> = models.values.iter().map(|value| models.model_name(value).to_string()).collect();
        assert_eq!(names, ["q3", "k2", "label", "x(openai)", "x(gemini)"]);
    }
}
