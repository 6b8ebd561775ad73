//! Measuring, wrapping and disarming text. All of it may come from an agent or a file.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::term::outer::is_harmful;
use crate::ui::prelude::*;

/// The marks of fleet's own, each above its stand-in for a terminal that shows only ASCII.
const MARKS: [&str; 2] =
    ["─━│┃╭╮╰╯┏┓┗┛├┤└△▲●◇◆○◌■✓✗✎±→←↑↓…·›‹▌•—–’‘“”", "-=|#++++####++`!!*o+z~#vx~%><^v~-><>*--''\"\""];

/// What is shown for a grapheme, and in how many cells. A control character, or one that reorders
/// text, shows as a mark: hiding it would let a command look like another.
pub fn shown(grapheme: &str, ascii: bool) -> (&str, u16) {
    match grapheme {
        "\t" | "\n" | "\r\n" => (" ", 1),
        _ if grapheme.contains(is_harmful) => (if ascii { "?" } else { "\u{fffd}" }, 1),
        _ if grapheme.is_ascii() => (grapheme, 1),
        _ => {
            let cells = grapheme.width().min(2);
            if !ascii {
                return (grapheme, cells as u16);
            }
            let place = MARKS[0].chars().position(|mark| grapheme.starts_with(mark));
            (place.map_or("?", |place| &MARKS[1][place..=place]), cells as u16)
        }
    }
}

/// The cells that `text` takes.
pub fn width(text: &str) -> u16 {
    const MOST: usize = u16::MAX as usize / 2;
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.len().min(MOST) as u16;
    }
    text.graphemes(true).take(MOST).map(|grapheme| shown(grapheme, false).1).sum()
}

pub fn line_width(line: &Line) -> u16 {
    line.spans.iter().fold(0, |sum, span| sum.saturating_add(width(&span.content)))
}

/// `text` in rows of at most `cols`, broken at spaces where it can be. Nothing is left out.
pub fn wrap(text: &str, cols: u16) -> Vec<String> {
    let mut rows = Vec::new();
    for line in text.lines() {
        let line = line.replace('\t', "    ");
        let (mut start, mut used, mut space) = (0, 0_u16, None);
        for (at, grapheme) in line.grapheme_indices(true) {
            let cells = shown(grapheme, false).1;
            while used + cells > cols && at > start && (grapheme != " " || used > cols) {
                let end = space.take().unwrap_or(at);
                rows.push(line[start..end].trim_end_matches(' ').to_owned());
                (start, used) = (end, width(&line[end..at]));
            }
            used += cells;
            if grapheme == " " {
                space = Some(at + 1);
            }
        }
        rows.push(line[start..].trim_end_matches(' ').to_owned());
    }
    rows
}

/// `text` in at most `cols`, less its middle if need be: names that differ often do so at their ends.
pub fn cut_middle(text: &str, cols: usize) -> String {
    let letters: Vec<_> = text.graphemes(true).collect();
    if letters.len() <= cols.max(3) {
        return text.to_owned();
    }
    let (start, end) = (cols.max(3) / 2, (cols.max(3) - 1) / 2);
    format!("{}…{}", letters[..start].concat(), letters[letters.len() - end..].concat())
}

/// `line` with the characters at `indices` in `style`.
pub fn highlighted(line: &Line, indices: &[u32], style: Style) -> Line<'static> {
    let graphemes =
        line.spans.iter().flat_map(|span| span.content.graphemes(true).map(|text| (text, span.style)));
    let mut passed = 0;
    let styled = |(text, own): (&str, Style)| {
        let start = passed;
        passed += text.chars().count() as u32;
        Span::styled(text.to_owned(), if indices.contains(&start) { own.patch(style) } else { own })
    };
    graphemes.take(500).map(styled).collect()
}

/// Whether `text` holds every word of `filter`, in any case.
pub fn has_words(text: &str, filter: &str) -> bool {
    let text = text.to_lowercase();
    filter.split_whitespace().all(|word| text.contains(&word.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mark_has_a_stand_in() {
        assert_eq!(MARKS[0].chars().count(), MARKS[1].len());
        assert_eq!([shown("╭", true), shown("▲", true), shown("世", true)], [("+", 1), ("!", 1), ("?", 2)]);
    }

    #[test]
    fn wrapping_breaks_at_spaces_and_loses_nothing() {
        assert_eq!(wrap("one two three\n\n  four", 7), ["one two", "three", "", "  four"]);
        assert_eq!(wrap("a bcdefgh 世界世", 4), ["a", "bcde", "fgh", "世界", "世"]);
        assert_eq!(wrap("世界", 0), ["世", "界"]);
    }
}
