/* IAM's instance profiles. Every role is taken to exist. */
#include "base/text.h"
#include "sandbox/wire/call.h"

static bool refuse(struct call *call, int status, const char *code, const char *name)
{
    call_fail(call, code, "Instance profile %s", name);
    call->status = status;
    return false;
}

/* The role is "" while the profile has none. */
static bool find_profile(struct call *call, const char **name, const char **role)
{
    if (!call_require(call, "InstanceProfileName", name))
        return false;
    *role = map_get(&call->cloud->profiles, *name);
    return *role || refuse(call, 404, "NoSuchEntity", *name);
}

static bool get_profile(struct call *call)
{
    const char *name, *role = NULL;
    if (!find_profile(call, &name, &role))
        return false;
    struct doc *profile = put_object(call, call->result, "InstanceProfile");
    put_text(call, profile, "InstanceProfileName", name);
    put_text(call, profile, "Arn",
             arena_printf(call->arena, "arn:aws:iam::" CLOUD_ACCOUNT ":instance-profile/%s", name));
    struct doc *roles = put_array(call, profile, "Roles");
    if (!text_is_empty(role))
        put_text(call, put_object(call, roles, NULL), "RoleName", role);
    return true;
}

static bool create_profile(struct call *call)
{
    const char *name;
    if (!call_require(call, "InstanceProfileName", &name))
        return false;
    if (map_get(&call->cloud->profiles, name))
        return refuse(call, 409, "EntityAlreadyExists", name);
    map_put(&call->cloud->profiles, name, "");
    return get_profile(call);
}

static bool delete_profile(struct call *call)
{
    const char *name, *role = NULL;
    if (!find_profile(call, &name, &role))
        return false;
    if (!text_is_empty(role))
        return refuse(call, 409, "DeleteConflict", name);
    map_remove(&call->cloud->profiles, name);
    return true;
}

static bool add_role(struct call *call)
{
    const char *name, *role = NULL, *added;
    if (!find_profile(call, &name, &role) || !call_require(call, "RoleName", &added))
        return false;
    if (!text_is_empty(role))
        return refuse(call, 409, "LimitExceeded", name);
    map_put(&call->cloud->profiles, name, arena_strdup(&call->cloud->arena, added));
    return true;
}

static bool remove_role(struct call *call)
{
    const char *name, *role = NULL;
    if (!find_profile(call, &name, &role))
        return false;
    if (!text_equal(role, doc_text_at(call->parameters, "RoleName")))
        return refuse(call, 404, "NoSuchEntity", name);
    map_put(&call->cloud->profiles, name, "");
    return true;
}

const struct action iam_actions[] = {
    {"GetInstanceProfile", get_profile},
    {"CreateInstanceProfile", create_profile},
    {"DeleteInstanceProfile", delete_profile},
    {"AddRoleToInstanceProfile", add_role},
    {"RemoveRoleFromInstanceProfile", remove_role},
    {0},
};
