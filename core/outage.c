#include "core/outage.h"

#include "core/backoff.h"
#include "core/log.h"

#define REMINDER_US G_TIME_SPAN_MINUTE

static const Backoff BACKOFF = {50, 1000};

int64_t outage_failed(Outage *outage, const Error *cause)
{
    int64_t now_us = g_get_monotonic_time();
    bool may_pass = error_is(cause, ERROR_DISCONNECTED) || error_is(cause, ERROR_TRANSIENT);

    outage->lasting = may_pass ? 0 : outage->lasting + 1;
    if (outage->failures++ == 0)
        outage->since_us = now_us;
    if (outage->failures == 1 || now_us - outage->logged_us > REMINDER_US) {
        outage->logged_us = now_us;
        log_warn("%s is waiting: %s", outage->subject, cause->message);
    }
    return backoff_ms(BACKOFF, outage->failures);
}

void outage_over(Outage *outage)
{
    if (outage->failures > 0)
        log_info("%s goes on", outage->subject);
    outage->failures = outage->lasting = 0;
}

bool outage_outlasts(const Outage *outage, int64_t patience_ms)
{
    return patience_ms > 0 && outage->failures > 0 &&
           g_get_monotonic_time() - outage->since_us > patience_ms * G_TIME_SPAN_MILLISECOND;
}

bool outage_is_fault(const Outage *outage)
{
    /* One alone may be a statement that was cancelled. */
    return outage->lasting > 1;
}
