//! Runs on other machines.

use super::Context;
use super::tasks::{self, Order};
use crate::domain::Refusal;
use crate::domain::acceptance::Request;

pub fn start(cx: &mut Context, node: &str, order: Order) {
    let refusal = Refusal::new(format!("this version cannot run a task on {node}"), "use the node `local`");
    tasks::run_failed(cx, &order.run, &refusal);
}

pub fn cancel(_: &mut Context, _node: &str, _run: &str) {}

pub fn check(_: &mut Context, _node: &str, _run: &str, _: Request) {}

pub fn is_down(_: &Context, _node: &str) -> bool {
    false
}
