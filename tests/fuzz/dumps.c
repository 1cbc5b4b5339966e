// `tilescope report`, from a dump's bytes to its report.
#include "fuzz.h"

#include "base/entry.h"
#include "tilescope/session.h"
#include "tools/dump/report.h"
#include "tools/dump/unpack.h"
#include "tools/report/saved.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void close_file(void *file) {
    close(*(int *)file);
}

void fuzz_dump(fuzz_input input) {
    int file = open(fuzz_file(input), O_RDONLY);
    TS_ON_EXIT(close_file, &file);
    const char *json;
    ts_saved saved;
    if (!fuzz_is_refusal(dump_make_report(file, NULL, (ts_strings){0}, &json)))
        REQUIRE(!ts_read_saved(json, strlen(json), &saved));
    ts_end_stop();
    ts_end_session(ts_this_session()->inferior);
}

void fuzz_packed_dump(fuzz_input input) {
    int file = open(fuzz_file(input), O_RDONLY), unpacked = memfd_create("unpacked", 0);
    TS_ON_EXIT(close_file, &file);
    TS_ON_EXIT(close_file, &unpacked);
    const char *damage;
    char start[4];
    if (dump_is_compressed(input.bytes, input.size) &&
        !fuzz_is_refusal(dump_unpack(file, unpacked, &damage)))
        REQUIRE(pread(unpacked, start, sizeof start, 0) == sizeof start && start[1] == 'E');
}
