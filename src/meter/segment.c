#include "meter/segment.h"

#include "base/clock.h"
#include "base/number.h"

void tally_add(struct tally *sum, const struct tally *more, double share)
{
    struct tally part = *more;
    part.joules *= share;
    part.low *= share;
    part.high *= share;
    part.unobserved_seconds *= share;
    part.integrated_seconds *= share;
    part.checked_seconds *= share;
    part.power_excess_joules *= share;
    tally_add_whole(sum, &part);
}

struct segment segment_gap(struct edge start, struct edge end, double max_watts)
{
    return (struct segment){
        .start = start,
        .end = end,
        .max_watts = max_watts,
        .tally.high = max_watts * ns_to_seconds(end.ns - start.earliest_ns),
        .tally.unobserved_seconds = ns_to_seconds(end.ns - start.ns),
        .tally.gaps = 1,
    };
}

static int64_t overlap_ns(int64_t start_ns, int64_t end_ns, int64_t from_ns, int64_t to_ns)
{
    return greater_ns(0, lesser_ns(end_ns, to_ns) - greater_ns(start_ns, from_ns));
}

static void add_between(const struct segment *segment, int64_t from_ns, int64_t to_ns,
                        bool whole_steps, struct tally *sum)
{
    int64_t covered_ns = overlap_ns(segment->start.ns, segment->end.ns, from_ns, to_ns);
    int64_t widest_ns = overlap_ns(segment->start.earliest_ns, segment->end.ns, from_ns, to_ns);
    if (widest_ns == 0)
        return;
    struct whole whole = segment_whole(segment, segment->max_watts);
    struct portion portion = portion_of(&whole, covered_ns, widest_ns);
    const struct tally *tally = &segment->tally;
    if (whole_steps && tally->updates && !tally->gaps && tally->integrated_seconds <= 0)
        portion.share = segment->end.ns > from_ns && segment->end.earliest_ns < to_ns;
    double low = sum->low + lesser(portion.low, portion.share * tally->joules);
    double high = sum->high + greater(portion.high, portion.share * tally->joules);
    if (portion.share > 0)
        tally_add(sum, tally, portion.share);
    sum->low = low;
    sum->high = high;
}

void segment_add_between(const struct segment *segment, int64_t from_ns, int64_t to_ns,
                         bool whole_steps, struct tally *sum)
{
    const struct tally *tally = &segment->tally;
    if (tally->integrated_seconds <= 0 || tally->unobserved_seconds <= 0) {
        add_between(segment, from_ns, to_ns, whole_steps, sum);
        return;
    }
    /* The power readings came before the gap, so a time inside it has no share in their energy. */
    int64_t last_ns = lesser_ns(
        segment->start.ns + (int64_t)(tally->integrated_seconds * SECOND_NS), segment->end.ns);
    struct segment seen = *segment;
    struct segment gap = *segment;
    seen.end = gap.start = (struct edge){last_ns, last_ns};
    gap.tally.joules = gap.tally.low = gap.tally.integrated_seconds = 0;
    gap.tally.updates = 0;
    gap.tally.high = lesser(tally->high - tally->joules,
                            segment->max_watts * ns_to_seconds(segment->end.ns - last_ns));
    seen.tally = (struct tally){.joules = tally->joules,
                                .low = tally->low,
                                .high = tally->high - gap.tally.high,
                                .integrated_seconds = tally->integrated_seconds,
                                .updates = tally->updates};
    add_between(&seen, from_ns, to_ns, false, sum);
    add_between(&gap, from_ns, to_ns, false, sum);
}
