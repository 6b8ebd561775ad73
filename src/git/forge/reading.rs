//! What a forge's commands print: JSON as `gh` gives it, or in the plainer form of `config/reference/fleet.yaml`.

use serde_json::Value;

use crate::domain::CommitId;
use crate::domain::merge::pull::{Check, Checks, Decision, PullState, Remark, Sighting};
use crate::domain::text::digest;

/// The first of these pointers at which there is a text or a number.
fn text(value: &Value, pointers: &[&str]) -> Option<String> {
    pointers.iter().find_map(|pointer| match value.pointer(pointer)? {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

fn word(value: &Value, pointers: &[&str]) -> String {
    text(value, pointers).unwrap_or_default().to_lowercase()
}

fn items<'a>(value: &'a Value, keys: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    keys.iter().filter_map(|key| value[key].as_array()).flatten()
}

/// The last address in some output.
pub fn address(printed: &str) -> Option<String> {
    let is_address =
        |word: &&str| word.contains("://") && word.starts_with(char::is_alphabetic) && word.len() < 2000;
    printed
        .split(|c: char| c.is_whitespace() || c.is_control() || c == '"')
        .rfind(is_address)
        .map(str::to_owned)
}

/// The pull request that `find` found. One from a fork's branch of the same name is somebody else's.
pub fn found(printed: &str) -> Option<String> {
    let Ok(listed) = serde_json::from_str::<Vec<Value>>(printed) else { return address(printed) };
    listed
        .iter()
        .filter(|pull| pull["isCrossRepository"] != true)
        .find_map(|pull| address(pull["url"].as_str()?))
}

pub fn sighting(printed: &str) -> Result<Sighting, String> {
    let said: Value = serde_json::from_str(printed).map_err(|error| format!("printed no JSON: {error}"))?;
    let state = match word(&said, &["/state"]).as_str() {
        "open" | "opened" | "locked" => PullState::Open,
        "merged" => PullState::Merged,
        "closed" if said["merged"] == true => PullState::Merged,
        "closed" => PullState::Closed,
        _ => return Err("gave no `state` of open, merged or closed".to_owned()),
    };
    let commit = |pointers| {
        text(&said, pointers)
            .filter(|id| (7..=64).contains(&id.len()) && id.chars().all(|c| c.is_ascii_hexdigit()))
            .map(CommitId::new)
    };
    let is_sent = |review: &&Value| word(review, &["/state"]) != "pending";
    let stands = |review: &&Value| word(review, &["/state"]) != "dismissed";
    Ok(Sighting {
        state,
        head: commit(&["/headRefOid", "/head"]),
        merge_commit: commit(&["/mergeCommit/oid", "/merge_commit"]),
        review: match word(&said, &["/reviewDecision", "/review"]).as_str() {
            "approved" => Some(Decision::Approved),
            "changes_requested" => Some(Decision::ChangesRequested),
            _ => None,
        },
        checks: latest_checks(&said),
        conflicts: word(&said, &["/mergeable"]) == "conflicting" || said["conflicts"] == true,
        remarks: items(&said, &["reviews", "comments"])
            .filter(is_sent)
            .filter(stands)
            .filter_map(remark)
            .collect(),
        unqueued: None,
        has_reviews: items(&said, &["reviews"]).any(|review| is_sent(&review)),
    })
}

/// The id and the reason of a removal from the merge queue, if that is the last thing that the queue did.
pub fn removal(printed: &str) -> Option<(String, String)> {
    let said: Value = serde_json::from_str(printed).ok()?;
    let event = said.pointer("/data/resource/timelineItems/nodes/0").unwrap_or(&said);
    let why = text(event, &["/reason"]).unwrap_or("it gave no reason".to_owned());
    text(event, &["/id"]).filter(|_| !why.eq_ignore_ascii_case("merged")).map(|id| (id, why))
}

/// The checks, less the runs that a later run has replaced.
fn latest_checks(said: &Value) -> Vec<Check> {
    // A run that has yet to start is the latest, and `gh` dates it in the year 1.
    let start = |run| text(run, &["/startedAt"]).map(|at| (at.starts_with("0001"), at));
    let runs: Vec<_> =
        items(said, &["statusCheckRollup", "checks"]).map(|run| (check(run), start(run))).collect();
    let is_latest =
        |(run, at): &&(Check, _)| !runs.iter().any(|(other, later)| other.name == run.name && later > at);
    runs.iter().filter(is_latest).map(|(run, _)| run.clone()).collect()
}

fn check(said: &Value) -> Check {
    let state = match word(said, &["/conclusion", "/state"]).as_str() {
        "success" | "passed" | "neutral" | "skipped" => Checks::Passed,
        "failure" | "failed" | "error" | "timed_out" | "startup_failure" | "action_required" => {
            Checks::Failed
        }
        // A run is cancelled when a later push replaces it, which is nothing to mend.
        _ => Checks::Pending,
    };
    let name = [text(said, &["/workflowName"]), text(said, &["/name", "/context"])];
    let name = name.into_iter().flatten().collect::<Vec<_>>().join(" / ");
    Check { name, state, url: text(said, &["/detailsUrl", "/targetUrl", "/url"]) }
}

/// Nothing for one with no words, such as a bare approval, or one that a maintainer has hidden.
fn remark(said: &Value) -> Option<Remark> {
    let asks = word(said, &["/state"]) == "changes_requested";
    let body = text(said, &["/body"]).or(asks.then(|| "(requested changes)".to_owned()));
    let body = body.filter(|_| said["isMinimized"] != true)?;
    let line = text(said, &["/line", "/original_line"]).map(|line| format!(":{line}")).unwrap_or_default();
    let place = text(said, &["/path"]).map(|path| path + &line);
    let author = text(said, &["/author/login", "/user/login", "/author"]).unwrap_or("someone".to_owned());
    let id = text(said, &["/id"]).unwrap_or_else(|| digest(format!("{author}\n{body}").as_bytes(), 16));
    // An edited review is news again. An edited comment is not, since bots rewrite theirs at every push.
    let is_edited = said["includesCreatedEdit"] == true && said["state"].is_string();
    let id = if is_edited { format!("{id}:{}", digest(body.as_bytes(), 8)) } else { id };
    Some(Remark { id, author, place, body })
}

/// The comments in a JSON list, or in one for each page.
pub fn remarks(printed: &str) -> Result<Vec<Remark>, String> {
    let pages: Result<Vec<Vec<Value>>, _> = serde_json::Deserializer::from_str(printed).into_iter().collect();
    Ok(pages
        .map_err(|error| format!("printed no JSON list: {error}"))?
        .iter()
        .flatten()
        .filter_map(remark)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_read_is_never_a_merge() {
        for printed in ["", "merged", "[]", "{}", r#"{"state": "unmerged"}"#, r#"{"merged": true}"#] {
            assert!(sighting(printed).is_err(), "{printed}");
        }
        assert_eq!(sighting(r#"{"state": "MERGED", "head": "--all"}"#).unwrap().head, None);
    }

    #[test]
    fn a_forks_pull_request_is_not_ours() {
        let fork = r#"{"url": "https://f/1", "isCrossRepository": true}"#;
        assert_eq!(found(&format!("[{fork}]")), None);
        assert_eq!(found(&format!(r#"[{fork}, {{"url": "https://f/2"}}]"#)).unwrap(), "https://f/2");
        assert_eq!(found("Found it:\nhttps://f/3\n").unwrap(), "https://f/3");
    }

    #[test]
    fn comments_are_read_from_every_page() {
        let read = remarks(
            r#"[{"id": 1, "body": "a", "path": "x", "line": null, "original_line": 4}][{"body": "b"}]"#,
        );
        let [first, second] = read.unwrap().try_into().unwrap();
        assert_eq!(
            (first.id.as_str(), first.place.as_deref(), second.body.as_str()),
            ("1", Some("x:4"), "b")
        );
    }
}
