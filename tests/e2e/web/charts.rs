//! Search, the graph and usage.
