/* mirror.h - a source and a view, joined with no bus between them. */
#pragma once

#include "support/manifest.h"
#include "view/view.h"

struct mirror {
    struct arena arena;
    struct view_source *source;
    struct view *view;
};

/* The view starts whole and empty. */
struct mirror mirror_open(void);
void mirror_close(struct mirror *mirror);
/* Applies what has changed, and returns how many changes the view reports. */
size_t mirror_update(struct mirror *mirror);
size_t mirror_reload(struct mirror *mirror);
