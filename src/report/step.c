#include "report/step.h"

#include <math.h>

#include "base/number.h"

bool step_of(const struct segment *segment, const struct span *span, bool prompt, struct step *step)
{
    const struct tally *part = &segment->tally;
    struct tally cut;
    if (!segment_lies_between(segment, span->start_ns, span->end_ns)) {
        cut = (struct tally){0};
        segment_add_between(segment, span->start_ns, span->end_ns, prompt, &cut);
        part = &cut;
    }
    int64_t start_ns = lesser_ns(greater_ns(segment->start.ns, span->start_ns), span->end_ns);
    int64_t end_ns = greater_ns(lesser_ns(segment->end.ns, span->end_ns), start_ns);
    if (end_ns == start_ns && part->joules == 0)
        return false;
    double observed_seconds =
        ns_to_seconds(segment->end.ns - segment->start.ns) - segment->tally.unobserved_seconds;
    bool known = (part->updates && (!part->gaps || observed_seconds > 1e-6)) || part->joules > 0;
    *step = (struct step){
        .span = (size_t)span->number,
        .start_ns = start_ns,
        .end_ns = end_ns,
        .start_seconds = ns_to_seconds(start_ns - span->start_ns),
        .end_seconds = ns_to_seconds(end_ns - span->start_ns),
        .joules = known ? part->joules : NAN,
        .watts = known && observed_seconds > 0 ? segment->tally.joules / observed_seconds : NAN,
        .last_watts = part->integrated_seconds > 0 ? segment->last_watts : NAN,
        .complete = !part->gaps,
    };
    return true;
}
