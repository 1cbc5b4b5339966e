#include "engine/selection.h"

#include "tilescope/session.h"

static bool depends_on_threads(const ts_selector *selector) {
    return selector->flagged || selector->where || selector->tiles.flagged ||
           selector->tiles.frozen || selector->threads.flagged || selector->threads.frozen;
}

static ts_mask marked_in(const ts_set *set, const ts_tile *tile) {
    ts_mask flagged =
        set->flagged ? ts_marks_of(ts_flagged(), tile->launch, tile->index) : (ts_mask){0};
    ts_mask frozen =
        set->frozen ? ts_marks_of(ts_frozen(), tile->launch, tile->index) : (ts_mask){0};
    return ts_mask_or(&flagged, &frozen);
}

static bool has_tile(const ts_set *tiles, const ts_tile *tile) {
    ts_mask marked = marked_in(tiles, tile);
    return !tiles->given || ts_set_has(tiles, tile->index, tile->launch->grid) ||
           !ts_mask_empty(&marked);
}

static ts_mask with_marks(const ts_selector *selector, const ts_mask *listed, const ts_tile *tile) {
    ts_mask marked = marked_in(&selector->threads, tile), chosen = ts_mask_or(listed, &marked);
    if (!selector->flagged)
        return chosen;
    marked = ts_marks_of(ts_flagged(), tile->launch, tile->index);
    return ts_mask_and(&chosen, &marked);
}

static ts_mask listed_threads(const ts_selector *selector, const ts_launch *launch) {
    ts_set threads = selector->threads;
    threads.all |= !threads.given;
    return ts_set_mask(&threads, launch->block);
}

ts_mask ts_chosen_threads(const ts_selector *selector, const ts_tile *tile) {
    if (!has_tile(&selector->tiles, tile))
        return (ts_mask){0};
    ts_mask listed = listed_threads(selector, tile->launch);
    return with_marks(selector, &listed, tile);
}

static void pick_from(const ts_selector *selector, const ts_absent *launch, const ts_tile *tile,
                      ts_selection *selection) {
    if (!has_tile(&launch->tiles, tile))
        return;
    ts_mask chosen = with_marks(selector, &launch->threads, tile);
    ts_pick pick = {tile, ts_mask_and(&chosen, &tile->live), ts_mask_without(&chosen, &tile->live)};
    if (selector->where)
        pick.exited = (ts_mask){0};
    *TS_PUSH(ts_scratch, selection->picks) = pick;
}

static ts_error count_absent(const ts_selection *selection, size_t first_pick, ts_absent *absent) {
    const ts_launch *launch = absent->sample->launch;
    uint64_t begun = ts_tiles_begun(launch), chosen;
    if (!ts_set_count(&absent->tiles, launch->grid, UINT64_MAX, &chosen) ||
        !ts_set_count(&absent->tiles, launch->grid, begun, &absent->exited_tiles))
        return ts_errorf("This grid is too large for a union of tile sets. Give --tile once.");
    absent->unknown_tiles = chosen - absent->exited_tiles;
    for (size_t index = first_pick; index < selection->picks.count; index++)
        --*(selection->picks.items[index].tile->index < begun ? &absent->exited_tiles
                                                              : &absent->unknown_tiles);
    return NULL;
}

static ts_error select_in_launch(const ts_selector *selector, ts_set tiles, const ts_tile *sample,
                                 ts_selection *selection) {
    const ts_launch *launch = sample->launch;
    TS_TRY(ts_set_check(&tiles, launch->grid, "tile"));
    TS_TRY(ts_set_check(&selector->threads, launch->block, "thread"));
    ts_absent *absent = TS_PUSH(ts_scratch, selection->launches);
    *absent = (ts_absent){sample, tiles, listed_threads(selector, launch), 0, 0};

    // One resident tile is found without reading the whole GPU.
    uint64_t index;
    const ts_tile *only = NULL;
    if (ts_set_single(&tiles, launch->grid, &index))
        TS_TRY(ts_target->find_tile(launch->id, index, &only));
    if (only) {
        pick_from(selector, absent, only, selection);
        return NULL;
    }
    ts_tiles resident;
    size_t first_pick = selection->picks.count;
    TS_TRY(ts_resident_tiles(&resident));
    TS_EACH (tile, resident)
        if ((*tile)->launch == launch)
            pick_from(selector, absent, *tile, selection);
    return depends_on_threads(selector) ? NULL : count_absent(selection, first_pick, absent);
}

// One tile of each launch in flight.
static ts_error sample_launches(ts_tiles *samples) {
    ts_tiles resident;
    TS_TRY(ts_resident_tiles(&resident));
    TS_EACH (tile, resident)
        if (tile == resident.items || tile[-1]->launch != tile[0]->launch)
            *TS_PUSH(ts_scratch, *samples) = *tile;
    return NULL;
}

static ts_error choose_launch(const ts_selector *selector, const ts_tile **chosen) {
    ts_tiles samples = {0};
    ts_text numbers = {0};
    TS_TRY(sample_launches(&samples));
    TS_EACH (sample, samples) {
        uint32_t number;
        TS_TRY(ts_kernel_number(*sample, &number));
        if (selector->has_kernel ? number == selector->kernel : samples.count == 1) {
            *chosen = *sample;
            return NULL;
        }
        ts_addf(&numbers, "%s%u", numbers.length ? ", " : "", number);
    }
    return ts_errorf("%s. Give --kernel one of: %s.",
                     selector->has_kernel ? ts_format("Kernel %u is not running", selector->kernel)
                                          : "Several kernels are running",
                     ts_string(&numbers));
}

