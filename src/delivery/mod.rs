//! The stored send queue.
