/* keys.h - CURVE keys, and the list that says for which scopes each may speak.
 *
 * A key file holds one secret key. A line of the list is a public key, a name, and grants separated
 * by commas. A grant is SCOPE or SCOPE/TOPIC, in which * stands for any text. In both files, a line
 * that starts with "# " is a comment. Keys are 40 characters of Z85.
 */
#pragma once

#include "base/error.h"
#include "base/list.h"

enum {
    BUS_KEY_LENGTH = 40
};

struct key_pair {
    char public_key[BUS_KEY_LENGTH + 1];
    char secret_key[BUS_KEY_LENGTH + 1];
};

struct allowed_key {
    const char *public_key;
    const char *name;
    struct strings grants;
};

struct allowed_keys {
    LIST_OF(struct allowed_key);
};

MUST_USE bool key_pair_generate(struct key_pair *pair, struct error *err);
/* From a key file's text. No error quotes it. */
MUST_USE bool key_pair_parse(const char *text, struct key_pair *pair, struct error *err);

/* Errors name the line. */
MUST_USE bool allowed_keys_parse(struct arena *arena, const char *text, struct allowed_keys *keys,
                                 struct error *err);
const struct allowed_key *allowed_keys_find(const struct allowed_keys *keys,
                                            const char *public_key);
bool allowed_key_may_publish(const struct allowed_key *key, const char *scope, const char *topic);

/* What a cluster or a key may be called: a letter or digit, then up to 99 of those or . _ - */
bool bus_name_is_valid(const char *name);
