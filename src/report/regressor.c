#include "report/regressor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/moves.h"

/* Of 24 bytes each. */
#define KNOTS_AT_ONCE (1 << 20)
/* For the searches of all a host's channels, and for their fits again. In about nanoseconds. */
#define WORK 1e9
#define LEAST_MAX_LAG 0.02
#define MAX_LAG_STEPS 3
#define LONGEST_CALL_STEPS 8
/* NVIDIA's default reading averages over a second. */
#define LONGEST_WINDOW 1.25

struct pass {
    struct regressor *regressor;
    size_t due_knots;
    bool searched;
};

static void premise_window(struct premise *premise, const struct channel *channel,
                           const struct observations *rows)
{
    const struct sensor_model *model = &channel->profile.model;
    struct parameter window =
        sensor_profile_is_set(&channel->profile) ? model->window_seconds : PARAMETER_UNKNOWN;
    double least = rows->step / 64;
    /* Between polls that see no grid, a counter has summed whole updates. */
    if (rows->counter && !rows->lines) {
        double excess = window.value - ns_to_seconds(channel->period_ns);
        window.value = window.low = window.high = rows->step + (excess > 0 ? excess : 0);
    }
    premise->window_likely = isnan(window.value) && (rows->counter || channel->window_ns > 0);
    if (isnan(window.value))
        window = (struct parameter){
            rows->counter || !channel->window_ns ? rows->step : ns_to_seconds(channel->window_ns),
            0, clamp(LONGEST_WINDOW, 2 * rows->step, 256 * rows->step)};
    premise->window = greater(window.value, least);
    premise->least_window = greater(window.low, least);
    premise->most_window = greater(window.high, premise->window);
}

static struct premise premise_of(const struct channel *channel, const struct observations *rows,
                                 int64_t max_lag_ns)
{
    const struct sensor_model *model = &channel->profile.model;
    bool profiled = sensor_profile_is_set(&channel->profile);
    struct premise premise = {
        .period = rows->lines ? rows->step : greater(rows->step, ns_to_seconds(channel->period_ns)),
        .max_lag = greater(LEAST_MAX_LAG, MAX_LAG_STEPS * rows->step),
        .lag_known = profiled && !isnan(model->lag_seconds.value) && !max_lag_ns,
        .tau = profiled && model->tau_seconds.value > 0 ? model->tau_seconds.value : 0,
        .may_drift = rows->lines == 1,
    };
    premise.usual_max_lag = premise.max_lag;
    premise_window(&premise, channel, rows);
    if (premise.lag_known) {
        premise.lag = model->lag_seconds.value;
        premise.max_lag = model->lag_seconds.high - model->lag_seconds.low + rows->step / 8;
    }
    if (max_lag_ns)
        premise.max_lag = ns_to_seconds(max_lag_ns);
    /* A poll sees a value of any age up to the sensor's period. */
    double age = channel->period_ns ? ns_to_seconds(channel->period_ns) : 0;
    if (!rows->lines && premise.tau == 0 && age > rows->step / 100)
        premise.blur = rows->counter && !rows->fast ? rows->poll : lesser(age, rows->hold);
    /* The bound is on the sensor, and polls date its updates only so well. */
    premise.max_lag += rows->lines ? rows->poll / 2 : premise.blur / 2;
    return premise;
}

static void count_knots(struct design *design)
{
    design->knots = 0;
    for (size_t i = 0; i < design->count; i++)
        design->knots += design->columns[i].occupancy.count;
}

/* Regions that come too thick for a search to have rows enough are evened out. */
static void make_room(struct design *design, double time)
{
    double grain = 4 * (time - design->first_time) * (double)design->count / KNOTS_AT_ONCE;
    for (size_t i = 0; i < design->count; i++)
        occupancy_thin(&design->columns[i].occupancy, grain);
}

static bool advance(struct pass *pass, double time)
{
    struct regressor *regressor = pass->regressor;
    struct design *design = &regressor->design;
    size_t count = regressor->host->inventory.channel_count;
    bool ready = true;
    if (isinf(time))
        design_finish(design);
    design_settle(design, time);
    for (size_t i = 0; i < count && !pass->searched; i++)
        ready &= !regressor->regressions[i].rows ||
                 time >= regression_wanted_time(&regressor->regressions[i]);
    if (!ready) {
        make_room(design, time);
        return true;
    }
    pass->searched = true;
    double needed_time = time;
    bool followed = false;
    for (struct regression *each = regressor->regressions; each < regressor->regressions + count;
         each++) {
        if (each->rows && !regression_advance(each, time))
            return false;
        needed_time = lesser(needed_time, regression_needed_time(each));
        followed |= each->finding.follows;
    }
    regressor->abandoned = !followed && !isinf(time);
    design_forget(design, needed_time);
    return true;
}

