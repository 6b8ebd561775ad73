use crossterm::event::{KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::term::{InputModes, MouseEncoding, MouseTracking};

fn key(name: &str) -> Key {
    name.parse().unwrap()
}

fn keys(names: &str) -> Vec<Input> {
    names.split_whitespace().map(|name| Input::Key(key(name))).collect()
}

fn decode_pieces<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<Input> {
    let mut decoder = Decoder::default();
    let mut inputs: Vec<_> = pieces.into_iter().flat_map(|piece| decoder.feed(piece)).collect();
    inputs.extend(decoder.flush());
    inputs
}

fn decode(bytes: impl AsRef<[u8]>) -> Vec<Input> {
    decode_pieces([bytes.as_ref()])
}

fn kitty(kitty_flags: u8) -> InputModes {
    InputModes { kitty_flags, ..InputModes::default() }
}

fn xterm(modify_other_keys: u8) -> InputModes {
    InputModes { modify_other_keys, ..InputModes::default() }
}

fn mouse(kind: MouseEventKind, column: u16, row: u16) -> MouseEvent {
    MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }
}

#[test]
fn names_read_back_as_they_are_shown() {
    for name in
        "C-b M-x M-X S-Enter BSpace PPage F5 Space C-Space C-M-Left C-S-a BTab - C-- ^ é Super-k".split(' ')
    {
        assert_eq!(key(name).to_string(), name);
    }
    for (alias, name) in
        [("^B", "C-b"), ("Ctrl+b", "C-b"), ("S-a", "A"), ("S-Tab", "BTab"), ("pgup", "PPage")]
    {
        assert_eq!(key(alias).to_string(), name);
    }
    for text in ["", "C-", "F0", "F99", "hello", "\x1b", "éé"] {
        assert!(text.parse::<Key>().is_err(), "{text:?}");
    }
}

#[test]
fn a_key_is_the_same_in_every_protocol() {
    for (name, spellings) in [
        ("C-b", &["\x02", "\x1b[98;5u", "\x1b[27;5;98~", "\x1b[98;133u", "\x1b[1080::98;5u"][..]),
        ("Escape", &["\x1b", "\x1b[27u", "\x1b[91;5u"]),
        ("Enter", &["\r", "\x1b[13u", "\x1b[57414u", "\x1bOM"]),
        ("S-Enter", &["\x1b[13;2u", "\x1b[27;2;13~"]),
        ("BTab", &["\x1b[Z", "\x1b[9;2u", "\x1b[27;2;9~"]),
        ("%", &["%", "\x1b[27;2;37~", "\x1b[53:37;2u", "\x1b[53;2u"]),
        ("M-X", &["\x1bX", "\x1b[120;4u", "\x1b[27;4;88~"]),
        ("M-[", &["\x1b[", "\x1b[91;3u"]),
        ("C-Space", &["\0", "\x1b[32;5u", "\x1b[50:64;6u"]),
        ("C-_", &["\x1f", "\x1b[47;5u"]),
        ("M-Up", &["\x1b[1;3A", "\x1b\x1b[A", "\x1b[1;3:2A"]),
        ("Home", &["\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~", "\x1b[57423u"]),
        ("F3", &["\x1bOR", "\x1b[13~", "\x1b[[C"]),
        ("S-DC", &["\x1b[3;2~", "\x1b[3$"]),
    ] {
        for bytes in spellings {
            assert_eq!(decode(bytes), keys(name), "{bytes:?}");
        }
    }
}

#[test]
fn each_pane_gets_a_key_in_its_own_encoding() {
    let application = InputModes { application_cursor: true, ..InputModes::default() };
    for (name, modes, bytes) in [
        ("S-Enter", kitty(1), "\x1b[13;2u"),
        ("S-Enter", xterm(1), "\x1b[27;2;13~"),
        ("S-Enter", xterm(0), "\r"),
        ("Enter", kitty(7), "\r"),
        ("Enter", kitty(8), "\x1b[13u"),
        ("Escape", kitty(5), "\x1b[27u"),
        ("Escape", xterm(2), "\x1b"),
        ("A", kitty(7), "A"),
        ("A", kitty(31), "\x1b[97:65;2;65u"),
        ("A", xterm(2), "A"),
        ("C-c", kitty(1), "\x1b[99;5u"),
        ("C-c", xterm(1), "\x03"),
        ("C-c", xterm(2), "\x1b[27;5;99~"),
        ("BTab", kitty(1), "\x1b[9;2u"),
        ("BTab", xterm(2), "\x1b[Z"),
        ("Up", application, "\x1bOA"),
        ("C-Up", application, "\x1b[1;5A"),
        ("F3", kitty(1), "\x1b[13~"),
        ("M-é", xterm(0), "\x1bé"),
        ("Super-c", xterm(0), ""),
    ] {
        assert_eq!(encode_key(key(name), modes), bytes.as_bytes(), "{name} {modes:?}");
    }
}

