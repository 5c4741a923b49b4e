/* store.h - what the store shares with its HTTP side. */
#pragma once

#include "document/document.h"
#include "kube/kind.h"

const char *apiserver_key(struct arena *arena, enum kube_kind kind, const struct doc *object);
/* Applies a JSON merge patch in place. */
void apiserver_merge(struct arena *arena, struct doc *object, const struct doc *patch);
