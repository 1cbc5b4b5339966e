#include "cmdline/command.h"

const ts_option_spec ts_options[TS_OPTION_COUNT] = {
#define TS_OPTION_SPEC(id, name, value, help) {name, value, help},
    TS_OPTIONS(TS_OPTION_SPEC)};

// In the order of the reference.
#define COMMANDS(X)                                                                                \
    X(focus)                                                                                       \
    X(watch)                                                                                       \
    X(display)                                                                                     \
    X(undisplay)                                                                                   \
    X(autos)                                                                                       \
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
    const ts_command *const *command = ts_commands;
    while (*command && !ts_equal((*command)->name, name))
        command++;
    return *command;
}
