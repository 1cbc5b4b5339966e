#include "tools/cc/embedding.h"

#include "base/system.h"
#include "tools/translate/program.h"

#include <limits.h>

// A debugger needs the one with lines, and the one without is much faster.
static ts_error add_records(ts_temporary_folder *folder, ts_translation_inputs fatbins,
                            bool is_for_races, ts_text *records) {
    // TILESCOPE_RACES can ask for the checks later, and shuffles then need two more translations.
    for (int kind = 0, kinds = 2; kind < kinds; kind++) {
        bool has_lines = kind % 2;
        const char *library = ts_temporary(folder, "kernels.so"), *bytes;
        size_t size;
        ts_translation_job job = {has_lines, is_for_races || kind >= 2, ts_working_folder()};
        TS_TRY(ts_translate(folder, fatbins, &job, library));
        TS_TRY(ts_read_file(library, INT_MAX, &bytes, &size));
        ts_translation_record record = {ts_key_of_module(fatbins, has_lines), size,
                                        job.has_shuffles && !job.is_for_races};
        kinds += record.has_unfollowed_shuffles;
        ts_add_bytes(records, (const char *)&record, sizeof record);
        ts_add_bytes(records, bytes, size);
        ts_add_bytes(records, (const char[8]){0}, -size % 8);
    }
    return NULL;
}

static ts_error collect_records(ts_temporary_folder *folder, Elf *elf, bool is_for_races,
                                ts_text *records) {
    ts_program_modules modules = ts_modules_of_program(elf);
    TS_EACH (module, modules)
        TS_TRY(add_records(folder, *module, is_for_races, records));
    return NULL;
}

ts_error ts_embed_translations(ts_temporary_folder *folder, const char *program,
                               bool is_for_races) {
    const char *bytes, *path = ts_temporary(folder, "translations");
    size_t size;
    TS_TRY(ts_read_file(program, INT_MAX, &bytes, &size));
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes, size);
    ts_text records = {0};
    ts_error error = collect_records(folder, elf, is_for_races, &records);
    elf_end(elf);
    if (error || !records.length)
        return error;
    TS_TRY(ts_write_file(path, records.data, records.length));
    ts_strings words = {0};
    TS_ADD_WORDS(&words, "objcopy", "--add-section", ts_format(TS_TRANSLATIONS_SECTION "=%s", path),
                 program);
    TS_TRY(ts_run_tool(folder, words, NULL));
    // Only a section that is there already can be aligned.
    words = (ts_strings){0};
    TS_ADD_WORDS(&words, "objcopy", "--set-section-alignment",
                 ts_format("%s=8", TS_TRANSLATIONS_SECTION), program);
    return ts_run_tool(folder, words, NULL);
}
