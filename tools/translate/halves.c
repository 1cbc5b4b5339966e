// Writes the common instructions on f16 and f16x2 that round to nearest. They compute in floats,
// which have so many more digits that a sum or a product can be rounded twice without harm.
#include "tools/translate/x86.h"

static void widen(x86_writer *job, size_t operand, int cpu) {
    x86_load(job, translate_operand(job->step, operand), job->step->type.size, RAX);
    EMIT("movd %%eax, %1$s\nvcvtph2ps %1$s, %1$s", x86_name(cpu, 4));
}

// Each NaN in xmm0 becomes a GPU's, in which every bit is set but the sign.
static void replace_nans(x86_writer *job) {
    EMIT("vcmpunordps %%xmm0, %%xmm0, %%xmm1\norps %%xmm1, %%xmm0\npslld $31, %%xmm1\n"
         "xorps %%xmm1, %%xmm0");
}

static void store_narrowed(x86_writer *job) {
    replace_nans(job);
    EMIT("vcvtps2ph $0, %%xmm0, %%xmm0\nmovd %%xmm0, %%eax");
    x86_store(job, RAX, translate_operand(job->step, 0));
}

static void write_binary(x86_writer *job) {
    widen(job, 1, XMM0);
    widen(job, 2, XMM1);
    EMIT("%sps %%xmm1, %%xmm0", job->step->ptx->name);
    store_narrowed(job);
}

static void write_narrowing(x86_writer *job) {
    x86_load(job, translate_operand(job->step, 1), 4, RAX);
    EMIT("movd %%eax, %%xmm0");
    store_narrowed(job);
}

static void write_widening(x86_writer *job) {
    widen(job, 1, XMM0);
    replace_nans(job);
    x86_store(job, XMM0, translate_operand(job->step, 0));
}

bool x86_write_half(x86_writer *job, const translated_step *step) {
    void (*write)(x86_writer * job) = NULL;
    bool is_single = translate_has(step, "f16");
    // Every CPU that has FMA can convert halves.
    if (!(is_single || translate_has(step, "f16x2")) || !x86_has_only(step, "rn") ||
        !__builtin_cpu_supports("fma"))
        return false;
    if (translate_is(step, "add") || translate_is(step, "sub") || translate_is(step, "mul"))
        write = x86_has_scalars(step, 3) && !translate_has(step, "f32") ? write_binary : NULL;
    else if (translate_is(step, "cvt") && is_single && translate_has(step, "f32") &&
             x86_has_scalars(step, 2) &&
             translate_operand(step, 0).reg->size == step->first_type.size)
        write = step->type.size == 4 ? write_narrowing : write_widening;
    if (write && job)
        write(job);
    return write;
}
