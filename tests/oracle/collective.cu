// Runs the instructions in which threads cooperate, and prints a line for each case: its name, a
// colon, and a digest of its results. collective.txt has what an H200 printed.
//
//   collective [--words] [FIRST]
//
// With --words, the results themselves follow each line. A case that faults ends the program, and
// FIRST is the number of cases to skip.
#include "collective/inputs.h"

#include "collective/warps.h"

#include "collective/atomics.h"

#include "collective/copies.h"

#include "collective/matrices.h"

#include "collective/warpgroups.h"

#include "collective/tensors.h"

#include <cstdio>
#include <cudaTypedefs.h>
#include <unistd.h>

using Words = std::vector<uint32_t>;

static bool shows_words;

template <class T> T *on_device(size_t count) {
    T *memory = nullptr;
    cudaMalloc(&memory, count * sizeof(T));
    return memory;
}

static void upload(const void *to, const void *from, size_t words) {
    cudaMemcpy((void *)to, from, words * sizeof(uint32_t), cudaMemcpyHostToDevice);
}

static Words download(const uint32_t *from, size_t count) {
    Words words(count);
    cudaMemcpy(words.data(), from, count * sizeof(uint32_t), cudaMemcpyDeviceToHost);
    return words;
}

template <class Function> Function driver_function(const char *name) {
    void *found = nullptr;
    cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault, nullptr);
    return (Function)found;
}

static CUresult encode(Tensor tensor, void *data, CUtensorMap *map) {
    auto fill = (CUtensorMapFloatOOBfill)tensor.fills_with_nan;
    tensor.strides.push_back(0);
    if (tensor.lower.empty())
        return driver_function<PFN_cuTensorMapEncodeTiled_v12000>("cuTensorMapEncodeTiled")(
            map, tensor.type, tensor.sizes.size(), data, tensor.sizes.data(), tensor.strides.data(),
            tensor.box.data(), tensor.steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, tensor.swizzle,
            CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
    return driver_function<PFN_cuTensorMapEncodeIm2col_v12000>("cuTensorMapEncodeIm2col")(
        map, tensor.type, tensor.sizes.size(), data, tensor.sizes.data(), tensor.strides.data(),
        tensor.lower.data(), tensor.upper.data(), tensor.box[0], tensor.box[1], tensor.steps.data(),
        CU_TENSOR_MAP_INTERLEAVE_NONE, tensor.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
}

static cudaError_t launch(const Case &test, const Arguments &arguments) {
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {(unsigned)test.cluster, 1, 1};
    cudaLaunchConfig_t config = {test.tiles, test.threads, SHARED_WORDS * sizeof(uint32_t) + 2048};
    config.attrs = &cluster, config.numAttrs = test.cluster > 1;
    cudaError_t error = cudaLaunchKernelEx(&config, test.kernel, arguments);
    return error ? error : cudaDeviceSynchronize();
}

struct Changes {
    uint64_t digest = 0;
    std::string text;

    template <class Before> void note(const char *place, const Words &words, Before before) {
        for (size_t at = 0; at < words.size(); at++) {
            if (words[at] == before(at))
                continue;
            digest = (digest ^ digest >> 29 ^ (at << 40 | (uint64_t)*place << 32 | words[at])) *
                     0x9e3779b97f4a7c15;
            char line[40];
            if (shows_words)
                text.append(line,
                            snprintf(line, sizeof line, " %s %zu %08x\n", place, at, words[at]));
        }
    }
};

static bool run(const Case &test, const Arguments &arguments) {
    const uint32_t *a = arrays_of(test.a).data(), *b = arrays_of(test.b).data() + ARRAY_WORDS;
    const uint32_t *c = arrays_of(test.c).data() + 2 * ARRAY_WORDS;
    std::vector<int32_t> numbers = test.numbers;
    numbers.resize(12);
    upload(arguments.a, a, ARRAY_WORDS);
    upload(arguments.b, b, ARRAY_WORDS);
    upload(arguments.c, c, ARRAY_WORDS);
    upload(arguments.numbers, numbers.data(), numbers.size());
    if (!test.tensor.sizes.empty()) {
        CUtensorMap map;
        if (CUresult refusal = encode(test.tensor, arguments.c, &map))
            return printf("refused with %d\n", refusal);
        upload(arguments.map, &map, sizeof map / sizeof(uint32_t));
    }
    if (cudaError_t error = launch(test, arguments))
        return !printf("error %d\n", error);

    Words results = download(arguments.results, 8 * test.threads * test.tiles);
    if (test.is_rounded) {
        // The first warp's first four.
        for (int at = 0; at < 128; at++)
            printf("%.9g%c", bits_of<float>(results[at / 4 * 8 + at % 4]), at < 127 ? ' ' : '\n');
        return true;
    }
    Changes changes;
    changes.note("result", results, [](size_t) { return 0u; });
    changes.note("global", download(arguments.c, ARRAY_WORDS), [&](size_t at) { return c[at]; });
    changes.note("shared", download(arguments.shared, SHARED_WORDS * test.tiles), [&](size_t at) {
        return first_shared(a, b, at / SHARED_WORDS, at % SHARED_WORDS);
    });
    return printf("%016llx\n%s", (unsigned long long)changes.digest, changes.text.c_str());
}

int main(int argc, char **argv) {
    shows_words = argc > 1 && !strcmp(argv[1], "--words");
    size_t first = argc > 1 + shows_words ? atoi(argv[1 + shows_words]) : 0;
    Words metadata = sparse_metadata();
    Arguments arguments = {on_device<uint32_t>(ARRAY_WORDS),
                           on_device<uint32_t>(ARRAY_WORDS),
                           on_device<uint32_t>(metadata.size()),
                           on_device<uint32_t>(ARRAY_WORDS),
                           on_device<uint32_t>(8 * MOST_THREADS),
                           on_device<uint32_t>(SHARED_WORDS * MOST_TILES),
                           on_device<int32_t>(12),
                           on_device<CUtensorMap>(2)};
    upload(arguments.metadata, metadata.data(), metadata.size());
    for (size_t index = first; index < cases.size(); index++) {
        printf("%s: ", cases[index].name.c_str());
        fflush(stdout);
        alarm(10); // A barrier has no clock to look at.
        if (!run(cases[index], arguments))
            return 1;
    }
}
