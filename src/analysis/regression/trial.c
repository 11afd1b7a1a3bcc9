#include "analysis/regression/trial.h"

#include <math.h>

#include "base/number.h"

/* By how many variances each must lower the squares. */
#define WINDOW_PENALTY 16
#define BLUR_PENALTY 6
#define DRIFT_PENALTY 6
#define POLISH_ROUNDS 4
/* With more columns, the terms of calls would make the search slow, and are left to the fit. */
#define COLUMNS_WITH_CALLS 16

static double penalties(const struct bench *bench, const struct aperture *aperture)
{
    const struct premise *premise = bench->premise;
    return CALL_PROVEN * (double)bench->solution.calls +
           WINDOW_PENALTY * (premise->window_likely && aperture->window != premise->window) +
           BLUR_PENALTY * (aperture->blur != premise->blur || aperture->tau != premise->tau) +
           DRIFT_PENALTY * (aperture->drift != 0);
}

/* With a load that repeats, a wrong window can fit as well as the right one, by negative power. */
struct trial bench_trial(struct bench *bench, struct aperture aperture)
{
    struct solution *solution = &bench->solution;
    sums_clear(&bench->sums);
    sums_add(&bench->sums, &bench->selection, &aperture);
    solution_find(solution, bench->without_calls ? INFINITY : CALL_PROVEN, 0);
    struct trial trial = {aperture, solution->squares};
    for (size_t i = 0; i < bench->design->count; i++) {
        const struct region *region = bench->design->columns[i].region;
        design_alone(bench->design, i, bench->weights);
        double watts = solution_value(solution, bench->weights);
        if (i < SIGNATURE && region)
            trial.powers[i] = watts;
        if (watts < 0 && region && region_runs_alone(region))
            trial.cost += solution_cost_of_zero(solution, bench->weights);
    }
    trial.cost = isinf(solution->variance)
                     ? INFINITY
                     : trial.cost + solution->variance * penalties(bench, &aperture);
    return trial;
}

struct aperture aperture_moved(const struct bench *bench, struct aperture aperture,
                               enum direction direction, double seconds)
{
    const struct premise *premise = bench->premise;
    const struct selection *selection = &bench->selection;
    double half = selection->rows->items[selection->end - 1].time - aperture.pivot;
    aperture.lag += direction == ALONG_LAG || direction == ALONG_END ? seconds : 0;
    aperture.window += direction == ALONG_START ? seconds : 0;
    aperture.window -= direction == ALONG_END ? seconds : 0;
    aperture.drift += direction == ALONG_DRIFT ? seconds / half : 0;
    aperture.blur += direction == ALONG_BLUR ? seconds : 0;
    if (direction == ALONG_TAU) {
        /* A filter delays by its time constant, and the whole delay is known better than that. */
        seconds = clamp(seconds, -aperture.tau / 2, aperture.tau);
        aperture.tau += seconds;
        aperture.lag -= seconds / 2;
    }
    aperture.lag =
        clamp(aperture.lag, premise->lag - premise->max_lag, premise->lag + premise->max_lag);
    aperture.window = clamp(aperture.window, premise->least_window, premise->most_window);
    aperture.drift = clamp(aperture.drift, -bench->most_drift / half, bench->most_drift / half);
    aperture.blur = clamp(aperture.blur, 0, greater(aperture.window, premise->blur));
    return aperture;
}

static bool may_move(const struct bench *bench, enum direction direction)
{
    const struct premise *premise = bench->premise;
    if (direction == ALONG_START || direction == ALONG_END)
        return premise->least_window < premise->most_window;
    if (direction == ALONG_BLUR || direction == ALONG_TAU)
        return premise->tau == 0 && !bench->design->sampled_ns;
    return direction != ALONG_DRIFT || bench->most_drift > 0;
}

bool trial_is_free(const struct bench *bench, const struct trial *trial, enum direction direction)
{
    const struct premise *premise = bench->premise;
    const struct aperture *aperture = &trial->aperture;
    bool moved[DIRECTION_COUNT] = {true};
    moved[ALONG_START] = moved[ALONG_END] =
        !premise->window_likely || aperture->window != premise->window;
    moved[ALONG_DRIFT] = aperture->drift != 0;
    moved[ALONG_BLUR] = aperture->blur != premise->blur && aperture->tau == 0;
    moved[ALONG_TAU] = aperture->tau > 0;
    return may_move(bench, direction) && moved[direction];
}

