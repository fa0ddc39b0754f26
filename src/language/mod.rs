//! Parses what people type: slash and shell commands, answers, session names, skills, times and media instructions.
//!
//! All of it is computed from its arguments. Only the skills are read from files.

pub mod answer;
pub mod cron_arguments;
pub mod media_instruction;
pub mod names;
pub mod own_command;
pub mod shell_line;
pub mod skill;
pub mod slash;
pub mod time_phrase;
mod timing;
pub mod yes_no;
