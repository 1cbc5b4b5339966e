// Instructions in which the lanes of a warp exchange values. A result may go to the register that
// held an operand, so all operands are read first.
#include "emulator/checks/absent_lanes.h"
#include "emulator/instructions/cooperation/families.h"

typedef struct {
    tsrt_collective *perform;
    uint64_t value_mask;
} details;

#define COLLECTIVE(name) static void name(const tsrt_member warp[TS_LANES], uint32_t lanes)

// The operands that follow the result, which may be a pair.
static inline uint64_t operand_of(const tsrt_member *member, uint32_t number) {
    return get_of(member, member->instruction->cell_counts[0] + number);
}

static inline void give(const tsrt_member *member, uint32_t value, bool predicate) {
    put_to(member, 0, value);
    if (member->instruction->cell_counts[0] > 1)
        put_to(member, 1, predicate);
}

static inline bool is_followed(const tsrt_member *warp, uint32_t lanes) {
    return warp[__builtin_ctz(lanes)].thread->tile->follow;
}

static void pool(const tsrt_member *warp, uint32_t lanes) {
    if (is_followed(warp, lanes))
        tsrt_follow_pooling(warp, lanes);
}

static void give_all(const tsrt_member *warp, uint32_t lanes, uint32_t value, bool predicate) {
    TS_EACH_BIT (lane, lanes)
        give(&warp[lane], value, predicate);
}

typedef enum { FROM_BELOW, FROM_ABOVE, BUTTERFLY, INDEXED } shuffle_mode;

// A lane that is not there gives 0.
SPECIALISED void shuffle(const tsrt_member *warp, uint32_t lanes, shuffle_mode mode) {
    uint32_t values[TS_LANES] = {0};
    uint8_t sources[TS_LANES];
    TS_EACH_BIT (lane, lanes)
        values[lane] = operand_of(&warp[lane], 0);
    TS_EACH_BIT (bit, lanes) {
        int lane = bit, number = operand_of(&warp[lane], 1) % TS_LANES;
        uint32_t control = operand_of(&warp[lane], 2);
        int segment = (control >> 8) % TS_LANES, first = lane & segment;
        int limit = first | (control % TS_LANES & ~segment);
        int source = mode == FROM_BELOW   ? lane - number
                     : mode == FROM_ABOVE ? lane + number
                     : mode == BUTTERFLY  ? lane ^ number
                                          : first | (number & ~segment);
        bool is_in_range = mode == FROM_BELOW ? source >= limit : source <= limit;
        sources[lane] = is_in_range ? source : lane;
        give(&warp[lane], values[sources[lane]], is_in_range);
    }
    if (is_followed(warp, lanes))
        tsrt_follow_shuffle(warp, lanes, sources);
}

#define SHUFFLE(name, mode)                                                                        \
    COLLECTIVE(name) {                                                                             \
        shuffle(warp, lanes, mode);                                                                \
    }
SHUFFLE(shuffle_up, FROM_BELOW)
SHUFFLE(shuffle_down, FROM_ABOVE)
SHUFFLE(shuffle_across, BUTTERFLY)
SHUFFLE(shuffle_from, INDEXED)

#define VOTE(name, result)                                                                         \
    COLLECTIVE(name) {                                                                             \
        pool(warp, lanes);                                                                         \
        uint32_t votes = 0;                                                                        \
        TS_EACH_BIT (lane, lanes)                                                                  \
            votes |= (operand_of(&warp[lane], 0) & 1) << lane;                                     \
        give_all(warp, lanes, result, false);                                                      \
    }
VOTE(vote_all, votes == lanes)
VOTE(vote_any, votes != 0)
VOTE(vote_alike, votes == 0 || votes == lanes)
VOTE(ballot, votes)

#define REDUCTION(name, type, identity, result)                                                    \
    COLLECTIVE(name) {                                                                             \
        pool(warp, lanes);                                                                         \
        type all = identity;                                                                       \
        TS_EACH_BIT (lane, lanes) {                                                                \
            type one = operand_of(&warp[lane], 0);                                                 \
            all = result;                                                                          \
        }                                                                                          \
        give_all(warp, lanes, all, false);                                                         \
    }
