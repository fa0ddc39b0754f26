//! The library, held messages, schedules and memory.
