#include "render/page/report.h"
#include "tools/report/job.h"

static void add_strings(ts_json *json, const char *key, const ts_strings *strings) {
    ts_json_open(json, key, '[');
    TS_EACH (string, *strings)
        ts_json_string(json, NULL, *string);
    ts_json_close(json, ']');
}

static void add_inputs(ts_json *json, const char *key, const ts_job *job, bool only_unusual) {
    ts_json_open(json, key, '[');
    TS_EACH (input, job->inputs) {
        const ts_origin *origin = &input->saved.origin;
        if (only_unusual && !(job->has_usual && input->group))
            continue;
        ts_json_open(json, NULL, '{');
        if (origin->rank_from)
            ts_json_count(json, "rank", origin->rank);
        else
            ts_json_string(json, "rank", NULL);
        ts_json_string(json, "rank_from", origin->rank_from);
        ts_json_string(json, "name", ts_ranks_text(&(ts_ranks){&(const ts_input *){input}, 1}));
        ts_json_string(json, "file", input->file);
        ts_json_string(json, "host", origin->host);
        ts_json_count(json, "group", input->group);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_groups(ts_json *json, const ts_job *job) {
    ts_json_open(json, "groups", '[');
    TS_EACH (group, job->groups) {
        ts_json_open(json, NULL, '{');
        ts_json_string(json, "ranks", ts_ranks_text(&group->ranks));
        ts_json_count(json, "count", group->ranks.count);
        ts_json_bool(json, "usual", job->has_usual && group == job->groups.items);
        ts_json_bool(json, "faulted", group->has_faulted);
        add_strings(json, "has", &group->has);
        add_strings(json, "lacks", &group->lacks);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_share(ts_json *json, uint64_t count, const ts_ranks *ranks) {
    ts_json_count(json, "count", count);
    ts_json_string(json, "ranks", ts_ranks_text(ranks));
}

static void add_nodes(ts_json *json, const char *key, const ts_job *job,
                      const ts_job_nodes *nodes) {
    ts_json_open(json, key, '[');
    TS_EACH (each, *nodes) {
        const ts_job_node *node = *each;
        ts_frame place = node->lines.count ? node->lines.items[0]->place : (ts_frame){0};
        place.function = node->function;
        ts_json_open(json, NULL, '{');
        ts_json_place(json, &place);
        add_share(json, node->count, &node->ranks);
        ts_json_bool(json, "inlined", node->is_inlined);
        ts_json_bool(json, "differs", ts_are_unusual(job, &node->ranks));
        ts_json_open(json, "lines", '[');
        TS_EACH (line, node->lines) {
            ts_json_open(json, NULL, '{');
            ts_json_line(json, &(*line)->place);
            add_share(json, (*line)->count, &(*line)->ranks);
            ts_json_close(json, '}');
        }
        ts_json_close(json, ']');
        add_nodes(json, "children", job, &node->children);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

void ts_job_findings_json(ts_json *json, const ts_job *job) {
    ts_json_open(json, "findings", '[');
    TS_EACH (finding, job->findings) {
        ts_json_open(json, NULL, '{');
        ts_addf(json->text, "%s, ", (*finding)->first->json);
        ts_json_string(json, "ranks", ts_ranks_text(&(*finding)->ranks));
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_gaps(ts_json *json, const ts_job *job) {
    ts_json_string(json, "missing", ts_indices_text(&job->missing));
    ts_json_open(json, "failures", '[');
    TS_EACH (failure, job->failures) {
        ts_json_open(json, NULL, '{');
        ts_json_string(json, "file", failure->file);
        ts_json_string(json, "error", ts_message(failure->error));
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

const char *ts_job_json(const ts_job *job) {
    static const char *const respects[] = {"calls", "lines", "counts", NULL};
    ts_text text = {0};
    ts_json json = ts_open_report(&text);
    ts_json_count(&json, "format", TS_REPORT_FORMAT);
    ts_json_string(&json, "scope", "job");
    ts_json_string(&json, "verdict", job->title ?: ts_job_verdict(job));
    add_inputs(&json, "differs", job, true);
    ts_json_string(&json, "differs_in", respects[job->differs_in]);
    add_groups(&json, job);
    ts_job_findings_json(&json, job);
    add_strings(&json, "notes", &job->notes);
    add_nodes(&json, "roots", job, &job->roots);
    add_inputs(&json, "inputs", job, false);
    add_gaps(&json, job);
    ts_json_close(&json, '}');
    ts_add(&text, "\n");
    return text.data;
}
