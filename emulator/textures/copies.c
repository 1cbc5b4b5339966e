// The copies of one and two dimensions to and from arrays, which count in bytes.
#include "emulator/textures/arrays.h"

// With no height, the bytes run on from row to row.
static cudaError_t find_place(void **start, size_t *pitch, const tsrt_array *array, size_t x,
                              size_t y, size_t width, const size_t *height) {
    const tsrt_image *image = &array->image;
    if (x > image->pitch || y > image->size[1])
        return cudaErrorInvalidValue;
    size_t rows = image->size[1] - y;
    *start = image->start + y * image->pitch + x;
    *pitch = image->pitch;
    return tsrt_valid_if(height ? width <= image->pitch - x && *height <= rows
                                : rows && width <= rows * image->pitch - x);
}

#define FIND(place, array, x, y, width, height)                                                    \
    TSRT_CALL(tsrt_check_array(array)                                                              \
                  ?: find_place(&(place).ptr, &(place).pitch, array, x, y, width, height))

// One row may be given without a pitch.
static size_t pitch_of(size_t pitch, size_t width, size_t height) {
    return !pitch && height == 1 ? width : pitch;
}

cudaError_t cudaMemcpy2DToArray(tsrt_array *array, size_t x, size_t y, const void *from,
                                size_t pitch, size_t width, size_t height, cudaMemcpyKind kind) {
    cudaPitchedPtr to = {0};
    return FIND(to, array, x, y, width, &height)
               ?: TSRT_FORWARD(cudaMemcpy2D(to.ptr, to.pitch, from, pitch_of(pitch, width, height),
                                            width, height, kind));
}

cudaError_t cudaMemcpy2DToArrayAsync(tsrt_array *array, size_t x, size_t y, const void *from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
    cudaPitchedPtr to = {0};
    return FIND(to, array, x, y, width, &height)
               ?: TSRT_FORWARD(cudaMemcpy2DAsync(to.ptr, to.pitch, from,
                                                 pitch_of(pitch, width, height), width, height,
                                                 kind, stream));
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, const tsrt_array *array, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
    cudaPitchedPtr from = {0};
    return FIND(from, array, x, y, width, &height)
               ?: TSRT_FORWARD(cudaMemcpy2D(to, pitch, from.ptr, from.pitch, width, height, kind));
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, const tsrt_array *array, size_t x,
                                       size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
    cudaPitchedPtr from = {0};
    return FIND(from, array, x, y, width, &height)
               ?: TSRT_FORWARD(cudaMemcpy2DAsync(to, pitch, from.ptr, from.pitch, width, height,
                                                 kind, stream));
}

cudaError_t cudaMemcpy2DArrayToArray(tsrt_array *to, size_t to_x, size_t to_y,
                                     const tsrt_array *array, size_t x, size_t y, size_t width,
                                     size_t height, cudaMemcpyKind kind) {
    cudaPitchedPtr from = {0};
    return FIND(from, array, x, y, width, &height)
               ?: TSRT_FORWARD(cudaMemcpy2DToArray(to, to_x, to_y, from.ptr, from.pitch, width,
                                                   height, kind));
}

cudaError_t cudaMemcpyToArray(tsrt_array *array, size_t x, size_t y, const void *from, size_t size,
                              cudaMemcpyKind kind) {
    cudaPitchedPtr to = {0};
    return FIND(to, array, x, y, size, NULL) ?: TSRT_FORWARD(cudaMemcpy(to.ptr, from, size, kind));
}

cudaError_t cudaMemcpyToArrayAsync(tsrt_array *array, size_t x, size_t y, const void *from,
                                   size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
    cudaPitchedPtr to = {0};
    return FIND(to, array, x, y, size, NULL)
               ?: TSRT_FORWARD(cudaMemcpyAsync(to.ptr, from, size, kind, stream));
}

cudaError_t cudaMemcpyFromArray(void *to, const tsrt_array *array, size_t x, size_t y, size_t size,
                                cudaMemcpyKind kind) {
    cudaPitchedPtr from = {0};
    return FIND(from, array, x, y, size, NULL)
               ?: TSRT_FORWARD(cudaMemcpy(to, from.ptr, size, kind));
}

cudaError_t cudaMemcpyFromArrayAsync(void *to, const tsrt_array *array, size_t x, size_t y,
                                     size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
    cudaPitchedPtr from = {0};
    return FIND(from, array, x, y, size, NULL)
               ?: TSRT_FORWARD(cudaMemcpyAsync(to, from.ptr, size, kind, stream));
}

cudaError_t cudaMemcpyArrayToArray(tsrt_array *to, size_t to_x, size_t to_y,
                                   const tsrt_array *array, size_t x, size_t y, size_t size,
                                   cudaMemcpyKind kind) {
    cudaPitchedPtr from = {0};
    return FIND(from, array, x, y, size, NULL)
               ?: TSRT_FORWARD(cudaMemcpyToArray(to, to_x, to_y, from.ptr, size, kind));
}
