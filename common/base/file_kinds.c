// A mistake here destroys a user's file, so text must look as Tilescope itself writes it. That any
// line of C could be read as CSV counts for nothing.
#include "base/file_kinds.h"

#include "base/text.h"

#include <ar.h>
#include <elf.h>
#include <regex.h>
#include <string.h>

// An editor may have added it.
static const char *after_byte_order_mark(const char *text) {
    return text + (ts_starts_with(text, "\ufeff") ? strlen("\ufeff") : 0);
}

static bool first_line_matches(const char *text, const char *pattern) {
    enum { LONGEST_LINE = 8192 };
    const char *line = ts_substring(ts_scratch, text, TS_MIN(strcspn(text, "\r\n"), LONGEST_LINE));
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB))
        return false;
    bool matches = !regexec(&compiled, line, 0, NULL, 0);
    regfree(&compiled);
    return matches;
}

// A number, a character, a struct, or the reason that there is no value. NULL for anything else.
static const char *after_value(const char *cell) {
    size_t length = strcspn(cell, ",\r\n");
    if (*cell == '"') {
        const char *end = cell + 1;
        while (*end && (*end != '"' || end[1] == '"'))
            end += *end == '"' ? 2 : 1;
        return strspn(cell + 1, "{<'") ? end + (*end == '"') : NULL;
    }
    if (length < 2 || !strchr("{<'", *cell)) {
        const char *digits = cell + (*cell == '-');
        size_t number = ts_starts_with(digits, "nan") || ts_starts_with(digits, "inf") ? 3
                        : strspn(digits, "0123456789") ? strspn(digits, "0123456789abcdefx.+-")
                                                       : 0;
        return number ? digits + number : NULL;
    }
    char last = cell[length - 1];
    bool is_closed = *cell == '<' ? last == '>' && strcspn(cell, "/!?=") >= length
                                  : last == (*cell == '{' ? '}' : '\'');
    return is_closed && strcspn(cell, "\"") >= length ? cell + length : NULL;
}

// An array's CSV has no heading.
static bool holds_only_values(const char *text, bool is_whole) {
    enum { MARGIN = 4096 }; // The start may end inside a cell.
    const char *end = text + (is_whole ? strlen(text) : TS_FILE_START - MARGIN);
    while (text < end) {
        text = after_value(text);
        if (!text || (*text != ',' && !ts_starts_with(text, "\r\n")))
            return false;
        text += *text == ',' ? 1 : 2;
    }
    return true;
}

static bool is_csv(const char *text, bool is_whole) {
    return first_line_matches(text, "^(file,line,tile,thread|tile,thread|"
                                    "expression,count,unavailable,nan,inf,min,max|"
                                    "kernel,count,status,function,file,line,threads)(,|$)") ||
           (*text && holds_only_values(text, is_whole));
}

// White space is skipped, since a tool may have laid the JSON out.
static bool begins_as(const char *text, const char *wanted) {
    while (*wanted) {
        text = ts_skip_space(text);
        if (*text++ != *wanted++)
            return false;
    }
    return true;
}

static bool is_json_of(const char *text, const char *command) {
    return begins_as(text, ts_format("{\"schema\":1,\"command\":\"%s\"", command));
}

// With a command that was added by hand, it has become the user's own script.
static bool is_saved(const char *text, bool is_whole) {
    if (!ts_starts_with(text, "# Saved by Tilescope, in format "))
        return false;
    ts_strings lines = ts_split(text, "\r\n");
    lines.count -= !is_whole;
    TS_EACH (line, lines)
        if (**line != '#' && !(ts_starts_with(*line, "tile ") && strstr(*line, " --saved ")))
            return false;
    return true;
}

static bool is_compiled(const char *bytes) {
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    return ts_starts_with(bytes, ARMAG) ||
           (ts_starts_with(bytes, ELFMAG) && header.e_type != ET_CORE);
}

bool ts_is_of_kind(ts_file_start start, ts_file_kind kind) {
    const char *text = after_byte_order_mark(start.bytes);
    switch (kind) {
    case TS_FILE_CSV:
        return is_csv(text, start.is_whole);
    case TS_FILE_PNG:
        return ts_starts_with(start.bytes, "\x89PNG\r\n\x1a\n");
    case TS_FILE_NPY:
        return ts_starts_with(start.bytes, "\x93NUMPY");
    case TS_FILE_PAGE:
        return ts_starts_with(text, "<!DOCTYPE html>") &&
               strstr(text, "<title>Tilescope report</title>");
    case TS_FILE_REPORT:
        return is_json_of(text, "report");
    case TS_FILE_FINDINGS:
        return is_json_of(text, "emulate");
    case TS_FILE_SARIF:
        return begins_as(text, "{\"$schema\":\"" TS_SARIF_SCHEMA "\",\"version\":\"2.1.0\","
                               "\"runs\":[{\"tool\":{\"driver\":{\"name\":\"Tilescope\"");
    case TS_FILE_SAVED:
        return is_saved(text, start.is_whole);
    case TS_FILE_TEXT_TRACE:
        return first_line_matches(text, "^([^/#][^/]*:[0-9]+|0x[0-9a-f]+) "
                                        "tile [0-9(,)]+ thread [0-9(,)]+: ");
    case TS_FILE_JSON_TRACE:
        return is_json_of(text, "trace");
    case TS_FILE_HISTORY:
        return ts_starts_with(text, "_HiStOrY_V2_");
    case TS_FILE_COMPILED:
        return is_compiled(start.bytes);
    case TS_FILE_PREPROCESSED:
        return first_line_matches(text, "^# [01] \"");
    case TS_FILE_MAKE_RULES:
        // A makefile has recipes, which begin with a tab.
        return first_line_matches(text, "^[^#/*:][^:]*:( |$)|^/[^/*][^:]*:( |$)") &&
               !strstr(text, "\n\t") && !strpbrk(text, ";{");
    }
    return false;
}

const char *ts_kind_text(ts_file_kind kind) {
    static const char *const texts[] = {
        [TS_FILE_CSV] = "CSV that Tilescope wrote",
        [TS_FILE_PNG] = "a PNG image",
        [TS_FILE_NPY] = "a NumPy array",
        [TS_FILE_PAGE] = "the page of a report",
        [TS_FILE_REPORT] = "the JSON of a report",
        [TS_FILE_FINDINGS] = "the JSON of `tilescope emulate`",
        [TS_FILE_SARIF] = "SARIF that Tilescope wrote",
        [TS_FILE_SAVED] = "a script that holds only what `tile save` wrote",
        [TS_FILE_TEXT_TRACE] = "the text of a trace",
        [TS_FILE_JSON_TRACE] = "the JSON lines of a trace",
        [TS_FILE_HISTORY] = "a history of commands",
        [TS_FILE_COMPILED] = "a program, a library or an object file",
        [TS_FILE_PREPROCESSED] = "preprocessed source",
        [TS_FILE_MAKE_RULES] = "a list of dependencies",
    };
    return texts[kind];
}
