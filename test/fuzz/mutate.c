#include "fuzz/mutate.h"

#include <ctype.h>
#include <string.h>

static const char *const awkward_words[] = {"",
                                            "0",
                                            "-1",
                                            "1",
                                            "64",
                                            "0.5",
                                            "1e308",
                                            "1e-9",
                                            "nan",
                                            "2147483648",
                                            "4294967296",
                                            "9223372036854775807",
                                            "-9223372036854775808",
                                            "99999999999999999999",
                                            "7Ei",
                                            "9000000T",
                                            "100%",
                                            "2562047h",
                                            "null",
                                            "true",
                                            "[]",
                                            "{}",
                                            "[[]]",
                                            "[null]",
                                            "[{}]",
                                            "{\"a\":1}",
                                            "\"\"",
                                            "\"",
                                            "'",
                                            "\\",
                                            "*a",
                                            "&a",
                                            "<<",
                                            "<a/>",
                                            "<item/>",
                                            "%s%n",
                                            "\\u0000",
                                            "\xff",
                                            "\n",
                                            "Never",
                                            "Gt",
                                            "NotIn",
                                            "Exists"};

struct span {
    size_t start;
    size_t end;
};

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || (c && strchr("._-/%*", c));
}

static bool in_line(char c)
{
    return c != '\n';
}

static struct span pick(const struct buffer *input, struct random *random, bool (*inside)(char))
{
    struct span span = {random_below(random, input->length), 0};
    while (span.start < input->length && !inside(input->data[span.start]))
        span.start++;
    for (span.end = span.start; span.end < input->length && inside(input->data[span.end]);)
        span.end++;
    while (span.start > 0 && inside(input->data[span.start - 1]))
        span.start--;
    return span;
}

/* The bytes may lie in the input. */
static void replace(struct buffer *input, struct span span, const char *bytes, size_t length)
{
    struct buffer changed = {0};
    buffer_append(&changed, input->data, span.start);
    buffer_append(&changed, bytes, length);
    buffer_append(&changed, input->data + span.end, input->length - span.end);
    buffer_release(input);
    *input = changed;
}

/* With the lines below it that are indented further: a whole member, in YAML. */
static struct span pick_block(const struct buffer *input, struct random *random)
{
    struct span block = pick(input, random, in_line);
    size_t indent = strspn(input->data + block.start, " ");
    while (block.end + 1 < input->length && strspn(input->data + block.end + 1, " ") > indent)
        block.end += 1 + strcspn(input->data + block.end + 1, "\n");
    block.end = MIN(block.end + 1, input->length);
    return block;
}

void mutate(struct buffer *input, struct random *random)
{
    const char *awkward = awkward_words[random_below(random, ARRAY_COUNT(awkward_words))];
    struct span word = pick(input, random, in_word);
    struct span other = pick(input, random, in_word);
    struct span block = pick_block(input, random);
    const char *colon = memchr(input->data + block.start, ':', block.end - block.start);
    size_t at = random_below(random, input->length);

    switch (random_below(random, 10)) {
    case 0:
    case 1:
    case 2:
        replace(input, word, awkward, strlen(awkward));
        break;
    case 3:
        replace(input, word, input->data + other.start, other.end - other.start);
        break;
    case 4:
        replace(input, block, "", 0);
        break;
    case 5:
        replace(input, (struct span){block.start, block.start}, input->data + block.start,
                block.end - block.start);
        break;
    case 6:
    case 7: /* a member's whole value */
        if (colon && colon + 2 < input->data + block.end)
            replace(input, (struct span){(size_t)(colon + 2 - input->data), block.end - 1}, awkward,
                    strlen(awkward));
        break;
    case 8:
        input->data[at] = (char)random_below(random, 256);
        break;
    default:
        replace(input, (struct span){at, random_below(random, 2) ? at + 1 : input->length}, "", 0);
    }
}
