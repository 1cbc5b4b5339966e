#include "doctor/program.h"

#include "base/entry.h"
#include "base/system.h"
#include "doctor/child.h"
#include "doctor/image.h"
#include "doctor/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

// A framework's libraries hold gigabytes of code. What is left after this long stays unread.
enum { READING_SECONDS = 10 };
// A module without functions is smaller, and must be recognised so that it is not judged.
enum { ALWAYS_READ_SIZE = 4096 };

typedef struct {
    ts_program *program;
    const char *path;
    ts_arena *unpacked;
    double deadline;
} survey;

static void close_file(void *elf) {
    elf_end(*(Elf **)elf);
}

static ts_error open_file(const char *path, Elf **elf) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return ts_error_of(strerror(errno));
    struct stat status;
    elf_version(EV_CURRENT);
    bool is_regular = !fstat(file, &status) && S_ISREG(status.st_mode);
    *elf = is_regular ? elf_begin(file, ELF_C_READ_MMAP, NULL) : NULL;
    elf_cntl(*elf, ELF_C_FDREAD);
    close(file);
    return ts_error_of(*elf ? NULL : is_regular ? "it is damaged" : "it is not a regular file");
}

static cuda_section whole_file(Elf *elf) {
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &size);
    return (cuda_section){bytes, size};
}

ts_error ts_check_program_file(const char *path) {
    Elf *elf = NULL;
    TS_ON_EXIT(close_file, &elf);
    ts_error error = open_file(path, &elf);
    if (!error && elf_kind(elf) != ELF_K_ELF && !ts_is_fatbin(whole_file(elf)))
        error = ts_errorf("it is not an ELF file");
    return !error ? NULL
                  : ts_errorf("Cannot read %s: %s. Name the executable, shared library or object "
                              "file that holds the kernels.",
                              ts_fit(path, 200), ts_message(error));
}

bool ts_is_emulated(const ts_strings *files) {
    TS_EACH (path, *files) {
        Elf *elf = NULL;
        TS_ON_EXIT(close_file, &elf);
        if (!open_file(*path, &elf) && cuda_section_named(elf, "tilescope_runtime"))
            return true;
    }
    return false;
}

ts_error ts_add_libraries(const char *path, ts_strings *files) {
    ts_child ldd;
    TS_TRY(ts_run_child((const char *[]){"ldd", "--", path, NULL}, NULL, &ldd));
    ts_strings lines = ts_split(ldd.output, "\n");
    TS_EACH (line, lines) {
        const char *arrow = strstr(*line, " => "), *address = strrchr(*line, '(');
        if (arrow && address > arrow + 4)
            ts_add_once(files, ts_trim(arrow + 4, address - (arrow + 4)));
    }
    return NULL;
}

// PTX 7.0 came with CUDA 11.0, and they have kept step, except that CUDA 12.6 brought no new PTX.
ts_release ts_release_for_ptx(const ts_image *image) {
    return ts_release_of(image->major + 4, image->minor + (image->major == 8 && image->minor > 5));
}

static const ts_image *image_to_read(const ts_images *images, uint32_t architecture) {
    const ts_image *chosen = ts_image_for(images, architecture);
    if (chosen)
        return chosen;
    TS_EACH (image, *images)
        if (image->kind == TS_CUBIN || (image->kind == TS_PTX && !chosen))
            chosen = image;
    return chosen;
}

static void add_module(const survey *survey, ts_embedded_module module) {
    if (!module.is_read || module.functions.count)
        *TS_PUSH(ts_scratch, survey->program->modules) = module;
}

