/* text.h - the report of rollcall.h, as people read it. */
#pragma once

#include "base/buffer.h"
#include "document/document.h"

void status_write_text(const struct doc *report, bool use_colour, struct buffer *out);
