#include "cmdline/help.h"

#include "cmdline/arguments.h"

#include <string.h>

static const char OVERVIEW[] =
    "Debug a GPU kernel by tiles, which are CUDA thread blocks.\n"
    "A SET is `all`, `flagged`, `frozen`, a linear index or range (`5`, `0-31`, or `1-31:2` for "
    "every second one), or coordinates `x,y[,z]` whose parts are numbers, ranges or `*`. "
    "Parentheses and spaces are accepted: `(2, 1, 1)`.\n"
    "Options come before or after the rest of a command, and `--` ends them. Top-level commas "
    "separate expressions. Put quotes around an option's value that holds spaces.";

static void add_paragraphs(const ts_page *page, const char *text, const char *between) {
    ts_strings paragraphs = ts_lines(text);
    TS_EACH (paragraph, paragraphs) {
        ts_page_paragraph(page, 0, *paragraph);
        ts_add(page->text, between);
    }
}

static const char *usage_of(const ts_command *command) {
    return ts_format("tile %s [OPTION]...%s%s", command->name, command->usage ? " " : "",
                     command->usage ?: "");
}

static const char *option_text(ts_option option) {
    const ts_option_spec *spec = &ts_options[option];
    return ts_format("--%s%s%s", spec->name, spec->value ? " " : "", spec->value ?: "");
}

static void add_examples(ts_text *text, const ts_command *command, const char *indent) {
    for (size_t index = 0; index < TS_COUNT(command->examples) && command->examples[index]; index++)
        ts_addf(text, "%stile %s%s%s\n", indent, command->name,
                *command->examples[index] ? " " : "", command->examples[index]);
}

const char *ts_help_text(const ts_command *command) {
    ts_text text = {0};
    ts_page page = {.text = &text, .columns = 80};
    if (!command) {
        add_paragraphs(&page, OVERVIEW, "\n");
        return ts_trim(text.data, text.length);
    }
    ts_addf(&text, "%s\nUsage: %s\n\n", command->summary, usage_of(command));
    add_paragraphs(&page, command->details, "\n");
    ts_add(&text, "Options:\n");
    for (ts_option option = 0; option < TS_OPTION_COUNT; option++)
        if (ts_takes_option(command, option))
            ts_addf(&text, "  %-18s %s\n", option_text(option), ts_options[option].help);
    ts_add(&text, "\nExamples:\n");
    add_examples(&text, command, "  ");
    return ts_trim(text.data, text.length);
}

const char *ts_reference_text(const ts_command *const *commands) {
    ts_text text = {0};
    ts_page page = {.text = &text, .columns = 101};
    ts_add(&text,
           "# Commands\n\n<!-- Written by `build/tilescope reference`, from plugin/commands/. "
           "-->\n\n");
    add_paragraphs(&page, OVERVIEW, "\n");
    ts_add(&text, "## Options\n\nEach command lists those that it takes.\n\n| Option | Meaning |\n"
                  "|---|---|\n");
    for (ts_option option = 0; option < TS_OPTION_COUNT; option++)
        ts_addf(&text, "| `%s` | %s |\n", option_text(option), ts_options[option].help);
    for (const ts_command *const *entry = commands; *entry; entry++) {
        const ts_command *command = *entry;
        ts_addf(&text, "\n## tile %s\n\n`%s`\n\n%s\n\n", command->name, usage_of(command),
                command->summary);
        add_paragraphs(&page, command->details, "\n");
        ts_text options = {0};
        for (ts_option option = 0; option < TS_OPTION_COUNT; option++)
            if (ts_takes_option(command, option))
                ts_addf(&options, " `--%s`", ts_options[option].name);
        ts_page_paragraph(&page, 0, ts_format("Options:%s", options.data));
        ts_add(&text, "\n```\n");
        add_examples(&text, command, "");
        ts_add(&text, "```\n");
    }
    return text.data;
}

