#include "targets/emulator/catches.h"

#include "gates/accesses.h"
#include "gates/float_tests.h"
#include "targets/emulator/wanted.h"
#include "tilescope/float_sites.h"

#include <string.h>

enum { MOST_OPERANDS = 9, MOST_MODULES = 4096 };

_Static_assert((int)TS_SITE_NANS == TS_NANS && (int)TS_SITE_INFINITIES == TS_INFINITIES &&
                   TS_CAUGHT_BYTES == sizeof((ts_gate_record){0}.values),
               "The runtime writes what a gate would");

ts_error emu_write_catches(const ts_gate_requests *requests, bool *are_selective) {
    *are_selective = false;
    emu_state.watched_count = emu_state.float_kinds[0] = emu_state.float_kinds[1] = 0;
    TS_EACH (request, *requests) {
        if (!request->is_enabled || request->kind < TS_GATE_WRITE)
            continue;
        bool is_selective = emu_is_selective(request);
        *are_selective |= is_selective;
        if (request->kind >= TS_GATE_NAN)
            emu_state.float_kinds[is_selective] |=
                request->kind == TS_GATE_NAN ? TS_NANS : TS_INFINITIES;
        else if (request->size && emu_state.watched_count < TS_MAX_WATCHED)
            emu_state.watched[emu_state.watched_count++] =
                (ts_watched_bytes){request->address,
                                   request->size,
                                   request->number,
                                   request->space == TS_SHARED,
                                   request->kind == TS_GATE_WRITE,
                                   is_selective};
    }
    return emu_write(emu_address->watched, emu_state.watched,
                     emu_state.watched_count * sizeof *emu_state.watched);
}

// As the site of a gate, so that its record is read in the same way.
static ts_error read_float_site(const ts_float_site *address, ts_site *site) {
    ts_float_site raw;
    ts_site_value values[MOST_OPERANDS + 1];
    TS_TRY(emu_read(address, &raw, sizeof raw));
    raw.operand_count = TS_MIN(raw.operand_count, MOST_OPERANDS);
    TS_TRY(emu_read(address->values, values, (raw.operand_count + 1) * sizeof *values));
    TS_TRY(emu_read_text(&raw.words) ?: emu_read_text(&raw.instruction) ?: emu_read_text(&raw.formula));
    ts_float_operation *operation = TS_NEW(ts_scratch, ts_float_operation, 1);
    *operation = (ts_float_operation){raw.form == TS_SITE_MATRIX        ? TS_FLOAT_MATRIX
                                      : raw.form == TS_SITE_UNLESS_ZERO ? TS_FLOAT_LOGARITHM
                                                                        : TS_FLOAT_ARITHMETIC,
                                      raw.words, raw.instruction, raw.formula};
    for (const ts_site_value *each = values; each <= values + raw.operand_count; each++)
        *(each < values + raw.operand_count ? TS_PUSH(ts_scratch, operation->operands)
                                            : &operation->result) = (ts_float_operand){
            each->format,     each->size,        each->lanes,
            each->is_of_warp, each->is_constant, .parts.count = each->part_count};
    ts_float_operations *all = TS_NEW(ts_scratch, ts_float_operations, 1);
    *TS_PUSH(ts_scratch, *all) = operation;
    *site = (ts_site){TS_SITE_FLOAT, .detail = all};
    return NULL;
}

static ts_error add_float_event(const ts_caught_event *event, ts_caught_thread caught,
                                ts_caught_threads *threads) {
    ts_gate_requests requests;
    ts_site *site = TS_NEW(ts_scratch, ts_site, 1);
    ts_gate_record *record = TS_NEW(ts_scratch, ts_gate_record, 1);
    TS_TRY(read_float_site(EMU_POINTER(event->address), site));
    TS_TRY(ts_gates->requests(&requests));
    memcpy(record->values, event->bytes, sizeof event->bytes);
    record->value_count = TS_MOST_RECORD_VALUES;
    TS_EACH (request, requests)
        if (request->kind >= TS_GATE_NAN)
            *TS_PUSH(ts_scratch, *threads) =
                (ts_caught_thread){request->number, caught.tile, caught.thread, site, record};
    return NULL;
}

