#include "emulator/textures/objects.h"

#include "emulator/api/pointers.h"
#include "emulator/api/queue.h"

enum { MOST_OBJECTS = 1 << 17, START_ALIGNMENT = 512, PITCH_ALIGNMENT = 32, MOST_TEXELS = 1 << 28 };

// A handle is an index here, and 0 is none. Slots are used in turn, so that a handle which is used
// after its object was destroyed is likely to name no other.
static tsrt_texture *objects[MOST_OBJECTS];

const tsrt_texture *tsrt_find_texture(uint64_t handle, bool is_surface) {
    const tsrt_texture *found =
        handle < MOST_OBJECTS ? __atomic_load_n(&objects[handle], __ATOMIC_ACQUIRE) : NULL;
    return found && found->is_surface == is_surface ? found : NULL;
}

static cudaError_t issue(uint64_t *handle, const tsrt_texture *texture) {
    static uint64_t latest;
    for (int tries = 0; tries < MOST_OBJECTS; tries++) {
        latest = latest % (MOST_OBJECTS - 1) + 1;
        if (objects[latest])
            continue;
        tsrt_texture *kept = tsrt_create(NULL, sizeof *kept);
        *kept = *texture;
        __atomic_store_n(&objects[ *handle = latest], kept, __ATOMIC_RELEASE);
        return cudaSuccess;
    }
    return cudaErrorMemoryAllocation;
}

static cudaError_t add_levels(tsrt_texture *texture, tsrt_array *const *arrays, uint32_t count) {
    texture->format = arrays[0]->format;
    texture->flags = arrays[0]->flags;
    texture->has_rows = arrays[0]->extent.height;
    texture->has_slices = arrays[0]->extent.depth;
    for (; texture->level_count < count; texture->level_count++)
        texture->levels[texture->level_count] = arrays[texture->level_count]->image;
    return cudaSuccess;
}

static cudaError_t add_memory(tsrt_texture *texture, const cudaResourceDesc *memory) {
    size_t texel_size = tsrt_texel_size(&memory->format);
    bool has_rows = memory->type == cudaResourceTypePitch2D;
    size_t width = has_rows ? memory->width : memory->width / texel_size,
           height = has_rows ? memory->height : 1, pitch = has_rows ? memory->pitch : 0;
    if (width > MOST_TEXELS || height > MOST_TEXELS || pitch > MOST_TEXELS ||
        pitch % PITCH_ALIGNMENT || (has_rows && (!width || !height || pitch < width * texel_size)))
        return cudaErrorInvalidValue;
    texture->format = memory->format;
    texture->has_rows = has_rows;
    texture->levels[texture->level_count++] =
        (tsrt_image){memory->resource, pitch, {width, height, 1}};
    // The emulator's allocations are aligned to only half of what a GPU's are.
    return tsrt_valid_if((uintptr_t)memory->resource % (START_ALIGNMENT / 2) == 0 &&
                         tsrt_memory_type(memory->resource));
}

static cudaError_t add_resource(tsrt_texture *texture, const cudaResourceDesc *resource) {
    tsrt_array *array = resource->resource;
    tsrt_mipmap *mipmap = resource->resource;
    texture->resource = *resource;
    switch (resource->type) {
    case cudaResourceTypeArray:
        return tsrt_check_array(array) ?: add_levels(texture, &array, 1);
    case cudaResourceTypeMipmappedArray:
        return tsrt_check_mipmap(mipmap)
                   ?: add_levels(texture, mipmap->levels, mipmap->level_count);
    case cudaResourceTypeLinear:
    case cudaResourceTypePitch2D:
        return tsrt_check_format(&resource->format) ?: add_memory(texture, resource);
    default:
        return cudaErrorInvalidValue;
    }
}

static cudaError_t check_sampler(const tsrt_texture *texture) {
    const cudaTextureDesc *sampler = &texture->sampler;
    bool has_floats = texture->format.kind == cudaChannelFormatKindFloat;
    if (sampler->reads_normalised && !has_floats && texture->format.bits[0] == 32)
        return cudaErrorInvalidNormSetting;
    if (sampler->filters && !has_floats && !sampler->reads_normalised &&
        texture->resource.type != cudaResourceTypeLinear)
        return cudaErrorInvalidFilterSetting;
    if (sampler->filters && sampler->is_seamless && texture->flags & cudaArrayCubemap)
        return tsrt_unsupported("seamless cubemaps", "");
    return cudaSuccess;
}

static cudaError_t create(uint64_t *handle, const cudaResourceDesc *resource,
                          const cudaTextureDesc *sampler) {
    tsrt_texture texture = {.is_surface = !sampler};
    if (sampler)
        texture.sampler = *sampler;
    cudaError_t error = add_resource(&texture, resource) ?: check_sampler(&texture);
    if (error)
        return error;
    texture.texel_size = tsrt_texel_size(&texture.format);
    texture.channels = texture.texel_size * 8 / texture.format.bits[0];
    return issue(handle, &texture);
}

cudaError_t cudaCreateTextureObject(uint64_t *handle, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *sampler,
                                    const cudaResourceViewDesc *view) {
    return TSRT_CALL(view ? tsrt_unsupported("resource views", " of textures")
                          : tsrt_valid_if(handle && resource && sampler)
                                ?: create(handle, resource, sampler));
}

cudaError_t cudaCreateSurfaceObject(uint64_t *handle, const cudaResourceDesc *resource) {
    return TSRT_CALL(tsrt_valid_if(handle && resource && resource->type == cudaResourceTypeArray)
                         ?: create(handle, resource, NULL));
}

static cudaError_t destroy(uint64_t handle, bool is_surface) {
    // Programs destroy an object just after the launch that uses it, and a GPU lets them.
    cudaError_t error = handle ? tsrt_wait_until_idle(NULL) : cudaSuccess;
    if (error || !tsrt_find_texture(handle, is_surface))
        return error ?: tsrt_valid_if(!handle);
    tsrt_drop(__atomic_exchange_n(&objects[handle], NULL, __ATOMIC_RELAXED));
    return cudaSuccess;
}

cudaError_t cudaDestroyTextureObject(uint64_t handle) {
    return TSRT_CALL(destroy(handle, false));
}

cudaError_t cudaDestroySurfaceObject(uint64_t handle) {
    return TSRT_CALL(destroy(handle, true));
}

#define GIVE_PART(place, part, handle, is_surface)                                                 \
    TSRT_CALL(tsrt_valid_if(tsrt_find_texture(handle, is_surface))                                 \
                  ?: TSRT_GIVE(place, objects[handle]->part))

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc *resource, uint64_t handle) {
    return GIVE_PART(resource, resource, handle, false);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc *sampler, uint64_t handle) {
    return GIVE_PART(sampler, sampler, handle, false);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc *resource, uint64_t handle) {
    return GIVE_PART(resource, resource, handle, true);
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *width, const cudaChannelFormatDesc *format,
                                                 int device) {
    cudaError_t error = tsrt_check_device(device) ?: tsrt_check_format(format);
    return TSRT_CALL(error ?: TSRT_GIVE(width, MOST_TEXELS));
}
