#include "tools/run/allocations.h"

#include "tools/run/host_lines.h"

// Beyond this, the nearest allocation is no more likely to be the one that was meant than another.
static const uint64_t NEAR = 1 << 20, FIRST_MAPPED = 1 << 16;

// How many launches came before it. What the program did after that had no part in the fault.
static uint64_t time_of(ts_agent_memory *memory, const ts_agent_launch *launch) {
    const ts_agent_launch *each;
    for (uint64_t link = memory->launch_count; launch && (each = ts_agent_launch_at(memory, link));
         link--)
        if (each->sequence == launch->sequence)
            return link - 1;
    return TS_MAX(memory->launch_count, 1) - 1;
}

static uint64_t distance_to(const ts_gate_span *bytes, uint64_t address) {
    if (address < bytes->low)
        return bytes->low - address;
    return address - bytes->low < bytes->size ? 0 : address - (bytes->low + bytes->size - 1);
}

// Of those that were live, unless the address lies in none of them but in one that had been freed.
static const ts_agent_allocation *find_nearest(const ts_agent_memory *memory, uint64_t address,
                                               uint64_t time) {
    const ts_agent_allocation *nearest = NULL, *freed = NULL, *all = memory->allocations;
    for (const ts_agent_allocation *each = all;
         each < all + TS_MIN(memory->allocation_count, TS_AGENT_ALLOCATIONS); each++) {
        uint64_t distance = distance_to(&each->bytes, address);
        if (each->made_at > time)
            continue;
        if (each->freed_at > time) {
            if (!nearest || distance < distance_to(&nearest->bytes, address))
                nearest = each;
        } else if (!distance && (!freed || each->freed_at >= freed->freed_at)) {
            freed = each;
        }
    }
    return freed && !(nearest && !distance_to(&nearest->bytes, address)) ? freed : nearest;
}

static const char *amount_text(uint64_t bytes) {
    static const char *const units[] = {"MiB", "GiB", "TiB"};
    double amount = (double)bytes / (1 << 20);
    size_t unit = 0;
    if (amount < 1)
        return ts_plural(bytes, "byte");
    for (; amount >= 1024 && unit + 1 < TS_COUNT(units); unit++)
        amount /= 1024;
    return ts_format("%.*f %s", amount < 100, amount, units[unit]);
}

static const char *position_text(const ts_gate_span *bytes, uint64_t address) {
    uint64_t end = bytes->low + bytes->size;
    if (address < bytes->low)
        return ts_format("%s before the nearest", amount_text(bytes->low - address));
    if (address < end)
        return ts_format("at byte %lu of an", address - bytes->low);
    if (address == end)
        return "just past the end of an";
    return ts_format("%s past the end of the nearest", amount_text(address - end));
}

const char *ts_explain_address(ts_run *run, const ts_run_process *process, uint64_t address,
                               const ts_agent_launch *launch, ts_json *json) {
    uint64_t time = time_of(process->memory, launch);
    const ts_agent_allocation *nearest = find_nearest(process->memory, address, time);
    if (address < FIRST_MAPPED || !nearest || process->memory->has_lost_allocations) {
        ts_json_string(json, "allocation", NULL);
        if (address < FIRST_MAPPED)
            return "An address so low comes from a null pointer.";
        return nearest ? ts_format("The nearest allocation is not known, because the program had "
                                   "more than %d.",
                                   TS_AGENT_ALLOCATIONS)
                       : "The program had made no allocation.";
    }
    bool is_freed = nearest->freed_at <= time;
    ts_host_stack maker = ts_read_host_stack(process, nearest->maker, NULL), freer = {0};
    if (is_freed)
        freer = ts_read_host_stack(process, nearest->freer, NULL);
    if (maker.remark)
        ts_add_run_note(run, maker.remark);
    ts_json_open(json, "allocation", '{');
    ts_json_address(json, "address", nearest->bytes.low);
    ts_json_count(json, "size", nearest->bytes.size);
    ts_json_integer(json, "offset", (int64_t)(address - nearest->bytes.low));
    ts_json_bool(json, "freed", is_freed);
    ts_host_stack_json(json, "made_by", &maker);
    ts_host_stack_json(json, "freed_by", &freer);
    ts_json_close(json, '}');

    ts_text text = {0};
    ts_addf(&text, "The address lies %s allocation, of %s", position_text(&nearest->bytes, address),
            amount_text(nearest->bytes.size));
    ts_addf(&text, "%s%s.", maker.chosen.count ? ", made" : "", ts_maker_text(&maker));
    if (is_freed)
        ts_addf(&text, " That had been freed%s.", ts_maker_text(&freer));
    if (distance_to(&nearest->bytes, address) > NEAR)
        ts_add(&text, " From so far away, the pointer may have come from any allocation.");
    return ts_string(&text);
}
