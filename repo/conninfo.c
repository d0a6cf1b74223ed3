#include "repo/conninfo.h"

static GMutex lock;
static GHashTable *orders[2]; /* a HostOrder by connection string: for reading, and for writing */

/* libpq quotes the parts of a string that it cannot parse, and those may be a password. */
bool conninfo_check(const char *conninfo, Error **error)
{
    if (!strchr(conninfo, '=') && !strstr(conninfo, "://") && !g_pattern_match_simple("*:*@*", conninfo))
        return true;
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool valid = options != NULL;

    for (const PQconninfoOption *option = options; valid && option->keyword; option++) {
        /* Without a space before it, or after an empty setting, the password is part of a value that errors
         * quote. */
        if (option->val && !strstr(option->keyword, "password") &&
            g_regex_match_simple("password\\s*=", option->val, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            valid = false;
        /* A raw "@" or "/" in a URL's password moves the rest of it into one of these. */
        else if (option->val && strcmp(option->keyword, "host") == 0)
            valid = !strchr(option->val + (option->val[0] == '@'), '@');
        else if (option->val && strcmp(option->keyword, "port") == 0)
            valid = option->val[strspn(option->val, "0123456789,")] == '\0';
    }
    PQconninfoFree(options);
    return valid ||
           error_set(error, ERROR_USAGE,
                     "the connection string is not valid; write postgresql://USER@HOST/NAME, with "
                     "special characters percent-encoded, or \"host=HOST dbname=NAME\", with no empty value");
}

const char *conninfo_value(const PQconninfoOption *options, const char *keyword)
{
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (strcmp(option->keyword, keyword) == 0)
            return option->val && *option->val ? option->val : NULL;
    }
    return NULL;
}

static bool is_list(const char *value)
{
    return value && strchr(value, ',');
}

bool conninfo_has_several_hosts(const char *conninfo)
{
    g_autoptr(PQconninfoOption) options = PQconninfoParse(conninfo, NULL);
    const char *hosts = conninfo_value(options, "host");

    return is_list(hosts ? hosts : g_getenv("PGHOST")) || is_list(conninfo_value(options, "hostaddr"));
}

void host_order_clear(HostOrder *order)
{
    g_free(order->hosts);
    g_free(order->addresses);
    g_free(order->ports);
}

static void host_order_free(void *order)
{
    host_order_clear(order);
    g_free(order);
}

HostOrder conninfo_host_order(const char *conninfo, bool writes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const HostOrder *known = orders[writes] ? g_hash_table_lookup(orders[writes], conninfo) : NULL;

    return known ? (HostOrder){g_strdup(known->hosts), g_strdup(known->addresses), g_strdup(known->ports)}
                 : (HostOrder){0};
}

/* One value stands for every host, and an empty one for libpq's default. */
static bool has_at(const char *list, guint place, const char *value)
{
    g_auto(GStrv) members = g_strsplit(is_list(list) ? list : "", ",", -1);

    return !members[0] ||
           (place < g_strv_length(members) && (!*members[place] || g_strcmp0(members[place], value) == 0));
}

static char *rotate(const char *list, guint first)
{
    if (!is_list(list))
        return NULL;
    const char *rest = list;

    for (guint i = 0; i < first; i++)
        rest = strchr(rest, ',') + 1;
    return g_strdup_printf("%s,%.*s", rest, (int)(rest - list - 1), list);
}

void conninfo_prefer_host(const char *conninfo, bool writes, PGconn *conn)
{
    g_autoptr(PQconninfoOption) options = PQconninfo(conn);
    const char *hosts = conninfo_value(options, "host");
    const char *addresses = conninfo_value(options, "hostaddr");
    const char *ports = conninfo_value(options, "port");
    guint count = 1;
    guint place = 0;

    for (const char *at = hosts ? hosts : addresses; at && *at; at++)
        count += *at == ',';
    while (place < count &&
           !(has_at(hosts, place, PQhost(conn)) && has_at(addresses, place, PQhostaddr(conn)) &&
             has_at(ports, place, PQport(conn))))
        place++;
    if (place == 0 || place == count)
        return;
    HostOrder order = {rotate(hosts, place), rotate(addresses, place), rotate(ports, place)};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (!orders[writes])
        orders[writes] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, host_order_free);
    g_hash_table_insert(orders[writes], g_strdup(conninfo), g_memdup2(&order, sizeof order));
}