#[test]
fn a_pane_that_can_tell_ctrl_i_from_tab_is_told() {
    let [Input::Key(pressed)] = decode("\x1b[105;5u")[..] else { panic!("not one key") };
    assert_eq!(pressed, key("Tab"));
    assert_eq!(encode_key(pressed, kitty(1)), b"\x1b[105;5u");
    assert_eq!(encode_key(pressed, xterm(2)), b"\x1b[27;5;105~");
    assert_eq!(encode_key(pressed, xterm(0)), b"\t");
}

#[test]
fn every_ascii_byte_reaches_a_legacy_pane_unchanged() {
    for bytes in (0..0x80).flat_map(|byte| [vec![byte], vec![ESC, byte]]) {
        let sent = decode(&bytes).into_iter().flat_map(|input| match input {
            Input::Key(key) => encode_key(key, InputModes::default()),
            other => panic!("{other:?}"),
        });
        assert_eq!(sent.collect::<Vec<_>>(), bytes);
    }
}

#[test]
fn every_chord_survives_the_modern_protocols() {
    let names = "a Z 5 % é Я Space Enter Escape Tab BSpace Up Home End PPage IC DC F1 F3 F5 F12 F15";
    for (name, bits) in names.split(' ').flat_map(|name| (1..=8).map(move |bits| (name, bits))) {
        let key = Key::new(key(name).code, keyboard::modifiers(bits));
        for modes in [kitty(1), kitty(5), kitty(31), xterm(2)] {
            assert_eq!(decode(encode_key(key, modes)), [Input::Key(key)], "{key} {modes:?}");
        }
    }
}

#[test]
fn replies_are_read_or_swallowed() {
    let stream = "\x1b]11;rgb:1e1e/2020/ffff\x1b\\a\x1b]10;rgb:f/0/8\x07\x1b[?62;4c\x1bP>|kitty\x1b\\\x1b[?1u\
                  \x1b[?2026;2$y\x1b_Gi=1;OK\x1b\\\x1b[24;80R\x1b[97;1:3u\x1b[57441u\x1b\x1b[0n\x1b[I";
    let expected = [
        Input::Reply(Reply::Background([0x1e, 0x20, 0xff])),
        Input::Key(key("a")),
        Input::Reply(Reply::Foreground([255, 0, 0x88])),
        Input::Key(key("Escape")),
        Input::Reply(Reply::Status),
        Input::Focus(true),
    ];
    assert_eq!(decode(stream), expected);
    let endless = format!("\x1b]52;c;{}\x1b\\x", "A".repeat(100_000));
    assert_eq!(decode_pieces(endless.as_bytes().chunks(999)), keys("x"));
}

#[test]
fn a_mouse_report_in_two_pieces_lets_no_escape_out() {
    let report = b"\x1b[<64;10;5M";
    let wheel = [Input::Mouse(mouse(MouseEventKind::ScrollUp, 9, 4))];
    let mut decoder = Decoder::default();
    decoder.feed(b"\x1b");
    let prompt = decoder.patience().unwrap();
    assert_eq!(decoder.flush(), keys("Escape"));
    assert_eq!(decoder.feed(&report[1..]), wheel, "a late rest is not typed");
    for cut in 1..report.len() {
        assert_eq!(decoder.feed(&report[..cut]), []);
        assert!(decoder.patience().unwrap() > 4 * prompt);
        assert_eq!(decoder.feed(&report[cut..]), wheel);
        assert_eq!(decoder.patience(), None);
    }
}

#[test]
fn what_is_typed_after_an_escape_stays_typed() {
    let mut decoder = Decoder::default();
    decoder.feed(b"\x1b\x1b");
    assert_eq!(decoder.flush(), keys("Escape Escape"));
    assert_eq!(decoder.feed(b"[A"), keys("[ A"));
}

