/* token.h - reads msgpack one value at a time. Private to proto/.
 *
 * msgpack-c's own reader builds a whole tree, allocates whatever a header claims, and stops at 32
 * levels. This one allocates nothing, and believes no length beyond the bytes that are left.
 */
#pragma once

#include "base/bytes.h"

enum token_kind {
    TOKEN_NIL,
    TOKEN_BOOL,
    TOKEN_UNSIGNED,
    TOKEN_NEGATIVE,
    TOKEN_REAL,
    TOKEN_TEXT,
    TOKEN_BINARY,
    TOKEN_EXTENSION,
    TOKEN_ARRAY,
    TOKEN_MAP,
};

struct token {
    enum token_kind kind;
    uint64_t
        number; /* a boolean, an integer's bits, a count of items or pairs, an extension's type */
    double real;
    struct bytes bytes;
};

/* Each takes from the front of `input`, and is false when that is cut short or is not msgpack. */
MUST_USE bool token_read(struct bytes *input, struct token *token);
/* A whole value, with all that is inside it. */
MUST_USE bool token_skip(struct bytes *input);
