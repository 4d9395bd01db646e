/* Single characters, and the names that TeX and HTML have for them. */

#include <stdlib.h>
#include <utf8proc.h>

#include "base/text.h"
#include "tex/private.h"

/* Normalising combining marks takes quadratic time; no script needs more. */
#define MAX_MARKS 30

/* The longest text between & and ; or between [ and ]. */
#define MAX_ESCAPE 10

struct entity {
	const char *name;
	int32_t code;
};

/* The HTML entities that have no TeX command of the same name. */
static const struct entity entities[] = { { "amp", '&' }, { "apos", '\'' },
	{ "quot", '"' }, { "nbsp", ' ' }, { "thinsp", ' ' }, { "deg", 0xb0 },
	{ "plusmn", 0xb1 }, { "micro", 0xb5 }, { "middot", 0xb7 },
	{ "Aring", 0xc5 }, { "AElig", 0xc6 }, { "Oslash", 0xd8 },
	{ "szlig", 0xdf }, { "aring", 0xe5 }, { "aelig", 0xe6 },
	{ "oslash", 0xf8 }, { "ndash", CHAR_EN_DASH },
	{ "mdash", CHAR_EM_DASH }, { "lsquo", CHAR_OPEN_QUOTE },
	{ "rsquo", CHAR_CLOSE_QUOTE }, { "ldquo", CHAR_OPEN_QUOTES },
	{ "rdquo", CHAR_CLOSE_QUOTES }, { "hellip", 0x2026 },
	{ "rarr", 0x2192 }, { "minus", CHAR_MINUS }, { "infin", 0x221e } };

/* What follows the letter in entities such as &eacute;. */
static const struct entity entity_marks[] = { { "grave", 0x300 },
	{ "acute", 0x301 }, { "circ", 0x302 }, { "tilde", 0x303 },
	{ "uml", 0x308 }, { "caron", 0x30c }, { "cedil", 0x327 } };

static int
command_compare(const void *key, const void *element)
{
	const struct str *name = key;
	const char *other = ((const struct tex_command *)element)->name;

	for (size_t i = 0; i < name->len; i++)
		if (other[i] == '\0' || name->ptr[i] != other[i])
			return (unsigned char)name->ptr[i] < other[i] ? -1 : 1;
	return other[name->len] == '\0' ? 0 : -1;
}

const struct tex_command *
tex_command_named(struct str name)
{
	return bsearch(&name, tex_commands, tex_command_count,
	    sizeof(*tex_commands), command_compare);
}

const struct tex_command *
tex_command_for(enum tex_kind kind, int32_t code)
{
	const struct tex_command *found = NULL;

	/* Prefer a command that needs no LaTeX package. */
	for (size_t i = 0; i < tex_command_count; i++) {
		if (tex_commands[i].code != code ||
		    tex_commands[i].kind != kind)
			continue;
		if (tex_commands[i].substitute == NULL)
			return &tex_commands[i];
		if (found == NULL)
			found = &tex_commands[i];
	}
	return found;
}

size_t
char_decompose(int32_t c, int options, int32_t parts[CHAR_PARTS])
{
	utf8proc_ssize_t count = utf8proc_decompose_char(c, parts, CHAR_PARTS,
	    (utf8proc_option_t)(options | UTF8PROC_DECOMPOSE), NULL);

	return count > 0 && count <= CHAR_PARTS ? (size_t)count : 0;
}

bool
char_is_mark(int32_t c)
{
	return c >= 0x300 && utf8proc_get_property(c)->combining_class != 0;
}

int32_t
char_shifted(int32_t c, int32_t shift)
{
	int32_t zero = shift == '^' ? 0x2070 : 0x2080;

	/* The raised 1, 2 and 3 are in Latin-1, apart from the other digits. */
	if (shift == '^' && c >= '1' && c <= '3')
		return c == '1' ? 0xb9 : 0xb0 + (c - '0');
	if (ascii_is_digit(c))
		return zero + (c - '0');
	if (c == '+')
		return zero + 10;
	return c == '-' || c == CHAR_MINUS ? zero + 11 : 0;
}

char
char_shift(int32_t c)
{
	switch (utf8proc_get_property(c)->decomp_type) {
	case UTF8PROC_DECOMP_TYPE_SUPER:
		return '^';
	case UTF8PROC_DECOMP_TYPE_SUB:
		return '_';
	default:
		return 0;
	}
}

