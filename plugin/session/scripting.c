#include "tilescope/scripting.h"

static void ignore_result(const char *name, const char *word, uint64_t count) {
    (void)name, (void)word, (void)count;
}

static void ignore_name(const char *name) {
    (void)name;
}

static void ignore_setting(const char *name, const char *value) {
    (void)name, (void)value;
}

static const ts_scripting_ops no_debugger = {ignore_result, ignore_name, ignore_setting};

const ts_scripting_ops *ts_scripting = &no_debugger;
