//! `fleet`: a terminal multiplexer for long-lived specialist agents. See `docs/architecture.md`.

mod domain;
mod harness;
mod home;
mod search;
mod term;
mod ui;

fn main() {}
