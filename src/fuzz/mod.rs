//! What `cargo fuzz` runs. Each target gives any bytes to one parser, and checks what must hold of the result.
//!
//! An input that once failed is kept in `fuzz/seeds/`, where a test runs it.

mod socket;
mod terminal;
mod text;

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 6] = [
    ("terminal", terminal::output),
    ("input", terminal::input),
    ("message", text::message),
    ("acceptance", text::acceptance),
    ("c4", text::c4),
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