static void offer(ts_completion *completion, const char *words) {
    for (size_t length; words && *words; words = ts_skip_space(words + length)) {
        length = strcspn(words, " ");
        const char *word = ts_substring(ts_scratch, words, length);
        if (ts_starts_with(word, completion->last_word))
            *TS_PUSH(ts_scratch, completion->words) = word;
    }
}

static const char *last_word_of(const char *line) {
    const char *space = strrchr(line, ' ');
    return space ? space + 1 : line;
}

// By index, or by coordinates once the user has begun to write those.
static void offer_resident_tiles(ts_completion *completion) {
    ts_tiles tiles;
    if (ts_look() || ts_resident_tiles(&tiles))
        return;
    const char *open = *completion->last_word == '(' ? "(" : "";
    TS_EACH (tile, tiles) {
        ts_dim3 at = ts_coordinates((*tile)->index, (*tile)->launch->grid);
        offer(completion, *open || strchr(completion->last_word, ',')
                              ? ts_format("%s%u,%u,%u%s", open, at.x, at.y, at.z, *open ? ")" : "")
                              : ts_format("%lu", (*tile)->index));
    }
}

static void offer_warps(ts_completion *completion) {
    ts_thread focused;
    if (ts_look() || ts_focused_thread(&focused) || !focused.tile)
        return;
    uint64_t threads = ts_volume(focused.tile->launch->block);
    for (uint64_t first = 0; first < threads; first += TS_LANES)
        offer(completion, ts_format("%lu-%lu", first, TS_MIN(first + TS_LANES, threads) - 1));
}

static void complete_value(ts_completion *completion, ts_option option) {
    const char *value = ts_options[option].value;
    if (option == TS_OPTION_TILE || option == TS_OPTION_THREAD) {
        offer(completion, "all flagged frozen");
        (option == TS_OPTION_TILE ? offer_resident_tiles : offer_warps)(completion);
    } else if (option == TS_OPTION_SPACE) {
        offer(completion, "shared local global");
    } else if (option == TS_OPTION_AT) {
        completion->kind = TS_COMPLETE_LOCATION;
    } else if (ts_equal(value, "FILE")) {
        completion->kind = TS_COMPLETE_FILE;
    } else if (ts_equal(value, "E") || ts_equal(value, "FUNC") || ts_equal(value, "NAME")) {
        completion->kind = TS_COMPLETE_SYMBOL;
    } else if (ts_equal(value, "LETTER")) {
        offer(completion, "x o t d u c");
    } else if (ts_equal(value, "KEY")) {
        offer(completion, "line address status tile");
    }
}

ts_completion ts_complete(const ts_command *command, const char *line) {
    ts_completion completion = {.last_word = last_word_of(line)};
    const char *before = last_word_of(ts_trim(line, completion.last_word - line));
    ts_option pending =
        ts_starts_with(before, "--") ? ts_option_named(command, before + 2) : TS_OPTION_COUNT;
    if (pending < TS_OPTION_COUNT && ts_options[pending].value) {
        complete_value(&completion, pending);
        if (pending == TS_OPTION_THREAD && ts_equal(command->name, "focus"))
            offer(&completion, "next prev");
    } else if (*completion.last_word == '-' || command->operand == TS_NO_OPERAND) {
        for (ts_option option = 0; option < TS_OPTION_COUNT; option++)
            if (ts_takes_option(command, option))
                offer(&completion, ts_format("--%s", ts_options[option].name));
    } else if (command->operand == TS_EXPRESSIONS && (*before || !command->keywords)) {
        completion.kind = TS_COMPLETE_SYMBOL;
    } else if (command->operand == TS_LOCATION) {
        completion.kind = TS_COMPLETE_LOCATION;
    } else if (ts_equal(command->usage, "FILE")) {
        completion.kind = TS_COMPLETE_FILE;
    } else if (command->operand == TS_SET) {
        complete_value(&completion, TS_OPTION_TILE);
    } else {
        offer(&completion, command->keywords);
        if (ts_equal(command->name, "focus"))
            offer_resident_tiles(&completion);
    }
    return completion;
}
