/* Preloaded into a worker: while the file "lagging" exists, its broker knows of no topic, as one does that is
 * behind the controller. */
#include <dlfcn.h>
#include <librdkafka/rdkafka.h>
#include <unistd.h>

rd_kafka_resp_err_t rd_kafka_metadata(rd_kafka_t *rk, int all_topics, rd_kafka_topic_t *only_rkt,
                                      const struct rd_kafka_metadata **metadatap, int timeout_ms)
{
    __typeof__(rd_kafka_metadata) *ask = dlsym(RTLD_NEXT, "rd_kafka_metadata");
    rd_kafka_resp_err_t code = ask(rk, all_topics, only_rkt, metadatap, timeout_ms);

    for (int i = 0; !code && i < (*metadatap)->topic_cnt && access("lagging", F_OK) == 0; i++)
        (*metadatap)->topics[i].err = RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    return code;
}
