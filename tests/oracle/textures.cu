// Samples textures and uses surfaces, and prints the bits of every result, one scenario to a line.
// tests/oracle/record stores what a GPU prints, so a change here needs a new recording.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <cuda_fp16.h>
#include <string>
#include <vector>

enum Fetch {
    LINEAR, D1, D2, D3, LAYERED1, LAYERED2, CUBE, CUBES, GATHER0, GATHER2, LEVEL1, LEVEL2, LEVEL3,
    GRADIENT, OFFSET, WHOLE, HALVES, QUERY
};

template <class T> __device__ T fetch(Fetch how, cudaTextureObject_t t, float4 p) {
    switch (how) {
    case LINEAR: return tex1Dfetch<T>(t, (int)p.x);
    case D1: return tex1D<T>(t, p.x);
    case D2: return tex2D<T>(t, p.x, p.y);
    case D3: return tex3D<T>(t, p.x, p.y, p.z);
    case LAYERED1: return tex1DLayered<T>(t, p.x, (int)p.w);
    case LAYERED2: return tex2DLayered<T>(t, p.x, p.y, (int)p.w);
    case CUBE: return texCubemap<T>(t, p.x - .5f, p.y - .5f, p.z - .5f);
    case CUBES: return texCubemapLayered<T>(t, p.x - .5f, p.y - .5f, p.z - .5f, (int)p.w);
    case GATHER0: return tex2Dgather<T>(t, p.x, p.y, 0);
    case GATHER2: return tex2Dgather<T>(t, p.x, p.y, 2);
    case LEVEL1: return tex1DLod<T>(t, p.x, p.w);
    case LEVEL2: return tex2DLod<T>(t, p.x, p.y, p.w);
    case LEVEL3: return tex3DLod<T>(t, p.x, p.y, p.z, p.w);
    default: return tex2DGrad<T>(t, p.x, p.y, {p.w / 8, 0}, {0, p.z / 8});
    }
}

template <class T> __global__ void sample(Fetch how, cudaTextureObject_t t, float4 *points) {
    ((T *)points)[threadIdx.x] = fetch<T>(how, t, points[threadIdx.x]);
}

__global__ void sample_in_ptx(Fetch how, cudaTextureObject_t t, float4 *points) {
    float4 p = points[threadIdx.x];
    uint4 r = {};
    if (how == OFFSET)
        asm("tex.2d.v4.u32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {-2, 1};"
            : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "l"(t), "f"(p.x), "f"(p.y));
    else if (how == WHOLE)
        asm("tex.2d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
            : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "l"(t), "r"((int)p.x), "r"((int)p.y));
    else if (how == HALVES)
        asm("tex.2d.v2.f16x2.f32 {%0, %1}, [%2, {%3, %4}];"
            : "=r"(r.x), "=r"(r.y) : "l"(t), "f"(p.x), "f"(p.y));
    else
        asm("txq.width.b32 %0, [%4]; txq.height.b32 %1, [%4]; txq.depth.b32 %2, [%4];"
            "txq.num_mipmap_levels.b32 %3, [%4];"
            : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "l"(t));
    ((uint4 *)points)[threadIdx.x] = r;
}

