#include "commands/list.h"

#include "cmdline/arguments.h"
#include "commands/displays.h"
#include "console/loop.h"

// In the order of the reference.
#define COMMANDS(X)                                                                                \
    X(focus)                                                                                       \
    X(watch)                                                                                       \
    X(display)                                                                                     \
    X(undisplay)                                                                                   \
    X(autos)                                                                                       \
    X(locals)                                                                                      \
    X(registers)                                                                                   \
    X(list)                                                                                        \
    X(threads)                                                                                     \
    X(stacks)                                                                                      \
    X(source)                                                                                      \
    X(disassemble)                                                                                 \
    X(triage)                                                                                      \
    X(flag)                                                                                        \
    X(unflag)                                                                                      \
    X(array)                                                                                       \
    X(run_to)                                                                                      \
    X(next)                                                                                        \
    X(step)                                                                                        \
    X(barrier)                                                                                     \
    X(break)                                                                                       \
    X(trace)                                                                                       \
    X(catch)                                                                                       \
    X(enter)                                                                                       \
    X(freeze)                                                                                      \
    X(thaw)                                                                                        \
    X(races)                                                                                       \
    X(assert)                                                                                      \
    X(apply)                                                                                       \
    X(report)                                                                                      \
    X(save)                                                                                        \
    X(set)                                                                                         \
    X(console)                                                                                     \
    X(doctor)

#define DECLARE(name) extern const ts_command ts_##name##_command;
#define LIST(name) &ts_##name##_command,

COMMANDS(DECLARE)

const ts_command *const ts_commands[] = {COMMANDS(LIST) NULL};

const ts_command *ts_command_named(const char *name) {
    return ts_find_command(ts_commands, name);
}

// The console offers all the other commands, so it is defined beside their list.
static ts_error run_console(ts_call *call) {
    if (call->json)
        return ts_errorf(
            "The console is for a person at a terminal, and has no JSON. Leave out --json.");
    return console_run(&(console_command_set){ts_commands, ts_draw_displays, ts_pin_displays});
}

const ts_command ts_console_command = {
    .name = "console",
    .works_without_gpu = true,
    .moves_program = true,
    .summary = "Open a prompt for tiles, with the source and the displays kept on the screen.",
    .details =
        "Commands need no `tile` there. All else goes to the debugger, and so does a line that "
        "begins with a backslash. Shift and the arrow keys move between tiles and threads, F8 "
        "steps the tile, and F1 lists the other keys. Ctrl-D leaves.\n"
        "It needs a terminal and libedit.",
    .examples = {""},
    .run = run_console,
};
