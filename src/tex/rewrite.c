/* Parsed TeX as TeX that is sure to compile. */

#include "base/text.h"
#include "tex/private.h"

/*
 * Deeper nodes are written as text.  Each level can gain braces on the way
 * out, and the result must stay within what both TeX and tex_parse can nest.
 */
#define MAX_DEPTH (TEX_MAX_DEPTH / 5)

static void write_node(
    struct tex_writer *w, const struct tex_node *node, unsigned depth);

static void
write_children(
    struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	TEX_EACH_CHILD(child, node)
	write_node(w, child, depth + 1);
}

static void
write_decoded(struct tex_writer *w, const struct tex_node *node)
{
	struct buf text = { 0 };

	tex_node_decode(&text, node);
	writer_text(w, buf_str(&text));
	buf_free(&text);
}

/* Writes group in braces, within which TeX is in the given mode. */
static void
write_braced(struct tex_writer *w, const struct tex_node *group, bool math,
    unsigned depth)
{
	struct tex_writer outer = *w, inner;

	writer_put(w, "{");
	w->math = math;
	write_children(w, group, depth);
	inner = *w;
	writer_put(w, "}");
	w->math = outer.math;
	/* TeX unwraps a lone accent, and its scripts then count outside. */
	if (w->accents != outer.accents) {
		w->raised = inner.raised;
		w->lowered = inner.lowered;
	}
}

/* Whether argument is one token that TeX takes as a script without braces. */
static bool
is_token(const struct tex_node *argument)
{
	const struct tex_node *only = argument + 1;
	int32_t c;

	if (!argument->bare || argument->size != 2)
		return false;
	if (only->kind == NODE_TEXT) {
		struct str text = only->text;

		c = text_next(&text);
		return text.len == 0 &&
		    (c < 0x80 ? ascii_is_alnum(c) || c == '+' || c == '*'
			      : c == CHAR_MINUS);
	}
	if (only->kind != NODE_COMMAND || only->command->kind != TEX_SYMBOL ||
	    only->command->substitute != NULL)
		return false;
	/* Greek letters, plus-minus, infinity and the ring. */
	c = only->command->code;
	return (c >= 0x391 && c <= 0x3f5) || c == 0xb1 || c == 0x221e ||
	    c == 0x2218;
}

static void
write_script(struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	struct tex_writer outer;

	writer_script(w, node->shift);
	outer = *w;
	w->exact = true;
	if (is_token(node + 1))
		write_children(w, node + 1, depth + 1);
	else
		write_braced(w, node + 1, true, depth + 1);
	w->exact = outer.exact;
	w->raised = outer.raised;
	w->lowered = outer.lowered;
}

/* \not overprints what follows, and braces would move that aside. */
static bool
is_negated_symbol(const struct tex_node *node)
{
	const struct tex_node *only = node + 2;

	return strcmp(node->command->name, "not") == 0 && node->size == 3 &&
	    (only->kind == NODE_TEXT ? str_is(only->text, "=")
				     : only->kind == NODE_COMMAND &&
			only->command->code >= 0x2200);
}

/* Writes a command and its arguments; TeX is in a mode that allows it. */
static void
write_call(struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	const struct tex_command *command = node->command;
	const struct tex_node *argument = node + 1;
	bool exact = w->exact;

	writer_command(w, command);
	if (command->kind == TEX_ROOT) {
		if (argument->size > 1)
			buf_printf(w->out, "[%.*s]", (int)argument[1].text.len,
			    argument[1].text.ptr);
		argument += argument->size;
	}
	w->exact |= command->code != 0;
	for (; argument < node + node->size; argument += argument->size) {
		if (is_negated_symbol(node))
			write_children(w, argument, depth + 1);
		else
			write_braced(
			    w, argument, command->kind != TEX_STYLE, depth + 1);
	}
	w->exact = exact;
	w->accents += command->kind == TEX_MATH_ACCENT;
}

static void
write_command(struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	enum tex_kind kind = node->command->kind;

	if (kind == TEX_ACCENT) {
		write_decoded(w, node);
	} else if (kind == TEX_LOGO) {
		writer_put(w, w->math ? "\\mbox{" : "{");
		writer_command(w, node->command);
		writer_put(w, "}");
	} else if (kind == TEX_STYLE || w->math) {
		write_call(w, node, depth);
	} else {
		writer_open_math(w);
		write_call(w, node, depth);
		writer_close_math(w);
	}
}

/*
 * Whether group holds just one accented or special letter, which gets braces.
 */
static bool
is_letter(const struct tex_node *group)
{
	const struct tex_node *only = group + 1;
	struct str text;

	if (group->size == 1 || only->size != group->size - 1)
		return false;
	if (only->kind != NODE_TEXT)
		return only->kind == NODE_COMMAND &&
		    (only->command->kind == TEX_ACCENT ||
			only->command->kind == TEX_LOGO);
	text = only->text;
	return tex_command_for(TEX_CHAR, text_next(&text)) != NULL &&
	    text.len == 0;
}

static void
write_node(struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	if (node->kind == NODE_TEXT) {
		writer_text(w, node->text);
	} else if (depth > MAX_DEPTH) {
		write_decoded(w, node);
	} else if (node->kind == NODE_COMMAND) {
		write_command(w, node, depth);
	} else if (node->kind == NODE_SCRIPT) {
		write_script(w, node, depth);
	} else if (node->kind == NODE_MATH && !w->math) {
		writer_open_math(w);
		write_children(w, node, depth);
		writer_close_math(w);
	} else if (!w->math && is_letter(node)) {
		write_children(w, node, depth);
	} else {
		write_braced(w, node, w->math, depth);
	}
}

void
tex_rewrite(struct buf *out, struct buf *preamble, struct str source)
{
	struct tex_writer w = {
		.out = out, .preamble = preamble, .start = out->len
	};
	struct tex_tree tree;

	tex_parse(&tree, source);
	write_children(&w, tree.nodes, 0);
	tex_tree_free(&tree);
	if (out->len > w.start && out->ptr[out->len - 1] == ' ')
		out->len--;
}
