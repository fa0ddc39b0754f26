//! The operations: everything that a person or an agent can have wecrew do, with one file for each.
//!
//! A file gives the operation's arguments, its [`Access`], the services that it uses and its handler. Its `ENTRY` gives
//! its slash command and its agent tool. To add one, copy `ping.rs` and give it a line in [`ENTRIES`]; `/help` and the
//! table in `docs/reference/commands.md` follow from that.

#[macro_use]
mod services;

pub mod command;
pub mod common;
#[cfg(test)]
mod manual;
mod operation;
pub mod tool;

mod agent;
mod allow;
pub mod answer;
mod audit;
mod cd;
mod cfgsync;
mod changes;
mod chats;
mod clear_files;
mod collab;
mod compact;
mod config;
mod r#continue;
mod cost;
mod crew;
mod cron;
mod default;
mod deny;
mod detach;
mod diff;
mod discard;
mod dispatch;
pub mod edit_memory;
pub mod edit_schedule;
mod effort;
mod enter;
mod files;
mod find;
mod fork;
mod get;
mod hand_over;
pub mod held_messages;
mod help;
mod id;
mod install;
mod kill;
mod memory;
mod merge;
pub mod model;
mod more;
mod name;
mod new;
pub mod notify;
mod now;
mod outbox;
pub mod own_command;
mod pair;
mod peers;
mod pending;
mod ping;
mod pipeline;
mod preview;
pub mod projects;
mod provider;
mod pwd;
mod read_file_text;
mod redo;
mod reload;
mod remember;
pub mod remove_document;
mod restart;
mod resume;
mod reveal;
mod rules;
mod run_command;
mod run_skill;
mod search_files;
mod send_file;
mod session;
pub mod sessions;
pub mod set_up;
mod sh;
mod share;
mod skillhub;
mod skills;
mod spawn;
mod stats;
mod status;
mod steward;
pub mod stop;
pub mod take_up;
mod tasks;
mod ticket;
pub mod todo;
mod toponly;
mod undo;
mod usage;
mod verbose;
mod video;
mod wecom_docs;
mod worktree;
pub mod wx;

use self::command::{Command, Parsed, Parser, Topic};
use self::operation::{Access, Operation, Privacy, Repeat, Right, agent_error, blocking, later, refuse, say};
pub use self::operation::{AnyOperation, OpError, OpResult, Operations, Outcome, Reply};
pub use self::services::{Provide, Services};
use self::tool::Tool;

/// The operations that have a command or a tool, in the order of `/help`.
const ENTRIES: &[Entry] = &[
    status::ENTRY,
    stop::ENTRY,
    now::ENTRY,
    r#continue::ENTRY,
    new::ENTRY,
    compact::ENTRY,
    model::ENTRY,
    provider::ENTRY,
    restart::ENTRY,
    kill::ENTRY,
    effort::ENTRY,
    resume::ENTRY,
    fork::ENTRY,
    cfgsync::ENTRY,
    rules::ENTRY,
    audit::ENTRY,
    sessions::ENTRY,
    session::ENTRY,
    share::ENTRY,
    collab::ENTRY,
    reveal::ENTRY,
    detach::ENTRY,
    enter::ENTRY,
    peers::ENTRY,
    todo::ENTRY,
    tasks::ENTRY,
    memory::ENTRY,
    steward::ENTRY,
    toponly::ENTRY,
    usage::ENTRY,
    cost::ENTRY,
    stats::ENTRY,
    skills::ENTRY,
    agent::ENTRY,
    skillhub::ENTRY,
    reload::ENTRY,
    install::ENTRY,
    files::ENTRY,
    find::ENTRY,
    clear_files::ENTRY,
    diff::ENTRY,
    changes::ENTRY,
    undo::ENTRY,
    redo::ENTRY,
    worktree::ENTRY,
    merge::ENTRY,
    discard::ENTRY,
    sh::ENTRY,
    get::ENTRY,
    preview::ENTRY,
    pwd::ENTRY,
    cd::ENTRY,
    projects::ENTRY,
    outbox::ENTRY,
    video::ENTRY,
    cron::ENTRY,
    chats::ENTRY,
    name::ENTRY,
    default::ENTRY,
    wx::ENTRY,
    more::ENTRY,
    pending::ENTRY,
    allow::ENTRY,
    deny::ENTRY,
    pair::ENTRY,
    verbose::ENTRY,
    config::ENTRY,
    id::ENTRY,
    ping::ENTRY,
    help::ENTRY,
    send_file::ENTRY,
    notify::ENTRY,
    search_files::ENTRY,
    read_file_text::ENTRY,
    crew::ENTRY,
    spawn::ENTRY,
    hand_over::ENTRY,
    ticket::ENTRY,
    pipeline::ENTRY,
    dispatch::ENTRY,
    remember::ENTRY,
    run_command::ENTRY,
    wecom_docs::ENTRY,
];

/// The ways in which an operation is offered.
struct Entry {
    command: Option<Command>,
    tool: Option<Tool>,
}

impl Entry {
    const fn command(command: Command) -> Entry {
        Entry { command: Some(command), tool: None }
    }

    const fn tool(tool: Tool) -> Entry {
        Entry { command: None, tool: Some(tool) }
    }

    const fn with_tool(self, tool: Tool) -> Entry {
        Entry { tool: Some(tool), ..self }
    }
}
