/* survey_flags.h - the flags of every program that reads the catalog from AWS. */
#pragma once

#include "base/flags.h"
#include "survey/survey.h"

struct survey_flags {
    struct survey_settings settings; /* whole after survey_flags_apply */
    const char *coremark_file;
};

/* clang-format off */
#define SURVEY_FLAGS(given)                                                                        \
    {"spot-advisor-url", .text = &(given)->settings.advisor_url, .placeholder = "URL",             \
     .help = "The feed of interruption rates, or \"none\"; by default AWS's, unless "              \
             "AWS_ENDPOINT_URL or AWS_ENDPOINT_URL_EC2 is set"},                                   \
    {"placement-scores", .list = &(given)->settings.scored_types, .placeholder = "TYPE",           \
     .help = "A type to ask EC2 for spot placement scores of, or \"none\"; by default the ten "    \
             "cheapest by the CPU"},                                                               \
    {"isolated-vpc", .boolean = &(given)->settings.isolated, .env = "ISOLATED_VPC",                \
     .help = "Do without the Pricing API and the feed: on-demand prices are the sample's"},        \
    {"coremark", .text = &(given)->coremark_file, .placeholder = "FILE",                           \
     .help = "A CSV file of CPU speeds, with columns name (a type or family) and coremark"}
/* clang-format on */

MUST_USE bool survey_flags_apply(struct arena *arena, struct survey_flags *given,
                                 const char *region, struct error *err);
