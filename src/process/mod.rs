//! The one way to start a child, and the guardian.
