#include "code/fatbin.h"

#include "base/text.h"
#include "tilescope/fatbin_format.h"

#include <lz4.h>
#include <zstd.h>

enum { LARGEST_IMAGE = 1 << 30, BEST_LZ4_RATIO = 255 };

static bool take_header(cuda_reader *reader, void *header, size_t size) {
    cuda_reader part = cuda_take_part(reader, size);
    if (!part.failed)
        memcpy(header, part.at, size);
    return !part.failed;
}

bool ts_is_fatbin(cuda_section bytes) {
    cuda_reader reader = cuda_read_section(bytes);
    return cuda_take_fixed(&reader, sizeof TS_FATBIN_MAGIC) == TS_FATBIN_MAGIC;
}

// At `offset` stand their own offset and size. NULL if they are not within the header.
static const char *options_in(cuda_reader header, uint32_t offset) {
    if (!offset)
        return "";
    cuda_reader place = header;
    cuda_take_part(&place, offset);
    cuda_take_part(&header, cuda_take_fixed(&place, 4));
    cuda_reader text = cuda_take_part(&header, cuda_take_fixed(&place, 4));
    if (place.failed || text.failed)
        return NULL;
    return ts_substring(ts_scratch, (const char *)text.at, text.end - text.at);
}

static bool take_image(cuda_reader *reader, ts_images *images) {
    ts_image_header header;
    cuda_reader whole_header = *reader;
    if (!take_header(reader, &header, sizeof header) || header.header_size < sizeof header)
        return false;
    cuda_take_part(reader, header.header_size - sizeof header);
    cuda_reader payload = cuda_take_part(reader, header.padded_size);
    if (payload.failed || header.packed_size > header.padded_size)
        return false;
    if (header.kind != TS_PTX && header.kind != TS_CUBIN && header.kind != TS_LTO)
        return true;
    whole_header.end = payload.at;
    const char *options =
        header.kind == TS_PTX ? options_in(whole_header, header.options_offset) : "";
    if (!options)
        return false;
    bool is_packed = header.flags & (TS_PACKED_BY_LZ4 | TS_PACKED_BY_ZSTANDARD);
    *TS_PUSH(ts_scratch, *images) = (ts_image){
        .kind = header.kind,
        .architecture = header.architecture,
        .suffix = header.flags & TS_FOR_ONE_ARCHITECTURE ? "a"
                  : header.flags & TS_FOR_ONE_FAMILY     ? "f"
                                                         : "",
        .major = header.major,
        .minor = header.minor,
        .packing = !is_packed                        ? TS_STORED
                   : header.flags & TS_PACKED_BY_LZ4 ? TS_LZ4
                                                     : TS_ZSTANDARD,
        .payload = {payload.at, is_packed ? header.packed_size : header.padded_size},
        .unpacked_size = is_packed ? header.unpacked_size : header.padded_size,
        .options = options,
    };
    return true;
}

bool ts_take_fatbin(cuda_reader *reader, ts_images *images) {
    ts_fatbin_header header;
    if (!take_header(reader, &header, sizeof header) || header.magic != TS_FATBIN_MAGIC ||
        header.header_size < sizeof header)
        return false;
    cuda_take_part(reader, header.header_size - sizeof header);
    cuda_reader body = cuda_take_part(reader, header.body_size);
    while (cuda_has_more(&body))
        if (!take_image(&body, images))
            return false;
    while (cuda_has_more(reader) && !*reader->at)
        reader->at++;
    return !body.failed;
}

static bool has_credible_size(const ts_image *image) {
    cuda_section packed = image->payload;
    if (image->unpacked_size > LARGEST_IMAGE || packed.size > LARGEST_IMAGE)
        return false;
    if (image->packing == TS_ZSTANDARD) {
        uint64_t stated = ZSTD_getFrameContentSize(packed.bytes, packed.size);
        return stated == image->unpacked_size || stated == ZSTD_CONTENTSIZE_UNKNOWN;
    }
    return image->unpacked_size / BEST_LZ4_RATIO <= packed.size;
}

cuda_section ts_unpack_image(ts_arena *arena, const ts_image *image) {
    if (!has_credible_size(image))
        return (cuda_section){0};
    cuda_section packed = image->payload;
    size_t size = image->unpacked_size, made = size;
    void *bytes = ts_alloc(arena, size + 1, 1);
    if (image->packing == TS_ZSTANDARD)
        made = ZSTD_decompress(bytes, size, packed.bytes, packed.size);
    else if (image->packing == TS_LZ4)
        made = LZ4_decompress_safe((const char *)packed.bytes, bytes, (int)packed.size, (int)size);
    else
        memcpy(bytes, packed.bytes, size);
    return made == size ? (cuda_section){bytes, size} : (cuda_section){0};
}

static bool runs_on(const ts_image *image, uint32_t architecture) {
    if (image->kind == TS_LTO || image->architecture > architecture)
        return false;
    if (*image->suffix == 'a')
        return image->architecture == architecture;
    bool is_same_family = image->architecture / 10 == architecture / 10;
    return is_same_family || (image->kind == TS_PTX && !*image->suffix);
}

// An image for one architecture suits it better than one for its family, and that than any other.
static int specificity_of(const ts_image *image) {
    return *image->suffix == 'a' ? 2 : *image->suffix == 'f';
}

static bool is_better(const ts_image *image, const ts_image *other) {
    if (image->kind != other->kind)
        return image->kind == TS_CUBIN;
    if (image->architecture != other->architecture)
        return image->architecture > other->architecture;
    return specificity_of(image) > specificity_of(other);
}

const ts_image *ts_image_for(const ts_images *images, uint32_t architecture) {
    const ts_image *best = NULL;
    TS_EACH (image, *images)
        if (runs_on(image, architecture) && (!best || is_better(image, best)))
            best = image;
    return best;
}

const char *ts_image_name(const ts_image *image) {
    const char *kind = image->kind == TS_CUBIN ? "sm" : image->kind == TS_PTX ? "compute" : "lto";
    return ts_format("%s_%u%s", kind, image->architecture, image->suffix);
}
