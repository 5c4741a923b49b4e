#include "base/wait.h"

#include <sys/eventfd.h>

enum {
    LONGEST_SLEEP_MS = 60000
};

void wait_set_reset(struct wait_set *set, int64_t until_ms)
{
    set->descriptors.count = 0;
    set->until_ms = until_ms;
}

void wait_for(struct wait_set *set, int descriptor, short events)
{
    LIST_PUSH(NULL, set->descriptors, (struct pollfd){.fd = descriptor, .events = events});
}

void wait_until(struct wait_set *set, int64_t ms)
{
    set->until_ms = MIN(set->until_ms, ms);
}

int wait_timeout_ms(const struct wait_set *set)
{
    int64_t now_ms = clock_monotonic_ms();
    return set->until_ms <= now_ms ? 0 : (int)MIN(set->until_ms - now_ms, LONGEST_SLEEP_MS);
}

void wait_set_release(struct wait_set *set)
{
    LIST_FREE(set->descriptors);
}

int doorbell_open(void)
{
    int doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    REQUIRE(doorbell >= 0);
    return doorbell;
}

void doorbell_ring(int doorbell)
{
    eventfd_write(doorbell, 1);
}

void doorbell_clear(int doorbell)
{
    eventfd_t rings;
    eventfd_read(doorbell, &rings);
}
