use std::collections::HashMap;

use proptest::prelude::*;

use super::*;
use crate::domain::architecture::tests::seeded;

fn diagram(count: usize, relations: &[(usize, usize, bool)]) -> Architecture {
    let boxes = (0..count).map(|id| format!("Component(c{id}, \"C\")\n"));
    let arrow = |(from, to, is_mutual): &(usize, usize, bool)| {
        format!("{}Rel(c{}, c{}, \"uses\")\n", if *is_mutual { "Bi" } else { "" }, from % count, to % count)
    };
    let text: String =
        ["C4Component\n".to_owned()].into_iter().chain(boxes).chain(relations.iter().map(arrow)).collect();
    Architecture::parse(&text).unwrap()
}

fn covers(frame: &Frame, (x, y): Point) -> bool {
    (frame.x..frame.x + frame.width).contains(&x) && (frame.y..frame.y + frame.height).contains(&y)
}

/// Checks that a drawing can be read in only one way, and returns how often its wires cross.
fn check(layers: &Layers, flow: Flow, room: Point) -> usize {
    let sizes: Vec<Point> = (0..layers.boxes as i32).map(|id| (9 + id % 7, 4)).collect();
    let drawing = layers.draw(flow, &sizes, room);
    let mut cells = HashMap::<Point, [Option<usize>; 2]>::new();
    for ((arrow, path), wire) in layers.arrows.iter().zip(&drawing.paths).zip(&drawing.wires) {
        let (dx, dy) = if flow == Flow::Right { (1, 0) } else { (0, 1) };
        let (first, last) = (path[0], path[path.len() - 1]);
        assert!(covers(&drawing.frames[arrow.start], (first.0 - dx, first.1 - dy)));
        assert!(covers(&drawing.frames[arrow.end], (last.0 + dx, last.1 + dy)));
        for &[a, b] in path.array_windows().filter(|[a, b]| a != b) {
            assert!(a.0 == b.0 || a.1 == b.1, "a slanting line");
            for point in
                (a.0.min(b.0)..=a.0.max(b.0)).flat_map(|x| (a.1.min(b.1)..=a.1.max(b.1)).map(move |y| (x, y)))
            {
                assert!(!drawing.frames.iter().any(|frame| covers(frame, point)), "a wire through a box");
                let user = cells.entry(point).or_default()[usize::from(a.0 == b.0)].get_or_insert(*wire);
                assert_eq!(user, wire, "two wires on one line at {point:?}");
            }
        }
    }
    for (place, a) in drawing.frames.iter().enumerate() {
        let is_apart = |b: &Frame| {
            a.x + a.width <= b.x || b.x + b.width <= a.x || a.y + a.height <= b.y || b.y + b.height <= a.y
        };
        assert!(a.x >= 0 && a.y >= 0 && drawing.frames[..place].iter().all(is_apart));
    }
    cells.values().filter(|users| matches!(users, [Some(a), Some(b)] if a != b)).count()
}

#[test]
fn a_tree_is_drawn_with_no_crossing() {
    let branches =
        [(0, 5), (0, 3), (5, 1), (3, 2), (5, 4), (3, 6), (2, 7), (1, 8)].map(|(from, to)| (from, to, false));
    let layers = Layers::of(&diagram(9, &branches));
    assert_eq!([Flow::Right, Flow::Down].map(|flow| check(&layers, flow, (200, 50))), [0, 0]);
}

#[test]
fn boxes_with_no_arrows_form_a_grid() {
    let drawing = Layers::of(&diagram(25, &[])).draw(Flow::Right, &[(20, 4); 25], (190, 40));
    assert!(drawing.size.0 <= 190 && drawing.size.1 <= 40, "{:?}", drawing.size);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_wire_meets_a_box_or_joins_another(
        count in 1..26_usize,
        relations in prop::collection::vec((0..26_usize, 0..26_usize, prop::bool::weighted(0.1)), 0..45),
        room in (0..220, 0..60),
    ) {
        let layers = Layers::of(&diagram(count, &relations));
        check(&layers, Flow::Right, room);
        check(&layers, Flow::Down, room);
    }
}
