#include "sandbox/cloud/queue.h"

#include <string.h>

#include "base/memory.h"
#include "base/timestamp.h"

#define RETENTION_MS (5 * MINUTE_MS)

static void remove_message(struct cloud_queue *queue, struct cloud_queue_message *message)
{
    free(message->body);
    queue->messages.count--;
    size_t after = queue->messages.count - (size_t)(message - queue->messages.items);
    memmove(message, message + 1, after * sizeof *message);
}

void cloud_queue_send(struct cloud_queue *queue, const char *body, int64_t now_unix_ms)
{
    while (queue->messages.count &&
           queue->messages.items[0].sent_unix_ms < now_unix_ms - RETENTION_MS)
        remove_message(queue, queue->messages.items);
    struct cloud_queue_message message = {.id = ++queue->sent_count,
                                          .body = heap_strdup(body),
                                          .sent_unix_ms = now_unix_ms,
                                          .visible_unix_ms = now_unix_ms};
    LIST_PUSH(NULL, queue->messages, message);
}

const struct cloud_queue_message *cloud_queue_receive(struct cloud_queue *queue,
                                                      int64_t now_unix_ms, int64_t hide_ms)
{
    LIST_EACH(message, queue->messages) {
        if (message->visible_unix_ms > now_unix_ms)
            continue;
        message->visible_unix_ms = now_unix_ms + MAX(hide_ms, 1);
        message->receive_count++;
        return message;
    }
    return NULL;
}

void cloud_queue_delete(struct cloud_queue *queue, uint64_t id)
{
    LIST_EACH(message, queue->messages) {
        if (message->id == id) {
            remove_message(queue, message);
            queue->deleted_count++;
            return;
        }
    }
}

int64_t cloud_queue_next_visible_unix_ms(const struct cloud_queue *queue)
{
    int64_t next = INT64_MAX;
    LIST_EACH(message, queue->messages)
        next = MIN(next, message->visible_unix_ms);
    return next;
}

void cloud_queue_release(struct cloud_queue *queue)
{
    LIST_EACH(message, queue->messages)
        free(message->body);
    LIST_FREE(queue->messages);
}
