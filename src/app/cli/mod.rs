//! The command line: parses the arguments, and runs the subcommand.

mod backup;
mod bridge;
mod chat;
mod doctor;
mod embed;
mod files;
mod files_text;
mod first_run;
mod help;
mod hub;
mod hub_run;
mod init;
mod install;
mod keyboard;
mod logs;
#[cfg(test)]
mod manual;
mod mcp;
mod reload;
mod route;
mod rules;
mod run;
mod schedule;
mod service;
mod skill;
mod standalone;
mod status;
mod tmux;
mod train;
mod trial;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::{CommandFactory, Parser, Subcommand};

use self::standalone::Standalone;
use crate::base::config::{self, Home};
use crate::base::model::Newcomer;
use crate::base::text::Lang;
use crate::front::control::{self, ControlRequest, Reader, Response, Writer};

/// Puts the coding agents on this computer into WeChat.
///
/// All state is in WECREW_HOME (default ~/.wecrew); settings are in config.toml there.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<CliCommand>,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Run the daemon in the foreground (the default)
    Run,
    /// Set up a WeCom bot, the default agent and the approval mode. With any option, it asks nothing.
    Init(init::Options),
    /// Print a code, good once and for 10 minutes. Whoever sends `/pair CODE` in WeCom is the owner there.
    Pair,
    /// Connect to WeCom afresh, as after another program took the bot over
    Reconnect,
    /// Restart the daemon gently: check the settings, let running turns end, and keep the pid
    Reload {
        /// How long running turns may take. One that is cut off is offered to be carried on.
        #[arg(long, value_name = "SECONDS", default_value_t = crate::work::reload::USUAL_WAIT_SECS)]
        wait: u32,
    },
    /// Talk to the bot in this terminal, as the owner
    Chat,
    /// Show the daemon's channels, chats and sessions
    Status {
        #[arg(long)]
        json: bool,
    },
    /// Print a link that logs a browser in to the web page
    Web {
        /// Print the token for scripts instead. An agent always gets a token, with only its own session's rights.
        #[arg(long)]
        token: bool,
    },
    /// Open a session in a tmux pane, in its agent's own terminal interface
    Attach {
        /// Default: the current session of your chat
        name: Option<String>,
    },
    /// Add wecrew's hooks and tools to the agents' own settings, so that /sessions can pick up one started by hand
    Sync,
    /// Take out what sync has added
    Unsync,
    /// Run wecrew as a service of your own, under systemd or launchd
    #[command(subcommand)]
    Service(service::ServiceCommand),
    /// Remove the service and undo sync. Your data stays.
    Uninstall,
    /// Copy the home, also while the daemon runs, and print the copy's path
    Backup {
        /// Where to put it. Default: backups/ in the home
        folder: Option<PathBuf>,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Check every part, and say how to mend what is wrong
    Doctor {
        /// Also write a report for a maintainer, with no secret and no message in it, and print its path
        #[arg(long)]
        report: bool,
    },
    /// List the optional components, or install one
    Install(install::Options),
    /// Print the semantic model's vectors for JSON lines such as {"queries": ["hello"]}
    #[command(hide = true)]
    Embed,
    /// Train the skills' learned stage from a checkout's skills folder
    #[command(hide = true)]
    Train { folder: PathBuf },
    /// Pass an agent's hook on to the daemon
    #[command(hide = true)]
    Hook {
        #[arg(long)]
        home: PathBuf,
        #[arg(long, value_name = "SECONDS")]
        within: u64,
    },
    /// Note which conversation the agent in a pane is in
    #[command(hide = true)]
    Notice { pane_folder: PathBuf },
    /// The hook of an agent that was started by hand
    #[command(hide = true)]
    ByHand {
        #[arg(long)]
        home: PathBuf,
        #[arg(long, value_name = "SECONDS")]
        within: u64,
        #[arg(long)]
        agent: String,
    },
    /// Serve the agent tools over MCP on stdio
    #[command(hide = true)]
    Tools {
        #[arg(long)]
        home: PathBuf,
    },
    /// Show the end of the daemon's log
    Logs {
        /// Keep showing new lines
        #[arg(short, long)]
        follow: bool,
        /// How many lines to begin with
        #[arg(short = 'n', long, default_value_t = 200)]
        lines: usize,
    },
    /// Post a text to a chat
    Send {
        /// The chat's name, or the id that /id shows
        chat: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Show which skill, if any, each line of standard input would run; runs nothing
    Route {
        /// A session to suppose present, besides `default`
        #[arg(long = "session", value_name = "NAME")]
        sessions: Vec<String>,
        /// Also show the command, whether it would ask first, and what is left for the agent
        #[arg(long)]
        explain: bool,
    },
    /// Try out the approval policy
    #[command(subcommand)]
    Rules(rules::Rules),
    /// Work with documents
    #[command(subcommand)]
    Files(files::Files),
    /// Try out words for a time
    #[command(subcommand)]
    Schedule(schedule::Schedule),
    /// Give tasks to sessions and check the results. Each prints one JSON object.
    #[command(subcommand)]
    Hub(hub::Call<false>),
    /// Take the hub's tasks, as a desktop agent does. Each prints one JSON object.
    #[command(subcommand)]
    Worker(hub::Call<true>),
    /// Serve the hub over MCP on stdio
    Mcp {
        /// What the tools' names begin with
        #[arg(long, default_value = "hub", value_parser = mcp::prefix)]
        prefix: String,
    },
    /// Teach other agents to use the hub
    #[command(subcommand)]
    Skill(skill::Skill),
    /// Bind further WeChat accounts
    #[command(subcommand)]
    Wx(Wx),
}

#[derive(Subcommand)]
enum Wx {
    /// Show a QR code for another account: a guest's, unless you say otherwise
    Bind {
        /// A name for the guest's chat
        name: Option<String>,
        /// It is your own: it shares your sessions and has all your rights
        #[arg(long, conflicts_with_all = ["name", "unconfined"])]
        own: bool,
        /// Where there is no Landlock, let the guest's agent do all that you can on this computer
        #[arg(long)]
        unconfined: bool,
    },
    /// Show the accounts and their state
    List,
    /// Remove an account, keeping its history
    Unbind {
        /// The name of its chat
        name: Option<String>,
    },
    /// Enter the pairing code that the phone shows
    Code { digits: String },
}

pub fn main() -> ExitCode {
    super::omp_bot::honour_variables();
    let command = help::parse_arguments().command.unwrap_or(CliCommand::Run);
    let done =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into).and_then(|runtime| {
            let done = runtime.block_on(execute(command)).map_err(blame_newer_home);
            // A thread that is reading standard input would otherwise be waited for.
            runtime.shutdown_background();
            done
        });
    match done {
        Ok(code) => code,
        // Whoever was reading our output has had enough.
        Err(error) if error.downcast_ref().is_some_and(|OutputClosed| true) => ExitCode::SUCCESS,
        Err(error) => {
            let cause = error.downcast_ref().map(|again: &reload::Reexec| format!(": {}", again.exec()));
            eprintln!("wecrew: {error:#}{}", cause.unwrap_or_default());
            ExitCode::FAILURE
        }
    }
}

