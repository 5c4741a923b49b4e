#include "aws/iam.h"

#include "aws/request.h"

static struct http_request profile_request(struct arena *arena, const char *action,
                                           const char *profile, const char *role)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    aws_put(arena, parameters, "InstanceProfileName", profile);
    aws_put(arena, parameters, "RoleName", role);
    return aws_request(arena, AWS_IAM, action, parameters);
}

struct http_request iam_get_profile(struct arena *arena, const char *name)
{
    return profile_request(arena, "GetInstanceProfile", name, NULL);
}

MUST_USE static bool read_profile(const struct doc *item, struct iam_profile *profile,
                                  struct error *err)
{
    profile->role = aws_text(doc_first(doc_get(item, "Roles")), "RoleName");
    return aws_require(item, "InstanceProfileName", &profile->name, err);
}

bool iam_get_profile_read(struct arena *arena, const struct http_reply *reply,
                          struct iam_profile *profile, struct error *err)
{
    struct doc *result = NULL;
    return aws_read_xml(arena, reply, "GetInstanceProfile", &result, err) &&
           read_profile(doc_get(result, "InstanceProfile"), profile, err);
}

struct http_request iam_list_profiles(struct arena *arena, const char *path_prefix,
                                      const char *token)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);
    aws_put(arena, parameters, "PathPrefix", path_prefix);
    aws_put(arena, parameters, "Marker", token);
    return aws_request(arena, AWS_IAM, "ListInstanceProfiles", parameters);
}

bool iam_list_profiles_read(struct arena *arena, const struct http_reply *reply,
                            struct iam_profiles *profiles, const char **next_token,
                            struct error *err)
{
    struct doc *result = NULL;
    const struct doc *items = NULL;

    if (!aws_read_xml(arena, reply, "ListInstanceProfiles", &result, err) ||
        !aws_require_list(result, "InstanceProfiles", &items, err))
        return false;
    DOC_EACH(item, items) {
        struct iam_profile profile;
        if (!read_profile(item, &profile, err))
            return false;
        LIST_PUSH(arena, *profiles, profile);
    }
    *next_token = aws_text(result, "Marker");
    return true;
}

struct http_request iam_create_profile(struct arena *arena, const char *name, const char *path,
                                       const struct labels *tags)
{
    struct doc *parameters = doc_new(arena, DOC_OBJECT);

    aws_put(arena, parameters, "InstanceProfileName", name);
    aws_put(arena, parameters, "Path", path);
    LIST_EACH(tag, *tags) {
        struct doc *item = aws_put_item(arena, parameters, "Tags");
        aws_put(arena, item, "Key", tag->key);
        aws_put(arena, item, "Value", tag->value);
    }
    return aws_request(arena, AWS_IAM, "CreateInstanceProfile", parameters);
}

struct http_request iam_add_role(struct arena *arena, const char *profile, const char *role)
{
    return profile_request(arena, "AddRoleToInstanceProfile", profile, role);
}

struct http_request iam_remove_role(struct arena *arena, const char *profile, const char *role)
{
    return profile_request(arena, "RemoveRoleFromInstanceProfile", profile, role);
}

struct http_request iam_delete_profile(struct arena *arena, const char *name)
{
    return profile_request(arena, "DeleteInstanceProfile", name, NULL);
}
