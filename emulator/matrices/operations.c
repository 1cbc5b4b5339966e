// Loads, stores and products of fragments. Each lane's accesses are checked when it arrives.
#include "emulator/checks/access.h"
#include "emulator/device/device.h"
#include "emulator/matrices/product.h"

#include <stdlib.h>
#include <string.h>

enum { ILLEGAL_INSTRUCTION = 715 };
enum { D, A, B, C, OPERANDS };

typedef struct {
    // The same in all the lanes.
    struct {
        enum { LOAD, STORE, MULTIPLY } action;
        tsrt_fragment_kind kinds[OPERANDS];
        uint32_t stride, is_by_columns, saturates;
    } operation;
    void *fragments[OPERANDS];
    const uint8_t *matrix;
} request;

static request *request_of(const ts_fiber *thread) {
    static request *requests;
    if (!requests)
        requests = calloc((size_t)tilescope_emulator.slots * TS_TILE_THREADS, sizeof *requests);
    if (!requests)
        tsrt_die("The host has run out of memory.");
    return &requests[thread->tile->slot * TS_TILE_THREADS + thread->thread];
}

// The lanes of a warp ask for the same one in turn.
static const tsrt_layout *layout_for(const request *asked) {
    static struct known {
        unsigned kind;
        uint32_t stride, is_by_columns;
        tsrt_layout layout;
    } by_role[__ts_accumulator + 1];
    tsrt_fragment_kind kind = asked->operation.kinds[D];
    uint32_t stride = asked->operation.stride, is_by_columns = asked->operation.is_by_columns;
    struct known *last = &by_role[kind.role];
    if (last->kind != kind.packed || last->stride != stride ||
        last->is_by_columns != is_by_columns) {
        *last = (struct known){kind.packed, stride, is_by_columns};
        tsrt_lay_out(&last->layout, kind, is_by_columns ? 1 : stride, is_by_columns ? stride : 1);
    }
    return &last->layout;
}

static uint8_t *element_of(const request *asked, const tsrt_layout *layout, uint32_t lane,
                           uint32_t index) {
    return (uint8_t *)asked->matrix +
           (tsrt_lane_offset(layout, lane) + layout->offsets[index]) * layout->element_size;
}

static void load(const request *lanes) {
    const tsrt_layout *layout = layout_for(lanes);
    size_t size = layout->element_size;
    for (uint32_t lane = 0; lane < TS_LANES; lane++)
        for (uint32_t index = 0; index < layout->stored; index += layout->run)
            memcpy((uint8_t *)lanes[lane].fragments[D] + index * size,
                   element_of(&lanes[lane], layout, lane, index & (layout->count - 1)),
                   layout->run * size);
}

static void multiply(const request *lanes) {
    tsrt_matrix matrices[OPERANDS];
    for (int operand = 0; operand < OPERANDS; operand++) {
        matrices[operand].kind = lanes->operation.kinds[operand];
        for (uint32_t lane = 0; lane < TS_LANES; lane++)
            matrices[operand].fragments[lane] = lanes[lane].fragments[operand];
    }
    tsrt_multiply(matrices + D, matrices + A, matrices + B, matrices + C,
                  lanes->operation.saturates);
}

static bool all_agree(const request *lanes) {
    for (uint32_t lane = 1; lane < TS_LANES; lane++)
        if (memcmp(&lanes[lane].operation, &lanes->operation, sizeof lanes->operation) != 0 ||
            lanes[lane].matrix != lanes->matrix)
            return false;
    return true;
}

static void perform(ts_fiber *warp, uint32_t lanes) {
    if (tilescope_emulator.fault.fiber)
        return;
    ts_fiber *first = warp + __builtin_ctz(lanes);
    const request *requests = request_of(first);
    if (lanes != UINT32_MAX || !all_agree(requests)) {
        tsrt_fault_in(first, ILLEGAL_INSTRUCTION,
                      "a matrix operation that is not the same in all 32 lanes", NULL, 0);
        return;
    }
    tsrt_install(first);
    tsrt_progress++; // Spares a search for a spin through the fragments on each lane's stack.
    if (requests->operation.action == LOAD)
        load(requests);
    else if (requests->operation.action == MULTIPLY)
        multiply(requests);
}

static void move(request asked, const void *caller) {
    tsrt_await_matrix_operation(perform);
    ts_fiber *thread = tsrt_thread();
    *request_of(thread) = asked;
    const tsrt_layout *layout = layout_for(&asked);
    size_t size = layout->element_size;
    bool stores = asked.operation.action == STORE;
    for (uint32_t index = 0; index < layout->count; index += layout->run) {
        uint8_t *run = element_of(&asked, layout, thread->thread % TS_LANES, index);
        if (!tsrt_check(thread, run, layout->run * size, size, stores ? TSRT_WRITE : TSRT_READ,
                        caller))
            return;
        // The race detector must see the store before it looks at the next.
        if (stores)
            memcpy(run, (const uint8_t *)asked.fragments[D] + index * size, layout->run * size);
    }
}

void __ts_load_fragment(void *fragment, const void *matrix, unsigned stride, unsigned kind,
                        int is_by_columns) {
    move((request){{LOAD, {{kind}}, stride, is_by_columns}, {fragment}, matrix},
         __builtin_return_address(0));
}

void __ts_store_fragment(const void *fragment, void *matrix, unsigned stride, unsigned kind,
                         int is_by_columns) {
    move((request){{STORE, {{kind}}, stride, is_by_columns}, {(void *)fragment}, matrix},
         __builtin_return_address(0));
}

void __ts_multiply_fragments(void *d, const void *a, const void *b, const void *c, unsigned d_kind,
                             unsigned a_kind, unsigned b_kind, unsigned c_kind, int saturates) {
    tsrt_await_matrix_operation(perform);
    *request_of(tsrt_thread()) =
        (request){{MULTIPLY, {{d_kind}, {a_kind}, {b_kind}, {c_kind}}, .saturates = saturates},
                  {d, (void *)a, (void *)b, (void *)c}};
}