// Each thread has its own element, and some lie outside.
template <class T, cudaSurfaceBoundaryMode mode>
__global__ void use_surface(Fetch how, cudaSurfaceObject_t s, bool writes, uint4 *results) {
    int x = ((int)threadIdx.x % 8 - 1) * (int)sizeof(T), y = (int)threadIdx.x / 8 % 5 - 1;
    int z = threadIdx.x / 40;
    uint4 bits = {threadIdx.x * 0x01010101, 1, 2, 3};
    T value;
    memcpy(&value, &bits, sizeof value);
    if (how == D1 && (y || z) || how == D2 && z || how == LAYERED1 && y)
        return;
    switch (how) {
    case D1: writes ? surf1Dwrite(value, s, x, mode) : surf1Dread(&value, s, x, mode); break;
    case D2: writes ? surf2Dwrite(value, s, x, y, mode) : surf2Dread(&value, s, x, y, mode); break;
    case D3:
        writes ? surf3Dwrite(value, s, x, y, z, mode) : surf3Dread(&value, s, x, y, z, mode);
        break;
    case LAYERED1:
        writes ? surf1DLayeredwrite(value, s, x, z, mode) : surf1DLayeredread(&value, s, x, z, mode);
        break;
    case LAYERED2:
        writes ? surf2DLayeredwrite(value, s, x, y, z, mode)
               : surf2DLayeredread(&value, s, x, y, z, mode);
        break;
    default:
        writes ? surfCubemapwrite(value, s, x, y, z, mode)
               : surfCubemapread(&value, s, x, y, z, mode);
    }
    memcpy(&results[threadIdx.x], &value, sizeof value);
}

__global__ void query_surface(cudaSurfaceObject_t s, uint4 *r) {
    asm("suq.width.b32 %0, [%3]; suq.height.b32 %1, [%3]; suq.depth.b32 %2, [%3];"
        : "=r"(r->x), "=r"(r->y), "=r"(r->z) : "l"(s));
}

__global__ void read_outside(cudaSurfaceObject_t s, int x, uint4 *r) {
    r->x = surf2Dread<unsigned>(s, x, 0);
}

using Bytes = std::vector<unsigned char>;
using Points = std::vector<float4>;
using std::string;
using std::to_string;

static const auto FLOAT = cudaChannelFormatKindFloat, SIGNED = cudaChannelFormatKindSigned,
                  UNSIGNED = cudaChannelFormatKindUnsigned;
static float4 *buffer;
static unsigned seed;

static unsigned random_bits() {
    return (seed = seed * 1664525 + 1013904223) >> 8;
}

static void print(const string &name, const void *data, size_t size) {
    printf("%s: error %d:", name.c_str(), cudaGetLastError());
    for (size_t at = 0; at + 4 <= size; at += 4)
        printf(" %x", *(const unsigned *)((const char *)data + at));
    printf("\n");
    fflush(stdout);
}

static void print_buffer(const string &name, size_t count) {
    Points results(count);
    cudaMemcpy(results.data(), buffer, count * 16, cudaMemcpyDeviceToHost);
    print(name, results.data(), count * 16);
}

static cudaChannelFormatDesc format(cudaChannelFormatKind kind, int bits, int channels) {
    int rest = channels > 2 ? bits : 0;
    return cudaCreateChannelDesc(bits, channels > 1 ? bits : 0, rest, rest, kind);
}

static size_t size_of(cudaChannelFormatDesc f) {
    return (f.x + f.y + f.z + f.w) / 8;
}

// Floats are small whole numbers, so that filtering them is exact.
static Bytes texels(cudaChannelFormatDesc f, size_t count) {
    Bytes bytes(count * size_of(f));
    seed = 1;
    for (size_t at = 0; at < bytes.size(); at += f.x / 8) {
        unsigned bits = random_bits() * 257;
        float number = (int)(bits >> 12 & 63) - 16;
        if (f.f == FLOAT && f.x == 32)
            memcpy(&bits, &number, 4);
        else if (f.f == FLOAT)
            bits = __half_raw(__float2half(number)).x;
        memcpy(&bytes[at], &bits, f.x / 8);
    }
    return bytes;
}

static cudaExtent at_least_one(cudaExtent e) {
    return {e.width, e.height ? e.height : 1, e.depth ? e.depth : 1};
}

static Bytes copy(cudaArray_t array, bool to_array, const void *data = nullptr) {
    cudaChannelFormatDesc f = format(FLOAT, 32, 1);
    cudaMemcpy3DParms p = {};
    unsigned flags;
    cudaArrayGetInfo(&f, &p.extent, &flags, array);
    cudaExtent e = p.extent = at_least_one(p.extent);
    Bytes bytes = texels(f, e.width * e.height * e.depth);
    if (data)
        memcpy(bytes.data(), data, bytes.size());
    (to_array ? p.dstArray : p.srcArray) = array;
    (to_array ? p.srcPtr : p.dstPtr) = {bytes.data(), e.width * size_of(f), e.width, e.height};
    p.kind = to_array ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    cudaMemcpy3D(&p);
    return bytes;
}

