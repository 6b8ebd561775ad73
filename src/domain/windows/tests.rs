use super::*;

fn desk(panes: u32) -> Desk {
    let mut desk = Desk::default();
    (1..=panes).for_each(|pane| desk.add(PaneId(pane), Placement::First));
    desk
}

fn split(desk: &mut Desk, new: u32, side: Side, beside: u32) {
    desk.add(PaneId(new), Placement::Split { beside: PaneId(beside), side });
}

/// The first window, with `|` between columns, `/` between rows, and each part's percentage.
fn sketch(desk: &Desk) -> String {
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
    desk.windows()[0].splits().map_or_else(|| "even".into(), of)
}

#[test]
fn a_split_halves_one_tile_and_closing_gives_the_room_back() {
    let mut desk = desk(1);
    split(&mut desk, 2, Side::Right, 1);
    split(&mut desk, 3, Side::Right, 1);
    split(&mut desk, 4, Side::Below, 2);
    assert_eq!(sketch(&desk), "(1@25 | 3@25 | (2@50 / 4@50)@50)");
    assert_eq!(desk.panes().map(|pane| pane.0).collect::<Vec<_>>(), [1, 3, 2, 4]);
    desk.remove(PaneId(1));
    desk.remove(PaneId(2));
    assert_eq!(sketch(&desk), "(3@50 | 4@50)");
    desk.remove(PaneId(3));
    assert_eq!(sketch(&desk), "even");
}

#[test]
fn a_new_pane_takes_half_of_the_largest_tile() {
    let mut desk = desk(2);
    split(&mut desk, 3, Side::Below, 2);
    desk.add(PaneId(4), Placement::With(PaneId(3)));
    assert_eq!(sketch(&desk), "((1@50 / 4@50)@50 | (2@50 / 3@50)@50)");
}

#[test]
fn resizing_costs_only_the_neighbour_and_never_all_of_its_room() {
    let mut desk = desk(3);
    assert!(!desk.resize(PaneId(1), Side::Below, 1.5));
    assert_eq!(sketch(&desk), "even");
    assert!(desk.resize(PaneId(1), Side::Right, 1.5));
    assert_eq!(sketch(&desk), "(1@50 | 2@17 | 3@33)");
    assert!(desk.resize(PaneId(3), Side::Right, 100.0));
    assert_eq!(sketch(&desk), "(1@50 | 2@1 | 3@49)");
}

#[test]
fn windows_come_and_go_with_their_panes() {
    let mut desk = desk(1);
    desk.add(PaneId(2), Placement::NewWindow);
    desk.add(PaneId(3), Placement::Window("logs".into()));
    let names = |desk: &Desk| desk.windows().iter().map(|window| window.name.clone()).collect::<Vec<_>>();
    assert_eq!(names(&desk), ["main", "win2", "logs"]);
    assert!(desk.rename("win2", "logs").is_err() && desk.rename("win2", "a\nb").is_err());
    desk.swap(PaneId(1), PaneId(3));
    desk.add(PaneId(2), Placement::Window("logs".into()));
    assert_eq!(names(&desk), ["main", "logs"]);
    assert_eq!(desk.window_of(PaneId(2)).unwrap().panes(), [PaneId(1), PaneId(2)]);
}

#[test]
fn splits_that_do_not_fit_the_window_are_refused() {
    let mut desk = desk(2);
    for panes in [&[1][..], &[1, 1], &[1, 2, 3], &[]] {
        let splits = Splits::even(Side::Right, panes.iter().map(|pane| Splits::Pane(PaneId(*pane))));
        assert!(desk.divide("main", Some(splits)).is_err(), "{panes:?}");
    }
    desk.divide("main", Some(Splits::grid(&[PaneId(2), PaneId(1)], 2))).unwrap();
    let stored: Desk = serde_json::from_str(&serde_json::to_string(&desk).unwrap()).unwrap();
    assert_eq!(sketch(&stored), "(2@50 / 1@50)");
}
