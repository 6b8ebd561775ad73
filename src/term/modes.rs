//! How a pane's program has asked to be sent its input.

use serde::{Deserialize, Serialize};

/// The modes that decide how keys, pastes and the mouse are encoded for a pane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InputModes {
    pub application_cursor: bool,
    pub application_keypad: bool,
    pub bracketed_paste: bool,
    pub focus_events: bool,
    pub alternate_screen: bool,
    pub mouse: MouseTracking,
    pub mouse_encoding: MouseEncoding,
    /// The kitty keyboard flags in force; 0 when the protocol is off.
    pub kitty_flags: u8,
    /// xterm's modifyOtherKeys level, 0 to 2.
    pub modify_other_keys: u8,
}

/// Which mouse events a program wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseTracking {
    #[default]
    Off,
    /// Mode 9.
    Press,
    /// Mode 1000.
    PressRelease,
    /// Mode 1002.
    Drag,
    /// Mode 1003.
    Motion,
}

/// How mouse events are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseEncoding {
    #[default]
    Legacy,
    /// Mode 1005.
    Utf8,
    /// Mode 1006.
    Sgr,
}
