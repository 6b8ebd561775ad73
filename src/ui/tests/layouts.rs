//! What holds of the layout at every size, with any number of agents.

use super::rig::Rig;
use super::*;
use crate::domain::windows::Side;
use crate::ui::layout::AGENT_TILE;

const SIZES: [(u16, u16); 12] = [
    (72, 20),
    (80, 24),
    (100, 30),
    (111, 40),
    (112, 21),
    (120, 35),
    (120, 50),
    (150, 44),
    (160, 22),
    (176, 42),
    (200, 50),
    (320, 90),
];

fn team(count: u32, (cols, rows): (u16, u16), layout: Layout) -> Rig {
    let mut rig = Rig::new(cols, rows);
    for name in (1..=count).map(|number| format!("a{number}")) {
        rig.fleet.agent(&name, "live", "");
        rig.fleet.pane(&name, Placement::First);
    }
    rig.ui.set_layout(layout);
    rig.draw();
    rig
}

fn teams() -> impl Iterator<Item = (Rig, String)> {
    let layouts = |count| [Layout::Tile, Layout::Main, Layout::Tabs].map(|layout| (count, layout));
    let all = SIZES
        .into_iter()
        .flat_map(move |size| [1, 2, 3, 5, 12].into_iter().flat_map(layouts).map(move |it| (size, it)));
    all.map(|(size, (count, layout))| (team(count, size, layout), format!("{count} in {layout} at {size:?}")))
}

/// The size that each pane is given, in view or not.
fn sizes(rig: &mut Rig) -> BTreeMap<PaneId, Size> {
    rig.draw();
    rig.ui.geometry.hidden.clone().into_iter().chain(rig.ui.shown()).collect()
}

#[test]
fn every_agent_has_its_room_and_keeps_it_as_the_focus_moves() {
    for (mut rig, case) in teams() {
        let before = sizes(&mut rig);
        assert_eq!(before.len(), rig.fleet.panes.iter().count(), "{case}");
        assert!(
            before.values().all(|size| size.cols >= AGENT_TILE.cols && size.rows >= AGENT_TILE.rows),
            "{case}: {before:?}"
        );
        for keys in ["C-b o", "C-b 3", "C-b O"] {
            rig.press(keys);
            assert_eq!(sizes(&mut rig), before, "{case}, after {keys}");
        }
    }
}

#[test]
fn a_wide_screen_shows_two_agents_the_bus_and_the_timeline() {
    let mut rig = team(3, (200, 50), Layout::Tile);
    assert_eq!(rig.ui.shown().count(), 2);
    ["Bus", "Timeline", "3 a3"].into_iter().for_each(|text| rig.shows(text));
}

#[test]
fn a_split_or_a_popup_touches_no_other_pane_and_closing_it_restores_all() {
    for (mut rig, case) in teams() {
        let (before, screen) = (sizes(&mut rig), rig.screen());
        for placement in
            [Placement::Split { beside: PaneId(1), side: Side::Right }, Placement::Over(PaneId(1))]
        {
            let is_split = matches!(placement, Placement::Split { .. });
            let shell = rig.fleet.pane("sh", placement);
            rig.ui.view.step_to(shell);
            let during = sizes(&mut rig);
            assert!(
                rig.ui.geometry.tile_of(shell).is_some() && rig.ui.geometry.tile_of(PaneId(1)).is_some(),
                "{case}"
            );
            let mut others = before.iter().filter(|(pane, _)| !is_split || **pane != PaneId(1));
            assert!(others.all(|(pane, size)| during[pane] == *size), "{case}: {before:?} {during:?}");
            rig.fleet.windows.remove(shell);
            rig.fleet.panes.remove(shell);
            assert_eq!(rig.screen(), screen, "{case}");
        }
    }
}

#[test]
fn hiding_the_panels_twice_changes_nothing() {
    for (mut rig, case) in teams() {
        let (before, docks) = (sizes(&mut rig), rig.ui.geometry.docks);
        rig.press("C-b h");
        rig.press("C-b h");
        assert_eq!((sizes(&mut rig), rig.ui.geometry.docks), (before, docks), "{case}");
    }
}

#[test]
fn an_agent_keeps_its_number_and_its_place_through_a_sleep() {
    for by_hand in [false, true] {
        let mut rig = team(3, (320, 90), Layout::Tile);
        assert!(!by_hand || rig.fleet.windows.resize(PaneId(2), Side::Right, 1.3));
        rig.draw();
        let place = rig.ui.geometry.tile_of(PaneId(2)).unwrap().outer;
        rig.fleet.windows.remove(PaneId(2));
        rig.fleet.panes.remove(PaneId(2));
        rig.fleet.agent("a2", "dehydrated", "");
        let shell = rig.fleet.pane("sh", Placement::NewWindow);
        assert_eq!(rig.fleet.windows.number(shell), Some(4));
        rig.press("C-b 3");
        assert_eq!(rig.ui.focused(), Some(PaneId(3)));
        rig.press("C-b 2");
        rig.shows("Wake a2?");

        let woken = rig.fleet.pane("a2", Placement::First);
        rig.press("Escape C-b 2");
        rig.draw();
        assert_eq!((rig.ui.focused(), rig.ui.geometry.tile_of(woken).unwrap().outer), (Some(woken), place));
    }
}

#[test]
fn the_frame_of_an_agent_that_needs_you_stands_out() {
    let mut rig = Rig::busy(200, 50, "hello");
    rig.shows(" needs you ");
    let color =
        |pane| rig.frame.buffer[rig.ui.geometry.tile_of(PaneId(pane)).unwrap().outer.as_position()].fg;
    assert_eq!([color(1), color(2)], [rig.fleet.prefs.theme.border_focus, rig.fleet.prefs.theme.warning]);
}

#[test]
fn a_spare_escape_after_a_dialog_does_not_reach_an_agent() {
    let mut rig = team(1, (80, 24), Layout::Tile);
    rig.press("C-b g ?");
    rig.shows("Next agent that needs you");
    rig.press("Escape Escape Escape");
    assert_eq!(rig.intents, []);
    rig.wait(1100);
    rig.press("Escape");
    assert_eq!(rig.intents, typed(PaneId(1), "\x1b"));
}
