#include "engine/sources.h"

#include "base/system.h"
#include "tilescope/symbols.h"

#include <string.h>

static const char *without_tabs(const char *line, size_t length) {
    ts_text text = {0};
    for (size_t index = 0; index < length; index++)
        if (line[index] == '\t')
            ts_add_repeated(&text, " ", 8 - text.length % 8);
        else
            ts_add_bytes(&text, &line[index], 1);
    return ts_string(&text);
}

ts_strings ts_split_source(const char *text) {
    text += ts_starts_with(text, "\ufeff") ? strlen("\ufeff") : 0;
    ts_strings lines = ts_lines(text);
    TS_EACH (line, lines)
        *line = without_tabs(*line, strcspn(*line, "\r"));
    return lines;
}

ts_error ts_source_lines(const char *file, ts_strings *lines) {
    const char *path, *text;
    TS_TRY(ts_symbols->source_path(file, &path));
    ts_error error = ts_read_text_file(path, &text);
    if (error)
        return ts_fail(error->kind, "%s Say where the source is with `directory FOLDER`.",
                       error->message);
    *lines = ts_split_source(text);
    return NULL;
}
