/* follower.h - keeps a view in step with a cluster's watcher, over the bus. Part of a core. */
#pragma once

#include "service/stream.h"
#include "view/view.h"

/* `changed` gets EVENT_WAKE after each update, when view_changes says what it held, and whenever
 * freshness changes. The view must outlast the follower. */
struct view_follower *view_follow(struct turn *turn, struct view *view, const char *cluster,
                                  struct continuation changed);
/* Whether the view is whole, the watcher is alive, all its watches are live, and we have all that
 * it has sent. Buy and destroy nothing unless this holds. */
bool view_is_fresh(const struct view_follower *follower, int64_t now_ms);
struct stream_follower *view_follower_stream(const struct view_follower *follower);

/* As for a stream: _stop during a turn, or _free when the core is destroyed. Both accept NULL. */
void view_follower_stop(struct view_follower *follower, struct turn *turn);
void view_follower_free(struct view_follower *follower);
