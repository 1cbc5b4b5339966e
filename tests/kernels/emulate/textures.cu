// Checks textures, surfaces and arrays against the formulas of the CUDA programming guide. It
// prints what is wrong, and then the number of checks.
#include "texture_kernels.h"

#include <cmath>
#include <cstdio>
#include <cstring>
#include <cuda_fp16.h>
#include <vector>

static const auto FLOAT = cudaChannelFormatKindFloat, SIGNED = cudaChannelFormatKindSigned,
                  UNSIGNED = cudaChannelFormatKindUnsigned;
static float4 *buffer;
static int checks, failures;

#define CHECK(condition) check(condition, __LINE__)
static void check(bool holds, int line) {
    checks++;
    if (!holds && failures++ < 10)
        printf("Check %d, at line %d, fails.\n", checks, line);
}

static int random_below(int limit) {
    static unsigned seed;
    return ((seed = seed * 1664525 + 1013904223) >> 8) % limit;
}

static cudaChannelFormatDesc format(cudaChannelFormatKind kind, int bits, int channels) {
    int rest = channels > 2 ? bits : 0;
    return cudaCreateChannelDesc(bits, channels > 1 ? bits : 0, rest, rest, kind);
}

// Random texels, as bytes and as the numbers that they stand for.
struct Image {
    cudaChannelFormatDesc f;
    cudaExtent extent;
    int size[3], channels;
    std::vector<char> bytes;
    std::vector<double> values;

    Image(cudaChannelFormatDesc f, cudaExtent e)
        : f(f), extent(e), size{(int)e.width, (int)e.height ?: 1, (int)e.depth ?: 1},
          channels((f.x + f.y + f.z + f.w) / f.x) {
        for (int count = size[0] * size[1] * size[2] * channels; count--;) {
            int range = f.x == 8 || f.f == FLOAT ? 256 : 65536;
            int bits = random_below(range) - (f.f == UNSIGNED ? 0 : range / 2);
            float number = bits;
            values.push_back(number);
            if (f.f == FLOAT && f.x == 32)
                memcpy(&bits, &number, 4);
            else if (f.f == FLOAT)
                bits = __half_raw(__float2half(number)).x;
            bytes.insert(bytes.end(), (char *)&bits, (char *)&bits + f.x / 8);
        }
    }

    void copy(cudaArray_t array, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
        cudaMemcpy3DParms p = {};
        auto host =
            make_cudaPitchedPtr(bytes.data(), size[0] * channels * f.x / 8, size[0], size[1]);
        if (kind == cudaMemcpyHostToDevice)
            p.srcPtr = host, p.dstArray = array;
        else
            p.dstPtr = host, p.srcArray = array;
        p.extent = make_cudaExtent(size[0], size[1], size[2]);
        p.kind = kind;
        CHECK(!cudaMemcpy3D(&p));
    }

    cudaResourceDesc array(unsigned flags = 0) {
        cudaResourceDesc r = {};
        CHECK(!cudaMalloc3DArray(&r.res.array.array, &f, extent, flags));
        copy(r.res.array.array);
        return r;
    }

    // At a point in texels, with no filtering. For layers, the last coordinate is the layer.
    double nearest(const cudaTextureDesc &d, const double at[3], int channel) const {
        int index = 0;
        for (int axis = 2; axis >= 0; axis--) {
            double x = (floor(at[axis]) + .5) / size[axis], fraction = x - floor(x);
            if (x != fraction && d.addressMode[axis] == cudaAddressModeBorder)
                return d.borderColor[channel];
            if (d.normalizedCoords && d.addressMode[axis] == cudaAddressModeWrap)
                x = fraction;
            if (d.normalizedCoords && d.addressMode[axis] == cudaAddressModeMirror)
                x = (int)floor(x) % 2 ? 1 - fraction : fraction;
            index = index * size[axis] + (int)fmin(fmax(x * size[axis], 0), size[axis] - 1);
        }
        double value = values[index * channels + channel];
        if (d.readMode == cudaReadModeNormalizedFloat && f.f != FLOAT)
            value = fmax(value / ((1 << (f.x - (f.f == SIGNED))) - 1), -1);
        if (d.sRGB && channel < 3)
            value = value <= .04045 ? value / 12.92 : pow((value + .055) / 1.055, 2.4);
        return value;
    }

