#include "model/summary.h"

#include <math.h>

static void merge_neighbours(ts_summary *summary) {
    for (size_t index = 0; index < TS_TREND_BUCKETS; index++) {
        struct ts_bucket half = summary->trend[index], *whole = &summary->trend[index / 2];
        summary->trend[index] = (struct ts_bucket){0};
        whole->sum += half.sum;
        whole->numbers += half.numbers;
        whole->non_finite |= half.non_finite;
    }
    summary->merges++;
}

static void add_numbers(ts_summary *summary, struct ts_bucket *bucket, const ts_value *value) {
    if (!value->type)
        return;
    if (!ts_is_scalar(value->type)) {
        for (size_t index = 0; index < ts_part_count(value->type); index++) {
            ts_value part = ts_value_part(value, index);
            add_numbers(summary, bucket, &part);
        }
        return;
    }
    long double number = ts_value_number(value);
    if (!isfinite(number)) {
        ++*(isnan(number) ? &summary->nan : &summary->inf);
        bucket->non_finite = true;
        return;
    }
    if (!summary->min.type || number < summary->lowest) {
        summary->min = *value;
        summary->lowest = number;
    }
    if (!summary->max.type || number > summary->highest) {
        summary->max = *value;
        summary->highest = number;
    }
    bucket->sum += (double)number;
    bucket->numbers++;
}

void ts_summary_add(ts_summary *summary, const ts_value *value) {
    if (summary->count >> summary->merges == TS_TREND_BUCKETS)
        merge_neighbours(summary);
    add_numbers(summary, &summary->trend[summary->count++ >> summary->merges], value);
    summary->unavailable += !value->type;
}

const char *ts_sparkline(const ts_summary *summary) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    long double span = summary->highest - summary->lowest;
    ts_text text = {0};
    for (uint64_t index = 0; index << summary->merges < summary->count; index++) {
        const struct ts_bucket *bucket = &summary->trend[index];
        if (bucket->non_finite || !bucket->numbers) {
            ts_add(&text, bucket->non_finite ? "!" : "·");
            continue;
        }
        long double mean = bucket->sum / (double)bucket->numbers;
        long double height = span > 0 ? 8 * (mean - summary->lowest) / span : 0;
        ts_add(&text, bars[(int)fminl(fmaxl(height, 0), 7)]);
    }
    return ts_string(&text);
}
