/* task.h - blocking work on a thread of its own, which rings a doorbell (wait.h) when it ends. */
#pragma once

#include "base/macros.h"

/* The argument is the task's until task_finish returns. */
struct task *task_start(void (*run)(void *argument), void *argument, int doorbell);
bool task_is_done(const struct task *task);
/* Waits for the end, and frees. Accepts NULL. */
void task_finish(struct task *task);
