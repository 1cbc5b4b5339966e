#include "ranks/merge.h"

ts_error ts_run_report_of_ranks(char **words, bool *has_failure) {
    (void)words, (void)has_failure;
    return "This command is not written yet.";
}
