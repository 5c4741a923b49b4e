/* replies.h - replies for the readers to read. They last until the program ends. */
#pragma once

#include "http/message.h"

const struct http_reply *reply_of(int status, const char *body);
/* A file of AWS's wire formats from the outside test data; the test is skipped without it. */
const struct http_reply *reply_from_file(int status, const char *name);
/* The same lifetime, for what the readers return. */
struct arena *lasting_arena(void);
