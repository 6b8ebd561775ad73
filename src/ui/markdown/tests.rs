use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::style::Modifier;

use super::*;

const SAMPLE: &str = "\
# Paging
The last page is *wrong* when
`total % size` is 0. See [the spec](spec.md).

## Plan
1. Find the cause, which hides in a long line
   - in `paging.rs`
2. Mend it

- [x] Reproduce
- [ ] Test

> Never trust
>
> an offset.

<!-- a
comment -->

### Fix
```diff
-a / b

+a.div_ceil(b) // a line too long to fit
```

| Case | Pages | Why |
|---|--:|---|
| empty | 0 | nothing |
| exact | 12 | it divides with no rest |
";

fn rendered(text: &str, width: u16) -> Rendered {
    render(text, width, &Theme::default(), &Glyphs::UNICODE)
}

fn rows(text: &str, width: u16) -> Vec<String> {
    rendered(text, width).lines.iter().map(|line| line.to_string().trim_end().to_owned()).collect()
}

#[test]
fn a_document_is_laid_out() {
    let expected = "\
Paging
──────────────────────────────────

The last page is wrong when total
% size is 0. See the spec
(spec.md).

Plan
──────────────────────────────────
1. Find the cause, which hides in
   a long line
   • in paging.rs
2. Mend it

• [✓] Reproduce
• [ ] Test

│ Never trust
│
│ an offset.

Fix
 -a / b

 +a.div_ceil(b) // a line too lon
 g to fit

Case  │ Pages │ Why
──────┼───────┼───────────────────
empty │     0 │ nothing
──────┼───────┼───────────────────
exact │    12 │ it divides with no
      │       │ rest";
    assert_eq!(rows(SAMPLE, 34).join("\n"), expected);
}

#[test]
fn a_source_line_leads_to_its_row() {
    let (document, rows) = (rendered(SAMPLE, 34), rows(SAMPLE, 34));
    for (line, start) in
        [(1, "Paging"), (4, "Plan"), (7, "   • in"), (20, "Fix"), (24, " +a.div"), (30, "exact")]
    {
        assert!(rows[document.row_of(line)].starts_with(start), "line {line}");
    }
    assert_eq!((document.row_of(0), document.row_of(999)), (0, rows.len() - 1));
    assert_eq!(rendered("", 10).row_of(3), 0);
}

#[test]
fn no_width_loses_a_letter() {
    let letters = |width| {
        let prose = SAMPLE.split_once("| Case").unwrap().0;
        rows(prose, width).concat().chars().filter(|c| c.is_alphabetic()).collect::<String>()
    };
    (0..50).for_each(|width| assert_eq!(letters(width), letters(200), "{width}"));
}

#[test]
fn styles_nest() {
    let document = rendered("> **a *b* `c`**", 20);
    let style = |text: &str| document.lines[0].iter().find(|span| span.content == text).unwrap().style;
    assert_eq!(style("b").add_modifier, Modifier::BOLD | Modifier::ITALIC);
    assert_eq!((style("b").fg, style("c").bg), (Some(Theme::default().muted), Some(Theme::default().bar)));
}

#[test]
fn a_table_too_wide_for_columns_becomes_records() {
    let table =
        "| Name | Owner | Notes |\n|-|-|-|\n| paging-rs | api-team | |\n| pool | db | slow at night |";
    assert_eq!(
        rows(table, 20),
        ["Name: paging-rs", "Owner: api-team", "", "Name: pool", "Owner: db", "Notes: slow at night"]
    );
}

#[test]
fn wide_text_wraps_by_cells_and_tabs_line_up() {
    assert_eq!(rows("日本語の文。次です", 10), ["日本語の", "文。次です"]);
    assert_eq!(rows("```\nab\tc\n```", 20), [" ab  c"]);
}

#[test]
fn what_only_looks_like_markup_is_kept() {
    assert_eq!(rows("to <branch><br>Vec<u8>", 20), ["to <branch>", "Vec<u8>"]);
    assert_eq!(rows("a\n\n---\n### b\n---", 3), ["a", "", "───", "", "b", "───"]);
    assert_eq!(rows("---\nid: 1\n---\ntext", 20), [" id: 1", "", "text"]);
}

#[test]
fn the_fallback_adds_nothing_but_ascii() {
    let document = render(SAMPLE, 34, &Theme::default(), &Glyphs::ASCII);
    assert!(document.lines.iter().all(|line| line.to_string().is_ascii()));
}

#[test]
fn endless_nesting_still_shows_the_text() {
    for opener in ["> ", "- "] {
        assert!(rows(&format!("{}deep", opener.repeat(5000)), 30).iter().any(|row| row.ends_with("deep")));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_fits_the_width_and_holds_no_control(
        text in "(\n|\n\n|> |- |12\\. |# |```|\\||\n\\|a\\|語\\|\n\\|-\\|-:\\|\n|[*`\\[\\]()<> ]|word |語|😀|[\t\r\x1b\u{9b}\u{301}]|&#27;|<br>){0,60}",
        width in 0..40u16,
    ) {
        for line in rendered(&text, width).lines {
            prop_assert!(line.width() <= usize::from(width.max(MIN_WIDTH)), "{line:?}");
            prop_assert!(!line.to_string().contains(char::is_control), "{line:?}");
        }
    }
}
