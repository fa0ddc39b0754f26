//! End-to-end tests: the real binary and the real agents, with Tencent's servers and the LLM simulated on loopback.

mod acp;
mod allowance;
mod attachments;
mod changes;
mod claude;
mod cli;
mod commands;
mod components;
mod conformance;
mod crashes;
mod documents;
mod inbound;
mod library;
mod login;
mod media;
mod omp;
mod outbox;
mod processes;
mod routing;
mod sessions;
mod simulator;
mod skills;
mod support;
mod turns;
mod uploads;
mod usage;
