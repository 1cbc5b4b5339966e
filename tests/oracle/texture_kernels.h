// The kernels of textures.cu.
#pragma once

enum Fetch {
    LINEAR,
    D1,
    D2,
    D3,
    LAYERED1,
    LAYERED2,
    CUBE,
    CUBES,
    GATHER0,
    GATHER2,
    LEVEL1,
    LEVEL2,
    LEVEL3,
    GRADIENT,
    OFFSET,
    WHOLE,
    HALVES,
    QUERY
};

template <class T> __device__ T fetch(Fetch how, cudaTextureObject_t t, float4 p) {
    switch (how) {
    case LINEAR:
        return tex1Dfetch<T>(t, (int)p.x);
    case D1:
        return tex1D<T>(t, p.x);
    case D2:
        return tex2D<T>(t, p.x, p.y);
    case D3:
        return tex3D<T>(t, p.x, p.y, p.z);
    case LAYERED1:
        return tex1DLayered<T>(t, p.x, (int)p.w);
    case LAYERED2:
        return tex2DLayered<T>(t, p.x, p.y, (int)p.w);
    case CUBE:
        return texCubemap<T>(t, p.x, p.y, p.z);
    case CUBES:
        return texCubemapLayered<T>(t, p.x, p.y, p.z, (int)p.w);
    case GATHER0:
        return tex2Dgather<T>(t, p.x, p.y, 0);
    case GATHER2:
        return tex2Dgather<T>(t, p.x, p.y, 2);
    case LEVEL1:
        return tex1DLod<T>(t, p.x, p.w);
    case LEVEL2:
        return tex2DLod<T>(t, p.x, p.y, p.w);
    case LEVEL3:
        return tex3DLod<T>(t, p.x, p.y, p.z, p.w);
    default:
        return tex2DGrad<T>(t, p.x, p.y, {exp2f(p.w) / 8, 0}, {0, 1 / 64.f});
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
            : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)
            : "l"(t), "f"(p.x), "f"(p.y));
    else if (how == WHOLE)
        asm("tex.2d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
            : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)
            : "l"(t), "r"((int)p.x), "r"((int)p.y));
    else if (how == HALVES)
        asm("tex.2d.v2.f16x2.f32 {%0, %1}, [%2, {%3, %4}];"
            : "=r"(r.x), "=r"(r.y)
            : "l"(t), "f"(p.x), "f"(p.y));
    else
        asm("txq.width.b32 %0, [%3]; txq.height.b32 %1, [%3]; txq.depth.b32 %2, [%3];"
            : "=r"(r.x), "=r"(r.y), "=r"(r.z)
            : "l"(t));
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
    case D1:
        writes ? surf1Dwrite(value, s, x, mode) : surf1Dread(&value, s, x, mode);
        break;
    case D2:
        writes ? surf2Dwrite(value, s, x, y, mode) : surf2Dread(&value, s, x, y, mode);
        break;
    case D3:
        writes ? surf3Dwrite(value, s, x, y, z, mode) : surf3Dread(&value, s, x, y, z, mode);
        break;
    case LAYERED1:
        writes ? surf1DLayeredwrite(value, s, x, z, mode)
               : surf1DLayeredread(&value, s, x, z, mode);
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
        : "=r"(r->x), "=r"(r->y), "=r"(r->z)
        : "l"(s));
}

__global__ void read_outside(cudaSurfaceObject_t s, int x, uint4 *r) {
    r->x = surf2Dread<unsigned>(s, x, 0);
}
