//! The real agent CLIs, run by a real fleet, against a scripted model.
//!
//! Run `tests/agents/install` once, then `cargo test --test agents`.

mod installed;
