//! Who may do what: approvals of tool calls, what confined programs may reach, and tokens.

pub mod approval;
pub mod guest;
pub mod relay;
pub mod tokens;
