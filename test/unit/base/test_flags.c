#include <string.h>

#include "base/flags.h"
#include "support/testing.h"

static struct arena arena;
static struct flags flags;
static struct error err;
static struct values {
    bool quiet;
    int64_t threads;
    int64_t limit_ms;
    int64_t pin;
    const char *output;
    const char *name;
    struct strings files;
} values;

static int set_up(void **state)
{
    (void)state;
    const struct flag table[] = {
        {"quiet", .boolean = &values.quiet},
        {"threads", .integer = &values.threads, .fallback = "1", .help = "How many"},
        {"time-limit", .duration_ms = &values.limit_ms, .fallback = "2s"},
        {"pin", .integer = &values.pin, .secret = true},
        {"output", 'o', .text = &values.output, .choices = "text|json"},
        {"name", .text = &values.name, .env = "FLAGS_TEST_NAME"},
        {"file", 'f', .list = &values.files},
    };
    values = (struct values){0};
    flags = (struct flags){.usage = "tool [flags]", .example = "tool -f a", .arena = &arena};
    FLAGS_ADD(&flags, table);
    return clearenv();
}

static int tear_down(void **state)
{
    (void)state;
    arena_release(&arena);
    return 0;
}

static enum flags_outcome parse(const char *line)
{
    struct strings words = strings_split(&arena, line, ' ');
    flags.arguments.count = 0;
    return flags_parse(&flags, (int)words.count, (char **)words.items, &err);
}

static const char *mistake(const char *line)
{
    assert_int_equal(parse(line), FLAGS_BAD);
    return err.text;
}

TEST(test_every_way_of_writing_a_flag_is_read)
{
    flags.takes_arguments = true;
    assert_int_equal(parse("tool --quiet one --threads=4 -ojson -f - --file b -- --two"),
                     FLAGS_RUN);
    assert_true(values.quiet);
    assert_int_equal(values.threads, 4);
    assert_int_equal(values.limit_ms, 2000);
    assert_string_equal(values.output, "json");
    assert_string_equal(strings_join(&arena, &values.files, " "), "- b");
    assert_string_equal(strings_join(&arena, &flags.arguments, " "), "one --two");
}

TEST(test_the_command_line_beats_our_variable_which_beats_the_other)
{
    setenv("FLAGS_TEST_NAME", "other", 1);
    assert_int_equal(parse("tool"), FLAGS_RUN);
    assert_string_equal(values.name, "other");
    setenv("STOWAGE_NAME", "ours", 1);
    assert_int_equal(parse("tool"), FLAGS_RUN);
    assert_string_equal(values.name, "ours");
    assert_int_equal(parse("tool --name typed"), FLAGS_RUN);
    assert_string_equal(values.name, "typed");
}

TEST(test_a_list_in_a_variable_is_split_at_commas)
{
    setenv("STOWAGE_FILE", "a,b", 1);
    assert_int_equal(parse("tool"), FLAGS_RUN);
    assert_int_equal(values.files.count, 2);
}

TEST(test_a_mistake_names_the_flag_and_what_it_takes)
{
    assert_string_equal(mistake("tool --thread=2"), "unknown flag --thread");
    assert_string_equal(mistake("tool --threads"), "--threads needs a value");
    assert_string_equal(mistake("tool -o xml"), "--output must be one of text, json, not \"xml\"");
    assert_contains(mistake("tool --threads -1"), "0 or more");
    assert_contains(mistake("tool --quiet=maybe"), "true or false");
    assert_string_equal(mistake("tool stray"), "unexpected argument \"stray\"");
    assert_null(strstr(mistake("tool --pin hunter2"), "hunter2"));
    setenv("STOWAGE_TIME_LIMIT", "soon", 1);
    assert_contains(mistake("tool"), "STOWAGE_TIME_LIMIT must be a duration");
}

TEST(test_a_required_flag_is_demanded_but_not_for_help)
{
    flags_add(&flags, &(struct flag){"zone", .text = &values.name, .required = true}, 1);
    assert_string_equal(mistake("tool"), "--zone is required");
    assert_int_equal(parse("tool --help"), FLAGS_HELP);
    assert_int_equal(parse("tool --version"), FLAGS_VERSION);
}

TEST(test_help_shows_defaults_variables_and_the_example)
{
    char help[2048] = "";
    FILE *out = fmemopen(help, sizeof help, "w");
    flags_print_help(&flags, out);
    fclose(out);
    assert_contains(help, "--threads N  (default 1)\n          How many\n");
    assert_contains(help, "-o, --output text|json");
    assert_contains(help, "[$FLAGS_TEST_NAME]");
    assert_contains(help, "Example:\n  tool -f a\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_every_way_of_writing_a_flag_is_read, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            test_the_command_line_beats_our_variable_which_beats_the_other, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_list_in_a_variable_is_split_at_commas, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_a_mistake_names_the_flag_and_what_it_takes, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_a_required_flag_is_demanded_but_not_for_help, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_help_shows_defaults_variables_and_the_example, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
