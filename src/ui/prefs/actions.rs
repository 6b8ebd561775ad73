//! All that a key can be bound to: its name in `config.yaml`, and how help describes it.

use serde::Deserialize;

/// The commands of one table of keys.
pub trait Command: Copy + PartialEq + 'static {
    /// Every command, under the headings that help uses.
    const GROUPS: &[(&str, &[Self])];
    /// What `none` in the config means.
    const UNBOUND: Self;

    fn name(self) -> &'static str;
    fn about(self) -> &'static str;
}

macro_rules! commands {
    ($(#[$doc:meta])* $kind:ident { $($group:literal { $($variant:ident $name:literal $about:literal,)+ })+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        pub enum $kind {
            $($(#[serde(rename = $name)] $variant,)+)+
            #[serde(rename = "none")]
            Unbound,
        }

        impl Command for $kind {
            const GROUPS: &[(&str, &[Self])] = &[$(($group, &[$(Self::$variant),+])),+];
            const UNBOUND: Self = Self::Unbound;

            fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)+)+ Self::Unbound => "none" }
            }

            fn about(self) -> &'static str {
                match self { $($(Self::$variant => $about,)+)+ Self::Unbound => "" }
            }
        }
    };
}

commands! {
    /// What follows the prefix, or is chosen from the palette.
    Action {
        "Agents" {
            Needs "needs" "What needs you",
            NextNeedy "next-needy" "Next agent that needs you",
            Recap "recap" "What happened while you were away",
            Usage "usage" "Usage: tokens, cost and budgets",
            Message "message" "Write a message",
            SpawnAgent "spawn-agent" "New agent",
            DoJob "do" "One small job, by a throw-away agent",
            DropJob "drop-job" "Drop this job, and keep its work on a branch",
            Pause "pause" "Pause mail and spawns, or go on",
            StopTurns "stop-turns" "Stop every turn, and pause",
            Promote "promote" "Make an agent of this CLI, or adopt",
            ReportIssue "new-issue" "Write an issue",
            AddTask "new-task" "Write a task",
            AddGoal "new-goal" "Set a goal",
            OpenLoop "new-loop" "Note an open loop",
            TakeClaim "take-claim" "Claim a resource",
            ShellHere "shell-here" "Shell in this pane's folder",
            SearchDocs "search-docs" "Search the documents",
        }
        "Panels" {
            Agents "agents" "Agents panel",
            Bus "bus" "Bus panel",
            Timeline "timeline" "Timeline panel",
            Docs "docs" "Docs panel",
            Work "work" "Work panel: tasks, goals, open loops and issues",
            Claims "claims" "Claims panel",
            Map "map" "Diagram panel",
            Diagram "diagram" "The diagram, on the whole screen",
            Git "git" "Git panel",
            TogglePanels "toggle-panels" "Hide or show the panels",
        }
        "Switch" {
            Switch "switch" "Switch pane by name",
            NextPane "next-pane" "Next pane",
            PreviousPane "previous-pane" "Previous pane",
            LastPane "last-pane" "Last used pane",
            PaneLeft "pane-left" "Pane to the left",
            PaneRight "pane-right" "Pane to the right",
            PaneUp "pane-up" "Pane above",
            PaneDown "pane-down" "Pane below",
            NextWindow "next-window" "Next window",
            PreviousWindow "previous-window" "Previous window",
            LastWindow "last-window" "Last used window",
            Fleets "fleets" "Switch fleet",
        }
        "By number" {
            Pane1 "pane-1" "Pane 1",
            Pane2 "pane-2" "Pane 2",
            Pane3 "pane-3" "Pane 3",
            Pane4 "pane-4" "Pane 4",
            Pane5 "pane-5" "Pane 5",
            Pane6 "pane-6" "Pane 6",
            Pane7 "pane-7" "Pane 7",
            Pane8 "pane-8" "Pane 8",
            Pane9 "pane-9" "Pane 9",
            Pane10 "pane-10" "Pane 10",
        }
        "Panes and windows" {
            NewWindow "new-window" "New window",
            SplitRight "split-right" "Split the pane to the right",
            SplitBelow "split-below" "Split the pane below",
            RenamePane "rename-pane" "Rename the pane",
            RenameWindow "rename-window" "Rename the window",
            BreakPane "break-pane" "Move the pane to a new window",
            MovePane "move-pane" "Move the pane to a window",
            RerunPane "rerun-pane" "Run an ended pane again",
            KillPane "kill-pane" "Close the pane",
            KillWindow "kill-window" "Close the window",
        }
        "Arrange" {
            Zoom "zoom" "Zoom",
            NextLayout "next-layout" "Next layout",
            LayoutTile "layout-tile" "Tile layout",
            LayoutTabs "layout-tabs" "Tabs layout",
            LayoutMain "layout-main" "Main layout",
            EvenOut "even-out" "Even out the tiles",
            SwapPrevious "swap-previous" "Swap with the previous pane",
            SwapNext "swap-next" "Swap with the next pane",
            ResizeLeft "resize-left" "Move the border left by 5",
            ResizeRight "resize-right" "Move the border right by 5",
            ResizeUp "resize-up" "Move the border up by 5",
            ResizeDown "resize-down" "Move the border down by 5",
            NudgeLeft "nudge-left" "Move the border left by 1",
            NudgeRight "nudge-right" "Move the border right by 1",
            NudgeUp "nudge-up" "Move the border up by 1",
            NudgeDown "nudge-down" "Move the border down by 1",
        }
        "Text" {
            CopyMode "copy-mode" "Copy mode",
            ScrollBack "scroll-back" "Copy mode, a page up",
            Paste "paste" "Paste what was copied",
            ChooseBuffer "choose-buffer" "Paste an earlier copy",
            EditScrollback "edit-scrollback" "Open the scrollback in $EDITOR",
            SynchronizePanes "synchronize-panes" "Type in all plain panes of the window",
            SendPrefix "send-prefix" "Send the prefix to the pane",
        }
        "Fleet" {
            Palette "palette" "Every command",
            Help "help" "Every key",
            Themes "themes" "Choose a theme",
            ToggleMouse "toggle-mouse" "Turn the mouse off or on",
            Redraw "redraw" "Redraw the screen",
            Detach "detach" "Detach: quit, and leave all running",
            KillServer "kill-server" "Stop this fleet and all its panes",
        }
    }
}

