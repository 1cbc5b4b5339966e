#include "console/keys.h"

#include "console/completion.h"
#include "console/editor.h"
#include "console/help.h"
#include "console/key_list.h"
#include "console/layout.h"
#include "console/perform.h"
#include "console/scene.h"
#include "console/screen.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *sequences, *label, *help;
    void (*act)(const char *argument);
    const char *argument;
} key;

static void move_focus(const char *arguments) {
    ts_error error = console_perform_quietly(ts_format("focus %s", arguments));
    if (error && !console_has_panes()) {
        console_draw_panes(NULL);
        console_say(error->message, ts_alarm);
    }
    console_draw_panes(ts_message(error));
}

static void type(const char *line) {
    console_draw_panes(NULL);
    console_echo(line);
    console_perform(line, true);
}

static void type_with_cursor(const char *command) {
    const char *location = console_cursor_location();
    if (location)
        type(ts_format("%s %s", command, location));
    else
        console_draw_panes("There is no source line to act on.");
}

static void move_cursor(const char *direction) {
    console_move_cursor(ts_equal(direction, "down"));
    console_draw_panes(NULL);
}

static void turn_page(const char *direction) {
    if (console_active_pane())
        console_turn_page(console_active_pane(), ts_equal(direction, "down"));
    console_draw_panes(NULL);
}

static void next_pane(const char *unused) {
    (void)unused;
    console_activate_next();
    console_draw_panes(NULL);
}

static void toggle_panes(const char *unused) {
    (void)unused;
    console_hides_panes = !console_hides_panes;
    console_redraw(NULL);
}

static void clear_screen(const char *unused) {
    (void)unused;
    console_move_home();
    console_redraw(NULL);
}

static void complete(const char *unused) {
    (void)unused;
    const LineInfo *line = libedit.el_line(console_editor);
    console_choices found =
        console_complete(ts_substring(ts_scratch, line->buffer, line->cursor - line->buffer));
    (void)ts_host->restore_focus();
    const char *ending = found.choices.count ? console_common_ending(&found) : "";
    console_draw_panes(found.choices.count ? NULL : "Nothing completes this.");
    if (*ending)
        libedit.el_insertstr(console_editor, ending);
    else if (found.choices.count > 1)
        console_print(console_choices_text(&found, console_screen().columns - 1,
                                           TS_MAX(console_output_room(), 2)));
}

static void act(void *context) {
    const key *pressed = context;
    pressed->act(pressed->argument);
}

// libedit tells a function nothing but the last character, so each key needs its own.
#define DEFINE(id, ...)                                                                            \
    static const key id##_key = {#id, __VA_ARGS__};                                                \
    static unsigned char press_##id(EditLine *editor, wint_t last) {                               \
        (void)editor, (void)last;                                                                  \
        console_interject(act, (void *)&id##_key);                                                 \
        return CC_NORM;                                                                            \
    }
#define LIST(id, ...) {&id##_key, press_##id},

CONSOLE_KEYS(DEFINE)

static const struct {
    const key *key;
    unsigned char (*press)(EditLine *editor, wint_t last);
} keys[] = {CONSOLE_KEYS(LIST)};

// libedit's own, for the keys that users of readline expect.
static const char *const EDITING[][2] = {
    {"^R", "em-inc-search-prev"}, {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
    {"\\e[1~", "ed-move-to-beg"}, {"\\e[4~", "ed-move-to-end"},  {"\\e[1;5C", "em-next-word"},
    {"\\e[1;5D", "ed-prev-word"}};

void console_name_keys(void) {
    for (size_t index = 0; index < TS_COUNT(keys); index++)
        libedit.el_set(console_editor, EL_ADDFN, console_key_function(keys[index].key->name),
                       keys[index].key->help, keys[index].press);
}

// Only `bind KEY` tells what a key does, and it prints its answer.
static bool is_free(const char *sequence) {
    static const char *const defaults[] = {"ed-insert",    "ed-unassigned",  "ed-clear-screen",
                                           "ed-redisplay", "em-kill-region", "ed-sequence-lead-in"};
    char answer[256] = "";
    FILE *file = fmemopen(answer, sizeof answer - 1, "w");
    if (!file)
        return true;
    libedit.el_set(console_editor, EL_SETFP, 1, file);
    libedit.el_set(console_editor, EL_SETFP, 2, file);
    libedit.el_set(console_editor, EL_BIND, sequence, NULL);
    libedit.el_set(console_editor, EL_SETFP, 1, stdout);
    libedit.el_set(console_editor, EL_SETFP, 2, stderr);
    fclose(file);
    for (size_t index = 0; index < TS_COUNT(defaults); index++)
        if (strstr(answer, defaults[index]))
            return true;
    return !strstr(answer, "->");
}

static void bind_if_free(const char *sequences, const char *function) {
    for (size_t length; *sequences; sequences = ts_skip_space(sequences + length)) {
        length = strcspn(sequences, " ");
        const char *sequence = ts_substring(ts_scratch, sequences, length);
        if (is_free(sequence))
            libedit.el_set(console_editor, EL_BIND, sequence, function, NULL);
    }
}

void console_bind_keys(void) {
    for (size_t index = 0; index < TS_COUNT(keys); index++)
        bind_if_free(keys[index].key->sequences, console_key_function(keys[index].key->name));
    for (size_t index = 0; index < TS_COUNT(EDITING); index++)
        bind_if_free(EDITING[index][0], EDITING[index][1]);
}
