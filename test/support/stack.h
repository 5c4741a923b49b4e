/* stack.h - real servers for an integration test, started by compose/stack on free loopback ports.
 *
 *     struct stack stack;
 *     stack_open(&stack);
 *     stack_up(&stack, "redis");
 *     const char *url = stack_setting(&stack, "REDIS_URL");
 *
 * Any failure aborts the test program. The servers stop with it, however it ends.
 */
#pragma once

#include "base/arena.h"

struct stack {
    struct arena arena;
    const char *folder; /* holds PART.log and PART.pid; tls.crt, tls.key and tokens.csv */
};

void stack_open(struct stack *stack);
void stack_close(struct stack *stack);

/* `parts` is words, as compose/stack takes them: "redis", "moto", "control-plane",
 * "etcd kube-apiserver", "redis -- --requirepass secret". They are ready on return. */
void stack_up(struct stack *stack, const char *parts);
/* stack_up starts them again, on the same ports. */
void stack_stop(struct stack *stack, const char *parts);

/* REDIS_URL, REDIS_PORT, MOTO_URL, KUBECONFIG or KUBE_URL, once that part has been started. */
const char *stack_setting(struct stack *stack, const char *name);

/* Runs kubectl as the administrator, with `words` as its arguments. */
void stack_kubectl(struct stack *stack, const char *words);