#[test]
fn a_pane_gets_only_the_mouse_events_that_it_asked_for() {
    use MouseEventKind::*;
    let modes = |mouse, mouse_encoding| InputModes { mouse, mouse_encoding, ..InputModes::default() };
    let all = modes(MouseTracking::Motion, MouseEncoding::Sgr);
    let (left, right) = (MouseButton::Left, MouseButton::Right);
    let kinds = [Down(right), ScrollLeft, Up(right), Drag(left), Moved];
    for kind in kinds {
        let event = MouseEvent { modifiers: KeyModifiers::CONTROL, ..mouse(kind, 300, 2) };
        assert_eq!(decode(encode_mouse(event, all)), [Input::Mouse(event)]);
    }
    let heard = |tracking| {
        let modes = modes(tracking, MouseEncoding::Sgr);
        kinds.iter().filter(|kind| !encode_mouse(mouse(**kind, 0, 0), modes).is_empty()).count()
    };
    let levels = [MouseTracking::Off, MouseTracking::Press, MouseTracking::PressRelease, MouseTracking::Drag];
    assert_eq!(levels.map(heard), [0, 2, 3, 4]);
    let far = mouse(Up(left), 300, 0);
    assert_eq!(encode_mouse(far, modes(MouseTracking::Drag, MouseEncoding::Legacy)), b"\x1b[M#\xff!");
    assert_eq!(encode_mouse(far, modes(MouseTracking::Drag, MouseEncoding::Utf8)), "\x1b[M#ō!".as_bytes());
    let pager = InputModes { alternate_screen: true, ..InputModes::default() };
    assert_eq!(encode_mouse(mouse(ScrollDown, 0, 0), pager), b"\x1b[B\x1b[B\x1b[B");
}

#[test]
fn a_paste_of_twelve_megabytes_is_one_paste() {
    let text = format!("{}\x1b[31m\x02\r", "é line\n".repeat(1000)).repeat(1500).into_bytes();
    let stream = [PASTE_START, &text, PASTE_END, b"x"].concat();
    assert!(decode_pieces(stream.chunks(4093)) == [Input::Paste(text), Input::Key(key("x"))]);
}

#[test]
fn a_paste_cannot_end_its_own_bracket() {
    let bracketed = InputModes { bracketed_paste: true, ..InputModes::default() };
    let text = "a\x1b[201~b\x1b[20\x1b[201~1~c\u{9b}201~\r".as_bytes();
    assert_eq!(encode_paste(text, bracketed), b"\x1b[200~abc\r\x1b[201~");
    assert_eq!(encode_paste(b"a\nb", InputModes::default()), b"a\nb");
}

#[test]
fn words_are_keys_or_else_text() {
    let words = ["echo C-c", "Space", "é", "C-m", "C-c"].map(String::from);
    assert_eq!(encode_words(&words, kitty(1)), "echo C-c é\r\x1b[99;5u".as_bytes());
    assert_eq!(Key::from(KeyCode::Enter), key("C-m"));
}

#[test]
fn named_keys_send_what_tmux_sends() {
    // Recorded from tmux 3.3a. Home and End differ on purpose: they follow xterm's terminfo.
    let names = "C-Space C-h C-j C-[ C-\\ C-^ C-? M-A C-M-a M-Enter M-BSpace S-Up C-M-Down C-End \
                 NPage C-PPage IC S-DC F1 S-F1 C-F5 F11 F12";
    let sent = "\0 \x08 \n \x1b \x1c \x1e \x7f \x1bA \x1b\x01 \x1b\r \x1b\x7f \x1b[1;2A \x1b[1;7B \x1b[1;5F \
                \x1b[6~ \x1b[5;5~ \x1b[2~ \x1b[3;2~ \x1bOP \x1b[1;2P \x1b[15;5~ \x1b[23~ \x1b[24~";
    let ours: Vec<_> = names.split(' ').map(|name| encode_key(key(name), InputModes::default())).collect();
    assert_eq!(ours.join(&b' '), sent.as_bytes());
}

#[test]
fn focus_is_reported_only_on_request() {
    assert_eq!(encode_focus(true, InputModes::default()), b"");
    assert_eq!(encode_focus(false, InputModes { focus_events: true, ..InputModes::default() }), b"\x1b[O");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn how_reads_cut_the_bytes_changes_nothing(
        parts in prop::collection::vec(prop_oneof![
            any::<u8>().prop_map(|byte| vec![byte]),
            "\x1b|\x1b[\\[O\\]P_\\\\]|\x1b\\[20[01]~|[0-9;:<]{1,6}[u~MmAZn$]?|\x1b]11;rgb:|[é語/]".prop_map(String::into_bytes),
        ], 0..24),
        size in 1..5usize,
    ) {
        let bytes = parts.concat();
        prop_assert_eq!(decode_pieces(bytes.chunks(size)), decode(&bytes));
    }
}
