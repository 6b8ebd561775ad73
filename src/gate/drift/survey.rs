//! The diagram beside the code as it is in the operator's checkouts.

use crate::code::Reader;
use crate::domain::architecture::{Architecture, Boxes, Chart, Excerpt, Import, draft, wants_a_box};
use crate::domain::prelude::*;
use crate::domain::text::{head, one_line, visible};
use crate::gate::Gate;

/// For how many missing arrows the imports are quoted, and how many for each.
const QUOTED_ARROWS: usize = 100;
const QUOTED_IMPORTS: usize = 8;
/// The lines that are quoted on each side of an import.
const AROUND: u32 = 2;

impl Gate {
    pub fn operators_code(&self) -> Result<Reader> {
        self.reader(&self.checkouts(&Party::Operator))
    }

    pub fn survey(&self, diagram: Architecture) -> Chart {
        let map = self.map_with_proposals();
        let mut files =
            if diagram.components.is_empty() { Vec::new() } else { self.ownership.workspace().files() };
        // Tests need no box.
        let boxes = Boxes::new(&diagram, &map);
        files.retain(|file| !crate::code::is_test_path(&file.path) || boxes.of(file).is_some());
        let mut chart = Chart::survey(diagram, &map, &files);
        if Boxes::new(&chart.diagram, &map).stand_for_code() {
            match self.operators_code().and_then(|reader| Ok((reader.read_all()?, reader))) {
                Ok((all, reader)) => {
                    chart.compare(&map, &all.imports, all.unread, |rank, imports| {
                        let mut apart = imports.to_vec();
                        apart.dedup_by(|next, last| {
                            next.from == last.from && next.line <= last.line + 2 * AROUND
                        });
                        let quoted = apart.iter().take(if rank < QUOTED_ARROWS { QUOTED_IMPORTS } else { 0 });
                        quoted.map(|import| quote(&reader, import)).collect()
                    });
                }
                Err(fault) => chart
                    .unread
                    .push(crate::domain::architecture::Unread { path: ".".to_owned(), cause: fault.message }),
            }
        }
        chart
    }

    /// A diagram of the code as it is.
    pub fn draft(&self) -> Result<String> {
        let reader = self.operators_code()?;
        let mut files = reader.files();
        files.retain(|file| wants_a_box(file, &self.policy.map) && !crate::code::is_test_path(&file.path));
        refuse_if!(
            files.is_empty(),
            "there is no source to draw",
            "write the diagram by hand, or ask the architect to"
        );
        let all = reader.read_all()?;
        let mut text = draft(&one_line(&self.paths.name()), &files, &all.imports)?;
        text.extend(
            crate::domain::architecture::Unread::summary(&all.unread)
                .iter()
                .map(|line| format!("\n  %% {line}")),
        );
        Ok(text)
    }
}

fn quote(reader: &Reader, import: &Import) -> Excerpt {
    let text = reader.text(&import.from).unwrap_or_default();
    let near = (1..).zip(text.lines()).filter(|(number, _)| import.line.abs_diff(*number) <= AROUND);
    let lines = near.map(|(number, line)| (number, visible(&head(line, 200).replace('\t', "    "))));
    Excerpt { import: import.clone(), lines: lines.collect() }
}
