#include "model/qualifiers.h"
#include "render/array.h"
#include "render/shades.h"

#include <math.h>
#include <string.h>

enum { LONGEST_WRAPPED_ROW = 16, FEWEST_DIGITS = 4, FEWEST_ROWS = 4, MOST_SHOWN = 1 << 20 };

static uint64_t ceiling(uint64_t total, uint64_t each) {
    return total / each + (total % each != 0);
}

static const char *thread_text(ts_thread owner) {
    return ts_format("thread %s", ts_position_text(owner.thread, owner.tile->launch->block));
}

// What tells a layer from the others.
static const char *layer_text(const ts_array *array, const ts_source *layer) {
    const ts_source *first = array->layers.items, *last = first + array->layers.count - 1;
    if (first->owner.tile == last->owner.tile)
        return thread_text(layer->owner);
    const char *tile = ts_tile_text(layer->owner.tile);
    return array->is_by_tile ? tile : ts_format("%s %s", tile, thread_text(layer->owner));
}

// The element's layer, and its subscripts along the first `axes` axes of the whole.
static const char *place_text(const ts_array *array, uint64_t index, uint32_t axes) {
    uint64_t per_layer = ts_shape_volume(&array->part), position[TS_MAX_RANK];
    ts_slice_position(&array->slice, &array->part, index % per_layer, position);
    ts_text text = {0};
    if (array->layers.count > 1)
        ts_addf(&text, "%s%s", layer_text(array, &array->layers.items[index / per_layer]),
                axes ? " " : "");
    for (uint32_t axis = 0; axis < axes; axis++)
        ts_addf(&text, "[%lu]", position[axis]);
    return ts_string(&text);
}

static const char *origin_text(const ts_array *array) {
    const ts_source *source = array->sample;
    const char *memory =
        source->held ? "its value" : ts_format("%s memory", ts_source_space(source));
    if (array->layers.count > 1)
        return ts_format("%s, for each of %s", memory,
                         ts_plural(array->layers.count, array->is_by_tile ? "tile" : "thread"));
    if (!source->held)
        memory = ts_format("%s at 0x%lx", memory, source->address);
    if (!source->owner.tile)
        return memory;
    const char *tile = ts_tile_text(source->owner.tile);
    return ts_is_per_thread(source)
               ? ts_format("%s, %s of %s", memory, thread_text(source->owner), tile)
           : ts_is_per_tile(source) ? ts_format("%s, %s", memory, tile)
                                    : memory;
}

static void add_oddity(ts_text *text, const ts_array *array, uint64_t count, const char *what,
                       uint64_t first) {
    if (count)
        ts_addf(text, "%s%lu %s, %sat %s", text->length ? "; " : "", count, what,
                count > 1 ? "first " : "", place_text(array, first, array->part.rank));
}

void ts_array_title(const ts_page *page, const ts_array *array) {
    bool is_sliced = ts_shape_volume(&array->part) < ts_shape_volume(&array->whole);
    ts_page_paragraph(page, 0,
                      ts_format("%s: %s%s %s in %s", ts_excerpt(array->expression),
                                is_sliced ? ts_format("%s of ", ts_shape_text(&array->part)) : "",
                                ts_shape_text(&array->whole),
                                ts_excerpt(ts_bare_name(array->element.type)), origin_text(array)));
    if (array->sample->tensor)
        ts_page_paragraph(page, 0,
                          ts_format("Layout%s %s", array->layers.count > 1 ? " of the first:" : "",
                                    array->sample->tensor->text.data));
    const ts_summary *summary = &array->summary;
    ts_text text = {0};
    if (summary->min.type)
        ts_addf(&text, "min %s, max %s", ts_value_text(&summary->min, 0),
                ts_value_text(&summary->max, 0));
    add_oddity(&text, array, summary->nan, "nan", array->first_nan);
    add_oddity(&text, array, summary->inf, "inf", array->first_inf);
    if (summary->unavailable)
        add_oddity(&text, array, summary->unavailable,
                   ts_format("unavailable (%s)", array->missing[array->first_unavailable]),
                   array->first_unavailable);
    if (text.length)
        ts_page_paragraph(page, 0, text.data);
    if (array->may_be_padded)
        ts_page_paragraph(page, 0,
                          "The last elements may be padding: the GPU rounds shared memory up.");
    if (array->may_change)
        ts_page_paragraph(page, 0, "A kernel is still in flight, and may yet write to it.");
    if (array->undecided)
        ts_page_paragraph(page, 0,
                          ts_format("%s left out because %s", ts_plural(array->undecided, "thread"),
                                    ts_undecided_text(array->where)));
}

