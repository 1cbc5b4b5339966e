// Says what a thread that matched a write or read gate is about to do.
#pragma once

#include "gates/records.h"
#include "gates/site.h"

enum { TS_MOST_ACCESS_BYTES = 32 };

// A shared address is an offset in the tile's shared memory, as the debugger API takes it.
typedef struct {
    bool is_shared; // Else global.
    uint64_t address;
} ts_access_place;

typedef struct ts_access {
    const char *operation; // "st", "ld", "atom.add", "cp.async.bulk".
    ts_access_place place;
    uint64_t size;
    // The bytes only bound what it touches, as with a strided matrix or a tensor copy.
    bool is_approximate;
    // It may be in the shared memory of another tile of the cluster, which has this rank.
    bool is_in_other_tile;
    uint32_t rank;
    enum {
        TS_ACCESS_READ,
        TS_ACCESS_STORE,   // `bytes` are the new ones.
        TS_ACCESS_ATOMIC,  // `bytes` are its operands. Reductions too.
        TS_ACCESS_COPY,    // It takes `source_size` bytes from `source`, and zeros for the rest.
        TS_ACCESS_UNKNOWN, // A write whose new bytes cannot be told.
    } effect;
    uint8_t bytes[TS_MOST_ACCESS_BYTES];
    ts_access_place source;
    uint64_t source_size;
    const char *arithmetic, *type; // Of an atomic: "add" and "f32".
} ts_access;

// The site is a TS_SITE_WRITE or a TS_SITE_READ.
ts_access ts_access_of(const ts_site *site, const ts_gate_record *record);
// What a store or an atomic leaves in place of the `size` bytes at `old`, if no other thread comes
// first. False for any other effect, and for arithmetic that is not known here.
bool ts_bytes_after(const ts_access *access, const uint8_t *old,
                    uint8_t after[TS_MOST_ACCESS_BYTES]);
