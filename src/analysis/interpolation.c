#include "analysis/interpolation.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

static struct account *add_accounts(struct interpolation *interpolation,
                                    const struct region *region)
{
    while (interpolation->region_count <= region->number &&
           ARRAY_ADD(interpolation->accounts, interpolation->region_count))
        continue;
    struct account **slot = region->number < interpolation->region_count
                                ? &interpolation->accounts[region->number]
                                : NULL;
    if (slot && !*slot)
        *slot = calloc(interpolation->channel_count, sizeof **slot);
    interpolation->tree->out_of_memory |= !slot || !*slot;
    return slot ? *slot : NULL;
}

static struct account *accounts_of(struct interpolation *interpolation, const struct region *region)
{
    if (region->number < interpolation->region_count && interpolation->accounts[region->number])
        return interpolation->accounts[region->number];
    return add_accounts(interpolation, region);
}

void interpolation_near_end(struct interpolation *interpolation, const struct slice *const *slices,
                            size_t count, int64_t now_ns)
{
    const struct tree *tree = interpolation->tree;
    for (size_t i = 0; i < tree->active_count; i++) {
        struct account *accounts = accounts_of(interpolation, tree->active[i]);
        int64_t covered_ns = region_covered_ns(tree->active[i], now_ns);
        for (size_t j = 0; accounts && j < count; j++)
            accounts[slices[j]->channel].at_earliest_end_ns = covered_ns;
    }
}

static void charge(struct account *restrict account, int64_t at_end_ns, double shared_ns,
                   const struct slice *restrict slice)
{
    int64_t covered_ns = at_end_ns - account->at_start_ns;
    int64_t widest_ns = at_end_ns - account->at_earliest_start_ns;
    if (slice->abrupt)
        account->at_earliest_end_ns = account->at_start_ns;
    account->at_earliest_start_ns = account->at_earliest_end_ns;
    account->at_start_ns = at_end_ns;
    if (widest_ns == 0)
        return;
    struct portion portion = portion_of(&slice->whole, covered_ns, widest_ns);
    account->joules += portion.joules;
    account->low += portion.low;
    account->high += portion.high;
    account->charged_joules += slice->joules_per_ns * (shared_ns - account->shared_at_start_ns);
    account->shared_at_start_ns = shared_ns;
    account->covered_ns += covered_ns;
    if (portion.share >= slice->resolving_share)
        account->resolved_ns += covered_ns;
    account->doubts |= covered_ns > 0 ? slice->doubts : slice->doubts & DOUBT_INTEGRATED;
}

/* Whether no channel's current segment reaches back to the region. */
static bool is_past(const struct region *region, const struct account *accounts, size_t count)
{
    bool past = region->inside == 0;
    for (size_t i = 0; i < count && past; i++)
        past = accounts[i].at_earliest_start_ns == region->covered_ns;
    return past;
}

void interpolation_end(struct interpolation *interpolation, const struct slice *const *slices,
                       size_t count, int64_t now_ns)
{
    struct tree *tree = interpolation->tree;
    double share_ns = tree_share_ns(tree, now_ns);
    for (size_t i = tree->active_count; i-- > 0;) {
        struct region *region = tree->active[i];
        struct account *accounts = accounts_of(interpolation, region);
        if (!accounts)
            continue;
        int64_t covered_ns = region_covered_ns(region, now_ns);
        double shared_ns = region_shared_ns(region, share_ns);
        for (size_t j = 0; j < count; j++)
            charge(&accounts[slices[j]->channel], covered_ns, shared_ns, slices[j]);
        if (is_past(region, accounts, interpolation->channel_count)) {
            region->active = false;
            tree->active[i] = tree->active[--tree->active_count];
        }
    }
}

const struct account *interpolation_account(const struct interpolation *interpolation,
                                            const struct region *region, size_t channel)
{
    if (region->number >= interpolation->region_count || !interpolation->accounts[region->number])
        return NULL;
    return &interpolation->accounts[region->number][channel];
}

struct figure account_figure(const struct account *account, const struct channel *channel)
{
    bool resolved = account_is_resolved(account);
    return (struct figure){
        .joules = resolved ? account->joules : NAN,
        .low = account->low * (channel->estimated ? channel->low_factor : 1),
        .high = account->high * (channel->estimated ? channel->high_factor : 1),
        .watts = NAN,
        .interval = account->doubts & DOUBT_INTEGRATED || channel->estimated ? INTERVAL_RANGE
                                                                             : INTERVAL_BOUNDS,
        .complete = !(account->doubts & DOUBT_GAP),
        .resolved = resolved,
    };
}

void interpolation_free(struct interpolation *interpolation)
{
    for (size_t i = 0; i < interpolation->region_count; i++)
        free(interpolation->accounts[i]);
    free(interpolation->accounts);
}
