/* queue.h - an SQS queue: a message comes back until it is deleted. A zeroed queue is empty. */
#pragma once

#include "base/list.h"

struct queue_message {
    uint64_t id;
    char *body;
    int64_t sent_unix_ms;
    int64_t visible_unix_ms;
    int64_t receive_count;
};

struct queue {
    LIST(struct queue_message) messages;
    uint64_t sent_count;
    uint64_t deleted_count;
};

/* Messages older than the retention of Karpenter's stock queue, five minutes, are dropped. */
void queue_send(struct queue *queue, const char *body, int64_t now_unix_ms);
/* Hides the oldest visible message and returns it, good until the queue next changes; or NULL. */
const struct queue_message *queue_receive(struct queue *queue, int64_t now_unix_ms,
                                          int64_t hide_ms);
/* An unknown id is ignored, as SQS does. */
void queue_delete(struct queue *queue, uint64_t id);
/* INT64_MAX when the queue is empty. */
int64_t queue_next_visible_unix_ms(const struct queue *queue);
void queue_release(struct queue *queue);
