#include "support/stack.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/list.h"
#include "base/text.h"

/* Runs a program from the project's root, which is where tests start. */
static void run(struct stack *stack, const char *program, const char *action, const char *words)
{
    struct strings arguments = {0};
    LIST_PUSH(&stack->arena, arguments, program);
    LIST_PUSH(&stack->arena, arguments, action);
    LIST_PUSH(&stack->arena, arguments, stack->folder);
    struct strings rest = strings_split(&stack->arena, words, ' ');
    LIST_EACH(word, rest)
        LIST_PUSH(&stack->arena, arguments, *word);
    LIST_PUSH(&stack->arena, arguments, NULL);

    pid_t child;
    int status = 0;
    REQUIRE(posix_spawnp(&child, program, NULL, NULL, (char **)arguments.items, environ) == 0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void stack_open(struct stack *stack)
{
    *stack = (struct stack){0};
    stack->folder = mkdtemp(
        arena_printf(&stack->arena, "%s/stowage-test.XXXXXX", text_or(getenv("TMPDIR"), "/tmp")));
    REQUIRE(stack->folder);
    setenv("STACK_OWNER", arena_printf(&stack->arena, "%d", getpid()), 1);
}

void stack_close(struct stack *stack)
{
    run(stack, "compose/stack", "down", "");
    run(stack, "rm", "-rf", "");
    arena_release(&stack->arena);
}

void stack_up(struct stack *stack, const char *parts)
{
    run(stack, "compose/stack", "up", parts);
}

void stack_stop(struct stack *stack, const char *parts)
{
    run(stack, "compose/stack", "stop", parts);
}

void stack_kubectl(struct stack *stack, const char *words)
{
    run(stack, "compose/stack", "kubectl", words);
}

const char *stack_setting(struct stack *stack, const char *name)
{
    FILE *file = fopen(arena_printf(&stack->arena, "%s/env", stack->folder), "r");
    REQUIRE(file);
    const char *prefix = arena_printf(&stack->arena, "%s=", name);
    const char *value = NULL;
    char line[4096];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (text_starts_with(line, prefix))
            value = arena_strdup(&stack->arena, line + strlen(prefix));
    }
    fclose(file);
    REQUIRE(value);
    return value;
}
