/* Jobs, each on a thread of its own, so that the kernel shares the processors fairly among them. */
#include "base/memory.h"
#include "base/task.h"
#include "service/shell/state.h"

enum {
    MAX_RUNNING_JOBS = 64
};

struct shell_job {
    uint64_t id;
    struct job job;
    atomic_bool cancelled;
    struct task *task; /* NULL while it waits its turn */
};

void jobs_add(void *shell, uint64_t id, struct job job)
{
    struct shell *self = shell;
    struct shell_job *added = HEAP_NEW(struct shell_job, 1);
    added->id = id;
    added->job = job;
    LIST_PUSH(NULL, self->jobs, added);
}

void jobs_cancel(struct shell *shell, uint64_t id)
{
    LIST_EACH(job, shell->jobs) {
        if ((*job)->id == id)
            atomic_store(&(*job)->cancelled, true);
    }
}

static void run_job(void *context)
{
    struct shell_job *job = context;
    job->job.run(job->job.input, &job->cancelled);
}

static void hand_back(struct shell *shell, size_t index)
{
    struct shell_job *job = shell->jobs.items[index];
    shell->jobs.count--;
    memmove(&shell->jobs.items[index], &shell->jobs.items[index + 1],
            (shell->jobs.count - index) * sizeof job);
    task_finish(job->task);
    host_resume(&shell->host, shell_now(), job->id, &(struct event){.kind = EVENT_JOB_DONE});
    free(job);
}

void jobs_pump(struct shell *shell)
{
    for (size_t i = 0; i < shell->jobs.count && i < MAX_RUNNING_JOBS;) {
        struct shell_job *job = shell->jobs.items[i];
        if (job->task && task_is_done(job->task)) {
            hand_back(shell, i);
            continue;
        }
        if (!job->task)
            job->task = task_start(run_job, job, shell->doorbell);
        i++;
    }
}

void jobs_close(struct shell *shell)
{
    LIST_EACH(job, shell->jobs)
        atomic_store(&(*job)->cancelled, true);
    LIST_EACH(job, shell->jobs) {
        task_finish((*job)->task);
        free(*job);
    }
    LIST_FREE(shell->jobs);
}
