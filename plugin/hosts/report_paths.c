// The paths of $tile(), such as "summary[0].max" or "rows.length".
#include "hosts/python.h"

#include <json-c/json.h>

// A tree of call stacks takes two levels for each of its frames.
enum { DEEPEST_REPORT = 4096 };

static const char *advice(json_object *part) {
    json_object *reason;
    if (json_object_is_type(part, json_type_array))
        return ts_format("Choose length, or an index below %zu.", json_object_array_length(part));
    if (!json_object_is_type(part, json_type_object))
        return part ? "That is one value, with no parts." : "It is unknown.";
    if (json_object_object_length(part) == 1 &&
        json_object_object_get_ex(part, "unavailable", &reason))
        return ts_format("It is unavailable: %s", json_object_get_string(reason));
    ts_text keys = {0};
    for (struct lh_entry *each = lh_table_head(json_object_get_object(part)); each;
         each = lh_entry_next(each))
        ts_addf(&keys, "%s%s", keys.length ? ", " : "", (const char *)lh_entry_k(each));
    return ts_format("Choose one of: %s.", ts_string(&keys));
}

// A list's length is no part of the report, so it is put in `length`.
static ts_error descend(json_object **part, const char *key, json_object *length) {
    json_object *member;
    if (json_object_object_get_ex(*part, key, &member)) {
        *part = member;
        return NULL;
    }
    bool is_list = json_object_is_type(*part, json_type_array);
    size_t count = is_list ? json_object_array_length(*part) : 0;
    if (is_list && ts_equal(key, "length")) {
        json_object_set_uint64(length, count);
        *part = length;
        return NULL;
    }
    size_t index = key[strspn(key, "0123456789")] ? SIZE_MAX : strtoull(key, NULL, 10);
    if (index >= count)
        return ts_fail(TS_ERROR_NOT_FOUND, "The report has no \"%s\" there. %s", key,
                       advice(*part));
    *part = json_object_array_get_idx(*part, index);
    return NULL;
}

// NULL for what is neither a number nor a string.
static PyObject *scalar_of(json_object *part) {
    switch (json_object_get_type(part)) {
    case json_type_boolean:
        return PyBool_FromLong(json_object_get_boolean(part));
    case json_type_int:
        return PyLong_FromString(json_object_get_string(part), NULL, 10);
    case json_type_double:
        return PyFloat_FromDouble(json_object_get_double(part));
    case json_type_string:
        return PyUnicode_DecodeUTF8(json_object_get_string(part), json_object_get_string_len(part),
                                    "replace");
    default:
        return NULL;
    }
}

static void release(void *object) {
    json_object_put(object);
}

static json_object *parse(const char *text) {
    json_tokener *tokener = json_tokener_new_ex(DEEPEST_REPORT);
    if (!tokener)
        return NULL;
    json_object *report = json_tokener_parse_ex(tokener, text, -1);
    json_tokener_free(tokener);
    return report;
}

ts_error ts_pick_from_report(const char *json, const char *path, PyObject **value) {
    json_object *part = parse(json), *length = json_object_new_uint64(0);
    TS_ON_EXIT(release, part);
    TS_ON_EXIT(release, length);
    if (!part || !length)
        return ts_errorf("The report is too large for $tile. Choose fewer threads.");
    if (!*path)
        path = json_object_object_get_ex(part, "passed", NULL) ? "passed" : "outcome";
    ts_strings keys = ts_split(path, ".[] \t\r\n");
    TS_EACH (key, keys)
        TS_TRY(descend(&part, *key, length));
    *value = scalar_of(part);
    if (*value || PyErr_Occurred())
        return *value ? NULL : ts_take_exception();
    return ts_errorf("\"%s\" is neither a number nor a string. %s", path, advice(part));
}
