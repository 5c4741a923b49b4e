#include "aws/ssm.h"

#include "aws/request.h"

struct http_request ssm_get_parameter(struct arena *arena, const char *name)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    aws_put(arena, parameters, "Name", name);
    return aws_request(arena, AWS_SSM, "GetParameter", parameters);
}

bool ssm_get_parameter_read(struct arena *arena, const struct http_reply *reply, const char **value,
                            struct error *err)
{
    struct doc *result = NULL;
    return aws_read_json(arena, reply, "GetParameter", &result, err) &&
           aws_require(result, "Parameter.Value", value, err);
}
