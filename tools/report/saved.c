#include "tools/report/saved.h"

#include "model/names.h"
#include "render/page/report.h"

#include <json-c/json.h>
#include <string.h>

// A call takes two levels. The most values are those of a fault in every warp of a GPU.
enum { MOST_LEVELS = 2048, MOST_VALUES = 2500000, LONGEST_TEXT = 16384 };
static const uint64_t MOST_THREADS = 1ULL << 40;

#define REMEDY " Write it again with `tile report --output FILE`."

ts_error ts_too_large_to_read(void) {
    return ts_errorf("It is not a GPU core dump, and a report has at most %d MB.",
                     TS_MAX_SAVED_BYTES >> 20);
}

size_t ts_mark_length(const char *bytes, size_t size) {
    return size >= 3 && !memcmp(bytes, "\ufeff", 3) ? 3 : 0;
}

static const char *past_string(const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at < end ? at + 1 : end;
}

static bool is_bulky(const char *key, size_t length) {
    static const char *const keys[] = {"\"tables\"", "\"arrays\"", "\"source\"", "\"list\"",
                                       "\"threads\""};
    for (size_t index = 0; index < TS_COUNT(keys); index++)
        if (length == strlen(keys[index]) && !memcmp(key, keys[index], length))
            return true;
    return false;
}

// Copies the JSON with the members that a merge does not need left empty. They are nearly all of a
// report, and building their tree would be nearly all of the time.
static ts_error copy_outline(const char *at, const char *end, char *into) {
    size_t depth = 0, values = 0;
    bool in_bulk = false;
    for (const char *next; at < end; at = next) {
        next = *at == '"' ? past_string(at, end) : at + 1;
        bool opens = *at == '{' || *at == '[';
        depth -= depth && (*at == '}' || *at == ']');
        if (depth == 1 && *at == '"')
            in_bulk = is_bulky(at, next - at);
        if (depth < 2 || !in_bulk) {
            into = mempcpy(into, at, next - at);
            values += opens || *at == ',';
        }
        depth += opens;
        if (depth > MOST_LEVELS)
            return ts_errorf("It is nested more than %d deep, which no report is.", MOST_LEVELS);
        if (values > MOST_VALUES)
            return ts_errorf("It holds more than %d values outside its tables.", MOST_VALUES);
    }
    return depth ? ts_errorf("%s", "It is cut short." REMEDY) : NULL;
}

typedef struct {
    const char *damaged; // The first key whose value is not what the format says.
} reader;

// NULL for null or no such member, which is damage unless it `may_lack`.
static json_object *member(reader *job, json_object *owner, const char *key, json_type type,
                           bool may_lack) {
    json_object *value = NULL;
    json_object_object_get_ex(owner, key, &value);
    if (json_object_is_type(value, type))
        return value;
    if (value || !may_lack)
        job->damaged = job->damaged ?: key;
    return NULL;
}

static const char *text_of(reader *job, json_object *owner, const char *key, bool may_lack) {
    json_object *value = member(job, owner, key, json_type_string, may_lack);
    const char *text = json_object_get_string(value);
    return text ? ts_substring(ts_scratch, text, strnlen(text, LONGEST_TEXT)) : NULL;
}

static uint64_t count_of(reader *job, json_object *owner, const char *key, uint64_t most,
                         bool may_lack) {
    uint64_t count = json_object_get_int64(member(job, owner, key, json_type_int, may_lack));
    if (count > most)
        job->damaged = job->damaged ?: key;
    return count;
}

static size_t length_of(json_object *array) {
    return array ? json_object_array_length(array) : 0;
}

// A stored name may have a scope that differs from rank to rank.
static const char *function_of(reader *job, json_object *owner) {
    return ts_without_internal_scope(text_of(job, owner, "function", true));
}

static ts_frame read_place(reader *job, json_object *owner) {
    return (ts_frame){function_of(job, owner), text_of(job, owner, "file", true),
                      count_of(job, owner, "line", UINT32_MAX, true)};
}

