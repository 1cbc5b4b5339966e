#include "doctor/location.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *unquoted(const char *start, size_t length) {
    const char *text = ts_trim(start, length);
    length = strlen(text);
    bool is_quoted = length > 1 && strchr("'\"", *text) && text[length - 1] == *text;
    return is_quoted ? ts_substring(ts_scratch, text + 1, length - 2) : text;
}

// Of `-source a b.cu -line 3`, in which a value runs up to the next option.
static const char *explicit_part(const char *text, const char *option) {
    const char *start = strstr(text, option);
    if (!start)
        return NULL;
    start += strlen(option);
    return unquoted(start, (strstr(start, " -") ?: start + strlen(start)) - start);
}

// The first colon that is not half of a ::.
static const char *separator(const char *text) {
    while ((text = strchr(text, ':')) && text[1] == ':')
        text += 2;
    return text;
}

static const char *without_brackets(const char *name) {
    ts_text bare = {0};
    for (int depth = 0; *name; name++) {
        depth += *name == '<' || *name == '(';
        if (!depth && (*name != ':' || bare.length))
            ts_add_bytes(&bare, name, 1);
        depth -= *name == '>' || *name == ')';
    }
    return ts_trim(ts_string(&bare), bare.length);
}

ts_error ts_parse_location(const char *text, ts_written_location *location) {
    *location = (ts_written_location){0};
    const char *place = ts_trim(text, (strstr(text, " if ") ?: text + strlen(text)) - text);
    const char *colon = separator(place);
    if (*place == '*')
        return NULL;
    if (*place == '-') {
        location->file = explicit_part(place, "-source ");
        place = explicit_part(place, "-line ") ?: explicit_part(place, "-function ")
                                               ?: explicit_part(place, "-qualified ") ?: "";
    } else if (colon && !(strchr("'\"", *place) && !memchr(place + 1, *place, colon - place - 1))) {
        location->file = unquoted(place, colon - place);
        place = colon + 1;
    } else if (colon) { // The quotes are around the whole of it.
        location->file = ts_trim(place + 1, colon - place - 1);
        place = ts_substring(ts_scratch, colon + 1, strcspn(colon + 1, "'\""));
    }
    place = unquoted(place, strlen(place));
    char *end;
    unsigned long long line = strtoull(place, &end, 10);
    if (isdigit((unsigned char)*place) && !*end && line <= INT32_MAX)
        location->line = line;
    else if (isalpha((unsigned char)*place) || (*place && strchr("_:(", *place)))
        location->function = without_brackets(place);
    location->has_template_arguments = strchr(place, '<');
    if ((location->line || *(location->function ?: "")) && !ts_equal(location->file, ""))
        return NULL;
    return ts_errorf("\"%s\" is not a location. Write FILE:LINE, a function's name, or a "
                     "breakpoint's number.",
                     ts_excerpt(text));
}
