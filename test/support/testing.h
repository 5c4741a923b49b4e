/* testing.h - cmocka, and the few helpers that every C test wants. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"
#include "base/error.h"

/* Declares a test that needs no cmocka state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails the test, showing the error's text, unless `call` returned true. */
#define assert_ok(call, err) testing_assert_ok((call), (err), __FILE__, __LINE__)

#define assert_contains(text, part) testing_assert_contains((text), (part), __FILE__, __LINE__)

void testing_assert_ok(bool ok, const struct error *err, const char *file, int line);
void testing_assert_contains(const char *text, const char *part, const char *file, int line);

/* The path of a file in the outside test data ($STOWAGE_TEST_DATA, else ../shared). When the file
 * is absent, says so and skips the test. The path is good until the next call. */
const char *testing_outside_path(const char *relative);
