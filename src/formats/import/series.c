#include "formats/import/series.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/number.h"

/* A gap is longer than this many usual steps, and than a second. */
#define GAP_STEPS 10
/* The meter calls it a gap after this many intervals, and holds a last reading no longer. */
#define SILENT_INTERVALS 3
#define FEW_STEPS 8
#define COUNT_JOULES 1e-6
#define MOST_WATTS 1e12
#define MOST_JOULES 1e13
/* NVIDIA's GPUs since the A100 update their power this often, however fast they are polled. */
#define GPU_PERIOD_NS (100 * MILLISECOND_NS)
#define SPIKE_FACTOR 100
#define JITTER 1e-3

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int64_t usual_step_ns(const struct series *series)
{
    if (series->waiting < 2 || (series->started && series->waiting <= FEW_STEPS))
        return series->step_ns;
    int64_t steps_ns[BLOCK_VALUES];
    size_t count = series->waiting - 1;
    int64_t longest_ns = 0;
    for (size_t i = 0; i < count; i++) {
        steps_ns[i] = series->block[i + 1].time_ns - series->block[i].time_ns;
        longest_ns = greater_ns(longest_ns, steps_ns[i]);
    }
    /* The mean will do where no step stands out. */
    int64_t mean_ns = (series->block[count].time_ns - series->block[0].time_ns) / (int64_t)count;
    if (series->started && longest_ns / 4 <= mean_ns)
        return mean_ns;
    qsort(steps_ns, count, sizeof *steps_ns, compare_times);
    return steps_ns[(count - 1) / 2];
}

/* A running total falls too: briefly when a read fails, by a hair, or to within a step of 0. */
static enum kind likely_kind(const struct series *series)
{
    if (series->kind != KIND_ENERGY)
        return series->kind;
    size_t falls = 0;
    size_t rises = 0;
    size_t lows = 0;
    double last = series->block->amount;
    double highest = last;
    double greatest_rise = 0;
    double highest_landing = 0;
    for (size_t i = 1; i < series->waiting; i++) {
        double amount = series->block[i].amount;
        if (amount == 0)
            continue;
        rises += amount > last;
        lows += amount < highest;
        highest = greater(highest, amount);
        greatest_rise = greater(greatest_rise, amount - last);
        if (amount < (1 - JITTER) * last) {
            falls++;
            highest_landing = greater(highest_landing, amount);
        }
        last = amount;
    }
    bool restarts = 4 * rises > 5 * falls && highest_landing < 1.5 * greatest_rise;
    bool wanders = falls >= 2 && 3 * falls >= rises && 3 * lows >= series->waiting;
    bool timed = series->block->duration_ns && (falls > 0 || rises == 0);
    return (wanders || timed) && !restarts ? KIND_INTERVAL : KIND_CUMULATIVE;
}

static int64_t own_start_ns(const struct series *series)
{
    const struct value *first = series->block;
    enum kind kind = likely_kind(series);
    if (kind == KIND_POWER || kind == KIND_CUMULATIVE)
        return first->time_ns;
    return first->time_ns - (first->duration_ns ? first->duration_ns : usual_step_ns(series));
}

/* Devices are read one after another, so those that start within a few steps start together. */
static int64_t join_start_ns(struct series_set *set, const struct series *series)
{
    int64_t own_ns = own_start_ns(series);
    if (!set->started)
        set->start_ns = own_ns;
    for (size_t i = 0; i < set->count && !set->started; i++)
        set->start_ns = lesser_ns(set->start_ns, own_start_ns(set->items[i]));
    set->started = true;
    int64_t late_ns = own_ns - set->start_ns;
    int64_t step_ns = series->step_ns;
    bool near = late_ns >= -step_ns / 2 && late_ns <= greater_ns(step_ns, SECOND_NS / 2);
    if (near && set->start_ns <= series->block->time_ns)
        return set->start_ns;
    set->start_ns = lesser_ns(set->start_ns, own_ns);
    return own_ns;
}

static void put_power(struct series_set *set, const struct series *series, int64_t time_ns,
                      double watts, int64_t interval_ns)
{
    struct reading reading = {.time_ns = time_ns + set->shift_ns, .interval_ns = interval_ns};
    reading.has_power = watts >= 0 && watts < MOST_WATTS;
    reading.power_uw = reading.has_power ? (int64_t)(watts * 1e6 + 0.5) : 0;
    reading.error = reading.has_power ? 0 : isnan(watts) ? ENOMSG : ERANGE;
    writer_add_sample(&set->writer, series->number, &reading);
}

