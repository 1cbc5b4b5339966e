// `tilescope merge`, from the ranks' files to its text and JSON.
#include "fuzz.h"

#include "tools/report/job.h"

#include <json-c/json.h>
#include <string.h>

enum { MOST_FILES = 8, FILE_NAMES = 3, MOST_LEVELS = 5000 };

static bool is_json(const char *text) {
    json_tokener *parser = json_tokener_new_ex(MOST_LEVELS);
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
    json_object *object = json_tokener_parse_ex(parser, text, (int)strlen(text) + 1);
    json_tokener_free(parser);
    return json_object_put(object);
}

// One file on each line.
void fuzz_reports(fuzz_input input) {
    ts_job job = {0};
    const char *at = (const char *)input.bytes, *end = at + input.size;
    for (int file = 0; file < MOST_FILES && at < end; file++) {
        size_t size = ((const char *)memchr(at, '\n', end - at) ?: end) - at;
        ts_job_add(&job, ts_format("%d.json", file % FILE_NAMES), ts_copy(ts_scratch, at, size),
                   size);
        at += size + (at + size < end);
    }
    TS_EACH (failure, job.failures)
        REQUIRE(fuzz_is_refusal(failure->error));
    if (!job.inputs.count)
        return;
    ts_job_merge(&job);
    ts_text text = {0};
    ts_job_text(&(ts_page){&text, 80, SIZE_MAX}, &job);
    REQUIRE(!strpbrk(ts_string(&text), "\033\r\a\b"));
    REQUIRE(is_json(ts_job_json(&job)));
}
