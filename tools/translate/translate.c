#include "tools/translate/translate.h"

#include "base/system.h"
#include "code/fatbin.h"
#include "tools/translate/debug.h"
#include "tools/translate/program.h"

#include <string.h>

enum { ARCHITECTURE = 90 };

// The emulated GPU is an sm_90. PTX for a later one runs as far as its instructions are known.
static int rank_of(const ts_image *image) {
    int number = (int)image->architecture;
    return number <= ARCHITECTURE ? 2 * number + (*image->suffix != 0) : -number;
}

// The bytes are NULL for a fatbin without PTX.
static ts_error find_ptx(cuda_section input, cuda_section *text) {
    *text = input;
    if (!ts_is_fatbin(input))
        return NULL;
    ts_images images = {0};
    cuda_reader reader = cuda_read_section(input);
    bool is_whole = ts_take_fatbin(&reader, &images);
    const ts_image *best = NULL;
    TS_EACH (image, images)
        if (image->kind == TS_PTX && (!best || rank_of(image) > rank_of(best)))
            best = image;
    *text = best ? ts_unpack_image(ts_scratch, best) : (cuda_section){0};
    return is_whole && (!best || text->bytes)
               ? NULL
               : ts_errorf("The program's GPU code is damaged. Build it again.");
}

static ts_error add_unit(translation *module, cuda_section input) {
    cuda_section text;
    TS_TRY(find_ptx(input, &text));
    // The emulator has its own form of CUDA's device runtime, which -rdc links in.
    static const char mark[] = "_cuda_device_runtime_cu_";
    if (!text.bytes || memmem(text.bytes, text.size, mark, strlen(mark)))
        return NULL;
    return ts_parse_ptx(ts_scratch, (const char *)text.bytes, text.size,
                        &TS_PUSH(ts_scratch, module->units)->ptx);
}

// The line table would give a function without lines the last line of the one before it.
static void write_functions(translation *module) {
    ts_add(&module->code, ".text\n");
    x86_write_stubs(module);
    ts_add(&module->code, ".Lcode:\n");
    for (int has_locations = 0; has_locations < 2; has_locations++)
        TS_EACH (function, module->functions)
            if ((*function)->has_locations == has_locations)
                translate_write_function(module, *function);
    ts_add(&module->code, ".Lcode_end:\n");
}

static void write_module(translation *module) {
    bool is_optimised = false;
    uint32_t architecture = 0;
    TS_EACH (unit, module->units) {
        is_optimised |= !unit->ptx.is_debug;
        architecture = TS_MAX(architecture, unit->ptx.architecture);
    }
    ts_add(&module->data, ".balign 8\n.Lfunctions:\n");
    for (int has_locations = 0; has_locations < 2; has_locations++)
        TS_EACH (function, module->functions)
            if ((*function)->has_locations == has_locations)
                ts_addf(&module->data, ".quad %s, %s\n", (*function)->place.label,
                        (*function)->end_label);
    ts_addf(&module->data,
            ".globl %1$s\n.type %1$s, @object\n%1$s:\n"
            ".long %2$d, %3$u, %4$d, .Lkernel_count, .Lvariable_count, %5$zu, %6$u, %7$d\n"
            ".quad %8$d, .Lkernels, .Lvariables, .Lfunctions\n.size %1$s, . - %1$s\n",
            TS_TRANSLATION_SYMBOL, TS_TRANSLATION_VERSION, architecture, module->has_lines,
            module->functions.count, module->span_count, is_optimised, module->follows_shuffles);
}

static void write_files(translation *module) {
    ts_add(&module->read_only, ".Lfile0: .string \"\"\n");
    TS_EACH (file, module->files) {
        const char *path = translate_quoted((*file)->path);
        ts_addf(&module->read_only, ".Lfile%u: .string %s\n", (*file)->number, path);
        if (module->has_lines)
            ts_addf(&module->code, ".file %u %s\n", (*file)->number, path);
    }
}

static ts_error write_assembly(translation *module, ts_translation_job *job) {
    translate_link(module);
    TS_EACH (function, module->functions)
        translate_resolve(module, *function);
    TS_EACH (function, module->functions)
        TS_TRY(translate_lay_out_frame(module, *function));
    job->has_shuffles = translate_follow_shuffles(module);
    module->follows_shuffles &= job->has_shuffles;
    TS_TRY(translate_write_variables(module));
    TS_TRY(translate_describe_kernels(module));
    translate_list_variables(module);
    write_files(module);
    write_functions(module);
    write_module(module);
    ts_addf(&module->code, ".section .rodata\n%s%s.section .note.GNU-stack, \"\", @progbits\n",
            ts_string(&module->read_only), ts_string(&module->data));
    debug_write_sections(module);
    return NULL;
}

static ts_error run_binutil(const ts_temporary_folder *folder, ts_strings words) {
    ts_error error = ts_run_tool(folder, words, NULL);
    if (error == ts_tool_failed)
        return ts_errorf("%s failed on the translated kernels, for the reason above.",
                         *words.items);
    return error ? ts_errorf("%s The emulator needs it, so install binutils.", ts_message(error))
                 : NULL;
}

ts_error ts_translate_to_assembly(ts_translation_inputs inputs, ts_translation_job *job,
                                  ts_text *assembly) {
    translation module = {job->has_lines, job->is_for_races, job->sources};
    TS_EACH (input, inputs)
        TS_TRY(add_unit(&module, *input));
    TS_TRY(write_assembly(&module, job));
    *assembly = module.code;
    return NULL;
}

ts_error ts_translate(ts_temporary_folder *folder, ts_translation_inputs inputs,
                      ts_translation_job *job, const char *library) {
    ts_text assembly;
    TS_TRY(ts_translate_to_assembly(inputs, job, &assembly));
    const char *source = ts_temporary(folder, "kernels.s"),
               *object = ts_temporary(folder, "kernels.o");
    TS_TRY(ts_write_file(source, assembly.data, assembly.length));
    ts_strings assemble = {0}, link = {0};
    TS_ADD_WORDS(&assemble, "as", "-o", object, source);
    TS_ADD_WORDS(&link, "ld", "-shared", "--eh-frame-hdr", "-Bsymbolic", "-o", library, object);
    TS_TRY(run_binutil(folder, assemble));
    return run_binutil(folder, link);
}

ts_error ts_run_translate(char **words, bool *has_failure) {
    (void)has_failure;
    if (ts_equal(*words, "--previews") && words[1])
        return ts_print_previews(words[1]);
    ts_translation_job job = {0};
    for (; *words && (ts_equal(*words, "--lines") || ts_equal(*words, "--races")); words++)
        *(ts_equal(*words, "--lines") ? &job.has_lines : &job.is_for_races) = true;
    if (!*words || !words[1])
        return ts_errorf("Write `tilescope translate [--lines] [--races] INPUT... LIBRARY`.");
    ts_translation_inputs inputs = {0};
    for (; words[1]; words++) {
        cuda_section *input = TS_PUSH(ts_scratch, inputs);
        TS_TRY(ts_read_file(*words, TS_PTX_MOST_BYTES, (const char **)&input->bytes, &input->size));
    }
    ts_temporary_folder folder = {0};
    ts_error error =
        ts_open_temporary_folder(&folder) ?: ts_translate(&folder, inputs, &job, *words);
    ts_close_temporary_folder(&folder);
    return error;
}
