//! The shape of the source: which part may name which.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use super::{FEATURES, catalog};
use crate::os::files::below;

/// The modules directly below `parent` that the code in `folder` names, tests apart.
fn named(folder: &str, parent: &str) -> BTreeSet<String> {
    let path = Regex::new(&format!(r"\b{parent}::(\{{[^;]*\}}|\w+)")).unwrap();
    let first_word = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    let mut names = BTreeSet::new();
    for file in below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)) {
        if file.extension().is_some_and(|end| end == "rs")
            && !file.ends_with("tests.rs")
            && !file.parent().unwrap().ends_with("tests")
            && !file.ends_with("simulation.rs")
        {
            let text = std::fs::read_to_string(file).unwrap();
            for found in path.captures_iter(text.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
                names.extend(first_word.captures_iter(&found[1]).map(|word| word[1].to_owned()));
            }
        }
    }
    names
}

#[test]
fn a_feature_names_only_those_below_it_and_the_kernel_names_none() {
    let order: Vec<&str> = ["kernel"].into_iter().chain(FEATURES.iter().map(|(name, _)| *name)).collect();
    assert!(named("app/merge", "app").contains("mail"));
    for (place, name) in order.iter().enumerate() {
        let uses = named(&format!("app/{name}"), "app");
        let above: Vec<_> = order[place + 1..].iter().filter(|other| uses.contains(**other)).collect();
        assert!(above.is_empty(), "{name} names {above:?}");
    }
}

#[test]
fn a_verbs_constants_name_only_arguments_that_it_has() {
    for verb in catalog() {
        let (schema, witnessed) = ((verb.schema)(), verb.witness.map_or(&[][..], |(_, names)| names));
        for name in [verb.architect_args, verb.plain_args, witnessed].concat() {
            assert!(schema["properties"].get(name).is_some(), "{} has no {name}", verb.name);
        }
    }
}