static int32_t
entity_find(const struct entity *table, size_t count, struct str name)
{
	for (size_t i = 0; i < count; i++)
		if (str_is(name, table[i].name))
			return table[i].code;
	return -1;
}

static int32_t
entity_named(struct str name)
{
	const struct tex_command *same = tex_command_named(name);
	int32_t c = entity_find(entities, COUNT(entities), name), pair[2];

	if (c >= 0 || name.len < 2)
		return c;
	if (same != NULL &&
	    (same->kind == TEX_SYMBOL || same->kind == TEX_CHAR))
		return same->code;
	pair[0] = (unsigned char)name.ptr[0];
	pair[1] =
	    entity_find(entity_marks, COUNT(entity_marks), str_skip(name, 1));
	if (!ascii_is_alpha(pair[0]) || pair[1] < 0 ||
	    utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE) != 1)
		return -1;
	return pair[0];
}

static int32_t
code_read(struct str digits, int base)
{
	int32_t c = 0;

	for (size_t i = 0; i < digits.len; i++) {
		int digit = text_hex_value(digits.ptr[i]);

		if (digit < 0 || digit >= base || c > 0x10ffff)
			return -1;
		c = c * base + digit;
	}
	return digits.len > 0 && utf8proc_codepoint_valid(c) ? c : -1;
}

/* Removes a leading &name;, &#N; or [U+XXXX].  Returns its value, or -1. */
static int32_t
escape_read(struct str *s)
{
	bool html = s->ptr[0] == '&';
	struct str body = str_skip(*s, 1);
	size_t len;
	int32_t c = -1;

	if (body.len > MAX_ESCAPE)
		body.len = MAX_ESCAPE + 1;
	len = str_find_byte(body, html ? ';' : ']');
	if (len == body.len)
		return -1;
	body.len = len;
	if (html ? str_take_ci(&body, "#x") : str_take_ci(&body, "U+"))
		c = html || body.len >= 4 ? code_read(body, 16) : -1;
	else if (html && str_take_ci(&body, "#"))
		c = code_read(body, 10);
	else if (html)
		c = entity_named(body);
	if (c >= 0)
		*s = str_skip(*s, len + 2);
	return c;
}

/* White space gives ' ', and what is not text gives 0. */
static int32_t
char_clean(int32_t c)
{
	if (c < 0)
		return 0;
	if (text_is_space(c))
		return ' ';
	/* The joiners are part of the spelling in some scripts. */
	if (c == 0x200c || c == 0x200d)
		return c;
	if (c == 0x2010 || c == 0x2011)
		return '-';
	return utf8proc_category(c) == UTF8PROC_CATEGORY_CC ||
		utf8proc_category(c) == UTF8PROC_CATEGORY_CF
	    ? 0
	    : c;
}

int32_t
char_next(struct str *s)
{
	int32_t c = s->ptr[0] == '&' || s->ptr[0] == '[' ? escape_read(s) : -1;

	return char_clean(c >= 0 ? c : text_next(s));
}

int32_t
char_numbered(struct str number)
{
	int base = str_take_ci(&number, "x") ? 16 : 10;

	return char_clean(code_read(number, base));
}

/* Appends text decomposed, without the marks past MAX_MARKS in a row. */
static void
marks_limit(struct buf *out, struct str text)
{
	size_t marks = 0;

	while (text.len > 0) {
		int32_t parts[CHAR_PARTS];
		size_t count = char_decompose(text_next(&text), 0, parts);

		for (size_t i = 0; i < count; i++) {
			marks = char_is_mark(parts[i]) ? marks + 1 : 0;
			if (marks <= MAX_MARKS)
				text_add_char(out, parts[i]);
		}
	}
}

void
tex_normalize(struct buf *out, struct str text, bool compose)
{
	struct buf limited = { 0 };
	uint8_t *normal;
	utf8proc_ssize_t len;

	if (text_is_ascii(text)) {
		buf_add(out, text);
		return;
	}
	marks_limit(&limited, text);
	len = utf8proc_map((const uint8_t *)buf_cstr(&limited),
	    (utf8proc_ssize_t)limited.len, &normal,
	    UTF8PROC_STABLE |
		(compose ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE));
	if (len < 0)
		alloc_fail();
	buf_add(out, str_make(normal, (size_t)len));
	free(normal);
	buf_free(&limited);
}
