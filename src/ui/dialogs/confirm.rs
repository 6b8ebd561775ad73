//! A question before something that cannot be undone.

use crate::ui::prelude::*;

const WIDTH: u16 = 48;

/// Only the key for yes goes on: an Enter that was meant for a pane must not.
pub struct Confirm {
    pub title: String,
    pub text: String,
    pub calls: Vec<Call>,
}

impl Dialog for Confirm {
    fn title(&self, _: Look) -> String {
        self.title.clone()
    }

    fn size(&self, _: Look, most: Size) -> Size {
        Size { cols: WIDTH, rows: wrap(&self.text, WIDTH.min(most.cols)).len().min(20) as u16 + 2 }
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        vec![(Nav::Accept, "yes"), (Nav::Refuse, "no")]
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        cut_top(&mut area, 1);
        canvas.paragraph(&mut area, &self.text, canvas.look.theme.text);
    }

    fn nav(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        match nav {
            Nav::Accept => std::iter::once(Step::Close).chain(self.calls.drain(..).map(Step::Call)).collect(),
            Nav::Refuse | Nav::Open | Nav::Back => vec![Step::Close],
            _ => Vec::new(),
        }
    }
}
