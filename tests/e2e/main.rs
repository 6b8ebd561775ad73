//! The built binary, driven as a person or a script would: on real terminals, with real git.
//!
//! Tests that need a program beyond git are ignored unless asked for: `cargo test --test e2e -- --ignored`.

mod copy;
mod looks;
mod mouse;
mod panes;
mod rig;
mod screen;
