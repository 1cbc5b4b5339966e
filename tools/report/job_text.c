#include "model/names.h"
#include "render/grid.h"
#include "tools/report/job.h"

enum { MOST_GROUPS_SHOWN = 8, WIDEST_RANKS = 60 };

static const char *ranks_text(const ts_page *page, const ts_ranks *ranks) {
    return ts_some_ranks(ranks, page->shows_all ? SIZE_MAX : WIDEST_RANKS);
}

static size_t shown_of(const ts_page *page, size_t count, size_t most) {
    return page->shows_all ? count : TS_MIN(count, most);
}

static void draw_traits(const ts_page *page, const char *sign, const ts_strings *traits) {
    TS_EACH (trait, *traits)
        ts_page_paragraph(page, 2, ts_format("%s %s", sign, *trait));
}

static void draw_groups(const ts_page *page, const ts_job *job) {
    size_t shown = shown_of(page, job->groups.count, MOST_GROUPS_SHOWN);
    const ts_group *first = job->groups.items;
    for (const ts_group *group = first; group < first + shown; group++) {
        ts_page_styled(page, ranks_text(page, &group->ranks),
                       ts_are_unusual(job, &group->ranks) ? ts_alarm : ts_bold);
        ts_add(page->text, group == first
                               ? ":\n"
                               : ts_format(", unlike %s:\n", ts_some_ranks(&first->ranks, 30)));
        draw_traits(page, "has", &group->has);
        draw_traits(page, "lacks", &group->lacks);
    }
    ts_page_left_out(page, job->groups.count - shown, "group");
}

static const char *lines_text(const ts_job_node *node) {
    ts_text text = {0};
    TS_EACH (line, node->lines) {
        if (!(*line)->place.file || !(*line)->place.line)
            continue;
        ts_addf(&text, "%s%s", text.length ? ", " : "", ts_line_text(&(*line)->place));
        if ((*line)->ranks.count < node->ranks.count)
            ts_addf(&text, " (%s)", ts_some_ranks(&(*line)->ranks, 30));
    }
    return ts_string(&text);
}

static void add_rows(const ts_page *page, const ts_job *job, ts_table *table,
                     const ts_job_nodes *nodes, const char *indent) {
    for (size_t index = 0; index < nodes->count; index++) {
        const ts_job_node *node = nodes->items[index];
        const char *style = ts_are_unusual(job, &node->ranks) ? ts_alarm : NULL;
        const char *branch = index + 1 < nodes->count ? "├ " : "└ ",
                   *trunk = index + 1 < nodes->count ? "│ " : "  ";
        ts_table_cell(table, ranks_text(page, &node->ranks), style);
        ts_table_cell(table, ts_format("%lu", node->count), NULL);
        ts_table_cell(table,
                      ts_format("%s%s%s", indent, node->caller ? branch : "",
                                ts_short_function(node->function, page->shows_all ? 4096 : 32)),
                      style);
        ts_table_cell(table, lines_text(node), NULL);
        add_rows(page, job, table, &node->children,
                 node->caller ? ts_format("%s%s", indent, trunk) : "");
    }
}

static void draw_stacks(const ts_page *page, const ts_job *job) {
    ts_table table = {0};
    ts_table_heading(&table, "ranks", false);
    ts_table_heading(&table, "threads", true);
    ts_table_heading(&table, "function", false);
    ts_table_heading(&table, "lines", false);
    add_rows(page, job, &table, &job->roots, "");
    ts_add(page->text, "\n");
    ts_table_draw(page, &table);
}

static void draw_findings(const ts_page *page, const ts_job *job) {
    size_t shown = shown_of(page, job->findings.count, TS_MOST_FINDINGS_SHOWN);
    const char *heading = NULL;
    for (size_t index = 0; index < shown; index++) {
        const ts_job_finding *merged = job->findings.items[index];
        const char *earlier = heading;
        heading = ts_format("\nIn %s%s\n", ranks_text(page, &merged->ranks),
                            merged->ranks.count > 1 ? ", as the first of them has it:" : ":");
        if (job->inputs.count > 1 && !ts_equal(heading, earlier))
            ts_add(page->text, heading);
        ts_finding_text(page, &merged->first->finding, merged->first->tiles);
    }
    ts_page_left_out(page, job->findings.count - shown, "finding");
}

void ts_job_text(const ts_page *page, const ts_job *job) {
    if (job->inputs.count > 1) {
        ts_page_paragraph(page, 0, ts_job_verdict(job));
        ts_add(page->text, "\n");
        draw_groups(page, job);
        if (job->roots.count)
            draw_stacks(page, job);
    } else if (job->failures.count || job->inputs.items->saved.origin.ranks > 1) {
        ts_addf(page->text, "In %s:\n", ranks_text(page, &job->groups.items->ranks));
    }
    draw_findings(page, job);
    ts_add(page->text, job->inputs.count > 1 && job->notes.count ? "\n" : "");
    size_t shown = shown_of(page, job->notes.count, MOST_GROUPS_SHOWN);
    for (size_t index = 0; index < shown; index++)
        ts_page_paragraph(page, 0, job->notes.items[index]);
    ts_page_left_out(page, job->notes.count - shown, "note");
}