    double filtered(const cudaTextureDesc &d, const double at[3], int axes, int channel) const {
        if (!axes-- || d.filterMode == cudaFilterModePoint)
            return nearest(d, at, channel);
        double low[] = {at[0], at[1], at[2]}, high[] = {at[0], at[1], at[2]};
        high[axes] = (low[axes] = floor(at[axes] - .5)) + 1;
        double alpha = at[axes] - .5 - low[axes];
        return (1 - alpha) * filtered(d, low, axes, channel) +
               alpha * filtered(d, high, axes, channel);
    }

    double sampled(const cudaTextureDesc &d, float4 p, int axes, int layer, int channel) const {
        double at[] = {p.x, axes > 1 ? p.y : 0, axes > 2 ? p.z : layer};
        for (int axis = 0; axis < axes && d.normalizedCoords; axis++)
            at[axis] *= size[axis];
        return filtered(d, at, axes, channel);
    }
};

static cudaTextureDesc sampler(int address, int filter, int is_normalised, int read = 0) {
    cudaTextureDesc d = {};
    for (int axis = 0; axis < 3; axis++)
        d.addressMode[axis] = (cudaTextureAddressMode)address;
    d.filterMode = (cudaTextureFilterMode)filter;
    d.normalizedCoords = is_normalised;
    d.readMode = (cudaTextureReadMode)read;
    return d;
}

enum { POINTS = 48 };

// Odd multiples of 1/256, which need no rounding and lie on no edge. Half are inside.
static std::vector<float4> points(const Image &image, bool is_normalised) {
    std::vector<float4> all;
    auto next = [&](int axis) {
        int size = is_normalised ? 1 : image.size[axis];
        int steps =
            all.size() % 2 ? random_below(128 * size) : random_below(512 * size) - 192 * size;
        return (2 * steps + 1) / 256.f;
    };
    while (all.size() < POINTS)
        all.push_back({next(0), next(1), next(2), (float)random_below(image.size[2])});
    return all;
}

template <class T = float>
static std::vector<T> run(Fetch how, cudaResourceDesc r, cudaTextureDesc d, const float4 *at) {
    cudaTextureObject_t t = 0;
    CHECK(!cudaCreateTextureObject(&t, &r, &d, nullptr));
    cudaMemcpy(buffer, at, POINTS * 16, cudaMemcpyHostToDevice);
    if (how >= OFFSET)
        sample_in_ptx<<<1, POINTS>>>(how, t, buffer);
    else if (std::is_same<T, float>::value)
        sample<float4><<<1, POINTS>>>(how, t, buffer);
    else
        sample<int4><<<1, POINTS>>>(how, t, buffer);
    CHECK(!cudaDestroyTextureObject(t));
    std::vector<T> results(POINTS * 4);
    cudaMemcpy(results.data(), buffer, POINTS * 16, cudaMemcpyDeviceToHost);
    return results;
}

static bool is_near(double got, double wanted) {
    return fabs(got - wanted) < 2e-5;
}

template <class T = float>
static void compare(Fetch how, int axes, const Image &image, cudaResourceDesc r,
                    cudaTextureDesc d) {
    auto at = points(image, d.normalizedCoords);
    auto got = run<T>(how, r, d, at.data());
    for (int i = 0; i < POINTS; i++)
        for (int channel = 0; channel < image.channels; channel++)
            CHECK(is_near(got[4 * i + channel], image.sampled(d, at[i], axes, at[i].w, channel)));
}

static const struct Shape {
    Fetch how;
    int axes;
    cudaExtent extent;
    unsigned flags;
} shapes[] = {
    {D1, 1, {5, 0, 0}},
    {D2, 2, {6, 3, 0}},
    {D3, 3, {4, 3, 3}},
    {LAYERED1, 1, {5, 0, 3}, cudaArrayLayered},
    {LAYERED2, 2, {4, 2, 3}, cudaArrayLayered},
};

static void check_shapes() {
    for (const Shape &shape : shapes) {
        Image image(format(FLOAT, 32, 2), shape.extent);
        cudaResourceDesc r = image.array(shape.flags);
        for (int mode = 0; mode < 16; mode++) {
            cudaTextureDesc d = sampler(mode / 4, mode & 1, mode >> 1 & 1);
            d.borderColor[1] = 7;
            compare(shape.how, shape.axes, image, r, d);
        }
        CHECK(!cudaFreeArray(r.res.array.array));
    }
}

