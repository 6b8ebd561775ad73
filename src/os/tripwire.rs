//! A panic on demand. No input is known to cause one, and the tests must show what one costs.

use std::sync::LazyLock;

static WORD: LazyLock<Option<String>> =
    LazyLock::new(|| std::env::var("FLEET_TRIPWIRE").ok().filter(|word| !word.is_empty()));

/// In a debug build, panics if `text` holds the word in `FLEET_TRIPWIRE`. In a release build it does nothing.
pub fn pass<T: AsRef<[u8]>>(text: impl FnOnce() -> T) {
    if cfg!(debug_assertions)
        && let Some(word) = WORD.as_deref()
    {
        assert!(!String::from_utf8_lossy(text().as_ref()).contains(word), "tripped");
    }
}