static bool try(struct bench *bench, struct trial *trial, struct aperture aperture)
{
    const struct aperture *own = &trial->aperture;
    if (aperture.lag == own->lag && aperture.window == own->window && aperture.blur == own->blur &&
        aperture.drift == own->drift)
        return false;
    struct trial next = bench_trial(bench, aperture);
    bool better = next.cost < trial->cost;
    if (better)
        *trial = next;
    return better;
}

/* A parabola through three points finds a smooth floor, and shorter steps a sharp one. */
void trial_descend(struct bench *bench, struct trial *trial, enum direction direction, double step)
{
    for (int turn = 0; turn < 12 && trial_is_free(bench, trial, direction); turn++) {
        struct trial middle = *trial;
        struct trial low =
            bench_trial(bench, aperture_moved(bench, middle.aperture, direction, -step));
        struct trial high =
            bench_trial(bench, aperture_moved(bench, middle.aperture, direction, step));
        const struct trial *side = low.cost < high.cost ? &low : &high;
        if (side->cost < middle.cost) {
            *trial = *side;
            continue;
        }
        double curve = low.cost + high.cost - 2 * middle.cost;
        if (!(curve > 0) || isinf(curve))
            return;
        double offset = step * (low.cost - high.cost) / (2 * curve);
        try(bench, trial, aperture_moved(bench, middle.aperture, direction, offset));
        if (curve < 8 * middle.cost / (double)bench->sums.rows || step < bench->fine / 50)
            return;
        step /= 4;
    }
}

static void scan(struct bench *bench, struct trial *trial, enum direction direction, double reach)
{
    int steps = (int)clamp(reach / bench->fine, 1, greater(bench->allowance / 60, 1));
    struct aperture start = trial->aperture;
    for (int i = -steps; i <= steps; i++)
        try(bench, trial, aperture_moved(bench, start, direction, reach * i / steps));
    trial_descend(bench, trial, direction, reach / steps / 2);
}

static void scan_blur(struct bench *bench, struct trial *trial)
{
    struct aperture sharp = trial->aperture;
    sharp.blur = 0;
    try(bench, trial, sharp);
    int fruitless = 0;
    for (double blur = lesser(bench->fine, sharp.window / 2);
         blur <= sharp.window && fruitless < 4;) {
        fruitless =
            try(bench, trial, aperture_moved(bench, sharp, ALONG_BLUR, blur)) ? 0 : fruitless + 1;
        blur *= 2;
    }
    trial_descend(bench, trial, ALONG_BLUR, greater(trial->aperture.blur, bench->fine) / 4);
}

/* What has come to add too little goes back to the premise's. */
static void simplify(struct bench *bench, struct trial *trial)
{
    struct aperture plain = trial->aperture;
    plain.drift = 0;
    try(bench, trial, plain);
    plain = trial->aperture;
    plain.blur = bench->premise->blur;
    try(bench, trial, plain);
    plain = trial->aperture;
    plain.window = bench->premise->window;
    if (bench->premise->window_likely)
        try(bench, trial, plain);
}

static void polish_sharp(struct bench *bench, struct trial *trial)
{
    for (int round = 0; round < POLISH_ROUNDS; round++) {
        double cost = trial->cost;
        if (may_move(bench, ALONG_DRIFT))
            scan(bench, trial, ALONG_DRIFT, bench->most_drift);
        for (enum direction edge = ALONG_START; edge <= ALONG_END && may_move(bench, edge); edge++)
            scan(bench, trial, edge, trial->aperture.window / (2 << round));
        if (may_move(bench, ALONG_BLUR))
            scan_blur(bench, trial);
        scan(bench, trial, ALONG_LAG, trial->aperture.blur + bench->most_drift + bench->fine);
        simplify(bench, trial);
        if (cost - trial->cost < 2 * trial->cost / (double)bench->sums.rows)
            return;
    }
}

