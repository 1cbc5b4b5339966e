#include "gates/source.h"

#include "base/log.h"
#include "code/kernels.h"
#include "ptx/embedded.h"
#include "tilescope/cubin_with_ptx.h"

static const char DAMAGED[] = "a damaged image", RELOCATABLE[] = "relocatable code",
                  UNREADABLE[] = "PTX that Tilescope cannot read", TOO_LARGE[] = "too large";

static bool refuse(ts_gate_source *source, const char *reason) {
    source->refusal = source->refusal ?: reason;
    return false;
}

static bool refuse_unreadable(ts_gate_source *source, ts_error error) {
    if (ts_is_logging)
        ts_log("gates: %s", error->message);
    return refuse(source, UNREADABLE);
}

static void read_options(ts_gate_source *source, const char *options) {
    ts_read_ptxas_options(options, &source->options);
    if (source->options.refused)
        refuse(source, ts_format("built with ptxas's %s", ts_excerpt(source->options.refused)));
}

// The word is not inside a comment that began on its line.
static const char *find_directive(const char *text, const char *from, const char *word) {
    for (const char *at = from; (at = strstr(at, word)); at++) {
        const char *start = at;
        while (start > text && start[-1] != '\n' && start[-1] != ';' && at - start < 200)
            start--;
        if (!memmem(start, at - start, "//", 2))
            return at + strlen(word);
    }
    return NULL;
}

// This needs no parsing, so it also names the kernels of PTX that cannot be parsed.
static void skim(ts_gate_source *source) {
    const char *text = source->text, *target = find_directive(text, text, ".target");
    source->options.is_debug |= target && memmem(target, strcspn(target, "\n/"), "debug", 5);
    if (source->cubin.bytes)
        return;
    for (const char *at = text; (at = find_directive(text, at, ".entry"));) {
        at = ts_skip_space(at);
        size_t length = strcspn(at, "({;. \t\r\n");
        *TS_PUSH(ts_scratch, source->kernels) = ts_substring(ts_scratch, at, length);
    }
}

bool ts_unpack_source(ts_gate_source *source) {
    if (source->text)
        return true;
    if (!source->packed) {
        ts_error error = ts_rebuild_ptx(source->cubin, &source->text);
        return !error || refuse_unreadable(source, error);
    }
    if (source->packed->unpacked_size > TS_LARGEST_GATED_PTX)
        return refuse(source, TOO_LARGE);
    source->text = (const char *)ts_unpack_image(ts_scratch, source->packed).bytes;
    if (!source->text)
        return refuse(source, DAMAGED);
    skim(source);
    return true;
}

cuda_section ts_peek_at_source(ts_gate_source *source) {
    if (!source->text && !source->packed)
        return ts_embedded_ptx(cuda_read_elf(source->cubin));
    const char *text = ts_unpack_source(source) ? source->text : "";
    return (cuda_section){(const uint8_t *)text, strlen(text)};
}

static const ts_image *ptx_of(const ts_images *images, const ts_image *cubin,
                              const cuda_build_notes *notes) {
    TS_EACH (image, *images)
        if (image->kind == TS_PTX && image->architecture == notes->ptx_architecture &&
            ts_equal(image->suffix, cubin->suffix))
            return image;
    return NULL;
}

static const char *why_no_ptx(const ts_images *images, const cuda_build_notes *notes) {
    TS_EACH (image, *images)
        if (image->kind == TS_PTX)
            return ts_format("no PTX of its build, only %s", ts_image_name(image));
    return notes->is_linked ? "linked code with no PTX" : "no PTX";
}

// `chosen` is NULL for a cubin that came in no fatbin.
static void use_cubin(ts_gate_source *source, cuda_section cubin, const ts_images *images,
                      const ts_image *chosen) {
    Elf *elf = cuda_read_elf(cubin);
    cuda_kernels kernels;
    if (!elf || !cuda_read_kernels(ts_scratch, cubin, &kernels)) {
        refuse(source, DAMAGED);
        return;
    }
    source->cubin = cubin;
    TS_EACH (kernel, kernels)
        *TS_PUSH(ts_scratch, source->kernels) = kernel->symbol;
    cuda_build_notes notes = cuda_notes_of(elf);
    source->options.is_debug |= notes.is_debug;
    source->packed = chosen ? ptx_of(images, chosen, &notes) : NULL;
    read_options(source, source->packed ? source->packed->options : "");
    read_options(source, notes.options);
    // Once code has been moved, the ranges of its variables no longer lead back to the PTX.
    bool has_moved_variables = notes.is_debug && ts_optimisation_level(&source->options);
    size_t held = has_moved_variables ? 0 : ts_embedded_ptx(elf).size;
    if (notes.is_relocatable)
        refuse(source, RELOCATABLE);
    else if (!source->packed && !source->text && !held)
        refuse(source, why_no_ptx(images, &notes));
    else if (TS_MAX(held, source->packed ? source->packed->unpacked_size : 0) >
             TS_LARGEST_GATED_PTX)
        refuse(source, TOO_LARGE);
}

