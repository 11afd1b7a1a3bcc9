#include "profiler/rate.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "profiler/event.h"

/* Golden sections of a millisecond, which are the slowest to fall in step with round times. */
static const int64_t periods_ns[] = {381966, 618034, 1381966, 2381966, 3618034};

/* Of a thread's time. The rest of the 2% that is promised is for sensors and colder caches. */
#define BUDGET 0.016
/* To unwind and record a sample. One thread does it for all CPUs, and must keep up. */
#define READING_NS 2000
#define READER_SHARE 0.25

#define TRIAL_PERIOD_NS (200 * MICROSECOND_NS)
#define TRIAL_SAMPLES 24
#define TRIAL_MAX_NS (100 * MILLISECOND_NS)
#define TRIAL_RING_BYTES (64 << 10)

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* The median time that passes between two looks at the clock with a sample between them. */
static int64_t time_samples(const volatile struct perf_event_mmap_page *page)
{
    int64_t costs_ns[TRIAL_SAMPLES];
    size_t count = 0;
    int64_t start_ns = clock_now_ns();
    int64_t earlier_ns = start_ns;
    int64_t latest_ns = start_ns;
    for (uint64_t seen = page->data_head; count < TRIAL_SAMPLES;) {
        uint64_t head = page->data_head;
        int64_t now_ns = clock_now_ns();
        if (now_ns - start_ns > TRIAL_MAX_NS)
            return INT32_MAX;
        if (head != seen)
            costs_ns[count++] = now_ns - earlier_ns;
        seen = head;
        earlier_ns = latest_ns;
        latest_ns = now_ns;
    }
    qsort(costs_ns, count, sizeof *costs_ns, compare_times);
    return costs_ns[count / 2];
}

/* A timer's interrupt takes many times longer in a virtual machine than on the bare one. */
static int64_t cost_of_a_sample_ns(void)
{
    int descriptor = event_open_for_self(&(struct event_plan){TRIAL_PERIOD_NS, STACK_BYTES_MAX});
    if (descriptor < 0)
        return INT32_MAX;
    size_t size = (size_t)getpagesize() + TRIAL_RING_BYTES;
    /* The kernel overwrites a ring that is mapped read-only, so it need not be emptied. */
    void *page = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (page == MAP_FAILED)
        return INT32_MAX;
    int64_t cost_ns = time_samples(page);
    munmap(page, size);
    return cost_ns;
}

int64_t rate_choose_period_ns(int cpu_count)
{
    double cost_ns = (double)(cost_of_a_sample_ns() + READING_NS);
    size_t choice = 0;
    for (; choice + 1 < ARRAY_LENGTH(periods_ns); choice++) {
        double period_ns = (double)periods_ns[choice];
        if (cost_ns <= BUDGET * period_ns && cpu_count * READING_NS <= READER_SHARE * period_ns)
            break;
    }
    return periods_ns[choice];
}
