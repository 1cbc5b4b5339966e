#include "tools/cc/embedding.h"

#include "base/system.h"
#include "code/elf.h"
#include "code/fatbin.h"
#include "tilescope/fatbin_format.h"
#include "tilescope/translation_key.h"
#include "tools/translate/translate.h"

#include <limits.h>

// Only those with PTX. The result of a device link has none.
static ts_translation_inputs fatbins_in(Elf *elf, const char *section) {
    ts_translation_inputs fatbins = {0};
    for (cuda_reader reader = cuda_read_section(cuda_bytes_named(elf, section));
         cuda_has_more(&reader);) {
        const uint8_t *start = reader.at;
        ts_images images = {0};
        if (!ts_take_fatbin(&reader, &images))
            break;
        ts_fatbin_header header;
        memcpy(&header, start, sizeof header);
        bool has_ptx = false;
        TS_EACH (image, images)
            has_ptx |= image->kind == TS_PTX;
        if (has_ptx)
            *TS_PUSH(ts_scratch, fatbins) =
                (cuda_section){start, header.header_size + header.body_size};
    }
    return fatbins;
}

// A debugger needs the one with lines, and the one without is much faster.
static ts_error add_records(ts_temporary_folder *folder, ts_translation_inputs fatbins,
                            bool is_for_races, ts_text *records) {
    ts_translation_input *inputs = TS_NEW(ts_scratch, ts_translation_input, fatbins.count);
    for (size_t index = 0; index < fatbins.count; index++)
        inputs[index] =
            (ts_translation_input){fatbins.items[index].bytes, fatbins.items[index].size};
    // TILESCOPE_RACES can ask for the checks later, and shuffles then need two more translations.
    for (int kind = 0, kinds = 2; kind < kinds && fatbins.count; kind++) {
        bool has_lines = kind % 2;
        const char *library = ts_temporary(folder, "kernels.so"), *bytes;
        size_t size;
        ts_translation_job job = {has_lines, is_for_races || kind >= 2, ts_working_folder()};
        TS_TRY(ts_translate(folder, fatbins, &job, library));
        TS_TRY(ts_read_file(library, INT_MAX, &bytes, &size));
        ts_translation_record record = {ts_key_of_translation(inputs, fatbins.count, has_lines),
                                        size, job.has_shuffles && !job.is_for_races};
        kinds += record.has_unfollowed_shuffles;
        ts_add_bytes(records, (const char *)&record, sizeof record);
        ts_add_bytes(records, bytes, size);
        ts_add_bytes(records, (const char[8]){0}, -size % 8);
    }
    return NULL;
}

static ts_error collect_records(ts_temporary_folder *folder, Elf *elf, bool is_for_races,
                                ts_text *records) {
    ts_translation_inputs whole = fatbins_in(elf, ".nv_fatbin");
    TS_EACH (fatbin, whole)
        TS_TRY(add_records(folder, (ts_translation_inputs){fatbin, 1}, is_for_races, records));
    return add_records(folder, fatbins_in(elf, "__nv_relfatbin"), is_for_races, records);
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
