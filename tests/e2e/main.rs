//! The built binary, driven as a person or a script would: on real terminals, with real git.
//!
//! Tests that need a program beyond git are ignored unless asked for: `cargo test --test e2e -- --ignored`.

mod agents;
mod away;
mod claims;
mod cli;
mod clients;
mod copy;
mod demo;
mod drops;
mod gate;
mod gh;
mod git_panel;
mod goals;
mod home;
mod import;
mod issues;
mod landing;
mod landing_afterwards;
mod landing_checkout;
mod landing_crashes;
mod landing_repos;
mod looks;
mod mail;
mod map;
mod mcp;
mod mouse;
mod panes;
mod programs;
mod proposals;
mod provenance;
mod pull_requests;
mod remote;
mod repos;
mod rig;
mod screen;
mod scripted;
mod search;
mod sessions;
mod sleep;
mod socket;
mod ssh;
mod survival;
mod terminal;
mod wake;
mod worktrees;
