//! wecrew puts the coding agents on a person's computer into WeChat. `docs/maintainers/architecture.md` is the map.

mod agent;
mod app;
mod base;
mod chat;
mod front;
mod language;
#[cfg(test)]
mod layers;
mod library;
mod ops;
mod policy;
#[cfg(test)]
mod properties;
#[cfg(fuzzing)]
pub mod properties;
mod store;
mod work;
mod workspace;

/// Runs wecrew with this process's arguments. It must be all that `main` does, as wecrew starts itself as a helper.
pub fn main() -> std::process::ExitCode {
    #[cfg(feature = "embedding")]
    if let Some(code) = library::embed::run_worker_if_asked() {
        return code;
    }
    base::process::run_guardian_if_asked().or_else(library::extract::run_worker_if_asked).unwrap_or_else(app::cli::main)
}
