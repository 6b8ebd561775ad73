//! The small dialogs that name, move and close panes and windows.

use super::confirm::Confirm;
use super::form::{Field, Form, Values};
use crate::app::control::KillServer;
use crate::app::layout::{ClosePane, MovePane, RenamePane, RenameWindow};
use crate::domain::windows::Window;
use crate::ui::prelude::*;

fn closing(pane: &Pane) -> Call {
    Call::of(ClosePane { name: pane.name.clone() })
}

/// Asks first, unless the pane's program has ended.
pub fn close_pane(pane: &Pane) -> Step {
    if pane.exit().is_some() {
        return closing(pane).into();
    }
    let text = match pane.agent {
        Some(_) => "The agent stops. Its folder and its conversation are kept, and it can be started again.",
        None => "Its program ends, and its scrollback is lost.",
    };
    Step::open(Confirm {
        title: format!("Close {}?", pane.name),
        text: text.into(),
        calls: vec![closing(pane)],
    })
}

pub fn close_window(window: &Window, world: &World) -> Step {
    let panes: Vec<_> = window.panes().iter().filter_map(|pane| world.panes.get(*pane)).collect();
    let names: Vec<_> = panes.iter().map(|pane| pane.name.as_str()).collect();
    let text = format!("This ends {}.", names.join(", "));
    Step::open(Confirm {
        title: format!("Close window {}?", window.name),
        text,
        calls: panes.into_iter().map(closing).collect(),
    })
}

pub fn kill_server(world: &World) -> Step {
    let text = "Every agent and every pane ends. Detaching leaves them running.".into();
    Step::open(Confirm {
        title: format!("Stop fleet {}?", world.name),
        text,
        calls: vec![Call::of(KillServer {})],
    })
}

pub fn rename_pane(pane: &Pane) -> Step {
    let (name, field) = (pane.name.clone(), Field::new("Name", "a name").required(true).holding(&pane.name));
    let rename = move |form: &mut Values| Ok(RenamePane { name: name.clone(), to: form.take()? });
    Form::new("Rename the pane", vec![field], rename).open()
}

pub fn rename_window(window: &Window) -> Step {
    let name = window.name.clone();
    let field =
        Field::new("Name", &name).required(true).holding(if window.has_default_name() { "" } else { &name });
    let rename = move |form: &mut Values| Ok(RenameWindow { name: name.clone(), to: form.take()? });
    Form::new("Rename the window", vec![field], rename).open()
}

pub fn move_pane(pane: &Pane, world: &World) -> Step {
    let names: Vec<_> = world.windows.all().iter().map(|window| window.name.as_str()).collect();
    let field = Field::new("Window", &format!("{}, or a new name", names.join(", "))).required(true);
    let (title, name) = (format!("Move {}", pane.name), pane.name.clone());
    Form::new(title, vec![field], move |form| Ok(MovePane { name: name.clone(), window: form.take()? }))
        .open()
}
