/* Under another name, a file is known only by its whole content, by its first 100 records, or as the repair
 * of one that failed or had rejects. The product promises no more, so these are never drawn:
 *
 * - a file of under 100 records that both changes and gets another name;
 * - a correction of a good line among the first 100;
 * - a file from before a repair that arrives after it, unless it was loaded. */
#include "tests/model/sender.h"

#include <unistd.h>

static SentFile *file_at(const World *world, guint index)
{
    return &g_array_index(world->files, SentFile, index);
}

static const char *path_of(const World *world, const char *name)
{
    return text_of("%s/files/%s", world->name, name);
}

static void remove_file(World *world, guint index)
{
    cr_assert_eq(unlink(path_of(world, file_at(world, index)->name)), 0);
    g_array_remove_index(world->files, index);
}

/* Files that a half-loaded pattern had are then not where they were. */
static void take_away(World *world, guint index)
{
    world_trace(world, "    %s goes", file_at(world, index)->name);
    remove_file(world, index);
    if (world->way == WAY_PATTERN)
        history_note_edit(&world->history);
}

void sender_put(World *world, const char *name, const Content *content)
{
    g_autoptr(GString) text = g_string_new("id,delivery,line,version,amount\n");
    g_autoptr(GString) bad = g_string_new(NULL);
    const char *path = path_of(world, name);

    for (guint i = world->files->len; i-- > 0;) {
        if (strcmp(file_at(world, i)->name, name) == 0)
            remove_file(world, i);
    }
    for (int at = 0; at < content->count; at++) {
        Line line = content->lines[at];

        g_string_append_printf(text, "%d,%d,%d,%d,%s\n", line.id, content->delivery, at, line.version,
                               line.bad ? "bad" : "1");
        if (line.bad)
            g_string_append_printf(bad, " %d", at);
    }
    given_file(path, text->str);
    if (g_str_has_suffix(name, ".gz")) {
        assert_exit(0, start("gzip", "--force", text_of("-%d", draw(world, 1, 9)), path));
        cr_assert_eq(rename(text_of("%s.gz", path), path), 0);
    }
    g_array_append_vals(world->files, &(SentFile){name, content}, 1);
    world_trace(world, "    %s: delivery %d, %d lines, bad:%s", name, content->delivery, content->count,
                bad->len ? bad->str : " none");
}

static const char *new_name(World *world)
{
    int letter = draw(world, 'a', 'z');

    return text_of("%c%d.csv", letter, ++world->name_count);
}

/* Deliveries share keys, and repeat them, wherever the result of that is defined. */
static void add_lines(World *world, Content *content, int count)
{
    LoadMode mode = world->history.mode;
    bool ordered = mode == LOAD_SYNC || (world->partitions == 1 && mode != LOAD_REPLACE);
    bool shares = !mode_appends(mode) && (ordered || world->way != WAY_PATTERN);
    int first_id = shares ? content->delivery % 4 * 20 : content->delivery * MAX_LINES;
    int first = content->count;

    for (; content->count < MIN(first + count, MAX_LINES); content->count++) {
        int at = content->count;
        bool repeats = shares && ordered && at > 0 && draw_percent(world, 10);

        content->lines[at] = (Line){repeats ? content->lines[draw(world, 0, at - 1)].id : first_id + at, 1};
    }
    for (int bad = count > 0 && draw_percent(world, 40) ? draw(world, 1, 3) : 0; bad > 0; bad--)
        content->lines[draw(world, first, content->count - 1)].bad = true;
}

static bool is_full(const World *world)
{
    return world->way == WAY_PATTERN && world->files->len == MAX_FILES;
}

bool sender_deliver(World *world)
{
    if (is_full(world) || world->delivery_count + 1 == MAX_DELIVERIES)
        return false;
    Content *content = kept(g_new0(Content, 1), g_free);
    Delivery *delivery = &world->deliveries[content->delivery = ++world->delivery_count];
    int size = draw(world, 1, 100);

    add_lines(world, content, size <= 5 ? 0 : size <= 25 ? draw(world, 10, 60) : draw(world, 110, 170));
    delivery->latest = content;
    if (content->count < TELLING_LINES) {
        delivery->keeps_content = content->count == 0 || draw_percent(world, 30);
        delivery->keeps_name = !delivery->keeps_content;
    }
    sender_put(world, draw_percent(world, 35) ? "daily.csv" : new_name(world), content);
    return true;
}

static guint draw_index(World *world)
{
    int last = (int)world->files->len - 1;

    return (guint)(draw_percent(world, 75) ? last : draw(world, 0, last));
}