static cudaResourceDesc array(cudaChannelFormatDesc f, cudaExtent e, unsigned flags = 0,
                              const void *data = nullptr) {
    cudaResourceDesc r = {};
    if (cudaMalloc3DArray(&r.res.array.array, &f, e, flags) == cudaSuccess)
        copy(r.res.array.array, true, data);
    return r;
}

static cudaTextureDesc sampler(int address, int filter, int is_normalised, int read = 0) {
    cudaTextureDesc d = {};
    for (int axis = 0; axis < 3; axis++)
        d.addressMode[axis] = (cudaTextureAddressMode)address;
    d.filterMode = (cudaTextureFilterMode)filter;
    d.normalizedCoords = is_normalised;
    d.readMode = (cudaTextureReadMode)read;
    return d;
}

// Half lie inside. The first are on the edges of texels, and the last are extreme.
static Points points(cudaExtent e, bool is_normalised, int count = 40) {
    Points all;
    seed = 2;
    auto next = [&](size_t size) {
        float unit = random_bits() / 16777216.f;
        float part = all.size() % 2 ? unit : unit * 4 - 1.5f;
        if (all.size() < 12)
            part = floorf(part * size * 2) / (size * 2);
        return is_normalised ? part : part * size;
    };
    for (e = at_least_one(e); (int)all.size() < count;)
        all.push_back({next(e.width), next(e.height), next(e.depth), random_bits() % 1280 / 320.f});
    for (float extreme : {NAN, INFINITY, -INFINITY, 1e6f, -1e-10f})
        all.push_back({extreme, .25f, .75f, 0});
    return all;
}

static void show(const string &name, Fetch how, cudaResourceDesc r, cudaTextureDesc d,
                 const Points &at, cudaChannelFormatKind kind = FLOAT) {
    cudaTextureObject_t t;
    if (cudaCreateTextureObject(&t, &r, &d, nullptr) != cudaSuccess)
        return print(name, nullptr, 0);
    cudaMemcpy(buffer, at.data(), at.size() * 16, cudaMemcpyHostToDevice);
    if (how >= OFFSET)
        sample_in_ptx<<<1, at.size()>>>(how, t, buffer);
    else if (kind == FLOAT)
        sample<float4><<<1, at.size()>>>(how, t, buffer);
    else if (kind == SIGNED)
        sample<int4><<<1, at.size()>>>(how, t, buffer);
    else
        sample<uint4><<<1, at.size()>>>(how, t, buffer);
    print_buffer(name, at.size());
    cudaDestroyTextureObject(t);
}

static string words(const char *name, std::initializer_list<int> numbers) {
    string text = name;
    for (int number : numbers)
        text += " " + to_string(number);
    return text;
}

static const struct Shape {
    const char *name;
    Fetch how;
    cudaExtent extent;
    unsigned flags;
} shapes[] = {
    {"1d", D1, {5, 0, 0}, 0},
    {"2d", D2, {6, 3, 0}, 0},
    {"3d", D3, {4, 3, 2}, 0},
    {"layered-1d", LAYERED1, {5, 0, 3}, cudaArrayLayered},
    {"layered-2d", LAYERED2, {4, 2, 3}, cudaArrayLayered},
    {"cube", CUBE, {4, 4, 6}, cudaArrayCubemap},
    {"cubes", CUBES, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered},
    {"gather-x", GATHER0, {6, 3, 0}, cudaArrayTextureGather},
    {"gather-z", GATHER2, {6, 3, 0}, cudaArrayTextureGather},
};

