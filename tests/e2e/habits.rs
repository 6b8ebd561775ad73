//! What a newcomer tries, and what a user of tmux expects.

use crate::rig::{Flags, Rig, until};

#[test]
fn help_is_short_and_a_wrong_guess_gets_the_right_command() {
    let rig = Rig::started();
    let (short, all) = (rig.ok(&["--help"]), rig.ok(&["help", "all"]));
    assert!(
        short.contains("Examples:") && !short.contains("heartbeat") && all.contains("heartbeat"),
        "{short}"
    );
    assert!(rig.ok(&["agent", "--help"]).contains("dehydrate"));
    for (guess, right) in [
        ("review", "fleet merge list"),
        ("spawn api", "fleet agent spawn api"),
        ("new", "fleet do"),
        ("wake api", "fleet agent rehydrate api"),
        ("agent sleep api", "fleet agent dehydrate api"),
        ("-C . restart api", "fleet agent restart api"),
        ("wake step", "Usage: fleet wake step"),
    ] {
        let said = rig.run(&guess.split(' ').collect::<Vec<_>>());
        assert!(said.code == 2 && said.stderr.contains(right), "{guess}: {said:?}");
    }
    rig.ok(&["pause"]);
    assert!(rig.ok(&["resume"]).contains("fleet unpause"));
}

#[test]
fn a_bound_line_runs_in_a_popup_or_as_a_command_of_fleets() {
    let rig = Rig::new();
    rig.write_user_config("keys: {run: {L: 'echo popped; read x', F: fleet pane rename cat dog}}");
    rig.ok(&["start", "--bare"]);
    rig.run_script("cat", "echo beneath; cat");
    let client = rig.attach(&["attach"], 120, 35);
    client.wait_for("beneath");
    until("its size", || (rig.pane("cat")["cols"] == 120).then_some(()));
    client.keys("C-b L");
    client.wait_for("popped");
    assert!(client.text().contains("beneath") && rig.pane("cat")["cols"] == 120);
    client.keys("Enter");
    client.wait_gone("popped");
    client.keys("C-b F");
    client.wait_for("1 dog");
    client.keys("C-b :");
    client.send("pane rename dog 'fox'");
    client.wait_for("Enter runs");
    client.keys("Enter");
    client.wait_for("1 fox");
    client.keys("C-b :");
    client.send("quit\r");
    assert_eq!(client.wait_exit(), 0);
}

#[test]
fn emacs_keys_copy_and_an_earlier_copy_can_be_pasted() {
    let rig = Rig::new();
    rig.write_user_config("copy_keys: emacs");
    rig.ok(&["start", "--bare"]);
    rig.run_script("cat", "echo apple; echo quince; cat");
    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("quince");
    client.keys("C-b [ C-p C-p C-k");
    client.wait_for("Copied 5");
    client.keys("C-b [ C-p C-k");
    client.wait_for("Copied 6");
    client.keys("C-b = Down Enter");
    rig.wait_pane("cat", "quince\napple");
}

#[test]
fn the_prefix_of_tmux_is_offered_and_a_chosen_theme_is_kept() {
    let rig = Rig::new();
    rig.write(rig.user_home().join(".tmux.conf"), "unbind C-b\nset -g prefix C-a # as in screen\n");
    rig.write_user_config("# Mine\nhistory: 500\n");
    let client = rig.attach(&[], 80, 24);
    client.wait_for("Use C-a as the prefix");
    client.keys("G Enter");
    client.wait_gone("Use C-a");
    client.keys("C-a :");
    client.send("themes\r");
    client.wait_for("Themes");
    client.keys("Down Enter");
    let config = || rig.read(rig.user_home().join(".config/fleet/config.yaml"));
    until("the theme", || config().contains("theme: ").then_some(()));
    assert!(config().starts_with("# Mine\nhistory: 500\nprefix: \"C-a\"\n"), "{}", config());
}

#[test]
fn the_config_sets_the_layout_and_the_panels_and_a_number_outlasts_a_sleep_and_a_restart() {
    let rig = Rig::new();
    rig.write_user_config("{layout: tabs, panels: false}");
    rig.ok(&["start", "--bare"]);
    ["api", "db", "web"].iter().for_each(|name| drop(rig.spawn_shell(name)));
    rig.ok(&["agent", "dehydrate", "db", "--force"]);
    rig.ok(&["restart"]);
    let client = rig.attach(&["attach"], 200, 50);
    client.wait_for("3 web");
    until("the whole width", || (rig.pane("web-")["cols"] == 200).then_some(()));
    client.keys("C-b 2");
    client.wait_for("Wake db?");
    client.keys("y");
    client.wait_for("2 db");
    assert!(client.find("2 db").0 < client.find("3 web").0);
}

#[test]
fn outside_a_repo_the_first_choice_makes_one() {
    let rig = Rig::new();
    std::fs::remove_dir_all(rig.project().join(".git")).unwrap();
    let client = rig.attach(&[], 80, 24);
    client.wait_for("1  Run git init here");
    client.keys("1");
    client.wait_for("Commit your files");
    client.send("exit\r");
    client.wait_for("Open a shell");
    client.wait_gone("Run git init");
}