ts_error ts_select_tiles(const ts_selector *selector, ts_selection *selection) {
    *selection = (ts_selection){0};
    if (selector->where)
        TS_TRY(ts_expression_create(selector->where, selector->function, &selection->where));
    ts_set tiles = selector->tiles;
    tiles.all |= !tiles.given;
    if (selector->whole_grid && !tiles.terms.count && !selector->has_kernel) {
        ts_tiles samples = {0};
        TS_TRY(sample_launches(&samples));
        TS_EACH (sample, samples)
            TS_TRY(select_in_launch(selector, tiles, *sample, selection));
        return NULL;
    }
    ts_thread focused;
    TS_TRY(ts_focused_thread(&focused));
    const ts_tile *sample = focused.tile;
    if (!sample || selector->has_kernel) {
        sample = NULL;
        ts_error error = choose_launch(selector, &sample);
        if (!sample)
            return error;
    }
    if (!tiles.given && !selector->whole_grid) {
        if (!focused.tile && !selector->has_kernel)
            return ts_errorf(
                "The focus is on the host. Choose a tile with `tile focus TILE` or --tile.");
        bool in_focus = focused.tile && focused.tile->launch == sample->launch;
        tiles = ts_set_of(in_focus ? focused.tile->index : sample->index);
    }
    return select_in_launch(selector, tiles, sample, selection);
}

ts_error ts_narrow(ts_selection *selection, ts_pick *pick) {
    ts_mask undecided = {0};
    if (selection->where)
        TS_TRY(ts_filter(selection->where, pick->tile, &pick->threads, &undecided));
    selection->undecided += ts_mask_count(&undecided);
    return NULL;
}

ts_error ts_selection_verdict(const ts_selection *selection) {
    return selection->where ? ts_expression_verdict(selection->where) : NULL;
}

const char *ts_left_out(const ts_selection *selection) {
    return selection->undecided
               ? ts_format("%s left out because %s", ts_plural(selection->undecided, "thread"),
                           ts_undecided_text(selection->where))
               : NULL;
}

ts_error ts_notice_left_out(const ts_selection *selection) {
    if (selection->undecided)
        return ts_host->notice(ts_format("%s.", ts_left_out(selection)));
    return NULL;
}

ts_error ts_select(const ts_selector *selector, ts_selection *selection) {
    TS_TRY(ts_select_tiles(selector, selection));
    TS_EACH (pick, selection->picks)
        TS_TRY(ts_narrow(selection, pick));
    TS_TRY(ts_selection_verdict(selection));
    TS_TRY(ts_notice_left_out(selection));
    return NULL;
}

// A grid can hold more threads than 64 bits count, so sums stop at the largest.
static void add_product(uint64_t *sum, uint64_t tiles, uint64_t threads) {
    uint64_t product;
    if (__builtin_mul_overflow(tiles, threads, &product) ||
        __builtin_add_overflow(*sum, product, sum))
        *sum = UINT64_MAX;
}

ts_headcount ts_count_selection(const ts_selection *selection) {
    ts_headcount count = {0};
    TS_EACH (pick, selection->picks) {
        count.live += ts_mask_count(&pick->threads);
        count.exited += ts_mask_count(&pick->exited);
    }
    TS_EACH (absent, selection->launches) {
        add_product(&count.exited, absent->exited_tiles, ts_mask_count(&absent->threads));
        add_product(&count.not_resident, absent->unknown_tiles, ts_mask_count(&absent->threads));
    }
    return count;
}

ts_error ts_require_live(const ts_selection *selection) {
    ts_headcount count = ts_count_selection(selection);
    if (count.live)
        return NULL;
    const ts_absent *absent = selection->launches.items;
    if (!absent)
        return ts_errorf("No kernel is among those chosen.");
    const ts_launch *launch = absent->sample->launch;
    uint64_t index;
    if (!selection->picks.count && ts_set_single(&absent->tiles, launch->grid, &index))
        return ts_absence(launch, index);
    const ts_pick *pick = selection->picks.items;
    if (selection->picks.count == 1 && count.exited == 1)
        return ts_errorf("Thread %s of %s has exited. Its live threads are %s.",
                         ts_position_text(ts_mask_from(&pick->exited, 0), launch->block),
                         ts_tile_text(pick->tile), ts_excerpt(ts_mask_text(&pick->tile->live)));
    if (count.exited || count.not_resident)
        return ts_errorf("None of the chosen threads is live: %lu have exited and %lu are not "
                         "resident. `tile list` shows the rest.",
                         count.exited, count.not_resident);
    return ts_errorf(
        "No live thread is among those chosen. `tile list` shows what is resident, flagged and "
        "frozen; --tile all looks beyond the focused tile.");
}

ts_error ts_choose_region(ts_selector selector, bool in_every_launch, ts_region *region) {
    ts_selection selection;
    bool by_thread = depends_on_threads(&selector);
    selector.whole_grid = selector.tiles.given || by_thread;
    TS_TRY(ts_select(&selector, &selection));
    if (!by_thread && !ts_count_selection(&selection).not_resident)
        TS_TRY(ts_require_live(&selection));
    *region = (ts_region){0};
    TS_EACH (absent, selection.launches)
        if (!by_thread)
            *TS_PUSH(ts_scratch, *region) =
                (ts_patch){absent->sample->launch->id, absent->tiles, absent->threads};
    TS_EACH (pick, selection.picks)
        if (by_thread && !ts_mask_empty(&pick->threads))
            *TS_PUSH(ts_scratch, *region) =
                (ts_patch){pick->tile->launch->id, ts_set_of(pick->tile->index), pick->threads};
    ts_tiles samples = {0};
    if (in_every_launch)
        TS_TRY(sample_launches(&samples));
    TS_EACH (sample, samples)
        *TS_PUSH(ts_scratch, *region) = (ts_patch){.launch = (*sample)->launch->id};
    return NULL;
}
