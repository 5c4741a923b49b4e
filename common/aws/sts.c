#include "aws/sts.h"

#include "aws/request.h"

struct http_request sts_get_caller_identity(struct arena *arena)
{
    return aws_request(arena, AWS_STS, "GetCallerIdentity", NULL);
}

bool sts_get_caller_identity_read(struct arena *arena, const struct http_reply *reply,
                                  const char **account_id, struct error *err)
{
    struct doc *result = NULL;
    return aws_read_xml(arena, reply, "GetCallerIdentity", &result, err) &&
           aws_require(result, "Account", account_id, err);
}
