//! Panes and windows.

mod arrange;
mod clients;
mod panes;

pub use self::arrange::{DivideWindow, MovePane, RenameWindow, SwapPanes};
pub use self::panes::{
    ClosePane, EditDocument, EditScrollback, RenamePane, RerunPane, RunPane, SendKeys, StartedPane,
    run_in_window,
};
use crate::app::prelude::*;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        50: panes::RunPane, clients::FocusPane, panes::ClosePane, clients::SetLayout, panes::CapturePane,
            panes::SendKeys, panes::RerunPane, panes::RenamePane, panes::EditScrollback;
        55: arrange::ResizePane, arrange::SwapPanes, arrange::MovePane, arrange::ListWindows,
            arrange::RenameWindow, arrange::DivideWindow, panes::EditDocument
    },
    ..Feature::NONE
};
