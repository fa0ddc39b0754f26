//! All that wecrew does for people who come from wechat-omp-bot: it reads that bot's variables and takes over its login.

mod login;
mod variables;

pub use login::take_over_login;
pub use variables::honour_variables;
