//! The screen by itself: state, keys, state.

mod invariants;
mod layouts;
mod rig;

use serde_json::json;

use self::rig::Rig;
use super::*;
use crate::domain::windows::Placement;

fn typed(pane: PaneId, text: &str) -> Vec<Intent> {
    text.bytes().map(|byte| Intent::Type { pane, bytes: vec![byte] }).collect()
}

#[test]
fn a_key_for_a_pane_asks_for_no_draw_and_an_idle_screen_for_no_tick() {
    let mut rig = Rig::new(200, 50);
    rig.fleet.agent("api", "live", "");
    rig.fleet.mail("m1", "operator", "api", "hello");
    let pane = rig.fleet.pane("api", Placement::First);
    rig.press("h i");
    assert_eq!(rig.intents, typed(pane, "hi"));
    assert!(!rig.ui.take_dirty());
    assert_eq!(rig.ui.next_tick(&rig.fleet.world()), None);
}

#[test]
fn an_age_ticks_only_as_often_as_its_text_changes() {
    let mut rig = Rig::busy(200, 50, "hello");
    let start = rig.fleet.now;
    for (waited, due) in [(1500, 2), (88_500, 120)] {
        rig.wait(waited);
        rig.draw();
        assert_eq!(rig.ui.next_tick(&rig.fleet.world()), Some(Span::seconds(due).after(start)));
    }
}

#[test]
fn sixteen_tiles_fit_without_the_hud() {
    let mut rig = Rig::new(200, 50);
    rig.ui = Ui::new(View::default(), false, false);
    (0..16).for_each(|n| _ = rig.fleet.pane(&format!("p{n}"), Placement::First));
    rig.draw();
    assert_eq!(rig.ui.shown().filter(|(_, size)| size.cols >= 40 && size.rows >= 8).count(), 16);
}

#[test]
fn tiles_too_small_for_agents_become_tabs_of_one_size() {
    let mut rig = Rig::busy(80, 24, "hello");
    rig.shows("2 api");
    let whole = Size { cols: 80, rows: 22 };
    assert_eq!(rig.ui.shown().collect::<Vec<_>>(), [(PaneId(1), whole)]);
    assert_eq!([2, 4].map(|pane| rig.ui.would_show(PaneId(pane))), [Some(whole), None]);
}

#[test]
fn what_is_typed_while_a_pane_opens_goes_to_that_pane_or_to_none() {
    let mut rig = Rig::new(80, 24);
    rig.fleet.pane("old", Placement::First);
    rig.press("C-b c l s");
    let new = rig.fleet.pane("new", Placement::NewWindow);
    rig.answer(Ok(json!({"name": "new"})));
    assert_eq!(std::mem::take(&mut rig.intents), typed(new, "ls"));
    rig.press("C-b c r m");
    rig.answer(Err(Refusal::new("no more terminals", "close one")));
    assert_eq!(rig.intents, []);
    rig.shows("no more terminals");
}

#[test]
fn a_refused_form_keeps_its_text_and_shows_why() {
    let mut rig = Rig::busy(80, 24, "hello");
    rig.press("C-b m H i Enter a C-j b Enter Enter");
    let sent = rig.answer(Err(Refusal::new("the disk is full", "make room")));
    assert_eq!(
        sent,
        ("send_message", json!({"to": "overview-", "priority": "normal", "subject": "Hi", "body": "a\nb"}))
    );
    rig.shows("the disk is full");
    rig.press("Escape");
    rig.shows("again discards");
    rig.press("Enter");
    assert_eq!(rig.answer(Ok(json!({"id": "m9", "thread": "m9"}))), sent);
    rig.shows("Sent");
}

#[test]
fn one_key_settles_each_need() {
    let cases = [
        ("y", "answer_permission", json!({"name": "api", "allow": true})),
        ("n", "answer_permission", json!({"name": "api", "allow": false})),
        ("j 2", "reply_to_thread", json!({"thread": "m2", "body": "Postgres", "close": false})),
        ("j j x", "read_thread", json!({"thread": "m2"})),
        ("j j j y", "approve_agent", json!({"prefix": "web-"})),
        ("j j j n", "reject_agent", json!({"prefix": "web-"})),
        ("G k y", "trust", json!({"digest": "d1"})),
        ("G x", "dismiss", json!({"id": "need5"})),
    ];
    for (keys, verb, args) in cases {
        let mut rig = Rig::busy(80, 24, "hello");
        rig.press(&format!("C-b a {keys}"));
        assert_eq!(rig.answer(Ok(json!({}))), (verb, args));
    }
}

#[test]
fn a_yes_does_not_land_on_a_need_that_slid_under_it() {
    let mut rig = Rig::busy(80, 24, "hello");
    rig.press("C-b a j j j");
    rig.draw();
    rig.fleet.needs.remove(3);
    rig.press("y");
    assert_eq!(rig.intents, []);
    rig.wait(600);
    rig.press("y");
    assert_eq!(rig.answer(Ok(json!({}))).0, "trust");
}

#[test]
fn after_a_shutdown_one_key_resumes() {
    let mut rig = Rig::new(80, 24);
    rig.fleet.need("3 panes were running", NeedKind::Resume);
    rig.press("y");
    assert_eq!(rig.answer(Ok(json!({}))).0, "resume");
}

#[test]
fn a_document_does_not_open_under_the_fingers() {
    let mut rig = Rig::new(80, 24);
    let pane = rig.fleet.pane("sh", Placement::First);
    rig.press("a");
    rig.ui.open_document("spec.md");
    rig.press("e");
    assert_eq!(rig.intents, typed(pane, "ae"));
    rig.fleet.now = rig.ui.next_tick(&rig.fleet.world()).unwrap();
    rig.shows("spec.md");
}

