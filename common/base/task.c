#include "base/task.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/wait.h"

struct task {
    pthread_t thread;
    void (*run)(void *argument);
    void *argument;
    int doorbell;
    atomic_bool done;
};

static void *run_task(void *context)
{
    struct task *task = context;
    task->run(task->argument);
    atomic_store(&task->done, true);
    doorbell_ring(task->doorbell);
    return NULL;
}

struct task *task_start(void (*run)(void *argument), void *argument, int doorbell)
{
    struct task *task = HEAP_NEW(struct task, 1);
    task->run = run;
    task->argument = argument;
    task->doorbell = doorbell;
    REQUIRE(pthread_create(&task->thread, NULL, run_task, task) == 0);
    return task;
}

bool task_is_done(const struct task *task)
{
    return atomic_load(&task->done);
}

void task_finish(struct task *task)
{
    if (!task)
        return;
    pthread_join(task->thread, NULL);
    free(task);
}
