#include "render/array.h"
#include "render/shades.h"

#include <string.h>

__attribute__((unused)) static void *regrow(const void *old, size_t old_size, size_t size) {
    void *larger = ts_alloc(ts_scratch, size, 1);
    return old ? memcpy(larger, old, TS_MIN(old_size, size)) : larger;
}

// The library would abort the debugger when memory runs out. The arena only ends the command.
#define STBIW_MALLOC(size) ts_alloc(ts_scratch, size, 1)
#define STBIW_REALLOC_SIZED regrow
#define STBIW_FREE(memory) (void)(memory)
#define STBIW_ASSERT(condition) (void)0
#define STBI_WRITE_NO_STDIO
#define STB_IMAGE_WRITE_IMPLEMENTATION
#ifdef __clang_analyzer__ // It is our code that the linter is for.
#undef STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb/stb_image_write.h>

enum { CHANNELS = 3, COMFORTABLE_SIDE = 512 };

static void append(void *file, void *bytes, int size) {
    ts_add_bytes(file, bytes, size);
}

ts_error ts_array_png(ts_text *file, const ts_array *array) {
    uint64_t columns = ts_array_columns(array), rows = array->count / columns;
    // Viewers blur a tiny picture when they enlarge it.
    uint64_t scale = TS_MAX(COMFORTABLE_SIDE / TS_MAX(rows, columns), 1);
    uint64_t width = columns * scale, height = rows * scale;
    uint8_t *pixels = ts_alloc(ts_scratch, width * height, CHANNELS);
    for (uint64_t pixel = 0; pixel < width * height; pixel++) {
        TS_TRY(ts_pace(pixel));
        ts_value value =
            ts_array_value(array, pixel / width / scale * columns + pixel % width / scale);
        ts_blend blend = {0};
        ts_blend_add(&blend, &value);
        ts_blend_rgb(&blend, &array->summary, pixels + pixel * CHANNELS);
    }
    if (!stbi_write_png_to_func(append, file, (int)width, (int)height, CHANNELS, pixels, 0))
        return ts_errorf("The picture could not be encoded. Choose a part with --slice.");
    return NULL;
}
