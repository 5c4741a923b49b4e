/* Every request that we can build, and every address, against botocore's models. Nothing is sent.
 */
#include "account.h"
#include "aws/autoscaling.h"
#include "aws/ec2_fleet.h"
#include "aws/ec2_instances.h"
#include "aws/ec2_market.h"
#include "aws/ec2_resources.h"
#include "aws/gateway/endpoint.h"
#include "aws/iam.h"
#include "aws/pricing.h"
#include "aws/request.h"
#include "aws/sqs.h"
#include "aws/ssm.h"
#include "aws/sts.h"
#include "support/botocore.h"
#include "support/testing.h"

static struct arena memory;
static struct arena *const arena = &memory;

static struct http_request fleet(const char *capacity_type, const struct labels *tags)
{
    struct ec2_fleet_request request = {.client_token = "t",
                                        .capacity_type = capacity_type,
                                        .context = "c",
                                        .count = 2,
                                        .tags = *tags};
    LIST_PUSH(arena, request.overrides, (struct ec2_override){"one", "m5.large", "z", "s", 3});
    LIST_PUSH(arena, request.overrides, (struct ec2_override){"two", "c5.large", "z", "s", 0});
    return ec2_create_fleet(arena, &request);
}

TEST(test_every_request_is_one_that_botocore_would_send_and_a_wrong_one_is_noticed)
{
    SCOPED(buffer_release) struct buffer all = {0};
    struct strings types = strings_split(arena, "m5.large c5.large", ' ');
    struct ec2_filters filters = {0};
    struct labels tags = {0};
    struct doc *template = doc_new(arena, DOC_OBJECT);
    struct doc *data = doc_new(arena, DOC_OBJECT);

    ec2_filters_add_tag(arena, &filters, "a b", "c&d");
    labels_set(arena, &tags, "k", "v w");
    aws_put(arena, template, "LaunchTemplateName", "name");
    aws_put(arena, data, "ImageId", "ami-1");

    botocore_add(&all, fleet("spot", &tags));
    botocore_add(&all, fleet("on-demand", &tags));
    botocore_add(&all, fleet("capacity-block", &tags));
    botocore_add(&all, ec2_describe_instances(arena, &filters, "next"));
    botocore_add(&all, ec2_find_instances_by_id(arena, &types));
    botocore_add(&all, ec2_terminate_instances(arena, &types));
    botocore_add(&all, ec2_create_tags(arena, "i-1", &tags));
    botocore_add(&all, ec2_describe_instance_status(arena, "next"));
    botocore_add(&all, ec2_describe_zones(arena));
    botocore_add(&all, ec2_describe_instance_types(arena, "next"));
    botocore_add(&all, ec2_describe_type_offerings(arena, "next"));
    botocore_add(&all, ec2_describe_spot_prices(arena, 1700000000000, "next"));
    botocore_add(&all, ec2_get_placement_scores(arena, "us-east-1", &types, 5, "next"));
    botocore_add(&all, ec2_describe_reservations(arena, "next"));
    botocore_add(&all, ec2_describe_subnets(arena, &filters, "next"));
    botocore_add(&all, ec2_describe_security_groups(arena, &filters, "next"));
    botocore_add(&all, ec2_describe_placement_group(arena, "pg-1", NULL));
    botocore_add(&all, ec2_describe_placement_group(arena, NULL, "name"));
    botocore_add(&all, ec2_describe_images(arena, &filters, &types, "next"));
    botocore_add(&all, ec2_create_launch_template(arena, "name", data, &tags, true));
    botocore_add(&all, ec2_delete_launch_template(arena, "name"));
    botocore_add(&all, ec2_describe_launch_templates(arena, &filters, "next"));
    botocore_add(&all, ec2_describe_template_version(arena, template));
    botocore_add(&all, autoscaling_describe_groups(arena, &types, &filters, "next"));
    botocore_add(&all, autoscaling_describe_configuration(arena, "name"));
    botocore_add(&all, autoscaling_describe_activities(arena, "group"));
    botocore_add(&all, autoscaling_set_desired_capacity(arena, "group", 0));
    botocore_add(&all, autoscaling_terminate_instance(arena, "i-1"));
    botocore_add(&all, autoscaling_complete_hook(arena, "group", "hook", "i-1"));
    botocore_add(&all, iam_get_profile(arena, "p"));
    botocore_add(&all, iam_list_profiles(arena, "/a/", "next"));
    botocore_add(&all, iam_create_profile(arena, "p", "/a/", &tags));
    botocore_add(&all, iam_add_role(arena, "p", "r"));
    botocore_add(&all, iam_remove_role(arena, "p", "r"));
    botocore_add(&all, iam_delete_profile(arena, "p"));
    botocore_add(&all, pricing_get_products(arena, "us-east-1", PRICING_METAL, "next"));
    botocore_add(&all, sqs_get_queue_url(arena, "q"));
    botocore_add(&all, sqs_receive(arena, "url", 20, 20));
    botocore_add(&all, sqs_delete(arena, "url", "receipt"));
    botocore_add(&all, ssm_get_parameter(arena, "/a"));
    botocore_add(&all, sts_get_caller_identity(arena));
    botocore_add(&all, aws_request(arena, AWS_EC2, "DescribeVpcs", data));
    assert_string_equal(botocore_problems(arena, &all), "DescribeVpcs: differs in ['ImageId']\n");
}

