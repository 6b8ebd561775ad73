use super::*;

fn windows(panes: u32) -> Windows {
    let mut windows = Windows::default();
    (1..=panes).for_each(|pane| windows.add(PaneId(pane), Placement::First));
    windows
}

fn split(windows: &mut Windows, new: u32, side: Side, beside: u32) {
    windows.add(PaneId(new), Placement::Split { beside: PaneId(beside), side });
}

/// The first window, with `|` between columns, `/` between rows, and each part's percentage.
fn sketch(windows: &Windows) -> String {
    fn of(splits: &Splits) -> String {
        match splits {
            Splits::Pane(pane) => pane.to_string(),
            Splits::Split { side, parts } => {
                let total: f64 = parts.iter().map(|part| part.weight).sum();
                let part = |part: &Part| format!("{}@{:.0}", of(&part.holds), 100.0 * part.weight / total);
                let parts: Vec<_> = parts.iter().map(part).collect();
                format!("({})", parts.join(if *side == Side::Right { " | " } else { " / " }))
            }
        }
    }
    windows.all()[0].splits().map_or_else(|| "even".into(), of)
}

#[test]
fn a_split_halves_one_tile_and_closing_gives_the_room_back() {
    let mut windows = windows(1);
    split(&mut windows, 2, Side::Right, 1);
    split(&mut windows, 3, Side::Right, 1);
    split(&mut windows, 4, Side::Below, 2);
    assert_eq!(sketch(&windows), "(1@25 | 3@25 | (2@50 / 4@50)@50)");
    assert_eq!(windows.panes().map(|pane| pane.0).collect::<Vec<_>>(), [1, 3, 2, 4]);
    windows.remove(PaneId(1));
    windows.remove(PaneId(2));
    assert_eq!(sketch(&windows), "(3@50 | 4@50)");
    windows.remove(PaneId(3));
    assert_eq!(sketch(&windows), "even");
}

#[test]
fn among_tiles_made_by_hand_a_new_pane_takes_half_of_the_largest() {
    let mut windows = windows(2);
    assert!(windows.resize(PaneId(1), Side::Right, 1.0));
    split(&mut windows, 3, Side::Below, 2);
    windows.add(PaneId(4), Placement::With(PaneId(3)));
    assert_eq!(sketch(&windows), "((1@50 / 4@50)@50 | (2@50 / 3@50)@50)");
}

#[test]
fn resizing_costs_only_the_neighbour_and_never_all_of_its_room() {
    let mut windows = windows(3);
    assert!(!windows.resize(PaneId(1), Side::Below, 1.5));
    assert_eq!(sketch(&windows), "even");
    assert!(windows.resize(PaneId(1), Side::Right, 1.5));
    assert_eq!(sketch(&windows), "(1@50 | 2@17 | 3@33)");
    assert!(windows.resize(PaneId(3), Side::Right, 100.0));
    assert_eq!(sketch(&windows), "(1@50 | 2@1 | 3@49)");
}

#[test]
fn windows_come_and_go_with_their_panes() {
    let mut windows = windows(1);
    windows.add(PaneId(2), Placement::NewWindow);
    windows.add(PaneId(3), Placement::Window("logs".into()));
    let names =
        |windows: &Windows| windows.all().iter().map(|window| window.name.clone()).collect::<Vec<_>>();
    assert_eq!(names(&windows), ["main", "win2", "logs"]);
    assert!(windows.rename("win2", "logs").is_err() && windows.rename("win2", "a\nb").is_err());
    windows.swap(PaneId(1), PaneId(3));
    windows.add(PaneId(2), Placement::Window("logs".into()));
    assert_eq!(names(&windows), ["main", "logs"]);
    assert_eq!(windows.window_of(PaneId(2)).unwrap().panes(), [PaneId(1), PaneId(2)]);
}

#[test]
fn splits_that_do_not_fit_the_window_are_refused() {
    let mut windows = windows(2);
    for panes in [&[1][..], &[1, 1], &[1, 2, 3], &[]] {
        let splits = Splits::even(Side::Right, panes.iter().map(|pane| Splits::Pane(PaneId(*pane))));
        assert!(windows.divide("main", Some(splits)).is_err(), "{panes:?}");
    }
    windows.divide("main", Some(Splits::grid_of(&[PaneId(2), PaneId(1)].map(Splits::Pane), 2))).unwrap();
    let stored: Windows = serde_json::from_str(&serde_json::to_string(&windows).unwrap()).unwrap();
    assert_eq!(sketch(&stored), "(2@50 / 1@50)");
}
