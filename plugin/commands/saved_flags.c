#include "commands/saved_flags.h"

#include "cmdline/arguments.h"
#include "cmdline/saved.h"
#include "engine/waiting_flags.h"
#include "model/members.h"

#include <string.h>

// One change to the flags of one launch.
typedef struct {
    const ts_named_launch *kernel;
    const char *command;
    ts_strings *lines;
} writer;

static ts_strings words_of(const char *text) {
    ts_strings words = {0};
    for (size_t length; *text; text = ts_skip_space(text + length)) {
        length = strcspn(text, " ");
        *TS_PUSH(ts_scratch, words) = ts_substring(ts_scratch, text, length);
    }
    return words;
}

static void add_sets(ts_text *line, ts_option option, ts_strings sets, size_t first) {
    for (size_t index = first; index < TS_MIN(sets.count, first + TS_MAX_REPEATS); index++)
        ts_add_option(line, option, sets.items[index]);
}

// NULL `threads` means all of them. `others` needs few enough tile sets for one line.
static void write_lines(const writer *out, ts_strings tiles, const ts_mask *threads, bool others) {
    if (threads && ts_mask_count(threads) == TS_TILE_THREADS)
        threads = NULL;
    ts_strings thread_sets = words_of(threads ? ts_mask_text(threads) : "all");
    for (size_t tile = 0; tile < tiles.count; tile += TS_MAX_REPEATS)
        for (size_t thread = 0; thread < thread_sets.count; thread += TS_MAX_REPEATS) {
            ts_text line = ts_begin_saved_line(out->command);
            ts_add_option(&line, TS_OPTION_IN_KERNEL, out->kernel->name);
            add_sets(&line, TS_OPTION_TILE, tiles, tile);
            if (threads)
                add_sets(&line, TS_OPTION_THREAD, thread_sets, thread);
            if (others)
                ts_add_option(&line, TS_OPTION_OTHERS, "");
            *TS_PUSH(ts_scratch, *out->lines) = line.data;
        }
}

static ts_strings terms_of(const ts_set *set) {
    ts_strings terms = {0};
    if (set->all)
        return words_of("all");
    TS_EACH (term, set->terms)
        *TS_PUSH(ts_scratch, terms) = term->text;
    return terms;
}

static void add_gap(ts_strings *gaps, uint64_t first, uint64_t end) {
    if (first < end)
        *TS_PUSH(ts_scratch, *gaps) = ts_format("%lu-%lu", first, end - 1);
}

// In one launch, a region is either one set of tiles, or single tiles in ascending order. Its
// inverse is the other threads of those tiles, and all other tiles.
static void write_change(const writer *out, const struct ts_mark_change *change) {
    const ts_launch *launch = &out->kernel->launch;
    ts_mask whole = ts_mask_first(ts_volume(launch->block));
    ts_members singles = {0};
    ts_strings gaps = {0};
    uint64_t next = 0, index;
    bool names_launch = false;
    TS_EACH (patch, change->region) {
        if (!ts_same_launch(patch->launch, launch->id))
            continue;
        names_launch = true;
        ts_mask threads =
            change->inverted ? ts_mask_without(&whole, &patch->threads) : patch->threads;
        if (ts_set_single(&patch->tiles, launch->grid, &index)) {
            ts_members_add(&singles, index, &threads);
            add_gap(&gaps, next, index);
            next = index + 1;
        } else if (patch->tiles.all || patch->tiles.terms.count) {
            write_lines(out, terms_of(&patch->tiles), &threads, false);
            if (change->inverted)
                write_lines(out, terms_of(&patch->tiles), NULL, true);
            return;
        }
    }
    TS_EACH (like, singles)
        write_lines(out, words_of(ts_indices_text(&like->tiles)), &like->threads, false);
    add_gap(&gaps, next, ts_volume(launch->grid));
    if (change->inverted && names_launch)
        write_lines(out, gaps, NULL, false);
}

void ts_save_flags(ts_strings *lines) {
    ts_offer_waiting_flags();
    TS_EACH (change, ts_flagged()->changes)
        TS_EACH (kernel, change->lasting)
            write_change(&(writer){kernel, change->marks ? "flag" : "unflag", lines}, change);
    ts_strings waiting = ts_waiting_flags();
    TS_EACH (line, waiting)
        *TS_PUSH(ts_scratch, *lines) = *line;
}
