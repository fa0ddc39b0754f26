//! Tasks, tickets and changed files.