static ts_stack_nodes read_nodes(reader *job, json_object *owner, const char *key) {
    ts_stack_nodes nodes = {0};
    json_object *list = member(job, owner, key, json_type_array, false);
    for (size_t index = 0; index < length_of(list) && !job->damaged; index++) {
        json_object *item = json_object_array_get_idx(list, index);
        json_object *lines = member(job, item, "lines", json_type_array, false);
        ts_stack_node node = {
            function_of(job, item), count_of(job, item, "count", MOST_THREADS, false),
            .is_inlined =
                json_object_get_boolean(member(job, item, "inlined", json_type_boolean, true)),
            .children = read_nodes(job, item, "children")};
        for (size_t at = 0; at < length_of(lines); at++) {
            json_object *line = json_object_array_get_idx(lines, at);
            *TS_PUSH(ts_scratch, node.lines) = (ts_stack_line){
                read_place(job, line), count_of(job, line, "count", MOST_THREADS, false)};
        }
        *TS_PUSH(ts_scratch, nodes) = node;
    }
    return nodes;
}

static void copy_value(ts_json *json, const char *key, json_object *value);

static void copy_members(ts_json *json, json_object *owner) {
    json_object_object_foreach(owner, key, value) copy_value(json, key, value);
}

// Through our own writer, because json-c would pass on a bare NaN and invalid UTF-8.
static void copy_value(ts_json *json, const char *key, json_object *value) {
    static const ts_type INTEGER = {.kind = TS_INT, .size = 8, .is_signed = true},
                         REAL = {.kind = TS_FLOAT, .size = 8, .format = TS_F64};
    json_type type = json_object_get_type(value);
    if (type == json_type_object) {
        ts_json_open(json, key, '{');
        copy_members(json, value);
        ts_json_close(json, '}');
    } else if (type == json_type_array) {
        ts_json_open(json, key, '[');
        for (size_t index = 0; index < length_of(value); index++)
            copy_value(json, NULL, json_object_array_get_idx(value, index));
        ts_json_close(json, ']');
    } else if (type == json_type_int) {
        ts_json_value(json, key, &(ts_value){&INTEGER, .bits = json_object_get_int64(value)});
    } else if (type == json_type_double) {
        ts_value real = ts_value_at(&REAL, (uint8_t *)&(double){json_object_get_double(value)});
        ts_json_value(json, key, &real);
    } else if (type == json_type_boolean) {
        ts_json_bool(json, key, json_object_get_boolean(value));
    } else {
        ts_json_string(json, key, json_object_get_string(value));
    }
}

static ts_saved_finding read_finding(reader *job, json_object *item) {
    ts_saved_finding saved = {{text_of(job, item, "kind", false),
                               ts_equal(text_of(job, item, "certainty", false), "known"),
                               .place = read_place(job, item),
                               .message = text_of(job, item, "message", false),
                               .next = text_of(job, item, "next", false)}};
    const char *tiles = text_of(job, item, "tiles", true);
    if (tiles) {
        ts_kernel kernel = {NULL, count_of(job, item, "kernel", UINT32_MAX, false),
                            text_of(job, item, "kernel_name", true)};
        saved.finding.kernel = ts_copy(ts_scratch, &kernel, sizeof kernel);
        saved.tiles = ts_format("tile%s %s", strpbrk(tiles, " -") ? "s" : "", tiles);
    }
    json_object *frames = member(job, item, "frames", json_type_array, true);
    for (size_t index = 0; index < length_of(frames); index++)
        *TS_PUSH(ts_scratch, saved.finding.frames) =
            read_place(job, json_object_array_get_idx(frames, index));
    ts_text members = {0};
    if (!job->damaged)
        copy_members(&(ts_json){&members, false}, item);
    saved.json = ts_string(&members);
    return saved;
}

