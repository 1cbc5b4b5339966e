#include "tools/cc/sides.h"

#include "base/map.h"
#include "tools/cc/declarations.h"

#include <string.h>

// A declaration, or the start or end of a namespace or class.
typedef struct {
    ts_span tokens;
    ts_declaration declaration;
    uint64_t place; // A hash of where it is, which is the same on both sides.
} item;

typedef TS_LIST(item) items;

typedef enum { HOST = 1, DEVICE = 2, BOTH = HOST | DEVICE } side;

// How far apart the two sides may drift, in declarations.
enum { MOST_DRIFT = 1 << 16 };

static bool are_same(ts_span a, ts_span b) {
    if (a.end - a.first != b.end - b.first)
        return false;
    for (; a.first < a.end; a.first++, b.first++)
        if (a.first->length != b.first->length ||
            memcmp(a.first->text, b.first->text, a.first->length) != 0)
            return false;
    return true;
}

static uint64_t hashed(uint64_t hash, const char *text, size_t length) {
    while (length--)
        hash = hash * 1000003 + (unsigned char)*text++;
    return hash;
}

static item read_item(ts_source_token *first) {
    if (ts_is(first, "}"))
        return (item){{first, first + 1}};
    if (ts_is(first + 1, ":"))
        return (item){{first, first + 2}};
    ts_declaration found = ts_read_declaration(first);
    ts_source_token *brace =
        found.body ? NULL : ts_find((ts_span){found.specifiers, found.last + 1}, "{");
    ts_span head = {found.specifiers, brace};
    if (brace && (ts_opens_namespace(brace) ||
                  (ts_find(head, "struct class union") && !ts_find(head, "enum ="))))
        return (item){{first, brace + 1}};
    return (item){{first, TS_MAX(found.last, first) + 1}, found};
}

static items outline(const ts_unit *unit) {
    items all = {0};
    for (ts_source_token *token = unit->tokens.first; token < unit->tokens.end;) {
        item *next = TS_PUSH(ts_scratch, all);
        *next = read_item(token);
        token = next->tokens.end;
        const ts_source_token *last = next->declaration.body ?: token - 1;
        const ts_source_token *word = next->declaration.declarator.word ?: last;
        next->place = hashed(hashed(last->line, last->file->name, strlen(last->file->name)),
                             word->text, word->length);
    }
    return all;
}

static ts_span head_of(const item *function) {
    return (ts_span){function->tokens.first, function->declaration.body ?: function->tokens.end};
}

// Device code may call a constexpr function that has no annotation.
static side side_of(ts_span head) {
    if (ts_find(head, "__device__ __global__ __constant__ __shared__ __managed__"))
        return ts_find(head, "__host__") ? BOTH : DEVICE;
    return ts_find(head, "constexpr") ? BOTH : HOST;
}

static ts_error refuse(const ts_source_token *token) {
    return ts_error_at(token, "This declaration changes with __CUDA_ARCH__. The emulator compiles "
                              "the host and the device together, so test __CUDA_ARCH__ inside a "
                              "function's body, or around whole `__device__` functions.");
}

static void replace(ts_span host, ts_span device) {
    ts_erase(host);
    host.first->instead = ts_placed(device);
}

static ts_span whole(ts_source_token *bracket) {
    return (ts_span){bracket, ts_after(bracket)};
}

static ts_source_token *next_lambda(ts_span *span) {
    for (; span->first < span->end; span->first++) {
        ts_source_token *open =
            ts_is(span->first, "__device__") ? ts_annotated_lambda(span->first) : NULL;
        if (open) {
            span->first = ts_after(ts_lambda_body(open));
            return open;
        }
    }
    return NULL;
}

static void merge_bodies(side runs_on, ts_span head, ts_source_token *host,
                         ts_source_token *device) {
    if (are_same(whole(host), whole(device)))
        return;
    if (runs_on == DEVICE) {
        replace(whole(host), whole(device));
        return;
    }
    const char *at_run_time =
        ts_find(head, "constexpr") ? "!__builtin_is_constant_evaluated() && " : "";
    ts_prepend(host, ts_format("{ if (%s__ts_on_device()) %s else " TS_HOST_SIDE, at_run_time,
                               ts_placed(whole(device))));
    ts_append(host->partner, "}");
}

static ts_error merge_lambdas(ts_span host, ts_span device) {
    for (;;) {
        ts_source_token *ours = next_lambda(&host), *theirs = next_lambda(&device);
        if (!ours && !theirs)
            return NULL;
        if (!ours || !theirs || ours->line != theirs->line)
            return ts_error_at(ours ?: theirs, "A `__device__` lambda must be there both with and "
                                               "without __CUDA_ARCH__. Test that inside it.");
        ts_source_token *body = ts_lambda_body(ours);
        ts_span head = {ours, body};
        merge_bodies(side_of(head), head, body, ts_lambda_body(theirs));
    }
}

