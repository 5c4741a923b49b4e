#include "kube/plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/list.h"
#include "base/text.h"
#include "document/json.h"

/* Long enough for a person to finish signing in through a browser. */
#define LONGEST_SILENCE_MS 60000
#define MOST_OUTPUT_BYTES ((size_t)1 << 20)

static const char *exec_info(struct arena *arena, const struct kube_config *config,
                             const char *ca_pem)
{
    const struct doc *exec = doc_get(config->user, "exec");
    struct doc *info = doc_new(arena, DOC_OBJECT);

    doc_put_text(arena, info, "apiVersion", doc_text_at(exec, "apiVersion"));
    doc_put_text(arena, info, "kind", "ExecCredential");

    struct doc *spec = doc_put_object(arena, info, "spec");
    doc_put_bool(arena, spec, "interactive", false);
    if (doc_bool_at(exec, "provideClusterInfo", false)) {
        struct doc *cluster = doc_put_object(arena, spec, "cluster");
        doc_put_text(arena, cluster, "server", doc_text_at(config->cluster, "server"));
        if (ca_pem)
            doc_put_text(arena, cluster, "certificate-authority-data",
                         base64_encode(arena, ca_pem, strlen(ca_pem)));
    }
    return json_text(arena, info);
}

static bool defines_same_name(const struct strings *variables, const char *variable)
{
    const size_t length = strcspn(variable, "=") + 1;

    LIST_EACH(other, *variables)
        if (strncmp(*other, variable, length) == 0)
            return true;
    return false;
}

static char *const *environment(struct arena *arena, const struct doc *exec, const char *info)
{
    struct strings variables = {0};

    LIST_PUSH(arena, variables, arena_printf(arena, "KUBERNETES_EXEC_INFO=%s", info));
    DOC_EACH(entry, doc_get(exec, "env"))
        LIST_PUSH(arena, variables,
                  arena_printf(arena, "%s=%s", text_or(doc_text_at(entry, "name"), ""),
                               text_or(doc_text_at(entry, "value"), "")));
    for (char **inherited = environ; *inherited; inherited++)
        if (!defines_same_name(&variables, *inherited))
            LIST_PUSH(arena, variables, *inherited);
    LIST_PUSH(arena, variables, NULL);
    return (char *const *)variables.items;
}

static char *const *arguments(struct arena *arena, const struct doc *exec)
{
    struct strings words = {0};

    LIST_PUSH(arena, words, text_or(doc_text_at(exec, "command"), ""));
    DOC_EACH(word, doc_get(exec, "args"))
        LIST_PUSH(arena, words, text_or(doc_text(word), ""));
    LIST_PUSH(arena, words, NULL);
    return (char *const *)words.items;
}

/* Returns 0 or an errno. The child gets none of the signals that a service blocks. */
static int spawn(char *const *argv, char *const *envp, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

    const int failure = posix_spawnp(child, argv[0], &actions, &attributes, argv, envp);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Returns whether the end came in time and within the bound. */
static bool read_to_end(int input, struct buffer *output)
{
    enum {
        CHUNK_BYTES = 4096
    };

    while (output->length <= MOST_OUTPUT_BYTES) {
        const int ready =
            poll(&(struct pollfd){.fd = input, .events = POLLIN}, 1, LONGEST_SILENCE_MS);
        if (ready == 0)
            return false;

        const ssize_t got =
            ready < 0 ? -1 : read(input, buffer_reserve(output, CHUNK_BYTES), CHUNK_BYTES);
        if (got == 0)
            return true;
        if (got > 0)
            buffer_commit(output, (size_t)got);
        else if (errno != EINTR)
            return false;
    }
    return false;
}

static bool run(char *const *argv, char *const *envp, struct buffer *output, struct error *err)
{
    int ends[2];
    int status = 0;
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(err, ERROR_DENIED, "%s", strerror(errno));

    const int failure = spawn(argv, envp, ends[1], &child);
    close(ends[1]);
    const bool ended = failure == 0 && read_to_end(ends[0], output);
    close(ends[0]);
    if (failure != 0)
        return error_set(err, ERROR_DENIED, "%s", strerror(failure));
    if (!ended)
        kill(child, SIGKILL);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (!ended)
        return error_set(err, ERROR_DENIED, "it took too long, or printed too much");
    if (WIFSIGNALED(status))
        return error_set(err, ERROR_DENIED, "it was killed by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return error_set(err, ERROR_DENIED, "it exited with status %d", WEXITSTATUS(status));
    return true;
}

bool kube_plugin_run(struct arena *arena, const struct kube_config *config, const char *ca_pem,
                     const struct doc **status, struct error *err)
{
    const struct doc *exec = doc_get(config->user, "exec");
    char *const *argv = arguments(arena, exec);
    SCOPED(buffer_release) struct buffer output = {0};
    struct doc *credential;

    if (!run(argv, environment(arena, exec, exec_info(arena, config, ca_pem)), &output, err))
        return error_wrap(err, "credential plugin %s", argv[0]);
    /* The parser's own complaint could quote a token. */
    *status = json_parse(arena, buffer_text(&output), output.length, &credential, err)
                  ? doc_get(credential, "status")
                  : NULL;
    if (!doc_text_at(*status, "token") && !doc_text_at(*status, "clientCertificateData"))
        return error_set(err, ERROR_DENIED,
                         "credential plugin %s: it printed no ExecCredential with a token or a "
                         "certificate",
                         argv[0]);
    return true;
}