static void check_formats() {
    for (auto kind : {SIGNED, UNSIGNED, FLOAT})
        for (int bits = kind == FLOAT ? 16 : 8; bits <= 32; bits *= 2)
            for (int channels : {1, 2, 4}) {
                Image image(format(kind, bits, channels), {6, 3, 0});
                cudaResourceDesc r = image.array();
                if (kind != FLOAT)
                    compare<int>(D2, 2, image, r, sampler(cudaAddressModeBorder, 0, 0));
                cudaTextureDesc d = sampler(cudaAddressModeClamp, 1, 0, kind != FLOAT);
                d.sRGB = kind == UNSIGNED && bits == 8 && channels == 4;
                if (kind == FLOAT || bits < 32)
                    compare(D2, 2, image, r, d);
            }
}

static void check_cubes() {
    Image image(format(FLOAT, 32, 1), {4, 4, 12}), first(format(FLOAT, 32, 1), {4, 4, 6});
    first.bytes = image.bytes;
    auto on_face = points(image, true), directions = on_face;
    for (int i = 0; i < POINTS; i++) {
        on_face[i] = on_face[i | 1];
        float s = 4 * on_face[i].x - 2, t = 4 * on_face[i].y - 2, cube = i / 6 % 2;
        float4 by_face[] = {{2, -t, -s, cube}, {-2, -t, s, cube}, {s, 2, t, cube},
                            {s, -2, -t, cube}, {s, -t, 2, cube},  {-s, -t, -2, cube}};
        directions[i] = by_face[i % 6];
    }
    for (int filter = 0; filter < 2; filter++) {
        cudaTextureDesc d = sampler(cudaAddressModeClamp, filter, 1);
        auto one = run(CUBE, first.array(cudaArrayCubemap), d, directions.data());
        auto two =
            run(CUBES, image.array(cudaArrayCubemap | cudaArrayLayered), d, directions.data());
        for (int i = 0; i < POINTS; i++) {
            CHECK(is_near(one[4 * i], image.sampled(d, on_face[i], 2, i % 6, 0)));
            CHECK(is_near(two[4 * i], image.sampled(d, on_face[i], 2, i % 12, 0)));
        }
    }
}

static void check_other_fetches() {
    Image image(format(FLOAT, 32, 4), {6, 3, 0});
    cudaResourceDesc r = image.array(cudaArrayTextureGather);
    cudaTextureDesc d = sampler(cudaAddressModeClamp, 0, 0);
    auto at = points(image, false);
    auto x = run(GATHER0, r, d, at.data()), z = run(GATHER2, r, d, at.data());
    auto moved = run(OFFSET, r, d, at.data()), whole = run(WHOLE, r, d, at.data());
    auto halves = run<__half2_raw>(HALVES, r, d, at.data());
    for (int i = 0; i < POINTS; i++) {
        auto near = [&](float dx, float dy, int channel) {
            return image.sampled(d, {at[i].x + dx, at[i].y + dy}, 2, 0, channel);
        };
        for (int part = 0; part < 4; part++) {
            float dx = part % 3 ? .5f : -.5f, dy = part < 2 ? .5f : -.5f;
            CHECK(x[4 * i + part] == near(dx, dy, 0) && z[4 * i + part] == near(dx, dy, 2));
            CHECK(moved[4 * i + part] == near(-2, 1, part) &&
                  whole[4 * i + part] == near(0, 0, part));
        }
        CHECK(__high2float(halves[4 * i + 1]) == near(0, 0, 3));
    }
    auto sizes = run<int>(QUERY, r, d, at.data());
    CHECK(sizes[0] == 6 && sizes[1] == 3 && sizes[3] == 1);
}

