//! Runs the target of `src/fuzz` that `FUZZ_TARGET` names. One program holds them all, since each would link all of fleet.

#![no_main]

use std::sync::LazyLock;

use fleet_mux::fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|(name, _)| *name == wanted).expect("FUZZ_TARGET names a target").1
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET(data));
