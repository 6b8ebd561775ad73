//! A pane that records every byte it is sent.

use std::fs;
use std::path::PathBuf;

use super::{PATIENCE, Rig, within};

pub struct Probe {
    file: PathBuf,
    seen: usize,
}

impl Rig {
    /// Starts a probe that first prints `setup`, a `printf` format, and then shows `NAME is ready`.
    #[track_caller]
    pub fn probe(&self, name: &str, setup: &str) -> Probe {
        let file = self.root().join(format!("{name}.input"));
        let script =
            format!("stty raw -echo; printf '{setup}{name} is ready'; exec cat > {}", file.display());
        self.run_script(name, &script);
        self.wait_pane(name, "is ready");
        Probe { file, seen: 0 }
    }
}

impl Probe {
    /// Waits for its next bytes, which must be exactly these.
    #[track_caller]
    pub fn expect(&mut self, expected: &str) {
        let length = || fs::metadata(&self.file).map_or(0, |file| file.len() as usize);
        within(PATIENCE, || (length() >= self.seen + expected.len()).then_some(()));
        let all = fs::read(&self.file).unwrap_or_default();
        let got = String::from_utf8_lossy(&all[self.seen..]);
        let start = |text: &str| text.chars().take(300).collect::<String>();
        assert!(
            got == expected,
            "got {} bytes, {:?}\nnot {}, {:?}",
            got.len(),
            start(&got),
            expected.len(),
            start(expected)
        );
        self.seen = all.len();
    }
}
