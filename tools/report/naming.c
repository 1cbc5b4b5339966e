#include "tools/report/naming.h"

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

// As in job-rank3.core, else rank.3/out.json, else core.3, whose name has no other number.
static bool rank_in_name(const char *path, uint32_t *rank) {
    const char *folder = NULL, *name = path, *number = NULL;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1)
        folder = name;
    for (const char *at = name; *at && !number; at++)
        number = at > name && isalpha((unsigned char)at[-1]) ? NULL : number_after_rank(at);
    if (!number && folder)
        number = number_after_rank(folder);
    if (!number) {
        number = strpbrk(name, DIGITS);
        if (!number || strpbrk(number + strspn(number, DIGITS), DIGITS))
            return false;
    }
    return !ts_parse_count(ts_substring(ts_scratch, number, strspn(number, DIGITS)), "rank", rank);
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
    TS_EACH (input, job->inputs) {
        ts_origin *origin = &input->saved.origin;
        if (!origin->rank_from && !job->is_of_processes && rank_in_name(input->file, &origin->rank))
            origin->rank_from = "file name";
        input->is_named = origin->rank_from;
    }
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
            ts_addf(&text, "%s%s", text.length ? ", " : "", (*input)->file);
    return ts_string(&text);
}
