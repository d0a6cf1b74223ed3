#include "repo/presence.h"

const char *presence_view(void)
{
    static char *view;

    if (g_once_init_enter(&view)) {
        g_autofree char *mounts = g_file_read_link("/proc/self/ns/mnt", NULL);
        g_autofree char *boot = NULL;
        bool known = mounts && g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);

        g_once_init_leave(&view,
                          known ? g_strconcat(g_strchomp(boot), " ", mounts, NULL) : g_uuid_string_random());
    }
    return view;
}

json_t *presence_beat(Repo *repo, Presence *presence, Error **error)
{
    return presence_report(repo, presence, NULL, error);
}

json_t *presence_report(Repo *repo, Presence *presence, json_t *blocked, Error **error)
{
    g_autoptr(json_t) answer = repo_ask(
        repo, "heartbeat",
        json_pack("{ss sI ss si sb sI sO*}", "view", presence_view(), "worker",
                  (json_int_t)presence->worker_id, "name", presence->name, "slots", presence->slots, "serves",
                  presence->serves, "lease_ms", (json_int_t)presence->lease_ms, "blocked", blocked),
        error);
    json_t *claims = json_object_get(answer, "claims");

    if (!answer)
        return NULL;
    if (!presence->worker_id)
        presence->worker_id = context_long(answer, "worker", 0);
    return json_is_object(claims) ? json_incref(claims) : json_object();
}

void presence_leave(Repo *repo, const Presence *presence)
{
    json_decref(repo_ask(repo, "leave", json_pack("{sI}", "worker", (json_int_t)presence->worker_id), NULL));
}

json_t *presence_sweep(Repo *repo, int64_t overdue_ms, int most, json_t **watch, Error **error)
{
    json_t *found = repo_ask(
        repo, "sweep",
        json_pack("{sI si sO*}", "overdue_ms", (json_int_t)overdue_ms, "most", most, "watch", *watch), error);

    if (found) {
        json_decref(*watch);
        *watch = json_incref(json_object_get(found, "watch"));
    }
    return found;
}
