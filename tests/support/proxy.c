#include "tests/support/proxy.h"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#define BUFFER_SIZE 65536
#define MAX_TEXT 256

typedef enum {
    FAULT_NONE,
    FAULT_DROP_REPLY,
    FAULT_CUT,
    FAULT_ANSWER,
    FAULT_RAISE,
    FAULT_REPLACE,
    FAULT_FREEZE_AFTER,
    FAULT_FREEZE_BEFORE,
} Fault;

/* One client's connection. Each direction has a thread, so that neither can block the other. */
typedef struct {
    int client, server;
    GThread *requests, *replies;
    Fault fault;
} Link;

static struct {
    int listener;
    struct addrinfo *target;
    GThread *acceptor;
    GPtrArray *links;
    _Atomic int64_t reply_bytes;

    GMutex lock; /* guards what follows, and each link's fault */
    GCond thawed;
    Fault fault;
    char text[MAX_TEXT];
    const char *answer;
    int countdown;
    int later;    /* how many more of its connection's requests pass once the text has come */
    Link *marked; /* that connection */
    bool struck, frozen;
} proxy;

static void cut(const Link *link)
{
    shutdown(link->client, SHUT_RDWR);
    shutdown(link->server, SHUT_RDWR);
}

/* Waits while the link is frozen, and gives its fault. */
static Fault await_passage(Link *link)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy.lock);

    while (link->fault == FAULT_FREEZE_AFTER || link->fault == FAULT_FREEZE_BEFORE) {
        if (proxy.frozen)
            g_cond_wait(&proxy.thawed, &proxy.lock);
        else
            link->fault = FAULT_NONE;
    }
    return link->fault;
}

static Fault strike(Link *link)
{
    proxy.marked = link;
    if (proxy.later-- > 0)
        return FAULT_NONE;
    proxy.marked = NULL;
    proxy.struck = proxy.frozen = true;
    return link->fault = proxy.fault;
}

/* Counts the text in what has just come, and in the bytes before it, in case it straddles two reads. */
static Fault inspect(Link *link, const char *fresh, size_t len)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy.lock);
    size_t text_len = strlen(proxy.text);
    const char *end = fresh + len;

    if (proxy.countdown == 0)
        return proxy.marked == link ? strike(link) : FAULT_NONE;
    for (const char *at = fresh - (text_len - 1); (at = memmem(at, end - at, proxy.text, text_len));
         at += text_len) {
        if (--proxy.countdown == 0)
            return strike(link);
    }
    return FAULT_NONE;
}

/* Overwrites a request with a Query message that makes the server itself raise the error. */
static ssize_t put_raise(char *request)
{
    int len =
        g_snprintf(request + 5, MAX_TEXT,
                   "DO $$ BEGIN RAISE USING errcode = '%s', message = 'injected'; END $$", proxy.answer);

    request[0] = 'Q';
    memcpy(request + 1, &(uint32_t){htonl(4 + len + 1)}, 4);
    return 5 + len + 1;
}

static void *pass_requests(void *data)
{
    Link *link = data;
    g_autofree char *buffer = g_malloc0(MAX_TEXT + BUFFER_SIZE);
    char *fresh = buffer + MAX_TEXT;
    ssize_t len;

    while ((len = recv(link->client, fresh, BUFFER_SIZE, 0)) > 0) {
        await_passage(link);
        Fault fault = inspect(link, fresh, len);

        if (fault == FAULT_FREEZE_BEFORE)
            await_passage(link);
        if (fault == FAULT_RAISE)
            len = put_raise(fresh);
        if (fault == FAULT_REPLACE)
            memcpy(memmem(fresh, len, proxy.text, strlen(proxy.text)), proxy.answer, strlen(proxy.text));
        if (fault == FAULT_ANSWER)
            send(link->client, proxy.answer, strlen(proxy.answer), MSG_NOSIGNAL);
        if (fault == FAULT_CUT || fault == FAULT_ANSWER ||
            send(link->server, fresh, len, MSG_NOSIGNAL) != len)
            break;
        memmove(buffer, buffer + len, MAX_TEXT);
    }
    await_passage(link);
    cut(link);
    return NULL;
}

/* Whether the bytes end with ReadyForQuery, so that the server has done all that it was asked. */
static bool ends_ready(const char *bytes, ssize_t len)
{
    return len >= 6 && memcmp(bytes + len - 6, "Z\0\0\0\5", 5) == 0;
}

