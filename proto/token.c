#include "proto/token.h"

static bool take(struct bytes *input, uint64_t length, struct bytes *taken)
{
    if (length > input->length)
        return false;
    *taken = (struct bytes){input->data, length};
    input->data += length;
    input->length -= length;
    return true;
}

static bool take_number(struct bytes *input, unsigned width, uint64_t *number)
{
    struct bytes digits;
    if (!take(input, width, &digits))
        return false;
    *number = 0;
    for (unsigned i = 0; i < width; i++)
        *number = *number << 8 | (unsigned char)digits.data[i];
    return true;
}

/* Every format is a kind and a number, which is in the first byte or in the `width` after it. */
struct format {
    enum token_kind kind;
    unsigned width;
    uint64_t number;
};

static struct format format_of(unsigned byte)
{
    if (byte < 0x80)
        return (struct format){TOKEN_UNSIGNED, 0, byte};
    if (byte < 0xa0)
        return (struct format){byte < 0x90 ? TOKEN_MAP : TOKEN_ARRAY, 0, byte & 0xf};
    if (byte < 0xc0)
        return (struct format){TOKEN_TEXT, 0, byte & 0x1f};
    if (byte >= 0xe0)
        return (struct format){TOKEN_NEGATIVE, 0, byte | ~UINT64_C(0xff)};
    static const struct format from_c0[] = {
        {TOKEN_NIL, 0, 0},        {TOKEN_NIL, 0, 0},       {TOKEN_BOOL, 0, 0},
        {TOKEN_BOOL, 0, 1},       {TOKEN_BINARY, 1, 0},    {TOKEN_BINARY, 2, 0},
        {TOKEN_BINARY, 4, 0},     {TOKEN_EXTENSION, 1, 0}, {TOKEN_EXTENSION, 2, 0},
        {TOKEN_EXTENSION, 4, 0},  {TOKEN_REAL, 4, 0},      {TOKEN_REAL, 8, 0},
        {TOKEN_UNSIGNED, 1, 0},   {TOKEN_UNSIGNED, 2, 0},  {TOKEN_UNSIGNED, 4, 0},
        {TOKEN_UNSIGNED, 8, 0},   {TOKEN_NEGATIVE, 1, 0},  {TOKEN_NEGATIVE, 2, 0},
        {TOKEN_NEGATIVE, 4, 0},   {TOKEN_NEGATIVE, 8, 0},  {TOKEN_EXTENSION, 0, 1},
        {TOKEN_EXTENSION, 0, 2},  {TOKEN_EXTENSION, 0, 4}, {TOKEN_EXTENSION, 0, 8},
        {TOKEN_EXTENSION, 0, 16}, {TOKEN_TEXT, 1, 0},      {TOKEN_TEXT, 2, 0},
        {TOKEN_TEXT, 4, 0},       {TOKEN_ARRAY, 2, 0},     {TOKEN_ARRAY, 4, 0},
        {TOKEN_MAP, 2, 0},        {TOKEN_MAP, 4, 0},
    };
    return from_c0[byte - 0xc0];
}

static double real_of(uint64_t bits, unsigned width)
{
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return width == 4 ? narrow.value : wide.value;
}

static void extend_sign(struct token *token, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    if (token->number & sign)
        token->number |= ~(sign - 1);
    else
        token->kind = TOKEN_UNSIGNED;
}

bool token_read(struct bytes *input, struct token *token)
{
    enum {
        NEVER_USED = 0xc1
    };
    uint64_t byte = 0;
    if (!take_number(input, 1, &byte) || byte == NEVER_USED)
        return false;
    struct format format = format_of((unsigned)byte);
    if (format.width && !take_number(input, format.width, &format.number))
        return false;

    *token = (struct token){.kind = format.kind, .number = format.number};
    switch (format.kind) {
    case TOKEN_NEGATIVE:
        if (format.width)
            extend_sign(token, format.width);
        return true;
    case TOKEN_REAL:
        token->real = real_of(format.number, format.width);
        return true;
    case TOKEN_EXTENSION:
        return take_number(input, 1, &token->number) && take(input, format.number, &token->bytes);
    case TOKEN_TEXT:
    case TOKEN_BINARY:
        return take(input, format.number, &token->bytes);
    case TOKEN_ARRAY:
    case TOKEN_MAP:
        return format.number <= input->length;
    default:
        return true;
    }
}

bool token_skip(struct bytes *input)
{
    for (uint64_t left = 1; left > 0; left--) {
        struct token token;
        if (!token_read(input, &token))
            return false;
        if (token.kind == TOKEN_ARRAY || token.kind == TOKEN_MAP)
            left += token.kind == TOKEN_MAP ? 2 * token.number : token.number;
    }
    return true;
}
