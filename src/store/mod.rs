//! SQLite, and all SQL. It has never heard of channels or agents.
