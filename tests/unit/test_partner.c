/* Each task is done once, whether the partner is alert, asleep or too late for it. */
#include "check.h"

#include <unistd.h>

#include "base/partner.h"

struct task {
    unsigned pause_us;
    int runs;
    pthread_t thread;
    atomic_bool begun;
};

static void perform(void *argument)
{
    struct task *task = argument;
    task->begun = true;
    if (task->pause_us)
        usleep(task->pause_us);
    task->thread = pthread_self();
    task->runs++;
}

static void each_task_is_done_once_when_it_is_finished(void **state)
{
    (void)state;
    struct partner partner;
    partner_open(&partner);
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        struct task task = {next_random(&seed) < 0.02 ? 500 : 0};
        partner_offer(&partner, perform, &task);
        if (next_random(&seed) < 0.1)
            usleep(i % 2 ? 1 : 500);
        partner_finish(&partner);
        assert_int_equal(task.runs, 1);
    }
    partner_close(&partner);
}

/* Each pause is long enough for the one who waits to fall asleep. */
static void a_partner_that_slept_takes_the_task(void **state)
{
    (void)state;
    struct partner partner;
    partner_open(&partner);
    for (int i = 0; i < 3; i++) {
        struct task task = {5000};
        partner_offer(&partner, perform, &task);
        for (int tries = 0; !task.begun && tries < 10000; tries++)
            usleep(1000);
        partner_finish(&partner);
        assert_int_equal(task.runs, 1);
        assert_false(pthread_equal(task.thread, pthread_self()));
        usleep(5000);
    }
    partner_close(&partner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_is_done_once_when_it_is_finished),
        cmocka_unit_test(a_partner_that_slept_takes_the_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
