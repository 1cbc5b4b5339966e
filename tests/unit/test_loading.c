// What is loaded in place of each image. A stored cubin stands in for what the driver compiles.
#include "unit.h"

#include "base/system.h"
#include "gates/comparison.h"
#include "gates/source.h"
#include "ptx/debug_sections.h"
#include "targets/cuda/gates/cache.h"
#include "targets/cuda/gates/loading.h"
#include "tilescope/cubin_with_ptx.h"
#include "tilescope/host.h"
#include "tilescope/session.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    char folder[32];
    ts_gate_mode mode;
    ts_gate_requests requests;
    ts_strings launched;
    bool ran_unasked, is_interrupted;
    int notices, compiles, rejections; // The driver rejects that many of the compiles.
    cuda_load_answer last_compile;
    cuda_load_question question;
} world;

static ts_gate_mode mode(void) {
    return world.mode;
}

static ts_error requests(ts_gate_requests *answer) {
    *answer = world.requests;
    return NULL;
}

static ts_error compile(__attribute__((unused)) int number,
                        __attribute__((unused)) const ts_gate_place *place, ts_gate_code *code) {
    *code = (ts_gate_code){.condition = "setp.eq.u32 %ts_match, 1, 1;", .is_exact = true};
    return NULL;
}

static ts_error check_interrupt(void) {
    return world.is_interrupted ? ts_interrupted : NULL;
}

