// Answers questions about loaded cubins with no debugger.
// Usage: probe_symbols CUBIN... Each line of input is a location. Each line of output has, for each
// of its addresses, "ADDRESS FUNCTION FILE LINE" for every frame, or else the error's message.
#include "base/entry.h"
#include "symbols/cubins.h"

#include <stdio.h>
#include <string.h>

static ts_error answer(const char *location) {
    ts_addresses addresses;
    TS_TRY(ts_symbols->resolve(location, &addresses));
    TS_EACH (address, addresses) {
        ts_frames frames;
        TS_TRY(ts_symbols->describe(*address, &frames));
        TS_EACH (frame, frames)
            printf("%lu\t%s\t%s\t%u\t", frame->pc, frame->function, frame->file ?: "", frame->line);
    }
    return NULL;
}

static void answer_all(void *paths) {
    ts_use_cubins(*(ts_paths *)paths);
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        ts_error error = answer(line);
        if (error)
            printf("%s: %s", error->kind == TS_ERROR_UNSUPPORTED ? "unsupported" : "failed",
                   error->message);
        puts("");
    }
}

int main(int count, const char **arguments) {
    return !ts_enter(answer_all, &(ts_paths){arguments + 1, count - 1});
}
