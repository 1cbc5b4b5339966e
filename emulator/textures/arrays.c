#include "emulator/textures/arrays.h"

#include "emulator/api/streams.h"
#include "emulator/checks/regions.h"

#include <sys/param.h>

enum { FACES = 6, LONGEST_SIDE = 1 << (TSRT_MOST_LEVELS - 1), MOST_DEPTH = 16384 };

static void finish_array(void *object) {
    const tsrt_region *region = tsrt_region_at(((tsrt_array *)object)->image.start);
    if (region)
        tsrt_release(region);
}

static void finish_mipmap(void *object) {
    tsrt_mipmap *mipmap = object;
    while (mipmap->level_count)
        tsrt_withdraw(mipmap->levels[--mipmap->level_count]);
}

static const tsrt_kind ARRAY = {finish_array}, MIPMAP = {finish_mipmap};

// A reset of the device frees the memory, but leaves the handle.
cudaError_t tsrt_check_array(const tsrt_array *array) {
    if (!tsrt_is_handle(&ARRAY, array))
        return cudaErrorInvalidResourceHandle;
    const tsrt_region *region = tsrt_region_at(array->image.start);
    return region && region->start == array->image.start ? cudaSuccess
                                                         : cudaErrorInvalidResourceHandle;
}

cudaError_t tsrt_check_mipmap(const tsrt_mipmap *mipmap) {
    return tsrt_is_handle(&MIPMAP, mipmap) ? tsrt_check_array(mipmap->levels[0])
                                           : cudaErrorInvalidResourceHandle;
}

cudaError_t tsrt_check_format(const cudaChannelFormatDesc *format) {
    if (!format)
        return cudaErrorInvalidValue;
    if (format->kind > cudaChannelFormatKindNone)
        return tsrt_unsupported("channel formats", " other than signed, unsigned and float");
    const int *bits = format->bits;
    bool has_width = bits[0] == 32 || bits[0] == 16 ||
                     (bits[0] == 8 && format->kind != cudaChannelFormatKindFloat);
    bool has_channels =
        (!bits[1] || bits[1] == bits[0]) && (!bits[2] || bits[2] == bits[1]) && bits[3] == bits[2];
    return has_width && has_channels && format->kind != cudaChannelFormatKindNone
               ? cudaSuccess
               : cudaErrorInvalidChannelDescriptor;
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
    return (cudaChannelFormatDesc){{x, y, z, w}, kind};
}

static cudaError_t check_shape(cudaExtent extent, unsigned flags) {
    if (flags >= 2 * cudaArrayTextureGather)
        return tsrt_unsupported("sparse arrays or those for graphics", "");
    if (!extent.width || MAX(extent.width, extent.height) > LONGEST_SIDE ||
        extent.depth > MOST_DEPTH)
        return cudaErrorInvalidValue;
    if (flags & cudaArrayCubemap)
        return tsrt_valid_if(
            extent.width == extent.height && extent.depth &&
            (flags & cudaArrayLayered ? extent.depth % FACES == 0 : extent.depth == FACES));
    return tsrt_valid_if(flags & cudaArrayLayered ? extent.depth : extent.height || !extent.depth);
}

static cudaError_t make_array(tsrt_array **made, const cudaChannelFormatDesc *format,
                              cudaExtent extent, unsigned flags) {
    if (!made)
        return cudaErrorInvalidValue;
    cudaError_t error = tsrt_check_format(format) ?: check_shape(extent, flags);
    if (error)
        return error;
    tsrt_image image = {.pitch = extent.width * tsrt_texel_size(format),
                        .size = {extent.width, extent.height ?: 1, extent.depth ?: 1}};
    image.start = tsrt_allocate(TSRT_DEVICE, image.pitch * image.size[1] * image.size[2]);
    if (!image.start)
        return cudaErrorMemoryAllocation;
    *made = tsrt_issue(tsrt_create(&ARRAY, sizeof **made));
    **made = (tsrt_array){image, *format, extent, flags};
    return cudaSuccess;
}

cudaError_t cudaMalloc3DArray(tsrt_array **array, const cudaChannelFormatDesc *format,
                              cudaExtent extent, unsigned flags) {
    return TSRT_CALL(make_array(array, format, extent, flags));
}

cudaError_t cudaMallocArray(tsrt_array **array, const cudaChannelFormatDesc *format, size_t width,
                            size_t height, unsigned flags) {
    return cudaMalloc3DArray(array, format, (cudaExtent){width, height}, flags);
}

static size_t halved(size_t size) {
    return size > 1 ? size / 2 : size;
}