// The numbers that are shown. An array of one axis wraps, so its last row may be short.
typedef struct {
    const ts_page *page;
    const ts_array *array;
    char radix;
    bool wraps;
    int digits; // For floats; 0 for all that they have.
    uint64_t row_length, rows, columns;
    size_t label_width, cell_width;
    bool has_rounded;
} grid;

static const char *cell_text(grid *view, uint64_t index) {
    ts_value value = ts_array_value(view->array, index);
    if (!value.type)
        return "?";
    const char *full = view->radix ? ts_value_text(&value, view->radix) : ts_lanes_text(&value);
    if (view->radix || !view->digits || value.type->kind != TS_FLOAT)
        return full;
    const char *rounded = ts_format("%.*Lg", view->digits, ts_value_number(&value));
    bool is_shorter = strlen(rounded) < strlen(full);
    view->has_rounded |= is_shorter;
    return is_shorter ? rounded : full;
}

static const char *row_label(const grid *view, uint64_t row) {
    return place_text(view->array, row * view->row_length, view->array->part.rank - !view->wraps);
}

static const char *column_label(const grid *view, uint64_t column) {
    ts_range range = view->array->slice.axis[view->array->part.rank - 1];
    return view->wraps ? ts_format("+%lu", column * range.step)
                       : ts_format("%lu", range.first + column * range.step);
}

static uint64_t columns_with_room(const grid *view) {
    size_t room = view->page->columns - TS_MIN(view->label_width + 1, view->page->columns);
    return TS_MAX(room / (view->cell_width + 1), 1);
}

// Finds how many rows and columns fit. All cells get one width, so that it looks like a matrix.
static void measure(grid *view, uint64_t row_length, uint64_t most_rows) {
    const ts_array *array = view->array;
    view->row_length = row_length;
    view->rows = TS_MIN(ceiling(array->count, row_length), most_rows);
    view->label_width = view->cell_width = 0;
    for (uint64_t row = 0; row < view->rows; row++)
        view->label_width = TS_MAX(view->label_width, strlen(row_label(view, row)));
    for (view->columns = 0; view->columns < row_length; view->columns++) {
        grid wider = *view;
        wider.cell_width = TS_MAX(wider.cell_width, strlen(column_label(view, view->columns)));
        uint64_t end = TS_MIN(view->rows * row_length, array->count);
        for (uint64_t index = view->columns; index < end; index += row_length) {
            size_t width = strlen(cell_text(view, index));
            wider.cell_width = TS_MAX(wider.cell_width, width);
        }
        if (view->columns >= columns_with_room(&wider))
            break;
        view->cell_width = wider.cell_width;
    }
}

// A long row wraps; a matrix gives up digits before it gives up columns.
static void fit(grid *view, uint64_t most_rows) {
    uint64_t length = ts_array_columns(view->array);
    view->digits = 0;
    measure(view, view->wraps ? TS_MIN(length, LONGEST_WRAPPED_ROW) : length, most_rows);
    while (view->wraps && view->columns < view->row_length)
        measure(view, 1ULL << (63 - __builtin_clzll(view->columns)), most_rows);
    for (int digits = 6; digits >= FEWEST_DIGITS && view->columns < view->row_length; digits--) {
        view->digits = digits;
        measure(view, length, most_rows);
    }
}

static void draw_cell(const grid *view, const char *text, const char *style) {
    size_t room = view->page->columns - TS_MIN(view->label_width + 3, view->page->columns);
    size_t width = TS_MIN(view->cell_width, TS_MAX(room, 1));
    text = strlen(text) > width ? ts_fit(text, width) : text;
    ts_page_styled(view->page, ts_format(" %*s", (int)width, text), style);
}

static ts_error draw_numbers(grid *view) {
    const ts_page *page = view->page;
    const ts_array *array = view->array;
    view->has_rounded = false;
    ts_add_repeated(page->text, " ", view->label_width);
    for (uint64_t column = 0; column < view->columns; column++)
        draw_cell(view, column_label(view, column), ts_dim);
    for (uint64_t row = 0; row < view->rows; row++) {
        ts_add(page->text, "\n");
        ts_page_styled(page, ts_format("%*s", (int)view->label_width, row_label(view, row)),
                       ts_dim);
        uint64_t first = row * view->row_length, end = TS_MIN(first + view->columns, array->count);
        for (uint64_t index = first; index < end; index++) {
            TS_TRY(ts_pace(index));
            ts_value value = ts_array_value(array, index);
            ts_blend blend = {0};
            ts_blend_add(&blend, &value);
            draw_cell(view, cell_text(view, index),
                      page->has_colour ? ts_blend_style(&blend, &array->summary) : NULL);
        }
    }
    ts_add(page->text, "\n");
    return NULL;
}