impl Action {
    /// The panes that have a key of their own, in order.
    pub const NUMBERED: [Self; 10] = {
        use Action::*;
        [Pane1, Pane2, Pane3, Pane4, Pane5, Pane6, Pane7, Pane8, Pane9, Pane10]
    };

    /// Whether its key works again without the prefix for a moment, as in tmux.
    pub fn repeats(self) -> bool {
        use Action::*;
        matches!(self, PaneLeft | PaneRight | PaneUp | PaneDown)
            || matches!(self, ResizeLeft | ResizeRight | ResizeUp | ResizeDown)
            || matches!(self, NudgeLeft | NudgeRight | NudgeUp | NudgeDown)
    }
}

commands! {
    /// What a key does in copy mode.
    CopyKey {
        "Copy mode: move" {
            Left "left" "Left",
            Right "right" "Right",
            Up "up" "Up",
            Down "down" "Down",
            NextWord "next-word" "Next word",
            PreviousWord "previous-word" "Previous word",
            WordEnd "word-end" "End of the word",
            NextSpace "next-space" "Next word, by spaces",
            PreviousSpace "previous-space" "Previous word, by spaces",
            SpaceEnd "space-end" "End of the word, by spaces",
            LineStart "line-start" "Start of the line",
            Indentation "indentation" "First text of the line",
            LineEnd "line-end" "End of the line",
            PreviousParagraph "previous-paragraph" "Previous blank line",
            NextParagraph "next-paragraph" "Next blank line",
            MatchingBracket "matching-bracket" "Matching bracket",
            JumpForward "jump-forward" "Forward to a character",
            JumpBackward "jump-backward" "Back to a character",
            JumpToForward "jump-to-forward" "Forward to before a character",
            JumpToBackward "jump-to-backward" "Back to after a character",
            JumpAgain "jump-again" "Jump again",
            JumpReverse "jump-reverse" "Jump again, the other way",
        }
        "Copy mode: scroll" {
            TopLine "top-line" "Top of the view",
            MiddleLine "middle-line" "Middle of the view",
            BottomLine "bottom-line" "Bottom of the view",
            HistoryTop "history-top" "Oldest line",
            HistoryBottom "history-bottom" "Newest line",
            ScrollUp "scroll-up" "Scroll up a line",
            ScrollDown "scroll-down" "Scroll down a line",
            HalfPageUp "half-page-up" "Half a page up",
            HalfPageDown "half-page-down" "Half a page down",
            PageUp "page-up" "A page up",
            PageDown "page-down" "A page down",
        }
        "Copy mode: search and copy" {
            SearchForward "search-forward" "Search down",
            SearchBackward "search-backward" "Search up",
            SearchAgain "search-again" "Next match",
            SearchReverse "search-reverse" "Next match, the other way",
            SearchWordForward "search-word-forward" "Search down for this word",
            SearchWordBackward "search-word-backward" "Search up for this word",
            Select "select" "Start selecting",
            SelectLine "select-line" "Select whole lines",
            Rectangle "rectangle" "Select a rectangle",
            OtherEnd "other-end" "Other end of the selection",
            Copy "copy" "Copy and leave",
            CopyToLineEnd "copy-to-line-end" "Copy to the line's end and leave",
            Clear "clear" "Drop the selection, or else leave",
            Cancel "cancel" "Leave",
        }
    }
}

