#include "document/json.h"
#include "service/log.h"
#include "service/metrics.h"
#include "support/testing.h"

static const struct metric launches = {"launches_total", METRIC_COUNTER, "Launches."};
static const struct metric usage = {"usage", METRIC_GAUGE, "Usage."};
static const struct metric latency = {"latency_seconds", METRIC_HISTOGRAM, "Latency."};

TEST(test_counters_add_gauges_replace_and_label_values_are_escaped)
{
    SCOPED(metrics_release) struct metrics metrics = {0};
    SCOPED(buffer_release) struct buffer text = {0};
    for (int i = 1; i <= 2; i++) {
        metrics_record(&metrics, &launches, i, TAGS("pool", "a\"b\\\n", "zone", NULL));
        metrics_record(&metrics, &usage, i, NULL);
    }
    metrics_write(&metrics, &text);
    assert_string_equal(buffer_text(&text), "# HELP launches_total Launches.\n"
                                            "# TYPE launches_total counter\n"
                                            "launches_total{pool=\"a\\\"b\\\\\\n\",zone=\"\"} 3\n"
                                            "# HELP usage Usage.\n# TYPE usage gauge\nusage 2\n");
}

TEST(test_a_histogram_s_buckets_are_cumulative)
{
    SCOPED(metrics_release) struct metrics metrics = {0};
    SCOPED(buffer_release) struct buffer text = {0};
    metrics_record(&metrics, &latency, 0.5, NULL);
    metrics_record(&metrics, &latency, 2, NULL);
    metrics_write(&metrics, &text);
    assert_contains(buffer_text(&text), "{le=\"0.25\"} 0\nlatency_seconds_bucket{le=\"0.5\"} 1\n");
    assert_contains(buffer_text(&text),
                    "{le=\"+Inf\"} 2\nlatency_seconds_sum 2.5\nlatency_seconds_count 2\n");
}

TEST(test_clearing_forgets_only_the_series_with_that_very_label)
{
    SCOPED(metrics_release) struct metrics metrics = {0};
    metrics_record(&metrics, &usage, 1, TAGS("pool", "a", "resource", "cpu"));
    metrics_record(&metrics, &usage, 2, TAGS("pool", "ab"));
    metrics_record(&metrics, &usage, 4, TAGS("nodepool", "a"));
    metrics_clear(&metrics, &usage, TAGS("pool", "a"));
    assert_int_equal((int)metrics_summarise(&metrics, "usage", NULL).sum, 6);
}

TEST(test_a_log_line_stays_one_line_whatever_it_quotes)
{
    SCOPED(arena_release) struct arena arena = {0};
    SCOPED(buffer_release) struct buffer line = {0};
    const char *text = "bad\n\"name\"\x1b";
    struct doc *doc = NULL;
    struct error err;

    log_format_text(&line, LEVEL_WARN, TAGS("pod", "a\nb"), text);
    assert_string_equal(buffer_text(&line), "warn  bad\\x0a\"name\"\\x1b pod=a\\x0ab");

    buffer_clear(&line);
    log_format_json(&line, "now", &(struct identity){.service = "solver", .cluster = "prod"},
                    LEVEL_WARN, TAGS("pod", "a\nb"), text);
    assert_null(strchr(buffer_text(&line), '\n'));
    assert_ok(json_parse(&arena, line.data, line.length, &doc, &err), &err);
    assert_string_equal(doc_text_at(doc, "message"), text);
    assert_string_equal(doc_text_at(doc, "cluster"), "prod");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_counters_add_gauges_replace_and_label_values_are_escaped),
        cmocka_unit_test(test_a_histogram_s_buckets_are_cumulative),
        cmocka_unit_test(test_clearing_forgets_only_the_series_with_that_very_label),
        cmocka_unit_test(test_a_log_line_stays_one_line_whatever_it_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
