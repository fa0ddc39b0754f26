//! `wecrew embed`: prints vectors for checking a model. Each line is begun when it is read, and answered
//! when it is done.

use anyhow::Context;
use futures_util::{TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{Standalone, print};
use crate::base::config::{Config, Home};
use crate::library::embed::{EmbedError, Embedder};

const LINES_AT_ONCE: usize = 16;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum EmbedLine {
    Queries(Vec<String>),
    Cached(Vec<String>),
    Passages(Vec<String>),
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Queries(Vec<Vec<f32>>),
    Cached(Vec<Vec<f32>>),
    Passages(Vec<Vec<Vec<f32>>>),
    Error(String),
}

pub async fn run(home: &Home, config: &Config) -> anyhow::Result<()> {
    let standalone = Standalone::new(home)?;
    let embedder = &standalone.embedder(config);
    let lines = stream::try_unfold(BufReader::new(tokio::io::stdin()).lines(), |mut lines| async {
        anyhow::Ok(lines.next_line().await?.map(|line| (line, lines)))
    });
    let serve = |line: String| async move {
        let request = serde_json::from_str(&line).context(r#"expected a line such as {"queries": ["hello"]}"#)?;
        let answer = answer(embedder, request).await;
        print(&serde_json::to_string(&answer.unwrap_or_else(|error| Answer::Error(error.explain(config.language))))?)
    };
    lines.try_for_each_concurrent(LINES_AT_ONCE, serve).await
}

async fn answer(embedder: &Embedder, request: EmbedLine) -> Result<Answer, EmbedError> {
    Ok(match request {
        EmbedLine::Queries(texts) => Answer::Queries(embedder.embed(&texts).await?),
        EmbedLine::Cached(texts) => Answer::Cached(embedder.embed_cached(&texts).await?),
        EmbedLine::Passages(texts) => Answer::Passages(embedder.embed_passages(&texts).await?),
    })
}
