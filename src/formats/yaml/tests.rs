use std::collections::BTreeMap;

use serde::Deserialize;

use super::*;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    gate: Option<Gate>,
    agents: BTreeMap<String, Agent>,
    steps: Vec<Agent>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Agent {
    model: String,
    sleep_after: u32,
    manual: bool,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Gate {
    Deny,
    WarnOnce,
}

fn config(text: &str) -> Result<Config, Refusal> {
    parse(text, Path::new("fleet.yaml"))
}

fn refused(text: &str) -> String {
    config(text).unwrap_err().report()
}

#[test]
fn keys_and_enum_values_take_any_case_but_map_keys_keep_theirs() {
    let loud = config("GATE: Warn_Once\nAgents: {Api: {Model: Big}}\nSteps: [{Sleep-After: 3, MANUAL: Yes}]");
    let clean =
        config("gate: warn-once\nagents: {Api: {model: Big}}\nsteps: [{sleep_after: 3, manual: true}]");
    assert_eq!(loud, clean);
    assert_eq!(loud.unwrap().agents["Api"].model, "Big");
}

#[test]
fn a_file_with_nothing_in_it_is_an_empty_mapping() {
    for text in ["", "\n\n", "# later\n", "---\n", "agents:\nsteps:\n"] {
        assert_eq!(config(text), Ok(Config::default()), "{text:?}");
    }
}

#[test]
fn an_unknown_name_is_refused_with_its_line_and_the_nearest_known_one() {
    assert_eq!(
        refused("agents:\n  api:\n    manual: no\n    modle: x\n"),
        "error: fleet.yaml line 4: agents.api: `modle` is not known here\nhint: did you mean model?"
    );
    assert_eq!(
        refused("steps: []\ngate: xyz\n"),
        "error: fleet.yaml line 2: gate: `xyz` is not known here\nhint: write one of deny, warn-once"
    );
}

#[test]
fn each_fault_names_its_line_and_its_cure() {
    for (text, line, words) in [
        ("agents:\n\tapi: {}\n", 2, "not tabs"),
        ("gate: deny\nsteps: [*.lock]\n", 2, "quotes round"),
        ("agents:\n  api: {}\n  api: {}\n", 3, "`api` is given twice"),
        ("gate: deny\nsteps: [{manual: maybe}]\n", 2, "true or false"),
        ("\nsteps: [{sleep_after: soon}]\n", 2, "expected a whole number"),
        ("\nsteps: one\n", 2, "expected a list"),
        ("\n\"\\e[2J\": 1\n", 2, "`?[2J`"),
    ] {
        let report = refused(text);
        assert!(report.contains(&format!("fleet.yaml line {line}: ")) && report.contains(words), "{report}");
    }
    assert!(refused("gate: deny\nGate: deny").contains("duplicate"));
    assert!(refused("gate: deny\n---\ngate: deny").contains("remove the ---"));
}

#[test]
fn aliases_work_until_they_blow_up() {
    assert_eq!(config("steps: [&a {model: 4}, *a]").unwrap().steps[1].model, "4");
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(1000));
    assert!(refused(&wide).contains("fewer aliases"));
    let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    assert!(refused(&format!("a0: &a0 x\n{}", levels.collect::<String>())).contains("fewer aliases"));
    assert!(refused("a: &a [*a]").contains("levels deep"));
}

#[test]
fn deep_or_huge_documents_are_refused() {
    for opener in ["[", "{a: ", "- ", "[\"]\", "] {
        assert!(refused(&opener.repeat(100_000)).contains("levels deep"), "{opener}");
    }
    assert!(refused(&"#".repeat(MAX_BYTES + 1)).contains("larger than 1 MB"));
}
