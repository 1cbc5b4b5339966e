// Prints what textures, surfaces and arrays give, one case a line: its name, a colon, and words in
// hexadecimal. textures.txt.xz has a GPU's output.
#include "texture_kernels.h"

#include <cstdio>
#include <cstring>
#include <cuda_fp16.h>
#include <string>
#include <vector>

static const auto FLOAT = cudaChannelFormatKindFloat, SIGNED = cudaChannelFormatKindSigned,
                  UNSIGNED = cudaChannelFormatKindUnsigned;
enum { POINTS = 32, SURFACE_THREADS = 120 };
static float4 *buffer;

template <class... Values> static std::string named(const char *format, Values... values) {
    char text[80];
    snprintf(text, sizeof text, format, values...);
    return text;
}

static void print(const std::string &name, const void *bytes, size_t size) {
    printf("%s:", name.c_str());
    for (size_t offset = 0; offset < size; offset += 4) {
        unsigned word = 0;
        memcpy(&word, (const char *)bytes + offset, std::min<size_t>(4, size - offset));
        printf(" %x", word);
    }
    puts("");
}

static void print_status(const char *name, cudaError_t status) {
    print(named("status of %s", name), &status, sizeof status);
    cudaGetLastError();
}

static void require(cudaError_t status, int line) {
    if (status)
        print_status(named("line %d", line).c_str(), status);
}
#define REQUIRE(call) require(call, __LINE__)

static int random_below(int limit) {
    static unsigned seed;
    return ((seed = seed * 1664525 + 1013904223) >> 8) % limit;
}

static cudaChannelFormatDesc format(cudaChannelFormatKind kind, int bits, int channels) {
    int rest = channels > 2 ? bits : 0;
    return cudaCreateChannelDesc(bits, channels > 1 ? bits : 0, rest, rest, kind);
}

// Random texels. Floats are whole numbers from -128 to 127.
struct Image {
    cudaChannelFormatDesc f;
    cudaExtent extent;
    int size[3], channels;
    std::vector<char> bytes;

