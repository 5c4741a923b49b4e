/* lifecycle_hook.h - the mark on a node that Auto Scaling is waiting to terminate. */
#pragma once

/* On a doomed node of a group: JSON {version, group, hook}, the lifecycle hook to complete once the
 * node is drained. */
#define MARK_LIFECYCLE_HOOK "stowage.dev/lifecycle-hook"
