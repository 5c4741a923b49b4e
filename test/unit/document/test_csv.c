#include "document/csv.h"
#include "support/testing.h"

/* The "name" and "unit_price" cells of every row, or the error. */
static const char *read_all(struct arena *arena, const char *text)
{
    struct csv csv;
    struct error err;
    struct strings cells = {0};
    bool ok = csv_open(arena, text, "name", &csv, &err);

    while (ok && (ok = csv_next(&csv, &err)) && csv.cells.count > 0) {
        LIST_PUSH(arena, cells, csv_cell(&csv, csv_column(&csv, "name")));
        LIST_PUSH(arena, cells, csv_cell(&csv, csv_column(&csv, "unit_price")));
    }
    return ok ? strings_join(arena, &cells, "/") : arena_strdup(arena, err.text);
}

TEST(test_a_table_reads_the_same_however_it_was_saved)
{
    SCOPED(arena_release) struct arena arena = {0};
    const char *const forms[] = {
        "name,unit_price\na,1\nb,2",
        "\xef\xbb\xbfname,unit_price\r\na,1\r\nb,2\r\n",
        "name,unit_price\ra,1\rb,2\r",
        "Prices, March\n\nUnit Price;NAME;\n1;a;\n;;\n2;b;\n",
        "name\tunit-price\n a \t1\xc2\xa0\n\"b\"\t \"2\" \n",
    };
    for (size_t i = 0; i < ARRAY_COUNT(forms); i++)
        assert_string_equal(read_all(&arena, forms[i]), "a/1/b/2");
}

TEST(test_a_quoted_cell_may_hold_separators_quotes_and_line_breaks)
{
    SCOPED(arena_release) struct arena arena = {0};
    assert_string_equal(read_all(&arena, "name,unit_price\n\"a,\"\"b\"\"\nc\",\"\"\n"),
                        "a,\"b\"\nc/");
}

TEST(test_a_broken_table_is_refused_with_its_line)
{
    SCOPED(arena_release) struct arena arena = {0};
    assert_contains(read_all(&arena, "a,1\n"), "no header row with a column named name");
    assert_contains(read_all(&arena, "name,Name\n"), "line 1: there are two columns named name");
    assert_contains(read_all(&arena, "name,unit_price\n\na,1,5\n"), "line 3: 3 cells under 2");
    assert_contains(read_all(&arena, "name\n\"a\n"), "line 2: a quote is never closed");
    assert_contains(read_all(&arena, "name\n\"a\"b\n"), "line 2: text follows a closing quote");
}

TEST(test_numbers_take_either_decimal_mark_but_no_thousands_separator)
{
    double number;
    int64_t whole;

    assert_true(csv_number("0,25", &number) && number == 0.25);
    assert_true(csv_number("$2.5", &number) && number == 2.5);
    assert_true(csv_number("50%", &number) && number == 0.5);
    assert_false(csv_number("1,234.5", &number));
    assert_false(csv_number("nan", &number));
    assert_true(csv_whole_number("8,0", &whole) && whole == 8);
    assert_false(csv_whole_number("1,000", &whole));
    assert_false(csv_whole_number("1.5", &whole));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_table_reads_the_same_however_it_was_saved),
        cmocka_unit_test(test_a_quoted_cell_may_hold_separators_quotes_and_line_breaks),
        cmocka_unit_test(test_a_broken_table_is_refused_with_its_line),
        cmocka_unit_test(test_numbers_take_either_decimal_mark_but_no_thousands_separator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
