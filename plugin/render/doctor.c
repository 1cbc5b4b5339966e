#include "render/doctor.h"

#include <string.h>

enum { GAP = 2, STATUS_WIDTH = 4, NARROWEST_MESSAGE = 30 };

static const char *const status_names[] = {[TS_OK] = "ok", [TS_WARN] = "warn", [TS_FAIL] = "fail"};
static const char *const styles[] = {
    [TS_OK] = NULL, [TS_WARN] = ts_highlight, [TS_FAIL] = ts_alarm};

// A remedy is never cut, so this wraps where a table would shorten.
static void draw_check(const ts_page *page, const ts_check *check, size_t id_width) {
    const char *status = status_names[check->status];
    size_t indent = STATUS_WIDTH + GAP + id_width + GAP;
    ts_page_styled(page, status, styles[check->status]);
    ts_add_repeated(page->text, " ", STATUS_WIDTH + GAP - strlen(status));
    ts_page_styled(page, check->id, ts_bold);
    if (page->columns < indent + NARROWEST_MESSAGE) {
        ts_add(page->text, "\n");
        ts_page_paragraph(page, STATUS_WIDTH + GAP, check->message);
        return;
    }
    ts_text message = {0};
    ts_page_paragraph(&(ts_page){.text = &message, .columns = page->columns}, indent,
                      check->message);
    ts_add(page->text, message.data + STATUS_WIDTH + GAP + strlen(check->id));
}

void ts_doctor_text(const ts_page *page, const ts_checks *checks) {
    size_t id_width = 0;
    TS_EACH (check, *checks)
        id_width = TS_MAX(id_width, strlen(check->id));
    TS_EACH (check, *checks)
        draw_check(page, check, id_width);
    ts_addf(page->text, "%s, %s.\n", ts_plural(ts_count_checks(checks, TS_FAIL), "failure"),
            ts_plural(ts_count_checks(checks, TS_WARN), "warning"));
}

void ts_doctor_json(ts_json *json, const ts_checks *checks) {
    ts_json_open(json, "checks", '[');
    TS_EACH (check, *checks) {
        ts_json_open(json, NULL, '{');
        ts_json_string(json, "id", check->id);
        ts_json_string(json, "status", status_names[check->status]);
        ts_json_string(json, "message", check->message);
        if (check->reason)
            ts_json_string(json, "reason", check->reason);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}
