// Copies through tensor maps of C. A case's numbers are the bytes that it waits for, an offset in
// shared memory, up to five coordinates, and from k7 on the offsets of im2col.
#pragma once

#include "copies.h"

// clang-format off
#define AT1 "[gm, {k2}]"
#define AT2 "[gm, {k2, k3}]"
#define AT3 "[gm, {k2, k3, k4}]"
#define AT4 "[gm, {k2, k3, k4, k5}]"
#define AT5 "[gm, {k2, k3, k4, k5, k6}]"
#define FETCH(rank, mode, at, rest)                                                                \
    "add.u32 i, s, k1; cvt.u16.u32 h0, k7; cvt.u16.u32 h1, k8; cvt.u16.u32 h2, k9;"                \
    "cp.async.bulk.tensor." #rank "d.shared::cluster.global" mode COMPLETES " [i], " at ", [bar]"  \
    rest ";"
#define LOADER(id, ...) KERNEL(id, INIT(1) ALONE(EXPECT(k0) FETCH(__VA_ARGS__)) WAIT)
#define STORER(id, opcode, at)                                                                     \
    KERNEL(id, ALONE("add.u32 i, s, k1;" opcode ".bulk_group " at ", [i];" DRAIN))
#define TILED(rank)                                                                                \
    LOADER(load_##rank, rank, ".tile", AT##rank, "")                                               \
    STORER(store_##rank, "cp.async.bulk.tensor." #rank "d.global.shared::cta", AT##rank)
TILED(1) TILED(2) TILED(3) TILED(4) TILED(5)
LOADER(load_columns_3, 3, ".im2col", AT3, ", {h0}")
LOADER(load_columns_4, 4, ".im2col", AT4, ", {h0, h1}")
LOADER(load_columns_5, 5, ".im2col", AT5, ", {h0, h1, h2}")
STORER(store_columns_4, "cp.async.bulk.tensor.4d.global.shared::cta.im2col_no_offs", AT4)
#define REDUCER(operation)                                                                         \
    STORER(reduce_##operation, "cp.reduce.async.bulk.tensor.2d.global.shared::cta." #operation, AT2)
REDUCER(add) REDUCER(min) REDUCER(max) REDUCER(inc) REDUCER(dec)
STORER(reduce_xor, "cp.reduce.async.bulk.tensor.2d.global.shared::cta.xor.tile", AT2)
KERNEL(load_for_all,
       INIT(1) CLUSTER_SYNC ALONE(EXPECT(k0) "mad.lo.u32 k3, r, 4, k3; mul.lo.u32 k1, r, 256;"
       "prefetch.tensormap [gm]; cp.async.bulk.prefetch.tensor.2d.L2.global " AT2 ";"
       "mov.b16 h3, 3; createpolicy.fractional.L2::evict_first.b64 u, 1.0;"
       "add.u32 i, s, k1; cp.async.bulk.tensor.2d.shared::cluster.global" COMPLETES
       ".multicast::cluster.L2::cache_hint [i], " AT2 ", [bar], h3, u;") WAIT CLUSTER_SYNC)
// It changes a copy of the map in shared memory, and loads through that.
#define REPLACE(field, width, operands)                                                            \
    "tensormap.replace.tile." field ".shared::cta.b1024." width " [k11], " operands ";"
KERNEL(load_after_changes,
       INIT(1) "add.u32 k11, bar, 128; mad.wide.u32 u, t, 4, gm; ld.global.b32 j, [u];"
       "mad.lo.u32 i, t, 4, k11; st.shared.b32 [i], j; bar.sync 0;"
       ALONE(REPLACE("global_address", "b64", "gb") REPLACE("global_dim", "b32", "0, 20")
             REPLACE("global_dim", "b32", "1, 9") REPLACE("global_stride", "b64", "0, 160")
             REPLACE("box_dim", "b32", "1, 6") REPLACE("element_stride", "b32", "1, 2")
             REPLACE("swizzle_mode", "b32", "2") REPLACE("elemtype", "b32", "7")
             REPLACE("fill_mode", "b32", "1") REPLACE("rank", "b32", "1")
             REPLACE("interleave_layout", "b32", "0"))
       "add.u64 gm, gm, 128; tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release"
       ".gpu.sync.aligned [gm], [k11], 128; fence.proxy.tensormap::generic.acquire.gpu [gm], 128;"
       ALONE(EXPECT(k0) FETCH(2, "", AT2, "")) WAIT)
// clang-format on

#define TYPE(name) CU_TENSOR_MAP_DATA_TYPE_##name

                    inline Tensor
    table(CUtensorMapDataType type, cuuint32_t columns, cuuint32_t rows, int swizzle = 0) {
    return {type, {70, 30}, {576}, {columns, rows}, (CUtensorMapSwizzle)swizzle};
}

inline void add_tensor(std::string name, void (*kernel)(Arguments), std::vector<int32_t> numbers,
                       Tensor tensor, Fill fill = BITS) {
    add("tensor " + name, on(fill).with(numbers, tensor), kernel);
}

inline void add_tiled_copies() {
    void (*loads[])(Arguments) = {load_1, load_2, load_3, load_4, load_5};
    void (*stores[])(Arguments) = {store_1, store_2, store_3, store_4, store_5};
    for (int rank = 1, bytes = 32; rank <= 5; rank++) {
        Tensor tensor = {TYPE(UINT32), {14, 5, 4, 3, 3}, {64, 320, 1280, 3840}, {8, 3, 2, 2, 2}};
        tensor.sizes.resize(rank);
        std::string name = std::to_string(rank) + "d";
        add_tensor("load " + name, loads[rank - 1], {bytes, 128, 4, 1, 2, 1, 1}, tensor);
        add_tensor("load before " + name, loads[rank - 1], {bytes, 0, -4, -1, 0, -1, 2}, tensor);
        add_tensor("load past " + name, loads[rank - 1], {bytes, 0, 8, 3, 3, 1, 2}, tensor);
        add_tensor("store " + name, stores[rank - 1], {0, 128, 4, 3, 3, 1, 2}, tensor);
        bytes *= tensor.box[rank % 5];
    }
    add_tensor("store past a row", store_2, {0, 0, 64, 28}, table(TYPE(UINT32), 8, 4));
    add_tensor("store past a row of bytes", store_2, {0, 0, 64, 2}, table(TYPE(UINT8), 32, 4));
    add_tensor("load from outside", load_2, {128, 0, 400, -90}, table(TYPE(UINT8), 32, 4));
    for (int swizzle = 1; swizzle <= 3; swizzle++) {
        int bytes = 16 << swizzle;
        std::string name = " with swizzle " + std::to_string(bytes);
        Tensor tensor = table(TYPE(FLOAT16), bytes / 2, 12, swizzle);
        add_tensor("load" + name, load_2, {12 * bytes, 0, 16, 20}, tensor);
        add_tensor("load to a later row" + name, load_2, {12 * bytes, 384, 0, 1}, tensor);
        add_tensor("store" + name, store_2, {0, 1024, 0, 20}, tensor);
        tensor.box[0] /= 2;
        add_tensor("load of short rows" + name, load_2, {6 * bytes, 0, 8, 1}, tensor);
        add_tensor("store of short rows" + name, store_2, {0, 0, 8, 1}, tensor);
    }
    Tensor stepped = {TYPE(UINT32), {16, 9, 7}, {64, 576}, {8, 5, 6}, {}, {1, 2, 3}};
    add_tensor("load in steps", load_3, {192, 0, 4, 5, -1}, stepped);
    add_tensor("store in steps", store_3, {0, 0, 4, 5, 1}, stepped);
    stepped.steps[0] = 2;
    add_tensor("load in steps along a row", load_3, {96, 0, 4, 5, -1}, stepped);
    add("tensor load with multicast",
        on(BITS).in_clusters(2, 2).with({512, 0, 4, 3}, table(TYPE(UINT32), 16, 4)), load_for_all);
    add_tensor("load after changes", load_after_changes, {192, 0, 8, 5},
               table(TYPE(UINT32), 16, 4));
}

inline void add_typed_copies() {
    const struct {
        const char *name;
        CUtensorMapDataType type;
        int size;
        Fill fill;
    } floats[] = {
        {"f16", TYPE(FLOAT16), 2, EDGE_F16},   {"bf16", TYPE(BFLOAT16), 2, EDGE_BF16},
        {"f32", TYPE(FLOAT32), 4, EDGE_F32},   {"ftz.f32", TYPE(FLOAT32_FTZ), 4, EDGE_F32},
        {"tf32", TYPE(TFLOAT32), 4, EDGE_F32}, {"ftz.tf32", TYPE(TFLOAT32_FTZ), 4, EDGE_F32},
        {"f64", TYPE(FLOAT64), 8, EDGE_F64}};
    for (auto [word, type, size, fill] : floats) {
        std::string name = word;
        Tensor tensor = table(type, 32, 16);
        add_tensor("store of " + name, store_2, {0, 0, 8, 1}, tensor, fill);
        add_tensor("add of " + name, reduce_add, {0, 0, 8, 1}, tensor, fill);
        if (size == 2)
            add_tensor("min of " + name, reduce_min, {0, 0, 8, 1}, tensor, fill);
        tensor.fills_with_nan = true;
        add_tensor("load of " + name, load_2, {512 * size, 0, 8, -1}, tensor, fill);
    }
    add_tensor("load of ties in tf32", load_2, {256}, table(TYPE(TFLOAT32), 16, 4), TF32_TIES);
    add_tensor("add of u64", reduce_add, {0, 0, 8, 28}, table(TYPE(UINT64), 8, 4, 2));
    add_tensor("min of s32", reduce_min, {0, 0, 8, 1}, table(TYPE(INT32), 8, 4));
    add_tensor("max of u32", reduce_max, {0, 0, 8, 1}, table(TYPE(UINT32), 8, 4));
    add_tensor("max of s64", reduce_max, {0, 0, 8, 1}, table(TYPE(INT64), 8, 4));
    add_tensor("xor of u32", reduce_xor, {0, 0, 8, 1}, table(TYPE(UINT32), 8, 4));
    add_tensor("inc of u32", reduce_inc, {0, 0, 8, 1}, table(TYPE(UINT32), 8, 4), FEW);
    add_tensor("dec of u32", reduce_dec, {0, 0, 8, 1}, table(TYPE(UINT32), 8, 4), FEW);
}

inline void add_column_copies() {
    Tensor line = {TYPE(UINT32), {12, 7, 3}, {48, 336}, {8, 16}};
    line.lower = {-1}, line.upper = {-1};
    add_tensor("im2col 3d", load_columns_3, {512, 0, 8, 2, 1, 0, 0, 2}, line);
    Tensor image = {TYPE(UINT32), {8, 7, 5, 3}, {32, 224, 1120}, {8, 48}};
    image.lower = {-1, 0}, image.upper = {-1, -2};
    add_tensor("im2col 4d", load_columns_4, {1536, 0, 0, -1, 0, 0, 0, 1, 2}, image);
    image.steps = {1, 2, 2, 1}, image.swizzle = CU_TENSOR_MAP_SWIZZLE_32B;
    add_tensor("im2col 4d in steps", load_columns_4, {1536, 0, 0, 1, 2, 0, 0, 2, 1}, image);
    image.steps = {1, 1, 1, 1}, image.lower = {0, 0}, image.upper = {0, 0};
    add_tensor("im2col store", store_columns_4, {0, 0, 0, 3, 1, 1}, image);
    Tensor volume = {TYPE(UINT32), {4, 4, 3, 3, 2}, {16, 64, 192, 576}, {4, 64}};
    volume.lower = {-1, 0, -1}, volume.upper = {0, -1, -1};
    add_tensor("im2col 5d", load_columns_5, {1024, 0, 0, 0, 1, -1, 0, 1, 0, 2}, volume);
}

inline void add_mistakes() {
    add_tensor("with a short row", load_2, {32}, table(TYPE(UINT8), 8, 4));
    add_tensor("with a long box", load_2, {4112}, table(TYPE(UINT8), 16, 257));
    add_tensor("wider than its swizzle", load_2, {256}, table(TYPE(UINT8), 64, 4, 1));
    add_tensor("with an odd stride", load_2, {64}, {TYPE(UINT8), {70, 30}, {72}, {16, 4}});
    add_tensor("with no rows", load_2, {64}, {TYPE(UINT8), {70, 0}, {80}, {16, 4}});
    add_tensor("with rows that overlap", load_2, {64}, {TYPE(UINT8), {70, 30}, {16}, {16, 4}});
    add_tensor("with a stride of 0", load_2, {64}, {TYPE(UINT8), {70, 30}, {0}, {16, 4}});
    Tensor integers = table(TYPE(UINT8), 16, 4);
    integers.fills_with_nan = true;
    add_tensor("of integers with NaNs", load_2, {64}, integers);
    add_tensor("load from an odd column", load_2, {128, 0, 3, 1}, table(TYPE(UINT32), 8, 4));
    add_tensor("store before the first row", store_2, {0, 0, 0, -1}, table(TYPE(UINT32), 8, 4));
    add_tensor("load to an odd address", load_2, {128, 16, 0, 1}, table(TYPE(UINT32), 8, 4));
}

static bool added_tensors =
    (add_tiled_copies(), add_typed_copies(), add_column_copies(), add_mistakes(), true);

CASE("mbarrier with too many arrivals", on(BITS),
     INIT(1) ALONE("mbarrier.arrive.shared.b64 _, [bar], 2;"
                   "mbarrier.test_wait.parity.shared.b64 p, [bar], 0;" NOTE(d0)))
