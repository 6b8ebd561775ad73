//! What `cargo fuzz` runs. Each target gives any bytes to one parser, and checks what must hold of the result.
//!
//! An input that once failed is kept in `fuzz/seeds/`, where a test runs it.

mod code;
mod remote;
mod socket;
mod terminal;
mod text;

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 10] = [
    ("terminal", terminal::output),
    ("input", terminal::input),
    ("message", text::message),
    ("acceptance", text::acceptance),
    ("diagram", text::diagram),
    ("source", code::source),
    ("manifest", code::manifest),
    ("synced", remote::synced),
    ("engine", remote::engine),
    ("socket", socket::requests),
];

#[test]
fn every_seed_passes() {
    for (name, target) in TARGETS {
        let seeds = crate::os::files::children(&std::path::Path::new("fuzz/seeds").join(name));
        assert!(!seeds.is_empty(), "{name} has no seed");
        for seed in seeds {
            println!("{}", seed.display());
            target(&std::fs::read(seed).unwrap());
        }
    }
}
