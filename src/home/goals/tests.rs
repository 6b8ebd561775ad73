use super::*;

const PLAIN: &str = "Status: active\nOwner: api-\n\n# Fast paging\nUsers wait.\n\nCriterion: p99 under 200 ms\n\n\
                     ## Steps\n- [x] Measure\n- [ ] Add an index\n\n## Log\n- measured\n";

fn goal(text: &str) -> Goal {
    Goal::parse("paging", text, Timestamp::UNIX_EPOCH, "paging.md").unwrap().0
}

#[test]
fn every_way_of_writing_a_goal_gives_the_same_goal() {
    let gist = |goal: Goal| {
        let steps: Vec<_> = goal.steps.into_iter().map(|step| (step.text, step.done)).collect();
        (goal.title, goal.status, goal.owner, goal.criterion, steps)
    };
    for text in [
        "---\ntitle: \"Fast paging\"\nowner: API\ncriterion: p99 under 200 ms\n---\n* [X] Measure\n* [] Add an index",
        "# Fast paging\n**Owner:** @api\n**Status:** In-Progress\n## Done when\np99 under 200 ms\n## Plan:\n1. ✅ Measure\n2) Add an index\n   - on date\n",
        "## Fast paging\n- Владелец: api\n\nКритерий:\np99 under 200 ms\n\nШаги:\n- [х] Measure\n- Add an index\n",
        "<!-- Owner: db\n- [ ] no -->\n#Fast paging\nOwner: api\nDone when: p99 under 200 ms\n```\n- [ ] no\n```\n## Login\n☑ Measure\n☐ Add an index",
    ] {
        assert_eq!(gist(goal(text)), gist(goal(PLAIN)), "{text}");
    }
}

#[test]
fn a_note_cannot_pass_for_a_step_or_a_header() {
    let before = goal(PLAIN);
    let text =
        sheet::advanced(PLAIN, before.next(), "done\n## Steps\n- [ ] more\rStatus: dropped\n<!--\n```");
    let after = goal(&sheet::advanced(&text, None, "last"));
    assert_eq!((after.steps_done(), after.steps.len(), after.status), (2, 2, Status::Active));
    assert_eq!(after.latest.as_deref(), Some("last"));
}

#[test]
fn a_digest_is_the_gist_and_a_sample_has_none() {
    assert_eq!(
        digest(PLAIN),
        "Fast paging (1 of 2 steps done)\nUsers wait.\nDone when: p99 under 200 ms\nNext: Add an index\nLast: measured"
    );
    assert_eq!(
        digest("# Now\n\nShip it.\n\nMore.\n## Empty\n## Why\n- money\n"),
        "# Now\nShip it.\n## Why\n- money"
    );
    assert_eq!(digest(include_str!("../../../config/home/goals/sample.md")), "");
    assert_eq!(loops::open_text(include_str!("../../../config/home/OPEN-LOOPS.md")), "");
}

#[test]
fn only_open_loops_are_given() {
    let text = "# Loops\n- [x] paid\n  late\n- call Ann\n  about tax\n- ~~gone~~\n\n## Закрыто\n- old\n";
    assert_eq!(loops::open_text(text), "- call Ann\n  about tax\n");
    let text = loops::opened(text, "write");
    let open = loops::parse(&text);
    assert_eq!(loops::open_text(&loops::closed(&text, open.find("ann").unwrap())), "- [ ] write\n");
}
