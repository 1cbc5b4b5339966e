#include "doctor/debugger.h"

#include "doctor/child.h"
#include "tilescope/host.h"

#include <stdlib.h>
#include <string.h>

enum { OLDEST_TESTED = 12090, NEWEST_TESTED = 13020 };

#define CONDA_BUILD "cuda-gdb=13.2.20=py312*"
#define INSTALL "Install the CUDA toolkit's cuda-gdb, or conda-forge's " CONDA_BUILD
#define PYTHON_MARK "tilescope-python "
#define LOADED_MARK "tilescope-loaded "

static const char PRINT_PYTHON[] =
    "python print('" PYTHON_MARK "%d.%d' % __import__('sys').version_info[:2])";
static const char PRINT_LOADED[] =
    "python print('" LOADED_MARK "%s' % ('tilescope.gdb.commands' in __import__('sys').modules))";

static const char *last_words(const ts_child *child) {
    ts_strings lines = ts_split(child->output, "\n");
    while (lines.count && ts_starts_with(lines.items[lines.count - 1], "tilescope-"))
        lines.count--;
    return lines.count ? ts_format(": \"%s\"", ts_fit(lines.items[lines.count - 1], 200)) : "";
}

static ts_release check_version(ts_checks *checks, const char *name, const char *banner) {
    ts_release release = ts_release_after(banner, "NVIDIA (R) cuda-gdb ");
    if (!strstr(banner, "NVIDIA"))
        ts_add_check(checks, "debugger", TS_FAIL,
                     "%s is not cuda-gdb, so it cannot debug a GPU. " INSTALL ".", name);
    else if (release < OLDEST_TESTED)
        ts_add_check(checks, "debugger", TS_WARN,
                     "%s is cuda-gdb %s, in which Tilescope may be unable to move or freeze tiles. "
                     "Use cuda-gdb %s or later.",
                     name, release ? ts_release_text(release) : "of an unknown version",
                     ts_release_text(OLDEST_TESTED));
    else if (release > NEWEST_TESTED)
        ts_add_check(checks, "debugger", TS_OK,
                     "%s is cuda-gdb %s. Tilescope is tested up to %s, and checks a later one when "
                     "it first reads the GPU.",
                     name, ts_release_text(release), ts_release_text(NEWEST_TESTED));
    else
        ts_add_check(checks, "debugger", TS_OK, "%s is cuda-gdb %s.", name,
                     ts_release_text(release));
    return release;
}

static ts_error check_python_in(ts_checks *checks, const char *debugger) {
    const char *load = ts_format("source %s/python/load_gdb.py", ts_own_folder() ?: "");
    const char *words[] = {debugger, "-nx", "-batch", "-ex",        PRINT_PYTHON,
                           "-ex",    load,  "-ex",    PRINT_LOADED, NULL};
    ts_child child;
    TS_TRY(ts_run_child(words, NULL, &child));
    ts_release python = ts_release_after(child.output, PYTHON_MARK);
    if (child.timed_out)
        ts_add_check(checks, "python", TS_FAIL,
                     "cuda-gdb %s. Run `cuda-gdb -nx -batch -ex 'python pass'` to see why.",
                     child.failure);
    else if (!python)
        ts_add_check(checks, "python", TS_FAIL,
                     "cuda-gdb has no working Python, so Tilescope cannot load%s. NVIDIA's build "
                     "needs a Python of 3.8 to 3.12 with its shared library (apt-get install "
                     "python3 libpython3-dev). Of conda-forge's builds, use " CONDA_BUILD ".",
                     last_words(&child));
    else if (python < ts_release_of(3, 8))
        ts_add_check(checks, "python", TS_FAIL,
                     "cuda-gdb has Python %s, and Tilescope needs 3.8 or later. " INSTALL ".",
                     ts_release_text(python));
    else if (!strstr(child.output, LOADED_MARK "True"))
        ts_add_check(checks, "python", TS_FAIL,
                     "cuda-gdb has Python %s, but Tilescope does not load in it%s. Run "
                     "scripts/build, or copy the whole build folder.",
                     ts_release_text(python), last_words(&child));
    else
        ts_add_check(checks, "python", TS_OK, "cuda-gdb has Python %s, and Tilescope loads in it.",
                     ts_release_text(python));
    return NULL;
}

static void report_absence(ts_checks *checks, const char *chosen) {
    const char *installed =
        ts_find_program(ts_format("%s/bin/cuda-gdb", getenv("CUDA_HOME") ?: "/usr/local/cuda"));
    if (chosen)
        ts_add_check(checks, "debugger", TS_FAIL,
                     "CUDA_GDB names %s, which is not a program. Correct it or unset it.", chosen);
    else if (installed)
        ts_add_check(checks, "debugger", TS_FAIL,
                     "cuda-gdb is not on the PATH. Add the folder of %s.", installed);
    else
        ts_add_check(checks, "debugger", TS_FAIL,
                     "cuda-gdb is not on the PATH. " INSTALL ", or set CUDA_GDB to its path.");
}

static ts_error check_from_shell(ts_checks *checks, ts_release *release) {
    const char *chosen = getenv("CUDA_GDB");
    chosen = chosen && *chosen ? chosen : NULL;
    const char *debugger = ts_find_program(chosen ?: "cuda-gdb");
    if (debugger) {
        ts_child child;
        TS_TRY(ts_run_child((const char *[]){debugger, "--version", NULL}, NULL, &child));
        if (!child.failure) {
            *release = check_version(checks, debugger, child.output);
            return check_python_in(checks, debugger);
        }
        ts_add_check(checks, "debugger", TS_FAIL,
                     "%s %s%s. Install what it lacks, or set CUDA_GDB to another one.", debugger,
                     child.failure, last_words(&child));
    } else {
        report_absence(checks, chosen);
    }
    ts_add_check(
        checks, "python", TS_FAIL,
        "There is no working cuda-gdb whose Python could load Tilescope. Mend that first.");
    return NULL;
}

ts_error ts_check_debugger(ts_checks *checks, ts_release *release) {
    *release = 0;
    if (!ts_host)
        return check_from_shell(checks, release);
    const char *banner, *python;
    TS_TRY(ts_host->execute("show version", &banner));
    TS_TRY(ts_host->execute(PRINT_PYTHON, &python));
    *release = check_version(checks, "This debugger", banner);
    ts_add_check(checks, "python", TS_OK, "It has Python %s, and Tilescope is loaded.",
                 ts_release_text(ts_release_after(python, PYTHON_MARK)));
    return NULL;
}
