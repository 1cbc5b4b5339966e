#include "emulator/api/kernels.h"

#include "emulator/api/refusals.h"
#include "emulator/api/releases.h"
#include "emulator/device/device.h"

#include <string.h>

enum { PORTABLE_CLUSTER_TILES = 8, REGISTERS = 32, ARCHITECTURE = 90 };

// Settings from before a device's last reset do not count.
static uint64_t resets[TSRT_MOST_DEVICES];

void tsrt_forget_kernel_settings(void) {
    resets[tsrt_current_device()]++;
}

static tsrt_kernel_settings settings_of(const tsrt_kernel *kernel) {
    int device = tsrt_current_device();
    if (kernel->settings[device].resets == resets[device] + 1)
        return kernel->settings[device];
    ts_dim3 cluster = kernel->translated->required_cluster;
    int left = TSRT_DEFAULT_SHARED - (int)kernel->translated->shared_bytes;
    return (tsrt_kernel_settings){.resets = resets[device] + 1,
                                  .most_dynamic_shared = left > 0 ? left : 0,
                                  .carveout = cudaSharedmemCarveoutDefault,
                                  .cluster = {cluster.x, cluster.y, cluster.z}};
}

static unsigned most_threads(const tsrt_kernel *kernel) {
    const ts_translated_kernel *code = kernel->translated;
    unsigned bound = (unsigned)ts_volume(code->required_tile) ?: code->most_threads;
    return bound && bound < TS_TILE_THREADS ? bound : TS_TILE_THREADS;
}

static unsigned tiles_per_multiprocessor(const tsrt_kernel *kernel, unsigned threads,
                                         size_t dynamic_shared) {
    if (threads > most_threads(kernel) ||
        dynamic_shared > (size_t)settings_of(kernel).most_dynamic_shared)
        return 0;
    size_t shared = kernel->translated->shared_bytes + dynamic_shared + TSRT_RESERVED_SHARED;
    unsigned by_threads = TSRT_SM_THREADS / ((threads + 31) & ~31U);
    unsigned by_shared = TSRT_SM_SHARED / shared;
    unsigned tiles = by_threads < by_shared ? by_threads : by_shared;
    return tiles < TSRT_SM_TILES ? tiles : TSRT_SM_TILES;
}

static bool fits(const unsigned sizes[3], unsigned x, unsigned y, unsigned z) {
    return sizes[0] - 1 < x && sizes[1] - 1 < y && sizes[2] - 1 < z;
}

static uint64_t volume(const unsigned sizes[3]) {
    return (uint64_t)sizes[0] * sizes[1] * sizes[2];
}

static unsigned most_cluster_tiles(const tsrt_kernel *kernel) {
    return settings_of(kernel).allows_large_clusters ? TS_MOST_CLUSTER_TILES
                                                     : PORTABLE_CLUSTER_TILES;
}

// The reason begins with the kernel's name.
#define REFUSE(error, format, ...)                                                                 \
    ({                                                                                             \
        char name[96];                                                                             \
        tsrt_name_in_source(kernel->translated->name, true, name, sizeof name);                    \
        tsrt_refuse(error, "%s " format, name, __VA_ARGS__);                                       \
    })
#define SHAPE "(%u,%u,%u)"
#define AXES(sizes) (sizes)[0], (sizes)[1], (sizes)[2]

static cudaError_t choose_cluster(struct tsrt_launch *launch, const tsrt_kernel *kernel) {
    tsrt_kernel_settings settings = settings_of(kernel);
    bool is_given = launch->cluster[0] | launch->cluster[1] | launch->cluster[2];
    if (volume(settings.cluster)) {
        if (is_given && memcmp(launch->cluster, settings.cluster, sizeof settings.cluster) != 0)
            return REFUSE(cudaErrorInvalidClusterSize,
                          "is given clusters of " SHAPE " tiles, and it requires " SHAPE,
                          AXES(launch->cluster), AXES(settings.cluster));
        memcpy(launch->cluster, settings.cluster, sizeof settings.cluster);
    } else if (!is_given) {
        return cudaSuccess;
    }
    unsigned most = most_cluster_tiles(kernel);
    if (fits(launch->cluster, most, most, most) && volume(launch->cluster) <= most)
        return cudaSuccess;
    bool can_opt_in = volume(launch->cluster) - 1 < TS_MOST_CLUSTER_TILES;
    return REFUSE(cudaErrorInvalidClusterSize,
                  "is given clusters of " SHAPE " tiles, and a cluster must have from 1 to %u%s",
                  AXES(launch->cluster), most,
                  can_opt_in ? ". Allow more with cudaFuncAttributeNonPortableClusterSizeAllowed"
                             : "");
}

