/* The sender of a sequence's files. Each action returns false if there is nothing to do it to. */
#pragma once

#include "tests/model/world.h"

bool sender_deliver(World *world);
bool sender_repair(World *world);
bool sender_correct(World *world); /* a line that is not bad */
bool sender_grow(World *world);
bool sender_rename(World *world);
bool sender_compress(World *world);
bool sender_resend(World *world);
bool sender_remove(World *world);

/* Writes a file, compressed if its name says so, in place of any of that name. */
void sender_put(World *world, const char *name, const Content *content);

/* Leaves one file of each delivery, its longest. */
void sender_remove_copies(World *world);

/* What a launch names: the pattern, or mostly the file that was touched last. */
const char *sender_draw_path(World *world);

/* What is there now. */
Given sender_files_at(const World *world, const char *path);
