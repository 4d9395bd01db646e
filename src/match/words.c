/*
 * Folds text into words.  Plain ASCII, which is nearly all of an index of
 * millions, takes one pass through a table; the rest is decoded first.
 */

#include <utf8proc.h>

#include "base/text.h"
#include "match/words.h"
#include "tex/private.h"

/* Left where a tag was.  Like "^", it keeps apart only digits. */
#define CHAR_TAG '\3'

/* Letters and signs that have a usual ASCII form but do not decompose to it. */
static const struct {
	int32_t code;
	const char *ascii;
} spellings[] = { { 0xac, " " }, { 0xb1, "+" }, { 0xd7, "x" }, { 0xe6, "ae" },
	{ 0xf0, "d" }, { 0xf8, "o" }, { 0xfe, "th" }, { 0x111, "d" },
	{ 0x127, "h" }, { CHAR_DOTLESS_I, "i" }, { 0x142, "l" },
	{ 0x14b, "ng" }, { 0x153, "oe" }, { 0x167, "t" },
	{ CHAR_DOTLESS_J, "j" }, { 0x2b9, " " }, { 0x2bc, " " }, { 0x2c6, "^" },
	{ 0x2044, " " }, { 0x2192, ">" }, { 0x2206, "delta" },
	{ CHAR_MINUS, "-" }, { 0x2217, "*" }, { 0x221a, "sqrt " },
	{ 0x221e, "infinity" }, { 0x2223, " " }, { 0x223c, "\1" },
	{ 0x2264, "<=" }, { 0x2265, ">=" }, { 0x22c5, " " }, { 0x22c6, "*" },
	{ 0x27e8, "<" }, { 0x27e9, ">" }, { 0x27f6, ">" }, { 0x2a7d, "<=" },
	{ 0x2a7e, ">=" } };

/* For each byte: its lower case, a space, or 0 if it needs decoding. */
static const char plain[256] =
    "\0\0\0\0\0\0\0\0\0     \0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
    "    \0 \0         0123456789  \0   "
    " abcdefghijklmnopqrstuvwxyz\0\0 \0\0"
    " abcdefghijklmnopqrstuvwxyz\0 \0 \0";

/* False, with nothing appended, if text is more than plain ASCII. */
static bool
plain_fold(struct buf *out, struct str text)
{
	char *start = buf_reserve(out, text.len), *to = start, last = ' ';

	for (size_t i = 0; i < text.len; i++) {
		char c = plain[(unsigned char)text.ptr[i]];

		if (c == '\0')
			return false;
		*to = c;
		to += (c != ' ') | (last != ' ');
		last = c;
	}
	out->len += (size_t)(to - start) - (to > start && last == ' ');
	return true;
}

/*
 * Reference managers escape a title that was TeX or HTML already, which makes
 * $\pi$ into \${\textbackslash}pi\$, so what is still encoded is decoded again.
 */
static void
text_decode(struct buf *out, struct str text, bool again, const char *tag)
{
	struct buf once = { 0 }, twice = { 0 };

	tex_decode(&once, text);
	again = again && strpbrk(buf_cstr(&once), "$&") != NULL;
	if (again)
		tex_decode(&twice, buf_str(&once));
	markup_replace(out, buf_str(again ? &twice : &once), tag);
	buf_free(&once);
	buf_free(&twice);
}

void
words_add_plain(struct buf *out, struct str text)
{
	struct buf decoded = { 0 }, composed = { 0 };

	text_decode(&decoded, text, true, "");
	tex_normalize(&composed, buf_str(&decoded), true);
	text_collapse(out, buf_str(&composed));
	buf_free(&decoded);
	buf_free(&composed);
}

struct folder {
	struct buf *out;
	size_t start; /* of what this call has appended */
	bool signs;
	bool space;      /* a space is due before the next character */
	bool after_sign; /* something has come since the last letter or digit */
	char letter;     /* that letter or digit */
	char shift; /* ^ or _, if the last character was raised or lowered */
};

static void
folder_put(struct folder *f, int32_t c)
{
	if (f->space && f->out->len > f->start)
		buf_add_byte(f->out, ' ');
	f->space = false;
	if (c < 0x80)
		buf_add_byte(f->out, (char)c);
	else
		text_add_char(f->out, c);
}

static void
folder_add_letter(struct folder *f, int32_t c)
{
	if (f->signs && f->after_sign && ascii_is_digit(c) &&
	    ascii_is_digit(f->letter))
		buf_add_byte(f->out, SIGN_NUMBER_GAP);
	folder_put(f, c);
	f->letter = c < 0x80 ? (char)c : '\0';
	f->after_sign = false;
}

