//! The real agent CLIs, run by a real fleet, against a scripted model.
//!
//! Run `tests/agents/install` once, then `cargo test --test agents`.

/// Makes a test of each function for each of the first three CLIs, such as `mail::wakes_an_idle_agent::codex`.
macro_rules! for_each_cli {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            for_each_cli!(@ $test, claude Claude, codex Codex, gemini Gemini);
        }
    )+};
    (@ $test:ident, $($name:ident $cli:ident),+) => {$(
        #[test]
        fn $name() {
            crate::rig::isolated(|| super::$test(crate::cli::Cli::$cli));
        }
    )+};
}

mod adopt;
mod claude;
mod cli;
mod conformance;
mod drift;
mod engines;
mod gate;
mod habits;
mod installed;
mod jobs;
mod journey;
mod landing;
mod mail;
mod memory;
mod model;
mod one_bus;
mod outages;
mod recording;
mod repos;
#[path = "../e2e/rig/mod.rs"]
mod rig;
mod room;
mod sandbox;
mod scenario;
mod sessions;
mod settings;
mod stage;
mod states;
mod tasks;
mod usage;
