#include "repo/purge.h"

bool purge_some(Repo *repo, Purge *purge, Error **error)
{
    g_autoptr(json_t) answer = repo_ask(repo, "purge",
                                        json_pack("{sI sb sI}", "age_ms", (json_int_t)purge->age_ms, "spring",
                                                  purge->spring, "after", (json_int_t)purge->after_id),
                                        error);

    if (!answer)
        return false;
    purge->instances += context_long(answer, "instances", 0);
    purge->executions += context_long(answer, "executions", 0);
    purge->rejects += context_long(answer, "rejects", 0);
    purge->after_id = context_long(answer, "after", 0);
    purge->done = !json_object_get(answer, "after");
    return true;
}