static void check_linear_memory() {
    Image image(format(FLOAT, 32, 1), {6, 3, 0}), line(image.f, {20, 0, 0});
    cudaResourceDesc rows = {cudaResourceTypePitch2D}, flat = {cudaResourceTypeLinear};
    auto &pitched = rows.res.pitch2D;
    pitched.desc = flat.res.linear.desc = image.f;
    pitched.width = 6, pitched.height = 3, flat.res.linear.sizeInBytes = 80;
    cudaMallocPitch(&pitched.devPtr, &pitched.pitchInBytes, 24, 3);
    cudaMemcpy2D(pitched.devPtr, pitched.pitchInBytes, image.bytes.data(), 24, 24, 3,
                 cudaMemcpyHostToDevice);
    compare(D2, 2, image, rows, sampler(cudaAddressModeWrap, 1, 1));
    cudaMalloc(&flat.res.linear.devPtr, 80);
    cudaMemcpy(flat.res.linear.devPtr, line.bytes.data(), 80, cudaMemcpyHostToDevice);
    auto at = points(line, false);
    auto got = run(LINEAR, flat, sampler(cudaAddressModeClamp, 0, 0), at.data());
    for (int i = 0; i < POINTS; i++)
        CHECK(got[4 * i] == (at[i].x > -1 && at[i].x < 20 ? line.values[(int)at[i].x] : 0));
}

static void check_mipmaps() {
    for (Shape shape : {Shape{LEVEL1, 1, {8, 0, 0}}, Shape{LEVEL2, 2, {8, 8, 0}},
                        Shape{LEVEL3, 3, {8, 4, 4}}, Shape{GRADIENT, 2, {8, 8, 0}}}) {
        cudaChannelFormatDesc f = format(FLOAT, 32, 1);
        cudaResourceDesc r = {cudaResourceTypeMipmappedArray};
        CHECK(!cudaMallocMipmappedArray(&r.res.mipmap.mipmap, &f, shape.extent, 3));
        std::vector<Image> levels;
        for (int level = 0; level < 3; level++) {
            cudaArray_t array = nullptr;
            cudaExtent e = shape.extent;
            cudaGetMipmappedArrayLevel(&array, r.res.mipmap.mipmap, level);
            levels.emplace_back(
                f, make_cudaExtent(e.width >> level, e.height >> level, e.depth >> level));
            levels[level].copy(array);
        }
        auto at = points(levels[0], true);
        for (float4 &point : at)
            point.w = shape.how == GRADIENT ? random_below(4) : random_below(12) / 4.f - .125f;
        for (int mode = 0; mode < 4; mode++) {
            cudaTextureDesc d = sampler(cudaAddressModeClamp, mode / 2, 1);
            d.mipmapFilterMode = (cudaTextureFilterMode)(mode % 2);
            d.mipmapLevelBias = -.25f, d.maxMipmapLevelClamp = 1.75f;
            auto got = run(shape.how, r, d, at.data());
            for (int i = 0; i < POINTS; i++) {
                double level = fmin(fmax(at[i].w - .25, 0), 1.75);
                int low = (int)level;
                double share = mode % 2 ? level - low : round(level - low);
                CHECK(is_near(got[4 * i],
                              (1 - share) * levels[low].sampled(d, at[i], shape.axes, 0, 0) +
                                  share * levels[low + 1].sampled(d, at[i], shape.axes, 0, 0)));
            }
        }
        CHECK(!cudaFreeMipmappedArray(r.res.mipmap.mipmap));
    }
}

static cudaSurfaceObject_t surface(cudaResourceDesc r) {
    cudaSurfaceObject_t s = 0;
    CHECK(!cudaCreateSurfaceObject(&s, &r));
    return s;
}

