#include "worker/service.h"

#include "core/log.h"
#include "core/outage.h"
#include "core/path.h"
#include "engine/manager/advance.h"
#include "worker/dispatcher.h"
#include "worker/http/server.h"
#include "worker/retention.h"
#include "worker/signals.h"
#include "worker/slots/sweeper.h"
#include "worker/triggers/triggers.h"

#define HEARTBEAT_MS 200

typedef struct {
    const Config *config;
    const Bus *bus;
    Ledger *ledger; /* its connection is the sign of life */
    Presence presence;
    Desk desk;
    Sweeper *sweeper;
    Dispatcher *dispatcher;
    Triggers *triggers;
    Http *http;           /* or NULL */
    Retention *retention; /* or NULL */
} Service;

static char *data_folder(const Config *config, Error **error)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *folder = config->given.data ? g_canonicalize_filename(config->given.data, here) : NULL;

    if (folder && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        error_raise(error, ERROR_USAGE, "--data: there is no folder \"%s\"", config->given.data);
    return folder ? path_resolve(folder, here) : NULL;
}

/* Waits for a database that is away. Leaves the worker id 0 if a signal came first. */
static bool enrol(Service *service, Error **error)
{
    for (Outage outage = {"the worker"}; !signals_received();) {
        g_autoptr(Error) cause = NULL;
        Repo *repo = service->ledger->repo;
        g_autoptr(json_t) claims = migrate(repo, service->config->migrate, NULL, &cause)
                                       ? presence_beat(repo, &service->presence, &cause)
                                       : NULL;

        if (claims)
            break;
        if (!error_is(cause, ERROR_DISCONNECTED))
            return error_pass(error, &cause);
        bell_wait(signals_bell(), outage_failed(&outage, cause));
    }
    return true;
}

/* A broker that is away is waited for later, while work goes on through the database. */
static bool check_broker(const Bus *bus, Error **error)
{
    g_autoptr(Error) cause = NULL;

    return bus_ensure(bus, &cause) || error_is(cause, ERROR_DISCONNECTED) || error_pass(error, &cause);
}

/* What follows a whole step is decided at once, on the connection that is at hand. Should that fail, the
 * step's result brings it about, as those of partitions do. */
static void on_lease_ended(void *data, Ledger *ledger, const Lease *lease,
                           const Executed *executed G_GNUC_UNUSED)
{
    const Service *service = data;

    if (service->config->sweep && !lease->partition)
        advance(ledger, lease->execution_id, NULL, NULL);
    relay_wake(service->desk.relay);
}

static void start(Service *service)
{
    const Config *config = service->config;
    const Ledger *ledger = service->ledger;

    service->desk.faults = faults_new();
    service->desk.relay = relay_open(service->bus, ledger->share(ledger));
    service->desk.pool =
        pool_open(&(PoolSettings){ledger, config->repo.conninfo, config->repo.schema, &service->presence,
                                  config->sweep, .ended = on_lease_ended, .data = service});
    if (config->sweep)
        service->sweeper = sweeper_open(ledger->share(ledger), service->desk.pool, service->desk.relay);
    service->dispatcher = dispatcher_open(service->bus, ledger->share(ledger), &service->desk, config->sweep);
    service->triggers = triggers_open(&service->desk, service->bus, ledger->share(ledger));
    if (config->retention_ms)
        service->retention = retention_open(&config->repo, config->retention_ms);
    log_info("worker %s has %d slots", service->presence.name, service->presence.slots);
}

/* Where new work comes from. */
typedef struct {
    Triggers *triggers;
    Dispatcher *dispatcher;
} Intake;

static void *close_intake(void *data)
{
    const Intake *intake = data;

    triggers_close(intake->triggers);
    dispatcher_close(intake->dispatcher);
    return NULL;
}

static Condition condition_of(const Service *service, const Error *heartbeat_error)
{
    if (!service->dispatcher)
        return CONDITION_ENDING;
    if (heartbeat_error)
        return CONDITION_NO_DATABASE;
    return dispatcher_condition(service->dispatcher);
}

static void beat(Service *service, Outage *outage)
{
    g_autoptr(Error) cause = NULL;

    if (pool_beat(service->desk.pool, service->ledger->repo, &service->presence, &cause))
        outage_over(outage);
    else
        outage_failed(outage, cause);
    if (service->http)
        http_report(service->http, condition_of(service, cause));
    bell_wait(signals_bell(), HEARTBEAT_MS);
}

static void serve(Service *service)
{
    Outage outage = {"the heartbeat"};

    while (!signals_received())
        beat(service, &outage);

    pool_drain(service->desk.pool, HALT_HAND_OVER);
    log_info("ending: the work in hand is committed and handed over");
    /* Leaving the group can take a while, and the heartbeat must go on meanwhile. */
    Intake intake = {g_steal_pointer(&service->triggers), g_steal_pointer(&service->dispatcher)};
    GThread *leaving = g_thread_new("leaving", close_intake, &intake);

    while (!pool_is_idle(service->desk.pool))
        beat(service, &outage);
    g_thread_join(leaving);
    g_clear_pointer(&service->http, http_close);
    g_clear_pointer(&service->retention, retention_close);
    g_clear_pointer(&service->sweeper, sweeper_close);
    pool_close(service->desk.pool);
    presence_leave(service->ledger->repo, &service->presence);
    relay_close(service->desk.relay);
    faults_free(service->desk.faults);
}

bool service_run(const Config *config, Error **error)
{
    g_autoptr(Error) cause = NULL;
    g_autofree char *data = data_folder(config, &cause);

    if (cause)
        return error_pass(error, &cause);
    g_autoptr(Bus) bus = config_need_database(config, error) ? config_bus(config, error) : NULL;
    g_autoptr(Catalog) catalog = bus ? catalog_open(config->given.jobs, true, error) : NULL;

    if (!catalog)
        return false;
    g_autoptr(Ledger) ledger = ledger_new_postgres(&config->repo);
    Service service = {config,
                       bus,
                       ledger,
                       {0, config->process_name, config->slots, true, config->lease_ms},
                       {catalog, data, config->given.buckets}};

    if (config->given.http && !(service.http = http_open(config, &service.desk, error)))
        return false;
    bool enrolled = check_broker(bus, error) && enrol(&service, error);

    if (enrolled && service.presence.worker_id) {
        start(&service);
        serve(&service);
    }
    g_clear_pointer(&service.http, http_close);
    return enrolled;
}
