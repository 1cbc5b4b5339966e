#include "console/libedit.h"

#include <dlfcn.h>

struct libedit libedit;

ts_error console_load_libedit(void) {
    // Without RTLD_DEEPBIND it would call cuda-gdb's own tgetent, which knows no terminal.
    const int mode = RTLD_NOW | RTLD_DEEPBIND;
    // Red Hat and SUSE give the same library another number.
    void *library = dlopen("libedit.so.2", mode) ?: dlopen("libedit.so.0", mode);
    if (!library)
        return ts_errorf(
            "The console needs libedit. Install libedit2 (Debian, Ubuntu) or libedit (Red Hat, "
            "conda-forge). All other `tile` commands work without it.");
#define LOOK_UP(name)                                                                              \
    libedit.name = dlsym(library, #name);                                                          \
    if (!libedit.name)                                                                             \
        return ts_errorf("This libedit has no " #name ". Install a newer one.");
    LIBEDIT_FUNCTIONS(LOOK_UP)
    return NULL;
}