#[test]
fn the_first_run_starts_nothing_by_itself_and_says_how_to_get_a_cli() {
    let mut rig = Rig::new(80, 24);
    rig.shows("Start claude here");
    assert_eq!(rig.intents, []);
    rig.press("3");
    rig.shows("Read this project.");
    rig.press("C-s");
    let (verb, args) = rig.answer(Ok(json!({})));
    assert_eq!((verb, &args["harness"]), ("start_architect", &json!("claude")));
    rig.fleet.harnesses.remove(0);
    rig.shows("npm install -g @openai/codex");
    rig.press("2");
    assert_eq!(rig.intents, [Intent::Demo]);
}

#[test]
fn a_pane_larger_than_its_tile_is_cropped_round_its_cursor() {
    let mut rig = Rig::new(40, 12);
    let pane = rig.fleet.pane("wide", Placement::First);
    rig.fleet.panes.get_mut(pane).unwrap().pinned = Some(Size { cols: 200, rows: 50 });
    rig.draw();
    rig.fleet.feed(pane, "corner\x1b[40;150Hhere");
    let screen = rig.screen();
    let cursor = rig.frame.cursor.unwrap();
    let row: String =
        screen.lines().nth(cursor.row.into()).unwrap().chars().take(cursor.col.into()).collect();
    assert!(row.ends_with("here") && !screen.contains("corner"), "{screen}");
}

#[test]
fn the_focus_stays_in_its_window_when_a_pane_closes() {
    let mut rig = Rig::busy(200, 50, "hello");
    rig.press("C-b 2 C-b 4 C-b 3");
    rig.draw();
    rig.fleet.windows.remove(PaneId(3));
    rig.fleet.panes.remove(PaneId(3));
    rig.draw();
    assert_eq!(rig.ui.focused(), Some(PaneId(2)));
}

#[test]
fn the_palette_makes_a_form_for_a_verb() {
    let mut rig = Rig::busy(120, 40, "hello");
    rig.press("C-b : p a n e Space r e s i z e Enter");
    rig.shows("fleet pane resize");
    rig.press("s h Enter - 5 Enter Enter");
    assert_eq!(rig.answer(Ok(json!({}))), ("resize_pane", json!({"name": "sh", "cols": -5})));
}

#[test]
fn synchronized_keys_reach_every_plain_pane_of_the_window_and_no_agent() {
    let mut rig = Rig::busy(200, 50, "hello");
    let other = rig.fleet.pane("other", Placement::First);
    rig.press("C-b 3 C-b : s y n c h r o Enter x");
    assert_eq!(rig.intents, [typed(PaneId(3), "x"), typed(other, "x")].concat());
    rig.shows("typing in all panes");
}

#[test]
fn letters_go_to_the_pane_after_the_wheel_has_scrolled_a_panel() {
    let mut rig = Rig::busy(200, 50, "hello");
    rig.draw();
    rig.mouse(crossterm::event::MouseEventKind::ScrollDown, 5, 12);
    rig.shows("Enter read");
    rig.press("x");
    assert_eq!(rig.intents, typed(PaneId(1), "x"));
}

#[test]
fn a_long_absence_is_summed_up_and_a_short_one_is_not() {
    for (minutes, is_summed_up) in [(2, false), (20, true)] {
        let mut rig = Rig::busy(80, 24, "Seen already");
        rig.draw();
        rig.send(Input::Focus(false));
        rig.fleet.mail("m3", "db", "api", "Index added");
        rig.wait(minutes * 60_000);
        rig.send(Input::Focus(true));
        if rig.screen().contains("shows what happened while you were away") {
            rig.press("C-b u");
        }
        let screen = rig.screen();
        let has = ["While you were away (20m)", "1 message"].map(|text| screen.contains(text));
        assert!(has == [is_summed_up; 2], "{screen}");
    }
}

#[test]
fn a_key_for_a_queue_that_has_just_emptied_reaches_no_pane() {
    let mut rig = Rig::busy(80, 24, "hello");
    rig.press("C-b a");
    rig.draw();
    rig.fleet.needs.clear();
    rig.press("y");
    assert_eq!(rig.intents, []);
    rig.fleet.now = rig.ui.next_tick(&rig.fleet.world()).unwrap();
    rig.press("y");
    assert_eq!(rig.intents, typed(PaneId(1), "y"));
}

#[test]
fn a_tried_theme_ends_with_its_picker_and_a_chosen_one_once_the_config_has_it() {
    let mut rig = Rig::busy(80, 24, "hello");
    rig.press("C-b : t h e m e s Enter Down");
    rig.draw();
    assert!(rig.ui.worn.is_some());
    rig.press("C-b o");
    assert!(rig.ui.worn.is_none());
    rig.press("C-b : t h e m e s Enter Down Enter");
    rig.fleet.prefs.theme = *rig.ui.worn.clone().unwrap();
    rig.draw();
    assert!(rig.ui.worn.is_none());
}

#[test]
fn escape_warns_of_text_that_was_typed_and_not_of_text_that_was_there() {
    let mut rig = Rig::busy(80, 24, "several words");
    rig.press("C-b j h i Escape");
    rig.shows("again discards");
    rig.press("Escape C-b g e");
    rig.shows("Change overview");
    rig.press("Escape");
    assert!(rig.ui.dialogs.is_empty());
}
