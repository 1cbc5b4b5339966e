// Follows the value of a load through its function, to tell the race detector what it is for.
#include "tools/translate/x86.h"

#include "ptx/flow.h"

// Past this many steps, nothing is known.
enum { MOST_STEPS = 256 };

typedef struct {
    const translated_function *function;
    const translated_register *visited[MOST_STEPS];
    uint32_t visited_count, steps;
    bool is_stored;
} search;

static bool is_one_of(const translated_step *step, const char *const *names) {
    while (*names && !translate_is(step, *names))
        names++;
    return *names;
}

static bool is_kernel_parameter(const translated_function *function,
                                const translated_place *place) {
    TS_EACH (parameter, function->ptx->parameters)
        if (place && place->variable == parameter)
            return function->ptx->is_kernel;
    return false;
}

typedef enum { IN_GLOBAL, IN_SHARED, IN_THREAD, ANYWHERE } destination;

static destination destination_of(const translated_function *function,
                                  const translated_step *step) {
    static const char *const OFFSETS[] = {"mov", "add", "cvt", "cvta", NULL};
    translated_value base = translate_operand(step, 0);
    for (uint32_t steps = 0; steps < MOST_STEPS; steps++) {
        if (translate_has(step, "global") || (base.place && base.place->kind == PLACE_DATA) ||
            (translate_is(step, "ld") && is_kernel_parameter(function, base.place)))
            return IN_GLOBAL;
        if (translate_is(step, "ld"))
            break;
        if (translate_names_shared(step) || translate_is_in_shared(base.place))
            return IN_SHARED;
        if (base.place || translate_has(step, "local"))
            return IN_THREAD;
        step = translate_definition_of(function, base.reg);
        if (!step || step->operands.count < 2 || step->operands.items[1].cells.count != 1 ||
            !(is_one_of(step, OFFSETS) ||
              (translate_is(step, "ld") && translate_has(step, "param"))))
            break;
        base = translate_operand(step, 1);
    }
    return ANYWHERE;
}

static bool steers(const translated_step *step, const translated_register *reg) {
    static const char *const TESTS[] = {"setp", "set", "testp", "call", "brx", "atom", "red", NULL};
    TS_EACH (operand, step->operands)
        if (operand->is_address && operand->cells.items->reg == reg)
            return true;
    return is_one_of(step, TESTS) || step->guard.reg == reg;
}

static bool is_only_stored(search *it, const translated_step *definition);

static bool uses_as_data(search *it, const translated_step *step, const translated_register *reg) {
    if (++it->steps >= MOST_STEPS || steers(step, reg) || !step->operands.count)
        return false;
    if (!translate_is(step, "st"))
        return ts_ptx_has_result(step->ptx) && !step->operands.items->is_address &&
               is_only_stored(it, step);
    // What goes to local or shared memory may be tested from there.
    destination where = destination_of(it->function, step);
    it->is_stored = true;
    return where == IN_GLOBAL || (where == ANYWHERE && translate_has(step, "volatile"));
}

static bool is_new(search *it, const translated_register *reg) {
    for (uint32_t index = 0; index < it->visited_count; index++)
        if (it->visited[index] == reg)
            return false;
    it->visited[it->visited_count++] = reg;
    return true;
}

static bool is_only_stored(search *it, const translated_step *definition) {
    TS_EACH (cell, definition->operands.items->cells) {
        const translated_register *reg = cell->reg;
        if (it->visited_count == MOST_STEPS || (reg && reg->has_place))
            return false;
        if (reg && is_new(it, reg))
            TS_EACH (use, reg->uses)
                if (!use->overwrites &&
                    !uses_as_data(it, &it->function->steps[use->statement], reg))
                    return false;
    }
    return true;
}

// A poll exists to decide something, and so does the read of a status word.
static bool is_data(const translated_function *function, const translated_step *load) {
    search it = {function};
    return is_only_stored(&it, load) && it.is_stored;
}

static bool stores_back(const translated_step *step, const translated_step *load) {
    if (!translate_is(step, "st") || !step->operands.items->is_address)
        return false;
    translated_value to = translate_operand(step, 0), from = translate_operand(load, 1);
    return to.reg == from.reg && to.place == from.place && to.number == from.number &&
           step->type.size == load->type.size;
}

// The first operation has a constant mask, which tells a bit-field from `seen[i] |= bit`.
static bool keeps_other_bits(const translated_step *step, bool is_first) {
    if (translate_is(step, "bfi"))
        return x86_has_scalars(step, 5);
    return (translate_is(step, "and") || translate_is(step, "or")) && x86_has_scalars(step, 3) &&
           (!is_first || translate_operand(step, 2).kind == VALUE_NUMBER);
}

