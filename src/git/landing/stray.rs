//! What a test that was cut short leaves outside its process group, as runners that give each test a group do.

use std::fs;
use std::path::{Path, PathBuf};

use crate::os::inspect;
use crate::os::process::{self, Signal};
use crate::os::shell::Ran;

/// The variable that gives a test, and all that it starts, the id of its hand-in.
pub const MARK: &str = "FLEET_HAND_IN";

/// Holds the id while its test runs.
fn note(bench: &Path) -> PathBuf {
    bench.join(".testing")
}

/// Runs the test of the hand-in `id`. One that ends by itself may leave daemons, such as a compiler's cache.
pub fn watch(bench: &Path, id: &str, test: impl FnOnce() -> Ran) -> Ran {
    let _ = fs::write(note(bench), id);
    let ran = test();
    if ran.code.is_none_or(|code| code > 128) {
        end_all(bench);
    }
    let _ = fs::remove_file(note(bench));
    ran
}

/// Kills all that an unfinished test started, under this server or the last.
pub fn end_all(bench: &Path) {
    /// One may start another between a look and the kill.
    const ROUNDS: usize = 100;
    let Some(id) = fs::read_to_string(note(bench)).ok().filter(|id| !id.is_empty()) else { return };
    let looks = (0..ROUNDS).map(|_| inspect::with_variable(MARK, &id));
    looks.take_while(|found| !found.is_empty()).flatten().for_each(|pid| process::signal(pid, Signal::KILL));
    let _ = fs::remove_file(note(bench));
}
