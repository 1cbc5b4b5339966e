#include "tools/report/naming.h"

#include "base/map.h"
#include "cmdline/arguments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_JOB = 1 << 22 };

static const char DIGITS[] = "0123456789";

static const char *number_after_rank(const char *text) {
    if (strncasecmp(text, "rank", strlen("rank")) != 0)
        return NULL;
    text += strlen("rank");
    text += *text && strchr("-_.= ", *text);
    return isdigit((unsigned char)*text) ? text : NULL;
}

static bool read_rank(const char *number, uint32_t *rank) {
    return number &&
           !ts_parse_count(ts_substring(ts_scratch, number, strspn(number, DIGITS)), "rank", rank);
}

// As in job-rank3.core, or else rank.3/out.json.
static const char *labelled_number(const char *path) {
    const char *folder = NULL, *name = path, *number = NULL;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1)
        folder = name;
    for (const char *at = name; *at && !number; at++)
        number = at > name && isalpha((unsigned char)at[-1]) ? NULL : number_after_rank(at);
    return number || !folder ? number : number_after_rank(folder);
}

// As in core.3, whose name has no other number.
static const char *only_number(const char *path) {
    const char *number = strpbrk(basename(path), DIGITS);
    return number && !strpbrk(number + strspn(number, DIGITS), DIGITS) ? number : NULL;
}

static bool is_first_use(ts_map *seen, const void *key, size_t size) {
    void **slot = ts_map_at(ts_scratch, seen, key, size);
    bool is_first = !*slot;
    *slot = seen;
    return is_first;
}

// A bare number may be anything. It is a rank only in a series, such as core.0, core.1 and core.2.
static bool is_series(const ts_job *job) {
    ts_map seen = {0};
    const char *stem = NULL;
    TS_EACH (input, job->inputs) {
        uint32_t rank = input->saved.origin.rank;
        if (!input->saved.origin.rank_from) {
            const char *name = basename(input->file), *number = only_number(name);
            if (!read_rank(number, &rank))
                return false;
            const char *own = ts_substring(ts_scratch, name, number - name);
            if (!ts_equal(own, stem = stem ?: own))
                return false;
        }
        if (!is_first_use(&seen, &rank, sizeof rank))
            return false;
    }
    return true;
}

static void take_ranks_from_names(ts_job *job) {
    bool trusts_bare_numbers = is_series(job);
    TS_EACH (input, job->inputs) {
        ts_origin *origin = &input->saved.origin;
        const char *number = labelled_number(input->file)
                                 ?: trusts_bare_numbers ? only_number(input->file)
                                                        : NULL;
        if (!origin->rank_from && read_rank(number, &origin->rank))
            origin->rank_from = "file name";
    }
}

// A file goes by its own name if all differ in that, or else by what follows the common folder.
static void shorten_files(ts_job *job) {
    ts_map seen = {0};
    bool names_differ = true;
    const char *first = job->inputs.items->file;
    size_t common = basename(first) - first;
    TS_EACH (input, job->inputs) {
        names_differ &= is_first_use(&seen, basename(input->file), strlen(basename(input->file)));
        while (common && (first[common - 1] != '/' || strncmp(first, input->file, common) != 0))
            common--;
    }
    TS_EACH (input, job->inputs)
        input->short_file = names_differ ? basename(input->file) : input->file + common;
}

static const char *numbers_text(const ts_indices *numbers) {
    ts_text text = {0};
    ts_addf(&text, "rank%s ", numbers->count > 1 ? "s" : "");
    for (const char *at = ts_indices_text(numbers); *at; at++) {
        ts_add(&text, *at == ' ' ? "," : "");
        ts_add_bytes(&text, at, 1);
    }
    return text.data;
}

static int rank_order(const ts_input *a, const ts_input *b) {
    return TS_ORDER(!a->saved.origin.rank_from, !b->saved.origin.rank_from)
               ?: TS_ORDER(a->saved.origin.rank, b->saved.origin.rank);
}

static int by_rank_and_file(const void *first, const void *second) {
    const ts_input *a = first, *b = second;
    return rank_order(a, b) ?: strverscmp(a->file, b->file);
}

static void note_missing(ts_job *job) {
    uint32_t size = 0, next = 0;
    TS_EACH (input, job->inputs) {
        if (!input->saved.origin.rank_from)
            return;
        size = TS_MAX(size, input->saved.origin.ranks);
    }
    if (size > LARGEST_JOB || job->inputs.count + job->failures.count == 1)
        return;
    for (size_t index = 0; index <= job->inputs.count; index++) {
        uint32_t rank =
            index < job->inputs.count ? job->inputs.items[index].saved.origin.rank : size;
        for (; next < TS_MIN(rank, size); next++)
            *TS_PUSH(ts_scratch, job->missing) = next;
        next = rank + 1;
    }
    if (job->missing.count)
        *TS_PUSH(ts_scratch, job->notes) =
            ts_format("The job has %s, and there is no report of %s.", ts_plural(size, "rank"),
                      ts_fit(numbers_text(&job->missing), 200));
}

void ts_name_ranks(ts_job *job) {
    if (!job->is_of_processes) {
        take_ranks_from_names(job);
        shorten_files(job);
    }
    TS_EACH (input, job->inputs)
        input->is_named = input->saved.origin.rank_from;
    TS_SORT(job->inputs, by_rank_and_file);
    ts_indices repeated = {0};
    TS_EACH (input, job->inputs) {
        if (input == job->inputs.items || !input->is_named || rank_order(input - 1, input))
            continue;
        if (input[-1].is_named)
            *TS_PUSH(ts_scratch, repeated) = input->saved.origin.rank;
        input[-1].is_named = input->is_named = false;
    }
    if (repeated.count)
        *TS_PUSH(ts_scratch, job->notes) =
            ts_format("Several files claim %s, so those go by their names.",
                      ts_fit(numbers_text(&repeated), 200));
    if (!job->is_of_processes)
        note_missing(job);
}

const char *ts_ranks_text(const ts_ranks *ranks) {
    ts_indices numbers = {0};
    ts_text text = {0};
    TS_EACH (input, *ranks)
        if ((*input)->is_named)
            *TS_PUSH(ts_scratch, numbers) = (*input)->saved.origin.rank;
    if (numbers.count)
        ts_add(&text, numbers_text(&numbers));
    TS_EACH (input, *ranks)
        if (!(*input)->is_named)
            ts_addf(&text, "%s%s", text.length ? ", " : "", (*input)->short_file);
    return ts_string(&text);
}

const char *ts_some_ranks(const ts_ranks *ranks, size_t width) {
    const char *names = ts_fit(ts_ranks_text(ranks), SIZE_MAX), *end = strstr(names, ", ");
    if (!end || strlen(names) <= width)
        return names;
    for (const char *next; (next = strstr(end + 1, ", ")) && (size_t)(next - names) < width;)
        end = next;
    return ts_format("%.*s, …", (int)(end - names), names);
}
