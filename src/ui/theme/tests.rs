use std::fs;

use super::*;

type Linear = [f64; 3];

fn linear(color: Color) -> Linear {
    let undo_gamma = |c: f64| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    rgb_of(color).expect("a fixed colour").map(|channel| undo_gamma(f64::from(channel) / 255.0))
}

fn mix(weights: [Linear; 3], color: Linear) -> Linear {
    weights.map(|row| row.iter().zip(color).map(|(weight, channel)| weight * channel).sum())
}

/// The WCAG contrast ratio.
fn contrast(a: Color, b: Color) -> f64 {
    let [a, b] = [a, b].map(linear).map(|[r, g, b]| 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05);
    a.max(b) / a.min(b)
}

/// The distance in CIELAB between two colours, as an eye with the given response sees them.
fn distance(eye: [Linear; 3], a: Color, b: Color) -> f64 {
    let white_relative_xyz = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]];
    let [a, b] = [a, b].map(|color| {
        let [x, y, z] = mix(white_relative_xyz, mix(eye, linear(color)).map(|c| c.max(0.0))).map(f64::cbrt);
        [116.0 * y, 500.0 * (x - y), 200.0 * (y - z)]
    });
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

fn assert_apart(eye: [Linear; 3], colors: &[Color], least: f64) {
    for (at, a) in colors.iter().enumerate() {
        for b in &colors[..at] {
            assert!(distance(eye, *a, *b) >= least, "{a} and {b}: {}", distance(eye, *a, *b));
        }
    }
}

/// Each built-in theme of fixed colours; one that borrows the terminal's comes on several usual ones.
fn fixed_themes() -> Vec<Theme> {
    let on = |theme: &Theme, text, background| Theme {
        text: Color::from_u32(text),
        background: Color::from_u32(background),
        ..theme.clone()
    };
    let themes = BUILT_IN.iter().map(|(name, _)| Theme::built_in(name).expect(name));
    themes
        .flat_map(|theme| match theme.name.as_str() {
            "terminal" => vec![],
            "dark" => [0x000000, 0x1e1e1e, 0x282c34].map(|back| on(&theme, 0xcccccc, back)).into(),
            "light" => [0xffffff, 0xfdf6e3].map(|back| on(&theme, 0x333333, back)).into(),
            _ => vec![theme],
        })
        .collect()
}

#[test]
fn every_built_in_theme_is_readable() {
    let mut faults = Vec::new();
    for t in fixed_themes() {
        let inks = [t.text, t.muted, t.accent, t.success, t.warning, t.error, t.info];
        let mut pairs = vec![(t.on_accent, t.accent, 4.5), (t.border, t.background, 1.7)];
        for (paper, least) in [(t.background, 4.5), (t.bar, 4.5), (t.selection, 4.0)] {
            pairs.extend(inks.iter().chain(&t.agents).map(|ink| (*ink, paper, least)));
            pairs.push((t.faint, paper, least * 2.0 / 3.0));
        }
        let weak = pairs.into_iter().filter(|(ink, paper, least)| contrast(*ink, *paper) < *least);
        faults.extend(weak.map(|(ink, paper, _)| format!("{}: {ink} on {paper}", t.name)));
        assert_apart([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], &t.agents, 12.0);
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_colorblind_theme_holds_for_each_missing_cone() {
    // Machado, Oliveira and Fernandes (2009), at full severity: protan, deutan, tritan.
    let eyes = [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ];
    let theme = Theme::built_in("colorblind").unwrap();
    for eye in eyes {
        assert_apart(eye, &[theme.success, theme.warning, theme.error], 25.0);
        assert_apart(eye, &theme.agents, 12.0);
    }
}

#[test]
fn the_terminal_theme_names_no_colour_of_its_own() {
    let theme = Theme::built_in("terminal").unwrap();
    assert!(!format!("{theme:?}").contains("Rgb"));
    assert_eq!((theme.faint, theme.agent_hex(0)), (Color::DarkGray, "#00cdcd".into()));
}

#[test]
fn a_users_file_wins_and_may_extend_a_built_in_theme() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("Mine.yml"), "\u{feff}Extends: Paper\r\nAccent: '#f80'\r\nagents: [208, red]")
        .unwrap();
    fs::write(dir.path().join("moss.yaml"), "text: default").unwrap();
    let mine = Theme::load("mine", dir.path()).unwrap();
    assert_eq!((mine.accent, mine.bar), (Color::Rgb(255, 136, 0), Theme::built_in("paper").unwrap().bar));
    assert_eq!((mine.agent(3), mine.agent_hex(2)), (Color::Red, "#ff8700".into()));
    let moss = Theme { text: Color::Reset, ..Theme::built_in("moss").unwrap() };
    assert_eq!(Theme::load("moss", dir.path()), Ok(moss));
    assert_eq!(Theme::names(dir.path())[BUILT_IN.len()..], ["Mine"]);
    assert_eq!(Theme::load("light", &dir.path().join("absent")), Ok(Theme::default_light()));
}

#[test]
fn a_bad_theme_says_where_and_why() {
    let dir = tempfile::tempdir().unwrap();
    for (line, words) in [
        ("accent: #ff8800", "put quotes round"),
        ("accent: '#é1'", "is not a colour"),
        ("acent: red", "did you mean accent?"),
        ("extends: mine", "not a built-in theme"),
    ] {
        fs::write(dir.path().join("mine.yaml"), format!("text: red\n{line}\n")).unwrap();
        let report = Theme::load("mine", dir.path()).unwrap_err().report();
        assert!(report.contains("mine.yaml line 2") && report.contains(words), "{report}");
    }
    assert_eq!(Theme::load("harbour", dir.path()).unwrap_err().hint, "did you mean harbor?");
    assert!(Theme::load("../mine", &dir.path().join("sub")).unwrap_err().message.contains("no theme"));
}

#[test]
fn the_fallback_marks_are_ascii() {
    assert!(format!("{:?}", Glyphs::ASCII).is_ascii());
}
