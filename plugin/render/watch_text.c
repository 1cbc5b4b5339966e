#include "model/members.h"
#include "render/folding.h"
#include "render/watch.h"

typedef struct {
    const ts_page *page;
    const ts_watch *watch;
    char radix;
    bool many_tiles;
    ts_table table;
} drawing;

static const char *fold_threads(const ts_fold *fold) {
    const ts_row *first = fold->first, *last = first + (fold->count - 1) * fold->stride;
    ts_dim3 block = first->tile->launch->block;
    if (fold->count == 1)
        return ts_position_text(first->thread, block);
    int step = (int)(first[fold->stride].thread - first->thread);
    const char *range = ts_format("%s-%s", ts_position_text(first->thread, block),
                                  ts_position_text(last->thread, block));
    return step == 1 || step == -1 ? range : ts_format("%s:%d", range, step < 0 ? -step : step);
}

static const char *fold_values(const ts_fold *fold, size_t column, char radix) {
    const ts_value *first = &fold->first->values[column];
    const ts_value *last = &fold->first[(fold->count - 1) * fold->stride].values[column];
    if (ts_value_same(first, last))
        return ts_value_text(first, radix);
    long double step =
        ts_value_number(&fold->first[fold->stride].values[column]) - ts_value_number(first);
    return ts_format("%s..%s (%+.*Lg)", ts_value_text(first, radix), ts_value_text(last, radix),
                     first->type->kind == TS_FLOAT ? 9 : 20, step);
}

static void add_fold(drawing *job, const ts_fold *fold) {
    const ts_row *row = fold->first;
    if (job->many_tiles)
        ts_table_cell(&job->table, ts_position_text(row->tile->index, row->tile->launch->grid),
                      NULL);
    ts_table_cell(&job->table, fold_threads(fold), NULL);
    for (size_t column = 0; column < job->watch->request.expressions.count; column++) {
        const char *text = fold_values(fold, column, job->radix);
        if (row->changed && row->changed >> column & 1)
            ts_table_cell(&job->table, ts_format("*%s", text), ts_highlight);
        else
            ts_table_cell(&job->table, text, row->values[column].type ? NULL : ts_dim);
    }
}

static void add_expression_headings(drawing *job) {
    TS_EACH (expression, job->watch->request.expressions)
        ts_table_heading(&job->table, *expression, true);
}

static void tabulate_rows(drawing *job) {
    const ts_rows *rows = &job->watch->rows;
    if (job->many_tiles)
        ts_table_heading(&job->table, "tile", false);
    ts_table_heading(&job->table, "thread", false);
    add_expression_headings(job);
    if (job->page->shows_all) {
        TS_EACH (row, *rows)
            add_fold(job, &(ts_fold){row, 1, 1});
        return;
    }
    ts_folds folds = ts_fold_rows(rows, job->watch->request.expressions.count);
    TS_EACH (fold, folds)
        if (job->table.rows.count < job->page->rows)
            add_fold(job, fold);
        else
            job->table.rows_left_out += fold->count;
}

static const char *pattern_text(const drawing *job, size_t column) {
    enum { MOST_FOLDS = 16 };
    ts_rows rows = {
        ts_copy(ts_scratch, job->watch->rows.items, job->watch->rows.count * sizeof(ts_row)),
        job->watch->rows.count};
    bool all_equal = true;
    TS_EACH (row, rows) {
        row->values += column;
        all_equal = all_equal && ts_value_same(row->values, rows.items->values);
    }
    if (all_equal)
        return ts_value_text(rows.items->values, job->radix);
    ts_text text = {0};
    ts_folds folds = ts_fold_rows(&rows, 1);
    for (size_t index = 0; index < folds.count; index++) {
        const ts_fold *fold = &folds.items[index];
        if (index == MOST_FOLDS && !job->page->shows_all)
            return ts_format("%s …", text.data);
        ts_addf(&text, "%s[%s%s] %s", index ? "  " : "",
                job->many_tiles ? ts_format("%s: ", ts_tile_text(fold->first->tile)) : "",
                fold_threads(fold), fold_values(fold, 0, job->radix));
    }
    return ts_string(&text);
}

static void tabulate_patterns(drawing *job) {
    const ts_strings *expressions = &job->watch->request.expressions;
    ts_table_heading(&job->table, "", false);
    ts_table_heading(&job->table, "[threads] values", false);
    for (size_t column = 0; column < expressions->count; column++) {
        bool fits = column < job->page->rows;
        ts_table_cell(&job->table, expressions->items[column], NULL);
        ts_table_cell(&job->table, fits ? pattern_text(job, column) : "", NULL);
    }
}

static const char *bound_text(const ts_value *bound, char radix) {
    return bound->type ? ts_value_text(bound, radix) : "-";
}

static void add_tally(ts_table *table, uint64_t count, const char *style) {
    ts_table_cell(table, ts_format("%lu", count), count ? style : NULL);
}

