#include "tilescope/scripting.h"

static ts_error ignore_result(const char *name, const char *word, uint64_t count) {
    return (void)name, (void)word, (void)count, NULL;
}

static ts_error ignore_name(const char *name) {
    return (void)name, NULL;
}

static ts_error ignore_setting(const char *name, const char *value) {
    return (void)name, (void)value, NULL;
}

static const ts_scripting_ops no_debugger = {ignore_result, ignore_name, ignore_setting};

const ts_scripting_ops *ts_scripting = &no_debugger;