/* The next version of a file's content, still the same; or NULL if that may not change. */
static Content *draw_changeable(World *world, const char **name)
{
    const SentFile *file = file_at(world, draw_index(world));
    const Delivery *delivery = &world->deliveries[file->content->delivery];

    *name = file->name;
    return delivery->latest == file->content && !delivery->keeps_content
               ? kept(g_memdup2(file->content, sizeof(Content)), g_free)
               : NULL;
}

static bool put_version(World *world, const char *name, const Content *content, bool alone)
{
    world->deliveries[content->delivery].latest = content;
    sender_put(world, name, content);
    for (guint i = world->files->len - 1; alone && i-- > 0;) {
        if (file_at(world, i)->content->delivery == content->delivery)
            take_away(world, i);
    }
    return true;
}

bool sender_repair(World *world)
{
    const char *name;
    Content *content = draw_changeable(world, &name);
    int most = draw_percent(world, 70) ? MAX_LINES : 1;
    int repaired = 0;

    for (int at = 0; content && at < content->count && repaired < most; at++) {
        if (content->lines[at].bad) {
            content->lines[at] = (Line){content->lines[at].id, 2};
            repaired++;
        }
    }
    return repaired > 0 && put_version(world, name, content, true);
}

bool sender_correct(World *world)
{
    const char *name;
    Content *content = draw_changeable(world, &name);

    if (!content || content->count <= TELLING_LINES || world->deliveries[content->delivery].keeps_name)
        return false;
    int at = draw(world, TELLING_LINES, content->count - 1);

    if (content->lines[at].bad)
        return false;
    content->lines[at].version++;
    world_trace(world, "    line %d", at);
    return put_version(world, name, content, true);
}

bool sender_grow(World *world)
{
    const char *name;
    Content *content = draw_changeable(world, &name);

    if (!content || content->count == MAX_LINES)
        return false;
    add_lines(world, content, draw(world, 1, 50));
    return put_version(world, name, content, false);
}

static bool may_rename(World *world, const Content *content)
{
    Delivery *delivery = &world->deliveries[content->delivery];

    delivery->renamed |= !delivery->keeps_name;
    return delivery->renamed;
}

static bool move_file(World *world, bool compress)
{
    guint index = draw_index(world);
    SentFile file = *file_at(world, index);

    if (!may_rename(world, file.content))
        return false;
    take_away(world, index);
    sender_put(world,
               !compress                            ? new_name(world)
               : g_str_has_suffix(file.name, ".gz") ? file.name
                                                    : text_of("%s.gz", file.name),
               file.content);
    return true;
}

bool sender_rename(World *world)
{
    return move_file(world, false);
}

bool sender_compress(World *world)
{
    return move_file(world, true);
}

bool sender_resend(World *world)
{
    const GPtrArray *loaded = world->history.loaded;
    SentFile file = *file_at(world, draw_index(world));

    if (loaded->len > 0 && draw_percent(world, 50))
        file = (SentFile){NULL, loaded->pdata[draw(world, 0, (int)loaded->len - 1)]};
    if (!file.name || draw_percent(world, 50)) {
        if (is_full(world) || !may_rename(world, file.content))
            return false;
        /* In a pattern, it would be read together with the version that came after it. */
        if (world->way == WAY_PATTERN && world->deliveries[file.content->delivery].latest != file.content)
            return false;
        file.name = draw_percent(world, 25) ? "daily.csv" : new_name(world);
    }
    sender_put(world, file.name, file.content);
    return true;
}

bool sender_remove(World *world)
{
    if (world->way != WAY_PATTERN || world->files->len < 2)
        return false;
    take_away(world, 0);
    return true;
}

void sender_remove_copies(World *world)
{
    for (guint i = world->files->len; world->way == WAY_PATTERN && i-- > 0;) {
        const Content *own = file_at(world, i)->content;

        for (guint j = 0; j < world->files->len; j++) {
            const Content *other = file_at(world, j)->content;

            if (j != i && other->delivery == own->delivery && other->count >= own->count) {
                take_away(world, i);
                break;
            }
        }
    }
}

const char *sender_draw_path(World *world)
{
    return path_of(world, world->way == WAY_PATTERN ? "*" : file_at(world, draw_index(world))->name);
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const SentFile *)one)->name, ((const SentFile *)other)->name);
}

Given sender_files_at(const World *world, const char *path)
{
    g_autoptr(GArray) files = g_array_copy(world->files);
    Given given = {0};

    g_array_sort(files, compare_names);
    for (guint i = 0; i < files->len; i++) {
        const SentFile *file = &g_array_index(files, SentFile, i);

        if (g_pattern_match_simple(strrchr(path, '/') + 1, file->name))
            given.files[given.count++] = file->content;
    }
    return given;
}
