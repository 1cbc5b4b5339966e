// How `tilescope cc` stores translations in a program, so that the program runs by itself.
#pragma once

#define XXH_INLINE_ALL
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <xxhash.h>

// It holds records, each of which is followed by a library's bytes, padded to a multiple of 8.
#define TS_TRANSLATIONS_SECTION "tilescope_translations"

// A whole fatbin, which is its header and body and no padding, or PTX text without its NUL.
typedef struct {
    const void *bytes;
    size_t size;
} ts_translation_input;

typedef struct {
    uint64_t halves[2];
} ts_translation_key;

typedef struct {
    ts_translation_key key;
    uint64_t size;
    uint64_t has_unfollowed_shuffles; // Then --races needs another.
} ts_translation_record;

// With -rdc the inputs are all the fatbins that were linked. Their order does not matter.
static inline ts_translation_key ts_key_of_translation(const ts_translation_input *inputs,
                                                       size_t count, bool has_lines) {
    ts_translation_key key = {0};
    for (size_t index = 0; index < count; index++) {
        XXH128_hash_t hash = XXH3_128bits(inputs[index].bytes, inputs[index].size);
        key.halves[0] += hash.low64;
        key.halves[1] += hash.high64;
    }
    key.halves[0] += has_lines;
    return key;
}

static inline const ts_translation_record *ts_find_translation(const uint8_t *records, size_t size,
                                                               ts_translation_key key,
                                                               bool is_for_races) {
    for (size_t at = 0; records && at + sizeof(ts_translation_record) <= size;) {
        const ts_translation_record *record = (const ts_translation_record *)(records + at);
        at += sizeof *record;
        if (record->size > size - at)
            return NULL;
        if (!memcmp(&record->key, &key, sizeof key) &&
            !(is_for_races && record->has_unfollowed_shuffles))
            return record;
        at += (record->size + 7) / 8 * 8;
    }
    return NULL;
}
