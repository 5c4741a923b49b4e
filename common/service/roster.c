#include "service/roster.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "proto/bus.h"

enum {
    SILENT_HEARTBEATS = 4
};

struct roster {
    const struct identity *self;
    char *scope;
    struct continuation changed;
    struct map others;      /* by name: the int64_t time at which it is given up */
    struct strings members; /* on the heap; the names are the map's keys and our own */
    int64_t settled_ms;
    bool settled;
    uint64_t subscription;
    uint64_t timer;
};

static void greet(const struct roster *roster, struct turn *turn, bool leaving)
{
    struct roster_greeting greeting = {roster->self->service, (uint32_t)roster->self->heartbeat_ms,
                                       leaving, roster->self->shadow};
    turn_publish(turn, &topic_roster_greeting, roster->scope, &greeting);
}

static void list_members(struct roster *roster)
{
    roster->members.count = 0;
    LIST_PUSH(NULL, roster->members, roster->self->name);
    MAP_EACH(entry, &roster->others)
        LIST_PUSH(NULL, roster->members, entry->key);
    strings_sort_unique(&roster->members);
}

static void announce_change(struct roster *roster, struct turn *turn)
{
    list_members(roster);
    if (roster->changed.resume)
        roster->changed.resume(roster->changed.context, &(struct event){.kind = EVENT_WAKE}, turn);
}

static void on_greeting(void *context, const struct event *event, struct turn *turn)
{
    struct roster *roster = context;
    const struct roster_greeting *greeting = event->body;
    const char *name = event->message->publisher;
    /* A replica in shadow mode would take its share of the work and do none of it. */
    if (!text_equal(greeting->service, roster->self->service) ||
        greeting->shadow != roster->self->shadow)
        return;

    int64_t *deadline_ms = map_get(&roster->others, name);
    bool changed = greeting->leaving == (deadline_ms != NULL);
    if (greeting->leaving) {
        free(map_remove(&roster->others, name));
    } else {
        if (!deadline_ms) {
            deadline_ms = HEAP_NEW(int64_t, 1);
            map_put(&roster->others, name, deadline_ms);
            greet(roster, turn, false);
        }
        *deadline_ms = turn->now.ms + SILENT_HEARTBEATS * (int64_t)greeting->interval_ms;
    }
    if (changed)
        announce_change(roster, turn);
}

static void on_heartbeat_due(void *context, const struct event *event, struct turn *turn)
{
    (void)event;
    struct roster *roster = context;
    size_t count = roster->others.count;
    MAP_EACH(entry, &roster->others) {
        if (*(int64_t *)entry->value <= turn->now.ms)
            free(map_remove(&roster->others, entry->key));
    }
    bool settling = !roster->settled && turn->now.ms >= roster->settled_ms;
    roster->settled |= settling;

    greet(roster, turn, false);
    int64_t next_ms = turn->now.ms + roster->self->heartbeat_ms;
    roster->timer = turn_timer(turn, roster->settled ? next_ms : MIN(next_ms, roster->settled_ms),
                               THEN(on_heartbeat_due, roster));
    if (settling || roster->others.count != count)
        announce_change(roster, turn);
}

struct roster *roster_join(struct turn *turn, const char *scope, struct continuation changed)
{
    struct roster *roster = HEAP_NEW(struct roster, 1);
    roster->self = turn->self;
    roster->scope = heap_strdup(scope);
    roster->changed = changed;
    roster->settled_ms = turn->now.ms + turn->self->heartbeat_ms * 3 / 2;
    roster->subscription =
        turn_subscribe(turn, &topic_roster_greeting, scope, THEN(on_greeting, roster));
    roster->timer = turn_timer(turn, turn->now.ms, THEN(on_heartbeat_due, roster));
    list_members(roster);
    return roster;
}

void roster_leave(struct roster *roster, struct turn *turn)
{
    if (!roster)
        return;
    greet(roster, turn, true);
    turn_cancel(turn, roster->subscription);
    turn_cancel(turn, roster->timer);
    roster_free(roster);
}

void roster_free(struct roster *roster)
{
    if (!roster)
        return;
    MAP_EACH(entry, &roster->others)
        free(entry->value);
    map_release(&roster->others);
    LIST_FREE(roster->members);
    free(roster->scope);
    free(roster);
}

bool roster_is_settled(const struct roster *roster)
{
    return roster->settled;
}

const struct strings *roster_members(const struct roster *roster)
{
    return &roster->members;
}

bool roster_has(const struct roster *roster, const char *name)
{
    return name && strings_contain(&roster->members, name);
}

const char *roster_owner(const struct roster *roster, const char *key)
{
    uint64_t seed = hash_text(0, key);
    const char *owner = NULL;
    uint64_t best = 0;
    LIST_EACH(member, roster->members) {
        uint64_t score = hash_text(seed, *member);
        if (!owner || score > best) {
            owner = *member;
            best = score;
        }
    }
    return owner;
}

bool roster_owns(const struct roster *roster, const char *key)
{
    return text_equal(roster_owner(roster, key), roster->self->name);
}