static void tabulate_summaries(drawing *job) {
    ts_table *table = &job->table;
    ts_table_heading(table, "expression", false);
    const char *const numbers[] = {"min", "max", "nan", "inf", "unavailable"};
    for (size_t index = 0; index < TS_COUNT(numbers); index++)
        ts_table_heading(table, numbers[index], true);
    ts_table_heading(table, "by thread", false);
    for (size_t column = 0; column < job->watch->request.expressions.count; column++) {
        const ts_summary *summary = &job->watch->summaries[column];
        ts_table_cell(table, job->watch->request.expressions.items[column], NULL);
        ts_table_cell(table, bound_text(&summary->min, job->radix), NULL);
        ts_table_cell(table, bound_text(&summary->max, job->radix), NULL);
        add_tally(table, summary->nan, ts_alarm);
        add_tally(table, summary->inf, ts_alarm);
        add_tally(table, summary->unavailable, NULL);
        ts_table_cell(table, ts_sparkline(summary), NULL);
    }
}

static const char *spread_text(const ts_rows *rows, size_t column, char radix) {
    bool all_equal = true;
    TS_EACH (row, *rows)
        all_equal = all_equal && ts_value_same(&row->values[column], &rows->items->values[column]);
    if (all_equal)
        return ts_value_text(&rows->items->values[column], radix);
    ts_summary summary = ts_summarise_rows(rows, column);
    ts_text text = {0};
    ts_addf(&text, "%s..%s", bound_text(&summary.min, radix), bound_text(&summary.max, radix));
    if (summary.nan)
        ts_addf(&text, ", %lu nan", summary.nan);
    if (summary.inf)
        ts_addf(&text, ", %lu inf", summary.inf);
    if (summary.unavailable)
        ts_addf(&text, ", %lu unavailable", summary.unavailable);
    return ts_string(&text);
}

static const char *members_text(const drawing *job, const ts_rows *rows) {
    ts_members members = {0};
    ts_mask threads = {0};
    TS_EACH (row, *rows) {
        ts_mask_add(&threads, row->thread);
        if (row == &rows->items[rows->count - 1] || row[1].tile != row->tile) {
            ts_members_add(&members, row->tile->index, &threads);
            threads = (ts_mask){0};
        }
    }
    const ts_launch *launch = rows->items->tile->launch;
    return job->many_tiles ? ts_members_text(&members, launch->block)
                           : ts_threads_text(&members.items->threads, launch->block);
}

static void tabulate_groups(drawing *job) {
    const ts_watch *watch = job->watch;
    ts_table_heading(&job->table, watch->request.group, true);
    ts_table_heading(&job->table, "count", true);
    ts_table_heading(&job->table, "threads", false);
    add_expression_headings(job);
    TS_EACH (group, watch->groups) {
        if (job->table.rows.count == job->page->rows) {
            job->table.rows_left_out++;
            continue;
        }
        ts_table_cell(&job->table, ts_value_text(&group->key, job->radix), NULL);
        add_tally(&job->table, group->rows.count, NULL);
        ts_table_cell(&job->table, members_text(job, &group->rows), NULL);
        for (size_t column = 0; column < watch->request.expressions.count; column++)
            ts_table_cell(&job->table, spread_text(&group->rows, column, job->radix), NULL);
    }
}

static void add_title(const drawing *job) {
    const ts_watch *watch = job->watch;
    ts_text title = {0};
    ts_addf(&title, "%s in %s", ts_plural(watch->threads.live, "thread"),
            job->many_tiles ? ts_plural(watch->tile_count, "tile")
                            : ts_tile_text(watch->first_tile));
    if (watch->threads.exited)
        ts_addf(&title, "; %lu exited", watch->threads.exited);
    if (watch->threads.not_resident)
        ts_addf(&title, "; %lu not resident", watch->threads.not_resident);
    if (watch->undecided)
        ts_addf(&title, "; %lu left out because %s", watch->undecided,
                ts_undecided_text(watch->where));
    ts_page_paragraph(job->page, 0, ts_string(&title));
}

void ts_watch_text(const ts_page *page, const ts_watch *watch, char radix) {
    drawing job = {page, watch, radix, .many_tiles = watch->tile_count > 1};
    add_title(&job);
    if (!watch->threads.live)
        return;
    if (watch->request.group)
        tabulate_groups(&job);
    else if (watch->request.summary)
        tabulate_summaries(&job);
    else if (watch->is_transposed)
        tabulate_patterns(&job);
    else
        tabulate_rows(&job);
    ts_table_draw(page, &job.table);
    TS_EACH (type, watch->untyped)
        ts_page_paragraph(page, 0, ts_untyped_text(*type));
    ts_text arrays = {0};
    TS_EACH (name, watch->left_out)
        ts_addf(&arrays, "%s%s", arrays.length ? ", " : "", *name);
    if (arrays.length)
        ts_page_paragraph(
            page, 0,
            ts_format("There is no room for %s. Use `tile array` or `tile watch`.", arrays.data));
}
