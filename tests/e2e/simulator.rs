//! Tests of the simulators themselves, so that what other tests rely on is known to hold.

mod client;
mod inbound;
mod llm;
mod login;
mod media;
mod sending;
mod strictness;
mod tencent;
