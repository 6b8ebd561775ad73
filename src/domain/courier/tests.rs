use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const TYPED: Doorbell = Doorbell::Typed { submit_delay: Duration::from_secs(1) };

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn idle(second: i64, doorbell: Doorbell) -> Sight {
    Sight {
        now: at(second),
        waiting: Some(Mode::NextPrompt),
        doorbell,
        activity: Activity::Idle,
        input_box: InputBox::Empty,
        last_key: None,
    }
}

#[test]
fn a_typed_ring_waits_for_the_operators_hands_and_looks_before_enter() {
    let mut courier = Courier::default();
    let after_key = |second| Sight { last_key: Some(at(0)), ..idle(second, TYPED) };
    assert_eq!(courier.step(&after_key(1)), CourierStep::Wait(Some(at(2))));
    assert_eq!(courier.step(&after_key(2)), CourierStep::TypeRing);
    assert_eq!(courier.step(&Sight { input_box: InputBox::Dialog, ..after_key(3) }), CourierStep::Wait(None));
    assert_eq!(courier.step(&Sight { input_box: InputBox::Draft, ..after_key(9) }), CourierStep::PressEnter);
}

#[test]
fn a_key_between_the_ring_and_enter_leaves_the_box_to_the_operator() {
    let mut courier = Courier::default();
    assert_eq!(courier.step(&idle(0, TYPED)), CourierStep::TypeRing);
    let typed_on = Sight { input_box: InputBox::Draft, last_key: Some(at(1)), ..idle(9, TYPED) };
    assert_eq!(courier.step(&typed_on), CourierStep::Wait(None));
}

#[test]
fn enter_is_pressed_again_for_a_ring_that_stays_in_the_box_untouched() {
    let mut courier = Courier::default();
    let draft = |second| Sight { input_box: InputBox::Draft, ..idle(second, TYPED) };
    assert_eq!(courier.step(&idle(0, TYPED)), CourierStep::TypeRing);
    assert_eq!(courier.step(&draft(1)), CourierStep::PressEnter);
    assert_eq!(courier.step(&draft(2)), CourierStep::Wait(Some(at(6))));
    assert_eq!(courier.clone().step(&Sight { last_key: Some(at(3)), ..draft(6) }), CourierStep::Wait(None));
    assert_eq!(courier.step(&draft(6)), CourierStep::PressEnter);
}

#[test]
fn an_agent_that_never_takes_its_mail_is_rung_four_times_and_once_more_for_new_mail() {
    let mut courier = Courier::default();
    let rings = |courier: &mut Courier, seconds: std::ops::Range<i64>| {
        seconds
            .filter(|second| courier.step(&idle(*second, Doorbell::Inbox)) == CourierStep::RingInbox)
            .collect::<Vec<_>>()
    };
    assert_eq!(rings(&mut courier, 0..500), [0, 5, 15, 35]);
    courier.more_came();
    assert_eq!(rings(&mut courier, 500..900), [500]);
}

#[test]
fn the_turn_that_a_ring_starts_is_not_interrupted_for_that_mail() {
    let mut courier = Courier::default();
    let urgent = |second| Sight { waiting: Some(Mode::Interrupt), ..idle(second, Doorbell::Inbox) };
    assert_eq!(courier.step(&urgent(0)), CourierStep::RingInbox);
    assert_eq!(
        courier.step(&Sight { activity: Activity::Working, ..urgent(1) }),
        CourierStep::Wait(Some(at(5)))
    );
}

fn moments() -> impl Strategy<Value = Vec<(i64, Option<Mode>, Activity, InputBox, bool)>> {
    use Activity::*;
    let waiting = prop::sample::select(vec![None, Some(Mode::Interrupt), Some(Mode::NextPrompt)]);
    let activity = prop::sample::select(vec![Starting, Working, Idle, Idle, Blocked, Unknown]);
    let input = prop::sample::select(vec![
        InputBox::Empty,
        InputBox::Empty,
        InputBox::Draft,
        InputBox::Dialog,
        InputBox::Unknown,
    ]);
    prop::collection::vec((0..4i64, waiting, activity, input, prop::bool::weighted(0.15)), 0..80)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_key_ever_goes_to_a_dialog_or_an_operators_draft(moments in moments()) {
        let (mut courier, mut second, mut last_key, mut box_is_ours) = (Courier::default(), 0, None, false);
        for (pause, waiting, activity, input_box, operator_types) in moments {
            second += pause;
            if operator_types {
                (last_key, box_is_ours) = (Some(at(second)), false);
            }
            match courier.step(&Sight { waiting, activity, input_box, last_key, ..idle(second, TYPED) }) {
                CourierStep::Wait(until) => prop_assert!(until.is_none_or(|until| until > at(second))),
                CourierStep::PressEnter => {
                    prop_assert!(box_is_ours);
                    prop_assert!(input_box == InputBox::Draft && activity != Activity::Blocked);
                }
                key => {
                    box_is_ours = key == CourierStep::TypeRing;
                    prop_assert!(input_box == InputBox::Empty && last_key.is_none_or(|key| key <= at(second - 2)));
                    prop_assert_eq!(activity, if box_is_ours { Activity::Idle } else { Activity::Working });
                    prop_assert!(box_is_ours || waiting == Some(Mode::Interrupt));
                }
            }
        }
    }
}
