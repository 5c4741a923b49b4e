/* yaml.h - YAML to the document tree. Errors are ERROR_INVALID and name the line.
 *
 * Aliases and `<<` merge keys are expanded. Plain scalars are typed by YAML 1.2's core schema, so
 * `yes` is text.
 */
#pragma once

#include "base/error.h"
#include "document/items.h"

/* The first document that is not empty; an empty object when there is none. JSON is YAML too. */
MUST_USE bool yaml_parse(struct arena *arena, const char *text, size_t length, struct doc **out,
                         struct error *err);

/* Visits every document that is not empty, as items.h describes. */
MUST_USE bool yaml_read_items(const char *text, size_t length, item_visitor *visit, void *context,
                              struct error *err);
