//! Keeps a test off the network and away from the machine's mounts, and ends whatever it started.

use std::env;
use std::process::Command;
use std::thread;

const INSIDE: &str = "FLEET_TEST_ISOLATED";

/// Runs the calling test again, alone, with only loopback and with process ids and mounts of its own, and there runs
/// `test`. A base URL alone does not keep a CLI off the network.
pub fn isolated(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let name = thread::current().name().expect("the test runner names its threads").to_owned();
    let mut unshare = Command::new("unshare");
    if !rustix::process::geteuid().is_root() {
        unshare.arg("--map-root-user");
    }
    // The shell stays as process 1, to reap orphans. When it ends, the kernel ends them all.
    let inside = r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?"#;
    unshare.args(["--net", "--pid", "--kill-child", "--mount-proc", "sh", "-c", inside, "sh"]);
    unshare
        .arg(env::current_exe().unwrap())
        .args(["--exact", &name, "--nocapture", "--include-ignored"])
        .env(INSIDE, "1");
    let output = unshare.output().expect("the suite needs unshare, from util-linux");
    // Reworded, so that nothing that counts a log's results counts this test twice.
    let printed = String::from_utf8_lossy(&output.stdout).replace("test result:", "inside:");
    let passed = output.status.success() && printed.contains(" 1 passed");
    assert!(passed, "{printed}{}", String::from_utf8_lossy(&output.stderr));
}
