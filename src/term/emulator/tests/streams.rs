//! Output to test with: recordings of real programs, and random sequences.

use std::fs;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::domain::Size;

/// Each recording's name, and the size that it was made at.
pub const RECORDINGS: [(&str, Size); 10] = {
    let (small, large) = (Size { cols: 80, rows: 24 }, Size { cols: 120, rows: 40 });
    [
        ("bash", small),
        ("htop", small),
        ("less", small),
        ("nano", small),
        ("tmux", small),
        ("vim", small),
        ("claude-permission", large),
        ("codex-permission", large),
        ("codex-trust", large),
        ("gemini-permission", large),
    ]
};

pub fn recording(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/streams/{name}.raw")))
        .unwrap()
}

fn one_of(texts: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(texts).prop_map(String::from)
}

pub fn size() -> impl Strategy<Value = Size> {
    (2..24_u16, 1..9_u16).prop_map(|(cols, rows)| Size { cols, rows })
}

/// A piece of a log: text, a line's end, or a change of pen.
pub fn log_step() -> impl Strategy<Value = String> {
    let sgr = one_of(&[
        "",
        "0",
        "1",
        "2",
        "3",
        "4",
        "7",
        "8",
        "9",
        "22",
        "23",
        "24",
        "27",
        "28",
        "29",
        "31",
        "39",
        "44",
        "49",
        "92",
        "103",
        "1;35",
        "38;5;200",
        "48;5;17",
        "38;2;1;2;3",
        "38:2::9:8:7",
        "48:2:4:5:6",
        "38:5:3",
        "4:3",
        "4:0",
        "58;5;1",
        "58;2;1;3;4",
        "58:2::1:3:4",
    ]);
    prop_oneof![
        8 => vec(select(&b"abcqxlk  ."[..]), 1..20).prop_map(|text| String::from_utf8(text).unwrap()),
        3 => one_of(&["é", "漢", "😀", "─", "\u{301}", "\u{fffd}"]),
        5 => one_of(&["\r\n", "\r\n", "\r\n", "\t"]),
        4 => sgr.prop_map(|params| format!("\x1b[{params}m")),
        1 => one_of(&["\x1b]8;;http://a/;b\x07", "\x1b]8;id=1;file:///c\x1b\\", "\x1b]8;;\x1b\\", "\x1b]8;;\x07"]),
    ]
}

/// A piece of output that every terminal knows.
pub fn step() -> impl Strategy<Value = String> {
    prop_oneof![
        12 => log_step(),
        6 => (0..7_u16, select(&b"@ABCDEFGILMPSTXZ`abde"[..])).prop_map(|(n, action)| format!("\x1b[{n}{}", action as char)),
        2 => (0..10_u16, 0..26_u16).prop_map(|(row, col)| format!("\x1b[{row};{col}H")),
        1 => (0..4_u16, 2..10_u16).prop_map(|(top, bottom)| format!("\x1b[{top};{bottom}r")),
        3 => one_of(&["\n", "\r", "\x08", "\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[1J", "\x1b[2J", "\x1bD", "\x1bE", "\x1bM"]),
        3 => one_of(&[
            "\x1b7", "\x1b8", "\x1b[s", "\x1b[u", "\x1bH", "\x1b[g", "\x1b[3g", "\x1b(0", "\x1b(B", "\x1b)0", "\x0e", "\x0f",
            "\x1b[4h", "\x1b[4l", "\x1b[?7l", "\x1b[?7h", "\x1b[?6h", "\x1b[?6l\x1b[H", "\x1b[?1049h", "\x1b[?1049l", "\x1b[r",
            "\x1b[?25l", "\x1b[?25h",
        ]),
    ]
}

/// Output that may also be odd, extreme or broken.
pub fn wild_stream() -> impl Strategy<Value = Vec<u8>> {
    let odd = one_of(&[
        "⚠\u{fe0f}",
        "\u{fe0f}",
        "\u{fe0e}",
        "⌚",
        "👩\u{200d}💻",
        "🇩🇪",
        "\u{17d8}",
        "\u{fdd0}",
        "\u{85}",
        "1\u{fe0f}\u{20e3}",
        "\u{301}\u{302}\u{303}\u{304}\u{305}\u{306}\u{307}\u{308}\u{309}\u{e0067}",
        "\x1bc",
        "\x1b[!p",
        "\x1b#8",
        "\x1b[3J",
        "\x1b[?47h",
        "\x1b[?47l",
        "\x1b[?1048h",
        "\x1b[?1048l",
        "\x1b[20h",
        "\x1b[>5u",
        "\x1b[<u",
        "\x1b[>4;2m",
        "\x1b[6n",
        "\x1b[?1002;1006;2004;2026h",
        "\x1b]2;a;b\x07",
        "\x1b[22t",
        "\x1b[23t",
        "\x1b]7501;state=idle\x07",
        "\x1bP$qm\x1b\\",
        "\x1b]7;file://h/a%ff\x07",
        "\x1b",
        "\x1b[",
        "\x1b]",
        "\x1b_",
        "\x18",
    ]);
    let piece = prop_oneof![
        24 => step().prop_map(String::into_bytes),
        6 => odd.prop_map(String::into_bytes),
        1 => (b'@'..=b'~').prop_map(|action| format!("\x1b[99999;65535{}", action as char).into_bytes()),
        1 => vec(any::<u8>(), 1..5),
    ];
    vec(piece, 0..120).prop_map(|pieces| pieces.concat())
}

pub fn cuts() -> impl Strategy<Value = Vec<Index>> {
    vec(any::<Index>(), 0..60)
}

/// `stream` in pieces, as reads might deliver it.
pub fn cut<'a>(stream: &'a [u8], cuts: &[Index]) -> Vec<&'a [u8]> {
    let mut edges: Vec<usize> =
        cuts.iter().map(|cut| cut.index(stream.len() + 1)).chain([0, stream.len()]).collect();
    edges.sort_unstable();
    edges.windows(2).map(|pair| &stream[pair[0]..pair[1]]).collect()
}
