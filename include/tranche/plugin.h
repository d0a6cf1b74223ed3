/* The one header that a plug-in includes. A plug-in is a shared object that defines `tranche_plugin`:
 *
 *     const Plugin tranche_plugin = {TRANCHE_ABI, .processors = PLUGIN_LIST(ProcessorType, &mask)};
 *
 * It links against nothing: the program exports the functions of these headers, and no others. */
#pragma once

#include "tranche/item.h"

/* Grows with every change to these headers that a compiled plug-in would not survive. */
#define TRANCHE_ABI 1

/* Each list ends with NULL, or is NULL itself. */
typedef struct {
    int abi; /* TRANCHE_ABI; the first member in every version */
    const ReaderType *const *readers;
    const ProcessorType *const *processors;
    const WriterType *const *writers;
    const TaskType *const *tasks;
} Plugin;

#define PLUGIN_LIST(Type, ...) ((const Type *const[]){__VA_ARGS__, NULL})

extern __attribute__((__visibility__("default"))) const Plugin tranche_plugin;