static void read_module(const survey *survey, ts_images images) {
    ts_program *program = survey->program;
    ts_embedded_module module = {.file = survey->path, .images = images};
    const ts_image *image = image_to_read(&images, program->architecture);
    if (image && (image->unpacked_size < ALWAYS_READ_SIZE || ts_now() < survey->deadline)) {
        cuda_section code = ts_unpack_image(survey->unpacked, image);
        if (code.bytes && program->wanted_variable)
            ts_find_variables(survey->unpacked, code, image->kind == TS_PTX, program);
        module.is_read = code.bytes && (image->kind == TS_PTX ? ts_read_ptx : ts_read_cubin)(
                                           survey->unpacked, code, &module, program);
        if (!module.is_read)
            ts_add_once(&program->damaged, survey->path);
        ts_arena_clear(survey->unpacked);
    }
    TS_EACH (each, images) {
        each->payload = (cuda_section){0};
        if (each->kind == TS_PTX && !module.toolkit)
            module.toolkit = ts_release_for_ptx(each);
    }
    add_module(survey, module);
}

static ts_error read_fatbins(const survey *survey, cuda_section bytes) {
    for (cuda_reader reader = cuda_read_section(bytes); cuda_has_more(&reader);) {
        TS_TRY(ts_check_interrupt());
        ts_images images = {0};
        if (!ts_take_fatbin(&reader, &images)) {
            ts_add_once(&survey->program->damaged, survey->path);
            break;
        }
        if (images.count)
            read_module(survey, images);
    }
    return NULL;
}

static void read_bare_cubin(const survey *survey, const GElf_Ehdr *header, cuda_section bytes) {
    ts_images images = {0};
    *TS_PUSH(ts_scratch, images) = (ts_image){.kind = TS_CUBIN,
                                              .architecture = cuda_architecture_of(header),
                                              .suffix = "",
                                              .payload = bytes,
                                              .unpacked_size = bytes.size};
    read_module(survey, images);
}

static ts_error read_file(const survey *survey, bool wants_cubins) {
    Elf *elf = NULL;
    TS_ON_EXIT(close_file, &elf);
    if (open_file(survey->path, &elf))
        return NULL;
    GElf_Ehdr header;
    bool is_elf = gelf_getehdr(elf, &header);
    if (wants_cubins != (is_elf && header.e_machine == EM_CUDA))
        return NULL;
    if (wants_cubins) {
        read_bare_cubin(survey, &header, whole_file(elf));
        return NULL;
    }
    if (!is_elf)
        return ts_is_fatbin(whole_file(elf)) ? read_fatbins(survey, whole_file(elf)) : NULL;
    // With -rdc, the second section is the input of the device link and the first its result.
    Elf_Scn *section =
        cuda_section_named(elf, ".nv_fatbin") ?: cuda_section_named(elf, "__nv_relfatbin");
    cuda_section fatbins = cuda_section_bytes(section);
    // The section table comes last, so a file that was cut short has none.
    if (section ? !fatbins.bytes : header.e_shoff && !elf_nextscn(elf, NULL))
        ts_add_once(&survey->program->damaged, survey->path);
    return read_fatbins(survey, fatbins);
}

static bool is_nvidia_library(const char *path) {
    static const char *const prefixes[] = {
        "libcuda.",  "libcudadebugger.", "libcudart", "libcublas",   "libcudnn",    "libcufft",
        "libcufile", "libcupti",         "libcurand", "libcusolver", "libcusparse", "libcutensor",
        "libnccl",   "libnpp",           "libnvidia", "libnvjpeg",   "libnvrtc",    "libnvshmem"};
    for (size_t index = 0; index < TS_COUNT(prefixes); index++)
        if (ts_starts_with(basename(path), prefixes[index]))
            return true;
    return false;
}

static ts_error read_files(survey *survey, const ts_strings *files, bool wants_cubins) {
    TS_EACH (path, *files) {
        survey->path = *path;
        if (path == files->items || !is_nvidia_library(*path))
            TS_TRY(read_file(survey, wants_cubins));
    }
    return NULL;
}

ts_error ts_read_program(const ts_strings *files, ts_program *program) {
    survey survey = {program, NULL, ts_arena_child(ts_scratch), ts_now() + READING_SECONDS};
    TS_TRY(read_files(&survey, files, false));
    program->is_bare_cubins = !program->modules.count;
    return program->is_bare_cubins ? read_files(&survey, files, true) : NULL;
}