/* The address and the signing region, or why there is none. */
static const char *route_of(const char *service, const char *region)
{
    const struct http_request request = {.aws_service = service, .target = "/"};
    const struct aws_keys keys = {.access_key = "a", .secret_key = "s"};
    struct http_route route;
    struct error err;

    if (!aws_route(arena, region, &keys, &request, &route, &err))
        return arena_strdup(arena, err.text);
    return arena_printf(arena, "%s %s", route.url, strings_split(arena, route.sigv4, ':').items[2]);
}

TEST(test_addresses_agree_with_botocore_in_every_partition)
{
    SCOPED(buffer_release) struct buffer asked = {0};
    SCOPED(buffer_release) struct buffer ours = {0};
    struct strings services = strings_split(arena, "ec2 autoscaling eks sqs ssm iam", ' ');
    struct strings regions =
        strings_split(arena,
                      "eu-west-3 cn-northwest-1 us-gov-east-1 us-iso-east-1 us-isob-east-1 "
                      "us-isof-south-1",
                      ' ');

    account_isolate("");
    LIST_EACH(region, regions) {
        LIST_EACH(service, services) {
            buffer_printf(&asked, "%s %s\n", *service, *region);
            buffer_printf(&ours, "%s\n", route_of(*service, *region));
        }
    }
    assert_string_equal(ours.data, peer_run(arena, "check_endpoints", asked.data));
}

TEST(test_prices_come_from_the_nearest_region_that_serves_them)
{
    account_isolate("");
    assert_string_equal(route_of("pricing", "eu-west-3"),
                        "https://api.pricing.eu-central-1.amazonaws.com/ eu-central-1");
    assert_string_equal(route_of("pricing", "cn-north-1"),
                        "https://api.pricing.cn-northwest-1.amazonaws.com.cn/ cn-northwest-1");
    assert_contains(route_of("pricing", "us-gov-west-1"), "has no Pricing API");
}

TEST(test_the_variable_of_a_service_comes_before_the_general_one)
{
    account_isolate("http://127.0.0.1:1/");
    setenv("AWS_ENDPOINT_URL_AUTO_SCALING", "http://127.0.0.1:2", 1);
    assert_string_equal(route_of("ec2", "eu-west-3"), "http://127.0.0.1:1/ eu-west-3");
    assert_string_equal(route_of("autoscaling", "eu-west-3"), "http://127.0.0.1:2/ eu-west-3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            test_every_request_is_one_that_botocore_would_send_and_a_wrong_one_is_noticed),
        cmocka_unit_test(test_addresses_agree_with_botocore_in_every_partition),
        cmocka_unit_test(test_prices_come_from_the_nearest_region_that_serves_them),
        cmocka_unit_test(test_the_variable_of_a_service_comes_before_the_general_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
