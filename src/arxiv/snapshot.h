/* One line of arXiv's metadata snapshot.  No I/O. */

#ifndef PITH_ARXIV_SNAPSHOT_H
#define PITH_ARXIV_SNAPSHOT_H

#include "arxiv/paper.h"

/* As paper_make. */
enum status snapshot_read_line(
    struct str line, struct paper *paper, struct buf *hold, struct error *err);

#endif