commands! {
    /// What a key does in a panel or a dialog.
    Nav {
        "Panels and dialogs" {
            Up "up" "Up",
            Down "down" "Down",
            Left "left" "Previous choice or tab",
            Right "right" "Next choice or tab",
            PageUp "page-up" "A page up",
            PageDown "page-down" "A page down",
            Top "top" "First",
            Bottom "bottom" "Last",
            Next "next" "Next field or panel",
            Previous "previous" "Previous field or panel",
            Open "open" "Open, or go on",
            Submit "submit" "Send the form",
            Filter "filter" "Filter or find",
            Accept "accept" "Yes: allow, approve, trust",
            Refuse "refuse" "No: deny, reject",
            Reply "reply" "Reply",
            Write "write" "Write a message; hand over an issue",
            Add "add" "New agent, issue or claim",
            Edit "edit" "Edit the document, the line or the agent",
            Zoom "zoom" "Fill the screen with the diagram",
            Sleep "sleep" "Put the agent to sleep, or wake it",
            Close "close" "Close, dismiss or release",
            Help "help" "Every key",
            Back "back" "Back",
        }
        "The roster" {
            Adopt "adopt" "Adopt a conversation, branch or folder",
            Rename "rename" "Rename the agent",
            Remove "remove" "Remove the agent",
        }
        "Tasks" {
            Launch "launch" "Run the task headless",
            Retry "retry" "Start the task or agent again",
            Check "check" "Run the task's checks now",
        }
        "Jobs" {
            DropJob "drop-job" "Drop the job that needs you",
        }
        "The Git panel and diffs" {
            Diff "diff" "All that is not merged",
            Pager "pager" "Show it in your pager",
            Stage "stage" "Stage or unstage the file",
            StageAll "stage-all" "Stage or unstage every file",
            Commit "commit" "Commit; in a review, comment",
            Push "push" "Push the branch",
            WrapUp "wrap-up" "Hand in the agent's work",
            Why "why" "The commits and threads behind it",
            NextHunk "next-hunk" "Next hunk",
            PreviousHunk "previous-hunk" "Previous hunk",
        }
    }
}

commands! {
    /// What a key does in a text field.
    Edit {
        "Text fields" {
            Left "left" "Left",
            Right "right" "Right",
            WordLeft "word-left" "A word left",
            WordRight "word-right" "A word right",
            LineStart "line-start" "Start of the line",
            LineEnd "line-end" "End of the line",
            Erase "erase" "Erase to the left",
            Delete "delete" "Erase to the right",
            EraseWord "erase-word" "Erase a word",
            EraseToStart "erase-to-start" "Erase to the line's start",
            EraseToEnd "erase-to-end" "Erase to the line's end",
            Newline "newline" "New line",
        }
    }
}
