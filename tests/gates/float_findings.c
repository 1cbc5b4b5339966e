// float_findings floats.cu FILE.ptx FILE.cubin checks on a GPU what the NaN and infinity gates
// find, and that the gated kernels give the same bits as those of the cubin.
#include "rig.h"

#include "base/entry.h"
#include "gates/floats.h"
#include "model/floats.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 128, BYTES = 8192, FIRST_CHANGED = 5 * 4 };
enum { NANS, INFINITIES };

// Findings are given as patterns for fnmatch: the first thread and how many more, the line's mark,
// and what happened. The numbers are those of thread 5. All others lie between 1 and 2.
// nvcc gives inline assembly the line of its last operand, and moves a comparison to its use.
typedef struct {
    const char *kernel;
    ts_float_format format;
    int kind;
    double numbers[4];
    const char *found, *found_in_debug;
} float_case;

static const float_case cases[] = {
    {"origins", TS_F32, NANS, {1, 2, 3}, ""},
    {"origins", TS_F32, NANS, {0, 0, -1}, "5 QUOTIENT made 0 / 0;5 ROOT made sqrt?(f)(-1);"},
    {"origins", TS_F32, NANS, {NAN, 2}, "5 QUOTIENT used 0 of nan / 2;"},
    {"origins", TS_F32, INFINITIES, {1, 0, 4}, "5 QUOTIENT made 1 / 0;"},
    {"doubles", TS_F64, NANS, {INFINITY, INFINITY}, "5 DIFFERENCE made inf - inf;"},
    {"doubles",
     TS_F64,
     INFINITIES,
     {0x1p1023, 0, 2},
     "5 DOUBLE_PRODUCT made 8.98+([0-9])e+307 \\* 2;"},
    {"swallowed",
     TS_F32,
     NANS,
     {NAN, 2, NAN, NAN},
     "5 MAXIMUM used 0 of max(nan, 2);5 INTEGER used 0 of convert(nan);"
     "5 - used 0 of compare(nan, 2);",
     "5 MAXIMUM used 0 of ?(f)max?(f)(nan, 2);5 INTEGER used 0 of convert(nan);"
     "5 COMPARISON used 0 of compare(nan, 2);"},
    {"passed_on", TS_F32, NANS, {0, 0}, "5 BEFORE_SHUFFLE made 0 / 0;"},
    {"masked", TS_F32, INFINITIES, {1}, ""},
    {"masked", TS_F32, INFINITIES, {INFINITY}, "5 MASKED used 0 of inf +([!;]);"},
    {"library", TS_F32, NANS, {0, 1e30, 1}, ""},
    {"library",
     TS_F32,
     NANS,
     {-1},
     "5 LOGARITHM made log(a negative number);",
     "5 LOGARITHM made logf(-1);"},
    {"library",
     TS_F32,
     INFINITIES,
     {0, 1e30, 200},
     "5 LOGARITHM made log?(f)(0);5 EXPONENTIAL made exp+([!;]);"},
    {"discarded", TS_F32, NANS, {0, 0}, "", "5 - made 0 / 0;"},
    {"fused", TS_F32, NANS, {0, INFINITY, 1, 1}, "5 FUSED_PRODUCT made 0 \\* inf;"},
    {"outer", TS_F32, NANS, {1, 1, 1, 1}, ""},
    {"outer", TS_F32, NANS, {1, NAN, 1, 1}, "+(5 OUTER used+([!;]);)"},
    {"outer", TS_F32, NANS, {INFINITY, 1, 2, 2}, "+(5 OUTER made+([!;]);)", "5 OUTER made*"},
    {"halves", TS_F16, INFINITIES, {60000, 2}, "5 - made 60000 \\* 2;"},
    {"halves", TS_F16, NANS, {0, INFINITY}, "5 - made 0 \\* inf;"},
    {"half_pairs", TS_F16, NANS, {1, 0, 2, INFINITY}, "5 - made (1, 0) \\* (2, inf);"},
    {"bfloats", TS_BF16, INFINITIES, {0x1p127, 2}, "5 - made 1.701e+38 \\* 2;"},
    {"bfloat_pairs", TS_BF16, NANS, {1, 2, 3, NAN}, "5 - used 1 of (1, 2) \\* (3, nan);"},
    {"narrowed", TS_F32, INFINITIES, {1, 1e5}, "5 - made convert((1, 100000));"},
    {"tf32s", TS_F32, INFINITIES, {FLT_MAX}, "5 - made convert(3.40282347e+38);"},
    {"fp8s", TS_F32, NANS, {1, NAN}, "5 - used 0 of convert((1, nan));"},
    {"approximate", TS_F32, NANS, {-1, 1}, "5 - made log2(-1);"},
    {"approximate", TS_F32, INFINITIES, {1, 0}, "5 - made 1 / 0;"},
    {"atomic", TS_F32, INFINITIES, {0x1p127, 0x1p127}, "5 - made 1.70141183e+38 + 1.70141183e+38;"},
    {"fragments", TS_F16, INFINITIES, {60000, 60000}, "4+3 - made matrix multiply-add;"},
    {"fragments", TS_F16, NANS, {NAN}, "5 - used 0 of matrix multiply-add;"},
    {"whole_warps", TS_F16, NANS, {NAN}, "+([0-9+]) - used 0 of matrix multiply-add;"},
    {"warp_group", TS_F16, NANS, {1}, ""},
    {"warp_group",
     TS_F16,
     NANS,
     {NAN},
     "0+3 - made matrix multiply-add;",
     "0+3 - made matrix multiply-add;*"},
};

typedef struct {
    const char *text;
    uint32_t first, count;
} finding;

