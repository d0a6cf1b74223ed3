#include "engine/pipeline.h"

#include "engine/provenance/runs.h"

static bool open_stages(Pipeline *pipeline, const Work *work, Error **error)
{
    size_t index;
    json_t *settings;

    pipeline->stages = g_new0(Stage, json_array_size(work->settings->process));
    json_array_foreach (work->settings->process, index, settings) {
        Stage *stage = &pipeline->stages[index];

        stage->type = (const ProcessorType *)registry_find(ROLE_PROCESSOR, settings, NULL);
        stage->env = work_env(work, settings, pipeline->stage_plan);
        stage->self = stage->type->open(&stage->env, pipeline->schema, error);
        if (!stage->self) {
            error_prefix(error, "process[%zu] (%s): ", index, stage->type->item.name);
            return false;
        }
        pipeline->stage_count++;
    }
    return true;
}

Pipeline *pipeline_open(const Work *work, const json_t *plan, const Context *position, bool processed,
                        Error **error)
{
    g_autoptr(Pipeline) pipeline = g_new0(Pipeline, 1);

    pipeline->reader_type = (const ReaderType *)registry_find(ROLE_READER, work->settings->read, NULL);
    pipeline->reader_env = work_env(work, work->settings->read, json_object_get(plan, "reader"));
    pipeline->stage_plan = json_object();
    pipeline->schema = schema_new();
    pipeline->loaded = processed ? json_object_get(plan, "loaded") : NULL;
    pipeline->position = position ? json_deep_copy(position) : json_object();
    work->host->reader_name = pipeline->reader_type->item.name;
    work->host->reader_plan = pipeline->reader_env.plan;

    pipeline->reader =
        pipeline->reader_type->open(&pipeline->reader_env, pipeline->position, pipeline->schema, error);
    if (!pipeline->reader || (processed && !open_stages(pipeline, work, error)))
        return NULL;
    return g_steal_pointer(&pipeline);
}

void pipeline_close(Pipeline *pipeline)
{
    for (size_t i = pipeline->stage_count; i-- > 0;)
        pipeline->stages[i].type->close(pipeline->stages[i].self);
    if (pipeline->reader)
        pipeline->reader_type->close(pipeline->reader);
    schema_free(pipeline->schema);
    json_decref(pipeline->stage_plan);
    json_decref(pipeline->position);
    g_free(pipeline->stages);
    g_free(pipeline);
}

bool pipeline_next(Pipeline *pipeline, Chunk *chunk, Error **error)
{
    if (!pipeline->reader_type->read(pipeline->reader, chunk, pipeline->position, &pipeline->done, error))
        return false;
    chunk->open_ended &= !pipeline->done;
    loaded_mark(pipeline->loaded, chunk);
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        if (!pipeline->stages[i].type->apply(pipeline->stages[i].self, chunk, error))
            return false;
    }
    return true;
}
