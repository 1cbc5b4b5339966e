// The PTX parser, and the map of a cubin's gates.
#include "fuzz.h"

#include "code/gate_spans.h"
#include "code/reader.h"
#include "code/sass.h"
#include "code/sass_registers.h"
#include "gates/code_map.h"
#include "ptx/flow.h"

static void question_function(const ts_ptx_module *module, const ts_ptx_function *function) {
    uint32_t reached = function->begin;
    TS_EACH (each, function->statements) {
        size_t index = each - function->statements.items;
        // Text is inserted at these offsets.
        REQUIRE(reached <= each->begin && each->begin < each->end);
        reached = each->end;
        if (each->kind == TS_PTX_LABEL)
            REQUIRE(ts_ptx_find_label(function, index, each->name));
        TS_EACH (operand, each->operands) {
            REQUIRE(*operand->text);
            const ts_ptx_variable *found =
                operand->name ? ts_ptx_find(module, function, index, operand->name) : NULL;
            REQUIRE(!found || ts_starts_with(operand->name, found->name));
        }
    }
    REQUIRE(reached < function->end && function->end <= module->length);
    cuda_ptx flow;
    if (cuda_follow_ptx(ts_scratch, function, &flow))
        TS_EACH (step, flow.steps)
            REQUIRE(step->target < flow.steps.count && step->written < flow.registers.count);
}

void fuzz_ptx_parser(fuzz_input input) {
    ts_ptx_module module;
    if (fuzz_is_refusal(ts_parse_ptx(ts_scratch, (const char *)input.bytes, input.size, &module)))
        return;
    TS_EACH (function, module.functions)
        question_function(&module, function);
    TS_EACH (section, module.sections)
        REQUIRE(section->begin <= section->end && section->end < input.size);
}

static cuda_section take_section(cuda_reader *reader) {
    cuda_reader part = cuda_take_part(reader, cuda_take_fixed(reader, 2));
    size_t size = part.failed ? 0 : part.end - part.at;
    return (cuda_section){ts_copy(ts_scratch, part.at, size), size};
}

// A function's address, and then its code, the PTX and the table of its lines, each after its size.
void fuzz_gate_map(fuzz_input input) {
    cuda_reader reader = cuda_read_section((cuda_section){input.bytes, input.size});
    uint64_t start = cuda_take_fixed(&reader, 8) % INT64_MAX;
    cuda_section code = take_section(&reader);
    cuda_named_section text = {".nv_debug_ptx_txt", take_section(&reader)};
    cuda_module module = {.architecture = 90,
                          .ptx_lines = take_section(&reader),
                          .ptx_texts = {&text, 1},
                          .memory = ts_scratch};
    cuda_function function = {&module, "f", start, start + code.size, code.bytes};
    for (size_t is_debug = 0; is_debug < 2; is_debug++) {
        module.register_map.size = is_debug;
        module.gates = TS_NEW(ts_scratch, cuda_gate_spans, 1);
        CUDA_EACH_ADDRESS (pc, function.start, function.end) {
            ts_gate_position position = ts_gate_at(&function, pc);
            REQUIRE(!position.is_after_trap || cuda_is_trap(&function, pc - CUDA_INSTRUCTION_SIZE));
            REQUIRE(!cuda_decode_own(&function, pc).is_gate || position.where != TS_OWN_CODE);
        }
        cuda_keeps_registers(&function, start, function.end - CUDA_INSTRUCTION_SIZE, 200, 1, true);
    }
}