// The parameters and the constructor's initialisers.
static ts_span interface_of(const item *function) {
    return (ts_span){function->declaration.declarator.parameters, head_of(function).end};
}

static ts_error merge_pair(const item *host, const item *device) {
    if (are_same(host->tokens, device->tokens))
        return NULL;
    const ts_declaration *ours = &host->declaration, *theirs = &device->declaration;
    if (!ours->declarator.parameters || !theirs->declarator.parameters ||
        !ours->body != !theirs->body)
        return refuse(host->tokens.first);
    side runs_on = side_of(head_of(host)) | side_of(head_of(device));
    if (runs_on == HOST)
        return merge_lambdas(host->tokens, device->tokens);
    if (!are_same(interface_of(host), interface_of(device)))
        return refuse(host->tokens.first);
    if (!are_same(head_of(host), head_of(device)))
        replace(head_of(host), head_of(device));
    if (ours->body)
        merge_bodies(runs_on, head_of(device), ours->body, theirs->body);
    return NULL;
}

static bool is_for(const item *one, side wanted) {
    return one->declaration.declarator.parameters && side_of(head_of(one)) == wanted;
}

static const item *namesake(const item *one, items others) {
    const ts_source_token *word = one->declaration.declarator.word;
    TS_EACH (other, others) {
        const ts_source_token *name = other->declaration.declarator.word;
        if (word && name &&
            are_same((ts_span){(ts_source_token *)word, (ts_source_token *)word + 1},
                     (ts_span){(ts_source_token *)name, (ts_source_token *)name + 1}) &&
            (!one->declaration.declarator.parameters || !other->declaration.declarator.parameters ||
             are_same(interface_of(one), interface_of(other))))
            return other;
    }
    return NULL;
}

// What lies in `#if` on one side and `#else` on the other. Each side keeps its own functions.
static ts_error merge_gap(items host, items device, ts_source_token *previous) {
    bool is_small = host.count * device.count < MOST_DRIFT;
    ts_text added = {0};
    bool *is_merged = TS_NEW(ts_scratch, bool, device.count + 1);
    TS_EACH (ours, host) {
        const item *theirs = is_small ? namesake(ours, device) : NULL;
        if (is_for(ours, DEVICE)) {
            ts_erase(ours->tokens);
        } else if (theirs) {
            TS_TRY(merge_pair(ours, theirs));
            is_merged[theirs - device.items] = true;
        }
    }
    TS_EACH (theirs, device)
        if (!is_merged[theirs - device.items] &&
            (!is_for(theirs, HOST) || !ts_namespace_of(theirs->tokens.first) ||
             theirs->tokens.first->file->is_system))
            ts_add(&added, ts_placed(theirs->tokens));
    if (added.length)
        ts_append(previous, ts_string(&added));
    return NULL;
}

// The nearest declarations from which the sides agree again. Failing that, their ends.
static void measure_gap(items *host, items *device) {
    ts_map seen[2] = {0};
    items *sides[2] = {host, device};
    for (size_t step = 0; step < TS_MIN(TS_MAX(host->count, device->count), MOST_DRIFT); step++) {
        for (int i = 0; i < 2; i++) {
            if (step >= sides[i]->count)
                continue;
            item *one = &sides[i]->items[step];
            const item *other = *ts_map_at(ts_scratch, &seen[!i], &one->place, sizeof one->place);
            if (other) {
                sides[i]->count = step;
                sides[!i]->count = other - sides[!i]->items;
                return;
            }
            void **first = ts_map_at(ts_scratch, &seen[i], &one->place, sizeof one->place);
            *first = *first ?: one;
        }
    }
}

static void advance(items *list, size_t count) {
    if (count)
        *list = (items){list->items + count, list->count - count};
}

ts_error ts_merge_sides(const char *host_text, const char *device_text, const char **merged) {
    ts_unit host_unit, device_unit;
    TS_TRY(ts_read_tokens(host_text, &host_unit));
    TS_TRY(ts_read_tokens(device_text, &device_unit));
    *merged = host_text;
    if (are_same(host_unit.tokens, device_unit.tokens))
        return NULL;
    items host = outline(&host_unit), device = outline(&device_unit);
    while (host.count || device.count) {
        items ours = host, theirs = device;
        if (host.count && device.count && host.items->place == device.items->place) {
            TS_TRY(merge_pair(host.items, device.items));
            ours.count = theirs.count = 1;
        } else {
            measure_gap(&ours, &theirs);
            ts_source_token *next = host.count ? host.items->tokens.first : host_unit.tokens.end;
            TS_TRY(merge_gap(ours, theirs, next - 1));
        }
        advance(&host, ours.count);
        advance(&device, theirs.count);
    }
    *merged = ts_edited_text(&host_unit);
    return NULL;
}