static void read_origin(reader *job, json_object *report, ts_origin *origin) {
    json_object *item = member(job, report, "origin", json_type_object, false);
    if (member(job, item, "rank", json_type_int, true))
        origin->rank_from = text_of(job, item, "rank_from", true) ?: "report";
    origin->rank = count_of(job, item, "rank", INT32_MAX, true);
    origin->ranks = count_of(job, item, "ranks", INT32_MAX, true);
    // A dump may have been opened anywhere, so that host is not the rank's.
    if (!json_object_get_boolean(member(job, item, "dump", json_type_boolean, true)))
        origin->host = text_of(job, item, "host", true);
}

static ts_error read_report(json_object *report, ts_saved *saved) {
    reader job = {0};
    if (!ts_equal(text_of(&job, report, "command", false), "report"))
        return ts_errorf(
            "It is JSON, but not a report. Write one with `tile report --output FILE`.");
    uint64_t format = count_of(&job, report, "format", INT64_MAX, false);
    if (!job.damaged && format > TS_REPORT_FORMAT)
        return ts_errorf("It has format %lu, and this Tilescope reads up to format %d. Use a newer "
                         "release.",
                         format, TS_REPORT_FORMAT);
    if (ts_equal(text_of(&job, report, "scope", false), "job"))
        return ts_errorf("It is already a merge of ranks. Give the ranks' own files.");
    read_origin(&job, report, &saved->origin);
    json_object *findings = member(&job, report, "findings", json_type_array, false);
    for (size_t index = 0; index < length_of(findings) && !job.damaged; index++)
        *TS_PUSH(ts_scratch, saved->findings) =
            read_finding(&job, json_object_array_get_idx(findings, index));
    saved->roots = read_nodes(&job, report, "roots");
    const char *summary = text_of(&job, report, "summary", true);
    if (!saved->findings.count && saved->roots.count)
        *TS_PUSH(ts_scratch, saved->notes) =
            summary ?: "This report has no findings, but it does not record what was checked.";
    json_object *notes = member(&job, report, "notes", json_type_array, true);
    for (size_t index = 0; index < length_of(notes); index++)
        *TS_PUSH(ts_scratch, saved->notes) = ts_keep(
            ts_scratch, json_object_get_string(json_object_array_get_idx(notes, index)) ?: "");
    return job.damaged ? ts_errorf("Its \"%s\" is missing or damaged." REMEDY, job.damaged) : NULL;
}

static ts_error parse(const char *text, ts_saved *saved) {
    json_tokener *parser = json_tokener_new_ex(MOST_LEVELS + 1);
    if (!parser)
        return ts_errorf("There is not enough memory to read it.");
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
    json_object *report = json_tokener_parse_ex(parser, text, (int)strlen(text) + 1);
    ts_error error = report ? read_report(report, saved)
                            : ts_errorf("It is not valid JSON (%s)." REMEDY,
                                        json_tokener_error_desc(json_tokener_get_error(parser)));
    json_object_put(report);
    json_tokener_free(parser);
    return error;
}

ts_error ts_read_saved(const char *bytes, size_t size, ts_saved *saved) {
    *saved = (ts_saved){0};
    if (size > TS_MAX_SAVED_BYTES)
        return ts_too_large_to_read();
    const char *end = bytes + size, *start = bytes + ts_mark_length(bytes, size);
    while (start < end && *start && strchr(" \t\r\n", *start))
        start++;
    if (start == end)
        return ts_errorf("It is empty. Its process may have ended before writing it.");
    if (*start != '{')
        return ts_errorf(
            "It is neither a GPU core dump nor the UTF-8 JSON of `tile report --output FILE`. "
            "If it is compressed, unpack it.");
    if (memchr(start, '\0', end - start))
        return ts_errorf("%s",
                         "It holds zero bytes, as a file does whose writing was cut off." REMEDY);
    ts_arena *memory = ts_arena_child(ts_scratch);
    char *outline = ts_alloc(memory, end - start + 1, 1);
    ts_error error = copy_outline(start, end, outline) ?: parse(outline, saved);
    ts_arena_clear(memory);
    return error;
}