/* Without `observed`, nothing is known of the time since the last count. */
static void put_count(struct series_set *set, struct series *series, int64_t time_ns, double joules,
                      bool observed)
{
    int64_t step_ns = time_ns - series->written_ns;
    observed &= joules >= 0 && series->joules + joules < MOST_JOULES;
    if (observed && step_ns > 0) {
        series->joules += joules;
        series->peak_watts = greater(series->peak_watts, joules / ns_to_seconds(step_ns));
        series->sum_watts += joules / ns_to_seconds(step_ns);
    }
    struct reading reading = {
        .has_count = true,
        .count = (uint64_t)(series->joules / COUNT_JOULES + 0.5),
        .missed_ns = observed ? 0 : step_ns,
        .time_ns = time_ns + set->shift_ns,
        .interval_ns = series->step_ns,
    };
    writer_add_sample(&set->writer, series->number, &reading);
    series->written_ns = time_ns;
}

static void take_power(struct series_set *set, struct series *series, const struct value *value,
                       int64_t gap_ns)
{
    put_power(set, series, value->time_ns, value->amount, gap_ns / SILENT_INTERVALS + 1);
    if (isnan(value->amount))
        return;
    if (value->amount < MOST_WATTS)
        series->peak_watts = greater(series->peak_watts, value->amount);
    series->sum_watts += value->amount;
    if (value->amount == series->last.amount)
        return;
    series->changes++;
    series->quick_changes += value->time_ns - series->changed_ns < GPU_PERIOD_NS / 2;
    series->changed_ns = value->time_ns;
}

/* A coarse counter shows energy late, so a step is spread over the time that it stood still. */
static void take_cumulative(struct series_set *set, struct series *series,
                            const struct value *value)
{
    double joules = value->amount - series->last.amount;
    if (joules == 0)
        return;
    bool jumps_back = series->drop_joules > 0 && joules > 0.9 * series->drop_joules;
    series->drop_joules = jumps_back ? 0 : greater(series->drop_joules, -joules);
    series->rises += joules > 0;
    series->falls += joules < 0;
    if (joules < 0 && series->written_ns < series->last.time_ns)
        put_count(set, series, series->last.time_ns, 0, true);
    put_count(set, series, value->time_ns, joules, !jumps_back);
}

static void take_interval(struct series_set *set, struct series *series, const struct value *value,
                          int64_t gap_ns)
{
    int64_t step_ns = value->time_ns - series->written_ns;
    /* The first value is also the last one, and reaches back to the start. */
    int64_t own_ns = value->duration_ns ? value->duration_ns : series->step_ns;
    if (step_ns > (value->duration_ns ? own_ns + own_ns / 2 : gap_ns) && step_ns > own_ns &&
        value->time_ns != series->last.time_ns) {
        put_count(set, series, value->time_ns - own_ns, 0, false);
        step_ns = own_ns;
    }
    double seconds = series->kind == KIND_MEAN_POWER ? ns_to_seconds(step_ns) : 1;
    put_count(set, series, value->time_ns, value->amount * seconds, true);
}

/* A total that leaps from 0 and then creeps had fallen before the log began. */
static double first_drop_joules(const struct series *series)
{
    size_t zeros = 0;
    while (zeros + 1 < series->waiting && series->block[zeros].amount == 0)
        zeros++;
    double leap = series->block[zeros].amount;
    double rest = series->block[series->waiting - 1].amount - leap;
    return zeros > 0 && rest > 0 && leap > SPIKE_FACTOR * rest ? leap : 0;
}

static void start(struct series_set *set, struct series *series)
{
    series->kind_guessed = series->kind == KIND_ENERGY;
    series->start_ns = series->written_ns = join_start_ns(set, series);
    series->kind = likely_kind(series);
    series->last = series->block[0];
    series->changed_ns = series->last.time_ns;
    series->drop_joules = first_drop_joules(series);
    series->started = true;
    if (series->kind == KIND_POWER)
        put_power(set, series, series->written_ns, series->last.amount, series->step_ns);
    else
        put_count(set, series, series->written_ns, 0, true);
}

static void drain(struct series_set *set, struct series *series)
{
    int64_t before_ns = series->step_ns;
    series->step_ns = usual_step_ns(series);
    if (!series->started)
        start(set, series);
    /* A block in which the pace changes has steps of both kinds. */
    int64_t usual_ns = greater_ns(before_ns, series->step_ns);
    for (size_t i = 0; i < series->waiting; i++) {
        const struct value *value = &series->block[i];
        int64_t gap_ns = set->max_gap_ns;
        if (!gap_ns)
            gap_ns = greater_ns(GAP_STEPS * usual_ns, SECOND_NS);
        if (series->kind == KIND_POWER)
            take_power(set, series, value, gap_ns);
        else if (series->kind == KIND_CUMULATIVE)
            take_cumulative(set, series, value);
        else
            take_interval(set, series, value, gap_ns);
        series->last = *value;
    }
    series->waiting = 0;
}

