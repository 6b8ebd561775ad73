//! Steering the attached clients from outside.

use crate::app::ForClients;
use crate::app::prelude::*;
use crate::domain::windows::Layout;

/// Show a pane, in every attached client and in the next to attach.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct FocusPane {
    /// The name of a pane or an agent.
    name: String,
}

impl Verb for FocusPane {
    type Output = Named;
    const NAME: &str = "focus_pane";
    const COMMAND: &[&str] = &["focus"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Named> {
        let pane = cx.panes.find(&self.name)?;
        let name = pane.name.clone();
        cx.effect(Effect::Clients(ForClients::Focus(pane.id)));
        Outcome::done(Named { name })
    }
}

/// Arrange the panes, in every attached client and in the next to attach.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SetLayout {
    /// How to arrange them.
    #[arg(value_enum)]
    layout: Layout,
}

output! { LayoutSet { layout: Layout } }

impl Verb for SetLayout {
    type Output = LayoutSet;
    const NAME: &str = "set_layout";
    const COMMAND: &[&str] = &["layout"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<LayoutSet> {
        cx.effect(Effect::Clients(ForClients::Layout(self.layout)));
        Outcome::done(LayoutSet { layout: self.layout })
    }
}