bool ts_is_cubin_with_ptx(cuda_section image) {
    return image.size >= sizeof(ts_cubin_with_ptx) &&
           !memcmp(image.bytes, TS_CUBIN_WITH_PTX, sizeof TS_CUBIN_WITH_PTX);
}

static void use_cubin_with_ptx(ts_gate_source *source, cuda_section image) {
    cuda_reader reader = cuda_read_section(image);
    cuda_take_part(&reader, offsetof(ts_cubin_with_ptx, cubin_size));
    cuda_reader cubin = cuda_take_part(&reader, cuda_take_fixed(&reader, sizeof(uint64_t)));
    const char *options = cuda_take_string(&reader);
    source->text = cuda_take_string(&reader);
    if (reader.failed || image.size > TS_LARGEST_GATED_PTX) {
        refuse(source, reader.failed ? DAMAGED : TOO_LARGE);
        return;
    }
    read_options(source, options);
    use_cubin(source, (cuda_section){cubin.at, cubin.end - cubin.at}, &(ts_images){0}, NULL);
}

static void use_fatbin(ts_gate_source *source, cuda_section fatbin, uint32_t architecture,
                       bool ignores_cubins, const char *options) {
    cuda_reader reader = cuda_read_section(fatbin);
    ts_images all = {0}, images = {0};
    bool has_lto = false, is_sound = ts_take_fatbin(&reader, &all);
    TS_EACH (image, all) {
        has_lto |= image->kind == TS_LTO;
        if (image->kind != TS_CUBIN || !ignores_cubins)
            *TS_PUSH(ts_scratch, images) = *image;
    }
    const ts_image *chosen = is_sound ? ts_image_for(&images, architecture) : NULL;
    if (!chosen) {
        refuse(source, !is_sound ? DAMAGED : has_lto ? "LTO-IR" : "no code for this GPU");
    } else if (chosen->kind == TS_CUBIN) {
        use_cubin(source, ts_unpack_image(ts_scratch, chosen), &images, chosen);
    } else {
        source->packed = chosen;
        ts_unpack_source(source);
        read_options(source, chosen->options);
        read_options(source, options);
    }
}

ts_gate_source ts_find_gate_source(cuda_section image, uint32_t architecture, bool ignores_cubins,
                                   const char *options) {
    ts_gate_source source = {0};
    if (ts_is_fatbin(image)) {
        use_fatbin(&source, image, architecture, ignores_cubins, options);
    } else if (ts_is_cubin_with_ptx(image)) {
        use_cubin_with_ptx(&source, image);
    } else if (!image.size || *image.bytes == ELFMAG0) {
        use_cubin(&source, image, &(ts_images){0}, NULL);
    } else if (image.size > TS_LARGEST_GATED_PTX) {
        refuse(&source, TOO_LARGE);
    } else {
        source.text = ts_substring(ts_scratch, (const char *)image.bytes, image.size);
        skim(&source);
        read_options(&source, options);
    }
    return source;
}

// The driver supplies these to any module.
static bool is_system_call(const char *name) {
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail", "__profile"};
    for (size_t index = 0; index < TS_COUNT(names); index++)
        if (ts_equal(name, names[index]))
            return true;
    return ts_starts_with(name, "__cuda_syscall");
}

// The driver could not link it alone, and a driver call that fails prints warnings.
static const char *why_incomplete(const ts_ptx_module *module) {
    ts_map defined = {0};
    const char *reason = NULL;
    TS_EACH (function, module->functions)
        if (function->has_body)
            *ts_map_at(ts_scratch, &defined, function->name, strlen(function->name)) = function;
    TS_EACH (function, module->functions) {
        const char *name = function->name;
        if (*ts_map_at(ts_scratch, &defined, name, strlen(name)) || is_system_call(name))
            continue;
        if (ts_starts_with(name, "cudaLaunchDevice") || ts_starts_with(name, "__cudaCDP2Launch"))
            return "device-side launches";
        reason = RELOCATABLE;
    }
    TS_EACH (variable, module->variables)
        if (variable->is_extern && !ts_equal(variable->space, "shared"))
            reason = RELOCATABLE;
    return reason;
}

static bool parse(ts_gate_source *source, const char *text, ts_ptx_module *module) {
    ts_error error = ts_parse_ptx(ts_scratch, text, strlen(text), module);
    return !error || refuse_unreadable(source, error);
}

bool ts_parse_source(ts_gate_source *source, ts_ptx_module *module) {
    if (!ts_unpack_source(source) || !parse(source, source->text, module))
        return false;
    const char *reason = why_incomplete(module);
    if (reason)
        return refuse(source, reason);
    return !source->options.never_fuses || parse(source, ts_print_unfused(module), module);
}