async fn execute(command: CliCommand) -> anyhow::Result<ExitCode> {
    let home = Home::from_env()?;
    // A daemon that is running can still be looked after while its settings are being edited.
    let config = config::load(&home).map_err(blame_newer_home);
    let lang = config.as_ref().map_or_else(|_| config::language_asked_for(&home), |config| config.language);
    match command {
        CliCommand::Run => run::run(&home, config?).await?,
        CliCommand::Init(options) => init::run(&home, config?, options).await?,
        CliCommand::Pair => {
            ask(&home, ControlRequest::Pair, lang).await?;
            eprintln!("{}", lang.how_to_pair());
        }
        CliCommand::Web { token: true } => ask(&home, ControlRequest::WebToken, lang).await?,
        CliCommand::Web { token: false } => {
            ask(&home, ControlRequest::WebLogin, lang).await?;
            if std::io::stderr().is_terminal() {
                eprintln!("{}", lang.how_to_log_in());
            }
        }
        CliCommand::Reconnect => ask(&home, ControlRequest::Reconnect, lang).await?,
        CliCommand::Reload { wait } => reload::ask(&home, wait, lang).await?,
        CliCommand::Chat => chat::chat(&home, config?).await?,
        CliCommand::Status { json } => status::show(&home, json, lang).await?,
        CliCommand::Service(command) => return service::run(&home, config, command, lang).await,
        CliCommand::Uninstall => return service::uninstall(&home, &config.unwrap_or_default(), lang).await,
        CliCommand::Backup { folder } => backup::run(&home, folder, lang)?,
        CliCommand::Completions { shell } => print(&completions(shell, lang))?,
        CliCommand::Doctor { report } => return doctor::examine(&home, config, report).await,
        CliCommand::Install(options) => install::run(&home, options, lang).await?,
        CliCommand::Hook { home, within } => return Ok(bridge::hook(&Home::at(&home), within).await),
        CliCommand::Notice { pane_folder } => bridge::notice(&pane_folder)?,
        CliCommand::ByHand { home, within, agent } => return bridge::by_hand(&Home::at(&home), within, agent).await,
        CliCommand::Attach { name } => tmux::attach(&home, name, lang).await?,
        CliCommand::Sync => return tmux::sync(&home, &config?),
        CliCommand::Unsync => return tmux::unsync(&config.unwrap_or_default()),
        CliCommand::Tools { home } => bridge::serve_tools(Home::at(&home)).await?,
        CliCommand::Hub(call) => return call.run(&home, lang).await,
        CliCommand::Worker(call) => return call.run(&home, lang).await,
        CliCommand::Mcp { prefix } => mcp::serve(home, prefix, lang).await?,
        CliCommand::Skill(command) => skill::run(command, lang)?,
        CliCommand::Embed => embed::run(&home, &config?).await?,
        CliCommand::Train { folder } => train::run(&home, &config?, &folder).await?,
        CliCommand::Logs { follow, lines } => logs::show(&home, &config.unwrap_or_default(), lines, follow).await?,
        CliCommand::Send { chat, text } => ask(&home, ControlRequest::Send { chat, text }, lang).await?,
        CliCommand::Files(command) => files::run(&home, &config?, command).await?,
        CliCommand::Rules(command) => rules::run(&home, &config?, command)?,
        CliCommand::Schedule(command) => schedule::run(command, lang)?,
        CliCommand::Route { sessions, explain } => route::route(&home, &config?, sessions, explain).await?,
        CliCommand::Wx(Wx::Bind { name, own, unconfined }) => {
            let guest = Newcomer::Guest { name, may_run_unconfined: unconfined };
            ask(&home, ControlRequest::Bind(if own { Newcomer::Owner } else { guest }), lang).await?
        }
        CliCommand::Wx(Wx::List) => ask(&home, ControlRequest::Bindings, lang).await?,
        CliCommand::Wx(Wx::Unbind { name }) => ask(&home, ControlRequest::Unbind(name), lang).await?,
        CliCommand::Wx(Wx::Code { digits }) => ask(&home, ControlRequest::PairingCode(digits), lang).await?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Replaces an error with a plain message if the home is from a later release, as that is then the thing to mend.
fn blame_newer_home(error: anyhow::Error) -> anyhow::Error {
    match Home::from_env() {
        Ok(home) if !error.is::<OutputClosed>() && crate::store::is_from_newer_release(&home.database()) => {
            anyhow::anyhow!(config::language_asked_for(&home).home_is_newer(&home.root().to_string_lossy()))
        }
        _ => error,
    }
}

fn completions(shell: clap_complete::Shell, lang: Lang) -> String {
    // The generator would offer the hidden commands too.
    let all = Arguments::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let command = clap::Command::new("wecrew").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut command = help::in_language(command, lang);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "wecrew", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Sends a request to the daemon. The writer must be kept, as the daemon takes its closing to mean that
/// the caller has left.
async fn send(home: &Home, request: &ControlRequest, lang: Lang) -> anyhow::Result<(Reader, Writer)> {
    let (reader, mut writer) = control::connect(home).await?.context(lang.not_running())?;
    writer.send(request).await?;
    Ok((reader, writer))
}

async fn ask(home: &Home, request: ControlRequest, lang: Lang) -> anyhow::Result<()> {
    let (mut reader, _writer) = send(home, &request, lang).await?;
    print_responses(&mut reader, lang, "").await
}

/// Prints the daemon's responses until it says that it is done.
async fn print_responses(reader: &mut Reader, lang: Lang, after_each: &str) -> anyhow::Result<()> {
    loop {
        match reader.next().await.ok().flatten().context(lang.daemon_went_away())? {
            Response::Text(text) => print(&format!("{text}{after_each}"))?,
            Response::Failed(why) => bail!(why),
            Response::Done | Response::Status(_) | Response::Tools(_) | Response::Pane(_) => return Ok(()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
struct OutputClosed;

/// Prints a line. Unlike `println!`, it does not panic when piped into `head`.
fn print(text: &str) -> anyhow::Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => bail!(OutputClosed),
        written => Ok(written?),
    }
}

async fn asked_to_stop() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    }
}
