//! End-to-end tests: the real binary and the real agents, with Tencent's servers and the LLM simulated on loopback.

mod simulator;
mod support;
