#include "engine/sources.h"

#include "base/system.h"
#include "tilescope/host.h"
#include "tilescope/session.h"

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

ts_error ts_source_lines(const char *file, ts_strings *lines) {
    const char *text;
    ts_error error =
        ts_read_text_file(TS_UNCHECKED(const char *, ts_symbols->source_path, file), &text);
    if (error)
        return ts_errorf("%s Say where the source is with `directory FOLDER`.", ts_message(error));
    text += ts_starts_with(text, "\ufeff") ? strlen("\ufeff") : 0;
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        *TS_PUSH(ts_scratch, *lines) = without_tabs(text, strcspn(text, "\r\n"));
    }
    return NULL;
}