static ts_error notice(const char *text) {
    assert_contains(text, "Compiling gates");
    world.notices++;
    return NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sends calls here.
ts_strings __wrap_cuda_launched_kernels(void) {
    return world.launched;
}

bool __wrap_cuda_ran_unasked(__attribute__((unused)) const char *kernel) {
    return world.ran_unasked;
}

bool __wrap_cuda_has_agent(void) {
    return true;
}
// NOLINTEND(bugprone-reserved-identifier)

static int set_up(__attribute__((unused)) void **state) {
    static const ts_gate_client client = {mode, requests, ts_equal, compile};
    static const ts_host_ops host = {.notice = notice, .check_interrupt = check_interrupt};
    ts_gates = &client;
    ts_host = &host;
    world = (__typeof__(world)){"/tmp/tilescope-cache-XXXXXX"};
    return !mkdtemp(world.folder) || setenv("XDG_CACHE_HOME", world.folder, true);
}

static int remove_file(const char *path, __attribute__((unused)) const struct stat *status,
                       __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *at) {
    return remove(path);
}

static void run_again(void) {
    ts_end_owner(&ts_this_session()->process);
    world.compiles = 0;
}

static int tear_down(__attribute__((unused)) void **state) {
    run_again();
    return nftw(world.folder, remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

static cuda_section stored(const char *name) {
    const char *bytes;
    struct stat status;
    assert_ok(ts_read_text_file(name, &bytes));
    assert_int_equal(stat(name, &status), 0);
    return (cuda_section){(const uint8_t *)bytes, status.st_size};
}

static cuda_section bytes_of(const char *text) {
    return (cuda_section){(const uint8_t *)text, strlen(text)};
}

static ts_gate_source source_of(cuda_section image) {
    return ts_find_gate_source(image, 90, false, "");
}

static const char *ptx_of(cuda_section image) {
    ts_gate_source source = source_of(image);
    ts_ptx_module module;
    assert_null(source.refusal);
    assert_true(ts_parse_source(&source, &module));
    return module.text;
}

static cuda_section with_ptx(cuda_section cubin, const char *ptx) {
    ts_cubin_with_ptx header = {TS_CUBIN_WITH_PTX, cubin.size};
    ts_text all = {0};
    ts_add_bytes(&all, (const char *)&header, sizeof header);
    ts_add_bytes(&all, (const char *)cubin.bytes, cubin.size);
    ts_add_bytes(&all, "", 1);
    ts_add_bytes(&all, ptx, strlen(ptx) + 1);
    return (cuda_section){(const uint8_t *)all.data, all.length};
}

static cuda_load_answer load(cuda_section image) {
    cuda_load_question *question = &world.question;
    *question = (cuda_load_question){image, .architecture = 90, .driver_version = 13000};
    for (cuda_load_answer answer;; question->round++) {
        assert_ok(cuda_answer_load(question, &answer));
        if (answer.action != CUDA_COMPILE)
            return answer;
        world.last_compile = answer;
        bool is_rejected = world.compiles++ < world.rejections;
        question->image = (cuda_section){0};
        question->failure = is_rejected ? "error" : NULL;
        question->compiled = is_rejected ? (cuda_section){0} : stored("lines.cubin");
    }
}

static ts_gate_request *ask(ts_gate_kind kind) {
    ts_gate_request *request = TS_PUSH(ts_scratch, world.requests);
    *request = (ts_gate_request){(int)world.requests.count, kind, .is_enabled = true};
    return request;
}

static const char *why_unseen(const ts_gate_request *request, const char *kernel) {
    world.launched = ts_split(kernel, " ");
    ts_unseen_kernels unseen = ts_kernels_unseen_by(request);
    if (!unseen.count)
        return "seen";
    assert_string_equal(unseen.items->kernel, kernel);
    return ts_format("%s%s", unseen.items->reason, unseen.items->run_would_help ? "; run" : "");
}

static glob_t cache_files(void) {
    glob_t found;
    assert_int_equal(glob(ts_format("%s/tilescope/gates/*", world.folder), 0, NULL, &found), 0);
    return found;
}

TEST(takes_the_ptx_of_the_cubin_that_would_run) {
    assert_contains(ptx_of(stored("specific.fatbin")), ".target sm_90a");
    ts_gate_source older = source_of(stored("older_ptx.fatbin"));
    assert_string_equal(older.refusal, "no PTX of its build, only compute_75");
    assert_int_equal(older.kernels.count, 2);
    // On a later GPU, or when it is told to, the driver compiles that PTX itself.
    assert_null(ts_find_gate_source(stored("older_ptx.fatbin"), 100, false, "").refusal);
    older = ts_find_gate_source(stored("older_ptx.fatbin"), 90, true, "");
    assert_contains(older.text, ".target sm_75");
    assert_int_equal(older.kernels.count, 2);
}

TEST(carries_over_the_options) {
    ask(TS_GATE_WRITE);
    assert_int_equal(load(stored("options.fatbin")).action, CUDA_LOAD_GATED);
    assert_int_equal(world.last_compile.optimisation, 2);
    assert_int_equal(world.last_compile.register_limit, 40);
    assert_int_equal(world.last_compile.cache_mode, TS_LOADS_SKIP_L1);
    const char *sum = ".version 8.0\n.target sm_90\n.entry k() {\n.reg .f32 %f; .reg .b32 %r;\n"
                      "mul.ftz.f32 %f, %f, %f; add.rz.f32 %f, %f, %f; add.s32 %r, %r, 1; }";
    ts_gate_source source = ts_find_gate_source(bytes_of(sum), 90, false, "--fmad=false");
    ts_ptx_module module;
    assert_true(ts_parse_source(&source, &module));
    assert_contains(module.text, "mul.rn.ftz.f32 %f, %f, %f; add.rz.f32 %f, %f, %f; add.s32");
    const char *const refused[] = {"-opt-fp-atomics", "-dlcm=cv", "-dscm=wt", "-Ofc=max", "-new"};
    for (size_t index = 0; index < TS_COUNT(refused); index++)
        assert_contains(ts_find_gate_source(bytes_of(sum), 90, false, refused[index]).refusal,
                        refused[index]);
}

TEST(rebuilds_lines_and_inlined_calls) {
    const char *ptx = ptx_of(stored("lines.cubin"));
    ts_ptx_module module;
    assert_ok(ts_parse_ptx(ts_scratch, ptx, strlen(ptx), &module));
    assert_string_equal(module.files.items->path, "/tmp/src/images/scale.cu");
    ts_text lines = {0};
    TS_EACH (function, module.functions)
        TS_EACH (each, function->statements)
            if (ts_equal(each->name, "bar") || ts_equal(each->name, "rcp"))
                ts_addf(&lines, "%s %u<%u ", each->name, each->location.line,
                        each->inlined_at.line);
    assert_string_equal(lines.data, "bar 14<0 rcp 8<15 ");
}

// Its debug sections, with numbers as bytes and symbols by name.
static const char *debug_sections_of(const char *ptx) {
    static const char *const names[] = {".debug_info", ".debug_loc", ".debug_abbrev"};
    ts_ptx_module module;
    assert_ok(ts_parse_ptx(ts_scratch, ptx, strlen(ptx), &module));
    ts_text text = {0};
    for (size_t index = 0; index < TS_COUNT(names); index++) {
        cuda_reader bytes =
            cuda_read_section(ts_assemble_section(ts_scratch, &module, names[index]));
        while (cuda_has_more(&bytes)) {
            cuda_reader ahead = bytes;
            const char *symbol =
                ts_symbol_in_section(ts_scratch, &module, cuda_take_fixed(&ahead, 8));
            uint64_t value = cuda_take_fixed(&bytes, symbol ? 8 : 1);
            ts_addf(&text, "%s ", symbol ?: ts_format("%d", (int)value));
        }
    }
    return text.data;
}

TEST(rebuilds_the_variables_of_debug_code) {
    const char *ptx = ptx_of(stored("debug_without_ptx.fatbin"));
    const char *sections = debug_sections_of(ptx);
    assert_string_equal(sections, debug_sections_of(ptx_of(stored("debug.fatbin"))));
    const char *const kinds[] = {"__local_depot", "scale_param_1", "calls", "row", "$L__tmp"};
    for (size_t index = 0; index < TS_COUNT(kinds); index++)
        assert_contains(sections, kinds[index]);
    assert_contains(ptx, ".b32 .debug_loc");
}

TEST(gates_optimised_code_only_for_what_concerns_it) {
    ts_gate_request *request = ask(TS_GATE_BREAK);
    request->file = "scale.cu";
    request->line = 15;
    assert_int_equal(load(stored("lines.cubin")).action, CUDA_LOAD_PLAIN);
    request->tiles = ts_set_of(3);
    request->file = "other.cu";
    assert_int_equal(load(stored("lines.cubin")).action, CUDA_LOAD_PLAIN);
    request = ask(TS_GATE_WRITE);
    request->kernel = "other";
    assert_int_equal(load(stored("lines.cubin")).action, CUDA_LOAD_PLAIN);
    assert_int_equal(world.compiles, 0);
    request->kernel = "count";
    request->is_enabled = false;
    request->has_code = true;
    const cuda_gated_build *build = cuda_build_numbered(load(stored("lines.cubin")).build);
    assert_int_equal(build->module.kinds, 1 << TS_GATE_WRITE);
    assert_int_equal(build->compiled_for[cuda_slot_of(&world.requests, 2)], 2);
}

TEST(follows_the_mode) {
    assert_int_equal(load(stored("plain.fatbin")).action, CUDA_LOAD_PLAIN);
    assert_int_equal(load(stored("debug.fatbin")).action, CUDA_LOAD_GATED);
    assert_true(world.last_compile.is_debug && !world.last_compile.optimisation);
    world.mode = TS_GATES_ON;
    assert_int_equal(load(stored("plain.fatbin")).action, CUDA_LOAD_GATED);
    assert_int_equal(world.last_compile.optimisation, 3);
    world.mode = TS_GATES_OFF;
    const ts_gate_request *request = ask(TS_GATE_WRITE);
    assert_int_equal(load(stored("debug.fatbin")).action, CUDA_LOAD_PLAIN);
    assert_string_equal(why_unseen(request, "scale"), "gates are off");
}

TEST(gives_large_debug_code_every_gate_only_from_the_cache) {
    ts_text ptx = {0};
    ts_addf(&ptx, "%s\n.func large() {\n.reg .b32 %%r;\n", ptx_of(stored("debug.fatbin")));
    ts_add_repeated(&ptx, "add.s32 %r, %r, 1;\n", 30000);
    ts_add(&ptx, "}\n");
    cuda_section image = bytes_of(ptx.data);
    assert_int_equal(load(image).action, CUDA_LOAD_PLAIN);
    assert_int_equal(world.compiles + world.notices, 0);
    world.mode = TS_GATES_ON;
    assert_int_equal(load(image).action, CUDA_LOAD_GATED);
    assert_int_equal(world.compiles, 2); // Plain, and then gated.
    assert_int_equal(world.notices, 1);
    run_again();
    world.mode = TS_GATES_AUTO;
    assert_int_equal(load(image).action, CUDA_LOAD_GATED);
    assert_int_equal(world.compiles, 0);
}

TEST(tries_the_wishes_alone_when_every_gate_fails) {
    const ts_gate_request *request = ask(TS_GATE_WRITE);
    world.rejections = 2;
    assert_int_equal(load(stored("debug.fatbin")).action, CUDA_LOAD_PLAIN);
    assert_string_equal(why_unseen(request, "scale"), "PTX that the driver rejected");
    run_again();
    world.rejections = 1;
    assert_int_equal(load(stored("debug.fatbin")).action, CUDA_LOAD_GATED);
    assert_string_equal(why_unseen(request, "scale"), "seen");
    assert_string_equal(why_unseen(ask(TS_GATE_READ), "scale"),
                        "loaded before the catch was set; run");
}

TEST(loads_plain_what_the_driver_will_not_load) {
    const ts_gate_request *request = ask(TS_GATE_WRITE);
    cuda_load_answer answer = load(stored("plain.fatbin"));
    world.question.failure = "error";
    assert_ok(cuda_answer_load(&world.question, &answer));
    assert_int_equal(answer.action, CUDA_LOAD_PLAIN);
    assert_string_equal(why_unseen(request, "scale"), "gated code that the driver would not load");
    load(stored("plain.fatbin"));
    assert_int_equal(world.compiles, 2);
}

TEST(stops_at_ctrl_c) {
    const ts_gate_request *request = ask(TS_GATE_WRITE);
    world.is_interrupted = true;
    cuda_load_answer answer;
    cuda_load_question question = {stored("plain.fatbin"), 90};
    assert_ptr_equal(cuda_answer_load(&question, &answer), ts_interrupted);
    assert_int_equal(answer.action, CUDA_LOAD_PLAIN);
    assert_contains(why_unseen(request, "scale"), "; run");
    world.is_interrupted = false;
    load(stored("plain.fatbin"));
    assert_string_equal(why_unseen(request, "scale"), "seen");
}

static cuda_section changed(cuda_section cubin, const char *from, const char *to, size_t size) {
    uint8_t *copy = ts_copy(ts_scratch, cubin.bytes, cubin.size);
    for (uint8_t *at; (at = memmem(copy, cubin.size, from, size));)
        memcpy(at, to, size);
    return (cuda_section){copy, cubin.size};
}

TEST(compares_the_gated_cubin_with_the_plain_one) {
    cuda_section cubin = stored("bare.cubin");
    assert_null(ts_compare_builds(cubin, stored("lines.cubin")));
    assert_contains(ts_compare_builds(cubin, changed(cubin, "count", "mount", 5)), "other kernels");
    assert_contains(ts_compare_builds(changed(cubin, ".nv.shared.s", ".nv.shared.x", 12), cubin),
                    "shared memory");
    // This attribute has a kernel's symbol, and then its registers.
    uint8_t *greedy = ts_copy(ts_scratch, cubin.bytes, cubin.size);
    ((uint8_t *)memmem(greedy, cubin.size, "\x04\x2f\x08", 4))[8] = 65;
    assert_contains(ts_compare_builds(cubin, (cuda_section){greedy, cubin.size}), "registers");
}

TEST(says_why_a_kernel_is_unseen) {
    static const char *const cases[][2] = {
        {".entry k() { ] }", "PTX that Tilescope cannot read"},
        {".extern .func f();\n.entry k() { call f; }", "relocatable code"},
        {".extern .global .u32 g;\n.entry k() { ret; }", "relocatable code"},
        {".extern .func __cudaCDP2LaunchDeviceV2();\n.entry k() { ret; }", "device-side launches"},
        {"// .entry other\n.entry k() { ret; }", "seen"},
    };
    const ts_gate_request *request = ask(TS_GATE_WRITE);
    for (size_t index = 0; index < TS_COUNT(cases); index++, run_again()) {
        load(bytes_of(
            ts_format(".version 8.0\n.target sm_90\n.address_size 64\n%s", cases[index][0])));
        assert_string_equal(why_unseen(request, "k"), cases[index][1]);
    }
    load((cuda_section){stored("plain.fatbin").bytes, 100});
    assert_string_equal(why_unseen(request, "scale"), "a damaged image");
    load(stored("lines.cubin"));
    assert_string_equal(why_unseen(request, "scale"), "seen");
    // Another image has a kernel of the same name.
    world.ran_unasked = true;
    assert_string_equal(why_unseen(request, "scale"), "loaded before the catch was set; run");
    load(stored("bare.cubin"));
    assert_string_equal(why_unseen(request, "scale"), "no PTX");
}

TEST(knows_where_gates_are_blind) {
    const ts_gate_request *request = ask(TS_GATE_WRITE);
    load(bytes_of(".version 8.0\n.target sm_90\n.address_size 64\n"
                  ".func f() { .reg .b64 %rd; sust.b.1d.b32.trap [%rd, {0}], {0}; ret; }\n"
                  ".entry caller() { call f; ret; }\n.entry other() { ret; }"));
    assert_string_equal(why_unseen(request, "caller"), "instructions that no gate can test");
    assert_string_equal(why_unseen(request, "other"), "seen");
}

TEST(says_when_a_run_would_speed_up_a_catch) {
    load(stored("debug.fatbin"));
    ts_gate_request *request = ask(TS_GATE_WRITE);
    assert_string_equal(why_unseen(request, "scale"), "seen");
    assert_false(ts_run_would_speed_up(request));
    request->has_code = true;
    assert_true(ts_run_would_speed_up(request));
    run_again();
    load(stored("debug.fatbin"));
    assert_false(ts_run_would_speed_up(request));
}

TEST(keeps_a_slot_until_its_request_is_deleted) {
    for (int slot = 0; slot < TS_GATE_SLOTS; slot++)
        assert_int_equal(cuda_slot_of(&world.requests, ask(TS_GATE_NAN)->number), slot);
    ts_gate_request late = *ask(TS_GATE_NAN);
    assert_contains(why_unseen(&late, "scale"), "only 31");
    world.requests.items[4] = world.requests.items[--world.requests.count];
    assert_int_equal(cuda_slot_of(&world.requests, late.number), 4);
    assert_int_equal(cuda_slot_of(&world.requests, 9), 8);
}

TEST(remembers_the_ptx_of_a_cubin_that_was_compiled_in_the_program) {
    cuda_section cubin = stored("bare.cubin");
    load(with_ptx(cubin, ptx_of(stored("plain.fatbin"))));
    run_again();
    ask(TS_GATE_WRITE);
    assert_int_equal(load(cubin).action, CUDA_LOAD_GATED);
}

TEST(ignores_a_damaged_or_shared_cache) {
    load(stored("debug.fatbin"));
    assert_int_equal(load(stored("debug.fatbin")).action, CUDA_LOAD_GATED);
    assert_int_equal(world.compiles, 1);
    glob_t files = cache_files();
    for (size_t index = 0; index < files.gl_pathc; index++) {
        struct stat status;
        assert_int_equal(stat(files.gl_pathv[index], &status), 0);
        assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
        assert_int_equal(truncate(files.gl_pathv[index], status.st_size - 1), 0);
    }
    globfree(&files);
    assert_int_equal(load(stored("debug.fatbin")).action, CUDA_LOAD_GATED);
    assert_int_equal(world.compiles, 2);
    assert_int_equal(chmod(ts_format("%s/tilescope/gates", world.folder), 0777), 0);
    assert_int_equal(load(stored("debug.fatbin")).action, CUDA_LOAD_GATED);
    setenv("XDG_CACHE_HOME", ts_format("%s/missing/folder", world.folder), true);
    assert_int_equal(load(stored("debug.fatbin")).action, CUDA_LOAD_GATED);
    assert_int_equal(world.compiles, 4);
}

TEST(bounds_the_cache) {
    cuda_section text = bytes_of("text");
    cuda_cache_key old = cuda_key_of("old", text), used = cuda_key_of("used", text);
    cuda_add_to_cache(old, text);
    cuda_add_to_cache(used, text);
    glob_t files = cache_files();
    for (size_t index = 0; index < files.gl_pathc; index++)
        utimensat(AT_FDCWD, files.gl_pathv[index], (struct timespec[]){{1}, {1}}, 0);
    globfree(&files);
    // It leaves room for two more.
    const char *large = ts_format("%s/tilescope/gates/%032d", world.folder, 0);
    assert_ok(ts_write_file(large, "", 0));
    assert_int_equal(truncate(large, CUDA_CACHE_BYTES - (128 << 10)), 0);
    assert_string_equal((const char *)cuda_find_cached(used).bytes, "text");
    cuda_add_to_cache(cuda_key_of("new", text), text);
    assert_null(cuda_find_cached(old).bytes);
    assert_non_null(cuda_find_cached(used).bytes);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(takes_the_ptx_of_the_cubin_that_would_run),
        CASE(carries_over_the_options),
        CASE(rebuilds_lines_and_inlined_calls),
        CASE(rebuilds_the_variables_of_debug_code),
        CASE(gates_optimised_code_only_for_what_concerns_it),
        CASE(follows_the_mode),
        CASE(gives_large_debug_code_every_gate_only_from_the_cache),
        CASE(tries_the_wishes_alone_when_every_gate_fails),
        CASE(loads_plain_what_the_driver_will_not_load),
        CASE(stops_at_ctrl_c),
        CASE(compares_the_gated_cubin_with_the_plain_one),
        CASE(says_why_a_kernel_is_unseen),
        CASE(knows_where_gates_are_blind),
        CASE(says_when_a_run_would_speed_up_a_catch),
        CASE(keeps_a_slot_until_its_request_is_deleted),
        CASE(remembers_the_ptx_of_a_cubin_that_was_compiled_in_the_program),
        CASE(ignores_a_damaged_or_shared_cache),
        CASE(bounds_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
