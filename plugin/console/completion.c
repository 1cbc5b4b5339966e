#include "console/completion.h"

#include "base/entry.h"
#include "cmdline/help.h"
#include "console/commands.h"
#include "console/meaning.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

static void offer(console_choices *found, const char *choice) {
    if (ts_starts_with(choice, found->word))
        *TS_PUSH(ts_scratch, found->choices) = ts_keep(ts_scratch, choice);
}

static void offer_words(console_choices *found, const char *words) {
    for (size_t length; *words; words = ts_skip_space(words + length)) {
        length = strcspn(words, " ");
        offer(found, ts_substring(ts_scratch, words, length));
    }
}

static void offer_commands(console_choices *found) {
    for (const ts_command *const *command = console_commands->list; *command; command++)
        offer(found, (*command)->name);
}

// The line must end in the word.
static void ask_debugger(console_choices *found, const char *line) {
    ts_paths lines = {0};
    if (ts_host->complete(line, &lines))
        return;
    const char *before = ts_substring(ts_scratch, line, strlen(line) - strlen(found->word));
    TS_EACH (each, lines)
        if (ts_starts_with(*each, before))
            offer(found, *each + strlen(before));
}

// The variables in scope come alone, if any fit: a program has thousands of other symbols.
static void offer_symbols(console_choices *found, const char *line) {
    const char *word = found->word, *name = word + strlen(word);
    while (name > word && (isalnum((unsigned char)name[-1]) || strchr("_$", name[-1])))
        name--;
    *found = (console_choices){name};
    bool is_member = name > word && (strchr(".:", name[-1]) ||
                                     (name > word + 1 && ts_starts_with(name - 2, "->")));
    ts_paths locals = {0};
    if (!is_member && !ts_symbols->locals(NULL, &locals)) {
        TS_EACH (local, locals)
            offer(found, *local);
        if (*name)
            offer_words(found, "threadIdx blockIdx blockDim gridDim");
    }
    if (!found->choices.count)
        ask_debugger(found, line ?: ts_format("p %s", word + (*word == '"')));
}

static void free_glob(void *files) {
    globfree(files);
}

static void offer_files(console_choices *found) {
    const char *word = found->word, *slash = strrchr(word, '/');
    glob_t files;
    found->word = slash ? slash + 1 : word;
    if (glob(ts_format("%s*", word), GLOB_MARK | GLOB_TILDE, NULL, &files))
        return;
    TS_ON_EXIT(free_glob, &files);
    for (size_t index = 0; index < files.gl_pathc; index++) {
        const char *path = files.gl_pathv[index];
        const char *folder_end = memrchr(path, '/', strlen(path) - 1);
        offer(found, folder_end ? folder_end + 1 : path);
    }
}

static void offer_arguments(console_choices *found, const ts_command *command, const char *rest) {
    ts_completion completion = ts_complete(command, rest);
    if (completion.kind == TS_COMPLETE_SYMBOL)
        offer_symbols(found, NULL);
    else if (completion.kind == TS_COMPLETE_LOCATION)
        ask_debugger(found, ts_format("b %s", found->word));
    else if (completion.kind == TS_COMPLETE_FILE)
        offer_files(found);
    TS_EACH (word, completion.words)
        offer(found, *word);
    found->is_whole = completion.kind == TS_COMPLETE_WORDS;
}

static void offer_debuggers(console_choices *found, const char *line) {
    const char *name = ts_substring(ts_scratch, line, strcspn(line, " /"));
    const ts_command *namesake = console_command_named(name);
    if (console_is_among(name, "p print output display ptype whatis")) {
        offer_symbols(found, line);
    } else if (namesake && *found->word == '-') {
        offer_arguments(found, namesake, found->word);
    } else {
        if (namesake && namesake->keywords)
            offer_words(found, namesake->keywords);
        ask_debugger(found, line);
        found->is_whole = console_is_among(name, "help info set show");
    }
}

static int by_name(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

console_choices console_complete(const char *line) {
    line = ts_skip_space(line);
    const char *space = strrchr(line, ' ');
    console_choices found = {space ? space + 1 : line + (*line == '\\'), .is_whole = true};
    const char *before = ts_trim(line, found.word - line);
    console_meaning meaning = console_interpret(line);
    if (!*before || console_is_among(before, "tile help")) {
        offer_commands(&found);
        if (!*before)
            offer_words(&found, CONSOLE_WORDS);
        if (!found.choices.count)
            ask_debugger(&found, line);
    } else if (ts_equal(before, "\\")) {
        ask_debugger(&found, found.word);
    } else if (meaning.kind == CONSOLE_PANES_WORD) {
        offer_words(&found, "on off");
    } else if (meaning.kind == CONSOLE_TILES) {
        offer_arguments(&found, meaning.command, meaning.rest);
    } else {
        offer_debuggers(&found, meaning.rest);
    }
    TS_SORT(found.choices, by_name);
    size_t kept = 0;
    TS_EACH (choice, found.choices)
        if (!kept || !ts_equal(*choice, found.choices.items[kept - 1]))
            found.choices.items[kept++] = *choice;
    found.choices.count = kept;
    return found;
}

const char *console_common_ending(const console_choices *found) {
    const char *first = found->choices.items[0];
    size_t common = strlen(first), typed = strlen(found->word);
    TS_EACH (choice, found->choices)
        while (strncmp(*choice, first, common) != 0 ||
               (common > typed && (first[common] & 0xc0) == 0x80))
            common--;
    return ts_format("%.*s%s", (int)(common - typed), first + typed,
                     found->choices.count == 1 && found->is_whole ? " " : "");
}

const char *console_choices_text(const console_choices *found, size_t width, size_t lines) {
    size_t widest = 0, count = found->choices.count;
    TS_EACH (choice, found->choices)
        widest = TS_MAX(widest, TS_MIN(ts_width(*choice) + 2, width));
    size_t across = TS_MAX(width / TS_MAX(widest, 1), 1);
    size_t shown = count <= across * lines ? count : across * TS_MAX(lines - 1, 1);
    ts_text text = {0};
    for (size_t index = 0; index < shown; index++) {
        const char *choice = ts_fit(found->choices.items[index], widest);
        ts_add(&text, choice);
        if (index % across == across - 1 || index == shown - 1)
            ts_add(&text, "\n");
        else
            ts_add_repeated(&text, " ", widest - ts_width(choice));
    }
    if (shown < count)
        ts_addf(&text, "… %zu more\n", count - shown);
    return ts_string(&text);
}