static bool has_valid_tile(const struct tsrt_launch *launch) {
    return fits(launch->block, TS_TILE_THREADS, TS_TILE_THREADS, TSRT_MOST_BLOCK_DEPTH) &&
           volume(launch->block) <= TS_TILE_THREADS;
}

static uint64_t room_for(const struct tsrt_launch *launch, const tsrt_kernel *kernel) {
    return (uint64_t)tsrt_multiprocessors() *
           tiles_per_multiprocessor(kernel, volume(launch->block), launch->dynamic_shared);
}

// The host's runtime of CUDA 13 no longer tells it from other bad values.
static cudaError_t error_of_bad_shape(void) {
    bool is_old = tsrt_runtime_version() < TSRT_NEWEST_RELEASE * 1000;
    return is_old || tsrt_on_device() ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
}

static cudaError_t check_axes(const tsrt_kernel *kernel, const char *variable,
                              const unsigned sizes[3], const unsigned limits[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (sizes[axis] - 1 >= limits[axis])
            return REFUSE(error_of_bad_shape(),
                          "is given a %s.%c of %u, which must be from 1 to %u", variable,
                          "xyz"[axis], sizes[axis], limits[axis]);
    return cudaSuccess;
}

static cudaError_t check_threads(const struct tsrt_launch *launch, const tsrt_kernel *kernel) {
    const ts_dim3 *required = &kernel->translated->required_tile;
    uint64_t threads = volume(launch->block);
    if (threads > TS_TILE_THREADS)
        return REFUSE(error_of_bad_shape(),
                      "is given tiles of " SHAPE ", which is %lu threads, and the limit is %d",
                      AXES(launch->block), threads, TS_TILE_THREADS);
    if (required->x && memcmp(required, launch->block, sizeof *required) != 0)
        return REFUSE(cudaErrorInvalidValue,
                      "is given tiles of " SHAPE " threads, and it requires " SHAPE,
                      AXES(launch->block), required->x, required->y, required->z);
    if (threads > most_threads(kernel))
        return REFUSE(cudaErrorInvalidValue,
                      "is given tiles of %lu threads, and its __launch_bounds__ allow %u", threads,
                      most_threads(kernel));
    return cudaSuccess;
}

static cudaError_t check_shared(const struct tsrt_launch *launch, const tsrt_kernel *kernel) {
    size_t fixed = kernel->translated->shared_bytes, dynamic = launch->dynamic_shared;
    size_t allowed = settings_of(kernel).most_dynamic_shared;
    if (dynamic > TSRT_MOST_DYNAMIC_SHARED || fixed + dynamic > TSRT_MOST_DYNAMIC_SHARED)
        return REFUSE(cudaErrorInvalidValue,
                      "needs %zu bytes of dynamic and %zu of static shared memory, and the device "
                      "allows %d in all",
                      dynamic, fixed, TSRT_MOST_DYNAMIC_SHARED);
    if (dynamic > allowed)
        return REFUSE(cudaErrorInvalidValue,
                      "needs %zu bytes of shared memory, %zu dynamic and %zu static, and its limit "
                      "is %zu. Raise that with cudaFuncSetAttribute(kernel, "
                      "cudaFuncAttributeMaxDynamicSharedMemorySize, %zu)",
                      fixed + dynamic, dynamic, fixed, fixed + allowed, dynamic);
    return cudaSuccess;
}

static cudaError_t check_room(const struct tsrt_launch *launch, const tsrt_kernel *kernel) {
    uint64_t room = room_for(launch, kernel);
    if (volume(launch->cluster) > room)
        return REFUSE(cudaErrorInvalidClusterSize,
                      "is given clusters of %lu tiles, and the device holds %lu at once. Raise "
                      "TILESCOPE_SMS if a GPU would hold more",
                      volume(launch->cluster), room);
    for (int axis = 0; axis < 3; axis++)
        if (launch->cluster[axis] && launch->grid[axis] % launch->cluster[axis])
            return REFUSE(cudaErrorInvalidClusterSize,
                          "is given a gridDim.%c of %u, which is no multiple of its cluster's %u",
                          "xyz"[axis], launch -> grid[axis], launch -> cluster[axis]);
    if (launch->is_cooperative && volume(launch->grid) > room)
        return REFUSE(cudaErrorCooperativeLaunchTooLarge,
                      "is given %lu tiles in a cooperative launch, and the device holds %lu at "
                      "once. Size the grid by cudaOccupancyMaxActiveBlocksPerMultiprocessor, or "
                      "raise TILESCOPE_SMS",
                      volume(launch->grid), room);
    return cudaSuccess;
}

cudaError_t tsrt_check_launch(struct tsrt_launch *launch, const tsrt_kernel *kernel) {
    static const unsigned GRID[] = {INT_MAX, TSRT_MOST_GRID_HEIGHT, TSRT_MOST_GRID_HEIGHT};
    static const unsigned TILE[] = {TS_TILE_THREADS, TS_TILE_THREADS, TSRT_MOST_BLOCK_DEPTH};
    cudaError_t error = check_axes(kernel, "gridDim", launch->grid, GRID);
    error = error ?: check_axes(kernel, "blockDim", launch->block, TILE);
    error = error ?: check_threads(launch, kernel);
    error = error ?: check_shared(launch, kernel);
    error = error ?: choose_cluster(launch, kernel);
    return error ?: check_room(launch, kernel);
}

cudaError_t tsrt_read_configuration(struct tsrt_launch *launch, const cudaLaunchConfig_t *how) {
    if (!how || (!how->attrs && how->numAttrs))
        return cudaErrorInvalidValue;
    *launch = (struct tsrt_launch){{how->gridDim.x, how->gridDim.y, how->gridDim.z},
                                   {how->blockDim.x, how->blockDim.y, how->blockDim.z},
                                   how->dynamicSmemBytes,
                                   how->stream};
    // The other attributes change only the speed.
    for (const cudaLaunchAttribute *each = how->attrs; each < how->attrs + how->numAttrs; each++) {
        if (each->id == cudaLaunchAttributeCooperative)
            launch->is_cooperative = each->val.cooperative != 0;
        if (each->id == cudaLaunchAttributeClusterDimension)
            memcpy(launch->cluster, &each->val.clusterDim, sizeof launch->cluster);
        if (each->id == cudaLaunchAttributeProgrammaticEvent ||
            each->id == cudaLaunchAttributeLaunchCompletionEvent)
            return tsrt_unsupported("events among a launch's attributes", "");
    }
    return cudaSuccess;
}

static size_t constant_bytes(const ts_translated_module *module) {
    size_t bytes = 0;
    for (uint32_t index = 0; index < module->variable_count; index++)
        if (module->variables[index].space == TS_IN_CONSTANT)
            bytes += module->variables[index].size;
    return bytes;
}

static cudaFuncAttributes attributes_of(const tsrt_kernel *kernel) {
    tsrt_kernel_settings settings = settings_of(kernel);
    return (cudaFuncAttributes){.sharedSizeBytes = kernel->translated->shared_bytes,
                                .constSizeBytes = constant_bytes(kernel->code),
                                .localSizeBytes = kernel->translated->local_bytes,
                                .maxThreadsPerBlock = (int)most_threads(kernel),
                                .numRegs = REGISTERS,
                                .ptxVersion = (int)kernel->code->architecture,
                                .binaryVersion = ARCHITECTURE,
                                .maxDynamicSharedSizeBytes = settings.most_dynamic_shared,
                                .preferredShmemCarveout = settings.carveout,
                                .clusterDimMustBeSet = kernel->translated->required_cluster.x != 0,
                                .requiredClusterWidth = (int)settings.cluster[0],
                                .requiredClusterHeight = (int)settings.cluster[1],
                                .requiredClusterDepth = (int)settings.cluster[2],
                                .clusterSchedulingPolicyPreference = settings.cluster_policy,
                                .nonPortableClusterSizeAllowed = settings.allows_large_clusters};
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *function) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: TSRT_GIVE(attributes, attributes_of(kernel)));
}

