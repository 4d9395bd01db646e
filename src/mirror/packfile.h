/*
 * Packs: many documents in one zstd stream.  pith-cache(5) has the format.
 *
 * Decompressed, a pack is its documents with a newline after each, so any JSON
 * tool reads it.  Their exact lengths travel in frames that zstd skips.
 */

#ifndef PITH_MIRROR_PACKFILE_H
#define PITH_MIRROR_PACKFILE_H

#include "base/error.h"
#include "base/limits.h"
#include "base/str.h"

/* Given the next bytes of a pack.  It must remember any failure itself. */
typedef void packfile_sink(struct str bytes, void *arg);

/* The same documents in the same order give the same bytes. */
struct packfile_writer;

struct packfile_writer *packfile_writer_new(packfile_sink *sink, void *arg);
void packfile_writer_add(struct packfile_writer *writer, struct str document);

/* Frees writer.  Unless complete, a reader will find the pack cut short. */
void packfile_writer_end(struct packfile_writer *writer, bool complete);

/* How many bytes packfile_detect needs. */
#define PACKFILE_MAGIC_SIZE 4

/* Whether start opens a zstd stream. */
bool packfile_detect(struct str start);

/*
 * number counts a pack's documents from 1.  Any other zstd stream is read as a
 * plain file would be, and number is then as splitter_next gives it.
 */
typedef void packfile_visit(struct str text, unsigned long number, void *arg);

struct packfile_reader;

struct packfile_reader *packfile_reader_new(packfile_visit *visit, void *arg);
void packfile_reader_free(struct packfile_reader *reader);

/*
 * Accepts the stream in pieces of any size, and visits each document as soon as
 * it is whole.  Fails with STATUS_REJECTED; the reader can then only be freed.
 */
enum status packfile_reader_add(
    struct packfile_reader *reader, struct str bytes, struct error *err);

/* Call it after the last piece.  Fails if the stream was cut short. */
enum status packfile_reader_end(
    struct packfile_reader *reader, struct error *err);

/* Whether the stream has shown itself to be a pack, not just any zstd file. */
bool packfile_reader_is_pack(const struct packfile_reader *reader);

#endif
