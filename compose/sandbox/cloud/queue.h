/* queue.h - an SQS queue: a message comes back until it is deleted. A zeroed queue is empty. */
#pragma once

#include "base/list.h"

struct cloud_queue_message {
    uint64_t id;
    char *body;
    int64_t sent_unix_ms;
    int64_t visible_unix_ms;
    int64_t receive_count;
};

struct cloud_queue {
    LIST(struct cloud_queue_message) messages;
    uint64_t sent_count;
    uint64_t deleted_count;
};

/* Messages older than the retention of Karpenter's stock queue, five minutes, are dropped. */
void cloud_queue_send(struct cloud_queue *queue, const char *body, int64_t now_unix_ms);
/* Hides the oldest visible message and returns it, good until the queue next changes; or NULL. */
const struct cloud_queue_message *cloud_queue_receive(struct cloud_queue *queue,
                                                      int64_t now_unix_ms, int64_t hide_ms);
/* An unknown id is ignored, as SQS does. */
void cloud_queue_delete(struct cloud_queue *queue, uint64_t id);
/* INT64_MAX when the queue is empty. */
int64_t cloud_queue_next_visible_unix_ms(const struct cloud_queue *queue);
void cloud_queue_release(struct cloud_queue *queue);
