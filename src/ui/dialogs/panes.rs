//! The small dialogs that name, move and close panes and windows.

use serde_json::json;

use super::confirm::Confirm;
use super::form::{Field, Form};
use crate::domain::windows::Window;
use crate::panes::Pane;
use crate::ui::World;
use crate::ui::intent::{Call, Step};

fn closing(pane: &Pane) -> Call {
    Call::new("close_pane", json!({"name": pane.name}))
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
        calls: vec![Call::new("kill_server", json!({}))],
    })
}

pub fn rename_pane(pane: &Pane) -> Step {
    let field = Field::new("to", "Name", "a name").required(true).holding(&pane.name);
    Step::open(Form::new(
        "Rename the pane",
        Call::new("rename_pane", json!({"name": pane.name})),
        vec![field],
    ))
}

pub fn rename_window(window: &Window) -> Step {
    let field = Field::new("to", "Name", &window.name).required(true).holding(if window.has_default_name() {
        ""
    } else {
        &window.name
    });
    Step::open(Form::new(
        "Rename the window",
        Call::new("rename_window", json!({"name": window.name})),
        vec![field],
    ))
}

pub fn move_pane(pane: &Pane, world: &World) -> Step {
    let names: Vec<_> = world.windows.all().iter().map(|window| window.name.as_str()).collect();
    let field =
        Field::new("window", "Window", &format!("{}, or a new name", names.join(", "))).required(true);
    Step::open(Form::new(
        format!("Move {}", pane.name),
        Call::new("move_pane", json!({"name": pane.name})),
        vec![field],
    ))
}
