#include "document/xml.h"

#include <expat.h>
#include <limits.h>

#include "base/buffer.h"
#include "base/text.h"

struct xml_reader {
    struct arena *arena;
    XML_Parser parser;
    struct doc *open[DOC_MAX_DEPTH];
    size_t depth;
    struct buffer text;  /* since the last start tag */
    const char *refusal; /* once set, expat may still deliver an event or two */
};

static void refuse(struct xml_reader *self, const char *cause)
{
    self->refusal = cause;
    XML_StopParser(self->parser, XML_FALSE);
}

static void on_start(void *context, const XML_Char *name, const XML_Char **attributes)
{
    struct xml_reader *self = context;
    (void)attributes;

    if (self->depth == DOC_MAX_DEPTH)
        refuse(self, "nested too deep");
    if (self->refusal)
        return;
    struct doc *element = doc_new(self->arena, DOC_OBJECT);
    element->line = (uint32_t)XML_GetCurrentLineNumber(self->parser);
    doc_append(self->open[self->depth - 1], arena_strdup(self->arena, name), element);
    self->open[self->depth++] = element;
    buffer_clear(&self->text);
}

static bool is_list(const struct doc *element)
{
    const char *name = element->first->key;

    DOC_EACH(child, element) {
        if (!text_equal(child->key, name))
            return false;
    }
    return text_equal(name, "item") || text_equal(name, "member");
}

static void on_end(void *context, const XML_Char *name)
{
    struct xml_reader *self = context;
    (void)name;

    if (self->refusal)
        return;
    struct doc *element = self->open[--self->depth];
    if (!element->first) {
        element->type = DOC_STRING;
        element->text = arena_strndup(self->arena, buffer_text(&self->text), self->text.length);
    } else if (is_list(element)) {
        element->type = DOC_ARRAY;
        DOC_EACH(child, element)
            child->key = NULL;
    }
}

static void on_text(void *context, const XML_Char *text, int length)
{
    buffer_append(&((struct xml_reader *)context)->text, text, (size_t)length);
}

static void on_doctype(void *context, const XML_Char *name, const XML_Char *system_id,
                       const XML_Char *public_id, int has_internal_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_internal_subset;
    refuse(context, "a DTD is not allowed");
}

bool xml_parse(struct arena *arena, const char *text, size_t length, struct doc **out,
               struct error *err)
{
    if (length > INT_MAX)
        return error_set(err, ERROR_INVALID, "malformed XML: too long");
    struct xml_reader reader = {
        .arena = arena,
        .parser = XML_ParserCreate(NULL),
        .open = {doc_new(arena, DOC_OBJECT)},
        .depth = 1,
    };
    REQUIRE(reader.parser);
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);

    bool ok = XML_Parse(reader.parser, text, (int)length, XML_TRUE) == XML_STATUS_OK;
    if (ok)
        *out = reader.open[0];
    else
        error_format(err, ERROR_INVALID, "line %lu: malformed XML: %s",
                     XML_GetCurrentLineNumber(reader.parser),
                     text_or(reader.refusal, XML_ErrorString(XML_GetErrorCode(reader.parser))));
    XML_ParserFree(reader.parser);
    buffer_release(&reader.text);
    return ok;
}