static cudaError_t make_mipmap(tsrt_mipmap **made, const cudaChannelFormatDesc *format,
                               cudaExtent extent, unsigned levels, unsigned flags) {
    tsrt_mipmap *mipmap = tsrt_create(&MIPMAP, sizeof *mipmap);
    bool has_depth = !(flags & (cudaArrayLayered | cudaArrayCubemap));
    for (;;) {
        cudaError_t error = make_array(&mipmap->levels[mipmap->level_count], format, extent, flags);
        if (error)
            return tsrt_drop(mipmap), error;
        mipmap->levels[mipmap->level_count++]->is_level = true;
        if (mipmap->level_count >= levels ||
            (extent.width | extent.height | (has_depth ? extent.depth : 0)) == 1)
            return *made = tsrt_issue(mipmap), cudaSuccess;
        extent = (cudaExtent){halved(extent.width), halved(extent.height),
                              has_depth ? halved(extent.depth) : extent.depth};
    }
}

cudaError_t cudaMallocMipmappedArray(tsrt_mipmap **mipmap, const cudaChannelFormatDesc *format,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(mipmap) ?: make_mipmap(mipmap, format, extent, levels, flags));
}

static cudaError_t check_level(const tsrt_mipmap *mipmap, unsigned level) {
    return tsrt_check_mipmap(mipmap) ?: tsrt_valid_if(level < mipmap->level_count);
}

cudaError_t cudaGetMipmappedArrayLevel(tsrt_array **array, const tsrt_mipmap *mipmap,
                                       unsigned level) {
    return TSRT_CALL(check_level(mipmap, level) ?: TSRT_GIVE(array, mipmap->levels[level]));
}

static cudaError_t free_array(tsrt_array *array) {
    cudaError_t error = tsrt_check_array(array) ?: tsrt_valid_if(!array->is_level);
    return error ?: (tsrt_withdraw(array), cudaSuccess);
}

cudaError_t cudaFreeArray(tsrt_array *array) {
    return TSRT_CALL(array ? tsrt_synchronize_device() ?: free_array(array) : cudaSuccess);
}

static cudaError_t free_mipmap(tsrt_mipmap *mipmap) {
    return tsrt_check_mipmap(mipmap) ?: (tsrt_withdraw(mipmap), cudaSuccess);
}

cudaError_t cudaFreeMipmappedArray(tsrt_mipmap *mipmap) {
    return TSRT_CALL(mipmap ? tsrt_synchronize_device() ?: free_mipmap(mipmap) : cudaSuccess);
}

static cudaError_t describe(cudaChannelFormatDesc *format, cudaExtent *extent, unsigned *flags,
                            const tsrt_array *array) {
    if (format)
        *format = array->format;
    if (extent)
        *extent = array->extent;
    if (flags)
        *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *extent, unsigned *flags,
                             const tsrt_array *array) {
    return TSRT_CALL(tsrt_check_array(array) ?: describe(format, extent, flags, array));
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, const tsrt_array *array) {
    return TSRT_CALL(tsrt_check_array(array) ?: TSRT_GIVE(format, array->format));
}

static bool fits(size_t offset, size_t count, size_t size) {
    return offset <= size && count <= size - offset;
}

// An array's positions, and the extent of a copy that has one, are in texels.
static cudaError_t resolve(tsrt_array **array, cudaPitchedPtr *memory, cudaPos *at,
                           cudaExtent extent, size_t *texel_size) {
    if (!*array)
        return cudaSuccess;
    cudaError_t error = tsrt_check_array(*array);
    if (error)
        return error;
    const tsrt_image *image = &(*array)->image;
    size_t size = tsrt_texel_size(&(*array)->format);
    if (memory->ptr || (*texel_size && *texel_size != size) ||
        !fits(at->x, extent.width, image->size[0]) || !fits(at->y, extent.height, image->size[1]) ||
        !fits(at->z, extent.depth, image->size[2]))
        return cudaErrorInvalidValue;
    *memory = (cudaPitchedPtr){image->start, image->pitch, image->pitch, image->size[1]};
    at->x *= *texel_size = size;
    *array = NULL;
    return cudaSuccess;
}

cudaError_t tsrt_resolve_arrays(cudaMemcpy3DParms *copy) {
    size_t texel_size = 0;
    cudaError_t error =
        resolve(&copy->srcArray, &copy->srcPtr, &copy->srcPos, copy->extent, &texel_size)
            ?: resolve(&copy->dstArray, &copy->dstPtr, &copy->dstPos, copy->extent, &texel_size);
    copy->extent.width *= texel_size ?: 1;
    return error;
}
