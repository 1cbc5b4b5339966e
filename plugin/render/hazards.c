#include "render/hazards.h"

#include "model/hazard_names.h"

static void write_side(ts_json *json, const char *key, const ts_hazard_side *side) {
    static const char *const kinds[] = {[TS_ACCESS_READ] = "read",
                                        [TS_ACCESS_WRITE] = "write",
                                        [TS_ACCESS_UPDATE] = "atomic",
                                        [TS_ACCESS_BARRIER] = "barrier",
                                        [TS_ACCESS_EXIT] = "exit"};
    if (side->kind == TS_ACCESS_NONE) {
        ts_json_string(json, key, NULL);
        return;
    }
    ts_json_open(json, key, '{');
    ts_json_string(json, "access", kinds[side->kind]);
    ts_json_dim3(json, "tile", side->tile);
    ts_json_dim3(json, "thread", side->thread);
    ts_json_line(json, &(ts_frame){.file = side->line ? side->file : NULL, .line = side->line});
    ts_json_close(json, '}');
}

void ts_json_hazard(ts_json *json, const char *key, const ts_hazard *hazard) {
    char memory[TS_HAZARD_TEXT];
    ts_name_hazard_memory(hazard, memory);
    ts_json_open(json, key, '{');
    ts_json_string(json, "kind", ts_hazard_names[hazard->kind]);
    const char *space = hazard->is_shared ? "shared" : "global";
    ts_json_string(json, "space", hazard->address ? space : NULL);
    ts_json_string(json, "variable", *memory ? memory : NULL);
    if (hazard->address) {
        ts_json_address(json, "address", hazard->address);
        ts_json_count(json, "offset", hazard->address - hazard->start);
    }
    ts_json_count(json, "count", hazard->count);
    write_side(json, "first", &hazard->first);
    write_side(json, "second", &hazard->second);
    ts_json_close(json, '}');
}
