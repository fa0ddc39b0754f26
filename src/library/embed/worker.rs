//! The worker process that holds the models. It is wecrew itself, started with `--embedding-worker`.
//!
//! It speaks JSON lines: reads a `Setup` and answers whether that loaded, then answers each `WorkerRequest`, until its
//! input ends. The reranker is loaded only when a request needs it.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;

use super::model::Setup;
use super::protocol::{Embedded, FLAG, Pair, Text, WorkerRequest};
use super::reranker::Reranker;
use super::vectoriser::Vectoriser;

/// Runs the worker and returns its exit code, if this process was started as one. Call it before any thread is started.
pub fn run_worker_if_asked() -> Option<ExitCode> {
    if std::env::args_os().nth(1)? != FLAG {
        return None;
    }
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    Some(if serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn serve() -> anyhow::Result<()> {
    let mut lines = io::stdin().lines();
    let loaded = Worker::load(serde_json::from_str(&lines.next().context("no model was named")??)?);
    answer(loaded.as_ref().map(|_| ()))?;
    let mut worker = loaded?;
    for line in lines {
        match serde_json::from_str(&line?)? {
            WorkerRequest::Embed(text) => answer(worker.embed(&text).as_ref())?,
            WorkerRequest::Rerank(pair) => answer(worker.rerank(&pair).as_ref())?,
        }
    }
    // Freeing the tokenizers piece by piece would only delay the exit.
    std::mem::forget(worker);
    Ok(())
}

fn answer(outcome: Result<impl Serialize, &anyhow::Error>) -> anyhow::Result<()> {
    let line = serde_json::to_string(&outcome.map_err(|error| format!("{error:#}")))?;
    Ok(writeln!(io::stdout(), "{line}")?)
}

struct Worker {
    vectoriser: Option<Vectoriser>,
    reranker: Option<Reranker>,
    threads: usize,
}

impl Worker {
    fn load(Setup { runtime, model, settings }: Setup) -> anyhow::Result<Worker> {
        ort::init_from(&runtime).context("ONNX Runtime does not load")?.commit();
        tokenizers::parallelism::set_parallelism(false);
        let threads = settings.threads.min(std::thread::available_parallelism()?.get());
        let vectoriser = model.map(|model| Vectoriser::load(&model, settings, threads)).transpose()?;
        Ok(Worker { vectoriser, reranker: None, threads })
    }

    fn embed(&mut self, text: &Text) -> anyhow::Result<Embedded> {
        self.vectoriser.as_mut().context("no embedding model is loaded")?.embed(text)
    }

    fn rerank(&mut self, pair: &Pair) -> anyhow::Result<f32> {
        let reranker = match &mut self.reranker {
            Some(reranker) => reranker,
            unloaded => unloaded.insert(Reranker::load(&pair.model, self.threads)?),
        };
        reranker.score(&pair.question, &pair.passage)
    }
}
