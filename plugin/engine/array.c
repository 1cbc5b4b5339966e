#include "engine/array.h"

#include "engine/array_layout.h"
#include "engine/array_reads.h"
#include "engine/tensors.h"
#include "expr/lexer.h"
#include "tilescope/session.h"

#include <string.h>

enum { ELEMENTS_BETWEEN_CHECKS = 1 << 18 };

static ts_error parse_space(const char *word, ts_space *space) {
    *space = ts_equal(word, "shared")   ? TS_SHARED
             : ts_equal(word, "local")  ? TS_LOCAL
             : ts_equal(word, "global") ? TS_GLOBAL
                                        : TS_GENERIC;
    if (word && *space == TS_GENERIC)
        return ts_errorf("\"%s\" is not a memory space. Give shared, local or global.",
                         ts_excerpt(word));
    return NULL;
}

ts_error ts_check_array_expression(const char *text) {
    ts_strings expressions = {0};
    TS_TRY(ts_split_expressions(text, &expressions));
    if (expressions.count > 1)
        return ts_errorf("`tile array` shows one expression. Run it once for each.");
    return NULL;
}

static ts_error prepare(const ts_array_request *request, ts_source_request *search) {
    TS_TRY(ts_check_array_expression(request->expression));
    const char *function = request->selector.function;
    *search = (ts_source_request){.integer_is_address = request->shape || request->space};
    TS_TRY(parse_space(request->space, &search->space));
    TS_TRY(ts_expression_create(request->expression, function, &search->value));
    return ts_expression_create(ts_format("&(%s)", request->expression), function,
                                &search->address);
}

// Threads that see the same memory share a layer.
static void add_layer(ts_array *array, ts_map *seen, const ts_source *source) {
    uint64_t key[] = {source->space, source->address,
                      ts_is_per_tile(source) ? (uintptr_t)source->owner.tile : 0,
                      ts_is_per_thread(source) ? source->owner.thread : 0};
    ts_text whole_key = {0};
    ts_add_bytes(&whole_key, (const char *)key, sizeof key);
    if (source->tensor)
        ts_addf(&whole_key, "%s %lu", source->tensor->text.data, source->tensor->skipped_bits);
    void **known = ts_map_at(ts_scratch, seen, whole_key.data, whole_key.length);
    if (!*known)
        *TS_PUSH(ts_scratch, array->layers) = *source;
    *known = array;
}

static ts_error find_source(const ts_source_request *search, ts_thread owner, ts_source *source) {
    TS_TRY(ts_find_elements(search, owner, source));
    if (source->missing || !source->is_object || !ts_is_tensor(source->type))
        return NULL;
    TS_TRY(ts_explain_tensor(search->value->text, ts_enter_tensor(source)));
    return ts_settle_space(search, source);
}

// The focused thread speaks for its tile. In another, the first thread that knows the array does.
static ts_error find_for_tile(const ts_source_request *search, const ts_pick *pick,
                              ts_thread focused, ts_source *source) {
    if (focused.tile && !ts_tile_order(focused.tile, pick->tile))
        return find_source(search, (ts_thread){pick->tile, focused.thread}, source);
    TS_EACH_THREAD (thread, &pick->threads) {
        TS_TRY(find_source(search, (ts_thread){pick->tile, thread}, source));
        if (!source->missing)
            break;
    }
    return NULL;
}

static bool names_threads(const ts_selector *selector) {
    return selector->threads.given || selector->flagged || selector->where;
}

