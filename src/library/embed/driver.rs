//! Starts and stops the embedding worker, and sends it requests. It reads the answer to every request that it sends,
//! whether or not the caller still waits.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::EmbedError;
use super::model::{Finder, Setup};
use super::protocol::Pair;
use super::protocol::{Embedded, Text};
use super::protocol::{FLAG, WorkerRequest};
use crate::base::process::{Child, Spec, Stop, Supervisor};

const ANSWER_LIMIT: Duration = Duration::from_secs(120);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// A request from an `Embedder` to the driver. `Warm` only loads the model.
pub enum Job {
    Warm,
    Embed(Text, Reply<Embedded>),
    Rerank(Pair, Reply<f32>),
}

/// The channel on which a job's result goes back to its caller.
pub type Reply<T> = oneshot::Sender<Result<T, EmbedError>>;

/// Runs jobs one at a time in the worker, which it starts on demand and stops when idle.
pub struct Driver {
    supervisor: Arc<Supervisor>,
    finder: Arc<Finder>,
    warm: Arc<AtomicBool>,
    worker: Option<Worker>,
    trouble: Option<Trouble>,
}

/// The failures since the last answer.
struct Trouble {
    count: u32,
    last: EmbedError,
    retry_at: Instant,
}

impl Driver {
    pub fn new(supervisor: Arc<Supervisor>, finder: Arc<Finder>, warm: Arc<AtomicBool>) -> Driver {
        Driver { supervisor, finder, warm, worker: None, trouble: None }
    }

    pub async fn serve(
        mut self,
        mut urgent: mpsc::UnboundedReceiver<Job>,
        mut background: mpsc::UnboundedReceiver<Job>,
    ) {
        let idle = Duration::from_secs(self.finder.settings.idle_secs);
        loop {
            let job = tokio::select! {
                biased;
                end = end_of(&mut self.worker) => {
                    self.fail(end);
                    continue;
                }
                job = urgent.recv() => job,
                job = background.recv() => job,
                () = sleep(idle), if self.worker.is_some() => {
                    self.stop();
                    continue;
                }
            };
            match job {
                None => return,
                Some(Job::Warm) => drop(self.started(true).await),
                Some(Job::Embed(text, reply)) => self.answer(WorkerRequest::Embed(text), reply).await,
                Some(Job::Rerank(pair, reply)) => self.answer(WorkerRequest::Rerank(pair), reply).await,
            }
        }
    }

    async fn answer<T: DeserializeOwned>(&mut self, request: WorkerRequest, reply: Reply<T>) {
        if !reply.is_closed() {
            let _ = reply.send(self.ask(&request).await);
        }
    }

    async fn ask<T: DeserializeOwned>(&mut self, request: &WorkerRequest) -> Result<T, EmbedError> {
        let worker = self.started(matches!(request, WorkerRequest::Embed(_))).await?;
        let answer = worker.exchange(request).await.map_err(|error| self.fail(error))?;
        self.trouble = None;
        answer.map_err(EmbedError::Failed)
    }

    /// Returns a running worker, starting one if needed. Reranking can use any, but embedding needs one that has the
    /// present model.
    async fn started(&mut self, must_embed: bool) -> Result<&mut Worker, EmbedError> {
        let model_id = self.finder.model_id();
        let is_fit = |worker: &mut Worker| !must_embed || worker.model_id.as_ref() == Some(&model_id);
        if let Some(worker) = self.worker.take_if(is_fit) {
            return Ok(self.worker.insert(worker));
        }
        let setup = self.finder.setup().filter(|setup| setup.model.is_some() || !must_embed);
        let setup = setup.ok_or(EmbedError::NotInstalled)?;
        self.stop();
        if let Some(trouble) = self.trouble.as_ref().filter(|trouble| Instant::now() < trouble.retry_at) {
            return Err(trouble.last.clone());
        }
        let model_id = setup.model.is_some().then_some(model_id);
        let worker = Worker::start(&self.supervisor, &setup, model_id).await.map_err(|error| self.fail(error))?;
        self.warm.store(setup.model.is_some(), Ordering::Relaxed);
        Ok(self.worker.insert(worker))
    }

    fn stop(&mut self) {
        self.warm.store(false, Ordering::Relaxed);
        self.worker = None;
    }

    fn fail(&mut self, error: anyhow::Error) -> EmbedError {
        self.stop();
        tracing::warn!("the embedding worker failed: {error:#}");
        let last = EmbedError::Failed(format!("{error:#}"));
        let count = self.trouble.as_ref().map_or(1, |trouble| trouble.count.saturating_add(1));
        self.trouble = Some(Trouble { count, last: last.clone(), retry_at: Instant::now() + pause_after(count) });
        last
    }
}

/// Returns how long to wait before restarting the worker. One failure may be bad luck, so it causes no wait.
fn pause_after(failures: u32) -> Duration {
    match failures {
        0 | 1 => Duration::ZERO,
        _ => Duration::from_secs(10).saturating_mul(2u32.saturating_pow(failures - 2)).min(LONGEST_PAUSE),
    }
}

async fn end_of(worker: &mut Option<Worker>) -> anyhow::Error {
    match worker {
        Some(worker) => worker.end().await,
        None => std::future::pending().await,
    }
}

struct Worker {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    /// The embedding model that it holds, if any.
    model_id: Option<String>,
}

impl Worker {
    async fn start(supervisor: &Arc<Supervisor>, setup: &Setup, model_id: Option<String>) -> anyhow::Result<Worker> {
        let wecrew = crate::base::process::own_program()?;
        let spec = Spec { args: vec![FLAG.into()], stdin: Stdio::piped(), stop: Stop::CloseStdin, ..Spec::new(wecrew) };
        let mut child = supervisor.spawn(spec).await?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("it has no output")?;
        tokio::spawn(log_complaints(stderr));
        let mut worker = Worker { child, answers: BufReader::new(stdout).lines(), model_id };
        worker.exchange::<()>(setup).await?.map_err(|cause| anyhow!(cause))?;
        Ok(worker)
    }

    /// Sends a message and reads its answer. The outer error means that the worker is of no more use.
    async fn exchange<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> anyhow::Result<Result<T, String>> {
        let line = serde_json::to_string(message)? + "\n";
        let exchange = async {
            let sent = self.child.stdin.as_mut().context("it has no input")?.write_all(line.as_bytes()).await;
            match (sent, self.answers.next_line().await) {
                (Ok(()), Ok(Some(answer))) => Ok(serde_json::from_str(&answer)?),
                _ => bail!(self.end().await),
            }
        };
        timeout(ANSWER_LIMIT, exchange).await.with_context(|| format!("no answer in {} s", ANSWER_LIMIT.as_secs()))?
    }

    async fn end(&mut self) -> anyhow::Error {
        anyhow!("its process ended, {}", self.child.wait().await)
    }
}

async fn log_complaints(stderr: ChildStderr) {
    let mut lines = BufReader::new(stderr).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        tracing::warn!("embedding worker: {}", String::from_utf8_lossy(&line));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_up_to_a_limit() {
        assert_eq!(
            [1, 2, 3, 4, 7, u32::MAX].map(|failures| pause_after(failures).as_secs()),
            [0, 10, 20, 40, 300, 300]
        );
    }
}
