#include "tests/support/barrier.h"

void given_barrier(const char *barrier, const char *event)
{
    sql("CREATE OR REPLACE FUNCTION public.pass_barrier() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        "  PERFORM pg_advisory_lock_shared(abs(hashtext(TG_NAME)));"
        "  PERFORM pg_advisory_unlock_shared(abs(hashtext(TG_NAME)));"
        "  RETURN NEW; "
        "END $$");
    sql(text_of("CREATE TRIGGER \"%s\" %s EXECUTE FUNCTION public.pass_barrier()", barrier, event));
}

void barrier_close(const char *barrier)
{
    sql(text_of("SELECT pg_advisory_lock(abs(hashtext('%s')))", barrier));
}

void barrier_open(const char *barrier)
{
    sql(text_of("SELECT pg_advisory_unlock(abs(hashtext('%s')))", barrier));
}

void barrier_let_through(const char *barrier)
{
    sql(text_of("SELECT pg_advisory_unlock(key), pg_advisory_lock(key) FROM abs(hashtext('%s')) AS key",
                barrier));
}

const char *barrier_waiter(const char *barrier)
{
    return sql(text_of("SELECT pid FROM pg_locks JOIN pg_database AS d ON d.oid = database "
                       "WHERE datname = current_database() AND locktype = 'advisory' AND NOT granted "
                       "AND objsubid = 1 AND objid = abs(hashtext('%s')) LIMIT 1",
                       barrier));
}

const char *await_barrier(const char *barrier)
{
    const char *waiter;

    await(*(waiter = barrier_waiter(barrier)));
    return waiter;
}
