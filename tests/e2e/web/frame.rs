//! The connection, the list of what waits, languages and access by keyboard.