template <class T> static void check_surface(const Shape &shape, cudaChannelFormatDesc f) {
    Image image(f, shape.extent), written = image;
    cudaResourceDesc r = image.array(shape.flags | cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t s = surface(r);
    uint4 zeroed[120], clamped[120], nothing = {}, *results = (uint4 *)buffer;
    use_surface<T, cudaBoundaryModeZero><<<1, 120>>>(shape.how, s, false, results);
    cudaMemcpy(zeroed, results, sizeof zeroed, cudaMemcpyDeviceToHost);
    use_surface<T, cudaBoundaryModeClamp><<<1, 120>>>(shape.how, s, false, results);
    cudaMemcpy(clamped, results, sizeof clamped, cudaMemcpyDeviceToHost);
    use_surface<T, cudaBoundaryModeZero><<<1, 120>>>(shape.how, s, true, results);
    written.copy(r.res.array.array, cudaMemcpyDeviceToHost);
    for (unsigned thread = 0; thread < 120; thread++) {
        int at[] = {(int)thread % 8 - 1, (int)thread / 8 % 5 - 1, (int)thread / 40}, index = 0;
        if ((at[1] && !shape.extent.height) || (at[2] && !shape.extent.depth))
            continue;
        bool is_inside = true;
        for (int axis = 2; axis >= 0; axis--) {
            int kept = min(max(at[axis], 0), image.size[axis] - 1);
            is_inside &= kept == at[axis];
            index = index * image.size[axis] + kept;
        }
        const void *old = &image.bytes[index * sizeof(T)];
        uint4 own = {thread * 0x01010101, 1, 2, 3};
        CHECK(!memcmp(&clamped[thread], old, sizeof(T)));
        CHECK(!memcmp(&zeroed[thread], is_inside ? old : &nothing, sizeof(T)));
        CHECK(!is_inside || !memcmp(&written.bytes[index * sizeof(T)], &own, sizeof(T)));
    }
    query_surface<<<1, 1>>>(s, results);
    cudaMemcpy(zeroed, results, 16, cudaMemcpyDeviceToHost);
    CHECK(zeroed->x == shape.extent.width && (int)zeroed->y == image.size[1]);
    CHECK(!cudaDestroySurfaceObject(s));
}

static void check_copies_and_errors() {
    const auto IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;
    cudaChannelFormatDesc f = format(SIGNED, 32, 1), three = {8, 8, 8, 0, UNSIGNED};
    cudaArray_t a, b;
    int numbers[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, back[4] = {};
    cudaMallocArray(&a, &f, 6, 3), cudaMallocArray(&b, &f, 4, 4);
    CHECK(!cudaMemcpy2DToArrayAsync(a, 4, 1, numbers, 16, 12, 2, IN));
    CHECK(!cudaMemcpy2DArrayToArray(b, 8, 2, a, 8, 1, 8, 2));
    CHECK(!cudaMemcpy2DFromArray(back, 8, b, 8, 2, 8, 2, OUT));
    CHECK(back[0] == 2 && back[1] == 3 && back[2] == 6 && back[3] == 7);
    CHECK(!cudaMemcpyToArray(a, 0, 1, numbers, 48, IN));
    CHECK(!cudaMemcpyFromArray(back, a, 16, 1, 16, OUT) && back[0] == 5 && back[3] == 8);
    CHECK(cudaMemcpy2DToArray(a, 16, 0, numbers, 16, 12, 2, IN) == cudaErrorInvalidValue);
    CHECK(cudaMemcpyToArray(a, 4, 1, numbers, 48, IN) == cudaErrorInvalidValue);
    CHECK(cudaMallocArray(&b, &three, 4, 4) == cudaErrorInvalidChannelDescriptor);
    CHECK(cudaMallocArray(&b, &f, 0, 4) == cudaErrorInvalidValue);
    CHECK(cudaMalloc3DArray(&b, &f, {4, 3, 6}, cudaArrayCubemap) == cudaErrorInvalidValue);
    cudaResourceDesc r = {};
    r.res.array.array = a;
    cudaTextureObject_t t;
    cudaTextureDesc filters = sampler(1, 1, 0), normalises = sampler(1, 0, 0, 1);
    CHECK(cudaCreateTextureObject(&t, &r, &filters, nullptr) == cudaErrorInvalidFilterSetting);
    CHECK(cudaCreateTextureObject(&t, &r, &normalises, nullptr) == cudaErrorInvalidNormSetting);
    CHECK(!cudaFreeArray(a) && cudaFreeArray(a) == cudaErrorInvalidResourceHandle);
}

int main() {
    cudaMalloc(&buffer, 120 * 16);
    cudaMemset(buffer, 0, 120 * 16);
    check_shapes();
    check_formats();
    check_cubes();
    check_other_fetches();
    check_linear_memory();
    check_mipmaps();
    for (const Shape &shape : shapes) {
        check_surface<unsigned char>(shape, format(UNSIGNED, 8, 1));
        check_surface<uint4>(shape, format(FLOAT, 32, 4));
    }
    check_surface<ushort2>({CUBE, 2, {4, 4, 6}, cudaArrayCubemap}, format(UNSIGNED, 16, 2));
    check_copies_and_errors();
    Image image(format(FLOAT, 32, 1), {6, 3, 0});
    read_outside<<<1, 1>>>(surface(image.array(cudaArraySurfaceLoadStore)), 24, (uint4 *)buffer);
    CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    printf("%d checks\n", checks);
}
