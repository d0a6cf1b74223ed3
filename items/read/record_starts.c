#include "items/read/record_starts.h"

/* A larger input has between this many and twice as many. */
#define ENOUGH 4096

typedef struct {
    size_t file;
    Mark mark;
} Start;

struct RecordStarts {
    GArray *list; /* of Start */
    int64_t interval;
};

RecordStarts *record_starts_new(int64_t size)
{
    RecordStarts self = {g_array_new(FALSE, FALSE, sizeof(Start)), MAX(1, size / ENOUGH)};

    return g_memdup2(&self, sizeof self);
}

void record_starts_free(RecordStarts *starts)
{
    g_array_unref(starts->list);
    g_free(starts);
}

int64_t record_starts_gap(const RecordStarts *starts, size_t file, int64_t offset)
{
    const GArray *list = starts->list;
    const Start *last = list->len > 0 ? &g_array_index(list, Start, list->len - 1) : NULL;
    int64_t passed = last && last->file == file ? last->mark.offset / starts->interval : 0;

    return (passed + 1) * starts->interval - offset;
}

static void keep(RecordStarts *self, Start start)
{
    if (record_starts_gap(self, start.file, start.mark.offset) <= 0)
        g_array_append_val(self->list, start);
}

void record_starts_offer(RecordStarts *starts, size_t file, Mark mark)
{
    keep(starts, (Start){file, mark});
    while (starts->list->len > 2 * ENOUGH) {
        g_autoptr(GArray) dense = starts->list;

        *starts = (RecordStarts){g_array_new(FALSE, FALSE, sizeof(Start)), 2 * starts->interval};
        for (guint i = 0; i < dense->len; i++)
            keep(starts, g_array_index(dense, Start, i));
    }
}

const Mark *record_starts_find(const RecordStarts *starts, size_t file, int64_t offset)
{
    const Start *list = (const Start *)(void *)starts->list->data;
    guint low = 0;

    for (guint high = starts->list->len; low < high;) {
        guint middle = (low + high) / 2;

        if (list[middle].file < file || (list[middle].file == file && list[middle].mark.offset < offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low < starts->list->len && list[low].file == file ? &list[low].mark : NULL;
}
