/* xml.h - AWS's XML replies as a document tree.
 *
 * The root element becomes an object with one member, of its name. An element with only text is a
 * string; one whose children are all <item> or all <member> is an array; any other is an object, in
 * which a name may repeat. Attributes are dropped and DTDs refused.
 */
#pragma once

#include "base/error.h"
#include "document/document.h"

MUST_USE bool xml_parse(struct arena *arena, const char *text, size_t length, struct doc **out,
                        struct error *err);