/* A clock that is coarser than the rows gives several values one time. */
static bool merge(struct series *series, struct value *last, const struct value *value)
{
    if (series->kind == KIND_POWER || series->kind == KIND_MEAN_POWER)
        last->amount += (value->amount - last->amount) / (double)(++series->repeats + 1);
    else if (series->kind != KIND_INTERVAL && likely_kind(series) == KIND_CUMULATIVE)
        last->amount = value->amount;
    else
        return false;
    series->merged++;
    return true;
}

bool series_add(struct series_set *set, struct series *series, const struct value *value)
{
    struct value *last = series->waiting ? &series->block[series->waiting - 1] : NULL;
    if (last && value->time_ns <= last->time_ns)
        return value->time_ns == last->time_ns && merge(series, last, value);
    if (series->waiting == BLOCK_VALUES)
        drain(set, series);
    /* One field at a time, as they were just stored: a wider load would stall. */
    struct value *slot = &series->block[series->waiting++];
    slot->amount = value->amount;
    slot->time_ns = value->time_ns;
    slot->duration_ns = value->duration_ns;
    series->repeats = 0;
    series->count++;
    return true;
}

void series_finish(struct series_set *set, struct series *series)
{
    drain(set, series);
    const struct value *last = &series->last;
    if (series->kind == KIND_POWER && last->amount >= 0)
        put_power(set, series, last->time_ns, last->amount, series->step_ns);
    else if (series->kind != KIND_POWER && series->written_ns < last->time_ns)
        put_count(set, series, last->time_ns, 0, true);
    set->end_ns = greater_ns(set->end_ns, last->time_ns);
}

bool series_is_doubtful(const struct series *series)
{
    if (!series->kind_guessed || series->kind != KIND_CUMULATIVE || series->count < 2)
        return false;
    bool still = series->rises < 2 && series->rises + 1 < series->count && series->last.amount != 0;
    return still || FEW_STEPS * series->falls > series->rises;
}

double series_mean_watts(const struct series *series)
{
    if (series->kind == KIND_POWER)
        return series->sum_watts / (double)series->count;
    return series->joules / ns_to_seconds(greater_ns(series->written_ns - series->start_ns, 1));
}

void series_describe(const struct series *series, enum dialect dialect, struct channel *channel)
{
    channel->may_rest = true;
    channel->estimated = words_have(&series->column->words, "estimated estimate");
    channel->max_watts = greater(2 * series->peak_watts, 1);
    if (series->kind != KIND_POWER) {
        channel->count_joules = COUNT_JOULES;
        channel->period_ns = 1; /* each count is of its row's very time */
    } else if (dialect == DIALECT_NVIDIA_SMI && 10 * series->quick_changes <= series->changes) {
        channel->period_ns = GPU_PERIOD_NS;
    }
    if (channel->estimated) {
        channel->low_factor = channel->high_factor = 1;
        channel_add_note(
            channel,
            "its title calls it an estimate, and low and high leave out the model's error");
    }
    if (series_is_doubtful(series))
        channel_add_note(channel, "it may not be a running total, as it was taken to be");
    else if (series->kind_guessed)
        channel_add_note(channel, "its values %s",
                         series->kind == KIND_CUMULATIVE
                             ? "count up, so they are read as a running total"
                             : "are read as each interval's energy");
    if (series->falls)
        channel_add_note(channel, "it fell %zu times, and those steps are not counted",
                         series->falls);
    if (series->kind == KIND_CUMULATIVE && series->rises > 0 && 2 * series->rises < series->count)
        channel_add_note(channel, "it moves in steps of about %.3g J, and may be off by one",
                         series->joules / (double)series->rises);
    if (series->merged)
        channel_add_note(
            channel, "%zu values have the time of the one before, and are %s", series->merged,
            series->kind == KIND_CUMULATIVE ? "used in its place" : "averaged with it");
    double others_watts = (series->sum_watts - series->peak_watts) / (double)series->count;
    if (series->count > FEW_STEPS && series->peak_watts > SPIKE_FACTOR * greater(others_watts, 1))
        channel_add_note(channel, "its peak of %.4g W is counted, and may be a glitch",
                         series->peak_watts);
}
