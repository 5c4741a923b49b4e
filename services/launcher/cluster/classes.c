#include "launcher/cluster/classes.h"

#include "base/text.h"
#include "launcher/admission/admission.h"
#include "launcher/io/edit.h"
#include "launcher/node_class/node_classes.h"

static bool is_in_use(struct launcher *self, const char *class_name, const struct turn *turn)
{
    MAP_EACH(entry, view_objects(self->view, KUBE_NODE_CLAIM)) {
        if (text_equal(claim_class_name(entry->value), class_name))
            return true;
    }
    /* A claim that the view has yet to show may refer to it. */
    return !admission_is_current(self->admission, turn->now.ms);
}

bool classes_reconcile(struct launcher *self, struct turn *turn)
{
    const struct map *objects = view_objects(self->view, KUBE_NODE_CLASS);
    LIST(struct observed_class) classes = {0};
    bool writing = false;

    MAP_EACH(entry, objects) {
        const struct view_object *object = entry->value;

        LIST_PUSH(turn->arena, classes,
                  (struct observed_class){object->doc, is_in_use(self, entry->key, turn)});
    }
    node_classes_sync(self->classes, classes.items, classes.count, self->leading, turn);
    if (!self->leading)
        return false;
    MAP_EACH(entry, objects) {
        struct edit edit = edit_begin(self, entry->value, turn);

        node_classes_report(self->classes, &edit);
        writing |= edit_write(&edit, "update");
    }
    return writing;
}