/* Edges that are blurred may be those of a filter, and so may a window that is too long. */
static void try_filter(struct bench *bench, struct trial *trial, double window, double tau)
{
    struct aperture aperture = trial->aperture;
    double middle = aperture.lag + aperture.window / 2;
    aperture = (struct aperture){0, window, 0, aperture.drift, aperture.pivot, tau};
    struct trial filtered =
        bench_trial(bench, aperture_moved(bench, aperture, ALONG_LAG, middle - window / 2 - tau));
    scan(bench, &filtered, ALONG_LAG, tau);
    for (int round = 0; round < 2 * POLISH_ROUNDS; round++) {
        double cost = filtered.cost;
        trial_descend(bench, &filtered, ALONG_TAU, filtered.aperture.tau / 8);
        for (enum direction direction = ALONG_LAG; direction <= ALONG_END; direction++)
            trial_descend(bench, &filtered, direction, greater(tau / 8, bench->fine));
        if (cost - filtered.cost < filtered.cost / (double)bench->sums.rows)
            break;
    }
    aperture = filtered.aperture;
    aperture.drift = 0;
    try(bench, &filtered, aperture);
    if (filtered.cost < trial->cost)
        *trial = filtered;
}

void trial_polish(struct bench *bench, struct trial *trial)
{
    const struct premise *premise = bench->premise;
    if (trial->aperture.tau == premise->tau)
        polish_sharp(bench, trial);
    struct aperture found = trial->aperture;
    if (!may_move(bench, ALONG_TAU) || found.tau > 0 || found.blur <= premise->blur + bench->fine)
        return;
    double window = premise->window_likely ? premise->window : found.window;
    double excess = greater(found.window * found.window - window * window, 0);
    try_filter(bench, trial, window, sqrt((found.blur * found.blur + excess) / 12));
}

struct trial trial_with_filter(struct bench *bench, const struct trial *trial)
{
    struct trial other = {trial->aperture, INFINITY};
    other.aperture.lag += trial->aperture.tau;
    struct trial slower = other;
    bench_trial(bench, trial->aperture);
    if (!may_move(bench, ALONG_TAU) || bench->solution.calls == 0)
        return other;
    /* They would make up for any error in the filter, and so leave no slope to follow. */
    bench->without_calls = true;
    try_filter(bench, &other, trial->aperture.window, 2 * bench->fine);
    try_filter(bench, &slower, trial->aperture.window, 8 * bench->fine);
    bench->without_calls = false;
    return bench_trial(bench, (slower.cost < other.cost ? slower : other).aperture);
}

struct trial trial_with_plain_edges(struct bench *bench, const struct trial *trial)
{
    const struct premise *premise = bench->premise;
    struct aperture plain = trial->aperture;
    if (plain.tau == premise->tau && plain.blur == premise->blur)
        return (struct trial){plain, INFINITY};
    plain = aperture_moved(bench, plain, ALONG_LAG, plain.tau - premise->tau);
    plain.tau = premise->tau;
    plain.blur = premise->blur;
    struct trial other = bench_trial(bench, plain);
    for (int round = 0; round < POLISH_ROUNDS; round++) {
        for (enum direction direction = ALONG_LAG; direction <= ALONG_DRIFT; direction++)
            trial_descend(bench, &other, direction, bench->fine);
    }
    return other;
}

bool bench_open(struct bench *bench, size_t groups)
{
    const struct design *design = bench->design;
    const struct selection *selection = &bench->selection;
    bool with_calls = !design->sampled_ns && design->count <= COLUMNS_WITH_CALLS &&
                      selection->end - selection->first >= 4 * design_terms(design);
    sums_free(&bench->sums);
    solution_free(&bench->solution);
    bench->solution = (struct solution){0};
    return sums_open(&bench->sums, design, with_calls, groups) &&
           solution_open(&bench->solution, &bench->sums);
}

bool bench_is_pressed(const struct bench *bench)
{
    return bench->allowance < TRIALS_WANTED / 4.0;
}

void trial_settle(struct bench *bench, struct trial *trial, double step)
{
    for (enum direction direction = ALONG_LAG; direction <= ALONG_END; direction++)
        trial_descend(bench, trial, direction, step);
}
