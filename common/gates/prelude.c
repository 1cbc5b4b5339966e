// The functions are PTX in which `#name` stands for a number of the table below. All active lanes
// call one together, and its loops are uniform. They are many and small because a kernel needs as
// many registers as its hungriest function, and more than 32 would cost it resident warps.
#include "gates/prelude.h"

#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define OFFSET(prefix, type, member)                                                               \
    { prefix #member, offsetof(type, member) }
#define CONTROL(member) OFFSET("", ts_gate_control, member)
#define RULE(member) OFFSET("rule_", ts_gate_rule, member)
#define MARK(member) OFFSET("mark_", ts_gate_marked_tile, member)
#define HEADER(member)                                                                             \
    { "header_" #member, offsetof(ts_record_header, member) % TS_RECORD_ALIGNMENT }
// NOLINTEND(bugprone-macro-parentheses)

static const struct {
    const char *name;
    int64_t number;
} numbers[] = {
    CONTROL(heads),
    CONTROL(allocation_count),
    CONTROL(allocations),
    CONTROL(ring),
    CONTROL(counters),
    CONTROL(instance),
    CONTROL(stream_count),
    CONTROL(marked_count),
    CONTROL(timer_start),
    CONTROL(timer_nanoseconds),
    CONTROL(rules),
    CONTROL(marked),
    CONTROL(sites),
    RULE(from_sequence),
    RULE(skipped_until),
    RULE(skipped_grid),
    RULE(is_shared),
    RULE(bytes),
    RULE(tiles),
    RULE(threads),
    MARK(grid),
    MARK(tile),
    MARK(parked),
    MARK(excused),
    HEADER(grid),
    HEADER(tile),
    HEADER(sequence),
    HEADER(grid_x),
    HEADER(grid_z),
    OFFSET("span_", ts_gate_span, size),
    OFFSET("", ts_gate_counters, reserved),
    OFFSET("", ts_gate_counters, released),
    OFFSET("", ts_gate_counters, marker),
    OFFSET("", ts_gate_set, terms),
    {"first", offsetof(ts_gate_term, axis[0].first)},
    {"last", offsetof(ts_gate_term, axis[0].last)},
    {"step", offsetof(ts_gate_term, axis[0].step)},
    {"axis_bytes", sizeof(((ts_gate_term *)0)->axis[0])},
    {"term_bytes", sizeof(ts_gate_term)},
    {"rule_size", sizeof(ts_gate_rule)},
    {"mark_bytes", sizeof(ts_gate_marked_tile)},
    {"span_bytes", sizeof(ts_gate_span)},
    {"header_bytes", sizeof(ts_record_header)},
    {"alignment", TS_RECORD_ALIGNMENT},
    {"ring_bytes", TS_GATE_RING_BYTES},
    {"finished", TS_RECORD_FINISHED},
    {"most_allocations", TS_GATE_ALLOCATIONS},
    {"slot_bits", TS_SITE_PARKS - 1U},
    {"offset_bits", TS_SHARED_OFFSET_BITS},
    {"shared_tag", TS_SHARED_TAG},
    {"line_traps", TS_LINE_TRAPS},
    {"line_parks", TS_LINE_PARKS},
    {"free", TS_WARP_IS_FREE},
    {"parked", TS_WARP_IS_PARKED},
    {"overdue", TS_WARP_IS_OVERDUE},
};

// clang-format off
// These set %tile and %thread to the linear indices, and change %a, %b and %c.
#define LINEAR_TILE                                                                                \
    "mov.u32 %a,%ctaid.z; mov.u32 %b,%nctaid.y; mov.u32 %c,%ctaid.y; mad.lo.u32 %a,%a,%b,%c;\n"    \
    "mov.u32 %b,%nctaid.x; cvt.u64.u32 %tile,%ctaid.x; mad.wide.u32 %tile,%a,%b,%tile;\n"
#define LINEAR_THREAD                                                                              \
    "mov.u32 %a,%tid.z; mov.u32 %b,%ntid.y; mov.u32 %c,%tid.y; mad.lo.u32 %a,%a,%b,%c;\n"          \
    "mov.u32 %b,%ntid.x; mov.u32 %c,%tid.x; mad.lo.u32 %thread,%a,%b,%c;\n"
#define WARP_BIT LINEAR_THREAD "shr.u32 %thread,%thread,5; shl.b32 %bit,1,%thread;\n"
#define REGISTERS ".reg .pred %p,%q; .reg .b32 %a,%b,%c; .reg .b64 %x,%y,%z;\n"
// A function with a volatile load gets a YIELD from ptxas, which lets a divergent warp run past the
// place where it would have rejoined. Plain loads see the debugger's writes too.
#define LOAD "ld.global"
#define IN_CONTROL "[" TS_GATE_CONTROL
// It sets %here.
#define LOAD_SITE                                                                                  \
    "mov.u64 %x," TS_GATE_CONTROL "; mad.wide.u32 %x,%site,4,%x; " LOAD ".u32 "                    \
    "%here,[%x+#sites];\n"

// It sets %head. The stream wrote its head before the kernel began, so the load may be cached.
#define HIGHEST_HEAD                                                                               \
    "mov.u32 %head,0; mov.u64 %x," TS_GATE_CONTROL "; " LOAD ".u32 %a,[%x+#stream_count];\n"       \
    "$stream: setp.eq.u32 %p,%a,0; @%p bra.uni $highest;\n"                                        \
    "ld.global.u32 %b,[%x+#heads]; max.u32 %head,%head,%b;\n"                                      \
    "add.u64 %x,%x,4; sub.u32 %a,%a,1; bra.uni $stream;\n$highest:\n"
// A loop over the slots in %here, with %bit and %rule. It gives those for which %p holds.
#define EACH_RULE(test)                                                                            \
    ".reg .b32 %rest,%bit; .reg .b64 %rule; mov.u32 %rest,%here; mov.u32 %kept,0;\n"               \
    "$slot: setp.eq.u32 %p,%rest,0; @%p bra.uni $done;\n"                                          \
    "bfind.u32 %a,%rest; shl.b32 %bit,1,%a; xor.b32 %rest,%rest,%bit;\n"                           \
    "mov.u64 %rule," TS_GATE_CONTROL "+#rules; mad.wide.u32 %rule,%a,#rule_size,%rule;\n" test     \
    "selp.b32 %a,%bit,0,%p; or.b32 %kept,%kept,%a; bra.uni $slot;\n$done: ret;\n}\n"

static const char by_launch[] =
    ".func (.reg .b32 %kept) __tilescope_by_launch(.reg .b32 %here)\n{\n" REGISTERS
    ".reg .b32 %head;\n" HIGHEST_HEAD
    EACH_RULE(
    LOAD ".u32 %b,[%rule+#rule_skipped_until]; setp.gt.u32 %p,%head,%b; mov.u64 %x,%gridid;\n"
    LOAD ".u64 %y,[%rule+#rule_skipped_grid]; setp.ne.or.u64 %p,%x,%y,%p;\n"
    LOAD ".u32 %b,[%rule+#rule_from_sequence]; setp.ge.and.u32 %p,%head,%b,%p;\n");

// An access overlaps the span if its last byte lies in it, or less than its own size past it.
static const char by_bytes[] =
    ".func (.reg .b32 %kept) __tilescope_by_bytes(.reg .b32 %here,.reg .b64 %place,"
    ".reg .b32 %size)\n{\n" REGISTERS
    ".reg .b32 %reach; sub.u32 %reach,%size,1; setp.ge.u64 %q,%place,#shared_tag;\n"
    "and.b64 %x,%place,#offset_bits; selp.b64 %x,%x,%place,%q; mad.wide.u32 %x,%reach,1,%x;\n"
    EACH_RULE(
    LOAD ".u32 %a,[%rule+#rule_is_shared]; setp.eq.xor.u32 %p,%a,0,%q;\n"
    LOAD ".u64 %y,[%rule+#rule_bytes]; sub.u64 %y,%x,%y;\n"
    LOAD ".u64 %z,[%rule+#rule_bytes+#span_size]; mad.wide.u32 %z,%reach,1,%z;\n"
    "setp.lt.and.u64 %p,%y,%z,%p;\n");

// A remainder of 64 bits would be a call into ptxas's library, where a stop could not be told from
// one in the program. So a step is ignored that far out, which only lets more through.
static const char in_axis[] =
    ".func (.reg .b32 %in) __tilescope_in_axis(.reg .b64 %axis,.reg .b64 %at)\n{\n" REGISTERS
    LOAD ".u64 %y,[%axis+#last]; setp.le.u64 %q,%at,%y;\n"
    LOAD ".u64 %y,[%axis+#first]; setp.ge.and.u64 %q,%at,%y,%q; sub.u64 %x,%at,%y;\n"
    LOAD ".u64 %y,[%axis+#step]; cvt.u32.u64 %a,%x; cvt.u32.u64 %b,%y; or.b64 %x,%x,%y;\n"
    "setp.gt.u64 %p,%x,0xffffffff; max.u32 %b,%b,1; rem.u32 %a,%a,%b; setp.eq.or.u32 %p,%a,0,%p;\n"
    "and.pred %p,%p,%q; selp.b32 %in,1,0,%p; ret;\n}\n";

#define IN_AXIS(offset) \
    "add.u64 %x,%term," offset "; call.uni (%a),__tilescope_in_axis,(%x,%y);\n"
// Whether the set at this offset in a rule holds the special register `index`.
#define BY_SET(name, set, index, linear)                                                           \
    ".func (.reg .b32 %in) __tilescope_in_" name "(.reg .b64 %rule)\n{\n" REGISTERS                \
    ".reg .b32 %terms,%held,%thread; .reg .b64 %term,%tile;\n"                                     \
    LOAD ".u32 %terms,[%rule+" set "]; add.u64 %term,%rule," set "+#terms;\n"                      \
    "setp.eq.u32 %p,%terms,0; selp.b32 %in,1,0,%p;\n"                                              \
    "$term: setp.eq.u32 %p,%terms,0; @%p bra.uni $done;\n"                                         \
    LOAD ".u32 %a,[%term]; setp.ne.u32 %p,%a,0; @%p bra.uni $box;\n"                               \
    linear IN_AXIS("0") "bra.uni $next;\n"                                                         \
    "$box: cvt.u64.u32 %y," index ".x;" IN_AXIS("0") "mov.u32 %held,%a;\n"                         \
    "cvt.u64.u32 %y," index ".y;" IN_AXIS("#axis_bytes") "and.b32 %held,%held,%a;\n"               \
    "cvt.u64.u32 %y," index ".z;" IN_AXIS("2*#axis_bytes") "and.b32 %a,%held,%a;\n"                \
    "$next: or.b32 %in,%in,%a; add.u64 %term,%term,#term_bytes; sub.u32 %terms,%terms,1;\n"        \
    "bra.uni $term;\n$done: ret;\n}\n"                                                             \
    ".func (.reg .b32 %kept) __tilescope_by_" name "(.reg .b32 %here)\n{\n" REGISTERS              \
    EACH_RULE("call.uni (%a),__tilescope_in_" name ",(%rule); setp.ne.u32 %p,%a,0;\n")

static const char by_sets[] =
    BY_SET("tiles", "#rule_tiles", "%ctaid", LINEAR_TILE "mov.b64 %y,%tile;\n")
    BY_SET("threads", "#rule_threads", "%tid", LINEAR_THREAD "cvt.u64.u32 %y,%thread;\n");

#define LEAVE_UNLESS_KEPT                                                                          \
    "and.b32 %kept,%kept,%a; setp.eq.u32 %p,%kept,0;\n"                                            \
    "activemask.b32 %a; vote.sync.all.pred %p,%p,%a; @%p bra.uni $done;\n"

// Gives the slots, of those that the site and the thread have, whose rules want the thread. With a
// `size` of 0 it is no access. A shared address may name another tile than the one that runs, and
// the set of tiles is then left to the debugger.
static const char match[] =
    ".func (.reg .b32 %kept) __tilescope_match(.reg .b32 %site,.reg .b32 %slots,.reg .b64 %place,"
    ".reg .b32 %size)\n{\n" REGISTERS ".reg .b32 %here,%remote;\n" LOAD_SITE
    "and.b32 %here,%here,#slot_bits; mov.u32 %kept,%slots;\n"
    "cvt.u32.u64 %b,%place; shr.u32 %b,%b,24; mov.u32 %c,#rank; setp.ge.u64 %p,%place,#shared_tag;\n"
    "setp.ne.and.u32 %p,%b,%c,%p; selp.b32 %remote,-1,0,%p;\n"
    "setp.eq.u32 %p,%size,0; activemask.b32 %a; vote.sync.all.pred %p,%p,%a; @%p bra.uni $launch;\n"
    "call.uni (%a),__tilescope_by_bytes,(%here,%place,%size);\n" LEAVE_UNLESS_KEPT
    "$launch: call.uni (%here),__tilescope_by_launch,(%here); mov.u32 %a,%here;\n" LEAVE_UNLESS_KEPT
    "call.uni (%a),__tilescope_by_tiles,(%here); or.b32 %a,%a,%remote;\n" LEAVE_UNLESS_KEPT
    "call.uni (%a),__tilescope_by_threads,(%here); and.b32 %kept,%kept,%a;\n"
    "$done: ret;\n}\n";

// Gives 1 once the timer has run out. Warps race to start it, and any one's time will do.
static const char timer[] =
    ".func (.reg .b32 %is_over) __tilescope_timer()\n{\n" REGISTERS
    "mov.u32 %is_over,0; mov.u64 %x,%globaltimer; " LOAD ".u64 %y," IN_CONTROL "+#timer_start];\n"
    "setp.ne.u64 %p,%y,0; @%p bra.uni $started;\n"
    "st.global.u64 " IN_CONTROL "+#timer_start],%x; bra.uni $done;\n"
    "$started: sub.s64 %x,%x,%y; " LOAD ".u64 %y," IN_CONTROL "+#timer_nanoseconds];\n"
    "setp.ge.s64 %p,%x,0; setp.ge.and.u64 %p,%x,%y,%p;\n"
    "activemask.b32 %a; vote.sync.any.pred %p,%p,%a; selp.b32 %is_over,1,0,%p;\n"
    "$done: ret;\n}\n";

// Gives the address of the tile's ts_gate_marked_tile, or 0.
static const char mark[] =
    ".func (.reg .b64 %mark) __tilescope_mark()\n{\n" REGISTERS
    ".reg .b32 %low,%high; .reg .b64 %tile;\n"
    LOAD ".u32 %high," IN_CONTROL "+#marked_count]; mov.u32 %low,0;\n" LINEAR_TILE
    "$next: setp.ge.u32 %p,%low,%high; @%p bra.uni $none;\n"
    "add.u32 %a,%low,%high; shr.u32 %a,%a,1; mov.u64 %mark," TS_GATE_CONTROL ";\n"
    "mad.wide.u32 %mark,%a,#mark_bytes,%mark; add.u64 %mark,%mark,#marked;\n"
    LOAD ".u64 %x,[%mark+#mark_tile]; setp.lt.u64 %q,%x,%tile;\n"
    "setp.ne.u64 %p,%x,%tile; @%p bra.uni $halve;\n"
    LOAD ".u64 %x,[%mark+#mark_grid]; mov.u64 %y,%gridid; setp.lt.u64 %q,%x,%y;\n"
    "setp.eq.u64 %p,%x,%y; @%p bra.uni $done;\n"
    "$halve: add.u32 %b,%a,1; selp.b32 %low,%b,%low,%q; selp.b32 %high,%high,%a,%q;\n"
    "bra.uni $next;\n"
    "$none: mov.u64 %mark,0;\n"
    "$done: ret;\n}\n";

static const char parked[] =
    ".func (.reg .b32 %state) __tilescope_parked()\n{\n" REGISTERS ".reg .b32 %bit,%thread;\n"
    "call.uni (%x),__tilescope_mark,(); mov.u32 %state,#free;\n"
    "setp.eq.u64 %p,%x,0; @%p bra.uni $done;\n" WARP_BIT
        LOAD
    ".u32 %a,[%x+#mark_parked]; and.b32 %a,%a,%bit; setp.eq.u32 %p,%a,0; @%p bra.uni $done;\n"
    "call.uni (%a),__tilescope_timer,(); setp.eq.u32 %p,%a,0;\n"
    "selp.b32 %state,#parked,#overdue,%p;\n"
    "$done: ret;\n}\n";

static const char line[] =
    ".func (.reg .b32 %result) __tilescope_line(.reg .b32 %site,.reg .b32 %slots,"
    ".reg .b32 %traces)\n{\n" REGISTERS ".reg .b32 %here,%stops,%bit,%thread;\n" LOAD_SITE
    "setp.eq.u32 %p,%here,0; @%p bra.uni $none;\n"
    "not.b32 %a,%traces; and.b32 %stops,%here,%a; and.b32 %stops,%stops,#slot_bits;\n"
    "call.uni (%x),__tilescope_mark,(); setp.eq.u64 %p,%x,0; @%p bra.uni $rules;\n" WARP_BIT
        LOAD ".u32 %a,[%x+#mark_parked]; and.b32 %a,%a,%bit; setp.ne.u32 %p,%a,0;\n"
    "setp.gt.and.u32 %p,%here,#slot_bits,%p; @%p bra.uni $park;\n"
    LOAD ".u32 %a,[%x+#mark_excused]; and.b32 %a,%a,%bit; setp.eq.u32 %p,%a,0;\n"
    "setp.eq.or.u32 %p,%stops,0,%p; @%p bra.uni $rules;\n"
    "not.b32 %a,%bit; red.global.and.b32 [%x+#mark_excused],%a; membar.gl; mov.u32 %stops,0;\n"
    "$rules: call.uni (%slots),__tilescope_match,(%site,%slots,0,0);\n"
    "and.b32 %a,%slots,%stops; setp.ne.u32 %p,%a,0; activemask.b32 %b; vote.sync.any.pred "
    "%p,%p,%b;\n"
    "and.b32 %a,%slots,%traces; selp.b32 %result,#line_traps,%a,%p; ret;\n"
    "$park: mov.u32 %result,#line_parks; ret;\n"
    "$none: mov.u32 %result,0; ret;\n}\n";

// Reserves `size` bytes for the warp and waits until they are free. Gives their position.
static const char reserve[] =
    ".func (.reg .b64 %position) __tilescope_reserve(.reg .b32 %size)\n{\n" REGISTERS
    ".reg .b32 %active,%leader;\n"
    "activemask.b32 %active; bfind.u32 %leader,%active; mov.u32 %a,%laneid;\n"
    "setp.eq.u32 %p,%a,%leader; " LOAD ".u64 %z," IN_CONTROL "+#counters];\n"
    "cvt.u64.u32 %y,%size; mov.u64 %x,0; @%p atom.global.add.u64 %x,[%z+#reserved],%y;\n"
    "bar.warp.sync %active; mov.b64 {%a,%b},%x; shfl.sync.idx.b32 %a,%a,%leader,31,%active;\n"
    "shfl.sync.idx.b32 %b,%b,%leader,31,%active; mov.b64 %position,{%a,%b};\n"
    "add.u64 %y,%y,%position;\n"
    "$wait: ld.volatile.global.u64 %x,[%z+#released]; sub.u64 %x,%y,%x; setp.le.u64 %p,%x,#ring_bytes;\n"
    "vote.sync.all.pred %p,%p,%active; @%p bra.uni $done;\n"
    "brkpt;\n"
    "bra.uni $wait;\n"
    "$done: ret;\n}\n";

// Sets %x to the address of a position in the ring.
#define IN_RING(position)                                                                          \
    "and.b32 %a," position ",#ring_bytes-1; " LOAD ".u64 %x," IN_CONTROL "+#ring];\n"              \
    "mad.wide.u32 %x,%a,1,%x;\n"

// These write the two halves of a header, without its tag. All lanes write the same.
static const char header[] =
    ".func __tilescope_identify(.reg .b32 %position,.reg .b32 %site)\n{\n" REGISTERS
    ".reg .b64 %tile;\n" IN_RING("%position")
    "mov.u64 %y,%gridid; st.global.u64 [%x+#header_grid],%y;\n" LINEAR_TILE
    LOAD ".u32 %a," IN_CONTROL "+#instance]; mov.b64 %y,{%a,%site};\n"
    "st.global.v2.u64 [%x+#header_tile],{%tile,%y}; ret;\n}\n"

    ".func __tilescope_describe(.reg .b32 %position,.reg .b32 %lanes,.reg .b32 %count)\n{\n"
    REGISTERS ".reg .b32 %head,%thread;\n" HIGHEST_HEAD IN_RING("%position")
    "mov.u32 %b,%nctaid.x; mov.u32 %c,%nctaid.y; st.global.v2.u32 [%x+#header_sequence],{%head,%lanes};\n"
    "st.global.v2.u32 [%x+#header_grid_x],{%b,%c};\n" LINEAR_THREAD
    "shr.u32 %thread,%thread,5; mov.u32 %c,#rank; mad.lo.u32 %c,%c,256,%count;\n"
    "mad.lo.u32 %c,%c,256,%thread; mov.u32 %a,%ntid.z; mad.lo.u32 %c,%c,256,%a;\n"
    "mov.u32 %a,%ntid.y; mov.u32 %b,%ntid.x; mad.lo.u32 %b,%a,65536,%b; mov.u32 %a,%nctaid.z;\n"
    LOAD ".u64 %y," IN_CONTROL "+#counters]; " LOAD ".u32 %head,[%y+#marker];\n"
    "st.global.v4.u32 [%x+#header_grid_z],{%a,%b,%c,%head}; ret;\n}\n";

#define FOLLOWS(first, second)                                                                     \
    _Static_assert(offsetof(ts_record_header, second) ==                                           \
                       offsetof(ts_record_header, first) + sizeof(((ts_record_header *)0)->first), \
                   "One store writes both.")
FOLLOWS(tile, instance);
FOLLOWS(instance, site);
FOLLOWS(sequence, lanes);
FOLLOWS(grid_x, grid_y);
FOLLOWS(grid_z, tile_x);
FOLLOWS(tile_x, tile_y);
FOLLOWS(tile_y, tile_z);
FOLLOWS(tile_z, warp);
FOLLOWS(warp, value_count);
FOLLOWS(value_count, rank);

// Gives the lanes that had slots. `words` is the local address of `count` + 1 words: the slots with
// the missing values, and then the values.
static const char record[] =
    ".func (.reg .b32 %lanes) __tilescope_record(.reg .b32 %site,.reg .b32 %words,"
    ".reg .b32 %count)\n{\n" REGISTERS ".reg .b32 %active; .reg .b64 %position;\n"
    "ld.local.u32 %a,[%words]; setp.ne.u32 %p,%a,0;\n"
    "activemask.b32 %a; vote.sync.ballot.b32 %lanes,%p,%a; setp.eq.u32 %p,%lanes,0;\n"
    "@%p bra.uni $done;\n"
    LOAD ".u64 %y," IN_CONTROL "+#ring]; setp.eq.u64 %p,%y,0; @%p bra.uni $done;\n"
    "popc.b32 %a,%lanes; mad.lo.u32 %b,%count,8,8; mad.lo.u32 %a,%a,%b,#header_bytes+#alignment-1;\n"
    "and.b32 %a,%a,-#alignment; call.uni (%position),__tilescope_reserve,(%a);\n"
    "cvt.u32.u64 %a,%position; call.uni __tilescope_identify,(%a,%site);\n"
    "cvt.u32.u64 %a,%position; add.u32 %a,%a,#alignment;\n"
    "call.uni __tilescope_describe,(%a,%lanes,%count);\n"
    "activemask.b32 %active; mov.u32 %a,%lanemask_lt; and.b32 %a,%a,%lanes; popc.b32 %a,%a;\n"
    "mad.lo.u32 %c,%count,8,8; cvt.u32.u64 %b,%position; mad.lo.u32 %a,%a,%c,%b;\n"
    "add.u32 %a,%a,#header_bytes; mov.u32 %b,%words; add.u32 %c,%c,%b;\n"
    LOAD ".u64 %y," IN_CONTROL "+#ring];\n"
    ".reg .b32 %slots; ld.local.u32 %slots,[%words]; setp.ne.u32 %q,%slots,0;\n"
    "$word: and.b32 %a,%a,#ring_bytes-1; cvt.u64.u32 %x,%a; add.u64 %x,%x,%y;\n"
    "ld.local.u64 %z,[%b]; @%q st.global.u64 [%x],%z;\n"
    "add.u32 %a,%a,8; add.u32 %b,%b,8; setp.ne.u32 %p,%b,%c; @%p bra.uni $word;\n"
    "membar.sys; bar.warp.sync %active; and.b64 %x,%position,#ring_bytes-1; add.u64 %x,%x,%y;\n"
    "xor.b64 %z,%position,#finished; st.volatile.global.u64 [%x],%z; membar.sys;\n"
    "$done: ret;\n}\n";

// There is one such function for each count of values, which it keeps in local memory, where they
// need no registers. With a `size` that is not -1 it first applies the rules, and the first value
// is the place.
static const char record_opening[] =
    ")\n{\n.reg .pred %p; .reg .b32 %a,%kept; .local .align 8 .b64 words[#words];\n";
static const char record_closing[] =
    "st.local.u32 [words+4],%missing; mov.u32 %kept,%slots;\n"
    "setp.eq.u32 %p,%size,-1; @%p bra.uni $record;\n"
    "call.uni (%kept),__tilescope_match,(%site,%slots,#place,%size);\n"
    "$record: st.local.u32 [words],%kept; mov.u32 %a,words;\n"
    "call.uni (%lanes),__tilescope_record,(%site,%a,#count); ret;\n}\n";

// Bisects in steps that are the same for all lanes.
static const char readable[] =
    ".func (.param .b32 ok) __tilescope_readable(.param .b64 address,.param .b32 size)\n{\n"
    REGISTERS ".reg .b32 %count,%step; .reg .b64 %address,%past;\n"
    "ld.param.b64 %address,[address]; ld.param.b32 %a,[size]; cvt.u64.u32 %past,%a;\n"
    "add.u64 %past,%past,%address; mov.u64 %z," TS_GATE_CONTROL ";\n"
    "ld.global.u32 %count,[%z+#allocation_count]; min.u32 %count,%count,#most_allocations;\n"
    "bfind.u32 %a,%count; shl.b32 %step,1,%a; mov.u32 %a,0;\n"
    "$next: setp.eq.u32 %p,%step,0; @%p bra.uni $found;\n"
    "add.u32 %b,%a,%step; setp.lt.u32 %p,%b,%count; selp.b32 %b,%b,%a,%p;\n"
    "mad.wide.u32 %x,%b,#span_bytes,%z; ld.global.u64 %y,[%x+#allocations];\n"
    "setp.le.u64 %p,%y,%address; selp.b32 %a,%b,%a,%p; shr.u32 %step,%step,1; bra.uni $next;\n"
    "$found: mad.wide.u32 %x,%a,#span_bytes,%z; ld.global.u64 %y,[%x+#allocations];\n"
    "ld.global.u64 %z,[%x+#allocations+#span_size]; add.u64 %z,%z,%y; setp.ne.u32 %q,%count,0;\n"
    "setp.ge.and.u64 %q,%address,%y,%q; setp.le.and.u64 %q,%past,%z,%q;\n"
    "cvta.to.shared.u64 %x,%address; and.b64 %x,%x,#offset_bits;\n"
    "add.u64 %x,%x,%past; sub.u64 %x,%x,%address;\n"
    "mov.u32 %a,%total_smem_size; add.u32 %a,%a,#reserved_shared; cvt.u64.u32 %y,%a;\n"
    "isspacep.shared %p,%address; setp.le.and.u64 %p,%x,%y,%p;\n"
    "or.pred %p,%p,%q; setp.ge.and.u64 %p,%past,%address,%p;\n"
    "selp.b32 %a,1,0,%p; st.param.b32 [ok],%a; ret;\n}\n";
// clang-format on

typedef struct {
    const ts_ptx_module *module;
    ts_text text;
    uint32_t count; // Of values, in a function that writes records.
} prelude;

static const char *value_of(const prelude *prelude, const char *name) {
    enum { RESERVED_SHARED_BYTES = 0x400 };
    if (ts_equal(name, "count"))
        return ts_format("%u", prelude->count);
    if (ts_equal(name, "words"))
        return ts_format("%u", prelude->count + 1);
    if (ts_equal(name, "place"))
        return prelude->count ? "%value0" : "0";
    if (ts_equal(name, "rank"))
        return ts_has_clusters(prelude->module) ? "%cluster_ctarank" : "0";
    if (ts_equal(name, "reserved_shared"))
        return ts_format("%d", ts_has_clusters(prelude->module) ? RESERVED_SHARED_BYTES : 0);
    for (size_t i = 0; i < TS_COUNT(numbers); i++)
        if (ts_equal(numbers[i].name, name))
            return ts_format("%ld", numbers[i].number);
    return name; // ptxas will refuse it.
}

static void add(prelude *prelude, const char *ptx) {
    for (const char *name; (name = strchr(ptx, '#'));) {
        ts_add_bytes(&prelude->text, ptx, name++ - ptx);
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz_");
        ts_add(&prelude->text, value_of(prelude, ts_substring(ts_scratch, name, length)));
        ptx = name + length;
    }
    ts_add(&prelude->text, ptx);
}

static void add_record_function(prelude *prelude) {
    add(prelude, ".func (.reg .b32 %lanes) __tilescope_record#count(.reg .b32 %site,"
                 ".reg .b32 %slots,.reg .b32 %missing,.reg .b32 %size");
    for (uint32_t i = 0; i < prelude->count; i++)
        ts_addf(&prelude->text, ",.reg .b64 %%value%u", i);
    add(prelude, record_opening);
    for (uint32_t i = 0; i < prelude->count; i++)
        ts_addf(&prelude->text, "st.local.u64 [words+%zu],%%value%u;\n", (i + 1) * sizeof(uint64_t),
                i);
    add(prelude, record_closing);
}

bool ts_has_clusters(const ts_ptx_module *module) {
    return module->architecture >= 90;
}

void ts_add_prelude(ts_gating *gating) {
    uint32_t kinds = 0;
    TS_EACH (site, gating->gated->sites)
        kinds |= 1U << site->kind;

    prelude prelude = {gating->module};
    ts_addf(&prelude.text,
            "\n.visible .const .align 16 .b8 " TS_GATE_SWITCHES "[%zu];\n"
            ".visible .global .align 16 .b8 " TS_GATE_CONTROL "[%zu];\n",
            sizeof(ts_gate_switches),
            offsetof(ts_gate_control, sites) + gating->gated->sites.count * sizeof(uint32_t));
    const struct {
        const char *ptx;
        bool is_needed;
    } functions[] = {
        {by_launch, true},
        {by_bytes, true},
        {in_axis, true},
        {by_sets, true},
        {match, true},
        {timer, true},
        {mark, kinds & 1U << TS_SITE_LINE},
        {parked, kinds & 1U << TS_SITE_LINE},
        {line, kinds & 1U << TS_SITE_LINE},
        {reserve, gating->record_sizes},
        {header, gating->record_sizes},
        {record, gating->record_sizes},
        {readable, gating->gated->reads_memory},
    };
    for (size_t i = 0; i < TS_COUNT(functions); i++)
        if (functions[i].is_needed)
            add(&prelude, functions[i].ptx);
    TS_EACH_BIT (count, gating->record_sizes) {
        prelude.count = count;
        add_record_function(&prelude);
    }
    // Here no .loc has come yet, so the functions have no lines.
    uint32_t offset = gating->module->header_end;
    *TS_PUSH(ts_scratch, gating->edits) = (ts_ptx_edit){offset, offset, prelude.text.data};
}
