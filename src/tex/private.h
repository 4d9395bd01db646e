/* What the files of tex/ share: the known commands, and parsed text. */

#ifndef PITH_TEX_PRIVATE_H
#define PITH_TEX_PRIVATE_H

#include "tex/tex.h"

enum tex_kind {
	TEX_IGNORED,     /* only changes size, spacing or robustness */
	TEX_CHAR,        /* the character `code`, in text */
	TEX_SYMBOL,      /* the character `code`, in mathematics */
	TEX_LOGO,        /* prints its own name, in text */
	TEX_FUNCTION,    /* prints its own name, in mathematics */
	TEX_ACCENT,      /* puts the combining mark `code` on text */
	TEX_MATH_ACCENT, /* puts it on mathematics */
	TEX_STYLE,       /* wraps text; `code` is ^ or _ if it shifts it */
	TEX_MATH_STYLE,  /* wraps mathematics */
	TEX_SWITCH,      /* styles the rest of its group */
	TEX_FRACTION,    /* two arguments, with `code` between them */
	TEX_ROOT,
};

struct tex_command {
	const char *name;
	enum tex_kind kind;
	int32_t code;
	/*
	 * What to define it as where LaTeX lacks it, or NULL if it never does.
	 * For a switch, the end of the \text and \math commands to use instead.
	 */
	const char *substitute;
};

/* The substitute of a command that the T1 encoding has and OT1 lacks. */
#define TEX_FROM_T1 "T1"

/* Sorted by name. */
extern const struct tex_command tex_commands[];
extern const size_t tex_command_count;

/* These give NULL if there is no such command. */
const struct tex_command *tex_command_named(struct str name);
const struct tex_command *tex_command_for(enum tex_kind kind, int32_t code);

enum {
	CHAR_TIE = 0xa0,
	CHAR_DOTLESS_I = 0x131,
	CHAR_DOTLESS_J = 0x237,
	CHAR_EN_DASH = 0x2013,
	CHAR_EM_DASH = 0x2014,
	CHAR_OPEN_QUOTE = 0x2018,
	CHAR_CLOSE_QUOTE = 0x2019,
	CHAR_OPEN_QUOTES = 0x201c,
	CHAR_CLOSE_QUOTES = 0x201d,
	CHAR_PRIME = 0x2032,
	CHAR_MINUS = 0x2212,
};

/* The most characters that one decomposes into. */
#define CHAR_PARTS 18

/* Fills parts as utf8proc's options say, and returns how many there are. */
size_t char_decompose(int32_t c, int options, int32_t parts[CHAR_PARTS]);

bool char_is_mark(int32_t c);

/* The raised (shift is ^) or lowered (_) form of a digit or sign, or 0. */
int32_t char_shifted(int32_t c, int32_t shift);

/* ^ if c is a raised character, _ if a lowered one, else 0. */
char char_shift(int32_t c);

/*
 * Removes the first character of *s and returns it, reading &name;, &#N; and
 * [U+XXXX] as one.  White space gives ' ', and what is not text gives 0.
 */
int32_t char_next(struct str *s);

/* The same for a number such as 8714 or x220A. */
int32_t char_numbered(struct str number);

/* Parsing goes no deeper; what lies below loses its structure. */
#define TEX_MAX_DEPTH 64

enum tex_node_kind {
	NODE_TEXT,    /* literal characters */
	NODE_GROUP,   /* braces around its children */
	NODE_MATH,    /* its children are mathematics */
	NODE_SCRIPT,  /* one argument, raised or lowered */
	NODE_COMMAND, /* a child for each argument */
};

/* A node is followed by its descendants.  An argument is always a group. */
struct tex_node {
	enum tex_node_kind kind;
	size_t size;                       /* itself and its descendants */
	struct str text;                   /* NODE_TEXT */
	const struct tex_command *command; /* NODE_COMMAND */
	char shift; /* ^ or _: a script's, or what a group in text follows */
	bool bare;  /* an argument that was written without braces */
};

struct tex_tree {
	struct tex_node *nodes; /* the first is a group that holds the rest */
	size_t count;
	size_t cap;
	char *text;
};

#define TEX_EACH_CHILD(child, node)                       \
	for (const struct tex_node *(child) = (node) + 1; \
	     (child) < (node) + (node)->size; (child) += (child)->size)

/* Cannot fail: what is not well-formed TeX is taken as text. */
void tex_parse(struct tex_tree *tree, struct str source);
void tex_tree_free(struct tex_tree *tree);

/* Appends the characters that node stands for. */
void tex_node_decode(struct buf *out, const struct tex_node *node);

#endif
