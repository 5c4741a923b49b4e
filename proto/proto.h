/* proto.h - messages defined once: one field list gives the struct, the msgpack codec and JSON.
 *
 *     #define NOTICE_FIELDS(X, M)             \
 *         X(M, 1, str, instance_id)           \
 *         X(M, 2, i64, deadline_unix_ms)      \
 *         X(M, 3, list(other), others)
 *     PROTO_MESSAGE(notice, NOTICE_FIELDS);        gives struct notice and notice_type
 *     PROTO_TOPIC(topic_notice, "node.notice", notice);
 *
 * Types: bool, u32, i32, u64, i64, f64, str (const char *, may be NULL), bytes (struct bytes),
 * strs (struct strings), u32s, i64s, f64s (lists of numbers), doc (const struct doc *),
 * packed (struct bytes from proto_encode_doc, which only printing unpacks),
 * message(NAME) (a struct, in place) and list(NAME) (struct NAME_list, a LIST of structs).
 *
 * On the wire a message is a map from tag to value, without the fields that are zero. Tags are
 * never reused and readers skip those they do not know, so neighbouring versions can share a bus.
 */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/list.h"
#include "document/document.h"

enum {
    PROTO_MAX_DOC_DEPTH = 512
};

enum proto_kind {
    PROTO_BOOL,
    PROTO_U32,
    PROTO_I32,
    PROTO_U64,
    PROTO_I64,
    PROTO_F64,
    PROTO_STR,
    PROTO_BYTES,
    PROTO_PACKED,
    PROTO_DOC,
    PROTO_NESTED,
};

struct proto_field {
    uint32_t tag;
    enum proto_kind kind;
    bool repeated;
    const struct proto_type *nested;
    const char *name;
    size_t offset;
};

struct proto_type {
    const char *name;
    size_t size;
    const struct proto_field *fields;
    size_t field_count;
};

/* Messages that stand alone. Nothing repairs the loss of one. */
struct topic {
    const char *name;
    const struct proto_type *type;
};

/* State that is published as numbered updates to a snapshot: see service/stream.h. */
struct stream {
    const char *name;
    const struct proto_type *update;
    const struct proto_type *snapshot; /* may be the same type */
};

struct u32_list {
    LIST_OF(uint32_t);
};
struct i64_list {
    LIST_OF(int64_t);
};
struct f64_list {
    LIST_OF(double);
};

/* Appends the message to `out`. */
void proto_encode(const struct proto_type *type, const void *message, struct buffer *out);
struct bytes proto_pack(const struct proto_type *type, const void *message, struct arena *arena);

/* Overwrites `message`; all that it points to is in the arena. Errors are ERROR_INVALID. */
MUST_USE bool proto_decode(const struct proto_type *type, struct bytes bytes, struct arena *arena,
                           void *message, struct error *err);

/* The same, but fields of type bytes and packed point into the input, and have no NUL after them.
 */
MUST_USE bool proto_decode_borrowing(const struct proto_type *type, struct bytes bytes,
                                     struct arena *arena, void *message, struct error *err);

/* A deep copy, for keeping a message beyond its turn. */
void *proto_copy(const struct proto_type *type, const void *message, struct arena *arena);

/* An object with a member for each field, for printing. */
struct doc *proto_to_doc(const struct proto_type *type, const void *message, struct arena *arena);

/* A document alone as msgpack: a compact way to keep many. */
void proto_encode_doc(const struct doc *doc, struct buffer *out);
MUST_USE bool proto_decode_doc(struct bytes bytes, struct arena *arena, struct doc **out,
                               struct error *err);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names. */
#define PROTO_MESSAGE(name, FIELDS)                                                                \
    struct name {                                                                                  \
        FIELDS(PROTO_MEMBER, name)                                                                 \
    };                                                                                             \
    struct name##_list {                                                                           \
        LIST_OF(struct name);                                                                      \
    };                                                                                             \
    static const struct proto_field name##_fields[] = {FIELDS(PROTO_DESCRIBE, name)};              \
    static const struct proto_type name##_type PROTO_SHARED = {                                    \
        #name, sizeof(struct name), name##_fields, ARRAY_COUNT(name##_fields)}

#define PROTO_TOPIC(symbol, text, message)                                                         \
    static const struct topic symbol PROTO_SHARED = {text, &message##_type}

#define PROTO_STREAM(symbol, text, update, snapshot)                                               \
    static const struct stream symbol PROTO_SHARED = {text, &update##_type, &snapshot##_type}

/* Each source file has its own copy of a description, so compare names and never addresses. */
#define PROTO_SHARED __attribute__((unused))

#define PROTO_MEMBER(M, tag, type, name) PROTO_C_##type name;
#define PROTO_DESCRIBE(M, tag, type, name) {tag, PROTO_IS_##type, #name, offsetof(struct M, name)},

#define PROTO_C_bool bool
#define PROTO_C_u32 uint32_t
#define PROTO_C_i32 int32_t
#define PROTO_C_u64 uint64_t
#define PROTO_C_i64 int64_t
#define PROTO_C_f64 double
#define PROTO_C_str const char *
#define PROTO_C_bytes struct bytes
#define PROTO_C_packed struct bytes
#define PROTO_C_doc const struct doc *
#define PROTO_C_strs struct strings
#define PROTO_C_u32s struct u32_list
#define PROTO_C_i64s struct i64_list
#define PROTO_C_f64s struct f64_list
#define PROTO_C_message(name) struct name
#define PROTO_C_list(name) struct name##_list

#define PROTO_IS_bool PROTO_BOOL, false, NULL
#define PROTO_IS_u32 PROTO_U32, false, NULL
#define PROTO_IS_i32 PROTO_I32, false, NULL
#define PROTO_IS_u64 PROTO_U64, false, NULL
#define PROTO_IS_i64 PROTO_I64, false, NULL
#define PROTO_IS_f64 PROTO_F64, false, NULL
#define PROTO_IS_str PROTO_STR, false, NULL
#define PROTO_IS_bytes PROTO_BYTES, false, NULL
#define PROTO_IS_packed PROTO_PACKED, false, NULL
#define PROTO_IS_doc PROTO_DOC, false, NULL
#define PROTO_IS_strs PROTO_STR, true, NULL
#define PROTO_IS_u32s PROTO_U32, true, NULL
#define PROTO_IS_i64s PROTO_I64, true, NULL
#define PROTO_IS_f64s PROTO_F64, true, NULL
#define PROTO_IS_message(name) PROTO_NESTED, false, &name##_type
#define PROTO_IS_list(name) PROTO_NESTED, true, &name##_type
/* NOLINTEND(bugprone-macro-parentheses) */
