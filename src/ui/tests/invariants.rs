//! What must hold whatever is pressed, at any size.

use crossterm::event::{MouseButton, MouseEventKind};

use super::rig::Rig;
use crate::domain::windows::{PaneId, Splits};
use crate::domain::{Refusal, Size};
use crate::term::input::Input;
use crate::ui::{Intent, Ui, View};

const HOSTILE: &str =
    "bad\x1b]0;title\x07 \x1b[2J\u{9b}31m\r\u{202e}txt 世界\u{200b}e\u{301}\t\0 and on\nto a second line";

/// Keys that reach each part of the screen.
const SCENES: &[&str] = &[
    "Escape",
    "C-b",
    "C-b z",
    "C-b Space",
    "C-b Space C-b Space",
    "C-b [ k v k ? t h",
    "C-b a",
    "C-b a j",
    "C-b a j Enter h i",
    "C-b w",
    "C-b m",
    "C-b A C-s",
    "C-b /",
    "C-b ? / z o o m Enter",
    "C-b :",
    "C-b x",
    "C-b ,",
    "C-b g j",
    "C-b b / b",
    "C-b b Enter",
    "C-b t Enter",
    "C-b h C-b D",
    "C-b u",
    "C-b G",
    "C-b ~",
];

#[test]
fn every_scene_draws_at_every_size_with_no_control_character() {
    let sizes = [
        (0, 0),
        (2, 1),
        (3, 3),
        (5, 6),
        (9, 4),
        (12, 9),
        (20, 7),
        (40, 20),
        (61, 2),
        (80, 24),
        (112, 8),
        (160, 30),
    ];
    for (scene, hud) in SCENES.iter().flat_map(|scene| [(scene, true), (scene, false)]) {
        let mut rig = Rig::busy(80, 24, HOSTILE);
        rig.ui = Ui::new(View::default(), hud, false);
        rig.press(scene);
        rig.wait(500);
        for (cols, rows) in sizes {
            rig.size = Size { cols, rows };
            let screen = rig.screen().replace('\n', "");
            assert!(
                !screen.contains(|c: char| c.is_control() || c == '\u{202e}'),
                "{scene} at {cols}x{rows}"
            );
            let inside =
                |cursor: crate::term::Cursor| rig.frame.buffer.area.contains((cursor.col, cursor.row).into());
            assert!(rig.frame.cursor.is_none_or(inside), "{scene} at {cols}x{rows}");
        }
    }
}

#[test]
fn the_first_run_draws_at_every_size() {
    let mut rig = Rig::new(80, 24);
    for (cols, rows) in (0..45).flat_map(|cols| (0..16).map(move |rows| (cols, rows))) {
        rig.size = Size { cols, rows };
        assert!(rig.screen().contains("Open a shell") || cols < 24 || rows < 8, "{}", rig.screen());
    }
}

#[test]
fn the_ascii_fallback_leaves_nothing_else_but_the_panes_text() {
    for scene in SCENES {
        let mut rig = Rig::busy(170, 30, HOSTILE);
        rig.fleet.ascii = true;
        rig.press(scene);
        rig.wait(500);
        let screen = rig.screen().replace(['世', '界'], "");
        assert!(screen.is_ascii(), "{scene}\n{screen}");
    }
}

#[test]
fn drawing_changed_rows_gives_what_a_full_draw_would() {
    for (scene, cols) in SCENES.iter().flat_map(|scene| [(scene, 71), (scene, 170)]) {
        let mut rig = Rig::busy(cols, 30, "hello");
        rig.press(scene);
        rig.wait(500);
        rig.draw();
        for output in [
            "x",
            "\x1b[12;1H世界世界世界世界世界世界世界世界世界世界世界世界世界世界\x1b[5;2H",
            "\x1b[99B\r\n\x1b[1;31mred\r\n",
        ] {
            let pane = PaneId(1);
            rig.fleet.panes.get_mut(pane).unwrap().terminal.take_damage();
            rig.fleet.feed(pane, output);
            let damage = rig.fleet.panes.get_mut(pane).unwrap().terminal.take_damage();
            let (world, mut partly) = (rig.fleet.world(), rig.frame.clone());
            rig.ui.draw_rows(pane, &damage, &world, &mut partly);
            // The switcher's preview and copy mode's count of lines wait for the next full draw.
            if !scene.starts_with("C-b w") && !scene.starts_with("C-b [") {
                rig.ui.draw(&world, &mut rig.frame);
                assert_eq!(rig.frame.buffer.diff(&partly.buffer), [], "{scene} at {cols} after {output:?}");
            }
            assert_eq!(partly.cursor, rig.frame.cursor, "{scene}");
        }
    }
}