REDUCTION(reduce_add, uint32_t, 0, all + one)
REDUCTION(reduce_and, uint32_t, UINT32_MAX, (all & one))
REDUCTION(reduce_or, uint32_t, 0, all | one)
REDUCTION(reduce_xor, uint32_t, 0, all ^ one)
REDUCTION(reduce_min, uint32_t, UINT32_MAX, one < all ? one : all)
REDUCTION(reduce_max, uint32_t, 0, one > all ? one : all)
REDUCTION(reduce_signed_min, int32_t, INT32_MAX, one < all ? one : all)
REDUCTION(reduce_signed_max, int32_t, INT32_MIN, one > all ? one : all)

static uint64_t value_to_match(const tsrt_member *member) {
    return operand_of(member, 0) & TSRT_DETAILS(details, member->instruction)->value_mask;
}

static uint32_t lanes_like_the_first(const tsrt_member *warp, uint32_t lanes) {
    uint64_t first = value_to_match(&warp[__builtin_ctz(lanes)]);
    uint32_t alike = 0;
    TS_EACH_BIT (lane, lanes)
        alike |= (uint32_t)(value_to_match(&warp[lane]) == first) << lane;
    return alike;
}

COLLECTIVE(match_any) {
    pool(warp, lanes);
    while (lanes) {
        uint32_t alike = lanes_like_the_first(warp, lanes);
        give_all(warp, alike, alike, false);
        lanes &= ~alike;
    }
}

COLLECTIVE(match_all) {
    pool(warp, lanes);
    bool are_alike = lanes_like_the_first(warp, lanes) == lanes;
    give_all(warp, lanes, are_alike ? lanes : 0, are_alike);
}

COLLECTIVE(elect) {
    uint32_t leader = __builtin_ctz(lanes);
    TS_EACH_BIT (lane, lanes)
        give(&warp[lane], leader, lane == leader);
}

COLLECTIVE(give_lanes) {
    give_all(warp, lanes, lanes, false);
}

HANDLER(meet) {
    tsrt_meet_warp(SELF, TSRT_GET(uint32_t, instruction->cell_count - 1),
                   TSRT_DETAILS(details, instruction)->perform, false);
}

HANDLER(find_active_lanes) {
    tsrt_meet_active_lanes(SELF, give_lanes);
}

static tsrt_collective *collective_for(const tsrt_opcode *opcode) {
    static const struct {
        const char *name, *modifier, *type;
        tsrt_collective *perform;
    } KNOWN[] = {
        {"shfl", "up", "b32", shuffle_up},          {"shfl", "down", "b32", shuffle_down},
        {"shfl", "bfly", "b32", shuffle_across},    {"shfl", "idx", "b32", shuffle_from},
        {"vote", "all", "pred", vote_all},          {"vote", "any", "pred", vote_any},
        {"vote", "uni", "pred", vote_alike},        {"vote", "ballot", "b32", ballot},
        {"match", "any", "b32 b64", match_any},     {"match", "all", "b32 b64", match_all},
        {"redux", "add", "u32 s32", reduce_add},    {"redux", "and", "b32", reduce_and},
        {"redux", "or", "b32", reduce_or},          {"redux", "xor", "b32", reduce_xor},
        {"redux", "min", "u32", reduce_min},        {"redux", "max", "u32", reduce_max},
        {"redux", "min", "s32", reduce_signed_min}, {"redux", "max", "s32", reduce_signed_max},
        {"elect", "sync", "sync", elect},
    };
    for (size_t index = 0; index < sizeof KNOWN / sizeof *KNOWN; index++)
        if (!strcmp(opcode->name, KNOWN[index].name) && tsrt_has(opcode, KNOWN[index].modifier) &&
            tsrt_which(opcode, KNOWN[index].type) >= 0)
            return KNOWN[index].perform;
    return NULL;
}

ts_instruction_function *tsrt_decode_warp(const tsrt_opcode *opcode,
                                          const ts_instruction *instruction, void *place) {
    (void)instruction;
    if (!strcmp(opcode->name, "activemask"))
        return find_active_lanes;
    details *chosen = place;
    *chosen = (details){collective_for(opcode), tsrt_has(opcode, "b64") ? UINT64_MAX : UINT32_MAX};
    return chosen->perform && tsrt_has(opcode, "sync") ? meet : NULL;
}
