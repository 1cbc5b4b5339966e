// The console's keys: name, sequences, label, help, and the action of keys.c with its argument.
#pragma once

// Terminals differ in what they send for a key: xterm's comes first, then rxvt's and Linux's.
#define CONSOLE_KEYS(X)                                                                            \
    X(next_tile, "\\e[1;2C \\e[c", "Shift-→", "Focus the next tile.", move_focus, "next")          \
    X(prev_tile, "\\e[1;2D \\e[d", "Shift-←", "Focus the previous tile.", move_focus, "prev")      \
    X(next_thread, "\\e[1;2B \\e[b", "Shift-↓", "Focus the next thread.", move_focus,              \
      "--thread next")                                                                             \
    X(prev_thread, "\\e[1;2A \\e[a", "Shift-↑", "Focus the previous thread.", move_focus,          \
      "--thread prev")                                                                             \
    X(next, "\\e[19~ \\e[21~", "F8, F10", "Move the tile by a line.", type, "next")                \
    X(step, "\\e[18~ \\e[23~", "F7, F11", "The same, into calls.", type, "step")                   \
    X(barrier, "\\e[17~", "F6", "Move the tile to its next barrier.", type, "barrier")             \
    X(continue, "\\e[15~ \\e[[E", "F5", "Continue the program.", type, "continue")                 \
    X(cursor_down, "\\e[1;5B \\e[1;3B \\eOb", "Ctrl-↓, Alt-↓", "Move the source's cursor down.",   \
      move_cursor, "down")                                                                         \
    X(cursor_up, "\\e[1;5A \\e[1;3A \\eOa", "Ctrl-↑, Alt-↑", "Move it up.", move_cursor, "up")     \
    X(run_to, "\\eOS \\e[14~ \\e[[D", "F4", "Run the tile to the cursor.", type_with_cursor,       \
      "run-to")                                                                                    \
    X(break, "\\e[20~", "F9", "Set a breakpoint at the cursor.", type_with_cursor, "b")            \
    X(page_down, "\\e[6~", "PgDn", "Page down in the active pane.", turn_page, "down")             \
    X(page_up, "\\e[5~", "PgUp", "Page up.", turn_page, "up")                                      \
    X(next_pane, "\\eOR \\e[13~ \\e[[C \\e[Z", "F3, Shift-Tab", "Make the next pane active.",      \
      next_pane, NULL)                                                                             \
    X(panes, "\\eOQ \\e[12~ \\e[[B", "F2", "Hide or show the panes.", toggle_panes, NULL)          \
    X(help, "\\eOP \\e[11~ \\e[[A", "F1", "Show this help.", type, "help")                         \
    X(complete, "^I", "Tab", "Complete.", complete, NULL)                                          \
    X(clear, "^L", "Ctrl-L", "Clear the screen.", clear_screen, NULL)