cudaError_t cudaFuncGetName(const char **name, const void *function) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: TSRT_GIVE(name, kernel->translated->name));
}

static cudaError_t describe_parameter(const ts_translated_kernel *code, size_t index,
                                      size_t *offset, size_t *size) {
    if (index >= code->parameter_count)
        return cudaErrorInvalidValue;
    (void)TSRT_GIVE(size, code->parameters[index].size);
    return TSRT_GIVE(offset, code->parameters[index].offset);
}

cudaError_t cudaFuncGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: describe_parameter(kernel->translated, index, offset, size));
}

// The runtime's and the driver's handles of a kernel are the same.
cudaError_t cudaGetKernel(tsrt_kernel **kernel, const void *function) {
    return TSRT_CALL(tsrt_valid_if(kernel) ?: tsrt_find_kernel(function, kernel));
}

cudaError_t cudaGetFuncBySymbol(tsrt_kernel **kernel, const void *function) {
    return cudaGetKernel(kernel, function);
}

static cudaError_t set_attribute(tsrt_kernel *kernel, cudaFuncAttribute attribute, int value) {
    tsrt_kernel_settings changed = settings_of(kernel);
    int least = 0, most = INT_MAX;
    switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
        most = TSRT_MOST_DYNAMIC_SHARED - (int)kernel->translated->shared_bytes;
        changed.most_dynamic_shared = value;
        break;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
        least = cudaSharedmemCarveoutDefault, most = cudaSharedmemCarveoutMaxShared;
        changed.carveout = value;
        break;
    case cudaFuncAttributeRequiredClusterWidth ... cudaFuncAttributeRequiredClusterDepth:
        if (kernel->translated->required_cluster.x)
            return cudaErrorNotPermitted;
        changed.cluster[attribute - cudaFuncAttributeRequiredClusterWidth] = value;
        break;
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
        changed.allows_large_clusters = value;
        break;
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
        changed.cluster_policy = value;
        break;
    default:
        return cudaErrorInvalidValue;
    }
    if (value < least || value > most)
        return REFUSE(cudaErrorInvalidValue, "is given the value %d, which must be from %d to %d",
                      value, least, most);
    kernel->settings[tsrt_current_device()] = changed;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, cudaFuncAttribute attribute, int value) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: set_attribute(kernel, attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *function, cudaFuncCache preference) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: tsrt_valid_if(preference <= cudaFuncCachePreferEqual));
}

