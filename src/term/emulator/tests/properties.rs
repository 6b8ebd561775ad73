//! What holds for any output at all.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::streams::{cut, cuts, log_step, size, wild_stream};
use super::{HISTORY, all_lines, seeded, state};
use crate::term::emulator::Terminal;

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn where_reads_are_cut_makes_no_difference(size in size(), stream in wild_stream()) {
        let (mut whole, mut cut) = (Terminal::new(size, HISTORY), Terminal::new(size, HISTORY));
        whole.feed(&stream);
        stream.chunks(1).for_each(|byte| cut.feed(byte));
        prop_assert_eq!(state(&whole), state(&cut));
        prop_assert_eq!(whole.take_replies(), cut.take_replies());
    }

    #[test]
    fn rows_that_stay_packed_equal_rows_written_to_cells(
        size in size(),
        stream in prop_oneof![wild_stream(), vec(log_step(), 0..200).prop_map(|steps| steps.concat().into_bytes())],
        cuts in cuts(),
    ) {
        let (mut fast, mut slow) = (Terminal::new(size, HISTORY), Terminal::new(size, HISTORY));
        slow.screen.grid.streaming = false;
        for piece in cut(&stream, &cuts[..cuts.len() / 8]) {
            fast.feed(piece);
            slow.feed(piece);
            prop_assert_eq!(state(&fast), state(&slow));
        }
    }

    #[test]
    fn every_row_that_changes_is_damaged(size in size(), stream in wild_stream(), cuts in cuts()) {
        let mut terminal = Terminal::new(size, 5);
        for piece in cut(&stream, &cuts) {
            terminal.take_damage();
            let before: Vec<_> = (0..size.rows).map(|row| terminal.row(row)).collect();
            terminal.feed(piece);
            let damage = terminal.take_damage();
            for row in (0..size.rows).filter(|&row| !damage.contains(row)) {
                prop_assert_eq!(&terminal.row(row), &before[usize::from(row)]);
            }
        }
    }

    #[test]
    fn a_restored_terminal_carries_on_the_same(size in size(), stream in wild_stream(), at: Index) {
        let (before, after) = stream.split_at(at.index(stream.len() + 1));
        let mut original = Terminal::new(size, HISTORY);
        original.feed(before);
        original.take_replies();
        let saved = serde_json::to_string(&original.snapshot()).unwrap();
        let mut restored = Terminal::restore(serde_json::from_str(&saved).unwrap(), HISTORY);
        prop_assert_eq!(state(&original), state(&restored));
        original.feed(after);
        restored.feed(after);
        prop_assert_eq!(state(&original), state(&restored));
        prop_assert_eq!(original.take_replies(), restored.take_replies());
    }

    #[test]
    fn resizing_loses_no_text(
        first in size(), steps in vec(log_step(), 0..150), sizes in vec(size(), 1..5), limit in 0..30_usize,
    ) {
        let mut terminal = Terminal::new(first, limit);
        terminal.feed(steps.concat().as_bytes());
        let text = terminal.text_with_history();
        for size in sizes {
            terminal.resize(size);
            prop_assert_eq!(&terminal.text_with_history(), &text);
        }
    }

    #[test]
    fn resizing_there_and_back_keeps_the_styles_and_the_cursor(
        first in size(), other in size(), steps in vec(log_step(), 0..150),
    ) {
        let output = steps.concat().replace('\t', " ") + "\x1b[mend";
        let (mut still, mut resized) = (Terminal::new(first, HISTORY), Terminal::new(first, HISTORY));
        still.feed(output.as_bytes());
        resized.feed(output.as_bytes());
        resized.resize(other);
        resized.resize(first);
        let [still, resized] = [still, resized].map(|mut terminal| {
            terminal.feed(b"!");
            let mut lines = all_lines(&terminal);
            while lines.pop_if(|line| line.cells.is_empty()).is_some() {}
            // Whether a line ends in blanks that fill rows of their own depends on the width.
            let cells = lines.iter().flat_map(|line| line.cells.clone()).filter(|cell| cell.symbol() != " ");
            (terminal.text_with_history(), cells.collect::<Vec<_>>())
        });
        prop_assert_eq!(still, resized);
    }

    #[test]
    fn rows_stay_well_formed_through_any_output_and_resize(rounds in vec((size(), wild_stream()), 1..4)) {
        let mut terminal = Terminal::new(rounds[0].0, 20);
        for (size, stream) in rounds {
            terminal.resize(size);
            terminal.feed(&stream);
            let (col, row) = terminal.cursor_position();
            prop_assert!(col < size.cols && row < size.rows);
            for line in all_lines(&terminal) {
                prop_assert!(line.cells.len() <= usize::from(size.cols), "{line:?}");
                prop_assert!(!line.text().contains(char::is_control), "{line:?}");
                let wide: Vec<_> = line.cells.iter().map(|cell| cell.is_wide()).collect();
                let halves: Vec<_> = line.cells.iter().map(|cell| cell.symbol().is_empty()).collect();
                prop_assert_eq!([&[false], &wide[..]].concat(), [&halves[..], &[false]].concat());
            }
        }
    }
}