static void *pass_replies(void *data)
{
    Link *link = data;
    g_autofree char *buffer = g_malloc(BUFFER_SIZE);
    ssize_t len;

    while ((len = recv(link->server, buffer, BUFFER_SIZE, 0)) > 0) {
        proxy.reply_bytes += len;
        if (await_passage(link) == FAULT_DROP_REPLY) {
            struct pollfd more = {link->server, POLLIN};

            /* A COPY or an unfinished pipeline never gets that far. */
            if (ends_ready(buffer, len) || poll(&more, 1, 1000) <= 0)
                break;
        } else if (send(link->client, buffer, len, MSG_NOSIGNAL) != len) {
            break;
        }
    }
    await_passage(link);
    cut(link);
    return NULL;
}

static int without_delay(int socket)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return socket;
}

static void *accept_clients(void *unused G_GNUC_UNUSED)
{
    int client;

    while ((client = accept4(proxy.listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        Link *link = g_new0(Link, 1);

        link->client = without_delay(client);
        link->server = without_delay(socket(proxy.target->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        if (connect(link->server, proxy.target->ai_addr, proxy.target->ai_addrlen) != 0)
            cut(link);
        link->requests = g_thread_new("requests", pass_requests, link);
        link->replies = g_thread_new("replies", pass_replies, link);
        g_mutex_lock(&proxy.lock);
        g_ptr_array_add(proxy.links, link);
        g_mutex_unlock(&proxy.lock);
    }
    return NULL;
}

static void arm(Fault fault, const char *text, int nth)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy.lock);

    g_strlcpy(proxy.text, text, sizeof proxy.text);
    proxy.fault = fault;
    proxy.countdown = nth;
    proxy.later = 0;
    proxy.marked = NULL;
    proxy.struck = false;
}

static void link_close(void *data)
{
    g_autofree Link *link = data;

    cut(link);
    g_thread_join(link->requests);
    g_thread_join(link->replies);
    close(link->client);
    close(link->server);
}

static void proxy_stop(void *unused G_GNUC_UNUSED)
{
    shutdown(proxy.listener, SHUT_RDWR);
    g_thread_join(proxy.acceptor);
    close(proxy.listener);
    arm(FAULT_NONE, "", 0);
    proxy_thaw();
    g_ptr_array_unref(proxy.links);
    freeaddrinfo(proxy.target);
}

int proxy_start_for(const char *host, const char *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    cr_assert(getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &proxy.target) == 0,
              "the proxy needs a server that uses TCP, not %s", host);
    proxy.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(proxy.listener, (struct sockaddr *)&address, size) == 0 &&
              listen(proxy.listener, 64) == 0 &&
              getsockname(proxy.listener, (struct sockaddr *)&address, &size) == 0);
    proxy.links = g_ptr_array_new_with_free_func(link_close);
    proxy.acceptor = g_thread_new("proxy", accept_clients, NULL);
    kept(&proxy, proxy_stop);
    return ntohs(address.sin_port);
}

const char *proxy_start(void)
{
    const PGconn *direct = db_conn(test_db());

    return text_of("host=127.0.0.1 port=%d user=%s dbname=%s sslmode=disable gssencmode=disable",
                   proxy_start_for(PQhost(direct), PQport(direct)), PQuser(direct), PQdb(direct));
}

void proxy_drop_reply_to(const char *text, int nth)
{
    arm(FAULT_DROP_REPLY, text, nth);
}

void proxy_cut_before(const char *text, int nth)
{
    arm(FAULT_CUT, text, nth);
}

void proxy_answer(const char *text, int nth, const char *answer)
{
    proxy.answer = answer;
    arm(FAULT_ANSWER, text, nth);
}

void proxy_raise(const char *text, int nth, const char *sqlstate)
{
    proxy.answer = sqlstate;
    arm(FAULT_RAISE, text, nth);
}

void proxy_postpone(int requests)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy.lock);

    proxy.later = requests;
}

void proxy_replace(const char *text, int nth, const char *replacement)
{
    proxy.answer = replacement;
    arm(FAULT_REPLACE, text, nth);
}

void proxy_freeze_after(const char *text, int nth)
{
    arm(FAULT_FREEZE_AFTER, text, nth);
}

void proxy_freeze_before(const char *text, int nth)
{
    arm(FAULT_FREEZE_BEFORE, text, nth);
}

void proxy_thaw(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy.lock);

    proxy.frozen = false;
    g_cond_broadcast(&proxy.thawed);
}

int64_t proxy_take_reply_bytes(void)
{
    return atomic_exchange(&proxy.reply_bytes, 0);
}

void proxy_drop_packets(bool drop)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy.lock);
    struct sock_fprog filter = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, drop ? 0 : UINT32_MAX)};

    cr_assert(setsockopt(proxy.listener, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0);
    for (guint i = 0; i < proxy.links->len; i++) {
        Link *link = proxy.links->pdata[i];

        setsockopt(link->client, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
        link->fault = FAULT_FREEZE_AFTER;
    }
    proxy.frozen = drop;
    g_cond_broadcast(&proxy.thawed);
}

bool proxy_struck(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy.lock);

    return proxy.struck;
}