// To set a bit-field, nvcc reads its whole word, changes some bits and writes the word back.
static bool is_written_back(const translated_function *function, const translated_step *load) {
    const translated_step *step = load;
    for (uint32_t steps = 0; steps < MOST_STEPS; steps++) {
        const translated_register *reg = translate_operand(step, 0).reg;
        if (!reg || reg->writes != 1 || reg->reads != 1 || reg->has_place ||
            reg->uses.items[1].overwrites)
            return false;
        step = &function->steps[reg->uses.items[1].statement];
        if (steps && stores_back(step, load))
            return true;
        if (!keeps_other_bits(step, !steps))
            return false;
    }
    return false;
}

static bool is_plain_access(const translated_step *step) {
    static const char *const ORDERS[] = {"volatile", "relaxed", "acquire", "release", "mmio"};
    for (size_t index = 0; index < TS_COUNT(ORDERS); index++)
        if (translate_has(step, ORDERS[index]))
            return false;
    return !step->ptx->guard && x86_write_access(NULL, step);
}

static bool is_plain_move(const translated_step *step) {
    return translate_is(step, "mov") && x86_has_scalars(step, 2) && !step->ptx->guard;
}

// The one instruction that uses a register, past any that only pass it on. It moves `reg` along.
static const translated_step *only_use(const translated_function *function,
                                       const translated_register **reg) {
    for (uint32_t steps = 0; steps < MOST_STEPS; steps++) {
        const translated_register *own = *reg;
        if (!own || own->writes != 1 || own->reads != 1 || own->has_place ||
            own->uses.items[1].overwrites)
            break;
        const translated_step *step = &function->steps[own->uses.items[1].statement];
        if (!is_plain_move(step))
            return step;
        *reg = translate_operand(step, 0).reg;
    }
    return NULL;
}

// Whether a thread that does the first always goes on to the last, within a pair's numbers.
static bool is_short_run(const translated_step *first, const translated_step *last) {
    if (last <= first || last - first >= TS_MOVE_NUMBERS)
        return false;
    static const char *const LEAVING[] = {"call", "ret", "exit", NULL};
    for (const translated_step *step = first + 1; step <= last; step++)
        if (step->is_target || step->targets.count || is_one_of(step, LEAVING))
            return false;
    return true;
}

// The store to shared memory that is all that a load is for, or NULL.
static const translated_step *moving_store(const translated_function *function,
                                           const translated_step *load) {
    const translated_step *store = NULL;
    if (!load || !translate_is(load, "ld") || !is_plain_access(load))
        return NULL;
    const translated_operand *loaded = load->operands.items;
    for (size_t index = 0; index < loaded->cells.count; index++) {
        const translated_register *reg = loaded->cells.items[index].reg;
        const translated_step *use = only_use(function, &reg);
        if (!use || (store && use != store) || !translate_is(use, "st") || !is_plain_access(use) ||
            use->operands.items[1].cells.count != loaded->cells.count ||
            use->operands.items[1].cells.items[index].reg != reg)
            return NULL;
        store = use;
    }
    bool moves = store && store->type.size == load->type.size && is_short_run(load, store) &&
                 destination_of(function, store) == IN_SHARED;
    return moves ? store : NULL;
}

static const translated_step *source_of(const translated_function *function,
                                        const translated_step *store) {
    const translated_step *step = store;
    for (uint32_t steps = 0; step && (!steps || is_plain_move(step)) && steps < MOST_STEPS; steps++)
        step = translate_definition_of(function, translate_operand(step, 1).reg);
    return step;
}

static uint32_t describe_move(const translated_function *function, const translated_step *step) {
    const translated_step *load = translate_is(step, "st") ? source_of(function, step) : step;
    const translated_step *store = moving_store(function, load);
    if (!store || (step != load && step != store))
        return 0;
    return TS_ACCESS_MOVES | (uint32_t)(load - function->steps) % TS_MOVE_NUMBERS << TS_MOVE_SHIFT;
}

uint32_t translate_describe_use(const translated_function *function, const translated_step *step) {
    uint32_t move = describe_move(function, step);
    if (move || !translate_is(step, "ld"))
        return move;
    bool is_word = step->operands.items->cells.count == 1;
    return (translate_has(step, "volatile") && is_data(function, step) ? TS_ACCESS_DATA : 0) |
           (is_word && is_written_back(function, step) ? TS_ACCESS_UNUSED : 0);
}
