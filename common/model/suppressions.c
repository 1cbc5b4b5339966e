#include "model/suppressions.h"

#include "tilescope/emulated_events.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATTERN = 1024, MOST_UNUSED_NAMED = 10 };

static const char BLANKS[] = " \t\r";

// Brackets in names and paths are only themselves.
static bool matches(const char *pattern, const char *text) {
    char escaped[2 * LONGEST_PATTERN + 2], *end = escaped;
    for (; *pattern && end < escaped + sizeof escaped - 2; *end++ = *pattern++)
        if (*pattern == '[' || *pattern == '\\')
            *end++ = '\\';
    *end = 0;
    return !*pattern && !fnmatch(escaped, text, 0);
}

static bool matches_an_end(const char *pattern, const char *text, const char *separator) {
    while (!matches(pattern, text)) {
        text = strstr(text, separator);
        if (!text)
            return false;
        text += strlen(separator);
    }
    return true;
}

bool ts_matches_function(const char *pattern, const char *function) {
    char bare[LONGEST_PATTERN], *end = bare;
    int depth = 0;
    for (const char *at = function; *at && end < bare + sizeof bare - 1; at++) {
        depth += *at == '<';
        if (!depth)
            *end++ = *at;
        depth -= *at == '>' && depth;
    }
    *end = 0;
    return *function &&
           (matches_an_end(pattern, function, "::") || matches_an_end(pattern, bare, "::"));
}

static bool matches_stack(const ts_suppression *rule, const ts_hazard *hazard,
                          const ts_hazard_stack *stack) {
    for (const ts_hazard_frame *frame = stack->items; frame < stack->items + stack->count; frame++)
        if (rule->function ? ts_matches_function(rule->function, hazard->strings + frame->function)
                           : frame->line >= rule->first_line && frame->line <= rule->last_line &&
                                 matches_an_end(rule->file, hazard->strings + frame->path, "/"))
            return true;
    return false;
}

// A race inside a kernel has nothing to do with the code that launched it.
static bool matches_side(const ts_suppression *rule, const ts_hazard *hazard,
                         const ts_hazard_side *side) {
    return (rule->function && ts_matches_function(rule->function, hazard->strings + side->name)) ||
           matches_stack(rule, hazard, &side->device) ||
           (!hazard->is_one_launch && matches_stack(rule, hazard, &side->host));
}

bool ts_suppresses(const ts_suppression *rule, const ts_hazard *hazard) {
    return rule->kinds >> hazard->kind & 1 &&
           ((!rule->function && !rule->file) || matches_side(rule, hazard, &hazard->first) ||
            matches_side(rule, hazard, &hazard->second));
}

static bool parse_kinds(char *list, uint32_t *kinds, char complaint[TS_HAZARD_TEXT]) {
    for (char *word; (word = strsep(&list, ","));) {
        uint32_t these = 0;
        for (ts_hazard_kind kind = 0; kind < TS_SAME_VALUE; kind++)
            these |= (uint32_t)matches(word, ts_hazard_names[kind]) << kind;
        if (!these && !ts_parse_hazard_kinds(word, &these, complaint))
            return false;
        if (!(these & ~(1U << TS_SAME_VALUE))) {
            snprintf(complaint, TS_HAZARD_TEXT,
                     "no finding has the kind \"%.40s\". Join kinds by commas, with no spaces.",
                     word);
            return false;
        }
        *kinds |= these;
    }
    return true;
}

static bool parse_lines(const char *text, ts_suppression *rule) {
    if (!strcmp(text, "*"))
        return true;
    if (fnmatch("+([0-9])?(-+([0-9]))", text, FNM_EXTMATCH))
        return false;
    char *end;
    unsigned long first = strtoul(text, &end, 10), last = *end ? strtoul(end + 1, NULL, 10) : first;
    rule->first_line = first;
    rule->last_line = last;
    return first && first <= last && last <= UINT32_MAX;
}

