#include "support/testing.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void testing_assert_ok(bool ok, const struct error *err, const char *file, int line)
{
    if (ok)
        return;
    print_error("unexpected error: %s\n", err->text);
    _fail(file, line);
}

void testing_assert_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

const char *testing_outside_path(const char *relative)
{
    static char path[PATH_MAX];
    const char *root = getenv("STOWAGE_TEST_DATA");

    snprintf(path, sizeof path, "%s/%s", root ? root : "../shared", relative);
    if (access(path, R_OK) != 0) {
        print_message("skipped: %s is absent\n", path);
        skip();
    }
    return path;
}