    Image(cudaChannelFormatDesc f, cudaExtent e)
        : f(f), extent(e), size{(int)e.width, (int)e.height ?: 1, (int)e.depth ?: 1},
          channels((f.x + f.y + f.z + f.w) / f.x) {
        for (int count = size[0] * size[1] * size[2] * channels; count--;) {
            int range = f.x == 8 || f.f == FLOAT ? 256 : 65536;
            int bits = random_below(range) - (f.f == UNSIGNED ? 0 : range / 2);
            float number = bits;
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
        REQUIRE(cudaMemcpy3D(&p));
    }

    cudaResourceDesc array(unsigned flags = 0) {
        cudaResourceDesc r = {};
        REQUIRE(cudaMalloc3DArray(&r.res.array.array, &f, extent, flags));
        copy(r.res.array.array);
        return r;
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

// Half are inside. They lie in turn on multiples of 1/4, of 1/256 and of 1/65536.
static std::vector<float4> points(const Image &image, bool is_normalised) {
    std::vector<float4> all;
    auto next = [&](int axis) {
        int size = is_normalised ? 1 : image.size[axis], index = all.size();
        int one = index % 8 < 2 ? 4 : index % 8 < 4 ? 256 : 65536;
        int steps = index % 2 ? random_below(one * size)
                              : random_below(4 * one * size) - 3 * one * size / 2;
        return (float)steps / one;
    };
    while (all.size() < POINTS)
        all.push_back({next(0), next(1), next(2), (float)random_below(image.size[2])});
    return all;
}

// A name that begins with "filtered" has floats, whose last bits are the hardware's own.
static void fetch_all(const std::string &name, Fetch how, cudaResourceDesc r, cudaTextureDesc d,
                      const std::vector<float4> &at, int channels, bool gives_integers = false) {
    cudaTextureObject_t t = 0;
    REQUIRE(cudaCreateTextureObject(&t, &r, &d, nullptr));
    cudaMemcpy(buffer, at.data(), POINTS * 16, cudaMemcpyHostToDevice);
    if (how >= OFFSET)
        sample_in_ptx<<<1, POINTS>>>(how, t, buffer);
    else if (gives_integers)
        sample<int4><<<1, POINTS>>>(how, t, buffer);
    else
        sample<float4><<<1, POINTS>>>(how, t, buffer);
    REQUIRE(cudaGetLastError());
    unsigned words[POINTS * 4];
    REQUIRE(cudaMemcpy2D(words, 4 * channels, buffer, 16, 4 * channels, POINTS,
                         cudaMemcpyDeviceToHost));
    REQUIRE(cudaDestroyTextureObject(t));
    print((d.filterMode || d.mipmapFilterMode ? "filtered " : "") + name, words,
          POINTS * 4 * channels);
}

static const struct Shape {
    const char *name;
    Fetch how;
    cudaExtent extent;
    unsigned flags;
} shapes[] = {
    {"1D", D1, {5, 0, 0}},
    {"2D", D2, {6, 3, 0}},
    {"3D", D3, {4, 3, 3}},
    {"1D layers", LAYERED1, {5, 0, 3}, cudaArrayLayered},
    {"2D layers", LAYERED2, {4, 2, 3}, cudaArrayLayered},
};

static void try_shapes() {
    for (const Shape &shape : shapes) {
        Image image(format(FLOAT, 32, 2), shape.extent);
        cudaResourceDesc r = image.array(shape.flags);
        for (int mode = 0; mode < 16; mode++) {
            cudaTextureDesc d = sampler(mode / 4, mode & 1, mode >> 1 & 1);
            d.borderColor[1] = 7;
            fetch_all(named("%s, address mode %d, normalised %d", shape.name, mode / 4,
                            d.normalizedCoords),
                      shape.how, r, d, points(image, d.normalizedCoords), 2);
        }
        REQUIRE(cudaFreeArray(r.res.array.array));
    }
}

static void try_formats() {
    for (auto kind : {SIGNED, UNSIGNED, FLOAT})
        for (int bits = kind == FLOAT ? 16 : 8; bits <= 32; bits *= 2)
            for (int channels : {1, 2, 4}) {
                Image image(format(kind, bits, channels), {6, 3, 0});
                cudaResourceDesc r = image.array();
                std::string name = named("kind %d, %d x %d bits", kind, channels, bits);
                auto at = points(image, false);
                if (kind != FLOAT)
                    fetch_all(name + " as integers", D2, r, sampler(cudaAddressModeBorder, 0, 0),
                              at, 4, true);
                for (int filter = 0; filter < 2 && (kind == FLOAT || bits < 32); filter++) {
                    cudaTextureDesc d = sampler(cudaAddressModeClamp, filter, 0, kind != FLOAT);
                    fetch_all(name, D2, r, d, at, 4);
                    d.sRGB = 1;
                    if (kind == UNSIGNED && bits == 8)
                        fetch_all(name + " in sRGB", D2, r, d, at, 4);
                }
            }
}

static std::vector<float4> directions() {
    std::vector<float4> all;
    auto next = [] { return random_below(4096) / 1024.f - 2; };
    while (all.size() < POINTS)
        all.push_back({next(), next(), next(), (float)random_below(2)});
    return all;
}

static void try_cubes() {
    Image one(format(FLOAT, 32, 1), {4, 4, 6}), two(one.f, {4, 4, 12});
    for (int filter = 0; filter < 2; filter++) {
        cudaTextureDesc d = sampler(cudaAddressModeClamp, filter, 1);
        fetch_all("cube", CUBE, one.array(cudaArrayCubemap), d, directions(), 1);
        fetch_all("cubes", CUBES, two.array(cudaArrayCubemap | cudaArrayLayered), d, directions(),
                  1);
    }
}

static void try_other_fetches() {
    Image image(format(FLOAT, 32, 4), {6, 3, 0});
    cudaResourceDesc r = image.array(cudaArrayTextureGather);
    cudaTextureDesc d = sampler(cudaAddressModeClamp, 0, 0);
    auto at = points(image, false);
    fetch_all("gather x", GATHER0, r, d, at, 4);
    fetch_all("gather z", GATHER2, r, d, at, 4);
    fetch_all("offset", OFFSET, r, d, at, 4);
    fetch_all("whole coordinates", WHOLE, r, d, at, 4);
    fetch_all("halves", HALVES, r, d, at, 2);
    fetch_all("query", QUERY, r, d, at, 4);
}

static void try_linear_memory() {
    Image image(format(FLOAT, 32, 1), {6, 3, 0}), line(image.f, {20, 0, 0});
    cudaResourceDesc rows = {cudaResourceTypePitch2D}, flat = {cudaResourceTypeLinear};
    auto &pitched = rows.res.pitch2D;
    pitched.desc = flat.res.linear.desc = image.f;
    pitched.width = 6, pitched.height = 3, flat.res.linear.sizeInBytes = 80;
    cudaMallocPitch(&pitched.devPtr, &pitched.pitchInBytes, 24, 3);
    cudaMemcpy2D(pitched.devPtr, pitched.pitchInBytes, image.bytes.data(), 24, 24, 3,
                 cudaMemcpyHostToDevice);
    fetch_all("pitched", D2, rows, sampler(cudaAddressModeWrap, 1, 1), points(image, true), 1);
    cudaMalloc(&flat.res.linear.devPtr, 80);
    cudaMemcpy(flat.res.linear.devPtr, line.bytes.data(), 80, cudaMemcpyHostToDevice);
    fetch_all("linear", LINEAR, flat, sampler(cudaAddressModeClamp, 0, 0), points(line, false), 1);
}

static void try_mipmaps() {
    static const Shape mipmaps[] = {{"1D level", LEVEL1, {8, 0, 0}},
                                    {"2D level", LEVEL2, {8, 8, 0}},
                                    {"3D level", LEVEL3, {8, 4, 4}},
                                    {"2D gradient", GRADIENT, {8, 8, 0}}};
    for (const Shape &shape : mipmaps) {
        cudaChannelFormatDesc f = format(FLOAT, 32, 1);
        cudaResourceDesc r = {cudaResourceTypeMipmappedArray};
        REQUIRE(cudaMallocMipmappedArray(&r.res.mipmap.mipmap, &f, shape.extent, 3));
        for (int level = 0; level < 3; level++) {
            cudaArray_t array = nullptr;
            cudaExtent e = shape.extent;
            cudaGetMipmappedArrayLevel(&array, r.res.mipmap.mipmap, level);
            Image(f, {e.width >> level, e.height >> level, e.depth >> level}).copy(array);
        }
        auto at = points(Image(f, shape.extent), true);
        for (float4 &point : at)
            point.w = random_below(12) / 4.f - .125f;
        for (int mode = 0; mode < 4; mode++) {
            cudaTextureDesc d = sampler(cudaAddressModeClamp, mode / 2, 1);
            d.mipmapFilterMode = (cudaTextureFilterMode)(mode % 2);
            d.mipmapLevelBias = -.25f, d.maxMipmapLevelClamp = 1.75f;
            fetch_all(named("%s, filters %d", shape.name, mode), shape.how, r, d, at, 1);
        }
        REQUIRE(cudaFreeMipmappedArray(r.res.mipmap.mipmap));
    }
}

static cudaSurfaceObject_t surface(cudaResourceDesc r) {
    cudaSurfaceObject_t s = 0;
    REQUIRE(cudaCreateSurfaceObject(&s, &r));
    return s;
}

template <class T> static void try_surface(const Shape &shape, cudaChannelFormatDesc f) {
    Image image(f, shape.extent);
    cudaResourceDesc r = image.array(shape.flags | cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t s = surface(r);
    uint4 got[SURFACE_THREADS], *results = (uint4 *)buffer;
    auto print_results = [&](const char *what, size_t size) {
        REQUIRE(cudaMemcpy(got, results, size, cudaMemcpyDeviceToHost));
        print(named("surface %s of %zu bytes, %s", shape.name, sizeof(T), what), got, size);
        cudaMemset(results, 0, sizeof got);
    };
    cudaMemset(results, 0, sizeof got);
    use_surface<T, cudaBoundaryModeZero><<<1, SURFACE_THREADS>>>(shape.how, s, false, results);
    print_results("zero", sizeof got);
    use_surface<T, cudaBoundaryModeClamp><<<1, SURFACE_THREADS>>>(shape.how, s, false, results);
    print_results("clamp", sizeof got);
    query_surface<<<1, 1>>>(s, results);
    print_results("query", 12);
    use_surface<T, cudaBoundaryModeZero><<<1, SURFACE_THREADS>>>(shape.how, s, true, results);
    image.copy(r.res.array.array, cudaMemcpyDeviceToHost);
    print(named("surface %s of %zu bytes, written", shape.name, sizeof(T)), image.bytes.data(),
          image.bytes.size());
    REQUIRE(cudaDestroySurfaceObject(s));
}

static void try_copies_and_errors() {
    const auto IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;
    cudaChannelFormatDesc f = format(SIGNED, 32, 1), three = {8, 8, 8, 0, UNSIGNED};
    cudaArray_t a, b;
    int numbers[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, back[4] = {};
    cudaMallocArray(&a, &f, 6, 3), cudaMallocArray(&b, &f, 4, 4);
    REQUIRE(cudaMemcpy2DToArrayAsync(a, 4, 1, numbers, 16, 12, 2, IN));
    REQUIRE(cudaMemcpy2DArrayToArray(b, 8, 2, a, 8, 1, 8, 2));
    REQUIRE(cudaMemcpy2DFromArray(back, 8, b, 8, 2, 8, 2, OUT));
    print("copies of rectangles", back, sizeof back);
    REQUIRE(cudaMemcpyToArray(a, 0, 1, numbers, 48, IN));
    REQUIRE(cudaMemcpyFromArray(back, a, 16, 1, 16, OUT));
    print("copies of runs", back, sizeof back);
    print_status("too wide a copy", cudaMemcpy2DToArray(a, 16, 0, numbers, 16, 12, 2, IN));
    print_status("too long a copy", cudaMemcpyToArray(a, 4, 1, numbers, 48, IN));
    print_status("three channels", cudaMallocArray(&b, &three, 4, 4));
    print_status("no width", cudaMallocArray(&b, &f, 0, 4));
    print_status("oblong faces", cudaMalloc3DArray(&b, &f, {4, 3, 6}, cudaArrayCubemap));
    cudaResourceDesc r = {};
    r.res.array.array = a;
    cudaTextureObject_t t;
    cudaTextureDesc filters = sampler(1, 1, 0), normalises = sampler(1, 0, 0, 1);
    print_status("filters on integers", cudaCreateTextureObject(&t, &r, &filters, nullptr));
    print_status("normalising 32 bits", cudaCreateTextureObject(&t, &r, &normalises, nullptr));
    print_status("a free", cudaFreeArray(a));
}

int main() {
    cudaMalloc(&buffer, SURFACE_THREADS * 16);
    try_shapes();
    try_formats();
    try_cubes();
    try_other_fetches();
    try_linear_memory();
    try_mipmaps();
    for (const Shape &shape : shapes) {
        try_surface<unsigned char>(shape, format(UNSIGNED, 8, 1));
        try_surface<uint4>(shape, format(FLOAT, 32, 4));
    }
    try_surface<ushort2>({"cube", CUBE, {4, 4, 6}, cudaArrayCubemap}, format(UNSIGNED, 16, 2));
    try_copies_and_errors();
    Image image(format(FLOAT, 32, 1), {6, 3, 0});
    read_outside<<<1, 1>>>(surface(image.array(cudaArraySurfaceLoadStore)), 24, (uint4 *)buffer);
    print_status("a read outside a surface", cudaDeviceSynchronize());
}
