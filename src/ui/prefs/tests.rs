use super::*;

fn load(text: &str) -> Result<Prefs, Refusal> {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("config.yaml"), text).unwrap();
    Prefs::load(dir.path()).map(|version| version.value)
}

fn key(name: &str) -> Key {
    name.parse().unwrap()
}

#[test]
fn the_defaults_file_is_itself_a_valid_config() {
    let (given, built_in) = (load(DEFAULTS).unwrap(), Prefs::default());
    assert_eq!((given.history, given.mouse, given.colors, given.ascii), (10_000, built_in.mouse, None, None));
    assert_eq!(given.chord(Action::Detach), "^B d");
}

#[test]
fn own_keys_go_over_the_defaults() {
    let prefs = load("prefix: C-a\nkeys:\n  prefix: {'|': split-right, x: none, 1: zoom}\n  direct: {M-k: kill-window}\n  run: {c: lazygit}").unwrap();
    assert_eq!(prefs.chord(Action::SplitRight), "^A |");
    assert_eq!(prefs.chord(Action::KillPane), "^A :kill-pane");
    assert_eq!(prefs.keys.prefix.get(key("%")), Some(Action::SplitRight));
    assert_eq!(prefs.keys.prefix.get(key("1")), Some(Action::Zoom));
    assert_eq!(prefs.keys.prefix.get(key("c")), None);
    assert_eq!(prefs.keys.direct.get(key("M-k")), Some(Action::KillWindow));
}

#[test]
fn a_fault_is_told_with_its_line() {
    let cases = [
        ("mouse: true\nprefix: Control-b", "line 2", "not a key"),
        ("keys:\n  prefix:\n    x: zoom\n    y: kill-pan", "line 4", "kill-pane"),
        ("keys:\n  copy:\n    x: left\n    Hyper: left", "line 4", "not a key"),
        ("mouse: false\n\ntheme: harbour", "line 3", "harbor"),
        ("colors: 88", "line 1", "truecolor"),
        ("mouse: true\nhistroy: 5", "line 2", "history"),
    ];
    for (text, line, cause) in cases {
        let report = load(text).unwrap_err().report();
        assert!(report.contains(line) && report.contains(cause), "{report}");
    }
}

#[test]
fn the_theme_follows_the_background_unless_one_is_named() {
    let white = HostColors { foreground: None, background: Some([255; 3]) };
    assert_eq!(load("").unwrap().theme_for(white).name, "light");
    assert_eq!(load("").unwrap().theme_for(HostColors::default()).name, "dark");
    assert_eq!(load("theme: dark").unwrap().theme_for(white).name, "dark");
}

#[test]
fn every_label_can_be_written_in_the_config() {
    let keys = Prefs::default().keys;
    let all = keys.prefix.iter().map(|entry| entry.0).chain(keys.list.iter().map(|entry| entry.0));
    for bound in all.chain(keys.copy.iter().map(|entry| entry.0)).chain(keys.edit.iter().map(|entry| entry.0))
    {
        assert_eq!(key(&label(bound)), bound);
    }
}

/// A list in `docs/reference/keys.md` for each group of commands.
fn reference<T: Command>(table: &Table<T>) -> String {
    let entry = |command: &T| {
        let keys: String = table.keys(*command).map(|key| format!("`{key}` ")).collect();
        format!("- {keys}{} (`{}`)\n", command.about(), command.name())
    };
    let group = |(title, commands): &(&str, &[T])| {
        format!("\n### {title}\n\n{}", commands.iter().map(entry).collect::<String>())
    };
    T::GROUPS.iter().map(group).collect()
}

#[test]
fn the_reference_lists_every_key() {
    const HEADING: &str = "## After the prefix\n";
    let keys = Prefs::default().keys;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference/keys.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let wanted = format!("{}{HEADING}{}", page.split(HEADING).next().unwrap(), reference(&keys.prefix));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, wanted).unwrap();
    }
    assert!(page == wanted, "docs/reference/keys.md is out of date: run this test with UPDATE_DOCS=1");
}