/// Seeded keys, clicks, pastes and resizes. Gives all that was asked of the server.
fn monkey(seed: u64, read_only: bool) -> Vec<Intent> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let mut below = move |bound: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state >> 16) as usize % bound
    };
    // Only a large screen has tiles, with borders to move.
    let mut rig =
        if seed.is_multiple_of(2) { Rig::busy(120, 24, HOSTILE) } else { Rig::busy(160, 64, HOSTILE) };
    rig.ui = Ui::new(View::default(), !seed.is_multiple_of(4), read_only);
    rig.press("C-b M-Down");
    let keys = rig.fleet.prefs.keys.clone();
    let prefixed: Vec<_> = keys.prefix.iter().map(|entry| entry.0).collect();
    let plain: Vec<_> = keys
        .copy
        .iter()
        .map(|entry| entry.0)
        .chain(keys.list.iter().map(|entry| entry.0))
        .chain(keys.edit.iter().map(|entry| entry.0))
        .collect();
    let left = MouseButton::Left;
    let mice = [
        MouseEventKind::Down(left),
        MouseEventKind::Drag(left),
        MouseEventKind::Drag(left),
        MouseEventKind::Up(left),
        MouseEventKind::Down(MouseButton::Right),
        MouseEventKind::ScrollUp,
        MouseEventKind::ScrollDown,
    ];
    let mut asked = Vec::new();
    for _ in 0..400 {
        match below(20) {
            0..3 => [rig.fleet.prefs.prefix, prefixed[below(prefixed.len())]]
                .into_iter()
                .for_each(|key| rig.send(Input::Key(key))),
            3..7 => rig.mouse(
                mice[below(mice.len())],
                below(usize::from(rig.size.cols) + 2) as u16,
                below(usize::from(rig.size.rows) + 2) as u16,
            ),
            7 => rig.send(Input::Paste(HOSTILE.into())),
            8 if below(3) == 0 => rig.size = Size { cols: below(170) as u16, rows: below(30) as u16 },
            8 => rig
                .fleet
                .feed(PaneId(1), ["text 世\r\n", "\x1b[?1002h\x1b[?1004h", "\x1b[?1049h", "\x1bc"][below(4)]),
            9 | 10 => rig.draw(),
            _ => rig.send(Input::Key(plain[below(plain.len())])),
        }
        rig.wait(below(300) as u64);
        for intent in std::mem::take(&mut rig.intents) {
            if let Intent::Call { verb, args, tag } = &intent {
                assert!(crate::app::find(verb).is_ok(), "{verb}");
                if let ("divide_window", Ok(splits)) =
                    (*verb, serde_json::from_value::<Option<Splits>>(args["splits"].clone()))
                {
                    rig.fleet.windows.divide(args["name"].as_str().unwrap(), splits).unwrap();
                }
                let result = if below(2) == 0 {
                    Ok(serde_json::json!({"name": "sh"}))
                } else {
                    Err(Refusal::new(HOSTILE, HOSTILE))
                };
                rig.intents.extend(rig.ui.on_result(*tag, result, &rig.fleet.world()));
            }
            asked.push(intent);
        }
    }
    asked
}

#[test]
fn no_input_panics_and_every_call_is_to_a_verb() {
    let asked: Vec<_> = (0..12).flat_map(|seed| monkey(seed, false)).collect();
    assert!(asked.iter().any(|intent| matches!(intent, Intent::Call { verb: "divide_window", .. })));
}

#[test]
fn a_read_only_client_changes_nothing() {
    for intent in (100..108).flat_map(|seed| monkey(seed, true)) {
        let changes = matches!(intent, Intent::Type { .. } | Intent::Report { .. } | Intent::Call { .. });
        assert!(
            !changes
                || matches!(
                    intent,
                    Intent::Call {
                        verb: "list_fleets"
                            | "list_conversations"
                            | "read_map"
                            | "refresh_git_panel"
                            | "git_diff",
                        ..
                    }
                ),
            "{intent:?}"
        );
    }
}
