#include "compiler/cc.h"

ts_error ts_run_cc(char **words, bool *has_failure) {
    (void)words, (void)has_failure;
    return "This command is not written yet.";
}
