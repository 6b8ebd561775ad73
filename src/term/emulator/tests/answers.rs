//! Queries, modes, and what programs report.

use std::path::Path;

use super::streams::recording;
use super::terminal;
use crate::term::emulator::TermEvent;
use crate::term::{HostColors, InputModes, MouseEncoding, MouseTracking};

#[track_caller]
fn check(query: &str, expected: &str) {
    assert_eq!(String::from_utf8(terminal(80, 24, query).take_replies()).unwrap(), expected);
}

fn state(output: &str) -> Option<String> {
    let reports: String = output.split(' ').map(|report| format!("\x1b]7501;state={report}\x1b\\")).collect();
    terminal(80, 24, reports).status().map(|status| status.state.clone())
}

#[test]
fn queries_are_answered_in_the_order_asked() {
    check("\x1b[?u\x1b]7501;?\x07\x1b[5n\x1b[c", "\x1b[?0u\x1b]7501;?\x1b\\\x1b[0n\x1b[?62;22;52c");
    check("\x1b[>c\x1b[>q", concat!("\x1b[>1;277;0c\x1bP>|fleet ", env!("CARGO_PKG_VERSION"), "\x1b\\"));
    check("\x1b[3;99Hx\x1b[6n\x1b[5;9r\x1b[?6h\n\x1b[?6n", "\x1b[3;80R\x1b[?2;1R");
    check("\x1b[?2026$p\x1b[?7$p\x1b[?1016$p\x1b[4$p", "\x1b[?2026;2$y\x1b[?7;1$y\x1b[?1016;0$y\x1b[4;2$y");
    check("\x1b[18t\x1b[16t\x1b[14t", "\x1b[8;24;80t\x1b[6;16;8t\x1b[4;384;640t");
    check("\x1b[>4;2m\x1b[?4m", "\x1b[>4;2m");
    check("\x1b[1;48;2;1;2;3m\x1bP$qm\x1b\\", "\x1bP1$r0;1;48:2::1:2:3m\x1b\\");
    check("\x1bP+q436f;7878\x1b\\", "\x1bP1+r436F=323536\x1b\\\x1bP0+r\x1b\\");
    check("\x1b]4;1;?;2;red;110;?\x07", "\x1b]4;1;rgb:cdcd/0000/0000\x07\x1b]4;110;rgb:8787/afaf/d7d7\x07");
}

#[test]
fn the_title_and_the_clipboard_cannot_be_read_back() {
    check("\x1b]2;rm -r\x07\x1b[21t\x1b]52;c;aGk=\x07\x1b]52;c;?\x07", "");
}

#[test]
fn colours_are_always_answered_and_are_the_hosts_once_known() {
    let mut terminal = terminal(80, 24, "\x1b]11;?\x1b\\");
    assert_eq!(terminal.take_replies(), b"\x1b]11;rgb:0000/0000/0000\x1b\\");
    terminal.set_host_colors(HostColors { foreground: Some([1, 2, 3]), background: Some([0xfa; 3]) });
    terminal.set_host_colors(HostColors::default());
    terminal.feed(b"\x1b]10;?;?\x07");
    assert_eq!(terminal.take_replies(), b"\x1b]10;rgb:0101/0202/0303\x07\x1b]11;rgb:fafa/fafa/fafa\x07");
}

#[test]
fn a_program_that_asks_is_told_only_of_a_change_between_dark_and_light() {
    let mut terminal = terminal(80, 24, "\x1b[?2031h");
    for shade in [0x10, 0xf0, 0xff] {
        terminal.set_host_colors(HostColors { foreground: None, background: Some([shade; 3]) });
    }
    assert_eq!(terminal.take_replies(), b"\x1b[?997;2n");
}

