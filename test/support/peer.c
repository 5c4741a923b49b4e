#include "support/peer.h"

#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "support/testing.h"

const char *peer_run(struct arena *arena, const char *name, const char *input)
{
    SCOPED(buffer_release) struct buffer output = {0};
    FILE *given = tmpfile();

    assert_non_null(given);
    fputs(input, given);
    assert_int_equal(fseek(given, 0, SEEK_SET), 0);
    const char *command =
        arena_printf(arena, "test/support/peers/run %s </dev/fd/%d", name, fileno(given));
    FILE *printed = popen(command, "r"); /* NOLINT(cert-env33-c): the test names its own script */
    assert_non_null(printed);
    for (size_t got; (got = fread(buffer_reserve(&output, BUFSIZ), 1, BUFSIZ, printed)) > 0;)
        buffer_commit(&output, got);
    fclose(given);
    assert_int_equal(pclose(printed), 0);
    return arena_strndup(arena, output.data, output.length);
}
