//! The `[embedding]` table.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::declaration::{Asks, on_reload};
use super::values::at_least;

/// The `[embedding]` table.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Embedding {
    /// The folder of an embedding model of your own
    ///
    /// It holds `tokenizer.json`.
    #[schemars(extend("setting" = on_reload(Asks::Always, "你自己的语义模型所在的目录")))]
    #[schemars(example = &"~/models/e5")]
    pub folder: Option<PathBuf>,
    /// The ONNX file in that folder
    #[schemars(extend("setting" = on_reload(Asks::Always, "该目录里的 ONNX 文件")))]
    #[default("model.onnx")]
    pub onnx_file: PathBuf,
    /// That model's pooling
    #[schemars(extend("setting" = on_reload(Asks::Never, "该模型的池化方式")))]
    #[default(Pooling::Mean)]
    pub pooling: Pooling,
    /// The most tokens in one piece of text
    #[schemars(extend("setting" = on_reload(Asks::Never, "每段文字最多取多少 token")))]
    #[serde(deserialize_with = "at_least::<16, _, _>")]
    #[default(128)]
    pub max_tokens: usize,
    /// Text put before a query
    #[schemars(extend("setting" = on_reload(Asks::Never, "加在问题前面的文字")))]
    pub query_prefix: String,
    /// Text put before a passage
    #[schemars(extend("setting" = on_reload(Asks::Never, "加在文档片段前面的文字")))]
    pub passage_prefix: String,
    /// The idle model is unloaded after this
    #[schemars(extend("setting" = on_reload(Asks::Never, "语义模型空闲多少秒后退出")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(600)]
    pub idle_secs: u64,
    /// The model's threads
    #[schemars(extend("setting" = on_reload(Asks::Never, "语义模型用几个线程")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(2)]
    pub threads: usize,
}

/// How a model's token vectors become one vector for the text: their mean, or the first (CLS) token's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    Mean,
    Cls,
}
