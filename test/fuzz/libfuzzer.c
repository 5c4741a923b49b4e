/* libFuzzer's entry points, for the target that $FUZZ_TARGET names. */
#include "fuzz/mutate.h"
#include "fuzz/target.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t length, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t length, size_t capacity, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

/* Half of the changes are ours, and half libFuzzer's own. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t length, size_t capacity, unsigned seed)
{
    SCOPED(buffer_release) struct buffer input = {0};
    struct random random = {seed};
    if (!length || random_below(&random, 2))
        return LLVMFuzzerMutate(data, length, capacity);
    buffer_append(&input, data, length);
    mutate(&input, &random);
    length = MIN(input.length, capacity);
    memcpy(data, buffer_text(&input), length);
    return length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    const struct target *target = target_named(getenv("FUZZ_TARGET"));
    REQUIRE(target);
    target_run(target, (struct bytes){(const char *)data, length});
    return 0;
}
