//! Themes, colours and `config.yaml`.

use crate::panes::shells;
use crate::rig::{Client, Color, Rgb, Rig, Screen, TermMode};

/// The background of the theme `paper`, as its file has it.
fn paper() -> Rgb {
    let line = include_str!("../../themes/paper.yaml").lines().find(|line| line.starts_with("background"));
    line.unwrap().split('"').nth(1).unwrap().parse().unwrap()
}

fn colors(screen: &Screen) -> Vec<Color> {
    let (cols, rows) = screen.size();
    let cells = (0..rows).flat_map(|row| (0..cols).map(move |col| screen.cell(col, row)));
    cells.flat_map(|cell| [cell.fg, cell.bg]).collect()
}

/// A client with this one variable changed, on a screen with panels, two tiles and a dialog.
fn busy_screen(name: &str, value: &str) -> (Rig, Client) {
    let mut rig = Rig::started();
    rig.spawn_shell("api");
    rig.run_script("paint", r"printf '\033[38;2;250;10;10mcrimson'; cat");
    rig.unset_env("COLORTERM");
    rig.set_env(name, value);
    let client = rig.attach(&["attach"], 170, 50);
    client.wait_for("crimson");
    client.keys("C-b");
    client.wait_for("every key");
    (rig, client)
}

#[test]
fn a_theme_applies_when_saved_and_panes_are_told_its_background() {
    let (rig, client) = shells(&["one"], 80, 24);
    rig.write_user_config("theme: paper\n");
    client.wait_until("paper", |screen| screen.cell(40, 10).bg == Color::Spec(paper()));
    client.send("stty raw -echo; printf '\\033]11;?\\007'; cat -v\r");
    rig.wait_pane("one", &format!("11;rgb:{0:02x}{0:02x}/{1:02x}{1:02x}", paper().r, paper().g));
}

#[test]
fn a_bad_config_keeps_the_last_good_one_and_shows_its_line() {
    let (rig, client) = shells(&["one"], 120, 24);
    rig.write_user_config("prefix: C-a\n");
    client.wait_for("^A");
    // A save empties the file first.
    rig.write_user_config("");
    client.wait_for("^B");
    rig.write_user_config("prefix: C-x\nkeys:\n  prefix:\n    v: splitright\n");
    client.wait_for("1 needs you");
    client.keys("C-a a");
    client.wait_for("config.yaml line 4");
    client.wait_for("split-right");
    rig.write_user_config("prefix: C-x\n");
    client.wait_for("^X");
    client.wait_gone("line 4");
}

#[test]
fn a_theme_that_is_emptied_and_then_broken_comes_back_as_it_was() {
    let (rig, client) = shells(&["one"], 80, 24);
    let file = rig.user_home().join(".config/fleet/themes/mine.yaml");
    let is_worn = |screen: &Screen| screen.cell(40, 10).bg == Color::Spec(Rgb { r: 1, g: 2, b: 3 });
    rig.write(&file, "background: '#010203'\n");
    rig.write_user_config("theme: mine\n");
    client.wait_until("the theme", is_worn);
    rig.write(&file, "");
    client.wait_until("the default", |screen| !is_worn(screen));
    rig.write(&file, "background: '#01020x'\n");
    rig.wait_need("mine.yaml line 1");
    client.wait_until("the theme again", is_worn);
}

#[test]
fn keys_can_be_rebound_unbound_and_given_commands() {
    let (rig, client) = shells(&["one", "two"], 120, 30);
    rig.write_user_config("prefix: C-a\nmouse: false\nkeys:\n  prefix: {d: none}\n  direct: {M-o: next-pane}\n  run: {G: 'echo ran-$((6*7)); cat'}\n  list: {C-g: back}\n");
    client.wait_for("^A");
    client.wait_until("the mouse to be let go", |screen| !screen.modes().intersects(TermMode::MOUSE_MODE));
    client.keys("C-a d");
    client.wait_for("^A d does nothing");
    client.keys("M-o :-second Enter C-a ?");
    rig.wait_pane("two", ":-second");
    client.wait_for("^G back");
    client.keys("C-g C-a G");
    client.wait_for("ran-42");
}

#[test]
fn a_theme_of_one_s_own_can_be_tried_from_the_palette() {
    let (rig, client) = shells(&["one"], 80, 24);
    rig.write(rig.user_home().join(".config/fleet/themes/mine.yaml"), "background: '#010203'\n");
    let is_worn = |screen: &Screen| screen.cell(79, 21).bg == Color::Spec(Rgb { r: 1, g: 2, b: 3 });
    client.keys("C-b : themes Enter mine");
    client.wait_until("the theme to be tried", is_worn);
    client.keys("Escape");
    client.wait_until("the theme to be put back", |screen| !is_worn(screen));
}

#[test]
fn a_terminal_gets_no_more_colours_than_it_has() {
    let (_rig, client) = busy_screen("TERM", "xterm-256color");
    let seen = client.look(colors);
    assert!(seen.iter().any(|color| matches!(color, Color::Indexed(16..))));
    assert!(!seen.iter().any(|color| matches!(color, Color::Spec(_))));

    let (_rig, client) = busy_screen("TERM", "xterm");
    assert!(client.look(colors).iter().all(|color| matches!(color, Color::Named(_))));
}

#[test]
fn with_no_color_the_focus_and_the_selection_still_show() {
    let (_rig, client) = busy_screen("NO_COLOR", "1");
    let plain = client.cell(169, 39);
    assert!(client.look(colors).iter().all(|color| [plain.fg, plain.bg].contains(color)));
    client.wait_for("┏ 1 api");
    client.keys("g");
    client.wait_for("▌1 api");
}

#[test]
fn outside_a_utf8_locale_all_is_ascii() {
    let (_rig, client) = busy_screen("LANG", "C");
    assert!(client.text().is_ascii(), "{}", client.text());
}

#[test]
fn a_tried_theme_goes_when_another_action_replaces_its_picker() {
    let (_rig, client) = shells(&["one"], 80, 24);
    let is_paper = |screen: &Screen| screen.cell(79, 21).bg == Color::Spec(paper());
    client.keys("C-b : themes Enter paper");
    client.wait_until("the theme to be tried", is_paper);
    client.keys("C-b j");
    client.wait_for("One small job");
    client.wait_until("the theme to be put back", |screen| !is_paper(screen));
}

#[test]
fn in_ascii_a_review_is_not_marked_as_a_question() {
    let mut rig = crate::landing::shop_with(serde_json::json!({"merge": {"review": "operator"}}));
    let api = crate::landing::Worker::spawn(&rig, "api");
    api.commit("src/api/new.rs", "fn first() {}\n");
    api.land();
    rig.set_env("LANG", "C");
    let client = rig.attach(&[], 80, 24);
    client.wait_for("api");
    client.keys("C-b a");
    client.wait_for("% api  asks for review");
}
