// The CUDA target's readers. ASan cannot see the end of a section inside a mapped file, so each
// kind of section is also a target by itself.
#include "fuzz.h"

#include "code/assertions.h"
#include "code/call_frames.h"
#include "code/debug_members.h"
#include "code/lines.h"
#include "code/mbarrier_sites.h"
#include "code/reader.h"
#include "code/register_map.h"
#include "ptx/homes.h"
#include "ptx/shared_layout.h"
#include "symbols/cubins.h"
#include "symbols/inlining.h"
#include "targets/cuda/loops.h"
#include "tilescope/session.h"

enum { MOST_FUNCTIONS = 4, MOST_STEPS = 8 };

static const cuda_function *stand_in;

// The linker's --wrap sends the readers here.
const cuda_function *__real_cuda_function_at(uint64_t pc);
const cuda_function *__wrap_cuda_function_at(uint64_t pc) {
    if (!stand_in)
        return __real_cuda_function_at(pc);
    return pc >= stand_in->start && pc < stand_in->end ? stand_in : NULL;
}

static void question_sections(const cuda_function *function, uint64_t pc) {
    cuda_frame_layout layout;
    if (cuda_layout_at(function, pc, &layout))
        REQUIRE(layout.base_register < SASS_REGISTERS);
    cuda_piece pieces[2];
    cuda_map_register(function, "%r1", pc, pieces);
    cuda_listed_home entries[] = {{function->start, pc, "%r1"}, {pc, function->end, "%r2"}};
    cuda_proven_homes(function, (cuda_location_list){entries, TS_COUNT(entries)}, pc,
                      &(ts_strings){0});
    ts_frames frames = {0};
    (void)ts_inline_chain(function, pc, &frames); // It may refuse damaged debug info.
    TS_EACH (frame, frames) {
        ts_keep(ts_scratch, frame->function);
        ts_keep(ts_scratch, frame->file);
    }
}

static void question_code(const cuda_function *function, uint64_t pc) {
    cuda_flow_at(pc);
    cuda_spin_at(pc);
    uint64_t barrier = cuda_barrier_behind(pc);
    REQUIRE(!barrier || (barrier >= function->start && barrier < pc));
    cuda_registers_survive(function->start, pc, 4, 2);
}

static void question(const cuda_function *function) {
    ts_end_stop();
    uint64_t count = (function->end - function->start) / CUDA_INSTRUCTION_SIZE;
    for (uint64_t index = 0; index < count; index += count / MOST_STEPS + 1) {
        uint64_t pc = function->start + index * CUDA_INSTRUCTION_SIZE;
        question_sections(function, pc);
        question_code(function, pc);
    }
    cuda_survey_code(&(cuda_survey){0}, function->start);
    cuda_dead_end(function->start);
    cuda_last_exit(function->start);
    cuda_find_mbarrier_sites(function);
}

// These need a whole cubin.
static void question_symbols(const cuda_function *function) {
    size_t calls = 0;
    CUDA_EACH_ADDRESS (pc, function->start, function->end) {
        cuda_instruction_kind kind = cuda_decode(function, pc).kind;
        if ((kind == CUDA_CALL || kind == CUDA_INDIRECT) && calls++ < MOST_STEPS)
            cuda_assertion_at(function, pc, &(cuda_assertion){0});
    }
    cuda_shared_variables shared = cuda_shared_variables_of(ts_scratch, function);
    TS_EACH (each, shared)
        cuda_member_at(function->module, each->symbol, 8, 8);
}

// The input is a function's address, its name, and then the section.
static void question_section(fuzz_input input, cuda_module *module, cuda_section *section) {
    static const uint8_t code[64 * CUDA_INSTRUCTION_SIZE];
    cuda_reader reader = cuda_read_section((cuda_section){input.bytes, input.size});
    uint64_t start = cuda_take_fixed(&reader, 8);
    const char *symbol = cuda_take_string(&reader);
    if (reader.failed || start > INT64_MAX)
        return;
    size_t size = reader.end - reader.at;
    *section = (cuda_section){ts_copy(ts_scratch, reader.at, size), size};
    stand_in = &(cuda_function){module, symbol, start, start + sizeof code, code};
    ts_end_stop();
    for (uint64_t pc = start; pc < stand_in->end; pc += sizeof code / MOST_STEPS)
        question_sections(stand_in, pc);
    stand_in = NULL;
}

void fuzz_lines(fuzz_input input) {
    cuda_module module = {.strings = {input.bytes, input.size}};
    question_section(input, &module, &module.lines);
}

void fuzz_call_frames(fuzz_input input) {
    cuda_module module = {0};
    question_section(input, &module, &module.call_frames);
}

void fuzz_register_map(fuzz_input input) {
    cuda_module module = {0};
    question_section(input, &module, &module.register_map);
}

void fuzz_code(fuzz_input input) {
    static const uint32_t architectures[] = {75, 90};
    enum { START = 0x10000 };
    for (size_t index = 0; index < TS_COUNT(architectures); index++) {
        cuda_reference call = {START + CUDA_INSTRUCTION_SIZE, START};
        cuda_module module = {.references = {&call, 1}, .architecture = architectures[index]};
        cuda_function function = {&module, "f", START, START + input.size, input.bytes, true};
        module.functions.items = &function;
        module.functions.count = 1;
        question(stand_in = &function);
    }
    stand_in = NULL;
}

// A loaded cubin, and then an address in it.
void fuzz_cubin(fuzz_input input) {
    uint64_t pc;
    if (input.size < sizeof pc)
        return;
    input.size -= sizeof pc;
    memcpy(&pc, input.bytes + input.size, sizeof pc);
    const char *path = fuzz_file(input);
    ts_use_cubins((ts_paths){&path, 1});
    const cuda_function *found = cuda_function_at(pc);
    for (size_t index = 0; found && index < TS_MIN(found->module->functions.count, MOST_FUNCTIONS);
         index++) {
        question(&found->module->functions.items[index]);
        question_symbols(&found->module->functions.items[index]);
    }
    ts_end_owner(&ts_this_session()->code);
    ts_end_owner(&ts_this_session()->process);
}