static ts_error find_layers(const ts_selector *selector, const ts_source_request *search,
                            ts_array *array) {
    ts_selection selection;
    ts_thread focused;
    TS_TRY(ts_focused_thread(&focused));
    TS_TRY(ts_select_tiles(selector, &selection));
    TS_TRY(ts_require_live(&selection));
    TS_EACH (pick, selection.picks)
        TS_TRY(ts_narrow(&selection, pick));
    TS_TRY(ts_selection_verdict(&selection));
    bool by_thread = names_threads(selector);
    uint64_t chosen = by_thread ? ts_count_selection(&selection).live : selection.picks.count;
    if (chosen > TS_MAX_ARRAY_LAYERS)
        return ts_errorf("`tile array` looks into at most %d threads or tiles, and %lu are chosen. "
                         "Narrow --tile or --thread.",
                         TS_MAX_ARRAY_LAYERS, chosen);
    array->undecided = selection.undecided;
    array->where = selection.where;
    ts_map seen = {0};
    TS_EACH (pick, selection.picks)
        TS_EACH_THREAD (thread, &pick->threads) {
            ts_source source = {0};
            TS_TRY(by_thread ? find_source(search, (ts_thread){pick->tile, thread}, &source)
                             : find_for_tile(search, pick, focused, &source));
            add_layer(array, &seen, &source);
            if (!by_thread)
                break;
        }
    if (!array->layers.count && selection.undecided)
        return ts_errorf("No chosen thread is known to match: %s.", ts_left_out(&selection));
    return array->layers.count
               ? NULL
               : ts_errorf("The condition holds in no chosen thread. Widen --where.");
}

static ts_error choose_sample(const ts_source_request *search, ts_array *array) {
    TS_EACH (layer, array->layers)
        if (!layer->missing) {
            array->sample = layer;
            return NULL;
        }
    TS_TRY(ts_expression_verdict(search->value));
    ts_thread owner = array->layers.items->owner;
    return ts_errorf("In thread %s of %s, \"%s\" is unavailable: %s. Try another --thread or "
                     "--frame.",
                     ts_position_text(owner.thread, owner.tile->launch->block),
                     ts_tile_text(owner.tile), ts_excerpt(array->expression),
                     array->layers.items->missing);
}

static ts_error take_from_host(const ts_source *source, ts_array *array) {
    if (source->missing)
        return ts_errorf("\"%s\" is unavailable: %s.", ts_excerpt(array->expression),
                         source->missing);
    *TS_PUSH(ts_scratch, array->layers) = *source;
    array->sample = array->layers.items;
    ts_tiles resident = {0};
    if (ts_target->tiles && !source->held && source->survey.space != TS_UNQUALIFIED)
        TS_TRY(ts_only_interruption(ts_target->tiles(&resident)));
    array->may_change = resident.count;
    return NULL;
}

static ts_error summarise(ts_array *array) {
    ts_summary *summary = &array->summary;
    for (uint64_t index = 0; index < array->count; index++) {
        if (index % ELEMENTS_BETWEEN_CHECKS == 0)
            TS_TRY(ts_host->check_interrupt());
        array->first_nan = summary->nan ? array->first_nan : index;
        array->first_inf = summary->inf ? array->first_inf : index;
        array->first_unavailable = summary->unavailable ? array->first_unavailable : index;
        ts_value value = ts_array_value(array, index);
        ts_summary_add(summary, &value);
    }
    return NULL;
}

ts_error ts_read_array(const ts_array_request *request, ts_array *array) {
    *array = (ts_array){.expression = request->expression};
    ts_source_request search = {0};
    TS_TRY(prepare(request, &search));
    if (request->from_host) {
        TS_TRY(take_from_host(request->from_host, array));
    } else {
        TS_TRY(find_layers(&request->selector, &search, array));
        TS_TRY(choose_sample(&search, array));
    }
    array->is_by_tile = !names_threads(&request->selector) && !ts_is_per_thread(array->sample);
    TS_TRY(ts_lay_out_array(request, array));

    array->bytes = ts_alloc(ts_scratch, array->count, array->element.type->size);
    array->missing = TS_NEW(ts_scratch, const char *, array->count);
    uint64_t per_layer = ts_shape_volume(&array->part);
    ts_part_request part = {NULL,          array->element, &array->whole, &array->part,
                            &array->slice, array->bytes,   array->missing};
    TS_EACH (layer, array->layers) {
        part.source = layer;
        TS_TRY(ts_read_part(&part));
        part.bytes += per_layer * array->element.type->size;
        part.missing += per_layer;
    }
    return summarise(array);
}
