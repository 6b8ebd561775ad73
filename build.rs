//! Lists the demo's scenes, so that adding a file adds a scene; and says how the program is linked.

use std::path::Path;
use std::{env, fs, io};

const SCENES: &str = "config/demo/scenes";

fn main() -> io::Result<()> {
    // A hook runs around every tool call, and most of its time would go on relocating the program.
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed={SCENES}");
    let mut entries = Vec::new();
    for file in fs::read_dir(SCENES)? {
        let name = file?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".yaml") && !name.starts_with('.') {
            let path = format!("/{SCENES}/{name}");
            entries
                .push(format!(r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), {path:?})))"#));
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?;
    fs::write(Path::new(&out).join("scenes.rs"), format!("&[{}]", entries.join(",")))
}