static bool parse_rule(char *text, ts_suppression *rule, char complaint[TS_HAZARD_TEXT]) {
    if (strlen(text) > LONGEST_PATTERN) {
        snprintf(complaint, TS_HAZARD_TEXT, "a rule has at most %d characters.", LONGEST_PATTERN);
        return false;
    }
    if (!parse_kinds(strsep(&text, BLANKS), &rule->kinds, complaint))
        return false;
    if (!text)
        return true;
    text += strspn(text, BLANKS);
    char *colon = strrchr(text, ':');
    colon = colon && (colon == text || colon[-1] != ':') ? colon : NULL;
    if (!colon && !strpbrk(text, "./")) {
        rule->function = text;
        return true;
    }
    rule->file = text + (strncmp(text, "./", 2) ? 0 : 2);
    rule->last_line = UINT32_MAX;
    if (!colon)
        return true;
    *colon = 0;
    if (*text && parse_lines(colon + 1, rule))
        return true;
    snprintf(complaint, TS_HAZARD_TEXT,
             "\"%.80s:%.40s\" is no place. Write FILE, FILE:LINE or FILE:FIRST-LAST.", text,
             colon + 1);
    return false;
}

// Without its comment and the blanks around it.
static char *content_of(char *line) {
    line += strspn(line, BLANKS);
    char *end = line;
    while (*end && !(*end == '#' && (end == line || strchr(BLANKS, end[-1]))))
        end++;
    while (end > line && strchr(BLANKS, end[-1]))
        end--;
    *end = 0;
    for (char *at = line; at < end; at++)
        *at = (uint8_t)*at < ' ' && *at != '\t' ? '?' : *at;
    return line;
}

// The pieces have room for two copies: one to show, and one to cut up.
static bool parse(const char *path, ts_suppressions *rules, char complaint[TS_HAZARD_TEXT]) {
    char *rest = memcpy(rules->pieces, rules->text, rules->size + 1);
    char *copies = rest + rules->size + 1, reason[TS_HAZARD_TEXT];
    rest += strncmp(rest, "\ufeff", 3) ? 0 : 3;
    for (uint32_t number = 1; rest; number++) {
        ts_suppression rule = {number, content_of(strsep(&rest, "\n"))};
        if (!*rule.text)
            continue;
        char *copy = copies;
        copies = stpcpy(copy, rule.text) + 1;
        snprintf(reason, sizeof reason, "there are more than %d rules.", TS_MAX_RULES);
        if (rules->count == TS_MAX_RULES || !parse_rule(copy, &rule, reason)) {
            snprintf(complaint, TS_HAZARD_TEXT,
                     "In line %u of %.1000s, %.1000s A rule is a kind or *, and may go on with a "
                     "function or a file.",
                     number, path, reason);
            return false;
        }
        rules->items[rules->count++] = rule;
    }
    return true;
}

static const char *load(const char *path, ts_suppressions *rules) {
    *rules = (ts_suppressions){calloc(TS_MAX_RULES, sizeof *rules->items),
                               .text = calloc(TS_MOST_SUPPRESSION_BYTES + 2, 1),
                               .pieces = calloc(TS_MOST_SUPPRESSION_BYTES + 2, 2)};
    FILE *file = rules->items && rules->text && rules->pieces ? fopen(path, "re") : NULL;
    if (!file)
        return strerror(errno);
    rules->size = fread(rules->text, 1, TS_MOST_SUPPRESSION_BYTES + 1, file);
    const char *trouble = ferror(file) ? strerror(errno) : NULL;
    fclose(file);
    if (rules->size > TS_MOST_SUPPRESSION_BYTES)
        return "it has more than 1 MB";
    return strlen(rules->text) < rules->size ? "it is not UTF-8 text. Save it as that" : trouble;
}

bool ts_read_suppressions(const char *path, ts_suppressions *rules,
                          char complaint[TS_HAZARD_TEXT]) {
    const char *trouble = load(path, rules);
    if (trouble)
        snprintf(complaint, TS_HAZARD_TEXT, "Cannot read the suppressions in %.1000s: %s.", path,
                 trouble);
    return !trouble && parse(path, rules, complaint);
}

void ts_free_suppressions(void *rules) {
    ts_suppressions *own = rules;
    free(own->items);
    free(own->text);
    free(own->pieces);
}

void ts_describe_unused_rules(const ts_suppressions *rules, const bool *is_used,
                              char text[TS_HAZARD_TEXT]) {
    size_t unused = 0, length = 0;
    *text = 0;
    for (size_t index = 0; index < rules->count; index++)
        if (!is_used[index] && unused++ < MOST_UNUSED_NAMED)
            length += sprintf(text + length, "%s line %u (%.200s)",
                              length ? "," : "These suppressions matched nothing:",
                              rules->items[index].number, rules->items[index].text);
    if (unused > MOST_UNUSED_NAMED)
        length += sprintf(text + length, ", and %zu more", unused - MOST_UNUSED_NAMED);
    if (unused)
        sprintf(text + length, ".");
}
