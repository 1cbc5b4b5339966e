// Filters as an H200 does. Coordinates and weights have 8 bits after the point, and a result has
// only the precision of its format.
#include "emulator/instructions/textures/sampling.h"

#include "emulator/instructions/arithmetic/formats.h"

enum { FRACTION_BITS = 8, ONE = 1 << FRACTION_BITS, FACES = 6, OUTSIDE = -1 };

static bool gives_floats(const tsrt_texture *texture) {
    return texture->format.kind == cudaChannelFormatKindFloat || texture->sampler.reads_normalised;
}

static double greatest_value(const tsrt_texture *texture) {
    bool has_sign = texture->format.kind == cudaChannelFormatKindSigned;
    return (double)extend(UINT64_MAX, texture->format.bits[0] - has_sign, false);
}

static double without_gamma(double value) {
    value = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    return widen(narrow(value, BFLOAT, NEAREST, 0), BFLOAT, 0);
}

// The last of several channels is alpha.
static bool has_gamma(const tsrt_texture *texture, size_t channel) {
    return texture->sampler.is_srgb && texture->format.bits[0] == 8 && texture->format.kind &&
           (channel == 0 || channel + 1 < texture->channels);
}

static uint32_t filtered_bits(const tsrt_texture *texture, size_t channel, double value) {
    bool has_floats = texture->format.kind == cudaChannelFormatKindFloat;
    double steps = texture->format.kind == cudaChannelFormatKindSigned ? INT16_MAX : UINT16_MAX;
    if (has_floats ? texture->format.bits[0] == 16 : has_gamma(texture, channel))
        value = widen(narrow(value, HALF, NEAREST_AWAY, 0), HALF, 0);
    else if (!has_floats)
        value = round(value * steps) / steps;
    return bits_of_float((float)value);
}

static uint32_t channel_of(const tsrt_texture *texture, const uint8_t *texel, size_t channel) {
    int width = texture->format.bits[0];
    uint32_t bits = width == 32   ? ((const uint32_t *)texel)[channel]
                    : width == 16 ? ((const uint16_t *)texel)[channel]
                                  : texel[channel];
    if (texture->format.kind == cudaChannelFormatKindFloat)
        return width == 32 ? bits : bits_of_float((float)widen(bits, HALF, 0));
    int64_t whole = extend(bits, width, texture->format.kind == cudaChannelFormatKindSigned);
    if (!texture->sampler.reads_normalised)
        return whole;
    double value = fmax((double)whole / greatest_value(texture), -1);
    return bits_of_float((float)(has_gamma(texture, channel) ? without_gamma(value) : value));
}

static tsrt_texel border_of(const tsrt_texture *texture) {
    tsrt_texel texel = {0};
    memcpy(&texel, texture->sampler.border, texture->channels * sizeof(float));
    return texel;
}

static tsrt_texel read_texel(const tsrt_lookup *lookup, const tsrt_image *image,
                             const int64_t at[3]) {
    const tsrt_texture *texture = lookup->texture;
    if ((at[0] | at[1] | at[2]) < 0)
        return border_of(texture);
    size_t size = texture->texel_size;
    const uint8_t *bytes = tsrt_access_memory(
        lookup->thread, tsrt_texel_address(image, at[0] * size, at[1], at[2]), size, size);
    tsrt_texel texel = {0};
    for (size_t channel = 0; bytes && channel < texture->channels; channel++)
        texel.channels[channel] = channel_of(texture, bytes, channel);
    return texel;
}

static cudaTextureAddressMode mode_of(const tsrt_lookup *lookup, int axis) {
    const cudaTextureDesc *sampler = &lookup->texture->sampler;
    cudaTextureAddressMode mode = sampler->address_modes[axis];
    return sampler->has_unit_coordinates || mode == cudaAddressModeBorder ? mode
                                                                          : cudaAddressModeClamp;
}

static int64_t addressed(int64_t index, int64_t size, cudaTextureAddressMode mode) {
    if (index >= 0 && index < size)
        return index;
    if (mode == cudaAddressModeClamp)
        return index < 0 ? 0 : size - 1;
    if (mode == cudaAddressModeWrap)
        return (index % size + size) % size;
    if (mode != cudaAddressModeMirror)
        return OUTSIDE;
    index = (index < 0 ? -1 - index : index) % (2 * size);
    return index < size ? index : 2 * size - 1 - index;
}

// The two nearest texels along each axis, and the share of the second.
typedef struct {
    int64_t indices[3][2];
    int shares[3];
} footprint;

static footprint footprint_of(const tsrt_lookup *lookup, const tsrt_image *image, bool filters) {
    uint32_t layer = lookup->layer < image->size[2] ? lookup->layer : image->size[2] - 1;
    footprint found = {.indices[2] = {layer, layer}};
    for (int axis = 0; axis < lookup->dimensions; axis++) {
        double at = isnan(lookup->at[axis]) ? 0 : lookup->at[axis];
        at = at < -0x1p32 ? -0x1p32 : at > 0x1p32 ? 0x1p32 : at;
        if (lookup->texture->sampler.has_unit_coordinates || lookup->is_cube)
            at *= image->size[axis];
        int64_t fixed = (int64_t)floor(at * ONE + (filters ? 0.5 - 0.5 * ONE : 0));
        found.shares[axis] = filters ? (int)(fixed & (ONE - 1)) : 0;
        for (int side = 0; side <= filters; side++)
            found.indices[axis][side] =
                addressed((fixed >> FRACTION_BITS) + lookup->offsets[axis] + side,
                          image->size[axis], mode_of(lookup, axis));
    }
    return found;
}

