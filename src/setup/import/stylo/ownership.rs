//! The ownership map.

use serde_json::{Map, Value, json};

use crate::domain::ownership::{FILE, Pattern};
use crate::domain::{Prefix, Refusal};
use crate::setup::import::source::{entries, get};
use crate::setup::import::{Import, config};

/// Takes each owner and pattern that is sound, and returns the owners.
pub fn import(import: &mut Import) -> Result<Vec<Prefix>, Refusal> {
    let data = import.data(FILE);
    let (mut owners, mut map) = (Vec::new(), Map::new());
    for (name, given) in entries(get(&data, "owners")) {
        let Ok(owner) = name.parse::<Prefix>().map_err(|cause| import.report.leave(FILE, cause)) else {
            continue;
        };
        let mut patterns = map.get(owner.as_str()).and_then(Value::as_array).cloned().unwrap_or_default();
        for pattern in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice) {
            match pattern.as_str().map(str::parse::<Pattern>) {
                Some(Ok(_)) => patterns.push(pattern.clone()),
                Some(Err(cause)) => import.report.leave(FILE, cause),
                None => import.report.leave(FILE, format!("{pattern}, under {owner}, is no pattern")),
            }
        }
        map.insert(owner.to_string(), patterns.into());
        owners.push(owner);
    }
    import.leave_other_keys(FILE, &data, &["owners"]);
    if owners.is_empty() {
        if !data.is_null() {
            import.report.leave(FILE, "it names no owner");
        }
    } else if import.paths.project.join(FILE).exists() {
        import.report.leave(FILE, format!("the repo has its own {FILE}, which is the one in force"));
    } else {
        // Its gate exempts these two without saying so.
        let text = config::render(&json!({"owners": map, "exempt": ["tests/**", "docs/**"]}), 0);
        import.put(FILE, FILE, &text)?;
    }
    Ok(owners)
}
