/* Works out what digest.h describes from bytes that pass by, in order and from the file's start. */
#pragma once

#include "items/source/digest.h"

typedef struct Digester Digester;

Digester *digester_new(void);
void digester_free(Digester *digester);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digester, digester_free)

/* Only for a compressed file: without any, the stored bytes are the decoded ones. */
void digester_add_stored(Digester *digester, const void *bytes, size_t size);
void digester_add_decoded(Digester *digester, const char *bytes, size_t size);

/* Whether later bytes can no longer change the head. */
bool digester_has_head(const Digester *digester);

/* These describe the bytes so far. */
void digester_head(const Digester *digester, char head[33]);
SourceDigest digester_result(const Digester *digester);
