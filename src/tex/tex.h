/*
 * Rewrites text that may hold TeX, HTML entities, both or neither.  Any bytes
 * are accepted; controls and malformed UTF-8 are dropped.
 */

#ifndef PITH_TEX_TEX_H
#define PITH_TEX_TEX_H

#include "base/buf.h"

/* Appends the characters that source stands for.  A tie is U+00A0. */
void tex_decode(struct buf *out, struct str source);

/* The same, made fit to show: composed, trimmed, with single spaces. */
void tex_to_unicode(struct buf *out, struct str source);

/* Whether tex_decode reads this command, named without its backslash. */
bool tex_is_known(struct str name);

/* The length of the HTML or XML tag that s starts with, or 0. */
size_t markup_tag_length(struct str s);

/*
 * Appends text with replacement in place of each HTML or MathML tag.  In text
 * where no tag closes, only the likes of <i> count as tags, and they just
 * vanish.
 */
void markup_replace(struct buf *out, struct str text, const char *replacement);

static inline void
markup_strip(struct buf *to, struct str text)
{
	markup_replace(to, text, "");
}

/* Appends text, which is UTF-8, in NFC or else in NFD. */
void tex_normalize(struct buf *out, struct str text, bool compose);

/* Where TeX is written. */
struct tex_output {
	struct buf text;
	/* A line for each command that would otherwise need a package. */
	struct buf preamble;
	bool utf8; /* characters past ASCII are written as they are */
};

/*
 * These append one line that LaTeX typesets as the input reads, made of known
 * commands alone and with balanced braces.  It is ASCII, unless utf8 is set.
 */
void tex_rewrite(struct tex_output *output, struct str source);

/* text is literal UTF-8.  Each command is braced, as BibTeX wants in names. */
void tex_escape(struct tex_output *output, struct str text);

#endif