static tsrt_texel read_corner(const tsrt_lookup *lookup, const tsrt_image *image,
                              const footprint *near, int corner) {
    int64_t at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = near->indices[axis][corner >> axis & 1];
    return read_texel(lookup, image, at);
}

// It divides `whole` along z, x and y in turn, so that the corners' weights add up to it.
static int weight_of(const footprint *near, int corner, int whole) {
    static const int axes[] = {2, 0, 1};
    for (const int *axis = axes; axis < axes + 3; axis++) {
        bool rounds_ties_down = *axis == 1 && !(corner & 1);
        int second = (whole * near->shares[*axis] + ONE / 2 - rounds_ties_down) >> FRACTION_BITS;
        whole = corner >> *axis & 1 ? second : whole - second;
    }
    return whole;
}

static void add_level(double sums[4], const tsrt_lookup *lookup, uint32_t level, int share) {
    const tsrt_image *image = &lookup->texture->levels[level];
    footprint near = footprint_of(lookup, image, lookup->texture->sampler.filters);
    for (int corner = 0; corner < 1 << lookup->dimensions; corner++) {
        double weight = (double)weight_of(&near, corner, share) / ONE;
        if (weight == 0)
            continue;
        tsrt_texel texel = read_corner(lookup, image, &near, corner);
        for (uint32_t channel = 0; channel < lookup->texture->channels; channel++)
            sums[channel] += widen(texel.channels[channel], SINGLE, 0) * weight;
    }
}

// With 8 bits after the point.
static int fixed_level(const tsrt_texture *texture, float level) {
    const cudaTextureDesc *sampler = &texture->sampler;
    if (texture->level_count == 1)
        return 0;
    level = fminf(fmaxf(level + sampler->level_bias, sampler->least_level), sampler->most_level);
    int fixed = (int)(fminf(fmaxf(level, 0), (float)texture->level_count - 1) * ONE);
    return sampler->filters_levels && gives_floats(texture) ? fixed : (fixed + ONE / 2) & -ONE;
}

tsrt_texel tsrt_sample(const tsrt_lookup *lookup, float level) {
    const tsrt_texture *texture = lookup->texture;
    int fixed = fixed_level(texture, level);
    if (fixed % ONE == 0 && !(texture->sampler.filters && gives_floats(texture))) {
        const tsrt_image *image = &texture->levels[fixed / ONE];
        footprint near = footprint_of(lookup, image, false);
        return read_corner(lookup, image, &near, 0);
    }
    double sums[4] = {-0., -0., -0., -0.};
    add_level(sums, lookup, fixed / ONE, ONE - fixed % ONE);
    if (fixed % ONE)
        add_level(sums, lookup, fixed / ONE + 1, fixed % ONE);
    tsrt_texel texel = {0};
    for (uint32_t channel = 0; channel < texture->channels; channel++)
        texel.channels[channel] = filtered_bits(texture, channel, sums[channel]);
    return texel;
}

tsrt_texel tsrt_fetch(const tsrt_lookup *lookup, uint32_t level) {
    if (level >= lookup->texture->level_count)
        return (tsrt_texel){0};
    const tsrt_image *image = &lookup->texture->levels[level];
    for (int axis = 0; axis < lookup->dimensions; axis++)
        if ((uint32_t)lookup->offsets[axis] >= image->size[axis])
            return (tsrt_texel){0};
    footprint near = footprint_of(lookup, image, false);
    return read_corner(lookup, image, &near, 0);
}

tsrt_texel tsrt_gather(const tsrt_lookup *lookup, int channel) {
    static const int corners[] = {2, 3, 1, 0};
    const tsrt_image *image = lookup->texture->levels;
    footprint near = footprint_of(lookup, image, true);
    tsrt_texel gathered;
    for (int index = 0; index < 4; index++)
        gathered.channels[index] =
            read_corner(lookup, image, &near, corners[index]).channels[channel];
    return gathered;
}

void tsrt_project_on_cube(tsrt_lookup *lookup) {
    float x = lookup->at[0], y = lookup->at[1], z = lookup->at[2];
    int axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : fabsf(y) >= fabsf(x);
    float major = lookup->at[axis];
    int face = 2 * axis + (major < 0);
    float across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y};
    uint32_t cubes = lookup->texture->levels->size[2] / FACES ?: 1;
    lookup->at[0] = (across[face] / fabsf(major) + 1) / 2;
    lookup->at[1] = (down[face] / fabsf(major) + 1) / 2;
    lookup->layer = (lookup->layer < cubes ? lookup->layer : cubes - 1) * FACES + face;
    lookup->dimensions = 2;
}
