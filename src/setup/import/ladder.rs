//! A kit's wake ladder.

use super::source::{get, word};
use super::{Import, kit};
use crate::domain::prelude::*;
use crate::domain::secrets;
use crate::home::ladder;

const FROM: &str = "wake/ladder.json";

/// Takes each step that fleet can run, with the file that it reads.
pub fn import(import: &mut Import) -> Result<()> {
    let data = import.data(FROM);
    if data.is_null() {
        return Ok(());
    }
    let mut lines = String::new();
    for (number, step) in (1..).zip(data.as_array().or(get(&data, "steps").as_array()).into_iter().flatten())
    {
        let keys =
            ["id", "kind", "title", "max", "src", "cmd", "timeout", "on", "manual", "coord_only", "lint"];
        let set = keys.iter().map(|key| ((*key).to_owned(), get(step, key).clone()));
        let mut kept = Value::Object(set.filter(|(_, value)| !value.is_null()).collect());
        if let Some(src) = word(step, "src") {
            kept["src"] = json!(kit::bring(import, src)?);
        }
        let (line, place) = (format!("  - {kept}\n"), format!("{FROM} step {number}"));
        match (secrets::find(&line), ladder::parse(&format!("steps:\n{lines}{line}"), Path::new(FROM))) {
            (Some((_, kind)), _) => import.report.leave(place, format!("it holds {kind}")),
            (_, Err(fault)) => import.report.leave(place, fault.cause()),
            (None, Ok(_)) => {
                import.leave_other_keys(&place, step, &keys);
                lines += &line;
            }
        }
    }
    if lines.is_empty() {
        import.report.leave(FROM, "it has no step that fleet can take, so the stock ladder holds");
        return Ok(());
    }
    import.put(FROM, "wake/ladder.yaml", &format!("steps:\n{lines}"))
}
