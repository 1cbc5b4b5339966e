// The work of speed.cu's first three kernels, in plain loops.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

static void product(const float *a, const float *b, float *c, int n) {
    for (int y = 0; y < n; y += 16)
        for (int x = 0; x < n; x += 16)
            for (int k0 = 0; k0 < n; k0 += 16)
                for (int i = y; i < y + 16; i++)
                    for (int j = x; j < x + 16; j++) {
                        float sum = c[i * n + j];
                        for (int k = k0; k < k0 + 16; k++)
                            sum += a[i * n + k] * b[k * n + j];
                        c[i * n + j] = sum;
                    }
}

static void reduce(const float *a, float *c, size_t count) {
    for (size_t tile = 0; tile < count / 256; tile++) {
        float s[256];
        for (int t = 0; t < 256; t++)
            s[t] = a[tile * 256 + t];
        for (int d = 128; d; d /= 2)
            for (int t = 0; t < d; t++)
                s[t] += s[t + d];
        c[tile] = s[0];
    }
}

int main(int, char **arguments) {
    std::string kernel = arguments[1];
    int n = atoi(arguments[2]);
    size_t count = (size_t)n * n;
    std::vector<float> a(count, 1.f), b(count, 1.f), c(count);
    // The compiler must neither know the input nor drop the output.
    asm volatile("" ::"r"(a.data()), "r"(b.data()) : "memory");
    if (kernel == "product")
        product(a.data(), b.data(), c.data(), n);
    else if (kernel == "reduce")
        reduce(a.data(), c.data(), count);
    else
        for (size_t i = 0; i < count; i++)
            c[i] = a[i] + b[i];
    asm volatile("" ::"r"(c.data()) : "memory");
    printf("%g\n", c[0]);
}
