#include "console/meaning.h"

#include "cmdline/arguments.h"
#include "console/commands.h"

#include <string.h>
#include <unistd.h>

bool console_is_among(const char *word, const char *words) {
    return *word && words && strstr(ts_format(" %s ", words), ts_format(" %s ", word));
}

static const char *take_word(const char **line) {
    const char *word = ts_substring(ts_scratch, *line, strcspn(*line, " \t"));
    *line = ts_skip_space(*line + strlen(word));
    return word;
}

static bool is_on_host(void) {
    ts_thread focused;
    return ts_look() || ts_focused_thread(&focused) || !focused.tile;
}

static bool has_option(const ts_command *command, const char *rest) {
    for (; (rest = strstr(rest, "--")); rest += 2)
        if (ts_option_named(command, ts_substring(ts_scratch, rest + 2, strcspn(rest + 2, "= "))) <
            TS_OPTION_COUNT)
            return true;
    return false;
}

// Of a name that both have: whether only the debugger's command fits what follows it.
static bool fits_debugger(const ts_command *command, const char *rest) {
    if (ts_starts_with(rest, "--") || has_option(command, rest))
        return false;
    const char *name = command->name, *first = take_word(&rest);
    if (console_is_among(name, "next step"))
        return *first || is_on_host();
    if (ts_equal(name, "list"))
        return *first;
    if (ts_equal(name, "source"))
        return *first && !access(ts_format("%s%s%s", first, *rest ? " " : "", rest), F_OK);
    if (console_is_among(name, "set catch"))
        return *first && !console_is_among(first, command->keywords);
    if (ts_equal(name, "save"))
        return *rest && console_is_among(first, "breakpoints tracepoints gdb-index");
    return ts_equal(name, "break");
}

console_meaning console_interpret(const char *line) {
    line = ts_skip_space(line);
    if (*line == '\\')
        return (console_meaning){CONSOLE_DEBUGGERS, .rest = ts_skip_space(line + 1)};
    const char *rest = line, *name = take_word(&rest);
    bool is_explicit = ts_equal(name, "tile");
    const ts_command *command = console_command_named(is_explicit ? take_word(&rest) : name);
    if (command && (is_explicit || !fits_debugger(command, rest)))
        return (console_meaning){CONSOLE_TILES, command, rest};
    if (ts_equal(name, "help") && (!*rest || console_command_named(ts_trim(rest, strlen(rest)))))
        return (console_meaning){CONSOLE_HELP, .rest = rest};
    if (ts_equal(name, "panes"))
        return (console_meaning){CONSOLE_PANES_WORD, .rest = rest};
    if (!*rest && console_is_among(name, "quit q exit"))
        return (console_meaning){CONSOLE_QUIT, .rest = rest};
    return (console_meaning){CONSOLE_DEBUGGERS, .rest = line};
}

bool console_repeats(console_meaning meaning) {
    const char *rest = meaning.rest;
    if (meaning.kind == CONSOLE_DEBUGGERS)
        return console_is_among(take_word(&rest),
                                "n next s step ni nexti si stepi c continue finish up down");
    if (meaning.kind != CONSOLE_TILES)
        return false;
    if (ts_equal(meaning.command->name, "focus"))
        return console_is_among("next", rest) || console_is_among("prev", rest) ||
               console_is_among("back", rest);
    return console_is_among(meaning.command->name, "next step barrier");
}