cudaError_t cudaFuncSetSharedMemConfig(const void *function, cudaSharedMemConfig banks) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: tsrt_valid_if(banks <= cudaSharedMemBankSizeEightByte));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *tiles, const void *function,
                                                          int threads, size_t shared) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel) ?: tsrt_valid_if(threads > 0) ?: TSRT_GIVE(tiles, tiles_per_multiprocessor(kernel, threads, shared)));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *tiles, const void *function,
                                                                   int threads, size_t shared,
                                                                   unsigned flags) {
    if (flags > cudaOccupancyDisableCachingOverride)
        return TSRT_CALL(cudaErrorInvalidValue);
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(tiles, function, threads, shared);
}

static cudaError_t find_available_shared(size_t *size, const tsrt_kernel *kernel, int tiles,
                                         int threads) {
    if (tiles <= 0 || threads <= 0 ||
        tiles_per_multiprocessor(kernel, threads, 0) < (unsigned)tiles)
        return cudaErrorInvalidValue;
    size_t left = TSRT_SM_SHARED / tiles - TSRT_RESERVED_SHARED - kernel->translated->shared_bytes;
    size_t allowed = settings_of(kernel).most_dynamic_shared;
    return TSRT_GIVE(size, left < allowed ? left : allowed);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *size, const void *function, int tiles,
                                                      int threads) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: find_available_shared(size, kernel, tiles, threads));
}

static cudaError_t count_clusters(int *clusters, const cudaLaunchConfig_t *how,
                                  const tsrt_kernel *kernel) {
    struct tsrt_launch launch;
    cudaError_t error = tsrt_read_configuration(&launch, how);
    error = error ?: tsrt_valid_if(has_valid_tile(&launch)) ?: choose_cluster(&launch, kernel);
    if (error || !launch.cluster[0])
        return error ?: cudaErrorInvalidClusterSize;
    return TSRT_GIVE(clusters, (int)(room_for(&launch, kernel) / volume(launch.cluster)));
}

cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *function,
                                           const cudaLaunchConfig_t *configuration) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: count_clusters(clusters, configuration, kernel));
}

static cudaError_t find_largest_cluster(int *tiles, const cudaLaunchConfig_t *how,
                                        const tsrt_kernel *kernel) {
    struct tsrt_launch launch;
    cudaError_t error =
        tsrt_read_configuration(&launch, how) ?: tsrt_valid_if(has_valid_tile(&launch));
    if (error)
        return error;
    tsrt_kernel_settings settings = settings_of(kernel);
    uint64_t room = room_for(&launch, kernel), most = most_cluster_tiles(kernel);
    return TSRT_GIVE(tiles, (int)(volume(settings.cluster) ?: room < most ? room : most));
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *tiles, const void *function,
                                                 const cudaLaunchConfig_t *configuration) {
    tsrt_kernel *kernel;
    return TSRT_CALL(tsrt_find_kernel(function, &kernel)
                         ?: find_largest_cluster(tiles, configuration, kernel));
}
