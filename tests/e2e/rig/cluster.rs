//! A real scheduler for a test that is `isolated`.

use std::fs;
use std::process::Stdio;

use super::{Output, Rig};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

impl Rig {
    /// Three nodes of one processor, which see neither the project nor the fleet's state.
    pub fn start_slurm(&mut self) {
        let [folder, state] =
            [self.root().join("slurm"), self.base.join("state")].map(|it| it.display().to_string());
        fs::create_dir_all(&state).unwrap();
        self.start_cluster("slurm", &[&folder, "1", &self.project().display().to_string(), &state]);
        self.set_env("SLURM_CONF", format!("{folder}/slurm.conf"));
    }

    /// Two nodes of one pod, and the namespace `agents` with these variables in the Secret of the shipped Job.
    pub fn start_kubernetes(&mut self, secret: &[String]) {
        let folder = self.root().join("kubernetes").display().to_string();
        for (name, program) in [
            ("kubectl", format!("{ROOT}/target/kubernetes/bin/kubectl").into()),
            ("python3", super::installed("python3")),
        ] {
            let _ = std::os::unix::fs::symlink::<std::path::PathBuf, _>(program, self.bin().join(name));
        }
        self.start_cluster("kubernetes", &[&folder]);
        self.set_env("KUBECONFIG", format!("{folder}/kubeconfig"));
        let mut create =
            self.program("kubectl", &["-nagents", "create", "secret", "generic", "fleet-model-keys"]);
        assert_eq!(Output::of(create.args(secret.iter().map(|it| format!("--from-literal={it}")))).code, 0);
    }

    fn start_cluster(&self, script: &str, args: &[&str]) {
        let log = self.root().join("cluster.log");
        let mut start = self.program(format!("{ROOT}/tests/cluster/{script}"), args);
        let status = start.stdout(Stdio::null()).stderr(fs::File::create(&log).unwrap()).status().unwrap();
        assert!(status.success(), "{}", self.read(log));
    }
}