static bool is_complete(const grid *view) {
    return view->columns == view->row_length && view->rows * view->row_length >= view->array->count;
}

static void note_omissions(const grid *view) {
    const ts_page *page = view->page;
    uint64_t count = view->array->count, shown = TS_MIN(view->rows * view->row_length, count);
    if (view->wraps)
        ts_page_left_out(page, count - shown, "element");
    else
        ts_page_left_out(page, (count - shown) / view->row_length, "row");
    ts_page_left_out(page, view->row_length - view->columns, "column");
    if (view->has_rounded)
        ts_addf(page->text, "… rounded to %d digits (--all shows all)\n", view->digits);
    else if (view->label_width + 3 + view->cell_width > page->columns)
        ts_add(page->text, "… marks text that was cut to fit (--all shows it)\n");
}

// All of the array in colour alone, with a block of elements behind each patch.
typedef struct {
    uint64_t row_length, block_rows, block_columns, lines, patches;
} overview;

static overview plan_overview(const grid *view, uint64_t most_lines) {
    enum { WIDEST = 128, WRAPPED_ROW = 64 };
    uint64_t count = view->array->count;
    uint64_t most_patches = TS_MIN(TS_MAX(view->page->columns, 2) - 1, WIDEST);
    overview plan = {.row_length = ts_array_columns(view->array)};
    if (view->wraps)
        plan.row_length = TS_MIN(WRAPPED_ROW * ceiling(count, WRAPPED_ROW * most_lines), count);
    uint64_t rows = ceiling(count, plan.row_length);
    plan.block_rows = ceiling(rows, most_lines);
    plan.block_columns = ceiling(plan.row_length, most_patches);
    plan.lines = ceiling(rows, plan.block_rows);
    plan.patches = ceiling(plan.row_length, plan.block_columns);
    return plan;
}

static ts_error draw_overview(const grid *view, const overview *plan) {
    const ts_page *page = view->page;
    const ts_array *array = view->array;
    ts_blend *blends = TS_NEW(ts_scratch, ts_blend, plan->lines * plan->patches);
    for (uint64_t index = 0; index < array->count; index++) {
        TS_TRY(ts_pace(index));
        ts_value value = ts_array_value(array, index);
        ts_blend_add(&blends[index / plan->row_length / plan->block_rows * plan->patches +
                             index % plan->row_length / plan->block_columns],
                     &value);
    }
    ts_page_paragraph(page, 0,
                      ts_format("All of it, %lu to a row, %lux%lu to a patch:", plan->row_length,
                                plan->block_rows, plan->block_columns));
    const char *patch = 2 * plan->patches < page->columns ? "  " : " ";
    for (uint64_t at = 0; at < plan->lines * plan->patches; at++) {
        if (blends[at].numbers || blends[at].has_unavailable)
            ts_page_styled(page, patch, ts_blend_style(&blends[at], &array->summary));
        if ((at + 1) % plan->patches == 0)
            ts_add(page->text, "\n");
    }
    return NULL;
}

ts_error ts_array_text(const ts_page *page, const ts_array *array, char radix) {
    if (page->shows_all && array->count > MOST_SHOWN)
        return ts_errorf("--all shows at most %d elements as text, and there are %lu. Use --slice, "
                         "--csv or --npy.",
                         MOST_SHOWN, array->count);
    size_t start = page->text->length, title_lines = 1; // The column headings are one.
    ts_array_title(page, array);
    for (const char *at = page->text->data + start; *at; at++)
        title_lines += *at == '\n';
    if (array->summary.unavailable == array->count)
        return NULL;

    // Without a width to fit, a wide matrix would still bury a log.
    enum { COLUMNS_WITHOUT_TERMINAL = 1000 };
    ts_page bounded = *page;
    bounded.columns = page->shows_all ? SIZE_MAX : TS_MIN(page->columns, COLUMNS_WITHOUT_TERMINAL);
    uint64_t lines = TS_MAX(page->rows - TS_MIN(title_lines, page->rows), FEWEST_ROWS);
    grid view = {&bounded, array, radix, .wraps = array->shape.rank == 1};
    fit(&view, lines);
    overview plan = {0};
    if (page->has_colour && !is_complete(&view)) {
        plan = plan_overview(&view, 3 * lines / 4);
        fit(&view, lines - plan.lines);
    }
    TS_TRY(draw_numbers(&view));
    note_omissions(&view);
    return plan.lines ? draw_overview(&view, &plan) : NULL;
}
