#include "console/editor.h"

#include "base/entry.h"
#include "base/system.h"
#include "console/history.h"
#include "console/keyboard.h"
#include "console/scene.h"
#include "console/screen.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// libedit counts no columns for what stands between two of these.
#define UNSEEN "\001"
#define PROMPT_STYLE "1;34"

EditLine *console_editor;

static struct {
    History *lines;
    void (*redraw)(void *unused);
    bool is_vi, owes_escape, was_interrupted, has_left;
    char prompt[320]; // With its styles, as libedit takes it.
} editing;

static char *prompt(EditLine *editor) {
    (void)editor;
    const char *plain = console_prompt();
    // libedit drops a style that no character follows.
    snprintf(editing.prompt, sizeof editing.prompt,
             console_screen().has_colour ? UNSEEN "\033[" PROMPT_STYLE "m" UNSEEN "%.*s" UNSEEN
                                                  "\033[0m" UNSEEN " "
                                         : "%.*s ",
             (int)strlen(plain) - 1, plain);
    return editing.prompt;
}

void console_echo(const char *line) {
    console_print(ts_format("%s%s\n", console_styled(console_prompt(), PROMPT_STYLE),
                            ts_fit(line, SIZE_MAX)));
}

static void go_to_prompt(void *unused) {
    (void)unused;
    const LineInfo *line = libedit.el_line(console_editor);
    const char *typed = ts_substring(ts_scratch, line->buffer, line->cursor - line->buffer);
    console_move_up((ts_width(console_prompt()) + ts_width(typed)) / console_screen().columns);
}

void console_interject(void (*work)(void *context), void *context) {
    ts_enter(go_to_prompt, NULL);
    console_release_signals();
    ts_enter(work, context);
    // The debugger sets the terminal's modes when the program stops, unknown to libedit.
    libedit.el_set(console_editor, EL_PREP_TERM, 0);
    libedit.el_set(console_editor, EL_PREP_TERM, 1);
    console_catch_signals();
    libedit.el_resize(console_editor);
    libedit.el_set(console_editor, EL_REFRESH);
}

static void suspend(void *unused) {
    console_pin(&(ts_strings){0});
    libedit.el_set(console_editor, EL_PREP_TERM, 0);
    raise(SIGTSTP);
    editing.redraw(unused);
}

static int read_character(EditLine *editor, wchar_t *character) {
    (void)editor;
    if (editing.owes_escape) {
        editing.owes_escape = false;
        *character = '\033';
        return 1;
    }
    while (!editing.has_left) {
        console_input input = console_read(character);
        if (input == CONSOLE_CHARACTER) {
            // vi's Esc is bound as two of them, which leaves one to begin the other keys.
            editing.owes_escape =
                editing.is_vi && *character == '\033' && !console_sequence_follows();
            return 1;
        }
        editing.was_interrupted = input == CONSOLE_INTERRUPTED;
        if (editing.was_interrupted || input == CONSOLE_ENDED)
            break;
        console_interject(input == CONSOLE_SUSPENDED ? suspend : editing.redraw, NULL);
    }
    return 0;
}

// libedit gets a copy, because it would silently stop at a byte order mark or a carriage return.
static void source_editrc(void) {
    const char *text, *path = getenv("EDITRC") ?: ts_format("%s/.editrc", getenv("HOME") ?: "");
    if (ts_read_text_file(path, &text))
        return;
    int copy = memfd_create("editrc", MFD_CLOEXEC);
    text += ts_starts_with(text, "\ufeff") ? strlen("\ufeff") : 0;
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\r\n");
        dprintf(copy, "%.*s\n", (int)length, text);
    }
    if (libedit.el_source(console_editor, ts_format("/proc/self/fd/%d", copy)) < 0)
        console_say(ts_format("libedit stopped reading %s at a command that it does not know. "
                              "`man editrc` lists them.",
                              path),
                    ts_alarm);
    close(copy);
}

ts_error console_open_editor(void (*on_resize)(void *unused)) {
    TS_TRY(console_load_libedit());
    TS_TRY(console_open_keyboard());
    editing.lines = console_open_history();
    console_editor = editing.lines ? libedit.el_init("tilescope", stdin, stdout, stderr) : NULL;
    if (!console_editor) {
        console_close_editor();
        return ts_errorf("libedit could not start. Check TERM, and the free memory.");
    }
    editing.redraw = on_resize;
    editing.has_left = editing.owes_escape = false;
    libedit.el_set(console_editor, EL_EDITOR, "emacs");
    libedit.el_set(console_editor, EL_PROMPT_ESC, prompt, *UNSEEN);
    libedit.el_set(console_editor, EL_HIST, libedit.history, editing.lines);
    libedit.el_set(console_editor, EL_GETCFN, read_character);
    return NULL;
}

void console_read_editrc(void) {
    source_editrc();
    const char *mode = NULL;
    libedit.el_get(console_editor, EL_EDITOR, &mode);
    editing.is_vi = ts_equal(mode, "vi");
    if (editing.is_vi)
        libedit.el_set(console_editor, EL_BIND, "\\e\\e", "vi-command-mode", NULL);
}

void console_close_editor(void) {
    if (console_editor)
        libedit.el_end(console_editor);
    if (editing.lines)
        libedit.history_end(editing.lines);
    console_editor = NULL;
    editing.lines = NULL;
    console_close_keyboard();
}

ts_error console_read_line(const char **line) {
    int count = 0;
    *line = NULL;
    editing.was_interrupted = false;
    console_catch_signals();
    libedit.el_resize(console_editor);
    const char *typed = libedit.el_gets(console_editor, &count);
    if (editing.was_interrupted || !typed || !strchr(typed, '\n')) {
        // The signals stay caught: the debugger must not quit before the screen is put right.
        libedit.el_set(console_editor, EL_PREP_TERM, 0);
        puts(editing.was_interrupted ? "^C" : "");
        return editing.was_interrupted ? ts_interrupted : NULL;
    }
    console_release_signals();
    *line = ts_trim(typed, strlen(typed));
    ts_error unsaved = **line ? console_remember(editing.lines, *line) : NULL;
    if (unsaved)
        console_say(unsaved->message, ts_alarm);
    return NULL;
}

void console_leave(void) {
    editing.has_left = true;
}

bool console_has_left(void) {
    return editing.has_left;
}
