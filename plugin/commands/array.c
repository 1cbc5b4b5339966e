#include "render/array.h"
#include "base/output.h"
#include "commands/file_names.h"
#include "commands/host_memory.h"
#include "commands/tables.h"
#include "engine/waiting_flags.h"
#include "tilescope/session.h"

static const ts_option FILE_OPTIONS[] = {TS_OPTION_NPY, TS_OPTION_PNG, TS_OPTION_CSV};
static const ts_file_kind FILE_KINDS[] = {TS_FILE_NPY, TS_FILE_PNG, TS_FILE_CSV};

static ts_error save(const ts_call *call, const ts_array *array, char radix, ts_text *paths) {
    ts_output outputs[TS_COUNT(FILE_OPTIONS)] = {0};
    for (size_t index = 0; index < TS_COUNT(outputs); index++) {
        ts_option option = FILE_OPTIONS[index];
        const char *path;
        TS_TRY(ts_given_file(call, option, &path));
        if (!path)
            continue;
        ts_text file = {0};
        TS_TRY(option == TS_OPTION_NPY   ? ts_array_npy(&file, array)
               : option == TS_OPTION_PNG ? ts_array_png(&file, array)
                                         : ts_array_csv(&file, array, radix));
        outputs[index] = (ts_output){path, FILE_KINDS[index], file.data, file.length};
        ts_addf(paths, "%s%s", paths->length ? " and " : "", ts_fit(path, SIZE_MAX));
    }
    return ts_write_outputs(outputs, TS_COUNT(outputs));
}

static bool chooses_threads(const ts_selector *selector) {
    return selector->tiles.given || selector->threads.given || selector->flagged ||
           selector->where || selector->function || selector->has_kernel;
}

static ts_error choose_side(ts_array_request *request, ts_source *source) {
    ts_host_state state;
    ts_slot slot;
    bool is_on_gpu = true;
    ts_error no_target = ts_look();
    TS_TRY(ts_only_interruption(no_target));
    TS_TRY(no_target ? NULL : ts_place_waiting_flags());
    TS_TRY(ts_host->state(&state));
    if (state.has_program && !state.is_running && !chooses_threads(&request->selector))
        TS_TRY(ts_host->focused(&slot, &is_on_gpu));
    if (is_on_gpu)
        return no_target;
    request->from_host = source;
    ts_error error = ts_find_from_host(request, source);
    if (!ts_has_kind(error, TS_ERROR_NOT_FOUND))
        return error;
    return ts_fail(error->kind,
                   "%s The focus is on the host. For a kernel's memory, stop in it, or choose a "
                   "tile with `tile focus TILE` or --tile.",
                   error->message);
}

static ts_error run_array(ts_call *call) {
    if (!*call->operand)
        return ts_errorf("There is no array to show. Name an array or a pointer: `tile array s`.");
    TS_TRY(ts_read_table_options(call, &(ts_watch_request){0}));
    char radix = *(ts_given(call, TS_OPTION_FORMAT) ?: "");
    ts_array_request request = {.selector = call->selector,
                                .expression = call->operand,
                                .shape = ts_given(call, TS_OPTION_SHAPE),
                                .type = ts_given(call, TS_OPTION_TYPE),
                                .slice = ts_given(call, TS_OPTION_SLICE),
                                .space = ts_given(call, TS_OPTION_SPACE)};
    ts_array array;
    ts_text paths = {0};
    ts_source from_host;
    TS_TRY(choose_side(&request, &from_host));
    TS_TRY(ts_read_array(&request, &array));
    TS_TRY(save(call, &array, radix, &paths));
    if (call->json)
        return ts_array_json(call->json, &array);
    if (!paths.length)
        return ts_array_text(&call->page, &array, radix);
    ts_array_title(&call->page, &array);
    ts_addf(call->page.text, "Wrote %s.\n", paths.data);
    return NULL;
}

const ts_command ts_array_command = {
    .name = "array",
    .usage = "E",
    .operand = TS_EXPRESSIONS,
    .works_without_gpu = true,
    .options = TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(SHAPE) | TS_TAKES(TYPE) | TS_TAKES(SLICE) |
               TS_TAKES(SPACE) | TS_TAKES(FORMAT) | TS_TAKES(PNG) | TS_TAKES(NPY) | TS_TAKES(CSV) |
               TS_TAKES(ALL),
    .summary = "Show shared, global, constant or local memory as a shaded matrix.",
    .details =
        "E is an array, a cute::Tensor, a pointer with --shape, or an address with --shape and "
        "--type. An `extern "
        "__shared__` array has the size of its launch, and a read past the shared allocation is "
        "refused. NaN is red, infinity magenta, and what cannot be read is `?`.\n"
        "E is evaluated in the focused thread, which may be the host's: `tile array --shape 8x8 "
        "d_out` reads device memory between launches. Where several tiles or threads are chosen "
        "and each "
        "sees memory of its own, their arrays are stacked along a new first axis.",
    .examples = {"s", "--shape *x32 --type half panel", "--shape 64x64 --slice 0-7,* out",
                 "--thread all history", "--shape 512x512 --png out.png --npy out.npy out"},
    .run = run_array,
};