static bool take(void *context, const struct move *moves, size_t count)
{
    struct pass *pass = context;
    struct design *design = &pass->regressor->design;
    for (const struct move *move = moves; move < moves + count && !design->out_of_memory; move++) {
        if (move->leaves)
            design_leave(design, move->region, move->entered_ns, move->time_ns);
        else
            design_enter(design, move->region, move->time_ns);
    }
    if (design->out_of_memory || design->knots < pass->due_knots)
        return !design->out_of_memory;
    /* A call that is still open may yet get its term, so the latest time is not settled. */
    int64_t settled_ns = design->last_ns - design->longest_call_ns - 1000;
    design->out_of_memory |= !advance(pass, ns_to_seconds(settled_ns - design->origin_ns));
    count_knots(design);
    pass->due_knots = design->knots + KNOTS_AT_ONCE / (pass->searched ? 8 : 2);
    return !design->out_of_memory && !pass->regressor->abandoned;
}

static bool take_events(struct regressor *regressor, struct error *error)
{
    struct pass pass = {regressor, .due_knots = KNOTS_AT_ONCE};
    const struct design *design = &regressor->design;
    if (!moves_read(regressor->inquiry->supply, regressor->host, regressor->summary, take, &pass,
                    error))
        return false;
    bool ok = !design->out_of_memory && (regressor->abandoned || advance(&pass, INFINITY));
    return (ok && !design->out_of_memory) || fail_memory(error);
}

static bool has_rows(const struct regressor *regressor, size_t channel)
{
    return regressor->wanted[channel] &&
           regressor->streams[channel].rows.count >= REGRESSION_ROWS_MIN;
}

static void add_usual_premise(struct regression *regression, struct channel channel)
{
    if (!sensor_profile_is_set(&channel.profile))
        return;
    channel.profile = (struct sensor_profile){0};
    channel.window_ns = 0;
    regression->usual = premise_of(&channel, regression->rows, 0);
    regression->premise.usual = &regression->usual;
}

/* Of an earlier channel that one back end reads in the same way. */
static const struct finding *find_like(const struct regressor *regressor, size_t number)
{
    const struct channel *channels = regressor->host->inventory.channels;
    const struct observations *rows = &regressor->streams[number].rows;
    for (size_t i = 0; i < number; i++) {
        const struct observations *other = regressor->regressions[i].rows;
        if (other && strcmp(channels[i].sensor, channels[number].sensor) == 0 &&
            strcmp(channels[i].model, channels[number].model) == 0 &&
            !regressor->summary->imported && other->counter == rows->counter &&
            fabs(other->step - rows->step) < rows->step / 100)
            return &regressor->regressions[i].finding;
    }
    return NULL;
}

bool regressor_run(struct regressor *regressor, struct error *error)
{
    const struct inventory *inventory = &regressor->host->inventory;
    size_t used = 0;
    size_t fewest_rows = SIZE_MAX;
    double longest_step = 0;
    partner_open(&regressor->partner);
    for (size_t i = 0; i < inventory->channel_count; i++) {
        struct observations *rows = &regressor->streams[i].rows;
        if (regressor->wanted[i])
            observations_finish(rows);
        if (rows->out_of_memory)
            return fail_memory(error);
        if (!has_rows(regressor, i))
            continue;
        used++;
        fewest_rows = rows->count < fewest_rows ? rows->count : fewest_rows;
        longest_step = greater(longest_step, rows->step);
    }
    if (used == 0)
        return true;
    struct design *design = &regressor->design;
    int64_t step_ns = nearest(1e9 * lesser(longest_step, 60));
    *design = (struct design){&regressor->summary->tree,
                              regressor->host->start_ns,
                              LONGEST_CALL_STEPS * step_ns,
                              step_ns,
                              regressor->inquiry->supply->sampled_ns,
                              &regressor->partner};
    regressor->regressions = calloc(inventory->channel_count, sizeof *regressor->regressions);
    if (!regressor->regressions || !design_choose(design, fewest_rows / 4))
        return fail_memory(error);
    for (size_t i = 0; i < inventory->channel_count; i++) {
        const struct observations *rows = &regressor->streams[i].rows;
        if (!has_rows(regressor, i) || design->crowded)
            continue;
        regressor->regressions[i] = (struct regression){
            design, rows, premise_of(&inventory->channels[i], rows, regressor->inquiry->max_lag_ns),
            WORK / (double)used, find_like(regressor, i)};
        add_usual_premise(&regressor->regressions[i], inventory->channels[i]);
    }
    if (!design->crowded && !take_events(regressor, error))
        return false;
    for (size_t i = 0; i < inventory->channel_count && !regressor->abandoned; i++)
        regression_finish(&regressor->regressions[i]);
    return true;
}

void regressor_free(struct regressor *regressor)
{
    for (size_t i = 0; regressor->regressions && i < regressor->host->inventory.channel_count; i++)
        regression_free(&regressor->regressions[i]);
    free(regressor->regressions);
    design_free(&regressor->design);
    partner_close(&regressor->partner);
}