#[test]
fn a_review_is_previewed_coloured_wrapped_and_opened_in_the_editor() {
    let mut rig = Rig::new();
    rig.write(rig.root().join("editor.sh"), "echo \"at $1 $(basename $2) $(wc -l < $2)\"; read x");
    rig.set_env("EDITOR", format!("sh {}", rig.root().join("editor.sh").display()));
    rig.set_env("COLORTERM", "truecolor");
    let old = format!("def f():\n    \"\"\"Doc\n{}    \"\"\"\n", "    if words\n".repeat(9));
    rig.write("a.py", &old);
    rig.git(&["add", "a.py"]);
    rig.git(&["commit", "-qm", "Add a"]);
    rig.ok(&["start", "--bare"]);
    let tree = std::path::PathBuf::from(rig.spawn_scripted("api")["worktree"].as_str().unwrap());
    rig.write(tree.join("a.py"), &format!("{old}    return [{}last_word]\n", "many, ".repeat(40)));
    rig.ok(&["agent", "wrap-up", "api", "-m", "Return many", "--wait"]);
    let client = rig.attach(&["attach", "api"], 120, 35);
    client.wait_for(" +1");
    client.keys("C-b a");
    client.wait_for("a.py +1 -0");
    client.keys("Enter");
    client.wait_for("last_word]");
    let ink = |text: &str| {
        let (col, row) = client.find(text);
        client.cell(col, row).fg
    };
    assert_eq!(ink("if words"), ink("words"), "the hunk begins inside a string");
    assert!(ink("return [") != ink("many, ") && ink("return [") != ink("if words"));
    client.keys("G e");
    client.wait_for("at +13 a.py 13");
}

#[test]
fn the_top_bar_counts_what_needs_you_in_other_projects() {
    let rig = Rig::started();
    let other = rig.root().join("other").display().to_string();
    rig.write(format!("{other}/a.txt"), "a");
    rig.ok(&["-C", &other, "start", "--bare"]);
    let client = rig.attach(&["attach"], 120, 35);
    client.wait_for("Open a shell");
    rig.write(format!("{other}/.fleet/fleet.yaml"), "merge: [");
    client.wait_for("1 elsewhere");
    rig.ok(&["-C", &other, "kill-server"]);
    client.wait_gone("elsewhere");
}

#[test]
fn a_shell_shows_its_program_and_a_wavy_underline_stays_wavy() {
    let mut rig = Rig::new();
    rig.set_env("COLORTERM", "truecolor");
    rig.ok(&["start", "--bare"]);
    rig.ok(&["run", "--name", "work"]);
    let client = rig.attach(&["attach"], 80, 24);
    rig.type_line("work", r"printf '\033[4:3m%s\033[4m%s\033[m\n' WA VE; cat");
    client.wait_for("work · cat");
    let (col, row) = client.find("WAVE");

    assert_eq!([col, col + 2].map(|col| client.cell(col, row).flags), [Flags::UNDERCURL, Flags::UNDERLINE]);
    client.keys("C-d");
    client.wait_gone("· cat");
}

#[test]
fn bash_completes_the_names_of_agents() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    for (words, offered) in [
        ("agent restart", "api"),
        ("mail send", "api"),
        ("attach", "api"),
        ("merge diff", "api"),
        ("merge", "approve"),
    ] {
        let script = format!(
            "source <(fleet completions bash); COMP_WORDS=(fleet {words} ap); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _fleet_agents fleet ap; echo ${{COMPREPLY[*]}}"
        );
        let output = rig.program(crate::rig::installed("bash"), &["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), offered, "{words}: {output:?}");
    }
}

#[test]
fn a_refused_form_makes_no_home() {
    let rig = Rig::new();
    rig.git(&["checkout", "-q", "--orphan", "empty"]);
    let client = rig.attach(&[], 80, 24);
    client.wait_for("Open a shell");
    client.keys("C-b A api Enter role C-s");
    client.wait_for("has no commit");
    rig.ok(&["kill-server"]);
    assert!(!rig.home().exists());
}

#[test]
#[ignore = "needs zsh and fish"]
fn zsh_and_fish_complete_them_too() {
    let rig = Rig::started();
    rig.spawn_shell("apiary");
    rig.write(
        rig.user_home().join(".zshrc"),
        "autoload -U compinit; compinit -u; source <(fleet completions zsh); PS1='zsh> '",
    );
    let zsh = crate::rig::Client::spawn(&rig.program("zsh", &[]), 80, 24);
    zsh.wait_for("zsh>");
    zsh.send("fleet agent restart ap\t");
    zsh.wait_for("restart apiary");
    let script = "fleet completions fish | source; complete -C 'fleet mail send ap'";
    assert_eq!(crate::rig::Output::of(&mut rig.program("fish", &["-c", script])).stdout, "apiary\n");
}
