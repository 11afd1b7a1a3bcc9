#include "meter/delay.h"

#include "base/number.h"
#include "meter/track.h"

#define LONGEST_WAIT_NS (2 * SECOND_NS)
/* A window within this share of a period of a whole number of periods is taken to be that. */
#define WINDOW_TOLERANCE 0.1

static struct parameter known_or(struct parameter parameter, double seconds)
{
    return isnan(parameter.value) ? (struct parameter){seconds, seconds, seconds} : parameter;
}

static int64_t to_ns(double seconds)
{
    return nearest(seconds * 1e9);
}

/*
 * Between two updates, a filter weighs a moment by 1 + x/2 + x*x/12 at most, and never over 1 + x,
 * where x is the period in time constants. It weighs none by less than 1 - x/2.
 */
static void weigh_by_filter(double x, struct delay *delay)
{
    delay->low_factor = greater(delay->low_factor, 1 / (1 + lesser(x, x / 2 + x * x / 12)));
    if (x >= 1)
        return;
    delay->high_factor = 1 / (1 - x / 2);
    delay->unobserved_share = 0;
}

/* Unless a window is a whole number of periods, some moments lie in more windows than others. */
static void weigh(double period, struct parameter window, struct parameter tau, struct delay *delay)
{
    delay->low_factor = delay->high_factor = 1;
    delay->likely_unobserved_share = NAN;
    if (period <= 0 || isnan(window.value))
        return;
    double least = window.low / period;
    double most = window.high / period;
    double whole = (double)(int64_t)(most + WINDOW_TOLERANCE);
    if (least < 1 - WINDOW_TOLERANCE) {
        delay->low_factor = least;
        delay->high_factor = most;
        delay->unobserved_share = 1 - least;
        if (tau.low > 0)
            weigh_by_filter(period / tau.low, delay);
    } else if (whole >= 1 && least > whole + WINDOW_TOLERANCE) {
        delay->low_factor = least / (whole + 1);
        delay->high_factor = most / whole;
    }
    if (most + 2 * tau.high / period < 1 - WINDOW_TOLERANCE)
        delay->likely_unobserved_share = 1 - (window.value + 2 * tau.value) / period;
    else if (delay->unobserved_share == 0)
        delay->likely_unobserved_share = 0;
}

/*
 * A counter's step is the period before its update, and a longer window reaches further back. A
 * power reading stays up for a period after its update, and is integrated over that time.
 */
struct delay delay_of(const struct channel *channel)
{
    struct delay delay = {0};
    if (!sensor_profile_is_set(&channel->profile))
        return delay;
    const struct sensor_model *model = &channel->profile.model;
    bool counter = channel->count_joules > 0;
    struct parameter period = known_or(model->period_seconds, ns_to_seconds(channel->period_ns));
    struct parameter window =
        known_or(model->window_seconds, counter ? period.value : ns_to_seconds(channel->window_ns));
    struct parameter lag = known_or(model->lag_seconds, 0);
    struct parameter tau = known_or(model->tau_seconds, 0);
    weigh(period.value, model->window_seconds, tau, &delay);

    double excess = greater(window.high - period.value, 0);
    bool lags = lag.low > 0 || lag.high < 0;
    bool long_window = window.low > (1 + WINDOW_TOLERANCE) * period.value;
    delay.shifts =
        !counter || lags || long_window || tau.value > 0 || delay.likely_unobserved_share > 0;
    if (delay.shifts && counter)
        delay.shift_ns = to_ns(lag.value + (window.value - period.value) / 2 + tau.value);
    if (!counter) {
        delay.shift_ns = to_ns(lag.value + (window.value + period.value) / 2);
        delay.undo_seconds = tau.value;
    }
    delay.least_ns = to_ns(lag.low);
    delay.most_ns = to_ns(lag.high + excess + (counter ? 0 : period.high));
    delay.carry_ns = to_ns(window.value + 2 * period.value);
    delay.held_joules = tau.high * channel->max_watts;
    delay.widens = delay.shifts || delay.least_ns || delay.most_ns || tau.high > 0 ||
                   delay.unobserved_share > 0;
    double smear = greater(window.value, tau.value);
    if (smear > (1 + WINDOW_TOLERANCE) * period.value)
        delay.smear_ns = to_ns(smear);
    return delay;
}

void channel_adopt_profile(struct channel *channel)
{
    const struct sensor_model *model = &channel->profile.model;
    if (!sensor_profile_is_set(&channel->profile))
        return;
    if (!isnan(model->period_seconds.value))
        channel->period_ns = to_ns(model->period_seconds.value);
    if (model->window_seconds.low > 0 && channel->count_joules <= 0)
        channel->window_ns = to_ns(model->window_seconds.value);
}

int64_t delay_wait_ns(const struct channel *channel)
{
    if (!sensor_profile_is_set(&channel->profile))
        return 0;
    double declared = ns_to_seconds(channel->period_ns);
    int64_t period_ns = to_ns(known_or(channel->profile.model.period_seconds, declared).high);
    struct delay delay = delay_of(channel);
    if (!delay.shifts && period_ns < COARSE_PERIOD_NS)
        return 0;
    int64_t late_ns = greater_ns(greater_ns(delay.most_ns, delay.shift_ns), 0);
    return lesser_ns(late_ns + period_ns + period_ns / 8, LONGEST_WAIT_NS);
}
