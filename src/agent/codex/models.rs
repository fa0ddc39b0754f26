//! Codex's models, and the efforts that each takes.

use serde::Deserialize;

use crate::base::model::{Effort, ModelName};

/// The model families, from small to large. Each stands for the newest model whose name ends with it.
pub const FAMILIES: [&str; 3] = ["luna", "sol", "astra"];
/// The efforts that we use, from the highest. Codex has more, but those beyond `max` also make it delegate, or never
/// stop.
const EFFORTS: [&str; 5] = ["max", "xhigh", "high", "medium", "low"];
const OPENAI: &str = "openai";

/// The models that Codex lists, with the provider and model in its settings.
pub struct Catalogue {
    /// OpenAI's models, newest first, whichever provider is set up.
    pub listed: Vec<Model>,
    pub provider: Option<String>,
    /// The model in Codex's settings.
    pub configured: Option<String>,
}

/// One entry of the answer to `model/list`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    model: String,
    #[serde(default)]
    is_default: bool,
    #[serde(default)]
    hidden: bool,
    #[serde(default)]
    supported_reasoning_efforts: Vec<Supported>,
    input_modalities: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Supported {
    reasoning_effort: String,
}

impl Catalogue {
    pub fn usual(&self) -> Option<&str> {
        self.configured.as_deref().or_else(|| Some(&self.listed.iter().find(|model| model.is_default)?.model))
    }

    pub fn names(&self) -> Vec<ModelName> {
        let unlisted = self.configured.iter().filter(|id| self.find(id).is_none());
        unlisted.chain(self.offered()).map(|id| ModelName::parse(id)).collect()
    }

    /// Returns the id of a model or family, or `None` if the provider does not have it. Only OpenAI's list is known, so
    /// another provider is taken to have any model by name, and the families only if the usual model is one of
    /// OpenAI's.
    pub fn resolve(&self, wanted: &ModelName) -> Option<String> {
        let provider = self.provider.as_deref().unwrap_or(OPENAI);
        let id = if wanted.provider == provider { wanted.id.clone() } else { wanted.to_string() };
        if FAMILIES.contains(&id.as_str()) {
            self.find(self.usual()?)?;
            return self.offered().find(|model| model.ends_with(&format!("-{id}"))).cloned();
        }
        (provider != OPENAI || self.find(&id).is_some() || self.usual() == Some(&id)).then_some(id)
    }

    /// Returns the highest effort that the model takes, up to what is wanted. Codex would pass on one that the provider
    /// refuses.
    pub fn fit_effort(&self, model: &str, wanted: &str) -> String {
        let supported = self.find(model).map_or(&[][..], |model| &model.supported_reasoning_efforts);
        let takes = |word: &&str| supported.iter().any(|one| one.reasoning_effort == *word);
        let from = EFFORTS.iter().position(|word| *word == wanted).unwrap_or_default();
        [wanted].into_iter().chain(EFFORTS[from..].iter().copied()).find(takes).unwrap_or(wanted).to_owned()
    }

    pub fn sees_images(&self, model: &str) -> bool {
        let inputs = self.find(model).and_then(|model| model.input_modalities.as_ref());
        inputs.is_none_or(|inputs| inputs.iter().any(|input| input == "image"))
    }

    fn offered(&self) -> impl Iterator<Item = &String> {
        self.listed.iter().filter(|model| !model.hidden).map(|model| &model.model)
    }

    fn find(&self, id: &str) -> Option<&Model> {
        self.listed.iter().find(|model| model.model == id)
    }
}

pub fn effort_of(word: &str) -> Option<Effort> {
    let beyond = matches!(word, "xhigh" | "ultra").then_some(Effort::Max);
    Effort::ALL.into_iter().find(|effort| effort.name() == word).or(beyond)
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn catalogue(provider: Option<&str>, configured: Option<&str>) -> Catalogue {
        let efforts = ["low", "high", "xhigh"].map(|word| json!({"reasoningEffort": word}));
        let listed = json!([
            {"model": "gpt-9-sol", "hidden": true},
            {"model": "gpt-8-sol", "isDefault": true, "supportedReasoningEfforts": efforts},
            {"model": "gpt-7-sol"},
        ]);
        let [provider, configured] = [provider, configured].map(|name| name.map(str::to_owned));
        Catalogue { listed: from_value(listed).unwrap(), provider, configured }
    }

    #[test]
    fn finds_only_what_the_provider_may_have() {
        for (provider, configured, wanted, expected) in [
            (None, None, "sol", Some("gpt-8-sol")),
            (None, None, "luna", None),
            (None, None, "openai/gpt-7-sol", Some("gpt-7-sol")),
            (None, None, "gpt-1", None),
            (Some("relay"), Some("gpt-7-sol"), "sol", Some("gpt-8-sol")),
            (Some("router"), Some("qwen/coder"), "sol", None),
            (Some("router"), Some("qwen/coder"), "qwen/max", Some("qwen/max")),
        ] {
            let found = catalogue(provider, configured).resolve(&ModelName::parse(wanted));
            assert_eq!(found.as_deref(), expected, "{wanted}");
        }
    }

    #[test]
    fn lowers_an_effort_to_one_that_the_model_takes() {
        let fit = |model, wanted| catalogue(None, None).fit_effort(model, wanted);
        assert_eq!([fit("gpt-8-sol", "max"), fit("gpt-8-sol", "medium"), fit("other", "max")], ["xhigh", "low", "max"]);
    }
}
