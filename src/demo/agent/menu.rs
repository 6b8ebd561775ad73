//! The menu of encores, which the tour and each encore end with.

use super::Agent;
use super::page::Voice;

const WAY_OUT: &str =
    "Ctrl-b d detaches, and `fleet demo` comes back.\nCtrl-b : kill-server stops the demo, and removes it.";

impl Agent {
    pub(super) fn show_menu(&mut self) {
        let all = || self.script.encores().map(|(number, prompt)| (number, prompt.to_owned())).collect();
        let left = self.encores.get_or_insert_with(all);
        let Some(first) = left.values().next().cloned() else {
            return self.console.tip(format!("You have seen every scene.\n{WAY_OUT}"));
        };
        let lines: String = left.iter().map(|(number, prompt)| format!("\n{number}  {prompt}")).collect();
        self.console.print(Voice::Speech, &format!("For more, send a number, or just Enter:{lines}"));
        self.console.offer(first);
        self.console.tip(WAY_OUT.to_owned());
    }

    /// The prompt that `typed` stands for. An encore is played once, since it leaves its changes behind.
    pub(super) fn choose(&mut self, typed: &str) -> String {
        let is_meant =
            |number: &usize, prompt: &mut String| typed.trim().parse() == Ok(*number) || typed == prompt;
        let chosen = self.encores.as_mut().and_then(|left| left.extract_if(.., is_meant).next());
        let Some((_, prompt)) = chosen else { return typed.to_owned() };
        self.console.move_on();
        prompt
    }
}