static void show_shapes() {
    for (const Shape &s : shapes) {
        cudaResourceDesc r = array(format(FLOAT, 32, s.how >= GATHER0 ? 4 : 1), s.extent, s.flags);
        bool is_cube = s.flags & cudaArrayCubemap;
        for (int address = 0; address < 4; address++)
            for (int filter = 0; filter < 2; filter++)
                for (int unit = 0; unit < 2; unit++)
                    show(words(s.name, {address, filter, unit}), s.how, r,
                         sampler(address, filter, unit), points(s.extent, unit || is_cube));
        cudaFreeArray(r.res.array.array);
    }
}

static void show_formats() {
    for (auto kind : {SIGNED, UNSIGNED, FLOAT})
        for (int bits : {8, 16, 32})
            for (int channels : {1, 2, 4}) {
                if (kind == FLOAT && bits == 8)
                    continue;
                cudaResourceDesc r = array(format(kind, bits, channels), {6, 3, 0});
                for (int filter = 0; filter < 2; filter++)
                    for (int read = 0; read < 2; read++) {
                        cudaTextureDesc d = sampler(cudaAddressModeBorder, filter, 0, read);
                        if (channels == 2)
                            d.borderColor[0] = .3f, d.borderColor[1] = 2, d.borderColor[3] = .5f;
                        show(words("format", {kind, bits, channels, filter, read}), D2, r, d,
                             points({6, 3, 0}, false, 24), read ? FLOAT : kind);
                    }
            }
}

