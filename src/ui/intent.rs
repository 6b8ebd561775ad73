//! What the screen asks of the server, and what its parts ask of the screen.

use super::prelude::*;
use crate::app::Verb;

/// Something for the server to do on behalf of one client.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// The operator's key, click or paste.
    Type {
        pane: PaneId,
        bytes: Vec<u8>,
    },
    /// Input that does not count as typing: focus events and mouse motion.
    Report {
        pane: PaneId,
        bytes: Vec<u8>,
    },
    /// A verb, called as the operator. Its result goes to [`super::Ui::on_result`] with the tag.
    Call {
        verb: &'static str,
        args: Value,
        tag: Tag,
    },
    /// Text for the paste buffer and the terminal's clipboard.
    Copy(String),
    /// Set this key of the person's `config.yaml`.
    Remember(&'static str, String),
    Detach,
    /// Attach to the fleet of this project instead.
    Switch(PathBuf),
    Demo,
    /// Forget what the terminal is thought to show.
    Redraw,
}

/// Where the result of a call goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag {
    /// The dialog that waits for it.
    pub(super) dialog: Option<u32>,
    /// The result names a pane or an agent, which takes the focus.
    pub(super) follow: bool,
    /// The verb whose result is to be shown, as its command would print it.
    pub(super) shown: Option<&'static str>,
}

/// A request from a dialog, a panel or an action.
pub(super) enum Step {
    Do(Action),
    Open(Box<dyn Dialog>),
    /// Closes the dialog that asks.
    Close,
    Focus(PaneId),
    Call(Call),
    Paste(String),
    Say(String),
    /// Draws this client in a theme, or with none in the configured one again.
    Wear(Option<Box<Theme>>),
    Send(Intent),
}

impl Step {
    pub fn open(dialog: impl Dialog + 'static) -> Self {
        Self::Open(Box::new(dialog))
    }
}

/// A verb and its arguments.
#[derive(Clone, Debug)]
pub(super) struct Call {
    pub verb: &'static str,
    pub args: Value,
    pub follow: bool,
    /// The dialog that makes the call gets its result, and takes no order until then.
    pub is_awaited: bool,
    pub is_shown: bool,
    pub effect: ReadOnly,
}

/// What a read-only client does with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ReadOnly {
    /// It is refused.
    Changes,
    /// It is made.
    Reads,
    /// It only notes that the operator looked, and is left out.
    Notes,
}

impl Call {
    pub fn of<V: Verb>(verb: V) -> Self {
        Self::by_name(V::NAME, serde_json::json!(verb))
    }

    /// For the palette, which knows verbs only by the catalog.
    pub fn by_name(verb: &'static str, args: Value) -> Self {
        Self { verb, args, follow: false, is_awaited: false, is_shown: false, effect: ReadOnly::Changes }
    }

    /// Gives the focus to the pane or agent that the result names.
    pub fn followed(self) -> Self {
        Self { follow: true, ..self }
    }

    /// It changes nothing, so a read-only client may make it.
    pub fn reading(self) -> Self {
        Self { effect: ReadOnly::Reads, ..self }
    }

    pub fn awaited(self) -> Self {
        Self { is_awaited: true, ..self }
    }
}

impl From<Call> for Step {
    fn from(call: Call) -> Self {
        Self::Call(call)
    }
}

impl<V: Verb> From<V> for Step {
    fn from(verb: V) -> Self {
        Self::Call(Call::of(verb))
    }
}