/* A sign that is not kept ends a word, if it splits one. */
static void
folder_add_sign(struct folder *f, int32_t c, bool kept, bool splits)
{
	if (f->signs && kept)
		folder_put(f, c);
	else if (splits)
		f->space = true;
	f->after_sign = true;
}

static bool
folder_follows_shift(const struct folder *f)
{
	return !f->space && f->out->len > f->start &&
	    strchr("^_-", f->out->ptr[f->out->len - 1]) != NULL;
}

static void
folder_add_ascii(struct folder *f, char c)
{
	if (ascii_is_alnum(c)) {
		folder_add_letter(f, ascii_lower(c));
	} else if (c == '&') {
		for (const char *and = " and "; *and != '\0'; and++)
			folder_add_ascii(f, *and);
	} else if (c == '^' || c == '_' || c == CHAR_TAG) {
		folder_add_sign(f, c, c != CHAR_TAG, false);
	} else if (c == '-') {
		folder_add_sign(f, c, folder_follows_shift(f), true);
	} else if (c != '{' && c != '}') {
		folder_add_sign(f, c, strchr("+<>=#*~\1", c) != NULL, true);
	}
}

/* A Greek letter becomes its name, which is how people type it. */
static const char *
char_spelling(int32_t c)
{
	if (c >= 0x3b1 && c <= 0x3c9) {
		const char *name = tex_command_for(TEX_SYMBOL, c)->name;

		return strncmp(name, "var", 3) == 0 ? name + 3 : name;
	}
	for (size_t i = 0; i < COUNT(spellings); i++)
		if (spellings[i].code == c)
			return spellings[i].ascii;
	return NULL;
}

/* c is decomposed and in lower case. */
static void
folder_add_unicode(struct folder *f, int32_t c)
{
	const char *spelling = char_spelling(c);
	utf8proc_category_t category = utf8proc_category(c);

	if (spelling != NULL) {
		while (*spelling != '\0')
			folder_add_ascii(f, *spelling++);
	} else if (c == 0x304 || c == 0x305) {
		/* On a vowel it is an accent; else it makes an antiparticle. */
		if (f->signs && strchr("aeiou", f->letter) == NULL)
			folder_put(f, SIGN_BAR);
	} else if (category == UTF8PROC_CATEGORY_PD) {
		folder_add_ascii(f, '-');
	} else if (category < UTF8PROC_CATEGORY_LU ||
	    category > UTF8PROC_CATEGORY_NO) {
		folder_add_sign(f, c, category == UTF8PROC_CATEGORY_SM, true);
	} else if (!char_is_mark(c)) {
		folder_add_letter(f, c);
	}
}

static void
folder_add(struct folder *f, int32_t c)
{
	int32_t parts[CHAR_PARTS] = { c };
	char shift = c < 0x80 ? '\0' : char_shift(c);
	size_t count = c < 0x80
	    ? c > 0
	    : char_decompose(c, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, parts);

	/* A run of raised or lowered characters gets one sign, as in TeX. */
	if (shift != '\0' && shift != f->shift)
		folder_add_ascii(f, shift);
	f->shift = shift;
	for (size_t i = 0; i < count; i++) {
		if (parts[i] < 0x80)
			folder_add_ascii(f, (char)parts[i]);
		else
			folder_add_unicode(f, parts[i]);
	}
}

static void
decoded_fold(struct buf *out, struct str text, bool signs, bool again)
{
	struct folder f = { .out = out, .start = out->len, .signs = signs };
	struct buf decoded = { 0 };

	text_decode(&decoded, text, again, (char[]){ CHAR_TAG, 0 });
	for (struct str rest = buf_str(&decoded); rest.len > 0;)
		folder_add(&f, text_next(&rest));
	buf_free(&decoded);
}

void
words_fold(struct buf *out, struct str text)
{
	if (!plain_fold(out, text))
		decoded_fold(out, text, false, true);
}

void
words_fold_signs(struct buf *out, struct str text, bool again)
{
	decoded_fold(out, text, true, again);
}

size_t
words_count(struct str folded)
{
	size_t count = folded.len > 0;

	for (size_t i = 0; i < folded.len; i++)
		count += folded.ptr[i] == ' ';
	return count;
}

struct str
words_last(struct str words)
{
	size_t start;

	words = str_trim(words);
	for (start = words.len; start > 0 && words.ptr[start - 1] != ' ';)
		start--;
	return str_skip(words, start);
}
