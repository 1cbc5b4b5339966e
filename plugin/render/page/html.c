#include "render/page/html.h"

#include "render/json.h"

#include <string.h>

// embed.py makes these from web/.
extern const char ts_page_before_data[], ts_page_after_data[];

// Without a <, no text of the program's can end the element that holds the data.
static const char ESCAPED_BRACKET[] = "\\u003c";

static void add_data(ts_text *page, const char *json) {
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        ts_add_bytes(page, json, bracket - json);
        ts_add(page, ESCAPED_BRACKET);
    }
    ts_add(page, json);
}

ts_text ts_html_page(const char *json, const char *file) {
    ts_text page = {0}, name = {0};
    ts_json_string(&(ts_json){&name, false}, NULL, file);
    ts_add(&page, ts_page_before_data);
    add_data(&page, ts_format("{\"file\": %s, \"report\": ", name.data));
    add_data(&page, json);
    ts_addf(&page, "}%s", ts_page_after_data);
    return page;
}

size_t ts_html_size(const char *json) {
    size_t size = 0;
    for (; *json; json++)
        size += *json == '<' ? strlen(ESCAPED_BRACKET) : 1;
    return size;
}