#[test]
fn each_screen_has_its_own_stack_of_keyboard_flags() {
    let flags = |output| terminal(80, 24, output).modes().kitty_flags;
    assert_eq!(flags("\x1b[>1u\x1b[>7u\x1b[<u"), 1);
    assert_eq!(flags("\x1b[>1u\x1b[=6;2u\x1b[=2;3u"), 5);
    assert_eq!(flags("\x1b[>1u\x1b[<9u"), 0);
    assert_eq!(flags("\x1b[>1u\x1b[?1049h"), 0);
    assert_eq!(flags("\x1b[>1u\x1b[?1049h\x1b[>7u\x1b[?1049l"), 1);
}

#[test]
fn claude_codes_modes_and_dialog_are_read() {
    let terminal = terminal(120, 40, recording("claude-permission"));
    let expected = InputModes {
        alternate_screen: true,
        bracketed_paste: true,
        focus_events: true,
        mouse: MouseTracking::Motion,
        mouse_encoding: MouseEncoding::Sgr,
        kitty_flags: 5,
        modify_other_keys: 2,
        ..InputModes::default()
    };
    assert_eq!(terminal.modes(), expected);
    let status = terminal.status().unwrap();
    assert_eq!((status.state.as_str(), status.kind.as_deref()), ("blocked", Some("permission")));
    assert_eq!(status.message.as_deref(), Some("approve Write: /tmp/demo/project/notes.txt"));
}

#[test]
fn a_blocked_part_wins_over_the_root_status_until_it_is_cleared() {
    let codex = terminal(120, 40, recording("codex-trust"));
    assert_eq!(codex.status().unwrap().id.as_deref(), Some("startup/trust"));
    assert_eq!(state("idle working:id=a").as_deref(), Some("idle"));
    assert_eq!(state("blocked:id=a/b idle").as_deref(), Some("blocked"));
    assert_eq!(state("idle blocked:id=a done:id=a").as_deref(), Some("idle"));
    assert_eq!(state("idle blocked:id=a/b clear:id=a").as_deref(), Some("idle"));
    assert_eq!(state("idle blocked:id=ab clear:id=a").as_deref(), Some("blocked"));
    assert_eq!(state("idle blocked:id=a clear"), None);
    let crowd: String = (0..200).map(|n| format!(" working:id={n}")).collect();
    assert_eq!(state(&format!("idle{crowd}")).as_deref(), Some("idle"));
}

#[test]
fn titles_and_folders_hold_no_controls() {
    assert_eq!(terminal(80, 24, "\x1b]0;a;b\r\n\u{9b}c\x07").title(), "a;bc");
    assert_eq!(terminal(80, 24, "\x1b]2;shell\x07\x1b[22;0t\x1b]2;vim\x07\x1b[23;0t").title(), "shell");
    let terminal = terminal(80, 24, "\x1b]7;file://host/a%20b/100%\x07\x1b]7;file:///x%1b\x07");
    assert_eq!(terminal.cwd(), Some(Path::new("/a b/100%")));
}

#[test]
fn events_tell_each_thing_once() {
    let output = "\x07\x07\x1b]52;c;aMOp\r\nbGxv\x07\x1b]9;4;1;50\x07\x1b]9;done\x07\x1b]777;notify;Gemini;ready\x07\
                  \x1b]7501;state=idle\x07\x1b[?2004h\x1b]2;a\x07";
    let mut terminal = terminal(80, 24, output);
    let expected = [
        TermEvent::Bell,
        TermEvent::Clipboard("héllo".into()),
        TermEvent::Notification("done".into()),
        TermEvent::Notification("Gemini: ready".into()),
        TermEvent::ModesChanged,
        TermEvent::TitleChanged,
        TermEvent::StatusChanged,
    ];
    assert_eq!(terminal.take_events(), expected);
    terminal.feed(b"\x1b]7501;state=idle\x07\x1b[?2004h\x1b]2;a\x07");
    assert_eq!(terminal.take_events(), []);
}

#[test]
fn a_synchronised_update_lasts_until_either_side_ends_it() {
    let mut terminal = terminal(80, 24, "\x1b[?2026h\x1b[?2026l");
    assert!(!terminal.synchronizing());
    terminal.feed(b"\x1b[?2026h");
    assert!(terminal.synchronizing());
    terminal.end_synchronizing();
    assert!(!terminal.synchronizing());
}
