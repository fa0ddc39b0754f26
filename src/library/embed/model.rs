//! Finds and identifies the embedding model: the default one, or the one that is configured.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::component::Components;
use crate::base::config::Embedding;

/// The default model's graph. Its weights are in the component's folder.
pub const DEFAULT_GRAPH: &[u8] = include_bytes!("../../../vendor/graphs/minilm.onnx");
pub const TOKENIZER: &str = "tokenizer.json";

/// What a worker is told at its start.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub runtime: PathBuf,
    /// The embedding model. It is absent where only the reranker is installed.
    pub model: Option<Model>,
    pub settings: Embedding,
}

/// The files of an embedding model.
#[derive(Serialize, Deserialize)]
pub struct Model {
    pub folder: PathBuf,
    /// The ONNX file. If absent, `DEFAULT_GRAPH` is used.
    pub graph: Option<PathBuf>,
}

/// Locates the embedding model and ONNX Runtime, from the settings and the installed components.
pub struct Finder {
    pub components: Components,
    pub settings: Embedding,
}

impl Finder {
    /// Returns what a worker needs to start, or `None` without ONNX Runtime or the `embedding` feature. A configured
    /// model counts as found, so that a wrong path is reported instead of passed over.
    pub fn setup(&self) -> Option<Setup> {
        if !cfg!(feature = "embedding") {
            return None;
        }
        let folder = self.settings.folder.clone().or_else(|| self.components.embedding_model());
        let graph = self.settings.folder.as_ref().map(|folder| folder.join(&self.settings.onnx_file));
        Some(Setup {
            runtime: self.components.onnx_runtime()?,
            model: folder.map(|folder| Model { folder, graph }),
            settings: self.settings.clone(),
        })
    }

    pub fn model_id(&self) -> String {
        let Embedding { folder, onnx_file, pooling, max_tokens, query_prefix, passage_prefix, .. } = &self.settings;
        let (name, files) = match folder {
            None => ("minilm", Components::embedding_model_version()),
            Some(folder) => {
                let stamps = [folder.join(onnx_file), folder.join(TOKENIZER)].map(|path| {
                    let stamp = path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
                    (path.to_string_lossy().into_owned(), stamp)
                });
                ("custom", serde_json::to_string(&stamps).unwrap_or_default())
            }
        };
        let identity = serde_json::json!([files, pooling, max_tokens, query_prefix, passage_prefix]);
        format!("{name}-{}", hex::encode(&Sha256::digest(identity.to_string())[..8]))
    }
}

/// ONNX Runtime's options for a graph whose weights are in `folder`. Its threads wait busily within a run, which saves
/// waking them for each operator, and sleep between runs, as other work needs the cores.
pub fn session_options(folder: &Path) -> [(&'static str, String); 2] {
    [
        ("session.force_spinning_stop", "1".into()),
        ("session.model_external_initializers_file_folder_path", folder.to_string_lossy().into_owned()),
    ]
}
