/* layout.h - how the codec finds values in a message's struct. Private to proto/. */
#pragma once

#include "proto/proto.h"

/* A number in a document that is not a plain integer travels as its text, in this extension. */
enum {
    PROTO_EXTENSION_NUMBER = 1
};

/* The layout of every LIST. Copy it in and out with memcpy, since the types differ. */
struct proto_list {
    char *items;
    size_t count;
    size_t capacity;
};

/* The size of the field's value or, when it is repeated, of one item. */
static inline size_t proto_item_size(const struct proto_field *field)
{
    switch (field->kind) {
    case PROTO_BOOL:
        return sizeof(bool);
    case PROTO_U32:
    case PROTO_I32:
        return sizeof(uint32_t);
    case PROTO_STR:
    case PROTO_DOC:
        return sizeof(void *);
    case PROTO_BYTES:
    case PROTO_PACKED:
        return sizeof(struct bytes);
    case PROTO_NESTED:
        return field->nested->size;
    default:
        return sizeof(uint64_t);
    }
}

static inline struct proto_list proto_list_at(const void *place)
{
    struct proto_list list;
    memcpy(&list, place, sizeof list);
    return list;
}
