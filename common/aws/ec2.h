/* ec2.h - the filters that EC2's Describe calls share. See reply.h for the shape of a call. */
#pragma once

#include "aws/reply.h"
#include "model/labels.h"

/* Any of the values may match; they may hold the wildcards * and ?. */
struct ec2_filter {
    const char *name; /* "tag:KEY", "tag-key", "subnet-id", ... */
    struct strings values;
};

/* All must match. */
struct ec2_filters {
    LIST_OF(struct ec2_filter);
};

/* Adds a filter with one value. */
void ec2_filters_add(struct arena *arena, struct ec2_filters *filters, const char *name,
                     const char *value);
/* The value "*" asks only that the key exist. */
void ec2_filters_add_tag(struct arena *arena, struct ec2_filters *filters, const char *key,
                         const char *value);
