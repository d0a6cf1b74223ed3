/* The files of the one instance. */
#include "repo/memory/store.h"

void store_keep_files(Store *store, const json_t *files)
{
    json_decref(store->files);
    store->files = json_deep_copy(json_object_get(files, "rows"));
}

static json_t *files_read(const Store *store)
{
    g_autoptr(json_t) by_step = json_object();
    json_t *loads = json_array();
    const char *name;
    json_t *read;

    for (guint i = 0; i < store->flow_steps->len; i++) {
        const MemoryStep *step = store->flow_steps->pdata[i];
        const json_t *plan = step->load->plan;
        const json_t *reader = json_object_get(plan, "reader");

        if (json_object_get(reader, "files"))
            json_object_set_new(by_step, context_string(step->row, "step_name"),
                                json_pack("{sO sO sO sO* sO*}", "path",
                                          json_object_get(json_object_get(plan, "read"), "path"), "sources",
                                          json_object_get(reader, "sources"), "files",
                                          json_object_get(reader, "files"), "digests",
                                          json_object_get(plan, "digests"), "parameter",
                                          json_object_get(plan, "parameter")));
    }
    json_object_foreach (by_step, name, read)
        json_array_append_new(loads, json_deep_copy(read));
    return loads;
}

json_t *store_files(const Store *store, FilesCall call)
{
    if (call == FILES_OWN && store->files)
        return json_deep_copy(store->files);
    return call == FILES_READ ? files_read(store) : json_array();
}
