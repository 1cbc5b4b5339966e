// What the doctor reads: programs with their fatbins and cubins, PTX, and sources.
#include "fuzz.h"

#include "doctor/image.h"
#include "doctor/outline.h"
#include "model/symbol_names.h"

static ts_program wanted(void) {
    return (ts_program){90, "hangs.cu"};
}

static void name_functions(const ts_embedded_module *module) {
    TS_EACH (function, module->functions)
        REQUIRE(strlen(ts_plain_name(function->symbol)) <= 2 * strlen(function->symbol));
}

void fuzz_program(fuzz_input input) {
    const char *path = fuzz_file(input);
    if (fuzz_is_refusal(ts_check_program_file(path)))
        return;
    ts_program program = wanted();
    REQUIRE(!ts_read_program(&(ts_strings){&path, 1}, &program));
    // All that it gives must outlast the file and the unpacked images.
    TS_EACH (module, program.modules) {
        name_functions(module);
        TS_EACH (image, module->images)
            REQUIRE(*ts_image_name(image) && !image->payload.bytes);
    }
    TS_EACH (source, program.sources)
        ts_keep(ts_scratch, *source);
    TS_EACH (line, program.lines)
        ts_keep(ts_scratch, line->symbol);
}

void fuzz_ptx(fuzz_input input) {
    ts_image image = {TS_PTX, .payload = {input.bytes, input.size}, .unpacked_size = input.size};
    ts_program program = wanted();
    ts_embedded_module module = {0};
    ts_read_ptx(ts_scratch, ts_unpack_image(ts_scratch, &image), &module, &program);
    name_functions(&module);
}

void fuzz_outline(fuzz_input input) {
    ts_outline outline = ts_outline_of(input.text);
    TS_EACH (each, outline.definitions)
        REQUIRE(each->first_line <= each->last_line);
}