static void add_access(const ts_caught_event *event, ts_caught_thread caught,
                       ts_caught_threads *threads) {
    static const ts_site sites[] = {{TS_SITE_READ}, {TS_SITE_WRITE}};
    bool writes = event->kind == TS_CAUGHT_WRITE;
    ts_access access = {.place = {event->is_shared, event->address},
                        .size = event->size,
                        .is_in_other_tile = event->is_in_peer,
                        .effect = writes ? TS_ACCESS_STORE : TS_ACCESS_READ};
    if (event->is_pending || event->is_atomic)
        access.operation = !event->is_pending ? "atom" : writes ? "st" : "ld";
    memcpy(access.bytes, event->bytes, sizeof access.bytes);
    caught.number = event->number;
    caught.site = &sites[writes];
    caught.access = ts_copy(ts_scratch, &access, sizeof access);
    caught.earlier = event->is_pending ? NULL : event->bytes;
    caught.earlier_size = TS_MIN(event->size, sizeof event->bytes);
    *TS_PUSH(ts_scratch, *threads) = caught;
}

ts_error emu_caught(ts_caught_threads *threads) {
    size_t count = TS_MIN(emu_state.caught_count, TS_MAX_CAUGHT);
    ts_caught_event *events = TS_NEW(ts_scratch, ts_caught_event, count);
    *threads = (ts_caught_threads){0};
    if (!count)
        return NULL;
    TS_TRY(emu_read(emu_address->caught, events, count * sizeof *events));
    TS_TRY(EMU_SET(caught_count, 0));
    for (const ts_caught_event *event = events; event < events + count; event++) {
        ts_caught_thread caught = {0};
        TS_TRY(emu_thread_at(event->fiber, &caught.tile, &caught.thread));
        if (caught.tile && event->kind == TS_CAUGHT_FLOAT)
            TS_TRY(add_float_event(event, caught, threads));
        else if (caught.tile)
            add_access(event, caught, threads);
    }
    return NULL;
}

static ts_error find_in_module(const ts_emulated_symbol *next, const char *symbol,
                               ts_emulated_symbol *found) {
    size_t size = strlen(symbol) + 1;
    char *name = TS_NEW(ts_scratch, char, size);
    for (ts_emulated_symbol each = {""}; each.name; next++) {
        TS_TRY(emu_read(next, &each, sizeof each));
        // A shorter name may lie at the end of the memory.
        if (each.name && !emu_read(each.name, name, size) && !memcmp(name, symbol, size))
            *found = each;
    }
    return NULL;
}

ts_error emu_find_variable(const char *symbol, uint64_t *address, uint64_t *size) {
    ts_emulated_symbol found = {0};
    bool is_connected;
    TS_TRY(emu_try_to_connect(&is_connected));
    ts_module module = {.next = is_connected ? emu_state.modules : NULL};
    for (int seen = 0; module.next && !found.size && seen < MOST_MODULES; seen++) {
        TS_TRY(emu_read(module.next, &module, sizeof module));
        if (module.translated)
            TS_TRY(find_in_module(module.symbols, symbol, &found));
    }
    *address = found.address;
    *size = found.size;
    return NULL;
}

ts_error emu_take_changed_bytes(ts_changed_bytes *change) {
    TS_TRY(emu_connect());
    ts_emulated_change *seen = ts_copy(ts_scratch, &emu_state.change, sizeof *seen);
    if (!seen->call)
        return NULL;
    TS_TRY(EMU_SET(change.call, NULL));
    TS_TRY(emu_read_text(&seen->call));
    *change = (ts_changed_bytes){.number = seen->number,
                                 .call = seen->call,
                                 .launch = UINT64_MAX,
                                 .offset = seen->offset,
                                 .size = TS_MIN(seen->size, sizeof seen->before),
                                 .before = seen->before,
                                 .after = seen->after};
    return NULL;
}

ts_error emu_notice_catches(void) {
    bool is_connected;
    TS_TRY(emu_try_to_connect(&is_connected));
    return is_connected && emu_state.has_debug_state ? EMU_SET(has_debug_state, false) : NULL;
}
