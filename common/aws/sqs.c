#include "aws/sqs.h"

#include "aws/request.h"
#include "base/text.h"
#include "base/timestamp.h"

struct http_request sqs_get_queue_url(struct arena *arena, const char *name)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    aws_put(arena, parameters, "QueueName", name);
    return aws_request(arena, AWS_SQS, "GetQueueUrl", parameters);
}

bool sqs_get_queue_url_read(struct arena *arena, const struct http_reply *reply, const char **url,
                            struct error *err)
{
    struct doc *result = NULL;
    return aws_read_json(arena, reply, "GetQueueUrl", &result, err) &&
           aws_require(result, "QueueUrl", url, err);
}

struct http_request sqs_receive(struct arena *arena, const char *queue_url, int64_t wait_s,
                                int64_t visibility_s)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);

    aws_put(arena, parameters, "QueueUrl", queue_url);
    aws_put_int(arena, parameters, "MaxNumberOfMessages", 10);
    aws_put_int(arena, parameters, "WaitTimeSeconds", wait_s);
    aws_put_int(arena, parameters, "VisibilityTimeout", visibility_s);
    doc_put_text(arena, doc_put_array(arena, parameters, "MessageSystemAttributeNames"), NULL,
                 "SentTimestamp");
    struct http_request request = aws_request(arena, AWS_SQS, "ReceiveMessage", parameters);
    request.timeout_ms = (wait_s + 10) * SECOND_MS;
    return request;
}

bool sqs_receive_read(struct arena *arena, const struct http_reply *reply,
                      struct sqs_messages *messages, struct error *err)
{
    struct doc *result = NULL;

    if (!aws_read_json(arena, reply, "ReceiveMessage", &result, err))
        return false;
    DOC_EACH(item, doc_get(result, "Messages")) {
        struct sqs_message message = {
            .id = text_or(aws_text(item, "MessageId"), ""),
            .body = text_or(aws_text(item, "Body"), ""),
            .sent_unix_ms = MAX(doc_int_at(item, "Attributes.SentTimestamp", 0), 0),
        };
        if (!aws_require(item, "ReceiptHandle", &message.receipt, err))
            return error_wrap(err, "ReceiveMessage");
        LIST_PUSH(arena, *messages, message);
    }
    return true;
}

struct http_request sqs_delete(struct arena *arena, const char *queue_url, const char *receipt)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    aws_put(arena, parameters, "QueueUrl", queue_url);
    aws_put(arena, parameters, "ReceiptHandle", receipt);
    return aws_request(arena, AWS_SQS, "DeleteMessage", parameters);
}