// Each channel is 1 in one texel, so the results are the weights.
static void show_weights() {
    float corners[8][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}, mixed[8][4];
    float far[8][4] = {{}, {}, {}, {}, {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    Points fine, inside, unit;
    seed = 3;
    auto next = [] { return random_bits() / 16777216.f; };
    for (int i = 0; i < 256; i++) {
        fine.push_back({.5f + (i < 128 ? i : 1792 + i) / 2048.f, .5f, .5f, 0});
        inside.push_back({.5f + next(), .5f + next(), .5f + next(), 0});
        unit.push_back({next(), next(), next(), 0});
    }
    for (int i = 0; i < 32; i++)
        mixed[i / 4][i % 4] = (next() - .25f) * (i % 4 == 3 ? 1 << i / 2 : 1) / 3;
    cudaChannelFormatDesc f = format(FLOAT, 32, 4);
    cudaTextureDesc d = sampler(cudaAddressModeClamp, 1, 0);
    show("weights 1d", D1, array(f, {2, 0, 0}, 0, corners), d, fine);
    show("weights 2d", D2, array(f, {2, 2, 0}, 0, corners), d, inside);
    show("weights near", D3, array(f, {2, 2, 2}, 0, corners), d, inside);
    show("weights far", D3, array(f, {2, 2, 2}, 0, far), d, inside);
    show("inexact 1d", D1, array(f, {2, 0, 0}, 0, mixed), d, inside);
    show("inexact 2d", D2, array(f, {2, 2, 0}, 0, mixed), d, inside);
    show("inexact 3d", D3, array(f, {2, 2, 2}, 0, mixed), d, inside);
    show("wide", D1, array(format(FLOAT, 32, 1), {3001, 0, 0}), sampler(0, 1, 1), unit);
    for (auto kind : {SIGNED, UNSIGNED})
        for (int bits : {8, 16})
            show(words("fixed", {kind, bits}), D2, array(format(kind, bits, 4), {2, 2, 0}),
                 sampler(cudaAddressModeClamp, 1, 0, 1), inside);
    show("halves", D2, array(format(FLOAT, 16, 4), {2, 2, 0}), d, inside);
    float special[8] = {1, INFINITY, -0.f, 1e-40f, NAN, 2, -INFINITY, 3};
    Points steps;
    for (int i = 0; i < 64; i++)
        steps.push_back({i / 4.f, 0, 0, 0});
    for (int filter = 0; filter < 2; filter++)
        show(words("special", {filter}), D1, array(format(FLOAT, 32, 1), {8, 0, 0}, 0, special),
             sampler(cudaAddressModeClamp, filter, 0), Points(steps.begin(), steps.begin() + 32));
    unsigned char ramp[256];
    for (int i = 0; i < 256; i++)
        ramp[i] = i, steps[i / 4].x = i / 4;
    d = sampler(cudaAddressModeClamp, 0, 0, 1);
    show("ramp signed", D1, array(format(SIGNED, 8, 4), {64, 0, 0}, 0, ramp), d, steps);
    show("ramp unsigned", D1, array(format(UNSIGNED, 8, 4), {64, 0, 0}, 0, ramp), d, steps);
    d.sRGB = 1;
    show("ramp srgb", D1, array(format(UNSIGNED, 8, 4), {64, 0, 0}, 0, ramp), d, steps);
}

static void show_linear_memory() {
    void *memory;
    cudaMalloc(&memory, 2048);
    for (auto f : {format(FLOAT, 32, 1), format(UNSIGNED, 8, 4), format(SIGNED, 32, 2)}) {
        cudaMemcpy(memory, texels(f, 2048 / size_of(f)).data(), 2048, cudaMemcpyHostToDevice);
        cudaResourceDesc line = {cudaResourceTypeLinear}, rows = {cudaResourceTypePitch2D};
        line.res.linear = {memory, f, 20 * size_of(f)};
        rows.res.pitch2D = {memory, f, 6, 3, 512};
        for (int address : {0, 1, 3}) {
            int read = f.x == 8, filter = f.f != SIGNED;
            auto kind = read ? FLOAT : f.f;
            show(words("linear", {f.f, address}), LINEAR, line, sampler(address, 0, 0, read),
                 points({20, 0, 0}, false), kind);
            show(words("pitched", {f.f, address}), D2, rows,
                 sampler(address, filter, !address, read), points({6, 3, 0}, !address), kind);
        }
        rows.res.pitch2D.pitchInBytes = 100;
        show(words("bad pitch", {f.f}), D2, rows, sampler(1, 0, 0), {{}}, f.f);
        line.res.linear.devPtr = (char *)memory + 8;
        show(words("bad start", {f.f}), LINEAR, line, sampler(1, 0, 0), {{}}, f.f);
    }
}

static void show_mipmaps() {
    const Shape all[] = {{"levels-1d", LEVEL1, {16, 0, 0}}, {"levels-2d", LEVEL2, {8, 8, 0}},
                         {"levels-3d", LEVEL3, {8, 4, 4}},  {"gradient", GRADIENT, {8, 8, 0}},
                         {"base", D2, {8, 8, 0}}};
    for (const Shape &s : all) {
        cudaChannelFormatDesc f = format(FLOAT, 32, 1);
        cudaResourceDesc r = {cudaResourceTypeMipmappedArray};
        cudaMallocMipmappedArray(&r.res.mipmap.mipmap, &f, s.extent, 4);
        for (int level = 0; level < 4; level++) {
            cudaArray_t one = nullptr;
            if (cudaGetMipmappedArrayLevel(&one, r.res.mipmap.mipmap, level) == cudaSuccess)
                copy(one, true, texels(f, 256).data() + 40 * level);
        }
        for (int mode = 0; mode < 6; mode++) {
            cudaTextureDesc d = sampler(cudaAddressModeClamp, mode == 2 || mode == 3, 1);
            d.mipmapFilterMode = (cudaTextureFilterMode)(mode & 1);
            d.maxMipmapLevelClamp = mode < 4 ? 3 : 2.25f;
            d.minMipmapLevelClamp = mode < 4 ? 0 : .75f;
            d.mipmapLevelBias = mode < 4 ? 0 : .5f;
            show(words(s.name, {mode}), s.how, r, d, points(s.extent, true));
        }
        cudaFreeMipmappedArray(r.res.mipmap.mipmap);
    }
}

static cudaSurfaceObject_t surface(cudaResourceDesc r) {
    cudaSurfaceObject_t s = 0;
    cudaCreateSurfaceObject(&s, &r);
    return s;
}

template <class T> static void show_surfaces(cudaChannelFormatDesc f) {
    for (const Shape &shape : shapes) {
        if (shape.how > CUBE)
            continue;
        string name = words(("surface " + string(shape.name)).c_str(), {(int)sizeof(T)});
        cudaResourceDesc r = array(f, shape.extent, shape.flags | cudaArraySurfaceLoadStore);
        cudaSurfaceObject_t s = surface(r);
        cudaMemset(buffer, 0, 120 * 16);
        use_surface<T, cudaBoundaryModeZero><<<1, 120>>>(shape.how, s, false, (uint4 *)buffer);
        print_buffer(name + " zero", 120);
        use_surface<T, cudaBoundaryModeClamp><<<1, 120>>>(shape.how, s, false, (uint4 *)buffer);
        print_buffer(name + " clamp", 120);
        use_surface<T, cudaBoundaryModeZero><<<1, 120>>>(shape.how, s, true, (uint4 *)buffer);
        Bytes written = copy(r.res.array.array, false);
        print(name + " written", written.data(), written.size());
        cudaDestroySurfaceObject(s);
    }
}

static void show_copies() {
    cudaChannelFormatDesc f = format(UNSIGNED, 16, 2), three = {8, 8, 8, 0, UNSIGNED};
    cudaArray_t a = array(f, {6, 3, 0}).res.array.array, b = array(f, {4, 4, 0}).res.array.array;
    unsigned words[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    cudaMemcpy2DToArray(a, 4, 1, words, 16, 12, 2, cudaMemcpyHostToDevice);
    cudaMemcpy2DArrayToArray(b, 8, 2, a, 4, 0, 8, 2);
    cudaMemcpy2DFromArray(words, 12, b, 4, 1, 8, 3, cudaMemcpyDeviceToHost);
    print("copy part", words, sizeof words);
    print("copy whole", copy(b, false).data(), 64);
    cudaMemcpy2DToArray(a, 16, 0, words, 16, 12, 2, cudaMemcpyHostToDevice);
    print("copy past the edge", nullptr, 0);
    cudaMallocArray(&a, &three, 4, 4);
    print("three channels", nullptr, 0);
    cudaMallocArray(&a, &f, 0, 4);
    print("no width", nullptr, 0);
    cudaMalloc3DArray(&a, &f, {4, 3, 6}, cudaArrayCubemap);
    print("oblong cube", nullptr, 0);
    surface(array(f, {4, 4, 0}));
    print("surface without the flag", nullptr, 0);
}

int main() {
    cudaMalloc(&buffer, 256 * 16);
    show_shapes();
    show_formats();
    show_weights();
    show_linear_memory();
    show_mipmaps();
    show_surfaces<unsigned char>(format(UNSIGNED, 8, 1));
    show_surfaces<ushort2>(format(UNSIGNED, 16, 2));
    show_surfaces<uint4>(format(FLOAT, 32, 4));
    show_copies();
    cudaResourceDesc r = array(format(FLOAT, 32, 4), {6, 3, 0}, cudaArraySurfaceLoadStore);
    for (Fetch how : {OFFSET, WHOLE, HALVES})
        show(words("ptx", {how}), how, r, sampler(1, 0, 0), points({6, 3, 0}, false));
    for (const Shape &s : shapes) {
        r = array(format(FLOAT, 32, 1), s.extent, s.flags & 7 | cudaArraySurfaceLoadStore);
        show(string("query ") + s.name, QUERY, r, sampler(1, 0, 0), {{}});
        query_surface<<<1, 1>>>(surface(r), (uint4 *)buffer);
        print_buffer(string("query surface ") + s.name, 1);
    }
    read_outside<<<1, 1>>>(surface(r), 24, (uint4 *)buffer);
    cudaDeviceSynchronize();
    print("trap", nullptr, 0);
}