typedef struct {
    ts_strings lines;
    rig *rig;
    CUmodule plain;
    CUdeviceptr x, y;
    const float_case *now;
    TS_LIST(finding) findings;
    int failures;
} test;

static const char *mark_of(const test *test, const ts_site *site) {
    bool is_ours = site->file && strstr(site->file, "floats.cu") && site->line &&
                   site->line <= test->lines.count;
    const char *comment = is_ours ? strstr(test->lines.items[site->line - 1], "// ") : NULL;
    return comment ? comment + strlen("// ") : "-";
}

static void add_finding(const ts_gate_record *record, void *context) {
    test *test = context;
    const ts_site *site = &test->rig->gated.sites.items[record->site];
    ts_float_event event;
    const char *text = "unreadable";
    if (ts_read_float_event(site, record, test->now->kind == NANS, &event))
        text = ts_format("%s %s %s", mark_of(test, site),
                         event.is_made ? "made" : ts_format("used %u of", event.culprit),
                         event.formula ?: event.operation);
    finding *last = test->findings.count ? &test->findings.items[test->findings.count - 1] : NULL;
    if (last && ts_equal(last->text, text) && last->first != record->thread)
        last->count++;
    else
        *TS_PUSH(ts_scratch, test->findings) = (finding){text, record->thread};
}

static void fill(const test *test) {
    ts_float_format format = test->now->format;
    size_t size = format == TS_F64 ? 8 : format == TS_F32 ? 4 : 2;
    char bytes[BYTES];
    for (size_t i = 0; i < BYTES / size; i++) {
        bool is_changed = i - FIRST_CHANGED < TS_COUNT(test->now->numbers);
        double number =
            is_changed ? test->now->numbers[i - FIRST_CHANGED] : 1 + fmod((double)i * M_PI, 1);
        uint64_t bits = ts_float_encode(format, number);
        memcpy(bytes + i * size, &bits, size);
    }
    rig_copy_in(test->rig, test->x, bytes, BYTES);
}

static void launch(const test *test, CUmodule module, char *results) {
    rig runner = *test->rig;
    runner.module = module;
    rig_copy_in(&runner, test->y, memset(results, 0, BYTES), BYTES);
    rig_launch(&runner, test->now->kernel, (ts_dim3){1, 1, 1}, (ts_dim3){THREADS, 1, 1}, test->x,
               test->y);
    DRIVER(cuStreamSynchronize, runner.kernels);
    rig_copy_out(&runner, results, test->y, BYTES);
}

static void arm(rig *rig, int kind) {
    rig_clear(rig);
    rig->switches.armed = kind == NANS ? TS_ARMED_NANS : TS_ARMED_INFINITIES;
    *(kind == NANS ? &rig->control->nan_slots : &rig->control->infinity_slots) = 1;
    for (size_t i = 0; i < rig->gated.sites.count; i++)
        rig->control->sites[i] = rig->gated.sites.items[i].kind == TS_SITE_FLOAT;
    rig_write(rig);
}

static void check(test *test, rig *rig, const char *gates) {
    char plain[BYTES], gated[BYTES];
    test->rig = rig;
    test->findings.items = NULL;
    test->findings.count = 0;
    arm(rig, test->now->kind);
    fill(test);
    launch(test, test->plain, plain);
    launch(test, rig->module, gated);
    ts_take_records(rig->ring, rig->counters, add_finding, test);

    ts_text found = {0};
    TS_EACH (each, test->findings)
        ts_addf(&found, "%u%s %s;", each->first, each->count ? ts_format("+%u", each->count) : "",
                each->text);
    if (memcmp(plain, gated, BYTES) != 0)
        ts_add(&found, " The results differ.");
    if (!rig_take_traps(rig).matched != !test->findings.count)
        ts_add(&found, " Traps and records differ.");
    const char *wanted =
        (rig->gated.is_debug ? test->now->found_in_debug : NULL) ?: test->now->found;
    if (fnmatch(wanted, ts_string(&found), FNM_EXTMATCH) != 0) {
        printf("%s with %s gates: `%s` is not `%s`\n", test->now->kernel, gates, ts_string(&found),
               wanted);
        test->failures++;
    }
}

static void run(void *context) {
    char **arguments = context;
    test test = {ts_lines(rig_read(arguments[1]))};
    const char *ptx = rig_read(arguments[2]);
    rig_start();
    DRIVER(cuModuleLoad, &test.plain, arguments[3]);
    DRIVER(cuMemAlloc, &test.x, BYTES);
    DRIVER(cuMemAlloc, &test.y, BYTES);
    rig every = rig_load(ptx, &(ts_gate_plan){true}), own[2];
    ts_gate_wish wishes[] = {[NANS] = {0, TS_GATE_NAN}, [INFINITIES] = {0, TS_GATE_INFINITY}};
    for (int kind = NANS; kind <= INFINITIES && !every.gated.is_debug; kind++)
        own[kind] = rig_load(ptx, &(ts_gate_plan){.wishes = {&wishes[kind], 1}});
    for (test.now = cases; test.now < cases + TS_COUNT(cases); test.now++) {
        if (!strstr(ptx, ts_format(".entry %s(", test.now->kernel)))
            continue; // Only some GPUs have wgmma.
        check(&test, &every, "all");
        if (!every.gated.is_debug)
            check(&test, &own[test.now->kind], "its own");
    }
    printf("%d failures\n", test.failures);
    exit(test.failures ? EXIT_FAILURE : EXIT_SUCCESS);
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    return count == 4 && ts_enter(run, arguments) ? EXIT_SUCCESS : EXIT_FAILURE;
}
