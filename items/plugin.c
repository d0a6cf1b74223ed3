#include "items/plugin.h"

#include "core/json.h"
#include "core/path.h"
#include "items/registry.h"
#include "tranche/plugin.h"

#include <dlfcn.h>

typedef struct {
    Role role;
    const ItemType *type;
} Offer;

static GMutex lock;
static GSList *loaded; /* of handles */

#define COLLECT(offers, role, list)                                                                          \
    for (size_t i = 0; (list) && (list)[i]; i++)                                                             \
    g_array_append_vals(offers, &(Offer){role, &(list)[i]->item}, 1)

static GArray *offers_of(const Plugin *plugin)
{
    GArray *offers = g_array_new(FALSE, FALSE, sizeof(Offer));

    COLLECT(offers, ROLE_READER, plugin->readers);
    COLLECT(offers, ROLE_PROCESSOR, plugin->processors);
    COLLECT(offers, ROLE_WRITER, plugin->writers);
    COLLECT(offers, ROLE_TASK, plugin->tasks);
    return offers;
}

/* What the type must have and does not, or NULL. */
static const char *lack_of(Offer offer)
{
    const ReaderType *reader = (const ReaderType *)offer.type;
    const ProcessorType *processor = (const ProcessorType *)offer.type;
    const WriterType *writer = (const WriterType *)offer.type;

    if (!offer.type->settings)
        return "a table of settings, if only {{0}}";
    switch (offer.role) {
    case ROLE_READER:
        return reader->open && reader->read && reader->close ? NULL : "open, read and close";
    case ROLE_PROCESSOR:
        return processor->open && processor->apply && processor->close ? NULL : "open, apply and close";
    case ROLE_WRITER:
        /* The engine calls `write` only in a database transaction, which a plug-in cannot reach. */
        if (!writer->open || !writer->flush || !writer->close || writer->write)
            return "open, flush and close, and no write";
        return !writer->publish == !writer->discard ? NULL : "both publish and discard, or neither";
    default:
        return ((const TaskType *)offer.type)->run ? NULL : "run";
    }
}

static bool check_offer(const Offer *offers, guint index, Error **error)
{
    Offer offer = offers[index];
    const char *name = offer.type->name;
    const char *lack = lack_of(offer);

    if (!name || !*name)
        return error_set(error, ERROR_USAGE, "one of its %ss has no name", role_name(offer.role));
    if (lack)
        return error_set(error, ERROR_USAGE, "its %s \"%s\" must have %s", role_name(offer.role), name, lack);
    g_autoptr(Context) named = json_pack("{so}", "type", json_text(name));
    bool taken = registry_find(offer.role, named, NULL);

    for (guint i = 0; i < index; i++)
        taken |= offers[i].role == offer.role && strcmp(offers[i].type->name, name) == 0;
    return !taken || error_set(error, ERROR_USAGE, "there already is a %s named \"%s\"; rename this one",
                               role_name(offer.role), name);
}

static bool register_types(const Plugin *plugin, Error **error)
{
    if (!plugin)
        return error_set(error, ERROR_USAGE, "it does not define tranche_plugin, so it is no plug-in");
    if (plugin->abi != TRANCHE_ABI)
        return error_set(error, ERROR_USAGE,
                         "it was built for version %d of the plug-in interface, and this program has version "
                         "%d; build it again with this program's headers",
                         plugin->abi, TRANCHE_ABI);
    g_autoptr(GArray) list = offers_of(plugin);
    const Offer *offers = (const Offer *)(void *)list->data;
    bool valid = true;

    for (guint i = 0; valid && i < list->len; i++)
        valid = check_offer(offers, i, error);
    for (guint i = 0; valid && i < list->len; i++)
        valid = registry_add(offers[i].role, offers[i].type, error);
    return valid;
}

bool plugin_load(const char *path, const char *folder, Error **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    /* Absolute, so that the loader searches nowhere else. */
    g_autofree char *file = path_resolve(path, folder);
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);

    if (!handle)
        return error_set(error, ERROR_USAGE, "cannot load the plug-in %s", dlerror());
    if (g_slist_find(loaded, handle))
        return dlclose(handle) == 0;
    if (!register_types(dlsym(handle, "tranche_plugin"), error)) {
        error_prefix(error, "cannot load the plug-in %s: ", file);
        dlclose(handle);
        return false;
    }
    loaded = g_slist_prepend(loaded, handle);
    return true;
}
