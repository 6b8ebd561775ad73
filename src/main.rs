//! `fleet`: a terminal multiplexer for long-lived specialist agents. See `docs/architecture.md`.

mod domain;
mod git;
mod harness;
mod home;
mod keeper;
mod mcp;
mod os;
mod panes;
mod search;
mod term;
mod ui;
mod verbs;
mod wire;

fn main() {}
