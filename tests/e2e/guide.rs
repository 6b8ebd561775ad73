//! The guide's examples, run in order on the demo's project. `guide.yaml` is what its agents do.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::rig::{Rig, within};

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn pages(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(source(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = entries.filter(|path| path.extension().is_some_and(|end| end == "md")).collect();
    pages.sort_by_key(|page| page.file_name()?.to_str()?.split('-').next()?.parse::<u32>().ok());
    pages
}

/// Each command of a page's `console` blocks, with the lines that are shown under it.
fn examples(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut found: Vec<(_, Vec<_>)> = Vec::new();
    for line in page.split("```console\n").skip(1).flat_map(|rest| rest.split("```").next().unwrap().lines())
    {
        match line.strip_prefix("$ ") {
            Some(command) => found.push((command, Vec::new())),
            None => found.last_mut().unwrap().1.push(line),
        }
    }
    found
}

/// Whether the output has all that is shown, in order. `…` stands for anything, and spacing is free.
fn has(output: &str, shown: &[&str]) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let output = squeeze(output);
    let mut pieces = shown.iter().flat_map(|line| line.split('…')).map(squeeze);
    pieces.try_fold(output.as_str(), |rest, piece| Some(rest.split_once(&piece)?.1)).is_some()
}

#[test]
fn every_example_gives_what_the_guide_shows() {
    let rig = Rig::new();
    let shop: BTreeMap<String, String> =
        serde_yaml::from_str(&rig.read(source("config/demo/shop.yaml"))).unwrap();
    shop.iter().for_each(|(path, text)| rig.write(path, text));
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Open the shop"]);
    rig.write(".fleet/fleet.yaml", "agents: {default: {harness: scripted}}\n");
    rig.ok(&["start", "--bare"]);
    rig.write(rig.state().join("scenes/guide.yaml"), &rig.read(source("tests/e2e/guide.yaml")));
    let mut count = 0;
    for page in pages("docs/guide") {
        for (command, shown) in examples(&rig.read(&page)) {
            let mut last = String::new();
            // A reader waits for the agent before typing on.
            let passed = within(Duration::from_secs(60), || {
                let output = rig.program("sh", &["-c", &format!("exec 2>&1; {command}")]).output().unwrap();
                last = String::from_utf8_lossy(&output.stdout).replace("scripted", "claude");
                let is_meant = output.status.success() || !shown.is_empty();
                (is_meant && has(&last, &shown)).then_some(())
            });
            assert!(passed.is_some(), "{}: `{command}` gave\n{last}", page.display());
            count += 1;
        }
    }
    assert!(count > 20, "{count}");
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        kept.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let mut broken = Vec::new();
    for page in ["", "docs", "docs/guide", "docs/reference", "docs/dev"].into_iter().flat_map(pages) {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|it| !it.contains("://"))
        {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_part = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|it| it.starts_with('#') && anchor(it) == part)
            };
            if !target.exists() || !(part.is_empty() || has_part()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_annotated_settings_are_ones_that_fleet_takes() {
    let rig = Rig::new();
    rig.ok(&["init"]);
    for (example, place) in
        [("fleet.yaml", "fleet.yaml"), ("harness.yaml", "fleet.yaml"), ("ladder.yaml", "wake/ladder.yaml")]
    {
        let text = rig.read(source("config/reference").join(example));
        for (text, is_sound) in [(format!("{text}\nunheard_of: 1\n"), false), (text, true)] {
            rig.write(rig.home().join(place), &text);
            let said = rig.run(&["doctor"]).stdout;
            assert_eq!(
                said.contains(&format!("{place} line")) || said.contains("fleet.yaml, "),
                !is_sound,
                "{example}: {said}"
            );
        }
    }
}
