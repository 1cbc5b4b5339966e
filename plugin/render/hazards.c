#include "render/hazards.h"

#include "engine/hazards.h"
#include "model/hazard_names.h"

static void write_string(ts_json *json, const char *key, const ts_hazard *hazard,
                         ts_hazard_string string) {
    ts_json_string(json, key, string ? hazard->strings + string : NULL);
}

static void write_stack(ts_json *json, const char *key, const ts_hazard *hazard,
                        const ts_hazard_stack *stack) {
    ts_frames frames = ts_hazard_frames(hazard, stack);
    ts_json_frames(json, key, &frames);
}

static void write_index(ts_json *json, const char *key, const ts_hazard_side *side, ts_dim3 index) {
    if (side->actor == TS_BY_THREAD)
        ts_json_dim3(json, key, index);
    else
        ts_json_string(json, key, NULL);
}

static void write_side(ts_json *json, const char *key, const ts_hazard *hazard,
                       const ts_hazard_side *side) {
    static const char *const kinds[TS_ACCESS_KINDS] = {NULL,      "read", "write", "atomic",
                                                       "barrier", "exit", "free",  "allocate"};
    static const char *const actors[TS_ACTORS] = {"thread", "call", "host"};
    if (side->kind == TS_ACCESS_NONE) {
        ts_json_string(json, key, NULL);
        return;
    }
    const ts_hazard_frame *place = ts_hazard_place(side);
    ts_json_open(json, key, '{');
    ts_json_string(json, "access", kinds[side->kind]);
    write_index(json, "tile", side, side->tile);
    write_index(json, "thread", side, side->thread);
    ts_json_line(json, &(ts_frame){.file = place->line ? ts_hazard_file(hazard, place) : NULL,
                                   .line = place->line});
    ts_json_string(json, "by", actors[side->actor]);
    write_string(json, "kernel", hazard, side->actor == TS_BY_THREAD ? side->name : 0);
    write_string(json, "call", hazard, side->actor == TS_BY_CALL ? side->name : 0);
    write_string(json, "stream", hazard, side->stream);
    write_stack(json, "stack", hazard, &side->device);
    write_stack(json, "host_stack", hazard, &side->host);
    ts_json_close(json, '}');
}

void ts_json_hazard(ts_json *json, const char *key, const ts_hazard *hazard) {
    char memory[TS_HAZARD_TEXT];
    ts_name_hazard_memory(hazard, memory);
    ts_json_open(json, key, '{');
    ts_json_string(json, "kind", ts_hazard_names[hazard->kind]);
    ts_json_string(json, "space", ts_hazard_spaces[hazard->space]);
    ts_json_string(json, "variable", *memory ? memory : NULL);
    if (hazard->address)
        ts_json_address(json, "address", hazard->address);
    if (hazard->start && hazard->address >= hazard->start)
        ts_json_count(json, "offset", hazard->address - hazard->start);
    ts_json_count(json, "count", hazard->count);
    write_side(json, "first", hazard, &hazard->first);
    write_side(json, "second", hazard, &hazard->second);
    write_stack(json, "allocated", hazard, &hazard->allocation);
    write_string(json, "detail", hazard, hazard->detail);
    write_string(json, "remedy", hazard, hazard->remedy);
    ts_json_close(json, '}');
}

void ts_json_tally(ts_json *json, const ts_hazard_tally *tally) {
    ts_json_count(json, "launches", tally->launches);
    ts_json_count(json, "checked_launches", tally->checked_launches);
    ts_json_count(json, "tiles", tally->tiles);
    ts_json_count(json, "checked_tiles", tally->checked_tiles);
    ts_json_count(json, "suppressed", tally->suppressed);
}
